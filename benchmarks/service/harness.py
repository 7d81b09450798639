"""A real server to measure, and the table that the figures go in."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import httpx
import numpy as np

from sonopinion.imaging.frame import Plane
from tests.faults.site import Server, Site
from tests.service import upload


@contextmanager
def new_site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), job_lease_seconds=30) as site:
        yield site.add_users()


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median(action: Callable[[], object], repeats: int) -> float:
    return statistics.median(timed(action) for _ in range(repeats))


def fetching(client: httpx.Client, address: str) -> Callable[[], object]:
    return lambda: client.get(address).raise_for_status()


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def memory_mb(server: Server, field: str = "VmRSS") -> int:
    """Resident memory now, or with `VmHWM` its peak. Linux only."""
    lines = Path(f"/proc/{server.child.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) // 1024


def unique(plane: Plane, number: int) -> np.ndarray:
    """The picture with a number hidden in its corner, so that the store has to write it."""
    pixels = plane.frame.grey.copy()
    pixels[0, :4] = list(number.to_bytes(4))
    return pixels


def post_planes(client: httpx.Client, images: list[bytes], planes: list[Plane]) -> dict:
    response = upload(client, images, box=[str(plane.box) for plane in planes])
    case = response.raise_for_status().json()
    if case["lesions"][0]["opinion"]["status"] != "scored":
        raise RuntimeError("the opinion was declined, which skips most of the work")
    return case


def as_png(pixels: np.ndarray) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
