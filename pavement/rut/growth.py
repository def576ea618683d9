"""How a measured rut depth moves on, learnt from repeat surveys of one surface.

    depth(h) = measured + (f(h) - f(0)) · exp(c · z) + h · exp(d · z)

f is the network's curve for this road, h the years ahead, and z the road today: 1, its
scaled inputs, and how deep it is against f(0). Neither term can fall as h grows.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import nn
from nn import Array

from ..fitting.baselines import linear_fit
from ..fitting.folds import equal_group_weights
from ..fitting.intervals import TAIL, upper_quantile

# The last entry of z is EXCESS_LIMIT · clip(EXCESS_GAIN · ln((measured + 1) / (f(0) + 1)), ±1).
# Its unit is then about one standard deviation on real roads, as for the scaled inputs.
EXCESS_GAIN, EXCESS_LIMIT = 0.625, 4
USUAL_RATES = 0.5, 0.1  # with no evidence: half the network's rise, and 0.1 mm a year
DECAY_OF_LEVEL, DECAY_OF_SLOPES = 0.5, 12  # in sites' worth of evidence


def advance(names: list[str], x: Array, annual: Array, years: Any, growth: float = 0.0) -> Array:
    """The inputs after `years`. Year k carries annual · (1 + g)ᵏ⁻¹ ESALs."""
    g, x = growth / 100, x.copy()
    years_of_traffic = np.expm1(years * np.log1p(g)) / g if g else years
    for column, name in zip(x.T, names, strict=True):
        if name == "age_yr":
            column += years
        elif name == "esal_total":
            column += np.where(years > 0, annual * years_of_traffic, 0)
        elif name == "esal_annual":
            column *= (1 + max(g, 0)) ** years  # lighter traffic does not heal a rut
    return x


class Outlook(NamedTuple):
    """Roads with a measured depth, each looking some years ahead."""

    measured: Array
    now: Array  # f(0)
    z: Array  # (inputs + 2, roads)
    rise: Array  # f(h) - f(0)
    years: Array

    @classmethod
    def of(cls, net: nn.Model, today: Array, measured: Array) -> Outlook:
        """The roads today, with h = 0."""
        now = net.predict(today)[:, 0]
        excess = np.clip(EXCESS_GAIN * np.log((measured + 1) / (np.maximum(now, 0) + 1)), -1, 1)
        z = np.vstack((np.ones(len(now)), net.scale_inputs(today).T, EXCESS_LIMIT * excess))
        return cls(measured, now, z, rise=np.zeros_like(now), years=np.zeros_like(now))

    def after(self, years: Any, net: nn.Model, later: Array) -> Outlook:
        """The same roads, once their inputs have become `later`."""
        rise = net.predict(later)[:, 0] - self.now
        return self._replace(rise=rise, years=np.broadcast_to(years, rise.shape))

    @property
    def shifted(self) -> Array:
        """The plain forecast: the network's curve, moved through the measured depth."""
        return self.measured + self.rise

    def deepening(self, rates: Array) -> Array:
        """The formula's two terms, shaped (2, roads)."""
        return np.array([self.rise, self.years]) * np.exp(rates @ self.z)

    def depth(self, rates: Array) -> Array:
        return self.measured + self.deepening(rates).sum(axis=0)


@dataclass(eq=False)
class Growth:
    rates: Any  # (2, inputs + 2): c and d
    margins: Any  # (2, 3): each 90% bound lies k₀ + k₁ √h + k₂ measured from the forecast
    validated_years: int

    def __post_init__(self) -> None:
        self.rates = np.array(self.rates, np.float64).reshape(2, -1)
        self.margins = np.array(self.margins, np.float64).reshape(2, 3)
        self.validated_years = int(self.validated_years)


def fit_rates(outlook: Outlook, depth: Array, site: Array) -> Array:
    """Least squares, drawn towards the usual rates."""
    weight, z = equal_group_weights(site), outlook.z
    root, prior = np.sqrt(weight), np.zeros((2, len(z)))
    prior[:, 0] = np.log(USUAL_RATES)

    def residuals(change: Array) -> Array:
        return root * (outlook.depth(prior + change.reshape(2, -1)) - depth)

    def jacobian(change: Array) -> Array:
        terms = root * outlook.deepening(prior + change.reshape(2, -1))
        return (terms[:, None] * z).reshape(prior.size, -1).T

    # The noisier the surveys, the more evidence it takes to move a coefficient.
    noise = np.average((outlook.shifted - depth) ** 2, weights=weight)
    decay = noise * np.tile([DECAY_OF_LEVEL] + [DECAY_OF_SLOPES] * (len(z) - 1), 2)
    options = {"steps": 30, "any_units": False, "decay": decay, "tolerance": 1e-5}
    found = nn.levenberg_marquardt(residuals, jacobian, np.zeros(prior.size), **options)
    return prior + found.weights.reshape(2, -1)


def fit_margins(error: Array, measured: Array, years: Array, site: Array) -> Array:
    """How far below and above a forecast the later survey may lie.

    Quantile regression, by least squares reweighted with (0.95 or 0.05) / |residual|.
    """
    terms, weight = np.column_stack((np.sqrt(years), measured)), equal_group_weights(site)
    floor, margins = 0.02 * error.std() + 1e-9, []  # or a residual of 0 would get all the weight
    for miss in -error, error:
        pull = weight
        for _ in range(20):
            c = linear_fit(terms, miss, pull)
            residual = miss - c[0] - terms @ c[1:]
            pull = weight * np.where(residual > 0, 1 - TAIL, TAIL) / (abs(residual) + floor)
        slopes = np.maximum(c[1:], 0)  # looking further, or from deeper, is never surer
        margins.append([upper_quantile(miss - terms @ slopes, site), *slopes])
    return np.array(margins)


def reach(margins: Array, measured: Array, years: Array) -> Array:
    """How far below and above the forecast each 90% bound lies, shaped (2, roads).

    Today's depth is the measurement itself, and has none.
    """
    terms = np.array([np.ones(len(measured)), np.sqrt(years), measured])
    return np.maximum(margins @ terms, 0) * (years > 0)


def bounds(margins: Array, depth: Array, measured: Array, years: Array) -> Array:
    """The 90% interval of each forecast depth, shaped (roads, 2)."""
    below, above = reach(margins, measured, years)
    return np.column_stack((np.maximum(depth - below, 0), depth + above))
