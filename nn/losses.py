"""Losses: the mean, over every row and output, of a penalty on each prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import as_floats
from .operations import Array


class Loss:
    """L = mean of forward(prediction, target), so ∂L/∂prediction = backward(...) / their number.

    A loss of your own defines those two, or `penalty` and `slope` if only the error matters.
    """

    def forward(self, prediction: Array, target: Array) -> Array:
        return self.penalty(prediction - target)

    def backward(self, prediction: Array, target: Array) -> Array:
        return self.slope(prediction - target)

    def penalty(self, e: Array) -> Array:
        raise NotImplementedError

    def slope(self, e: Array) -> Array:
        raise NotImplementedError

    def __call__(self, prediction: Any, target: Any) -> float:
        prediction, target = as_floats(prediction), as_floats(target)
        if prediction.shape != target.shape:
            raise ValueError(f"shapes differ: {prediction.shape} and {target.shape}")
        return float(self.forward(prediction, target).mean())


class MSE(Loss):
    """penalty = e²,  slope = 2 e."""

    def penalty(self, e: Array) -> Array:
        return e * e

    def slope(self, e: Array) -> Array:
        return 2 * e


@dataclass
class Huber(Loss):
    """penalty = e² / 2 while |e| ≤ δ, then δ (|e| - δ / 2),  slope = e clipped to ±δ."""

    delta: float = 1.0

    def __post_init__(self) -> None:
        if not self.delta > 0:
            raise ValueError(f"Huber's delta must be above 0, not {self.delta}")

    def penalty(self, e: Array) -> Array:
        return np.where(abs(e) <= self.delta, e * e / 2, self.delta * (abs(e) - self.delta / 2))

    def slope(self, e: Array) -> Array:
        return np.clip(e, -self.delta, self.delta)


mse, huber = MSE(), Huber()
