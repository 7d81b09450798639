"""The square pictures that networks see, and the way back from them to the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Floats, Pixels

CropKind = Literal["margin", "border", "surroundings", "whole"]

MARGIN = 0.08
BORDER_PX = 50
# Shares of the box's longer side. There is more below, where a mass casts its shadow.
SURROUNDINGS = 0.25
SURROUNDINGS_BELOW = 0.5


@dataclass(frozen=True, slots=True)
class Crop:
    """Where a network's input comes from."""

    region: Box
    """The part of the image that is cut out."""
    size: int
    content: Box
    """The part of the `size` × `size` input that the region fills. The rest is black."""

    def cut(self, image: Pixels) -> Pixels:
        # Pillow's bicubic filter widens when it shrinks, so speckle doesn't alias.
        resized = Image.fromarray(image[self.region.slices]).resize(
            (self.content.width, self.content.height), Image.Resampling.BICUBIC
        )
        square = np.zeros((self.size, self.size), np.uint8)
        square[self.content.slices] = np.asarray(resized)
        return square

    def project(self, grid: Floats, onto: Box, width: int, height: int) -> Floats:
        """Resample a map of the input as a `width` × `height` map of the image's part `onto`.

        It is zero wherever the network saw nothing.
        """
        region, content = self.region, self.content
        # In cells of the grid to a pixel of the image.
        across = content.width / region.width * grid.shape[1] / self.size
        down = content.height / region.height * grid.shape[0] / self.size
        step_x, step_y = onto.width / width, onto.height / height
        first_x = content.x * grid.shape[1] / self.size + (onto.x + step_x / 2 - region.x) * across
        first_y = content.y * grid.shape[0] / self.size + (onto.y + step_y / 2 - region.y) * down
        to_grid = np.array([[step_x * across, 0, first_x - 0.5], [0, step_y * down, first_y - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        resampled = cv2.warpAffine(
            grid, to_grid, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        left, right = (max(round((x - onto.x) / step_x), 0) for x in (region.x, region.right))
        top, bottom = (max(round((y - onto.y) / step_y), 0) for y in (region.y, region.bottom))
        projected = np.zeros((height, width), np.float32)
        projected[top:bottom, left:right] = resampled[top:bottom, left:right]
        return projected


def plan_crop(kind: CropKind, size: int, box: Box, width: int, height: int) -> Crop:
    """The crop of `kind` round `box` in a `width` × `height` image."""
    if kind == "whole":
        return _stretched(Box(0, 0, width, height), size)
    if kind == "margin":
        across, down = round(box.width * MARGIN), round(box.height * MARGIN)
        return _stretched(_grown(box, across, down, down, width, height), size)
    if kind == "border":
        return _padded(_grown(box, BORDER_PX, BORDER_PX, BORDER_PX, width, height), size)
    longer = max(box.width, box.height)
    around, below = round(longer * SURROUNDINGS), round(longer * SURROUNDINGS_BELOW)
    return _padded(_grown(box, around, around, below, width, height), size)


def stack_planes(crops: Sequence[Pixels]) -> Pixels:
    """One three-channel stack for each crop, such that every crop is in every channel once.

    The crops are put in an order of their own first, so the order of upload changes nothing.
    """
    ordered = np.stack(sorted(crops, key=lambda crop: (int(crop.sum()), crop.tobytes())))
    return np.stack([np.roll(ordered, -channel, axis=0) for channel in range(3)], axis=1)


def _grown(box: Box, across: int, above: int, below: int, width: int, height: int) -> Box:
    x, y = max(box.x - across, 0), max(box.y - above, 0)
    return Box(x, y, min(box.right + across, width) - x, min(box.bottom + below, height) - y)


def _stretched(region: Box, size: int) -> Crop:
    return Crop(region, size, Box(0, 0, size, size))


def _padded(region: Box, size: int) -> Crop:
    scale = size / max(region.width, region.height)
    width, height = max(round(region.width * scale), 1), max(round(region.height * scale), 1)
    return Crop(region, size, Box((size - width) // 2, (size - height) // 2, width, height))
