"""The one training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from sonopinion.engine.networks.classifier import Classifier
from sonopinion.imaging.frame import Floats
from sonopinion.training.examples import Examples, Rows
from sonopinion.training.hardware import Hardware
from sonopinion.training.recipe import Schedule
from sonopinion.training.views import View

WARM_UP_SHARE = 0.1
MOMENTUM = 0.9


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    network: Classifier
    schedule: Schedule
    examples: Examples
    rows: Rows
    views: Callable[[int], Sequence[View]]
    """From an epoch to each branch's view."""
    hardware: Hardware
    seed: int
    checkpoint: Path
    advance: Callable[[int], None]
    learns_labels: bool = True

    def run(self) -> float:
        """Train, from the checkpoint if there is one. Returns the seconds spent in all."""
        optimiser = self._optimiser()
        scaler = self.hardware.scaler()
        first_epoch, seconds = self._resume(optimiser)
        self.advance(first_epoch * len(self.rows))
        network = self.hardware.parallel(self.network)
        weights = image_weights(self.examples, self.rows, balance=self.schedule.balance)
        for epoch in range(first_epoch, self.schedule.epochs):
            views = self.views(epoch)
            started = perf_counter()
            # Seeding each epoch makes a resumed run the same as an unbroken one.
            torch.manual_seed(self.seed * 100_003 + epoch)
            self.network.train()
            for done, batch in self._batches(epoch, views[0]):
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * self._rate((epoch + done) / self.schedule.epochs)
                scaler.scale(self._loss(network, views, batch, weights)).backward()
                scaler.unscale_(optimiser)
                nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
                scaler.step(optimiser)
                scaler.update()
                optimiser.zero_grad()
                self.advance(len(batch) * self.hardware.processes)
            seconds += perf_counter() - started
            self._save(optimiser, epoch + 1, seconds)
        return seconds

    def _batches(self, epoch: int, view: View) -> Iterator[tuple[float, Rows]]:
        """This process's batches, each with the share of the epoch that is done halfway in."""
        # A stack with a held-out image in any channel would leak it.
        usable = self.rows[np.isin(view.sources[self.rows], self.rows).all(axis=1)]
        order = np.random.default_rng([self.seed, epoch]).permutation(usable)
        processes = self.hardware.processes
        count = max(len(order) // max(self.schedule.batch_size, 2 * processes), 1)
        for number, batch in enumerate(np.array_split(order, count)):
            yield (number + 0.5) / count, batch[self.hardware.rank :: processes]

    def _loss(self, network: nn.Module, views: Sequence[View], batch: Rows, weights: Floats) -> Any:
        tensor = self.hardware.tensor
        with self.hardware.autocast():
            logits, outlines = network([tensor(view.stems[batch]) for view in views])
        smoothing = self.schedule.label_smoothing
        labels = tensor(self.examples.labels[batch]).float() * (1 - 2 * smoothing) + smoothing
        loss = cross_entropy(logits.float(), labels, tensor(weights[batch])) * self.learns_labels
        outlined = (v for v, b in zip(views, self.network.branches, strict=True) if b.outline)
        for outline, view in zip(outlines, outlined, strict=True):
            one_image = (view.sources[batch] == batch[:, None]).all(axis=1)
            errors = _outline_errors(outline.float(), tensor(view.masks[batch]) / 255)
            loss = loss + self.schedule.outline_loss * (errors * tensor(one_image)).mean()
        return loss

    def _rate(self, progress: float) -> float:
        if self.schedule.decay == "none":
            return 1
        return min(progress / WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * progress)) / 2

    def _optimiser(self) -> torch.optim.Optimizer:
        schedule = self.schedule
        trunks = {p for branch in self.network.branches for p in branch.trunk.parameters()}
        trained = [p for p in self.network.parameters() if p.requires_grad]
        head_rate = schedule.head_learning_rate or schedule.learning_rate
        groups = [
            {"params": [p for p in trained if p in trunks], "peak": schedule.learning_rate},
            {"params": [p for p in trained if p not in trunks], "peak": head_rate},
        ]
        if schedule.optimiser == "sgdm":
            return torch.optim.SGD(groups, momentum=MOMENTUM, weight_decay=schedule.l2)
        if schedule.optimiser == "rmsprop":
            return torch.optim.RMSprop(groups, alpha=MOMENTUM, weight_decay=schedule.l2)
        adam = torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adam
        return adam(groups, weight_decay=schedule.l2, fused=True)

    def _resume(self, optimiser: torch.optim.Optimizer) -> tuple[int, float]:
        if not self.checkpoint.exists():
            return 0, 0.0
        state = torch.load(self.checkpoint, self.hardware.device, weights_only=True)
        self.network.load_state_dict(state["network"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
        return state["epoch"], state["seconds"]

    def _save(self, optimiser: torch.optim.Optimizer, epoch: int, seconds: float) -> None:
        if not self.hardware.leads:
            return
        frozen = {name for name, p in self.network.named_parameters() if not p.requires_grad}
        changing = {k: v for k, v in self.network.state_dict().items() if k not in frozen}
        state = {"network": changing, "optimiser": optimiser.state_dict()}
        partial = self.checkpoint.with_suffix(".partial")
        torch.save(state | {"epoch": epoch, "seconds": seconds}, partial)
        partial.replace(self.checkpoint)


def image_weights(examples: Examples, rows: Rows, *, balance: bool) -> Floats:
    """Each example's weight in the loss. Those of `rows` average 1."""
    weights = np.ones(len(examples), np.float32)
    if not balance:
        return weights
    groups, labels, sites = examples.groups[rows], examples.labels[rows], examples.sites[rows]
    shares = 1 / np.sqrt(np.bincount(groups)[groups])
    for site in set(sites):
        # Equal labels within a site make the scanner useless as a clue to the label.
        for cell in ((sites == site) & (labels == label) for label in set(labels[sites == site])):
            shares[cell] *= np.sqrt((sites == site).sum()) / shares[cell].sum()
    weights[rows] = shares / shares.mean()
    return weights


def _outline_errors(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy plus one minus Dice, for each image."""
    inside = logits.sigmoid()
    dice = (2 * (inside * masks).sum((1, 2)) + 1) / ((inside + masks).sum((1, 2)) + 1)
    return cross_entropy(logits, masks, reduction="none").mean((1, 2)) + 1 - dice
