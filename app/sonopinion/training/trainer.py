"""Fits a recipe's members on any rows of one table, and remembers every fit."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from pydantic_core import to_jsonable_python
from rich.progress import Progress
from safetensors.numpy import load_file, save_file

from sonopinion import __version__
from sonopinion.engine.bundle import branch_prefix, member_tensors, part, prefixed
from sonopinion.engine.manifest import Backbone, Branch, Pretrained
from sonopinion.engine.networks.branch import BranchNetwork, new_network
from sonopinion.engine.networks.classifier import Classifier
from sonopinion.engine.networks.registry import architecture
from sonopinion.engine.pretrained import file_sha256, locate
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.frame import Floats
from sonopinion.training.examples import Examples, Rows
from sonopinion.training.hardware import Hardware
from sonopinion.training.loop import Loop
from sonopinion.training.recipe import MemberRecipe, Recipe
from sonopinion.training.views import PLAIN, View, ViewCache

_SCORING_BATCH = 16


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A trained member, and what it makes of the rows that it wasn't trained on."""

    branches: tuple[Branch, ...]
    weights: dict[str, Floats]
    logits: Floats
    """One for each row of the table; NaN for the training rows."""
    outlines: Floats | None
    """Likewise, the logits on the grid of its first branch's crop."""
    seconds: float
    parameters: int


