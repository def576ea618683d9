"""How well a model fits: its learning curve, predicted against measured, and its errors."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

import nn

from ..fitting.scores import r_squared
from . import GREY, panels, plain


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
    suffix = f" ({unit})" if unit else ""
    for ax, (name, rows) in zip(axes, groups, strict=True):
        measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
        ax.plot(
            measured, predicted, ".", markersize=5, alpha=np.clip(20 / len(rows) ** 0.6, 0.1, 1)
        )
        ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
        ax.plot(ends, ends, color=GREY, linewidth=1)
        ax.set(xlabel=f"Measured{suffix}", ylabel=f"Predicted{suffix}")
        ax.set_title(f"{plain(name)}: R² {r_squared(measured, predicted):.2f}", fontsize=10)
    return figure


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
