"""Figures of a rut model: its sensitivity to each input, and its forecasts."""

from __future__ import annotations

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ..rut.forecasting import by_urgency
from ..rut.model import RutModel
from ..rut.prediction import sensitivity
from ..table.columns import label
from . import COLOURS, GREY, panels, plain

MOST_ROADS = 6
RUT = "Rut depth (mm)"


def sensitivity_figure(model: RutModel) -> Figure:
    figure, axes = panels(len(model.inputs), across=2, size=(4.0, 2.8))
    table = sensitivity(model, points=81)
    for ax, name, mean in zip(axes, model.inputs, model.mean, strict=True):
        rows = table[table["input"] == name]
        depth_with_interval(ax, rows["value"], rows)
        ax.axvline(mean, color=GREY, linestyle=":", label="average")
        ax.set(xlabel=plain(label(name)), ylabel=RUT)
        if name.startswith("esal"):
            ax.xaxis.set_major_formatter(EngFormatter())
    share_depth_axis(axes)
    finish(figure, model, "One input at a time, the others at their averages")
    return figure


def forecast_figure(
    model: RutModel, result: Any, limit_mm: float = 12.5, names: Any = None
) -> Figure:
    """The most urgent roads of a forecast. `names` holds a name for each road, in input order."""
    roads, span = by_urgency(result), result["year"].max() + 1
    drawable = result["predicted_rut_mm"].notna().to_numpy()[::span]
    shown = roads[drawable[roads.index]].head(MOST_ROADS)
    if shown.empty:
        raise ValueError("no road has a forecast, so there is nothing to draw")
    figure, axes = panels(len(shown), size=(6.4, 3.8) if len(shown) == 1 else (3.7, 2.9))
    for ax, (place, road) in zip(axes, shown.iterrows(), strict=True):
        rows = result.iloc[place * span : (place + 1) * span]
        depth_with_interval(ax, rows["year"], rows)
        ax.axhline(limit_mm, color=COLOURS[1], linestyle="--", label=f"limit, {limit_mm:g} mm")
        if model.growth and model.growth.validated_years < span - 1:
            beyond = model.growth.validated_years, span - 1
            ax.axvspan(*beyond, color=GREY, alpha=0.12, linewidth=0, label="not validated")
        name = f"road {place + 1}" if names is None else plain(names[place], 28)
        earliest = road["earliest_years_to_limit"]
        when = road["years_to_limit"] + (f", at the earliest {earliest}" if earliest else "")
        ax.set_title(f"{name}\nyears to limit: {when}", fontsize=10)
        ax.set(xlabel="Years from today", ylabel=RUT, xlim=(0, max(span - 1, 1)))
        ax.xaxis.get_major_locator().set_params(integer=True)
    share_depth_axis(axes)
    some = f": the {len(shown)} most urgent of {drawable.sum():,} roads" * (len(roads) > len(shown))
    some += f" ({(~drawable).sum():,} more have no forecast)" * (not drawable.all())
    finish(figure, model, f"Rut forecast{some}")
    return figure


def depth_with_interval(ax: Any, x: Any, rows: Any) -> None:
    ax.plot(x, rows["predicted_rut_mm"], label="predicted")
    if rows["rut_high_mm"].notna().any():
        low, high = rows["rut_low_mm"], rows["rut_high_mm"]
        ax.fill_between(x, low, high, color=COLOURS[0], alpha=0.15, lw=0, label="90% interval")


def share_depth_axis(axes: list[Any]) -> None:
    bottom, top = min(ax.dataLim.y0 for ax in axes), max(ax.dataLim.y1 for ax in axes)
    for ax in axes:
        ax.set_ylim(min(0, 1.08 * bottom), 1.08 * top)


def finish(figure: Figure, model: RutModel, title: str) -> None:
    figure.suptitle(title + " (synthetic)" * model.record.synthetic)
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
