"""Decoded samples, of any depth and colour, as an 8-bit frame."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from sonopinion.imaging.frame import Frame, Pixels

# Channels of a grey picture drift this far apart in JPEG compression.
_COLOUR_NOISE = 6


def to_eight_bits(samples: NDArray[Any], bits: int | None = None) -> Pixels:
    """Keep the top eight of the bits in use.

    Where the file doesn't state them, they are the fewest of 8, 10, 12, 14 and 16 that hold the
    brightest sample. Stretching to that sample instead would change a picture's gain.
    """
    if bits is None:
        if samples.dtype == np.uint8:
            return samples
        used = int(samples.max()).bit_length()
        bits = max(8, used + used % 2)
    scaled = samples >> (bits - 8) if bits >= 8 else samples * (255 / (2**bits - 1)) + 0.5
    return np.asarray(scaled, np.uint8)


def to_frame(pixels: Pixels, modality: str | None = None) -> Frame:
    """From grey, grey and alpha, RGB or RGBA. Alpha is dropped: it is no part of the echo."""
    if pixels.ndim == 2 or pixels.shape[2] < 3:
        grey = pixels if pixels.ndim == 2 else pixels[..., 0]
        return Frame(np.ascontiguousarray(grey), modality=modality)
    red, green, blue = cv2.split(pixels)[:3]
    spread = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF))
    if spread == 0:
        return Frame(np.asarray(green, np.uint8), modality=modality)
    colour = np.asarray(cv2.merge([red, green, blue]), np.uint8)
    luma = np.asarray(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), np.uint8)
    return Frame(luma, colour if spread > _COLOUR_NOISE else None, modality)
