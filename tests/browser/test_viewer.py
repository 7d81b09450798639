"""Boxes land on the pixels that the reader saw, however they were drawn."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from sonopinion.engine.opinion import Proposal
from sonopinion.imaging.box import Box
from tests.browser.checks import assert_accessible
from tests.browser.workstation import HEIGHT, WIDTH, picture, study

TARGET = Box(163, 121, 71, 47)


def target_picture():
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[TARGET.slices] = 0, 160, 0
    return picture(pixels=pixels)


def pane_pixels(desk):
    return np.asarray(Image.open(io.BytesIO(desk.surface().screenshot())).convert("RGB"), int)


def corners_as_seen(desk, density):
    """Found in a screenshot, so that no arithmetic is shared with the page."""
    area, pixels = desk.surface().bounding_box(), pane_pixels(desk)
    rows, columns = np.nonzero(pixels[..., 1] - pixels[..., 0] > 80)
    left, top = area["x"] + columns.min() / density, area["y"] + rows.min() / density
    right, bottom = (
        area["x"] + (columns.max() + 1) / density,
        area["y"] + (rows.max() + 1) / density,
    )
    return (left, top), (right, bottom)


def saved_planes(desk):
    desk.button("Save for later").click()
    expect(desk.button("Save for later")).to_be_hidden()
    return desk.stored()["lesions"][0]["planes"]


@pytest.fixture(autouse=True)
def no_proposals(site):
    site.engine.propose = lambda frame: []


@pytest.mark.parametrize(("density", "wheel"), [(1, -300), (1.25, -500), (2, 200)])
def test_a_box_is_exact_at_any_zoom_and_pixel_density(open_case, density, wheel):
    desk = open_case([target_picture()], device_scale_factor=density)
    fitted = corners_as_seen(desk, density)
    desk.page.mouse.move(*desk.on_screen(180, 130))
    desk.page.mouse.wheel(0, wheel)
    desk.drag((500, 400), (463, 419), button="middle")

    seen = corners_as_seen(desk, density)
    growth = (seen[1][0] - seen[0][0]) / (fitted[1][0] - fitted[0][0])
    assert np.sign(round(growth - 1, 1)) == -np.sign(wheel)
    assert seen != fitted
    desk.drag(*seen)
    assert Box(*saved_planes(desk)[0]["box"]) == TARGET


def test_a_box_moves_resizes_and_stays_inside_the_image(open_case):
    desk = open_case([picture()])
    desk.draw(200, 200, -100, -80)
    desk.drag(desk.on_screen(150, 160), desk.on_screen(160, 140))
    desk.drag(desk.on_screen(110, 140), desk.on_screen(90, 150))
    desk.drag(desk.on_screen(210, 180), desk.on_screen(430, 190))

    assert saved_planes(desk)[0]["box"] == [90, 100, WIDTH - 90, 90]


def test_one_finger_draws_and_two_zoom(open_case):
    desk = open_case([picture()], has_touch=True)
    screen = desk.page.context.new_cdp_session(desk.page)

    def swipe(start, end):
        for kind, points in [("touchStart", start), ("touchMove", end), ("touchEnd", [])]:
            touches = [{"x": x, "y": y} for x, y in points]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    swipe([desk.on_screen(100, 80)], [desk.on_screen(220, 170)])
    zoom = desk.page.get_by_title("Zoom", exact=True)
    before = zoom.text_content()
    swipe([(400, 400), (500, 400)], [(350, 400), (550, 400)])

    expect(zoom).not_to_have_text(before)
    assert float(zoom.text_content()[:-1]) == pytest.approx(2 * float(before[:-1]), abs=0.02)
    assert saved_planes(desk)[0]["box"] == [100, 80, 120, 90]


def test_a_proposed_box_counts_only_once_it_is_accepted(open_case, site):
    site.engine.propose = lambda frame: [Proposal(TARGET, 0.9)]
    desk = open_case([picture()])
    expect(desk.page.locator(".pane-status")).to_contain_text("proposed")
    expect(desk.button("3")).to_be_disabled()

    desk.page.mouse.click(*desk.on_screen(190, 140))
    assert Box(*saved_planes(desk)[0]["box"]) == TARGET


def test_a_box_belongs_to_the_frame_of_the_loop_that_it_was_drawn_on(open_case):
    desk = open_case(study(planes=1, frames=6))
    desk.page.get_by_label("Frame of image 1").fill("4")
    expect(desk.page.locator(".cine")).to_contain_text("4 / 6")
    desk.draw(100, 80, 120, 90)
    desk.page.keyboard.press("PageDown")
    expect(desk.page.locator(".cine")).to_contain_text("5 / 6")
    expect(desk.page.locator(".pane-status")).to_be_empty()

    assert [plane["frame"] for plane in saved_planes(desk)] == [3]
    desk.page.get_by_title("Go to the box on frame 4").click()
    expect(desk.page.locator(".cine")).to_contain_text("4 / 6")
    desk.page.reload()
    expect(desk.page.locator(".cine")).to_contain_text("4 / 6")


def test_any_image_of_a_long_study_can_be_brought_up_and_boxed(open_case):
    desk = open_case(study(planes=6))
    desk.button("Image 5").click()
    desk.loaded().draw(100, 80, 120, 90)
    assert_accessible(desk.page)

    assert [plane["image"] for plane in saved_planes(desk)] == [4]


def test_brightness_changes_the_display_until_it_is_reset(open_case):
    desk = open_case([picture()])
    plain = pane_pixels(desk).mean()
    desk.drag((500, 450), (500, 350), button="right")
    assert pane_pixels(desk).mean() > 1.2 * plain

    desk.page.keyboard.press("f")
    assert pane_pixels(desk).mean() == pytest.approx(plain, rel=0.02)


def test_sizes_are_in_pixels_until_the_reader_gives_a_scale(open_case):
    desk = open_case([picture()])
    desk.draw(100, 80, 120, 90)
    desk.call("3")
    expect(desk.opinion).to_contain_text(" px")

    desk.button("Scale").click()
    desk.surface().press("Enter")
    expect(desk.page.get_by_role("dialog")).to_contain_text(f"height is {HEIGHT} pixels")
    desk.button("Cancel").click()
    desk.drag(desk.on_screen(20, 20), desk.on_screen(20, 220))
    desk.page.get_by_label("In millimetres").fill("20")
    desk.button("Set scale").click()
    desk.button("Get a new opinion").click()

    expect(desk.opinion).to_contain_text(" mm")
    (plane,) = desk.stored()["lesions"][0]["planes"]
    assert plane["mm_per_pixel"] == pytest.approx(0.1, rel=0.01)
