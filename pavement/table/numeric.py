"""One column of cells as numbers in its canonical unit, or the first cell that prevents it."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells
from .columns import Meaning, Quantity, squeezed, words
from .sieves import nominal, passing_mm

Floats = NDArray[np.float64]
Rows = dict[str, list[int]]


class CellError(ValueError):
    """Its arguments are a row and what is wrong with the cell there."""


def read_numbers(column: NDArray[Any], found: Meaning, known: Quantity, header: str) -> Floats:
    """The column in the unit of `known`, NaN where blank."""
    if found.unit == "grade":
        return _grades(cells.texts(column))[:, int(found.name == "pg_low")]
    if found.name in ("gyrations", "nmas") and column.dtype.kind not in "fiu":
        column = np.array([_trade_form(cell, found) for cell in cells.texts(column)], object)
    written, units, commas = _parse(column)
    values = _convert(written, *known.units.get(found.unit, (1, 0)))
    unitless = np.full(len(values), not found.unit)
    for unit, rows in units.items():
        conversion = known.units.get(squeezed(unit.replace('"', "in")))
        if conversion is None or known.units.get(found.unit, conversion) != conversion:
            raise CellError(rows[0], "is not a number in this column's unit.")
        values[rows], unitless[rows] = _convert(written[rows], *conversion), False
    if np.isinf(values).any():
        raise CellError(np.isinf(values).argmax(), "is infinite. Correct it or leave it blank.")
    either = np.array(commas["either"], dtype=int)
    doubted = either if commas["decimal"] else either[values[either] > known.possible[1]]
    if doubted.size:
        raise CellError(doubted[0], "may hold thousands or decimals. Write it without a comma.")
    _require_plain_unit(np.where(unitless, values, 0), known, header)
    if found.name == "nmas":  # half an inch is the 12.5 mm sieve
        values[values != written] = [nominal(mm) for mm in values[values != written]]
    return values


def _trade_form(cell: str, found: Meaning) -> str:
    """N70 gyrations are 70, and an NMAS of 3/8" is 9.5 mm."""
    if found.name == "gyrations":
        return cell.strip().lstrip("Nn") if cell.strip()[1:].isdigit() else cell
    mm = "/" in cell and passing_mm(words(cell))
    return cell if not mm else repr(mm / 25.4) if found.unit.startswith("in") else f"{mm}mm"


def _grades(typed: list[str]) -> Floats:
    grades = {cell: cells.grade(cell) for cell in dict.fromkeys(typed)}
    for cell, grade in grades.items():
        if grade is None:
            raise CellError(typed.index(cell), "is not a grade such as PG 64-22.")
    return np.array([grades[cell] for cell in typed])


def _parse(column: NDArray[Any]) -> tuple[Floats, Rows, Rows]:
    """The values as written, and the rows that hold each unit and each kind of comma."""
    units: Rows = defaultdict(list)
    commas: Rows = defaultdict(list)
    if column.dtype.kind in "fiu":
        return column.astype(np.float64), units, commas
    typed = cells.texts(column)
    values = cells.floats(typed)
    for i in np.flatnonzero(np.isnan(values)).tolist():
        try:
            values[i], unit, comma = cells.number(typed[i])
        except ValueError:
            raise CellError(i, "is not a number. Correct it or leave it blank.") from None
        if unit:
            units[unit].append(i)
        commas[comma].append(i)
    return values, units, commas


def _convert(values: Floats, scale: float, zero: float) -> Floats:
    if (scale, zero) == (1, 0):
        return values.copy()
    with np.errstate(over="ignore"):
        return np.round((values - zero) * scale, 10)  # 152.4 mm is 6 in, not 6.000000000000001


def _require_plain_unit(unitless: Floats, known: Quantity, header: str) -> None:
    low, high, top = known.plain
    rows = np.flatnonzero(np.abs(unitless) > 0)  # a blank or a zero tells nothing
    if not rows.size or (low, top) == (-np.inf, np.inf):
        return
    # A negative depth is impossible in any unit, which is for the range checks to say.
    sizes = np.abs(unitless[rows]) if low >= 0 else unitless[rows]
    if not (low <= np.median(sizes) <= high and sizes.max() <= top):
        odd = sizes > top if sizes.max() > top else (sizes < low) | (sizes > high)
        example = cells.shown(f"{header.strip()} ({known.unit})")
        cause = f"has no clear unit. Name it in the header, as in {example}."
        raise CellError(rows[odd.argmax()], cause)
