"""What the model is: its origin as recorded, its graph, its scalers and its weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

import nn

from ..fitting.record import Record, is_synthetic
from ..table import Table
from .diagram import diagram
from .page import Page

LARGE = 200  # weights; the long listings of a larger network start folded
SCALERS = {
    nn.MinMax: "a straight line that takes low and high to {0.to[0]:g} and {0.to[1]:g}",
    nn.Log: "ln(x + shift) in the chosen columns",
    nn.YeoJohnson: "Yeo and Johnson's power transform",
}


def origin(page: Page, record: Record) -> None:
    page.add("h3", "Origin (recorded in the model, not verified)")
    facts = {
        "Recipe": record.recipe,
        "Seed": "none" if record.seed is None else record.seed,
        "Version of nn-pavement": record.version,
        "Training data": f"{record.data_name}{' (synthetic)' * record.synthetic}",
        "Its SHA-256": record.data_sha256 or "none recorded",
        "Rows before cleaning": f"{record.rows:,}",
        "Unseen scores are by": record.group,
        "Credit": record.credit,
        "Remarks": " ".join(record.remarks),
    }
    page.table([], [(name, str(value)) for name, value in facts.items() if value != ""])
    if record.dropped:
        page.table(["Cleaning step", "Rows dropped"], record.dropped)
    else:
        page.say("No cleaning step is recorded as dropping a row.")


def recorded_training(page: Page, record: Record) -> None:
    from ..plots.fit import learning_curve

    page.add("h3", "Training (recorded in the model)")
    if record.history.training:
        caption = "Learning curve, as recorded during training. The audit does not verify it."
        page.figure(learning_curve(record.history), caption)
    else:
        page.say("The model holds no learning curve.")
    if record.scores:
        page.say("Scores as recorded. They are not verified, unless a check at the top names them.")
        page.frame(pd.DataFrame(record.scores), 3)


def structure(page: Page, net: nn.Model, title: str) -> None:
    network = net.network
    page.add("h3", title)
    page.figure(
        diagram(net),
        f"The graph, between its scalers: {network.size:,} weights and biases. Blue weights are "
        "positive and orange ones negative; thicker is larger."
        + " A dashed arc feeds a later node."
        * any(len(reads) > 1 for reads in network.reads),
    )
    with page.folded("Scalers and weights", network.size > LARGE):
        page.say("Values are rounded here; the model file and the code exports hold every digit.")
        scalers(page, "Input", net.input_scalers, net.input_names)
        scalers(page, "Output", net.output_scalers, net.output_names)
        for number, (index, Wb) in enumerate(network.layers().items(), 1):
            units, columns = network.shapes[index]
            first = network.reads[index] == (0,)
            sources = net.input_names if first else [f"from {k}" for k in range(1, columns)]
            for member, block in enumerate(Wb.reshape(-1, units, columns).tolist(), 1):
                title = f"Weights of dense layer {number}" + f", member {member}" * (Wb.ndim > 2)
                rows = [(unit, *row) for unit, row in enumerate(block, 1)]
                page.table(["Unit", *sources, "bias"], rows, 6, title)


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


def name_table(
    page: Page, record: Record, table: Any, is_training_data: bool, dropped: list[tuple[str, int]]
) -> None:
    """Which table was given, and whether the model was trained on it."""
    page.add("h3", "The table")
    view = Table(table)
    name, sha256 = view.source, view.sha256
    if is_training_data:
        how = "byte for byte" if sha256 and sha256 == record.data_sha256 else "value for value"
        page.remark(f"{name} is the training data, {how}.")
    else:
        page.remark(f"{name} is not the training data, though it may share rows with it.")
    if is_synthetic(view):
        page.remark(f"{name} is synthetic, and so is every score on it.")
    page.say(f"It has {len(view):,} rows." + f" Its SHA-256 is {sha256}." * bool(sha256))
    if dropped:
        page.table(["Cleaning step, run afresh", "Rows dropped"], dropped)


def compare_scores(page: Page, record: Record, fresh: pd.DataFrame) -> None:
    """Check the recorded scores against those just computed. Text columns name a score."""
    keys = [str(name) for name in fresh if not pd.api.types.is_numeric_dtype(fresh[name])]
    recorded = pd.DataFrame(record.scores).reindex(columns=fresh.columns)
    both = fresh.merge(recorded.astype(dict.fromkeys(keys, str)), "left", keys, suffixes=("", "*"))
    new = both[fresh.columns.drop(keys)].to_numpy(float)
    old = both[fresh.columns.drop(keys) + "*"].to_numpy(float)
    # Another processor's rounding can move a retrained network a little.
    differ = both[~np.isclose(new, old, rtol=0.01, atol=0.005, equal_nan=True).all(axis=1)]
    parts = ", ".join((both if differ.empty else differ)[keys[0]].unique())
    detail = f"they {'agree to 1%' if differ.empty else 'differ'} for: {parts}"
    page.check("Recorded scores recomputed", differ.empty, detail)
