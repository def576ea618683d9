"""The checker: an ensemble that predicts each performance test from a complete mix.

Each member is a linear skip plus a small hidden layer. Members are trained in folds, so every
mix has members that never saw it, and their errors on it say how far the checker can be trusted.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import nn
from nn import Array

from .region import ridge
from .schema import Columns, Schema

MEMBERS_A_FOLD = 3
HIDDEN = 24
Z_90 = 1.6448536269514722  # 90% of a normal distribution lies within this many deviations
MEETS = 0.9
MARGIN = 0.5  # times the members' disagreement, taken off a result before it is judged


@dataclass
class Estimate:
    """Arrays shaped (..., tests), on the checker's scale: logarithms, for a positive test."""

    mean: Array
    disagreement: Array
    scatter: Array  # of a new batch's mean result about `mean`, where the members agree

    @property
    def deviation(self) -> Array:
        return np.hypot(self.scatter, self.disagreement)


@dataclass
class Checker:
    schema: Schema
    ensemble: nn.Model
    trusted: Array  # (tests,): does it predict this test on mixes that it has not seen?
    scatter: Array  # (2, tests): with the voids given, and with the voids inferred
    best: Array  # (tests,): the best result of any training mix, on the checker's scale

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
        x = self.schema.encode(mixes, inputs(self.schema))
        y = self.ensemble.network.predict(self.ensemble.scale_inputs(x.reshape(-1, x.shape[-1])))
        return y.reshape(len(y), *x.shape[:-1], y.shape[-1])

    def unseen(self, mixes: Columns, fold: Array) -> Array:
        """For each training mix, the mean of the members that it was hidden from."""
        y = self.members(mixes)
        by_fold = y.reshape(-1, MEMBERS_A_FOLD, *y.shape[1:]).mean(axis=1)
        return by_fold[fold, np.arange(len(fold))]

    def estimate(self, mixes: Columns, inferred_voids: Array | bool) -> Estimate:
        y = self.members(mixes)
        scatter = self.scatter[np.asarray(inferred_voids, int)]
        return Estimate(y.mean(axis=0), y.std(axis=0), scatter)

    def log_chances(self, estimate: Estimate, targets: Columns) -> Array:
        """ln of the probability that a new batch meets each target; 0 for a test not trusted.

        A search seeks out the mixes that the checker overrates, so the members' disagreement
        counts against a mix, and no mix is credited with beating the best ever measured.
        """
        direction = np.array(list(self.schema.targets.values()))
        wanted = direction * self.scaled(self.schema.encode(targets, self.schema.targets))
        expected = direction * estimate.mean - MARGIN * estimate.disagreement
        lead = np.minimum(expected, direction * self.best) - wanted
        z = lead / np.where(lead > 0, estimate.deviation, estimate.scatter)  # doubt never helps
        # Φ(z) = sigmoid(1.5976 z + 0.070566 z³) to within 0.00015, and NumPy has no erf.
        return np.where(self.trusted, -np.logaddexp(0, -z * (1.5976 + 0.070566 * z * z)), 0)

    def shortfall(self, estimate: Estimate, targets: Columns) -> Array:
        """0 for a mix that meets its targets, and larger the further it is from doing so.

        The inner logarithm keeps a hopeless target from outweighing one that can be met.
        """
        risk = np.log1p(-self.log_chances(estimate, targets)).sum(axis=-1)
        return np.log(np.maximum(risk / np.log1p(-np.log(MEETS + 1e-6)), 1))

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


def inputs(schema: Schema) -> list[str]:
    return [*schema.known, *schema.designed]


