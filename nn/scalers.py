"""Scalers: column-by-column maps between raw units and the network's, on (rows, columns)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import as_floats
from .operations import Array

NOISE = 1e-13  # a column that varies by less than this share of its size is a rounded constant


class Straight:
    """y = (x - origin) / unit. A constant column has a unit of 0: it maps to 0, and back."""

    def set_line(self, origin: Array, unit: Array) -> None:
        if not (np.isfinite(origin).all() and np.isfinite(unit).all() and (unit >= 0).all()):
            raise ValueError(f"{type(self).__name__} needs finite settings, and no negative spread")
        self.origin, self.unit, self.gain = origin, unit, 1 / np.where(unit > 0, unit, np.inf)

    def transform(self, x: Any) -> Array:
        return (matching(x, self.origin) - self.origin) * self.gain

    def inverse(self, y: Any) -> Array:
        return matching(y, self.origin) * self.unit + self.origin


@dataclass(eq=False)
class Standard(Straight):
    """y = (x - mean) / deviation."""

    mean: Any
    deviation: Any

    def __post_init__(self) -> None:
        self.mean, self.deviation = as_floats(self.mean).copy(), as_floats(self.deviation).copy()
        self.set_line(self.mean, self.deviation)

    @classmethod
    def fit(cls, x: Any) -> Standard:
        x = fittable(x)
        moves = varies(x)
        mean = np.where(moves, np.nanmean(x, axis=0), np.nanmin(x, axis=0))
        return cls(mean, np.nanstd(x, axis=0) * moves)


@dataclass(eq=False)
class MinMax(Straight):
    """Maps `low`..`high` of each column onto `to`."""

    low: Any
    high: Any
    to: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        self.low, self.high = as_floats(self.low).copy(), as_floats(self.high).copy()
        bottom, top = self.to
        if not (bottom < top and (self.low <= self.high).all()):
            raise ValueError("MinMax needs ranges that run from low to high")
        unit = (self.high - self.low) / (top - bottom)
        self.set_line(self.low - bottom * unit, unit)

    @classmethod
    def fit(cls, x: Any, to: tuple[float, float] = (0.0, 1.0)) -> MinMax:
        x = fittable(x)
        low = np.nanmin(x, axis=0)
        return cls(low, np.where(varies(x), np.nanmax(x, axis=0), low), to)


@dataclass(eq=False)
class Log:
    """y = ln(x + shift) in the chosen `columns` (a flag for each); the others pass through."""

    columns: Any
    shift: Any

    def __post_init__(self) -> None:
        self.columns = np.array(self.columns, bool)
        self.shift = np.where(self.columns, np.array(self.shift, np.float64), 0.0)

    @classmethod
    def fit(cls, x: Any, columns: Any) -> Log:
        """Each shift is about a tenth of the column's usual size, so that 0 has a logarithm."""
        positive = [column[column > 0] for column in fittable(x).T]
        sizes = [np.median(values) if values.size else 10 for values in positive]
        return cls(columns, [float(f"{size / 10:.1g}") for size in sizes])

    def transform(self, x: Any) -> Array:
        y = matching(x, self.shift) + self.shift
        return np.log(y, out=y, where=self.columns)

    def inverse(self, y: Any) -> Array:
        return np.exp(y, out=matching(y, self.shift).copy(), where=self.columns) - self.shift


@dataclass(eq=False)
class YeoJohnson:
    """A power transform that makes each column more nearly normal. λ = 1 changes nothing.

    y = ±((1 + |x|)ᵖ - 1) / p, with x's sign, where p = λ for x ≥ 0 and 2 - λ below.
    At p = 0 this becomes ±ln(1 + |x|).
    """

    lambdas: Any

    def __post_init__(self) -> None:
        self.lambdas = np.array(self.lambdas, np.float64)

    @classmethod
    def fit(cls, x: Any) -> YeoJohnson:
        """Choose each column's λ by maximum likelihood, within `lambda_bounds`."""
        return cls(np.apply_along_axis(likeliest_lambda, 0, fittable(x)))

    def transform(self, x: Any) -> Array:
        x = matching(x, self.lambdas)
        p, log = np.where(x >= 0, self.lambdas, 2 - self.lambdas), np.log1p(abs(x))
        y = np.sign(x) * np.divide(np.expm1(p * log), p, out=np.array(log), where=p != 0)
        return np.where(self.lambdas == 1, x, y)

    def inverse(self, y: Any) -> Array:
        y = matching(y, self.lambdas)
        p = np.where(y >= 0, self.lambdas, 2 - self.lambdas)
        if (beyond := p * abs(y) <= -1).any():
            value, limit = y[beyond][0], (-np.sign(y)[beyond] / p[beyond])[0]
            raise ValueError(f"{value:g} has no Yeo-Johnson inverse: none lies past {limit:g}")
        log = np.divide(np.log1p(p * abs(y)), p, out=np.array(abs(y)), where=p != 0)
        return np.where(self.lambdas == 1, y, np.sign(y) * np.expm1(log))


Scaler = Standard | MinMax | Log | YeoJohnson


def likeliest_lambda(column: Array) -> float:
    """Maximise -ln(variance of y) / 2 + (λ - 1) · mean(±ln(1 + |x|)) on ever finer grids."""
    x, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not varies(x):
        return 1.0
    share = counts / counts.sum()
    stretch = share @ (np.sign(x) * np.log1p(abs(x)))
    low, high = lambda_bounds(x)
    while high - low > 1e-8:
        grid = np.linspace(low, high, 7)
        y = YeoJohnson(grid).transform(x[:, None] * np.ones(7))
        with np.errstate(divide="ignore"):
            likelihood = -np.log(share @ (y - share @ y) ** 2) / 2 + (grid - 1) * stretch
        k = int(np.nan_to_num(likelihood, posinf=-np.inf).argmax())
        low, high = grid[max(k - 1, 0)], grid[min(k + 1, 6)]
    return float((low + high) / 2)


def lambda_bounds(x: Array) -> tuple[float, float]:
    """The λ within ±10 at which float64 still tells the values apart.

    (1 + |x|)ᵖ must not overflow, nor shrink so far that subtracting 1 wipes out its digits.
    """
    low, high = -10.0, 10.0
    for sign in 1, -1:
        logs = np.log1p(np.maximum(sign * x, 0)) + 1e-12
        least, most = -min(7 / logs.min(), 20 / logs.max()), 150 / logs.max()
        low = max(low, least if sign > 0 else 2 - most)
        high = min(high, most if sign > 0 else 2 - least)
    return low, high


def matching(x: Any, setting: Array) -> Array:
    """x as an array, if it has a column for each setting: NumPy would stretch a lone one."""
    x = as_floats(x)
    if setting.size > 1 and x.shape[-1:] != setting.shape:
        raise ValueError(f"the scaler has {setting.size} columns, and the data is {x.shape}")
    return x


def varies(x: Array) -> Array:
    """For each column, whether it differs by more than rounding, as 0.3 and 0.1 + 0.2 do not."""
    return np.nanmax(x, axis=0) - np.nanmin(x, axis=0) > NOISE * np.nanmax(abs(x), axis=0)


def fittable(x: Any) -> Array:
    x = as_floats(x)
    if np.isinf(x).any() or np.isnan(x).all(axis=0).any():
        raise ValueError("a scaler needs a number in every column, and no infinite value")
    return x
