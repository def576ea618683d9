"""What the training mixes are like: which are usual, and how their voids follow from the rest.

Binder, gradation, voids and results are taken as jointly normal, about a mean that is a straight
line in the knowns. A family is a mix type and an NMAS.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nn import Array

from ..table.columns import sieve_mm
from .lines import line
from .schema import FAMILY, VOIDS, Columns, Schema

SIEVING = 0.3  # the points by which two sieve analyses of one blend differ
RESOLUTION = 0.03  # no other column is known more finely than this, so no spread is 0
BATCHING = 0.1  # how closely a lab holds a binder content
CONTRADICTION = 4  # standard deviations between a binder content and what the voids imply
UNUSUAL = 1.1  # times the distance of the furthest training mix
BORROWED = 10  # a family's spread is that of its own mixes, and of this many of any family
NOMINAL = 90.0  # at least this percent passes the NMAS, and no more passes any finer sieve


@dataclass
class Normal:
    """A distribution for each row. Rows of one kind share a covariance."""

    names: list[str]
    mean: Array  # (..., names)
    covariances: Array  # (kinds, names, names)
    kind: Array  # (...)
    distance: Array | float = 0.0  # of the values given so far, in deviations (Mahalanobis)

    def given(self, columns: Columns, names: Sequence[str]) -> Normal:
        """The distribution once these columns are known. Voids that are blank tell nothing.

        For each, with c its covariances over its deviation, and z its standard score:
        mean += c z,   covariance -= c cᵀ,   distance² += z².
        """
        mean, covariances, kind, distance = self.mean, self.covariances, self.kind, self.distance
        for name in names:
            i = self.names.index(name)
            c = covariances[:, i] / np.sqrt(covariances[:, i, i, None])
            z = np.nan_to_num((columns[name] - mean[..., i]) / c[kind, i])
            mean, distance = mean + c[kind] * z[..., None], np.hypot(distance, z)
            before, covariances = covariances, covariances - c[:, :, None] * c[:, None, :]
            if name in VOIDS:
                covariances = np.concatenate((covariances, before))
                kind = kind + len(before) * np.isnan(columns[name])
        return Normal(self.names, mean, covariances, kind, distance)

    def of(self, names: Sequence[str]) -> Normal:
        """The distribution of these columns alone."""
        keep = [self.names.index(name) for name in names]
        covariances = self.covariances[:, keep][:, :, keep]
        return Normal(list(names), self.mean[..., keep], covariances, self.kind)


@dataclass
class Region:
    schema: Schema
    families: Array  # (families, features): their encoded type and NMAS
    slopes: Array  # (1 + features + families, names): the mean, intercept first
    covariances: Array  # (families, names, names)
    low: Array  # (families, designed): the range of the training mixes of that NMAS
    high: Array
    usual: Array | float = np.inf  # the distance within which nine in ten of the training mixes lie
    furthest: Array | float = np.inf

    def family(self, columns: Columns) -> Array:
        """Each row's family, or -1 where the training data has none like it."""
        member = _membership(self.schema, self.families, columns)
        return np.where(member.any(axis=-1), member.argmax(axis=-1), -1)

    def normal(self, columns: Columns) -> Normal:
        """The mixes that have these knowns, whatever their voids."""
        mean = self.slopes[0] + _context(self.schema, self.families, columns) @ self.slopes[1:]
        return Normal(_names(self.schema), mean, self.covariances, self.family(columns).clip(0))

    def with_voids(self, columns: Columns, told: Sequence[str] | None = None) -> Columns:
        """Blank voids, filled in from the other one and from `told`: by default, the design."""
        schema, filled = self.schema, {}
        told = [*schema.voids, *(schema.designed if told is None else told)]
        normal = self.normal(columns).given(columns, told)
        for name in schema.voids:
            implied = normal.of([name]).mean[..., 0].round(2).clip(*schema.ranges[name])
            filled[name] = np.where(np.isnan(columns[name]), implied, columns[name])
        return columns | filled

    def distance(self, mixes: Columns) -> Array:
        """How unusual each mix's binder and gradation are for its knowns."""
        designed = self.schema.designed
        return np.asarray(self.normal(mixes).of(designed).given(mixes, designed).distance)

    def is_unusual(self, mixes: Columns) -> Array:
        return self.distance(mixes) > UNUSUAL * self.furthest

    def fitting_binder(self, mixes: Columns) -> tuple[Array, Array]:
        """The least and most binder that fit the given voids: VMA less air is mostly binder."""
        voids = self.schema.voids
        binder = self.normal(mixes).given(mixes, [*voids, *self.schema.sieves]).of(["binder"])
        reach = CONTRADICTION * np.maximum(np.sqrt(binder.covariances[binder.kind, 0, 0]), BATCHING)
        reach = np.where(np.isnan(self.schema.encode(mixes, voids)).all(axis=-1), np.inf, reach)
        return binder.mean[..., 0] - reach, binder.mean[..., 0] + reach

    def nominal_limits(self, columns: Columns) -> dict[str, tuple[Array, Array]]:
        """What may pass each sieve in a mix of this NMAS, by its definition or this lab's use."""
        family, limits = self.family(columns), {}
        for i, sieve in enumerate(self.schema.sieves if "nmas" in self.schema.known else (), 1):
            coarse = (sieve_mm(sieve) or 0) >= columns["nmas"]
            low, high = self.low[family, i].clip(max=NOMINAL), self.high[family, i].clip(NOMINAL)
            limits[sieve] = np.where(coarse, low, -np.inf), np.where(coarse, np.inf, high)
        return limits


def fit_region(schema: Schema, mixes: Columns) -> Region:
    families = np.unique(_kinds(schema, mixes), axis=0)
    x, values = _context(schema, families, mixes), schema.encode(mixes, _names(schema))
    slopes = line(x, values)
    left = np.nan_to_num(values - slopes[0] - x @ slopes[1:])
    floor = np.diag([SIEVING if name in schema.sieves else RESOLUTION for name in _names(schema)])
    members, borrowed = _membership(schema, families, mixes).T, BORROWED * left.T @ left / len(x)
    spreads = [(left[m].T @ left[m] + borrowed) / (m.sum() + BORROWED) + floor**2 for m in members]

    size = mixes["nmas"] if "nmas" in schema.known else np.zeros(len(x))
    alike = [schema.encode(mixes, schema.designed)[size == size[m][0]] for m in members]
    low, high = (np.array([end(designs, axis=0) for designs in alike]) for end in (np.min, np.max))
    region = Region(schema, families, slopes, np.array(spreads), low, high)
    distance = region.distance(mixes)
    return replace(region, usual=np.quantile(distance, 0.9), furthest=distance.max())


def _names(schema: Schema) -> list[str]:
    return [*schema.designed, *schema.voids, *schema.targets]


def _kinds(schema: Schema, columns: Columns) -> Array:
    kinds = schema.encode(columns, [name for name in FAMILY if name in schema.known])
    return kinds if kinds.shape[-1] else np.zeros((*kinds.shape[:-1], 1))


def _membership(schema: Schema, families: Array, columns: Columns) -> Array:
    return (_kinds(schema, columns)[..., None, :] == families).all(axis=-1)


def _context(schema: Schema, families: Array, columns: Columns) -> Array:
    """The mean's inputs: the chosen knowns, and a flag for each family."""
    knowns, member = schema.encode(columns, schema.chosen), _membership(schema, families, columns)
    member = np.broadcast_to(member, (*knowns.shape[:-1], len(families)))
    return np.concatenate((knowns, member), axis=-1)
