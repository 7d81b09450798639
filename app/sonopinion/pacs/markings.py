"""Boxes from the PACS: kept until their study is quiet, and then scored with no one present."""

from dataclasses import asdict
from datetime import timedelta

from pydicom import Dataset, uid
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from sonopinion.cases import jobs
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.lesions import LesionDetails, LesionRequest, add_lesion, revise_lesion
from sonopinion.cases.lookup import get_case, still_open
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Image, Lesion, Side
from sonopinion.database import now, take_turn
from sonopinion.errors import ConflictError, InvalidInputError, TooLargeError, UnavailableError
from sonopinion.imaging.dicom.facts import text
from sonopinion.imaging.image_file import naming
from sonopinion.pacs.connections import receiving_rules
from sonopinion.pacs.identity import PACS, tracking_uid
from sonopinion.pacs.shapes.grouping import DrawnLesion, drawn_lesions
from sonopinion.pacs.shapes.presentation import presentation_shapes
from sonopinion.pacs.shapes.report import report_shapes
from sonopinion.pacs.shapes.shape import Shape, carries
from sonopinion.pacs.studies import SCORE_BOXES, boxes_of, case_of_study
from sonopinion.pacs.tables import Marking

MAX_SHAPES = 1_000
_WAIT_FOR_IMAGES = timedelta(days=7)

_READERS = {
    uid.GrayscaleSoftcopyPresentationStateStorage: presentation_shapes,
    uid.ColorSoftcopyPresentationStateStorage: presentation_shapes,
    uid.PseudoColorSoftcopyPresentationStateStorage: presentation_shapes,
    uid.BasicTextSRStorage: report_shapes,
    uid.EnhancedSRStorage: report_shapes,
    uid.ComprehensiveSRStorage: report_shapes,
    uid.Comprehensive3DSRStorage: report_shapes,
}
MARKING_CLASSES = tuple(_READERS)


def keep_marking(service: Service, header: Dataset, name: str) -> None:
    """Store the labelled shapes of a presentation state or report, if it has any."""
    with service.database.read() as session:
        words = receiving_rules(session).labels
    with naming(name):
        found = _READERS[header.SOPClassUID](header)
        shapes = [asdict(shape) for shape in found if carries(shape.label, words)]
        if len(shapes) > MAX_SHAPES:
            raise TooLargeError(f"more than {MAX_SHAPES:,} labelled shapes")
        study_uid, instance_uid = str(header.StudyInstanceUID), str(header.SOPInstanceUID)
        drawn_at = _drawn_at(header)
    with service.database.write() as session:
        take_turn(session, f"markings {study_uid}")
        stale = (Marking.case_id.is_(None), Marking.created_at < now() - _WAIT_FOR_IMAGES)
        session.execute(delete(Marking).where(*stale))
        if shapes:
            session.merge(
                Marking(
                    instance_uid=instance_uid, study_uid=study_uid, drawn_at=drawn_at, shapes=shapes
                )
            )
    restart_quiet_time(service, study_uid)


def restart_quiet_time(service: Service, study_uid: str) -> None:
    """Call this after each object is committed: whichever comes last then sees the other."""
    with service.database.read() as session:
        if not _markings(session, study_uid):
            return
    with service.database.write() as session:
        take_turn(session, f"markings {study_uid}")
        case = case_of_study(session, study_uid)
        if case is None:
            return
        session.execute(
            update(Marking).where(Marking.study_uid == study_uid).values(case_id=case.id)
        )
        jobs.cancel(session, SCORE_BOXES, case.id)
        jobs.enqueue(session, SCORE_BOXES, case.id, delay=receiving_rules(session).quiet_seconds)


def score_boxes(service: Service, attempt: Attempt) -> None:
    with service.database.read() as session:
        study_uid = still_open(get_case(session, attempt.subject)).study_uid or ""
        objects = [[Shape(**row) for row in each.shapes] for each in _markings(session, study_uid)]
        words = receiving_rules(session).labels
    problems = []
    for drawn in drawn_lesions(study_uid, objects, words):
        try:
            _score(service, attempt.subject, drawn)
        except InvalidInputError as error:
            problems.append(f"“{drawn.label[:64]}” was not scored: {error}.")
        except ConflictError as error:
            raise UnavailableError("the case changed while its boxes were scored") from error
    if problems:
        raise InvalidInputError(" ".join(problems[:10]))


def _score(service: Service, case_id: str, drawn: DrawnLesion) -> None:
    with service.database.read() as session:
        case = get_case(session, case_id)
        planes = drawn.planes(case.images)
        boxes = {(plane.image, plane.frame, plane.box) for plane in planes}
        lesion = _lesion_tracked_as(case, drawn.tracking_uid)
        # Boxes that were scored before stay out, so a study sent again undoes no one's correction.
        if lesion and (lesion.withdrawn_at or boxes in map(boxes_of, lesion.opinions)):
            return
    if lesion is None:
        details = LesionDetails(side=_side_of([case.images[plane.image] for plane in planes]))
        request = LesionRequest(planes, details, drawn.tracking_uid)
        add_lesion(service, by=PACS, case_id=case_id, request=request)
    else:
        revise_lesion(service, by=PACS, lesion_id=lesion.id, planes=planes)


def _side_of(images: list[Image]) -> Side | None:
    stated = {image.side for image in images}
    if stated >= {"left", "right"}:
        raise InvalidInputError("it is drawn on both breasts; give each lesion its own label")
    if "left" in stated:
        return "left"
    return "right" if "right" in stated else None


def _lesion_tracked_as(case: Case, wanted: str) -> Lesion | None:
    tracked = {tracking_uid(lesion.id, lesion.tracking_uid): lesion for lesion in case.lesions}
    return tracked.get(wanted)


def _markings(session: Session, study_uid: str) -> list[Marking]:
    query = select(Marking).where(Marking.study_uid == study_uid)
    return list(session.scalars(query.order_by(Marking.drawn_at, Marking.created_at)))


def _drawn_at(header: Dataset) -> str:
    prefix = "PresentationCreation" if "PresentationCreationDate" in header else "Content"
    return (text(header, f"{prefix}Date") or "") + (text(header, f"{prefix}Time") or "")
