"""The rows to learn from: checked once, then dealt out in shuffled batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .arrays import as_floats, as_rows, require_finite
from .losses import Loss
from .network import Network
from .operations import Array
from .tape import Tape


class Batch(NamedTuple):
    x: Array
    y: Array
    share: Any  # of each target in the batch's mean loss: 1 / their number, unless weighted


class Examples(NamedTuple):
    """Arrays with a column for each row of the table, as a tape takes them."""

    x: Array  # (features, rows)
    y: Array  # (outputs, rows)
    weight: Array | None = None  # (..., outputs, rows): how much each target counts, 1 on average

    def map(self, change: Callable[[Array], Array]) -> Examples:
        weight = None if self.weight is None else change(self.weight)
        return Examples(change(self.x), change(self.y), weight)

    def shuffled(self, random: np.random.Generator) -> Examples:
        order = random.permutation(self.x.shape[-1])
        return self.map(lambda array: array.mT.take(order, axis=-2).mT)

    def batches(self, size: int) -> Iterator[Batch]:
        for start in range(0, self.x.shape[-1], size):
            rows = np.s_[..., start : start + size]
            y, weight = self.y[rows], 1 if self.weight is None else self.weight[rows]
            yield Batch(self.x[rows], y, weight / (y.shape[-2] * y.shape[-1]))

    def mean_loss(self, predictions: Array, loss: Loss) -> Array:
        """One number, or one for each member of an ensemble."""
        penalties = loss.forward(predictions, self.y)
        if np.shape(penalties) != predictions.shape:
            raise ValueError("a loss gives a penalty for each prediction: nn takes their mean")
        return (penalties if self.weight is None else self.weight * penalties).mean(axis=(-2, -1))


def examples(network: Network, x: Any, y: Any, weight: Any = None) -> Examples:
    x, y = as_rows(x, network.nodes[0].width, "x"), as_rows(y, network.nodes[-1].width, "y")
    if x.shape[-2] != y.shape[-2] or x.shape[-2] == 0:
        raise ValueError(f"x and y need the same rows, at least one: not {x.shape} and {y.shape}")
    require_finite(x=x, y=y)
    check_shapes(network, x[..., :3, :].mT)
    return Examples(x.mT, y.mT, None if weight is None else target_weights(weight, y).mT)


def target_weights(weight: Any, y: Array) -> Array:
    weight = as_floats(weight)
    require_finite(weight=weight)
    weight = (weight[:, None] if weight.ndim == 1 else weight) * np.ones(y.shape[-2:])
    mean = weight.mean(axis=(-2, -1), keepdims=True)
    if weight.min() < 0 or mean.min() == 0:
        raise ValueError("weights must not be negative, nor all 0")
    return weight / mean


@np.errstate(all="ignore")  # only the shapes matter here
def check_shapes(network: Network, x: Array) -> None:
    """Try each rule once. NumPy would broadcast a result of the wrong shape, and train on it."""
    tape = Tape(network)
    tape.forward(x)
    for step in tape.steps:
        y, rule = tape.values[step.node], type(step.operation).__name__
        shape = (network.nodes[step.node].width, x.shape[-1])
        if np.shape(y)[-2:] != shape:
            raise ValueError(f"{rule}.forward must give shape {shape} here, not {np.shape(y)}")
        shapes = [np.shape(dx) for dx in step.operation.backward(y, y, *step.arguments)]
        if shapes != [tape.values[read].shape for read in step.reads]:
            raise ValueError(f"{rule}.backward must return a list, [dx], each dx shaped like its x")
