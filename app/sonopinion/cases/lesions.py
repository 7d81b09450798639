"""Adding lesions to a case and revising them. The engine always runs outside a transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import states
from sonopinion.cases.access_log import log_access
from sonopinion.cases.lookup import (
    check_unchanged,
    get_case,
    get_lesion,
    hold_case,
    hold_lesion,
    still_open,
)
from sonopinion.cases.opinions import (
    DecodedPlane,
    PlaneRequest,
    decode_plane,
    make_opinion,
    request_of,
)
from sonopinion.cases.pictures import open_stored
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Image, Lesion, LesionKind, Opinion, Side
from sonopinion.database import now
from sonopinion.errors import ConflictError, InvalidInputError, TooLargeError

__all__ = ["LesionDetails", "LesionRequest", "PlaneRequest"]

MAX_PLANES = 12
MAX_LESIONS = 50


@dataclass(frozen=True, slots=True)
class LesionDetails:
    kind: LesionKind = "mass"
    side: Side | None = None
    clock: int | None = None
    distance_cm: float | None = None


@dataclass(frozen=True, slots=True)
class LesionRequest:
    planes: Sequence[PlaneRequest]
    details: LesionDetails = field(default_factory=LesionDetails)
    tracking_uid: str | None = None


def check_planes(planes: Sequence[PlaneRequest], image_count: int) -> None:
    if not planes:
        raise InvalidInputError("a lesion needs at least one box")
    if len(planes) > MAX_PLANES:
        raise TooLargeError(f"a lesion takes at most {MAX_PLANES} boxes, not {len(planes)}")
    for plane in planes:
        if not 0 <= plane.image < image_count:
            raise InvalidInputError(
                f"there is no image {plane.image}; the images run from 0 to {image_count - 1}"
            )


def new_lesion(request: LesionRequest, opinion: Opinion) -> Lesion:
    lesion = Lesion(
        **asdict(request.details),
        tracking_uid=request.tracking_uid,
        opinions=[],
        readings=[],
        outcomes=[],
    )
    _make_current(lesion, opinion)
    return lesion


def draft_lesion(service: Service, *, by: Caller, case_id: str, request: LesionRequest) -> Lesion:
    opinion = _assess(service, by, case_id, request.planes, request.details.kind)
    return new_lesion(request, opinion)


def save_lesion(
    service: Service, session: Session, lesion: Lesion, *, by: Caller, case_id: str
) -> Lesion:
    case = hold_case(session, case_id)
    if lesion.tracking_uid and lesion.tracking_uid in {each.tracking_uid for each in case.lesions}:
        raise ConflictError("the case already has a lesion with this tracking UID")
    if len(case.active_lesions) >= MAX_LESIONS:
        raise TooLargeError(f"a case takes at most {MAX_LESIONS} lesions")
    lesion.number = len(case.lesions) + 1
    case.lesions.append(lesion)
    _changed(session, case, lesion, by, "added lesion")
    service.announce(session, "opinion.made", case, lesion)
    return lesion


def add_lesion(service: Service, *, by: Caller, case_id: str, request: LesionRequest) -> Lesion:
    lesion = draft_lesion(service, by=by, case_id=case_id, request=request)
    with service.database.write() as session:
        return save_lesion(service, session, lesion, by=by, case_id=case_id)


def revise_lesion(
    service: Service,
    *,
    by: Caller,
    lesion_id: str,
    planes: Sequence[PlaneRequest] | None = None,
    details: Mapping[str, Any] | None = None,
    opinion_id: str | None = None,
) -> Lesion:
    """Change the boxes, or the named fields of LesionDetails. New boxes make a new opinion."""
    details = details or {}
    before = _as_it_stands(service, lesion_id)
    check_unchanged(before.opinion_id, opinion_id)
    planes = before.planes if planes is None else planes
    kind = details.get("kind", before.kind)
    opinion = None
    if list(planes) != before.planes or kind != before.kind:
        opinion = _assess(service, by, before.case_id, planes, kind)

    with service.database.write() as session:
        lesion = hold_lesion(session, lesion_id)
        changes = [
            f"{name} from {getattr(lesion, name) or 'none'} to {value or 'none'}"
            for name, value in details.items()
            if value != getattr(lesion, name)
        ]
        for name, value in details.items():
            setattr(lesion, name, value)
        if changes:
            detail = f"{lesion.label}: {', '.join(changes)}"
            log_access(session, by=by, action="changed", case_id=lesion.case_id, detail=detail)
        if opinion is not None:
            check_unchanged(lesion.opinion.id, before.opinion_id)
            adopt(service, session, Revision(lesion_id, before.opinion_id, opinion), by=by)
        return lesion


@dataclass(frozen=True, slots=True)
class Revision:
    lesion_id: str
    replaces: str
    opinion: Opinion


def reassess(service: Service, *, by: Caller, lesion_id: str) -> Revision | None:
    """The active bundle's opinion on the same boxes, unless it has already given it."""
    before = _as_it_stands(service, lesion_id)
    if before.bundle == service.bundles.engine().name:
        return None
    opinion = _assess(service, by, before.case_id, before.planes, before.kind)
    return Revision(lesion_id, before.opinion_id, opinion)


