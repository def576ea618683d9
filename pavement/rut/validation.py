"""Cross-validation by site: scores beside plain baselines, and intervals from its errors."""

from __future__ import annotations

from typing import Any

import numpy as np

import nn

from ..fitting.baselines import linear_fit
from ..fitting.folds import equal_group_weights, folds
from ..fitting.scores import r_squared, rmse, storable
from . import recipes
from .growth import margin_terms
from .model import is_age_or_traffic
from .surveys import Surveys

FOLDS = 5
UNSEEN = "unseen sites"
TAIL = 0.05  # left outside each end of a 90% interval


def site_folds(surveys: Surveys, seed: int) -> nn.Array:
    return folds(surveys.site, FOLDS, seed)


def fit_recipe(
    surveys: Surveys, rows: nn.Array, recipe: str, grouped_parts: bool, seed: int
) -> tuple[nn.Model, nn.History]:
    x, rut, site = surveys.x[rows], surveys.rut[rows], surveys.site[rows]
    if recipe == "paper":
        part = recipes.paper_parts(site, grouped_parts, seed)
        return recipes.fit_paper(surveys.names, x, rut, part, seed)
    return recipes.fit_default(surveys.names, x, rut, site, seed)


def cross_validate(
    surveys: Surveys, recipe: str, grouped_parts: bool, seed: int, progress: nn.Progress | None
) -> tuple[nn.Array, list[nn.Model]]:
    """Each survey predicted by the whole recipe, run again without its site; and those nets."""
    fold, predicted, nets = site_folds(surveys, seed), np.empty(len(surveys.rut)), []
    count = int(fold.max()) + 1
    for k in range(count):
        if progress:
            progress(k, count + 1)
        nets.append(fit_recipe(surveys, fold != k, recipe, grouped_parts, seed)[0])
        predicted[fold == k] = nets[k].predict(surveys.x[fold == k])[:, 0]
    return predicted, nets


def baselines(surveys: Surveys, seed: int) -> dict[str, nn.Array]:
    """Plain predictors, each fitted without the site that it predicts."""
    fold, weight = site_folds(surveys, seed), equal_group_weights(surveys.site)
    logged = [is_age_or_traffic(name) for name in surveys.names]
    designs = {"mean": surveys.x[:, :0], "linear regression": surveys.x}
    if any(logged):
        designs["linear regression, log age and traffic"] = nn.Log(logged, 1).transform(surveys.x)
    predictions = {}
    for name, x in designs.items():
        predictions[name] = predicted = np.empty(len(x))
        for k in np.unique(fold):
            c = linear_fit(x[fold != k], surveys.rut[fold != k], weight[fold != k])
            predicted[fold == k] = c[0] + x[fold == k] @ c[1:]
    return predictions


def score(
    part: str,
    predictor: str,
    measured: nn.Array,
    predicted: nn.Array,
    site: nn.Array | None = None,
    limits: nn.Array | None = None,
) -> dict[str, Any]:
    """One line of the score table. Given `site`, each site counts once; else each row."""
    weight = None if site is None else equal_group_weights(site)
    coverage = np.nan
    if limits is not None:
        coverage = np.average((limits[0] <= measured) & (measured <= limits[1]), weights=weight)
    return {
        "part": part,
        "predictor": predictor,
        "rows": len(measured),
        "r2": storable(r_squared(measured, predicted, weight)),
        "rmse_mm": storable(rmse(measured, predicted, weight)),
        "coverage": storable(coverage),
    }


def upper_quantile(values: nn.Array, site: nn.Array) -> float:
    """The value that a new site stays under 95% of the time.

    Few sites show too little of the tail, so the level is raised by half a site's share.
    """
    weight = equal_group_weights(site)
    level = min(1.0, 1 - TAIL + 0.5 / weight.sum())
    return float(np.quantile(values, level, weights=weight, method="inverted_cdf"))


def calibrate_interval(rut: nn.Array, predicted: nn.Array, site: nn.Array) -> tuple[float, float]:
    """The 90% bounds of measured / predicted: an interval that widens with the prediction."""
    ratio = rut / np.maximum(predicted, 1e-3)
    return min(-upper_quantile(-ratio, site), 1.0), max(upper_quantile(ratio, site), 1.0)


def calibrate_margins(
    error: nn.Array, measured: nn.Array, years: nn.Array, site: nn.Array
) -> nn.Array:
    """How far below and above a forecast the later survey may lie, as `Growth.margins`.

    Quantile regression, by least squares reweighted with (0.95 or 0.05) / |residual|.
    """
    terms, weight = margin_terms(measured, years), equal_group_weights(site)
    floor, margins = 0.02 * error.std() + 1e-9, []
    for miss in -error, error:
        pull = weight
        for _ in range(20):
            c = linear_fit(terms, miss, pull)
            residual = miss - c[0] - terms @ c[1:]
            pull = weight * np.where(residual > 0, 1 - TAIL, TAIL) / (abs(residual) + floor)
        slopes = np.maximum(c[1:], 0)  # looking further, or from deeper, is never surer
        margins.append([upper_quantile(miss - terms @ slopes, site), *slopes])
    return np.array(margins)
