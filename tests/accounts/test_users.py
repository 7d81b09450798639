from fastapi.testclient import TestClient

from tests.service import on_both_databases

pytestmark = on_both_databases


def test_names_are_unique_whatever_their_case(admin):
    assert admin.post("/api/v1/users", json={"name": "Zoë", "role": "admin"}).status_code == 201
    assert admin.post("/api/v1/users", json={"name": "ZOË", "role": "admin"}).status_code == 409
    assert [user["name"] for user in admin.get("/api/v1/users").json()["items"]] == ["admin", "Zoë"]


def test_the_last_administrator_stays(admin, radiologist):
    own = f"/api/v1/users/{admin.caller.id}"
    assert admin.patch(own, json={"disabled": True}).status_code == 409
    assert admin.patch(own, json={"role": "integration"}).status_code == 409
    admin.patch(f"/api/v1/users/{radiologist.caller.id}", json={"role": "admin"})
    assert admin.patch(own, json={"role": "integration"}).status_code == 200
    assert admin.get("/api/v1/users").status_code == 403


def test_a_token_works_until_it_is_revoked_or_its_user_disabled(app, admin, integration):
    created = admin.post("/api/v1/tokens", json={"user": "RIS", "label": "nightly"}).json()
    script = TestClient(app, headers={"Authorization": f"bearer {created['token']}"})
    assert script.get("/api/v1/session").json()["user"]["name"] == "ris"
    listed = admin.get("/api/v1/tokens")
    assert listed.json()["items"][-1]["last_used_at"] and created["token"] not in listed.text

    admin.delete(f"/api/v1/tokens/{created['id']}")
    assert script.get("/api/v1/cases").status_code == 401
    assert integration.get("/api/v1/cases").status_code == 200
    admin.patch(f"/api/v1/users/{integration.caller.id}", json={"disabled": True})
    assert integration.get("/api/v1/cases").status_code == 401
