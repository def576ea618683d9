"""Cells as people type them: blanks, grouped digits, decimal commas, units, binder grades."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLANKS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "null",
    "<na>",
    "nat",
    "-",
    "--",
    "–",
    "—",
}
_CELL = re.compile(
    r"""(?: ([-+]?[1-9]\d{0,2},\d{3})  # 218,056: thousands, or decimals in another country
          | ([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)  # as Python writes it
          | ([-+]?[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ '’]\d{3})+)(?:\.\d*)?)  # 1,218,056.5
          | ([-+]?(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+),\d+(?:[eE][-+]?\d+)?)  # 1.218.056,5
        ) [ ]? ([A-Za-z%°"]*)  # a unit""",
    re.VERBOSE,
)
_GRADE = re.compile(r"(?:\D*PG[ -]?)?(\d\d(?:\.\d)?) ?[SHVE]? ?- ?(\d\d?(?:\.\d)?)\b ?\D*", re.I)


def texts(cells: Any) -> list[str]:
    """Any one-dimensional array of cells as text; a missing value is "" and 124.0 is "124"."""
    return [cell if type(cell) is str else text(cell) for cell in cells.tolist()]


def text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return "" if cell is None or type(cell).__name__ in ("NAType", "NaTType") else str(cell)


def tidy(cell: str) -> str:
    """One space between words and none around them; "" for any way of writing a blank."""
    cell = " ".join(re.sub("[\u200b\ufeff]", "", cell).split())
    return "" if cell.lower() in BLANKS else cell


def _plain(cell: str) -> str:
    # \udca0 is the non-breaking space of a Windows code page.
    return tidy(re.sub("[−–‑]", "-", cell.replace("\udca0", " ")))


def number(cell: str) -> tuple[float, str, str]:
    """(value, unit written after it, what a comma in it stood for). ValueError if unreadable."""
    match = _CELL.fullmatch(cell) or _CELL.fullmatch(cell := _plain(cell))
    if not cell:
        return math.nan, "", ""
    if not match:
        raise ValueError(cell)
    either, simple, grouped, decimal, unit = match.groups()
    if simple:
        return float(simple), unit, ""
    digits = (either or grouped or decimal).replace(" ", "").replace("'", "").replace("’", "")
    if decimal:
        return float(digits.replace(".", "").replace(",", ".")), unit, "decimal"
    return float(digits.replace(",", "")), unit, "either" if either else ""


def grade(cell: str) -> tuple[float, float] | None:
    """(64, -22) for "PG 64-22", NaNs for a blank, None for anything else."""
    cell = _plain(unicodedata.normalize("NFKC", cell))
    if not cell:
        return math.nan, math.nan
    match = _GRADE.fullmatch(re.sub(r"(?<=\d)(?=[A-Za-z]+$)", " ", cell))
    return (float(match[1]), -float(match[2])) if match else None


def printable(cell: str) -> str:
    """With a question mark for each control character or stray byte."""
    return "".join(character if character.isprintable() else "?" for character in cell)


def shown(cell: str) -> str:
    """A cell or header quoted for a message: short, on one line, and harmless to a terminal."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def is_number(cell: str) -> bool:
    """Whether a cell is one number, perhaps a percentage."""
    match = _CELL.fullmatch(cell) or _CELL.fullmatch(_plain(cell))
    return match is not None and match[5] in ("", "%")


def floats(cells: list[str]) -> NDArray[np.float64]:
    """The cells that are plain numbers; NaN for the rest, which `number` reads more slowly."""
    values = []
    for cell in cells:
        try:  # Python would read 1_2 as 12, and raising for each comma is slow
            values.append(math.nan if "_" in cell or "," in cell else float(cell))
        except ValueError:
            values.append(math.nan)
    return np.array(values, dtype=np.float64)
