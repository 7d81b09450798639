"""Suggested BI-RADS descriptors, from a few measurements of the outline and the echoes round it."""

from collections.abc import Sequence

import cv2
import numpy as np

from sonopinion.engine.manifest import DescriptorModel
from sonopinion.engine.opinion import Descriptor
from sonopinion.engine.outline import SIDE
from sonopinion.imaging.frame import Floats, Pixels, Plane

_PAD = SIDE // 2
_RIM = np.ones((9, 9), np.uint8)


def measure(plane: Plane, mask: Pixels, score: float) -> Floats:
    """The numbers that descriptor models weigh. `score` is the ensemble's logit."""
    slimness = np.log(plane.box.height / plane.box.width)
    return np.array([score, slimness, *_form(mask), *_echoes(plane, mask)], np.float32)


def describe(models: Sequence[DescriptorModel], measured: Floats) -> tuple[Descriptor, ...]:
    suggestions = []
    for model in models:
        if model.beats_chance:
            logits = np.array(model.weights) @ measured + model.biases
            odds, best = np.exp(logits - logits.max()), int(logits.argmax())
            suggestions.append(Descriptor(model.name, model.values[best], float(1 / odds.sum())))
    return tuple(suggestions)


def _form(mask: Pixels) -> list[float]:
    contour = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0]
    hull = cv2.convexHull(contour)
    ellipse = np.zeros_like(mask)
    cv2.ellipse(ellipse, cv2.fitEllipse(contour), 1, cv2.FILLED)
    return [
        cv2.contourArea(contour) / cv2.contourArea(hull),
        cv2.arcLength(contour, True) / cv2.arcLength(hull, True),
        np.count_nonzero(mask & ellipse) / np.count_nonzero(mask | ellipse),
    ]


def _echoes(plane: Plane, mask: Pixels) -> list[float]:
    """On the box's grid, with half a box of tissue on every side."""
    box, size = plane.box, SIDE + 2 * _PAD
    across, down = box.width / SIDE, box.height / SIDE
    to_image = np.array([[across, 0, box.x - _PAD * across], [0, down, box.y - _PAD * down]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    grey = cv2.warpAffine(
        plane.frame.grey, to_image, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    smooth = cv2.blur(grey, (5, 5))
    lesion = np.pad(mask, _PAD)
    core, grown = cv2.erode(lesion, _RIM), cv2.dilate(lesion, _RIM)
    (inside,), (spread,) = (each[0] for each in cv2.meanStdDev(smooth, mask=core))
    inner, outer = cv2.mean(smooth, lesion - core)[0], cv2.mean(smooth, grown - lesion)[0]
    around = cv2.mean(smooth, 1 - grown)[0]
    steepness = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _RIM[:5, :5])
    third = size // 3
    below, above = smooth[-_PAD:], smooth[:_PAD]
    behind, beside = below[:, third:-third].mean(), below[:, np.r_[:_PAD, -_PAD:0]].mean()
    pairs = [
        (inside, around),
        (spread, around),
        (inner, outer),
        (outer, around),
        (cv2.mean(steepness, grown - core)[0], cv2.mean(steepness, 1 - grown)[0]),
        (behind, beside),
        (behind, above.mean()),
        (behind, inside),
    ]
    return [inside / 255, spread / 255, *(np.log((a + 5) / (b + 5)) for a, b in pairs)]
