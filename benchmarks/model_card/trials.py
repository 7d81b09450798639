"""All that is measured on one held-out lesion."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sonopinion.engine.advice import Thresholds
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.member import Look
from sonopinion.engine.opinion import Saliency, Scored
from sonopinion.engine.overlay import heat_in_image
from sonopinion.engine.saliency import explain
from sonopinion.imaging.frame import Frame, Plane
from sonopinion.training import augment
from sonopinion.training.examples import Example, Examples

HIDDEN_SHARE = 0.1
EXPLAINED_EVERY = 3


@dataclass(frozen=True, slots=True)
class MapCheck:
    hottest_hidden: float
    """How far the explained class's logit falls."""
    random_hidden: float
    random_head: float
    """The map's correlation with the one that a randomised head gives."""


@dataclass(frozen=True, slots=True)
class Trial:
    example: Example
    probability: float
    """From the raw score, even where the lesion is declined."""
    thresholds: Thresholds
    opinion: Scored | None
    changes: dict[str, float]
    dice: float
    found: bool
    maps: dict[str, MapCheck]


def run_trial(engine: Engine, examples: Examples, row: int) -> Trial:
    example, rng = examples.items[row], np.random.default_rng(row)
    plane, picture = example.plane, example.picture()
    assessed = engine.assess([plane])
    opinion = assessed if isinstance(assessed, Scored) else None
    probability = opinion.probability if opinion else _probability(engine, picture)
    altered = {
        "Each box edge moved up to 10%": augment.move_edges(picture, rng),
        "Calipers drawn": augment.draw_calipers(picture, rng),
        "Image halved": augment.rescale(picture, 0.5, 0.5),
        "Saved as JPEG 75": augment.save_as_jpeg(picture, 75),
    }
    changes = {how: abs(_probability(engine, each) - probability) for how, each in altered.items()}
    found = any(top.box.overlap(plane.box) >= 0.5 for top in engine.propose(plane.frame)[:1])
    maps = _check_maps(engine, plane, opinion, rng) if opinion and not row % EXPLAINED_EVERY else {}
    thresholds, dice = engine.manifest.thresholds, _dice(opinion, picture)
    return Trial(example, probability, thresholds, opinion, changes, dice, found, maps)


def _probability(engine: Engine, picture: augment.Picture) -> float:
    score = engine.score([Plane(Frame(picture.grey), picture.box)])
    return engine.manifest.calibration.probability(score)


def _dice(opinion: Scored | None, picture: augment.Picture) -> float:
    """A lesion that gets no outline counts as 0."""
    if not (opinion and (outline := opinion.planes[0].outline)):
        return 0
    drawn = np.zeros_like(picture.mask)
    cv2.fillPoly(drawn, [((np.array(outline.points) - 0.5) * 16).astype(np.int32)], 255, shift=4)
    both = np.count_nonzero(drawn & picture.mask)
    return 2 * both / (np.count_nonzero(drawn) + np.count_nonzero(picture.mask))


def _check_maps(
    engine: Engine, plane: Plane, opinion: Scored, rng: Generator
) -> dict[str, MapCheck]:
    real = opinion.planes[0].saliency
    sightings = []
    for member in engine.manifest.members:
        head = engine.bundle.head(member)
        shuffled = replace(head, weights=tuple(rng.permuted(w, axis=1) for w in head.weights))
        sightings.append(Look(engine.runtime, member, shuffled, [plane]).sighting(0))
    return {
        saliency.method: MapCheck(
            *_falls(engine, plane, opinion.score, saliency, rng),
            float(np.nan_to_num(np.corrcoef(saliency.heat.ravel(), other.heat.ravel())[0, 1])),
        )
        for saliency, other in zip(real, explain(sightings, real[0].explains), strict=True)
    }


def _falls(
    engine: Engine, plane: Plane, score: float, saliency: Saliency, rng: Generator
) -> tuple[float, float]:
    """The random regions are the hottest ones moved, so they have the same size and form."""
    grey, region = plane.frame.grey, saliency.region
    heat = heat_in_image(saliency, plane.frame.width, plane.frame.height)[region.slices]
    hottest = heat > np.quantile(heat, 1 - HIDDEN_SHARE)
    moved = np.roll(hottest, rng.integers(0, heat.shape).tolist(), (0, 1))
    blurred = cv2.blur(grey[region.slices], (region.width // 3 + 1, region.height // 3 + 1))

    def fall(hidden: np.ndarray) -> float:
        covered = grey.copy()
        covered[region.slices][hidden] = blurred[hidden]
        change = score - engine.score([Plane(Frame(covered), plane.box)])
        return change if saliency.explains == "malignant" else -change

    return fall(hottest), fall(moved)
