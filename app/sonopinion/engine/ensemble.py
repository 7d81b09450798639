"""Planes in, an opinion out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from sonopinion.engine import declining, descriptors
from sonopinion.engine.advice import advise, disagree
from sonopinion.engine.bundle import FINDER, GATE, Bundle, part, sole_network
from sonopinion.engine.finder import proposals
from sonopinion.engine.member import Look, Pass
from sonopinion.engine.opinion import (
    Declined,
    Label,
    MemberVote,
    Opinion,
    PlaneFinding,
    Proposal,
    Scored,
)
from sonopinion.engine.outline import lesion_mask, measure_outline
from sonopinion.engine.runtimes import Runtime, RuntimeName, open_runtime
from sonopinion.engine.saliency import explain, map_entropies
from sonopinion.errors import BundleError, InvalidInputError, TooLargeError
from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Floats, Frame, Plane

MAX_PLANES = 16


class Engine:
    """A loaded bundle. It keeps nothing between calls, so threads may share it."""

    def __init__(self, bundle: Bundle, runtime: Runtime) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        self.name = bundle.name
        self.runtime = runtime
        self._heads = [bundle.head(member) for member in self.manifest.members]
        self._gate = sole_network(self.manifest.gate.branch, GATE)
        self._likeness = declining.Likeness(**part(bundle.tensors(GATE), "likeness."))

    @classmethod
    def load(
        cls, bundle: Path | None = None, device: str = "auto", runtime: RuntimeName = "fastest"
    ) -> Self:
        """The shipped bundle unless another is given. It is warm on return."""
        opened = Bundle.open(bundle)
        engine = cls(opened, open_runtime(opened, device, runtime))
        blank = Frame(np.zeros((64, 64), np.uint8))
        engine.score([Plane(blank, Box(16, 16, 32, 32))] * 2)
        return engine

    def assess(self, planes: Sequence[Plane], *, findings: bool = True) -> Opinion:
        """Without `findings`, it spends no time on overlays, outlines or descriptors."""
        _check_count(planes)
        for number, plane in enumerate(planes):
            if fault := declining.plain_fault(plane):
                return self._declined(fault, number, planes)
        looks = self._look(planes)
        for number, started in enumerate(Pass(self.runtime, self._gate, planes).alone):
            distance = self._likeness.distance(started.result()[0].mean((1, 2)))
            if not distance <= self.manifest.gate.limit:
                return self._declined(declining.NOT_ULTRASOUND, number, planes)
        return self._scored(looks, planes, findings)

    def score(self, planes: Sequence[Plane]) -> float:
        """The logit before calibration, even of a lesion that would be declined. For evaluation."""
        _check_count(planes)
        return self._mean([look.logit() for look in self._look(planes)])

    def map_entropies(self, plane: Plane) -> Floats:
        """Of every feature map of every member, in bits."""
        sightings = [look.sighting(0) for look in self._look([plane])]
        return np.concatenate([map_entropies(maps) for s in sightings for maps in s.maps])

    def propose(self, frame: Frame) -> list[Proposal]:
        if self.manifest.finder is None or frame.modality not in declining.MODALITIES:
            return []
        whole = Box(0, 0, frame.width, frame.height)
        both_ways = [Plane(frame, whole), Plane(Frame(frame.grey[:, ::-1]), whole)]
        started = Pass(self.runtime, sole_network(self.manifest.finder, FINDER), both_ways)
        plain, mirrored = (each.result()[1] for each in started.alone)
        return proposals((plain + mirrored[:, ::-1]) / 2, frame.width, frame.height)

    def _look(self, planes: Sequence[Plane]) -> list[Look]:
        pairs = zip(self.manifest.members, self._heads, strict=True)
        return [Look(self.runtime, member, head, planes) for member, head in pairs]

    def _mean(self, logits: Sequence[float]) -> float:
        score = float(np.average(logits, weights=[m.weight for m in self.manifest.members]))
        if not math.isfinite(score):
            raise BundleError(f"the networks of {self.name} gave a score that is not a number")
        return score

    def _scored(self, looks: Sequence[Look], planes: Sequence[Plane], findings: bool) -> Scored:
        manifest = self.manifest
        logits = [look.logit() for look in looks]
        score = self._mean(logits)
        probability = manifest.calibration.probability(score)
        votes = tuple(
            MemberVote(member.name, member.calibration.probability(logit))
            for member, logit in zip(manifest.members, logits, strict=True)
        )
        by_plane = [
            manifest.calibration.probability(self._mean([look.plane_logit(n) for look in looks]))
            for n in range(len(planes))
        ]
        uncertain = any(
            disagree(probabilities, manifest.thresholds, manifest.disagreement)
            for probabilities in ([vote.probability for vote in votes], by_plane)
        )
        call, category = advise(probability, manifest.thresholds, uncertain=uncertain)
        explains: Label = "malignant" if call == "suspicious" or probability > 0.5 else "benign"
        found, measured = [], []
        for number, plane in enumerate(planes if findings else ()):
            saliency = explain([look.sighting(number) for look in looks], explains)
            mask = lesion_mask([o for look in looks for o in look.outlines(number)], plane.box)
            outline = None if mask is None else measure_outline(mask, plane)
            found.append(PlaneFinding(by_plane[number], saliency, outline))
            if mask is not None and manifest.descriptors:
                measured.append(descriptors.measure(plane, mask, score))
        suggested = (
            descriptors.describe(manifest.descriptors, np.mean(measured, 0)) if measured else ()
        )
        return Scored(
            self.name, probability, score, call, category, uncertain, votes, tuple(found), suggested
        )

    def _declined(self, fault: str, number: int, planes: Sequence[Plane]) -> Declined:
        image = f"Image {number + 1}" if len(planes) > 1 else "The image"
        return Declined(self.name, f"{image} {fault}.")


def _check_count(planes: Sequence[Plane]) -> None:
    if not planes:
        raise InvalidInputError("a lesion needs at least one image with a box")
    if len(planes) > MAX_PLANES:
        raise TooLargeError(f"a lesion may have {MAX_PLANES} planes at most, not {len(planes)}")
