"""Whether 218,056 or 218.056 holds thousands or decimals."""

import re
from collections.abc import Iterable

from . import cells

THREE_DIGITS = re.compile(r"[.,](?<=\d.)(?<!\d{4}.)\d{3}(?![\d.,])")  # any cell in doubt has this


def in_doubt(typed: list[str]) -> list[str]:
    """The distinct cells that either decimal mark reads."""
    if not THREE_DIGITS.search("\n".join(typed)):
        return []
    suspects = filter(THREE_DIGITS.search, dict.fromkeys(typed))
    return [cell for cell in suspects if cells.number(cell, ".") and cells.number(cell, ",")]


def shown_by(typed: list[str]) -> set[str]:
    """The decimal marks that cells such as 6,5 and 1,218,056 show."""
    text, shown = "\n".join(typed), set()
    for mark, other in ".,", ",.":
        # Without the mark itself, only a second thousands mark can show it.
        may_show = mark in text or re.search(rf"[{other}]\d+[{other}]", text)
        if may_show and any(cells.number(c, mark) and not cells.number(c, other) for c in typed):
            shown.add(mark)
    return shown


def settle(
    doubted: list[str], own: set[str], beside: Iterable[str], separator: str, is_count: bool
) -> str | None:
    """The decimal mark: the column's `own`, else that of the cells beside it, else the file's."""
    written = set("".join(doubted)) & {".", ","}
    # Only where commas separate nothing may they well be the decimal mark.
    usual = {"."} if separator == "," else set()
    marks = own or shown_by(list(beside)) or usual
    if len(marks) != 1:
        return None
    if marks == usual:
        is_unlikely = False
    elif is_count:  # three decimals on a count need the word of its own column, and none against
        is_unlikely = marks <= written and not (own and shown_by(list(beside)) <= own)
    else:  # a point for thousands, in a file that is apt to use it for decimals
        is_unlikely = bool(usual & written)
    return None if is_unlikely else min(marks)
