"""A second synthetic asphalt lab, with physics of its own, for `mix_judge` to score designs in.

It shares no code with `pavement`. Directions and ranges follow Table 1 of the mix paper,
where the NMAS allows; every coefficient is invented, so no figure here describes a real mix.
"""

import numpy as np
import pandas as pd

SIEVES_MM = np.array([12.5, 9.5, 4.75, 2.36, 1.18, 0.6, 0.3, 0.15, 0.075])
PASSING = [f"passing_{size:g}" for size in SIEVES_MM]
KNOWN = ["mix_type", "nmas", "layer", "gyrations", "pg_high", "pg_low", "polymer"]
KNOWN += ["abr", "rap", "ras", "passes"]
FAMILIES = {  # (mix_type, nmas): typical percent passing
    ("AC", 4.75): [100, 100, 93, 68, 45, 29, 16, 10, 7],
    ("AC", 9.5): [100, 96, 62, 39, 26, 17, 10.5, 7, 5],
    ("AC", 12.5): [97, 84, 54, 34, 23, 15.5, 10, 6.5, 4.7],
    ("AC", 19.0): [78, 68, 46, 30, 20, 14, 9, 6, 4.3],
    ("SMA", 9.5): [100, 94, 42, 23, 18, 15, 12.5, 10.3, 8.3],
    ("SMA", 12.5): [95, 72, 31, 20, 16, 13.5, 11.5, 9.6, 7.8],
}
STOCKPILES = np.array(  # how more screenings, sand, chips or dust shift logit(passing)
    [
        [0.15, 0.25, 0.34, 0.30, 0.24, 0.18, 0.10, 0.05, 0.03],
        [0.00, 0.00, 0.04, 0.12, 0.20, 0.25, 0.18, 0.05, 0.00],
        [0.30, 0.35, 0.10, 0.00, 0.00, 0.00, 0.00, 0.00, 0.00],
        [0.00, 0.00, 0.00, 0.02, 0.04, 0.07, 0.13, 0.21, 0.27],
    ]
)
SURFACE_FACTORS = np.array([0, 0, 0.41, 0.82, 1.64, 2.87, 6.14, 12.29, 32.77]) / 100
BINDER_RANGE = (4.0, 9.0)
BATCH_SCATTER = 0.04  # log scale: what no column explains


def _gradations(typical, rng, spread=1.0):
    """Blend around typical curves (rows, sieves); a sieve that passes 100 stays at 100."""
    shift = rng.uniform(-1, 1, (len(typical), len(STOCKPILES))) @ STOCKPILES
    shift += rng.uniform(-0.05, 0.05, typical.shape)
    passing = 100 / (1 + (100 / typical - 1) * np.exp(-spread * shift))
    return np.minimum.accumulate(passing, axis=1).round(1)


def _surface_area(mixes):
    """Aggregate surface in m²/kg."""
    return 0.41 + mixes[PASSING].to_numpy(float) @ SURFACE_FACTORS


def _binder_volume(mixes, air_voids, gsb=2.66, extra_absorption=0.0):
    """Effective binder, % of specimen volume. VMA is this plus the air voids."""
    stone = 100 - mixes["binder"]
    absorbed = (0.35 + 0.11 * _surface_area(mixes) + extra_absorption) * stone / 100
    volume = (mixes["binder"] - absorbed).clip(lower=0.01) / 1.03
    return (100 - air_voids) * volume / (volume + stone / gsb)


def _room(mixes):
    """Binder volume that the skeleton holds: more, away from the densest (0.45-power) curve."""
    densest = 100 * (SIEVES_MM[2:7] / (1.35 * mixes[["nmas"]].to_numpy(float))) ** 0.45
    gap = np.sqrt(((mixes[PASSING[2:7]].to_numpy(float) - densest) ** 2).mean(axis=1))
    return 7.0 + 27 / mixes["nmas"] + 0.2 * gap - 0.012 * (mixes["gyrations"] - 70)


