"""CSV and its relatives: which separator, which decimal mark, and how to write cells safely."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..table import cells
from ..table.columns import IDENTIFIERS, canonical
from .layout import COUNTS, TOP_ROWS, filled, known_headers

SEPARATORS = "\t;,|"
BLOCK_ROWS = 2_000
NEEDS_QUOTES = re.compile('[,;\t"\r\n]')  # a spreadsheet may split on any separator
FORMULA = re.compile(r"\0\s*(?:[=+@]|-(?![\d.]+\0))")

# Whole cells, one to a line, that show the decimal mark, and those that do not.
_SIGN, _END = r"^[^\S\n]*[-+−]?", r"(?:[eE][-+]?\d+)?[^\S\n]*%?[^\S\n]*$"
_EITHER = rf"[1-9]\d{{0,2}}[.,]\d{{3}}{_END}"
_LEAD = r"(?:[1-9]\d{0,2}(?:[{0} \xa0\u202f\udca0'’]\d{3})+|\d+)"
EITHER = re.compile(_SIGN + _EITHER, re.M)
SHOWS_MARK = {
    mark: re.compile(
        rf"{_SIGN}(?!{_EITHER})(?:{_LEAD.replace('{0}', group)}[{mark}]\d+"
        rf"|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{2,}}){_END}",
        re.M,
    )
    for mark, group in (".,", ",.")
}


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape", newline="")


def separator(data: bytes) -> str:
    """The separator that yields the most known headers, or else the most rows of one width."""
    top = list(islice(filter(str.strip, _lines(data[:500_000])), TOP_ROWS))
    if top and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]+', top[0], re.I)):
        return declared[1]

    def score(candidate: str) -> tuple[int, int]:
        split = [line.split(candidate) for line in top if candidate in line]
        widths = Counter(map(len, split))
        return max(map(known_headers, split), default=0), max(widths.values(), default=0)

    best = max(SEPARATORS, key=score)
    return best if any(best in line for line in top) else ","


def rows(data: bytes, delimiter: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows that are not empty."""
    reader = csv.reader(_lines(data), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in filled(reader):
            if number > 1 or not row[0].lower().startswith("sep="):
                yield number, row
    except csv.Error as error:
        raise ValueError(
            f'{source}, row {number + 1}: a quote (") is not closed, or a cell is too long '
            f"({error}). Write a quote inside a quoted cell twice."
        ) from None


def use_decimal_points(
    headers: list[str],
    grid: NDArray[Any],
    numbers: Sequence[int],
    delimiter: str,
    source: str,
) -> None:
    """Rewrite decimal commas in place. A column's own cells settle 218,056; else the file's."""
    names = dict(enumerate(map(canonical, headers)))
    marks: dict[int, set[str]] = {}
    for i in (i for i, name in names.items() if name not in IDENTIFIERS):
        text = "\n".join(grid[:, i].tolist())
        if "," in text or "." in text:
            marks[i] = {mark for mark, shows in SHOWS_MARK.items() if _search(shows, mark, text)}
            if delimiter == "," and "." in marks[i]:
                return
    in_file = set().union(*marks.values())
    if delimiter == "," and not in_file:
        return
    for i, own in marks.items():
        column = grid[:, i].tolist()
        settled = own or in_file
        # Three decimals on a count are likelier thousands, unless the file leaves no doubt.
        doubted = names[i] in COUNTS and (not own or len(in_file) > 1)
        for row, cell in enumerate(column if doubted or len(settled) != 1 else []):
            if EITHER.match(cell) and (len(settled) != 1 or min(settled) in cell):
                raise ValueError(
                    f"{source}, row {numbers[row]}, column {cells.shown(headers[i])}: "
                    f"{cells.shown(cell)} may hold thousands or decimals, and the file does not "
                    "show which. Write it with no thousands mark, or with a fourth decimal."
                )
        if "," in settled:
            points = {cell: _with_point(cell) for cell in set(column)}
            grid[:, i] = [points[cell] for cell in column]


def _search(pattern: re.Pattern[str], mark: str, text: str) -> bool:
    # Without its mark, only repeated groups such as 1,234,567 could match; that is quick to see.
    return bool((mark in text or re.search(r"[.,]\d{3}[.,]", text)) and pattern.search(text))


def _with_point(cell: str) -> str:
    if SHOWS_MARK[","].fullmatch(cell) or EITHER.fullmatch(cell):
        return cell.replace(".", "").replace(",", ".")
    return cell


def lines(headers: list[str], columns: list[NDArray[Any]], delimiter: str) -> Iterator[str]:
    """A table as text, a block of rows at a time. Joining is several times faster than csv."""
    yield delimiter.join(_written(np.array(headers, dtype=object))) + "\n"
    for start in range(0, len(columns[0]) if columns else 0, BLOCK_ROWS):
        block = [_written(column[start : start + BLOCK_ROWS]) for column in columns]
        yield "\n".join(map(delimiter.join, zip(*block, strict=True))) + "\n"


def _written(column: NDArray[Any]) -> list[str]:
    if column.dtype.kind == "f":
        return ["" if isnan(value) else repr(value) for value in column.tolist()]
    typed = cells.texts(column)
    # One look at the whole block spares most columns the work on each cell.
    joined = "\0".join(["", *typed, ""])
    if FORMULA.search(joined):
        typed = [f"'{cell}" if _would_run(cell) else cell for cell in typed]
    if NEEDS_QUOTES.search(joined):
        return ['"' + c.replace('"', '""') + '"' if NEEDS_QUOTES.search(c) else c for c in typed]
    return typed


def _would_run(cell: str) -> bool:
    """Whether a spreadsheet would take the cell for a formula. -5 and a lone dash are safe."""
    starts = cell.lstrip().startswith(("=", "+", "-", "@"))
    return starts and not cells.is_number(cell) and bool(cells.tidy(cell))
