"""Short-lived local copies of remote objects, so that scrubbing a cine loop downloads it once."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from sonopinion.cases.store.folder import disk_errors, remove_older

# Brief, because an erasure on another machine can't reach these copies.
KEEP_SECONDS = 300.0
KEEP_BYTES = 2 << 30


@dataclass(eq=False)
class _Copy:
    path: Path | None = None
    size: int = 0
    readers: int = 0
    expires: float = 0.0
    downloading: threading.Lock = field(default_factory=threading.Lock)


class LocalCopies:
    def __init__(
        self,
        folder: Path,
        download: Callable[[str, IO[bytes]], None],
        keep_bytes: int = KEEP_BYTES,
    ) -> None:
        self._folder = folder
        self._download = download
        self._keep_bytes = keep_bytes
        self._copies: dict[str, _Copy] = {}  # least recently used first
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        with disk_errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._expire()

    @contextmanager
    def of(self, digest: str) -> Iterator[Path]:
        with self._lock:
            copy = self._copies[digest] = self._copies.pop(digest, _Copy())
            copy.readers += 1
            copy.expires = time.monotonic() + KEEP_SECONDS
        try:
            with copy.downloading, disk_errors():
                if copy.path is None or not copy.path.exists():
                    copy.path, copy.size = self._fetch(digest)
                copy.path.touch()
            yield copy.path
        finally:
            with self._lock:
                copy.readers -= 1
                self._evict()

    def discard(self, digest: str) -> None:
        with self._lock:
            if copy := self._copies.get(digest):
                copy.expires = 0
                self._evict()

    def _fetch(self, digest: str) -> tuple[Path, int]:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            try:
                self._download(digest, file)
                file.flush()
            except BaseException:
                Path(file.name).unlink()
                raise
            return Path(file.name), file.tell()

    def _evict(self) -> None:
        held = sum(copy.size for copy in self._copies.values())
        now = time.monotonic()
        for digest, copy in list(self._copies.items()):
            if copy.readers == 0 and (held > self._keep_bytes or copy.expires <= now):
                del self._copies[digest]
                held -= copy.size
                if copy.path is not None:
                    copy.path.unlink(missing_ok=True)
        if self._copies and self._timer is None:
            self._timer = threading.Timer(KEEP_SECONDS, self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            self._timer = None
            self._evict()
        remove_older(self._folder, 2 * KEEP_SECONDS)  # left by a process that has ended
