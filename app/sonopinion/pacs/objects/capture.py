"""The secondary capture: the result as a picture, for viewers that show no reports."""

import math
import textwrap

import highdicom
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydicom import Dataset

from sonopinion.cases.report.content import CAVEAT, size
from sonopinion.engine.opinion import SALIENCY_TITLES
from sonopinion.engine.overlay import blend
from sonopinion.pacs.objects.draft import Draft, View, instance_uid

_WIDTH = 1200
_MARGIN = 20
_PANE_HEIGHT = 440
_TEXT, _MUTED, _YELLOW = "#e8ecf1", "#a3aebb", "#ffd94d"

Line = tuple[str, int, str]
"""Text, type size and colour."""


def secondary_capture(draft: Draft) -> Dataset:
    capture = highdicom.sc.SCImage.from_ref_dataset(
        draft.source,
        np.asarray(_picture(draft)),
        "RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "P"),
        **draft.identification("capture"),
    )
    capture.copy_patient_and_study_information(draft.source)
    capture.PatientOrientation = []  # highdicom insists on one, but a page has none
    capture.ConversionType = "WSD"
    # Scanners burn in names while their tags deny it, and we copy their pixels.
    capture.BurnedInAnnotation = "YES"
    capture.SourceImageSequence = [_reference(view) for view in draft.views]
    capture.ImageComments = f"{draft.name}: {draft.headline}. {draft.standing}."
    if draft.earlier:
        capture.DerivationDescription = f"Replaces {instance_uid(draft.earlier[0], 'capture')}"
    return capture


def _reference(view: View) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = view.source.SOPClassUID
    reference.ReferencedSOPInstanceUID = view.source.SOPInstanceUID
    if view.frame_number:
        reference.ReferencedFrameNumber = view.frame_number
    return reference


def _picture(draft: Draft) -> Image.Image:
    title = ": ".join(filter(None, [draft.name, draft.result.position]))
    signed = ", ".join(f"BI-RADS {reading.birads}" for reading in draft.readings)
    heading: list[Line] = [
        (title, 22, _MUTED),
        (f"Radiologist: {signed}", 30, _TEXT)
        if signed
        else ("UNVERIFIED: no radiologist has signed this", 30, _YELLOW),
        (f"Sonopinion: {draft.headline}", 30, _TEXT),
        (draft.opinion.reason or "", 20, _TEXT),
    ]
    footing: list[Line] = [
        (f"{draft.standing}. Bundle {draft.opinion.bundle}.", 16, _MUTED),
        (CAVEAT, 16, _MUTED),
    ]
    blocks = [_text_block(heading), *map(_plane_block, draft.views), _text_block(footing)]
    page = Image.new("RGB", (_WIDTH, sum(block.height for block in blocks) + 2 * _MARGIN))
    top = _MARGIN
    for block in blocks:
        page.paste(block, (_MARGIN, top))
        top += block.height
    return page


def _plane_block(view: View) -> Image.Image:
    """The image as it is and, beside it, under the map."""
    frame, plane = view.frame, view.plane
    pictures = [frame.grey if frame.colour is None else frame.colour]
    notes = [": ".join(filter(None, [f"Image {plane.image.position + 1}", size(plane)]))]
    if plane.maps:
        saliency = plane.maps[0].saliency()
        pictures.append(blend(frame.grey, saliency))
        method = SALIENCY_TITLES[saliency.method]
        notes.append(f"Colour is evidence for {saliency.explains} ({method}), brighter if stronger")
    pane_width = (_WIDTH - 3 * _MARGIN) // 2
    scale = min(pane_width / frame.width, _PANE_HEIGHT / frame.height)
    shown = (math.ceil(frame.width * scale), math.ceil(frame.height * scale))
    caption = _text_block([(". ".join(notes), 17, _TEXT)])
    block = Image.new("RGB", (caption.width, shown[1] + caption.height + _MARGIN))
    for column, pixels in enumerate(pictures):
        pane = Image.fromarray(pixels).convert("RGB").resize(shown, Image.Resampling.LANCZOS)
        outline = [(x * scale, y * scale) for x, y in view.corners]
        ImageDraw.Draw(pane).line(outline, _YELLOW, width=2 if column == 0 else 1)
        block.paste(pane, (column * (pane_width + _MARGIN), _MARGIN // 2))
    block.paste(caption, (0, shown[1] + _MARGIN))
    return block


def _text_block(lines: list[Line]) -> Image.Image:
    width = _WIDTH - 2 * _MARGIN
    rows = [
        (row, type_size, colour)
        for words, type_size, colour in lines
        for row in textwrap.wrap(words, int(width / (0.5 * type_size)))
    ]
    block = Image.new("RGB", (width, sum(round(1.4 * type_size) for _, type_size, _ in rows)))
    top = 0
    for row, type_size, colour in rows:
        ImageDraw.Draw(block).text((0, top), row, colour, ImageFont.load_default(type_size))
        top += round(1.4 * type_size)
    return block
