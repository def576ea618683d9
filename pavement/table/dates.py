"""Dates as decimal years."""

import calendar
import re
from contextlib import suppress
from datetime import datetime
from math import nan

import numpy as np

from . import cells
from .numeric import CellError, Floats

YEAR = re.compile(r"(19|20|21)\d\d(\.\d+)?")
TIME = re.compile(r"[T ]\d{1,2}:\d\d.*")
CLEAR = ("%Y %m %d", "%Y %m", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y")
ORDERS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")


def read_years(typed: list[str]) -> Floats:
    """2021-07-02 is 2021.5, and a blank is NaN. Day and month need one order that fits all."""
    years: dict[str, float] = {}
    unclear: dict[str, dict[str, float]] = {}
    orders = set(ORDERS)
    for cell in dict.fromkeys(typed):
        text = cells.tidy(cell)
        if not text or YEAR.fullmatch(text):
            years[cell] = float(text or nan)
        elif found := _readings(text, CLEAR):
            years[cell] = found.popitem()[1]
        else:
            unclear[cell] = _readings(text, ORDERS)
            orders &= unclear[cell].keys()
            if not orders:
                cause = "is not a date like the others. Write it as 2024-01-31, or as a year."
                raise CellError(typed.index(cell), cause)
    for cell, found in unclear.items():
        years[cell], *others = {found[order] for order in orders}
        if others:
            cause = "may have the day or the month first. Write dates as 2024-01-31."
            raise CellError(typed.index(cell), cause)
    return np.array([years[cell] for cell in typed], np.float64)


def _readings(text: str, forms: tuple[str, ...]) -> dict[str, float]:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", TIME.sub("", text))
    text, found = re.sub(r"[-/., ]+", " ", text), {}
    for form in forms:
        with suppress(ValueError):
            date = datetime.strptime(text, form)
            days = 366 if calendar.isleap(date.year) else 365
            found[form] = date.year + (date.timetuple().tm_yday - 1) / days
    return found
