"""The search for the most usual mix that passes with room to spare, by differential evolution.

Each round moves every trial towards the best one, adds the difference of two others, and keeps
the move if it lowers the cost. Only mixes as they would be reported, rounded and buildable, are
ever judged. Arrays are (requests, trials), and a trial is a binder and a blend's variables.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nn import Array

from .adnn import propose
from .blends import Curves, Stockpiles
from .checker import MEETS
from .model import MixModel
from .schema import Columns
from .spec import Limits

TRIALS, ROUNDS = 32, 40
PULL = 0.7  # the size of each move
STEP = 0.1  # of binder content: what a plant can set, and how far it may drift
NOTICEABLE_BINDER, NOTICEABLE_PASSING = 0.3, 4.0  # alternatives differ by one of these
LEANNESS = 10.0  # the cost of each step of binder below the usual, in standard deviations
REACH = 1.1  # times the distance of nine in ten training mixes: how far to go in order to pass
FAILS, BROKEN = 1e3, 1e6  # the costs of missing a target, and of breaking a limit

Limit = tuple[str, str, Array | float, Array | float]  # who sets it, the column, low and high


class Search:
    def __init__(
        self, model: MixModel, requests: Columns, spec: Limits, stockpiles: Stockpiles | None
    ) -> None:
        schema, region = model.schema, model.region
        self.model, self.spec = model, spec
        self.requests = {name: values[:, None] for name, values in requests.items()}
        family = region.family(self.requests)
        low, high = region.low[family], region.high[family]
        wanted = np.array([spec.get(name, (0, 100)) for name in schema.designed]).T
        low, high = wanted[0].clip(low, high), wanted[1].clip(low, high)
        self.binder_range = _inner_steps(low[..., 0], high[..., 0])
        self.blends = stockpiles or Curves(schema.sieves, low[..., 1:], high[..., 1:])

        self.aim = (
            region.normal(self.requests).given(self.requests, schema.voids).of(schema.designed)
        )
        mix = _proposed(model, self.requests)
        self.proposal = self.aim.given(mix, list(mix)).mean  # with any sieves that it omits
        if model.record.recipe == "paper":  # its design is the proposal, not the usual mix
            built = self.mixes(self.near(self.proposal))
            self.aim = replace(self.aim, mean=schema.encode(built, schema.designed))

    def near(self, designs: Array) -> Array:
        """The trials nearest to these binder contents and curves."""
        return self.allowed(designs[..., 0], self.blends.near(designs[..., 1:]))

    def allowed(self, binder: Array, blend: Array) -> Array:
        binder = binder.clip(*self.binder_range)[..., None]
        return np.concatenate((binder, self.blends.allowed(blend)), axis=-1)

    def mixes(self, trials: Array) -> Columns:
        binder = {"binder": trials[..., 0].round(1)}
        return self.requests | binder | self.blends.columns(trials[..., 1:])

    def breaches(self, mixes: Columns) -> list[tuple[Limit, Array]]:
        """Each hard limit, and how far each mix lies outside it."""
        schema, region = self.model.schema, self.model.region
        spec = [name for name in (*schema.designed, *schema.voids) if name in self.spec]
        limits: list[Limit] = [("the spec", name, *self.spec[name]) for name in spec]
        limits += [("the nmas", name, *ends) for name, ends in region.nominal_limits(mixes).items()]
        limits += [("the training data", name, *schema.ranges[name]) for name in schema.designed]
        limits.append(("the given voids", "binder", *region.fitting_binder(mixes)))
        if any(name in self.spec for name in schema.voids):
            mixes = region.with_voids(mixes)
        return [((by, n, a, b), abs(mixes[n] - mixes[n].clip(a, b))) for by, n, a, b in limits]

    def costs(self, mixes: Columns, taken: list[Columns]) -> Array:
        """Any broken limit outweighs any missed target, which outweighs being unusual."""
        model, designed, binder = self.model, self.model.schema.designed, mixes["binder"]
        broken = sum(breach for _, breach in self.breaches(mixes))
        noticeable = [NOTICEABLE_BINDER, *(NOTICEABLE_PASSING for _ in model.schema.sieves)]
        for other in taken:
            apart = abs(model.schema.encode(mixes, designed) - model.schema.encode(other, designed))
            broken = broken + np.maximum(1 - (apart / noticeable).max(axis=-1), 0)

        short = np.zeros(binder.shape)
        if model.checker:
            drifted = mixes | {"binder": np.array([binder - STEP, binder + STEP])}
            risk = model.checker.risk(model.estimate(drifted), drifted).max(axis=0)
            short = np.log(np.maximum(risk / np.log1p(-np.log(MEETS + 1e-6)), 1))
            # A search seeks out the checker's mistakes, and those lie among unusual mixes.
            short += np.maximum(model.region.distance(mixes) - REACH * model.region.usual, 0)

        lean = np.maximum(self.aim.mean[..., 0].round(1) - binder, 0) / STEP
        price = self.aim.given(mixes, designed).distance + LEANNESS * lean
        cost = np.where(short > 0, FAILS * (1 + short), price)
        return np.where(broken > 0, BROKEN * (1 + broken), cost)

    def best(self, taken: list[Columns]) -> tuple[Columns, Array]:
        """The best mix noticeably unlike those `taken`, and whether it keeps every limit."""
        # Every request draws the same numbers, so its design does not depend on its neighbours.
        random, rows = np.random.default_rng(len(taken)), np.arange(len(self.proposal))[:, None]
        noise = random.standard_normal((TRIALS - 1, self.proposal.shape[-1]))
        shape = np.linalg.cholesky(self.aim.covariances[self.aim.kind[:, 0]])
        usual = self.aim.mean + noise @ shape.mT
        trials = self.near(np.concatenate((self.proposal, usual), axis=1))
        cost = self.costs(self.mixes(trials), taken)
        for _ in range(ROUNDS):
            best = trials[rows, cost.argmin(axis=1)[:, None]]
            one, other = (trials[:, random.permutation(TRIALS)] for _ in range(2))
            moved = trials + PULL * (best - trials + one - other)
            moved = self.allowed(moved[..., 0], moved[..., 1:])
            new_cost = self.costs(self.mixes(moved), taken)
            trials = np.where((new_cost <= cost)[..., None], moved, trials)
            cost = np.minimum(new_cost, cost)
        return self.mixes(trials[rows, cost.argmin(axis=1)[:, None]]), cost.min(axis=1) < BROKEN


def _inner_steps(low: Array, high: Array) -> tuple[Array, Array]:
    """The first and last binder contents that can drift by a step and stay within these."""
    first, last = np.ceil((low / STEP).round(6)), np.floor((high / STEP).round(6))
    inset = np.minimum(1, (last - first) / 2)
    return STEP * (first + inset), STEP * (last - inset)


def _proposed(model: MixModel, requests: Columns) -> Columns:
    """The ADNN's mixes. Voids that are left out are those that usually go with such results."""
    schema = model.schema
    targets = {test: requests[test].clip(*schema.ranges[test]) for test in schema.targets}
    asked = model.region.with_voids(requests | targets, list(targets))
    return propose(model.adnn, schema, model.record.recipe, asked)
