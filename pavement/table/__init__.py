"""A table read by canonical column names, in canonical units. Needs only NumPy."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells
from .columns import (
    OTHER,
    PASSING,
    Meaning,
    canonical,
    level,
    quantity,
    sieve_mm,
)
from .matching import match, misspells, yes_or_no
from .numeric import CellError, Floats, read_numbers

FILE_ROW = "file_row"  # the name of an index that holds row numbers in a file
PASSING_SLACK = 0.5  # rounding in a sieve analysis gives values such as 100.02


class Table:
    """A read-only view of a DataFrame, a dict of header -> sequence, or another Table."""

    def __init__(self, columns: Any, source: str | None = None) -> None:
        if isinstance(columns, Table):
            columns, source = columns.columns, source or columns.source
        if not hasattr(columns, "items") or getattr(columns, "ndim", 2) != 2:
            raise ValueError(f"Expected a DataFrame or a dict, not a {type(columns).__name__}.")
        self.columns: Any = columns
        origin = getattr(columns, "attrs", {})  # as read_table leaves it
        self.source: str = source or origin.get("source", "the table")
        self.sha256: str = origin.get("sha256", "")
        self._headers = [cells.text(header) for header in columns]
        self._cells = [as_array(column) for _, column in columns.items()]
        if len({column.shape for column in self._cells}) > 1 or any(
            column.ndim != 1 for column in self._cells
        ):
            raise ValueError(f"{self.source}: columns must be flat and of one length.")
        self._matched = match(self._headers, self._distinct)
        self.names = list(self._matched)

    @classmethod
    def typed(cls, pairs: Iterable[str]) -> "Table":
        """One row typed on the command line as name=value pairs."""
        row: dict[str, list[str]] = {}
        for pair in pairs:
            header, equals, value = pair.partition("=")
            if not equals or not header.strip():
                raise ValueError(f"Expected name=value, not {cells.shown(pair)}.")
            if header in row:
                raise ValueError(f"{cells.shown(header)} is given twice.")
            row[header] = [value]
        return cls(row, "the command line")

    def __len__(self) -> int:
        return len(self._cells[0]) if self._cells else 0

    def __contains__(self, name: str) -> bool:
        return self.resolve(name) in self._matched

    def resolve(self, name: str) -> str:
        """The canonical name, in this table, of a name typed in an option: lta may be layer."""
        if name in self._matched:
            return name
        name = canonical(name)
        for found, positions in self._matched.items():
            if name not in self._matched and name == canonical(self._headers[min(positions)]):
                return name if quantity(name) is not OTHER else found
        return name

    def header(self, name: str) -> str:
        """The header of a column as the user wrote it."""
        self.require(name)
        return self._headers[min(self._matched[self.resolve(name)])]

    def row_number(self, i: int) -> int:
        """The row of the file that holds row `i`; counted from 1 where there is no file."""
        index: Any = getattr(self.columns, "index", None)
        return int(index[i] if getattr(index, "name", None) == FILE_ROW else i + 1)

    def where(self, i: int, name: str) -> str:
        """The place of a cell, for a message."""
        return f"{self.source}, row {self.row_number(i)}, column {cells.shown(self.header(name))}"

    def require(self, *names: str) -> None:
        """Raise ValueError naming every one of these columns that is missing."""
        missing = []
        for name in (name for name in names if name not in self):
            alike = get_close_matches(name, [n for n in self._others() if n[0] == name[:1]], 1, 0.7)
            guess = self.near_miss(name) or (alike and self.header(alike[0]))
            missing.append(f"{name} (did you mean {cells.shown(guess)}?)" if guess else name)
        if missing:
            present = ", ".join(map(cells.shown, self._headers[:15])) or "none"
            raise ValueError(
                f"{self.source} has no column {', '.join(missing)}.\n"
                f"Its columns are: {present}{', ...' * (len(self._headers) > 15)}"
            )

    def near_miss(self, name: str) -> str | None:
        """The header that looks like a misspelling of the absent column `name`, if any."""
        headers = [] if name in self else map(self.header, self._others())
        return next((header for header in headers if misspells(header, name)), None)

    def numbers(self, name: str) -> Floats:
        """A column in canonical units, NaN where blank."""
        name = self.resolve(name)
        column, found = self._column(name)
        known = quantity(name)
        # Fine sieves may truly pass under 1%; only the coarsest shows that a table holds fractions.
        if known is PASSING and sieve_mm(name) == max(sieve_mm(n) or 0 for n in self.names):
            known = known._replace(plain=(1.01, np.inf, np.inf))
        try:
            return read_numbers(column, found, known, self.header(name))
        except CellError as error:
            raise self._fault(error.args[0], name, error.args[1]) from None

    def measurements(self, name: str) -> Floats:
        """`numbers`, refusing values that are physically impossible."""
        values, known = self.numbers(name), quantity(self.resolve(name))
        low, high = known.possible
        slack = PASSING_SLACK if known is PASSING else 0
        for i in np.flatnonzero((values < low) | (values > high + slack))[:1]:
            limit = f"below {low:g}" if values[i] < low else f"above {high:g}"
            cause = f"is impossible: it cannot be {limit} {known.unit}".rstrip()
            raise self._fault(i, name, f"{cause}. Correct it or leave it blank.")
        return np.minimum(values, high)

    def categories(self, name: str) -> NDArray[Any]:
        """Canonical levels, "" where blank; a level we do not know comes back as typed."""
        column, found = self._column(name)
        typed = cells.texts(column)
        levels = {}
        for cell in set(typed):
            tidy = cells.tidy(cell)
            levels[cell] = level(found.name, tidy) or tidy
            if found.unit == "yes is long" and (answer := yes_or_no(tidy)):
                levels[cell] = "long" if answer == "yes" else "short"
        return np.array([levels[cell] for cell in typed], dtype=object)

    def labels(self, name: str) -> NDArray[Any]:
        """Identifiers, "" where blank. Those alike but for case or spaces take the first form."""
        typed = cells.texts(self._column(name)[0])
        first: dict[str, str] = {}
        labels = {}
        for cell in dict.fromkeys(typed):
            tidy = cells.tidy(cell)
            labels[cell] = first.setdefault(tidy.casefold().replace(" ", ""), tidy)
        return np.array([labels[cell] for cell in typed], dtype=object)

    def is_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers, so that one typo does not make a category."""
        column, found = self._column(name)
        if column.dtype.kind in "fiu" or found.unit == "grade":
            return True
        filled = {cell: n for cell, n in Counter(cells.texts(column)).items() if cells.tidy(cell)}
        return sum(n if cells.is_number(cell) else -n for cell, n in filled.items()) >= 0

    def extended(self, added: Mapping[str, Any], rows: Any = None) -> Any:
        """Every input column (at `rows`) and then `added`, as a DataFrame or dict like the input.

        An input column that an added one would hide is kept as `input_<header>`.
        """
        hidden = {
            position
            for name in added
            if quantity(name) is not OTHER
            for position in self._matched.get(name, ())
        }
        headers = list(self.columns)
        for position, header in enumerate(self._headers):
            if position in hidden or header in added:
                while header in added or header in headers:
                    header = f"input_{header}"
                headers[position] = header
        if isinstance(self.columns, Mapping):
            kept = (column if rows is None else column[rows] for column in self._cells)
            return dict(zip(headers, kept, strict=True)) | dict(added)
        return _extended_frame(self.columns, headers, added, rows)

    def _others(self) -> list[str]:
        return [name for name in self.names if quantity(name) is OTHER]

    def _distinct(self, position: int) -> set[str]:
        return {cells.tidy(cell) for cell in set(cells.texts(self._cells[position]))} - {""}

    def _column(self, name: str) -> tuple[NDArray[Any], Meaning]:
        self.require(name)
        (position, found), *rivals = self._matched[self.resolve(name)].items()
        header = cells.shown(self._headers[position])
        if rivals:
            raise ValueError(
                f"{self.source}: columns {header} and {cells.shown(self._headers[rivals[0][0]])} "
                f"both mean {found.name}. Remove or rename one."
            )
        if found.fault:
            raise ValueError(f"{self.source}, column {header}: {found.fault}")
        return self._cells[position], found

    def _fault(self, i: Any, name: str, cause: str) -> ValueError:
        cell = cells.shown(cells.text(self._column(name)[0][i]))
        return ValueError(f"{self.where(i, name)}: {cell} {cause}")


def has_named_index(table: Any) -> bool:
    """Whether a DataFrame's index is the user's own identifier, which results must keep."""
    return hasattr(table, "iloc") and any(set(table.index.names) - {None, FILE_ROW})


def as_array(column: Any) -> NDArray[Any]:
    """Numbers as they are, and all else as objects: NumPy would make text of the nan in a list."""
    numeric = getattr(getattr(column, "dtype", None), "kind", "O") in "fiu"
    return np.atleast_1d(np.asarray(column, dtype=None if numeric else object))


def _extended_frame(frame: Any, headers: list[Any], added: Mapping[str, Any], rows: Any) -> Any:
    pandas = sys.modules["pandas"]  # loaded by whoever made the frame
    frame = (frame if rows is None else frame.iloc[rows]).copy(deep=False)
    if rows is not None and not has_named_index(frame):
        frame = frame.reset_index(drop=True)
    # Text stays objects, because pandas' own string type may refuse bytes that were not UTF-8.
    frame.columns = pandas.Index(headers, dtype=object, tupleize_cols=False)
    for name, values in added.items():
        values = np.asarray(values)
        frame[name] = pandas.Series(
            values, frame.index, object if values.dtype.kind in "OU" else None
        )
    return frame
