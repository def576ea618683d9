"""90% intervals, from the errors that a model made on groups that it had not seen."""

from __future__ import annotations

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
