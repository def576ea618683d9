"""Year-by-year forecasts, and the year in which each road reaches the limit."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

import nn

from ..modelfile import opened
from ..table import Table
from ..table.cells import shown
from .growth import Outlook, bounds
from .model import TIMED, RutModel
from .prediction import interval, read_inputs, result_columns

MAX_YEARS = 100
MAX_ROWS = 5_000_000  # roads x (years + 1)


def forecast(
    model: RutModel,
    roads: Any,
    years: int,
    *,
    limit_mm: float = 12.5,
    growth: float = 0.0,
    unchecked: bool = False,
) -> Any:
    """One row for each road and year 0..`years`. `growth` is traffic's, in percent a year."""
    model = opened(model, "rut")
    table = Table(roads)
    check_request(model, len(table), years, limit_mm, growth)
    today, derived = read_inputs(table, model.inputs, table.numbers)
    needs_traffic = "esal_total" in model.inputs
    annual = table.measurements("esal_annual") if needs_traffic else np.zeros(len(table))
    measured = measured_depths(table)

    road, year = np.divmod(np.arange(len(table) * (years + 1)), years + 1)
    x = advance(model.inputs, today[road], annual[road], year, growth)
    rut = model.unchecked(x)
    limits = interval(model, rut)
    known = ~np.isnan(measured[road]) & np.isfinite(rut)
    with np.errstate(all="ignore"):
        outlook = Outlook.of(
            model.net, today[road[known]], x[known], measured[road[known]], year[known]
        )
        rut[known], limits[:, known] = outlook.shifted, np.nan
        if model.growth:
            rut[known] = model.growth.depth(outlook)
            limits[:, known] = bounds(
                model.growth.margins, rut[known], outlook.measured, outlook.years
            )

    notes = model.faults(x, rut)
    notes.texts[np.isnan(annual[road]) & (year > 0)] = "esal_annual is blank"
    # A road that starts outside the range has no sound starting point for any year.
    notes.texts = np.where(notes.empty, notes.texts[year == 0][road], notes.texts)
    columns = result_columns(model, rut, limits, notes, derived[road], unchecked)
    given = ~np.isnan(columns["predicted_rut_mm"])
    notes.add(given & ~known, "no measured depth: forecast from the inputs alone")
    if model.growth:
        horizon = model.growth.validated_years
        notes.add(given & (year > horizon), f"beyond the {horizon} years validated")
    else:
        notes.add(given, "not validated on repeat surveys")
    reached = {
        name: years_to_limit(columns[source].reshape(-1, years + 1), measured, limit_mm)[road]
        for name, source in (
            ("years_to_limit", "predicted_rut_mm"),
            ("earliest_years_to_limit", "rut_high_mm"),
        )
    }
    return table.extended({"year": year, **columns, **reached}, road)


def measured_depths(table: Table) -> nn.Array:
    """Today's depths; NaN where there is none. One under another header must not be missed."""
    if "rut_mm" in table or table.near_miss("rut_mm"):
        return table.measurements("rut_mm")
    for name in table.names:
        if re.search(r"(^|_)rut", name) and not re.search("predicted|rut_low|rut_high|limit", name):
            raise ValueError(
                f"{table.source} has no column rut_mm. If {shown(table.header(name))} is today's "
                "measured depth, name it rut_mm or rut_in; if not, leave it out."
            )
    return np.full(len(table), np.nan)


def check_request(model: RutModel, roads: int, years: int, limit_mm: float, growth: float) -> None:
    if not set(TIMED) & set(model.inputs):
        raise ValueError(
            "this model cannot forecast: none of its inputs grows with time "
            "(it reads neither age_yr nor esal_total). The built-in ltpp can."
        )
    if not isinstance(years, int | np.integer) or not 0 <= years <= MAX_YEARS:
        raise ValueError(f"years must be a whole number from 0 to {MAX_YEARS}, not {years}")
    if not 0 < limit_mm < np.inf:
        raise ValueError(f"the limit must be a depth above 0 mm, not {limit_mm}")
    if not -100 < growth <= 100:
        raise ValueError(f"growth must be above -100 and at most 100 percent a year, not {growth}")
    if roads * (years + 1) > MAX_ROWS:
        raise ValueError(f"a forecast holds at most {MAX_ROWS:,} rows: use fewer roads or years")


def advance(
    names: list[str], x: nn.Array, annual: nn.Array, years: nn.Array, growth: float = 0.0
) -> nn.Array:
    """The inputs after `years`. Year k carries annual · (1 + g)ᵏ⁻¹ ESALs."""
    g, x = growth / 100, x.copy()
    years_of_traffic = np.expm1(years * np.log1p(g)) / g if g else years
    for column, name in zip(x.T, names, strict=True):
        if name == "age_yr":
            column += years
        elif name == "esal_total":
            column += np.where(years > 0, annual * years_of_traffic, 0)
        elif name == "esal_annual":
            column *= (1 + max(g, 0)) ** years  # lighter traffic does not heal a rut
    return x


def years_to_limit(depths: nn.Array, measured: nn.Array, limit_mm: float) -> nn.Array:
    """For each road's depths (roads, years + 1): the first year at the limit, as text.

    ">N" means not by year N, the last that has a number; "" means that no year has one.
    """
    over = depths >= limit_mm
    over[:, 0] |= measured >= limit_mm
    last = np.cumprod(~np.isnan(depths), axis=1).sum(axis=1) - 1
    never = np.array([f">{year}" for year in range(depths.shape[1])] + [""], object)[last]
    return np.where(over.any(axis=1), over.argmax(axis=1).astype(str).astype(object), never)


def by_urgency(result: Any) -> Any:
    """A forecast cut to one line a road, the most urgent first. Its index is the road's place."""
    year = result["year"].to_numpy()
    last = result[year == year.max()]
    roads = result[year == 0].reset_index(drop=True)
    roads = roads.rename(columns={"predicted_rut_mm": "today_mm"})
    roads[f"year_{year.max()}_mm"] = final = last["predicted_rut_mm"].to_numpy()
    roads["note"] = last["note"].to_numpy()

    roads["today_mm"] = np.fmax(roads["today_mm"], measured_depths(Table(result[year == 0])))
    # Past the last year with a number, nothing rules the limit out: that is the earliest.
    earliest = [
        int(t.lstrip(">") or 0) + (not t.isdigit()) for t in roads["earliest_years_to_limit"]
    ]
    expected = [int(t) if t.isdigit() else MAX_YEARS + 1 for t in roads["years_to_limit"]]
    return roads.iloc[np.lexsort((-np.fmax(final, roads["today_mm"]), earliest, expected))]