def fit_checker(
    schema: Schema, mixes: Columns, standard_errors: Array, fold: Array, seed: int
) -> Checker:
    """Train the members. Until it is calibrated and scored, the checker is trusted with nothing."""
    names, results = schema.encoded_names(inputs(schema)), schema.encode(mixes, schema.targets)
    lowest, tests = np.array([schema.ranges[name][0] for name in schema.targets]), results.shape[1]
    # Results of 0 have no logarithm, so such a test is shifted by a tenth of its usual size.
    usual = np.nanmean(results, axis=0)
    shift = np.maximum(0.1 * usual - np.nanmin(results, axis=0), 0)
    result_logs = nn.Log((lowest >= 0) & (usual > 0), shift)
    input_logs = nn.Log([name == "passes" for name in names], 1.0)  # ruts grow as a power of it
    x = input_logs.transform(schema.encode(mixes, inputs(schema)))
    y = result_logs.transform(results)
    luck = result_logs.transform(results + standard_errors) - y

    rests = (fold != held_out for held_out in range(fold.max() + 1))
    fits = [_fit_members(x[r], y[r], luck[r], seed + k) for k, r in enumerate(rests)]
    network = nn.Network(fits[0].nodes[-1], np.concatenate([fit.weights for fit in fits]))
    ensemble = nn.Model(network, [input_logs], [result_logs], names, list(schema.targets))
    direction = np.array(list(schema.targets.values()))
    best = direction * np.nanmax(direction * y, axis=0)
    return Checker(schema, ensemble, np.zeros(tests, bool), np.ones((2, tests)), best)


def _fit_members(x: Array, y: Array, luck: Array, seed: int) -> nn.Network:
    """A straight line, and networks that learn what it leaves. y is blank where untested."""
    scaler = nn.Standard.fit(x)
    z, tested = scaler.transform(x), ~np.isnan(y)
    line = ridge(z, y)
    left = np.nan_to_num(y - line[0] - z @ line[1:])
    size = np.sqrt((left**2).sum(axis=0) / np.maximum(tested.sum(axis=0), 1)) + 1e-9
    # The more of what is left is the specimens' scatter, and the fewer the mixes, the harder
    # the weights decay. Without replicates, half is taken to be scatter.
    noise = np.nanmean((luck / size) ** 2) if np.isfinite(luck).any() else 0.5
    decay = min(1200 * float(np.clip(noise, 0.1, 1)) / len(x), 5)

    given = nn.inputs(x.shape[1])
    hidden = nn.dense(given, HIDDEN)
    curved, straight = nn.dense(nn.relu(hidden), y.shape[1]), nn.dense(given, y.shape[1])
    network = nn.Network(curved + straight, members=MEMBERS_A_FOLD, seed=seed)
    layers = {network.nodes[index]: Wb for index, Wb in network.layers().items()}
    layers[curved][...] = layers[straight][...] = 0  # so that each member starts as the line
    batches = -(-len(x) // 128)
    nn.train(
        network, z, left / size, tested + 1e-9, optimizer=nn.Adam(0.03, decay=decay),
        epochs=max(1200 // max(batches, 3), 20), batch_size=-(-len(x) // batches),
        anneal=True, seed=seed,
    )  # fmt: skip

    # Fold the line and the scales into the weights, so that every member reads the raw mix.
    for Wb in layers[curved], layers[straight]:
        Wb *= size[:, None]
    layers[straight] += np.roll(line, -1, axis=0).T
    for Wb in layers[hidden], layers[straight]:
        Wb[..., :-1] *= scaler.gain
        Wb[..., -1] -= Wb[..., :-1] @ scaler.mean
    return network


def calibrated_scatter(errors: Array, standard_errors: Array) -> Array:
    """For each test, how a new batch scatters about the prediction. Arrays are (mixes, tests).

    It starts from the deviation whose 90% interval holds 90% of the errors on unseen mixes.
    Part of those errors is the luck of the few specimens behind each mean, and no property of
    the batch. That variance comes off, but never more than a third of the whole: a difference
    of two variances is itself uncertain.
    """
    sizes = [np.sort(abs(column[~np.isnan(column)])) for column in errors.T]
    edges = [size[min(int(0.9 * (len(size) + 1)), len(size) - 1)] for size in sizes]
    variance = (np.array(edges) / Z_90) ** 2 + 1e-12
    luck = np.nansum(standard_errors**2, axis=0) / [len(size) for size in sizes]
    return np.sqrt(variance - np.minimum(luck, variance / 3))
