"""The bootstrap over patients, for statistics that are functions of column totals."""

from functools import lru_cache

import numpy as np

from sonopinion.stats.columns import Codes, Floats
from sonopinion.stats.estimate import TAIL, Estimate

RESAMPLES = 2000
# Past this many, patients are dealt at random into this many groups, which are drawn whole.
# Groups are as independent as patients are, and the cost stops growing with the record.
_GROUPS = 1000
_SEED = 0


def totals_by_patient(columns: Floats, patients: Codes) -> Floats:
    """From columns × rows to columns × patients."""
    return np.stack([np.bincount(patients, column) for column in columns])


def resampled_totals(by_patient: Floats) -> Floats:
    """Columns × resamples. Neither the order of patients nor their names change it."""
    by_patient = by_patient[:, np.lexsort(by_patient)]
    count = by_patient.shape[1]
    if count > _GROUPS:
        groups = np.random.default_rng(_SEED).permutation(count) % _GROUPS
        by_patient = totals_by_patient(by_patient, groups)
    return by_patient @ _times_drawn(by_patient.shape[1])


def widened(independent: Estimate, resamples: Floats) -> Estimate:
    """The percentile interval, but never narrower than if every row were its own patient."""
    defined = resamples[np.isfinite(resamples)]
    if independent.low is None or independent.high is None or defined.size == 0:
        return independent
    low, high = np.quantile(defined, [TAIL, 1 - TAIL]).clip(0, 1).tolist()
    return Estimate(independent.value, min(low, independent.low), max(high, independent.high))


@lru_cache(maxsize=2)
def _times_drawn(count: int) -> Floats:
    draws = np.random.default_rng(_SEED).integers(count, size=(RESAMPLES, count))
    return np.stack([np.bincount(drawn, minlength=count) for drawn in draws], axis=1, dtype=float)
