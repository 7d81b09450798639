import json
import re

import cv2
import pytest
import tomlkit
from typer.testing import CliRunner

from sonopinion.cli import evaluate, train
from sonopinion.errors import InvalidInputError
from tests.training.drawn import TINY_GATE, drawn_table

SITES = ["Leeds", "<b>Lyon</b>"]


def run(command, *arguments):
    result = CliRunner().invoke(command.app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def evaluated(table, out, *options):
    run(evaluate, table, "--out", out, *options)
    return json.loads((out / "results.json").read_text()), (out / "report.html").read_text()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return drawn_table(tmp_path_factory.mktemp("evaluation"), patients=24, sites=SITES)


@pytest.fixture(scope="module")
def tiny(table):
    member = {
        "name": "tiny",
        "backbone": {"architecture": "cnn3", "size": 32, "depth": 2},
        "schedule": {"epochs": 6, "batch_size": 4, "learning_rate": 0.003},
    }
    recipe = {"name": "tiny", "calibration_folds": 2, "gate": TINY_GATE, "members": [member]}
    (table.parent / "tiny.toml").write_text(tomlkit.dumps(recipe))
    return ["--recipe", table.parent / "tiny.toml", "--work", table.parent / "work"]


@pytest.fixture(scope="module")
def bundle(table, tiny):
    run(train, table, "--out", table.parent / "bundle", *tiny)
    return table.parent / "bundle"


def test_cross_validation_scores_each_lesion_once_by_both_protocols(table, tiny, tmp_path):
    results, page = evaluated(table, tmp_path, *tiny, "--folds", 2)
    assert list(results["protocols"]) == ["k-fold", "leave-one-site-out"]
    for protocol in results["protocols"].values():
        assert sorted(int(score["lesion"]) for score in protocol["scores"]) == list(range(24))
        assert protocol["mean_site_auc"] > 0.95
    external = results["protocols"]["leave-one-site-out"]
    assert [score["held_out_with"] for score in external["scores"] if score["lesion"] == "0"] == [
        "Leeds"
    ]
    reader = external["readers"]["BI-RADS"]
    assert reader["unaided"]["specificity"]["value"] == 0.5
    assert reader["method_two"]["specificity"]["value"] == 1
    assert set(results["gap"]) == {"auc", "sensitivity", "specificity", "accuracy"}
    assert results["model"]["parameters"] == (27 + 1) * 32 + (288 + 1) * 64 + 65
    assert "random weights" in page and page.count("<svg") == 7
    assert "&lt;b&gt;Lyon" in page and "<b>" not in page


def test_a_bundles_worst_errors_are_shown_in_one_file(bundle, tmp_path):
    table = drawn_table(tmp_path / "new", patients=8, seed=1)
    table.write_text(table.read_text().replace(",40,40,0,0,0,", ",40,40,1,0,0,"))
    results, page = evaluated(table, tmp_path, "--bundle", bundle)
    assert results["protocols"]["test"]["pooled"]["confusion"] == {
        "tp": 4,
        "fp": 0,
        "fn": 1,
        "tn": 3,
    }
    assert results["gap"]["auc"]["internal"] > 0.95
    assert "row 2, 0.png" in page and "EGrad-CAM: benign" in page and "Ablation-CAM" in page
    assert set(re.findall(r'(?:src|href)="([a-z]*)', page)) == {"data"}


def test_a_bundle_is_not_tested_on_a_recompressed_training_image(table, bundle, tmp_path):
    other = drawn_table(tmp_path, patients=4, seed=1)
    seen = cv2.resize(cv2.imread(table.parent / "5.png"), (96, 96))
    (tmp_path / "1.png").write_bytes(cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, 70])[1])
    with pytest.raises(InvalidInputError, match=r"not be a test.* 1 of the table's 8 .* row 3"):
        evaluated(other, tmp_path / "out", "--bundle", bundle)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["classical-svm", "classical-adaboost"])
def test_the_classical_baseline_says_that_it_reads_masks(name, table, tmp_path):
    results, page = evaluated(table, tmp_path, "--recipe", name)
    assert results["protocols"]["leave-one-site-out"]["mean_site_auc"] == 1
    assert "drawn mask" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "cnn3", "--protocol", "leave-one-site-out"], "at least two sites"),
        (["--recipe", "cnn3", "--folds", "9"], "9 patients of each label"),
        (["--recipe", "cnn3", "--set", "schedule.epocs=1"], "epocs"),
        (["--recipe", "cnn3", "--set", "epochs"], "must be like"),
        (["--recipe", "cnn3", "--bundle", "models"], "either"),
    ],
)
def test_a_request_that_cannot_be_met_is_explained(options, cause, tmp_path):
    with pytest.raises(InvalidInputError, match=cause):
        evaluated(drawn_table(tmp_path, patients=4), tmp_path / "out", *options)
