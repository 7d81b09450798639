"""Pictures of the lesions that a model got most wrong."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from sonopinion.engine.opinion import SALIENCY_TITLES
from sonopinion.engine.overlay import blend
from sonopinion.imaging.crops import plan_crop
from sonopinion.imaging.frame import Pixels, Plane
from sonopinion.training.evaluation.verdicts import Verdict

_OF_EACH_LABEL = 6
_SIDE = 240
_BOX_COLOUR = (86, 180, 233)


@dataclass(frozen=True, slots=True)
class Mistake:
    verdict: Verdict
    pictures: dict[str, str]
    """Data URLs of the first plane, by caption."""


def worst_mistakes(verdicts: Sequence[Verdict], label: int) -> list[Mistake]:
    """At most one of each patient."""
    wrong = [each for each in verdicts if each.label == label and each.misclassified]
    worst: dict[int, Verdict] = {}
    for verdict in sorted(wrong, key=lambda verdict: -abs(verdict.probability - label)):
        worst.setdefault(verdict.lesion.group, verdict)
    return [Mistake(each, _pictures(each)) for each in islice(worst.values(), _OF_EACH_LABEL)]


def _pictures(verdict: Verdict) -> dict[str, str]:
    plane = verdict.lesion.planes[0]
    grey = plane.frame.grey
    pictures = {"Image and box": np.dstack([grey] * 3)}
    for saliency in verdict.findings[0].saliency if verdict.findings else ():
        caption = f"{SALIENCY_TITLES[saliency.method]}: {saliency.explains}"
        pictures[caption] = blend(grey, saliency)
    return {caption: _close_up(picture, plane) for caption, picture in pictures.items()}


def _close_up(picture: Pixels, plane: Plane) -> str:
    """Only the lesion's surroundings, which mostly leaves out the scanner's captions."""
    box, frame = plane.box, plane.frame
    crop = plan_crop("surroundings", _SIDE, box, frame.width, frame.height)
    thickness = math.ceil(1.5 * crop.region.width / crop.content.width)
    cv2.rectangle(picture, (box.x, box.y), (box.right - 1, box.bottom - 1), _BOX_COLOUR, thickness)
    blue_first = np.dstack([crop.cut(picture[..., channel]) for channel in (2, 1, 0)])
    jpeg = cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
