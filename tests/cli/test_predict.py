import csv
import json

import cv2
import pytest
from typer.testing import CliRunner

from sonopinion.cli import models, predict
from sonopinion.engine.bundle import Bundle
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.pretrained import pretrained_file
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.sample import simulated_sample
from tests.imaging.dicoms import encoded, ultrasound

PLANES = simulated_sample()
FIRST, SECOND = (str(plane.box) for plane in PLANES)


@pytest.fixture
def run(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(Engine, "load", lambda bundle, device: engine)
    monkeypatch.chdir(tmp_path)
    for name, plane in zip("ab", PLANES, strict=True):
        cv2.imwrite(f"{name}.png", plane.frame.grey)
        dicom = ultrasound(plane.frame.grey, PatientID=name)
        (tmp_path / f"{name}.dcm").write_bytes(encoded(dicom))
    return lambda *words: CliRunner().invoke(predict.app, words, catch_exceptions=False).stdout


def test_a_table_gives_a_row_for_each_lesion_and_bad_rows_do_not_stop_it(run, engine, tmp_path):
    (tmp_path / "in.csv").write_text(
        "lesion,image,x,y,width,height,status\n"
        f"two,a.png,{FIRST},=1+1\n"
        f"lost,gone.png,{FIRST},\n"
        f"two,b.png,{SECOND},\n"
        "tiny,a.png,300,200,5,5,\n"
        "outside,a.png,600,0,100,100,\n"
        f"mixed,a.dcm,{FIRST},\nmixed,b.dcm,{SECOND},\n"
        f"one,a.dcm,{FIRST},\n"
    )
    run("in.csv", "--out", "out.csv")
    with (tmp_path / "out.csv").open() as file:
        rows = {row["lesion"]: row for row in csv.DictReader(file)}
    assert list(rows["two"])[:6] == [
        "lesion",
        "status",
        "probability",
        "category",
        "reason",
        "image",
    ]
    assert [(name, row["status"]) for name, row in rows.items()] == [
        ("two", "scored"),
        ("lost", "error"),
        ("tiny", "declined"),
        ("outside", "error"),
        ("mixed", "error"),
        ("one", "scored"),
    ]
    for name, planes in (("two", PLANES), ("one", PLANES[:1])):
        expected = engine.assess(planes).probability
        assert float(rows[name]["probability"]) == pytest.approx(expected, abs=1e-6)
    assert rows["two"]["input_status"] == "'=1+1"
    assert "gone.png" in rows["lost"]["reason"] and not rows["lost"]["probability"]
    assert "different patients" in rows["mixed"]["reason"]


def test_images_with_boxes_give_json(run, engine):
    opinion = json.loads(run("a.png", "b.png", "--box", FIRST, "--box", SECOND))
    assert opinion["probability"] == pytest.approx(engine.assess(PLANES).probability)
    assert json.loads(run("a.png", "--box", "0,0,5,5"))["probability"] is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.png"], "--box"),
        (["a.png", "b.png", "--box", FIRST], "2 boxes"),
        (["a.dcm", "b.dcm", "--box", FIRST, "--box", SECOND], "different patients"),
        (["a.png", "--box", FIRST, "--out", "a.png"], "overwrite"),
    ],
)
def test_a_mistake_is_explained(run, words, cause):
    with pytest.raises(InvalidInputError, match=cause):
        run(*words)


def test_pulled_backbones_serve_a_closed_network(tmp_path, monkeypatch):
    CliRunner().invoke(models.app, ["pull", str(tmp_path)], catch_exceptions=False)
    monkeypatch.setenv("SONOPINION_BACKBONES", str(tmp_path))
    for network in Bundle.open().networks.values():
        assert pretrained_file(network.branch.pretrained).is_relative_to(tmp_path)
