"""Grouped k-fold, leave-one-site-out, and the test of a finished bundle."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from rich.markup import escape
from rich.progress import Progress

from sonopinion.engine.bundle import Bundle
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.networks.branch import new_network
from sonopinion.errors import InvalidInputError
from sonopinion.training.classical.model import Classical
from sonopinion.training.datasets.fingerprints import recognised
from sonopinion.training.evaluation.cohort import Cohort, Lesion
from sonopinion.training.evaluation.verdicts import Verdict, judge
from sonopinion.training.examples import Examples
from sonopinion.training.recipe import Recipe
from sonopinion.training.release import make_bundle
from sonopinion.training.splits import Split, by_fold, by_site
from sonopinion.training.trainer import Trainer

Protocol = Literal["k-fold", "leave-one-site-out", "test"]
Plan = dict[Protocol, list[Split]]

_ENTROPY_SAMPLE = 20


@dataclass(frozen=True, slots=True)
class ModelFacts:
    """None where it isn't known or doesn't apply."""

    parameters: int | None = None
    bundle_megabytes: float | None = None
    training_seconds: float | None = None
    zero_entropy_share: float | None = None


@dataclass(frozen=True, slots=True)
class Evaluation:
    name: str
    verdicts: dict[Protocol, list[Verdict]]
    """The sternest protocol comes last."""
    facts: ModelFacts = ModelFacts()
    training_auc: float | None = None
    """A finished bundle's AUC on the held-out rows of its own training table."""
    notes: list[str] = field(default_factory=list)
    recipe: Recipe | None = None


def plan(examples: Examples, only: Protocol | None, folds: int, seed: int) -> Plan:
    """By default k-fold, and also leave-one-site-out where there are several sites."""
    sites = set(examples.sites.tolist())
    splits: Plan = {}
    if only in (None, "k-fold"):
        splits["k-fold"] = by_fold(examples, examples.all_rows, folds, seed)
    if only == "leave-one-site-out" or (only is None and len(sites) > 1):
        if len(sites) < 2 or "" in sites:
            raise InvalidInputError(
                "leave-one-site-out needs a site on every row, and at least two sites"
            )
        splits["leave-one-site-out"] = by_site(examples, examples.all_rows)
    return splits


def cross_validate(
    cohort: Cohort, trainer: Trainer, splits: Plan, progress: Progress, *, calibrate: bool
) -> Evaluation | None:
    """Each split's bundle is made as `train` makes one, and scored as the service would score.

    Under `torchrun`, only the first process gets the result.
    """
    bundles = {
        split: make_bundle(trainer, split.train, _folder(trainer, split), calibrate=calibrate)
        for some in splits.values()
        for split in some
    }
    if not trainer.hardware.leads:
        return None
    verdicts: dict[Protocol, list[Verdict]] = {protocol: [] for protocol in splits}
    for protocol, some in splits.items():
        for split in some:
            # Converting for a faster runtime would take longer than it saves on one fold.
            engine = Engine.load(
                bundles[split].folder, str(trainer.hardware.device), "pytorch-fp32"
            )
            lesions = cohort.lesions(split.test)
            verdicts[protocol] += _judge_all(engine, lesions, split.name, progress)
    seconds = sum(trainer.fit(member, split.train).seconds for member in trainer.recipe.members)
    notes = [
        f"Parameters, size, entropy and time are those of the bundle trained without {split.name}."
    ]
    if not all(branch.pretrained for m in engine.manifest.members for branch in m.branches):
        notes.append(
            "At least one backbone started from random weights: it isn't transfer learning."
        )
    if not calibrate:
        notes.append("The probabilities are the networks' own, without calibration.")
    facts = _facts(engine, lesions, seconds)
    return Evaluation(trainer.recipe.name, verdicts, facts, notes=notes, recipe=trainer.recipe)


def cross_validate_classical(cohort: Cohort, name: str, splits: Plan) -> Evaluation:
    classical = Classical(cohort.examples, name)
    verdicts: dict[Protocol, list[Verdict]] = {protocol: [] for protocol in splits}
    by_row = np.zeros(len(cohort.examples))
    for protocol, some in splits.items():
        for split in some:
            by_row[split.test] = classical.probabilities(split)
            verdicts[protocol] += [
                Verdict(lesion, split.name, float(by_row[lesion.rows].mean()))
                for lesion in cohort.lesions(split.test)
            ]
    note = (
        "This method reads each test lesion's drawn mask, which no network is given. Where masks "
        "were drawn with the diagnosis known, that flatters it."
    )
    return Evaluation(name, verdicts, notes=[note])


def evaluate_bundle(
    cohort: Cohort, folder: Path | None, device: str, progress: Progress
) -> Evaluation:
    _refuse_training_images(Bundle.open(folder), cohort)
    engine = Engine.load(folder, device)
    lesions = cohort.lesions(cohort.examples.all_rows)
    note = (
        "None of these images is one that the bundle was trained on. A bundle holds no patient "
        "identifiers, so it can't tell whether it has seen other images of these patients."
    )
    return Evaluation(
        engine.name,
        {"test": _judge_all(engine, lesions, "test", progress)},
        _facts(engine, lesions, None),
        engine.manifest.training.auc,
        [note],
    )


def _refuse_training_images(bundle: Bundle, cohort: Cohort) -> None:
    greys = (item.plane.frame.grey for item in cohort.examples.items)
    matches = recognised(greys, bundle.training_images())
    seen = [row for row, match in zip(cohort.table_rows, matches, strict=True) if match]
    if seen:
        raise InvalidInputError(
            f"this would not be a test: {bundle.name} was trained on {len(seen)} of the table's "
            f"{len(matches)} images or on copies of them, such as row {seen[0].number}. "
            "Remove those patients, or cross-validate the recipe with --recipe"
        )


def _folder(trainer: Trainer, split: Split) -> Path:
    """Named by what it depends on, so that evaluations which share `work` don't collide."""
    causes = f"{trainer.examples.digest} {trainer.recipe.model_dump_json()} {split.train.tolist()}"
    return trainer.work / "bundles" / hashlib.sha256(causes.encode()).hexdigest()[:20]


def _judge_all(
    engine: Engine, lesions: Sequence[Lesion], name: str, progress: Progress
) -> list[Verdict]:
    description = escape(f"scoring {name}")
    return list(progress.track(judge(engine, lesions, name), len(lesions), description=description))


def _facts(engine: Engine, lesions: Sequence[Lesion], seconds: float | None) -> ModelFacts:
    bundle, members = engine.bundle, engine.manifest.members
    backbones = (new_network(branch) for member in members for branch in member.branches)
    heads = (bundle.head(member).tensors() for member in members)
    sample = lesions[:: max(len(lesions) // _ENTROPY_SAMPLE, 1)]
    return ModelFacts(
        parameters=sum(weight.numel() for network in backbones for weight in network.parameters())
        + sum(weight.size for head in heads for weight in head.values()),
        bundle_megabytes=sum(
            (bundle.folder / name).stat().st_size for name in bundle.manifest.checksums
        )
        / 1e6,
        training_seconds=seconds,
        zero_entropy_share=float(
            np.mean([engine.map_entropies(each.planes[0]) == 0 for each in sample])
        ),
    )
