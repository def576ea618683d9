"""The checker: an ensemble that predicts each performance test from a complete mix.

Each member is a straight line plus a small hidden layer. Members are trained in folds, so every
mix has one that never saw it, and those errors say how far the checker can be trusted.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

import nn
from nn import Array

from .lines import line
from .schema import Columns, Schema

MEETS = 0.9  # the chance of passing that earns `meets`
Z_90 = 1.6448536269514722  # 90% of a normal distribution lies within this many deviations
HIDDEN, STEPS, BATCH, RATE = 24, 300, 128, 0.03
DECAY = 600  # over the number of mixes: the fewer they are, the nearer a member stays to its line
ZERO_SHIFT = 0.1  # 0 has no logarithm, so results start from this share of their mean


@dataclass
class Estimate:
    """Arrays shaped (..., tests), on the checker's scale: logarithms, for a positive test."""

    mean: Array
    deviation: Array  # of a new batch's average result about `mean`


@dataclass
class Checker:
    schema: Schema
    ensemble: nn.Model
    trusted: Array  # (tests,): does it predict this test on mixes that it has not seen?
    scatter: Array  # (2, tests): with the voids given, and with the voids inferred
    best: Array  # (tests,): the best result of any training mix, on the checker's scale
    new_source_scatter: Array  # (tests,): for a source that is blank or not in the data
    bound_to: list[str] = field(default_factory=list)  # columns to whose new values it is blind

    def scaled(self, results: Array) -> Array:
        logs = self.ensemble.output_scalers[0]
        assert isinstance(logs, nn.Log)
        return logs.transform(np.where(logs.columns, np.maximum(results, 1e-12), results))

    def raw(self, scaled: Array) -> Array:
        values = self.ensemble.output_scalers[0].inverse(scaled)
        positive = [self.schema.ranges[name][0] >= 0 for name in self.schema.targets]
        return np.where(positive, np.maximum(values, 0), values)

    def members(self, mixes: Columns) -> Array:
        """Every member's prediction, shaped (members, ..., tests)."""
        x = self.schema.encode(mixes, self.schema.inputs)
        y = self.ensemble.network.predict(self.ensemble.scale_inputs(x.reshape(-1, x.shape[-1])))
        return y.reshape(len(y), *x.shape[:-1], y.shape[-1])

    def unseen(self, mixes: Columns, fold: Array) -> Array:
        """For each training mix, the prediction of the members that it was hidden from."""
        y = self.members(mixes)
        by_fold = y.reshape(fold.max() + 1, -1, *y.shape[1:]).mean(axis=1)
        return by_fold[fold, np.arange(len(fold))]

    def estimate(self, mixes: Columns, inferred_voids: Array) -> Estimate:
        """Each mix's results. The members' disagreement adds to the scatter."""
        y, scatter = self.members(mixes), self.scatter[inferred_voids.astype(int)]
        for source in self.schema.sources:
            is_new = self.schema.is_new(mixes, source)[..., None]
            scatter = np.maximum(scatter, is_new * self.new_source_scatter)
        return Estimate(y.mean(axis=0), np.hypot(scatter, y.std(axis=0)))

    def log_chances(self, estimate: Estimate, targets: Columns) -> Array:
        """ln of the probability that a new batch meets each target; 0 for a test not trusted.

        No mix is credited with beating the best that was ever measured.
        """
        direction = np.array(list(self.schema.targets.values()))
        wanted = direction * self.scaled(self.schema.encode(targets, self.schema.targets))
        expected = np.minimum(direction * estimate.mean, direction * self.best)
        z = (expected - wanted) / estimate.deviation
        # Φ(z) = sigmoid(1.5976 z + 0.070566 z³) to within 0.00015, and NumPy has no erf.
        with np.errstate(invalid="ignore"):  # a blank target gives a blank
            return np.where(self.trusted, -np.logaddexp(0, -z * (1.5976 + 0.070566 * z * z)), 0)

    def risk(self, estimate: Estimate, targets: Columns) -> Array:
        """Σ ln(1 - ln chance): the outer logarithm keeps a hopeless target from ruling the rest."""
        return np.log1p(-self.log_chances(estimate, targets)).sum(axis=-1)

    def report(self, estimate: Estimate) -> Columns:
        """The predicted columns in raw units, blank for a test that is not trusted."""
        offsets = np.multiply.outer([0, -Z_90, Z_90], estimate.deviation)
        values = np.where(self.trusted, self.raw(estimate.mean + offsets), np.nan)
        return {
            name: values[which, ..., index]
            for index, test in enumerate(self.schema.targets)
            for which, name in enumerate(reported(test))
        }


