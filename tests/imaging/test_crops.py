from itertools import permutations
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.crops import CropKind, plan_crop, stack_planes


@st.composite
def boxes_in_images(draw):
    width, height = draw(st.integers(1, 400)), draw(st.integers(1, 400))
    x, y = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    box = Box(x, y, draw(st.integers(1, width - x)), draw(st.integers(1, height - y)))
    return box, width, height


def test_the_margin_is_eight_percent_a_side_and_fills_the_square():
    crop = plan_crop("margin", 64, Box(100, 100, 200, 50), 640, 480)
    assert crop.region == Box(84, 96, 232, 58)
    assert crop.cut(np.full((480, 640), 9, np.uint8)).min() == 9


def test_the_border_is_fifty_pixels_and_keeps_the_aspect():
    crop = plan_crop("border", 100, Box(100, 100, 300, 100), 640, 480)
    assert crop.region == Box(50, 50, 400, 200)
    cut = crop.cut(np.full((480, 640), 9, np.uint8))
    assert (cut[25:75] == 9).all() and not cut[:25].any() and not cut[75:].any()


@seed(1)
@settings(deadline=None, database=None)
@given(boxes_in_images(), st.sampled_from(get_args(CropKind)))
def test_a_crop_holds_its_box_and_stays_in_the_image(placed, kind):
    box, width, height = placed
    crop = plan_crop(kind, 32, box, width, height)
    crop.region.check_inside(width, height)
    assert crop.region.union(box) == crop.region
    assert crop.cut(np.ones((height, width), np.uint8)).sum() == crop.content.area


@pytest.mark.parametrize("kind", get_args(CropKind))
@pytest.mark.parametrize("box", [Box(0, 10, 120, 60), Box(90, 40, 60, 150)])
def test_a_spot_is_projected_back_to_where_it_was(kind, box):
    image = np.zeros((200, 300), np.uint8)
    image[box.y + 20 : box.y + 31, box.x + 30 : box.x + 41] = 255
    crop = plan_crop(kind, 96, box, 300, 200)
    back = crop.project(crop.cut(image).astype(np.float32), Box(0, 0, 300, 200), 300, 200)
    centre = [np.average(axis, weights=back) for axis in np.indices(back.shape)]
    assert centre == pytest.approx([box.y + 25, box.x + 35], abs=0.3)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_every_plane_is_in_every_channel_once_whatever_the_order(count):
    crops = [np.full((2, 2), level, np.uint8) for level in range(count)]
    stacks = stack_planes(crops)
    assert (np.sort(stacks[:, :, 0, 0], axis=0) == np.arange(count)[:, None]).all()
    assert len(set(stacks[0, :, 0, 0])) == min(count, 3)
    assert all((stack_planes(order) == stacks).all() for order in permutations(crops))


@seed(1)
@settings(deadline=None, database=None)
@given(boxes_in_images())
def test_a_box_survives_being_written_and_one_pixel_too_far_is_refused(placed):
    box, _, height = placed
    assert Box.parse(str(box)) == box
    with pytest.raises(InvalidInputError, match="outside"):
        box.check_inside(box.right - 1, height)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,x", "1,2,nan,4", "1,2,inf,4", "1,2,0,4"])
def test_a_bad_box_is_refused(text):
    with pytest.raises(InvalidInputError, match="box"):
        Box.parse(text)
