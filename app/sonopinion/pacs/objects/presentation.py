"""Presentation states that draw the box on the source images."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from highdicom import PresentationLUTTransformation, pr
from highdicom.color import CIELabColor
from PIL import ImageCms
from pydicom import DataElement, Dataset, uid

from sonopinion.pacs.identity import MANUFACTURER
from sonopinion.pacs.objects.draft import Draft, View

_YELLOW = CIELabColor(88.0, -4.0, 70.0)
_CAPTION_HEIGHT = 20
_CAPTION_WIDTH = 200


def presentation_states(draft: Draft) -> list[Dataset]:
    """Usually one. Images that differ in size or in how they are displayed can't share it."""
    alike: dict[str, list[View]] = {}
    for view in draft.views:
        if view.source.StudyInstanceUID == draft.source.StudyInstanceUID:
            form = [str(element.value) for element in view.source.group_dataset(0x0028)]
            alike.setdefault(repr(form), []).append(view)
    return [_state(draft, views, number) for number, views in enumerate(alike.values(), start=1)]


def _state(draft: Draft, views: Sequence[View], number: int) -> Dataset:
    sources = {view.source.SOPInstanceUID: view.source for view in views}
    form = views[0].source.PhotometricInterpretation
    layer = pr.GraphicLayer("SONOPINION", order=1, display_color=_YELLOW)
    arguments: dict[str, Any] = {
        **draft.identification("presentation-state", number),
        "referenced_images": [_stand_in(source) for source in sources.values()],
        "device_serial_number": "1",
        "content_label": f"LESION_{draft.lesion.number}",
        "content_description": f"{MANUFACTURER}. {draft.standing}",
        "graphic_layers": [layer],
        "graphic_annotations": [_annotation(draft, view, layer) for view in views],
    }
    state: Dataset
    if form.startswith("MONOCHROME"):
        shape = "INVERSE" if form == "MONOCHROME1" else "IDENTITY"
        lookup = PresentationLUTTransformation(presentation_lut_shape=shape)
        state = pr.GrayscaleSoftcopyPresentationState(
            presentation_lut_transformation=lookup, **arguments
        )
    else:
        state = pr.ColorSoftcopyPresentationState(icc_profile=_srgb(), **arguments)

    def name_the_true_class(reference: Dataset, element: DataElement) -> None:
        if element.keyword == "ReferencedSOPClassUID":
            element.value = sources[reference.ReferencedSOPInstanceUID].SOPClassUID

    state.walk(name_the_true_class)
    return state


def _stand_in(source: Dataset) -> Dataset:
    """highdicom refuses palette images and ultrasound loops, though the standard allows both."""
    stand_in = copy.deepcopy(source)
    stand_in.SOPClassUID = uid.UltrasoundImageStorage
    stand_in.pop("NumberOfFrames", None)
    if not source.PhotometricInterpretation.startswith("MONOCHROME"):
        stand_in.SamplesPerPixel = 3
    return stand_in


def _annotation(draft: Draft, view: View, layer: pr.GraphicLayer) -> Dataset:
    box, source = view.plane.box, view.source
    tracking: dict[str, Any] = {"tracking_id": draft.name, "tracking_uid": draft.tracking_uid}
    top = max(box.y - _CAPTION_HEIGHT, 0)
    right = min(box.x + _CAPTION_WIDTH, source.Columns)
    caption_area = (box.x, top, right, min(top + _CAPTION_HEIGHT, source.Rows))
    caption = draft.name if draft.readings else f"{draft.name} UNVERIFIED"
    annotation = pr.GraphicAnnotation(
        [_stand_in(source)],
        layer,
        graphic_objects=[
            pr.GraphicObject("POLYLINE", np.array(view.corners, float), "PIXEL", **tracking)
        ],
        text_objects=[
            pr.TextObject(
                caption, "PIXEL", bounding_box=caption_area, text_justification="LEFT", **tracking
            )
        ],
    )
    if view.frame_number:
        annotation.ReferencedImageSequence[0].ReferencedFrameNumber = view.frame_number
    return annotation


def _srgb() -> bytes:
    """sRGB, declared as an input device's profile, which is the class that DICOM asks for."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"mntr", b"scnr", 1)
