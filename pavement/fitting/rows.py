"""The complete rows of a table, as the arrays that a model is fitted to and scored on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nn import Array

from ..table import Table
from .folds import codes, equal_group_weights
from .record import fingerprint

MAX_ROWS = 500_000
LEAST_ROWS = 10
LEAST_GROUPS = 3  # one to score on, and two to choose settings with
ROWS_NAMED = 8

Names = Sequence[str] | None


@dataclass
class Rows:
    names: list[str]
    target: str
    x: Array  # (rows, inputs)
    y: Array
    group: Array  # a number for each set of rows that stays on one side of every split
    places: Array  # each row's position in the table
    dropped: list[tuple[str, int]] = field(default_factory=list)  # (why, how many)

    @property
    def groups(self) -> int:
        return len(np.unique(self.group))

    @property
    def weight(self) -> Array:
        """Each group counts once."""
        return equal_group_weights(self.group)

    def take(self, rows: Array | slice) -> Rows:
        x, y, group, places = (a[rows] for a in (self.x, self.y, self.group, self.places))
        return replace(self, x=x, y=y, group=group, places=places)

    def fingerprint(self) -> str:
        return fingerprint([*self.x.T, self.y, self.group])


def complete_rows(
    table: Table, inputs: dict[str, Array], target: str, y: Array, labels: dict[str, Array]
) -> Rows:
    """The rows with no blank, grouped by `labels`; with none, each row is its own group."""
    if len(table) > MAX_ROWS:
        raise ValueError(f"{table.source} has {len(table):,} rows; the limit is {MAX_ROWS:,}")
    blanks = [(name, np.isnan(values)) for name, values in (*inputs.items(), (target, y))]
    blanks += [(name, values == "") for name, values in labels.items()]
    keep, dropped = np.ones(len(table), bool), []
    for name, blank in blanks:
        lost = np.flatnonzero(keep & blank)
        if lost.size:
            listed = ", ".join(str(table.row_number(i)) for i in lost[:ROWS_NAMED])
            more = f" and {lost.size - ROWS_NAMED:,} more" if lost.size > ROWS_NAMED else ""
            dropped.append((f"blank {name} (row {listed}{more})", lost.size))
        keep &= ~blank
    if not keep.any():
        raise ValueError(f"{table.source} has no row with all of its columns.{listing(dropped)}")
    x = np.column_stack(list(inputs.values()))
    full = np.column_stack((x, y))[keep]
    if len(full) > LEAST_ROWS and np.allclose(2 * full[-1], full.sum(axis=0), rtol=1e-4, atol=0):
        row = table.row_number(np.flatnonzero(keep)[-1])
        raise ValueError(f"{table.source}, row {row} is the total of the others. Delete it.")
    order = np.lexsort((y, *x.T))  # so that sorting the table another way changes nothing
    places = order[keep[order]]
    group = codes(*(values[places] for values in labels.values() or [np.arange(len(table))]))
    return Rows(list(inputs), target, x[places], y[places], group, places, dropped)


def listing(dropped: list[tuple[str, int]]) -> str:
    return "".join(f"\n  left out {rows:,}: {why}" for why, rows in dropped)


def require_enough(data: Rows, source: str, groups: int = LEAST_GROUPS) -> None:
    rows = max(LEAST_ROWS, len(data.names) + 2)
    if len(data.y) < rows:
        lost = listing(data.dropped)
        raise ValueError(f"{source} has {len(data.y)} complete rows; training needs {rows}.{lost}")
    if np.ptp(data.y) == 0:
        raise ValueError(f"{data.target} is constant in {source}, so there is nothing to learn")
    for name, column in zip(data.names, data.x.T, strict=True):
        if np.ptp(column) == 0:
            raise ValueError(
                f"{name} is constant ({column[0]:g}) in {source}, so its effect cannot be "
                "learnt. Leave it out with --inputs."
            )
    if data.groups < groups:
        raise ValueError(
            f"{source} has {data.groups} site(s) or group(s) of rows, and scoring on unseen ones "
            f"needs {groups}. Add some, or name a finer column with --group."
        )


def as_list(names: Names) -> list[str]:
    """The columns that an option lists. A lone name is a list of one."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def resolved(table: Table, names: Names) -> list[str]:
    """The table's own names for the columns that an option lists."""
    listed = as_list(names)
    found = [table.resolve(name) for name in listed]
    if len(set(found)) < len(found):
        raise ValueError(f"a column is named twice in {', '.join(listed)}")
    return found


def require_inputs(names: Sequence[str], inputs: Sequence[str], option: str) -> None:
    for name in names:
        if name not in inputs:
            raise ValueError(f"{option} {name} is not one of the inputs: {', '.join(inputs)}")
