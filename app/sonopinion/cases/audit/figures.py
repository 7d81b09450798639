"""The whole audit, of the part of the record that the caller may see."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import ColumnElement, select

from sonopinion.accounts.roles import Caller
from sonopinion.cases.audit.drift import Stratum, strata
from sonopinion.cases.audit.readers import (
    Effects,
    ReaderAudit,
    audit_reader,
    audit_readers,
    effects,
)
from sonopinion.cases.audit.record import DAY, Lesions, Record, load_record
from sonopinion.cases.audit.share import Share, share
from sonopinion.cases.exposure import is_reader
from sonopinion.cases.tables import Exposure, Lesion, Reading
from sonopinion.database import Database
from sonopinion.errors import InvalidInputError
from sonopinion.stats.performance import Performance, performance
from sonopinion.stats.readers import BIOPSY_THRESHOLD
from sonopinion.stats.reliability import Reliability, reliability


@dataclass(frozen=True, slots=True)
class Period:
    """Of examination dates. Both ends are included."""

    since: date | None = None
    until: date | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        if self.since and self.until and self.since > self.until:
            raise InvalidInputError("the period ends before it starts")
        conditions = []
        if self.since:
            conditions.append(self.since.isoformat() <= DAY)
        if self.until:
            conditions.append(self.until.isoformat() >= DAY)
        return conditions


@dataclass(frozen=True, slots=True)
class Counts:
    lesions: int
    declined: int
    malignant: int
    benign: int
    unconfirmed: int
    """No outcome yet, or a high-risk or non-diagnostic one."""
    informed_readings: int
    """Readings left out because the reader could have known the outcome."""


@dataclass(frozen=True, slots=True)
class ModelAudit:
    """On the scored lesions that were found benign or malignant."""

    probability: Performance
    """With 0.5 as the threshold."""
    category: Performance
    """With 4A and above as positive: everything that wasn't called probably benign."""
    suspicious: Performance
    calibration: Reliability
    benign_biopsies_ruled_out: Share
    cancers_ruled_out: Share


@dataclass(frozen=True, slots=True)
class Audit:
    counts: Counts
    model: ModelAudit
    all_readers: ReaderAudit
    readers: list[ReaderAudit]
    effects: Effects
    by_month: list[Stratum]
    by_scanner: list[Stratum]
    by_bundle: list[Stratum]


def record_for(database: Database, caller: Caller, period: Period) -> Record:
    """A reader gets only opinions that they have seen: a narrow period could single one out."""
    conditions = period.conditions()
    if is_reader(caller):
        seen = select(Exposure.lesion_id).where(Exposure.reader_id == caller.id)
        read = select(Reading.lesion_id).where(Reading.reader_id == caller.id)
        # Others' declined lesions reveal nothing, but would swell the share declined.
        declined = Lesion.first_scored_at.is_(None) & Lesion.id.in_(read)
        conditions.append(declined | Lesion.id.in_(seen))
    return load_record(database, *conditions)


def audit(record: Record) -> Audit:
    lesions = record.lesions
    counts = Counts(
        lesions=len(lesions),
        declined=int((~lesions.scored).sum()),
        malignant=int(lesions.malignant.sum()),
        benign=int(lesions.benign.sum()),
        unconfirmed=int((~lesions.confirmed).sum()),
        informed_readings=record.informed_readings,
    )
    return Audit(
        counts=counts,
        model=_model(lesions.judged()),
        all_readers=audit_reader("All readers", lesions, record.readings),
        readers=audit_readers(record),
        effects=effects(record),
        by_month=strata(lesions, lesions.month),
        by_scanner=strata(lesions, lesions.scanner),
        by_bundle=strata(lesions, lesions.bundle),
    )


def _model(judged: Lesions) -> ModelAudit:
    truth, patients = judged.malignant, judged.patient
    return ModelAudit(
        probability=performance(truth, judged.probability, patients=patients),
        category=performance(truth, judged.category, threshold=BIOPSY_THRESHOLD, patients=patients),
        suspicious=performance(truth, judged.suspicious, patients=patients),
        calibration=reliability(truth, judged.probability),
        benign_biopsies_ruled_out=share(judged.ruled_out, of=judged.benign & judged.sampled),
        cancers_ruled_out=share(judged.ruled_out, of=judged.malignant),
    )
