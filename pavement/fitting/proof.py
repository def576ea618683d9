"""Proof or counterexample: is a result never negative, and does it never fall, or never rise?

Proofs are by interval arithmetic on the model's equation. Where the bounds are too loose, the
range is halved again and again, and each piece is bounded by itself.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nn import Array
from nn.bounds import bounds
from nn.equation import Equation, spread_over

from .model import TableModel

MAX_WORK = 20_000_000  # pieces times terms of the equation, before a claim is left undecided
MAX_HALVINGS = 40  # of each input's range
NOTICEABLE = 1e-9  # a counterexample is more than this share of the result, and so no rounding


class Claim(NamedTuple):
    """sign · (the slope along `input`) is never negative. With no input, nor is the result."""

    input: str | None = None
    sign: int = 1

    def __str__(self) -> str:
        if self.input is None:
            return "Never negative"
        return f"Never {'falls' if self.sign > 0 else 'rises'} with {self.input}"


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: str  # proved, refuted or undecided
    bounds: Array  # (values, 2): of each value, or of its slope, over the whole range
    pieces: int = 1  # that the range was cut into
    rows: list[list[float]] = field(default_factory=list)  # if refuted: one row, or two
    predictions: list[float] = field(default_factory=list)  # the network's, for those rows
    share: float = 0.0  # if refuted: of uniform random inputs, those that break the claim


def prove(model: TableModel, name: str | None = None, sign: int = 1) -> Finding:
    """Decide that `model` is never negative or, given an input's name, never falls as it rises.

    With a `sign` of -1, that it never rises.
    """
    equation = Equation.of(model.net)
    along = None if name is None else model.inputs.index(name)

    def signed(boxes: Array) -> Array:
        return sign * bounds(equation, boxes, along)[-1]

    boxes = np.array([model.low, model.high])[..., None]  # (2, inputs, pieces)
    whole = Finding(
        Claim(name, sign), "undecided", np.array(bounds(equation, boxes, along))[..., 0]
    )
    sides = np.flatnonzero(model.high > model.low).tolist() or [0]
    work, pieces = MAX_WORK // sum(len(step.terms) + 2 for step in equation.steps), 0
    for depth in range(MAX_HALVINGS * len(sides)):
        settled = signed(boxes).min(axis=0) >= 0
        boxes, pieces = boxes[..., ~settled], pieces + int(settled.sum())
        if not boxes.size:
            return replace(whole, verdict="proved", pieces=pieces)
        for trials in first_trials(model, along) if depth == 0 else [across(boxes, along)]:
            if rows := counterexample(model, trials, sign):
                found = model.net.predict(rows)[:, 0].tolist()
                x = np.random.default_rng(0).uniform(model.low, model.high, (20_000, len(rows[0])))
                share = float((signed(np.array([x.T, x.T])).max(axis=0) < 0).mean())
                return replace(whole, verdict="refuted", rows=rows, predictions=found, share=share)
        boxes = halved(boxes, sides[depth % len(sides)])
        work -= boxes.shape[-1]
        if work < 0:
            break
    return replace(whole, pieces=pieces + boxes.shape[-1])


def halved(boxes: Array, side: int) -> Array:
    lower, upper = boxes.copy(), boxes.copy()
    lower[1, side] = upper[0, side] = boxes[:, side].mean(axis=0)
    return np.concatenate((lower, upper), axis=-1)


def across(boxes: Array, along: int | None, centres: Array | None = None) -> Array:
    """Trials, (1 or 2, trials, inputs): each box's centre, or the two ends of a line through it."""
    centres = boxes.mean(axis=0).T if centres is None else centres
    if along is None:
        return centres[None]
    ends = np.array([centres, centres])
    ends[..., along] = boxes[:, along]
    return ends


def first_trials(model: TableModel, along: int | None) -> list[Array]:
    """The average row, which makes the plainest counterexample; then random ones."""
    points = spread_over(model.low, model.high)
    spans = np.sort([points.T, points[::-1].T], axis=0)
    whole = np.array([model.low, model.high])[..., None]
    return [across(whole, along, model.mean[None]), across(spans, along, points)]


def counterexample(model: TableModel, trials: Array, sign: int) -> list[list[float]]:
    """The worst trial, cut to the fewest digits at which the network itself still fails."""

    def faults(trials: Array) -> Array:
        """How far each trial is below 0, or goes the wrong way from its first row to its second."""
        results = [model.unchecked(rows) for rows in trials]
        return np.nan_to_num(sign * ((results[0] if len(results) == 2 else 0) - results[-1]))

    found = faults(trials)
    worst, size = trials[:, found.argmax()], abs(model.unchecked(model.mean[None])[0])
    if found.max() > NOTICEABLE * max(size, abs(model.unchecked(worst)).max()):
        for digits in range(2, 18):
            rows = np.char.mod(f"%.{digits}g", worst).astype(float).clip(model.low, model.high)
            if faults(rows[:, None])[0] > found.max() / 2:
                return rows.tolist()
    return []
