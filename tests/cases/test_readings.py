import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.routing import iter_route_contexts

from sonopinion.cases.exposure import note_exposure
from sonopinion.cases.intake import Upload, create_case
from sonopinion.cases.lesions import LesionRequest, PlaneRequest
from sonopinion.cases.lookup import get_lesion
from sonopinion.imaging.box import Box
from tests.cases.scans import dicom
from tests.service import BOX, client_for, on_both_databases, png, post_case

BLIND = {"blind": True}


@pytest.fixture
def case(integration):
    return post_case(integration)


@pytest.fixture
def lesion(case):
    return f"/api/v1/lesions/{case['lesions'][0]['id']}"


def read(client, lesion, birads="3", **fields):
    response = client.post(f"{lesion}/readings", json={"birads": birads, **fields})
    assert response.status_code == 201, response.text
    return response.json()


def add_lesion(client, case, box):
    body = {"planes": [{"box": box}]}
    added = client.post(f"/api/v1/cases/{case['id']}/lesions", json=body, params=BLIND)
    return f"/api/v1/lesions/{added.json()['id']}"


@on_both_databases
def test_a_blind_first_call_then_an_override(radiologist):
    case = post_case(radiologist, blind=True)
    lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
    assert case["lesions"][0]["opinion"]["status"] == "hidden" and case["lesions"][0]["unaided"]

    first = read(radiologist, lesion, "3", signed=False)
    assert radiologist.get(lesion, params=BLIND).json()["withheld"]
    assert radiologist.post(f"{lesion}/reveal").json()["opinion"]["category"] == "4C"
    edits = {"reason": "Stable", "comment": "<b>2 years</b>", "descriptors": {"shape": "oval"}}
    second = read(radiologist, lesion, "4a", **edits)

    assert (first["unaided"], first["override"], first["signed"]) == (True, False, False)
    assert (second["unaided"], second["override"], second["birads"]) == (False, True, "4A")
    assert edits.items() <= second.items() and second["reader"] == "reader1"
    assert radiologist.get(lesion, params=BLIND).json()["readings"] == [first, second]


def test_a_radiologists_own_upload_shows_the_opinion(radiologist):
    (lesion,) = post_case(radiologist)["lesions"]
    assert lesion["opinion"]["probability"] == 0.83
    assert not read(radiologist, f"/api/v1/lesions/{lesion['id']}")["unaided"]


@pytest.mark.parametrize("way", ["case", "lesion", "reveal", "overlay", "new box"])
def test_each_way_of_seeing_is_noted_for_that_reader(
    radiologist, second_radiologist, case, lesion, way
):
    method, url, body = {
        "case": ("GET", f"/api/v1/cases/{case['id']}", None),
        "lesion": ("GET", lesion, None),
        "reveal": ("POST", f"{lesion}/reveal", None),
        "overlay": ("GET", case["lesions"][0]["opinion"]["overlays"][0]["url"], None),
        "new box": ("PATCH", lesion, {"planes": [{"box": [1, 1, 90, 90]}]}),
    }[way]
    assert radiologist.request(method, url, json=body).status_code == 200
    assert not read(radiologist, lesion)["unaided"]
    assert read(second_radiologist, lesion)["unaided"]


def test_delivery_to_the_pacs_counts_for_everyone(service, radiologist, case, lesion):
    with service.database.write() as session:
        row = get_lesion(session, case["lesions"][0]["id"])
        note_exposure(session, [row], reader=None, channel="pacs")
    assert not radiologist.get(lesion, params=BLIND).json()["unaided"]
    assert not read(radiologist, lesion)["unaided"]


def test_what_was_scored_under_another_role_is_aided(admin, integration, lesion):
    admin.patch(f"/api/v1/users/{integration.caller.id}", json={"role": "radiologist"})
    later = post_case(admin)["lesions"][0]["id"]
    assert not read(integration, lesion)["unaided"]
    assert read(integration, f"/api/v1/lesions/{later}")["unaided"]


def test_drawing_a_seen_lesion_again_is_aided_but_another_lesion_is_not(radiologist, case, lesion):
    radiologist.post(f"{lesion}/reveal")
    assert radiologist.delete(lesion).status_code == 204
    assert not read(radiologist, add_lesion(radiologist, case, [42, 28, 80, 60]))["unaided"]
    assert read(radiologist, add_lesion(radiologist, case, [130, 90, 60, 50]))["unaided"]


def test_voiding_and_uploading_again_does_not_restore_blindness(radiologist, case, lesion):
    radiologist.post(f"{lesion}/reveal")
    radiologist.post(f"/api/v1/cases/{case['id']}/void", json={"reason": "Wrong patient"})
    assert not post_case(radiologist, blind=True)["lesions"][0]["unaided"]


def test_no_route_shows_an_opinion_and_leaves_the_reading_unaided(app, integration, fake_engine):
    fake_engine.probability = 0.8375
    case = post_case(integration, [dicom()])
    ids = {"case_id": case["id"], "lesion_id": case["lesions"][0]["id"], "kind": "report"}
    showing = 0
    for number, route in enumerate(iter_route_contexts(app.routes)):
        if "GET" not in (route.methods or ()) or not set(route.param_convertors) <= set(ids):
            continue
        reader = client_for(app, f"reader {number}", "radiologist")
        shown = reader.get(route.path_format.format(**ids))
        is_file = not shown.headers["content-type"].startswith(("text/", "application/json"))
        if shown.is_success and (is_file or re.search(r"0\.8375|84 ?%", shown.text)):
            showing += 1
            assert not read(reader, f"/api/v1/lesions/{ids['lesion_id']}")["unaided"], route.path
    assert showing >= 5


