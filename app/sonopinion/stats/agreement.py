"""How far readers agree, beyond what chance would give."""

from collections.abc import Hashable, Sequence

import numpy as np

from sonopinion.errors import InvalidInputError
from sonopinion.stats.columns import codes
from sonopinion.stats.confusion import proportion
from sonopinion.stats.estimate import Estimate

_ONE_CATEGORY = Estimate(None, note="needs ratings in at least two categories")


def cohen_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> Estimate:
    """Two readers' ratings of the same lesions.

    The interval is the exact one of their observed agreement, with chance taken as known.
    """
    if len(first) != len(second):
        raise InvalidInputError(f"{len(first)} ratings can't be paired with {len(second)}")
    ratings = codes([*first, *second]).reshape(2, -1)
    categories = int(ratings.max(initial=0)) + 1
    if categories < 2:
        return _ONE_CATEGORY
    one, other = (np.bincount(row, minlength=categories) / len(first) for row in ratings)
    chance = float(one @ other)
    observed = proportion(int((ratings[0] == ratings[1]).sum()), len(first))
    value, low, high = (
        max(((share or 0) - chance) / (1 - chance), -1)
        for share in (observed.value, observed.low, observed.high)
    )
    return Estimate(value, low, high)


def fleiss_kappa(ratings: Sequence[Sequence[Hashable]]) -> Estimate:
    """Each lesion's ratings, by any number of readers. Lesions rated only once are left out."""
    rated = [lesion for lesion in ratings if len(lesion) > 1]
    if not rated:
        return Estimate(None, note="needs a lesion that two readers rated")
    category = codes(rating for lesion in rated for rating in lesion)
    if category.max() == 0:
        return _ONE_CATEGORY
    readers = np.array([len(lesion) for lesion in rated])
    counts = np.zeros((len(rated), category.max() + 1))
    np.add.at(counts, (np.repeat(np.arange(len(rated)), readers), category), 1)
    observed = np.mean((counts * (counts - 1)).sum(axis=1) / (readers * (readers - 1)))
    chance = np.square((counts / readers[:, None]).mean(axis=0)).sum()
    return Estimate(float((observed - chance) / (1 - chance)))
