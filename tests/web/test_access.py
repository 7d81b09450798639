"""Walks every route of the app, whoever added it."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from sonopinion.accounts.roles import ROLES
from sonopinion.web.openapi import allowed_roles
from tests.service import post_case

OPEN = {
    "GET /healthz",
    "GET /readyz",
    "GET /login",
    "GET /login/oidc",
    "GET /login/oidc/callback",
    "GET /welcome",
    "POST /api/v1/session",
    "POST /api/v1/password",
}
ADMIN_ONLY = re.compile(
    r"\w+ /admin|\w+ /api/v1/(users|tokens|bundles|webhooks|access-log|exports)|.*/erasure"
)


def routes(app):
    for route in iter_route_contexts(app.routes):
        if route.path != "/static":
            for method in route.methods:
                yield f"{method} {route.path_format}", route


def send(client, call):
    method, path = call.split()
    return client.request(method, re.sub(r"\{\w+\}", "0", path), follow_redirects=False)


def test_every_route_refuses_anonymous_callers(app, anonymous):
    closed = [call for call, _ in routes(app) if call not in OPEN]
    assert len(closed) > 40
    for call in closed:
        response = send(anonymous, call)
        if response.status_code == 303:
            assert "/api/" not in call and response.headers["location"].startswith("/login")
        else:
            assert response.status_code == 401, call
    anonymous.headers["Authorization"] = "Bearer sono_unknown"
    assert {send(anonymous, call).status_code for call in closed} == {401}


@pytest.mark.usefixtures("live_server")  # some routes need what the lifespan starts
def test_every_route_names_its_roles_and_refuses_the_others(app, admin, radiologist, integration):
    for call, route in routes(app):
        if call in OPEN:
            continue
        roles = allowed_roles(route.dependant)
        assert roles, f"{call} names no role"
        assert roles == {"admin"} or not ADMIN_ONLY.match(call), call
        for client in (admin, radiologist, integration):
            status = send(client, call).status_code
            assert (status == 403) == (client.caller.role not in roles), (call, client.caller.role)
            assert status < 500, call


@pytest.mark.parametrize(
    ("call", "roles"),
    [
        ("POST /api/v1/cases", ROLES),
        ("GET /api/v1/cases/{case_id}", ROLES),
        ("POST /api/v1/lesions/{lesion_id}/pathology", ROLES),
        ("POST /api/v1/lesions/{lesion_id}/readings", ["radiologist"]),
        ("POST /api/v1/cases/{case_id}/void", ["admin", "radiologist"]),
    ],
)
def test_who_may_work_on_cases(app, call, roles):
    assert allowed_roles(dict(routes(app))[call].dependant) == set(roles)


def test_every_reply_carries_the_security_headers(admin, anonymous):
    overlay = post_case(admin)["lesions"][0]["opinion"]["overlays"][0]["url"]
    replies = [admin.get(url) for url in ("/", "/nowhere", "/static/icon.svg", overlay)]
    for reply in (*replies, anonymous.get("/"), anonymous.get(overlay)):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"
    assert admin.get("/api/v1/cases").headers["cache-control"] == "no-store"


def test_the_open_folder_leads_nowhere_else(anonymous):
    for path in ("/static/%2e%2e/pyproject.toml", "/static/%2e%2e/api/v1/cases"):
        assert anonymous.get(path).status_code == 404
