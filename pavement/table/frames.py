"""DataFrames and dicts of columns, handled alike without importing pandas."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells

FILE_ROW = "file_row"  # the name of an index that holds row numbers in a file


class Given(dict[str, Any]):
    """Columns given by name, on the command line or in a call, with `attrs` as a DataFrame has."""

    def __init__(self, columns: Mapping[str, Any], /, **attrs: object) -> None:
        super().__init__(columns)
        self.attrs = attrs


def as_array(column: Any) -> NDArray[Any]:
    """Numbers as they are, and all else as objects: NumPy would make text of the nan in a list."""
    if isinstance(column, np.ndarray | np.generic) and column.dtype.kind == "M":
        column = column.astype(str)  # as objects, NumPy's dates may be counts of nanoseconds
    numeric = getattr(getattr(column, "dtype", None), "kind", "O") in "fiu"
    return np.atleast_1d(np.asarray(column, dtype=None if numeric else object))


def digest(headers: list[str], columns: Iterable[NDArray[Any]]) -> str:
    """Changes with any header or cell, and with their order."""
    found = hashlib.sha256(ascii(headers).encode())
    for column in columns:
        found.update("\0".join(cells.texts(column)).encode("utf-8", "surrogatepass") + b"\0")
    return found.hexdigest()


def has_named_index(table: Any) -> bool:
    """Whether a DataFrame's index is the user's own identifier, which results must keep."""
    return hasattr(table, "iloc") and any(set(table.index.names) - {None, FILE_ROW})


def extended(table: Any, headers: list[Any], added: Mapping[str, Any], rows: Any) -> Any:
    """A new table of the same kind: its `rows` under new headers, and then `added`."""
    if isinstance(table, Mapping):
        kept = (c if rows is None else c[rows] for c in map(as_array, table.values()))
        return dict(zip(headers, kept, strict=True)) | dict(added)
    pandas = sys.modules["pandas"]  # loaded by whoever made the frame
    frame = (table if rows is None else table.iloc[rows]).copy(deep=False)
    if rows is not None and not has_named_index(frame):
        frame = frame.reset_index(drop=True)
    # Text stays objects, because pandas' own string type may refuse bytes that were not UTF-8.
    frame.columns = pandas.Index(headers, dtype=object, tupleize_cols=False)
    for name, values in added.items():
        kind = object if np.asarray(values).dtype.kind in "OU" else None
        frame[name] = pandas.Series(np.asarray(values), frame.index, kind)
    return frame
