"""A model answers only within the range that it was trained on."""

from __future__ import annotations

import numpy as np

from nn import Array

from ..table.notes import Notes


def note_range(faults: Notes, name: str, values: Array, low: float, high: float) -> None:
    """Add a fault to each row whose value is blank, or outside low..high."""
    span = f"the training range ({low:.10g} to {high:.10g})"
    faults.add(np.isnan(values), f"{name} is blank")
    faults.add(values < low, f"{name} is below {span}")
    faults.add(values > high, f"{name} is above {span}")
