"""The lessons' figures. Nothing here is needed to follow a lesson."""

from collections.abc import Callable
from typing import Any

import course
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy import ndarray as Array

from pavement.plots import panels

BLUE, ORANGE, GREEN, PALE_BLUE, PALE_ORANGE = "#0072B2", "#D55E00", "#009E73", "#d6e9f5", "#fadbc8"
Named = dict[str, Any]  # a legend's label, or a panel's title, and what to draw under it


def chart(**settings: Any) -> Axes:
    _, (ax,) = panels(size=(6.4, 3.6))
    ax.set(**settings)
    return ax


def finish(ax: Axes, description: str, **legend: Any) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**legend)
    course.show(ax.figure, description)


def ruts(x: Array, y: Array, curves: dict[str, Callable[[Array], Array]]) -> None:
    ax = chart(xlabel="Traffic (million ESALs)", ylabel="Rut depth (mm)", xlim=(0, 5), ylim=(0, 8))
    ax.plot(x, y, "ko", label="measured", zorder=3)
    traffic = np.linspace(0.5, 4.5, 50)
    for name, curve in curves.items():
        (line,) = ax.plot(traffic, curve(traffic), label=name)
        ax.vlines(x, curve(x), y, color=line.get_color(), linestyle=":")
    finish(ax, f"Four measured depths, and their errors from: {'; '.join(curves)}")


def descent(loss: Callable[[float, float], float], path: Array) -> None:
    ax = chart(xlabel="w", ylabel="b", title="Contours of the loss, and the path of descent")
    ws, bs = np.linspace(0.4, 1.9, 60), np.linspace(0.5, 3.3, 60)
    ground = [[loss(w, b) for w in ws] for b in bs]
    ax.contour(ws, bs, ground, [0.35, 0.6, 1.2, 2.5, 5], colors="grey", linewidths=0.8).clabel()
    ax.plot(*path.T, ".-")
    ax.annotate("start", path[0], xytext=(-30, -10), textcoords="offset points")
    ax.annotate("end", path[-1], xytext=(-26, 2), textcoords="offset points")
    finish(ax, "Descent drops quickly into a long valley, then creeps along its floor")


def small_network() -> None:
    figure, (ax,) = panels(size=(6, 2.8))
    columns = [[0.5, -0.5], [1, 0, -1], [0]]  # the height of each circle
    names = [["traffic", "temp."], ["$H_1$", "$H_2$", "$H_3$"], [r"$\hat Y$"]]
    for k, label in enumerate(["W: 3 x 2 weights\nb: 3 biases", "V: 1 x 3 weights\nc: 1 bias"]):
        for left in columns[k]:
            for right in columns[k + 1]:
                ax.plot([k, k + 1], [left, right], color="grey", linewidth=1)
        ax.text(k + 0.5, -1.65, label, ha="center")
    for k in range(3):
        for height, name in zip(columns[k], names[k], strict=True):
            ax.plot(k, height, "o", markersize=38, color=PALE_BLUE)
            ax.text(k, height, name, ha="center", va="center")
    ax.set(xlim=(-0.2, 2.2), ylim=(-1.7, 1.4))
    ax.set_axis_off()
    course.show(figure, "Two inputs feed three hidden neurons, which feed one output")


def matrices(*lines: tuple[Any, ...]) -> None:
    """Each line is an equation, as text, and then the matrices that it names."""
    figure, axes = panels(len(lines), across=1, size=(8.4, 1.5))
    for ax, (equation, *named) in zip(axes, lines, strict=True):
        words, left = equation.split(), 0
        for name, sign, matrix in zip(words[::2], [*words[1::2], ""], named, strict=True):
            rows, columns = matrix.shape
            for (row, column), value in np.ndenumerate(matrix):
                colour = {1: PALE_BLUE, -1: PALE_ORANGE, 0: "#eeeeee"}[np.sign(value)]
                x, y = left + column, rows / 2 - row - 0.5
                ax.bar(x, 0.92, 0.94, y - 0.46, color=colour)
                ax.text(x, y, f"{value + 0:g}", ha="center", va="center", fontsize=11)
            ax.text(left + columns / 2 - 0.5, rows / 2 + 0.2, f"{name} {matrix.shape}", ha="center")
            ax.text(left + columns + 0.25, 0, sign, ha="center", va="center", fontsize=12)
            left += columns + 1.5
        ax.set(xlim=(-1, 16), ylim=(-2, 2.9))
        ax.set_axis_off()
    course.show(figure, f"Every number of {'; '.join(line[0] for line in lines)}")


