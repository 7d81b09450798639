from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from sonopinion.accounts import links, throttle
from sonopinion.accounts.tables import Login, LoginAttempt, PasswordLink
from sonopinion.errors import InvalidInputError
from sonopinion.web.app import create_app
from tests.service import PASSWORD, add_account, on_both_databases, post_case

SESSION = "/api/v1/session"


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    from pwdlib import PasswordHash
    from pwdlib.hashers.argon2 import Argon2Hasher

    cheap = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)])
    monkeypatch.setattr("sonopinion.accounts.passwords._ARGON2", cheap)


@pytest.fixture
def ada(service):
    return add_account(service, "Ada", "radiologist", PASSWORD)


def browser(app, address="192.0.2.1", **options):
    return TestClient(app, client=(address, 1), follow_redirects=False, **options)


def log_in(client, name="Ada", password=PASSWORD):
    response = client.post(SESSION, json={"name": name, "password": password})
    if response.is_success:
        client.headers["X-CSRF-Token"] = response.json()["csrf_token"]
    return response


def age(service, column, **time):
    with service.database.write() as session:
        for row in session.scalars(select(column.class_)):
            setattr(row, column.key, getattr(row, column.key) - timedelta(**time))


def redeem(client, link, **fields):
    body = {"token": link.partition("#")[2], "password": PASSWORD, **fields}
    return client.post("/api/v1/password", json=body)


def first_link(service):
    with service.database.write() as session:
        return links.first_administrator_link(session, "")


@on_both_databases
def test_the_first_link_makes_one_administrator(service, anonymous):
    link, other_replicas_link = first_link(service), first_link(service)
    assert redeem(anonymous, link).status_code == 422
    assert "12 characters" in redeem(anonymous, link, name="root", password="short").text
    assert redeem(anonymous, link, name="root").json()["user"]["role"] == "admin"
    assert anonymous.get("/api/v1/users").status_code == 200

    assert redeem(anonymous, link, name="second").status_code == 401
    assert redeem(anonymous, other_replicas_link, name="second").status_code == 401
    assert first_link(service) is None


def test_the_first_link_dies_once_an_administrator_is_added_otherwise(service, anonymous):
    link = first_link(service)
    add_account(service, "root", "admin")
    assert redeem(anonymous, link, name="second").status_code == 401


def test_a_link_works_once_and_a_new_one_replaces_it(app, admin):
    user = admin.post("/api/v1/users", json={"name": "Ada", "role": "radiologist"}).json()
    newer = admin.post(f"/api/v1/users/{user['id']}/link").json()["link"]
    assert redeem(browser(app), user["link"]).status_code == 401
    assert redeem(browser(app), newer).status_code == 200
    assert redeem(browser(app), newer).status_code == 401
    assert log_in(browser(app), " ADA ").status_code == 200


def test_a_link_expires(service, anonymous):
    link = first_link(service)
    age(service, PasswordLink.expires_at, hours=73)
    assert redeem(anonymous, link, name="root").status_code == 401


def test_wrong_names_and_passwords_look_alike(app, service, ada):
    add_account(service, "no password yet", "admin")
    tries = [("Ada", "wrong"), ("nobody", PASSWORD), ("no password yet", "")]
    replies = {log_in(browser(app), *each).text for each in tries}
    assert len(replies) == 1 and "401" in replies.pop()


@on_both_databases
def test_a_cookie_needs_the_csrf_token_to_change_anything(app, ada):
    client, other = browser(app), browser(app)
    log_in(client), log_in(other)
    post_case(client)
    for wrong in ("", other.headers["X-CSRF-Token"]):
        response = client.post("/api/v1/cases/sample", headers={"X-CSRF-Token": wrong})
        assert response.status_code == 403
    assert len(client.get("/api/v1/cases").json()["items"]) == 1


@pytest.mark.parametrize("headers", [{"Content-Type": "text/plain"}, {}])
def test_another_sites_form_cannot_log_in(anonymous, ada, headers):
    body = f'{{"name": "Ada", "password": "{PASSWORD}"}}'
    assert anonymous.post(SESSION, content=body, headers=headers).status_code == 422


def test_cookies_are_hidden_from_scripts_and_secure_over_https(app, ada):
    plain = log_in(browser(app))
    secure = log_in(browser(app, base_url="https://testserver"))
    for cookie in secure.headers.get_list("set-cookie"):
        assert "HttpOnly" in cookie and "Secure" in cookie and "SameSite" in cookie
    assert "strict-transport-security" in secure.headers
    assert "Secure" not in plain.headers["set-cookie"]


