"""A study's result: the model against each reader, and readers with and without it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.audit.comparison import Comparison, compare_calls
from sonopinion.cases.audit.plots import readers_plot
from sonopinion.cases.audit.record import AnyRow
from sonopinion.cases.study.managing import takes_part
from sonopinion.cases.study.tables import Experience, Study, StudyLesion, StudyReading
from sonopinion.cases.tables import Opinion
from sonopinion.errors import ForbiddenError
from sonopinion.stats.agreement import fleiss_kappa
from sonopinion.stats.columns import codes
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.performance import Performance, performance
from sonopinion.stats.readers import BIRADS_SCORES
from sonopinion.tables.writing import csv_lines

_OF_LESION = (
    StudyLesion.name.label("lesion"),
    StudyLesion.patient,
    StudyLesion.malignant,
    Opinion.probability,
    Opinion.category,
    Opinion.bundle,
    StudyLesion.in_training,
)
_CSV_COLUMNS = (
    *("lesion", "patient", "label", "probability", "category"),
    *("reader", "experience", "birads_unaided", "birads_aided"),
)


@dataclass(frozen=True, slots=True)
class NamedComparison:
    name: str
    comparison: Comparison


@dataclass(frozen=True, slots=True)
class StudyResults:
    bundles: list[str]
    declined: int
    """Lesions with no opinion. They aren't read, and are in no figure."""
    in_training: int
    """Lesions that the model learned from, on which it looks better than it is."""
    model: Performance
    original: Comparison | None
    """The table's `birads` column, as if it were a reader's unaided calls."""
    readers: list[NamedComparison]
    groups: list[NamedComparison]
    """Readings pooled: everyone's, and then by experience."""
    unaided_agreement: Estimate
    """Fleiss's kappa on the categories."""
    aided_agreement: Estimate


def results(session: Session, study: Study, caller: Caller) -> StudyResults:
    _check_may_see(study, caller)
    query = select(*_OF_LESION, StudyLesion.original_birads.label("unaided"))
    lesions = session.execute(query.join(Opinion).where(StudyLesion.study_id == study.id)).all()
    scored = [lesion for lesion in lesions if lesion.probability is not None]
    original = [lesion for lesion in scored if lesion.unaided]
    readings = _readings(session, study)

    def pooled(name: str, user_ids: set[str]) -> NamedComparison:
        rows = [row for row in readings if row.reader_id in user_ids]
        return NamedComparison(name, _compared(rows))

    panel = sorted(study.readers, key=lambda reader: reader.user.name_key)
    groups = [pooled("All readers", {reader.user_id for reader in panel})]
    for experience in get_args(Experience):
        if members := {reader.user_id for reader in panel if reader.experience == experience}:
            groups.append(pooled(experience.capitalize(), members))
    return StudyResults(
        bundles=sorted({lesion.bundle for lesion in lesions}),
        declined=len(lesions) - len(scored),
        in_training=sum(lesion.in_training for lesion in scored),
        model=performance(
            [lesion.malignant for lesion in scored],
            [lesion.probability for lesion in scored],
            patients=[lesion.patient for lesion in scored],
        ),
        original=_compared(original) if original else None,
        readers=[pooled(reader.user.name, {reader.user_id}) for reader in panel],
        groups=groups,
        unaided_agreement=_agreement(readings, "unaided"),
        aided_agreement=_agreement(readings, "aided"),
    )


def results_plot(session: Session, study: Study) -> str:
    return readers_plot(**_columns(_readings(session, study)))


def readings_csv(session: Session, study: Study, *, by: Caller) -> Iterator[str]:
    """A row for each reader of each lesion."""
    _check_may_see(study, by)
    log_access(session, by=by, action="exported study", detail=study.name)
    panel = {reader.user_id: reader for reader in study.readers}
    rows = [
        (
            row.lesion,
            row.patient,
            "malignant" if row.malignant else "benign",
            row.probability,
            row.category,
            panel[row.reader_id].user.name,
            panel[row.reader_id].experience,
            row.unaided,
            row.aided,
        )
        for row in _readings(session, study)
    ]
    return csv_lines(_CSV_COLUMNS, rows)


def _check_may_see(study: Study, caller: Caller) -> None:
    """Even totals would teach a reader the share of cancers."""
    if study.closed_at is None and takes_part(study, caller):
        raise ForbiddenError("readers see a study's results once it has been closed")


def _readings(session: Session, study: Study) -> Sequence[AnyRow]:
    return session.execute(
        select(*_OF_LESION, StudyReading.reader_id, StudyReading.unaided, StudyReading.aided)
        .join_from(StudyReading, StudyLesion)
        .join(Opinion)
        .where(StudyLesion.study_id == study.id)
        .order_by(StudyReading.reader_id, StudyLesion.name)
    ).all()


def _columns(rows: Sequence[AnyRow]) -> dict[str, Any]:
    def scores(call: str) -> list[float]:
        return [BIRADS_SCORES.get(getattr(row, call, ""), np.nan) for row in rows]

    return {
        "malignant": np.array([row.malignant for row in rows], bool),
        "probability": np.array([row.probability for row in rows], float),
        "unaided": np.array(scores("unaided")),
        "aided": np.array(scores("aided")),
    }


def _compared(rows: Sequence[AnyRow]) -> Comparison:
    return compare_calls(**_columns(rows), patients=codes(row.patient for row in rows))


def _agreement(rows: Sequence[AnyRow], call: str) -> Estimate:
    by_lesion = defaultdict(list)
    for row in rows:
        if birads := getattr(row, call):
            by_lesion[row.lesion].append(birads)
    return fleiss_kappa(list(by_lesion.values()))
