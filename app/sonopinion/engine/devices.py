"""Choosing between CUDA and the CPU."""

import ctypes
import re
import sys

from sonopinion.errors import InvalidInputError


def choose_device(wanted: str) -> str:
    """`cpu`, `cuda` or `cuda:N`. `auto` is CUDA where it is present."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", wanted):
        raise InvalidInputError(f"device {wanted!r} must be auto, cpu, cuda or cuda:N")
    if wanted == "cpu":
        return wanted
    gpus = _count_gpus()
    if wanted == "auto":
        return "cuda" if gpus else "cpu"
    if int(wanted.partition(":")[2] or 0) >= gpus:
        raise InvalidInputError(f"device {wanted} was asked for, but CUDA finds {gpus} GPUs")
    return wanted


def _count_gpus() -> int:
    # Importing PyTorch takes seconds, which a machine without the driver is spared.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()
