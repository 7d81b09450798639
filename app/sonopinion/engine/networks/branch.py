"""A backbone with its frozen stem, its tuned trunk and, if it has one, its outline head."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sonopinion.engine.manifest import Branch
from sonopinion.engine.networks.adapters import add_adapters, merge_adapters
from sonopinion.engine.networks.neck import ZONES, ZonedNeck
from sonopinion.engine.networks.registry import architecture
from sonopinion.engine.pretrained import pretrained_file
from sonopinion.errors import BundleError, InvalidInputError
from sonopinion.imaging.frame import Floats

OUTLINE_UPSCALE = 4


class _Normalise(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, branch: Branch) -> None:
        super().__init__()
        for name, values in (("mean", branch.mean), ("std", branch.std)):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.to(self.mean.dtype) - self.mean) / self.std


class BranchNetwork(nn.Module):
    def __init__(self, branch: Branch, weights: Path | None) -> None:
        super().__init__()
        layers = architecture(branch.architecture).build(branch.size, weights)
        blocks = layers.blocks[: branch.depth]
        if branch.tuned_blocks is None:
            frozen, tuned = [], [layers.entry, *blocks]
        elif branch.tuned_blocks <= len(blocks):
            first_tuned = len(blocks) - branch.tuned_blocks
            frozen, tuned = [layers.entry, *blocks[:first_tuned]], blocks[first_tuned:]
        else:
            raise InvalidInputError(
                f"can't tune {branch.tuned_blocks} blocks: {branch.architecture} has {len(blocks)}"
            )
        self.stem = nn.Sequential(_Normalise(branch), *frozen).requires_grad_(False)
        self.trunk = nn.Sequential(*tuned, layers.exit)
        with torch.no_grad():
            blank = torch.zeros(1, 3, branch.size, branch.size)
            _, channels, height, width = self.trunk.eval()(self.stem.eval()(blank)).shape
        if branch.adapter_rank:
            add_adapters(self.trunk, branch.adapter_rank)
        self.scale = nn.BatchNorm2d(channels, affine=False) if branch.neck else nn.Identity()
        self.neck = ZonedNeck(channels, branch.neck, height) if branch.neck else nn.Identity()
        self.outline = _outline_head(channels) if branch.outline else None
        self.map_shape: tuple[int, int, int] = (branch.neck * len(ZONES) or channels, height, width)
        self._frozen = False
        self._published = set() if weights is None else self._untrained_names()

    def _untrained_names(self) -> set[str]:
        frozen = {name for name, value in self.named_parameters() if not value.requires_grad}
        return frozen | {f"stem.{name}" for name in self.stem.state_dict()}

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """The feature maps and, if there is an outline head, the outline's logits."""
        return self.after_stem(self.stem(pixels))

    def after_stem(self, stem_output: Tensor) -> tuple[Tensor, ...]:
        features = self.scale(self.trunk(stem_output))
        if self.outline is None:
            return (self.neck(features),)
        return self.neck(features), self.outline(features)[:, 0]

    def train(self, mode: bool = True) -> Self:
        super().train(mode and not self._frozen)
        self.stem.eval()
        return self

    def freeze(self) -> None:
        """Keep it as it is, batch statistics included, while a head is trained on it."""
        self._frozen = True
        self.requires_grad_(False)

    def trained_weights(self) -> dict[str, Floats]:
        """All that the published weights don't give."""
        return {
            name: value.detach().cpu().contiguous().numpy()
            for name, value in self.state_dict().items()
            if name not in self._published
        }

    def load_trained(self, weights: Mapping[str, Floats]) -> None:
        if set(weights) != set(self.state_dict()) - self._published:
            raise BundleError("the trained weights don't fit the network that they are for")
        tensors = {name: torch.from_numpy(np.array(value)) for name, value in weights.items()}
        self.load_state_dict(tensors, strict=False)


def new_network(branch: Branch) -> BranchNetwork:
    return BranchNetwork(branch, pretrained_file(branch.pretrained) if branch.pretrained else None)


def serving_network(branch: Branch, weights: Mapping[str, Floats]) -> BranchNetwork:
    network = new_network(branch)
    network.load_trained(weights)
    merge_adapters(network)
    return network.eval().requires_grad_(False)


def _outline_head(channels: int, width: int = 64) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, width, 1),
        nn.ReLU(),
        nn.Conv2d(width, width, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(width, OUTLINE_UPSCALE**2, 1),
        nn.PixelShuffle(OUTLINE_UPSCALE),
    )
