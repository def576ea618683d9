"""Reading a lab's table: the role of each column, and which rows are specimens of one mix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nn import Array

from ..fitting.rows import Names
from ..table import Table
from ..table.cells import shown, text, tidy
from ..table.columns import CATEGORIES, OTHER, canonical, quantity, sieve_mm
from ..table.vocabulary import LABELS
from .schema import KNOWN, TARGETS, VOIDS, Columns, Schema

if TYPE_CHECKING:
    import pandas as pd

# Bookkeeping columns. A canonical name has no capital, so a user's cannot clash with these.
MIX, GROUP, ROW = "Mix", "Group", "Row"
OF_THE_SPECIMEN = (*VOIDS, "gmb", "vbe", "vfa")  # these differ between replicates
MAX_COLUMNS = 60
BINDER_SLACK, SIEVE_SLACK = 0.4, 5.0  # the points by which batches of one recipe may differ
LEAST_SIEVES, LEAST_BLENDS = 3, 20  # to tell blends apart by, and to score on
REPLICATE = re.compile(r"(.+?)_?(?:no|rep|specimen)?_?(\d\d?)(|_\D+)")  # a test, a number, a unit


def stacked(table: Table, tests: Sequence[str]) -> tuple[Table, Array]:
    """The table with numbered columns of one test (CT1, CT2) as a row for each replicate.

    With it comes the position, in the given table, of each row.
    """
    import pandas as pd

    slots: dict[int, dict[str, str]] = {}  # for each replicate, the new name of its headers
    for test in (canonical(test) for test in tests if test not in table):
        found = {}
        for name in table.names:
            parts = REPLICATE.fullmatch(name)
            if parts and canonical(parts[1] + parts[3]) == test:
                found[int(parts[2])] = {table.header(name): parts[1] + parts[3]}
        if len(found) > 1 and sorted(found) == list(range(1, len(found) + 1)):
            slots |= {number: slots.get(number, {}) | new for number, new in found.items()}
    if not slots:
        return table, np.arange(len(table))
    frame, headers = pd.DataFrame(table.columns), set().union(*slots.values())
    copies = [frame.drop(columns=[*headers - {*new}]).rename(columns=new) for new in slots.values()]
    filled = np.array([frame[[*new]].map(text).map(tidy).any(axis=1) for new in slots.values()])
    filled[0] |= ~filled.any(axis=0)  # an empty slot is no specimen, but every row stays
    rows = pd.concat(copies)[filled.ravel()]
    rows.attrs = getattr(table.columns, "attrs", {})
    return Table(rows, table.source), np.nonzero(filled)[1]


def choose_columns(table: Table, known: Names, at_least: Names, at_most: Names) -> Schema:
    """The columns to train on: those named, or else the usual ones that the table has."""
    given = [*(known or ()), *(at_least or ()), *(at_most or ())]
    usual = [*(KNOWN if known is None else ()), *(() if at_least or at_most else TARGETS)]
    misspelt = [name for name in (*usual, "mix_id", "aging") if table.near_miss(name)]
    table.require("binder", *given, *misspelt)
    sieves = sorted(filter(sieve_mm, table.names), key=lambda name: -(sieve_mm(name) or 0))
    roles = ["binder", *sieves, *map(table.resolve, given)]
    for name in roles:
        if roles.count(name) > 1:
            raise ValueError(f"{name} has two roles: a column is known, designed, or a target.")
    usual = [name for name in usual if name in table and name not in roles]
    known = [*map(table.resolve, known or ()), *(name for name in usual if name in KNOWN)]
    if "pg_high" in known and "pg_class" not in known and set(grade_classes(table)) - {"S"}:
        known.append("pg_class")
    targets = {name: TARGETS[name] for name in usual if name in TARGETS}
    for names, direction in (at_least, 1), (at_most, -1):
        targets |= dict.fromkeys(map(table.resolve, names or ()), direction)
    if len(known) + len(sieves) + len(targets) > MAX_COLUMNS:
        raise ValueError(f"A model takes at most {MAX_COLUMNS} knowns, sieves and tests in all.")
    worded = [name for name in known if is_free(name) and not table.is_numeric(name)]
    categories = [name for name in known if name in (*CATEGORIES, "pg_class", *worded)]
    return Schema(known, targets, sieves, {name: [] for name in categories})


def is_free(name: str) -> bool:
    """Whether the vocabulary leaves it open what kind of value a column holds."""
    return quantity(name) is OTHER or name in (*LABELS, "source")


def read_levels(table: Table, name: str, levels: Sequence[str] = ()) -> Array:
    """A category, spelt as in `levels` or else in one way that does not depend on row order."""
    texts = table.categories(name)
    spelling = {_plain(level): level for level in levels or sorted(set(texts), reverse=True)}
    return np.array([spelling.get(_plain(cell), cell) for cell in texts], object)


def _plain(cell: object) -> str:
    return str(cell).casefold().replace(" ", "").removesuffix(".0")


def at_source(schema: Schema, mixes: Columns, texts: Array) -> Array:
    """Each text together with its mix's sources, as `Schema.labels` holds it."""
    rows = zip(*(mixes[source] for source in schema.sources), texts, strict=True)
    return np.array(["|".join(map(_plain, row)) for row in rows], object)


