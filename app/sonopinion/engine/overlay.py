"""Saliency as pictures in the image's own coordinates."""

import io

import cv2
import numpy as np
from PIL import Image

from sonopinion.engine.opinion import Saliency
from sonopinion.imaging.frame import Pixels

_LEVELS = np.arange(256, dtype=np.uint8)
# Inferno rises steadily in lightness, so it reads the same to colour-blind eyes.
COLOURS: Pixels = np.asarray(cv2.applyColorMap(_LEVELS, cv2.COLORMAP_INFERNO), np.uint8).reshape(
    256, 3
)[:, ::-1]
OPACITY: Pixels = np.interp(_LEVELS, [0, 40, 160, 255], [0, 0, 235, 255]).astype(np.uint8)


def heat_in_image(saliency: Saliency, width: int, height: int) -> Pixels:
    heat = np.zeros((height, width), np.uint8)
    region = saliency.region
    heat[region.slices] = cv2.resize(saliency.heat, (region.width, region.height))
    return heat


def overlay_png(saliency: Saliency, width: int, height: int) -> bytes:
    """A PNG of the image's size, transparent where there is no evidence."""
    picture = Image.fromarray(heat_in_image(saliency, width, height))
    picture.putpalette(COLOURS.tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG", transparency=OPACITY.tobytes(), compress_level=1)
    return file.getvalue()


def blend(grey: Pixels, saliency: Saliency, opacity: float = 0.5) -> Pixels:
    """The image in RGB with the map painted over it."""
    heat = heat_in_image(saliency, grey.shape[1], grey.shape[0])
    alpha = OPACITY[heat][..., None] * np.float32(opacity / 255)
    mixed = grey[..., None] * (1 - alpha) + COLOURS[heat] * alpha
    return np.asarray(mixed.round(), np.uint8)
