"""The closed shapes of a presentation state, each with the label that it carries."""

from collections.abc import Iterator

import numpy as np
from pydicom import Dataset

from sonopinion.imaging.dicom.facts import text
from sonopinion.pacs.shapes.shape import (
    Bounds,
    Points,
    Shape,
    closed_bounds,
    frames_of,
    points_of,
    values_of,
)

_ENCLOSING_COMPOUNDS = ("RECTANGLE", "ELLIPSE")


def presentation_shapes(state: Dataset) -> Iterator[Shape]:
    all_images = {
        image.ReferencedSOPInstanceUID: image
        for series in state.get("ReferencedSeriesSequence") or ()
        for image in series.ReferencedImageSequence
    }
    for annotation in state.get("GraphicAnnotationSequence") or ():
        graphics = list(annotation.get("GraphicObjectSequence") or ())
        for image in annotation.get("ReferencedImageSequence") or all_images.values():
            image_uid = image.ReferencedSOPInstanceUID
            frames = frames_of(image) or frames_of(all_images.get(image_uid, image))
            view = _displayed_area(state, image_uid)
            captions = _captions(annotation, graphics, view)
            for index, graphic in enumerate(graphics):
                bounds = closed_bounds(graphic.get("GraphicType"), points_of(graphic))
                if bounds is None or _is_part_of_a_pointer(graphic, annotation):
                    continue
                label = (
                    text(graphic, "TrackingID")
                    or captions.get(index)
                    or _group_label(graphic, state)
                    or text(annotation, "GraphicLayer")
                )
                placed = _placed(bounds, graphic.get("GraphicAnnotationUnits"), view)
                yield Shape(image_uid, frames, placed, label or "", text(graphic, "TrackingUID"))


def _displayed_area(state: Dataset, image_uid: str) -> Points | None:
    """The corners, in image pixels, of the view that DISPLAY units are fractions of."""
    if state.get("ImageRotation") or state.get("ImageHorizontalFlip") == "Y":
        return None
    for area in state.get("DisplayedAreaSelectionSequence") or ():
        images = area.get("ReferencedImageSequence") or ()
        if not images or any(image.ReferencedSOPInstanceUID == image_uid for image in images):
            top_left = np.array(area.DisplayedAreaTopLeftHandCorner) - 1
            return np.array([top_left, area.DisplayedAreaBottomRightHandCorner], np.float64)
    return None


def _in_pixels(points: Points, units: str | None, view: Points | None) -> Points | None:
    if units == "PIXEL":
        return points
    if units == "DISPLAY" and view is not None:
        return np.asarray(view[0] + points * (view[1] - view[0]))
    return None


def _placed(bounds: Bounds, units: str | None, view: Points | None) -> list[float] | None:
    corners = _in_pixels(np.reshape(bounds, (2, 2)), units, view)
    return None if corners is None else [float(edge) for edge in corners.flat]


def _captions(annotation: Dataset, graphics: list[Dataset], view: Points | None) -> dict[int, str]:
    """Each text labels the graphic nearest to it, which may well be an arrow."""
    captions: dict[int, str] = {}
    for caption in annotation.get("TextObjectSequence") or ():
        if graphics and (words := text(caption, "UnformattedTextValue")):
            distances = [_distance(caption, graphic, view) for graphic in graphics]
            if len(graphics) == 1 or np.isfinite(min(distances)):
                captions.setdefault(int(np.argmin(distances)), words.splitlines()[0])
    return captions


def _distance(caption: Dataset, graphic: Dataset, view: Points | None) -> float:
    if caption.get("TrackingUID") and caption.TrackingUID == graphic.get("TrackingUID"):
        return -1
    if anchor := values_of(caption, "AnchorPoint"):
        units = caption.get("AnchorPointAnnotationUnits")
    else:
        anchor = values_of(caption, "BoundingBoxTopLeftHandCorner")
        units = caption.get("BoundingBoxAnnotationUnits")
    spot = _in_pixels(np.array(anchor, np.float64).reshape(-1, 2), units, view)
    points = _in_pixels(points_of(graphic), graphic.get("GraphicAnnotationUnits"), view)
    if spot is None or points is None or not (spot.size and points.size):
        return np.inf
    return float(np.linalg.norm(spot - spot.clip(points.min(axis=0), points.max(axis=0))))


def _is_part_of_a_pointer(graphic: Dataset, annotation: Dataset) -> bool:
    return any(
        compound.get("CompoundGraphicInstanceID") == graphic.get("CompoundGraphicInstanceID")
        and compound.get("CompoundGraphicType") not in _ENCLOSING_COMPOUNDS
        for compound in annotation.get("CompoundGraphicSequence") or ()
    )


def _group_label(graphic: Dataset, state: Dataset) -> str | None:
    for group in state.get("GraphicGroupSequence") or ():
        if group.get("GraphicGroupID") == graphic.get("GraphicGroupID"):
            return text(group, "GraphicGroupLabel")
    return None
