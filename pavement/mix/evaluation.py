"""Splits, and measured against predicted values: for training's scores, and for an audit."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import nn
from nn import Array

from ..fitting.folds import folds, parts
from ..fitting.scores import r_squared, rmse, storable
from ..modelfile import opened
from ..table import Table
from .adnn import examples, propose
from .checker import inputs
from .cleaning import GROUP, ROW, clean
from .model import MixModel
from .region import ridge
from .schema import Columns, Schema, named, side_by_side

FOLDS = 5
PARTS = np.array(["train", "validation", "test"])
LEAST_R2 = 0.2  # below this, on unseen mixes, an output counts as not predictable


def fold_numbers(groups: Array, seed: int) -> Array:
    return folds(groups, FOLDS, seed)


def split(groups: Array, recipe: str, seed: int, fold: int = 0) -> Array:
    """The part of each row. The default recipe tests on each fold in turn, and keeps the first."""
    if recipe == "paper":
        return PARTS[parts(groups, (0.64, 0.16, 0.2), seed)]
    rest = fold_numbers(groups, seed) != fold
    part = np.full(len(groups), 2)
    part[rest] = parts(groups[rest], (0.875, 0.125), seed)
    return PARTS[part]


def adnn_outputs(
    adnn: nn.Model, schema: Schema, recipe: str, rows: Columns
) -> tuple[Columns, Columns]:
    """Measured and predicted: the paper scores its network's columns, and we percent passing."""
    if recipe == "paper":
        x, names, _ = examples(schema, recipe, rows)
        return named(names, x), named(names, adnn.predict(x))
    proposed = propose(adnn, schema, recipe, rows)
    measured = {name: rows[name] for name in proposed}
    return measured, {n: np.broadcast_to(v, measured[n].shape) for n, v in proposed.items()}


def with_tests(mixes: Columns, typical: dict[str, float]) -> Columns:
    """The ADNN needs every target, so a test that a mix lacks takes a typical value."""
    return mixes | {test: np.nan_to_num(mixes[test], nan=value) for test, value in typical.items()}


def baselines(x: Array, y: Array, unseen_x: Array) -> list[Array]:
    """What the training mean, and a linear regression on the same inputs, would predict."""
    fits = ridge(x[:, :0], y), ridge(x, y)
    return [fit[0] + unseen_x[:, : len(fit) - 1] @ fit[1:] for fit in fits]


def unseen_baselines(x: Array, y: Array, fold: Array) -> Array:
    """Both baselines for each row, fitted on the other folds; blank if there are none."""
    found = np.full((2, *y.shape), np.nan)
    for test in (fold == held_out for held_out in range(fold.max() + 1) if fold.any()):
        found[:, test] = baselines(x[~test], y[~test], x[test])
    return found


def score(output: str, measured: Array, found: Array, groups: Array) -> dict[str, Any]:
    """One row of the score table. `found` is (3, rows): the model's values, then the baselines'."""
    rows = ~np.isnan(measured)
    measured, (predicted, mean, linear) = measured[rows], found[:, rows]
    r2 = r_squared(measured, predicted)
    # A few lucky groups must not pass for skill: the gain over the mean has to hold across them.
    group = np.unique(groups[rows], return_inverse=True)[1]
    gain = np.bincount(group, abs(measured - mean) - abs(measured - predicted)) / np.bincount(group)
    steady = len(gain) > 2 and gain.mean() > 2 * gain.std(ddof=1) / np.sqrt(len(gain))
    return {
        "output": output,
        "mae": float(abs(predicted - measured).mean()),
        "rmse": rmse(measured, predicted),
        "r2": storable(r2),
        "r2_of_mean": storable(r_squared(measured, mean)),
        "r2_of_linear": storable(r_squared(measured, linear)),
        "predictable": bool(r2 >= LEAST_R2 and steady and len(measured) >= 15),
    }


def evaluate(model: MixModel, table: Any) -> pd.DataFrame:
    """One line for each output of each cleaned mix (each specimen, for the paper's recipe).

    The columns are `row` (its position in the table), `output`, `part`, `measured`, `predicted`,
    `linear` (a regression cross-validated on this table) and `baseline` (the training mean).
    `part` is train, validation or test when this is the training data, as
    `attrs["training_data"]` says, and otherwise new. On the training data, a test is predicted
    by the members of the checker that never saw that mix. `attrs["dropped"]` counts the cleaning.
    """
    model = opened(model, "mix")
    table = Table(table)
    schema, record = model.schema, model.record
    paper, seed = record.recipe == "paper", record.seed or 0
    group = record.group if record.group != "mix" and record.group in table else None
    data = clean(table, schema, group, every_test=paper)
    rows = data.specimens if paper else data.mixes
    if not len(rows[ROW]):
        raise ValueError(f"No mix of {table.source} is left after cleaning.")
    for name, levels in schema.levels.items():
        for level in set(data.schema.levels[name]) - set(levels):
            raise ValueError(f"{table.source}: {name} {level!r} is not in the training data.")
    known_data = data.fingerprint == record.data_fingerprint
    part = split(rows[GROUP], record.recipe, seed) if known_data else "new"
    complete = with_tests(rows, {test: model.means[test] for test in schema.targets})
    measured, predicted = adnn_outputs(model.adnn, schema, record.recipe, complete)
    x, _, known = examples(schema, record.recipe, complete)
    fold = fold_numbers(rows[GROUP], seed)
    linear = unseen_baselines(x[:, known], side_by_side(list(measured.values())), fold)[1]
    lines = [(n, part, measured[n], predicted[n], linear[:, i]) for i, n in enumerate(measured)]
    if checker := model.checker:
        scaled = checker.unseen(rows, fold) if known_data else checker.members(rows).mean(axis=0)
        y = checker.scaled(schema.encode(rows, schema.targets))
        linear = checker.raw(unseen_baselines(schema.encode(rows, inputs(schema)), y, fold)[1])
        part, results = "test" if known_data else "new", checker.raw(scaled)
        lines += [
            (t, part, rows[t], results[:, i], linear[:, i]) for i, t in enumerate(schema.targets)
        ]
    headers = "output", "part", "measured", "predicted", "linear"
    result = pd.concat(
        pd.DataFrame({"row": rows[ROW], **dict(zip(headers, line, strict=True))}) for line in lines
    )
    result = result.assign(baseline=result["output"].map(model.means))
    result = result.dropna(subset="measured").reset_index(drop=True)
    result.attrs.update(training_data=known_data, dropped=data.dropped)
    return result