class Trainer:
    """Work is kept in `work`, named by what it depends on, so a rerun does only what is new."""

    def __init__(
        self,
        examples: Examples,
        recipe: Recipe,
        work: Path,
        device: str = "auto",
        progress: Progress | None = None,
    ) -> None:
        self.examples = examples
        self.recipe = recipe
        self.work = work
        self.hardware = Hardware.find(device)
        self._progress = progress or Progress(disable=True)

    def scores(self, rows: Rows) -> Floats:
        """The ensemble's logits once it is trained on `rows`: NaN for those, as in `Fit`."""
        members = self.recipe.served
        logits = [self.fit(member, rows).logits for member in members]
        return np.asarray(np.average(logits, 0, [m.weight for m in members]), np.float32)

    def fit(self, member: MemberRecipe, rows: Rows) -> Fit:
        sources = self.recipe.sources(member)
        branches = tuple(describe_branch(s.backbone, s.pretrained) for s in sources if s.backbone)
        settings = [each.model_dump(exclude={"name", "weight"}) for each in (member, *sources)]
        rows = np.sort(rows)
        _, patients = np.unique(self.examples.groups[rows], return_inverse=True)
        path = self._path("fits", settings, branches, rows.tolist(), patients.tolist())
        path = path.with_suffix(".safetensors")
        if not path.exists():
            self._train(member, branches, rows, path)
        stored = load_file(path)
        return Fit(
            branches,
            part(stored, "weights."),
            stored["logits"],
            stored.get("outlines"),
            stored["seconds"].item(),
            stored["parameters"].item(),
        )

    @torch.no_grad()
    def pooled_features(self, member: MemberRecipe) -> tuple[Branch, dict[str, Floats], Floats]:
        """An untrained backbone, its weights, and its mean maps as views × examples × channels.

        The plain view is first.
        """
        assert member.backbone
        branch = describe_branch(member.backbone, member.pretrained)
        network = new_network(branch).to(self.hardware.device).eval()
        pooled = []
        for number in (PLAIN, *range(member.views.count)):
            stems = self._view(member, branch, network, number).stems
            for start in range(0, len(stems), _SCORING_BATCH):
                batch = self.hardware.tensor(stems[start : start + _SCORING_BATCH]).float()
                pooled.append(network.after_stem(batch)[0].mean((2, 3)).numpy(force=True))
        features = np.concatenate(pooled).reshape(1 + member.views.count, len(self.examples), -1)
        return branch, network.trained_weights(), features

    def _train(
        self, member: MemberRecipe, branches: Sequence[Branch], rows: Rows, path: Path
    ) -> None:
        if len(set(self.examples.labels[rows])) < 2:
            raise InvalidInputError("training needs both benign and malignant lesions")
        classifier = self._classifier(member, branches, rows)
        path.parent.mkdir(parents=True, exist_ok=True)
        checkpoint = path.with_suffix(".checkpoint")
        task = self._progress.add_task(
            f"{member.name} on {len(rows)} images", total=len(rows) * member.schedule.epochs
        )
        seconds = Loop(
            classifier,
            member.schedule,
            self.examples,
            rows,
            lambda epoch: self._views(member, branches, classifier, epoch % member.views.count),
            self.hardware,
            self.recipe.seed,
            checkpoint,
            partial(self._progress.advance, task),
            learns_labels=member is not self.recipe.finder,
        ).run()
        self._progress.update(task, completed=len(rows) * member.schedule.epochs)
        if self.hardware.leads:
            trained = [branch.trained_weights() for branch in classifier.branches]
            weights = member_tensors(trained, classifier.folded_head())
            stored = prefixed(weights, "weights.")
            stored["seconds"] = np.array([seconds])
            stored["parameters"] = np.array([sum(p.numel() for p in classifier.parameters())])
            stored |= self._score_the_rest(member, branches, classifier, rows)
            save_file(stored, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
            checkpoint.unlink()
        self.hardware.wait_for_all()

    def _classifier(
        self, member: MemberRecipe, branches: Sequence[Branch], rows: Rows
    ) -> Classifier:
        fused = [self.fit(source, rows) for source in self.recipe.sources(member) if member.fuses]
        torch.manual_seed(self.recipe.seed)
        networks = [new_network(branch) for branch in branches]
        for network, fit in zip(networks, fused, strict=False):
            network.load_trained(part(fit.weights, branch_prefix(0)))
            network.freeze()
        return Classifier(networks, member.head).to(self.hardware.device)

    def _views(
        self, member: MemberRecipe, branches: Sequence[Branch], classifier: Classifier, number: int
    ) -> list[View]:
        pairs = zip(branches, classifier.branches, strict=True)
        return [self._view(member, branch, network, number) for branch, network in pairs]

    def _view(
        self, member: MemberRecipe, branch: Branch, network: BranchNetwork, number: int
    ) -> View:
        if not member.views.augment and member.planes == "each":
            number = PLAIN
        stem = branch.model_dump(include={"architecture", "crop", "size", "pretrained"})
        shape = len(network.stem), network.map_shape[1]
        folder = self._path(
            "views", stem, shape, member.views.augment, member.planes, self.hardware.rank
        )
        views = ViewCache(folder, self.examples, member, branch, self.recipe.seed, self.hardware)
        task = self._progress.add_task("  preparing a view", total=len(self.examples))
        view = views.view(number, network, partial(self._progress.advance, task))
        self._progress.remove_task(task)
        return view

    @torch.no_grad()
    def _score_the_rest(
        self, member: MemberRecipe, branches: Sequence[Branch], classifier: Classifier, rows: Rows
    ) -> dict[str, Floats]:
        count = len(self.examples)
        results: dict[str, Floats] = {"logits": np.full(count, np.nan, np.float32)}
        rest = np.setdiff1d(self.examples.all_rows, rows)
        views = self._views(member, branches, classifier.eval(), PLAIN) if len(rest) else []
        if views and branches[0].outline:
            results["outlines"] = np.full(views[0].masks.shape, np.nan, np.float32)
        for start in range(0, len(rest), _SCORING_BATCH):
            batch = rest[start : start + _SCORING_BATCH]
            with self.hardware.autocast():
                logits, outlines = classifier([self.hardware.tensor(v.stems[batch]) for v in views])
            results["logits"][batch] = logits.float().cpu().numpy()
            if "outlines" in results:
                results["outlines"][batch] = outlines[0].float().cpu().numpy()
        return results

    def _path(self, kind: str, *causes: object) -> Path:
        text = json.dumps(
            to_jsonable_python([__version__, self.examples.digest, self.recipe.seed, *causes])
        )
        return self.work / kind / hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def describe_branch(backbone: Backbone, pretrained: bool) -> Branch:
    facts = architecture(backbone.architecture)
    published = None
    if pretrained and facts.repository:
        sha256 = file_sha256(locate(facts.repository))
        published = Pretrained(repository=facts.repository, sha256=sha256, licence=facts.licence)
    return Branch(**backbone.model_dump(), mean=facts.mean, std=facts.std, pretrained=published)
