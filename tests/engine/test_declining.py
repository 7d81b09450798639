from dataclasses import replace

import cv2
import numpy as np
import pytest

from sonopinion.engine.declining import plain_fault
from sonopinion.engine.opinion import Declined, Scored
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Frame, Plane
from sonopinion.imaging.sample import simulated_sample
from tests import not_ultrasound

PLANE = simulated_sample()[0]
GREY, BOX = PLANE.frame.grey, PLANE.box
RGB = cv2.cvtColor(GREY, cv2.COLOR_GRAY2RGB)
CENTRE = BOX.x + BOX.width // 2, BOX.y + BOX.height // 2


def in_colour(colour):
    colour = colour.astype(np.uint8)
    return replace(PLANE, frame=Frame(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), colour))


def with_calipers(colour):
    marked = colour.astype(np.uint8)
    for place in ((BOX.x, CENTRE[1]), (BOX.right, CENTRE[1]), (CENTRE[0], BOX.y + 5)):
        cv2.drawMarker(marked, place, (255, 255, 0), cv2.MARKER_CROSS, 16, 2)
    return cv2.line(marked, (BOX.x, CENTRE[1]), (BOX.right, CENTRE[1]), (0, 255, 0))


def with_elastography(colour_map):
    stiffness = cv2.applyColorMap(cv2.GaussianBlur(GREY, (0, 0), 15), colour_map)
    return RGB * 0.6 + stiffness * 0.4


def with_blank_box():
    grey = GREY.copy()
    grey[BOX.slices] = 0
    return replace(PLANE, frame=Frame(grey))


@pytest.mark.parametrize(
    ("plane", "reason"),
    [
        (replace(PLANE, box=Box(*CENTRE, 15, 15)), "too small"),
        (replace(PLANE, box=Box(*CENTRE, 90, 5)), "too small"),
        (with_blank_box(), "blank"),
        (replace(PLANE, frame=Frame(GREY, modality="CT")), "modality CT"),
        (in_colour(cv2.circle(RGB.copy(), CENTRE, 6, (220, 30, 0), -1)), "Doppler"),
        (in_colour(cv2.circle(RGB * [0.6, 0.8, 1], CENTRE, 8, (220, 30, 0), -1)), "Doppler"),
        (in_colour(with_elastography(cv2.COLORMAP_JET)), "elastography"),
    ],
)
def test_it_is_declined_with_the_reason(engine, plane, reason):
    opinion = engine.assess([PLANE, plane])
    assert isinstance(opinion, Declined)
    assert opinion.reason.startswith("Image 2") and reason in opinion.reason


@pytest.mark.parametrize(
    "colour",
    [
        RGB * [1, 0.82, 0.55],
        RGB * [0.6, 0.8, 1],
        with_calipers(RGB),
        with_calipers(RGB * [0.6, 0.8, 1]),
        cv2.circle(RGB.copy(), (40, 400), 25, (220, 30, 0), -1),
    ],
    ids=["sepia", "blue", "calipers", "calipers on blue", "Doppler outside the box"],
)
def test_ordinary_colour_is_scored(engine, colour):
    assert isinstance(engine.assess([in_colour(colour)]), Scored)


def test_real_power_doppler_is_declined(engine, shared):
    image = open_image(shared / "dicom/US1_J2KR.dcm", "doppler.dcm")
    assert "Doppler" in engine.assess([image.plane(Box(200, 150, 250, 150))]).reason


def test_real_yellow_calipers_are_not_taken_for_doppler(shared):
    reasons = []
    for path in sorted((shared / "data/BUSI").glob("[bm]*/*).png")):
        frame = open_image(path, path.name).frame()
        if frame.colour is not None:
            mask = cv2.imread(path.with_stem(f"{path.stem}_mask"), cv2.IMREAD_GRAYSCALE)
            box = Box(*cv2.boundingRect(mask))
            red, green, blue = frame.colour[box.slices].astype(int).transpose(2, 0, 1)
            if ((red > 200) & (green > 200) & (blue < 100)).sum() > 50:
                reasons.append(plain_fault(Plane(frame, box)))
    assert reasons == [None] * 4


def test_pictures_that_are_not_ultrasound_are_declined(engine):
    planes = not_ultrasound.planes(boxes_a_picture=1)
    assert [name for name, plane in planes if isinstance(engine.assess([plane]), Scored)] == []
