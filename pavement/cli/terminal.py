"""What a person sees on a terminal: aligned tables and a progress bar."""

import math
import sys
import unicodedata
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from ..table import cells

BAR_WIDTH = 30


def format_table(columns: Any, max_rows: int = 60) -> str:
    """A DataFrame or a dict of columns as aligned text, with numbers rounded for reading."""
    laid_out, length = [], 0
    for header, column in columns.items():
        length = len(column)
        body = [_readable(cell) for cell in islice(column, max_rows)]
        numeric = all(cells.is_number(cell.lstrip(">")) for cell in body if cell)
        lines = [_readable(str(header)), *body]
        width = max(map(_width, lines))
        gaps = [" " * (width - _width(line)) for line in lines]
        laid_out.append([g + t if numeric else t + g for g, t in zip(gaps, lines, strict=True)])
    rows = ["  ".join(row).rstrip() for row in zip(*laid_out, strict=True)]
    if (more := length - max_rows) > 0:
        noun = "rows" if more > 1 else "row"
        rows.append(f"... {more:,} more {noun}; use -o FILE.csv to get them all")
    return "\n".join(rows)


def _readable(cell: Any) -> str:
    if isinstance(cell, float | np.floating) and math.isfinite(cell):
        # Five significant digits, but every digit before the point and one after it.
        value = float(cell) + 0.0  # no "-0"
        return f"{value:.1f}".removesuffix(".0") if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    return cells.printable(" ".join(cells.text(cell).split()))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def progress(label: str) -> Callable[[int, int], None]:
    """A (done, total) callback that draws a bar on a terminal and erases it when done."""
    stream, drawn = sys.stderr, -1
    visible = stream is not None and stream.isatty()

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        percent = 100 * done // total if done < total else 100
        if not visible or percent == drawn:
            return
        drawn = percent
        line = f"{label} [{'#' * (BAR_WIDTH * percent // 100):<{BAR_WIDTH}}] {percent:3d}%"
        # The cursor goes back to the start, so a message after an early stop covers the bar.
        stream.write(f"{line if percent < 100 else ' ' * len(line)}\r")
        stream.flush()

    return draw
