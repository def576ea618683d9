"""Proof or counterexample: is the rut depth never negative, and does it never fall?

Proofs are by interval arithmetic on the model's equation. Bounds on the inputs give bounds on
each step and on its slope, because every function in it is non-decreasing. Where the bounds are
too loose, the range is halved again and again, and each piece is bounded by itself.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

import nn
from nn.equation import Equation, spread_over
from nn.terms import Step

if TYPE_CHECKING:
    from .model import RutModel

MAX_WORK = 20_000_000  # pieces times terms of the equation, before a claim is left undecided
SLACK = 1e-13  # bounds are widened by this share, to cover floating-point rounding
NOTICEABLE = 1e-9  # mm; a counterexample must be more than rounding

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


@dataclass(frozen=True)
class Finding:
    """What became of one claim: "never negative", or "never falls as `rising` rises"."""

    rising: str | None
    verdict: str  # proved, refuted or undecided
    bounds: nn.Array  # (values, 2): of each value, or of its slope, over the whole range
    pieces: int = 1  # that the range was cut into
    rows: list[list[float]] = field(default_factory=list)  # if refuted: one row, or two
    predictions: list[float] = field(default_factory=list)  # the network's, for those rows
    share: float = 0.0  # if refuted: of uniform random inputs, those that break the claim


def prove(model: RutModel, rising: str | None = None) -> Finding:
    """Decide that `model` is never negative or, given an input's name, never falls as it rises."""
    equation = Equation.of(model.net)
    along = None if rising is None else list(model.inputs).index(rising)
    boxes = np.array([[model.low, model.high]]).transpose(1, 2, 0)  # (2, inputs, pieces)
    whole = Finding(rising, "undecided", np.array(bounds(equation, boxes, along))[..., 0])
    sides = np.flatnonzero(model.high > model.low).tolist() or [0]
    work, pieces = MAX_WORK // sum(len(step.terms) + 2 for step in equation.steps), 0

    for depth in range(40 * len(sides)):
        settled = bounds(equation, boxes, along)[-1][0] >= 0
        boxes, pieces = boxes[..., ~settled], pieces + int(settled.sum())
        if not boxes.size:
            return replace(whole, verdict="proved", pieces=pieces)
        trials = first_trials(model, along) if depth == 0 else [across(boxes, along)]
        for trial in trials:
            if rows := counterexample(model, trial):
                found = model.net.predict(rows)[:, 0].tolist()
                share = share_broken(model, equation, along)
                return replace(whole, verdict="refuted", rows=rows, predictions=found, share=share)
        boxes = halved(boxes, sides[depth % len(sides)])
        if (work := work - boxes.shape[-1]) < 0:
            break
    return replace(whole, pieces=pieces + boxes.shape[-1])


def bounds(equation: Equation, boxes: nn.Array, along: int | None) -> list[nn.Array]:
    """The (2, pieces) least and most of each value, or of its slope along one input."""
    values = list(boxes.swapaxes(0, 1))
    slopes = [np.full_like(value, v == along) for v, value in enumerate(values)]
    with np.errstate(all="ignore"):  # NaN, where a function is undefined, proves nothing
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


def sum_bounds(step: Step, known: list[nn.Array], constant: float) -> nn.Array:
    """A negative coefficient turns a term's most into the sum's least."""
    terms = [c * (known[v] if c > 0 else known[v][::-1]) for v, c in step.terms.items()]
    parts = np.array([*terms, np.full_like(known[0], constant)])
    return widened(parts.sum(axis=0), abs(parts).sum(axis=0))


def widened(ends: nn.Array, size: nn.Array) -> nn.Array:
    return ends + np.array([[-SLACK], [SLACK]]) * size


def halved(boxes: nn.Array, side: int) -> nn.Array:
    lower, upper = boxes.copy(), boxes.copy()
    lower[1, side] = upper[0, side] = boxes[:, side].mean(axis=0)
    return np.concatenate((lower, upper), axis=-1)


def across(boxes: nn.Array, along: int | None, centres: nn.Array | None = None) -> nn.Array:
    """Trials, (1 or 2, trials, inputs): each box's centre, or the two ends of a line through it."""
    centres = boxes.mean(axis=0).T if centres is None else centres
    if along is None:
        return centres[None]
    ends = np.array([centres, centres])
    ends[..., along] = boxes[:, along]
    return ends


def first_trials(model: RutModel, along: int | None) -> list[nn.Array]:
    """The average road, which makes the plainest counterexample; then random ones."""
    points = spread_over(model.low, model.high)
    spans = np.sort([points.T, points[::-1].T], axis=0)
    whole = np.array([model.low, model.high])[..., None]
    return [across(whole, along, model.mean[None]), across(spans, along, points)]


def counterexample(model: RutModel, trials: nn.Array) -> list[list[float]]:
    """The worst trial, cut to the fewest digits at which the network itself still fails."""
    faults = fault(model, trials)
    worst = trials[:, faults.argmax()]
    for digits in range(2, 18) if faults.max() > 2 * NOTICEABLE else ():
        rows = np.clip(np.char.mod(f"%.{digits}g", worst).astype(float), model.low, model.high)
        if fault(model, rows[:, None])[0] > faults.max() / 2:
            return rows.tolist()
    return []


def fault(model: RutModel, trials: nn.Array) -> nn.Array:
    """In mm: how far each trial is below 0, or falls from its first row to its second."""
    with np.errstate(all="ignore"):
        depths = [model.net.predict(rows)[:, 0] for rows in trials]
        return np.nan_to_num((depths[0] if len(depths) == 2 else 0) - depths[-1])


def share_broken(model: RutModel, equation: Equation, along: int | None) -> float:
    points = np.random.default_rng(0).uniform(model.low, model.high, (20_000, len(model.low))).T
    return float((bounds(equation, np.array([points, points]), along)[-1][1] < 0).mean())
