"""Scalers: column-by-column maps between raw units and the network's, on (rows, columns)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .operations import Array


@dataclass(eq=False)
class MinMax:
    """Maps `low`..`high` of each column onto `to`, in a straight line.

    y = (x - origin) · gain, where origin is the raw value that lands on 0.
    A constant column maps to 0, and back to its constant.
    """

    low: Any
    high: Any
    to: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        self.low, self.high = np.array(self.low, np.float64), np.array(self.high, np.float64)
        bottom, top = self.to
        if not (bottom < top and (self.low <= self.high).all()):
            raise ValueError("MinMax needs ranges that run from low to high")
        self.unit = (self.high - self.low) / (top - bottom)
        self.origin = self.low - bottom * self.unit
        self.gain = 1 / np.where(self.unit > 0, self.unit, np.inf)

    @classmethod
    def fit(cls, x: Any, to: tuple[float, float] = (0.0, 1.0)) -> MinMax:
        x = fittable(x)
        return cls(np.nanmin(x, axis=0), np.nanmax(x, axis=0), to)

    def transform(self, x: Any) -> Array:
        return (matching(x, self.low) - self.origin) * self.gain

    def inverse(self, y: Any) -> Array:
        return matching(y, self.low) * self.unit + self.origin


@dataclass(eq=False)
class Standard:
    """y = (x - mean) / deviation. A constant column, of deviation 0, maps to 0 and back."""

    mean: Any
    deviation: Any

    def __post_init__(self) -> None:
        self.origin = self.mean = np.array(self.mean, np.float64)
        self.unit = self.deviation = np.array(self.deviation, np.float64)
        self.gain = 1 / np.where(self.unit > 0, self.unit, np.inf)

    @classmethod
    def fit(cls, x: Any) -> Standard:
        return cls(x.mean(axis=0), x.std(axis=0) * (np.ptp(x, axis=0) > 0))

    def transform(self, x: Any) -> Array:
        return (matching(x, self.origin) - self.origin) * self.gain

    def inverse(self, y: Any) -> Array:
        return matching(y, self.origin) * self.unit + self.origin


@dataclass(eq=False)
class Log:
    """y = ln(x + shift) in the chosen `columns` (a flag for each); the others pass through."""

    columns: Any
    shift: Any

    def __post_init__(self) -> None:
        self.columns = np.array(self.columns, bool)
        self.shift = np.where(self.columns, np.array(self.shift, np.float64), 0.0)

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


Scaler = MinMax | Log | YeoJohnson


def likeliest_lambda(column: Array) -> float:
    """Maximise -ln(variance of y) / 2 + (λ - 1) · mean(±ln(1 + |x|)) on ever finer grids."""
    x, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(x) == 1:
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
    x = np.asarray(x, np.float64)
    if setting.size > 1 and x.shape[-1:] != setting.shape:
        raise ValueError(f"the scaler has {setting.size} columns, and the data is {x.shape}")
    return x


def fittable(x: Any) -> Array:
    x = np.asarray(x, np.float64)
    if np.isinf(x).any() or np.isnan(x).all(axis=0).any():
        raise ValueError("a scaler needs a number in every column, and no infinite value")
    return x
