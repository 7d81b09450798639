"""The two-by-two table, its rates and their intervals for independent lesions."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv, expit

from sonopinion.stats.columns import Flags
from sonopinion.stats.estimate import TAIL, Estimate, Z


def proportion(count: int, total: int, *, if_empty: str = "nothing to count") -> Estimate:
    """With the Clopper-Pearson interval."""
    if total == 0:
        return Estimate(None, note=if_empty)
    low = betaincinv(count, total - count + 1, TAIL) if count else 0
    high = betaincinv(count + 1, total - count, 1 - TAIL) if count < total else 1
    return Estimate(count / total, float(low), float(high))


@dataclass(frozen=True, slots=True)
class Confusion:
    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, truth: Flags, positive: Flags) -> Self:
        tn, fp, fn, tp = np.bincount(2 * truth + positive, minlength=4).tolist()
        return cls(tp, fp, fn, tn)

    @property
    def malignant(self) -> int:
        return self.tp + self.fn

    @property
    def benign(self) -> int:
        return self.tn + self.fp

    @property
    def sensitivity(self) -> Estimate:
        return proportion(self.tp, self.malignant, if_empty="no malignant lesion")

    @property
    def specificity(self) -> Estimate:
        return proportion(self.tn, self.benign, if_empty="no benign lesion")

    @property
    def ppv(self) -> Estimate:
        return self._predictive_value("no positive call")

    @property
    def npv(self) -> Estimate:
        mirrored = Confusion(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp)
        return mirrored._predictive_value("no negative call")

    @property
    def accuracy(self) -> Estimate:
        return proportion(self.tp + self.tn, self.malignant + self.benign, if_empty="no lesion")

    @property
    def f1(self) -> float | None:
        scale = 2 * self.tp + self.fp + self.fn
        return 2 * self.tp / scale if scale else None

    @property
    def mcc(self) -> float | None:
        """None where the truth or the call never varies."""
        margins = self.malignant * self.benign * (self.tp + self.fp) * (self.tn + self.fn)
        return (self.tp * self.tn - self.fp * self.fn) / math.sqrt(margins) if margins else None

    def _predictive_value(self, if_empty: str) -> Estimate:
        """Mercaldo's logit interval, or the exact one where an empty cell leaves it undefined."""
        called = self.tp + self.fp
        if self.tp == 0 or self.fp == 0 or self.fn + self.tn == 0:
            return proportion(self.tp, called, if_empty=if_empty)
        variance = self.fn / self.tp / self.malignant + self.tn / self.fp / self.benign
        logit = math.log(self.tp / self.fp)
        reach = Z * math.sqrt(variance)
        return Estimate(self.tp / called, float(expit(logit - reach)), float(expit(logit + reach)))
