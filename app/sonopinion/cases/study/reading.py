"""A reader's way through a study. They can see and answer only the lesion whose turn it is."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.study.managing import get_study
from sonopinion.cases.study.tables import Study, StudyBirads, StudyLesion, StudyReading
from sonopinion.cases.tables import Opinion
from sonopinion.database import now, take_turn
from sonopinion.errors import ConflictError, NotFoundError

Round = Literal["unaided", "aided"]


@dataclass(frozen=True, slots=True)
class Turn:
    stage: Round | Literal["waiting", "done"]
    total: int
    number: int | None = None
    """The lesion's place in this round, from 1."""
    lesion: StudyLesion | None = None
    own_call: StudyBirads | None = None
    """The unaided call. After a gap it is withheld, as the gap is there to make it fade."""
    resumes_at: datetime | None = None


def current_turn(session: Session, study_id: str, reader: Caller) -> Turn:
    study = get_study(session, study_id, reader)
    if study.archive_sha256:
        raise ConflictError("this study isn't ready to be read yet")
    in_study = StudyLesion.study_id == study.id
    lesion_ids = session.scalars(
        select(StudyLesion.id).join(Opinion).where(in_study, Opinion.status == "scored")
    ).all()
    mine = select(StudyReading).join(StudyLesion).where(in_study)
    readings = session.scalars(mine.where(StudyReading.reader_id == reader.id)).all()
    unread = set(lesion_ids) - {reading.lesion_id for reading in readings}
    read_once = {reading.lesion_id: reading for reading in readings if reading.aided is None}
    total = len(lesion_ids)

    if study.closed_at or not (unread or read_once):
        return Turn("done", total)
    if read_once and not study.gap_days:
        lesion_id, reading = read_once.popitem()
        lesion = session.get(StudyLesion, lesion_id)
        return Turn("aided", total, len(readings), lesion, own_call=reading.unaided)
    if unread:
        return Turn("unaided", total, len(readings) + 1, _first(session, unread, reader, "unaided"))
    resumes_at = _end_of_gap(study, [reading.unaided_at for reading in readings])
    if now() < resumes_at:
        return Turn("waiting", total, resumes_at=resumes_at)
    lesion = _first(session, set(read_once), reader, "aided")
    return Turn("aided", total, total - len(read_once) + 1, lesion)


def answer(
    session: Session,
    study_id: str,
    *,
    by: Caller,
    lesion_id: str,
    stage: Round,
    birads: StudyBirads,
) -> Turn:
    """Record a call, which can't be changed, and give the next turn."""
    take_turn(session, f"{study_id} {by.id}")
    turn = current_turn(session, study_id, by)
    if turn.lesion is None or (turn.lesion.id, turn.stage) != (lesion_id, stage):
        raise ConflictError("that call was already made, or the study has closed")
    if stage == "unaided":
        session.add(StudyReading(lesion_id=lesion_id, reader_id=by.id, unaided=birads))
    else:
        reading = session.get_one(StudyReading, (lesion_id, by.id))
        reading.aided, reading.aided_at = birads, now()
    session.flush()
    return current_turn(session, study_id, by)


def opinion_on_show(
    session: Session, study_id: str, reader: Caller, lesion_id: str, *, aided_only: bool
) -> Opinion:
    """The opinion whose images, or in the aided round whose maps, the reader may now fetch."""
    turn = current_turn(session, study_id, reader)
    if turn.lesion is None or turn.lesion.id != lesion_id or (aided_only and turn.stage != "aided"):
        raise NotFoundError("this isn't on show in the study now")
    return turn.lesion.opinion


def _first(session: Session, lesion_ids: set[str], reader: Caller, stage: Round) -> StudyLesion:
    """In an order of this reader's and round's own. Ids are random, so it is a fair shuffle."""

    def place(lesion_id: str) -> bytes:
        return hashlib.sha256(f"{reader.id} {stage} {lesion_id}".encode()).digest()

    return session.get_one(StudyLesion, min(lesion_ids, key=place))


def _end_of_gap(study: Study, unaided_times: list[datetime]) -> datetime:
    return max(unaided_times) + timedelta(days=study.gap_days)
