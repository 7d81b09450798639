"""From a recipe and rows of a table to a finished bundle."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sonopinion.engine import bundle
from sonopinion.engine.advice import Thresholds
from sonopinion.engine.calibration import fit_calibration, fit_thresholds
from sonopinion.engine.manifest import Calibration, Member, TrainingData
from sonopinion.imaging.frame import Floats
from sonopinion.stats.roc import auc
from sonopinion.training.datasets.fingerprints import fingerprint
from sonopinion.training.descriptors import fit_descriptors
from sonopinion.training.examples import Rows
from sonopinion.training.gate import fit_gate
from sonopinion.training.splits import Split, by_fold, by_site, sites_can_score_each_other
from sonopinion.training.trainer import Trainer

UNCERTAIN_SHARE = 0.15
LEAST_DISAGREEMENT = 0.25


def make_bundle(
    trainer: Trainer, rows: Rows, folder: Path, *, calibrate: bool = True
) -> bundle.Bundle:
    """Nothing in it depends on the label of any row outside `rows`.

    Without `calibrate` no inner folds are trained: the probability is the networks' own, as in
    the papers, and nothing is ruled out.
    """
    recipe, items = trainer.recipe, [trainer.examples.items[row] for row in rows]
    fields = _calibrated(trainer, rows) if calibrate else _uncalibrated(trainer, rows)
    fields["gate"], gate_weights = fit_gate(trainer, rows)
    files = {bundle.GATE: bundle.tensor_file(gate_weights)}
    for member in recipe.served:
        weights = trainer.fit(member, rows).weights
        files[bundle.member_file(member.name)] = bundle.tensor_file(weights)
    if recipe.finder:
        finder = trainer.fit(recipe.finder, rows)
        fields["finder"] = finder.branches[0]
        files[bundle.FINDER] = bundle.tensor_file(finder.weights)
    marks = [trainer.examples.image_digests[row] for row in rows]
    marks += [fingerprint(item.plane.frame.grey) for item in items]
    files[bundle.TRAINING_IMAGES] = bundle.digest_file(marks)
    if trainer.hardware.leads:
        bundle.write_bundle(folder, files, name=recipe.name, **fields)
    trainer.hardware.wait_for_all()
    return bundle.Bundle.open(folder)


def _calibrated(trainer: Trainer, rows: Rows) -> dict[str, Any]:
    """Sites that score each other imitate the shift that a new site meets."""
    examples, recipe = trainer.examples, trainer.recipe
    if sites_can_score_each_other(examples, rows):
        splits, source = by_site(examples, rows), "each site, left out in turn"
    else:
        splits = by_fold(examples, rows, recipe.calibration_folds, recipe.seed)
        source = f"{len(splits)} folds of whole patients"
    labels = examples.labels[rows]
    logits = _held_out_logits(trainer, splits)
    scores = np.average(logits, axis=0, weights=[member.weight for member in recipe.served])
    calibration = fit_calibration(scores[rows], labels)
    calibrations = [fit_calibration(each[rows], labels) for each in logits]
    votes = [_probabilities(c, each[rows]) for c, each in zip(calibrations, logits, strict=True)]
    spread = np.quantile(np.ptp(votes, axis=0), 1 - UNCERTAIN_SHARE)
    return {
        "members": _members(trainer, rows, calibrations),
        "calibration": calibration,
        "thresholds": fit_thresholds(_probabilities(calibration, scores[rows]), labels),
        "disagreement": max(spread, LEAST_DISAGREEMENT),
        "descriptors": fit_descriptors(trainer, splits, scores),
        "training": _training_data(trainer, rows, source, auc(labels, scores[rows]).value),
    }


def _uncalibrated(trainer: Trainer, rows: Rows) -> dict[str, Any]:
    return {
        "members": _members(trainer, rows, [Calibration()] * len(trainer.recipe.served)),
        "calibration": Calibration(),
        "thresholds": Thresholds(rule_out=0, suspicious=0.5),
        "disagreement": LEAST_DISAGREEMENT,
        "training": _training_data(trainer, rows, "nothing", None),
    }


def _held_out_logits(trainer: Trainer, splits: Sequence[Split]) -> Floats:
    """Members × examples, each from the fit that didn't see it."""
    members = trainer.recipe.served
    logits = np.full((len(members), len(trainer.examples)), np.nan, np.float32)
    for number, member in enumerate(members):
        for split in splits:
            logits[number, split.test] = trainer.fit(member, split.train).logits[split.test]
    return logits


def _probabilities(calibration: Calibration, scores: Floats) -> list[float]:
    return [calibration.probability(score) for score in scores.tolist()]


def _members(trainer: Trainer, rows: Rows, calibrations: Sequence[Calibration]) -> list[Member]:
    return [
        Member(
            branches=trainer.fit(member, rows).branches,
            calibration=calibration,
            **member.model_dump(include={"name", "head", "planes", "weight"}),
        )
        for member, calibration in zip(trainer.recipe.served, calibrations, strict=True)
    ]


def _training_data(
    trainer: Trainer, rows: Rows, calibrated_on: str, held_out_auc: float | None
) -> TrainingData:
    examples = trainer.examples
    return TrainingData(
        images=len(rows),
        malignant=int(examples.labels[rows].sum()),
        patients=len(set(examples.groups[rows])),
        sites=tuple(sorted(set(examples.sites[rows].tolist()) - {""})),
        calibrated_on=calibrated_on,
        auc=held_out_auc,
    )
