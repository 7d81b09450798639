"""A member's dense head, in NumPy, with what both saliency methods need to know of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sonopinion.imaging.frame import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Head:
    """Dense layers with ReLU between them, from pooled maps to the logit of malignancy.

    `maps` is always one array of channels × height × width for each branch.
    """

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    flatten: bool

    def tensors(self) -> dict[str, Floats]:
        weights = {f"weight.{layer}": value for layer, value in enumerate(self.weights)}
        return weights | {f"bias.{layer}": value for layer, value in enumerate(self.biases)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats], *, flatten: bool) -> Self:
        layers = range(len(tensors) // 2)
        weights = tuple(tensors[f"weight.{layer}"] for layer in layers)
        return cls(weights, tuple(tensors[f"bias.{layer}"] for layer in layers), flatten)

    def logit(self, maps: Sequence[Floats]) -> float:
        return float(self._finish(self._first_layer(maps)))

    def ablation_drops(self, maps: Sequence[Floats]) -> list[Floats]:
        """How far the logit falls when each map in turn is zeroed, a branch at a time."""
        first = self._first_layer(maps)
        drops = []
        for pooled, weight in zip(self._pooled(maps), self._by_branch(maps), strict=True):
            shares = np.einsum("hcp,cp->ch", weight, pooled)
            drops.append(self._finish(first) - self._finish(first - shares))
        return drops

    def mean_gradients(self, maps: Sequence[Floats]) -> list[Floats]:
        """The logit's gradient averaged over each map, a branch at a time."""
        values = self._first_layer(maps)
        active = []
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            active.append(values > 0)
            values = weight @ np.maximum(values, 0) + bias
        gradient = np.ones(1, np.float32)
        for weight, passed in zip(self.weights[:0:-1], active[::-1], strict=True):
            gradient = gradient @ weight * passed
        return [
            np.einsum("h,hcp->c", gradient, weight) / each[0].size
            for each, weight in zip(maps, self._by_branch(maps), strict=True)
        ]

    def _pooled(self, maps: Sequence[Floats]) -> list[Floats]:
        rows = [each.reshape(len(each), -1) for each in maps]
        return rows if self.flatten else [each.mean(1, keepdims=True) for each in rows]

    def _by_branch(self, maps: Sequence[Floats]) -> list[Floats]:
        """The first layer's weights as outputs × channels × positions."""
        ends = np.cumsum([each.size if self.flatten else len(each) for each in maps])
        parts = np.split(self.weights[0], ends[:-1], axis=1)
        return [p.reshape(len(p), len(each), -1) for p, each in zip(parts, maps, strict=True)]

    def _first_layer(self, maps: Sequence[Floats]) -> Floats:
        inputs = np.concatenate([each.ravel() for each in self._pooled(maps)])
        return self.weights[0] @ inputs + self.biases[0]

    def _finish(self, values: Floats) -> Floats:
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weight.T + bias
        return values[..., 0]
