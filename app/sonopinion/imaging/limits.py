"""How much input is accepted. Each limit is well above what scanners produce."""

from sonopinion.errors import TooLargeError

MAX_FILE_BYTES = 2 * 2**30
MAX_PIXELS = 40_000_000
"""In one frame: more than a screenshot of an 8K display."""
MAX_FRAMES = 20_000
MAX_FILES = 2_000
"""In one ZIP or folder."""
MAX_UNPACKED_BYTES = 4 * 2**30


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLargeError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GB for one file")


def check_dimensions(width: int, height: int, frames: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(f"{width}×{height} pixels is over the limit of {MAX_PIXELS:,}")
    if frames > MAX_FRAMES:
        raise TooLargeError(f"{frames:,} frames is over the limit of {MAX_FRAMES:,}")
