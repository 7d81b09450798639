import re
import secrets

from playwright.sync_api import expect

from sonopinion.accounts.sso.admission import user_or_applicant
from tests.browser.checks import assert_accessible, assert_fits
from tests.made_up_record import MadeUpRecord
from tests.study_archive import study_files, zipped

MARKUP = "<img src=x onerror=alert(1)>"


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_small_reader_study(visit):
    admin, reader = visit("admin"), visit(name=f"{MARKUP} {secrets.token_hex(2)}")
    admin.goto("/studies")
    press(admin, "New study")
    admin.get_by_label("Name").fill(f"Trial {MARKUP}")
    admin.get_by_label("ZIP").set_input_files(file("set.zip", zipped({"a.txt": ""})))
    press(admin, "Import")
    expect(admin.get_by_role("alert")).to_contain_text("no lesion table")
    admin.get_by_label("ZIP").set_input_files(file("set.zip", zipped(study_files(2))))
    press(admin, "Import")
    admin.get_by_role("checkbox", name=reader.user).check()
    admin.get_by_label(f"Experience of {reader.user}").select_option("experienced")
    assert_accessible(admin)
    press(admin, "Save")
    expect(admin.get_by_text("0 unaided and 0 aided, of 2")).to_be_visible()
    assert_accessible(admin)

    reader.goto("/studies")
    reader.get_by_role("link", name="Start").click()
    for number in (1, 2):
        expect(reader.get_by_text(f"Lesion {number} of 2, unaided")).to_be_visible()
        expect(reader.get_by_text("83%")).to_have_count(0)
        reader.keyboard.press("5")
        reader.keyboard.press("3")  # a slip can be put right until it is confirmed
        reader.keyboard.press("Enter")
        expect(reader.get_by_text("You said 3 unaided")).to_be_visible()
        expect(reader.locator(".verdict")).to_contain_text("83%")
        reader.keyboard.press("Enter")  # with nothing chosen, it does nothing
        if number == 1:
            assert_accessible(reader)
            reader.reload()
            expect(reader.get_by_text("Lesion 1 of 2, aided")).to_be_visible()
        reader.keyboard.press("a")
        reader.keyboard.press("Enter")
    expect(reader.get_by_role("heading", name="Nothing left to read")).to_be_visible()

    admin.get_by_role("link", name="Results").click()
    expect(admin.get_by_role("heading", name=f"Trial {MARKUP}")).to_be_visible()
    unaided = admin.get_by_role("region", name="The model against each reader").get_by_role("row")
    expect(unaided.last.get_by_role("cell").nth(2)).to_have_text(re.compile(r"^\s*0\.0%"))
    expect(unaided.last).to_contain_text(reader.user)
    pooled = admin.get_by_role("region", name="Readers with and without").get_by_role("row")
    expect(pooled.last.get_by_role("cell").nth(2)).to_have_text(re.compile(r"^\s*100\.0%"))
    assert_accessible(admin)
    assert_fits(admin)


def test_outcomes_are_previewed_imported_and_audited(visit, site):
    admin, reader = visit("admin"), visit()
    with MadeUpRecord(site.service.database) as record:
        record.add_practice(60, [reader.caller])
        record.add(0.9, accession="IMPORT-1", day=-1, scanner=MARKUP)
    admin.goto("/audit?since=2024-12-31&until=2024-12-31")
    expect(admin.get_by_text("0 malignant, 0 benign")).to_be_visible()

    press(admin, "Import outcomes")
    table = f"accession,result,diagnosis\nIMPORT-1,malignant,{MARKUP}\n".encode()
    admin.get_by_label("CSV or Excel file").set_input_files(file("march.csv", table))
    press(admin, "Check")
    expect(admin.get_by_role("dialog").get_by_role("cell", name=MARKUP)).to_be_visible()
    assert_accessible(admin)
    press(admin, "Record 1 outcome")
    expect(admin.get_by_text("1 malignant, 0 benign")).to_be_visible()
    expect(admin.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Export").click()
    assert len(download.value.path().read_text().splitlines()) == 2

    admin.get_by_label("to", exact=True).fill("2025-12-31")
    press(admin, "Show")
    expect(admin.get_by_role("heading", name="The readers")).to_be_visible()
    expect(admin.locator("svg.chart")).to_have_count(6)
    assert_accessible(admin)
    assert_fits(admin)


def test_an_administrator_admits_someone_to_single_sign_on(visit, site):
    with site.service.database.write() as session:
        code = user_or_applicant(session, subject="someone", name=MARKUP, email="a@b.test").code
    admin = visit("admin")
    admin.goto("/admin/single-sign-on")
    expect(admin.get_by_role("row", name=code)).to_contain_text(MARKUP)
    press(admin, "Admit")
    admin.get_by_label("Name on their readings").fill("Admitted reader")
    assert_accessible(admin)
    admin.get_by_role("dialog").get_by_role("button", name="Admit").click()
    expect(admin.get_by_role("row", name="Admitted reader")).to_contain_text("Radiologist")
    expect(admin.get_by_text("Nobody is waiting")).to_be_visible()
