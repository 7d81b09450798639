"""An image store in a local folder."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sonopinion.cases.store.base import (
    CHUNK_BYTES,
    ImageStore,
    NotStoredError,
    Stored,
    drain,
    key_of,
)
from sonopinion.errors import UnavailableError

# No write takes this long, so an older partial file was left by a process that died.
_ABANDONED_SECONDS = 3600


class FolderStore(ImageStore):
    def __init__(self, root: Path) -> None:
        self._root = root
        self._incoming = root / "incoming"
        with disk_errors():
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._incoming.mkdir(exist_ok=True)
            _sync_folder(root.parent)
            remove_older(self._incoming, _ABANDONED_SECONDS)

    def _write(self, stored: Stored, source: IO[bytes]) -> None:
        path = self._root / key_of(stored.digest)
        with disk_errors():
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                with _partial_file(self._incoming) as partial:
                    with partial.open("wb") as file:
                        shutil.copyfileobj(source, file, CHUNK_BYTES)
                        file.flush()
                        os.fsync(file.fileno())
                    partial.replace(path)
            # Also when the file was there: whoever put it may not have got this far yet.
            _sync_folder(path.parent)
            _sync_folder(self._root)

    def chunks(self, digest: str) -> Iterator[bytes]:
        with self.local(digest) as path, disk_errors():
            return drain(path.open("rb"), disk_errors())

    @contextmanager
    def local(self, digest: str) -> Iterator[Path]:
        path = self._root / key_of(digest)
        if not path.is_file():
            self.check()
            raise NotStoredError(digest)
        yield path

    def delete(self, digest: str) -> None:
        self.check()
        with disk_errors():
            (self._root / key_of(digest)).unlink(missing_ok=True)

    def check(self) -> None:
        with disk_errors():
            self._incoming.stat()


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"the image store's disk failed: {error.strerror}") from error


@contextmanager
def _partial_file(folder: Path) -> Iterator[Path]:
    """A new private file, removed at the end of the block unless it was renamed."""
    descriptor, name = tempfile.mkstemp(dir=folder, suffix=".partial")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def remove_older(folder: Path, seconds: float) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > seconds:
                path.unlink()


def _sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
