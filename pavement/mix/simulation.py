"""A synthetic stand-in for the paper's database, which is not public.

The volumetrics are exact, and every effect has the direction that the paper's Table 1
gives. The sizes of the effects are invented: nothing here describes a real material.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

SIEVES = [f"passing_{mm}" for mm in (12.5, 9.5, 4.75, 2.36, 1.18, 0.6, 0.3, 0.15, 0.075)]
DEFAULT_MIXES = 1580  # cleaning leaves about as many rows as the paper's 5,357
MAX_MIXES = 200_000
SPECIMENS = 4
BINDER_GRAVITY = 1.03

# mix_type, nmas, layer, share of the mixes, typical binder content
KINDS = [
    ("AC", 4.75, "leveling", 0.06, 6.6),
    ("AC", 9.5, "leveling", 0.09, 5.9),
    ("AC", 9.5, "surface", 0.36, 5.9),
    ("AC", 12.5, "surface", 0.10, 5.5),
    ("AC", 12.5, "binder", 0.07, 5.4),
    ("AC", 19.0, "binder", 0.20, 5.0),
    ("SMA", 9.5, "surface", 0.05, 6.4),
    ("SMA", 12.5, "surface", 0.07, 6.2),
]
# The coarsest and finest gradation of each kind. They keep to Table 1's ranges, except
# where the NMAS dictates: 90% or more passes that sieve, and less passes the next.
BANDS = {
    ("AC", 4.75): ([100, 100, 90, 46, 31, 20, 12, 8, 6], [100, 100, 99, 53, 40, 28, 16, 12.5, 9]),
    ("AC", 9.5): ([100, 91, 50, 30, 19, 12, 7.5, 5, 3.5], [100, 100, 75, 52, 37, 26, 15, 9.5, 6.5]),
    ("AC", 12.5): ([95, 77, 44, 27, 17, 11, 7, 4.8, 3.2], [100, 89, 64, 45, 33, 23, 14, 9, 6.2]),
    ("AC", 19.0): ([81, 75, 40, 23, 15, 10, 7, 4.5, 3], [89, 80, 57, 40, 29, 20, 13, 8.5, 6]),
    ("SMA", 9.5): ([100, 90, 41, 18, 14, 12, 10.5, 9, 7.5], [100, 99, 52, 27, 21, 18, 15, 12, 10]),
    ("SMA", 12.5): ([95, 75, 40, 15, 13, 11, 10, 8.5, 7], [100, 86, 46, 24, 20, 17, 14.5, 12, 10]),
}  # fmt: skip
# pg_high, pg_low, share of the mixes, Hamburg passes that such a grade is tested to
GRADES = [
    (46, -34, 0.02, 5000),
    (52, -34, 0.04, 5000),
    (58, -28, 0.18, 5000),
    (58, -22, 0.05, 5000),
    (64, -22, 0.27, 7500),
    (64, -28, 0.10, 7500),
    (70, -22, 0.10, 15000),
    (70, -28, 0.12, 15000),
    (76, -22, 0.06, 20000),
    (76, -28, 0.06, 20000),
]


def simulate(mixes: int = DEFAULT_MIXES, seed: int = 0) -> pd.DataFrame:
    """A lab's table of `mixes` synthetic mixes, one row a specimen, blemishes included."""
    import pandas as pd

    if not 1 <= mixes <= MAX_MIXES:
        raise ValueError(f"The number of mixes must be from 1 to {MAX_MIXES:,}, not {mixes:,}.")
    rng = np.random.default_rng(seed)
    recipes = _recipes(mixes, rng)
    unaged = recipes.loc[recipes.index.repeat(SPECIMENS)].assign(aging="short-term")
    aged = recipes.loc[recipes.index[rng.random(mixes) < 0.06].repeat(2)].assign(aging="long-term")
    rows = pd.concat([unaged, aged]).sort_index(kind="stable")
    mix = rows.index.to_numpy()
    rows = _compact(rows.reset_index(drop=True), rng)

    # Aggregate that absorbs more than most leaves less binder to do the work.
    results = truth(rows.assign(binder=rows["binder"] - (rows["absorbed"] - 0.6)))
    erratic = np.where(rng.random(mixes) < 0.03, 4.0, 1.0)[mix]
    for test, batch_scatter, specimen_scatter in [("fi", 0.05, 0.15), ("rut_mm", 0.04, 0.10)]:
        error = rng.normal(0, batch_scatter, mixes)[mix]
        error += rng.normal(0, specimen_scatter, len(rows)) * erratic
        error += rng.choice([0.0, -0.9, 0.9], len(rows), p=[0.99, 0.005, 0.005])
        rows[test] = results[test] * np.exp(error)
    is_aged = rows["aging"] == "long-term"
    rows["fi"] = rows["fi"].where(~is_aged, 0.55 * rows["fi"]).round(2)
    rows["rut_mm"] = rows["rut_mm"].mask(is_aged | (rng.random(mixes) < 0.04)[mix]).round(2)
    return rows.drop(columns="absorbed").assign(source="synthetic")


