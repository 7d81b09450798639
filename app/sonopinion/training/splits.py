"""Ways to hold rows out that never put a patient, or a copy of an image, on both sides."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from sonopinion.errors import InvalidInputError
from sonopinion.training.examples import Examples, Rows

# A site with fewer patients of either label than this can't train a model of its own.
MIN_SITE_PATIENTS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    name: str
    train: Rows
    test: Rows


def by_site(examples: Examples, rows: Rows) -> list[Split]:
    """Leave each site out in turn. A patient seen at that site is left out of training too."""
    splits = []
    for site in np.unique(examples.sites[rows]):
        test = rows[examples.sites[rows] == site]
        train = rows[~np.isin(examples.groups[rows], examples.groups[test])]
        splits.append(Split(str(site), train, test))
    return splits


def by_fold(examples: Examples, rows: Rows, folds: int, seed: int) -> list[Split]:
    if (patients := _patients_of_rarer_label(examples, rows)) < folds:
        raise InvalidInputError(
            f"{folds} folds need at least {folds} patients of each label; one has {patients}"
        )
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    parts = splitter.split(rows, examples.labels[rows], examples.groups[rows])
    return [Split(f"fold {n}", rows[train], rows[test]) for n, (train, test) in enumerate(parts, 1)]


def sites_can_score_each_other(examples: Examples, rows: Rows) -> bool:
    return all(
        _patients_of_rarer_label(examples, split.train) >= MIN_SITE_PATIENTS
        for split in by_site(examples, rows)
    )


def _patients_of_rarer_label(examples: Examples, rows: Rows) -> int:
    groups, labels = examples.groups[rows], examples.labels[rows]
    return min(len(set(groups[labels == label])) for label in (0, 1))
