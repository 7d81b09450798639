"""Low-rank adapters (Hu et al., 2021): a few trained numbers beside a frozen linear layer."""

import torch
from torch import Tensor, nn


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base.requires_grad_(False)
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs) + self.up(self.down(inputs))
        return outputs


def add_adapters(network: nn.Module, rank: int) -> None:
    """Leave only the adapters and the normalisation layers to train."""
    network.requires_grad_(False)
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, Adapted(layer, rank))
        elif isinstance(layer, nn.LayerNorm | nn.BatchNorm2d):
            layer.requires_grad_(True)


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Fold each adapter into its layer, where it costs no time."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, Adapted):
            layer.base.weight += layer.up.weight @ layer.down.weight
            network.set_submodule(name, layer.base)
