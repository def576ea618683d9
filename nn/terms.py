"""One line of an equation:  f(c₁ v₁ + c₂ v₂ + ... + constant),  the v being earlier values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .operations import Array, sigmoid
from .scalers import YeoJohnson


def yeo_johnson_inverse(y: Array, power: float) -> Array:
    exists = np.where(y >= 0, power, 2 - power) * abs(y) > -1
    return YeoJohnson(power).inverse(np.where(exists, y, np.nan))


# f(x, power). None of them ever falls as x rises, which is what proofs from signs rest on.
FUNCTIONS: dict[str, Callable[[Array, float], Array]] = {
    "sum": lambda x, _: x,
    "tanh": lambda x, _: np.tanh(x),
    "sigmoid": lambda x, _: sigmoid.forward(x),
    "relu": lambda x, _: np.maximum(x, 0),
    "exp": lambda x, _: np.exp(x),
    "log": lambda x, _: np.log(x),
    "sqrt": lambda x, _: np.sqrt(x),
    "clip": lambda x, _: np.clip(x, -1, 1),
    "positive": lambda x, _: np.heaviside(x, 0),
    "yeo_johnson": lambda x, power: YeoJohnson(power).transform(x),
    "yeo_johnson_inverse": yeo_johnson_inverse,
}


@dataclass(frozen=True)
class Step:
    """Values are numbered from 0: an equation's inputs, and then its steps."""

    terms: dict[int, float]  # a value's number -> its coefficient
    constant: float = 0.0
    function: str = "sum"
    power: float = 1.0  # Yeo-Johnson's λ
    times: int | None = None  # a value that multiplies the result. A network has none

    @property
    def reads(self) -> list[int]:
        return list(self.terms) if self.times is None else [*self.terms, self.times]

    def apply(self, argument: Any) -> Array:
        return FUNCTIONS[self.function](np.atleast_1d(argument), self.power)

    def value(self, values: Any) -> Array:
        result = self.apply(sum(c * values[v] for v, c in self.terms.items()) + self.constant)
        return result if self.times is None else values[self.times] * result
