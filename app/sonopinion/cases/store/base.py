"""What every image store does. An object's name is the SHA-256 of its content."""

import hashlib
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sonopinion.errors import NotFoundError

CHUNK_BYTES = 1 << 20
DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Stored:
    digest: str
    size: int


class NotStoredError(NotFoundError):
    def __init__(self, digest: str) -> None:
        super().__init__(f"the image store has no object {digest}")


class ImageStore(ABC):
    """Thread-safe. A full or unreachable store raises `UnavailableError`."""

    def put(self, source: bytes | Path | IO[bytes]) -> Stored:
        """Keep the content, whole and durably, before returning."""
        if isinstance(source, bytes):
            return self.put(io.BytesIO(source))
        if isinstance(source, Path):
            with source.open("rb") as file:
                return self.put(file)

        source.seek(0)
        checksum = hashlib.sha256()
        while chunk := source.read(CHUNK_BYTES):
            checksum.update(chunk)
        stored = Stored(checksum.hexdigest(), source.tell())
        source.seek(0)
        self._write(stored, source)
        return stored

    def read(self, digest: str) -> bytes:
        return b"".join(self.chunks(digest))

    @abstractmethod
    def _write(self, stored: Stored, source: IO[bytes]) -> None: ...

    @abstractmethod
    def chunks(self, digest: str) -> Iterator[bytes]:
        """The content in pieces. Opened at once, so that errors come before a response starts."""

    @abstractmethod
    def local(self, digest: str) -> AbstractContextManager[Path]:
        """A file with the content, to be read inside the block and never written."""

    @abstractmethod
    def delete(self, digest: str) -> None:
        """Remove the object if it is there."""

    @abstractmethod
    def check(self) -> None:
        """Raise `UnavailableError` unless the store can be reached."""


def key_of(digest: str) -> str:
    """An object's place in a store: the same in a folder and a bucket, so either can be synced."""
    if not DIGEST.fullmatch(digest):
        raise NotStoredError(digest)
    return f"{digest[:2]}/{digest}"


def drain(stream: IO[bytes], errors: AbstractContextManager[None]) -> Iterator[bytes]:
    with closing(stream), errors:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk
