"""Reading cases as radiologists do."""

import subprocess

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits
from tests.browser.workstation import Workstation, picture, study
from tests.servers import program

LESION = (120, 90, 110, 70)
ELSEWHERE = (280, 190, 80, 60)


def calls(lesion):
    return [(each["birads"], each["unaided"], each["signed"]) for each in lesion["readings"]]


def test_two_plane_dicom_goes_from_upload_to_signed_reading_in_five_actions_and_on_to_pdf(
    visit, site
):
    site.engine.probability = 0.83
    page = visit(permissions=["clipboard-read", "clipboard-write"])

    desk = Workstation.upload(page, study(PatientName="Novak^Ana=Новак^Ана"))
    desk.draw(*LESION, pane=0)
    desk.draw(*ELSEWHERE, pane=1)
    expect(desk.button("PDF")).to_be_disabled()
    desk.call("b")
    page.keyboard.press("Enter")

    expect(desk.prompt).to_contain_text("Signed BI-RADS 4B")
    (lesion,) = desk.stored()["lesions"]
    assert [tuple(plane["box"]) for plane in lesion["planes"]] == [LESION, ELSEWHERE]
    assert lesion["side"] == "left"
    assert calls(lesion) == [("4B", True, False), ("4B", False, True)]
    assert lesion["readings"][1]["reason"] == "Kept my own first call"
    expect(page.get_by_role("heading", level=1)).to_have_text("Novak, Ana / Новак, Ана")
    expect(desk.opinion).to_contain_text("83%")
    expect(desk.opinion).to_contain_text("BI-RADS 4C")
    expect(desk.opinion).to_contain_text(" mm")
    expect(page.locator(".pane-caption")).to_contain_text(["EGrad-CAM: evidence for malignant"] * 2)
    desk.button("Ablation-CAM").click()
    expect(page.locator(".pane-caption")).to_contain_text(["Ablation-CAM: evidence for"] * 2)
    assert_accessible(page)
    assert_fits(page)

    desk.button("Copy report").click()
    expect(page.locator("#toasts")).to_have_text("Copied")
    assert "4B" in page.evaluate("navigator.clipboard.readText()")
    with page.context.expect_event("request", lambda sent: sent.url.endswith(".pdf")) as asked:
        desk.button("PDF").click()
    pdf = page.request.get(asked.value.url).body()
    text = subprocess.run([program("pdftotext"), "-", "-"], input=pdf, capture_output=True).stdout
    assert b"Novak" in text
    assert b"4B" in text


