"""The job that makes a case of one lesion of a batch."""

from collections.abc import Set
from contextlib import ExitStack

from sqlalchemy.orm import Session

from sonopinion.cases import image_files, intake
from sonopinion.cases.bulk.tables import BatchLesion
from sonopinion.cases.identity import Identity
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.lesions import LesionRequest, PlaneRequest
from sonopinion.cases.service import Service
from sonopinion.cases.uploads import Upload
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box

KIND = "batch.score"


def score(service: Service, attempt: Attempt) -> None:
    try:
        _make_case(service, attempt)
    except InvalidInputError as error:
        with attempt.finishing() as session:
            _settle(session, attempt).error = str(error)


def _make_case(service: Service, attempt: Attempt) -> None:
    with service.database.read() as session:
        entry = session.get(BatchLesion, attempt.subject)
        if entry is None:  # its batch was removed
            return
        by, planes = entry.batch.created_by.caller, entry.planes

    # Two frames of one cine loop are one image of the case.
    files = {plane.sha256: plane.file_name for plane in planes}
    requests = [
        PlaneRequest(
            list(files).index(plane.sha256),
            Box.parse(plane.box),
            plane.frame,
            plane.view,
            plane.mm_per_pixel,
        )
        for plane in planes
    ]
    with ExitStack() as stack:
        uploads = [
            Upload(name, stack.enter_context(service.store.local(digest)))
            for digest, name in files.items()
        ]
        drafting = intake.draft_case(
            service,
            by=by,
            uploads=uploads,
            lesions=[LesionRequest(requests)],
            identity=Identity(entry.patient_id),
        )
        with drafting as draft, attempt.finishing() as session:
            case = intake.save_case(service, session, draft)
            kept = {image.sha256 for image in case.images}
            _settle(session, attempt, kept).lesion_id = case.lesions[0].id


def _settle(session: Session, attempt: Attempt, kept: Set[str] = frozenset()) -> BatchLesion:
    """Let go of the patient's ID and files, which from now on only a case may hold."""
    entry = session.get_one(BatchLesion, attempt.subject)
    image_files.discard_later(session, {plane.sha256 for plane in entry.planes} - kept)
    entry.patient_id = None
    entry.planes = []
    return entry
