"""What the registry needs to know about a backbone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from torch import nn

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
HALF = (0.5, 0.5, 0.5)


@dataclass(frozen=True, slots=True)
class Layers:
    """A backbone cut into the pieces that a recipe can freeze, tune or drop."""

    entry: nn.Module
    """Comes before the first block, and is trained only when every block is."""
    blocks: list[nn.Module]
    exit: nn.Module = field(default_factory=nn.Identity)
    """Turns the last block's output into maps of batch × channels × height × width."""


@dataclass(frozen=True, slots=True)
class Architecture:
    build: Callable[[int, Path | None], Layers]
    """From the input size and a file of pretrained weights, or none for random ones."""
    repository: str | None = None
    """Where on Hugging Face its `model.safetensors` is, if it has pretrained weights."""
    licence: str = "Apache-2.0"
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[float, float, float] = IMAGENET_STD
