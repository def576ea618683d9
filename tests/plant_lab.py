"""Synthetic labs that pool four plants, each with its own stockpiles and effect on each test.

They share no code with `pavement`, and every coefficient is invented. `Plants` was used in
choosing the designer's settings. `OtherPlants` was not: it only scores them.
"""

import numpy as np
import pandas as pd
import second_lab
from second_lab import KNOWN, PASSING

PILES = {
    "stone": [35, 15, 4, 3, 2.5, 2, 2, 1.8, 1.5],
    "gravel": [92, 48, 6, 3, 2.5, 2, 2, 1.8, 1.5],
    "chips": [100, 94, 27, 6, 4, 3, 3, 2.5, 2],
    "screenings": [100, 100, 95, 66, 42, 27, 17, 11, 7.5],
    "sand": [100, 100, 98, 86, 68, 46, 18, 5, 2],
    "filler": [100, 100, 100, 100, 100, 100, 99, 95, 82],
}
BLENDS = {  # (mix_type, nmas): the share of the mixes, and the usual percent of each pile
    ("AC", 9.5): (0.45, [0, 0, 53, 31, 14, 2]),
    ("AC", 12.5): (0.20, [0, 26, 29, 29, 14, 2]),
    ("AC", 19.0): (0.23, [30, 12, 19, 25, 12, 2]),
    ("SMA", 12.5): (0.12, [0, 45, 32, 16, 0, 7]),
}


class Plants:
    """The second lab's physics and scatter, with 3 to 6 specimens a mix."""

    header, names = "plant", ["North", "East", "South", "West"]
    cracking = "fi"
    specimens, scatter, batch_scatter = [3, 4, 4, 4, 6], [0.17, 0.13], 0.04
    sieving_error = 0.0  # of a recorded gradation, in logits
    stream = 0

    def __init__(self, seed, effect=0.25):
        self.seed, self.tests = seed, [self.cracking, "rut_mm"]
        self.known = [self.header, *KNOWN]
        random = self.random(0)
        self.effects = pd.DataFrame(random.normal(0, effect, (4, 2)), self.names, self.tests)
        usual = np.array(list(PILES.values()), float)
        self.piles = {
            name: shifted(usual, random.normal(0, 0.3, (6, 1)) + random.normal(0, 0.1, usual.shape))
            for name in self.names
        }

    def random(self, purpose):
        return np.random.default_rng([self.stream, self.seed, purpose])

    def stockpiles(self, plant):
        piles = pd.DataFrame(self.piles[plant], columns=PASSING)
        return piles.assign(stockpile=list(PILES))

    def physics(self, mixes, air_voids):
        return second_lab.truth(mixes, air_voids)

    def truth(self, mixes):
        """Noise-free results, at the mixes' `air_voids` or else at 7%."""
        effects = self.effects.loc[mixes[self.header]].to_numpy()
        return self.physics(mixes, mixes.get("air_voids", 7.0)) * np.exp(effects)

    def recipes(self, count, random):
        mixes = second_lab.recipes(count, random)
        mixes[self.header] = np.resize(self.names, count)
        weights = [weight for weight, _ in BLENDS.values()]
        kinds = [list(BLENDS)[k] for k in random.choice(len(BLENDS), count, p=weights)]
        mixes[["mix_type", "nmas"]] = pd.DataFrame(kinds)
        mixes["layer"] = np.where(mixes["nmas"] == 19, "binder", "surface")
        plants = zip(mixes[self.header], kinds, strict=True)
        mixes[PASSING] = [self.blend(plant, kind, random) for plant, kind in plants]
        return second_lab.filled(mixes, random)

    def blend(self, plant, kind, random):
        """A gradation of this plant's piles that has this NMAS."""
        while True:
            shares = BLENDS[kind][1] * random.lognormal(0, 0.25, len(PILES))
            passing = shares @ self.piles[plant] / shares.sum()
            if np.array_equal(passing >= 90, kind[1] <= second_lab.SIEVES_MM):
                return passing.round(1)

    def table(self, count=160):
        """The lab's records, a row a specimen."""
        random = self.random(1)
        recipes = self.recipes(count, random)
        mix = np.repeat(np.arange(count), random.choice(self.specimens, count))
        rows = second_lab.compact(recipes.iloc[mix].reset_index(drop=True), random, 0.45)
        error = random.normal(0, self.batch_scatter, (count, 2))[mix]
        error += random.normal(0, self.scatter, error.shape)
        error += (random.random(error.shape) < 0.012) * random.choice([-0.9, 0.9], error.shape)
        results = (self.truth(rows) * np.exp(error)).round(2)
        sieving = random.normal(0, self.sieving_error, (count, len(PASSING)))
        rows[PASSING] = shifted(recipes[PASSING].to_numpy(), sieving)[mix]
        rows = rows[[*self.known, "air_voids", "vma", "binder", *PASSING]].join(results)
        return rows.assign(mix_id=[f"M{k:03d}" for k in mix], source="synthetic")

    def fresh(self, count, seed):
        """Complete mixes that are in no table."""
        random = self.random(2 + seed)
        mixes = second_lab.compact(self.recipes(count, random), random, 0.25)
        return mixes.drop(columns=["gsb", "absorption"])


class OtherPlants(Plants):
    """Other physics, a CT index, numbered producers, fewer specimens and imperfect sieving."""

    header, names = "Producer no", [310, 47, 1205, 88]
    cracking = "ct_index"
    specimens, scatter, batch_scatter = [2, 3, 3], [0.15, 0.15], 0.05
    sieving_error = 0.04
    stream = 1

    def physics(self, mixes, air_voids):
        sma, polymer = mixes["mix_type"] == "SMA", mixes["polymer"] == "yes"
        virgin = mixes["binder"] * (1 - 0.45 * mixes["abr"] / 100)
        dust, fines = mixes["passing_0.075"], mixes["passing_2.36"]
        grade = mixes["pg_high"] + 0.22 * mixes["abr"]  # of the blended binder
        rounded_sand = mixes["passing_0.6"] - mixes["passing_0.3"]
        log_ct = (
            np.log(110)
            + 2.3 * np.log(virgin / 5.3)
            - 0.30 * (dust / virgin - 1)
            - 0.012 * (fines - 35) * ~sma
            - (0.012 * (grade - 68) + 0.025 * (mixes["pg_low"] + 25) + 0.02 * mixes["ras"])
            + (0.30 * sma + 0.12 * polymer + 0.05 * (air_voids - 7))
        )
        log_rut = (
            np.log(2.0 + 3.0 * np.exp(-0.09 * (grade - 68) + 0.38 * (mixes["binder"] - 5.8)))
            + 0.28 * np.log(mixes["passes"] / 10_000)
            + (0.035 * (rounded_sand - 7) + 0.0005 * (mixes["passing_4.75"] - 50) ** 2 * ~sma)
            - (0.03 * (dust - 5) + 0.2 * sma + 0.15 * polymer + 0.003 * (mixes["gyrations"] - 70))
            + 0.07 * (air_voids - 7)
        )
        return pd.DataFrame({"ct_index": np.exp(log_ct), "rut_mm": np.exp(log_rut)})


def shifted(passing, logits):
    """Gradations moved on the logit scale, so that 100 stays 100."""
    moved = 100 / (1 + (100 / passing - 1) * np.exp(-logits))
    return np.minimum.accumulate(moved, axis=1).round(1)
