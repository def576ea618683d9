"""From a table in raw units to a trained model, in one call."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from .arrays import as_floats, as_rows, column_names, numbered, require_finite
from .examples import Examples
from .least_squares import Descent
from .model import Model, from_layers, transform
from .network import Network
from .operations import Array, dense, inputs, tanh
from .restarts import NETWORK_STEPS, Residuals
from .scalers import Log, Scaler, Standard

USUAL_WEIGHTS, USUAL_UNITS = 170, 24  # of one network: more cost time, and did not predict better
MAX_WEIGHTS = 2_000  # each step solves an equation for every weight
AVERAGED = 3  # networks from different starts: where the data is thin, their quirks cancel
STEPS = 80
FIRST_DECAY, FIRST_STEPS = 0.1, 8  # judged any sooner, a curve not yet found would pass for noise
OUTPUT_SQUARES = 4  # the most Σ V² to expect: large weights that cancel go wild between rows
OUTPUT, BIAS, FIRST_INPUT = 1, 2, 3  # families of weights; the output's bias is family 0
UNNOTICED, MERGE_ROWS = 0.05, 2_000  # the share of the error that dropping a unit may move a row
LONG_TAIL = 1.5  # the skewness past which an input is read on a logarithmic scale


def fit(
    x: Any,
    y: Any,
    units: int | None = None,
    seed: int = 0,
    *,
    rising: Sequence[str] = (),
    falling: Sequence[str] = (),
    weight: Any = None,
    networks: int | None = None,
) -> Model:
    """One tanh layer, fitted to x (rows, inputs) and y (rows,) or (rows, outputs).

    The layer is the mean of `networks` networks of `units` units. Given `units`, there is one;
    by default there are three, of `supported_units`, less any units that add nothing.
    The outputs never fall as an input named in `rising` rises, nor rise with one in `falling`.
    `weight` (rows,) is how much of an independent measurement each row is.
    """
    input_names, output_names = column_names(x), column_names(y)
    x, y = (as_table(values, name) for name, values in (("x", x), ("y", y)))
    weight = np.ones(len(x)) if weight is None else as_rows(weight, 1, "weight")[:, 0]
    if not len(x) == len(y) == len(weight) > 1 or not (weight > 0).all():
        raise ValueError("x, y and any weight (above 0) need the same rows, at least two")
    signs = directions(input_names or numbered("x", x.shape[1]), rising, falling)
    width = supported_units(weight.sum(), x.shape[1]) if units is None else units
    shape = Network(dense(tanh(dense(inputs(x.shape[1]), width)), y.shape[1]))
    if shape.size > MAX_WEIGHTS:
        raise ValueError(f"fit takes {MAX_WEIGHTS:,} weights, not {shape.size:,}: use nn.train")

    x_scalers, y_scaler = input_scalers(x, y), Standard.fit(y)
    data = Examples(transform(x_scalers, x).T, y_scaler.transform(y).T, weight * np.ones(y.T.shape))
    count = networks or (AVERAGED if units is None else 1)
    random = np.random.default_rng(seed)
    fits = [shape.split(by_evidence(shape, data, signs, random)).values() for _ in range(count)]
    # The mean of networks is a network: their units side by side, and their outputs shared out.
    Ws, bs, Vs, cs = zip(*([*hidden, *output] for hidden, output in fits), strict=True)
    W, b, V, c = np.vstack(Ws), np.vstack(bs), np.hstack(Vs) / count, np.mean(cs, axis=0)
    if units is None:
        W, b, V, c = merged(W, b, V, c, data, signs=(1,) if signs.any() else (1, -1))
    layers = [(W, b, "tanh"), (V, c, "linear")]
    return from_layers(layers, x_scalers, [y_scaler], input_names, output_names)


def merged(
    W: Array, b: Array, V: Array, c: Array, data: Examples, signs: Sequence[int]
) -> list[Array]:
    """Where the data needs few units, the rest come out constant or as ± twins. Fold those in."""
    rows = slice(None, None, -(-data.x.shape[1] // MERGE_ROWS))
    H = np.tanh(W @ data.x[:, rows] + b)
    allowed = UNNOTICED * np.std(V @ H + c - data.y[:, rows], axis=1)
    kept: list[int] = []
    for j in np.argsort(-abs(V).max(axis=0) * H.std(axis=1)):
        for i, sign in [(j, 0), *product(kept, signs)] if kept else []:
            rest = H[j] - sign * H[i]
            if (abs(V[:, j]) * np.ptp(rest) <= allowed + 1e-12).all():
                V[:, i] += sign * V[:, j]
                c[:, 0] += V[:, j] * rest.mean()
                break
        else:
            kept.append(j)
    return [W[kept], b[kept], V[:, kept], c]


def supported_units(rows: float, features: int) -> int:
    """As many as leave three rows for each weight, up to the usual size."""
    usual = np.clip(USUAL_WEIGHTS // (features + 2), 4, USUAL_UNITS)
    return int(np.clip(rows / 3 // (features + 2), 1, usual))


def by_evidence(network: Network, data: Examples, signs: Array, random: Any) -> Array:
    """Weights by Levenberg-Marquardt, with MacKay's evidence rule resetting the decay each step.

    The weights from one input share a decay, so an input that does not help fades out.

        γ = 1 - decay · diag((JᵀJ + decay)⁻¹)    how far the data, not the decay, sets each weight
        noise = n Σ r² / (n - Σ γ)²              the squared error to expect on a new row
        decay = noise · Σ γ / Σ w²               summed over the weights that share it
    """
    family = np.zeros(network.size, int)
    (W, b), (V, _) = network.split(family).values()
    V[...], b[...], W[...] = OUTPUT, BIAS, FIRST_INPUT + np.arange(W.shape[1])

    # A chain of rising functions rises, so signs in W and V hold a direction everywhere.
    sign = np.zeros(network.size)
    (W, _), (V, _) = network.split(sign).values()
    W[...], V[...] = signs, signs.any()
    start = 2 * network.random_weights(random.integers(2**32))  # steep enough to find a curve
    start[family == BIAS] = random.uniform(-1, 1, len(b))
    descent = Descent(
        Residuals(network, data),
        np.where(sign != 0, sign * abs(start), start)[None],
        decay=np.full(network.size, FIRST_DECAY),
        lower=np.where(sign > 0, 0, -np.inf),
        upper=np.where(sign < 0, 0, np.inf),
        **NETWORK_STEPS,
    )
    n = np.sum(np.asarray(data.weight))
    for step in range(1, STEPS + 1):
        descent.step()
        if step >= FIRST_STEPS:
            JtJ, w, decay = descent.JtJ[0], descent.w[0], descent.decay
            gamma = (1 - decay * np.linalg.inv(JtJ + np.diag(decay)).diagonal()).clip(0, 1)
            noise = n * descent.squares[0] / max(n - gamma.sum(), 1) ** 2
            ratio = np.bincount(family, gamma) / (np.bincount(family, w * w) + 1e-12)
            ratio[OUTPUT] = max(ratio[OUTPUT], len(b) / OUTPUT_SQUARES)
            descent.decay = (noise * ratio).clip(1e-8, 1e4)[family]  # it must stay invertible
        descent.running[:] = True  # the cost is a new one
    return descent.w[0]


def input_scalers(x: Array, y: Array) -> list[Scaler]:
    """Standardise. Columns with a long tail, and no negative value, may be logged first."""
    standard = Standard.fit(x)
    skewed = (x.min(axis=0) >= 0) & ((standard.transform(x) ** 3).mean(axis=0) > LONG_TAIL)
    log, target = Log.fit(x, skewed), Standard.fit(y).transform(y)

    def error_of_a_line(scalers: list[Scaler]) -> float:
        z = transform(scalers, x)
        return float(np.linalg.norm(z @ np.linalg.lstsq(z, target)[0] - target))

    logged: list[Scaler] = [log, Standard.fit(log.transform(x))]
    return min([standard], logged, key=error_of_a_line) if skewed.any() else [standard]


def directions(names: list[str], rising: Sequence[str], falling: Sequence[str]) -> Array:
    """1, -1 or 0 for each input."""
    rising, falling = ([given] if isinstance(given, str) else given for given in (rising, falling))
    for name in (*rising, *falling):
        if name not in names or (name in rising and name in falling):
            raise ValueError(f"{name!r} must be one of {names}, and either rising or falling")
    return np.isin(names, list(rising)).astype(int) - np.isin(names, list(falling))


def as_table(values: Any, name: str) -> Array:
    array = as_floats(values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (rows,) or (rows, columns), not {array.shape}")
    require_finite(**{name: array})
    return array if array.ndim == 2 else array[:, None]