def truth(mixes, air_voids=7.0):
    """Noise-free `fi` and `rut_mm` of specimens compacted to `air_voids`.

    The table's own `air_voids` and `vma` are never read, so a designer cannot gain by them.
    """
    sma, polymer = mixes["mix_type"] == "SMA", mixes["polymer"] == "yes"
    base_course, size = mixes["layer"] == "binder", np.log(mixes["nmas"] / 9.5)
    effort, recycled = (mixes["gyrations"] - 70) / 20, mixes["abr"] / 25
    soft, stiff = (-22 - mixes["pg_low"]) / 6, (mixes["pg_high"] - 64) / 6
    binder = _binder_volume(mixes, 7.0)
    film = binder / _surface_area(mixes)
    overfill = np.logaddexp(0, binder - _room(mixes) - 0.6)  # stones begin to float
    chips = mixes["passing_12.5"] - mixes["passing_9.5"]
    sand = mixes["passing_0.6"] - mixes["passing_0.15"]
    silt = mixes["passing_0.15"] - mixes["passing_0.075"]
    log_fi = (
        np.log(10.5)
        + (0.85 - 0.10 * recycled) * np.tanh((binder - 11) / 4.5)
        + 0.30 * np.tanh(film - 2.2)
        - 0.12 * np.logaddexp(0, 4 * (recycled - film + 0.8))  # thin, aged films are brittle
        - 0.12 * np.logaddexp(0, 8 * (mixes["passing_0.075"] / binder - 0.6))
        - (0.008 * chips + 0.05 * (silt - 2) + 0.08 * size + 0.06 * base_course)
        - (0.34 * recycled**1.3 * (1 - 0.2 * soft) + 0.003 * mixes["rap"])
        - (0.07 * np.sqrt(mixes["ras"]) + 0.05 * effort)
        + (0.20 * soft + polymer * (0.22 - 0.06 * recycled) + 0.25 * sma)
        + 0.07 * (air_voids - 7)
    )
    log_rut = (
        np.log(4.6)
        + (0.05 * (binder - 11) + overfill * (0.16 - 0.05 * polymer))
        + (0.33 - 0.02 * stiff) * np.log(mixes["passes"] / 10_000)
        - 0.55 * np.tanh(0.4 * stiff + 0.45 * recycled - 0.3)
        - (0.22 * np.tanh((sand - 9) / 5) + 0.04 * (mixes["passing_0.075"] - 5))
        + sma * (0.15 * np.tanh((mixes["passing_4.75"] - 35) / 10) - 0.25)
        - (0.20 * polymer + 0.25 * size + 0.06 * base_course + 0.07 * effort)
        - (0.002 * mixes["rap"] + 0.015 * mixes["ras"])
        + 0.06 * (air_voids - 7)
    )
    return pd.DataFrame({"fi": np.exp(log_fi), "rut_mm": np.exp(log_rut)})


