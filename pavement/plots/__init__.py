"""Figures. Each drawing function returns a matplotlib Figure and touches no global state."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from nn.storage import FilePath, replacing

from ..table.cells import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY = "#666666"


def panels(count: int = 1, across: int = 3, size: tuple[float, float] = (4.2, 3.3)) -> Any:
    """A figure and a list of `count` styled axes, each `size` inches, `across` to a line."""
    columns, lines = min(count, across), -(-count // across)
    figure = Figure((size[0] * columns, size[1] * lines), layout="constrained")
    axes = [figure.add_subplot(lines, columns, index + 1) for index in range(count)]
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25)
        ax.set_axisbelow(True)
    return figure, axes


def plain(text: object, limit: int = 60) -> str:
    """A user's text made fit for a label: no math between dollar signs, no stray bytes."""
    shown = printable(str(text))
    return (shown if len(shown) <= limit else shown[: limit - 1] + "…").replace("$", r"\$")


def save(figure: Figure, path: FilePath) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=130)
