"""Whether probabilities mean what they say."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.errors import InvalidInputError
from sonopinion.stats.columns import truth_and_score
from sonopinion.stats.confusion import proportion
from sonopinion.stats.estimate import Estimate

_BINS = 10


@dataclass(frozen=True, slots=True)
class Bin:
    lesions: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True, slots=True)
class Reliability:
    brier: float | None
    calibration_error: float | None
    """The mean gap between predicted and observed, over ten bins of equal width."""
    bins: tuple[Bin, ...]
    """Those that hold a lesion."""

    def as_json(self) -> dict[str, Any]:
        return {"brier": self.brier, "calibration_error": self.calibration_error}


def reliability(truth: ArrayLike, probability: ArrayLike) -> Reliability:
    labels, predicted = truth_and_score(truth, probability)
    if len(labels) == 0:
        return Reliability(None, None, ())
    if predicted.min() < 0 or predicted.max() > 1:
        raise InvalidInputError("every probability must be between 0 and 1")
    place = np.minimum(predicted * _BINS, _BINS - 1).astype(np.intp)
    lesions = np.bincount(place)
    expected = np.bincount(place, predicted)
    cancers = np.bincount(place, labels)
    return Reliability(
        brier=float(np.square(predicted - labels).mean()),
        calibration_error=float(np.abs(expected - cancers).sum() / len(labels)),
        bins=tuple(
            Bin(int(count), float(total / count), proportion(int(found), int(count)))
            for count, total, found in zip(lesions, expected, cancers, strict=True)
            if count
        ),
    )