def step_sizes(h: Array, one_sided: Array, central: Array) -> None:
    ax = chart(xlabel="Step h", ylabel="Error in the slope")
    ax.loglog(h, one_sided, label="one-sided")
    ax.loglog(h, central, label="central")
    ax.axvline(1e-5, color="grey", linestyle=":", label="the step that nn uses")
    ax.text(3e-13, 2e-2, "rounding\nspoils it")
    ax.text(5e-4, 1e-11, "curvature\nspoils it")
    ax.set_ylim(1e-13, 3)
    finish(ax, "The error against the step is a V, lowest near 1e-5", loc="lower left")


def losses(curves: Named) -> None:
    ax = chart(xlabel="Training step", ylabel="Loss", yscale="log")
    for name, curve in curves.items():
        ax.plot(curve, label=name)
    finish(ax, f"The loss during training: {'; '.join(curves)}", loc="lower left")


def race(loss: Callable[[Any], float], paths: Named) -> None:
    figure, (plan, curve) = panels(2, size=(4.5, 3.7))
    a_values, b_values = np.linspace(0.3, 2.7, 70), np.linspace(0.1, 0.9, 70)
    ground = [[loss((a, b)) for a in a_values] for b in b_values]
    plan.contour(a_values, b_values, ground, [0.05, 0.3, 1, 3, 10, 30], colors="silver")
    for name, path in paths.items():
        plan.plot(*path.T, ".-", linewidth=1, markersize=4)
        curve.semilogy([loss(w) for w in path], label=name)
    plan.plot(*path[-1], "k*", markersize=10)
    plan.annotate("start", path[0], xytext=(-5, -14), textcoords="offset points")
    plan.set(xlabel="a", ylabel="b", title="Three paths to the star")
    curve.set(xlabel="Step", ylabel="Loss", xscale="symlog", xlim=(0, 2000))
    finish(curve, "Gradient descent crawls, Adam swings along, Levenberg-Marquardt leaps")


def outlier(passes: Array, readings: Array, kinds: Named, fits: Named) -> None:
    figure, (pull, fit) = panels(2, size=(4.5, 3.5))
    e = np.linspace(-1, 1, 101)
    for name, kind in kinds.items():
        pull.plot(e, kind.slope(e), label=name)
        fit.plot(passes, fits[name])
    fit.plot(passes, readings, "k.")
    pull.set(xlabel="Error (mm)", ylabel="Pull on the fit", xticks=[-1, -0.3, 0, 0.3, 1])
    fit.set(xlabel="Thousands of passes", ylabel="Rut depth (mm)", title="Synthetic readings")
    fit.set_xticks([0, 5, 10, 15, 20])
    finish(pull, "The outlier drags the MSE fit upwards, while the Huber fit stays with the rest")


def hourglass(widths: list[int]) -> None:
    figure, (ax,) = panels(size=(7.5, 3.2))
    colours = ["grey", *[BLUE] * 11, "grey"]
    ax.bar(range(13), widths, 0.55, -np.array(widths) / 2, color=colours)
    arches = (1, 13, 0.12, 21, "skip at 25"), (0, 14, 0.2, 28.5, "input-output skip")
    for first, foot, bend, top, label in arches:
        arrow = {"arrowstyle": "->", "connectionstyle": f"arc3,rad={-bend}", "color": ORANGE}
        ax.annotate("", (12 - first, foot), (first, foot), arrowprops=arrow)
        ax.text(6, top, label, ha="center", color=ORANGE)
    for place, width in enumerate(widths):
        ax.text(place, -width / 2 - 3, width, ha="center")
    for place, label in enumerate(["input", "encoder", "latent", "decoder", "output"]):
        ax.text(3 * place, -21, label, ha="center")
    ax.set_ylim(-22, 32)
    ax.set_axis_off()
    course.show(figure, "The ADNN narrows from 27 nodes to 1 and widens again, under two skips")


def runs(results: dict[str, pd.DataFrame], no_skill: float, linear: float) -> None:
    ax = chart(ylabel="Test MSE (synthetic)", xlim=(-0.5, len(results) - 0.5), ylim=(0, 0.08))
    ax.set_xticks(range(len(results)), [name.replace(", ", ",\n") for name in results])
    table = pd.concat(results.values())
    places = np.add.outer(range(len(results)), np.linspace(-0.3, 0.3, 8)).ravel()
    dead = table["dead after"].to_numpy()
    ax.plot(places[~dead], table["mse"][~dead], ".", color=BLUE, label="every layer alive")
    ax.plot(places[dead], table["mse"][dead], "kx", markersize=4, label="ends with a dead layer")
    ax.axhline(no_skill, color=ORANGE, linewidth=1, label="the average recipe", zorder=1)
    ax.axhline(linear, color=GREEN, linewidth=1, linestyle="--", label="linear regression")
    finish(ax, f"The test MSE of 8 runs each: {'; '.join(results)}", loc="upper left", ncols=2)


