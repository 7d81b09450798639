import io
import json
import logging
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from sonopinion.errors import InvalidInputError, UnavailableError
from sonopinion.imaging import limits
from sonopinion.logs import JsonFormatter
from sonopinion.pacs import gate
from tests.imaging.dicoms import speckle
from tests.pacs.helpers import SCANNER, cases, connect, run, study
from tests.servers import eventually, listens
from tests.service import on_both_databases, serving


@pytest.fixture
def scanner(listener, admin):
    return connect(admin, SCANNER)


def echo(port, calling="SCANNER", called="SONOPINION"):
    return run("echoscu", "-aet", calling, "-aec", called, "127.0.0.1", port)


def test_the_port_is_open_only_while_a_sender_is_listed(listener, admin, dicom_port):
    connect(admin, SCANNER, name="Viewer", may_send=False, port=104)
    assert not listens(dicom_port)
    scanner = connect(admin, SCANNER)
    assert echo(dicom_port)[0] == 0
    assert admin.get("/api/v1/pacs/receiving").json()["listening"]
    admin.delete(f"/api/v1/pacs/connections/{scanner['id']}").raise_for_status()
    assert not listens(dicom_port)


def test_the_server_starts_and_stops_the_listener(app, dicom_port, monkeypatch):
    monkeypatch.setenv("SONOPINION_DICOM_CONNECTIONS", json.dumps([SCANNER]))
    with serving(app):
        assert echo(dicom_port)[0] == 0
    assert not listens(dicom_port)


def test_a_port_in_use_is_reported_and_tried_again(listener, admin, dicom_port):
    with socket.create_server(("127.0.0.1", dicom_port)):
        connect(admin, SCANNER)
        assert "already in use" in admin.get("/api/v1/pacs/receiving").json()["problem"]
    listener.refresh()
    assert echo(dicom_port)[0] == 0


def test_title_and_host_must_both_be_listed(listener, admin, dicom_port):
    connect(admin, SCANNER, name="Elsewhere", ae_title="ELSEWHERE", host="127.0.0.2")
    assert echo(dicom_port, calling="ELSEWHERE")[0] != 0
    connect(admin, SCANNER, host="localhost")
    assert echo(dicom_port)[0] == 0
    assert "Calling AE Title Not Recognized" in echo(dicom_port, calling="ELSEWHERE")[1]
    assert "Called AE Title Not Recognized" in echo(dicom_port, called="ANY-SCP")[1]


def test_a_caller_who_cannot_be_checked_is_turned_away(scanner, dicom_port, monkeypatch):
    def fail(*_, **__):
        raise UnavailableError("the database is unreachable")

    monkeypatch.setattr(gate, "is_allowed", fail)
    assert "Rejected Transient" in echo(dicom_port)[1]


def test_a_silent_caller_holds_up_no_other(scanner, dicom_port):
    with socket.create_connection(("127.0.0.1", dicom_port)):
        assert (
            run(
                "echoscu",
                "-ta",
                5,
                "-aet",
                "SCANNER",
                "-aec",
                "SONOPINION",
                "127.0.0.1",
                dicom_port,
            )[0]
            == 0
        )


@on_both_databases
def test_a_study_is_one_case_however_it_is_sent(scanner, storescu, admin):
    images = study(4)
    with ThreadPoolExecutor(3) as senders:
        assert [status for status, _ in senders.map(storescu, [[each] for each in images[:3]])] == [
            0
        ] * 3
    assert storescu(images, "-xi")[0] == 0
    [case] = cases(admin)
    assert (case["state"], len(case["images"])) == ("needs-boxes", 4)
    assert case["patient"]["id"] == images[0].PatientID


@pytest.mark.parametrize(
    ("syntax", "option"),
    [(uid.RLELossless, "-xr"), (uid.JPEGLSLossless, "-xt"), (None, "-xd"), (None, "-xb")],
)
def test_compressed_loops_arrive_whole(syntax, option, scanner, storescu, admin):
    frames = np.stack([speckle(seed) for seed in range(3)])
    [loop] = study(pictures=[frames])
    if syntax:
        loop.compress(syntax)
    assert storescu([loop], option)[0] == 0
    [image] = cases(admin)[0]["images"]
    shown = Image.open(io.BytesIO(admin.get(f"{image['frames_url']}/2").content))
    np.testing.assert_array_equal(shown, frames[2])


def test_success_is_answered_only_once_the_image_is_stored(
    scanner, storescu, admin, service, monkeypatch
):
    def full(_):
        raise UnavailableError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(service.store, "put", full)
        assert "Refused: OutOfResources" in storescu(study(1))[1]
    assert cases(admin) == []


def test_bad_images_are_refused_with_the_cause_and_logged_without_names(
    scanner, storescu, admin, caplog
):
    good, stranger, damaged = study(3, PatientName="Hidden^Name")
    stranger.PatientID = "SOMEONE-ELSE"
    damaged.Rows *= 2
    caplog.set_level(logging.INFO)
    _, output = storescu([good, stranger, damaged], "-d", "--no-halt")
    assert output.count("0xc000") == 2
    assert "it has 12,288 bytes of pixel data" in output
    assert len(cases(admin)[0]["images"]) == 1
    logged = [JsonFormatter().format(record) for record in caplog.records]
    assert sum("DICOM object refused" in line for line in logged) == 2
    assert not [line for line in logged if "Hidden" in line or "SOMEONE" in line]


def test_an_object_past_the_limit_is_cut_off_and_leaves_no_file(
    scanner, storescu, admin, tmp_path, monkeypatch
):
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 200_000)
    assert storescu(study(pictures=[speckle(0, 1500, 1500)]))[0] != 0
    eventually(lambda: not list(spool.iterdir()), seconds=10)
    assert storescu(study(1))[0] == 0
    assert len(cases(admin)) == 1


def test_a_study_sent_again_under_another_patient_is_not_taken_for_a_repeat(arrive, admin):
    [image] = study(1)
    arrive(image)
    [mistaken] = cases(admin)
    image.PatientID = "CORRECTED"
    with pytest.raises(InvalidInputError, match="belongs to patient CORRECTED"):
        arrive(image)
    admin.post(f"/api/v1/cases/{mistaken['id']}/void", json={"reason": "Wrong patient."})
    arrive(image)
    assert [case["patient"]["id"] for case in cases(admin)] == ["CORRECTED"]
