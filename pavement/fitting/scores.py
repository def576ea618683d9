"""How near predictions come to measurements, and whether a gain is more than luck."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn import Array

SYMBOLS = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "mse": "MSE", "huber": "Huber", "mm": "(mm)"}

Scores = list[dict[str, Any]]  # the lines of a table, as a model file keeps them


def rmse(measured: Any, predicted: Any, weight: Array | None = None) -> float:
    """√(mean of (predicted - measured)²)."""
    if np.shape(measured) != np.shape(predicted):
        raise ValueError(f"shapes differ: {np.shape(measured)} and {np.shape(predicted)}")
    return float(np.sqrt(np.average(np.subtract(predicted, measured) ** 2, weights=weight)))


def r_squared(measured: Any, predicted: Any, weight: Array | None = None) -> float:
    """1 - Σ (predicted - measured)² / Σ (mean - measured)²; NaN if the measured never vary."""
    if np.ptp(measured) == 0:
        return np.nan
    mean = np.full(np.shape(measured), np.average(measured, weights=weight))
    return 1 - (rmse(measured, predicted, weight) / rmse(measured, mean, weight)) ** 2


def score(
    measured: Array, predicted: Array, weight: Array | None = None, bounds: Array | None = None
) -> dict[str, Any]:
    """Rows, R², RMSE, and the share within `bounds` (rows, 2). None stands for no value."""
    coverage = np.nan if bounds is None else np.average(inside(measured, bounds), weights=weight)
    return {
        "rows": len(measured),
        "r2": storable(r_squared(measured, predicted, weight)),
        "rmse": storable(rmse(measured, predicted, weight)),
        "coverage": storable(coverage),
    }


def inside(measured: Array, bounds: Array) -> Array:
    return (bounds[:, 0] <= measured) & (measured <= bounds[:, 1])


def group_mean(values: Array, groups: Array) -> tuple[float, float]:
    """The mean with each group counting once, and its standard error across the groups."""
    group = np.unique(groups, return_inverse=True)[1]
    means = np.bincount(group, values) / np.bincount(group)
    error = means.std(ddof=1) / np.sqrt(len(means)) if len(means) > 2 else np.inf
    return float(means.mean()), float(error)


def storable(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if np.isfinite(value) else None


def heading(name: str) -> str:
    """A score's name as a column heading: rmse_mm is "RMSE (mm)"."""
    return " ".join(SYMBOLS.get(word, word) for word in name.split("_"))
