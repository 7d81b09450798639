"""Random changes to a training image that leave its label true."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Pixels
from sonopinion.training.recipe import Augmentation

SVD_SHARES = (0.25, 0.35, 0.45)


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    grey: Pixels
    box: Box
    mask: Pixels
    """255 in the lesion, 0 elsewhere."""


def augment(picture: Picture, kinds: Sequence[Augmentation], rng: Generator) -> Picture:
    changes = {
        "mirror": mirror,
        "svd": svd,
        "zoom": zoom,
        "scanner": other_scanner,
        "reframe": reframe,
    }
    for kind in kinds:
        picture = changes[kind](picture, rng)
    return picture


def mirror(picture: Picture, rng: Generator) -> Picture:
    if rng.random() < 0.5:
        return picture
    box = replace(picture.box, x=picture.grey.shape[1] - picture.box.right)
    return Picture(picture.grey[:, ::-1].copy(), box, picture.mask[:, ::-1].copy())


def svd(picture: Picture, rng: Generator) -> Picture:
    """As often as each share, leave it be; else keep only that share of its singular values."""
    share = rng.choice([1, *SVD_SHARES])
    if share == 1:
        return picture
    around = _scaled_box(picture, 1.2).slices
    left, values, right = np.linalg.svd(picture.grey[around].astype(np.float32), False)
    kept = max(round(len(values) * share), 1)
    grey = picture.grey.copy()
    grey[around] = _to_pixels(left[:, :kept] * values[:kept] @ right[:kept])
    return replace(picture, grey=grey)


def zoom(picture: Picture, rng: Generator) -> Picture:
    return replace(picture, box=_scaled_box(picture, rng.uniform(0.8, 1.2)))


def reframe(picture: Picture, rng: Generator) -> Picture:
    """A narrower field of view, or a wider one as when the scanner's black surround is saved."""
    box, (height, width) = picture.box, picture.grey.shape
    room = np.array([box.x, box.y, width - box.right, height - box.bottom])
    left, top, right, bottom = (room * rng.uniform(0, 0.6, 4)).astype(int).tolist()
    kept = slice(top, height - bottom), slice(left, width - right)
    surround = (rng.uniform(0, 0.2, (2, 2)) * [[height], [width]] * (rng.random() < 0.4)).astype(
        int
    )
    moved = replace(box, x=box.x - left + int(surround[1, 0]), y=box.y - top + int(surround[0, 0]))
    return Picture(
        np.pad(picture.grey[kept], surround), moved, np.pad(picture.mask[kept], surround)
    )


def other_scanner(picture: Picture, rng: Generator) -> Picture:
    """The same lesion as another machine, operator and reader might have saved and boxed it."""
    picture = _reshaped(picture, rng)
    picture = replace(picture, grey=_retoned(picture.grey, rng))
    if rng.random() < 0.25:
        picture = draw_calipers(picture, rng)
    if rng.random() < 0.25:
        picture = save_as_jpeg(picture, int(rng.integers(55, 95)))
    return move_edges(picture, rng)


def move_edges(picture: Picture, rng: Generator, reach: float = 0.1) -> Picture:
    box = picture.box
    moves = rng.uniform(-reach, reach, 4) * [box.width, box.height, box.width, box.height]
    edges = np.array([box.x, box.y, box.right, box.bottom])
    return replace(picture, box=_box_in(picture, *(edges + moves)))