def recipes(n, rng):
    """Complete mixes, with the hidden `gsb` and `absorption` of their aggregate."""
    family = rng.choice(len(FAMILIES), n, p=[0.09, 0.38, 0.13, 0.24, 0.06, 0.10])
    mixes = pd.DataFrame([list(FAMILIES)[k] for k in family], columns=["mix_type", "nmas"])
    sma, nmas = mixes["mix_type"] == "SMA", mixes["nmas"]
    usual = np.select([nmas == 4.75, nmas == 19], ["leveling", "binder"], "surface")
    other = np.where((nmas == 9.5) & ~sma, "leveling", "binder")
    mixes["layer"] = np.where(rng.random(n) < 0.8, usual, other)
    gyrations = rng.choice([30, 50, 70, 90], n, p=[0.08, 0.35, 0.35, 0.22])
    mixes["gyrations"] = np.where(sma, rng.choice([50, 80], n), gyrations)
    grades = [(46, -34), (52, -34), (58, -28), (58, -22), (64, -22)]
    grades += [(64, -28), (70, -22), (70, -28), (76, -22), (76, -28)]
    grade = rng.choice(10, n, p=np.array([3, 5, 22, 7, 27, 8, 9, 9, 5, 5]) / 100)
    high, low = np.array(grades)[np.where(sma, rng.integers(5, 10, n), grade)].T
    mixes["pg_high"], mixes["pg_low"] = high, low
    mixes["polymer"] = np.where(rng.random(n) < (high - low - 84) / 13, "yes", "no")
    rap = rng.triangular(-10, np.where(high <= 58, 35, 15), 45).clip(0, 40).round()
    ras = np.where(rng.random(n) < 0.25, rng.triangular(1, 3, 9, n), 0).round(1)
    mixes["abr"] = ((0.8 * rap + 3.5 * ras) * rng.uniform(0.8, 1.2, n)).clip(0, 50).round(1)
    mixes["rap"], mixes["ras"] = rap, ras
    harder = np.digitize(high, [60, 66, 72]) + (rng.random(n) < 0.25)
    mixes["passes"] = np.array([5_000, 7_500, 15_000, 20_000, 20_000])[harder]
    mixes[PASSING] = _gradations(np.array(list(FAMILIES.values()))[family], rng)
    return filled(mixes, rng)


def filled(mixes, rng):
    """Designers fill the skeleton, give or take; 1% of binder is about 2.1% of volume."""
    mixes, n = mixes.assign(binder=6.0), len(mixes)
    lacking = _room(mixes) + rng.uniform(-1.7, 1.7, n) - _binder_volume(mixes, 7.0)
    mixes["binder"] = (6.0 + lacking / 2.1).clip(*BINDER_RANGE).round(2)
    return mixes.assign(gsb=rng.normal(2.66, 0.04, n), absorption=rng.normal(0, 0.15, n))


def compact(mixes, rng, scatter):
    """Add specimens' air voids and the VMA that follows from them."""
    voids = rng.normal(7, scatter, len(mixes)).clip(5, 8.7)
    vma = voids + _binder_volume(mixes, voids, mixes["gsb"], mixes["absorption"])
    return mixes.assign(air_voids=voids.round(2), vma=vma.round(2))


def table(mixes=1300, seed=0):
    """The lab's records: a row a specimen, with scatter, gaps, outliers and aged rows."""
    rng = np.random.default_rng([seed, 0])
    mix = np.repeat(np.arange(mixes), rng.choice([3, 4, 4, 4, 6], mixes))
    rows = compact(recipes(mixes, rng).iloc[mix].reset_index(drop=True), rng, 0.45)
    n = len(rows)
    error = rng.normal(0, BATCH_SCATTER, (mixes, 2))[mix] + rng.normal(0, [0.17, 0.13], (n, 2))
    error += (rng.random((n, 2)) < 0.012) * rng.choice([-0.9, 0.9], (n, 2))
    results = (truth(rows, rows["air_voids"]) * np.exp(error)).round(2)
    aged, lacks = rng.random(n) < 0.04, rng.random(n)
    results["fi"] = (results["fi"] * np.where(aged, 0.45, 1)).round(2).mask(~aged & (lacks < 0.07))
    results["rut_mm"] = results["rut_mm"].mask(aged | (lacks > 0.85))
    rows = rows[[*KNOWN[:-1], "air_voids", "vma", "passes", "binder", *PASSING]].join(results)
    rows.insert(0, "mix_id", [f"L{k:04d}" for k in mix])
    return rows.assign(aging=np.where(aged, "long-term", "short-term"), source="synthetic")


def references(n, seed, volumetrics=False):
    """Fresh mixes, in no `table`, with their true results."""
    rng = np.random.default_rng([seed, 1])
    mixes = compact(recipes(n, rng), rng, 0.25 if volumetrics else 0.0)
    mixes = mixes.drop(columns=["gsb", "absorption"]).assign(request=np.arange(n))
    return mixes.join(truth(mixes, mixes["air_voids"]))
