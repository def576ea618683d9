"""The paper's autoencoder deep neural network: knowns and targets in, a whole mix out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

import nn
from nn import Array
from nn.model import transform
from nn.scalers import Scaler

from ..fitting.folds import folds, parts
from .schema import Columns, Schema, named

WIDTHS = (25, 20, 15, 10, 5, 1, 5, 10, 15, 20, 25)
PAPER_SIEVES = [f"passing_{mm}" for mm in (12.5, 9.5, 4.75, 2.36, 1.18, 0.6, 0.3, 0.15)]
PARTS = np.array(["train", "validation", "test"])
QUICK_BATCHES = 20  # an epoch of the default recipe, however large the table


def build_adnn(
    known: Sequence[bool] | Array,
    widths: Sequence[int] = WIDTHS,
    *,
    skips: Sequence[int] = (25,),
    pass_known: bool = True,
    mask_unknown: bool = True,
    activation: nn.Operation = nn.relu,
    seed: int = 0,
) -> nn.Network:
    """Figure 4: the ADNN, for columns that are `known` (True) or to be designed (False).

    `skips` lists the widths at which an encoder layer is added to its decoder twin.
    `pass_known` is the input-output skip: known · input + (1 - known) · sigmoid.
    `mask_unknown` feeds the unknowns in as 0, whatever the caller passes.
    """
    middle = len(widths) // 2
    if not set(skips) <= set(widths[:middle]) & set(widths[middle + 1 :]):
        raise ValueError(f"A skip needs its width in both encoder and decoder: {skips}, {widths}.")
    given = nn.inputs(len(known))
    masked = nn.mask(given, known)
    x, encoded = masked if mask_unknown else given, {}
    for depth, width in enumerate(widths):
        x = activation(nn.dense(x, width))
        if depth < middle:
            encoded[width] = x
        elif depth > middle and width in skips:
            x = x + encoded[width]
    y = nn.sigmoid(nn.dense(x, len(known)))
    if pass_known:
        y = masked + nn.mask(y, np.logical_not(known))
    return nn.Network(y, seed=seed)


def layout(schema: Schema, recipe: str) -> tuple[list[str], list[str]]:
    """The columns that the network is given, categories first, and the sieves that it designs."""
    given = [*schema.levels, *(n for n in schema.known if n not in schema.levels), *schema.targets]
    whole = recipe == "paper" and set(PAPER_SIEVES) <= set(schema.sieves)
    return given, PAPER_SIEVES if whole else schema.sieves


def with_every_test(schema: Schema, rows: Columns, means: dict[str, float]) -> Columns:
    """The network needs every target, so a test that a mix lacks takes its mean."""
    return rows | {test: np.nan_to_num(rows[test], nan=means[test]) for test in schema.targets}


def examples(schema: Schema, recipe: str, columns: Columns) -> tuple[Array, list[str], Array]:
    """Complete mixes as the network's raw columns; their names; and which of them are known."""
    given, sieves = layout(schema, recipe)
    mix, unknown = schema.encode(columns, ["binder", *sieves]), ["binder", *sieves]
    if recipe == "paper":
        # Step 4, Equation 1. The top sieve counts all that is coarser, so that this can be undone.
        mix[:, 1:] = -np.diff(mix[:, 1:], axis=1, prepend=100)
        unknown = [name.replace("passing", "retained") for name in unknown]
    x = np.column_stack((schema.encode(columns, given), mix))
    names = [*schema.encoded_names(given), *unknown]
    return x, names, np.arange(len(names)) < len(names) - len(unknown)


def fit_scalers(x: Array) -> list[Scaler]:
    """Step 7: Yeo-Johnson, then min-max. A column of two values has no skew to remove."""
    two_valued = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    power = nn.YeoJohnson(np.where(two_valued, 1.0, nn.YeoJohnson.fit(x).lambdas))
    return [power, nn.MinMax.fit(power.transform(x))]


def split(groups: Array, recipe: str, seed: int) -> Array:
    """Each row's part: a fifth is for testing, and some of the rest for validation."""
    if recipe == "paper":
        return PARTS[parts(groups, (0.64, 0.16, 0.2), seed)]
    part, rest = np.full(len(groups), 2), folds(groups, seed=seed) != 0
    part[rest] = parts(groups[rest], (0.875, 0.125), seed)
    return PARTS[part]


def fit_adnn(
    schema: Schema, recipe: str, rows: Columns, part: Array, seed: int, progress: nn.Progress | None
) -> tuple[nn.Model, nn.History]:
    x, names, known = examples(schema, recipe, rows)
    x, held_out = x[part == "train"], x[part == "validation"]
    if recipe == "paper":
        network, scalers = build_adnn(known, seed=seed), fit_scalers(x)
        fit = partial(nn.train, optimizer=nn.Adam(0.001), epochs=300, batch_size=32)
    else:
        # Narrow ReLU layers die, and take the latent node with them; tanh always has a slope.
        network, scalers = build_adnn(known, activation=nn.tanh, seed=seed), [nn.MinMax.fit(x)]
        size = -(-len(x) // QUICK_BATCHES)
        fit = partial(nn.train, optimizer=nn.Adam(0.01), epochs=60, batch_size=size, anneal=True)
    # A known that is constant in these rows must still pass through when it differs.
    span = nn.MinMax.fit(transform(scalers[:-1], x))
    flat = known & (span.high == span.low)
    scalers = [*scalers[:-1], nn.MinMax(span.low, span.high + flat * (1 + abs(span.high)))]
    x, held_out = transform(scalers, x), transform(scalers, held_out)
    history = fit(network, x, x, validation=(held_out, held_out), seed=seed, progress=progress)
    return nn.Model(network, scalers, scalers, names, names), history


def propose(adnn: nn.Model, schema: Schema, recipe: str, requests: Columns) -> Columns:
    """The network's binder content and percent passing, for columns of any one shape."""
    given, sieves = layout(schema, recipe)
    known, unknowns = schema.encode(requests, given), 1 + len(sieves)
    x = np.concatenate((known, np.zeros((*known.shape[:-1], unknowns))), axis=-1)
    y = adnn.predict(x.reshape(-1, x.shape[-1])).reshape(x.shape)[..., -unknowns:]
    if recipe == "paper":
        y[..., 1:] = 100 - y[..., 1:].cumsum(axis=-1)
    return named(["binder", *sieves], y)
