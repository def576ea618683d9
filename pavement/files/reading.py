"""The one reader of table files."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from nn.storage import read_up_to

from ..table.frames import FILE_ROW, digest
from ..table.options import require_headers
from . import delimited, workbook

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 500_000_000


def read_table(
    path: str | os.PathLike[str], sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A CSV, TSV or xlsx file ("-" is standard input) as a DataFrame of text cells, as typed.

    `columns`, such as {"thickness_cm": "Thickness"}, says how a `Table` is to read those headers.
    The index holds each row's number in the file, and `attrs` what a `Table` needs to know of it.
    """
    import pandas as pd

    source = "standard input" if str(path) == "-" else Path(path).name or str(path)
    data = _read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        grid, attrs = workbook.read(data, source, sheet)
    elif b"\0" in data:
        raise ValueError(
            f"{source} is not UTF-8 text or xlsx (it may be UTF-16, .xls, or protected). "
            'Save it as "CSV UTF-8" or as xlsx.'
        )
    elif sheet is not None:
        raise ValueError(f"{source} is not a workbook, so it has no sheets. Leave out --sheet.")
    else:
        grid, attrs = delimited.read(data, source)
    require_headers(grid.headers, columns or {}, str(attrs["source"]))
    # Plain objects, because pandas' own string type may refuse bytes that were not UTF-8.
    index, headers = pd.Index(grid.numbers, name=FILE_ROW), pd.Index(grid.headers, dtype=object)
    frame = pd.DataFrame(grid.cells, index, headers, dtype=object, copy=False)
    frame.attrs.update(attrs, columns=dict(columns or {}), sha256=hashlib.sha256(data).hexdigest())
    frame.attrs["digest"] = digest(grid.headers, grid.cells.T)
    return frame


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as file:
            data = read_up_to(file, MAX_BYTES)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES:,} bytes. Split it.")
    return data
