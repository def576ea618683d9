"""Training a rut model: fit it, score it on unseen sites, and calibrate its intervals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import nn

from ..fitting.folds import equal_group_weights
from ..fitting.record import Record
from ..table import Table
from . import validation
from .evaluation import assess
from .growth import Growth, Outlook, bounds
from .model import TIMED, RutModel, is_age_or_traffic
from .surveys import Pairs, Surveys, choose_inputs, read_surveys, repeat_pairs

MIN_ROWS = 10
MIN_SITES = 3  # one to score on, and two to choose the weight decay with


def train(
    surveys: Any,
    *,
    inputs: Sequence[str] | None = None,
    recipe: str = "default",
    group: str | None = None,
    seed: int = 0,
    credit: str = "",
    progress: nn.Progress | None = None,
) -> RutModel:
    """Fit a model to a table of surveys. Its `record` holds the scores and remarks."""
    if recipe not in ("default", "paper"):
        raise ValueError(f"the recipe is default or paper, not {recipe!r}")
    table = Table(surveys)
    data = read_surveys(table, choose_inputs(table, inputs), group)
    grouped_parts = recipe == "paper" and bool(group)
    check_enough(data, table.source, MIN_SITES + grouped_parts)
    unseen, fold_nets = validation.cross_validate(data, recipe, grouped_parts, seed, progress)
    everything = np.ones(len(data.rut), bool)
    net, history = validation.fit_recipe(data, everything, recipe, grouped_parts, seed)
    record = Record.of(
        table,
        recipe,
        seed,
        data_fingerprint=data.fingerprint(),
        dropped=data.dropped,
        group=data.group,
        credit=credit,
        history=history,
    )
    low = np.where(np.isin(data.names, TIMED), 0.0, data.x.min(axis=0))
    model = RutModel(net, low, data.x.max(axis=0), data.x.mean(axis=0), record)
    model.grouped_parts = grouped_parts
    if recipe == "default":
        model.interval = validation.calibrate_interval(data.rut, unseen, data.site)
    record.scores = assess(model, data, unseen)[1]
    outcome, useful = verdict(record.scores)
    record.remarks, record.caution = [outcome, *data.remarks], "" if useful else outcome
    if recipe == "default":
        rising = ", ".join(filter(is_age_or_traffic, data.names))
        record.remarks.append(f"Inputs that can only deepen the rut: {rising or 'none'}.")
    if recipe == "default" and set(TIMED) & set(data.names):
        site_fold = np.zeros(data.sites, int)
        site_fold[data.site] = validation.site_folds(data, seed)
        learn_growth(model, repeat_pairs(table, data), site_fold, fold_nets)
    if np.ptp(model.unchecked(data.x)) < 0.01 * data.rut.std():
        record.remarks.append("No trend held from site to site: every road gets the mean depth.")
    if data.sites < 20:
        record.remarks.append(f"With only {data.sites} sites, scores and intervals are rough.")
    if record.synthetic:
        record.remarks.append("The table is synthetic, and so are this model and its scores.")
    if progress:
        progress(1, 1)
    return model


def check_enough(data: Surveys, source: str, sites: int) -> None:
    rows = max(MIN_ROWS, len(data.names) + 2)
    if len(data.rut) < rows:
        raise ValueError(f"{source} has {len(data.rut)} complete rows; training needs {rows}")
    if data.sites < sites:
        raise ValueError(
            f"{source} has {data.sites} {data.group or 'road'} value(s), and scoring on unseen "
            f"sites needs {sites}. Add sites, or name a finer column with --group."
        )
    if np.ptp(data.rut) == 0:
        raise ValueError(f"rut_mm is constant in {source}, so there is nothing to learn")
    for name, column in zip(data.names, data.x.T, strict=True):
        if np.ptp(column) == 0:
            raise ValueError(
                f"{name} is constant ({column[0]:g}) in {source}, so its effect cannot be "
                "learnt. Leave it out with --inputs."
            )


def verdict(scores: list[dict[str, Any]]) -> tuple[str, bool]:
    """The scores in a sentence, and whether the network is of any use."""
    r2 = {s["predictor"]: s["r2"] for s in scores if s["part"] == validation.UNSEEN}
    # With few sites the mean of the others scores below 0, and beating that shows nothing.
    net, mean = r2.pop("network"), max(r2.pop("mean"), 0)
    linear = max(r2.values())
    if net > mean:
        beaten = "both the mean and" if net > linear else "the mean, but not"
        return f"On unseen sites the network beats {beaten} linear regression.", True
    outcome = "beats neither the mean nor linear regression"
    if net > linear:
        outcome = "does not beat the mean (R² 0), and neither does linear regression"
    return f"On unseen sites the network {outcome}: do not plan with it.", False


def learn_growth(model: RutModel, pairs: Pairs, site_fold: nn.Array, nets: list[nn.Model]) -> None:
    """Fit the forecast from a measured depth; score and calibrate it on unseen sites."""
    fold = site_fold[pairs.site]
    if len(np.unique(fold)) < MIN_SITES:
        model.record.remarks.append(
            "Forecasts are not validated: that takes age_yr, and repeat surveys of three named "
            "sites. From a measured depth they follow the network's curve, with no interval."
        )
        return

    def outlook(net: nn.Model, some: Pairs) -> Outlook:
        return Outlook.of(net, some.today, some.later, some.measured, some.years)

    def fit(net: nn.Model, some: Pairs) -> Growth:
        return Growth.fit(outlook(net, some), some.depth, equal_group_weights(some.site))

    def margins(rows: nn.Array) -> nn.Array:
        some = pairs.take(rows)
        error = some.depth - depth[rows]
        return validation.calibrate_margins(error, some.measured, some.years, some.site)

    depth, shifted, alone = np.empty((3, len(fold)))
    for k in np.unique(fold):
        held = outlook(nets[k], pairs.take(fold == k))
        depth[fold == k] = fit(nets[k], pairs.take(fold != k)).depth(held)
        shifted[fold == k] = held.shifted
        alone[fold == k] = nets[k].predict(pairs.later[fold == k])[:, 0]
    limits = np.empty((2, len(fold)))
    for held_out in (fold == k for k in np.unique(fold)):
        some = pairs.take(held_out)
        limits[:, held_out] = bounds(margins(~held_out), depth[held_out], some.measured, some.years)

    # Validated as far ahead as a tenth of the sites, and at least three, were followed.
    reach = np.zeros(len(site_fold))
    np.maximum.at(reach, pairs.site, pairs.years)
    horizon = np.sort(reach)[-max(MIN_SITES, len(set(pairs.site)) // 10)]
    rates = fit(model.net, pairs).rates
    model.growth = Growth(rates, margins(np.ones(len(fold), bool)), int(horizon))
    model.record.remarks.append(f"Forecasts are validated up to {int(horizon)} years ahead.")

    part, rows = "forecast, 3 to 10 years", (pairs.years >= 3) & (pairs.years <= 10)
    if not rows.any():
        part, rows = "forecast", ~rows
    some = pairs.take(rows)
    for name, predicted, interval in (
        ("from the measured depth", depth, limits[:, rows]),
        ("curve shifted to the measured depth", shifted, None),
        ("no change", pairs.measured, None),
        ("inputs alone", alone, None),
    ):
        line = validation.score(part, name, some.depth, predicted[rows], some.site, interval)
        model.record.scores.append(line)
