"""Gathers inputs from concurrent requests into batches, without ever waiting for more."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from sonopinion.engine.runtimes import Outputs
from sonopinion.imaging.frame import Floats, Pixels


class Batcher:
    """What arrives for a network while the device is busy goes through it together."""

    def __init__(self, run: Callable[[str, Pixels], Sequence[Floats]], largest: int) -> None:
        self._run = run
        self._largest = largest
        self._waiting: dict[str, list[tuple[Pixels, Future[Outputs]]]] = defaultdict(list)
        self._lock = threading.Lock()
        self._device = ThreadPoolExecutor(1, "network")

    def submit(self, network: str, channels: Pixels) -> Future[Outputs]:
        future: Future[Outputs] = Future()
        with self._lock:
            self._waiting[network].append((channels, future))
        self._device.submit(self._run_waiting, network)
        return future

    def _run_waiting(self, network: str) -> None:
        with self._lock:
            batch = self._waiting[network][: self._largest]
            del self._waiting[network][: self._largest]
        if not batch:
            return
        try:
            outputs = self._run(network, np.stack([channels for channels, _ in batch]))
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
            return
        for row, (_, future) in enumerate(batch):
            future.set_result([output[row] for output in outputs])
