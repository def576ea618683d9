"""From a lab's table to clean specimens and mixes: the paper's preprocessing, step by step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nn import Array

from ..fitting.record import fingerprint
from ..table import PASSING_SLACK, Table
from ..table.cells import shown
from ..table.columns import CATEGORIES, IDENTIFIERS, OTHER, quantity, sieve_mm
from .schema import KNOWN, TARGETS, VOIDS, Columns, Schema

OF_THE_SPECIMEN = (*VOIDS, "gmb", "vbe", "vfa")  # these differ between replicates
VARIATION_LIMITS = {"rut_mm": 0.4}  # 0.5 for FI, and for tests that the paper does not have
MAX_LEVELS = 50
MAX_COLUMNS = 60
# Bookkeeping columns. A canonical name has no capital, so a user's cannot clash with these.
MIX, GROUP, ROW = "Mix", "Group", "Row"


@dataclass
class Cleaned:
    schema: Schema  # with the levels and ranges of these rows
    specimens: Columns  # a missing value takes the mean of its mix
    mixes: Columns  # means of the specimens
    standard_errors: Array  # (mixes, tests): of those means; blank for a lone specimen
    dropped: list[tuple[str, int]]
    remarks: list[str]
    fingerprint: str


def choose_columns(
    table: Table,
    known: Sequence[str] | None,
    at_least: Sequence[str] | None,
    at_most: Sequence[str] | None,
) -> Schema:
    """The columns to train on: those named, or else the usual ones that the table has."""
    given = [*(known or ()), *(at_least or ()), *(at_most or ())]
    usual = [*(KNOWN if known is None else ()), *(() if at_least or at_most else TARGETS)]
    misspelt = [name for name in (*usual, "mix_id", "aging") if table.near_miss(name)]
    table.require("binder", *given, *misspelt)
    sieves = sorted(filter(sieve_mm, table.names), key=lambda name: -(sieve_mm(name) or 0))
    roles = ["binder", *sieves, *map(table.resolve, given)]
    for name in (name for name in roles if roles.count(name) > 1):
        raise ValueError(f"{name} has two roles: a column is known, designed, or a target.")
    usual = [name for name in usual if name in table and name not in roles]
    known = [*map(table.resolve, known or ()), *(name for name in usual if name in KNOWN)]
    targets = {name: TARGETS[name] for name in usual if name in TARGETS}
    for names, direction in (at_least, 1), (at_most, -1):
        targets |= dict.fromkeys(map(table.resolve, names or ()), direction)
    if len(known) + len(sieves) + len(targets) > MAX_COLUMNS:
        raise ValueError(f"A model takes at most {MAX_COLUMNS} knowns, sieves and tests in all.")
    worded = [name for name in known if quantity(name) is OTHER or name in (*IDENTIFIERS, "source")]
    worded = [name for name in worded if not table.is_numeric(name)]
    categories = [name for name in known if name in (*CATEGORIES, *worded)]
    return Schema(known, targets, sieves, {name: [] for name in categories})


def clean(
    table: Table,
    schema: Schema,
    group: str | None,
    every_test: bool,
    optional: Sequence[str] = (),
) -> Cleaned:
    """Apply each step, counting the rows that it drops.

    With `every_test`, a mix needs a result for each test; otherwise one will do.
    An `optional` column that is mostly blank is left out, instead of most of the mixes.
    """
    rows = _read(table, schema, group)
    dropped: list[tuple[str, int]] = []

    def drop(step: str, unwanted: Any) -> pd.DataFrame:
        dropped.append((step, int(np.sum(unwanted))))
        return rows[~np.asarray(unwanted, bool)]

    # First, since ageing lowers FI: aged specimens would pass for scatter in the steps below.
    rows = drop("long-term aged", _is_aged(table))
    rows = _identify_mixes(rows, schema)
    sparse = [name for name in optional if _is_sparse(rows, name, name in schema.targets)]
    remarks = [f"{name} is left out: it is blank for most mixes." for name in sparse]
    schema = _without(schema, sparse)
    tests, needed = list(schema.targets), [*schema.known, *schema.designed]

    blank = rows[[*needed, GROUP]].isna().rename(columns={GROUP: group})
    which = ", ".join(map(str, blank.columns[blank.any()]))
    remarks += [f"Mixes with a blank in these columns are left out: {which}."] * bool(which)
    rows = drop("incomplete mixes", blank.any(axis=1))
    rises = np.diff(rows[schema.sieves].to_numpy(float), axis=1) > PASSING_SLACK
    rows = drop("more passes a finer sieve", rises.any(axis=1))
    rows = drop("replicate outliers (1.5 IQR)", _outliers(rows, tests))
    rows = drop("mixes over the coefficient-of-variation limit", _too_variable(rows, tests))
    rows = drop("no test result", rows[tests].isna().all(axis=1) & bool(tests))
    if every_test:
        untested = rows.groupby(MIX)[tests].transform("count") == 0 if tests else rows[[]]
        rows = drop("mixes that lack one of the tests", untested.any(axis=1))

    rows = rows.assign(**rows[schema.sieves].cummin(axis=1))
    numbers = [name for name in (*needed, *tests) if name not in schema.levels]
    by_mix = rows.groupby(MIX, sort=False)
    # Clipping undoes rounding error: the mean of equal numbers is that number.
    means = by_mix[numbers].mean().clip(by_mix[numbers].min(), by_mix[numbers].max())
    mixes = by_mix[[*schema.levels, GROUP, ROW]].first().join(means)
    schema = replace(
        schema,
        levels={name: _levels(rows[name], name) for name in schema.levels},
        ranges={name: (float(rows[name].min()), float(rows[name].max())) for name in numbers},
    )
    specimens = _columns(rows.fillna({test: rows[MIX].map(means[test]) for test in tests}))
    identity = fingerprint(specimens[name] for name in (*needed, *tests, GROUP))
    errors = by_mix[numbers].sem()[tests].to_numpy(float)
    mix_means = _columns(mixes.reset_index())
    return Cleaned(schema, specimens, mix_means, errors, dropped, remarks, identity)


def _read(table: Table, schema: Schema, group: str | None) -> pd.DataFrame:
    columns: Columns = {ROW: np.arange(len(table))}
    passes = ["passes"] if "passes" in table and "rut_mm" in schema.targets else []
    table.require(*schema.known, *schema.designed, *schema.targets)
    for name in (*schema.known, *schema.designed, *schema.targets, *passes):
        if name not in schema.levels:
            columns[name] = table.measurements(name)
            continue
        texts = table.categories(name)
        spellings = schema.levels[name] or list(dict.fromkeys(texts))[::-1]  # the first one wins
        columns[name] = replace(schema, levels={name: spellings}).as_levels(name, texts)
    schema.complete_gradation(columns)
    columns[MIX] = table.labels("mix_id") if "mix_id" in table else np.full(len(table), "", object)
    if group:
        columns[GROUP] = table.labels(group)
    series = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return pd.DataFrame({name: values.mask(values == "") for name, values in series.items()})


def _is_aged(table: Table) -> Array:
    if "aging" not in table:
        return np.zeros(len(table), bool)
    aging = table.categories("aging")
    for row in np.flatnonzero(~np.isin(aging, ["", "short", "long"]))[:1]:
        place = table.where(int(row), "aging")
        raise ValueError(f"{place}: {shown(aging[row])} is unclear. Write short-term or long-term.")
    return aging == "long"


def _identify_mixes(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Number the mixes and groups, and fill a row's blanks from its replicates."""

    def number(keys: list[Any]) -> pd.Series:
        codes = pd.DataFrame({index: pd.factorize(key)[0] for index, key in enumerate(keys)})
        return codes.groupby(list(codes), sort=False).ngroup().set_axis(rows.index)

    recipe = [
        n for n in rows.columns if n not in (*OF_THE_SPECIMEN, *schema.targets, MIX, GROUP, ROW)
    ]
    settled = [name for name in recipe if name != "passes"]
    unnamed = number([rows[name] for name in settled]).where(rows[MIX].isna(), -1)
    family = number([rows[MIX], unnamed])
    shared = [*recipe, *([GROUP] if GROUP in rows else [])]
    first = rows.groupby(family)[shared].transform("first")
    rows = rows.assign(
        **{name: rows[name].where(rows[name].notna(), first[name]) for name in shared}
    )

    # One name over several binder contents, or numbers of passes, is several mixes.
    differs = pd.Series(False, rows.index)
    for name in shared:
        if name in schema.levels or name in (GROUP, "passes"):
            differs |= rows[name].notna() & (rows[name] != first[name])
        else:
            slack = 0.4 if name == "binder" else 5 if sieve_mm(name) else rows[name].std() / 2
            differs |= (rows[name] - first[name]).abs() > slack
    variant = number([rows[name] for name in shared])
    mix = number([family, variant.where(differs.groupby(family).transform("any"), -1)])
    # Whatever their names or binder contents, rows of one blend must not be scored against
    # each other. That takes a gradation to tell blends by, and enough blends to score on.
    told = [first[name] for name in settled if name != "binder"]
    blend = number(told) if len(schema.sieves) >= 3 else family
    group = blend if blend.nunique() >= 20 else family
    rows = rows.assign(**{MIX: mix, GROUP: rows.get(GROUP, group)})

    own = [name for name in OF_THE_SPECIMEN if name in schema.known and name not in schema.levels]
    rows = rows.fillna({name: rows[name].groupby(mix).transform("mean") for name in own})
    if "passes" in rows and "rut_mm" in rows:  # it means nothing without a Hamburg result
        idle = rows["passes"].isna() & (rows["rut_mm"].groupby(mix).transform("count") == 0)
        rows["passes"] = rows["passes"].mask(idle, rows["passes"].max())
    return rows


