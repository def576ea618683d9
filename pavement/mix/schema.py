"""Which columns a mix model uses, the values that it has seen, and how they become numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nn import Array

from ..table import PASSING_SLACK, Table
from ..table.cells import shown
from ..table.notes import Notes

Columns = dict[str, Array]  # by canonical name; the arrays broadcast against each other

KNOWN = (
    "mix_type", "nmas", "layer", "gyrations", "pg_high", "pg_low", "polymer",
    "abr", "rap", "ras", "air_voids", "vma", "passes",
)  # fmt: skip
TARGETS = {"fi": 1, "rut_mm": -1}
VOIDS = ("air_voids", "vma")
UNHEEDED = "Unheeded"  # flags a row that gives a target which the model does not have
RECYCLED = ("abr", "rap", "ras")
DESIGN_VOIDS = (
    "air_voids and vma are those of the test specimens (about 7% voids), not design values "
    "at 4%: give the specimens' values, or leave both out"
)


@dataclass
class Schema:
    known: list[str]
    targets: dict[str, int]  # +1 for "at least", -1 for "at most"
    sieves: list[str]  # coarsest first
    levels: dict[str, list[str]]  # of the knowns that are categories
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # of every other column

    @property
    def designed(self) -> list[str]:
        return ["binder", *self.sieves]

    @property
    def voids(self) -> list[str]:
        """The knowns that follow from the mix, and that a request may leave out."""
        return [name for name in VOIDS if name in self.known]

    @property
    def chosen(self) -> list[str]:
        """The other knowns: what the contract or the designer has settled."""
        return [name for name in self.known if name not in VOIDS]

    def encode(self, columns: Columns, names: Iterable[str]) -> Array:
        """The columns side by side, shaped (..., features), with categories one-hot."""
        features: list[Array] = []
        for name in names:
            if name in self.levels:
                features += [columns[name] == level for level in self.levels[name]]
            else:
                features.append(columns[name])
        return side_by_side(features)

    def encoded_names(self, names: Iterable[str]) -> list[str]:
        return [
            f"{name}_{level}" if level else name
            for name in names
            for level in self.levels.get(name, [""])
        ]

    def read(self, table: Table, names: Sequence[str]) -> tuple[Columns, Notes]:
        """Columns of requests or mixes, and a note of any that had to be assumed."""
        columns, notes = {}, Notes(len(table))
        assumed = {n: self._only_value(n) for n in names if n not in table and n in self.known}
        table.require(*(n for n in names if assumed.get(n) is None or table.near_miss(n)))
        for name in names:
            if name in assumed:
                columns[name] = np.full(len(table), assumed[name])
                if name not in VOIDS:
                    notes.add(np.arange(len(table)), f"{name} is taken as in all the training data")
            elif name in self.levels:
                columns[name] = self.as_levels(name, table.categories(name))
            else:
                columns[name] = table.numbers(name)
        columns[UNHEEDED] = np.zeros(len(table), bool)
        for name in (*KNOWN, *TARGETS, "binder"):
            if name in table and name not in (*names, *self.targets):
                given = table.labels(name) != ""
                why = "it is designed" if name == "binder" else "the model was not trained on it"
                notes.add(given, f"the given {name} is not used: {why}")
                columns[UNHEEDED] |= given & (name in TARGETS)
        if "aging" in table:
            columns["aging"] = table.categories("aging")
        return columns, notes

    def lacks_voids(self, columns: Columns, rows: int) -> Array:
        return np.broadcast_to(np.isnan(self.encode(columns, self.voids)).any(axis=-1), rows)

    def as_levels(self, name: str, texts: Array) -> Array:
        spelling = {level.casefold().replace(" ", ""): level for level in self.levels[name]}
        return np.array([spelling.get(t.casefold().replace(" ", ""), t) for t in texts], object)

    def complete_gradation(self, columns: Columns) -> None:
        """Write 100 for a rounded 100.02, and for a blank above a sieve that everything passes."""
        finer = np.array(0.0)
        for passing in (columns[sieve] for sieve in reversed(self.sieves)):
            rounded = (passing > 100) & (passing <= 100 + PASSING_SLACK)
            passing[rounded | (np.isnan(passing) & (finer == 100))] = 100
            finer = passing

    def _only_value(self, name: str) -> str | float | None:
        values: set[str | float] = set(self.levels.get(name) or self.ranges[name])
        return np.nan if name in VOIDS else values.pop() if len(values) == 1 else None

    def faults(self, columns: Columns, names: Iterable[str], rows: int) -> Notes:
        """For each row, the columns that are blank or lie outside the training data."""
        faults = Notes(rows)
        for name in names:
            values = columns[name]
            if name in self.levels:
                faults.add(values == "", f"{name} is blank")
                for row in np.flatnonzero(~np.isin(values, ["", *self.levels[name]])):
                    levels = ", ".join(self.levels[name])
                    faults.add(row, f"{name} {shown(values[row])} is not in the data ({levels})")
                continue
            if name not in VOIDS:
                faults.add(np.isnan(values), f"{name} is blank")
            low, high = self.ranges[name]
            for row in np.flatnonzero((values < low - 1e-9) | (values > high + 1e-9)):
                where = f"outside the training range, {low:g} to {high:g}"
                faults.add(row, f"{name} {values[row]:g} is {where}")
        return faults


def side_by_side(features: Sequence[Array]) -> Array:
    if not features:
        return np.empty((1, 0))
    return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float64)


def named(names: Sequence[str], matrix: Array) -> Columns:
    """The reverse of `side_by_side`."""
    return {name: matrix[..., index] for index, name in enumerate(names)}


def take(columns: Columns, rows: Array) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
