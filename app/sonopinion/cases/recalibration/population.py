"""From the lesions that have an outcome to all the lesions that the site scores.

Mostly biopsied lesions get an outcome, and they are malignant far more often than the rest, even
at the same score. Fitted on them alone, every probability would come out too high.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from sonopinion.cases.audit.record import Columns, Record
from sonopinion.engine.calibration import fit_calibration
from sonopinion.stats.columns import Codes, Flags, Floats
from sonopinion.stats.readers import BIOPSY_THRESHOLD

FOLLOW_UP_RISK = 0.02
"""The most that BI-RADS 3 allows."""
_FEWEST_TO_STAND_IN = 10


@dataclass(frozen=True, slots=True, eq=False)
class SiteLesions(Columns):
    patient: Codes
    score: Floats
    confirmed: Flags
    malignant: Flags
    sampled: Flags
    pending: Flags
    """Sent to biopsy, with no outcome yet. The others that were sent stand in for them."""
    stands_in: Flags
    followed: Flags
    """Signed as BI-RADS 1 to 3 by every reader, with no outcome."""

    @classmethod
    def of(cls, record: Record, chosen: Flags) -> Self:
        lesions, readings = record.lesions, record.readings
        sent = chosen & lesions.marking(readings.lesion[readings.signed >= BIOPSY_THRESHOLD])
        spared = ~sent & lesions.marking(readings.lesion[readings.signed < BIOPSY_THRESHOLD])
        stands_in = sent & lesions.confirmed
        return cls(
            patient=lesions.patient,
            score=lesions.score,
            confirmed=lesions.confirmed,
            malignant=lesions.malignant,
            sampled=lesions.sampled,
            pending=sent & ~lesions.confirmed & (stands_in.sum() >= _FEWEST_TO_STAND_IN),
            stands_in=stands_in,
            followed=spared & ~lesions.confirmed,
        ).where(chosen)

    @property
    def unknown(self) -> Flags:
        """Nothing in the record says how often these are malignant."""
        return ~(self.confirmed | self.pending | self.followed)


@dataclass(frozen=True, slots=True, eq=False)
class Population:
    """Weighted rows that together resemble everything that the site scores."""

    lesion: Codes
    malignant: Flags
    weight: Floats

    @property
    def prevalence(self) -> float:
        return float(np.average(self.malignant, weights=self.weight))


def population(lesions: SiteLesions, prevalence: float | None) -> Population:
    """A followed lesion gets two rows: a light one as malignant, and a heavy one as benign."""
    confirmed, followed = np.flatnonzero(lesions.confirmed), np.flatnonzero(lesions.followed)
    stood_for = lesions.pending.sum() / max(lesions.stands_in.sum(), 1)
    risk = _risk_in_follow_up(lesions)
    malignant = np.r_[lesions.malignant[confirmed], np.repeat([True, False], len(followed))]
    weight = np.r_[1 + stood_for * lesions.stands_in[confirmed], risk, 1 - risk]
    if prevalence is not None:
        found = np.average(malignant, weights=weight)
        weight = weight * np.where(malignant, prevalence / found, (1 - prevalence) / (1 - found))
    return Population(np.r_[confirmed, followed, followed], malignant, weight)


def _risk_in_follow_up(lesions: SiteLesions) -> Floats:
    """Rising with the score as it does in confirmed lesions, and FOLLOW_UP_RISK on average."""
    confirmed = lesions.where(lesions.confirmed)
    slope = fit_calibration(confirmed.score, confirmed.malignant).slope
    logits: Floats = slope * lesions.score[lesions.followed]
    if not logits.size:
        return logits
    reach = np.abs(logits).max() + 10
    shift = brentq(lambda shift: expit(logits + shift).mean() - FOLLOW_UP_RISK, -reach, reach)
    return np.asarray(expit(logits + shift))
