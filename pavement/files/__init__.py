"""The one reader and the one writer of table files."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nn.storage import replacing

from ..table import FILE_ROW, as_array, has_named_index
from . import delimited, workbook
from .layout import extract, require_size

MAX_BYTES = 500_000_000


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A CSV, TSV or xlsx file ("-" is standard input) as a DataFrame of text cells.

    The index holds each row's number in the file; `attrs` holds "source" and "sha256".
    """
    source = "standard input" if str(path) == "-" else Path(path).name or str(path)
    data = _read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        headers, grid, numbers = extract(iter(workbook.rows(data, source)), source, aligned=True)
    elif b"\0" in data:
        raise ValueError(
            f"{source} is not UTF-8 text or xlsx (it may be UTF-16, .xls, or protected). "
            'Save it as "CSV UTF-8" or as xlsx.'
        )
    else:
        lines = max(data.count(b"\n"), data.count(b"\r")) - 1
        separator = delimited.separator(data)
        separators = data.count(separator.encode("utf-8", "surrogateescape"))
        require_size(source, lines, separators // (lines + 2))  # before any cell is made
        rows = delimited.rows(data, separator, source)
        headers, grid, numbers = extract(rows, source, aligned=False, lines=lines)
        delimited.use_decimal_points(headers, grid, numbers, separator, source)
    # Plain objects, because pandas' own string type may refuse bytes that were not UTF-8.
    index = pd.Index(np.array(numbers), name=FILE_ROW)
    frame = pd.DataFrame(grid, index, pd.Index(headers, dtype=object), dtype=object, copy=False)
    frame.attrs.update(source=source, sha256=hashlib.sha256(data).hexdigest())
    return frame


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    too_large = ValueError(f"{path} is larger than {MAX_BYTES:,} bytes. Split it into parts.")
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif os.path.getsize(path) > MAX_BYTES:
            raise too_large
        else:
            with open(path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def write_table(table: Any, path: str | os.PathLike[str]) -> None:
    """Write a DataFrame or dict as CSV, or TSV or xlsx by suffix; "-" is standard output.

    Numbers keep full precision, and an earlier file is replaced only once the new one is whole.
    """
    if has_named_index(table):
        table = table.reset_index(allow_duplicates=True)
    headers = [str(header) for header in table]
    columns = [as_array(column) for _, column in table.items()]
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods"):
        raise ValueError(f"Cannot write {suffix} files. End the name in .csv, .tsv or .xlsx.")
    lines = delimited.lines(headers, columns, "\t" if suffix == ".tsv" else ",")
    encoded = (text.encode("utf-8", "surrogateescape") for text in lines)
    if str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as file:
        if suffix == ".xlsx":
            workbook.write(headers, columns, file)
        else:
            file.writelines(encoded)
