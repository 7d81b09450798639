"""The image regions of a TID 1500 report. Read from the content tree, to tolerate dialects."""

from collections.abc import Iterable, Iterator

from pydicom import Dataset

from sonopinion.imaging.dicom.facts import text
from sonopinion.pacs.shapes.shape import Shape, closed_bounds, frames_of, points_of

_MEASUREMENT_GROUP = "125007"
_TRACKING_IDENTIFIER = "112039"
_TRACKING_UID = "112040"


def report_shapes(report: Dataset) -> Iterator[Shape]:
    for group in _descendants(report):
        if _concept(group) != _MEASUREMENT_GROUP:
            continue
        context = {_concept(item): item for item in group.get("ContentSequence") or ()}
        label = text(context.get(_TRACKING_IDENTIFIER, Dataset()), "TextValue") or ""
        tracking_uid = text(context.get(_TRACKING_UID, Dataset()), "UID")
        regions = list(_regions(group.get("ContentSequence") or ()))
        # Some viewers give the shape only as the source of its area.
        for region in regions or _regions(_descendants(group)):
            bounds = closed_bounds(region.get("GraphicType"), points_of(region))
            for source in region.get("ContentSequence") or ():
                for image in source.get("ReferencedSOPSequence") or ():
                    if bounds is not None:
                        image_uid = image.ReferencedSOPInstanceUID
                        yield Shape(image_uid, frames_of(image), bounds, label, tracking_uid)


def _regions(items: Iterable[Dataset]) -> Iterator[Dataset]:
    return (item for item in items if item.get("ValueType") == "SCOORD")


def _descendants(item: Dataset) -> Iterator[Dataset]:
    for child in item.get("ContentSequence") or ():
        yield child
        yield from _descendants(child)


def _concept(item: Dataset) -> str | None:
    names = item.get("ConceptNameCodeSequence")
    return text(names[0], "CodeValue") if names else None
