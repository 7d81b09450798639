import base64
import json

import pytest
from fastapi.testclient import TestClient

from tests.service import on_both_databases, png, post_case, upload

JSON = {"Content-Type": "application/json"}
ODD_TEXT = ["\0", "a" * 20_000, "9" * 400, "-1", "1e999", "nan", "%", "'; --", "ǅ😀", " "]
ODD_TIMES = ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "0001-01-01"]
ODD_JSON = ['"a\\u0000"', '"\\ud800"', "NaN", "1e999", "9" * 400, "-1", "null", "[[]]", '{"a":1}']


@pytest.fixture
def case(admin):
    return post_case(admin)


@on_both_databases
def test_odd_queries_and_paths(admin, case):
    cursors = [base64.urlsafe_b64encode(f"{time} {case['id']}".encode()) for time in ODD_TIMES]
    for value in [*ODD_TEXT, *ODD_TIMES, *(cursor.decode() for cursor in cursors)]:
        for path, names in (
            ("cases", ("q", "state", "patient_id", "since", "limit", "cursor")),
            ("access-log", ("case_id", "user", "cursor")),
        ):
            for name in names:
                assert admin.get(f"/api/v1/{path}", params={name: value}).status_code in (200, 422)
    for value in ("%00", "%ff", "-1", "9" * 400, "%ED%A0%80"):
        for path in ("/api/v1/cases", "/api/v1/lesions", case["images"][0]["frames_url"]):
            assert admin.get(f"{path}/{value}").status_code in (404, 422)


@on_both_databases
def test_odd_values_in_each_field(admin, radiologist, case):
    lesion = f"lesions/{case['lesions'][0]['id']}"
    plane = {"box": [1, 1, 9, 9], "image": 0, "frame": 0, "plane": "a", "mm_per_pixel": 1}
    reading = {"birads": "3", "comment": "a", "descriptors": {"shape": "a"}}
    for client, method, path, body in (
        (radiologist, "POST", f"{lesion}/readings", reading),
        (admin, "POST", f"{lesion}/pathology", {"result": "benign", "diagnosis": "a"}),
        (admin, "PATCH", lesion, {"planes": [plane], "kind": "mass", "clock": 1}),
        (admin, "PUT", f"cases/{case['id']}/patient", {"patient_id": "a", "reason": "a"}),
        (admin, "POST", "users", {"name": "a", "role": "admin"}),
        (admin, "POST", "password", {"token": "a", "password": "a"}),
    ):
        for marked in _with_each_value_marked(body):
            for odd in ODD_JSON:
                content = json.dumps(marked).replace('"ODD"', odd)
                reply = client.request(method, f"/api/v1/{path}", content=content, headers=JSON)
                assert reply.status_code < 500, content


def _with_each_value_marked(value):
    yield "ODD"
    if isinstance(value, dict):
        for name, part in value.items():
            yield from ({**value, name: marked} for marked in _with_each_value_marked(part))
    if isinstance(value, list):
        yield from ([marked, *value[1:]] for marked in _with_each_value_marked(value[0]))


@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe", b"[" * 100_000, b'{"\\ud800": 1}'])
def test_broken_bodies(admin, content):
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    for path, headers in (("users", JSON), ("cases", JSON), ("cases", multipart)):
        reply = admin.post(f"/api/v1/{path}", content=content, headers=headers)
        assert reply.json()["status"] == reply.status_code in (400, 422)


@on_both_databases
def test_any_file_name_is_stored(admin):
    body = (
        b'--x\r\nContent-Disposition: form-data; name="images"; filename="a\0\xff'
        + b"b" * 2000
        + b'"\r\n\r\n'
        + png()
        + b"\r\n--x--\r\n"
    )
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    image = admin.post("/api/v1/cases", content=body, headers=headers).json()["images"][0]
    assert admin.get(f"/api/v1/images/{image['id']}/original").content == png()


def test_large_bodies_are_refused_with_or_without_a_stated_length(admin, anonymous, service):
    large = b" " * (2**20 + 1)
    for content in (large, iter([large])):
        reply = anonymous.post("/api/v1/session", content=content, headers=JSON)
        assert (reply.status_code, reply.json()["status"]) == (413, 413)
    image = png(width=1200, height=1200)
    assert anonymous.post("/api/v1/session", files={"a": image}).status_code == 413
    assert admin.post("/api/v1/users", files={"a": image}).status_code == 413
    assert upload(admin, [image]).status_code == 201
    service.settings = service.settings.model_copy(update={"max_upload_mb": 1})
    assert "limit of 1 MB" in upload(admin, [image]).json()["detail"]


def test_unknown_addresses_and_methods_give_problems_or_pages(admin):
    assert admin.get("/api/v1/nothing").json()["status"] == 404
    assert admin.put("/api/v1/cases").json()["status"] == 405
    page = admin.get("/nothing", headers={"Accept": "text/html"})
    assert page.status_code == 404 and "<h1>" in page.text


def test_a_bug_gives_a_problem_that_tells_nothing(app, admin, fake_engine, monkeypatch):
    monkeypatch.setattr(fake_engine, "assess", lambda planes: {}["Patient name"])
    reply = upload(TestClient(app, headers=admin.headers, raise_server_exceptions=False))
    assert reply.json()["status"] == 500 and "Patient" not in reply.text