def adopt(service: Service, session: Session, revision: Revision, *, by: Caller) -> bool:
    """Make the new opinion the current one, unless another took that place meanwhile."""
    lesion = hold_lesion(session, revision.lesion_id)
    if lesion.opinion.id != revision.replaces:
        return False
    _make_current(lesion, revision.opinion)
    _changed(session, lesion.case, lesion, by, "made new opinion")
    service.announce(session, "opinion.made", lesion.case, lesion)
    return True


def withdraw_lesion(session: Session, *, by: Caller, lesion_id: str) -> None:
    """Take a lesion drawn by mistake off its case. Its rows stay."""
    lesion = hold_lesion(session, lesion_id)
    if lesion.outcomes or any(reading.signed for reading in lesion.readings):
        raise ConflictError(
            "this lesion has a signed reading or an outcome; correct it, or void the case"
        )
    lesion.withdrawn_at = now()
    _changed(session, lesion.case, lesion, by, "withdrew lesion")


@dataclass(frozen=True, slots=True)
class _Standing:
    case_id: str
    kind: LesionKind
    opinion_id: str
    bundle: str
    planes: list[PlaneRequest]


def _as_it_stands(service: Service, lesion_id: str) -> _Standing:
    with service.database.read() as session:
        lesion = get_lesion(session, lesion_id)
        opinion = lesion.opinion
        planes = [request_of(plane) for plane in opinion.planes]
        return _Standing(lesion.case_id, lesion.kind, opinion.id, opinion.bundle, planes)


def _assess(
    service: Service, by: Caller, case_id: str, planes: Sequence[PlaneRequest], kind: LesionKind
) -> Opinion:
    with service.database.read() as session:
        images = still_open(get_case(session, case_id)).images
    check_planes(planes, len(images))
    decoded = [_decode_stored(service, plane, images[plane.image]) for plane in planes]
    return make_opinion(service.bundles.engine(), decoded, kind=kind, by=by)


def _decode_stored(service: Service, plane: PlaneRequest, image: Image) -> DecodedPlane:
    with open_stored(service, image) as file:
        return decode_plane(plane, image, file)


def _make_current(lesion: Lesion, opinion: Opinion) -> None:
    for earlier in lesion.opinions:
        earlier.current = False
    opinion.created_at = now()
    lesion.opinions.append(opinion)
    if opinion.status == "scored" and lesion.first_scored_at is None:
        lesion.first_scored_at = opinion.created_at


def _changed(session: Session, case: Case, lesion: Lesion, by: Caller, action: str) -> None:
    states.refresh(case)
    log_access(session, by=by, action=action, case_id=case.id, detail=lesion.label)
    session.flush()
