import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from sonopinion.accounts.roles import Caller
from sonopinion.cases.intake import Upload, receive_image
from sonopinion.errors import InvalidInputError
from tests.cases.scans import dicom, stored_files
from tests.service import BOX, on_both_databases, png, post_case, upload


def pixels(response):
    return np.asarray(Image.open(io.BytesIO(response.content)))


@on_both_databases
def test_two_planes_give_one_lesion_with_its_opinion(integration):
    response = upload(integration, [png(1), png(2, 300, 200)], box=[BOX, "100,50,90,70"])
    case = response.json()
    (lesion,) = case["lesions"]
    opinion = lesion["opinion"]
    assert (response.status_code, lesion["readings"]) == (201, [])
    assert (opinion["status"], opinion["probability"], opinion["category"]) == (
        "scored",
        0.83,
        "4C",
    )
    assert opinion["members"][0] == {"name": "tight", "probability": 0.83}
    assert [(each["image"], each["method"]) for each in opinion["overlays"]] == [
        (0, "egrad-cam"),
        (0, "ablation-cam"),
        (1, "egrad-cam"),
        (1, "ablation-cam"),
    ]
    assert integration.get(response.headers["location"]).json() == case

    heat = pixels(integration.get(opinion["overlays"][2]["url"]))
    assert heat.shape == (200, 300)
    assert heat[85, 145] > 200 and not heat[:50].any() and not heat[:, :100].any()


