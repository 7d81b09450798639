"""EGrad-CAM and Ablation-CAM, from the feature maps of the one forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from sonopinion.engine.head import Head
from sonopinion.engine.opinion import SALIENCY_METHODS, Label, Saliency, SaliencyMethod
from sonopinion.imaging.crops import Crop
from sonopinion.imaging.frame import Floats

ENTROPY_BINS = 16
ENTROPY_THRESHOLD_BITS = 0.5
HEAT_SIDE = 64


@dataclass(frozen=True, slots=True, eq=False)
class Cam:
    """One branch's saliency, on its own grid."""

    grid: Floats
    maps_kept: int
    maps_total: int


def map_entropies(maps: Floats) -> Floats:
    """In bits, of each map's histogram between its own least and greatest value."""
    values = maps.reshape(len(maps), -1)
    low, spread = values.min(1, keepdims=True), np.ptp(values, 1, keepdims=True)
    scaled = (values - low) * (ENTROPY_BINS / np.where(spread > 0, spread, 1))
    bins = np.minimum(scaled.astype(np.intp), ENTROPY_BINS - 1)
    bins += np.arange(len(maps))[:, None] * ENTROPY_BINS
    counts = np.bincount(bins.ravel(), minlength=len(maps) * ENTROPY_BINS)
    shares = counts.reshape(-1, ENTROPY_BINS).astype(np.float32) / values.shape[1]
    return np.asarray(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum(1), np.float32)


def egrad_cam(head: Head, maps: Sequence[Floats], explains: Label) -> list[Cam]:
    cams = []
    for each, gradients in zip(maps, head.mean_gradients(maps), strict=True):
        kept = map_entropies(each) > ENTROPY_THRESHOLD_BITS
        cams.append(_cam(each, _sign(explains) * gradients * kept, int(kept.sum())))
    return cams


def ablation_cam(head: Head, maps: Sequence[Floats], explains: Label) -> list[Cam]:
    # Dividing by a negative score would turn the map upside down.
    scale = _sign(explains) / max(abs(head.logit(maps)), 1e-6)
    drops = head.ablation_drops(maps)
    return [_cam(each, scale * drop, len(each)) for each, drop in zip(maps, drops, strict=True)]


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """What one member saw in one plane."""

    head: Head
    crops: Sequence[Crop]
    maps: Sequence[Floats]
    weight: float


def explain(sightings: Sequence[Sighting], explains: Label) -> tuple[Saliency, ...]:
    """Both methods' maps of one plane, the members' added together in the image's pixels."""
    return tuple(_combined(sightings, method, explains) for method in SALIENCY_METHODS)


def _combined(sightings: Sequence[Sighting], method: SaliencyMethod, explains: Label) -> Saliency:
    region = reduce(lambda a, b: a.union(b), (c.region for s in sightings for c in s.crops))
    heat = np.zeros((HEAT_SIDE, HEAT_SIDE), np.float32)
    kept = total = 0
    for sighting in sightings:
        weigh = egrad_cam if method == "egrad-cam" else ablation_cam
        cams = weigh(sighting.head, sighting.maps, explains)
        peak = max(float(cam.grid.max()) for cam in cams) or 1
        for crop, cam in zip(sighting.crops, cams, strict=True):
            heat += crop.project(cam.grid * (sighting.weight / peak), region, HEAT_SIDE, HEAT_SIDE)
            kept, total = kept + cam.maps_kept, total + cam.maps_total
    levels = (heat * (255 / (float(heat.max()) or 1))).round().astype(np.uint8)
    return Saliency(method, explains, region, levels, kept, total)


def _cam(maps: Floats, weights: Floats, kept: int) -> Cam:
    grid = np.maximum(np.einsum("c,chw->hw", weights, maps), 0)
    return Cam(grid.astype(np.float32), kept, len(maps))


def _sign(explains: Label) -> int:
    """The score of "benign" is minus the logit of malignancy."""
    return 1 if explains == "malignant" else -1
