"""A rut model scored afresh on a table of surveys."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..fitting.evaluation import Evaluation, Trial, on_table, was_trained_on
from ..fitting.folds import folds
from ..fitting.rows import LEAST_GROUPS, Rows
from ..table import Table
from .growth import bounds
from .model import RutModel
from .prediction import opened
from .regression import regression_tables
from .roads import id_columns, recorded_id
from .surveys import Options, read_surveys, repeat_pairs, years_laid
from .training import build, rut_baselines
from .validation import NO_CHANGE, forecast_trials, outlook


def evaluate(model: Any, surveys: Any) -> Evaluation:
    """Score a model beside the baselines. On its training data, cross-validate it again."""
    model, table = opened(model), Table(surveys)
    options = recorded_options(model, table)
    data, _ = read_surveys(table, options)
    # A table that does not date its surfaces is taken as it is.
    judged = years_laid(table, data, options.since)[1] if "survey_date" in table else slice(None)
    recent = data.take(judged)
    if len(recent.y) < len(data.y):
        older = f"not laid since {options.since:g}", len(data.y) - len(recent.y)
        recent.dropped = [*data.dropped, older]
    inside, shipped = on_table(model, recent, table.source)
    forecasts = own_forecasts(model, table, on_table(model, data, table.source)[0], options)
    training = data if was_trained_on(model, table, data) else None
    # Release 0.1.0 guessed the sites of a table that named none, which cannot be repeated.
    is_told = bool(model.record.group or model.record.options)
    if training and is_told and ", ".join(options.split_by) == model.record.group:
        rebuilt, trials, _ = build(table, options, net=model.net)
    else:
        baselines = rut_baselines(shipped.part, inside, folds(inside.group))
        rebuilt, trials = None, [shipped, *baselines, *forecasts]
    shipped_trials, tables = [shipped, *forecasts], regression_tables(data)
    return Evaluation(trials, inside, shipped_trials, training, rebuilt, "_mm", tables)


def recorded_options(model: RutModel, table: Table) -> Options:
    """Those of the training, where this table has their columns; else its own site and section."""
    record = model.record

    def present(names: list[str]) -> list[str]:
        return names if all(name in table for name in names) else []

    ids = recorded_id(model, table) or id_columns(table, None)
    split_by = present(record.options.get("split_by", [record.group]))
    split_by = split_by or present(["site"]) or present(["section"])
    recipe = "default" if record.recipe == "default" else "paper"
    rest = model.grouped_parts, record.options.get("since"), record.seed or 0, record.credit
    return Options(recipe, model.inputs, model.wear, ids, split_by, *rest)


def own_forecasts(model: RutModel, table: Table, data: Rows, options: Options) -> list[Trial]:
    """The model's forecasts and bounds as it ships them, if the table has repeat surveys."""
    pairs = repeat_pairs(table, data, options.id)
    if not model.growth or len(np.unique(pairs.site)) < LEAST_GROUPS:
        return []
    depth = outlook(model.net, pairs).depth(model.growth.rates)
    limits = bounds(model.growth.margins, depth, pairs.measured, pairs.years)
    return forecast_trials(pairs, depth, limits, {NO_CHANGE: pairs.measured})
