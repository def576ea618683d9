"""The checks of a mix model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

import nn
from nn.equation import spread_over

from ..fitting.scores import Scores, r_squared
from ..mix.evaluation import evaluate, score_lines
from ..mix.model import MixModel
from ..table import Table
from .arithmetic import Gradients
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

# An interval is for a batch's true average. Of the means of a few specimens it holds fewer, and
# this many if half of their error's variance is the specimens' own, the most that is allowed for.
MEANS_HELD = 0.75
UNTRAINED_R2 = -0.05  # where the knowns tell nothing, a trained ADNN gives the mean, which scores 0
FIRST_RELEASE_SCATTER = 0.35  # its rule for the scatter differs from today's by up to this share


def typical(model: MixModel) -> nn.Array:
    """The ADNN's inputs for an average request, with the first level of each category."""
    schema, known = model.schema, model.adnn_ranges
    values = {name: model.means[name] for name in known if name in schema.ranges}
    values |= {schema.encoded_names([name])[0]: 1.0 for name in schema.levels}
    return np.array([values.get(name, 0.0) for name in model.adnn.input_names])


def checker_gradients(model: MixModel) -> list[Gradients]:
    """Of the first member: all share one graph."""
    if not model.checker:
        return []
    ensemble = model.checker.ensemble
    first = nn.Network(ensemble.network.nodes[-1], ensemble.network.weights[0])
    box = [model.schema.ranges.get(name, (0, 1)) for name in ensemble.input_names]
    x = spread_over(*np.transpose(box))
    return [Gradients.of("Gradient check, checker", replace(ensemble, network=first), x)]


def checks(model: MixModel, x: nn.Array, table: Table | None) -> tuple[Any, list[Check]]:
    """The model's evaluation on the table, if there is one, and its checks."""
    found = [
        knowns_pass_through(model, x),
        beats_mean("Record beats the mean", model, model.record.scores),
    ]
    of_training = ["Training range", "Recorded scores recomputed", "ADNN is trained"]
    of_training += ["Checker's calibration"] if model.checker else []
    if table is None:
        return None, found + skipped(NO_TABLE, "Errors and intervals", *of_training)
    points = evaluate(model, table)
    found += table_checks(model, points)
    if not points.attrs["training_data"]:
        return points, found + skipped(OTHER_TABLE, *of_training)
    return points, found + rerun_checks(model, points)


def knowns_pass_through(model: MixModel, x: nn.Array) -> Check:
    known = np.isin(model.adnn.input_names, list(model.adnn_ranges))
    share = (abs(model.adnn.predict(x) - x) / np.maximum(1, abs(x))).max(initial=0, where=known)
    detail = f"largest change {share:.1e} of max(1, |value|), at {len(x):,} points"
    # Yeo-Johnson there and back keeps only about 8 digits of a very skewed column.
    return judged("Known values pass through", share <= 1e-6, detail)


def beats_mean(name: str, model: MixModel, scores: Scores) -> Check:
    """Each test that the checker vouches for must; with no checker, the ADNN's binder content."""
    tests = [test for test in model.schema.targets if test not in model.unpredictable]
    outputs = tests or (list(model.schema.targets) if model.checker else ["binder"])
    r2 = {line["output"]: line["r2"] or 0 for line in scores if line["output"] in outputs}
    detail = "R² on unseen mixes: " + ", ".join(f"{output} {r2[output]:.2f}" for output in r2)
    return judged(name, min(r2.values(), default=0) > 0 and (tests or not model.checker), detail)


def table_checks(model: MixModel, points: Any) -> list[Check]:
    """The checker's weights and intervals as shipped, on whatever table was given."""
    if points["group"].nunique() < LEAST_GROUPS and not points.attrs["training_data"]:
        return skipped("the table has too few mixes", "Errors and intervals")
    found = [beats_mean("Beats the mean", model, score_lines(points, model.record.recipe))]
    recorded = {line["output"]: line for line in model.record.scores}
    for test in (test for test in model.schema.targets if test not in model.unpredictable):
        rows = points[points["output"] == test]
        measured, predicted, mix = (rows[n].to_numpy() for n in ("measured", "predicted", "row"))
        bounds, rmse = rows[["low", "high"]].to_numpy(), recorded[test]["rmse"]
        found += [
            error_holds(f"Recorded error of {test} holds", predicted - measured, mix, rmse),
            interval_holds(f"Interval of {test}", measured, bounds, mix, MEANS_HELD),
        ]
    return found


def rerun_checks(model: MixModel, points: Any) -> list[Check]:
    fresh, ranges = points.attrs["rebuilt"], points.attrs["ranges"]
    spans = {name: (span, ranges[name]) for name, span in model.schema.ranges.items()}
    for name in () if model.first_release else ("low", "high", "slopes", "covariances", "furthest"):
        spans[f"the region's {name}"] = getattr(model.region, name), getattr(fresh.region, name)
    train = points[(points["part"] == "train") & ~points["output"].isin(model.adnn_ranges)]
    fits = [r_squared(rows["measured"], rows["predicted"]) for _, rows in train.groupby("output")]
    r2 = np.nanmedian(fits)
    found = [
        same_numbers("Training range", spans),
        judged("ADNN is trained", r2 > UNTRAINED_R2, f"median R² {r2:.2f} on its training mixes"),
    ]
    if points.attrs["scores"]:
        found.append(same_scores(model.record.scores, points.attrs["scores"], 0.01))
    if model.first_release:
        found += skipped("release 0.1.0 worked them out another way", "Region; ADNN's scores")
    if model.checker:
        names = ["scatter", "trusted", "new_source_scatter"]
        numbers = {n: (getattr(model.checker, n), getattr(fresh.checker, n)) for n in names}
        unbound = set(fresh.bound_to) - set(model.bound_to)
        numbers["sources that it wrongly carries over to"] = len(unbound), 0
        share = FIRST_RELEASE_SCATTER if model.first_release else 0.01
        found.append(same_numbers("Checker's calibration", numbers, share))
    return found
