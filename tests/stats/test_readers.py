import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, cohen_kappa_score
from statsmodels.stats import inter_rater

from sonopinion.errors import InvalidInputError
from sonopinion.stats.agreement import cohen_kappa, fleiss_kappa
from sonopinion.stats.readers import assistance, birads_scores, method_one
from sonopinion.stats.reliability import reliability

SCALE = ["1", "2", "3", "4A", "4B", "4C", "5"]


@pytest.mark.parametrize(
    ("probability", "expected"),
    [(0.9, ["1", "3", "4A", "4B", "4C", "5", "5"]), (0.1, ["1", "2", "2", "3", "4A", "4B", "4C"])],
)
def test_method_one_moves_one_step(probability, expected):
    moved = method_one(birads_scores(SCALE), [probability] * 7)
    assert moved.tolist() == birads_scores(expected).tolist()


def test_an_incomplete_reading_has_no_score():
    with pytest.raises(InvalidInputError, match="BI-RADS '0'"):
        birads_scores(["0"])


def test_both_methods_are_tested_against_the_unaided_readings():
    truth = [0] * 10 + [1] * 4
    unaided = birads_scores(["4A"] * 8 + ["3"] * 2 + ["5"] * 4)
    aided = birads_scores(["4A"] * 3 + ["3"] * 7 + ["5"] * 4)
    result = assistance(truth, [0.1] * 10 + [0.9] * 4, unaided, aided)
    assert result.unaided.performance.specificity.value == 0.2
    assert result.method_one.performance.specificity.value == 1
    assert result.method_one.p.specificity == 2 / 2**8
    assert result.method_two.performance.specificity.value == 0.7
    assert result.method_two.p.specificity == 2 / 2**5


def test_kappas_match_other_libraries():
    random = np.random.default_rng(0)
    ratings = (random.integers(4, size=(80, 1)) + (random.random((80, 3)) < 0.3)) % 4
    cohen = cohen_kappa(ratings[:, 0], ratings[:, 1])
    assert cohen.value == pytest.approx(cohen_kappa_score(ratings[:, 0], ratings[:, 1]))
    assert cohen.low < cohen.value < cohen.high
    counts, _ = inter_rater.aggregate_raters(ratings)
    assert fleiss_kappa(ratings).value == pytest.approx(inter_rater.fleiss_kappa(counts))


def test_undefined_kappas_say_why():
    assert "two categories" in cohen_kappa("aaa", "aaa").note
    assert "two categories" in cohen_kappa([], []).note
    assert "two categories" in fleiss_kappa(["aa", "aaa"]).note
    assert "two readers" in fleiss_kappa(["a", "b"]).note


def test_calibration_error_weighs_each_bin_by_its_lesions():
    truth, probability = [0, 0, 0, 1, 1], [0.05, 0.05, 0.05, 0.05, 1.0]
    result = reliability(truth, probability)
    assert result.calibration_error == pytest.approx(0.8 * 0.2)
    assert result.brier == pytest.approx(brier_score_loss(truth, probability))
    assert [one.lesions for one in result.bins] == [4, 1]
