"""The papers' backbones that timm doesn't have."""

from functools import partial
from math import sqrt
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import nn
from torchvision import models

from sonopinion.engine.networks.architecture import HALF, Architecture, Layers

BONET_CONVOLUTIONS = range(1, 6)


def _bonet(convolutions: int, size: int, weights: Path | None) -> Layers:
    """Three blocks of this many convolutions each.

    The paper's stride of 2 everywhere would leave one pixel. Only the first convolution of the
    first two blocks keeps it, which leaves 8×8 maps of a 128-pixel input.
    """
    blocks: list[nn.Module] = []
    channels, kernels = 3, round(128 / sqrt(convolutions))
    for index, first_stride in enumerate((2, 2, 1)):
        block = nn.Sequential(nn.MaxPool2d(2) if index else nn.Identity())
        for stride in [first_stride] + [1] * (convolutions - 1):
            convolution = nn.Conv2d(channels, kernels, 3, stride, padding=1, bias=False)
            block.extend([convolution, nn.BatchNorm2d(kernels), nn.ReLU()])
            channels = kernels
        blocks.append(block)
        kernels *= 2
    return Layers(nn.Identity(), blocks)


def _cnn3(size: int, weights: Path | None) -> Layers:
    blocks: list[nn.Module] = [
        nn.Sequential(nn.Conv2d(channels, kernels, 3), nn.ReLU(), nn.MaxPool2d(2))
        for channels, kernels in ((3, 32), (32, 64), (64, 128))
    ]
    return Layers(nn.Identity(), blocks)


def _googlenet(size: int, weights: Path | None) -> Layers:
    model = _loaded(models.GoogLeNet(init_weights=False), weights)
    layers = list(model.children())[:16]  # up to inception 5b
    return _blocks_with_pooling(layers, first_block=4)


def _squeezenet(size: int, weights: Path | None) -> Layers:
    return _blocks_with_pooling(list(_loaded(models.SqueezeNet("1_1"), weights).features), 2)


def _loaded(model: Any, weights: Path | None) -> Any:
    if weights:
        model.load_state_dict(load_file(weights))
    return model


def _blocks_with_pooling(layers: list[nn.Module], first_block: int) -> Layers:
    """A pooling layer joins the block after it, so that every block has weights to tune."""
    blocks: list[nn.Module] = []
    pending: list[nn.Module] = []
    for layer in layers[first_block:]:
        pending.append(layer)
        if not isinstance(layer, nn.MaxPool2d):
            blocks.append(nn.Sequential(*pending))
            pending = []
    return Layers(nn.Sequential(*layers[:first_block]), blocks)


PAPERS: dict[str, Architecture] = {
    **{f"bonet-{count}": Architecture(partial(_bonet, count)) for count in BONET_CONVOLUTIONS},
    "cnn3": Architecture(_cnn3),
    "googlenet": Architecture(_googlenet, "torchvision/googlenet", "BSD-3-Clause", HALF, HALF),
    "squeezenet": Architecture(_squeezenet, "torchvision/squeezenet1_1", "BSD-3-Clause"),
}
