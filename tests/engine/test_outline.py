import cv2
import numpy as np
import pytest

from sonopinion.engine.finder import proposals
from sonopinion.engine.outline import lesion_mask, measure_outline
from sonopinion.imaging.box import Box
from sonopinion.imaging.crops import plan_crop
from sonopinion.imaging.frame import Frame, Plane, Spacing

BOX = Box(100, 80, 200, 100)
ELLIPSE = cv2.ellipse(np.zeros((300, 400), np.uint8), ((199.5, 129.5), (200, 100), 0), 255, -1)


def outline(spacing):
    crops = [plan_crop(kind, 64, BOX, 400, 300) for kind in ("margin", "surroundings")]
    mask = lesion_mask([(crop, crop.cut(ELLIPSE) - np.float32(127)) for crop in crops], BOX)
    return measure_outline(mask, Plane(Frame(ELLIPSE), BOX, spacing))


def test_without_a_scale_there_are_no_millimetres():
    found = outline(None)
    assert found.diameter_px == pytest.approx(200, abs=3)
    assert found.diameter_mm is None
    assert found.depth_to_width == pytest.approx(0.5, abs=0.02)
    assert found.orientation == "parallel"


def test_pixels_that_are_not_square_are_measured_true():
    found = outline(Spacing(across=0.1, down=0.3))
    assert found.diameter_mm == pytest.approx(30, abs=1)
    assert found.orientation == "not parallel"


def test_no_outline_is_made_up():
    crop = plan_crop("margin", 64, BOX, 400, 300)
    assert lesion_mask([(crop, np.full((16, 16), -1, np.float32))], BOX) is None


def test_proposals_are_in_image_pixels_with_the_surest_first():
    logits = np.full((64, 64), -5, np.float32)
    assert proposals(logits, 640, 320) == []
    logits[8:16, 8:24], logits[32:48, 40:56] = 1, 5
    first, second = proposals(logits, 640, 320)
    assert first.box.overlap(Box(400, 160, 160, 80)) > 0.9
    assert second.box.overlap(Box(80, 40, 160, 40)) > 0.8
