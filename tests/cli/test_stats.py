import json

import pytest
from typer.testing import CliRunner

from sonopinion.cli.stats import app
from sonopinion.errors import InvalidInputError


@pytest.fixture
def stats(tmp_path):
    def run(text, *options):
        table = tmp_path / "scores.csv"
        table.write_text(text)
        arguments = [str(table), "--truth", "truth", "--score", "score", *options]
        output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        return json.loads(output) if "--json" in options else output

    return run


CLEAN = "truth,score\nbenign,0.1\nbenign,0.6\nbenign,0.2\nmalignant,0.5\nmalignant,0.9\n"


def test_json_has_the_published_shape(stats):
    result = stats(CLEAN, "--json")
    for name in ("auc", "sensitivity", "specificity", "ppv", "npv", "accuracy"):
        assert list(result[name]) == ["value", "low", "high"]
    assert result["auc"]["value"] == pytest.approx(5 / 6)
    assert (result["f1"], result["mcc"]) == pytest.approx((0.8, 2 / 3))
    assert stats(CLEAN, "--json", "--threshold", "0.7")["sensitivity"]["value"] == 0.5


def test_a_spreadsheets_table_gives_the_same_result(stats):
    saved = "Audit\n\nTruth;Score\n0;0,1\n0;0,6\n\n0;0,2\n1;0,5\n1;0,9\n"
    assert stats(saved) == stats(CLEAN)


def test_rows_without_an_outcome_or_a_score_are_counted(stats):
    result = stats(CLEAN + "high-risk,0.4\n,0.3\nbenign,\n", "--json")
    assert result["lesions"] == 5
    assert result["left_out"] == {"no benign or malignant outcome": 2, "no score": 1}


def test_birads_is_positive_from_4a(stats):
    table = "truth,score\n0,2\n0,3\n0,4a\n1,BI-RADS 4B\n1,5\n1,6\n"
    assert stats(table, "--json")["confusion"] == {"tp": 2, "fp": 1, "fn": 0, "tn": 2}
    assert "TP 2, FN 0, TN 3, FP 0" in stats(table, "--threshold", "4b")


def test_scores_that_are_not_probabilities_get_no_guessed_threshold(stats):
    result = stats("truth,score\n0,10\n0,60\n1,50\n1,90\n", "--json")
    assert result["auc"]["value"] == 0.75
    assert result["specificity"]["value"] is None and "--threshold" in result["specificity"]["note"]


def test_a_patient_column_is_used_without_being_asked(stats):
    table = "truth,score,patient\n0,0.1,a\n0,0.6,a\n1,0.5,\n1,0.9,\n"
    assert "bootstrap over 3 patients" in stats(table)


@pytest.mark.parametrize(
    ("row", "cause"), [("bening,0.3", "row 7: truth 'bening'"), ("benign,high", "row 7: score")]
)
def test_a_bad_cell_is_named(stats, row, cause):
    with pytest.raises(InvalidInputError, match=cause):
        stats(CLEAN + row)
