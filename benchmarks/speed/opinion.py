"""One plane over HTTP, from the upload to the first overlay, beside its three yardsticks."""

import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import httpx

from benchmarks.service.harness import new_site, timed
from benchmarks.speed import peers, uploads
from sonopinion.engine.bundle import FINDER
from sonopinion.engine.ensemble import Engine
from sonopinion.imaging.crops import stack_planes
from sonopinion.imaging.frame import Pixels, Plane
from sonopinion.tables.lesions import LesionRow
from tests.faults.site import REAL

WITHOUT_BF16 = [sys.executable, "-m", "benchmarks.speed.without_bf16"]
LESIONS = 100
WARM_UP = 10
# PyTorch's threads spin for a moment after their work, and would take a core from what follows.
SETTLE_SECONDS = 0.05


def measure(table: Path) -> list[list[object]]:
    engine, fusion, seconds = Engine.load(), peers.fusion_paper(), defaultdict(list)
    rows = uploads.sample(table, WARM_UP + LESIONS)
    with new_site() as site:
        client = site.client(site.server(command=REAL))
        fp32_client = site.client(site.server("fp32", command=WITHOUT_BF16))
        for row in rows:
            steps = {
                f"Sonopinion over HTTP ({engine.runtime.description})": partial(_call, client, row),
                "Its runtime's bare forward pass": partial(
                    _run, engine, _inputs(engine, row.load())
                ),
                "Sonopinion over HTTP, bf16 unused": partial(_call, fp32_client, row),
                "The fusion paper's three networks, forward only": fusion,
            }
            for title, step in steps.items():
                time.sleep(SETTLE_SECONDS)
                seconds[title].append(timed(step))
    medians = {title: median(times[WARM_UP:]) for title, times in seconds.items()}
    maps = partial(peers.EagerEnsemble().both_maps, rows[-1].load())
    medians["Its ensemble in PyTorch with pytorch-grad-cam"] = timed(maps)
    ours = next(iter(medians.values()))
    return [[title, f"{s * 1000:,.1f} ms", f"{s / ours:,.2f}×"] for title, s in medians.items()]


def _call(client: httpx.Client, row: LesionRow) -> None:
    opinion = uploads.post(client, "/api/v1/cases", row)["lesions"][0]["opinion"]
    for overlay in opinion["overlays"][:1]:
        client.get(overlay["url"]).raise_for_status()


def _inputs(engine: Engine, plane: Plane) -> dict[str, Pixels]:
    return {
        name: stack_planes([network.branch.crop_of(plane).cut(plane.frame.grey)])[0]
        for name, network in engine.bundle.networks.items()
        if network.file != FINDER
    }


def _run(engine: Engine, inputs: dict[str, Pixels]) -> None:
    for started in [engine.runtime.submit(name, pixels) for name, pixels in inputs.items()]:
        started.result()
