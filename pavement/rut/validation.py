"""The forecast from a measured depth: fitted to repeat surveys, and scored on unseen sites."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

import nn
from nn import Array

from ..fitting.evaluation import Trial
from ..fitting.folds import cross_fit
from ..fitting.rows import LEAST_GROUPS, Rows
from ..table import Table
from .growth import Growth, Outlook, bounds, fit_margins, fit_rates
from .model import TIMED, cannot_advance
from .surveys import Options, Pairs, growing_inputs, repeat_pairs

FORECAST, NO_CHANGE = "from the measured depth", "no change"
NOT_VALIDATED = (
    "No forecast is validated: that takes age_yr, and roads at three sites that were each surveyed "
    "twice (rows with one section, or --id). From a measured depth, forecasts follow the network's "
    "curve, with no interval."
)


def outlook(net: nn.Model, pairs: Pairs) -> Outlook:
    return Outlook.of(net, pairs.today, pairs.measured).after(pairs.years, net, pairs.later)


@dataclass
class Learnt:
    """What a training found out about forecasting."""

    remarks: list[str]
    growth: Growth | None = None
    growing: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)


def learn_forecast(
    net: nn.Model, nets: list[nn.Model], table: Table, data: Rows, fold: Array, options: Options
) -> Learnt:
    """`nets[k]` has not seen the surveys of fold k."""
    if not set(TIMED) & set(data.names):
        return Learnt([])
    pairs = repeat_pairs(table, data, options.id)
    if growing := growing_inputs(data.names, options.rising, pairs):
        return Learnt([f"It cannot forecast: {cannot_advance(growing[0])}"], growing=growing)
    fold_of_site = np.empty(data.groups, int)
    fold_of_site[data.group] = fold
    if options.recipe == "paper":
        return Learnt([])
    if len(set(fold_of_site[pairs.site])) < LEAST_GROUPS:
        return Learnt([NOT_VALIDATED])
    return learn_growth(net, nets, pairs, fold_of_site[pairs.site])


def learn_growth(net: nn.Model, nets: list[nn.Model], pairs: Pairs, fold: Array) -> Learnt:
    def rates(net: nn.Model, some: Pairs) -> Array:
        return fit_rates(outlook(net, some), some.depth, some.site)

    def forecasts(seen: Array, unseen: Array) -> Array:
        net, some = nets[fold[unseen][0]], pairs.take(unseen)
        ahead = outlook(net, some)
        depth = ahead.depth(rates(net, pairs.take(seen)))
        return np.column_stack((depth, ahead.shifted, net.predict(some.later)))

    def margins(rows: Array) -> Array:
        some = pairs.take(rows)
        return fit_margins(some.depth - depth[rows], some.measured, some.years, some.site)

    def limits(seen: Array, unseen: Array) -> Array:
        return bounds(margins(seen), depth[unseen], pairs.measured[unseen], pairs.years[unseen])

    depth, shifted, alone = cross_fit(forecasts, fold).T
    others = {"curve shifted to the measured depth": shifted, NO_CHANGE: pairs.measured}
    trials = forecast_trials(
        pairs, depth, cross_fit(limits, fold), others | {"inputs alone": alone}
    )
    rmse = {trial.predictor: trial.line()["rmse"] for trial in trials}
    years = followed_years(pairs) if rmse[FORECAST] < rmse[NO_CHANGE] else 0
    remark = f"Forecasts are validated up to {years} years ahead."
    if not years:
        remark = "No forecast is validated: none beat assuming no change, a year or more ahead."
    return Learnt([remark], Growth(rates(net, pairs), margins(fold >= 0), years), trials=trials)


def followed_years(pairs: Pairs) -> int:
    """How far ahead a tenth of the sites, and at least three, were followed."""
    reach = np.zeros(pairs.site.max() + 1)
    np.maximum.at(reach, pairs.site, pairs.years)
    return int(np.sort(reach)[-max(LEAST_GROUPS, int(np.count_nonzero(reach)) // 10)])


def forecast_trials(
    pairs: Pairs, depth: Array, limits: Array, others: dict[str, Array]
) -> list[Trial]:
    """Scored over the years that a programme of works looks ahead, if any pair spans them."""
    part, rows = "forecast, 3 to 10 years", (pairs.years >= 3) & (pairs.years <= 10)
    if len(np.unique(pairs.site[rows])) < LEAST_GROUPS:
        part, rows = "forecast", np.ones(len(depth), bool)
    found, site = pairs.depth[rows], pairs.site[rows]
    plain = [Trial(part, name, found, values[rows], site) for name, values in others.items()]
    return [Trial(part, FORECAST, found, depth[rows], site, limits[rows]), *plain]
