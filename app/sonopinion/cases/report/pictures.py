"""The report's pictures: each plane with its box, and a close-up with the map and outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from sonopinion.cases.pictures import stored_frame
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Opinion, Plane
from sonopinion.engine.opinion import SALIENCY_TITLES
from sonopinion.engine.overlay import blend
from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Frame, Pixels

_HEIGHT = 560
_WIDEST = 2 * _HEIGHT
_MARK = (111, 200, 255)


@dataclass(frozen=True, slots=True)
class Picture:
    jpeg: bytes
    aspect: float
    caption: str


def pictures_of(service: Service, opinion: Opinion) -> list[list[Picture]]:
    """One or two for each plane."""
    pictures = []
    for plane in opinion.planes:
        frame = stored_frame(service, plane.image, plane.frame)
        close_up = [_close_up(frame, plane)] if plane.maps else []
        pictures.append([_whole(frame, plane), *close_up])
    return pictures


def _whole(frame: Frame, plane: Plane) -> Picture:
    rgb = np.dstack([frame.grey] * 3) if frame.colour is None else frame.colour
    box = plane.box
    corners = [(box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom)]
    names = [
        f"Image {plane.image.position + 1}",
        f"frame {plane.frame + 1}" if plane.image.frame_count > 1 else None,
        plane.view,
    ]
    caption = ", ".join(filter(None, names))
    return _picture(rgb, Box(0, 0, frame.width, frame.height), corners, caption)


def _close_up(frame: Frame, plane: Plane) -> Picture:
    saliency, box = plane.maps[0].saliency(), plane.box
    side = round(1.3 * max(box.width, box.height))
    width, height = min(side, frame.width), min(side, frame.height)
    x = np.clip(box.x - (width - box.width) // 2, 0, frame.width - width)
    y = np.clip(box.y - (height - box.height) // 2, 0, frame.height - height)
    outline = plane.outline["points"] if plane.outline else []
    caption = f"{SALIENCY_TITLES[saliency.method]}: evidence for {saliency.explains}"
    painted = blend(frame.grey, saliency, opacity=0.45)
    return _picture(painted, Box(int(x), int(y), width, height), outline, caption)


def _picture(rgb: Pixels, region: Box, polygon: list[tuple[int, int]], caption: str) -> Picture:
    scale = min(_HEIGHT / region.height, _WIDEST / region.width)
    size = max(round(region.width * scale), 1), max(round(region.height * scale), 1)
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    shown = cv2.resize(rgb[region.slices], size, interpolation=smoothing)
    if polygon:
        points = ((np.array(polygon) - (region.x, region.y)) * scale).round().astype(np.int32)
        cv2.polylines(shown, [points], True, _MARK, thickness=2, lineType=cv2.LINE_AA)
    _, jpeg = cv2.imencode(".jpg", shown[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
    return Picture(jpeg.tobytes(), size[0] / size[1], caption)
