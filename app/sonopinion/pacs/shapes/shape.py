"""A labelled closed shape, and the tests that tell one from an arrow or a caliper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.multival import MultiValue

Points = NDArray[np.float64]
Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels from the image's top left corner."""

# A thin lesion that lies at 45° still fills more of its box than this; a drawn arrow far less.
_LEAST_FILL = 0.2


@dataclass(frozen=True, slots=True)
class Shape:
    image_uid: str
    frames: Sequence[int]
    """Counted from 1, as in DICOM. Empty where the object names none."""
    bounds: Sequence[float] | None
    """None if the shape is tied to a rotated or flipped view instead of to the image."""
    label: str
    tracking_uid: str | None


def points_of(graphic: Dataset) -> Points:
    return np.array(values_of(graphic, "GraphicData"), np.float64).reshape(-1, 2)


def values_of(dataset: Dataset, keyword: str) -> list[float]:
    value = dataset.get(keyword)
    if isinstance(value, MultiValue | list):
        return list(value)
    return [] if value in (None, "") else [value]


def frames_of(reference: Dataset) -> list[int]:
    return [int(number) for number in values_of(reference, "ReferencedFrameNumber")]


def closed_bounds(graphic_type: str | None, points: Points) -> Bounds | None:
    """The tight box of a shape that encloses something; None for any other."""
    if not np.isfinite(points).all():
        return None
    if graphic_type == "CIRCLE" and len(points) == 2:
        radius = np.linalg.norm(points[1] - points[0])
        low, high = points[0] - radius, points[0] + radius
    elif graphic_type == "ELLIPSE" and len(points) == 4:
        reach = np.hypot(points[1] - points[0], points[3] - points[2]) / 2
        low, high = points.mean(axis=0) - reach, points.mean(axis=0) + reach
    elif graphic_type in ("POLYLINE", "INTERPOLATED", "POLYGON") and _is_outline(points):
        low, high = points.min(axis=0), points.max(axis=0)
    else:
        return None
    return (
        (float(low[0]), float(low[1]), float(high[0]), float(high[1])) if all(low < high) else None
    )


def carries(label: str, words: Sequence[str]) -> bool:
    """`Lesion 2` and `LESION_b` carry the word `lesion`. `Lesions` and `No lesion` don't."""
    return any(re.match(rf"{re.escape(folded(word))}(?![^\W\d_])", folded(label)) for word in words)


def folded(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())


def _is_outline(points: Points) -> bool:
    if len(points) < 5 or not np.allclose(points[0], points[-1]):
        return False
    corners = len(np.unique(points, axis=0))
    contour = points.astype(np.float32)
    is_arrowhead = corners < 4
    is_block_arrow = corners == 7 and len(cv2.convexHull(contour)) == 5
    is_thin = cv2.contourArea(contour) < _LEAST_FILL * np.ptp(points, axis=0).prod()
    return not (is_arrowhead or is_block_arrow or is_thin)
