"""90% intervals, from the errors that a model made on groups that it had not seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nn import Array

from .folds import equal_group_weights

TAIL = 0.05  # left outside each end of a 90% interval


def upper_quantile(values: Array, groups: Array, tail: float = TAIL) -> float:
    """The value that a new group passes only `tail` of the time.

    Few groups show too little of the tail, so the level is raised by half a group's share.
    """
    weight = equal_group_weights(groups)
    level = min(1.0, 1 - tail + 0.5 / weight.sum())
    return float(np.quantile(values, level, weights=weight, method="inverted_cdf"))


class Offsets(NamedTuple):
    """prediction + low to prediction + high."""

    low: float
    high: float

    @classmethod
    def fit(cls, measured: Array, predicted: Array, groups: Array) -> Offsets:
        error = measured - predicted
        return cls(min(-upper_quantile(-error, groups), 0), max(upper_quantile(error, groups), 0))

    def around(self, predicted: Array) -> Array:
        """The bounds, shaped (rows, 2)."""
        return np.add.outer(predicted, self)

    def __str__(self) -> str:
        return f"the prediction - {abs(self.low):.4g} to the prediction + {self.high:.4g}"


class Ratios(NamedTuple):
    """prediction · low to prediction · high: it widens with a prediction that is never negative."""

    low: float
    high: float

    @classmethod
    def fit(cls, measured: Array, predicted: Array, groups: Array) -> Ratios:
        ratio = measured / predicted
        return cls(min(-upper_quantile(-ratio, groups), 1), max(upper_quantile(ratio, groups), 1))

    def around(self, predicted: Array) -> Array:
        return np.multiply.outer(predicted, self)

    def __str__(self) -> str:
        return f"{self.low:.4g} to {self.high:.4g} times the prediction"


Interval = Offsets | Ratios