def _is_sparse(rows: pd.DataFrame, name: str, is_test: bool) -> bool:
    filled = rows.groupby(MIX)[name].count() > 0
    return bool(len(rows)) and bool(not filled.any() if is_test else filled.mean() < 0.5)


def _without(schema: Schema, names: Sequence[str]) -> Schema:
    return Schema(
        [name for name in schema.known if name not in names],
        {name: way for name, way in schema.targets.items() if name not in names},
        [name for name in schema.sieves if name not in names],
        {name: levels for name, levels in schema.levels.items() if name not in names},
    )


def _outliers(rows: pd.DataFrame, tests: list[str]) -> pd.Series:
    """Results more than 1.5 interquartile ranges beyond the quartiles of their mix."""
    found = pd.Series(False, rows.index)
    for test in tests:
        lower, upper = (rows.groupby(MIX)[test].transform("quantile", q) for q in (0.25, 0.75))
        reach = 1.5 * (upper - lower) + 1e-9
        found |= (rows[test] < lower - reach) | (rows[test] > upper + reach)
    return found


def _too_variable(rows: pd.DataFrame, tests: list[str]) -> pd.Series:
    found = pd.Series(False, rows.index)
    for test in (test for test in tests if rows[test].min() >= 0):  # a ratio needs a true zero
        results = rows.groupby(MIX)[test]
        limit = VARIATION_LIMITS.get(test, 0.5)
        found |= results.transform("std") > limit * results.transform("mean")
    return found


def _levels(column: pd.Series, name: str) -> list[str]:
    levels = sorted(set(column))
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"{name} has {len(levels):,} different values, and a category may have {MAX_LEVELS}. "
            "Leave it out of --known."
        )
    return levels


def _columns(frame: pd.DataFrame) -> Columns:
    return {str(name): column.to_numpy() for name, column in frame.items()}
