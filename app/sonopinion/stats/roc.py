"""ROC and precision-recall curves, and the AUC with DeLong's variance."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.stats.columns import Codes, Flags, Floats, truth_and_score
from sonopinion.stats.estimate import TAIL, Estimate, Z


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    """Lesions of both classes, tallied by score from the highest down."""

    truth: Flags
    level: Codes
    """Each lesion's place among the distinct scores."""
    malignant_at: Codes
    benign_at: Codes

    @classmethod
    def of(cls, truth: ArrayLike, score: ArrayLike) -> Self | None:
        """None unless both classes are present."""
        labels, scores = truth_and_score(truth, score)
        if labels.all() or not labels.any():
            return None
        distinct, level = np.unique(-scores, return_inverse=True)
        malignant_at = np.bincount(level[labels], minlength=len(distinct))
        benign_at = np.bincount(level[~labels], minlength=len(distinct))
        return cls(labels, level, malignant_at, benign_at)

    @property
    def malignant(self) -> int:
        return int(self.malignant_at.sum())

    @property
    def benign(self) -> int:
        return int(self.benign_at.sum())

    def wins(self) -> Floats:
        """For each lesion, how many of the other class it is rightly ordered with. Ties give ½."""
        benign_below = self.benign - self.benign_at.cumsum() + self.benign_at / 2
        malignant_above = self.malignant_at.cumsum() - self.malignant_at / 2
        wins: Floats = np.where(self.truth, benign_below[self.level], malignant_above[self.level])
        return wins

    def area(self) -> float:
        return float(self.wins().sum() / (2 * self.malignant * self.benign))

    def influence(self) -> Floats:
        """Each lesion's pull on the AUC, scaled so that the squares sum to DeLong's variance."""
        own = np.where(self.truth, self.malignant, self.benign)
        placement = self.wins() / (len(self.truth) - own)
        return np.asarray((placement - self.area()) / np.sqrt(own * (own - 1.0)))

    def auc(self) -> Estimate:
        area = self.area()
        fewer = min(self.malignant, self.benign)
        if fewer < 2:
            return Estimate(area, note="an interval needs two lesions of each class")
        if area in (0, 1):
            return separated(area, fewer)
        reach = Z * math.sqrt(np.square(self.influence()).sum())
        return Estimate(area, max(area - reach, 0), min(area + reach, 1))

    def roc_curve(self) -> tuple[Floats, Floats]:
        """One minus specificity, and sensitivity."""
        return (
            np.r_[0, self.benign_at.cumsum()] / self.benign,
            np.r_[0, self.malignant_at.cumsum()] / self.malignant,
        )

    def precision_recall_curve(self) -> tuple[Floats, Floats]:
        """Recall, and precision."""
        found = self.malignant_at.cumsum().astype(np.float64)
        return found / self.malignant, found / (found + self.benign_at.cumsum())

    def average_precision(self) -> float:
        _, precision = self.precision_recall_curve()
        return float(precision @ self.malignant_at / self.malignant)


def separated(area: float, pairs: int) -> Estimate:
    """The interval of an AUC of 0 or 1, where DeLong's variance of zero would claim certainty.

    With a true AUC of a, independent pairs are all rightly ordered with probability a ** pairs.
    """
    bound = TAIL ** (1 / pairs)
    return Estimate(area, bound, 1.0) if area else Estimate(area, 0.0, 1 - bound)


ONE_CLASS = Estimate(None, note="needs both benign and malignant lesions")


def auc(truth: ArrayLike, score: ArrayLike) -> Estimate:
    """With DeLong's interval, for independent lesions."""
    ranking = Ranking.of(truth, score)
    return ranking.auc() if ranking else ONE_CLASS
