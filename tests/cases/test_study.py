import csv
import io
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image as Picture
from sqlalchemy import select

from sonopinion.cases.study import importing, reading
from sonopinion.cases.tables import Case, Image, Lesion, Plane
from sonopinion.database import now
from sonopinion.engine.bundle import image_digest
from sonopinion.errors import UnavailableError
from tests.service import client_for, on_both_databases, png
from tests.study_archive import HEADER, is_malignant, study_files, zipped


def create(admin, files, **fields):
    archive = {"archive": ("set.zip", files if isinstance(files, bytes) else zipped(files))}
    return admin.post("/api/v1/studies", files=archive, data={"name": "Trial", **fields})


def assign(admin, study, /, **experience):
    readers = [{"name": name, "experience": level} for name, level in experience.items()]
    return admin.put(f"{study}/readers", json={"readers": readers})


@pytest.fixture
def start(admin, radiologist, second_radiologist, jobs, fake_engine):
    """Import a study for both radiologists. The model is right about all but the first lesion."""
    assess = fake_engine.assess

    def knowing(planes):
        x = planes[0].box.x
        fake_engine.probability = 0.9 if is_malignant([x]) or x == 0 else 0.02
        fake_engine.decline = "Too small." if x == 8 else None
        return assess(planes)

    def started(count=4, **fields):
        response = create(admin, study_files(count), **fields)
        assert response.status_code == 202, response.text
        study = f"/api/v1/studies/{response.json()['id']}"
        assign(admin, study, reader1="experienced", reader2="less experienced")
        jobs.run_due()
        return study

    fake_engine.assess = knowing
    return started


def call(client, study, turn, birads):
    answer = {"lesion": turn["lesion"], "stage": turn["stage"], "birads": birads}
    return client.post(f"{study}/calls", json=answer)


def read_on(client, study, choose=lambda turn: "4A"):
    """Read for as long as the study lets one, and give every turn."""
    turns = [client.get(f"{study}/turn").json()]
    while turns[-1]["lesion"]:
        turns.append(call(client, study, turns[-1], choose(turns[-1])).json())
    return turns


def order(turns, stage):
    return [turn["planes"][0]["box"][0] for turn in turns if turn["stage"] == stage]


def stored_files(settings):
    return [path for path in (settings.data_dir / "images").rglob("*") if path.is_file()]


@on_both_databases
def test_a_study_from_import_to_its_tables(start, admin, radiologist, second_radiologist):
    study = start(9)

    def perfect(turn):
        return "5" if is_malignant(turn["planes"][0]["box"]) else "2"

    def obedient(turn):
        return turn["opinion"]["category"] if turn["opinion"] else "4A"

    turns = read_on(radiologist, study, perfect)
    assert [turn["stage"] for turn in turns] == ["unaided", "aided"] * 8 + ["done"]
    assert turns[1]["own_call"] == perfect(turns[0])
    read_on(second_radiologist, study, obedient)

    results = admin.get(f"{study}/results").json()
    assert (results["declined"], results["in_training"]) == (1, 0)
    assert results["model"]["confusion"] == {"tp": 4, "fp": 1, "fn": 0, "tn": 3}
    assert results["original"]["unaided"]["performance"]["auc"]["value"] == 1
    first, second = (reader["comparison"] for reader in results["readers"])
    assert first["unaided"]["performance"]["accuracy"]["value"] == 1
    assert second["unaided"]["performance"]["specificity"]["value"] == 0
    assert second["method_one"]["performance"]["specificity"]["value"] == 0.75
    assert second["method_two"]["performance"]["specificity"]["value"] == 0.75
    assert second["method_two"]["p"]["specificity"] == 0.25  # McNemar, three pairs to none
    everyone, experienced, _ = results["groups"]
    assert everyone["comparison"]["unaided"]["performance"]["specificity"]["value"] == 0.5
    assert everyone["comparison"]["unaided"]["performance"]["patients"] == 8
    assert experienced["comparison"] == first

    rows = list(csv.DictReader(io.StringIO(admin.get(f"{study}/readings.csv").text)))
    assert len(rows) == 16
    assert all(row["lesion"].startswith(row["label"]) for row in rows)
    page = admin.get(study.removeprefix("/api/v1")).text
    assert "Too few lesions" in page
    assert "Incomplete" not in page


def test_after_a_gap_the_aided_round_is_shuffled_afresh(
    start, radiologist, second_radiologist, monkeypatch
):
    study = start(14, gap_days=14)
    *first_round, waiting = read_on(radiologist, study)
    assert waiting["stage"] == "waiting"
    assert all(turn["opinion"] is None for turn in first_round)
    assert call(radiologist, study, first_round[0] | {"stage": "aided"}, "3").status_code == 409

    monkeypatch.setattr(reading, "now", lambda: now() + timedelta(days=13.9))
    assert radiologist.get(f"{study}/turn").json()["stage"] == "waiting"
    monkeypatch.setattr(reading, "now", lambda: now() + timedelta(days=14))
    *second_round, done = read_on(radiologist, study)
    assert done["stage"] == "done"
    assert all(turn["opinion"] and turn["own_call"] is None for turn in second_round)

    anothers = order(read_on(second_radiologist, study), "unaided")
    orders = [order(first_round, "unaided"), order(second_round, "aided"), anothers]
    assert sorted(orders[0]) == sorted(orders[1]) == sorted(orders[2])
    assert len({tuple(each) for each in [*orders, sorted(anothers)]}) == 4


