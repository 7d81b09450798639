"""Taking in a lesion table, and telling how its lesions stand."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import and_, delete, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import image_files, jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.bulk.scoring import KIND
from sonopinion.cases.bulk.tables import Batch, BatchLesion, BatchPlane
from sonopinion.cases.jobs import Job
from sonopinion.cases.receipts import Once
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Lesion, Opinion
from sonopinion.cases.uploads import storable
from sonopinion.database import new_id
from sonopinion.engine.opinion import Category
from sonopinion.errors import NotFoundError, TooLargeError
from sonopinion.imaging.archive import is_zip
from sonopinion.imaging.limits import MAX_FRAMES
from sonopinion.tables.lesions import LesionRow, LesionTable

MAX_ROWS = 10_000


@dataclass(frozen=True, slots=True)
class Result:
    lesion: str
    status: Literal["waiting", "scored", "declined", "error"]
    probability: float | None = None
    category: Category | None = None
    reason: str | None = None
    case_id: str | None = None


def submit(service: Service, *, by: Caller, table: LesionTable, repeat: Once) -> Batch:
    """Store the images and leave a job for each lesion. A bad row fails only its own lesion."""
    if len(table.rows) > MAX_ROWS:
        raise TooLargeError(f"a batch takes at most {MAX_ROWS:,} rows, not {len(table.rows):,}")
    with service.database.write() as session:  # before storing what may since have been erased
        if earlier := repeat.already_made(session):
            return get_batch(session, earlier)
    lesions = table.lesions()
    faults = {name: _fault(rows) for name, rows in lesions.items()}
    paths = list({row.image for row in table.rows if not faults[row.lesion]})
    stored = service.file_writers.map(service.store.put, paths)
    digests = {path: file.digest for path, file in zip(paths, stored, strict=True)}

    batch = Batch(id=new_id(), created_by_id=by.id)
    with service.database.write() as session:
        if earlier := repeat.already_made(session):
            return get_batch(session, earlier)
        repeat.made(session, batch.id, case_id=None)
        image_files.secure(service, session, {digest: path for path, digest in digests.items()})
        session.add(batch)
        for position, (name, rows) in enumerate(lesions.items()):
            entry = BatchLesion(
                batch=batch,
                position=position,
                name=storable(name) or "",
                error=storable(faults[name]),
            )
            if not faults[name]:
                entry.patient_id = storable(next((r.patient for r in rows if r.patient), None))
                entry.planes = _planes(rows, digests)
            session.add(entry)
        session.flush()
        waiting = select(BatchLesion.id).filter_by(batch_id=batch.id, error=None)
        jobs.enqueue_bulk(session, KIND, waiting.order_by(BatchLesion.position))
        log_access(session, by=by, action="submitted batch", detail=batch.id)
    return batch


def get_batch(session: Session, batch_id: str) -> Batch:
    batch = session.get(Batch, batch_id)
    if batch is None:
        raise NotFoundError("there is no such batch")
    return batch


def results(session: Session, batch: Batch) -> list[Result]:
    """In the table's order."""
    given_up = and_(Job.subject == BatchLesion.id, Job.state == "failed")
    found = session.execute(
        select(BatchLesion, Lesion.case_id, Opinion, Job.error)
        .outerjoin(Lesion, Lesion.id == BatchLesion.lesion_id)
        .outerjoin(Opinion, and_(Opinion.lesion_id == Lesion.id, Opinion.current))
        .outerjoin(Job, given_up)
        .where(BatchLesion.batch_id == batch.id)
        .order_by(BatchLesion.position)
    )
    return [_result(*row) for row in found]


def remove(session: Session, *, by: Caller, batch: Batch) -> None:
    """Drop what still waits, and the list of results. The cases that were made stay."""
    entries = select(BatchLesion.id).where(BatchLesion.batch_id == batch.id)
    jobs.forget(session, session.scalars(entries).all())
    digests = select(BatchPlane.sha256).where(BatchPlane.batch_lesion_id.in_(entries))
    image_files.discard_later(session, set(session.scalars(digests)))
    session.execute(delete(Batch).where(Batch.id == batch.id))
    log_access(session, by=by, action="removed batch", detail=batch.id)


def _fault(rows: Sequence[LesionRow]) -> str | None:
    for row in rows:
        if row.error:
            return row.error
        if not os.path.isfile(row.image):  # noqa: PTH113 (Path's raises on an over-long name)
            return f"row {row.number}: the ZIP has no file {row.cell('image')}"
        if is_zip(row.image):  # a case would take it for several images
            return f"row {row.number}: {row.cell('image')} is a ZIP; name one image"
        if row.frame >= MAX_FRAMES:
            return f"row {row.number}: there is no frame {row.frame}"
    return None


def _planes(rows: Sequence[LesionRow], digests: dict[Path, str]) -> list[BatchPlane]:
    return [
        BatchPlane(
            position=position,
            file_name=storable(row.cell("image")),
            sha256=digests[row.image],
            box=str(row.box),
            frame=row.frame,
            view=storable(row.plane),
            mm_per_pixel=row.spacing.across if row.spacing else None,
        )
        for position, row in enumerate(rows)
    ]


def _result(
    entry: BatchLesion, case_id: str | None, opinion: Opinion | None, job_error: str | None
) -> Result:
    if opinion is not None:
        verdict = (opinion.status, opinion.probability, opinion.category, opinion.reason)
        return Result(entry.name, *verdict, case_id)
    if error := entry.error or job_error:
        return Result(entry.name, "error", reason=error)
    return Result(entry.name, "waiting")
