"""The plain predictors that a network must beat: the mean, and a straight line."""

from __future__ import annotations

import numpy as np

import nn
from nn import Array

from .folds import cross_fit


def linear_fit(x: Array, y: Array, weight: Array | None = None, penalty: float = 0.0) -> Array:
    """Least-squares coefficients, the intercept first: predict with c[0] + x @ c[1:].

    It minimises Σ weight · error² + penalty · Σ slope², with slopes per standard deviation.
    """
    root = np.ones(len(x)) if weight is None else np.sqrt(weight)
    scaler = nn.Standard.fit(x)  # or ESALs by the million would swamp the other columns
    design = np.column_stack((np.ones(len(x)), scaler.transform(x))) * root[:, None]
    pull = np.sqrt(penalty) * np.eye(design.shape[1])[1:]  # one more row for each slope
    wanted = np.concatenate(((y.T * root).T, np.zeros((len(pull), *y.shape[1:]))))
    scaled = np.linalg.lstsq(np.vstack((design, pull)), wanted)[0]
    slopes = (scaled[1:].T * scaler.gain).T
    return np.concatenate((scaled[:1] - scaler.origin @ slopes, slopes))


def unseen_line(
    x: Array, y: Array, fold: Array, weight: Array | None = None, penalty: float = 0.0
) -> Array:
    """Each row's y, from a line fitted to the other folds. With no columns in x, their mean."""

    def predict(seen: Array, unseen: Array) -> Array:
        c = linear_fit(x[seen], y[seen], None if weight is None else weight[seen], penalty)
        return c[0] + x[unseen] @ c[1:]

    return cross_fit(predict, fold)
