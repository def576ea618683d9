"""The chance that a survey finds a rut at or over a limit, read off the forecast's interval."""

from __future__ import annotations

import math

import numpy as np

import nn
from nn import Array

from ..fitting.intervals import TAIL


@np.errstate(divide="ignore", invalid="ignore")
def chance_over(limit: float, depth: Array, bounds: Array) -> Array:
    """A logistic curve: 95% for a limit at the lower bound, 50% at the depth, 5% at the upper.

    chance = sigmoid(ln 19 · (depth - limit) / reach), the reach being to the bound on that side.
    """
    reach = np.where(depth < limit, bounds[:, 1] - depth, depth - bounds[:, 0])
    margin = np.where(reach == 0, np.where(depth < limit, -np.inf, np.inf), (depth - limit) / reach)
    return nn.sigmoid.forward(math.log((1 - TAIL) / TAIL) * margin)
