"""What the training mixes are like: the region to search, and how the voids follow the mix.

Binder, gradation, voids and test results are taken as jointly normal. Their mean is linear in
the knowns. The spread of binder and gradation is that of the mix's family (its type and NMAS),
while the rest follow from those two by one relation, learned from all families together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nn import Array

from ..fitting.baselines import linear_fit
from .schema import Columns, Schema, named, side_by_side

FAMILY = ("mix_type", "nmas")
POOLED_MIXES = 10  # a family's spread is blended with this many mixes' worth of everyone's
OWN_RANGE_MIXES = 30  # a smaller family keeps to the range of its NMAS instead of its own
BATCHING_BINDER = 0.1  # how closely a lab holds a binder content
RESOLUTION = 0.03  # no column is known more finely than this, so no spread is ever 0


@dataclass
class Normal:
    names: list[str]
    mean: Array  # (..., names)
    covariance: Array  # (names, names)

    def of(self, names: Sequence[str]) -> Normal:
        keep = [self.names.index(name) for name in names]
        return Normal(list(names), self.mean[..., keep], self.covariance[np.ix_(keep, keep)])

    def given(self, values: Columns) -> Normal:
        """mean + K (values - their mean), and C - K C_given, where K = C_·,given C_given⁻¹."""
        if not values:
            return self
        seen = self.of(list(values))
        across = self.covariance[[self.names.index(name) for name in values]]
        gain = np.linalg.solve(seen.covariance, across)
        surprise = side_by_side(list(values.values())) - seen.mean
        return Normal(self.names, self.mean + surprise @ gain, self.covariance - across.T @ gain)

    def spread(self, name: str) -> float:
        return float(np.sqrt(self.of([name]).covariance.item()))

    def distance(self, points: Array) -> Array:
        """How many standard deviations from the mean, allowing for correlation (Mahalanobis)."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariance))
        return np.linalg.norm((points - self.mean) @ whiten.T, axis=-1)


@dataclass
class Region:
    schema: Schema
    families: Array  # (families, features): their encoded type and NMAS
    slopes: Array  # (1 + features + families, names): the mean, intercept first
    covariances: Array  # (families, names, names)
    low: Array  # (families, designed)
    high: Array
    usual: Array  # the distance within which nine in ten of the training mixes lie
    furthest: Array

    @property
    def names(self) -> list[str]:
        return [*self.schema.designed, *self.schema.voids, *self.schema.targets]

    def family(self, columns: Columns, rows: int) -> Array:
        """Each row's family, or -1 where the training data has none like it."""
        same = _membership(self.schema, self.families, columns)
        return np.broadcast_to(np.where(same.any(axis=-1), same.argmax(axis=-1), -1), rows)

    def normal(self, family: int, columns: Columns) -> Normal:
        mean = self.slopes[0] + _context(self.schema, self.families, columns) @ self.slopes[1:]
        return Normal(self.names, mean, self.covariances[family])

    def voids(self, columns: Columns, normal: Normal) -> Columns:
        """Air voids and VMA: as given or, where blank, as `normal` and the other one imply."""
        names, filled = self.schema.voids, {}
        for name in names:
            implied = normal.of([name]).mean[..., 0]
            for other in set(names) - {name}:
                both = normal.of([name, other]).given({other: columns[other]}).mean[..., 0]
                implied = np.where(np.isnan(columns[other]), implied, both)
            implied = implied.round(2).clip(*self.schema.ranges[name])
            filled[name] = np.where(np.isnan(columns[name]), implied, columns[name])
        return filled

    def with_voids(self, mixes: Columns) -> Columns:
        """Complete mixes, with blank voids filled in from their binder and gradation."""
        design = {name: mixes[name] for name in self.schema.designed}
        return mixes | self.voids(mixes, self.normal(0, mixes).given(design))  # alike in any family

    def contradicting_binder(self, mixes: Columns) -> Array:
        """The binder content that given voids imply, where the mix's is far from it; else NaN."""
        filled, rows = self.with_voids(mixes), len(mixes["binder"])
        seen = {name: filled[name] for name in (*self.schema.sieves, *self.schema.voids)}
        family, implied = self.family(mixes, rows), np.full(rows, np.nan)
        given = ~np.isnan(self.schema.encode(mixes, self.schema.voids)).all(axis=-1)
        for index in set(family[given].tolist()):
            binder = self.normal(index, filled).given(seen).of(["binder"])
            limit = 4 * max(binder.spread("binder"), BATCHING_BINDER)
            far = given & (family == index) & (abs(mixes["binder"] - binder.mean[:, 0]) > limit)
            implied[far] = binder.mean[far, 0]
        return implied

    def distance(self, mixes: Columns) -> Array:
        """How unusual each mix's binder and gradation are for its knowns."""
        points = self.schema.encode(mixes, self.schema.designed)
        family, distance = self.family(mixes, len(points)), np.full(len(points), np.inf)
        for index in set(family.tolist()) - {-1}:
            normal = self.normal(index, mixes).of(self.schema.designed)
            distance = np.where(family == index, normal.distance(points), distance)
        return distance