def reported(test: str) -> list[str]:
    return [f"predicted_{test}", f"{test}_low", f"{test}_high"]


def result_scale(results: Array) -> nn.Log:
    """Logarithms for each test (a column) that is never negative."""
    usual, least = np.nanmean(results, axis=0), np.nanmin(results, axis=0)
    return nn.Log((least >= 0) & (usual > 0), np.maximum(ZERO_SHIFT * usual - least, 0))


def fit_checker(schema: Schema, mixes: Columns, fold: Array, seed: int) -> Checker:
    """Train a member for each fold. Until it is calibrated, the checker is trusted with nothing."""
    names, results = schema.encoded_names(schema.inputs), schema.encode(mixes, schema.targets)
    input_logs = nn.Log([name == "passes" for name in names], 1.0)  # ruts grow as a power of it
    result_logs = result_scale(results)
    x, y = input_logs.transform(schema.encode(mixes, schema.inputs)), result_logs.transform(results)
    network = _fit_members(x, y, fold, seed)
    ensemble = nn.Model(network, [input_logs], [result_logs], names, list(schema.targets))
    direction, none = np.array(list(schema.targets.values())), np.zeros(y.shape[1])
    best = direction * np.nanmax(direction * y, axis=0)
    return Checker(schema, ensemble, none.astype(bool), np.array([none, none]), best, none)


def _fit_members(x: Array, y: Array, fold: Array, seed: int) -> nn.Network:
    """Member k is line + share · bend, fitted without fold k. y is blank where untested.

    A bend is a network that learns what the line leaves. Among few mixes that is mostly noise, so
    it gets the share, from 0 to 1, that did best on unseen mixes: Σ left · bend / Σ bend².
    """
    seen = fold != np.unique(fold)[:, None]  # (members, mixes)
    lines = np.array([line(x[rows], y[rows]) for rows in seen])
    left = y - lines[:, :1] - x @ lines[:, 1:]  # (members, mixes, tests)
    bends = [_fit_bend(x[rows], left[k, rows], seed + k) for k, rows in enumerate(seen)]
    network = nn.Network(bends[0].nodes[-1], [bend.weights for bend in bends])

    unseen = fold, np.arange(len(x))
    left, bend = np.nan_to_num(left[unseen]), network.predict(x)[unseen] * ~np.isnan(y)
    share = (seen @ (left * bend) / (seen @ bend**2 + 1e-12)).clip(0, 1)  # (members, tests)
    _, output = network.layers().values()
    output *= share[..., None]
    output[..., HIDDEN:] += np.roll(lines, -1, axis=1).mT  # the intercept goes last
    return network


def _fit_bend(x: Array, y: Array, seed: int) -> nn.Network:
    """A network from raw x to raw y, whose output layer reads the hidden units and x itself."""
    scaler, tested, y = nn.Standard.fit(x), ~np.isnan(y), np.nan_to_num(y)
    size = np.sqrt((y**2).sum(axis=0) / np.maximum(tested.sum(axis=0), 1)) + 1e-9
    given = nn.inputs(x.shape[1])
    features = nn.concatenate(nn.relu(nn.dense(given, HIDDEN)), given)
    network = nn.Network(nn.dense(features, y.shape[1]), seed=seed)
    hidden, output = network.layers().values()
    output[...] = 0
    batches = -(-len(x) // BATCH)
    nn.train(
        network,
        scaler.transform(x),
        y / size,
        tested + 1e-9,
        optimizer=nn.Adam(RATE, decay=DECAY / max(len(x), BATCH)),
        epochs=-(-STEPS // batches),
        batch_size=-(-len(x) // batches),
        anneal=True,
        seed=seed,
    )
    # Fold the scales into the weights, so that members with different scales read the same x.
    output *= size[:, None]
    for Wb in hidden, output[:, HIDDEN:]:
        Wb[:, :-1] *= scaler.gain
        Wb[:, -1] -= Wb[:, :-1] @ scaler.mean
    return network
