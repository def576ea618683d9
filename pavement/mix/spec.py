"""A specification: hard limits on the columns of a design."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..table import Table
from ..table.cells import shown
from ..table.columns import meaning, quantity
from .model import NOT_DESIGN_VALUES, MixModel

Limits = dict[str, tuple[float, float]]


def read_spec(spec: Any, model: MixModel) -> Limits:
    """The (min, max) of each column in a table of `column,min,max`; a blank is no limit."""
    if spec is None:
        return {}
    table, schema = Table(spec), model.schema
    table.require("column", "min", "max")
    lows = np.nan_to_num(table.numbers("min"), nan=-np.inf)
    highs = np.nan_to_num(table.numbers("max"), nan=np.inf)
    limits: Limits = {}
    for row, (header, low, high) in enumerate(
        zip(table.labels("column"), lows.tolist(), highs.tolist(), strict=True)
    ):
        name, unit, fault = meaning(header)
        place = f"{table.where(row, 'column')}: {shown(header)}"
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
