"""How images become cases. Files are stored first and rows last, so a case is whole or absent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import image_files, states
from sonopinion.cases.access_log import log_access
from sonopinion.cases.identity import Identity, check_patient, same_patient
from sonopinion.cases.lesions import (
    MAX_LESIONS,
    MAX_PLANES,
    LesionRequest,
    check_planes,
    new_lesion,
)
from sonopinion.cases.lookup import hold_case
from sonopinion.cases.opinions import DecodedPlane, PlaneRequest, decode_plane, make_opinion
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Origin
from sonopinion.cases.uploads import Arrival, Upload, opened, storable, storing, undoing
from sonopinion.database import new_id, take_turn
from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging.box import Box
from sonopinion.imaging.image_file import naming
from sonopinion.imaging.limits import MAX_FILES

__all__ = ["Identity", "Upload"]


@dataclass(frozen=True, slots=True)
class Draft:
    """A case whose files are stored and whose opinions are made, but that has no rows yet."""

    case: Case
    arrivals: Sequence[Arrival]
    by: Caller


@contextmanager
def draft_case(
    service: Service,
    *,
    by: Caller,
    uploads: Sequence[Upload],
    lesions: Sequence[LesionRequest] = (),
    boxes: Sequence[str] = (),
    identity: Identity | None = None,
    origin: Origin = "upload",
) -> Iterator[Draft]:
    """Call `save_case` inside the block. `boxes`, one for each image, describe a single lesion."""
    if len(lesions) > MAX_LESIONS:
        raise TooLargeError(f"a case takes at most {MAX_LESIONS} lesions")
    with opened(uploads, keep_frames=MAX_PLANES if lesions or boxes else 0) as arrivals:
        identity = identity or Identity()
        _check_accession(identity, arrivals)
        case = _new_case(by, origin, identity)
        _attach(case, arrivals)
        if boxes:
            lesions = [*lesions, _one_lesion(boxes, arrivals)]
        decoded = [_decode(request.planes, arrivals) for request in lesions]

        with storing(service, arrivals):
            for request, planes in zip(lesions, decoded, strict=True):
                engine = service.bundles.engine()
                opinion = make_opinion(engine, planes, kind=request.details.kind, by=by)
                lesion = new_lesion(request, opinion)
                lesion.number = len(case.lesions) + 1
                case.lesions.append(lesion)
        with undoing(service, arrivals):
            yield Draft(case, arrivals, by)


def save_case(service: Service, session: Session, draft: Draft) -> Case:
    case = draft.case
    _secure(service, session, draft.arrivals)
    states.refresh(case)
    session.add(case)
    log_access(session, by=draft.by, action="created", case_id=case.id)
    session.flush()
    service.announce(session, "case.created", case)
    for lesion in case.lesions:
        service.announce(session, "opinion.made", case, lesion)
    return case


def create_case(
    service: Service,
    *,
    by: Caller,
    uploads: Sequence[Upload],
    lesions: Sequence[LesionRequest] = (),
    identity: Identity | None = None,
    origin: Origin = "upload",
) -> Case:
    drafting = draft_case(
        service, by=by, uploads=uploads, lesions=lesions, identity=identity, origin=origin
    )
    with drafting as draft, service.database.write() as session:
        return save_case(service, session, draft)


def add_images(service: Service, *, by: Caller, case_id: str, uploads: Sequence[Upload]) -> Case:
    """Images that the case already holds are passed over."""
    with _stored(service, uploads) as arrivals, service.database.write() as session:
        return _extend(service, session, hold_case(session, case_id), arrivals, by)


def receive_image(service: Service, *, by: Caller, upload: Upload) -> Case:
    """Put a DICOM image in its study's case, which its first image creates."""
    with _stored(service, [upload]) as arrivals, service.database.write() as session:
        study = arrivals[0].file.study
        study_uid = storable(study.study_uid) if study else None
        if study_uid is None:
            raise InvalidInputError(f"{upload.name}: it names no study")
        take_turn(session, study_uid)
        cases = session.scalars(
            select(Case).where(Case.study_uid == study_uid, Case.origin == "pacs")
        ).all()
        for case in cases:
            if case.voided_at is None:
                return _extend(service, session, hold_case(session, case.id), arrivals, by)
        case = _new_case(by, "pacs", Identity())
        _attach(case, arrivals)
        return save_case(service, session, Draft(case, arrivals, by))


