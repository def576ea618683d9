"""Find a table's columns by name, keep track of those in use, and say how to mend a name."""

from typing import Any

from numpy.typing import NDArray

from . import cells, frames, options
from .cells import shown
from .columns import canonical, is_slip_for, name_for, name_in, quantity
from .matching import Column, match
from .spelling import snake_case
from .vocabulary import IDENTIFIERS, OTHER, QUANTITIES, Quantity

FEW_HEADERS = 3  # so few that each is worth offering for a missing column


class NamedColumns:
    """The half of a `Table` that knows which column is which."""

    def __init__(self, columns: Any, source: str | None = None, plain: bool = False) -> None:
        self._used: set[int] = set()  # positions, shared by every view of one table
        if isinstance(columns, NamedColumns):
            columns, source, self._used = columns.columns, source or columns.source, columns._used
        if not hasattr(columns, "items") or getattr(columns, "ndim", 2) != 2:
            raise ValueError(f"Expected a DataFrame or a dict, not a {type(columns).__name__}.")
        self.columns: Any = columns
        self.plain = plain
        self._origin = getattr(columns, "attrs", {})  # as read_table leaves it
        self.source: str = source or self._origin.get("source", "the table")
        self._headers = [cells.text(header) for header in columns]
        self._cells = [frames.as_array(column) for _, column in columns.items()]
        if any(column.shape != (len(self),) for column in self._cells):
            raise ValueError(f"{self.source}: columns must be flat and of one length.")
        self._told = {
            position: name
            for name, header in self._origin.get("columns", {}).items()
            for position in options.positions(self._headers, header)
        }
        self._read_as = [self._told.get(i, header) for i, header in enumerate(self._headers)]
        self._matched = match(self._read_as, self._cells, self._told, plain)
        self.names = list(self._matched)

    def __len__(self) -> int:
        return len(self._cells[0]) if self._cells else 0

    def __contains__(self, name: str) -> bool:
        return self.resolve(name) in self._matched

    def resolve(self, name: str) -> str:
        """The name, in this table, of a name typed in an option: lta may be layer."""
        if name in self._matched:
            return name
        typed = snake_case(name)
        if typed not in self._matched and not self.plain and quantity(canonical(name)) is not OTHER:
            return canonical(name)
        for found, (column, *_) in self._matched.items():
            if typed not in self._matched and snake_case(self._read_as[column.position]) == typed:
                return found
        return typed

    def header(self, name: str) -> str:
        """The header of a column as the user wrote it, or its name if it has none."""
        found = self._find(name)
        return self._headers[found.position] or found.name

    def require(self, *names: str) -> None:
        """Declare these columns to be in use, and raise ValueError naming each that is missing."""
        self._used.update(self._find(name).position for name in names if name in self)
        if missing := [name for name in names if name not in self]:
            raise self._missing(missing)

    def require_all_read(self) -> None:
        """Refuse any typed name or keyword that is not in use. A file may hold what it likes."""
        if not isinstance(self.columns, frames.Given):
            return
        used = [name for name in self.names if self._find(name).position in self._used]
        unread = []
        for name in (name for name in self.names if name not in (*used, *IDENTIFIERS)):
            known = used if self.plain or name in QUANTITIES else [*used, *QUANTITIES]
            meant = [name_for(other, name) for other in known if is_slip_for(name, other)]
            hint = f" (did you mean {meant[0]}?)" if meant else ""
            unread.append(shown(self.header(name)) + hint)
        if unread:
            message = f"{self.source} gives {', '.join(unread)}, which nothing reads."
            raise ValueError(f"{message} What is read: {', '.join(used) or 'nothing'}.")

    def near_miss(self, name: str) -> str | None:
        """The header that looks like a misspelling of the absent column `name`, if any."""
        slips = [] if name in self else self._slips(name)
        return self._headers[slips[0].position] if slips else None

    def _known(self, name: str) -> Quantity:
        return OTHER if self.plain else quantity(name)

    def _find(self, name: str) -> Column:
        if name not in self:
            raise self._missing([name])
        return self._matched[self.resolve(name)][0]

    def _use(self, name: str) -> tuple[NDArray[Any], Column]:
        """The cells of a column that is to be read, if its header leaves no doubt."""
        self.require(name)
        rivals = self._matched[self.resolve(name)]
        headers = [shown(self._headers[found.position]) for found in rivals]
        for header, found in zip(headers, rivals, strict=True):
            if found.fault:
                advice = self._advice([(choice, found) for choice in found.choices])
                raise ValueError(f"{self.source}, column {header}: {found.fault} {advice}")
        if len(rivals) > 1:
            choices = self._options([(self._same_meaning(found), found) for found in rivals])
            advice = f"Remove one, or choose with:{choices}" if choices else "Remove one."
            clash = f"columns {headers[0]} and {headers[1]} both mean {rivals[0].name}"
            raise ValueError(f"{self.source}: {clash}. {advice}")
        return self._cells[rivals[0].position], rivals[0]

    def _same_meaning(self, found: Column) -> str:
        header = self._read_as[found.position]
        if self.plain or canonical(snake_case(header)) == canonical(header):
            return snake_case(header)
        return name_in(found.name, found.unit)

    def _spare(self) -> list[Column]:
        """The columns that mean nothing so far."""
        first = (rivals[0] for rivals in self._matched.values())
        return [c for c in first if c.position not in self._used and self._known(c.name) is OTHER]

    def _slips(self, name: str) -> list[Column]:
        return [found for found in self._spare() if is_slip_for(found.name, self.resolve(name))]

    def _missing(self, names: list[str]) -> ValueError:
        described, choices = [], ""
        for name in names:
            slip, spare = self.near_miss(name), self._spare()
            described.append(f"{name} (did you mean {shown(slip)}?)" if slip else name)
            longer = [found for found in spare if found.name.startswith(f"{name}_")]
            offered = self._slips(name) or longer or (spare if len(spare) <= FEW_HEADERS else [])
            told = [(name if self.plain else name_for(name, c.name), c) for c in offered]
            choices += self._options(told) or options.option(name, "HEADER")
        message = f"{self.source} has no column {', '.join(described)}."
        advice = f"\nIf it is there under another header, say which:{choices}"
        is_file = "sha256" in self._origin
        return ValueError(f"{message}\n{options.listed(self._headers)}{advice if is_file else ''}")

    def _advice(self, choices: list[tuple[str, Column]]) -> str:
        if told := self._options(choices):
            return f"Correct the header, or say what it means with one of:{told}"
        return f"Name it {' or '.join(name for name, _ in choices)}."

    def _options(self, choices: list[tuple[str, Column]]) -> str:
        """A line of `--column` for each way to name a column, if the table is from a file."""
        told = [(name, options.reference(self._headers, c.position)) for name, c in choices]
        return "".join(options.option(*pair) for pair in told) if "sha256" in self._origin else ""