def test_two_lesions_keep_their_own_places_opinions_and_readings(open_case, site):
    desk = open_case([picture()])
    page = desk.page
    site.engine.probability = 0.97
    desk.draw(*LESION)
    page.get_by_label("Side", exact=True).select_option("left")
    page.get_by_label("Clock position").select_option("2")
    page.get_by_label("Distance in cm").fill("3.5")
    desk.draw(*ELSEWHERE)
    expect(page.get_by_role("dialog")).to_contain_text("What is this second box?")
    desk.button("Continue").click()
    expect(desk.button("Lesion 2")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Side", exact=True).select_option("right")

    desk.button("Lesion 1").click()
    desk.call("5")
    desk.sign()
    expect(desk.button("PDF")).to_be_disabled()
    desk.button("Next lesion").click()
    expect(desk.opinion).to_have_count(0)
    site.engine.probability = 0.005
    desk.call("a")
    expect(desk.opinion).to_contain_text("Consider stepping down from 4A to 3")
    page.keyboard.press("3")
    desk.sign()

    first, second = desk.stored()["lesions"]
    assert (first["side"], first["clock"], first["distance_cm"]) == ("left", 2, 3.5)
    assert (second["side"], second["clock"]) == ("right", None)
    assert [tuple(each["planes"][0]["box"]) for each in (first, second)] == [LESION, ELSEWHERE]
    assert calls(first) == [("5", True, False), ("5", False, True)]
    assert calls(second) == [("4A", True, False), ("3", False, True)]
    expect(desk.button("PDF")).to_be_enabled()


def test_the_side_follows_the_boxed_files_until_the_reader_gives_one(open_case):
    desk = open_case([*study(planes=1, Laterality="L"), picture()])
    side = desk.page.get_by_label("Side", exact=True)
    desk.draw(*LESION)
    expect(side).to_have_value("left")
    desk.page.keyboard.press("Delete")
    desk.draw(*LESION, pane=1)
    expect(side).to_have_value("")

    side.select_option("right")
    desk.draw(*LESION)
    expect(side).to_have_value("right")


def test_a_declined_lesion_says_why_and_can_still_be_signed(open_case, site):
    site.engine.decline = "There is Doppler colour in the box. Use a B-mode image."
    desk = open_case([picture()])
    desk.draw(*LESION)
    desk.call("0")

    expect(desk.opinion).to_contain_text("Use a B-mode image")
    expect(desk.opinion).not_to_contain_text("%")
    expect(desk.button("EGrad-CAM")).to_be_hidden()
    assert_accessible(desk.page)
    desk.sign()
    assert calls(desk.stored()["lesions"][0])[-1] == ("0", True, True)


def test_marking_a_lesion_as_a_node_takes_its_probability_away(open_case):
    desk = open_case([picture()])
    desk.draw(*LESION)
    desk.call("3")
    expect(desk.opinion).to_contain_text("%")

    desk.page.get_by_label("Kind of lesion").select_option("axillary-node")
    expect(desk.opinion).to_contain_text("No opinion")
    expect(desk.page.locator(".pane-caption")).to_be_empty()


def test_a_second_reader_is_blind_until_their_own_call_and_overwrites_nothing(
    open_case, visit, site
):
    site.engine.probability = 0.83
    first = open_case(study(planes=1, AccessionNumber="SECOND-READER"))
    first.draw(*LESION)
    first.call("3")
    first.page.get_by_placeholder("Comment").fill("Unchanged since 2019")
    first.sign()

    page = visit()
    page.goto("/")
    page.get_by_label("Search").fill("SECOND-READER")
    expect(page.locator("#cases tr")).to_have_count(1)
    expect(page.locator("#cases")).not_to_contain_text("Disagree")
    page.locator("#cases tr").click()
    second = Workstation(page).loaded()
    expect(page.locator("#findings")).to_contain_text(f"Also read by {first.page.user}")
    assert "83%" not in page.content()
    assert "Unchanged since" not in page.content()
    assert_accessible(page)
    second.call("c")
    second.sign()

    expect(second.history()).to_contain_text("Unchanged since 2019")
    readings = first.stored()["lesions"][0]["readings"]
    assert [(each["reader"], each["birads"], each["unaided"]) for each in readings] == [
        (first.page.user, "3", True),
        (first.page.user, "3", False),
        (page.user, "4C", True),
        (page.user, "4C", False),
    ]


def test_a_reading_is_not_signed_against_boxes_that_another_reader_has_replaced(open_case, visit):
    first = open_case([picture()])
    first.draw(*LESION)
    first.call("3")
    second = Workstation.open(visit(), first.case_id)
    second.button("Box").click()
    second.drag(second.on_screen(175, 125), second.on_screen(195, 125))
    second.call("5")

    first.page.locator("#sign").click()
    expect(first.page.locator("#toasts .bad")).to_be_visible()
    assert not any(reading["signed"] for reading in first.stored()["lesions"][0]["readings"])


def test_skipping_to_the_opinion_makes_the_reading_aided_and_an_override_needs_a_reason(
    visit, site
):
    site.engine.probability = 0.83
    page = visit()
    page.goto("/cases/new")
    page.get_by_role("button", name="Try the simulated sample").click()
    desk = Workstation(page).loaded()
    expect(page.locator("#badges")).to_contain_text("Simulated")
    expect(page.locator(".caveat")).to_contain_text("not a cleared medical device")
    page.keyboard.press("r")
    expect(desk.opinion).to_be_visible()

    desk.call("3")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Override reason")).to_be_focused()
    page.get_by_label("Override reason").select_option("Mammography or MRI")
    page.get_by_label("Margin").select_option("spiculated")
    desk.sign()

    (reading,) = desk.stored()["lesions"][0]["readings"]
    assert (reading["unaided"], reading["override"]) == (False, True)
    assert reading["reason"] == "Mammography or MRI"
    assert reading["descriptors"] == {"margin": "spiculated"}


def test_suggested_descriptors_are_the_readers_only_once_accepted(open_case):
    desk = open_case(study(planes=1))
    desk.draw(100, 80, 120, 90)
    desk.call("c")
    desk.button("Accept suggestions").click()
    desk.sign()
    lesion = desk.stored()["lesions"][0]
    suggested = {each["name"]: each["value"] for each in lesion["opinion"]["descriptors"]}
    assert suggested
    assert suggested.items() <= lesion["readings"][-1]["descriptors"].items()


def test_a_changed_box_hides_the_old_opinion_until_a_new_one_is_asked_for(open_case, site):
    site.engine.probability = 0.83
    desk = open_case([picture()])
    desk.draw(*LESION)
    desk.call("c")
    desk.sign()

    desk.button("Box").click()
    desk.drag(desk.on_screen(230, 160), desk.on_screen(250, 170))
    expect(desk.opinion).to_have_count(0)
    expect(desk.page.locator(".pane-caption")).to_be_empty()
    site.engine.probability = 0.3
    desk.button("Get a new opinion").click()

    expect(desk.opinion).to_contain_text("30%")
    expect(desk.history()).to_contain_text("83%")
    expect(desk.prompt).not_to_contain_text("Signed")
    assert desk.stored()["lesions"][0]["planes"][0]["box"] == [120, 90, 130, 80]


def test_a_birads_key_is_not_taken_by_a_list_that_was_just_picked_from(open_case):
    desk = open_case([picture()])
    desk.draw(*LESION)
    clock = desk.page.get_by_label("Clock position")
    clock.focus()
    clock.dispatch_event("pointerdown")
    clock.select_option("10")
    desk.call("3")

    assert desk.stored()["lesions"][0]["clock"] == 10


def test_boxes_outlive_a_failed_request_and_a_reload(open_case):
    desk = open_case([picture()])
    desk.draw(*LESION)
    desk.page.context.set_offline(True)
    desk.page.keyboard.press("3")
    expect(desk.page.locator("#toasts")).to_contain_text("could not be reached")

    desk.page.context.set_offline(False)
    desk.page.reload()
    desk.loaded().call("3")
    assert tuple(desk.stored()["lesions"][0]["planes"][0]["box"]) == LESION


def test_an_outcome_takes_the_case_off_the_list_of_those_awaiting_one(visit):
    page = visit()
    desk = Workstation.upload(page, study(planes=1, AccessionNumber="AWAITED"))
    desk.draw(*LESION)
    desk.call("c")
    desk.sign()

    page.goto("/")
    page.get_by_label("Awaiting pathology").check()
    page.get_by_label("Search").fill("AWAITED")
    expect(page.locator("#cases tr")).to_have_count(1)
    page.locator("#cases tr").click()
    desk.history()
    desk.button("Enter outcome").click()
    page.get_by_label("Result").select_option("benign")
    page.get_by_label("Diagnosis").fill("Fibroadenoma")
    assert_accessible(page)
    desk.button("Save").click()
    expect(desk.history()).to_contain_text("Benign at biopsy (Fibroadenoma)")

    page.goto("/?state=awaiting-pathology")
    page.get_by_label("Search").fill("AWAITED")
    expect(page.locator("#cases")).to_have_text("No case matches.")


def test_a_whole_reading_by_keyboard_alone(visit, site):
    site.engine.probability = 0.83
    site.engine.propose = lambda frame: []
    page = visit()
    page.on("filechooser", lambda chooser: chooser.set_files(study()))
    page.goto("/")
    page.keyboard.press("n")
    expect(page.get_by_role("button", name="Choose files")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("Enter")
    desk = Workstation(page).loaded()

    for key in ["Enter", "]", "Enter", "ArrowRight", "Control+ArrowDown", "Shift+ArrowRight"]:
        page.keyboard.press(key)
    desk.call("c")
    page.keyboard.press("t")
    page.keyboard.type("A 5 mm abscess? No.")
    page.keyboard.press("Control+Enter")

    expect(desk.prompt).to_contain_text("Signed BI-RADS 4C")
    (lesion,) = desk.stored()["lesions"]
    (x, y, width, height), moved = (plane["box"] for plane in lesion["planes"])
    assert moved == [x + 8, y + 1, width + 8, height]
    assert lesion["readings"][-1]["comment"] == "A 5 mm abscess? No."
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys and mouse")).to_be_visible()
    assert_accessible(page)
