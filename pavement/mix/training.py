"""Training a mix model, by the paper's recipe or ours, and scoring it on unseen mixes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import nn
from nn import Array

from ..fitting.record import Record
from ..table import Table
from ..table.cells import shown
from .adnn import examples, fit_adnn
from .checker import Checker, calibrated_scatter, fit_checker, inputs
from .cleaning import GROUP, Cleaned, choose_columns, clean
from .evaluation import (
    adnn_outputs,
    baselines,
    fold_numbers,
    score,
    split,
    unseen_baselines,
    with_tests,
)
from .model import MixModel
from .region import Region, fit_region, ridge
from .schema import Columns, Schema, side_by_side, take

LEAST_MIXES = 20
LEAST_GROUPS = 3
MAX_ROWS = 1_000_000
MAX_SIZES = 30  # different values of NMAS

Scores = list[dict[str, Any]]
Names = Sequence[str] | None


def train(
    table: Any,
    *,
    recipe: str = "default",
    known: Names = None,
    at_least: Names = None,
    at_most: Names = None,
    group: str | None = None,
    seed: int = 0,
    progress: nn.Progress | None = None,
) -> MixModel:
    """Fit a model to a lab's table. Its cleaning counts and scores are in `model.record`."""
    table = Table(table)
    known, at_least, at_most = (
        [n] if isinstance(n, str) else n if n is None else list(n)
        for n in (known, at_least, at_most)
    )
    data = prepare(table, recipe, known, at_least, at_most, group)
    schema, region, checker = data.schema, fit_region(data.schema, data.mixes), None
    means = {name: float(np.nanmean(data.mixes[name])) for name in schema.ranges}
    if recipe == "paper":
        adnn, history, scores, baseline = _paper(data, seed, progress)
    else:
        adnn, history, scores, baseline = _cross_validated(data, seed, progress)
        if schema.targets:
            checker, test_scores = _checked(data, region, seed)
            scores = test_scores + scores

    record = Record.of(
        table,
        recipe,
        seed,
        data_fingerprint=data.fingerprint,
        dropped=data.dropped,
        group=table.resolve(group) if group else "mix",
        history=history,
        scores=scores,
        remarks=data.remarks,
    )
    model = MixModel(schema, adnn, checker, region, means | baseline, record)
    weak = [row["output"] for row in scores if not row["predictable"] and row["r2"] is not None]
    if weak:
        record.remarks.append(
            f"It cannot predict, for an unseen {record.group}: {', '.join(weak)}."
        )
    if model.why_unchecked:
        record.remarks.append(f"Its designs will be unchecked: {model.why_unchecked}.")
    if record.synthetic:
        record.remarks.append("The data is synthetic, and so are this model and its designs.")
    return model


def prepare(
    table: Table,
    recipe: str,
    known: Names = None,
    at_least: Names = None,
    at_most: Names = None,
    group: str | None = None,
) -> Cleaned:
    """Choose the columns, clean the rows, and make sure that enough are left."""
    if recipe not in ("default", "paper"):
        raise ValueError(f"The recipe is default or paper, not {recipe!r}.")
    if len(table) > MAX_ROWS:
        raise ValueError(f"Training takes at most {MAX_ROWS:,} rows, not {len(table):,}.")
    schema = choose_columns(table, known, at_least, at_most)
    if recipe == "paper" and known is None:
        schema = replace(schema, known=[name for name in schema.known if name != "passes"])
    optional = [*schema.sieves, *(schema.known if known is None else ())]
    optional += [] if at_least or at_most else list(schema.targets)
    data = clean(table, schema, group, recipe == "paper", optional)

    mixes, groups = len(data.mixes[GROUP]), len(set(data.mixes[GROUP]))
    if mixes < LEAST_MIXES:
        lost = "; ".join(f"{step}: {rows:,}" for step, rows in data.dropped if rows)
        raise ValueError(
            f"Too few mixes in {table.source}: training needs {LEAST_MIXES}, and it has {mixes}"
            + (f" after cleaning.\nRows dropped: {lost}." if lost else ".")
        )
    if groups < LEAST_GROUPS:
        raise ValueError(
            f"{group or 'mix_id'} has too few different values ({groups}): it takes "
            f"{LEAST_GROUPS} to keep some unseen for scoring."
        )
    for test in data.schema.targets:
        if np.isnan(data.mixes[test]).all():
            raise ValueError(f"{table.source} has no usable result of {test}.")
    if "nmas" in data.schema.known and len(set(data.mixes["nmas"])) > MAX_SIZES:
        raise ValueError(f"nmas has over {MAX_SIZES} different values: give it as a sieve size.")
    used = {*schema.known, *schema.designed, *schema.targets, "mix_id", "aging", "source"}
    used.add(table.resolve(group or "mix_id"))
    if unused := [shown(table.header(name)) for name in table.names if name not in used]:
        data.remarks.append(
            f"Columns not used: {', '.join(unused[:30])}{', ...' * (len(unused) > 30)}. If one is "
            "a known, a test, a sieve or the ageing, rename it or name it in an option."
        )
    if not data.schema.sieves:
        data.remarks.append("There is no percent-passing column, so only the binder is designed.")
    if "passes" not in data.schema.known and len(set(data.specimens.get("passes", ()))) > 1:
        data.remarks.append("Rut depths at different numbers of passes are treated alike.")
    return data


