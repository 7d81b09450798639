from datetime import timedelta

from sqlalchemy import func, select

from sonopinion.cases import intake
from sonopinion.database import Base, now
from sonopinion.errors import UnavailableError
from tests.cases.scans import stored_files
from tests.service import on_both_databases, png, post_case

WHY = {"reason": "Asked for"}


def log_of(admin, case):
    lines = admin.get("/api/v1/access-log", params={"case_id": case["id"]}).json()["items"]
    return [(line["user"], line["action"], line["detail"]) for line in reversed(lines)]


@on_both_databases
def test_a_voided_case_is_kept_but_closed(admin, radiologist):
    case = post_case(radiologist)
    url = f"/api/v1/cases/{case['id']}"
    assert radiologist.post(f"{url}/void", json={"reason": " "}).status_code == 422
    assert radiologist.post(f"{url}/void", json=WHY).status_code == 204

    assert admin.get("/api/v1/cases").json()["items"] == []
    assert admin.get("/api/v1/cases?state=voided").json()["items"][0]["voided"]
    assert admin.get(url).json()["void_reason"] == "Asked for"
    readings = f"/api/v1/lesions/{case['lesions'][0]['id']}/readings"
    assert radiologist.post(readings, json={"birads": "3"}).status_code == 409
    assert log_of(admin, case) == [
        ("reader1", "created", ""),
        ("reader1", "voided", "Asked for"),
        ("admin", "viewed", ""),
    ]


def test_anyone_names_a_patient_but_only_an_administrator_changes_one(admin, radiologist):
    case = post_case(admin)
    url = f"/api/v1/cases/{case['id']}/patient"
    named = radiologist.put(url, json={"patient_id": "P1", "patient_name": "First"}).json()
    assert named["lesions"][0]["withheld"]
    assert radiologist.put(url, json={"patient_id": "P2"} | WHY).status_code == 403
    assert admin.put(url, json={"patient_id": "P2"}).status_code == 422

    moved = admin.put(url, json={"patient_id": "P2"} | WHY).json()
    assert moved["patient"] == {"id": "P2", "issuer": "", "name": None}
    assert admin.get("/api/v1/cases?q=P1").json()["items"] == []
    assert log_of(admin, case)[-1] == ("admin", "moved", "from patient P1 to patient P2: Asked for")


@on_both_databases
def test_erasure_leaves_no_trace_of_the_patient(service, settings, admin, radiologist):
    case = post_case(radiologist, [("Secretname.png", png())])
    url = f"/api/v1/cases/{case['id']}"
    lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
    admin.put(f"{url}/patient", json={"patient_id": "Secretname-7"})
    body = {"birads": "3", "comment": "Secretname is anxious"}
    radiologist.post(f"{lesion}/readings", json=body, headers={"Idempotency-Key": "Secretname"})
    admin.post(f"{lesion}/pathology", json={"result": "benign"})

    assert admin.post(f"{url}/erasure", json=WHY).status_code == 204
    assert admin.get(url).status_code == 404
    assert stored_files(settings) == []
    with service.database.read() as session:
        filled = {
            name
            for name, table in Base.metadata.tables.items()
            if session.scalar(select(func.count()).select_from(table))
        }
    assert filled == {"users", "tokens", "access_log", "jobs", "deleted_files"}
    assert log_of(admin, case)[-1] == ("admin", "erased", "Asked for")
    assert "Secretname" not in str(log_of(admin, case))
    for file in settings.data_dir.glob("sonopinion.db*"):
        assert b"secretname" not in file.read_bytes().lower()


@on_both_databases
def test_erasing_a_patient_spares_namesakes_and_shared_files(admin, settings):
    post_case(admin, [png(1)], patient_id="7", issuer="North")
    post_case(admin, [png(2)], patient_id="7", issuer="North")
    kept = post_case(admin, [png(1)], patient_id="7", issuer="South")
    erasure = "/api/v1/patients/erasure"
    assert "North, South" in admin.post(erasure, json={"patient_id": "7"} | WHY).json()["detail"]
    erased = admin.post(erasure, json={"patient_id": "7", "issuer": "North"} | WHY)
    assert erased.json() == {"erased": 2}
    assert [file.name for file in stored_files(settings)] == [kept["images"][0]["sha256"]]


def test_files_go_once_the_store_is_back(service, settings, admin, jobs, monkeypatch):
    def unreachable(digest):
        raise UnavailableError("down")

    case = post_case(admin)
    with monkeypatch.context() as outage:
        outage.setattr(service.store, "delete", unreachable)
        assert admin.post(f"/api/v1/cases/{case['id']}/erasure", json=WHY).status_code == 204
        jobs.run_due()
    assert stored_files(settings)
    jobs.run_due(now() + timedelta(minutes=10))
    assert stored_files(settings) == []


@on_both_databases
def test_an_erasure_does_not_take_the_file_of_an_upload_under_way(service, admin):
    old = post_case(admin, [png()])
    uploads = [intake.Upload("again.png", png())]
    with intake.draft_case(service, by=admin.caller, uploads=uploads) as draft:
        admin.post(f"/api/v1/cases/{old['id']}/erasure", json=WHY)
        with service.database.write() as session:
            case = intake.save_case(service, session, draft)
    assert admin.get(f"/api/v1/images/{case.images[0].id}/original").content == png()
