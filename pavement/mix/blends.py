"""The gradations that a search may try: any curve, or the blends of a plant's stockpiles.

Each has variables of its own, shaped (..., variables), and the same three methods.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from nn import Array

from ..table import Table
from ..table.cells import shown
from ..table.columns import sieve_mm
from .requests import is_label
from .schema import Columns, Schema, named

MAX_STOCKPILES = 20
NO_DIFFERENCE = 0.01  # of the greatest between piles: a smaller one is no reason to prefer a pile


@dataclass
class Curves:
    """The variables are the percent passing each sieve, which stays between `low` and `high`."""

    sieves: list[str]
    low: Array
    high: Array

    def near(self, passing: Array) -> Array:
        return passing

    def allowed(self, passing: Array) -> Array:
        return np.minimum.accumulate(passing.clip(self.low, self.high), axis=-1)

    def columns(self, passing: Array) -> Columns:
        return named(self.sieves, self.allowed(passing.round(1)))


@dataclass
class Stockpiles:
    """The variables are each pile's percent of the aggregate, between `low` and `high`."""

    sieves: list[str]
    names: list[str]
    passing: Array  # (piles, sieves)
    low: Array  # (piles,)
    high: Array

    def near(self, passing: Array) -> Array:
        """The shares, adding up to 100, whose blend is nearest to a curve (least squares)."""
        even = self.passing.mean(axis=0)
        change = (passing - even) @ np.linalg.pinv(self.passing - even, NO_DIFFERENCE)
        return 100 * (1 / len(self.names) + change)

    def allowed(self, shares: Array) -> Array:
        """Within their limits, with what is over or under 100 spread by the room that each has."""
        shares = shares.clip(self.low, self.high)
        lacking = 100 - shares.sum(axis=-1, keepdims=True)
        room = np.where(lacking > 0, self.high - shares, shares - self.low)
        return shares + lacking * room / np.maximum(room.sum(axis=-1, keepdims=True), 1e-9)

    def columns(self, shares: Array) -> Columns:
        # Rounding the running total keeps the sum, and moves no share past a whole number.
        whole = np.diff(np.floor(shares.cumsum(axis=-1).round(6) + 0.5), prepend=0)
        blend = named(self.sieves, (whole @ self.passing / 100).round(9))
        return named([f"share_{name}" for name in self.names], whole) | blend


def read_stockpiles(piles: Any, schema: Schema) -> Stockpiles:
    """From a table of `stockpile`, its sieves and, optionally, its `min` and `max` share."""
    table = Table(piles)
    if not schema.sieves:
        raise ValueError("This model was trained without sieves, so it cannot blend stockpiles.")
    if not 1 <= len(table) <= MAX_STOCKPILES:
        raise ValueError(f"Give 1 to {MAX_STOCKPILES} stockpiles, not {len(table):,}.")
    table.require("stockpile", *schema.sieves)
    for name in table.names:
        if name not in ("stockpile", "min", "max") and not (sieve_mm(name) or is_label(name)):
            raise ValueError(
                f"{table.source}: a blend takes no account of {shown(table.header(name))}. "
                "Remove it, or end its header in 'note' if it is only a label."
            )
    names = table.labels("stockpile").tolist()
    sieves = {sieve: table.measurements(sieve) for sieve in schema.sieves}
    schema.complete_gradation(sieves)
    passing = schema.encode(sieves, schema.sieves)
    low, high = (
        np.nan_to_num(table.numbers(end), nan=usual) if end in table else np.full(len(table), usual)
        for end, usual in (("min", 0.0), ("max", 100.0))
    )
    outside = (low < 0) | (high > 100)
    low, high = np.ceil(low), np.floor(high)
    for rows, fault in (
        ([not name or names.count(name) > 1 for name in names], "needs a name of its own"),
        (np.isnan(passing).any(axis=1), "has a blank sieve"),
        (schema.rises(sieves), "passes more on a finer sieve than on a coarser one"),
        (outside | (low > high), "needs a whole percent from 0 to 100 between its min and max"),
    ):
        for row in np.flatnonzero(rows):
            raise ValueError(f"{table.where(int(row), 'stockpile')}: {shown(names[row])} {fault}.")
    if not low.sum() <= 100 <= high.sum():
        total = f"{low.sum():g}% to {high.sum():g}%"
        raise ValueError(f"{table.source}: the shares must add up to 100%, and allow {total}.")
    return Stockpiles(schema.sieves, names, np.minimum.accumulate(passing, axis=1), low, high)
