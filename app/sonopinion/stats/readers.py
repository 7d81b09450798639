"""BI-RADS readings as scores, and what the model's assistance does to them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.errors import InvalidInputError
from sonopinion.stats.columns import Floats, Patients, repeated_patients
from sonopinion.stats.performance import Performance, performance
from sonopinion.stats.significance import PValues, compare

# Only the order matters. 0 (incomplete) and 6 (already proven) are no judgement of the image.
BIRADS_SCORES = {"1": 1.0, "2": 2.0, "3": 3.0, "4A": 4.0, "4B": 4.3, "4C": 4.6, "5": 5.0}
BIOPSY_THRESHOLD = BIRADS_SCORES["4A"]
_STEPS = np.array([score for category, score in BIRADS_SCORES.items() if category != "1"])


def birads_scores(categories: Iterable[str]) -> Floats:
    try:
        return np.fromiter((BIRADS_SCORES[category] for category in categories), np.float64)
    except KeyError as error:
        raise InvalidInputError(
            f"BI-RADS {error} can't be scored: expected one of {', '.join(BIRADS_SCORES)}"
        ) from None


def method_one(readings: ArrayLike, probability: ArrayLike) -> Floats:
    """Each reading one step up where the model is above 0.5, else one down, within 2 to 5."""
    scores = np.asarray(readings, np.float64)
    step = np.where(np.asarray(probability) > 0.5, 1, -1)
    moved = _STEPS[(np.searchsorted(_STEPS, scores) + step).clip(0, len(_STEPS) - 1)]
    return np.where(scores == BIRADS_SCORES["1"], scores, moved)


@dataclass(frozen=True, slots=True)
class Contrast:
    """A performance, tested against another on the same lesions."""

    performance: Performance
    p: PValues

    def as_json(self) -> dict[str, Any]:
        return self.performance.as_json() | {"p": asdict(self.p)}


@dataclass(frozen=True, slots=True)
class Assistance:
    model: Performance
    unaided: Contrast
    """Against the model."""
    method_one: Contrast
    """Against the unaided readings, as is method two."""
    method_two: Contrast | None

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model.as_json(),
            "unaided": self.unaided.as_json(),
            "method_one": self.method_one.as_json(),
            "method_two": self.method_two.as_json() if self.method_two else None,
        }


def assistance(
    truth: ArrayLike,
    probability: ArrayLike,
    unaided: ArrayLike,
    aided: ArrayLike | None = None,
    *,
    threshold: float = 0.5,
    patients: Patients = None,
) -> Assistance:
    """One row per reading, as `birads_scores`. `aided` is the reader's second call (method two).

    To pool readers, put their rows end to end and give `patients`.
    """
    numbers = repeated_patients(patients, len(np.asarray(truth)))

    def contrast(readings: ArrayLike, reference: ArrayLike, its_threshold: float) -> Contrast:
        thresholds = (BIOPSY_THRESHOLD, its_threshold)
        return Contrast(
            performance(truth, readings, threshold=BIOPSY_THRESHOLD, patients=numbers),
            compare(truth, readings, reference, thresholds=thresholds, patients=numbers),
        )

    return Assistance(
        model=performance(truth, probability, threshold=threshold, patients=numbers),
        unaided=contrast(unaided, probability, threshold),
        method_one=contrast(method_one(unaided, probability), unaided, BIOPSY_THRESHOLD),
        method_two=None if aided is None else contrast(aided, unaided, BIOPSY_THRESHOLD),
    )
