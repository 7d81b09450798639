"""A bounded queue for decoding and scoring. It has its own threads, so pages keep answering."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sonopinion.errors import UnavailableError

Result = TypeVar("Result")


class ScoringQueue:
    def __init__(self, *, threads: int, waiting: int) -> None:
        self._threads = ThreadPoolExecutor(threads, "scoring")
        self._places = threads + waiting
        self.taken = 0
        """Changed only on the event loop, so it needs no lock."""

    def check_room(self) -> None:
        if self.taken >= self._places:
            raise UnavailableError("too many cases are waiting; try again shortly")

    async def run(self, work: Callable[[], Result]) -> Result:
        self.check_room()
        self.taken += 1
        try:
            context = contextvars.copy_context()  # carries the request's id into the log
            return await asyncio.wrap_future(self._threads.submit(context.run, work))
        finally:
            self.taken -= 1

    def close(self) -> None:
        self._threads.shutdown()
