"""Fit any table: `nn.fit`, scored on unseen rows and given an interval by the shared core."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import nn
from nn import Array
from nn.arrays import numbered

from .fitting.evaluation import (
    NETWORK,
    Evaluation,
    Trial,
    baselines,
    on_table,
    unseen_bounds,
    verdict,
    was_trained_on,
)
from .fitting.folds import FOLDS, codes, cross_validate, folds, joined
from .fitting.intervals import Offsets, Ratios
from .fitting.model import TableModel
from .fitting.record import Record
from .fitting.rows import Names, Rows, complete_rows, require_enough, require_inputs, resolved
from .fitting.scores import rmse
from .table import Table
from .table.options import quoted

MAX_INPUTS = 100
MANY_DECADES = 1000  # between its 5% and 95% quantiles: errors of one size would swamp the small


def fit(table: Any, target: str, **options: Any) -> TableModel:
    """A model of one column from others. Its `record` holds the scores and remarks."""
    return build(Table(table, plain=True), target, **options)[0]


def build(
    table: Table,
    target: str,
    *,
    inputs: Names = None,
    units: int | None = None,
    rising: Names = None,
    falling: Names = None,
    group: str | None = None,
    seed: int = 0,
    progress: nn.Progress | None = None,
    net: nn.Model | None = None,
) -> tuple[TableModel, list[Trial]]:
    """The model, and the predictions behind its scores. Given `net`, that is the one scored."""
    target, group = table.resolve(target), table.resolve(group) if group else ""
    names, remarks = choose_inputs(table, target, inputs, group)
    rising, falling = resolved(table, rising), resolved(table, falling)
    require_inputs(rising, names, "--rising")
    require_inputs(falling, names, "--falling")
    if both := set(rising) & set(falling):
        raise ValueError(f"{both.pop()} cannot be both rising and falling")
    data = read_rows(table, names, target, group)
    require_enough(data, table.source)
    never_negative, fold = bool(data.y.min() >= 0), folds(data.group, seed=seed)

    small, large = np.quantile(data.y, [0.05, 0.95])
    logged = data.y.min() > 0 and large > MANY_DECADES * small
    remarks += [f"{target} spans decades, so its logarithm is fitted."] if logged else []
    ending = "exp" if logged else "relu" if never_negative else "linear"

    def fitted(rows: Array | slice) -> nn.Model:
        return fit_network(data.take(rows), units, rising, falling, ending, seed)

    _, unseen = cross_validate(fitted, data.x, fold, progress)
    own, form = fitted(slice(None)), Ratios if logged else Offsets
    part, training = "unseen groups" if group else "unseen rows", (net or own).predict(data.x)[:, 0]
    trials = [
        Trial.of("training", NETWORK, data, training),
        Trial.of(part, NETWORK, data, unseen, unseen_bounds(form, data, unseen, fold)),
        *baselines(part, data, fold, {}),
    ]
    outcome, useful = verdict(trials[1:])
    record = Record.of(
        table,
        "fit",
        seed,
        data_fingerprint=data.fingerprint(),
        dropped=data.dropped,
        group=group,
        options={"units": units},
        scores=[trial.line() for trial in trials],
        remarks=[outcome, *remarks],
        caution="" if useful else outcome,
    )
    # With no noise to speak of, the last fit may happen to be looser than the folds' were.
    lows, highs = zip(*(form.fit(data.y, y, data.group) for y in (unseen, training)), strict=True)
    interval, box = form(min(lows), max(highs)), TableModel.range_of(data)
    return TableModel(own, *box, record, interval, rising, falling, never_negative), trials


def choose_inputs(
    table: Table, target: str, given: Names, group: str
) -> tuple[list[str], list[str]]:
    """The inputs, and a remark on each kind of column that is left out."""
    table.require(target, *filter(None, [group]))
    others, remarks = [name for name in table.names if name not in (target, group)], []
    unnamed = [name for name in others if given is None and is_unnamed(table, name)]
    if unnamed:
        remarks.append(f"Columns with no header are not used: {', '.join(unnamed)}.")
    others = [name for name in others if name not in unnamed]
    text = [name for name in others if not table.is_numeric(name)]
    if text:
        hint = f" If rows that share one belong together, give it as --group {quoted(text[0])}."
        remarks.append(f"Text columns are not used: {', '.join(text)}.{'' if group else hint}")
    names = resolved(table, given)
    if given is None:
        numeric = [name for name in others if name not in text]
        table.require(*numeric)
        names = [n for n in numeric if len(np.unique(table.numbers(n), equal_nan=True)) > 1]
        if len(names) < len(numeric):
            idle = ", ".join(name for name in numeric if name not in names)
            remarks.append(f"Blank or constant columns are not used: {idle}.")
    if target in names:
        raise ValueError(f"{target} is what the model predicts, so it cannot be an input")
    if not 1 <= len(names) <= MAX_INPUTS:
        raise ValueError(f"a model takes 1 to {MAX_INPUTS} numeric inputs, not {len(names)}")
    return names, remarks


def is_unnamed(table: Table, name: str) -> bool:
    """Whether a column has no header, as an index that pandas saved has none."""
    return table.header(name) not in map(str, table.columns) or name.startswith("unnamed_")


def read_rows(table: Table, names: list[str], target: str, group: str) -> Rows:
    """Rows with equal inputs share a group, or a test would be on a twin of a training row."""
    table.require(*names, target)
    inputs = {name: table.numbers(name) for name in names}
    labels = {group: table.labels(group)} if group else {}
    data = complete_rows(table, inputs, target, table.numbers(target), labels)
    together = joined(data.group, codes(*data.x.T))
    # Where every lab ran the same tests, joining would leave no lab to score on.
    return data if group and together.max() < FOLDS - 1 else replace(data, group=together)


def fit_network(
    data: Rows, units: int | None, rising: list[str], falling: list[str], ending: str, seed: int
) -> nn.Model:
    """One network, small enough to print. It ends in linear, relu (never below 0) or exp."""
    unnamed = dict(zip(data.names, numbered("x", len(data.names)), strict=True))
    held: Any = {"rising": [unnamed[n] for n in rising], "falling": [unnamed[n] for n in falling]}

    if ending == "exp":
        data = replace(data, y=np.log(data.y))

    def fitted(weight: Array, rows: Array | slice) -> nn.Model:
        x, y = data.x[rows], data.y[rows]
        return nn.fit(x, y, units, seed, weight=weight[rows], networks=1, **held)

    def error(weight: Array) -> float:
        _, predicted = cross_validate(partial(fitted, weight), data.x, folds(data.group, 2, seed))
        return rmse(data.y, predicted, data.weight)

    # A group's rows may be one measurement repeated, or may each tell something new.
    weights = [data.weight, np.ones(len(data.y))]
    weight = min(weights, key=error) if 2 * data.groups < len(data.y) else data.weight
    net = fitted(weight, slice(None))
    (W, b), (V, c) = net.network.split(net.network.weights).values()
    scale: Any = net.output_scalers[0]
    names: Any = {"input_names": data.names, "output_names": [data.target]}
    if ending == "exp":
        return replace(net, output_scalers=[nn.Log([True], 0), scale], **names)
    # The mean moves into the bias, so that the ReLU's 0 is the result's own.
    unit = scale.unit or np.ones(1)
    layers = [(W, b, "tanh"), (V * scale.unit / unit, scale.inverse(c) / unit, ending)]
    return nn.from_layers(layers, net.input_scalers, [nn.Standard(0, unit)], **names)


def evaluate(model: TableModel, table: Any) -> Evaluation:
    """Score a model beside the baselines. On its training data, cross-validate it again."""
    table, record = Table(table, plain=True), model.record
    group = record.group if record.group in table else ""
    data = read_rows(table, model.inputs, model.target, group)
    inside, shipped = on_table(model, data, table.source)
    training = data if record.recipe == "fit" and was_trained_on(model, table, data) else None
    if training and group == record.group:
        rebuilt, trials = build(
            table,
            model.target,
            inputs=model.inputs,
            units=record.options.get("units"),
            rising=model.rising,
            falling=model.falling,
            group=group,
            seed=record.seed or 0,
            net=model.net,
        )
        return Evaluation(trials, data, [shipped], training, rebuilt)
    trials = [shipped, *baselines(shipped.part, inside, folds(inside.group), {})]
    return Evaluation(trials, inside, [shipped], training)
