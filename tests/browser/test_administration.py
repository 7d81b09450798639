"""Getting in, and what administrators do."""

import os
import re
import shutil

from playwright.sync_api import expect

from sonopinion.accounts.links import first_administrator_link
from sonopinion.engine.bundle import Bundle
from sonopinion.resources import SHIPPED_BUNDLE
from tests.browser.checks import assert_accessible, assert_fits
from tests.browser.workstation import Workstation, study
from tests.servers import eventually
from tests.service import PASSWORD, FakeEngine, add_account, post_case

LOGIN = re.compile(r"/login")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def set_password(page, password):
    page.get_by_label("New password").fill(password)
    page.get_by_label("The same again").fill(password)
    page.keyboard.press("Enter")


def log_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def shown_secret(page):
    secret = page.locator("dialog input[readonly]").input_value()
    press(page, "Close")
    return secret


def correct(desk, choice, **fields):
    desk.page.get_by_text("Case", exact=True).click()
    desk.button(choice).click()
    for name, value in fields.items():
        desk.page.locator(f"dialog [name={name}]").fill(value)


def test_the_first_link_leads_a_newcomer_to_an_opinion_on_the_sample(visit, live_server, service):
    with service.database.write() as session:
        link = first_administrator_link(session, live_server.url)
    page = visit(None)
    page.goto(link)
    page.get_by_label("Name").fill("first")
    set_password(page, PASSWORD)
    press(page, "Try the simulated sample")

    desk = Workstation(page).loaded()
    expect(desk.opinion).to_contain_text("83%")
    expect(page.locator("#badges")).to_contain_text("Simulated")
    expect(desk.prompt).to_contain_text("Only a radiologist")


def test_another_bundle_is_activated_and_unread_lesions_rescored(
    visit, live_server, service, admin, monkeypatch
):
    post_case(admin)
    refitted = FakeEngine("refitted")
    refitted.manifest = service.bundles.engine().manifest = Bundle.open(SHIPPED_BUNDLE).manifest
    shutil.copytree(
        SHIPPED_BUNDLE, service.settings.bundles_dir / "local", copy_function=os.symlink
    )
    monkeypatch.setattr(service.bundles, "_load", lambda bundle_id: refitted)
    add_account(service, "keeper", "admin", PASSWORD)
    page = visit(None)
    page.goto(f"{live_server.url}/admin/bundle")
    log_in(page, "keeper", PASSWORD)

    press(page, "Activate")
    page.get_by_role("dialog").get_by_role("button", name="Activate").click()
    expect(page.get_by_role("row", name="folder local")).to_contain_text("Active")
    press(page, "Rescore those not yet read")
    assert eventually(lambda: refitted.assessed)


def test_a_new_user_sets_a_password_once_changes_it_and_can_be_disabled(visit):
    admin = visit("admin")
    admin.goto("/admin/users")
    press(admin, "Add a user")
    admin.get_by_label("Name").fill("dr.newcomer")
    press(admin, "Add")
    link = shown_secret(admin)
    link = link[link.index("/welcome") :]

    page = visit(None)
    page.goto(link)
    assert_accessible(page)
    set_password(page, PASSWORD)
    expect(page.get_by_role("heading", level=1)).to_have_text("Worklist")
    page.goto("/account")
    page.get_by_label("Current password").fill(PASSWORD)
    set_password(page, "another long password")
    expect(page.locator("#toasts")).to_have_text("Password changed")
    page.get_by_text("dr.newcomer").first.click()
    press(page, "Log out")
    expect(page).to_have_url(LOGIN)
    page.goto(link)
    set_password(page, PASSWORD)
    expect(page.get_by_role("alert")).to_contain_text("link")

    page.goto("/cases/new")
    log_in(page, "dr.newcomer", PASSWORD)
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    log_in(page, "dr.newcomer", "another long password")
    expect(page.get_by_role("heading", level=1)).to_have_text("New case")

    row = admin.get_by_role("row", name="dr.newcomer")
    row.get_by_role("combobox").select_option("integration")
    press(admin, "Change role")
    expect(row).to_contain_text("Tokens only")
    row.get_by_role("button", name="Disable").click()
    expect(row).to_contain_text("Disabled")
    page.goto("/")
    expect(page).to_have_url(LOGIN)


