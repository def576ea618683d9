"""Interval arithmetic: from bounds on a network's inputs, bounds on each step and on its slope.

It works because no function in the equation ever falls.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .equation import Equation
from .operations import Array
from .terms import Step

SLACK = 1e-13  # bounds are widened by this share, to cover floating-point rounding

# f'(x), given the step. Each is monotone on both sides of 0.
SLOPES: dict[str, Any] = {
    "sum": lambda x, _: np.ones_like(x),
    "tanh": lambda x, _: np.cosh(x) ** -2,
    "sigmoid": lambda x, _: np.cosh(x / 2) ** -2 / 4,
    "relu": lambda x, _: np.heaviside(x, 0),
    "exp": lambda x, _: np.exp(x),
    "log": lambda x, _: np.exp(-np.log(x)),  # 1 / x, but undefined wherever ln x is
    "yeo_johnson": lambda x, step: (1 + abs(x)) ** (np.sign(x) * (step.power - 1)),
    "yeo_johnson_inverse": lambda y, step: 1 / SLOPES["yeo_johnson"](step.apply(y), step),
}


@np.errstate(all="ignore")  # NaN, where a function is undefined, proves nothing
def bounds(equation: Equation, boxes: Array, along: int | None = None) -> list[Array]:
    """For boxes (2, inputs, pieces): the (2, pieces) least and most of each value.

    Given an input's number, of each value's slope along that input.
    """
    values = list(boxes.swapaxes(0, 1))
    slopes = [np.full_like(value, v == along) for v, value in enumerate(values)]
    for step in equation.steps:
        x = sum_bounds(step, values, step.constant)
        y = step.apply(x)
        values.append(widened(y, abs(y)))
        if along is not None:
            # The chain rule: slope = f'(x) · Σ coefficient · slope of each term.
            outer = SLOPES[step.function](np.array([*x, np.clip(0, *x)]), step)
            products = outer[:, None] * sum_bounds(step, slopes, 0.0)
            ends = np.array([products.min(axis=(0, 1)), products.max(axis=(0, 1))])
            slopes.append(widened(ends, abs(ends)))
    return values if along is None else slopes


def sum_bounds(step: Step, known: list[Array], constant: float) -> Array:
    """A negative coefficient turns a term's most into the sum's least."""
    terms = [c * (known[v] if c > 0 else known[v][::-1]) for v, c in step.terms.items()]
    parts = np.array([*terms, np.full_like(known[0], constant)])
    return widened(parts.sum(axis=0), abs(parts).sum(axis=0))


def widened(ends: Array, size: Array) -> Array:
    return ends + np.array([[-SLACK], [SLACK]]) * size
