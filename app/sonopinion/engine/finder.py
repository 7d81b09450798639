"""Boxes from the outlines that the finder draws on a whole image."""

import cv2
import numpy as np

from sonopinion.engine.declining import SMALLEST_SIDE_PX
from sonopinion.engine.opinion import Proposal
from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Floats

MOST_PROPOSALS = 3
_SIDE = 256


def proposals(logits: Floats, width: int, height: int) -> list[Proposal]:
    """The most confident first."""
    inside = 1 / (1 + np.exp(-cv2.resize(logits, (_SIDE, _SIDE)).clip(-20, 20)))
    count, labels, stats, _ = cv2.connectedComponentsWithStats((inside > 0.5).astype(np.uint8))
    found = []
    for label in range(1, count):
        x, y, across, down = (stats[label, :4] * [width, height, width, height] // _SIDE).tolist()
        if min(across, down) >= SMALLEST_SIDE_PX:
            found.append(Proposal(Box(x, y, across, down), float(inside[labels == label].mean())))
    return sorted(found, key=lambda proposal: -proposal.confidence)[:MOST_PROPOSALS]
