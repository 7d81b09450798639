"""Finding one picture saved twice: resized, recompressed, trimmed, mirrored or annotated."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from sonopinion.imaging.frame import Pixels

_SIDE = 96
_CANDIDATES = 5
_ROWS_AT_ONCE = 512
# Among the three public sets, no two different patients' images correlate above 0.6.
_ALIKE = 0.65

Floats = NDArray[np.float32]


def near_duplicates(greys: Iterable[Pixels]) -> list[list[int]]:
    """Groups of two or more positions in `greys`, which is read once and not kept."""
    thumbnails = [_shrunk(grey, _SIDE) for grey in greys]
    if len(thumbnails) < 2:
        return []
    groups = DisjointSet(range(len(thumbnails)))
    for one, other, mirrored in _candidates(thumbnails):
        second = thumbnails[other][:, ::-1] if mirrored else thumbnails[other]
        if not groups.connected(one, other) and _alike(thumbnails[one], second):
            groups.merge(one, other)
    return sorted(sorted(group) for group in groups.subsets() if len(group) > 1)


def joined_patients(patients: Sequence[str], duplicates: Iterable[Sequence[int]]) -> list[str]:
    """Each row's patient, with those who share a picture all under the last of their names."""
    groups = DisjointSet(patients)
    for first, *others in duplicates:
        for other in others:
            groups.merge(patients[first], patients[other])
    names = {name: max(group) for group in groups.subsets() for name in group}
    return [names[patient] for patient in patients]


def _candidates(thumbnails: list[Pixels]) -> Iterator[tuple[int, int, bool]]:
    """Each picture with the few whose coarse layout is nearest, and whether those are mirrored."""
    count = len(thumbnails)
    layouts = np.stack([_layout(picture) for picture in thumbnails])
    both_ways = np.concatenate([layouts, layouts[:, :, ::-1]]).reshape(2 * count, -1)
    wanted = min(_CANDIDATES, 2 * count - 2)
    for start in range(0, count, _ROWS_AT_ONCE):
        likeness = both_ways[start : min(start + _ROWS_AT_ONCE, count)] @ both_ways.T
        for one, row in enumerate(likeness, start):
            row[[one, one + count]] = -np.inf
            for other in np.argpartition(row, -wanted)[-wanted:].tolist():
                yield one, other % count, other >= count


def _layout(thumbnail: Pixels) -> Floats:
    layout = _shrunk(thumbnail, 20)[2:-2, 2:-2].astype(np.float32)
    # Nearly every scan darkens with depth, which says little about which scan it is.
    layout -= 0.7 * layout.mean(axis=1, keepdims=True)
    layout -= layout.mean()
    return layout / max(float(np.linalg.norm(layout)), 1e-6)


def _alike(one: Pixels, other: Pixels) -> bool:
    """Whether the middle of one, clear of the scanner's captions, is found in the other."""
    rim = _SIDE // 5
    middle = _texture(other)[rim:-rim, rim:-rim]
    if middle.std() < 0.01:
        return np.array_equal(one, other)
    return bool(cv2.matchTemplate(_texture(one), middle, cv2.TM_CCOEFF_NORMED).max() > _ALIKE)


def _texture(thumbnail: Pixels) -> Floats:
    smooth = cv2.GaussianBlur(thumbnail.astype(np.float32), (0, 0), 0.8)
    return np.asarray(smooth - cv2.GaussianBlur(smooth, (0, 0), 3), np.float32)


def _shrunk(grey: Pixels, side: int) -> Pixels:
    return np.asarray(cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA), np.uint8)
