"""A mix model's own sections: its checker, its known values, and its fit to a lab's table."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import nn
from nn.equation import spread_over

from ..fitting.scores import r_squared
from ..mix.evaluation import PARTS, evaluate
from ..mix.model import MixModel
from ..plots.fit import error_histogram, predicted_against_measured
from .arithmetic import gradient_section
from .identity import compare_scores, name_table, structure
from .page import Page


def typical(model: MixModel) -> nn.Array:
    """The ADNN's inputs for an average request, with the first level of each category."""
    schema, known = model.schema, model.adnn_ranges
    values = {name: model.means[name] for name in known if name in schema.ranges}
    values |= {schema.encoded_names([name])[0]: 1.0 for name in schema.levels}
    return np.array([values.get(name, 0.0) for name in model.adnn.input_names])


def other_parts(page: Page, model: MixModel) -> None:
    if model.why_unchecked:
        page.remark(f"Its designs are unchecked: {model.why_unchecked}.")
    if model.checker:
        members = len(model.checker.ensemble.network.weights)
        structure(page, model.checker.ensemble, f"The checker: the first of {members} members")
        rows = zip(model.schema.targets, model.checker.trusted, *model.checker.scatter, strict=True)
        headers = ["Test", "Trusted", "Scatter, voids given", "Scatter, voids inferred"]
        page.table(headers, rows, 3, "Its calibration, on its own scale (recorded)")


def checker_gradients(page: Page, model: MixModel) -> None:
    if model.checker:
        ensemble = model.checker.ensemble
        first = nn.Network(ensemble.network.nodes[-1], ensemble.network.weights[0])
        box = [model.schema.ranges.get(name, (0, 1)) for name in ensemble.input_names]
        page.add("h3", "The checker's first member (all share one graph)")
        x = spread_over(*np.transpose(box))
        gradient_section(page, replace(ensemble, network=first), x, "Gradient check, checker")


def behaviour(page: Page, model: MixModel, x: nn.Array) -> None:
    page.add("h2", "How the ADNN behaves")
    net, names = model.adnn, model.adnn.input_names
    known = np.isin(names, list(model.adnn_ranges))
    share = (abs(net.predict(x) - x) / np.maximum(1, abs(x))).max(initial=0, where=known)
    detail = f"largest change {share:.1e} of max(1, |value|) at {len(x):,} points in range"
    # Yeo-Johnson there and back keeps only about 8 digits of a very skewed column.
    page.check("Known values pass through", bool(share <= 1e-6), detail)
    page.say(f"The input-output skip must return each known value: {detail} (limit 1e-06).")

    if latent_effect(net, x) < 1e-9:
        page.remark("The latent node moves no output at the points tried: the skip does the work.")

    binder, rows = names.index("binder"), []
    for name, ends in model.adnn_ranges.items():
        if name in model.schema.ranges:
            pair = np.where(np.equal(names, name), np.c_[list(ends)], typical(model))
            rows.append((name, *ends, *net.predict(pair)[:, binder]))
    page.say(
        "Sensitivity: one input at a time, the others as in the worked prediction. Real inputs "
        "move together, so these pairs show the network's response and are not designs."
    )
    page.table(["Input", "Lowest", "Highest", "Binder (%) at lowest", "At highest"], rows, 4)


def latent_effect(net: nn.Model, x: nn.Array) -> float:
    """How far the narrowest node varies, times the steepest slope of the outputs along it."""
    widths = [node.width for node in net.network.nodes]
    latent = max(k for k, width in enumerate(widths) if width == min(widths))
    tape = nn.Tape(net.network, len(x))
    tape.backward(np.ones_like(tape.forward(net.scale_inputs(x).T)))
    return float(np.ptp(tape.values[latent]) * abs(tape.gradients[latent]).max())


def fit(page: Page, model: MixModel, table: Any) -> None:
    if table is None:
        page.remark(
            "No table was given, so accuracy was not measured. Give a TABLE for scores beside "
            "baselines, predicted against measured, and the error histograms."
        )
        return
    points, record = evaluate(model, table), model.record
    trained = points.attrs["training_data"]
    name_table(page, record, table, trained, points.attrs["dropped"])
    held_out, paper = "test" if trained else "new", record.recipe == "paper"
    given = points["output"].isin(model.adnn_ranges if paper else [])
    known, points = points[given], points[~given]
    scores = score_table(points)
    unseen = scores[scores["part"] == held_out]

    page.add("h3", "Scores beside baselines")
    page.say(
        "In each output's own unit. The baselines are the training mean, and a linear regression "
        "on the same inputs that did not see the mix. Binder and sieves are the ADNN's proposal"
        + "; the tests are the checker's prediction" * bool(model.checker)
        + ", by members that never saw the mix" * bool(model.checker and trained)
        + ". These scores do not say whether a design meets its targets: a trial batch does."
    )
    for part, rows in scores.groupby("part", sort=False):
        page.frame(rows.drop(columns="part"), 3, f"Part: {part}")
    listed = ", ".join(f"{row.output} {row.r2:.2f}" for row in unseen.itertuples())
    page.remark(f"R² on the {held_out} mixes: {listed}.")
    if weak := list(unseen["output"][unseen["r2"] <= unseen["r2_of_mean"]]):
        page.remark(f"The training mean does as well or better for {', '.join(weak)}.")
    # The default recipe records the ADNN's scores over five trainings, of which one is kept.
    same = unseen if paper else unseen[unseen["output"].isin(model.schema.targets)]
    if trained and len(same):
        compare_scores(page, record, same[["output", "mae", "r2"]])

    for part in scores["part"].unique():
        figure = predicted_against_measured(points[points["part"] == part], "output")
        page.figure(figure, f"Predicted against measured. Part: {part}.")
    known = known[(known["part"] == held_out) & known["output"].isin(model.schema.ranges)]
    if len(known):
        caption = f"The known values, as they come out. Part: {held_out}."
        page.figure(predicted_against_measured(known, "output"), caption)
    figure = error_histogram(points[points["part"] == held_out], "output")
    page.figure(figure, f"Error histograms. Part: {held_out}.")


def score_table(points: pd.DataFrame) -> pd.DataFrame:
    """The mix paper's Table 3, for each part."""
    lines = []
    for part in *PARTS, "new":
        for output, rows in points[points["part"] == part].groupby("output", sort=False):
            measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
            line = {"part": str(part), "output": output, "rows": len(rows)}
            line["mae"] = abs(predicted - measured).mean()
            line["mse"], line["huber"] = nn.mse(predicted, measured), nn.huber(predicted, measured)
            for score, column in (
                ("r2", "predicted"),
                ("r2_of_mean", "baseline"),
                ("r2_of_linear", "linear"),
            ):
                line[score] = r_squared(measured, rows[column].to_numpy())
            lines.append(line)
    return pd.DataFrame(lines)
