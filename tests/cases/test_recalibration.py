from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from sonopinion.cases.recalibration import fitting
from sonopinion.cases.recalibration.fitting import Setting, refit
from sonopinion.cases.recalibration.population import SiteLesions
from sonopinion.engine.advice import Thresholds
from sonopinion.engine.calibration import fit_calibration
from sonopinion.engine.manifest import Calibration
from sonopinion.errors import ConflictError, InvalidInputError

PRESENT = Setting(Calibration(), Thresholds(rule_out=0.05, suspicious=0.3))
PREVALENCE = 0.1
SCORES = np.array([-1.0, 0, 1, 2, 3])
# Scores are normal, two apart, so their true logit is linear.
TRUE_RISK = expit(2 * SCORES - 2 + np.log(PREVALENCE / (1 - PREVALENCE)))


def site(count=20_000, *, separation=2, reported=1.0, read=True):
    """Radiologists send 85% of cancers and 15% of benign lesions to biopsy, by their own eye."""
    random = np.random.default_rng(1)
    malignant = random.random(count) < PREVALENCE
    sent = random.random(count) < np.where(malignant, 0.85, 0.15)
    confirmed = sent & (random.random(count) < reported)
    return SiteLesions(
        patient=np.arange(count),
        score=random.normal(separation * malignant, 1),
        confirmed=confirmed,
        malignant=malignant & confirmed,
        sampled=confirmed,
        pending=sent & ~confirmed & read,
        stands_in=confirmed & read,
        followed=~sent & read,
    )


def worst_error(calibration):
    return np.abs([calibration.probability(score) for score in SCORES] - TRUE_RISK).max()


@pytest.mark.parametrize("reported", [1, 0.5])
def test_readings_undo_the_bias_of_confirming_only_biopsies(reported):
    lesions = site(reported=reported)
    confirmed = lesions.where(lesions.confirmed)
    assert worst_error(fit_calibration(confirmed.score, confirmed.malignant)) > 0.3

    result = refit(lesions, PRESENT)
    assert worst_error(result.setting.calibration) < 0.04
    assert result.prevalence == pytest.approx(PREVALENCE, abs=0.01)
    assert result.after.brier < result.before.brier
    assert result.after.cancers_suspicious.rate.value == pytest.approx(0.9, abs=0.01)
    assert result.after.cancers_ruled_out.rate.value == pytest.approx(0.02, abs=0.005)
    assert result.objection() is None


def test_without_readings_the_prevalence_must_be_given():
    lesions = site(read=False)
    with pytest.raises(ConflictError, match="--prevalence"):
        refit(lesions, PRESENT)
    with pytest.raises(InvalidInputError, match="fraction"):
        refit(lesions, PRESENT, prevalence=10)
    assert worst_error(refit(lesions, PRESENT, prevalence=PREVALENCE).setting.calibration) < 0.04


def test_too_few_patients_are_refused_however_many_lesions_they_have():
    lesions = site(2000)
    with pytest.raises(ConflictError, match="too few confirmed cases"):
        refit(replace(lesions, patient=lesions.patient % 49), PRESENT)


def test_scores_that_say_nothing_are_objected_to():
    assert "too poorly" in refit(site(2000, separation=0), PRESENT).objection()


def test_a_refit_that_fails_on_held_out_patients_is_objected_to(monkeypatch):
    monkeypatch.setattr(fitting, "fit_calibration", lambda *_: Calibration(intercept=3))
    assert "worse" in refit(site(2000), PRESENT).objection()
    monkeypatch.undo()
    monkeypatch.setattr(
        fitting, "fit_thresholds", lambda *_: Thresholds(rule_out=0.5, suspicious=1)
    )
    assert "rules out too many" in refit(site(2000), PRESENT).objection()


def test_no_patient_is_both_fitted_on_and_held_out(monkeypatch):
    lesions = site(3000)
    lesions = replace(lesions, patient=lesions.patient // 3)
    fitted, fit = [], fitting._fit

    def noting(some, prevalence):
        fitted.append(np.bincount(some.patient, minlength=1000))
        return fit(some, prevalence)

    monkeypatch.setattr(fitting, "_fit", noting)
    refit(lesions, PRESENT)
    folds = np.array(fitted[: fitting.FOLDS])
    assert set(folds.flat) == {0, 3}
    assert ((folds == 0).sum(axis=0) == 1).all()
