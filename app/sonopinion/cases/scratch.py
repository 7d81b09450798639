"""Private folders for files on their way in."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_PREFIX = "sonopinion-upload-"
_ABANDONED_SECONDS = 3600


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=_PREFIX)


def remove_abandoned_scratch() -> None:
    """A process that was killed leaves patients' files where no erasure would find them."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # another user's, or just removed by its owner
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)
