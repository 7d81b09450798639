"""What administrators do with a study, and how far it has come."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.accounts.users import user_named
from sonopinion.cases import jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.custody import erase_cases
from sonopinion.cases.service import Service
from sonopinion.cases.study.importing import IMPORT_JOB, release_archive
from sonopinion.cases.study.tables import (
    Experience,
    Study,
    StudyLesion,
    StudyReader,
    StudyReading,
)
from sonopinion.cases.tables import Lesion, Opinion
from sonopinion.database import now, take_turn
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError


@dataclass(frozen=True, slots=True)
class ReaderProgress:
    name: str
    experience: Experience | None
    unaided: int
    aided: int


@dataclass(frozen=True, slots=True)
class StudyOverview:
    id: str
    name: str
    created_at: datetime
    gap_days: int
    state: Literal["importing", "failed", "open", "closed"]
    problem: str | None
    """Why the import stopped. Only administrators are told."""
    size: int
    imported: int
    to_read: int
    """The imported lesions, less those on which the model declined."""
    in_training: int
    """Lesions that the model learned from, on which it looks better than it is."""
    readers: list[ReaderProgress]
    """A reader is told only of themselves."""


def get_study(session: Session, study_id: str, caller: Caller) -> Study:
    study = session.get(Study, study_id)
    if study is None or not (caller.role == "admin" or takes_part(study, caller)):
        raise NotFoundError("there is no such study, or you aren't one of its readers")
    return study


def takes_part(study: Study, caller: Caller) -> bool:
    return any(reader.user_id == caller.id for reader in study.readers)


def list_studies(session: Session, caller: Caller) -> list[StudyOverview]:
    query = select(Study).order_by(Study.created_at.desc())
    if caller.role != "admin":
        query = query.join(StudyReader).where(StudyReader.user_id == caller.id)
    return [overview(session, study, caller) for study in session.scalars(query)]


def overview(session: Session, study: Study, caller: Caller) -> StudyOverview:
    in_study = StudyLesion.study_id == study.id
    learned = func.count(Opinion.probability).filter(StudyLesion.in_training)
    imported, to_read, in_training = session.execute(
        select(func.count(), func.count(Opinion.probability), learned)
        .join_from(StudyLesion, Opinion)
        .where(in_study)
    ).one()
    counts = _reading_counts(session, study)
    readers = [
        ReaderProgress(reader.user.name, reader.experience, *counts.get(reader.user_id, (0, 0)))
        for reader in sorted(study.readers, key=lambda reader: reader.user.name_key)
        if caller.role == "admin" or reader.user_id == caller.id
    ]
    job = jobs.latest(session, IMPORT_JOB, study.id) if study.archive_sha256 else None
    failed = job is not None and job.state == "failed"
    state: Literal["importing", "failed", "open", "closed"] = (
        "closed" if study.closed_at else "open"
    )
    if study.archive_sha256:
        state = "failed" if failed else "importing"
    return StudyOverview(
        id=study.id,
        name=study.name,
        created_at=study.created_at,
        gap_days=study.gap_days,
        state=state,
        problem=job.error if job and caller.role == "admin" else None,
        size=study.size,
        imported=imported,
        to_read=to_read,
        in_training=in_training,
        readers=readers,
    )


def assign_readers(
    session: Session, study: Study, wanted: Mapping[str, Experience | None], *, by: Caller
) -> None:
    """`wanted` is the whole panel, by user name."""
    if study.closed_at:
        raise ConflictError("this study is closed")
    users = {user_named(session, name): experience for name, experience in wanted.items()}
    present = {reader.user: reader for reader in study.readers}
    started = _reading_counts(session, study)
    for user in present.keys() - users.keys():
        if user.id in started:
            raise ConflictError(f"{user.name} has begun reading, and so stays in the study")
    for user in users.keys() - present.keys():
        if user.role != "radiologist":
            raise InvalidInputError(f"{user.name} is not a radiologist")
        if user.role_changed_at and user.role_changed_at > study.created_at:
            raise ConflictError(f"{user.name} had another role, and may have seen this study")
    study.readers = [present.get(user) or StudyReader(user=user) for user in users]
    for reader in study.readers:
        reader.experience = users[reader.user]
    log_access(session, by=by, action="assigned readers", detail=study.name)
    session.flush()


def close_study(session: Session, study: Study, *, by: Caller) -> None:
    """End the reading for good, after which its readers may see the results."""
    if study.archive_sha256:
        raise ConflictError("this study hasn't been imported yet")
    if study.closed_at is None:
        study.closed_at = now()
        log_access(session, by=by, action="closed study", detail=study.name)


def erase_study(service: Service, study_id: str, *, by: Caller) -> None:
    """Remove its lesions, images and readings. The study goes last, so this can be tried again."""
    while True:
        with service.database.write() as session:
            take_turn(session, study_id)
            study = get_study(session, study_id, by)
            case_ids = session.scalars(
                select(Lesion.case_id)
                .join(Opinion)
                .join(StudyLesion)
                .where(StudyLesion.study_id == study_id)
                .limit(200)
            ).all()
            if not case_ids:
                jobs.forget(session, [study_id])
                release_archive(session, study)
                session.delete(study)
                log_access(session, by=by, action="erased study", detail=study.name)
                return
        erase_cases(service, by=by, case_ids=case_ids, reason="its reader study was erased")


def _reading_counts(session: Session, study: Study) -> dict[str, tuple[int, int]]:
    """Unaided and aided, by user id."""
    counts = session.execute(
        select(StudyReading.reader_id, func.count(), func.count(StudyReading.aided))
        .join(StudyLesion)
        .where(StudyLesion.study_id == study.id)
        .group_by(StudyReading.reader_id)
    )
    return {reader_id: (unaided, aided) for reader_id, unaided, aided in counts}
