"""A perceptual hash, by which a bundle knows its training images once resized or recompressed."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from sonopinion.imaging.frame import Pixels

_PREFIX = "~"
_FREQUENCIES = 16
# Of 256 bits. In the public sets, halving an image and saving it as JPEG changes at most 10, and
# different patients differ in at least 80.
_MOST_DIFFERENT = 40


def fingerprint(grey: Pixels) -> str:
    """Which of the image's coarsest cosine waves are above the median."""
    small = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA).astype(np.float32)
    waves = cv2.dct(small)[:_FREQUENCIES, :_FREQUENCIES]
    return _PREFIX + np.packbits(waves > np.median(waves)).tobytes().hex()


def recognised(greys: Iterable[Pixels], known: Iterable[str]) -> list[bool]:
    """Whether each image matches one of the fingerprints among `known`."""
    bits = _bits(mark for mark in known if mark.startswith(_PREFIX))
    distances = (np.bitwise_count(bits ^ _bits([fingerprint(grey)])).sum(axis=1) for grey in greys)
    return [bool((distance <= _MOST_DIFFERENT).any()) for distance in distances]


def _bits(marks: Iterable[str]) -> NDArray[np.uint64]:
    packed = b"".join(bytes.fromhex(mark.removeprefix(_PREFIX)) for mark in marks)
    return np.frombuffer(packed, np.uint64).reshape(-1, _FREQUENCIES**2 // 64)
