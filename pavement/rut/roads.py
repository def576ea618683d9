"""Which rows of a table are surveys of one road, and in what order they were made."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nn import Array

from ..fitting.folds import codes
from ..fitting.rows import resolved
from ..table import Table
from ..table.columns import PLACES


def id_columns(table: Table, given: Sequence[str] | None) -> list[str]:
    """Those given; else `section`, within its site and any place that is named, as a route."""
    if given:
        names = resolved(table, given)
    elif "section" in table or table.near_miss("section"):
        names = [*(name for name in ("site", *PLACES) if name in table), "section"]
    else:
        return []
    table.require(*names)
    return names


def road_numbers(table: Table, names: list[str]) -> Array:
    """A number for each road. A row that does not say which road it is stands alone."""
    if not names:
        return np.arange(len(table))
    labels = [table.labels(name) for name in names]
    return codes(*labels, np.where(labels[-1] == "", np.arange(len(table)), -1))


def optional(table: Table, name: str) -> Array:
    """A column that orders surveys, or tells surfaces apart; all NaN if the table has none."""
    if name not in table:
        return np.full(len(table), np.nan)
    return table.years(name) if name == "survey_date" else table.numbers(name)


def latest_surveys(table: Table, names: list[str]) -> Array:
    """The row of each road's latest survey: by date, or else by construction number and age."""
    road = road_numbers(table, names)
    if road.max(initial=-1) + 1 == len(table):
        return np.arange(len(table))
    date, number, age, thickness = (
        optional(table, name)
        for name in ("survey_date", "construction_no", "age_yr", "thickness_in")
    )
    when = np.nan_to_num([age, number, date], nan=-np.inf)
    order = np.lexsort((*when, road))
    last = np.append(np.diff(road[order]) != 0, True)
    latest, others = order[last], order[~last]
    rival = latest[road[others]]
    undated = np.isnan(date[others])
    resurfaced = abs(thickness[others] - thickness[rival]) > 0  # and so its age started again
    for unclear, cause in (
        ((when[:, others] == when[:, rival]).all(axis=0), "are equally recent"),
        (undated & ~np.isnan(date[rival]), "only one has a date"),
        (undated & resurfaced & np.isnan(number[others]), "differ in thickness, with no date"),
    ):
        if unclear.any():
            rows = sorted(table.row_number(i[unclear][0]) for i in (others, rival))
            raise ValueError(
                f"{table.source}: rows {rows[0]} and {rows[1]} are one road by {', '.join(names)}, "
                f"and which is its latest survey is unclear ({cause}). If they are two roads, add "
                f"what tells them apart: --id {','.join(names)},COLUMN. If not, date them: "
                "--column survey_date=HEADER"
            )
    return latest
