"""A plant's stockpiles, and the blend of them that comes nearest to a curve."""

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
from .spec import read_ends

MAX_STOCKPILES = 20
PROPERTIES = ("cost", "price", "gsb", "gsa", "absorption")  # of a pile: they ask for nothing
NO_DIFFERENCE = 0.01  # of the greatest between piles: a smaller one is no reason to prefer a pile
REFITS = 4  # of the shares to a curve, each making up for what their limits took from the last


@dataclass
class Stockpiles:
    sieves: list[str]
    names: list[str]
    passing: Array  # (piles, sieves)
    low: Array  # (piles,): percent of the aggregate
    high: Array

    def blend(self, curve: Array) -> Columns:
        """The whole shares whose blend is near a curve (..., sieves), and what they pass."""
        inverse = np.linalg.pinv(self.passing - self.passing.mean(axis=0), NO_DIFFERENCE)
        shares = np.full(len(self.names), 100 / len(self.names))
        for _ in range(REFITS):
            shares = self.allowed(shares + (100 * curve - shares @ self.passing) @ inverse)
        # Rounding the running total keeps the sum, and moves no share past a whole number.
        whole = np.diff(np.floor(shares.cumsum(axis=-1).round(6) + 0.5), prepend=0)
        blend = named(self.sieves, (whole @ self.passing / 100).round(9))
        return named([f"share_{name}" for name in self.names], whole) | blend

    def allowed(self, shares: Array) -> Array:
        """Within their limits, with what is over or under 100 spread by the room that each has."""
        shares = shares.clip(self.low, self.high)
        lacking = 100 - shares.sum(axis=-1, keepdims=True)
        room = np.where(lacking > 0, self.high - shares, shares - self.low)
        return shares + lacking * room / np.maximum(room.sum(axis=-1, keepdims=True), 1e-9)


def read_stockpiles(piles: Any, schema: Schema) -> Stockpiles:
    """From a table of `stockpile`, its sieves and, optionally, its `min` and `max` share."""
    table = Table(piles)
    if not schema.sieves:
        raise ValueError("This model was trained without sieves, so it cannot blend stockpiles.")
    if not 1 <= len(table) <= MAX_STOCKPILES:
        raise ValueError(f"Give 1 to {MAX_STOCKPILES} stockpiles, not {len(table):,}.")
    others = [n for n in table.names if sieve_mm(n) or is_label(n) or n.startswith(PROPERTIES)]
    form = "Each pile is a row, under the headers stockpile, its sieves, min and max"
    low, high = read_ends(table, form, ["stockpile", *others])
    table.require("stockpile", *schema.sieves)
    names = table.labels("stockpile").tolist()
    sieves = {sieve: table.measurements(sieve) for sieve in schema.sieves}
    schema.complete_gradation(sieves)
    passing = schema.encode(sieves, schema.sieves)
    low, high = np.ceil(np.nan_to_num(low, neginf=0)), np.floor(np.nan_to_num(high, posinf=100))
    for rows, fault in (
        ([not name or names.count(name) > 1 for name in names], "needs a name of its own"),
        (np.isnan(passing).any(axis=1), "has a blank sieve"),
        (schema.rises(sieves), "passes more on a finer sieve than on a coarser one"),
        ((low < 0) | (low > high) | (high > 100), "needs a whole percent within its min and max"),
    ):
        for row in np.flatnonzero(rows):
            raise ValueError(f"{table.where(int(row), 'stockpile')}: {shown(names[row])} {fault}.")
    if not low.sum() <= 100 <= high.sum():
        total = f"{low.sum():g}% to {high.sum():g}%"
        raise ValueError(f"{table.source}: the shares must add up to 100%, and allow {total}.")
    return Stockpiles(schema.sieves, names, np.minimum.accumulate(passing, axis=1), low, high)
