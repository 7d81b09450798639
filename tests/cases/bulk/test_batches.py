import csv
import io
from datetime import timedelta

import numpy as np

from sonopinion.database import now
from sonopinion.errors import UnavailableError
from tests.cases.bulk.packing import batch_of, zipped
from tests.imaging.dicoms import encoded, speckle, ultrasound
from tests.service import on_both_databases, png, post_case

pytestmark = on_both_databases

TABLE = """\
lesion;image;x;y;width;height;patient;frame
two planes;scans/a.png;40;30;80;60;P-1;
outside;scans/b.png;190;30;80;60;P-2;
two planes;scans/b.png;10;10;50;50;;
=absent;scans/none.png;40;30;80;60;P-3;
loop;loop.dcm;10;10;50;50;;0
loop;loop.dcm;20;20;50;50;;1
not theirs;loop.dcm;10;10;50;50;P-4;
corrupt;corrupt.png;1;1;20;20;P-5;
no box;scans/a.png;;;;;P-6;
which one;study.zip;40;30;80;60;P-7;
"""


def submit(client, archive, headers=None):
    response = client.post(
        "/api/v1/batches", files={"file": ("batch.zip", archive)}, headers=headers
    )
    assert response.status_code == 202, response.text
    return response.headers["location"]


def results(client, batch):
    text = client.get(f"{batch}/results.csv").text
    return {row["lesion"]: row for row in csv.DictReader(io.StringIO(text))}


def stored_files(service):
    return [path for path in (service.settings.data_dir / "images").rglob("*") if path.is_file()]


def test_each_lesion_becomes_a_case_and_a_bad_row_fails_alone(integration, jobs, service):
    files = {
        "lesions.csv": TABLE,
        "scans/a.png": png(1),
        "scans/b.png": png(2),
        "study.zip": zipped({"a.png": png(1), "b.png": png(2)}),
        "corrupt.png": png(3)[:500],
        "loop.dcm": encoded(ultrasound(np.stack([speckle(1), speckle(2)]))),
    }
    batch = submit(integration, zipped(files))
    assert integration.get(batch).json()["waiting"] == 5

    jobs.run_due()

    counts = integration.get(batch).json()
    assert [counts[state] for state in ("waiting", "scored", "error")] == [0, 2, 6]
    rows = results(integration, batch)
    assert list(rows)[:3] == ["two planes", "outside", "'=absent"]
    assert (rows["two planes"]["probability"], rows["two planes"]["category"]) == ("0.83", "4C")
    assert "scans/b.png" in rows["outside"]["reason"]
    assert rows["'=absent"]["reason"] == "row 5: the ZIP has no file scans/none.png"
    assert "patient P1" in rows["not theirs"]["reason"]

    case = integration.get(f"/api/v1/cases/{rows['two planes']['case_id']}").json()
    assert (case["patient"]["id"], len(case["images"])) == ("P-1", 2)
    loop = integration.get(f"/api/v1/cases/{rows['loop']['case_id']}").json()
    assert [(p["image"], p["frame"]) for p in loop["lesions"][0]["planes"]] == [(0, 0), (0, 1)]
    assert len(stored_files(service)) == 3


def test_a_repeat_with_the_same_key_makes_nothing_new(integration, jobs):
    archive, key = batch_of(["P-1"]), {"Idempotency-Key": "monday"}
    assert submit(integration, archive, key) == submit(integration, archive, key)
    assert jobs.run_due() == 1


def test_an_outage_at_the_commit_keeps_the_files_for_the_next_try(integration, jobs, service):
    def fail_once(session, event):
        service.listeners = []
        raise UnavailableError("the database is busy")

    batch = submit(integration, batch_of(["P-1"]))
    service.listeners = [fail_once]
    jobs.run_due()
    assert integration.get(batch).json()["waiting"] == 1

    jobs.run_due(now() + timedelta(minutes=1))
    assert integration.get(batch).json()["scored"] == 1
    assert len(integration.get("/api/v1/cases").json()["items"]) == 1


def test_removing_a_batch_takes_only_the_files_that_no_case_holds(integration, jobs, service):
    post_case(integration, [png(0)])
    batch = submit(integration, batch_of(["P-1", "P-2"]))
    assert len(integration.get("/api/v1/batches").json()["items"]) == 1

    assert integration.delete(batch).status_code == 204
    jobs.run_due()

    assert integration.get(batch).status_code == 404
    assert len(integration.get("/api/v1/cases").json()["items"]) == 1
    assert [path.read_bytes() for path in stored_files(service)] == [png(0)]


def test_erasing_a_patient_takes_their_row_of_the_results(admin, jobs, service):
    batch = submit(admin, batch_of(["P-1", "P-2"]))
    jobs.run_due()
    erasure = {"patient_id": "P-1", "issuer": "", "reason": "asked"}
    admin.post("/api/v1/patients/erasure", json=erasure).raise_for_status()

    assert list(results(admin, batch)) == ["2"]
    assert len(stored_files(service)) == 1


def test_what_is_no_batch_is_refused_with_the_cause(integration, radiologist, service):
    def post(client, content):
        return client.post("/api/v1/batches", files={"file": ("upload.zip", content)})

    assert post(radiologist, batch_of(["P-1"])).status_code == 403
    assert "no lesion table" in post(integration, zipped({"a.png": png()})).json()["detail"]
    assert "send a ZIP" in post(integration, png()).json()["detail"]
    assert post(integration, batch_of(["P-1"])[:-30]).status_code == 422
    assert integration.post("/api/v1/batches").status_code == 422
    assert stored_files(service) == []
