"""A table's columns as numbers, dates, categories and labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells, frames, options
from .cells import shown
from .columns import canonical, level, sieve_mm
from .dates import read_years
from .matching import Column
from .names import NamedColumns
from .numeric import CellError, Floats, read_numbers
from .spelling import snake_case
from .vocabulary import LABELS, OTHER, PASSING, TRAFFIC, USUAL_UNITS

PASSING_SLACK = 0.5  # rounding in a sieve analysis gives values such as 100.02


class Table(NamedColumns):
    """A read-only view of a DataFrame, a dict of header -> sequence, or another Table.

    A `plain` table has no vocabulary: names are its headers in snake_case, in their own units.
    """

    @classmethod
    def typed(
        cls, pairs: Iterable[str], plain: bool = False, columns: Mapping[str, str] | None = None
    ) -> "Table":
        """One row typed on the command line as name=value pairs."""
        row = {name: [value] for name, value in options.pairs(pairs).items()}
        options.require_headers(list(row), columns or {}, "the command line")
        return cls(frames.Given(row, columns=columns or {}), "the command line", plain)

    @classmethod
    def keywords(cls, values: Mapping[str, Any], plain: bool = False) -> "Table":
        """The keywords of a call, broadcast to one `shape` and flattened."""
        shapes = {name: np.shape(value) for name, value in values.items()}
        try:
            shape = np.broadcast_shapes(*shapes.values())
        except ValueError:
            raise ValueError(f"The shapes of the inputs do not fit together: {shapes}.") from None
        arrays = np.broadcast_arrays(*map(frames.as_array, values.values()))
        flat = dict(zip(values, map(np.ravel, arrays), strict=True))
        return cls(frames.Given(flat, shape=shape), "the call", plain)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the keywords before they were flattened; else (rows,)."""
        return tuple(self._origin.get("shape", (len(self),)))

    @property
    def sha256(self) -> str:
        """That of the file, while the table is just what was read from it; else ""."""
        read = self._origin.get("digest")
        is_whole = read and read == frames.digest(self._headers, self._cells)
        return self._origin["sha256"] if is_whole else ""

    def row_number(self, i: int) -> int:
        """The row of the file that holds row `i`; counted from 1 where there is no file."""
        index: Any = getattr(self.columns, "index", None)
        return int(index[i] if getattr(index, "name", None) == frames.FILE_ROW else i + 1)

    def where(self, i: int, name: str) -> str:
        """The place of a cell, for a message."""
        return f"{self.source}, row {self.row_number(i)}, column {shown(self.header(name))}"

    def numbers(self, name: str) -> Floats:
        """A column in canonical units, NaN where blank."""
        column, found = self._column(name)
        name, origin = found.name, self._origin
        usual = {} if self.plain else USUAL_UNITS.get(name, {})
        if name in TRAFFIC and snake_case(self._read_as[found.position]) == name:
            usual = {}
        # Fine sieves may truly pass under 1%; only the coarsest shows that a table holds fractions.
        if not self.plain and sieve_mm(name) == max(sieve_mm(n) or 0 for n in self.names):
            usual = {"pct": (1.01, np.inf)}
        known = self._known(name)
        separator, format_units = origin.get("separator", ","), origin.get("format_units", ())
        with self._naming_cells(found):
            return read_numbers(
                column, found, known, usual, self._in_use(), separator, format_units
            )

    def measurements(self, name: str) -> Floats:
        """`numbers`, refusing values that are physically impossible."""
        values, found = self.numbers(name), self._find(name)
        known = self._known(found.name)
        low, high = known.possible
        slack = PASSING_SLACK if known is PASSING else 0
        with self._naming_cells(found):
            for i in np.flatnonzero((values < low) | (values > high + slack)):
                limit = f"below {low:g}" if values[i] < low else f"above {high:g}"
                cause = f"is impossible: it cannot be {limit} {known.unit}".rstrip()
                raise CellError(i, f"{cause}. Correct it or leave it blank.")
        return np.minimum(values, high)

    def years(self, name: str) -> Floats:
        """A column of dates as decimal years, NaN where blank."""
        column, found = self._column(name)
        with self._naming_cells(found):
            return read_years(cells.texts(column))

    def categories(self, name: str) -> NDArray[Any]:
        """Canonical levels, "" where blank; a level we do not know comes back as typed."""
        column, found = self._column(name)
        typed, levels = cells.texts(column), {}
        for cell in set(typed):
            tidy = cells.tidy(cell)
            levels[cell] = tidy if self.plain else level(found.name, tidy) or tidy
            if found.unit == "grade" and tidy:
                levels[cell] = cells.grade_class(tidy)
            if found.unit == "yes is long" and (answer := level("polymer", tidy)):
                levels[cell] = "long" if answer == "yes" else "short"
        return np.array([levels[cell] for cell in typed], dtype=object)

    def labels(self, name: str) -> NDArray[Any]:
        """Identifiers, "" where blank. Those alike but for case or spaces take the first form."""
        typed, labels = cells.texts(self._column(name)[0]), {}
        first: dict[str, str] = {}
        for cell in dict.fromkeys(typed):
            tidy = cells.tidy(cell)
            labels[cell] = first.setdefault(tidy.casefold().replace(" ", ""), tidy)
        return np.array([labels[cell] for cell in typed], dtype=object)

    def is_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers, so that one typo does not make a category."""
        found = self._find(name)
        column = self._cells[found.position]
        if column.dtype.kind in "fiu" or found.unit == "grade":
            return True
        units = ("", "%", *self._origin.get("format_units", ()))
        balance = 0
        for cell, count in Counter(cells.texts(column)).items():
            if cells.tidy(cell):
                is_number = cells.unit_of(cell) in units or cell.startswith("=")
                balance += count if is_number else -count
        return balance >= 0

    def extended(self, added: Mapping[str, Any], rows: Any = None) -> Any:
        """Every input column (at `rows`) and then `added`, as a DataFrame or dict like the input.

        An input column that an added one would hide is kept as `input_<header>`.
        """
        known = [name for name in added if self._known(name) is not OTHER]
        hidden = {found.position for name in known for found in self._matched.get(name, ())}
        headers = list(self.columns)
        for position, header in enumerate(self._headers):
            if position in hidden or header in added or canonical(header) in known:
                while header in added or header in headers:
                    header = f"input_{header}"
                headers[position] = header
        result = frames.extended(self.columns, headers, added, rows)
        if self._told and hasattr(result, "attrs"):
            result.attrs["columns"] = {
                name: options.reference(list(result), position)
                for position, name in self._told.items()
                if position not in hidden
            }
        return result

    def _in_use(self) -> Iterator[str]:
        """The cells that may settle a decimal mark."""
        for name, (found, *_) in self._matched.items():
            column = self._cells[found.position]
            is_text = column.dtype == object and name not in (*LABELS, "survey_date")
            if found.position in self._used and is_text and self.is_numeric(name):
                yield from cells.texts(column)

    def _column(self, name: str) -> tuple[NDArray[Any], Column]:
        column, found = self._use(name)
        for i, cell in enumerate(cells.texts(column) if self._origin.get("uncomputed") else ()):
            if cell.startswith("="):
                raise ValueError(
                    f"{self.where(i, name)}: the formula {shown(cell)} has no saved result, or the "
                    "workbook asks to be recalculated. Open it in Excel, or in LibreOffice and "
                    "press Ctrl+Shift+F9, then save it."
                )
        return column, found

    @contextmanager
    def _naming_cells(self, found: Column) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            row, cause, *names = error.args
            cell = shown(cells.text(self._cells[found.position][row]))
            if names:
                cause += " " + self._advice([(name, found) for name in names])
            raise ValueError(f"{self.where(row, found.name)}: {cell} {cause}") from None
