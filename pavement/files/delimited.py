"""Read CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ..table.cells import is_number
from .heading import TOP_ROWS, known_headers
from .layout import Grid, extract, require_size

SEPARATORS = "\t;,|"
TOP_BYTES = 500_000  # enough to show the separator


def read(data: bytes, source: str) -> tuple[Grid, dict[str, object]]:
    """The table, and the `attrs` that describe it."""
    separator = _separator(data)
    lines = max(data.count(b"\n"), data.count(b"\r")) - 1
    separators = data.count(separator.encode("utf-8", "surrogateescape"))
    require_size(source, lines, separators // (lines + 2))  # before any cell is made
    grid = extract(_rows(data, separator, source), source, may_shift=True)
    return grid, {"source": source, "separator": separator}


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape", newline="")


def _separator(data: bytes) -> str:
    """The one that yields most known headers, or else most numbers, or most rows of one width."""
    top = list(islice(filter(str.strip, _lines(data[:TOP_BYTES])), TOP_ROWS))
    if top and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]+', top[0], re.I)):
        return declared[1]

    def score(separator: str) -> tuple[int, int, int]:
        rows = [line.strip().replace('"', "").split(separator) for line in top if separator in line]
        digits = sum(len(cell) for row in rows for cell in row if is_number(cell))
        return max(map(known_headers, rows)), digits, max(Counter(map(len, rows)).values())

    present = [separator for separator in SEPARATORS if separator in "".join(top)]
    return max(present, key=score, default=",")


def _rows(data: bytes, separator: str, source: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield [] if number == 1 and "".join(row).lower().startswith("sep=") else row
    except csv.Error as error:
        raise ValueError(
            f'{source}, row {number + 1}: a quote (") is not closed, or a cell is too long '
            f"({error}). Write a quote inside a quoted cell twice."
        ) from None
