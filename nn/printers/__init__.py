"""A model's equation as text, LaTeX, Python, C or an Excel formula: one printer each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import by_name
from ..equation import Equation
from ..model import Model
from ..network import Network
from .code import c, python
from .common import Listing
from .excel import excel
from .reading import latex, text

PRINTERS = {"text": text, "latex": latex, "python": python, "c": c, "excel": excel}


def export(
    model: Model | Network | Equation,
    format: str = "text",
    x: Any = None,
    *,
    units: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    name: str = "",
    room: Equation | None = None,
) -> str:
    """The model's equation in raw units. `units` are by column name; `notes` are sentences.

    `x` holds rows of inputs, such as the training rows, whose extremes are the model's range.
    Without it, code has no range check and text is not rounded. `room` narrows the range to the
    inputs at which none of its outputs is negative. `name` goes before each function's name.
    """
    if format not in PRINTERS:
        raise ValueError(f"the format must be one of {', '.join(PRINTERS)}, not {format!r}")
    if name and not (format in ("python", "c") and name.isascii() and name.isidentifier()):
        raise ValueError("a name is for python or c, and is a letter, then letters, digits or _")
    if not isinstance(model, Equation):
        model = Equation.of(model if isinstance(model, Model) else Model(model))
    ranges = []
    if x is not None:
        x = by_name(x, model.inputs, "x")
        if not (len(x) and np.isfinite(x).all()):
            raise ValueError("x must hold at least one row, and only finite numbers")
        ranges = list(zip(x.min(axis=0).tolist(), x.max(axis=0).tolist(), strict=True))
    prefix = f"{name}_" if name else ""
    return PRINTERS[format](Listing(model, ranges, units or {}, notes, prefix, room))
