"""Year-by-year forecasts, and a network's roads ranked by their chance of passing a limit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nn import Array

from ..fitting.prediction import result_columns
from ..table import Table, typed_quantity
from ..table.notes import Notes
from ..table.options import option
from .chance import chance_over
from .growth import Outlook, advance, bounds
from .model import TIMED
from .prediction import opened
from .roads import id_columns, latest_surveys, optional, recorded_id

MAX_YEARS = 100
MAX_ROWS = 5_000_000  # roads x (years + 1)
LIMIT_MM = 12.5
ROADS_DRAWN = 6
STALE_YEARS = 3  # behind the table's newest survey


def forecast(model: Any, roads: Any, years: int, **options: Any) -> Any:
    """One row for each road and year 0..`years`. The options are those of `Forecast`."""
    return Forecast(model, roads, years, **options).by_year()


def summary(model: Any, roads: Any, years: int, **options: Any) -> Any:
    """One row for each road, the most urgent first."""
    return Forecast(model, roads, years, **options).summary()


class Forecast:
    """Each road's outlook from its latest survey. `growth` is traffic's, in percent a year."""

    def __init__(
        self,
        model: Any,
        roads: Any,
        years: int,
        *,
        limit_mm: float | str = LIMIT_MM,
        growth: float = 0.0,
        unchecked: bool = False,
        id: Sequence[str] | None = None,
    ) -> None:
        self.model, self.table = model, table = opened(model), Table(roads)
        self.limit = typed_quantity(str(limit_mm), "rut_mm")
        self.years, self.growth, self.unchecked = years, growth, unchecked
        self.id = id_columns(table, id) or id_columns(table, recorded_id(model, table))
        measured = measured_depths(table)
        self.rows = rows = latest_surveys(table, self.id, measured)
        self.require_sound_request()
        x, remarks = model.read(table)
        needs_traffic = "esal_total" in model.inputs
        annual = table.measurements("esal_annual") if needs_traffic else np.zeros(len(table))
        if len(rows) < len(table):  # then any dates have been read
            dates = optional(table, "survey_date")
            stale = dates <= np.nanmax(dates, initial=0) - STALE_YEARS
            remarks.add(stale, f"its years count from a survey {STALE_YEARS} or more years old")
        self.today, self.annual, self.remarks = x[rows], annual[rows], remarks.texts[rows]
        self.measured = measured[rows]
        table.require_all_read()
        self.faults_today = model.faults(self.today, model.unchecked(self.today)).texts
        start = self.outlook(self.today)
        by_year = [self.year(start, year) for year in range(years + 1)]
        self.columns = {name: np.stack([y[name] for y in by_year], 1) for name in by_year[0]}
        self.reached = {
            "years_to_limit": self.years_to_limit(self.columns["predicted_rut_mm"]),
            "earliest_years_to_limit": self.years_to_limit(self.columns["rut_high_mm"]),
        }

    def require_sound_request(self) -> None:
        self.model.require_nothing_frozen()
        if not set(TIMED) & set(self.model.inputs):
            raise ValueError(
                "this model cannot forecast: it reads neither age_yr nor esal_total. The built-in "
                "ltpp can, and so can one trained with --column age_yr=HEADER"
            )
        if not isinstance(self.years, int | np.integer) or not 0 <= self.years <= MAX_YEARS:
            raise ValueError(
                f"years must be a whole number from 0 to {MAX_YEARS}, not {self.years}"
            )
        if not 0 < self.limit < np.inf:
            raise ValueError(f"the limit must be a depth above 0 mm, not {self.limit}")
        if not -100 < self.growth <= 100:
            raise ValueError(
                f"growth must be above -100 and at most 100 percent, not {self.growth}"
            )
        if self.growth and not {"esal_total", "esal_annual"} & set(self.model.inputs):
            raise ValueError("this model reads no traffic, so it cannot allow for --growth")
        if len(self.rows) * (self.years + 1) > MAX_ROWS:
            raise ValueError(
                f"a forecast holds at most {MAX_ROWS:,} rows: use fewer roads or years"
            )

    @np.errstate(all="ignore")
    def outlook(self, today: Array) -> Outlook:
        """Of the roads that have a measured depth."""
        known = ~np.isnan(self.measured)
        return Outlook.of(self.model.net, today[known], self.measured[known])

    @np.errstate(all="ignore")
    def depths(self, start: Outlook, later: Array, year: int) -> tuple[Array, Array]:
        """The formula's depth and bounds: from the measured depth, or else from the inputs."""
        model, known = self.model, ~np.isnan(self.measured)
        depth = model.unchecked(later)
        limits = model.bounds(depth)
        ahead = start.after(year, model.net, later[known])
        depth[known], limits[known] = ahead.shifted, np.nan
        if model.growth:
            depth[known] = ahead.depth(model.growth.rates)
            limits[known] = bounds(model.growth.margins, depth[known], ahead.measured, ahead.years)
        return depth, limits

    def year(self, start: Outlook, year: int) -> dict[str, Array]:
        model = self.model
        later = advance(model.inputs, self.today, self.annual, year, self.growth)
        depth, limits = self.depths(start, later, year)
        faults, remarks = model.faults(later, depth), Notes(len(depth))
        faults.texts[np.isnan(self.annual) & (year > 0)] = "esal_annual is blank"
        # A road that starts outside the range has no sound starting point for any year.
        faults.texts = np.where(faults.empty, self.faults_today, faults.texts)
        chance, remarks.texts = chance_over(self.limit, depth, limits), self.remarks.copy()
        remarks.add(~faults.empty & ~np.isnan(chance), "chance_over_limit is extrapolated")
        given = faults.empty | self.unchecked
        remarks.add(
            given & np.isnan(self.measured), "no measured depth: forecast from the inputs alone"
        )
        validated = model.validated_years
        if not validated:
            remarks.add(given, "not validated on repeat surveys")
        elif year > validated:
            remarks.add(given, f"beyond the {validated} years validated")
        columns = result_columns(model, depth, limits, faults, remarks, self.unchecked)
        return columns | {"chance_over_limit": chance}

    def years_to_limit(self, depths: Array) -> Array:
        """For depths (roads, years + 1): each road's first year at the limit, as text.

        ">N" means not by year N, the last that has a number; "" means that no year has one.
        """
        over = depths >= self.limit
        over[:, 0] |= self.measured >= self.limit
        last = np.logical_and.accumulate(~np.isnan(depths), axis=1).sum(axis=1) - 1
        years = np.arange(self.years + 1).astype(str).astype(object)
        return np.where(
            over.any(axis=1), years[over.argmax(axis=1)], np.append(">" + years, "")[last]
        )

    @cached_property
    def ranking(self) -> Array:
        """The roads, most urgent first. One with a blank input is placed as an average road."""
        model = self.model
        today = np.where(np.isnan(self.today), model.mean, self.today).clip(model.low)
        later = advance(model.inputs, today, np.nan_to_num(self.annual), self.years, self.growth)
        depth, limits = self.depths(self.outlook(today), later, self.years)
        shown = self.columns["chance_over_limit"][:, -1]
        chance = np.where(np.isnan(shown), chance_over(self.limit, depth, limits), shown)
        return np.lexsort((-depth, -chance) if model.growth else (-depth,))

    def by_year(self, roads: Any = slice(None)) -> Any:
        count = self.years + 1
        rows = self.rows[roads].repeat(count)
        columns = {"year": np.arange(len(rows)) % count}
        columns |= {name: values[roads].ravel() for name, values in self.columns.items()}
        columns |= {name: values[roads].repeat(count) for name, values in self.reached.items()}
        return self.table.extended(columns, rows)

    def headline(self) -> dict[str, Array]:
        """What a summary adds to each road's own columns."""
        predicted = self.columns["predicted_rut_mm"][:, 0]
        last = {name: self.columns[name][:, -1] for name in ("chance_over_limit", "note")}
        today = np.where(np.isnan(self.measured), predicted, self.measured)
        return {"today_mm": today, **self.reached, **last}

    def summary(self) -> Any:
        order = self.ranking
        added = {name: values[order] for name, values in self.headline().items()}
        return self.table.extended(added, self.rows[order])


def measured_depths(table: Table) -> Array:
    """Today's depths; NaN where there is none. One under another header must not be missed."""
    if "rut_mm" in table or table.near_miss("rut_mm"):
        return table.measurements("rut_mm")
    for name in table.names:
        if re.search(r"(^|_)rut", name) and not re.search("predicted|rut_low|rut_high|limit", name):
            header = table.header(name)
            raise ValueError(
                f"{table.source} has no column rut_mm. If {header!r} is not today's measured "
                f"depth, leave it out. If it is, give its unit:{option('rut_mm', header)}"
                + option("rut_in", header)
            )
    return np.full(len(table), np.nan)
