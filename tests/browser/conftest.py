"""One server and one Chromium for all the browser tests. Each visitor has a context to itself."""

import secrets
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from sonopinion.cases.intake import Upload, create_case
from sonopinion.settings import Settings
from sonopinion.web.app import create_app
from tests.browser.workstation import Workstation
from tests.servers import program
from tests.service import PASSWORD, FakeEngine, add_account, serving

SCREEN = {"width": 1366, "height": 768}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # The shell is the same engine without a browser's windows, and so starts pages sooner.
        path = shutil.which("chromium-headless-shell") or program("chromium")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def shared_site(tmp_path_factory):
    engine = FakeEngine()
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("site"), database_url=None), engine)
    with serving(app) as url:
        yield SimpleNamespace(url=url, app=app, service=app.state.service, engine=engine)


@pytest.fixture
def site(shared_site):
    """The server that tests share, with whatever one does to its engine undone afterwards."""
    untouched = dict(vars(shared_site.engine))
    yield shared_site
    vars(shared_site.engine).clear()
    vars(shared_site.engine).update(untouched)


@pytest.fixture
def visit(browser, site):
    """Open a page as a new user, or as no one. Script errors and outside requests fail the test."""
    faults = []

    def note_console(message):
        # A refused request is for the test to judge by what the page then says.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_page(role="radiologist", name=None, **options):
        context = stack.enter_context(
            browser.new_context(**{"base_url": site.url, "viewport": SCREEN, **options})
        )
        context.on("console", note_console)
        context.on("weberror", lambda thrown: faults.append(thrown.error.stack))
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page = context.new_page()
        if role:
            page.user = name or f"{role}-{secrets.token_hex(3)}"
            page.caller = add_account(site.service, page.user, role, PASSWORD)
            credentials = {"name": page.user, "password": PASSWORD}
            assert context.request.post("/api/v1/session", data=credentials).ok
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


@pytest.fixture
def open_case(visit, site):
    """The workstation of a new radiologist, at a case of these files that waits for boxes."""

    def open_files(files, **options):
        page = visit(**options)
        uploads = [Upload(file["name"], file["buffer"]) for file in files]
        case = create_case(site.service, by=page.caller, uploads=uploads)
        return Workstation.open(page, case.id)

    return open_files