def test_a_declined_opinion_shows_at_once_and_costs_no_blindness(radiologist, fake_engine):
    fake_engine.decline = "The box is blank."
    (declined,) = post_case(radiologist, blind=True)["lesions"]
    assert declined["opinion"]["reason"] == "The box is blank."
    lesion = f"/api/v1/lesions/{declined['id']}"
    radiologist.get(lesion)
    fake_engine.decline = None
    again = radiologist.patch(lesion, json={"planes": [{"box": [1, 1, 90, 90]}]}, params=BLIND)
    assert again.json()["opinion"]["status"] == "hidden"
    assert read(radiologist, lesion)["unaided"]


@on_both_databases
def test_a_second_reader_learns_nothing_of_the_answer(
    radiologist, second_radiologist, integration, case, lesion
):
    radiologist.patch(lesion, json={"planes": [{"box": [1, 1, 90, 90]}]})
    read(radiologist, lesion, "3", comment="Surely benign")
    integration.post(f"{lesion}/pathology", json={"result": "malignant"})

    shown = second_radiologist.get(f"/api/v1/cases/{case['id']}", params=BLIND)
    for giveaway in ("0.83", "4C", "suspicious", "malignant", "Surely", "overlays/", "irregular"):
        assert giveaway not in shown.text.replace(case["created_at"], "")
    assert shown.json()["disagree"] is None
    assert shown.json()["lesions"][0]["other_readers"] == ["reader1"]
    assert read(second_radiologist, lesion, "5")["unaided"]


@on_both_databases
def test_readers_at_the_same_moment_keep_both_readings(
    radiologist, second_radiologist, admin, case, lesion
):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, [radiologist, second_radiologist], [lesion] * 2, ["3", "4B"]))
    after = admin.get(f"/api/v1/cases/{case['id']}").json()
    readings = {each["reader"]: each["birads"] for each in after["lesions"][0]["readings"]}
    assert readings == {"reader1": "3", "reader2": "4B"}
    assert after["disagree"] and after["awaiting_pathology"]


def test_a_reading_carries_only_the_callers_name(radiologist, lesion):
    response = radiologist.post(f"{lesion}/readings", json={"birads": "3", "reader": "reader2"})
    assert response.status_code == 422


@on_both_databases
def test_new_boxes_make_a_new_opinion_and_keep_the_old(radiologist, fake_engine, case, lesion):
    first = radiologist.get(lesion).json()["opinion"]
    reading = read(radiologist, lesion, "4C")
    fake_engine.probability = 0.2
    same = radiologist.patch(lesion, json={"side": "right", "planes": [{"box": BOX}]}).json()
    assert (same["side"], same["opinion"]) == ("right", first)

    moved = radiologist.patch(lesion, json={"planes": [{"box": [1, 1, 90, 90]}]}).json()
    assert (moved["side"], moved["opinion"]["probability"]) == ("right", 0.2)
    assert (moved["earlier_opinions"], moved["readings"]) == ([first], [reading])

    stale = {"opinion_id": first["id"]}
    assert radiologist.post(f"{lesion}/readings", json={"birads": "3"} | stale).status_code == 409
    assert radiologist.patch(lesion, json={"clock": 3} | stale).status_code == 409
    scar = radiologist.patch(lesion, json={"kind": "scar"}).json()["opinion"]
    assert (scar["status"], scar["overlays"]) == ("declined", [])


def test_a_signed_lesion_cannot_be_withdrawn(radiologist, lesion):
    read(radiologist, lesion)
    assert radiologist.delete(lesion).status_code == 409


@on_both_databases
def test_a_later_outcome_supersedes_and_repeats_do_not_count(radiologist, integration, lesion):
    key = {"Idempotency-Key": "lab-1"}
    for _ in range(2):
        first = integration.post(f"{lesion}/pathology", json={"result": "high-risk"}, headers=key)
        radiologist.post(f"{lesion}/readings", json={"birads": 5}, headers=key)
    final = {"result": "malignant", "diagnosis": "DCIS", "basis": "surgery"}
    integration.post(f"{lesion}/pathology", json=final)
    shown = integration.get(lesion).json()
    assert final.items() <= shown["pathology"].items()
    assert shown["earlier_pathology"] == [first.json()]
    assert len(shown["readings"]) == 1


def test_a_reader_studys_case_is_out_of_readers_reach(service, admin, radiologist):
    lesions = [LesionRequest([PlaneRequest(0, Box.parse(BOX))])]
    uploads = [Upload("malignant (1).png", png())]
    row = create_case(service, by=admin.caller, uploads=uploads, lesions=lesions, origin="study")
    case = f"/api/v1/cases/{row.id}"
    before = admin.get(case).json()
    lesion = f"/api/v1/lesions/{row.lesions[0].id}"
    for method, url, body in [
        ("GET", case, None),
        ("GET", lesion, None),
        ("GET", f"{before['images'][0]['frames_url']}/0", None),
        ("GET", f"/api/v1/images/{row.images[0].id}/original", None),
        ("GET", before["lesions"][0]["opinion"]["overlays"][0]["url"], None),
        ("POST", f"{case}/lesions", {"planes": [{"box": BOX}]}),
        ("POST", f"{case}/void", {"reason": "x"}),
        ("PUT", f"{case}/patient", {"patient_id": "x"}),
        ("POST", f"{lesion}/reveal", None),
        ("POST", f"{lesion}/readings", {"birads": "3"}),
        ("POST", f"{lesion}/pathology", {"result": "benign"}),
        ("PATCH", lesion, {"clock": 1}),
        ("DELETE", lesion, None),
    ]:
        assert radiologist.request(method, url, json=body).status_code == 404, url
    assert admin.get(case).json() == before
    assert admin.get("/api/v1/cases").json()["items"] == []