def draw_calipers(picture: Picture, rng: Generator) -> Picture:
    """Crosses at the ends of one or two diameters, perhaps joined by dots."""
    box, grey = picture.box, picture.grey.copy()
    centre = np.array([box.x + box.width / 2, box.y + box.height / 2])
    arm = max(round(max(grey.shape) * rng.uniform(0.015, 0.03)), 3)
    tilt, dotted = rng.uniform(-0.5, 0.5), rng.random() < 0.5
    for turn, marker in [(0, cv2.MARKER_CROSS), (1, cv2.MARKER_TILTED_CROSS)][: rng.integers(1, 3)]:
        angle = tilt + turn * np.pi / 2
        radius = np.array([np.cos(angle) * box.width, np.sin(angle) * box.height]) / 2
        ends = centre - radius, centre + radius
        for x, y in ends:
            cv2.drawMarker(grey, (round(x), round(y)), 255, marker, arm, 1 + (arm > 14))
        for x, y in np.linspace(*ends, int(np.hypot(*radius) / arm * 3) if dotted else 0):
            cv2.circle(grey, (round(x), round(y)), 1, 255, -1)
    return replace(picture, grey=grey)


def save_as_jpeg(picture: Picture, quality: int) -> Picture:
    _, file = cv2.imencode(".jpg", picture.grey, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return replace(picture, grey=np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), np.uint8))


def rescale(picture: Picture, across: float, down: float) -> Picture:
    method = cv2.INTER_AREA if across < 1 else cv2.INTER_LINEAR
    grey, mask = (
        np.asarray(cv2.resize(each, None, fx=across, fy=down, interpolation=method), np.uint8)
        for each in (picture.grey, picture.mask)
    )
    box, resized = picture.box, Picture(grey, picture.box, mask)
    edges = box.x * across, box.y * down, box.right * across, box.bottom * down
    return replace(resized, box=_box_in(resized, *edges))


def _reshaped(picture: Picture, rng: Generator) -> Picture:
    """Another resolution, and the probe a little tilted."""
    scale = np.exp(rng.uniform(np.log(0.5), np.log(1.4)))
    picture = rescale(picture, scale, scale * rng.uniform(0.93, 1.07))
    box, size = picture.box, picture.grey.shape[::-1]
    centre = box.x + box.width / 2, box.y + box.height / 2
    turn = cv2.getRotationMatrix2D(centre, rng.uniform(-10, 10), 1)
    mask = np.asarray(cv2.warpAffine(picture.mask, turn, size), np.uint8)
    grey = cv2.warpAffine(picture.grey, turn, size, borderMode=cv2.BORDER_REFLECT)
    if not (mask > 127).any():
        return picture
    return Picture(np.asarray(grey, np.uint8), Box(*cv2.boundingRect(mask >> 7)), mask)


def _retoned(grey: Pixels, rng: Generator) -> Pixels:
    """Other gain, dynamic range, speckle and smoothing."""
    height, width = grey.shape
    image = (grey / np.float32(255)) ** np.float32(np.exp(rng.uniform(-0.35, 0.35)))
    near, far = rng.uniform(0.75, 1.25, 2)
    by_depth = np.linspace(near, far, height, dtype=np.float32)
    image = image * by_depth[:, None] + np.float32(rng.uniform(-0.04, 0.04))
    if rng.random() < 0.4:
        grains = rng.standard_normal((height // 2 + 1, width // 4 + 1), np.float32)
        image *= 1 + cv2.resize(grains, (width, height)) * np.float32(rng.uniform(0.03, 0.15))
    if rng.random() < 0.5:
        smooth = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 1.8))
        image += (image - smooth) * np.float32(rng.uniform(-1, 1))
    return _to_pixels(image * 255)


def _scaled_box(picture: Picture, scale: float) -> Box:
    box = picture.box
    across, down = box.width * (scale - 1) / 2, box.height * (scale - 1) / 2
    return _box_in(picture, box.x - across, box.y - down, box.right + across, box.bottom + down)


def _box_in(picture: Picture, left: float, top: float, right: float, bottom: float) -> Box:
    height, width = picture.grey.shape
    x, y = min(max(round(left), 0), width - 1), min(max(round(top), 0), height - 1)
    return Box(x, y, max(min(round(right), width) - x, 1), max(min(round(bottom), height) - y, 1))


def _to_pixels(values: np.ndarray) -> Pixels:
    return np.asarray(values.clip(0, 255).round(), np.uint8)
