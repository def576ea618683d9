"""Scores a mix designer by the noise-free truth of a synthetic lab.

A lab has `known`, `cracking` (its at-least test), `table(count)`, `fresh(count, seed)` and
`truth(mixes)`, which reads `air_voids` and never `vma`.
"""

from functools import partial

import numpy as np
import pandas as pd
import second_lab

from pavement import mix
from pavement.mix import simulation

PASSING = simulation.SIEVES
KNOWN = second_lab.KNOWN
VOIDS = ["air_voids", "vma"]


class Own:
    """The lab of `mix simulate`."""

    known, cracking = KNOWN, "fi"

    def __init__(self, seed):
        self.seed = seed

    def table(self, count):
        return simulation.simulate(count, self.seed)

    def fresh(self, count, seed):
        return simulation.simulate(count, 1000 + seed).drop_duplicates("mix_id")

    def truth(self, mixes):
        return simulation.truth(mixes)


class Second(Own):
    def table(self, count):
        return second_lab.table(count, self.seed)

    def fresh(self, count, seed):
        return second_lab.references(count, seed, volumetrics=True)

    def truth(self, mixes):
        return second_lab.truth(mixes, mixes["air_voids"])


def references(lab, count, seed, voids=False):
    """Fresh mixes and their true results: at their own air voids, or else at 7%."""
    mixes = lab.fresh(count, seed).reset_index(drop=True)
    mixes = mixes[[*lab.known, *VOIDS, "binder", *PASSING]].assign(request=np.arange(count))
    mixes = mixes if voids else mixes.assign(air_voids=7.0)
    return mixes.assign(**lab.truth(mixes))


def requests_for(lab, mixes, factor, voids=False):
    """Requests whose targets are `factor` times as hard as these mixes' results."""
    asked = mixes[["request", *lab.known, *(VOIDS if voids else [])]]
    return asked.assign(
        **{lab.cracking: mixes[lab.cracking] * factor, "rut_mm": mixes["rut_mm"] / factor}
    )


def feasible_requests(lab, mixes, voids=False):
    """Requests whose reference mix beats both targets by 15%."""
    return requests_for(lab, mixes, 1 / 1.15, voids).assign(rut_mm=mixes["rut_mm"] / 0.85)


def impossible_requests(lab, count, seed):
    """Requests with both targets 5% to 25% past every mix that a designer may offer.

    That frontier is the best of the lab's blends of the same NMAS, and of the corners of their
    sieve ranges, at any binder content from 4% to 9%.
    """
    mixes, blends = references(lab, count, seed), lab.fresh(400, seed + 1)
    corners = np.indices([2] * len(PASSING)).reshape(len(PASSING), -1).T
    beyond = np.random.default_rng(seed).uniform(1.05, 1.25, count)
    for k, one in mixes.iterrows():
        seen = np.vstack([one[PASSING].to_numpy(float), blends[blends.nmas == one.nmas][PASSING]])
        extremes = np.minimum.accumulate(np.where(corners, seen.max(0), seen.min(0)), axis=1)
        gradations = np.tile(np.vstack([seen, extremes]), (26, 1))
        trials = mixes.loc[[k] * len(gradations), [*lab.known, "air_voids"]].reset_index(drop=True)
        trials[PASSING] = gradations
        true = lab.truth(trials.assign(binder=np.repeat(np.linspace(4, 9, 26), len(trials) // 26)))
        gains = true[lab.cracking] / one[lab.cracking], one["rut_mm"] / true["rut_mm"]
        beyond[k] *= np.minimum(*gains).max()
    return requests_for(lab, mixes, beyond)


def designed(lab, model, asked, stockpiles=False, alternatives=3):
    """The designs, from each plant's own stockpiles if asked."""
    design = partial(mix.design, model, alternatives=alternatives)
    if not stockpiles:
        return design(asked)
    plants = asked.groupby(lab.header)
    return pd.concat(design(rows, stockpiles=lab.stockpiles(plant)) for plant, rows in plants)


def judge(lab, model, count=100, seed=1, voids=False, stockpiles=False, alternatives=3):
    """Score a model's designs for feasible requests. A share of nothing is NaN."""
    mixes = references(lab, count, seed, voids)
    asked = feasible_requests(lab, mixes, voids)
    designs = designed(lab, model, asked, stockpiles, alternatives).query("status != 'refused'")
    rows = designs[["request", "alternative", "status", "binder", *PASSING]].merge(asked)
    true = lab.truth(rows if voids else rows.assign(air_voids=7.0))
    passed = (true[lab.cracking] >= rows[lab.cracking]) & (true["rut_mm"] <= rows["rut_mm"])
    meets, first = rows["status"] == "meets", rows["alternative"] == 1
    reference = mixes["binder"][rows["request"][first]].to_numpy()
    figures = {
        "designed": first.sum() / count,
        "buildable": (np.diff(rows[PASSING], prepend=100, append=0) <= 0).all(axis=1).mean(),
        "meets_truly": passed[meets].mean(),
        "served": rows["request"][meets & passed].nunique() / count,
        "first_passes": passed[first].sum() / count,
        "extra_binder": (rows["binder"][first] - reference).mean(),
        "binder_r2": 1 - np.mean((rows["binder"][first] - reference) ** 2) / reference.var(),
    }
    if meets.any():
        drifted = (rows[meets].assign(binder=(rows["binder"] + d).round(1)) for d in (-0.1, 0.1))
        low, high = (mix.predict(model, each)["status"] == "meets" for each in drifted)
        figures["survives"] = (low & high).mean()
    return figures