def test_no_route_gives_a_reader_the_truth_or_an_early_opinion(start, service, admin, radiologist):
    study = start()
    turn = radiologist.get(f"{study}/turn").json()
    frames = turn["planes"][0]["frames_url"]
    overlay = frames.replace("frames", "overlays/egrad-cam")
    assert radiologist.get(f"{frames}/0").headers["content-type"] == "image/png"
    assert radiologist.get(overlay).status_code == 404

    with service.database.read() as session:
        case, lesion, image, plane = (
            session.scalar(select(table.id)) for table in (Case, Lesion, Image, Plane)
        )
    for path in (
        *(f"cases/{case}", f"cases/{case}/report.pdf", f"cases/{case}/report.txt"),
        *(f"lesions/{lesion}", f"planes/{plane}/overlays/egrad-cam"),
        *(f"images/{image}/frames/0", f"images/{image}/original"),
    ):
        assert radiologist.get(f"/api/v1/{path}").status_code == 404, path
    for path in (f"{study}/results", f"{study}/readings.csv", study.removeprefix("/api/v1")):
        assert radiologist.get(path).status_code == 403
    for client in (radiologist, admin):
        assert client.get("/api/v1/cases").json()["items"] == []
        assert client.get("/api/v1/audit").json()["counts"]["lesions"] == 0

    aided = call(radiologist, study, turn, "3")
    assert radiologist.get(overlay).status_code == 200
    assert overlay in [each["url"] for each in aided.json()["opinion"]["overlays"]]
    told = aided.text + str(turn) + radiologist.get("/api/v1/studies").text
    assert not any(word in told for word in ("secret", "benign-", "malignant-", ".png", "reader2"))

    admin.post(f"{study}/close")
    assert radiologist.get(f"{study}/results").status_code == 200
    assert call(radiologist, study, aided.json(), "3").status_code == 409


def test_a_call_is_made_once_in_its_turn_by_an_assigned_reader(start, app, admin, radiologist):
    study = start()
    turn = radiologist.get(f"{study}/turn").json()
    assert call(radiologist, study, turn, "0").status_code == 422
    assert call(radiologist, study, turn | {"stage": "aided"}, "3").status_code == 409
    assert call(radiologist, study, turn, "3").status_code == 200
    assert call(radiologist, study, turn, "5").status_code == 409
    assert radiologist.get(f"{study}/turn").json()["own_call"] == "3"

    outsider = client_for(app, "outsider", "radiologist")
    assert outsider.get(f"{study}/turn").status_code == 404
    assert outsider.get("/api/v1/studies").json()["items"] == []
    assert "has begun" in assign(admin, study, reader2=None).json()["detail"]
    assert "not a radiologist" in assign(admin, study, reader1=None, admin=None).json()["detail"]

    former = client_for(app, "former", "admin")
    admin.patch(f"/api/v1/users/{former.caller.id}", json={"role": "radiologist"})
    assert "may have seen" in assign(admin, study, reader1=None, former=None).json()["detail"]
    assert "Incomplete" in admin.get(study.removeprefix("/api/v1")).text


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (b"not a ZIP", "send a ZIP"),
        ({"a.png": png()}, "no lesion table"),
        ({"a.csv": HEADER, "b.csv": HEADER}, "several tables"),
        ({"t.csv": HEADER, "../a.png": png()}, "leads out of the ZIP"),
        ({"t.csv": f"{HEADER}\n1,../a.png,1,1,50,50,p,benign,"}, "outside the table's folder"),
        ({"t.csv": f"{HEADER}\n1,{__file__},1,1,50,50,p,benign,"}, "outside the table's folder"),
        ({"t.csv": f"{HEADER}\n1,a.png,1,1,50,50,p,benign,"}, "row 2: a.png: no such file"),
        ({"t.csv": f"{HEADER}\n1,a.png,1,1,50,50,p,maybe,", "a.png": png()}, "row 2: label"),
        ({"t.csv": f"{HEADER}\n1,a.png,1,1,500,50,p,benign,", "a.png": png()}, "reaches outside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_and_nothing_is_stored(admin, settings, files, cause):
    response = create(admin, files)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert admin.get("/api/v1/studies").json()["items"] == []
    assert stored_files(settings) == []


@on_both_databases
def test_an_interrupted_import_resumes_and_erasure_leaves_nothing(
    admin, radiologist, jobs, fake_engine, settings, monkeypatch
):
    monkeypatch.setattr(importing, "_LESIONS_A_JOB", 1)
    assess = fake_engine.assess

    def failing_once(planes):
        if len(fake_engine.assessed) == 2:
            fake_engine.assess = assess
            raise UnavailableError("the store is unreachable")
        return assess(planes)

    fake_engine.assess = failing_once
    study = f"/api/v1/studies/{create(admin, study_files()).json()['id']}"
    assert "Only 0 of 4 lesions" in admin.get(study.removeprefix("/api/v1")).text
    assign(admin, study, reader1=None)
    jobs.run_due()
    assert admin.get(study).json()["imported"] == 2
    assert radiologist.get(f"{study}/turn").status_code == 409

    jobs.run_due(now() + timedelta(minutes=1))
    assert admin.get(study).json()["state"] == "open"
    assert len(fake_engine.assessed) == len(stored_files(settings)) == 4

    read_on(radiologist, study)
    assert admin.delete(study).status_code == 204
    assert admin.get(study).status_code == 404
    assert stored_files(settings) == []


def test_lesions_that_the_model_learned_from_are_pointed_out(start, admin, fake_engine):
    learned = {image_digest(np.asarray(Picture.open(io.BytesIO(png(1)))))}
    fake_engine.bundle = SimpleNamespace(training_images=lambda: learned)
    study = start()
    assert admin.get(study).json()["in_training"] == 1
    assert "trained on 1 of these 4" in admin.get(study.removeprefix("/api/v1")).text
