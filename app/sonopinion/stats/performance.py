"""How well one reader's or model's scores tell malignant from benign."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.stats.bootstrap import resampled_totals, totals_by_patient, widened
from sonopinion.stats.columns import Codes, Flags, Patients, repeated_patients, truth_and_score
from sonopinion.stats.confusion import Confusion
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.roc import ONE_CLASS, Ranking, separated

RATES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")
MEASURES = ("auc", *RATES)
MEASURE_TITLES = dict(
    zip(MEASURES, ("AUC", "Sensitivity", "Specificity", "PPV", "NPV", "Accuracy"), strict=True)
)


@dataclass(frozen=True, slots=True)
class Performance:
    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate
    confusion: Confusion
    threshold: float
    patients: int

    @property
    def lesions(self) -> int:
        return self.confusion.malignant + self.confusion.benign

    @property
    def bootstrapped(self) -> bool:
        return self.patients < self.lesions

    @property
    def f1(self) -> float | None:
        return self.confusion.f1

    @property
    def mcc(self) -> float | None:
        return self.confusion.mcc

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name).as_json() for name in MEASURES} | {
            "f1": self.f1,
            "mcc": self.mcc,
            "threshold": self.threshold,
            "confusion": asdict(self.confusion),
            "lesions": self.lesions,
            "patients": self.patients,
            "intervals": "bootstrap over patients" if self.bootstrapped else "independent lesions",
        }


def performance(
    truth: ArrayLike, score: ArrayLike, *, threshold: float = 0.5, patients: Patients = None
) -> Performance:
    """A score at or above the threshold is a positive call.

    If any patient has several rows, the intervals come from a seeded bootstrap over patients.
    """
    labels, scores = truth_and_score(truth, score)
    positive = scores >= threshold
    ranking = Ranking.of(labels, scores)
    confusion = Confusion.of(labels, positive)
    independent = Performance(
        auc=ranking.auc() if ranking else ONE_CLASS,
        **{name: getattr(confusion, name) for name in RATES},
        confusion=confusion,
        threshold=threshold,
        patients=len(labels),
    )
    numbers = repeated_patients(patients, len(labels))
    if numbers is None:
        return independent
    return _over_patients(independent, labels, positive, ranking, numbers)


def _over_patients(
    independent: Performance,
    truth: Flags,
    positive: Flags,
    ranking: Ranking | None,
    patients: Codes,
) -> Performance:
    wins = ranking.wins() if ranking else np.zeros(len(truth))
    cells = [truth & positive, ~truth & positive, truth & ~positive, ~truth & ~positive]
    by_patient = totals_by_patient(np.stack([*cells, wins * truth, wins * ~truth]), patients)
    tp, fp, fn, tn, malignant_wins, benign_wins = resampled_totals(by_patient)
    observed = independent.confusion
    with np.errstate(divide="ignore", invalid="ignore"):
        # Resampling DeLong's placements gives each resample's AUC to first order, with no sorting.
        malignant_placement = malignant_wins / (tp + fn) / observed.benign
        benign_placement = benign_wins / (tn + fp) / observed.malignant
        resamples = {
            "auc": malignant_placement + benign_placement - (independent.auc.value or 0),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "accuracy": (tp + tn) / (tp + fp + fn + tn),
        }
    estimates = {name: widened(getattr(independent, name), resamples[name]) for name in MEASURES}

    # A perfect figure is perfect in every resample, so its interval counts patients instead.
    heads = Confusion(*np.count_nonzero(by_patient[:4], axis=1).tolist())
    for name in RATES:
        if estimates[name].value in (0, 1):
            estimates[name] = getattr(heads, name)
    if ranking and ranking.area() in (0, 1):
        fewer = min(len(np.unique(patients[truth])), len(np.unique(patients[~truth])))
        estimates["auc"] = separated(ranking.area(), fewer)
    return Performance(
        **estimates,
        confusion=observed,
        threshold=independent.threshold,
        patients=by_patient.shape[1],
    )
