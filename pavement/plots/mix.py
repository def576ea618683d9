"""Designs on the 0.45-power gradation chart and on the balanced-mix diagram."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..mix.checker import reported
from ..mix.model import MixModel
from ..mix.schema import Columns, take
from ..mix.spec import Limits, read_spec
from ..table import Table
from ..table.columns import label, sieve_mm
from . import COLOURS, GREY, panels, plain

MOST_REQUESTS = 4
MARKERS = "os^Dv"


def design_chart(model: MixModel, designs: Any, spec: Any = None) -> Figure:
    """A line of charts for each of the first few requests that `mix.design` answered."""
    schema, table, limits = model.schema, Table(designs), read_spec(spec, model.schema)
    tests = [test for test in schema.targets if test not in model.unpredictable][:2]
    names = ["alternative", *schema.designed, *tests, *(n for t in tests for n in reported(t))]
    names += ["nmas"] * ("nmas" in table and "nmas" in schema.known)
    columns = {
        # The added columns are read as written: their names may not be in the vocabulary.
        name: table.numbers(name) if name in (*tests, "nmas") else np.asarray(designs[name], float)
        for name in names
    }
    columns["status"] = np.asarray(designs["status"], object)
    request = np.cumsum(columns["alternative"] == 1)
    answered = np.unique(request[columns["status"] != "refused"])
    if not len(answered):
        raise ValueError("There is nothing to draw: every request was refused.")

    across, drawn = 1 + bool(tests), answered[:MOST_REQUESTS]
    figure, axes = panels(across * len(drawn), across, (5.6, 4.2))
    for line, number in enumerate(drawn):
        mixes = take(columns, request == number)
        _gradation(axes[across * line], mixes, schema.sieves, limits)
        axes[across * line].set_title(f"Request {number}: gradation", loc="left")
        if tests:
            _balance(axes[across * line + 1], mixes, {t: schema.targets[t] for t in tests}, limits)
    title = "Mix designs" + " from synthetic data" * model.record.synthetic
    rest = f": the first {len(drawn)} of {len(answered):,} requests" * (len(answered) > len(drawn))
    figure.suptitle(title + rest)
    return figure


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def _gradation(ax: Any, mixes: Columns, sieves: list[str], limits: Limits) -> None:
    sizes = np.array([sieve_mm(name) for name in sieves], float)
    x = sizes**0.45
    if limited := [index for index, name in enumerate(sieves) if name in limits]:
        low, high = np.clip([limits.get(name, (0, 100)) for name in sieves], 0, 100).T
        # A sieve with no limit of its own is bound only by its neighbours.
        band = np.maximum.accumulate(low[::-1])[::-1], np.minimum.accumulate(high)
        ax.fill_between(x, *band, color=GREY, alpha=0.15, linewidth=0, label="Spec")
        ax.vlines(x[limited], low[limited], high[limited], color=GREY, alpha=0.3, linewidth=5)
    if "nmas" in mixes:  # the densest packing runs straight to the sieve above the NMAS
        top = next((s for s in (9.5, 12.5, 19, 25, 37.5, 50) if s > mixes["nmas"][0]), 63) ** 0.45
        ax.plot([0, top], [0, 100], "--", color=GREY, linewidth=1, label="Maximum density")
    for index, status in enumerate(mixes["status"]):
        text = f"{index + 1}: {mixes['binder'][index]:.2f}% binder, {status}"
        passing = [mixes[name][index] for name in sieves]
        ax.plot(x, passing, markersize=4, label=text, **_style(index))
    ax.set_xticks(x, [f"{size:g}" for size in sizes], rotation=90, fontsize=8)
    ax.set(xlabel="Sieve (mm), to the power 0.45", ylabel="Passing (%)", ylim=(0, 103))
    ax.set_xlim(left=0)
    ax.legend(loc="lower right", fontsize=8)


def _balance(ax: Any, mixes: Columns, tests: dict[str, int], limits: Limits) -> None:
    """The first test upwards against the second, or against binder if there is one test."""
    up, along = (*tests, "binder")[:2]
    for index in range(len(mixes["status"])):
        point, bars = [], []
        for name in along, up:
            value, low, high = (
                mixes[n][index] for n in (reported(name) if name in tests else [name] * 3)
            )
            point.append(value)
            bars.append([[value - low], [high - value]])
        ax.errorbar(*point, xerr=bars[0], yerr=bars[1], capsize=3, label=index + 1, **_style(index))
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
