"""Levenberg-Marquardt, for any least-squares problem.

It minimises the cost Σ r² + Σ decay · w², where r(w) are the residuals and J = ∂r/∂w. A step solves

    (JᵀJ + diag(decay) + μ D) δ = -(Jᵀr + decay · w)

If the cost falls, the step is taken and the damping μ shrinks. If not, μ grows tenfold, which
makes the next trial shorter and turns it downhill.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .arrays import as_floats
from .operations import Array

Function = Callable[[Array], Array]
ROUNDING = 1e-16  # a gain below this share of the cost cannot be seen in float64
CLEAR = 1e-4  # a start that J promises this share, and that gets nothing, is stuck: J may be wrong


class Problem(Protocol):
    """Both methods take the weights of several starts at once, shaped (starts, size)."""

    def squares(self, w: Array) -> Array:
        """Σ r², shaped (starts,)."""

    def normal_equations(self, w: Array) -> tuple[Array, Array]:
        """JᵀJ and Jᵀr, shaped (starts, size, size) and (starts, size)."""


@dataclass
class Descent:
    """Starts that take their steps side by side, each with a damping of its own.

    With `any_units`, D holds the largest diagonal of JᵀJ so far, so that the units of w do not
    matter (Marquardt's form). Otherwise D = I, which suits a scaled network's weights.
    """

    problem: Problem
    w: Array  # (starts, size)
    any_units: bool = True
    shrink: float = 0.1  # multiplies μ after a step is taken
    decay: Any = 0.0
    lower: Any = -np.inf
    upper: Any = np.inf
    tolerance: float = 1e-12  # a start has converged when a step gains under this share

    def __post_init__(self) -> None:
        self.w = self.w.clip(self.lower, self.upper)
        self.squares = self.problem.squares(self.w)
        if not np.isfinite(self.squares).all():
            raise ValueError("the residuals at the start are not all finite")
        self.mu = np.full(len(self.w), 1e-3)
        self.D = np.full(self.w.shape, 1e-200 if self.any_units else 1.0)
        self.running, self.stuck = np.ones(len(self.w), bool), np.zeros(len(self.w), bool)

    def cost(self, w: Array, squares: Array) -> Array:
        return squares + np.vecdot(self.decay * w, w)

    @np.errstate(all="ignore")  # a trial that overflows is simply refused
    def step(self) -> None:
        """Move each running start downhill, with as much damping as that takes."""
        k = np.flatnonzero(self.running)
        self.JtJ, Jtr = self.problem.normal_equations(self.w[k])
        if not (np.isfinite(Jtr).all() and np.isfinite(self.JtJ).all()):
            raise ValueError("the Jacobian holds a value that is not finite, or is too large")
        if self.any_units:
            self.D[k] = np.maximum(self.D[k], self.JtJ.diagonal(axis1=1, axis2=2))
        JtJ, slope = self.JtJ, Jtr + self.decay * self.w[k]
        self.stuck[k] = False
        while k.size:
            delta = self.damped_step(k, JtJ, slope)
            trial = (self.w[k] + delta).clip(self.lower, self.upper)
            squares = self.problem.squares(trial)
            cost = self.cost(self.w[k], self.squares[k])
            gain = cost - self.cost(trial, squares)
            fell = gain > 0
            self.w[k[fell]], self.squares[k[fell]] = trial[fell], squares[fell]
            self.mu[k] = np.maximum(self.mu[k] * np.where(fell, self.shrink, 10), 1e-20)
            promised = -np.vecdot(slope, delta)
            retry = ~fell & (promised > ROUNDING * cost)
            far = (promised > CLEAR * cost) & (abs(delta) > CLEAR * abs(trial).max()).any(axis=1)
            self.stuck[k] = (self.stuck[k] | far) & (gain <= self.tolerance * cost)
            self.running[k] = retry | (gain > self.tolerance * cost)
            k, JtJ, slope = k[retry], JtJ[retry], slope[retry]

    def damped_step(self, k: Array, JtJ: Array, slope: Array) -> Array:
        """δ for the starts numbered k."""
        w, A, i = self.w[k], JtJ.copy(), np.arange(self.w.shape[1])
        # The 1e-14 keeps A invertible once μ has shrunk below rounding error.
        diagonal = (1 + 1e-14) * A[:, i, i] + self.decay + self.mu[k, None] * self.D[k]
        held = np.where(slope > 0, w <= self.lower, w >= self.upper)  # it presses on its bound
        A[:, i, i] = np.where(held, 1e100, diagonal)
        return -np.linalg.solve(A, slope[..., None])[..., 0]


@dataclass
class Solution:
    """The weights with the best score: the validation error if there is one, else the cost."""

    weights: Array
    cost: float
    converged: bool  # False if it ran out of steps, or got stuck
    kept_step: int
    costs: list[float]  # at the start, and after each step
    scores: list[float]


def descend(
    problem: Problem,
    starts: Array,
    *,
    steps: int = 1000,
    validation: Function | None = None,
    patience: int = 6,
    **options: Any,
) -> Solution:
    """Step until every start has converged, or gone `patience` steps with no better score."""
    descent, every = Descent(problem, starts, **options), np.arange(len(starts))
    best, lowest = descent.w.copy(), np.full(len(starts), np.inf)
    kept_step, last_step = np.zeros(len(starts), int), np.zeros(len(starts), int)
    costs, scores = [], []
    for step in range(steps + 1):
        if step:
            last_step[descent.running] = step
            descent.step()
        costs.append(descent.cost(descent.w, descent.squares))
        scores.append(validation(descent.w) if validation else costs[-1])
        k = every[scores[-1] < lowest]
        best[k], lowest[k], kept_step[k] = descent.w[k], scores[-1][k], step
        descent.running &= step - kept_step < patience
        if not descent.running.any():
            break
    winner = lowest.argmin()
    cost_curve, score_curve = np.array([costs, scores])[:, : last_step[winner] + 1, winner].tolist()
    kept, converged = int(kept_step[winner]), not (descent.running | descent.stuck)[winner]
    return Solution(best[winner], cost_curve[kept], converged, kept, cost_curve, score_curve)


@dataclass
class Functions:
    """A problem with one start, given as r(w) and J(w)."""

    residuals: Function
    jacobian: Function

    def squares(self, w: Array) -> Array:
        r = as_floats(self.residuals(w[0]))
        return np.array([r @ r])

    def normal_equations(self, w: Array) -> tuple[Array, Array]:
        r, J = as_floats(self.residuals(w[0])), as_floats(self.jacobian(w[0]))
        if J.shape != (r.size, w.size):
            raise ValueError(f"the Jacobian must have shape {r.size, w.size}, not {J.shape}")
        return (J.T @ J)[None], (J.T @ r)[None]


def levenberg_marquardt(
    residuals: Function,
    jacobian: Function,
    start: Any,
    *,
    validation: Function | None = None,
    **options: Any,
) -> Solution:
    """Minimise from `start` (size,), given r(w) shaped (n,) and J(w) shaped (n, size).

    `validation(w)` is an error on other data. `options` are those of `descend` and `Descent`.
    """
    if np.ndim(start) != 1:
        raise ValueError(f"start must be a flat list of weights, not of shape {np.shape(start)}")
    if validation:
        options["validation"] = lambda w: np.array([validation(w[0])])
    return descend(Functions(residuals, jacobian), as_floats(start)[None], **options)