def test_logging_in_never_leads_to_another_site(visit, site):
    name = visit().user
    page = visit(None)
    page.goto("/login?next=//localhost:1/")
    log_in(page, name, PASSWORD)
    expect(page).to_have_url(f"{site.url}/")


def test_an_idle_screen_logs_out(visit, site):
    page = visit()
    page.clock.install()
    page.goto("/cases/new")
    page.clock.fast_forward(int(site.service.settings.idle_minutes * 60_000) + 10_000)

    expect(page).to_have_url(LOGIN)
    assert page.request.get("/api/v1/session").status == 401


def test_a_token_works_until_it_is_revoked(visit):
    admin, script = visit("admin"), visit(None).request
    admin.goto("/admin/tokens")
    press(admin, "Create a token")
    admin.get_by_label("Acts as").select_option(admin.user)
    admin.get_by_label("What it is for").fill("Nightly export")
    press(admin, "Create")
    bearer = {"Authorization": f"Bearer {shown_secret(admin)}"}
    assert script.get("/api/v1/cases", headers=bearer).ok

    row = admin.get_by_role("row", name="Nightly export")
    row.get_by_role("button").click()
    admin.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("Revoked")
    assert script.get("/api/v1/cases", headers=bearer).status == 401


def test_a_webhook_is_added_with_its_events_and_removed(visit, site):
    admin = visit("admin")
    admin.goto("/admin/webhooks")
    press(admin, "Add a webhook")
    admin.get_by_label("Address").fill(f"{site.url}/healthz")
    admin.get_by_label("case.created").uncheck()
    press(admin, "Add")
    assert len(shown_secret(admin)) >= 32
    expect(admin.locator("#webhooks")).to_contain_text("reading.signed")
    expect(admin.locator("#webhooks")).not_to_contain_text("case.created")

    press(admin, "Remove")
    admin.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(admin.locator("#webhooks")).to_have_text("No webhooks yet.")


def test_a_case_is_moved_voided_and_erased_and_the_log_says_so(visit):
    page = visit("admin")
    desk = Workstation.upload(page, study(planes=1))
    case_id = desk.case_id

    correct(desk, "Move to another patient…", patient_id="RIGHT-ONE", reason="Wrong chart")
    desk.button("Save").click()
    expect(page.locator("#particulars")).to_contain_text("RIGHT-ONE")
    correct(desk, "Void this case…", reason="A test scan")
    desk.button("Void").click()
    expect(page.locator("#badges")).to_have_text("Voided")
    expect(desk.button("Box")).to_have_count(0)
    page.goto(f"/admin/log?case_id={case_id}")
    expect(page.locator("#entries")).to_contain_text("Wrong chart")

    Workstation.open(page, case_id)
    correct(desk, "Erase this patient…", reason="At her request")
    page.get_by_label("can’t be undone").check()
    desk.button("Erase").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Worklist")
    page.goto(f"/cases/{case_id}")
    expect(page.get_by_role("heading", level=1)).to_have_text("This case can’t be opened")


def test_every_page_that_the_menus_lead_to_is_accessible_and_fits(visit, site):
    site.engine.manifest = Bundle.open(SHIPPED_BUNDLE).manifest
    page = visit("admin")
    page.goto("/admin/users")
    links = page.locator(".masthead a, nav a").evaluate_all("(all) => all.map((a) => a.pathname)")
    assert {"/", "/audit", "/account", "/admin/log"} <= set(links)

    for path in dict.fromkeys(links):
        assert page.goto(path, wait_until="networkidle").ok, path
        expect(page.locator("#toasts")).to_be_empty()
        assert_accessible(page)
        assert_fits(page)
