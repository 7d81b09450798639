"""What the networks can't judge, and how to tell the person who sent it."""

from dataclasses import dataclass

import cv2
import numpy as np

from sonopinion.imaging.frame import Floats, Pixels, Plane

SMALLEST_SIDE_PX = 12
SMALLEST_LONG_SIDE_PX = 20
# Ultrasound, and the labels that scanners and converters give to a saved screen.
MODALITIES = {None, "US", "OT", "SC"}
# Colour counts where it is further than this, in 8-bit chroma, from the image's own tint.
COLOUR_DISTANCE = 24

NOT_ULTRASOUND = (
    "doesn't look like B-mode ultrasound. Check that it is the right file and that the box is on "
    "the lesion"
)


def plain_fault(plane: Plane) -> str | None:
    """What is wrong with an image that needs no network to see, to follow "The image"."""
    frame, box = plane.frame, plane.box
    if frame.modality not in MODALITIES:
        return f"is of modality {frame.modality}, not ultrasound. Send a B-mode image"
    shorter, longer = sorted((box.width, box.height))
    if shorter < SMALLEST_SIDE_PX or longer < SMALLEST_LONG_SIDE_PX:
        return (
            f"has a box of {box.width}×{box.height} pixels, too small to judge. Send a closer "
            f"view, in which the lesion spans at least {SMALLEST_LONG_SIDE_PX}×{SMALLEST_SIDE_PX}"
        )
    if frame.colour is not None and _has_colour_map(plane, frame.colour):
        return "has Doppler or elastography colour in its box. Send the plain B-mode view"
    if _is_blank(frame.grey[box.slices]):
        return "is blank inside its box. Draw the box round the lesion's edge"
    return None


@dataclass(frozen=True, slots=True, eq=False)
class Likeness:
    """The training images as a Gaussian in the space of a frozen backbone's early features."""

    mean: Floats
    whitening: Floats

    def distance(self, features: Floats) -> Floats:
        """Mahalanobis, for one vector of pooled features or for a row each."""
        return np.asarray(np.linalg.norm((features - self.mean) @ self.whitening, axis=-1))


def _is_blank(grey: Pixels) -> bool:
    """Nearly every pixel is the same, though a caliper or a letter may cross the box."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    return bool(np.convolve(counts, np.ones(3)).max() > 0.95 * grey.size)


def _has_colour_map(plane: Plane, colour: Pixels) -> bool:
    """A tint gives each grey level one colour, and calipers are thin. A colour map is neither.

    Even a small spot of Doppler's red or blue counts. Other hues are the calipers' usual ones,
    so they count only in the broad patches of elastography.
    """
    inside = colour[plane.box.slices]
    luma_chroma = np.asarray(cv2.cvtColor(inside, cv2.COLOR_RGB2YCrCb), np.uint8)
    departure = luma_chroma[..., 1:] - _tint(colour)[luma_chroma[..., 0]]
    coloured = np.hypot(departure[..., 0], departure[..., 1]) > COLOUR_DISTANCE
    degrees = cv2.cvtColor(inside, cv2.COLOR_RGB2HSV)[..., 0].astype(np.int16) * 2
    flow = coloured & ((degrees < 40) | (degrees > 195))
    longer = max(colour.shape[:2])
    return _holds_square(flow, max(longer // 250, 4)) or _holds_square(
        coloured, max(longer // 40, 12)
    )


def _holds_square(pixels: np.ndarray, side: int) -> bool:
    square = np.ones((side, side), np.uint8)
    return bool(cv2.erode(pixels.astype(np.uint8), square, borderValue=0).any())


def _tint(colour: Pixels) -> Floats:
    """The usual chroma at each of the 256 grey levels, or none if the hue isn't a single one."""
    step = max(max(colour.shape[:2]) // 100, 1)
    samples = cv2.cvtColor(colour[::step, ::step], cv2.COLOR_RGB2YCrCb).reshape(-1, 3)
    bands = samples[:, 0] // 16
    filled = np.flatnonzero(np.bincount(bands) >= 5)
    usual = np.array([np.median(samples[bands == band], axis=0) for band in filled]).reshape(-1, 3)
    chroma = usual[:, 1:] - 128
    if not len(usual) or np.hypot(*chroma.sum(0)) < 0.8 * np.hypot(*chroma.T).sum():
        return np.full((256, 2), 128, np.float32)
    levels = np.arange(256)
    return np.stack([np.interp(levels, usual[:, 0], usual[:, c]) for c in (1, 2)], 1, dtype="f4")
