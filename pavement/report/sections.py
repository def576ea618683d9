"""The audit's page: the verdict, what the model is, its arithmetic, and its scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

import nn

from .. import __version__
from ..fitting.evaluation import Evaluation
from ..fitting.model import TableModel
from ..fitting.record import Record
from ..mix.model import MixModel
from ..plots.fit import effects_figure, error_histogram, learning_curve, predicted_against_measured
from . import mathematics
from .checks import Check
from .diagram import diagram
from .findings import Findings
from .page import Page

SCALERS = {
    nn.Standard: "(x - mean) / deviation",
    nn.MinMax: "a straight line that takes low and high to {0.to[0]:g} and {0.to[1]:g}",
    nn.Log: "ln(x + shift) in the chosen columns",
    nn.YeoJohnson: "Yeo and Johnson's power transform",
}


def report(
    title: str,
    verdict: str,
    checks: list[Check],
    remarks: list[str],
    sha256: str,
    name: str,
    model: Any,
    found: Findings,
) -> str:
    page, record = Page(), getattr(model, "record", None)
    page.add("h1", title)
    page.add("p", verdict, f"verdict {verdict.partition(':')[0]}")
    page.table(["Check", "Result", "Detail"], checks, style="checks")
    page.say(" ".join(remarks))
    page.say(
        f"The model's content has the SHA-256 {sha256}. Everything here was computed from it "
        f"afresh by nn-pavement {__version__}, except what is labelled recorded."
    )
    page.add("h2", "What the model is")
    if record:
        origin(page, record)
    structure(page, found.net, "The ADNN" if isinstance(model, MixModel) else "The network")
    if isinstance(model, MixModel) and model.checker:
        structure(page, model.checker.ensemble, "The checker: the first member of its ensemble")
    mathematics.show(page, name, model, found)
    page.add("h2", "Figures and scores")
    for output, evaluation in found.evaluations:
        scores(page, output, evaluation)
    if found.mixes is not None:
        mix_scores(page, found.mixes)
    if record and record.scores and not found.is_training_data:
        page.add("h3", "Scores as recorded")
        page.frame(pd.DataFrame(record.scores), 3)
    if record and record.history.training:
        page.figure(learning_curve(record.history), "The learning curve, as recorded.")
    return page.document(title)


def origin(page: Page, record: Record) -> None:
    page.add("h3", "Origin, as recorded")
    facts = {
        "Recipe": record.recipe,
        "Seed": record.seed,
        "Version of nn-pavement": record.version,
        "Training data": record.data_name,
        "Its SHA-256": record.data_sha256,
        "Rows": record.rows,
        "Left out": "; ".join(f"{rows:,} {why}" for why, rows in record.dropped if rows),
        "Unseen scores are by": record.group,
        "Credit": record.credit,
        "Remarks": " ".join(record.remarks),
    }
    page.table([], [fact for fact in facts.items() if fact[1] not in ("", None)])


def structure(page: Page, net: nn.Model, title: str) -> None:
    network = net.network
    page.add("h3", title)
    page.figure(
        diagram(net),
        f"The graph, between its scalers: {network.size:,} weights and biases. Blue weights are "
        "positive and orange ones negative; thicker is larger. Any dashed arc is a skip.",
    )
    with page.folded("Scalers and weights", network.size > mathematics.LARGE):
        page.say("Values are rounded here; the model file and the code exports hold every digit.")
        scalers(page, "Input", net.input_scalers, net.input_names)
        scalers(page, "Output", net.output_scalers, net.output_names)
        for number, (index, Wb) in enumerate(network.layers().items(), 1):
            units, columns = network.shapes[index]
            first = network.reads[index] == (0,)
            sources = net.input_names if first else [f"from {k}" for k in range(1, columns)]
            rows = enumerate(Wb.reshape(-1, units, columns)[0].tolist(), 1)
            page.say(f"Weights of dense layer {number}:")
            page.table(["Unit", *sources, "bias"], [(unit, *row) for unit, row in rows], 6)


def scalers(page: Page, side: str, chain: Sequence[Any], names: Sequence[str]) -> None:
    if not chain:
        return
    steps = "; then ".join(f"{type(s).__name__}, {SCALERS[type(s)].format(s)}" for s in chain)
    page.say(f"{side} scalers, from raw units towards the network: {steps}.")
    settings = [
        (f"{type(scaler).__name__} {field.name}", np.broadcast_to(values, len(names)).tolist())
        for scaler in chain
        for field in fields(scaler)
        if isinstance(values := getattr(scaler, field.name), np.ndarray)
    ]
    headers, columns = zip(*settings, strict=True)
    page.table([side, *headers], zip(names, *columns, strict=True), 6)


def scores(page: Page, model: TableModel, found: Evaluation | None) -> None:
    page.add("h3", model.target)
    if model.record.data_name:
        page.figure(effects_figure(model), "One input at a time, the others at their averages.")
    if found is None:
        return
    left_out = "; ".join(f"{rows:,} {why}" for why, rows in found.dropped) or "none"
    rerun = "The recipe was run again without each fold. " if found.is_training_data else ""
    page.say(
        f"{rerun}The baselines are fitted to this table, each time without the rows that they "
        "predict. Each site or group counts once, except in the rut paper's parts. Coverage is the "
        f"share inside a 90% interval. Rows left out: {left_out}."
    )
    page.frame(found.scores, 3)
    page.figure(predicted_against_measured(found.points), "Predicted against measured.")
    page.figure(error_histogram(found.points), "The errors.")
    if found.regression:
        page.add("h3", "The rut paper's linear regression, on this table")
        page.say(
            "As in the paper, rows count as independent: repeat surveys make p look too small."
        )
    for frame in found.regression.values():
        page.frame(frame)


def mix_scores(page: Page, points: pd.DataFrame) -> None:
    left_out = "; ".join(f"{rows:,} {why}" for why, rows in points.attrs["dropped"] if rows)
    page.say(
        "On mixes that were not trained on, in each output's own unit, beside the training mean "
        "and a linear regression. Binder and sieves are the ADNN's; tests are the checker's. No "
        "score says that a design meets its targets: a trial batch does. "
        f"Rows left out: {left_out or 'none'}."
    )
    page.frame(pd.DataFrame(points.attrs["scores"]), 3)
    unseen = points[points["part"].isin(["test", "new"])]
    main = unseen[unseen["low"].notna() | (unseen["output"] == "binder")]
    page.figure(predicted_against_measured(main, "output"), "Predicted against measured.")
