"""Designs on the 0.45-power gradation chart, in their binder windows, and against their targets."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..fitting.storage import opened
from ..mix.checker import reported
from ..mix.model import MixModel
from ..mix.prediction import WINDOW
from ..mix.schema import Columns, take
from ..mix.spec import Limits, read_spec
from ..table import Table
from ..table.columns import label, sieve_mm
from . import COLOURS, GREY, panels, plain

MOST_REQUESTS = 4
MARKERS = "os^Dv"
LARGEST_STONES = 9.5, 12.5, 19, 25, 37.5, 50, 63  # mm


def design_chart(model: MixModel, designs: Any, spec: Any = None) -> Figure:
    """A line of charts for each of the first few requests that `mix.design` answered."""
    model, table = opened(model, MixModel), Table(designs)
    schema, limits = model.schema, read_spec(spec, model)
    tests = {t: schema.targets[t] for t in schema.targets if t not in model.unpredictable}
    # The added columns are read as written: their names may not be in the vocabulary.
    added = ["alternative", *WINDOW, *schema.designed, *(n for t in tests for n in reported(t))]
    columns = {name: np.asarray(designs[name], float) for name in added}
    columns |= {name: table.numbers(name) for name in (*tests, "nmas") if name in table}
    columns["status"] = np.asarray(designs["status"], object)
    request = np.cumsum(columns["alternative"] == 1)
    answered = np.unique(request[columns["status"] != "refused"])
    if not len(answered):
        raise ValueError("There is nothing to draw: every request was refused.")

    across, drawn = 3 if tests else 1, answered[:MOST_REQUESTS]
    figure, axes = panels(across * len(drawn), across, (4.8, 4.0))
    for line, number in enumerate(drawn):
        mixes, (first, *others) = take(columns, request == number), axes[across * line :][:across]
        _gradation(first, mixes, schema.sieves, limits)
        first.set_title(f"Request {number}: gradation", loc="left")
        if tests:
            _windows(others[0], mixes)
            _balance(others[1], mixes, tests, limits)
    title = "Mix designs from synthetic data" if model.record.synthetic else "Mix designs"
    if len(answered) > len(drawn):
        title += f": the first {len(drawn)} of {len(answered):,} requests"
    figure.suptitle(title)
    return figure


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def _gradation(ax: Axes, mixes: Columns, sieves: list[str], limits: Limits) -> None:
    sizes = np.array([sieve_mm(name) for name in sieves], float)
    x = sizes**0.45
    for index, status in enumerate(mixes["status"]):
        text = f"{index + 1}: {mixes['binder'][index]:.1f}% binder, {status}"
        passing = [mixes[name][index] for name in sieves]
        ax.plot(x, passing, markersize=4, label=text, **_style(index))
    ends = np.reshape([limits.get(name, (np.nan, np.nan)) for name in sieves], (-1, 2))
    if (limited := np.isfinite(ends)).any():
        at = np.column_stack((x, x))[limited]
        ax.plot(at, ends[limited], "k_", markersize=11, mew=1.5, label="Spec's control points")
    if "nmas" in mixes:  # the densest packing runs straight to the sieve above the NMAS
        top = next((size for size in LARGEST_STONES if size > mixes["nmas"][0]), 75) ** 0.45
        ax.plot([0, top], [0, 100], "--", color=GREY, linewidth=1, label="Maximum density")
    ax.set_xticks(x, [f"{size:g}" for size in sizes], rotation=90, fontsize=8)
    ax.set(xlabel="Sieve (mm), to the power 0.45", ylabel="Passing (%)", ylim=(0, 103))
    ax.set_xlim(left=0)
    ax.legend(loc="lower right", fontsize=8)


def _windows(ax: Axes, mixes: Columns) -> None:
    numbers = mixes["alternative"]
    for index, number in enumerate(numbers):
        style, window = _style(index), [mixes[end][index] for end in WINDOW]
        ax.plot(window, [number] * 2, color=style["color"], alpha=0.3, lw=14, solid_capstyle="butt")
        ax.plot(mixes["binder"][index], number, **style)
    shown = np.concatenate([mixes[name] for name in ("binder", *WINDOW)])
    ax.set(xlabel=label("binder"), xlim=(np.nanmin(shown) - 0.2, np.nanmax(shown) + 0.2))
    ax.set(ylabel="Alternative", yticks=numbers, ylim=(len(numbers) + 0.7, 0.3))
    has_window = "meets" in mixes["status"]
    ax.set_title("Binder contents that meet" if has_window else "No design meets", loc="left")


def _balance(ax: Axes, mixes: Columns, tests: dict[str, int], limits: Limits) -> None:
    """The first test upwards against the last, or against binder if there is one test."""
    up, along = list(tests)[0], list(tests)[-1] if len(tests) > 1 else "binder"
    for index in range(len(mixes["status"])):
        point, bars = [], []
        for name in along, up:
            value, low, high = (
                mixes[n][index] for n in (reported(name) if name in tests else [name] * 3)
            )
            point.append(value)
            bars.append([[value - low], [high - value]])
        ax.errorbar(
            point[0], point[1], bars[1], bars[0], capsize=3, label=index + 1, **_style(index)
        )
    zone = []
    for name, line, extent in (along, ax.axvline, ax.set_xlim), (up, ax.axhline, ax.set_ylim):
        if name not in tests:
            zone.append(extent())
            continue
        target = np.clip(mixes[name][0], *limits.get(name, (-np.inf, np.inf)))
        line(target, color=GREY, linestyle="--", linewidth=1)
        ends = np.concatenate([[target], *(mixes[n] for n in reported(name))])
        margin = 0.25 * np.ptp(ends)
        low, high = extent(ends.min() - margin, ends.max() + margin)
        zone.append((target, high) if tests[name] > 0 else (low, target))
    ax.fill_between(zone[0], *zone[1], color=COLOURS[2], alpha=0.1, lw=0, label="Within targets")
    ax.set(xlabel=plain(label(along)), ylabel=plain(label(up)))
    ax.set_title("Predicted results, with 90% intervals", loc="left")
    ax.legend(fontsize=8)
