"""The refit, and its check on patients that it wasn't fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sonopinion.cases.audit.share import Share, share
from sonopinion.cases.recalibration.population import Population, SiteLesions, population
from sonopinion.engine.advice import Thresholds
from sonopinion.engine.calibration import (
    RULE_OUT_MISSES,
    SUSPICIOUS_SENSITIVITY,
    fit_calibration,
    fit_thresholds,
)
from sonopinion.engine.manifest import Calibration
from sonopinion.errors import ConflictError, InvalidInputError
from sonopinion.stats.columns import Codes, Floats
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.roc import auc

FEWEST_PATIENTS = 50
"""Of each class. Fewer cancers can't support a threshold that is to miss one in fifty."""
MOST_UNKNOWN = 0.2
FOLDS = 5
_LOWEST_AUC = 0.6
_BRIER_SLACK = 0.005  # a refit of a bundle that already fits is worse by this much, by chance


@dataclass(frozen=True, slots=True)
class Setting:
    calibration: Calibration
    thresholds: Thresholds

    def advice(self, scores: Floats) -> Floats:
        """Three rows: the probability, and whether it is below one threshold or above the other."""
        probability = expit(self.calibration.slope * scores + self.calibration.intercept)
        rule_out, suspicious = self.thresholds.rule_out, self.thresholds.suspicious
        return np.stack([probability, probability < rule_out, probability > suspicious])


@dataclass(frozen=True, slots=True)
class Check:
    brier: float
    """Over the whole population, as is the mean probability."""
    mean_probability: float
    cancers_suspicious: Share
    """Of the confirmed lesions, as are the two below."""
    cancers_ruled_out: Share
    benign_ruled_out: Share


@dataclass(frozen=True, slots=True)
class Refit:
    setting: Setting
    prevalence: float
    auc: Estimate
    before: Check
    after: Check
    """Each lesion judged by a fit that left out its patient."""

    def objection(self) -> str | None:
        """Why this refit mustn't be used."""
        if (self.auc.low or 0) < _LOWEST_AUC:
            return (
                f"the scores separate this site's lesions too poorly (AUC {self.auc.as_decimal()}),"
                " which no calibration can mend"
            )
        if self.after.brier > self.before.brier + _BRIER_SLACK:
            return "on held-out patients, the refit's probabilities are worse than the present ones"
        if (self.after.cancers_ruled_out.rate.low or 0) > RULE_OUT_MISSES:
            return "on held-out patients, the refit rules out too many cancers"
        if (self.after.cancers_suspicious.rate.high or 1) < SUSPICIOUS_SENSITIVITY:
            return "on held-out patients, the refit calls too few cancers suspicious"
        return None


def refit(lesions: SiteLesions, present: Setting, *, prevalence: float | None = None) -> Refit:
    _require_enough(lesions, prevalence)
    fold = _folds(lesions)
    held_out = np.empty((3, len(fold)))
    for number in range(FOLDS):
        fitted = _fit(lesions.where(fold != number), prevalence)
        held_out[:, fold == number] = fitted.advice(lesions.score[fold == number])
    whole, confirmed = population(lesions, prevalence), lesions.where(lesions.confirmed)
    return Refit(
        setting=_fit(lesions, prevalence),
        prevalence=whole.prevalence,
        auc=auc(confirmed.malignant, confirmed.score),
        before=_check(lesions, whole, present.advice(lesions.score)),
        after=_check(lesions, whole, held_out),
    )


def _require_enough(lesions: SiteLesions, prevalence: float | None) -> None:
    if prevalence is not None and not 0 < prevalence < 1:
        raise InvalidInputError("the prevalence is a fraction between 0 and 1, such as 0.15")
    malignant = len(np.unique(lesions.patient[lesions.malignant]))
    benign = len(np.unique(lesions.patient[lesions.confirmed & ~lesions.malignant]))
    if min(malignant, benign) < FEWEST_PATIENTS:
        raise ConflictError(
            f"too few confirmed cases: {malignant} patients with a malignant lesion and {benign} "
            f"with a benign one were scored by these networks, and {FEWEST_PATIENTS} of each are "
            "needed"
        )
    if prevalence is None and lesions.unknown.mean() > MOST_UNKNOWN:
        raise ConflictError(
            f"{lesions.unknown.sum()} of {len(lesions.score)} lesions have neither an outcome nor "
            "a signed reading that says what to expect of them, and the confirmed ones are "
            "probably malignant more often. Record their outcomes or readings, or give the "
            "share of all scored lesions that is malignant with --prevalence"
        )


def _folds(lesions: SiteLesions) -> Codes:
    """Patients are dealt out in turn, those with cancer first, so that each fold has its share."""
    _, patient = np.unique(lesions.patient, return_inverse=True)
    has_cancer = np.bincount(patient, lesions.malignant) > 0
    has_outcome = np.bincount(patient, lesions.confirmed) > 0
    shuffled = np.random.default_rng(0).permutation(len(has_cancer))
    place = np.argsort(np.lexsort([shuffled, ~has_outcome, ~has_cancer]))
    return place[patient] % FOLDS


def _fit(lesions: SiteLesions, prevalence: float | None) -> Setting:
    rows = population(lesions, prevalence)
    calibration = fit_calibration(lesions.score[rows.lesion], rows.malignant, rows.weight)
    confirmed = lesions.where(lesions.confirmed)
    probabilities = [calibration.probability(score) for score in confirmed.score]
    return Setting(calibration, fit_thresholds(probabilities, confirmed.malignant))


def _check(lesions: SiteLesions, rows: Population, advice: Floats) -> Check:
    probability = advice[0, rows.lesion]
    ruled_out, suspicious = advice[1:].astype(bool)
    return Check(
        brier=float(np.average((probability - rows.malignant) ** 2, weights=rows.weight)),
        mean_probability=float(np.average(probability, weights=rows.weight)),
        cancers_suspicious=share(suspicious, of=lesions.malignant),
        cancers_ruled_out=share(ruled_out, of=lesions.malignant),
        benign_ruled_out=share(ruled_out, of=lesions.confirmed & ~lesions.malignant),
    )
