"""A table of rut surveys as arrays for training: complete rows, their sites, and repeat pairs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nn import Array

from ..fitting.folds import codes
from ..fitting.rows import Rows, complete_rows
from ..table import Table
from .growth import advance
from .model import DERIVED, WEAR, read_inputs
from .roads import History, optional, road_numbers

MAX_PAIRS = 200_000  # a dozen coefficients learn nothing from more
PARTNERS = 30  # later surveys, near and far, that one survey is paired with at most
LEAST_YEARS = 0.5  # between the surveys of a pair


@dataclass
class Options:
    """A training's choices, once they are checked and the table's columns are known."""

    recipe: str
    inputs: list[str]
    rising: list[str]
    id: list[str]  # the columns that name one road
    split_by: list[str]  # the columns whose rows stay on one side of every split
    grouped_parts: bool  # the paper's 70/15/15 split keeps groups whole
    since: float | None  # the model is of surfaces laid since this year
    seed: int
    credit: str


def read_surveys(table: Table, options: Options) -> tuple[Rows, list[str]]:
    """The complete surveys, and any remark on how they were read."""
    names = options.inputs
    table.require("rut_mm", *options.split_by, *(name for name in names if name in table))
    x, notes = read_inputs(table, names, table.measurements)
    labels = {name: table.labels(name) for name in options.split_by}
    inputs = dict(zip(names, x.T, strict=True))
    data = complete_rows(table, inputs, "rut_mm", table.measurements("rut_mm"), labels)
    derived = np.count_nonzero(~notes.empty[data.places])
    return data, [f"{DERIVED} in {derived:,} rows."] if derived else []


def years_laid(table: Table, data: Rows, since: float | None) -> tuple[Array, Array]:
    """When each surveyed surface was laid, if that matters, and whether it is recent enough."""
    if since is None:
        return np.full(len(data.y), np.nan), np.ones(len(data.y), bool)
    laid = (table.years("survey_date") - table.numbers("age_yr"))[data.places]
    return laid, laid >= since


class Pairs(NamedTuple):
    """Two surveys of one untreated surface: the first, and what was found `years` later."""

    site: Array
    today: Array  # (pairs, inputs)
    later: Array  # the inputs as a forecast would have projected them
    found: Array  # the inputs as they turned out
    measured: Array
    years: Array
    depth: Array

    def take(self, rows: Array) -> Pairs:
        return Pairs(*(values[rows] for values in self))


def surfaces(table: Table, data: Rows, ids: list[str]) -> Array:
    """A number for each surface: one road, between one treatment and the next."""
    road = codes(road_numbers(table, ids)[data.places], data.group)
    if road.max() + 1 == len(road):
        return road
    history, rows = History(table), data.places
    lasting = history.thickness[rows], history.number[rows]
    order = np.lexsort((history.age[rows], *lasting, history.date[rows], road))
    starts = history.resurfaced(rows[order[:-1]], rows[order[1:]]) | (np.diff(road[order]) != 0)
    surface = np.zeros_like(road)
    surface[order[1:]] = np.cumsum(starts)
    return surface


def repeat_pairs(table: Table, data: Rows, ids: list[str]) -> Pairs:
    surface = surfaces(table, data, ids)
    age, annual = (optional(table, name)[data.places] for name in ("age_yr", "esal_annual"))
    order = np.lexsort((age, surface))
    lags = np.unique(np.geomspace(1, np.bincount(surface).max(), PARTNERS).round().astype(int))
    first, second = np.hstack([np.array([order[:-lag], order[lag:]]) for lag in lags])
    paired = (surface[first] == surface[second]) & (age[second] - age[first] >= LEAST_YEARS)
    chosen = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(paired))[:MAX_PAIRS])
    first, second = first[chosen], second[chosen]
    years, annual = age[second] - age[first], annual[first]
    today, found = data.x[first], data.x[second]
    if "esal_total" in data.names:
        carried = np.maximum(found - today, 0)[:, data.names.index("esal_total")] / years
        annual = np.where(np.isnan(annual), carried, annual)
    later = advance(data.names, today, annual, years)
    return Pairs(data.group[first], today, later, found, data.y[first], years, data.y[second])


def growing_inputs(names: list[str], rising: list[str], pairs: Pairs) -> list[str]:
    """Inputs that a forecast cannot advance, though they go up between nearly all surveys.

    With no repeat surveys to tell by, any that the user called rising may.
    """
    grows = (pairs.found > pairs.today).sum(axis=0) > 0.8 * len(pairs.years)
    flags = grows if len(pairs.years) >= 5 else np.isin(names, rising)
    return [name for name, flag in zip(names, flags, strict=True) if flag and name not in WEAR]
