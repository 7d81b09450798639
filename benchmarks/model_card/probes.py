"""Two figures that need other input than single lesions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sonopinion.engine.ensemble import Engine
from sonopinion.engine.member import Look
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Plane
from sonopinion.stats.performance import performance
from sonopinion.training.examples import Examples

STACKED_SITE = "BUS-UCLM"


def print_stacking(engines: Mapping[str, Engine], examples: Examples) -> None:
    """A patient's images of one label, in threes, stand in for the planes of one lesion."""
    engine = engines[STACKED_SITE]
    member = next(member for member in engine.manifest.members if member.planes == "stack")
    sets: dict[tuple[str, int], list[Plane]] = defaultdict(list)
    for item in examples.items:
        if item.site == STACKED_SITE:
            sets[item.patient, item.label].append(item.plane)
    patients, labels, scores = [], [], defaultdict(list)
    for (patient, label), planes in sets.items():
        for start in range(0, len(planes) - 2, 3):
            three = planes[start : start + 3]
            look = Look(engine.runtime, member, engine.bundle.head(member), three)
            patients.append(patient)
            labels.append(label)
            scores[f"{member.name}, stacked"].append(look.logit())
            scores["The same, averaged"].append(np.mean([look.plane_logit(n) for n in range(3)]))
            scores["The ensemble"].append(engine.score(three))
    print(f"| {len(labels)} sets of three images | AUC |\n|---|---|")
    for title, score in scores.items():
        print(f"| {title} | {performance(labels, score, patients=patients).auc.as_decimal()} |")
    print()


def print_false_proposals(engines: Mapping[str, Engine], normals: Sequence[Path]) -> None:
    for site, engine in engines.items():
        frames = [open_image(path, path.name).frame() for path in normals if site in path.parts]
        counts = [len(engine.propose(frame)) for frame in frames]
        print(
            f"{site}: {np.count_nonzero(counts)} of {len(counts)} normal images get a proposal, "
            f"{sum(counts)} in all"
        )
