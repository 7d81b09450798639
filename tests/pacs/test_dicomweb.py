"""Answers that Orthanc can't be made to give."""

import pytest

from tests.imaging.dicoms import encoded
from tests.pacs.drawings import item
from tests.pacs.helpers import cases, connect, later, study, traffic, uploaded_lesion
from tests.pacs.web_pacs import STORED, dicom_json, web_pacs


@pytest.fixture
def pacs(admin):
    with web_pacs() as server:
        connect(admin, server.connection, results="at-once", secret="a-token")
        yield server


def partly_stored(reason):
    return dicom_json(
        STORED | item(FailedSOPSequence=[item(FailureReason=reason)]).to_json_dict(), 202
    )


@pytest.mark.parametrize(
    ("answer", "state", "cause"),
    [
        (dicom_json(STORED), "done", None),
        (partly_stored(0xA700), "retrying", "status A700"),
        (partly_stored(0x0122), "failed", "status 0122"),
        ((503, {}, b""), "retrying", "HTTP 503"),
        ((200, {"Content-Type": "text/html"}, b"<p>Please log in"), "failed", "did not confirm"),
        ((307, {"Location": "/elsewhere"}, b""), "failed", "redirects"),
    ],
)
def test_a_result_counts_as_sent_only_if_all_of_it_is_confirmed(
    answer, state, cause, pacs, admin, jobs
):
    pacs.answers["POST", "studies"] = answer
    lesion = uploaded_lesion(admin)
    jobs.run_due()
    [delivery] = traffic(admin, lesion["case_id"])["deliveries"]
    assert delivery["state"] == state
    assert cause is None or cause in delivery["error"]
    [(_, headers, body)] = (request for request in pacs.requests if request[0] == "POST")
    assert (headers["Authorization"], body.count(b"DICM")) == ("Bearer a-token", 3)


def test_a_series_that_breaks_off_is_fetched_again(pacs, admin, jobs):
    images = study(SeriesInstanceUID="2.25.7")
    found = item(StudyInstanceUID=images[0].StudyInstanceUID, AccessionNumber="A1")
    unasked = item(StudyInstanceUID="2.25.8", AccessionNumber="A2")
    pacs.answers["GET", "studies"] = dicom_json([found.to_json_dict(), unasked.to_json_dict()])
    pacs.answers["GET", "series"] = dicom_json([item(SeriesInstanceUID="2.25.7").to_json_dict()])
    parts = [
        b"--b\r\nContent-Type: application/dicom\r\n\r\n%s\r\n" % encoded(each) for each in images
    ]
    whole = b"".join(parts) + b"--b--"
    pull = admin.post("/api/v1/pacs/pulls", json={"accession": "A1"}).json()

    for body, state, count in [(whole[:-500], "retrying", 1), (whole, "done", 2)]:
        pacs.answers["GET", "2.25.7"] = 200, {"Content-Type": "multipart/related; boundary=b"}, body
        jobs.run_due(later())
        assert admin.get(f"/api/v1/pacs/pulls/{pull['id']}").json()["state"] == state
        assert len(cases(admin)[0]["images"]) == count
