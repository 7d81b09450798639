"""Whether two readers or models differ on the same lesions. Every test is two-sided."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, chdtrc

from sonopinion.stats.columns import (
    Codes,
    Flags,
    Patients,
    repeated_patients,
    truth_and_score,
)
from sonopinion.stats.confusion import Confusion
from sonopinion.stats.roc import Ranking


@dataclass(frozen=True, slots=True)
class PValues:
    """None where there is nothing to test."""

    auc: float | None
    sensitivity: float | None
    specificity: float | None
    ppv: float | None
    npv: float | None
    accuracy: float | None


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact test, from the counts of lesions that only one of the two got right."""
    discordant = only_first + only_second
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), discordant, 0.5)))


def chi_square(first: tuple[int, int], second: tuple[int, int]) -> float | None:
    """Pearson's test, uncorrected, of two (right, wrong) counts."""
    (a, b), (c, d) = first, second
    if a + b == 0 or c + d == 0:
        return None
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return _p_value((a + b + c + d) * (a * d - b * c) ** 2 / margins) if margins else 1.0


def delong(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, *, patients: Patients = None
) -> float | None:
    """The paired test of two AUCs; with repeated patients, after Obuchowski's clustered form."""
    one, other = Ranking.of(truth, first), Ranking.of(truth, second)
    if one is None or other is None or min(one.malignant, one.benign) < 2:
        return None
    difference = one.area() - other.area()
    if difference == 0:
        return 1.0
    influence = one.influence() - other.influence()
    numbers = repeated_patients(patients, len(influence))
    if numbers is not None:
        influence = np.bincount(numbers, influence).astype(np.float64)
    variance = float(np.square(influence).sum())
    if math.isclose(variance, 0, abs_tol=1e-24):
        return None
    return _p_value(difference**2 / variance)


def compare(
    truth: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    thresholds: tuple[float, float] = (0.5, 0.5),
    patients: Patients = None,
) -> PValues:
    """DeLong for AUC, McNemar for sensitivity, specificity and accuracy, chi-square for the rest.

    The first two allow for repeated patients; chi-square treats every row as independent.
    """
    labels, first_scores = truth_and_score(truth, first)
    _, second_scores = truth_and_score(truth, second)
    first_calls, second_calls = first_scores >= thresholds[0], second_scores >= thresholds[1]
    one, other = Confusion.of(labels, first_calls), Confusion.of(labels, second_calls)
    numbers = repeated_patients(patients, len(labels))
    lead = (first_calls == labels).astype(np.intp) - (second_calls == labels)
    return PValues(
        auc=delong(labels, first_scores, second_scores, patients=numbers),
        sensitivity=_paired_calls(lead, labels, numbers),
        specificity=_paired_calls(lead, ~labels, numbers),
        ppv=chi_square((one.tp, one.fp), (other.tp, other.fp)),
        npv=chi_square((one.tn, one.fn), (other.tn, other.fn)),
        accuracy=_paired_calls(lead, np.ones_like(labels), numbers),
    )


def _paired_calls(lead: Codes, among: Flags, patients: Codes | None) -> float | None:
    """`lead` is 1 where only the first was right, and -1 where only the second was."""
    if not among.any():
        return None
    lead = lead[among]
    exact = mcnemar(int((lead > 0).sum()), int((lead < 0).sum()))
    if patients is None or lead.sum() == 0:
        return exact
    # McNemar's statistic on each patient's net lead. It is a large-sample test, so with few
    # discordant pairs the exact one remains the floor.
    by_patient = np.bincount(patients[among], lead)
    return max(exact, _p_value(by_patient.sum() ** 2 / np.square(by_patient).sum()))


def _p_value(chi_squared: float) -> float:
    return float(chdtrc(1, chi_squared))
