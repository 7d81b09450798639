"""The ways that images get in."""

import io
import zipfile

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible
from tests.browser.workstation import HEIGHT, WIDTH, Workstation, chosen_file, picture, study
from tests.imaging.dicoms import speckle

PASTE = """(bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
    document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def drop(page, *paths):
    screen = page.context.new_cdp_session(page)
    carried = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        screen.send("Input.dispatchDragEvent", {"type": kind, "x": 680, "y": 320, "data": carried})


def test_a_dropped_folder_is_one_case_without_its_other_files(visit, tmp_path):
    (tmp_path / "series").mkdir()
    (tmp_path / "Thumbs.db").write_bytes(b"no image")
    for file in study(planes=3):
        (tmp_path / "series" / file["name"]).write_bytes(file["buffer"])
    page = visit()
    page.goto("/cases/new")
    drop(page, tmp_path)

    assert len(Workstation(page).loaded().stored()["images"]) == 3


def test_a_zip_is_one_case(visit):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in study():
            archive.writestr(file["name"], file["buffer"])

    desk = Workstation.upload(visit(), [chosen_file("study.zip", packed.getvalue())])
    expect(desk.page.locator(".surface")).to_have_count(2)


def test_a_screenshot_can_be_pasted_and_the_case_completed_without_losing_a_box(visit):
    page = visit()
    page.goto("/cases/new")
    page.evaluate(PASTE, list(picture()["buffer"]))
    desk = Workstation(page).loaded()
    desk.draw(100, 80, 120, 90)

    page.evaluate(PASTE, list(picture(pixels=speckle(1, HEIGHT, WIDTH))["buffer"]))
    desk.button("Add").click()
    expect(page.locator(".surface")).to_have_count(2)
    expect(page.locator(".pane-status").first).to_contain_text("120 × 90")

    desk.button("Name the patient").click()
    page.get_by_label("Patient ID").fill("PASTED-1")
    desk.button("Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("PASTED-1")


def test_a_bad_file_is_named_and_the_rest_can_be_sent_without_choosing_them_again(visit):
    page = visit()
    page.goto("/cases/new")
    page.get_by_label("Patient ID").fill("TYPED-1")
    page.locator("#files").set_input_files([picture(), chosen_file("notes.png", b"no image")])

    expect(page.get_by_role("alert")).to_contain_text("notes.png")
    assert_accessible(page)
    page.get_by_role("button", name="Remove notes.png").click()
    page.get_by_role("button", name="Send these files").click()
    case = Workstation(page).loaded().stored()
    assert [image["name"] for image in case["images"]] == ["scan.png"]
    assert case["patient"]["id"] == "TYPED-1"