def test_logging_out_ends_the_login_on_the_server(app, ada):
    client = browser(app)
    log_in(client)
    copied = browser(app, cookies=dict(client.cookies))
    assert copied.get(SESSION).status_code == 200
    assert client.delete(SESSION).status_code == 204
    assert copied.get(SESSION).status_code == 401


@on_both_databases
def test_use_holds_off_the_idle_time_out_but_polling_does_not(app, service, ada):
    client = browser(app)
    log_in(client)
    for _ in range(2):
        age(service, Login.last_used_at, minutes=20)
        assert client.get(SESSION).status_code == 200
    age(service, Login.last_used_at, minutes=20)
    assert client.get(SESSION, headers={"X-Background": "1"}).status_code == 200
    age(service, Login.last_used_at, minutes=20)
    assert client.get(SESSION).status_code == 401
    assert client.get("/cases/new?a=1").headers["location"] == "/login?next=%2Fcases%2Fnew%3Fa%3D1"


def test_a_busy_login_ends_too(app, service, ada):
    client = browser(app)
    log_in(client)
    age(service, Login.created_at, hours=13)
    assert client.get(SESSION).status_code == 401


def test_a_new_password_ends_the_other_logins(app, ada):
    here, there = browser(app), browser(app)
    log_in(here), log_in(there)
    change = {"current": "wrong", "password": " spaces count here "}
    assert here.put(f"{SESSION}/password", json=change).status_code == 403
    assert here.put(f"{SESSION}/password", json=change | {"current": PASSWORD}).is_success
    assert (here.get(SESSION).status_code, there.get(SESSION).status_code) == (200, 401)
    assert log_in(there, password="spaces count here").status_code == 401
    assert log_in(there, password=" spaces count here ").status_code == 200


def test_an_administrator_can_end_logins_and_disable_a_user(app, admin, ada):
    client = browser(app)
    log_in(client)
    admin.delete(f"/api/v1/users/{ada.id}/logins")
    assert client.get(SESSION).status_code == 401
    log_in(client)
    admin.patch(f"/api/v1/users/{ada.id}", json={"disabled": True})
    assert client.get(SESSION).status_code == 401
    assert log_in(client).status_code == 401


@on_both_databases
def test_replicas_share_the_throttle_and_it_lasts_a_minute(app, service, fake_engine, ada):
    replica = create_app(service.settings, fake_engine)
    for attempt in range(throttle.PER_NAME_AND_ADDRESS):
        guesser = browser((app, replica)[attempt % 2])
        assert log_in(guesser, password="a guess").status_code == 401
    refusal = log_in(browser(app))
    assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "60")
    age(service, LoginAttempt.created_at, seconds=61)
    assert log_in(browser(app)).status_code == 200
    replica.state.service.close()


def test_guessers_do_not_lock_the_owner_out(app, ada):
    usual = browser(app, "192.0.2.0")
    log_in(usual)
    for host in range(4):
        for _ in range(throttle.PER_NAME_AND_ADDRESS):
            log_in(browser(app, f"192.0.2.{host}"), password="a guess")
    latecomer = browser(app, "192.0.2.9")
    assert [log_in(latecomer, password="a guess").status_code for _ in range(2)] == [401, 429]

    assert log_in(browser(app, "192.0.2.200")).status_code == 200
    assert log_in(browser(app, "192.0.2.0")).status_code == 429
    assert log_in(usual).status_code == 200


def test_one_address_cannot_try_every_name(app):
    tries = range(throttle.PER_ADDRESS + 1)
    statuses = [log_in(browser(app), f"user {number}").status_code for number in tries]
    assert statuses == [401] * throttle.PER_ADDRESS + [429]


def test_no_secret_is_stored(app, service, settings, admin, ada):
    client = browser(app)
    log_in(client)
    link = admin.post(f"/api/v1/users/{ada.id}/link").json()["link"]
    token = admin.headers["Authorization"].split()[1]
    stored = b"".join(file.read_bytes() for file in settings.data_dir.glob("sonopinion.db*"))
    assert b"Ada" in stored
    for secret in (PASSWORD, client.cookies["sonopinion_login"], link.partition("#")[2], token):
        assert secret.encode() not in stored


@pytest.mark.parametrize("name", ["", "  ", "a" * 101, "evil\u202ename"])
def test_names_must_be_readable(service, name):
    with pytest.raises(InvalidInputError):
        add_account(service, name, "admin")
