"""Find the table among the rows of a file: its header, its cells, and its row numbers."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from re import fullmatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..table.cells import is_number, shown, tidy
from ..table.columns import QUANTITIES, canonical, quantity, sieve_mm, squeezed, words

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
TOP_ROWS = 40  # the header lies within this many rows that are not empty
BLOCK_CELLS = 50_000
COUNTS = ("esal_annual", "esal_total", "passes")  # the columns that run into thousands

Row = tuple[int, list[str]]  # a row's number in the file, and its cells


def require_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    sizes = (rows, columns, rows * columns)
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for size, (what, limit) in zip(sizes, limits.items(), strict=True):
        if size > limit:
            raise ValueError(f"{source} has more than {limit:,} {what}. Split it into parts.")


def filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    """The rows that hold more than spaces and dashes, numbered as a spreadsheet would."""
    numbered = enumerate(rows, 1)
    return ((number, row) for number, row in numbered if "".join(row).strip().strip("- "))


def known_headers(row: list[str]) -> int:
    """How many columns of the vocabulary a row names."""
    worded = (cell for cell in row[:MAX_COLUMNS] if len(cell) < 100 and not is_number(cell))
    return len(QUANTITIES.keys() & map(canonical, worded))


def header_position(top: list[Row]) -> int:
    """Titles come before the header: the row that names most columns, or the widest in words."""
    known = [known_headers(row) for _, row in top]
    if max(known) > 1:
        return known.index(max(known))
    widths = [sum(bool(cell.strip()) for cell in row) for _, row in top]
    wide = [i for i, width in enumerate(widths) if 2 * width > max(widths)]
    return max(wide, key=lambda i: (not any(map(is_number, top[i][1])), widths[i]))


def extract(
    rows: Iterator[Row], source: str, aligned: bool, lines: int = 0
) -> tuple[list[str], NDArray[Any], Sequence[int]]:
    """The headers, the cells (rows by columns) and their row numbers.

    `aligned` says that every cell knows its column, as in a workbook, so none can have shifted.
    """
    top = list(islice(rows, TOP_ROWS))
    if not top:
        raise ValueError(f"{source} is empty.")
    start = header_position(top)
    headers = top[start][1]
    if aligned:
        headers = headers + [""] * (max(len(row) for _, row in top[start:]) - len(headers))
    width = len(headers)
    require_size(source, lines, width)
    for number, row in top[:start]:
        if sum(map(is_number, row)) > max(width / 2, 1):
            raise ValueError(
                f"{source}, row {number} holds data above the header in row {top[start][0]}. "
                "Keep one table in a file."
            )
    if start and "retained" in " ".join(top[start - 1][1]).lower():
        headers = [_retained(header) for header in headers]
    if top[start + 1 :] and _names_units(headers, units := top[start + 1][1]):
        headers = list(map(_with_unit, headers, units + [""] * width))
        start += 1

    counts = [i for i, header in enumerate(headers) if canonical(header) in COUNTS]
    numbers = array("q")
    short: dict[int, int] = {}  # length -> the first row that is that short

    def blocks() -> Iterator[list[str]]:
        block: list[str] = []
        for number, row in chain(top[start + 1 :], rows):
            if len(row) > width:
                _require_unshifted(row, width, counts, f"{source}, row {number}")
                del row[width:]
            elif len(row) < width:
                short.setdefault(len(row), number)
                row += [""] * (width - len(row))
            block += row
            numbers.append(number)
            if len(block) >= BLOCK_CELLS:
                require_size(source, len(numbers), width)
                yield block
                block = []
        yield block

    # Equal texts in a block become one object, which saves most of a large table's memory.
    shared = (map(dict[str, str]().setdefault, block, block) for block in blocks())
    grid = np.fromiter(chain.from_iterable(shared), dtype=object).reshape(-1, width)
    if not numbers:
        raise ValueError(f"{source} has a header but no rows.")

    if not aligned and (length := min(short.keys() - {1}, default=0)):
        _require_only_remarks(headers, grid, length, f"{source}, row {short[length]}")
    for number, row in zip(numbers[-TOP_ROWS:], grid[-TOP_ROWS:], strict=True):
        if squeezed(next(filter(str.strip, row))) in ("total", "totals", "grandtotal", "sum"):
            raise ValueError(f"{source}, row {number} is a total, not a measurement. Delete it.")
    kept = [i for i in range(width) if headers[i].strip() or "".join(grid[:, i]).strip()]
    return (
        [headers[i] for i in kept],
        grid[:, kept] if len(kept) < width else grid,
        numbers,
    )


def _retained(header: str) -> str:
    """Under a title of "% retained", a sieve that does not say "passing" is not passing."""
    bare = sieve_mm(canonical(header)) and "pass" not in header.lower()
    return f"retained {header}" if bare else header


def _names_units(headers: list[str], row: list[str]) -> bool:
    """Whether the row under the header holds units instead of values."""
    pairs = zip(map(canonical, headers), map(squeezed, row), strict=False)
    return not any(map(is_number, row)) and any(unit in quantity(n).units for n, unit in pairs)


def _with_unit(header: str, unit: str) -> str:
    unit = tidy(unit).strip("()[]")
    repeated = words(header)[-1:] == words(unit)
    return f"{header.strip()} ({unit})" if words(unit) and not repeated else header


def _require_only_remarks(headers: list[str], grid: NDArray[Any], length: int, where: str) -> None:
    """A row may stop before trailing remarks. If it lacks data, any cell may be the lost one."""
    known = any(quantity(canonical(header)).unit for header in headers[length:])
    if known or any(map(is_number, set(grid[:, length:].flat))):
        raise ValueError(
            f"{where} has {length} cells but the header has {len(headers)}. "
            "Keep the separator of each blank cell, so that none lands in the wrong column."
        )


def _require_unshifted(row: list[str], width: int, counts: list[int], where: str) -> None:
    extra = [cell for cell in row[width:] if cell.strip()]
    pairs = (f"{row[i].strip()},{row[i + 1]}" for i in counts)
    split = [pair for pair in pairs if fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d+)?", pair)]
    if extra or split:
        raise ValueError(
            f"{where} has {len(row)} cells but the header has {width}: see "
            f"{shown((split + extra)[0])}. Quote any value that holds the separator, "
            "and give every column a header."
        )
