"""Cases a second from 16 clients. Ours are explained and stored; LitServe's are only scored."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx

from benchmarks.service.harness import new_site, timed
from benchmarks.speed import uploads
from tests.faults.site import REAL
from tests.servers import ROOT, Process, free_ports

CLIENTS = 16
WARM_UP = 32
CASES = 320


class LitServe(Process):
    def __init__(self, folder: Path) -> None:
        (port,) = free_ports(1)
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
        command = ["setsid", sys.executable, "-m", "benchmarks.speed.litserve_peer", port]
        super().__init__(command, folder / "litserve.txt", os.environ | {"PYTHONPATH": str(ROOT)})

    def ready(self) -> bool:
        with suppress(httpx.TransportError):
            return self.client.get("/health").is_success
        return False

    def kill(self) -> None:
        """It has workers of its own to end."""
        os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()


def measure(table: Path) -> list[list[object]]:
    with new_site() as site:
        ours = _rate(site.client(site.server(command=REAL)), "/api/v1/cases", table)
        with LitServe(site.folder) as peer:
            theirs = _rate(peer.client, "/predict", table)
    return [
        ["Sonopinion", f"{ours:.1f} a second", f"{ours / theirs:.2f}×"],
        ["Its ensemble in PyTorch behind LitServe", f"{theirs:.1f} a second", "1×"],
    ]


def _rate(client: httpx.Client, address: str, table: Path) -> float:
    rows, post = uploads.sample(table, WARM_UP + CASES), partial(uploads.post, client, address)
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(post, rows[:WARM_UP]))
        return CASES / timed(lambda: list(clients.map(post, rows[WARM_UP:])))