def test_frames_and_originals_come_back_without_loss(integration):
    colour = np.random.default_rng(0).integers(0, 255, (150, 200, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(colour).save(file, "BMP")
    images = [("Müller; 1.bmp", file.getvalue()), dicom(frames=3)]
    picture, loop = post_case(integration, images, box=[])["images"]

    assert np.array_equal(pixels(integration.get(f"{picture['frames_url']}/0")), colour)
    frames = [integration.get(f"{loop['frames_url']}/{number}") for number in (0, 2, 3)]
    assert not np.array_equal(pixels(frames[0]), pixels(frames[1]))
    assert frames[2].status_code == 404
    assert integration.get(f"/api/v1/images/{picture['id']}/original").content == file.getvalue()


@pytest.mark.parametrize(
    ("images", "fields", "told"),
    [
        ([("notes.png", b"plain text")], {}, "notes.png"),
        ([("empty.png", b"")], {}, "empty.png: the file is empty"),
        ([("good.png", png()), ("cut.png", png()[:900])], {"box": []}, "cut.png"),
        ([("a.png", png())], {"box": "150,30,80,60"}, "a.png: box 150,30,80,60 reaches outside"),
        ([("a.png", png())], {"box": "10,10,0,60"}, "a.png: box 10,10,0,60 is empty"),
        ([("a.png", png())], {"box": "1,2,3"}, "a.png: box '1,2,3' must be four numbers"),
        ([("a.png", png())], {"box": "1e400,2,3,nan"}, "a.png: box"),
        ([("a.png", png()), ("b.png", png(1))], {"box": BOX}, "1 box(es) for 2 image(s): a.png, b"),
        ([png()], {"boxes": BOX}, "boxes: Extra inputs"),
        ([png()], {"lesions": "[{"}, "lesions: Invalid JSON"),
        ([png()], {"lesions": '[{"planes": [{"image": 1, "box": [1,1,9,9]}]}]'}, "no image 1"),
        ([png()], {"lesions": '[{"planes": [{"frame": 1, "box": [1,1,9,9]}]}]'}, "no frame 1"),
        ([png()], {"issuer": "North"}, "without a patient_id"),
        ([png()], {"patient_id": "a\0b"}, "NUL"),
        ([dicom("P1"), ("b.dcm", dicom("P2"))], {}, "b.dcm: it belongs to patient P2"),
        ([dicom("P1", issuer="North"), dicom("P1", issuer="South")], {}, "P1 of South"),
        ([("a.dcm", dicom("P1"))], {"patient_id": "P2"}, "a.dcm: it belongs to patient P1"),
        ([("a.dcm", dicom(accession="A1"))], {"accession": "A2"}, "a.dcm: its accession"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_stored(integration, settings, images, fields, told):
    response = upload(integration, images, **fields)
    assert response.status_code == 422
    assert response.headers["content-type"] == "application/problem+json"
    assert told in response.json()["detail"]
    assert integration.get("/api/v1/cases").json()["items"] == []
    assert stored_files(settings) == []


def test_a_file_name_without_its_file_is_explained(integration):
    response = integration.post("/api/v1/cases", data={"images": "scan.png", "box": BOX})
    assert "-F images=@FILE" in response.json()["detail"]


def test_the_patient_comes_from_the_dicom(integration):
    case = post_case(integration, [png(), dicom("P1", issuer="North", accession="A1")])
    assert case["patient"] == {"id": "P1", "issuer": "North", "name": "Test, Patient"}
    assert case["accession"] == "A1"
    more = [("images", ("other.dcm", dicom("P2")))]
    assert integration.post(f"/api/v1/cases/{case['id']}/images", files=more).status_code == 422


def test_several_lesions_with_frames_places_and_a_scale(integration, fake_engine):
    lesions = [
        {
            "planes": [{"image": 1, "frame": 2, "box": [10, 10, 50, 40], "mm_per_pixel": 0.1}],
            "side": "Left",
            "clock": 2,
            "distance_cm": 3.5,
        },
        {"planes": [{"box": BOX, "plane": "radial"}]},
        {"planes": [{"box": BOX}], "kind": "axillary-node"},
    ]
    case = post_case(integration, [png(), dicom(frames=3)], lesions=json.dumps(lesions))
    scaled, plain, node = case["lesions"]
    assert (scaled["side"], scaled["clock"], scaled["distance_cm"]) == ("left", 2, 3.5)
    assert scaled["opinion"]["planes"][0]["outline"]["diameter_mm"] == 5
    assert plain["opinion"]["planes"][0]["outline"]["diameter_mm"] is None
    assert (node["opinion"]["status"], node["opinion"]["probability"]) == ("declined", None)
    assert "axillary node" in node["opinion"]["reason"]
    assert len(fake_engine.assessed) == 2


def test_a_zip_or_folder_waits_for_boxes(radiologist):
    files = {"b.dcm": dicom(number=1), "a.dcm": dicom(number=2), "Thumbs.db": b"not an image"}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    zipped = post_case(radiologist, [("s.zip", archive.getvalue())], box=[])
    folder = post_case(radiologist, sorted(files.items()), box=[], skip_non_images=True)
    assert [image["name"] for image in zipped["images"]] == ["s.zip/b.dcm", "s.zip/a.dcm"]
    assert [image["name"] for image in folder["images"]] == ["b.dcm", "a.dcm"]
    assert (zipped["state"], zipped["lesions"]) == ("needs-boxes", [])

    proposals = radiologist.get(f"{zipped['images'][1]['frames_url']}/0/proposals").json()
    planes = [{"image": 1, "box": proposals["proposals"][0]["box"]}]
    lesion = radiologist.post(f"/api/v1/cases/{zipped['id']}/lesions", json={"planes": planes})
    assert lesion.json()["opinion"]["planes"][0]["box"] == [50, 37, 100, 75]
    assert radiologist.get(f"/api/v1/cases/{zipped['id']}").json()["state"] == "unread"


def test_a_large_upload_goes_through_files(integration, monkeypatch, tmp_path):
    monkeypatch.setattr("sonopinion.web.api.forms._IN_MEMORY_BYTES", 40_000)
    monkeypatch.setattr("tempfile.tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    files = [png(1), dicom(frames=40), png(2)]
    for image, content in zip(post_case(integration, files)["images"], files, strict=True):
        assert integration.get(f"/api/v1/images/{image['id']}/original").content == content
    assert upload(integration, [*files, b"not an image"]).status_code == 422
    assert list(scratch.iterdir()) == []


def test_lesions_may_be_sent_as_a_file(integration):
    lesions = json.dumps([{"planes": [{"box": BOX}]}]).encode()
    response = integration.post("/api/v1/cases", files={"images": png(), "lesions": lesions})
    assert response.json()["lesions"][0]["planes"][0]["box"] == [40, 30, 80, 60]


def test_the_sample_is_marked_and_cannot_become_a_patients(admin):
    case = admin.post("/api/v1/cases/sample").json()
    assert case["simulated"] and len(case["lesions"][0]["planes"]) == 2
    move = admin.put(f"/api/v1/cases/{case['id']}/patient", json={"patient_id": "P1"})
    assert move.status_code == 409


@on_both_databases
def test_a_study_sent_twice_at_once_is_one_case(service, admin, settings, jobs):
    study = [dicom(number=number) for number in range(3)]

    def receive(content):
        return receive_image(service, by=Caller.system("PACS"), upload=Upload("x", content)).id

    with ThreadPoolExecutor(6) as pool:
        (case_id,) = set(pool.map(receive, study * 2))
    assert receive(dicom(number=0, frames=2)) == case_id
    with pytest.raises(InvalidInputError, match="patient P2"):
        receive(dicom("P2", number=9))
    jobs.run_due()
    assert len(admin.get(f"/api/v1/cases/{case_id}").json()["images"]) == 3
    assert len(stored_files(settings)) == 3


def test_late_images_join_a_case_that_was_moved(service, admin):
    pacs = Caller.system("PACS")
    case = receive_image(service, by=pacs, upload=Upload("x", dicom("P1")))
    admin.put(f"/api/v1/cases/{case.id}/patient", json={"patient_id": "P2", "reason": "Mix-up"})
    joined = receive_image(service, by=pacs, upload=Upload("x", dicom("P1", number=2)))
    assert (joined.id, joined.patient_id, joined.patient_name) == (case.id, "P2", None)


@on_both_databases
def test_a_repeated_key_makes_one_case(integration, admin, fake_engine):
    def send(client=integration, **fields):
        return upload(client, headers={"Idempotency-Key": "order-7"}, **fields)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: send(), range(4)))
    fake_engine.assessed.clear()
    assert {reply.text for reply in replies} == {send().text}
    assert fake_engine.assessed == []
    assert "another request" in send(box="1,1,50,50").json()["detail"]
    assert send(images=[png(5)]).status_code == 422
    assert len(admin.get("/api/v1/cases").json()["items"]) == 1
    assert send(admin).json()["id"] != replies[0].json()["id"]
