"""The numbers that a model of one result ships, checked against each other and against a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from nn.equation import spread_over

from ..fitting.evaluation import MEAN, NETWORK, Evaluation
from ..fitting.model import TableModel
from ..fitting.scores import Scores
from ..rut.growth import Growth, reach
from ..rut.validation import FORECAST
from .checks import (
    LEAST_GROUPS,
    NO_TABLE,
    OTHER_TABLE,
    Check,
    error_holds,
    interval_holds,
    judged,
    same_numbers,
    same_scores,
    skipped,
)

# How far a rerun's numbers may be off: if it gives the shipped network, and if not.
EXACT, OTHER_PROCESSOR = 0.001, {"rut": 0.01, "table": 0.1}
RERUN_CHECKS = "Weights recomputed", "Recorded scores recomputed"
NO_NOISE = 0.01  # errors under this share of the results' spread are the optimiser's luck
FEW_GROUPS = 5  # a table of fewer cannot show that a model is no better than its mean
TYPICAL = np.array([2.0, 5, 10, 5]), np.array([1.0, 3, 5, 10])  # depths, and years ahead


def accuracy_checks(model: TableModel, found: Evaluation | None) -> list[Check]:
    checks = [*record_checks(model), *table_checks(model, found)]
    if model.record.recipe != "imported":
        checks += rerun_checks(model, found)
    return checks


def recorded(scores: Scores, predictor: str) -> dict[str, Any]:
    """A predictor's line on unseen rows, under plain names."""
    for line in scores:
        if line["predictor"] == predictor and line["part"].startswith(("unseen", "forecast")):
            return {key.removesuffix("_mm"): value for key, value in line.items()}
    raise ValueError(f"its record has no unseen score of {predictor!r}")


def record_checks(model: TableModel) -> list[Check]:
    """What the file says against itself. These need no table."""
    scores = model.record.scores
    if not scores:
        return []
    network, mean = recorded(scores, NETWORK), recorded(scores, MEAN)
    useful = network["r2"] > 0 and not model.record.caution
    detail = model.record.caution or f"its recorded R² on {network['part']} is {network['r2']:.3f}"
    # R² = 1 - RMSE² / variance, and two scores of the same rows have the same variance.
    implied = 1 - (1 - mean["r2"]) * (network["rmse"] / mean["rmse"]) ** 2
    agrees = abs(implied - network["r2"]) < 1e-6 and mean["r2"] < 0.01
    return [
        judged("Record beats the mean", useful, detail),
        judged("Record agrees with itself", agrees, f"its RMSEs imply an R² of {implied:.3f}"),
    ]


def forecast_reach(growth: Growth) -> Any:
    return reach(growth.margins, *TYPICAL)


def table_checks(model: TableModel, found: Evaluation | None) -> list[Check]:
    """The weights and bounds as shipped, on whatever table was given."""
    scores, growth = model.record.scores, getattr(model, "growth", None)
    beats, interval, forecast = f"Beats the mean of {model.target}", "90% interval", "Forecast"
    if found is None:
        names = beats, *([interval] if model.interval else []), *([forecast] if growth else [])
        return skipped(NO_TABLE, *names)
    own, *forecasts = found.shipped
    r2 = own.line()["r2"]
    if r2 is None or found.data.groups < FEW_GROUPS and not found.is_training_data:
        checks = skipped("the table has too few different rows or groups", beats)
    else:
        checks = [judged(beats, r2 > 0, f"R² is {r2:.3f} on this table")]
    rows = max(recorded(scores, NETWORK)["rows"], LEAST_GROUPS) if scores else np.inf
    if scores:
        errors, rmse = own.predicted - own.measured, recorded(scores, NETWORK)["rmse"]
        rmse = max(rmse, NO_NOISE * own.measured.std())
        checks.append(error_holds("Recorded error holds", errors, own.group, rmse, rows))
    if own.bounds is not None:
        checks.append(
            interval_holds(interval, own.measured, own.bounds, own.group, recorded_rows=rows)
        )
    if growth and not forecasts:
        checks += skipped("the table has too few sections that were surveyed twice", forecast)
    elif growth:
        own, rmse = forecasts[0], recorded(scores, FORECAST)["rmse"]
        assert own.bounds is not None
        checks += [
            error_holds(
                "Forecast's recorded error holds", own.predicted - own.measured, own.group, rmse
            ),
            interval_holds("Forecast's 90% interval", own.measured, own.bounds, own.group),
        ]
    return checks


def rerun_checks(model: Any, found: Evaluation | None) -> list[Check]:
    """On the training data, every number is worked out again."""
    if found is None or found.training is None:
        return skipped(OTHER_TABLE if found else NO_TABLE, "Training range", *RERUN_CHECKS)
    spans = (
        np.transpose([model.low, model.high, model.mean]),
        np.transpose(model.range_of(found.training)),
    )
    ranges = {
        f"the range or mean of {name}": pair
        for name, *pair in zip(model.inputs, *spans, strict=True)
    }
    checks, fresh = [same_numbers("Training range", ranges)], found.rebuilt
    if fresh is None:
        return checks + skipped(
            "the table lacks the column that training split it by", *RERUN_CHECKS
        )
    x = spread_over(fresh.low, fresh.high)
    gap = abs(model.unchecked(x) - fresh.unchecked(x)).max() / found.training.y.std()
    if gap <= EXACT:
        share = EXACT
        checks.append(judged("Weights recomputed", True, "the recipe gives the same network"))
    else:
        share = OTHER_PROCESSOR[model.kind]
        why = "the rerun gives another network (so would another processor, or altered weights)"
        checks += skipped(why, "Weights recomputed")
    checks.append(same_scores(model.record.scores, fresh.record.scores, share))
    if model.interval:  # a quantile jumps from row to row, and so moves more than a mean
        numbers = {"the interval": (model.interval, fresh.interval)}
        checks.append(same_numbers("Interval recomputed", numbers, 3 * share))
    if getattr(model, "growth", None) and fresh.growth:
        checks.append(forecast_recomputed(model.growth, fresh.growth, share))
    return checks


def forecast_recomputed(shipped: Growth, fresh: Growth, share: float) -> Check:
    numbers = {
        "each bound's reach": (forecast_reach(shipped), forecast_reach(fresh)),
        "exp of each rate": (np.exp(shipped.rates), np.exp(fresh.rates)),
        "the years validated": (shipped.validated_years, fresh.validated_years),
    }
    return same_numbers("Forecast recomputed", numbers, 3 * share)