@contextmanager
def _stored(service: Service, uploads: Sequence[Upload]) -> Iterator[list[Arrival]]:
    with opened(uploads) as arrivals:
        with storing(service, arrivals):
            pass
        with undoing(service, arrivals):
            yield arrivals


def _new_case(by: Caller, origin: Origin, identity: Identity) -> Case:
    return Case(
        id=new_id(), created_by=by.name, origin=origin, images=[], lesions=[], **asdict(identity)
    )


def _attach(case: Case, arrivals: Sequence[Arrival]) -> None:
    """Add the images, and fill in what the case doesn't know from what they state."""
    if len(case.images) + len(arrivals) > MAX_FILES:
        raise TooLargeError(f"a case takes at most {MAX_FILES:,} images")
    for arrival in arrivals:
        image = arrival.image
        check_patient(case, image)
        image.position = len(case.images)
        case.images.append(image)
        if study := arrival.file.study:
            if same_patient(case, image):
                case.patient_id = case.patient_id or image.patient_id
                case.issuer = case.issuer or image.issuer
                case.patient_name = case.patient_name or storable(study.patient_name)
            case.accession = case.accession or storable(study.accession)
            case.study_uid = case.study_uid or storable(study.study_uid)
            case.study_date = case.study_date or study.study_date
            case.scanner = case.scanner or storable(study.scanner)


def _extend(
    service: Service, session: Session, case: Case, arrivals: Sequence[Arrival], by: Caller
) -> Case:
    for arrival in arrivals:  # even one that would be passed over as a repeat
        check_patient(case, arrival.image)
    known = {image.instance_uid or image.sha256 for image in case.images}
    fresh = {arrival.image.instance_uid or arrival.image.sha256: arrival for arrival in arrivals}
    added = [arrival for identifier, arrival in fresh.items() if identifier not in known]
    if added:
        _secure(service, session, added)
        _attach(case, added)
        states.refresh(case)
        log_access(session, by=by, action="added images", case_id=case.id, detail=str(len(added)))
    # The same instance in another encoding has just been stored, and no row will name it.
    held = {image.sha256 for image in case.images}
    image_files.discard_later(session, {each.image.sha256 for each in arrivals} - held)
    return case


def _secure(service: Service, session: Session, arrivals: Sequence[Arrival]) -> None:
    sources = {arrival.image.sha256: arrival.file.source for arrival in arrivals}
    image_files.secure(service, session, sources)


def _check_accession(identity: Identity, arrivals: Sequence[Arrival]) -> None:
    for arrival in arrivals:
        stated = arrival.file.study.accession if arrival.file.study else None
        if identity.accession and stated and stated != identity.accession:
            raise InvalidInputError(
                f"{arrival.file.name}: its accession number is {stated}, not {identity.accession}"
            )


def _one_lesion(boxes: Sequence[str], arrivals: Sequence[Arrival]) -> LesionRequest:
    if len(boxes) != len(arrivals):
        names = ", ".join(arrival.file.name for arrival in arrivals[:MAX_PLANES])
        raise InvalidInputError(
            f"each image needs one box, but there are {len(boxes)} box(es) "
            f"for {len(arrivals)} image(s): {names}"
        )
    planes = []
    for position, (box, arrival) in enumerate(zip(boxes, arrivals, strict=True)):
        with naming(arrival.file.name):
            planes.append(PlaneRequest(position, Box.parse(box)))
    return LesionRequest(planes)


def _decode(planes: Sequence[PlaneRequest], arrivals: Sequence[Arrival]) -> list[DecodedPlane]:
    check_planes(planes, len(arrivals))
    return [
        decode_plane(plane, arrivals[plane.image].image, arrivals[plane.image].file)
        for plane in planes
    ]
