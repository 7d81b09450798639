"""Finding rows by id, to read them or to change them."""

from typing import TypeVar

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, selectinload

from sonopinion.accounts.roles import Caller
from sonopinion.cases.tables import Case, Image, Lesion, Opinion, Origin, Plane
from sonopinion.database import take_turn
from sonopinion.errors import ConflictError, NotFoundError

Row = TypeVar("Row")

_WHOLE_CASE = (
    select(Case)
    .where(Case.id == bindparam("id"))
    .options(
        selectinload(Case.images),
        selectinload(Case.lesions).options(
            selectinload(Lesion.opinions).joinedload(Opinion.planes).joinedload(Plane.maps),
            selectinload(Lesion.readings),
            selectinload(Lesion.outcomes),
        ),
    )
)


def get_case(session: Session, case_id: str) -> Case:
    return _found(session.get(Case, case_id), "case")


def get_whole_case(session: Session, case_id: str) -> Case:
    """With all that it holds, in a few queries however many lesions there are."""
    return _found(session.scalar(_WHOLE_CASE, {"id": case_id}), "case")


def get_lesion(session: Session, lesion_id: str) -> Lesion:
    return _found(session.get(Lesion, lesion_id), "lesion")


def get_image(session: Session, image_id: str) -> Image:
    return _found(session.get(Image, image_id), "image")


def listed_image(session: Session, image_id: str, caller: Caller) -> Image:
    image = get_image(session, image_id)
    check_listed(get_case(session, image.case_id), caller)
    return image


def hold_case(session: Session, case_id: str) -> Case:
    """A case that may be changed. Others who would change it wait for this transaction."""
    take_turn(session, case_id)
    return still_open(get_case(session, case_id))


def steady_lesion(session: Session, lesion_id: str) -> Lesion:
    """A lesion whose case nobody else changes during this transaction."""
    case_id = session.scalar(select(Lesion.case_id).where(Lesion.id == lesion_id))
    take_turn(session, _found(case_id, "lesion"))
    return get_lesion(session, lesion_id)


def hold_lesion(session: Session, lesion_id: str) -> Lesion:
    """As `hold_case`, for a lesion."""
    lesion = steady_lesion(session, lesion_id)
    still_open(lesion.case)
    if lesion.withdrawn_at is not None:
        raise ConflictError("this lesion was withdrawn")
    return lesion


def is_listed(origin: Origin, caller: Caller) -> bool:
    """A reader study's cases are read only through the study, which hides their truth."""
    return origin != "study" or caller.role == "admin"


def check_listed(case: Case, caller: Caller) -> Case:
    if not is_listed(case.origin, caller):
        raise NotFoundError("there is no such case")
    return case


def check_unchanged(opinion_id: str, expected: str | None) -> None:
    if expected not in (None, opinion_id):
        raise ConflictError("this lesion has new boxes or a new opinion; reload it and look again")


def still_open(case: Case) -> Case:
    if case.voided_at is not None:
        raise ConflictError("this case was voided, so it can't be changed")
    return case


def _found(row: Row | None, kind: str) -> Row:
    if row is None:
        raise NotFoundError(f"there is no such {kind}")
    return row
