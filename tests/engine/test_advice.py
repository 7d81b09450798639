import numpy as np
import pytest

from sonopinion.engine.advice import Thresholds, advise, disagree, suggested_step
from sonopinion.engine.calibration import fit_calibration, fit_thresholds

THRESHOLDS = Thresholds(rule_out=0.04, suspicious=0.2)


@pytest.mark.parametrize(
    ("probability", "uncertain", "advice"),
    [
        (0.0, False, ("probably benign", "3")),
        (0.039, False, ("probably benign", "3")),
        (0.01, True, ("indeterminate", "4A")),
        (0.1, False, ("indeterminate", "4A")),
        (0.11, False, ("indeterminate", "4B")),
        (0.5, False, ("suspicious", "4B")),
        (0.94, True, ("suspicious", "4C")),
        (0.95, False, ("suspicious", "5")),
    ],
)
def test_the_rule(probability, uncertain, advice):
    assert advise(probability, THRESHOLDS, uncertain=uncertain) == advice


def test_only_two_kinds_of_step_are_suggested():
    steps = {
        (call, birads): step
        for call in ("probably benign", "indeterminate", "suspicious")
        for birads in ("0", "1", "2", "3", "4A", "4B", "4C", "5", "6")
        if (step := suggested_step(call, birads))
    }
    assert steps == {
        ("probably benign", "4A"): "3",
        ("suspicious", "2"): "4A",
        ("suspicious", "3"): "4A",
    }


def test_one_suspicious_plane_stops_another_from_ruling_out():
    assert disagree([0.002, 0.21], THRESHOLDS, 0.4)
    assert disagree([0.3, 0.8], THRESHOLDS, 0.4)
    assert not disagree([0.05, 0.3], THRESHOLDS, 0.4)


def test_calibration_recovers_the_true_line():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, 20_000)
    labels = rng.random(20_000) < 1 / (1 + np.exp(1 - 0.7 * scores))
    fitted = fit_calibration(scores, labels)
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.7, -1), abs=0.05)


def test_a_few_separated_cases_give_no_certainty_and_rule_nothing_out():
    scores, labels = [-3, -2, -1, 1, 2, 3], [0, 0, 0, 1, 1, 1]
    assert fit_calibration(scores, labels).probability(3) < 0.95
    assert fit_thresholds([0.1, 0.2, 0.3, 0.7, 0.8, 0.9], labels).rule_out == 0


def test_thresholds_keep_their_promises_for_new_cancers():
    rng = np.random.default_rng(0)
    fits = [fit_thresholds(rng.random(199), np.ones(199)) for _ in range(2000)]
    assert np.mean([fit.rule_out for fit in fits]) == pytest.approx(0.02, abs=0.001)
    assert np.mean([fit.suspicious for fit in fits]) == pytest.approx(0.1, abs=0.002)
