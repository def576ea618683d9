"""The predicted tests of complete mixes, as a table. Needs only NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nn import Array

from ..fitting.storage import opened
from ..table import Table
from ..table.notes import Notes
from .checker import reported
from .model import MixModel
from .requests import read, unheeded
from .schema import Columns, take

UNUSUAL = "this blend is unlike every training mix of its kind"
WINDOW = ("binder_min", "binder_max")


def predict(model: MixModel, mixes: Any) -> Any:
    """Complete mixes with each test's prediction, its 90% interval and a `note`.

    A table that also holds the targets gets `pass_probability` and `status`.
    """
    model, table = opened(model, MixModel), Table(mixes)
    schema = model.schema
    if len(model.unpredictable) == len(schema.targets):
        raise ValueError(f"No prediction: {model.why_unchecked}.")
    if not len(table):
        raise ValueError(f"{table.source} has no rows.")
    targets = [test for test in schema.targets if test in table]
    columns, notes = read(schema, table, [*schema.inputs, *targets])
    columns = dict.fromkeys(schema.targets, np.full(len(table), np.nan)) | columns
    ours = [*WINDOW, "pass_probability", *(n for test in schema.targets for n in reported(test))]
    ours += [name for name in table.names if name.startswith("share_")]  # a design may come back
    faults, doubts = model.faults(columns), doubted(model, table, columns, ours)

    rows = np.flatnonzero(faults.empty)
    usable = take(columns, rows)
    for name in schema.voids:
        notes.add(np.isnan(columns[name]), f"{name} is inferred from the mix")
    notes.add(rows, doubts.texts[rows])
    notes.add(rows[model.region.is_unusual(usable)], UNUSUAL)
    result = scattered(model.check(usable, ~doubts.empty[rows]), rows, len(table))
    if not targets:
        del result["pass_probability"], result["status"]
    return table.extended(result | marked(model, np.where(faults.empty, notes.texts, faults.texts)))


def doubted(model: MixModel, table: Table, columns: Columns, ours: Sequence[str] = ()) -> Notes:
    """For each request or mix, why `meets` is withheld whatever the checker finds."""
    doubts = model.new_sources(columns)
    unheeded(model.schema, table, columns, [*ours, model.record.group], doubts)
    doubts.add(np.arange(len(table)), model.why_unchecked)
    return doubts


def scattered(columns: Columns, rows: Array, count: int) -> Columns:
    """Columns of `count` rows that hold these at `rows`; the others are blank, and refused."""
    full = {name: np.full(count, np.nan) for name in columns}
    full["status"] = np.full(count, "refused", object)
    for name, values in columns.items():
        full[name][rows] = values
    return full


def marked(model: MixModel, notes: Array) -> Columns:
    """The last columns of a result: its notes, and its source if that is synthetic."""
    if not model.record.synthetic:
        return {"note": notes}
    notes = np.where(notes == "", "", notes + "; ") + "from synthetic data"
    return {"note": notes, "source": np.full(len(notes), "synthetic", object)}
