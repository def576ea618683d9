"""What users hand in, as checked float64 arrays shaped (..., rows, columns)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .operations import Array

UNSCALED = 30  # scaled data stays far below this, and a tanh or sigmoid is flat long before it


def as_floats(values: Any) -> Array:
    """A masked value is a blank, and so becomes NaN."""
    try:
        array = np.asanyarray(values, np.float64)
    except TypeError as error:
        raise ValueError(f"every value must be a number: {error}") from None
    return array if type(array) is np.ndarray else np.asarray(np.ma.filled(array, np.nan))


def as_rows(values: Any, width: int, name: str) -> Array:
    """Shaped (..., rows, width). A flat list is one column, if width is 1."""
    array = as_floats(values)
    if array.ndim == 1 and width == 1:
        array = array[:, None]
    if array.ndim < 2 or array.shape[-1] != width:
        raise ValueError(f"{name} must have shape (rows, {width}), not {array.shape}")
    return array


def column_names(values: Any) -> list[str]:
    """The names that a DataFrame or Series gives its columns. Column numbers are no names."""
    labels = list(values.columns) if hasattr(values, "columns") else [getattr(values, "name", 0)]
    return list(map(str, labels)) if any(isinstance(label, str) for label in labels) else []


def numbered(letter: str, count: int) -> list[str]:
    """What columns are called when nobody names them: x1, x2, ..."""
    return [f"{letter}{k + 1}" for k in range(count)]


def by_name(values: Any, names: Sequence[str], letter: str) -> Array:
    """As `as_rows`, but a DataFrame's columns are found by name, if both sides have names."""
    if hasattr(values, "columns") and (found := column_names(values)):
        missing = [name for name in names if found.count(name) != 1]
        if not missing:
            values = values.iloc[:, [found.index(name) for name in names]]
        elif list(names) != numbered(letter, len(names)):
            raise ValueError(
                f"{letter} needs one column each named {missing}, and has {found}. "
                "To go by position instead, pass its .to_numpy()"
            )
    return as_rows(values, len(names), letter)


def require_finite(**arrays: Array) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            place = np.argwhere(~np.isfinite(array))[0].tolist()
            raise ValueError(f"{name} holds a blank (NaN or masked) or infinite value, at {place}")


def scaling_advice(x: Array, y: Array) -> str:
    """A sentence for data that is far from the -1..1 that starting weights suit; else ""."""
    for name, values in ("x", x), ("y", y):
        if (size := abs(values).max()) > UNSCALED:
            return f"{name} reaches {size:.3g}: scale it with nn.Standard, or use nn.fit"
    return ""
