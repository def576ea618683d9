"""Cells as people type them: blanks, grouped digits, decimal commas, units, binder grades."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", "nat", "-", "--", "–", "—"}
# \udca0 and \udcb0 are the non-breaking space and the degree sign of a Windows code page.
PLAIN = str.maketrans("−–‑’\udca0\udcb0", "---' °")
UNIT = r'[A-Za-z%°"]*'
DIGITS = {  # by decimal mark: 1,218,056.5 (or 12,18,056.5), and 1.218.056,5
    ".": r"[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+)(?:\.\d*)?"
    r"|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?",
    ",": r"[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ ']\d{3})+)(?:,\d+)?|\d+(?:,\d+)?(?:[eE][-+]?\d+)?",
}
NUMBER = {mark: re.compile(rf"([-+]?(?:{digits})) ?({UNIT})") for mark, digits in DIGITS.items()}
AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
GRADE = re.compile(r"(?:\D*PG[ -]?)?(\d\d(?:\.\d)?) ?[SHVE]? ?- ?(\d\d?(?:\.\d)?)\D*", re.I)


def texts(column: NDArray[Any]) -> list[str]:
    return [cell if type(cell) is str else text(cell) for cell in column.flat]


def text(cell: object) -> str:
    """Any cell as text; a missing value is "" and 124.0 is "124"."""
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return "" if cell is None or type(cell).__name__ in ("NAType", "NaTType") else str(cell)


def tidy(cell: str) -> str:
    """One space between words and none around them; "" for any way of writing a blank."""
    cell = " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())
    return "" if cell.lower() in BLANKS else cell


def number(cell: str, marks: str = ".,") -> tuple[float, str] | None:
    """The value and the unit after it, by the first decimal mark that fits. A blank is NaN."""
    if marks[0] == "." and "_" not in cell:  # Python would read 1_2 as 12
        try:
            return float(cell), ""
        except ValueError:
            pass
    return _local_number(cell, marks)


@lru_cache(2**16)  # most columns repeat their values
def _local_number(cell: str, marks: str) -> tuple[float, str] | None:
    cell = tidy(cell.translate(PLAIN))
    for mark in marks:
        if match := NUMBER[mark].fullmatch(cell):
            return float(match[1].translate(AS_PYTHON[mark])), match[2]
    return None if cell else (math.nan, "")


def unit_of(cell: str) -> str | None:
    """What follows the number in a cell, perhaps nothing. None if it holds no number."""
    found = number(cell)
    return found[1] if found and math.isfinite(found[0]) else None


def is_number(cell: str) -> bool:
    """Whether a cell is one number, perhaps a percentage."""
    return unit_of(cell) in ("", "%")


def grade(cell: str) -> tuple[float, float] | None:
    """(64, -22) for "PG 64-22". None for anything else, such as the penetration range 60-70."""
    match = GRADE.fullmatch(tidy(cell.translate(PLAIN)))
    if match and float(match[1]) >= float(match[2]):
        return float(match[1]), -float(match[2])
    return None


def grade_class(cell: str) -> str:
    """What a grade says besides its temperatures: E for "PG 64E-22", and S if nothing."""
    return " ".join(re.findall(r"[A-Z+]+", cell.upper().replace("PG", " "))) or "S"


def printable(cell: str) -> str:
    """With a question mark for each control character or stray byte."""
    return "".join(character if character.isprintable() else "?" for character in cell)


def shown(cell: str) -> str:
    """A cell or header quoted for a message: short, on one line, and harmless to a terminal."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")
