"""Rules that turn a gradient g into a change of the weights w, made in place."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .operations import Array


class Optimizer(Protocol):
    """Any class with this method will do. Annealing also needs a `rate`."""

    def step(self, w: Array, g: Array) -> None: ...


@dataclass
class GradientDescent:
    """w ← w - rate · g."""

    rate: float = 0.01

    def step(self, w: Array, g: Array) -> None:
        w -= self.rate * g


@dataclass
class Adam:
    """Steps along the running mean of g, divided by its running size. At step t:

        m ← β₁ m + (1 - β₁) g
        v ← β₂ v + (1 - β₂) g²
        w ← w - rate · √(1 - β₂ᵗ) / (1 - β₁ᵗ) · m / (√v + ε)

    This is Keras' form, where ε meets the uncorrected √v. `decay` first shrinks w by the
    factor 1 - rate · decay, as in AdamW.
    """

    rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-7
    decay: float = 0.0

    def __post_init__(self) -> None:
        self.t = 0

    def step(self, w: Array, g: Array) -> None:
        if self.t == 0:
            self.m, self.v = np.zeros_like(w), np.zeros_like(w)
        self.t += 1
        self.m += (1 - self.beta1) * (g - self.m)
        self.v += (1 - self.beta2) * (g * g - self.v)
        if self.decay:
            w *= 1 - self.rate * self.decay
        correction = math.sqrt(1 - self.beta2**self.t) / (1 - self.beta1**self.t)
        w -= self.rate * correction * self.m / (np.sqrt(self.v) + self.epsilon)
        if self.t % 64 == 0:
            # A dead unit's averages fade into denormal numbers, which processors do slowly.
            self.m[abs(self.m) < 1e-30] = 0
            self.v[self.v < 1e-30] = 0
