"""Radiologists' assessments. A changed mind is a new reading, so readers never overwrite."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import states
from sonopinion.cases.access_log import log_access
from sonopinion.cases.exposure import aided_lesions
from sonopinion.cases.lookup import check_unchanged, hold_lesion
from sonopinion.cases.service import Service
from sonopinion.cases.states import disagrees
from sonopinion.cases.tables import Birads, Lesion, Reading

__all__ = ["Assessment", "add_reading", "disagrees", "overrides"]


@dataclass(frozen=True, slots=True)
class Assessment:
    birads: Birads
    comment: str = ""
    reason: str = ""
    descriptors: Mapping[str, str] = field(default_factory=dict)
    signed: bool = True
    opinion_id: str | None = None
    """The opinion, and so the boxes, that the reader had in front of them."""


def add_reading(
    service: Service, session: Session, *, by: Caller, lesion_id: str, assessment: Assessment
) -> Reading:
    lesion = hold_lesion(session, lesion_id)
    check_unchanged(lesion.opinion.id, assessment.opinion_id)
    reading = Reading(
        opinion_id=lesion.opinion.id,
        reader_id=by.id,
        reader=by.name,
        birads=assessment.birads,
        comment=assessment.comment,
        reason=assessment.reason,
        descriptors=dict(assessment.descriptors),
        signed=assessment.signed,
        unaided=lesion.id not in aided_lesions(session, lesion.case, by),
    )
    lesion.readings.append(reading)
    states.refresh(lesion.case)
    action = "signed" if reading.signed else "read"
    log_access(session, by=by, action=action, case_id=lesion.case_id, detail=lesion.label)
    session.flush()
    if reading.signed:
        service.announce(session, "reading.signed", lesion.case, lesion)
    return reading


def overrides(reading: Reading, lesion: Lesion) -> bool:
    """Whether the reader, with the opinion to hand, gave a category other than its own."""
    opinion = next(opinion for opinion in lesion.opinions if opinion.id == reading.opinion_id)
    return not reading.unaided and opinion.category not in (None, reading.birads)
