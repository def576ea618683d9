"""A table of rut surveys as arrays for training: complete rows, their sites, and repeat pairs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import nn

from ..fitting.record import fingerprint
from ..table import Table
from .forecasting import advance
from .model import LTPP_INPUTS, PAPER_INPUTS, is_age_or_traffic
from .prediction import DERIVED, read_inputs

MAX_ROWS = 500_000
MAX_INPUTS = 20
ROAD = re.compile(r"(road|route|highway|segment|project|link|shrp)(_?(id|name|no|number))?")


@dataclass
class Pairs:
    """Two surveys of one untreated surface: the first, and what was found `years` later."""

    site: nn.Array
    today: nn.Array
    later: nn.Array  # the inputs as a forecast would have projected them
    measured: nn.Array
    years: nn.Array
    depth: nn.Array

    def take(self, rows: nn.Array) -> Pairs:
        return Pairs(*(values[rows] for values in vars(self).values()))


@dataclass
class Surveys:
    names: list[str]
    x: nn.Array  # (rows, inputs)
    rut: nn.Array
    site: nn.Array  # a number for each site, from 0
    group: str  # the column that `site` came from, or "" if there is none
    rows: nn.Array  # each survey's place in the table
    dropped: list[tuple[str, int]]
    remarks: list[str]

    @property
    def sites(self) -> int:
        return int(self.site.max()) + 1

    def fingerprint(self) -> str:
        return fingerprint([*self.x.T, self.rut, self.site])


def choose_inputs(table: Table, inputs: Sequence[str] | None) -> list[str]:
    if inputs is None:
        has_ltpp = all(name in table or table.near_miss(name) for name in LTPP_INPUTS)
        has_paper = all(name in table for name in PAPER_INPUTS)
        if not has_ltpp and (has_paper or "age_yr" not in table and "modulus_ksi" in table):
            return list(PAPER_INPUTS)
        return list(LTPP_INPUTS)
    names = [table.resolve(name) for name in ([inputs] if isinstance(inputs, str) else inputs)]
    if not 1 <= len(names) <= MAX_INPUTS or len(set(names)) < len(names):
        raise ValueError(f"inputs must name 1 to {MAX_INPUTS} different columns")
    if "rut_mm" in names:
        raise ValueError("rut_mm is what the model predicts, so it cannot be an input")
    return names


def read_surveys(table: Table, names: list[str], group: str | None) -> Surveys:
    if len(table) > MAX_ROWS:
        raise ValueError(f"{table.source} has {len(table):,} rows; training takes {MAX_ROWS:,}")
    x, derived = read_inputs(table, names, table.measurements)
    for i, column in np.argwhere((x < 0) & [is_age_or_traffic(name) for name in names])[:1]:
        raise ValueError(f"{table.where(i, names[column])}: age and traffic cannot be negative")
    rut, remarks = table.measurements("rut_mm"), []
    blanks = dict(zip([*names, "rut_mm"], [*np.isnan(x).T, np.isnan(rut)], strict=True))
    group = table.resolve(group) if group else site_column(table)
    if group:
        site = table.labels(group)
        blanks[group] = blanks.get(group, False) | (site == "")
    else:
        site, alike = likely_roads(names, np.nan_to_num(x))
        remarks.append(
            f"There is no site or section column, so rows with the same {', '.join(alike)} count "
            "as one site. If another column names the road, give it as --group."
        )

    keep, dropped = np.ones(len(table), bool), []
    for name, blank in blanks.items():
        if (lost := np.flatnonzero(keep & blank)).size:
            listed = ", ".join(str(table.row_number(i)) for i in lost[:8])
            more = f" and {lost.size - 8:,} more" if lost.size > 8 else ""
            dropped.append((f"blank {name} (row {listed}{more})", lost.size))
        keep &= ~blank
    if not keep.any():
        raise ValueError(f"{table.source} has no row with all of {', '.join(blanks)}")
    if derived[keep].any():
        remarks.append(f"{DERIVED} in {derived[keep].sum():,} rows.")
    order = np.lexsort((rut, *x.T))  # so that sorting the table another way changes nothing
    rows = order[keep[order]]
    return Surveys(names, x[rows], rut[rows], codes(site[rows]), group, rows, dropped, remarks)


def site_column(table: Table) -> str:
    for name in "site", "section":
        if name in table or table.near_miss(name):
            table.require(name)  # falling back past a misspelt one would split its sites
            return name
    return next(filter(ROAD.fullmatch, table.names), "")


def likely_roads(names: list[str], x: nn.Array) -> tuple[nn.Array, list[str]]:
    """Group rows that may be repeat surveys: as coarsely as still leaves 20 groups to score on."""
    lasting = [name for name in names if not is_age_or_traffic(name)]
    for alike in [name for name in lasting if name != "temperature_c"], lasting, names:
        road = np.unique(x[:, np.isin(names, alike)], axis=0, return_inverse=True)[1].ravel()
        if road.max(initial=0) >= 19:
            break
    return road, alike


def codes(labels: nn.Array) -> nn.Array:
    """Labels numbered in order of appearance, so that their spelling moves no split."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels.tolist()])


def repeat_pairs(table: Table, surveys: Surveys) -> Pairs:
    """Pairs of surveys, half a year or more apart, of one section with no treatment between."""

    def column(name: str) -> nn.Array:
        values = table.measurements(name) if name in table else np.full(len(table), np.nan)
        return values[surveys.rows]

    # An overlay changes the thickness, and any treatment changes LTPP's construction_no.
    keys = [surveys.site, np.nan_to_num(column("thickness_in"))]
    for name in "site", "section", "construction_no":
        if name in table:
            keys.append(codes(table.labels(name)[surveys.rows]))
    surface = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    age, annual = column("age_yr"), column("esal_annual")
    order = np.lexsort((age, surface))
    # A few partners a survey, near and far, so that the pairs grow no faster than the rows.
    partners = np.clip(400_000 // len(age), 6, 30)
    lags = np.unique(np.geomspace(1, np.bincount(surface).max(), partners).round().astype(int))
    first = np.concatenate([order[:-lag] for lag in lags])
    second = np.concatenate([order[lag:] for lag in lags])
    paired = (surface[first] == surface[second]) & (age[second] - age[first] >= 0.5)
    paired &= bool(surveys.group)  # rows that only look alike may be different roads
    first, second = first[paired], second[paired]
    years, annual = age[second] - age[first], annual[first]
    if "esal_total" in surveys.names:
        total = surveys.x[:, surveys.names.index("esal_total")]
        carried = np.maximum(total[second] - total[first], 0) / years
        annual = np.where(np.isnan(annual), carried, annual)
    later = advance(surveys.names, surveys.x[first], annual, years)
    measured, depth = surveys.rut[first], surveys.rut[second]
    return Pairs(surveys.site[first], surveys.x[first], later, measured, years, depth)
