"""Millimetres from the calibrated regions that a scanner records."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Spacing


@dataclass(frozen=True, slots=True)
class Region:
    """A part of the picture that shows tissue at a known scale."""

    box: Box
    spacing: Spacing


def spacing_under(box: Box, regions: Sequence[Region]) -> Spacing | None:
    """The scale under a box. None if the box lies mostly off the regions, or on two scales."""
    shares = {region: _share_of(box, region.box) for region in regions}
    # A box drawn by hand may stray a little into the next pane.
    under = [region for region, share in shares.items() if share > 0.1]
    if sum(shares[region] for region in under) <= 0.5:
        return None
    spacing = max(under, key=shares.__getitem__).spacing
    return spacing if all(_agree(region.spacing, spacing) for region in under) else None


def _share_of(box: Box, other: Box) -> float:
    across = min(box.right, other.right) - max(box.x, other.x)
    down = min(box.bottom, other.bottom) - max(box.y, other.y)
    return max(across, 0) * max(down, 0) / (box.width * box.height)


def _agree(first: Spacing, second: Spacing) -> bool:
    return math.isclose(first.across, second.across, rel_tol=0.01) and math.isclose(
        first.down, second.down, rel_tol=0.01
    )
