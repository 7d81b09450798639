"""Starting a study. Its table is checked at once; its opinions are made in the background."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast, get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import image_files, intake, jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.job_attempts import Attempt, SupersededError
from sonopinion.cases.lesions import MAX_PLANES, LesionRequest
from sonopinion.cases.opinions import PlaneRequest
from sonopinion.cases.scratch import scratch_folder
from sonopinion.cases.service import Service
from sonopinion.cases.study.tables import Study, StudyBirads, StudyLesion
from sonopinion.cases.uploads import Upload
from sonopinion.database import new_id, take_turn
from sonopinion.engine.bundle import image_digest
from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging.box import Box
from sonopinion.stats.table import birads_category
from sonopinion.tables.lesions import LesionRow, LesionTable
from sonopinion.tables.packed import read_packed_table

IMPORT_JOB = "study.import"
MAX_ROWS = 2000

_LESIONS_A_JOB = 100  # then the worker is free for jobs that someone is waiting for
_IMPORTER = Caller.system("reader study")


def start_study(
    service: Service, *, by: Caller, name: str, gap_days: int, archive: Path, archive_name: str
) -> Study:
    """`archive` is a scratch copy, which is added to."""
    study_id = new_id()
    with archive.open("ab") as file:
        # A ZIP may end in anything. Made unique, it can be deleted without asking who else has it.
        file.write(study_id.encode())
    with _labelled_table(archive, archive_name) as table:
        for row in table.rows:
            try:
                row.load()
            except InvalidInputError as error:
                raise InvalidInputError(f"{table.path.name}, {error}") from None
        size = len(table.lesions())
    digest = service.store.put(archive).digest
    with service.database.write() as session:
        study = Study(id=study_id, created_by=by.name, name=name, gap_days=gap_days, size=size)
        study.archive_sha256 = digest
        session.add(study)
        jobs.enqueue(session, IMPORT_JOB, study.id, bulk=True)
        log_access(session, by=by, action="imported study", detail=name)
    return study


def release_archive(session: Session, study: Study) -> None:
    if study.archive_sha256:
        image_files.discard_later(session, [study.archive_sha256])
        study.archive_sha256 = None


@contextmanager
def _labelled_table(archive: Path, name: str) -> Iterator[LesionTable]:
    with scratch_folder() as scratch:
        table = read_packed_table(archive, name, Path(scratch))
        if len(table.rows) > MAX_ROWS:
            raise TooLargeError(f"{table.path.name}: a study may have at most {MAX_ROWS:,} rows")
        table.require_labelled()
        for lesion, planes in table.lesions().items():
            if len(planes) > MAX_PLANES:
                raise TooLargeError(f"{name}: lesion {lesion!r} has over {MAX_PLANES} planes")
        yield table


def _import_job(service: Service, attempt: Attempt) -> None:
    """Each lesion is committed by itself, so another attempt goes on where this one stopped."""
    with service.database.read() as session:
        study = session.get(Study, attempt.subject)
        names = select(StudyLesion.name).where(StudyLesion.study_id == attempt.subject)
        imported = set(session.scalars(names))
    if study is None or study.archive_sha256 is None:
        return
    learned = service.bundles.engine().bundle.training_images()
    with (
        service.store.local(study.archive_sha256) as path,
        _labelled_table(path, "the ZIP") as table,
    ):
        waiting = [planes for name, planes in table.lesions().items() if name not in imported]
        for planes in waiting[:_LESIONS_A_JOB]:
            _import_lesion(service, study.id, planes, learned)
    with attempt.finishing() as session:
        if len(waiting) > _LESIONS_A_JOB:
            jobs.enqueue(session, IMPORT_JOB, study.id, bulk=True)
        else:
            release_archive(session, session.get_one(Study, study.id))


def _import_lesion(
    service: Service, study_id: str, rows: list[LesionRow], learned: frozenset[str]
) -> None:
    # Files' own names often state the diagnosis.
    files = list(dict.fromkeys(row.image for row in rows))
    uploads = [Upload(f"image {number}", file) for number, file in enumerate(files, start=1)]
    planes = [_plane(row, files.index(row.image)) for row in rows]
    first = rows[0]
    original = birads_category(first.cell("birads"))
    lesion = StudyLesion(
        study_id=study_id,
        name=first.lesion,
        patient=first.patient,
        malignant=bool(first.label),
        original_birads=original if original in get_args(StudyBirads) else None,
        in_training=any(image_digest(row.load().frame.grey) in learned for row in rows),
    )
    drafting = intake.draft_case(
        service, by=_IMPORTER, uploads=uploads, lesions=[LesionRequest(planes)], origin="study"
    )
    with drafting as draft, service.database.write() as session:
        take_turn(session, study_id)
        if session.get(Study, study_id) is None:
            raise SupersededError
        lesion.opinion = intake.save_case(service, session, draft).lesions[0].opinion
        session.add(lesion)


def _plane(row: LesionRow, image: int) -> PlaneRequest:
    scale = row.spacing.across if row.spacing else None
    return PlaneRequest(image, cast(Box, row.box), row.frame, row.plane, scale)


HANDLERS = {IMPORT_JOB: _import_job}