def fit_region(schema: Schema, mixes: Columns) -> Region:
    designed = schema.designed
    values = schema.encode(mixes, [*designed, *schema.voids, *schema.targets])
    rows, count = len(values), len(designed)
    families = np.unique(_family_features(schema, mixes), axis=0)
    x = _context(schema, families, mixes) * np.ones((rows, 1))
    slopes = ridge(x, values)
    residuals = np.nan_to_num(values - slopes[0] - x @ slopes[1:])
    residuals *= np.sqrt(rows / max(rows - x.shape[1], rows / 2))  # the fit has used some up
    floor = np.diag(np.where(np.arange(values.shape[1]) < count, RESOLUTION, 1e-3) ** 2)
    pooled = residuals.T @ residuals / rows + floor
    follows = np.linalg.solve(pooled[:count, :count], pooled[:count])  # (designed, names)

    covariances, boxes = [], []
    for member in (_membership(schema, families, mixes) & np.ones((rows, 1), bool)).T:
        own = residuals[member, :count]
        scatter = own.T @ own + len(own) * floor[:count, :count]
        change = (scatter - len(own) * pooled[:count, :count]) / (len(own) + POOLED_MIXES)
        covariances.append(pooled + follows.T @ change @ follows)
        if len(own) < OWN_RANGE_MIXES:
            size = mixes["nmas"] if "nmas" in schema.known else np.zeros(rows)
            member = size == size[member][0]
        boxes.append((values[member, :count].min(axis=0), values[member, :count].max(axis=0)))
    low, high = np.array(boxes).swapaxes(0, 1)
    unset = np.array(np.inf)
    region = Region(schema, families, slopes, np.array(covariances), low, high, unset, unset)
    distance = region.distance(mixes)
    region.usual, region.furthest = np.array(np.quantile(distance, 0.9)), np.array(distance.max())
    return region


def ridge(x: Array, y: Array, penalty: float = 2.0) -> Array:
    """Least squares with a light pull towards 0, which steadies columns that move together.

    Predict with c[0] + x @ c[1:]. Each column of y is fitted on the rows where it is not blank.
    """
    coefficients = np.zeros((1 + x.shape[1], y.shape[1]))
    for column, target in enumerate(y.T):
        if (rows := ~np.isnan(target)).any():
            coefficients[:, column] = linear_fit(x[rows], target[rows], penalty=penalty)
    return coefficients


def _family_features(schema: Schema, columns: Columns) -> Array:
    names = [name for name in FAMILY if name in schema.known]
    return schema.encode(columns, names) if names else np.zeros((1, 1))


def _membership(schema: Schema, families: Array, columns: Columns) -> Array:
    return (_family_features(schema, columns)[..., None, :] == families).all(axis=-1)


def _context(schema: Schema, families: Array, columns: Columns) -> Array:
    knowns = named(schema.encoded_names(schema.chosen), schema.encode(columns, schema.chosen))
    member = np.moveaxis(_membership(schema, families, columns), -1, 0)
    return side_by_side([*knowns.values(), *member])
