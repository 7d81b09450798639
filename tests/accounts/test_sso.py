import httpx
import pytest
from fastapi.testclient import TestClient

from sonopinion.settings import Settings
from sonopinion.web.app import create_app
from tests.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider, new_key
from tests.servers import free_ports
from tests.service import FakeEngine, serving

ADMINISTRATION = "/api/v1/single-sign-on"


@pytest.fixture(scope="module")
def running_provider():
    provider = IdentityProvider()
    with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.claims, running_provider.key = {}, running_provider.published
    return running_provider


@pytest.fixture
def settings(tmp_path, database_url, provider):
    return Settings(
        data_dir=tmp_path / "data",
        database_url=database_url,
        oidc_issuer=provider.url,
        oidc_client_id=CLIENT_ID,
        oidc_client_secret=CLIENT_SECRET,
        oidc_label="Hospital ID",
    )


@pytest.fixture
def admitted(admin, anonymous):
    log_in(anonymous)
    return admit(admin, name="Dr Roe", role="radiologist").json()


def way_back(browser, **params):
    """The address to which the provider sends the browser."""
    to_provider = browser.get("/login/oidc", params=params).headers["location"]
    return httpx.get(to_provider).headers["location"]


def log_in(browser, **params):
    return browser.get(way_back(browser, **params))


def who(browser):
    return browser.get("/api/v1/session").json().get("user")


def admit(admin, **account):
    [request] = admin.get(ADMINISTRATION).json()["requests"]
    return admin.post(f"{ADMINISTRATION}/requests/{request['id']}/admission", json=account)


def test_only_an_administrator_lets_someone_in_and_chooses_the_role(provider, admin, anonymous):
    assert "Log in with Hospital ID" in anonymous.get("/login").text
    provider.claims = {"name": "admin", "preferred_username": "admin", "role": "admin"}
    waiting = log_in(anonymous)
    assert waiting.status_code == 403
    assert who(anonymous) is None
    [request] = admin.get(ADMINISTRATION).json()["requests"]
    assert request["code"] in waiting.text

    assert admit(admin, name="admin", role="radiologist").status_code == 409
    assert admit(admin, name="Dr Roe", role="integration").status_code == 422
    assert admit(admin, name="Dr Roe", role="radiologist").status_code == 201
    assert log_in(anonymous, next="/audit?since=").headers["location"] == "/audit?since="
    assert (who(anonymous)["name"], who(anonymous)["role"]) == ("Dr Roe", "radiologist")


def test_an_account_has_one_identity_until_it_is_unlinked(provider, admin, radiologist, anonymous):
    log_in(anonymous)
    assert admin.get(ADMINISTRATION).json()["requests"][0]["name"] == "J. Roe"
    admit(admin, name="reader1")
    log_in(anonymous)
    assert who(anonymous)["id"] == radiologist.caller.id

    provider.claims = {"sub": "u-2"}
    log_in(anonymous)
    assert admit(admin, name="reader1").status_code == 409

    admin.delete(f"{ADMINISTRATION}/users/{radiologist.caller.id}")
    assert who(anonymous) is None
    provider.claims = {}
    assert log_in(anonymous).status_code == 403


def test_a_disabled_user_stays_out(admitted, admin, anonymous):
    admin.patch(f"/api/v1/users/{admitted['id']}", json={"disabled": True})
    assert log_in(anonymous).status_code == 401
    assert who(anonymous) is None


@pytest.mark.parametrize(
    "claims",
    [
        {"aud": "another"},
        {"iss": "http://127.0.0.1:1"},
        {"nonce": "old"},
        {"exp": 1},
        {"sub": ""},
        None,
    ],
    ids=str,
)
def test_a_token_that_is_not_for_this_login_is_refused(admitted, provider, anonymous, claims):
    if claims is None:
        provider.key = new_key()
    provider.claims = claims or {}
    assert log_in(anonymous).status_code == 401
    assert who(anonymous) is None


def test_the_way_back_works_once_in_the_browser_that_set_out(admitted, app, anonymous):
    address = way_back(anonymous)
    other = TestClient(app, follow_redirects=False)
    assert other.get(address).status_code == 401
    way_back(other)
    assert other.get(address).status_code == 401
    assert who(other) is None

    assert anonymous.get(address).status_code == 303
    assert anonymous.get(address).status_code == 401


def test_another_replica_can_finish_the_login(admitted, settings, anonymous):
    address = way_back(anonymous)
    replica = create_app(settings.model_copy(update={"port": 1}), FakeEngine())
    with TestClient(replica, cookies=anonymous.cookies, follow_redirects=False) as browser:
        browser.get(address)
        assert who(browser)["name"] == "Dr Roe"


def test_a_login_ends_on_a_page_of_this_service(admitted, anonymous):
    for wanted in ("//127.0.0.1:1", "/\\127.0.0.1:1", "/\t/127.0.0.1:1", "http://127.0.0.1:1"):
        assert log_in(anonymous, next=wanted).headers["location"] == "/"


def test_the_provider_is_asked_for_a_fresh_login_and_may_say_no(anonymous):
    assert "prompt=login" in anonymous.get("/login/oidc").headers["location"]
    refusal = anonymous.get("/login/oidc/callback?error=access_denied")
    assert refusal.headers["location"] == "/login?problem=sso"


def test_a_provider_that_is_down_or_absent_is_named(settings):
    [port] = free_ports(1)
    for issuer, status in [(f"http://127.0.0.1:{port}", 503), (None, 404)]:
        app = create_app(settings.model_copy(update={"oidc_issuer": issuer}), FakeEngine())
        with TestClient(app) as browser:
            assert browser.get("/login/oidc").status_code == status
