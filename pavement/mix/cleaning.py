"""From a lab's rows to clean specimens and mixes: the paper's preprocessing, step by step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nn import Array

from ..fitting.record import fingerprint
from ..table import Table
from .lab import GROUP, MIX, ROW, identify_mixes, in_order_of_values, is_aged, read_rows
from .schema import Columns, Schema

if TYPE_CHECKING:
    import pandas as pd

RUT_VARIATION, OTHER_VARIATION = 0.4, 0.5  # the paper's limits, for rut depth and for FI
BLUNDER = 2  # a result this many times, or a this-many-th of, its mix's median is no replicate
MAX_LEVELS = 50


@dataclass
class Cleaned:
    schema: Schema  # with the levels and ranges of these rows
    specimens: Columns  # a missing test takes the mean of its mix
    mixes: Columns  # means of the specimens
    standard_errors: Array  # (mixes, tests): of those means; blank for a lone specimen
    dropped: list[tuple[str, int]]
    remarks: list[str]
    fingerprint: str


def clean(
    table: Table,
    schema: Schema,
    recipe: str,
    group: str | None = None,
    optional: Sequence[str] = (),
    first_release: bool = False,
) -> Cleaned:
    """Apply each step, counting the rows that it drops.

    An `optional` column that is mostly blank is left out, instead of most of the mixes.
    Release 0.1.0 kept the file's order, and used the paper's outlier rule in both recipes.
    """
    rows, dropped = read_rows(table, schema, group), []

    def drop(step: str, faults: Array | pd.Series | pd.DataFrame) -> pd.DataFrame:
        unwanted = np.column_stack([faults]).sum(axis=1) > 0
        dropped.append((step, int(unwanted.sum())))
        return rows[~unwanted]

    # The paper's step 3 comes first: aged specimens would pass for scatter in its steps 1 and 2.
    rows = drop("long-term aged", is_aged(table))
    rows = identify_mixes(rows if first_release else in_order_of_values(rows), schema)
    sparse = [name for name in optional if _is_sparse(rows, name, name in schema.targets)]
    remarks = [f"{name} is left out: it is blank for most mixes." for name in sparse]
    schema = _without(schema, sparse)
    tests = list(schema.targets)

    blank = rows[[*schema.inputs, GROUP]].drop(columns=schema.sources).isna()
    if which := [group if name == GROUP else name for name in blank.columns[blank.any()]]:
        remarks.append(f"Mixes with a blank in these are left out: {', '.join(map(str, which))}.")
    rows = drop("incomplete mixes", blank)
    rows = drop("more passes a finer sieve", schema.rises(_columns(rows)))
    if recipe == "paper" or first_release:
        rows = drop("replicate outliers (1.5 IQR)", _outliers(rows, tests))  # step 1
    else:
        rows = drop("replicates twice or half their mix's median", _blunders(rows, tests))
    rows = drop("mixes over the coefficient-of-variation limit", _too_variable(rows, tests))  # 2
    rows = drop("no test result", rows[tests].isna().all(axis=1) & bool(tests))
    if recipe == "paper":  # step 8
        rows = drop("mixes that lack one of the tests", _of_mix(rows, tests, "count").eq(0))

    rows = rows.assign(**rows[schema.sieves].cummin(axis=1))
    rows = rows.fillna(dict.fromkeys(schema.sources, ""))
    numbers = [name for name in (*schema.inputs, *tests) if name not in schema.levels]
    by_mix = rows.groupby(MIX, sort=False)
    # Clipping undoes rounding error: the mean of equal numbers is that number.
    means = by_mix[numbers].mean().clip(by_mix[numbers].min(), by_mix[numbers].max())
    mixes = _columns(by_mix[[*schema.levels, GROUP, ROW]].first().join(means))
    schema = replace(
        schema,
        levels={name: _levels(rows[name], name) for name in schema.levels},
        ranges={name: (float(rows[name].min()), float(rows[name].max())) for name in numbers},
    )
    specimens = _columns(rows.fillna({test: rows[MIX].map(means[test]) for test in tests}))
    identity = fingerprint(specimens[name] for name in (*schema.inputs, *tests, GROUP))
    errors = by_mix[numbers].sem()[tests].to_numpy(float)
    return Cleaned(schema, specimens, mixes, errors, dropped, remarks, identity)


def _of_mix(rows: pd.DataFrame, tests: list[str], statistic: str, *options: float) -> pd.DataFrame:
    """For each row and test, a statistic of the results of that row's mix."""
    return rows[tests].apply(lambda test: test.groupby(rows[MIX]).transform(statistic, *options))


def _outliers(rows: pd.DataFrame, tests: list[str]) -> pd.DataFrame:
    lower, upper = (_of_mix(rows, tests, "quantile", q) for q in (0.25, 0.75))
    reach = 1.5 * (upper - lower) + 1e-9
    return (rows[tests] < lower - reach) | (rows[tests] > upper + reach)


def _blunders(rows: pd.DataFrame, tests: list[str]) -> pd.DataFrame:
    ratio = rows[tests] / _of_mix(rows, tests, "median")
    can_tell = (_of_mix(rows, tests, "count") > 2) & (rows[tests].min() >= 0)
    return can_tell & ((ratio > BLUNDER) | (ratio < 1 / BLUNDER))


def _too_variable(rows: pd.DataFrame, tests: list[str]) -> pd.DataFrame:
    """A ratio of results means something only for a test that is never negative."""
    limits = [RUT_VARIATION if test == "rut_mm" else OTHER_VARIATION for test in tests]
    over = _of_mix(rows, tests, "std") > _of_mix(rows, tests, "mean") * limits
    return over & (rows[tests].min() >= 0)


def _is_sparse(rows: pd.DataFrame, name: str, is_test: bool) -> bool:
    filled = rows.groupby(MIX)[name].count() > 0
    return bool(len(rows)) and bool(not filled.any() if is_test else filled.mean() < 0.5)


def _without(schema: Schema, names: Sequence[str]) -> Schema:
    return replace(
        schema,
        known=[name for name in schema.known if name not in names],
        targets={name: way for name, way in schema.targets.items() if name not in names},
        sieves=[name for name in schema.sieves if name not in names],
        levels={name: levels for name, levels in schema.levels.items() if name not in names},
    )


def _levels(column: pd.Series, name: str) -> list[str]:
    levels = sorted(set(column) - {""})
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"{name} has {len(levels):,} different values, and a category may have {MAX_LEVELS}. "
            "Leave it out of --known."
        )
    return levels


def _columns(frame: pd.DataFrame) -> Columns:
    return {str(name): column.to_numpy() for name, column in frame.items()}
