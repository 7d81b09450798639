"""One reader's calls, or several readers' pooled, before and after the opinion."""

from dataclasses import dataclass

import numpy as np

from sonopinion.stats.columns import Codes, Flags, Floats
from sonopinion.stats.performance import Performance, performance
from sonopinion.stats.readers import BIOPSY_THRESHOLD, Contrast, assistance
from sonopinion.stats.significance import compare

ENOUGH_OF_EACH = 20
"""With fewer cancers than this, a sensitivity of 90% has an interval over 30 points wide."""


@dataclass(frozen=True, slots=True)
class Comparison:
    model: Performance
    """On the lesions that were read unaided, with 0.5 as its threshold."""
    unaided: Contrast
    """Tested against the model."""
    method_one: Contrast
    """Tested against the unaided calls."""
    method_two: Contrast
    """Tested against the unaided calls on the lesions that were read twice."""


def compare_calls(
    *, malignant: Flags, probability: Floats, unaided: Floats, aided: Floats, patients: Codes
) -> Comparison:
    """A row for each reader of each lesion. A call that wasn't made is NaN."""
    once = np.isfinite(unaided)
    alone = assistance(malignant[once], probability[once], unaided[once], patients=patients[once])
    twice = once & np.isfinite(aided)
    truth, second, first = malignant[twice], aided[twice], unaided[twice]
    thresholds = (BIOPSY_THRESHOLD, BIOPSY_THRESHOLD)
    method_two = Contrast(
        performance(truth, second, threshold=BIOPSY_THRESHOLD, patients=patients[twice]),
        compare(truth, second, first, thresholds=thresholds, patients=patients[twice]),
    )
    return Comparison(alone.model, alone.unaided, alone.method_one, method_two)


def too_few(figures: Performance) -> bool:
    """Pooled readings of the same few patients don't add up to enough."""
    fewer = min(figures.confusion.malignant, figures.confusion.benign)
    patients_a_row = figures.patients / max(figures.lesions, 1)
    return fewer * patients_a_row < ENOUGH_OF_EACH
