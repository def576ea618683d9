"""Figures of a rut model: its sensitivity to each input, and its forecasts."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..rut.forecasting import LIMIT_MM, ROADS_DRAWN
from ..rut.prediction import opened
from . import COLOURS, GREY, panels, plain
from .fit import effects_figure, finish, with_interval


def sensitivity_figure(model: Any) -> Figure:
    return effects_figure(opened(model))


def forecast_figure(
    model: Any, forecast: Any, limit_mm: float = LIMIT_MM, names: Any = None
) -> Figure:
    """The most urgent roads of `rut.forecast`. `names` has a name for each road, in its order."""
    import pandas as pd

    model, forecast = opened(model), pd.DataFrame(forecast)
    span = forecast["year"].max() + 1
    depths, chances = (
        forecast[name].to_numpy().reshape(-1, span)
        for name in ("predicted_rut_mm", "chance_over_limit")
    )
    order = np.lexsort((-np.nan_to_num(depths).max(axis=1), -chances[:, -1]))
    drawn = order[~np.isnan(depths[order, 0])][:ROADS_DRAWN]
    if not len(drawn):
        raise ValueError("no road has a forecast, so there is nothing to draw")
    figure, axes = panels(len(drawn), size=(6.4, 3.8) if len(drawn) == 1 else (3.7, 2.9))
    validated = model.validated_years
    for ax, road in zip(axes, drawn, strict=True):
        rows = forecast.iloc[road * span : (road + 1) * span]
        with_interval(ax, model, rows["year"], rows)
        ax.plot(0, depths[road, 0], "o", color=COLOURS[0], clip_on=False)
        ax.axhline(limit_mm, color=COLOURS[1], linestyle="--", label=f"limit, {limit_mm:g} mm")
        if validated < span - 1:
            ax.axvspan(validated, span - 1, color=GREY, alpha=0.12, lw=0, label="not validated")
        title = f"road {road + 1}" if names is None else plain(names[road], 28)
        if np.isnan(depths[road, -1]):
            title += " (leaves the range)"
        if not np.isnan(chances[road, -1]):
            title += f"\n{chances[road, -1]:.0%} chance over the limit in year {span - 1}"
        ax.set_title(title, fontsize=10)
        ax.set(xlabel="Years from today", ylabel="Rut depth (mm)")
        ax.xaxis.get_major_locator().set_params(integer=True)
    finish(figure, axes, model, "Rut forecast" if len(depths) == 1 else "The most urgent roads")
    for ax in axes:
        ax.set(xlim=(0, max(span - 1, 1)), ylim=(0, None))
    return figure