def grade_classes(table: Table) -> Array:
    """What each row's grade says besides its temperatures: S, the standard, if nothing."""
    classes = table.categories("pg_class") if "pg_class" in table else np.full(len(table), "")
    return np.where(classes == "", "S", classes)


def is_aged(table: Table) -> Array:
    """Whether each row is long-term aged."""
    aging = table.categories("aging") if "aging" in table else np.full(len(table), "")
    for row in np.flatnonzero(~np.isin(aging, ["", "short", "long"])):
        place = table.where(int(row), "aging")
        raise ValueError(f"{place}: {shown(aging[row])} is unclear. Write short-term or long-term.")
    return aging == "long"


def read_rows(table: Table, schema: Schema, group: str | None) -> pd.DataFrame:
    import pandas as pd

    names = [*schema.inputs, *schema.targets]
    if "passes" in table and "rut_mm" in schema.targets:
        names.append("passes")
    table.require(*names)
    columns: Columns = {ROW: np.arange(len(table))}
    for name in names:
        if name in schema.levels:
            columns[name] = read_levels(table, name, schema.levels[name])
        else:
            columns[name] = table.measurements(name)
    schema.complete_gradation(columns)
    columns[MIX] = table.labels("mix_id") if "mix_id" in table else np.full(len(table), "", object)
    if group:
        columns[GROUP] = table.labels(group)
    series = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return pd.DataFrame({name: values.mask(values == "") for name, values in series.items()})


def in_order_of_values(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows in an order, and the groups under numbers, that the file's order cannot change."""
    names = [name for name in rows.columns if name != ROW]
    rows = rows.sort_values(names, key=lambda c: c.map(_plain) if c.dtype == object else c)
    if GROUP in rows:
        rows[GROUP] = numbered(rows[[GROUP]]).where(rows[GROUP].notna()).astype(float)
    return rows


def numbered(keys: pd.DataFrame) -> pd.Series:
    """A number for each distinct row, in order of appearance. Blanks equal each other."""
    return keys.groupby(list(keys), sort=False, dropna=False).ngroup()


def identify_mixes(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Number the mixes and the groups, and fill a row's blanks from its replicates."""
    shared = [n for n in rows.columns if n not in (*OF_THE_SPECIMEN, *schema.targets, MIX, ROW)]
    recipe = [name for name in shared if name not in ("passes", GROUP)]
    # Rows go by one name if they share a mix_id or, having none, a recipe.
    name = numbered(rows[[MIX]].join(rows[recipe].where(rows[MIX].isna(), axis=0)))
    first = rows.groupby(name)[shared].transform("first")
    rows = rows.assign(**{n: rows[n].where(rows[n].notna(), first[n]) for n in shared})

    # One name over clearly different recipes, or numbers of passes, is several mixes.
    differs = rows[shared].notna() & (rows[shared] != first)
    for n in set(recipe) - set(schema.levels):
        slack = {"binder": BINDER_SLACK} | dict.fromkeys(schema.sieves, SIEVE_SLACK)
        differs[n] = (rows[n] - first[n]).abs() > slack.get(n, rows[n].std() / 2)
    several = differs.any(axis=1).groupby(name).transform("any")
    mix = numbered(rows[shared].where(several, axis=0).assign(**{MIX: name}))

    # Whatever their names or binder contents, rows of one blend are not scored against each other.
    group = name
    if len(schema.sieves) >= LEAST_SIEVES:
        blend = numbered(first[recipe].drop(columns="binder"))
        group = blend if blend.nunique() >= LEAST_BLENDS else name
    rows = rows.assign(**{MIX: mix, GROUP: rows.get(GROUP, group)})

    own = [n for n in OF_THE_SPECIMEN if n in schema.known and n not in schema.levels]
    rows = rows.fillna({n: rows[n].groupby(mix).transform("mean") for n in own})
    if "passes" in rows and "rut_mm" in rows:  # it means nothing without a Hamburg result
        idle = rows["passes"].isna() & (rows["rut_mm"].groupby(mix).transform("count") == 0)
        rows["passes"] = rows["passes"].mask(idle, rows["passes"].max())
    return rows
