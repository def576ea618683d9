"""Straight lines through results that may be blank: x is (mixes, features), y (mixes, outputs)."""

from __future__ import annotations

import numpy as np

from nn import Array

from ..fitting.baselines import linear_fit, unseen_line

PENALTY = 2.0  # a light pull of each slope towards 0, which steadies columns that move together


def line(x: Array, y: Array) -> Array:
    """Coefficients, the intercept first: predict with c[0] + x @ c[1:]."""
    coefficients = np.zeros((1 + x.shape[1], y.shape[1]))
    for column, filled in enumerate(~np.isnan(y.T)):
        if filled.any():
            coefficients[:, column] = linear_fit(x[filled], y[filled, column], penalty=PENALTY)
    return coefficients


def line_by_fold(x: Array, y: Array, fold: Array) -> Array:
    """Each y, from a line through the other folds; blank where there are none."""
    found = np.full(y.shape, np.nan)
    for column, rows in enumerate(~np.isnan(y.T)):
        if len(set(fold[rows])) > 1:
            found[rows, column] = unseen_line(x[rows], y[rows, column], fold[rows], penalty=PENALTY)
    return found
