"""The lesion's outline inside its box, and the measurements taken on it."""

from collections.abc import Sequence

import cv2
import numpy as np

from sonopinion.engine.opinion import Outline
from sonopinion.imaging.box import Box
from sonopinion.imaging.crops import Crop
from sonopinion.imaging.frame import Floats, Pixels, Plane, Spacing

SIDE = 96
"""The box is outlined on a grid this wide and high, whatever its size."""


def lesion_mask(drawn: Sequence[tuple[Crop, Floats]], box: Box) -> Pixels | None:
    """The members' outlines as one solid region on the box's grid, if they found any.

    Only the closest crops count: averaging in a coarser outline makes the result worse.
    """
    cells = [
        grid.size * crop.content.area / crop.size**2 / crop.region.area for crop, grid in drawn
    ]
    votes = np.zeros((SIDE, SIDE), np.float32)
    for (crop, logits), fineness in zip(drawn, cells, strict=True):
        if fineness > 0.6 * max(cells):
            votes += crop.project(logits, box, SIDE, SIDE)
    contours = _contours((votes > 0).astype(np.uint8))
    if not contours:
        return None
    mask = np.zeros((SIDE, SIDE), np.uint8)
    cv2.drawContours(mask, [max(contours, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    # A speck is a failure to find the lesion, and its size would mislead.
    return mask if mask.mean() > 0.15 else None


def measure_outline(mask: Pixels, plane: Plane) -> Outline:
    box, spacing = plane.box, plane.spacing or Spacing(1, 1)
    corners = cv2.approxPolyDP(_contours(mask)[0], 0.6, closed=True)[:, 0]
    points = corners * np.array([box.width, box.height]) / (SIDE - 1) + [box.x, box.y]
    true_to_scale = points * [spacing.across, spacing.down]
    width, depth = np.ptp(true_to_scale, axis=0)
    return Outline(
        points=tuple((x, y) for x, y in points.round(1).tolist()),
        diameter_px=round(_longest_chord(points), 1),
        diameter_mm=round(_longest_chord(true_to_scale), 1) if plane.spacing else None,
        depth_to_width=round(float(depth / width), 2),
        orientation="parallel" if depth < width else "not parallel",
    )


def _contours(mask: Pixels) -> Sequence[np.ndarray]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _longest_chord(points: np.ndarray) -> float:
    return float(np.linalg.norm(points[:, None] - points, axis=2).max())
