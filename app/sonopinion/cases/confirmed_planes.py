"""The boxed images of lesions that pathology has settled, for training or testing a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.pictures import frame_png
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Lesion, Opinion, Outcome, Plane
from sonopinion.imaging.box import Box

_CONFIRMED = (
    select(Lesion, Case, Outcome.result, Opinion)
    .join(Case, Case.id == Lesion.case_id)
    .join(Outcome, Outcome.lesion_id == Lesion.id)
    .join(Opinion, Opinion.lesion_id == Lesion.id)
    .where(
        Outcome.current,
        Outcome.result.in_(["benign", "malignant"]),
        Outcome.basis.is_distinct_from("follow-up"),
        Opinion.current,
        Opinion.status == "scored",
        Lesion.withdrawn_at.is_(None),
        Case.voided_at.is_(None),
        Case.origin.in_(["upload", "pacs"]),
    )
    .order_by(Case.created_at, Case.id, Lesion.number)
    .options(selectinload(Opinion.planes).joinedload(Plane.image), selectinload(Lesion.readings))
)


@dataclass(frozen=True, slots=True)
class ConfirmedPlane:
    id: str
    png: bytes
    """The frame alone, without the file's headers. Text burned into it stays."""
    box: Box
    label: str
    lesion: str
    patient: str
    """The id of the patient's first confirmed case, which says nothing about them."""
    view: str | None
    birads: str | None
    """The first unaided reading."""
    birads_aided: str | None
    """The same reader's last reading after seeing the opinion."""


def confirmed_planes(service: Service, *, by: Caller) -> Iterator[ConfirmedPlane]:
    """Each case's export is written to the access log first."""
    with service.database.read() as session:
        found = session.execute(_CONFIRMED).all()
    with service.database.write() as session:
        for case_id in {case.id for _, case, _, _ in found}:
            log_access(session, by=by, action="exported", case_id=case_id, detail="lesion table")

    first_cases: dict[tuple[str, str], str] = {}
    for lesion, case, result, opinion in found:
        patient = case.id
        if case.patient_id:
            patient = first_cases.setdefault((case.patient_id, case.issuer), case.id)
        unaided, aided = _readings(lesion)
        for plane in opinion.planes:
            png = frame_png(service, plane.image, plane.frame)
            yield ConfirmedPlane(
                plane.id, png, plane.box, result, lesion.id, patient, plane.view, unaided, aided
            )


def _readings(lesion: Lesion) -> tuple[str | None, str | None]:
    first = next((reading for reading in lesion.readings if reading.unaided), None)
    if first is None:
        return None, None
    later = [r for r in lesion.readings if r.reader_id == first.reader_id and not r.unaided]
    return first.birads, later[-1].birads if later else None
