"""What users type or name stays text on every page that shows it."""

from playwright.sync_api import expect

from tests.browser.workstation import Workstation, picture

MARKUP = "<i class=x>'\"&amp;</i>"


def assert_shown_as_text(page, selector):
    expect(page.locator(selector).first).to_contain_text(MARKUP)
    expect(page.locator("i.x")).to_have_count(0)


def test_markup_in_names_and_comments_stays_text(visit):
    page = visit(name=MARKUP)
    page.goto("/cases/new")
    assert_shown_as_text(page, ".masthead")
    for label in ("Patient ID", "Name", "Accession number"):
        page.get_by_label(label, exact=True).fill(MARKUP)
    page.locator("#files").set_input_files([picture("<i class=x>.png")])
    desk = Workstation(page).loaded()
    desk.draw(100, 80, 120, 90)
    desk.call("3")
    page.get_by_placeholder("Comment").fill(MARKUP)
    desk.sign()
    desk.history()
    desk.button("Enter outcome").click()
    page.get_by_label("Result").select_option("benign")
    page.get_by_label("Diagnosis").fill(MARKUP)
    desk.button("Save").click()

    expect(page.locator(".pane-title")).to_contain_text("<i class=x>.png")
    for part in ("h1", "#particulars", ".history strong", ".history .note", "[aria-label=Outcome]"):
        assert_shown_as_text(page, f"{part}:has-text('amp;')")
    case_id = desk.case_id
    page.goto("/")
    assert_shown_as_text(page, "#cases")

    admin = visit("admin")
    desk = Workstation.open(admin, case_id)
    admin.get_by_text("Case", exact=True).click()
    desk.button("Void this case…").click()
    admin.get_by_label("Reason").last.fill(f"Because {MARKUP}")
    desk.button("Void").click()
    assert_shown_as_text(admin, "#particulars:has-text('Because')")
    for path in ("/admin/users", f"/admin/log?case_id={case_id}"):
        admin.goto(path)
        assert_shown_as_text(admin, "tbody")
