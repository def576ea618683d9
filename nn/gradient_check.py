"""Backprop's gradients, checked against central finite differences in float64."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import scaling_advice
from .examples import examples
from .losses import Loss, mse
from .network import Network
from .operations import Array
from .tape import Tape
from .tracing import gradients

INPUT_ROWS = 16  # of x, to nudge: every row follows the same rules
ROUNDING = 1e-14  # about the share of a loss that rounding moves


@dataclass(frozen=True)
class LayerCheck:
    """error = ‖a - n‖ / (‖a‖ + ‖n‖) for the analytic and numerical gradients a and n.

    It is NaN, and the layer fails, when nothing was checked: when every entry sat on a
    kink, or when both gradients are all 0, as behind a dead ReLU.
    """

    name: str
    error: float
    checked: int
    kinks: int
    passed: bool
    faint: bool  # a - n is within the rounding error of the differences themselves

    @property
    def verdict(self) -> str:
        if self.passed:
            return "ok"
        if not self.checked:
            return "FAILED: nothing checked"
        return "FAILED: too small to measure" if self.faint else "FAILED"


@dataclass(frozen=True)
class GradientCheck:
    layers: list[LayerCheck]
    advice: str  # on scaling the data, if it needs that

    @property
    def passed(self) -> bool:
        return all(layer.passed for layer in self.layers)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"{'layer':<22}{'error':>8}{'checked':>9}{'kinks':>7}"]
        for row in self.layers:
            figures = f"{row.error:8.1e}{row.checked:9}{row.kinks:7}"
            lines.append(f"{row.name:<22}{figures}  {row.verdict}")
        if self.advice and not self.passed:
            lines.append(f"Unscaled data saturates units and hides their slopes. {self.advice}.")
        elif any(row.faint and not row.passed for row in self.layers):
            lines.append("The rules may be right: try other weights, with biases that are not 0.")
        return "\n".join(lines)


def check_gradients(
    network: Network, x: Any, y: Any, loss: Loss = mse, step: float = 1e-5, tolerance: float = 1e-6
) -> GradientCheck:
    """Compare backprop with (L(w + step) - L(w - step)) / (2 step), for every weight and input."""
    if network.weights.ndim > 1:
        raise ValueError("check one member at a time: Network(net.nodes[-1], net.weights[k])")
    data = examples(network, x, y).map(np.copy)
    dw, dx = gradients(network, x, y, loss)
    tape = Tape(network, weights=network.weights.copy())

    def penalties() -> Array:
        return loss.forward(tape.forward(data.x), data.y)

    parts = [("inputs", data.x.T[:INPUT_ROWS], dx[:INPUT_ROWS])]
    for number, (index, Wb) in enumerate(network.layers(tape.weights).items(), 1):
        name = f"dense {number} ({Wb.shape[1] - 1} -> {Wb.shape[0]})"
        parts.append((name, Wb, network.layers(dw)[index]))
    # Rounding moves a penalty directly, and by way of the prediction.
    prediction = tape.forward(data.x)
    size = (abs(penalties()) + abs(prediction * loss.backward(prediction, data.y))).mean()
    noise = ROUNDING * max(size, 0.01) / step  # in a slope
    layers = [check_layer(*part, penalties, step, tolerance, noise) for part in parts]
    return GradientCheck(layers, scaling_advice(data.x, data.y))


def check_layer(
    name: str,
    values: Array,
    analytic: Array,
    penalties: Callable[[], Array],
    step: float,
    tolerance: float,
    noise: float,
) -> LayerCheck:
    """Where the slopes differ, the nudge may be at fault, so a much smaller one is tried too.

    On a curve, the smaller nudge brings the slopes to its left and right together. On a kink,
    such as a ReLU's at 0, they stay apart: there is no one slope, and the entry is skipped.
    """
    middle, pairs, kinks = penalties(), [], 0
    for entry, a in np.ndenumerate(analytic):
        n, gap = finite_differences(values, entry, step, penalties, middle)
        if abs(a - n) > tolerance * abs(a) + noise:
            finer, finer_gap = finite_differences(values, entry, step / 100, penalties, middle)
            if finer_gap > 0.1 * gap + 100 * noise:
                kinks += 1
                continue
            n = finer if abs(a - finer) < abs(a - n) else n
        pairs.append((a, n))
    a, n = np.reshape(pairs, (-1, 2)).T
    difference, size = np.linalg.norm(a - n), np.linalg.norm(a) + np.linalg.norm(n)
    error, checked = (float(difference / size), len(a)) if size else (np.nan, 0)
    faint = bool(difference <= noise * np.sqrt(len(a)))
    return LayerCheck(name, error, checked, kinks, error <= tolerance, faint)


def finite_differences(
    values: Array, entry: tuple[int, ...], h: float, penalties: Callable[[], Array], middle: Array
) -> tuple[float, float]:
    """The loss's slope along one entry, and the gap between its slopes to the right and left."""
    value = values[entry]
    values[entry] = value + h
    right = (penalties() - middle).mean() / h  # subtract first: less rounding
    values[entry] = value - h
    left = (middle - penalties()).mean() / h
    values[entry] = value
    return (right + left) / 2, abs(right - left)
