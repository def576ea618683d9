"""Which rows of a table are surveys of one road, and in what order they were made."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from nn import Array

from ..fitting.folds import codes
from ..fitting.model import TableModel
from ..fitting.rows import resolved
from ..table import Table
from ..table.columns import OTHER, PLACES, quantity
from ..table.options import option

DATING_YEARS = 1.5  # a date and an age, each in whole years, fix the year laid no better


def id_columns(table: Table, given: Sequence[str] | None) -> list[str]:
    """Those given; else `section`, within its site and any place that is named, as a route."""
    if given:
        names = resolved(table, given)
    elif "section" in table or table.near_miss("section"):
        names = [*(name for name in ("site", *PLACES) if name in table), "section"]
    else:
        return []
    table.require(*names)
    for side in (name for name in ("direction", "lane") if name in table and name not in names):
        filled = table.labels(side) != ""
        roads, sides = (road_numbers(table, key)[filled] for key in (names, [side, *names]))
        if len(set(sides)) > len(set(roads)):
            raise ValueError(
                f"{table.source}: rows that agree in {', '.join(names)} differ in {side}, and so "
                f"are not one road. Use --id {','.join([side, *names])}"
            )
    return names


def recorded_id(model: TableModel, table: Table) -> list[str]:
    """The id that a model was trained with, if this table has those columns too."""
    names = model.record.options.get("id", [])
    return names if all(name in table for name in names) else []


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
    if name == "construction_no" and not table.is_numeric(name):
        return np.unique(table.labels(name), return_inverse=True)[1].astype(float)
    return table.years(name) if name == "survey_date" else table.numbers(name)


class History:
    """What a table says of when each row was surveyed, and on which surface. NaN where nothing."""

    def __init__(self, table: Table) -> None:
        names = "survey_date", "age_yr", "construction_no", "thickness_in"
        self.date, self.age, self.number, self.thickness = (optional(table, n) for n in names)

    def resurfaced(self, earlier: Array, later: Array) -> Array:
        """Whether a road was treated between two rows. Its age then starts again."""
        gap, aged, number, thickness = (
            values[later] - values[earlier]
            for values in (self.date, self.age, self.number, self.thickness)
        )
        return (aged < 0) | (gap - aged > DATING_YEARS) | (abs(number) > 0) | (abs(thickness) > 0)


def latest_surveys(table: Table, names: list[str], measured: Array) -> Array:
    """The row of each road's latest survey: by date, or else by construction number and age.

    A row with no depth gives way to the last one that has, unless the surface is new since.
    """
    road = road_numbers(table, names)
    if road.max(initial=-1) + 1 == len(table):
        return np.arange(len(table))
    history = History(table)
    when = np.nan_to_num([history.age, history.number, history.date], nan=-np.inf)

    def last(*keys: Array) -> Array:
        order = np.lexsort((*keys, road))
        return order[np.diff(road[order], append=-1) != 0]

    latest, with_depth = last(*when), last(*when, ~np.isnan(measured))
    others = np.delete(np.arange(len(table)), latest)
    rival, undated = latest[road[others]], np.isnan(history.date[others])
    thicker = abs(history.thickness[others] - history.thickness[rival]) > 0
    doubts = [
        ((when[:, others] == when[:, rival]).all(axis=0), "they are equally recent", "HEADER"),
        (undated & ~np.isnan(history.date[rival]), "only one has a date", "HEADER"),
        (undated & thicker & np.isnan(history.number[others]), "thickness differs", "HEADER"),
    ]
    for header, dates in {} if "survey_date" in table else columns_like_dates(table).items():
        doubts.append((dates[others] > dates[rival], f"age and {header!r} disagree", header))
    for unclear, cause, header in doubts:
        if unclear.any():
            rows = sorted(table.row_number(i[unclear][0]) for i in (others, rival))
            raise ValueError(
                f"{table.source}: rows {rows[0]} and {rows[1]} are one road by {', '.join(names)}, "
                f"and which is its latest survey is unclear: {cause}. If they are two roads, add "
                f"what tells them apart, as in --id {','.join(names)},COLUMN. If not, name the "
                f"date of the survey:{option('survey_date', header)}"
            )
    return np.where(history.resurfaced(with_depth, latest), latest, with_depth)


def columns_like_dates(table: Table) -> dict[str, Array]:
    found = {}
    for name in (name for name in table.names if quantity(name) is OTHER):
        with suppress(ValueError):
            found[table.header(name)] = table.years(name)
    return found
