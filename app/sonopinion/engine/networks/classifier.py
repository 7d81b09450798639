"""A member as it is trained: its branches and the dense head on their maps."""

from collections.abc import Sequence
from math import prod

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from sonopinion.engine.head import Head
from sonopinion.engine.manifest import HeadDesign
from sonopinion.engine.networks.branch import BranchNetwork


class Classifier(nn.Module):
    def __init__(self, branches: Sequence[BranchNetwork], design: HeadDesign) -> None:
        super().__init__()
        self.branches = list(branches)
        self._registered = nn.ModuleList(branches)
        self.flatten = design.pooling == "flatten"
        width = sum(prod(b.map_shape) if self.flatten else b.map_shape[0] for b in branches)
        self.dense = _dense_layers(width, design)

    def forward(self, stem_outputs: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The logit of malignancy, and the outline of each branch that draws one."""
        outputs = [b.after_stem(x) for b, x in zip(self.branches, stem_outputs, strict=True)]
        outlines = [outline for _, *drawn in outputs for outline in drawn]
        return self.logit([maps for maps, *_ in outputs]), outlines

    def logit(self, maps: Sequence[Tensor]) -> Tensor:
        pooled = [each.flatten(1) if self.flatten else each.mean((2, 3)) for each in maps]
        logits: Tensor = self.dense(torch.cat(pooled, 1))
        return logits[:, 0]

    def folded_head(self) -> Head:
        """The head in NumPy, with batch normalisation folded into the layer before it."""
        linears: list[nn.Linear] = []
        for layer in self.dense.eval():
            if isinstance(layer, nn.Linear):
                linears.append(layer)
            elif isinstance(layer, nn.BatchNorm1d):
                linears[-1] = fuse_linear_bn_eval(linears[-1], layer)
        return Head(
            weights=tuple(layer.weight.numpy(force=True) for layer in linears),
            biases=tuple(layer.bias.numpy(force=True) for layer in linears),
            flatten=self.flatten,
        )


def _dense_layers(width: int, design: HeadDesign) -> nn.Sequential:
    layers = nn.Sequential()
    for hidden, dropout in zip(design.hidden, design.dropouts, strict=False):
        layers.append(nn.Linear(width, hidden))
        if design.batch_norm:
            layers.append(nn.BatchNorm1d(hidden))
        layers.extend([nn.ReLU(), nn.Dropout(dropout)])
        width = hidden
    if not design.hidden:
        layers.append(nn.Dropout(design.dropouts[0]))
    return layers.append(nn.Linear(width, 1))
