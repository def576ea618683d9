"""How well a model fits: its learning curve, predictions and errors, and each input's effect."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

import nn

from ..fitting.model import TableModel
from ..fitting.prediction import sensitivity
from ..table.columns import label
from . import COLOURS, GREY, panels, plain

MOST_INPUTS = 15  # drawn; of more, those with the largest effects


def learning_curve(history: nn.History, title: str = "") -> Figure:
    figure, (ax,) = panels(size=(5.6, 3.4))
    for name, losses in ("training", history.training), ("validation", history.validation):
        if losses:
            ax.plot(range(1, len(losses) + 1), losses, label=name)
    ax.axvline(history.kept_epoch, color=GREY, linestyle=":", label="weights kept")
    ax.set(xlabel="Epoch", ylabel="Loss (scaled units)", yscale="log", title=title)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend(frameon=False)
    return figure


def predicted_against_measured(points: Any, by: str = "part", unit: str = "") -> Figure:
    """One panel for each value of the column `by`, from the columns measured and predicted."""
    groups = points.dropna(subset=["measured", "predicted"]).groupby(by, sort=False)
    figure, axes = panels(len(groups), size=(3.3, 3.2))
    for ax, (name, rows) in zip(axes, groups, strict=True):
        scatter(ax, rows, name, f" ({unit})" if unit else "")
    return figure


def scatter(ax: Any, rows: Any, title: str, suffix: str = "") -> None:
    measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
    ax.plot(measured, predicted, ".", markersize=5, alpha=np.clip(20 / len(rows) ** 0.6, 0.1, 1))
    ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    ax.plot(ends, ends, color=GREY, linewidth=1)
    ax.set(xlabel=f"Measured{suffix}", ylabel=f"Predicted{suffix}")
    ax.set_title(plain(title), fontsize=10)


def error_histogram(points: Any, by: str = "part", unit: str = "") -> Figure:
    """Measured minus predicted in 20 bins, one panel for each value of the column `by`."""
    groups = points.dropna(subset=["measured", "predicted"]).groupby(by, sort=False)
    figure, axes = panels(len(groups), size=(3.3, 2.5))
    for ax, (name, rows) in zip(axes, groups, strict=True):
        ax.stairs(*np.histogram(rows["measured"] - rows["predicted"], 20), fill=True)
        ax.axvline(0, color=GREY, linewidth=1)
        ax.set(xlabel="Measured - predicted" + (f" ({unit})" if unit else ""), ylabel="Rows")
        ax.set_title(plain(name), fontsize=10)
    return figure


def effects_figure(model: TableModel, points: Any = None) -> Figure:
    """Each input's effect. Given `points`, a first panel has predicted against measured."""
    name_of = str if model.plain else label
    curves = dict(iter(sensitivity(model, points=81).groupby("input")))
    effect = {name: np.ptp(rows[model.result_names[0]]) for name, rows in curves.items()}
    drawn = [n for n in model.inputs if n in sorted(effect, key=lambda n: -effect[n])[:MOST_INPUTS]]
    count = len(drawn) + (points is not None)
    figure, axes = panels(
        count, across=2 if count == 4 else 3 if count < 10 else 4, size=(3.5, 2.7)
    )
    if points is not None:
        scatter(axes.pop(0), points, points["part"].iloc[0].capitalize())
    for ax, name in zip(axes, drawn, strict=True):
        with_interval(ax, model, curves[name]["value"], curves[name])
        ax.axvline(model.mean[model.inputs.index(name)], color=GREY, linestyle=":", label="average")
        ax.set(xlabel=plain(name_of(name), 40), ylabel=plain(name_of(model.target), 30))
        if curves[name]["value"].max() > 1e5:
            ax.xaxis.set_major_formatter(EngFormatter())
    some = f", for {len(drawn)} of {len(curves)}" if len(drawn) < len(curves) else ""
    finish(figure, axes, model, f"One input at a time{some}, the others at their averages")
    return figure


def with_interval(ax: Any, model: TableModel, x: Any, rows: Any) -> None:
    predicted, low, high = (rows[name] for name in model.result_names)
    ax.plot(x, predicted, label="predicted")
    if high.notna().any():
        ax.fill_between(x, low, high, color=COLOURS[0], alpha=0.15, lw=0, label="90% interval")


def finish(figure: Figure, axes: list[Any], model: TableModel, title: str) -> None:
    """One scale for the result in every panel, a title, and one legend."""
    for ax in axes[1:]:
        ax.sharey(axes[0])
    axes[0].autoscale()
    figure.suptitle(f"{title} (synthetic)" if model.record.synthetic else title, wrap=True)
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
