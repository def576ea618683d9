"""One column of cells as numbers in its canonical unit, or the first cell that prevents it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells, marks
from .columns import name_in, quantity
from .matching import Column
from .sieves import nominal, passing_mm
from .spelling import squeezed, words
from .vocabulary import COUNTS, OTHER, TRAFFIC, Quantity

Floats = NDArray[np.float64]
Spans = Mapping[str, tuple[float, float]]


class CellError(ValueError):
    """Its arguments are a row, what is wrong with the cell there, and any names that mend it."""


def typed_quantity(text: str, name: str) -> float:
    """One number, in the unit after it or else in that of `name`: "0.4in" of rut_mm is 10.16."""
    try:
        (value,) = read_numbers(np.array([text], object), Column(0, name), quantity(name), {})
    except CellError as error:
        raise ValueError(f"{cells.shown(text)} {error.args[1]}") from None
    if np.isnan(value):
        raise ValueError(f"{cells.shown(text)} is not a number.")
    return float(value)


def read_numbers(
    column: NDArray[Any],
    found: Column,
    known: Quantity,
    usual: Spans,
    beside: Iterable[str] = (),
    separator: str = ",",
    format_units: Collection[str] = (),
) -> Floats:
    """The column in the unit of `known`, NaN where blank.

    Numbers with no unit are in the one `usual` unit that fits. `beside` holds the cells of the
    other columns in use, and `format_units` the units that a workbook's cell formats added.
    """
    name = "" if known is OTHER else found.name
    conversion = known.units.get(found.unit, (1, 0))
    if found.unit == "grade":
        return _grades(cells.texts(column))[:, int(name == "pg_low")]
    units: dict[str, Any] = {}  # the unit after a number -> its rows
    if column.dtype.kind in "fiu":
        written = column.astype(np.float64)
    else:
        typed = cells.texts(column)
        if name in ("gyrations", "nmas"):
            typed = [_trade_form(cell, found) for cell in typed]
        written, units = _parse(typed, _decimal_mark(typed, found, known, beside, separator))
    if np.isinf(written).any():
        raise CellError(np.isinf(written).argmax(), "is infinite. Correct it or leave it blank.")

    values = written.copy()
    bare = np.delete(np.arange(len(values)), [row for rows in units.values() for row in rows])
    if "%" in units and 0 < np.nanmax(written[bare], initial=0) < written[units["%"]].min() / 10:
        raise CellError(bare[np.nanargmax(written[bare])], "may be a fraction, among percentages.")
    for unit, rows in [("", bare), *units.items()]:
        spelling = squeezed(unit.replace('"', "in"))
        if not unit:
            spelling = found.unit or _only_unit(written[rows], rows, name, usual)
        elif unit in format_units and not known.unit and len(units) == 1:
            spelling = ""  # the one unit of a column that is read without conversion
        elif spelling not in known.units or found.unit and known.units[spelling] != conversion:
            raise CellError(rows[0], "is not a number in this column's unit.")
        scale, zero = known.units.get(spelling, (1, 0))
        if (scale, zero) != (1, 0):
            with np.errstate(over="ignore"):  # 152.4 mm is 6 in, not 6.000000000000001
                values[rows] = np.round((written[rows] - zero) * scale, 10)
    if name == "nmas":  # half an inch is the 12.5 mm sieve
        values[values != written] = [nominal(mm) for mm in values[values != written]]
    return values


def _decimal_mark(
    typed: list[str], found: Column, known: Quantity, beside: Iterable[str], separator: str
) -> str:
    own = marks.shown_by(typed)
    if (own, separator) == ({"."}, ",") or not (doubted := marks.in_doubt(typed)):
        return "."
    # 6,125 cannot be a thickness in thousands, in any unit, and so it too shows its mark.
    scale, zero = known.units.get(found.unit) or min(known.units.values(), default=(1, 0))
    for cell in () if own else doubted:
        if (int(re.sub(r"\D", "", cell)) - zero) * scale > known.possible[1]:
            own.add("," if "," in cell else ".")
    is_count = known is not OTHER and found.name in COUNTS and scale == 1
    if mark := marks.settle(doubted, own, beside, separator, is_count):
        return mark
    cause = "may hold thousands or decimals, and the columns in use do not show which."
    advice = "Write it with no thousands mark, or with a fourth decimal."
    raise CellError(typed.index(doubted[0]), f"{cause} {advice}")


def _parse(typed: list[str], mark: str) -> tuple[Floats, dict[str, list[int]]]:
    """Each value as written, and the rows that have each unit after it."""
    values, units = array("d"), defaultdict(list)
    order = ".," if mark == "." else ",."
    for cell in typed:
        found = cells.number(cell, order)
        if found is None:
            raise CellError(len(values), "is not a number. Correct it or leave it blank.")
        if found[1]:
            units[found[1]].append(len(values))
        values.append(found[0])
    return np.array(values), units


def _only_unit(values: Floats, rows: NDArray[np.intp], name: str, usual: Spans) -> str:
    """The one usual unit in which these values are possible."""
    telling = np.abs(values) > 0  # a blank or a zero tells nothing
    if not usual or not telling.any():
        return ""
    # A negative depth is impossible in any unit, which is for the range checks to say.
    sizes = np.abs(values[telling]) if quantity(name).possible[0] >= 0 else values[telling]
    typical = sizes.max() if name in TRAFFIC else np.median(sizes)
    fitting = [unit for unit, (low, high) in usual.items() if low <= typical < high]
    if len(fitting) == 1 and sizes.max() < usual[fitting[0]][1]:
        return fitting[0]
    choices = [name_in(name, unit) for unit in (fitting if len(fitting) > 1 else usual)]
    raise CellError(rows[telling][sizes.argmax()], "has no clear unit.", *choices)


def _trade_form(cell: str, found: Column) -> str:
    """N70 gyrations are 70, and an NMAS of 3/8" is 9.5 mm."""
    if found.name == "gyrations":
        return cell.strip().lstrip("Nn") if cell.strip()[1:].isdigit() else cell
    mm = "/" in cell and passing_mm(words(cell))
    if not mm:
        return cell
    return f"{mm / 25.4:.4f}" if found.unit.startswith("in") else f"{mm}mm"


def _grades(typed: list[str]) -> Floats:
    grades = {c: cells.grade(c) if cells.tidy(c) else (nan, nan) for c in dict.fromkeys(typed)}
    for cell, grade in grades.items():
        if grade is None:
            raise CellError(typed.index(cell), "is not a grade such as PG 64-22.")
    return np.array([grades[cell] for cell in typed])
