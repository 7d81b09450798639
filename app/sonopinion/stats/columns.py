"""The checked arrays that every statistic starts from."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonopinion.errors import InvalidInputError

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Patients = Iterable[Hashable] | None


def truth_and_score(truth: ArrayLike, score: ArrayLike) -> tuple[Flags, Floats]:
    labels = np.asarray(truth)
    scores = np.asarray(score, np.float64)
    if labels.ndim != 1 or labels.shape != scores.shape:
        raise InvalidInputError(f"{labels.size} outcomes can't be paired with {scores.size} scores")
    if not ((labels == 0) | (labels == 1)).all():
        raise InvalidInputError("every outcome must be 0 (benign) or 1 (malignant)")
    if not np.isfinite(scores).all():
        raise InvalidInputError("every score must be a finite number")
    return labels.astype(bool), scores


def codes(names: Iterable[Hashable]) -> Codes:
    """Numbers from 0, equal where the names are."""
    if isinstance(names, np.ndarray):
        return np.unique(names, return_inverse=True)[1]
    seen: dict[Hashable, int] = {}
    return np.fromiter((seen.setdefault(name, len(seen)) for name in names), np.intp)


def repeated_patients(patients: Patients, rows: int) -> Codes | None:
    """Each row's patient as a number, or None if the rows are independent."""
    if patients is None:
        return None
    numbers = codes(patients)
    if len(numbers) != rows:
        raise InvalidInputError(f"{len(numbers)} patients can't be paired with {rows} rows")
    return numbers if rows and numbers.max() + 1 < rows else None
