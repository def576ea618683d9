"""A specification: hard limits on the columns of a design."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from nn import Array

from ..table import Table
from ..table.cells import shown
from ..table.columns import meaning, quantity, sieve_mm
from .model import NOT_DESIGN_VALUES, MixModel
from .requests import is_remark

END = re.compile("(min|max)(imum)?(_share)?(_pct|_percent)?")

Limits = dict[str, tuple[float, float]]


def read_ends(table: Table, form: str, others: Sequence[str]) -> tuple[Array, Array]:
    """Each row's min and max, infinite if blank. A column not among `others` is an error."""
    ends = {found[1]: found[0] for found in map(END.fullmatch, table.names) if found}
    for name in table.names:
        if name not in (*ends.values(), *others) and not is_remark(name):
            raise ValueError(
                f"{table.source}: nothing reads {shown(table.header(name))}. {form}. Rename the "
                "column, remove it, or end its header in 'note' if it is only a label."
            )
    low, high = (
        table.numbers(ends[end]) if end in ends else np.full(len(table), np.nan)
        for end in ("min", "max")
    )
    return np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)


def read_spec(spec: Any, model: MixModel) -> Limits:
    """The (min, max) of each column in a table of `column,min,max`; a blank is no limit."""
    if spec is None:
        return {}
    table, schema = Table(spec), model.schema
    form = "A spec has the headers column, min and max, and each row binds every request"
    lows, highs = read_ends(table, form, ["column"])
    headers, top = table.labels("column"), next(iter(schema.sieves), "")
    limits: Limits = {}
    # Finest first: a sieve above the model's passes as much as the data or spec lets its top one.
    sizes = [sieve_mm(meaning(header).name) or 0 for header in headers]
    for row in np.argsort(sizes, kind="stable"):
        (name, unit, fault), low, high = meaning(headers[row]), lows[row], highs[row]
        place = f"{table.where(row, 'column')}: {shown(headers[row])}"
        if sizes[row] > (sieve_mm(top) or np.inf):
            least = max(schema.ranges[top][0], limits.get(top, (0, 100))[0])
            if low <= least and high >= 100:
                continue
        if name not in schema.ranges:
            raise ValueError(
                f"{place} is not a number that this model has, so its limit cannot be kept.\n"
                f"Limits can be set on: {', '.join(schema.ranges)}."
            )
        if fault or quantity(name).units.get(unit, (1, 0)) != (1, 0):
            raise ValueError(f"{place} is in another unit. Give the limits of {name}.")
        if name in schema.targets and np.isfinite(high if schema.targets[name] > 0 else low):
            side = "max" if schema.targets[name] > 0 else "min"
            raise ValueError(f"{place} is a target in one direction, so its {side} cannot be kept.")
        if name in schema.voids and model.has_specimen_voids:
            raise ValueError(f"{place} cannot be kept: this model's {NOT_DESIGN_VALUES}.")
        if name in schema.voids and name not in model.predictable_voids:
            raise ValueError(f"{place} cannot be kept: the training data cannot predict it.")
        before = limits.get(name, (-np.inf, np.inf))
        limits[name] = max(low, before[0]), min(high, before[1])
        if limits[name][0] > limits[name][1]:
            raise ValueError(f"{place} has its min above its max.")
    return limits


def describe(low: float, high: float) -> str:
    if np.isinf(low) or np.isinf(high):
        return f"at most {high:g}" if np.isinf(low) else f"at least {low:g}"
    return f"{low:g} to {high:g}"
