"""Predictions for a table of roads, and the one-at-a-time sensitivity analysis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import nn

from ..modelfile import opened
from ..table import Table
from ..table.notes import Notes
from .model import RutModel

DERIVED = "esal_total taken as esal_annual x age_yr"
SYNTHETIC = "synthetic: the model was trained on simulated roads"


def predict(model: RutModel, roads: Any, *, unchecked: bool = False) -> Any:
    """`roads` plus predicted_rut_mm, its 90% interval, and a note on any row left blank."""
    model = opened(model, "rut")
    table = Table(roads)
    x, derived = read_inputs(table, model.inputs, table.numbers)
    rut = model.unchecked(x)
    notes = model.faults(x, rut)
    return table.extended(
        result_columns(model, rut, interval(model, rut), notes, derived, unchecked)
    )


def sensitivity(model: RutModel, points: int = 11) -> Any:
    """Move each input across its training range, with the others at their averages."""
    import pandas as pd

    model = opened(model, "rut")
    if not 2 <= points <= 10_000:
        raise ValueError(f"points must be from 2 to 10,000, not {points}")
    # Even steps as the network sees them, so that every decade of traffic gets its share.
    low, high = model.net.scale_inputs([model.low, model.high])
    steps = np.linspace(low, high, points)
    for scaler in reversed(model.net.input_scalers):
        steps = scaler.inverse(steps)
    steps[0], steps[-1] = model.low, model.high
    varied = np.repeat(np.eye(len(model.inputs), dtype=bool), points, axis=0)
    x = np.where(varied, steps.T.reshape(-1, 1), model.mean)
    rut = model.unchecked(x)
    columns = result_columns(model, rut, interval(model, rut), model.faults(x, rut), False, True)
    return pd.DataFrame({"input": np.repeat(model.inputs, points), "value": x[varied], **columns})


def read_inputs(
    table: Table, names: Sequence[str], read: Callable[[str], nn.Array]
) -> tuple[nn.Array, nn.Array]:
    """The inputs as (rows, inputs), and the rows whose esal_total had to be derived."""
    derivable = "esal_annual" in table and "age_yr" in table and not table.near_miss("esal_total")
    table.require(*(name for name in names if name != "esal_total" or not derivable))
    x = np.array([read(name) if name in table else np.full(len(table), np.nan) for name in names])
    derived = np.zeros(len(table), bool)
    if derivable and "esal_total" in names:
        total = x[names.index("esal_total")]
        if np.isnan(total).any():
            product = read("esal_annual") * read("age_yr")
            derived = np.isnan(total) & ~np.isnan(product)
            total[derived] = product[derived]
    return x.T, derived


def match_keywords(model: RutModel, values: dict[str, Any]) -> list[nn.Array]:
    """The model's inputs from keywords read as headers are: thickness_mm, or esal_annual."""
    arrays = np.broadcast_arrays(*values.values())
    table = Table(dict(zip(values, map(np.ravel, arrays), strict=True)), "the call")
    x, _ = read_inputs(table, model.inputs, table.numbers)
    return [column.reshape(arrays[0].shape) for column in x.T]


def interval(model: RutModel, rut: nn.Array) -> nn.Array:
    return np.multiply.outer(model.interval or (np.nan, np.nan), rut)


def result_columns(
    model: RutModel, rut: nn.Array, bounds: nn.Array, notes: Notes, derived: Any, unchecked: bool
) -> dict[str, nn.Array]:
    """The four added columns. `notes` comes in holding each row's faults, if any."""
    faulty = ~notes.empty
    low, high = np.where(faulty, np.nan, bounds)  # intervals are calibrated only in range
    notes.add(derived, DERIVED)
    notes.add(model.record.synthetic, SYNTHETIC)
    return {
        "predicted_rut_mm": rut if unchecked else np.where(faulty, np.nan, rut),
        "rut_low_mm": low,
        "rut_high_mm": high,
        "note": notes.texts,
    }
