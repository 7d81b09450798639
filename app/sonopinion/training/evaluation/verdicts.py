"""What a model said of each held-out lesion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sonopinion.engine.advice import Thresholds, advise
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.opinion import Call, Declined, PlaneFinding
from sonopinion.training.evaluation.cohort import Lesion

UNCALIBRATED = Thresholds(rule_out=0, suspicious=0.5)


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    lesion: Lesion
    part: str
    """The fold or site that it was held out with."""
    probability: float
    call: Call | None = None
    """None from a model that has no thresholds of its own."""
    declined: bool = False
    findings: tuple[PlaneFinding, ...] = ()

    @property
    def label(self) -> int:
        return self.lesion.label

    @property
    def misclassified(self) -> bool:
        return (self.probability >= 0.5) != self.label


def judge(engine: Engine, lesions: Sequence[Lesion], part: str) -> Iterator[Verdict]:
    """A declined lesion counts with its raw score, so that declining can't improve a figure."""
    manifest = engine.manifest
    has_thresholds = manifest.thresholds != UNCALIBRATED
    for lesion in lesions:
        opinion = engine.assess(lesion.planes)
        if isinstance(opinion, Declined):
            probability = manifest.calibration.probability(engine.score(lesion.planes))
            call, _ = advise(probability, manifest.thresholds, uncertain=True)
            findings: tuple[PlaneFinding, ...] = ()
        else:
            probability, call, findings = opinion.probability, opinion.call, opinion.planes
        declined = isinstance(opinion, Declined)
        yield Verdict(
            lesion, part, probability, call if has_thresholds else None, declined, findings
        )


def columns(verdicts: Sequence[Verdict]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, probabilities and patient groups."""
    return (
        np.array([verdict.label for verdict in verdicts]),
        np.array([verdict.probability for verdict in verdicts]),
        np.array([verdict.lesion.group for verdict in verdicts]),
    )
