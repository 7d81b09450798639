"""The model against the readers whose BI-RADS the table holds.

A column whose name begins with `birads` is one reader's. The same name with `_aided` after it
holds that reader's call once they had seen the model's probability.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from sonopinion.stats.agreement import cohen_kappa, fleiss_kappa
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.readers import (
    BIOPSY_THRESHOLD,
    Assistance,
    assistance,
)
from sonopinion.stats.table import TYPED_SCORES, birads_category
from sonopinion.tables.sheet import column_key
from sonopinion.training.evaluation.verdicts import Verdict, columns

Readings = dict[Verdict, float]


@dataclass(frozen=True, slots=True)
class ReaderResults:
    readings: dict[str, Readings]
    assistance: dict[str, Assistance]
    agreement: dict[str, Estimate]
    """Kappa of the call to biopsy, under the names of those compared."""

    def as_json(self) -> dict[str, Any]:
        return {
            "readers": {name: result.as_json() for name, result in self.assistance.items()},
            "agreement": {name: kappa.as_json() for name, kappa in self.agreement.items()},
        }


def against_readers(verdicts: Sequence[Verdict]) -> ReaderResults:
    readers = {
        column: readings
        for column in verdicts[0].lesion.first_row.cells
        if column_key(column).startswith("birads")
        and not column_key(column).removesuffix("unaided").endswith("aided")
        and (readings := _readings(verdicts, column))
    }
    results = {column: _assistance(column, readings) for column, readings in readers.items()}
    return ReaderResults(readers, results, _agreement(verdicts, readers))


def _readings(verdicts: Sequence[Verdict], column: str) -> Readings:
    categories = ((each, birads_category(each.lesion.first_row.cell(column))) for each in verdicts)
    return {
        each: TYPED_SCORES[category] for each, category in categories if category in TYPED_SCORES
    }


def _assistance(column: str, unaided: Readings) -> Assistance:
    """Where there are second readings, a lesion without one keeps its first."""
    verdicts = list(unaided)
    second = _readings(verdicts, column_key(column).removesuffix("unaided") + "aided")
    labels, probabilities, groups = columns(verdicts)
    aided = list((unaided | second).values()) if second else None
    return assistance(labels, probabilities, list(unaided.values()), aided, patients=groups)


def _agreement(verdicts: Sequence[Verdict], readers: dict[str, Readings]) -> dict[str, Estimate]:
    calls = {
        name: {verdict: score >= BIOPSY_THRESHOLD for verdict, score in readings.items()}
        for name, readings in readers.items()
    }
    model = {verdict: verdict.probability >= 0.5 for verdict in verdicts}
    agreement = {}
    for (one, first), (other, second) in combinations([("Model", model), *calls.items()], 2):
        both = [verdict for verdict in first if verdict in second]
        kappa = cohen_kappa([first[each] for each in both], [second[each] for each in both])
        agreement[f"{one} and {other} (Cohen)"] = kappa
    if len(calls) > 2:
        ratings = [[own[each] for own in calls.values() if each in own] for each in verdicts]
        agreement["All readers (Fleiss)"] = fleiss_kappa(ratings)
    return agreement