def _paper(
    data: Cleaned, seed: int, progress: nn.Progress | None
) -> tuple[nn.Model, nn.History, Scores, dict[str, float]]:
    """One split of the specimens, by mix, and the paper's Table 3 for its test part."""
    schema, rows = data.schema, data.specimens
    part = split(rows[GROUP], "paper", seed)
    training, test = take(rows, part == "train"), take(rows, part == "test")
    adnn, history = fit_adnn(
        schema, "paper", training, take(rows, part == "validation"), seed, progress
    )
    seen, names, known = examples(schema, "paper", training)
    x = examples(schema, "paper", test)[0]
    y = adnn.predict(x)
    found = np.array([y, *baselines(seen[:, known], seen, x[:, known])])
    scaled_x = adnn.scale_inputs(x)
    scaled_y = adnn.network.predict(scaled_x)
    scores = []
    for i in np.argsort(known, kind="stable"):  # the designed outputs first
        row = score(names[i], x[:, i], found[..., i], test[GROUP])
        errors: dict[str, float] = {}
        for scale, a, b in ("", y[:, i], x[:, i]), ("scaled_", scaled_y[:, i], scaled_x[:, i]):
            losses = {"mae": float(abs(a - b).mean()), "mse": nn.mse(a, b), "huber": nn.huber(a, b)}
            errors |= {scale + name: round(value, 10) for name, value in losses.items()}
        kept = {key: row[key] for key in ("r2", "r2_of_mean", "r2_of_linear")}
        predictable = bool(row["predictable"] or known[i])
        scores.append({"output": names[i], **errors, **kept, "predictable": predictable})
    return adnn, history, scores, dict(zip(names, seen.mean(axis=0).tolist(), strict=True))


def _cross_validated(
    data: Cleaned, seed: int, progress: nn.Progress | None
) -> tuple[nn.Model, nn.History, Scores, dict[str, float]]:
    """An ADNN for each fold of the mixes, scored on that fold. The first is the one kept."""
    schema, mixes = data.schema, data.mixes
    count = fold_numbers(mixes[GROUP], seed).max() + 1
    measured = schema.encode(mixes, schema.designed)
    found, fitted = np.empty((3, *measured.shape)), []
    for fold in range(count):
        part = split(mixes[GROUP], "default", seed, fold)
        seen, test = part == "train", part == "test"
        typical = ridge(np.empty((seen.sum(), 0)), _results(schema, mixes)[seen])[0]
        rows = with_tests(mixes, dict(zip(schema.targets, typical, strict=True)))
        adnn, history = fit_adnn(
            schema, "default", take(rows, seen), take(rows, part == "validation"), seed
        )
        fitted.append((adnn, history, measured[seen].mean(axis=0).tolist()))
        predicted = adnn_outputs(adnn, schema, "default", take(rows, test))[1]
        x, _, known = examples(schema, "default", rows)
        plain = baselines(x[seen][:, known], measured[seen], x[test][:, known])
        found[:, test] = side_by_side(list(predicted.values())), *plain
        if progress:
            progress(fold + 1, count)
    adnn, history, means = fitted[0]
    scores = _scores(schema.designed, measured, found, mixes[GROUP])
    return adnn, history, scores, dict(zip(schema.designed, means, strict=True))


def _checked(data: Cleaned, region: Region, seed: int) -> tuple[Checker, Scores]:
    """The checker, with its intervals and its trust set by its errors on unseen mixes."""
    schema, mixes = data.schema, data.mixes
    fold = fold_numbers(mixes[GROUP], seed)
    checker, measured = (
        fit_checker(schema, mixes, data.standard_errors, fold, seed),
        _results(schema, mixes),
    )
    blank_voids = {name: np.full(len(fold), np.nan) for name in schema.voids}
    given, inferred = (
        checker.unseen(m, fold) for m in (mixes, region.with_voids(mixes | blank_voids))
    )
    y = checker.scaled(measured)
    luck = checker.scaled(measured + data.standard_errors) - y
    scatters = [calibrated_scatter(y - predicted, luck) for predicted in (given, inferred)]
    checker.scatter = np.maximum.accumulate(scatters)  # knowing less never narrows an interval

    x = schema.encode(mixes, inputs(schema))
    mean, linear = unseen_baselines(x, measured, fold)[0], unseen_baselines(x, y, fold)[1]
    found = np.array([checker.raw(given), mean, checker.raw(linear)])
    scores = _scores(list(schema.targets), measured, found, mixes[GROUP])
    checker.trusted = np.array([row["predictable"] for row in scores])
    return checker, scores


def _results(schema: Schema, mixes: Columns) -> Array:
    return schema.encode(mixes, schema.targets) * np.ones((len(mixes[GROUP]), 1))


def _scores(names: list[str], measured: Array, found: Array, groups: Array) -> Scores:
    return [score(name, measured[:, i], found[..., i], groups) for i, name in enumerate(names)]
