"""Predictions for a table, and the effect of one input at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn import Array
from nn.model import inverse

from ..table import Table
from ..table.notes import Notes
from .model import TableModel

SYNTHETIC = "synthetic: the model was trained on simulated data"


def predict(model: TableModel, rows: Any, unchecked: bool = False) -> Any:
    """`rows` plus the prediction, its 90% interval, and a note on any row left blank."""
    table = Table(rows, plain=model.plain)
    x, remarks = model.read(table)
    table.require_all_read()
    y = model.unchecked(x)
    faults = model.faults(x, y)
    return table.extended(result_columns(model, y, model.bounds(y), faults, remarks, unchecked))


def sensitivity(model: TableModel, points: int = 11) -> Any:
    """Move each input across its training range, with the others at their averages."""
    import pandas as pd

    if not 2 <= points <= 10_000:
        raise ValueError(f"points must be from 2 to 10,000, not {points}")
    # Even steps as the network sees them, so that every decade of traffic gets its share.
    low, high = model.net.scale_inputs([model.low, model.high])
    steps = inverse(model.net.input_scalers, np.linspace(low, high, points))
    steps[0], steps[-1] = model.low, model.high
    varied = np.repeat(np.eye(len(model.inputs), dtype=bool), points, axis=0)
    x = np.where(varied, steps.T.reshape(-1, 1), model.mean)
    y = model.unchecked(x)
    columns = result_columns(model, y, model.bounds(y), model.faults(x, y), Notes(len(y)), True)
    return pd.DataFrame({"input": np.repeat(model.inputs, points), "value": x[varied], **columns})


def result_columns(
    model: TableModel, y: Array, bounds: Array, faults: Notes, remarks: Notes, unchecked: bool
) -> dict[str, Array]:
    """The added columns. A row with a fault gets no interval, and no number unless `unchecked`."""
    sound = faults.empty
    low, high = np.where(sound, bounds.T, np.nan)
    numbers = y if unchecked else np.where(sound, y, np.nan), low, high
    faults.add(~remarks.empty, remarks.texts[~remarks.empty])
    if model.record.synthetic:
        faults.add(slice(None), SYNTHETIC)
    return dict(zip(model.result_names, numbers, strict=True)) | {"note": faults.texts}
