"""The search for the most usual mix that passes with room to spare, by differential evolution.

Each round moves every trial towards the best one, adds the difference of two others, and keeps
the move if it lowers the cost. Only mixes as they would be reported, rounded and buildable, are
ever judged. Arrays are (requests, trials), and a trial is a binder content and a curve.
"""

from __future__ import annotations

import numpy as np

from nn import Array

from .adnn import propose
from .checker import MEETS
from .model import MixModel
from .schema import Columns, named
from .spec import Limits
from .stockpiles import Stockpiles

TRIALS, ROUNDS = 32, 30
PULL = 0.7  # the size of each move
STEP = 0.1  # of binder content: what a plant can set, and how far it may drift
NOTICEABLE_BINDER, NOTICEABLE_PASSING = 0.3, 4.0  # alternatives differ by one of these
LEANNESS = 10.0  # the cost of each step of binder below the usual, in standard deviations
REACH = 1.25  # times the distance of nine in ten training mixes: how far to go in order to pass
FAILS, BROKEN = 1e3, 1e6  # the costs of missing a target, and of breaking a limit

Limit = tuple[str, str, Array | float, Array | float]  # who sets it, the column, low and high


class Search:
    def __init__(
        self, model: MixModel, requests: Columns, spec: Limits, stockpiles: Stockpiles | None
    ) -> None:
        schema, region = model.schema, model.region
        self.model, self.spec, self.stockpiles = model, spec, stockpiles
        self.requests = {name: values[:, None] for name, values in requests.items()}
        family = region.family(self.requests)
        wanted = np.array([spec.get(name, (0, 100)) for name in schema.designed]).T
        self.low, self.high = (end.clip(region.low[family], region.high[family]) for end in wanted)
        # The binder keeps so far inside that, once rounded, it can drift by a step.
        inset = np.minimum(1.499 * STEP, (self.high - self.low)[..., 0] / 2)
        self.low[..., 0] += inset
        self.high[..., 0] -= inset

        usual = region.normal(self.requests).given(self.requests, schema.voids)
        self.aim, mix = usual.of(schema.designed), _proposed(model, self.requests)
        self.proposal = self.aim.given(mix, list(mix)).mean  # with any sieves that it omits
        if model.record.recipe == "paper":  # its design is the proposal, not the usual mix
            self.aim.mean = schema.encode(self.mixes(self.proposal), schema.designed)

    def mixes(self, trials: Array) -> Columns:
        """The nearest mixes that can be built, from any aggregate or else from the stockpiles."""
        within = trials.round(1).clip(self.low, self.high)
        mixes = self.requests | {"binder": within[..., 0].round(1)}
        if self.stockpiles:
            return mixes | self.stockpiles.blend(trials[..., 1:])
        return mixes | named(self.model.schema.sieves, np.minimum.accumulate(within[..., 1:], -1))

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
            reach = np.minimum(REACH * model.region.usual, model.region.furthest)
            short += np.maximum(model.region.distance(mixes) - reach, 0)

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
        trials = np.concatenate((self.proposal, usual), axis=1)
        cost = self.costs(self.mixes(trials), taken)
        for _ in range(ROUNDS if len(rows) else 0):
            best = trials[rows, cost.argmin(axis=1)[:, None]]
            one, other = (trials[:, random.permutation(TRIALS)] for _ in range(2))
            moved = trials + PULL * (best - trials + one - other)
            new_cost = self.costs(self.mixes(moved), taken)
            trials = np.where((new_cost <= cost)[..., None], moved, trials)
            cost = np.minimum(new_cost, cost)
        return self.mixes(trials[rows, cost.argmin(axis=1)[:, None]]), cost.min(axis=1) < BROKEN


def _proposed(model: MixModel, requests: Columns) -> Columns:
    """The ADNN's mixes. Voids that are left out are those that usually go with such results."""
    schema = model.schema
    targets = {test: requests[test].clip(*schema.ranges[test]) for test in schema.targets}
    asked = model.region.with_voids(requests | targets, list(targets))
    return propose(model.adnn, schema, model.record.recipe, asked)
