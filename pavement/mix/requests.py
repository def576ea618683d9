"""Reading requests and complete mixes, so that nothing in them is ignored. Needs only NumPy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..fitting.ranges import note_range
from ..table import Table
from ..table.cells import shown, text
from ..table.columns import OTHER, quantity, words
from ..table.notes import Notes
from .lab import at_source, grade_classes, is_aged, read_levels
from .region import Region
from .schema import FAMILY, RECYCLED, VOIDS, Columns, Schema

# A header is a label if it has only these words, or ends in one of the next.
BOOKKEEPING = (
    "id no number name code ref reference label tag title status priority due year "
    "request requested req by job project contract order po tons tonnes tonnage case item row mix "
    "sample specimen design alternative customer client engineer technician county district road "
    "route section column unnamed input"
)
REMARKS = "note notes remark remarks comment comments description date"
# The least and most abr that 1% of each can bring: RAP is 2.5% to 7% binder, RAS 10% to 35%,
# and a mix 4% to 8%.
REPLACES = {"rap": (2.5 / 8, 7 / 4), "ras": (10 / 8, 35 / 4)}


def read(schema: Schema, table: Table, names: Sequence[str]) -> tuple[Columns, Notes]:
    """These columns of the table, and a note of any that had to be assumed."""
    columns, notes = {}, Notes(len(table))
    assumed = {n: _default(schema, n) for n in names if n not in table and n in schema.known}
    table.require(*(n for n in names if assumed.get(n) is None or table.near_miss(n)))
    for name in names:
        if name in assumed:
            columns[name] = np.full(len(table), assumed[name])
            if name not in (*VOIDS, *schema.sources):
                notes.add(np.arange(len(table)), f"{name} is taken as in all the training data")
        elif name in schema.levels:
            columns[name] = read_levels(table, name, schema.levels[name])
        else:
            columns[name] = table.numbers(name)
    if "binder" in names:
        schema.complete_gradation(columns)
    return {"aging": is_aged(table), "pg_class": grade_classes(table)} | columns, notes


def _default(schema: Schema, name: str) -> str | float | None:
    """The value of a known that is left out; None if it may not be."""
    if name in (*VOIDS, *schema.sources):
        return np.nan if name in VOIDS else ""
    values: set[str | float] = set(schema.levels.get(name) or schema.ranges[name])
    return values.pop() if len(values) == 1 else None


def is_remark(name: str) -> bool:
    return name.rstrip("_0123456789").rpartition("_")[2] in REMARKS.split()


def is_label(name: str) -> bool:
    """Whether a header says that its column is only bookkeeping, as "TSR request" does not."""
    return is_remark(name) or all(w in BOOKKEEPING.split() or w.isdecimal() for w in words(name))


def unheeded(
    schema: Schema, table: Table, read: Columns, ours: Sequence[str], doubts: Notes
) -> None:
    """Doubt each row that fills another column, but for labels and values seen to add nothing."""
    others = [n for n in table.names if n not in (*read, *ours) and not is_label(n)]
    # A typed name is refused only if it means nothing at all, since it is then likely a slip.
    strange = [name for name in others if quantity(name) is OTHER and name not in schema.labels]
    table.require(*(name for name in table.names if name not in strange))
    table.require_all_read()
    for name in others:
        remedy = "train with it as a known or a test, or end its header in 'note' if it is a label"
        if name in schema.labels:
            remedy = "no training mix of this source had this value, so train on some that do"
        if name in schema.designed:
            remedy = "it is designed, so put its limits in the spec"
        values = table.categories(name)
        idle = np.isin(at_source(schema, read, values), schema.labels.get(name, []))
        rows = ~idle & ~np.isin(values, ["", "synthetic"])
        doubts.add(rows, f"the model does not check {shown(table.header(name))}: {remedy}")


def faults(region: Region, columns: Columns) -> Notes:
    """For each request or mix, why the model has nothing to say of it."""
    schema, found = region.schema, Notes(len(columns["aging"]))
    for name in (name for name in schema.inputs if name in columns and name not in schema.sources):
        values = columns[name]
        if name in schema.levels:
            found.add(values == "", f"{name} is blank")
            for row in np.flatnonzero((values != "") & schema.is_new(columns, name)):
                levels = ", ".join(schema.levels[name])
                found.add(row, f"{name} {shown(values[row])} is not in the data ({levels})")
        else:
            low, high = schema.ranges[name]
            values = np.nan_to_num(values, nan=low) if name in VOIDS else values  # may be blank
            note_range(found, name, values, low, high)
    kind = [name for name in FAMILY if name in schema.known]
    for row in np.flatnonzero(found.empty & (region.family(columns) < 0)):
        this = " with ".join(f"{name} {text(columns[name][row])}" for name in kind)
        found.add(row, f"the training data has no mix of {this}")
    found.add(columns["aging"], "the model knows only mixes that are not long-term aged")
    if "pg_class" not in schema.known:
        found.add(columns["pg_class"] != "S", "the model knows no grade with letters, but for S")
    for test in (test for test in schema.targets if test in columns):
        negative = (columns[test] < 0) & (schema.ranges[test][0] >= 0)
        found.add(negative, f"the target {test} cannot be negative")
    if "abr" in schema.known and "rap" in schema.known:
        recycled = [name for name in RECYCLED[1:] if name in schema.known]
        least, most = (schema.encode(columns, recycled) @ [REPLACES[n] for n in recycled]).T
        clash = (columns["abr"] < least.round(9)) | (columns["abr"] > most.round(9))
        found.add(clash, f"abr contradicts {' and '.join(recycled)}: it is the binder they bring")
    if "binder" in columns:
        _contradictions(region, columns, found)
    return found


def _contradictions(region: Region, mixes: Columns, found: Notes) -> None:
    usable = found.empty
    found.add(region.schema.rises(mixes), "more passes a finer sieve than a coarser one")
    for sieve, (low, high) in region.nominal_limits(mixes).items():
        clash = (mixes[sieve] < low) | (mixes[sieve] > high)
        found.add(usable & clash, f"{sieve} contradicts the nmas, the finest sieve that 90% passes")
    low, high = region.fitting_binder(mixes)
    for row in np.flatnonzero(usable & ((mixes["binder"] < low) | (mixes["binder"] > high))):
        found.add(row, f"the voids imply about {(low[row] + high[row]) / 2:.1f}% binder, not this")
