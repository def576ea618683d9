"""Which columns a mix model uses, the values that it has seen, and how they become numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nn import Array

from ..table import PASSING_SLACK

Columns = dict[str, Array]  # by canonical name; the arrays broadcast against each other

FAMILY = ("mix_type", "nmas")
RECYCLED = ("abr", "rap", "ras")
VOIDS = ("air_voids", "vma")
KNOWN = (*FAMILY, "layer", "gyrations", "pg_high", "pg_low", "polymer", *RECYCLED, *VOIDS, "passes")
TARGETS = {"fi": 1, "ct_index": 1, "rut_mm": -1}


@dataclass
class Schema:
    known: list[str]
    targets: dict[str, int]  # +1 for "at least", -1 for "at most"
    sieves: list[str]  # coarsest first
    levels: dict[str, list[str]]  # of the knowns that are categories
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # of every other column
    sources: list[str] = field(default_factory=list)  # the knowns that say where a mix came from
    labels: dict[str, list[str]] = field(default_factory=dict)  # values seen to add nothing

    @property
    def designed(self) -> list[str]:
        return ["binder", *self.sieves]

    @property
    def inputs(self) -> list[str]:
        """A complete mix."""
        return [*self.known, *self.designed]

    @property
    def voids(self) -> list[str]:
        """The knowns that follow from the mix, and that a request may leave out."""
        return [name for name in VOIDS if name in self.known]

    @property
    def chosen(self) -> list[str]:
        """The other knowns: what the contract or the designer has settled."""
        return [name for name in self.known if name not in VOIDS]

    def encode(self, columns: Columns, names: Iterable[str]) -> Array:
        """The columns side by side, shaped (..., features), with categories one-hot.

        A source that is blank or new is an equal part of each source in the data.
        """
        features: list[Array] = []
        for name in names:
            if levels := self.levels.get(name):
                share = self.is_new(columns, name) / len(levels)
                features += [(columns[name] == level) + share for level in levels]
            else:
                features.append(columns[name])
        if not features:
            return np.empty((*next(iter(columns.values())).shape, 0))
        return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float64)

    def encoded_names(self, names: Iterable[str]) -> list[str]:
        return [
            f"{name}_{level}" if level else name
            for name in names
            for level in self.levels.get(name, [""])
        ]

    def is_new(self, columns: Columns, name: str) -> Array:
        return ~np.isin(columns[name], self.levels[name])

    def complete_gradation(self, columns: Columns) -> None:
        """Write 100 for a rounded 100.02, and for a blank above a sieve that everything passes."""
        finer = np.array(0.0)
        for passing in (columns[sieve] for sieve in reversed(self.sieves)):
            rounded = (passing > 100) & (passing <= 100 + PASSING_SLACK)
            passing[rounded | (np.isnan(passing) & (finer == 100))] = 100
            finer = passing

    def rises(self, columns: Columns) -> Array:
        """Whether more passes some sieve than passes the next coarser one."""
        return np.diff(self.encode(columns, self.sieves)).max(axis=-1, initial=0) > PASSING_SLACK


def named(names: Sequence[str], matrix: Array) -> Columns:
    """The columns of a matrix, by name."""
    return {name: matrix[..., index] for index, name in enumerate(names)}


def take(columns: Columns, rows: Array) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
