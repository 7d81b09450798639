import json
import logging
import threading
import warnings

import pytest
from fastapi.testclient import TestClient

from sonopinion import logs
from sonopinion.settings import Settings
from tests.cases.bulk.packing import batch_of
from tests.service import png, post_case, upload

PATIENT = "Roe-4711"


@pytest.fixture
def logged(capsys, monkeypatch):
    """Call it to configure logging; call its result for the text since. All is undone after."""
    root, ours = logging.getLogger(), logging.getLogger("sonopinion")
    monkeypatch.setattr(root, "handlers", [])
    for owner, name in (
        (logging, "raiseExceptions"),
        (warnings, "showwarning"),
        (threading, "excepthook"),
    ):
        monkeypatch.setattr(owner, name, getattr(owner, name))

    def start(**settings):
        logs.configure(Settings(log_level="debug", **settings))
        return lambda: capsys.readouterr().err

    yield start
    ours.setLevel(logging.NOTSET)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_request_is_logged_by_its_route_and_id(logged, admin):
    read = logged()
    response = admin.get(f"/api/v1/cases/{PATIENT}")

    (line,) = parsed(read())
    assert line["request_id"] == response.headers["x-request-id"]
    assert (line["route"], line["status"]) == ("/api/v1/cases/{case_id}", 404)


def test_only_a_random_id_is_taken_from_a_proxy(anonymous):
    def echoed(offered):
        return anonymous.get("/healthz", headers={"X-Request-ID": offered}).headers["x-request-id"]

    assert echoed("0123456789abcdef" * 2) == "0123456789abcdef" * 2
    assert echoed(PATIENT) != PATIENT


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_nothing_that_a_user_sent_is_logged(logged, log_format, app, admin, jobs, fake_engine):
    read = logged(log_format=log_format)
    post_case(admin, [(f"{PATIENT}.png", png())], patient_id=PATIENT, patient_name=PATIENT)
    upload(admin, [(f"{PATIENT}.png", b"no image")])
    admin.get("/api/v1/cases", params={"q": PATIENT})
    admin.get(f"/{PATIENT}")
    admin.request(PATIENT, "/")

    def crash(planes):
        raise KeyError(PATIENT)

    fake_engine.assess = crash
    admin.post("/api/v1/batches", files={"file": (f"{PATIENT}.zip", batch_of([PATIENT]))})
    jobs.run_due()
    tolerant = TestClient(app, headers=admin.headers, raise_server_exceptions=False)
    assert upload(tolerant).status_code == 500

    text = read()
    assert PATIENT.lower() not in text.lower()
    assert admin.headers["authorization"].split()[1] not in text
    assert text.count("KeyError") == text.count("test_logs.crash:") == 2


def test_libraries_warnings_and_threads_give_only_their_place(logged):
    read = logged()
    logging.getLogger("pynetdicom.association").error(f"Patient ID: {PATIENT}")
    logging.getLogger("httpx").info("GET https://pacs/studies?PatientID=%s", PATIENT)
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.warn(f"Invalid value for VR PN: {PATIENT}", stacklevel=1)
    thread = threading.Thread(target=open, args=[f"{PATIENT}.dcm"])
    thread.start()
    thread.join()

    text = read()
    library, warning, failure = parsed(text)
    assert PATIENT not in text
    assert library["source"].startswith("pynetdicom.association:")
    assert warning["message"] == "UserWarning"
    assert failure["errors"][0]["type"] == "FileNotFoundError (errno 2)"