def gradient_sizes(sizes: Named) -> None:
    ax = chart(xlabel="Layers back from the output", ylabel="Size of the gradient", yscale="log")
    for name, size in sizes.items():
        ax.plot(size[::-1], ".-", label=name)
    finish(ax, "The gradient shrinks layer after layer, unless the weights start by He's rule")


def depth_map(equation: Callable[[Array], Array], low: Array, high: Array, esals: float) -> None:
    ax = chart(xlabel="Thickness (in)", ylabel="Temperature (°C)", title="Red is impossible")
    inches, degrees = np.linspace(low[0], high[0], 60), np.linspace(low[2], high[2], 60)
    depths = equation(np.array([[[i, esals, d, low[3]] for i in inches] for d in degrees]))
    shades = ax.contourf(inches, degrees, depths, range(-24, 25, 4), cmap="RdBu", extend="max")
    ax.figure.colorbar(shades, label="Predicted rut depth (mm)")
    finish(ax, "For thin asphalt on soft soil the equation predicts large negative depths")


def held_back(roads: pd.DataFrame, splits: Named) -> None:
    figure, axes = panels(2, size=(4.2, 2.7))
    age, site = roads["age_yr"], pd.factorize(roads["site"])[0] + 1
    for ax, (name, fold) in zip(axes, splits.items(), strict=True):
        shown, held = site <= 10, fold == fold[0]
        for label, rows in ("fitted", shown & ~held), ("held back", shown & held):
            ax.plot(age[rows], site[rows], "o", label=label)
        ax.set(title=name, xlabel="Age at the survey (years)", ylabel="Site", yticks=range(1, 11))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
    course.show(figure, "One split holds back a few surveys of a site, and the other all")


def against_measured(measured: Any, predictions: Named, name: str) -> None:
    figure, axes = panels(len(predictions), size=(3.6, 3.5))
    for ax, (title, predicted) in zip(axes, predictions.items(), strict=True):
        ax.sharey(axes[0])
        ax.plot(measured, predicted, ".")
        ax.axline((np.mean(measured),) * 2, slope=1, color="grey", linewidth=1)
        ax.set(title=title, xlabel=f"Measured {name}", ylabel="Predicted")
    course.show(figure, f"Predicted against measured {name}: {'; '.join(predictions)}")


def traffic_sweeps(esals: Array, curves: Named) -> None:
    figure, axes = panels(len(curves), size=(3.1, 3.2))
    for ax, (name, depths) in zip(axes, curves.items(), strict=True):
        for depth in depths:
            impossible = np.diff(depth).min() < 0 or depth.min() < 0
            ax.plot(esals / 1e6, depth, color=ORANGE if impossible else BLUE)
        ax.set(title=name, xlabel="Million ESALs", ylabel="Rut (mm, synthetic)", ylim=(-2, 18))
    course.show(figure, "Nine roads under more and more traffic; impossible curves are orange")


def forecast(figure: Any, years: Any, depths: Any) -> None:
    """`forecast_figure`'s figure, with the surveys that followed."""
    figure.axes[0].plot(years, depths, "ko")
    course.show(figure, "A forecast with its 90% interval; black dots are the road's later surveys")


def margins(designs: dict[str, pd.DataFrame]) -> None:
    figure, axes = panels(len(designs), size=(4.3, 3.7))
    for ax, (title, rows) in zip(axes, designs.items(), strict=True):
        ax.fill_between([0.5, 1], 1, 1.8, color=GREEN, alpha=0.12, label="meets both targets")
        ax.plot(rows["rut_mm"], rows["fi"], ".")
        ax.set(title=f"{title} (synthetic)", xlim=(0.5, 1.2), ylim=(0.6, 1.8))
        ax.set(xlabel="True rut depth / target", ylabel="True FI / target")
    finish(ax, "The ADNN's designs fall on both sides of the FI target; checked ones are safe")


def overfitting(training: Array, validation: Array, name: str) -> None:
    ax = chart(xlabel="Epoch", ylabel=f"RMSE of {name}", xscale="log")
    epochs = np.arange(1, len(training) + 1)
    ax.plot(epochs, training, label="training rows", linewidth=1)
    ax.plot(epochs, validation, label="validation rows", linewidth=1)
    ax.axvline(epochs[validation.argmin()], color="grey", linestyle=":", label="the best epoch")
    ax.set_ylim(0, 3 * validation.min())
    finish(ax, "The error on the training rows and on the validation rows", loc="lower left")
