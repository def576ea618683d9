"""Measured against predicted values, and their scores: one calculation for training and audits."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

import nn
from nn import Array

from ..fitting.folds import folds
from ..fitting.scores import Scores, r_squared, rmse, storable
from ..fitting.storage import opened
from ..table import Table
from .adnn import examples, split, with_every_test
from .checker import Z_90, Checker
from .cleaning import Cleaned, clean
from .lab import GROUP, ROW, stacked
from .lines import line, line_by_fold
from .model import MixModel
from .region import fit_region
from .schema import Columns, Schema
from .trust import across_sources, calibrated, is_predictable

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = "row group output part measured predicted low high linear baseline scaled_error"

Block = tuple[list[str], dict[str, Any]]  # outputs, and columns that broadcast to (rows, outputs)


def evaluate(model: MixModel, table: Any) -> pd.DataFrame:
    """One line for each output of each cleaned mix (each specimen, for the paper's recipe).

    `row` is a position in the table, and `group` what stays on one side of a split. `low` and
    `high` are the file's own 90% interval, blank for outputs that have none. `linear` is a
    regression that did not see the mix, and `baseline` the training mean. `part` is train,
    validation or test on the training table, and otherwise new. There, a test is predicted by
    members that never saw the mix, and an output such as "fi, new plant" by a line that never
    saw the plant.

    `attrs` has `training_data`, the cleaning's `dropped`, the table's own `ranges`, and `scores`.
    On the training table those are the record's, worked out again, and `rebuilt` is the model
    with its region and its checker's calibration worked out again too.
    """
    model, given = opened(model, MixModel), Table(table)
    schema, record = model.schema, model.record
    table, origin = stacked(given, list(schema.targets))
    group = record.group if record.group != "mix" and record.group in table else None
    data = clean(table, schema, record.recipe, group, first_release=model.first_release)
    if not len(data.mixes[ROW]):
        raise ValueError(f"No mix of {table.source} is left after cleaning.")
    for name in set(schema.levels) - set(schema.sources):
        for level in set(data.schema.levels[name]) - set(schema.levels[name]):
            raise ValueError(f"{table.source}: {name} {level!r} is not in the training data.")
    same_file = bool(record.data_sha256) and given.sha256 == record.data_sha256
    means = np.array([(data.mixes[name].mean(), model.means[name]) for name in schema.designed])
    # Any of three signs will do, so that altering one does not switch the audit's checks off.
    same_means = np.allclose(means[:, 0], means[:, 1], rtol=1e-9, atol=0)
    trained = same_file or same_means or data.fingerprint == record.data_fingerprint
    points = compare(model, data, trained)
    points["row"] = origin[points["row"]]
    scores = score_lines(points, record.recipe)
    if model.first_release and record.recipe != "paper":  # it scored ADNNs that it did not keep
        scores = [row for row in scores if row["output"] in schema.targets]
    ranges = data.schema.ranges
    points.attrs.update(training_data=trained, dropped=data.dropped, ranges=ranges, scores=scores)
    if trained:
        checker = model.checker and calibrated(model.checker, model.region, data, record)
        points.attrs["rebuilt"] = replace(
            model, checker=checker, region=fit_region(schema, data.mixes)
        )
    return points


def compare(model: MixModel, data: Cleaned, trained: bool) -> pd.DataFrame:
    """The lines of `evaluate`, for cleaned data."""
    import pandas as pd

    schema, record, mixes = model.schema, model.record, data.mixes
    rows = data.specimens if record.recipe == "paper" else mixes
    seed = record.seed or 0
    fold = folds(rows[GROUP], seed=seed)
    blocks = [_adnn(model, rows, fold, trained)]
    if model.checker:
        blocks.insert(0, _tests(model, model.checker, mixes, fold, trained))
    if trained and record.recipe != "paper":
        blocks.append(_voids(schema, mixes, fold))
    if trained and model.checker:
        blocks += [_new_source(model.checker, mixes, name, seed) for name in schema.sources]
    frames = []
    for names, block in blocks:
        every: dict[str, Any] = {"row": rows[ROW][:, None], "group": rows[GROUP][:, None]}
        every |= {"output": names} | block
        shape = len(rows[ROW]), len(names)
        flat = {name: np.broadcast_to(values, shape).T.ravel() for name, values in every.items()}
        frames.append(pd.DataFrame(flat))
    points = pd.concat(frames).reindex(columns=COLUMNS.split())
    return points.dropna(subset="measured").reset_index(drop=True)


def _adnn(model: MixModel, rows: Columns, fold: Array, trained: bool) -> Block:
    schema, recipe, adnn = model.schema, model.record.recipe, model.adnn
    x, names, known = examples(schema, recipe, with_every_test(schema, rows, model.means))
    scaled = adnn.scale_inputs(x)
    block = {"measured": x, "predicted": adnn.predict(x)}
    block["scaled_error"] = adnn.network.predict(scaled) - scaled
    if trained:
        part = split(rows[GROUP], recipe, model.record.seed or 0)
        c = line(x[part == "train"][:, known], x[part == "train"])
        block |= {"linear": c[0] + x[:, known] @ c[1:], "baseline": x[part == "train"].mean(axis=0)}
    else:
        part = np.array(["new"])
        means = np.array([model.means.get(name, np.nan) for name in names])
        block |= {"linear": line_by_fold(x[:, known], x, fold), "baseline": means}
    # The paper's Table 3 scores the knowns too.
    shown = [*np.flatnonzero(~known), *(np.flatnonzero(known) if recipe == "paper" else ())]
    block = {key: values[..., shown] for key, values in block.items()}
    return [names[i] for i in shown], block | {"part": part[:, None]}


def _tests(model: MixModel, checker: Checker, mixes: Columns, fold: Array, trained: bool) -> Block:
    schema, estimate = model.schema, model.estimate(mixes)
    x, measured = schema.encode(mixes, schema.inputs), schema.encode(mixes, schema.targets)
    block: dict[str, Any] = {"measured": measured, "part": "test" if trained else "new"}
    block["linear"] = checker.raw(line_by_fold(x, checker.scaled(measured), fold))
    block["baseline"] = [model.means[test] for test in schema.targets]
    if trained:
        block["baseline"] = line_by_fold(x[:, :0], measured, fold)
    mean = checker.unseen(mixes, fold) if trained else estimate.mean
    return list(schema.targets), block | _interval(checker, mean, estimate.deviation)


def _voids(schema: Schema, mixes: Columns, fold: Array) -> Block:
    """The region infers them by a straight line, so a line is what is scored."""
    x = schema.encode(mixes, [*schema.chosen, *schema.designed])
    measured = schema.encode(mixes, schema.voids)
    predicted, mean = line_by_fold(x, measured, fold), line_by_fold(x[:, :0], measured, fold)
    block = {"measured": measured, "predicted": predicted, "linear": predicted, "baseline": mean}
    return schema.voids, block | {"part": "test"}


def _new_source(checker: Checker, mixes: Columns, source: str, seed: int) -> Block:
    tests = list(checker.schema.targets)
    mean, baseline = across_sources(checker, mixes, source, seed)
    block = {"measured": checker.schema.encode(mixes, tests), "baseline": baseline}
    block |= _interval(checker, mean, checker.new_source_scatter)
    block |= {"linear": block["predicted"], "group": mixes[source][:, None]}
    return [f"{test}, new {source}" for test in tests], block | {"part": "test"}


def _interval(checker: Checker, mean: Array, deviation: Array) -> dict[str, Any]:
    low, high = checker.raw(mean - Z_90 * deviation), checker.raw(mean + Z_90 * deviation)
    return {"predicted": checker.raw(mean), "low": low, "high": high}


def score_lines(points: pd.DataFrame, recipe: str) -> Scores:
    """Each output's scores on unseen mixes. The paper's recipe has those of its Table 3."""
    lines = []
    for output, rows in points[points["part"].isin(["test", "new"])].groupby("output", sort=False):
        measured, predicted, mean, linear, scaled = (
            rows[name].to_numpy(float)
            for name in ("measured", "predicted", "baseline", "linear", "scaled_error")
        )
        errors = {"mae": float(abs(predicted - measured).mean()), "rmse": rmse(measured, predicted)}
        if recipe == "paper":
            errors = _losses("", predicted - measured) | _losses("scaled_", scaled)
        r2 = {"r2": predicted, "r2_of_mean": mean, "r2_of_linear": linear}
        scores = {name: storable(r_squared(measured, values)) for name, values in r2.items()}
        predictable = is_predictable(measured, predicted, mean, rows["group"].factorize()[0])
        lines.append({"output": output, **errors, **scores, "predictable": predictable})
    return lines


def _losses(prefix: str, errors: Array) -> dict[str, float]:
    """Equations 3, 2 and 4."""
    none = np.zeros_like(errors)
    found = {
        "mae": abs(errors).mean(),
        "mse": nn.mse(errors, none),
        "huber": nn.huber(errors, none),
    }
    return {prefix + name: round(float(value), 10) for name, value in found.items()}