def truth(mixes: pd.DataFrame) -> pd.DataFrame:
    """The noise-free `fi` and `rut_mm` of complete mixes made of typical aggregate.

    It does not read `vma`: the effective binder follows from the binder content, so a
    design gains nothing by claiming a VMA that it would not have.
    """
    m = mixes
    binder, voids = m["binder"] - 5.7, m["air_voids"] - 7
    sma, polymer = m["mix_type"] == "SMA", m["polymer"] == "yes"
    surface, binder_course = m["layer"] == "surface", m["layer"] == "binder"
    size, effort = np.log(m["nmas"] / 9.5), (m["gyrations"] - 70) / 20
    stone = m["passing_12.5"] - m["passing_9.5"]
    fine_sand = m["passing_0.6"] - m["passing_0.15"] - 10.5
    finest_sand = m["passing_0.15"] - m["passing_0.075"] - 2.2
    dust_to_binder = m["passing_0.075"] / m["binder"] - np.where(sma, 1.4, 0.85)
    skeleton = (m["passing_2.36"] / m["passing_4.75"] - np.where(sma, 0.47, 0.62)) / 0.1
    log_fi = (
        2.35 + 0.40 * binder - 0.05 * binder**2 + 0.11 * voids
        + 0.20 * sma + 0.16 * polymer + 0.06 * surface - 0.10 * size - 0.05 * effort
        - 0.045 * (m["pg_low"] + 22) * (1 - m["abr"] / 120)
        - 0.014 * m["abr"] - 0.003 * m["rap"] - 0.012 * m["ras"]
        - 0.008 * stone - 0.10 * finest_sand - 0.35 * dust_to_binder
    )  # fmt: skip
    log_rut = (
        1.75 + 0.24 * binder + 0.05 * np.maximum(binder, 0) ** 2 + 0.09 * voids
        - 0.35 * sma - 0.18 * polymer - 0.06 * binder_course - 0.12 * size - 0.07 * effort
        - 0.052 * (m["pg_high"] - 64) + 0.30 * np.log(m["passes"] / 10_000)
        - 0.008 * m["abr"] - 0.002 * m["rap"] - 0.008 * m["ras"]
        - 0.035 * fine_sand + 0.06 * skeleton**2
    )  # fmt: skip
    return m[[]].assign(fi=np.exp(log_fi), rut_mm=np.exp(log_rut))


def _recipes(count: int, rng: np.random.Generator) -> pd.DataFrame:
    import pandas as pd

    kinds = pd.DataFrame(KINDS, columns=["mix_type", "nmas", "layer", "share", "binder"])
    grades = pd.DataFrame(GRADES, columns=["pg_high", "pg_low", "share", "passes"])
    kind, grade = (
        table.sample(count, replace=True, weights="share", random_state=rng, ignore_index=True)
        for table in (kinds, grades)
    )
    mixes = kind[["mix_type", "nmas", "layer"]].join(grade[["pg_high", "pg_low"]])
    mixes.insert(0, "mix_id", [f"SIM-{number + 1:05d}" for number in range(count)])
    mixes["gyrations"] = rng.choice([30, 50, 70, 80, 90], count, p=[0.07, 0.3, 0.33, 0.1, 0.2])
    span = mixes["pg_high"] - mixes["pg_low"]  # wide grades need a polymer
    mixes["polymer"] = np.where(rng.random(count) < np.clip((span - 83) / 16, 0.05, 1), "yes", "no")

    excess = rng.normal(0, 0.42, count)  # binder beyond what this kind of mix usually takes
    binder = (kind["binder"] - 0.006 * (mixes["gyrations"] - 70) + excess).clip(4.1, 7.3).round(2)
    rap = np.where(rng.random(count) < 0.15, 0, rng.integers(5, 41, count))
    ras = np.where(rng.random(count) < 0.7, 0, rng.uniform(1, 5, count).round(1))
    recycled_binder = rap * rng.uniform(0.035, 0.06, count) + ras * rng.uniform(0.18, 0.26, count)
    cut = 50 / np.maximum(100 * recycled_binder / binder, 50)  # to Table 1's limit on ABR
    mixes["abr"] = (100 * cut * recycled_binder / binder).round(1)
    mixes["rap"], mixes["ras"] = (rap * cut).round(), (ras * cut).round(1)
    mixes["passes"] = grade["passes"]
    mixes["binder"] = binder
    mixes[SIEVES] = _gradations(mixes, rng)
    mixes["gsb"] = rng.uniform(2.64, 2.72, count).round(3)
    mixes["absorbed"] = rng.uniform(0.48, 0.72, count)  # binder, % of the aggregate's mass
    mixes["air_voids"] = 7 - 0.2 * excess + rng.normal(0, 0.4, count)
    return mixes


def _gradations(mixes: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Curves that wander within their band: neighbouring sieves move together."""
    bands = np.array([BANDS[kind] for kind in zip(mixes["mix_type"], mixes["nmas"], strict=True)])
    steps = np.arange(len(SIEVES))
    correlation = 0.8 ** np.abs(steps[:, None] - steps)
    wander = rng.standard_normal((len(mixes), len(SIEVES))) @ np.linalg.cholesky(correlation).T
    position = 1 / (1 + np.exp(-1.3 * wander))
    passing = bands[:, 0] + position * (bands[:, 1] - bands[:, 0])
    return np.minimum.accumulate(passing.round(1), axis=1)


def _compact(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Give each specimen its own air voids, and the volumetrics that follow from them."""
    aggregate, gsb = 100 - rows["binder"], rows["gsb"]
    effective = rows["binder"] - rows["absorbed"] * aggregate / 100
    gmm = 100 / (aggregate / gsb + effective / BINDER_GRAVITY)
    solid = gmm * aggregate / gsb / 100  # the aggregate's share of the voidless volume
    # VMA = 100 - solid (100 - voids). Specimens outside Table 1's ranges are compacted again.
    fewest, most = (100 - (100 - vma) / solid for vma in (14.55, 22.95))
    voids = (rows["air_voids"] + rng.normal(0, 0.35, len(rows))).clip(fewest, most).clip(4, 8.7)
    voids = voids.round(2)
    vma = (100 - solid * (100 - voids)).round(2)
    gmb = gmm * (1 - voids / 100)
    return rows.drop(columns="air_voids").assign(
        gmm=gmm.round(4), gmb=gmb.round(4), air_voids=voids, vma=vma, vbe=(vma - voids).round(2)
    )
