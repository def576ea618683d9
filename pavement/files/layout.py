"""Cut the table out of the rows of a file, leaving titles and footnotes."""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..table.cells import is_number, shown, unit_of
from ..table.columns import canonical, quantity
from ..table.dates import YEAR
from ..table.spelling import squeezed
from ..table.vocabulary import COUNTS, LABELS
from .heading import TOP_ROWS, Row, split_header

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
SHARED_TEXTS = 50_000  # how many distinct cells are remembered, so that their repeats take no room
FOOTNOTE = re.compile(r"[*†‡`]|# |(foot)?notes?\b|[^\W\d][\w ]*:( |$)", re.I)
TOTALS = ("total", "totals", "grandtotal", "subtotal", "sum")
AVERAGES = ("average", "averages", "avg", "mean", "overallaverage", "overallmean", "stddev")


class Grid(NamedTuple):
    headers: list[str]
    cells: NDArray[Any]  # (rows, columns)
    numbers: NDArray[np.int64]  # of the rows, in the file


def require_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for size, (what, limit) in zip((rows, columns, rows * columns), limits.items(), strict=True):
        if size > limit:
            raise ValueError(f"{source} has more than {limit:,} {what}. Split it into parts.")


def filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    """The rows that hold more than spaces and dashes, numbered as a spreadsheet would."""
    return ((n, row) for n, row in enumerate(rows, 1) if "".join(row).strip().strip("- "))


def extract(all_rows: Iterable[list[str]], source: str, may_shift: bool) -> Grid:
    """The table in these rows. In text, cells `may_shift` if a row has too many or too few."""
    rows = filled(all_rows)
    top = list(islice(rows, TOP_ROWS))
    if not top:
        raise ValueError(f"{source} is empty.")
    require_size(source, 0, max(len(row) for _, row in top))
    headers, body = split_header(top, source)
    if not may_shift:
        body += rows
        headers = headers + [""] * (max((len(row) for _, row in body), default=0) - len(headers))
    grid, ragged = _gather(chain(body, rows), headers, source)
    end = _footnotes_start(grid)
    if not end:
        raise ValueError(f"{source} has a header but no rows.")
    cells, numbers = grid.cells[:end], grid.numbers[:end]
    for number, row in ragged:
        if may_shift and number <= numbers[-1]:
            _require_unshifted(row, headers, cells, f"{source}, row {number}")
    _require_no_summary(Grid(headers, cells, numbers), source)
    kept = [i for i, header in enumerate(headers) if header.strip() or "".join(cells[:, i]).strip()]
    if len(kept) < len(headers):
        headers, cells = [headers[i] for i in kept], cells[:, kept]
    return Grid(headers, cells, numbers)


def _gather(rows: Iterable[Row], headers: list[str], source: str) -> tuple[Grid, list[Row]]:
    """The rows cut or padded to the header, and the first of each length that may have shifted."""
    width, numbers = len(headers), array("q")
    most = min(MAX_ROWS, MAX_CELLS // width)
    counts = [i for i, header in enumerate(headers) if canonical(header) in COUNTS]
    cells: list[str] = []
    seen: dict[str, str] = {}
    ragged: dict[int, Row] = {}
    for number, row in rows:
        if len(row) != width:
            if len(row) < width or _overflow(row, width, counts):
                ragged.setdefault(len(row), (number, row))
            row = (row + [""] * width)[:width]
        cells += map(seen.setdefault, row, row)
        numbers.append(number)
        if len(seen) > SHARED_TEXTS:
            seen.clear()
        if len(numbers) > most:
            require_size(source, len(numbers), width)
    grid = np.array(cells, dtype=object).reshape(-1, width)
    return Grid(headers, grid, np.array(numbers)), list(ragged.values())


def _overflow(row: list[str], width: int, counts: list[int]) -> str:
    """What shows that a long row has more than trailing separators: 218,056 split, or a cell."""
    pairs = (f"{row[i].strip()},{row[i + 1]}" for i in counts)
    split = [pair for pair in pairs if re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d+)?", pair)]
    return next(filter(str.strip, split + row[width:]), "")


def _require_unshifted(row: list[str], headers: list[str], cells: NDArray[Any], where: str) -> None:
    width, names = len(headers), list(map(canonical, headers))
    cause = f"{where} has {len(row)} cells but the header has {width}"
    if len(row) > width:
        extra = _overflow(row, width, [i for i, name in enumerate(names) if name in COUNTS])
        advice = "Quote any value that holds the separator, and give every column a header."
        raise ValueError(f"{cause}: see {shown(extra)}. {advice}")
    # A row may stop before trailing remarks. If it lacks data, any cell may be the lost one.
    lacks_known = any(quantity(name).unit for name in names[len(row) :])
    if len(row) > 1 and (lacks_known or any(map(is_number, set(cells[:, len(row) :].flat)))):
        advice = "Keep the separator of each blank cell, so that none lands in the wrong column."
        raise ValueError(f"{cause}. {advice}")


def _footnotes_start(grid: Grid) -> int:
    """Footnotes hold no data, and the first is marked as one or is prose after an empty row."""
    start = len(grid.cells)
    for i in range(len(grid.cells) - 1, 0, -1)[:TOP_ROWS]:
        row = [cell.strip() for cell in grid.cells[i] if cell.strip()]
        numbers = [cell for cell in row if unit_of(cell) is not None]
        is_marked = row and FOOTNOTE.match(row[0])
        # The comma in "Source: a survey, 2024" makes a number of the year.
        if numbers and not (is_marked and YEAR.fullmatch("".join(numbers))):
            break
        follows_gap = grid.numbers[i] > grid.numbers[i - 1] + 1
        if is_marked or follows_gap and len(row) == 1 and " " in row[0]:
            start = i
    return start


def _require_no_summary(grid: Grid, source: str) -> None:
    for number, row in zip(grid.numbers[-TOP_ROWS:], grid.cells[-TOP_ROWS:], strict=True):
        i = next((i for i, cell in enumerate(row) if cell.strip()), 0)
        word = squeezed(row[i])
        if word in AVERAGES and canonical(grid.headers[i]) not in LABELS:
            is_summary = np.count_nonzero(grid.cells[:, i] == row[i]) == 1  # not a rating
        else:
            is_summary = word in (*TOTALS, *AVERAGES)
        if is_summary:
            kind = "a total" if word in TOTALS else "an average"
            raise ValueError(f"{source}, row {number} is {kind}, not a measurement. Delete it.")
