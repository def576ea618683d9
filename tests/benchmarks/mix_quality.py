"""Prints the tables of docs/mix.md: python tests/benchmarks/mix_quality.py [FOLDER OF REAL DATA]"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from mix_judge import (
    Own,
    Second,
    designed,
    feasible_requests,
    impossible_requests,
    judge,
    references,
)
from plant_lab import OtherPlants, Plants

from pavement import mix

SEEDS = range(5)
REQUESTS, IMPOSSIBLE = 200, 20
LABS = {
    "own, 1,300": (Own, 1300),
    "second, 1,300": (Second, 1300),
    "second, 300": (Second, 300),
    "four plants, 160": (Plants, 160),
    "four other plants, 160": (OtherPlants, 160),
}
MARSHALL = {"at_least": ["stability_kn"], "at_most": ["flow_mm"]}
TESTS = ["stability_kn", "flow_mm"]


def inside(found, tests):
    """Whether each result that has an interval lies in it."""
    parts = [found.dropna(subset=[t, f"{t}_low"]) for t in tests]
    return pd.concat(
        p[t].between(p[f"{t}_low"], p[f"{t}_high"]) for p, t in zip(parts, tests, strict=True)
    )


def synthetic(lab, count):
    table, seed, figures = lab.table(count), lab.seed + 1, {}
    model = mix.train(table, seed=lab.seed)
    hopeless = impossible_requests(lab, IMPOSSIBLE, seed)
    for name in "curves", "stockpiles" if isinstance(lab, Plants) else "given voids":
        piles = name == "stockpiles"
        found = judge(lab, model, REQUESTS, seed, name == "given voids", piles)
        figures |= {f"{name}: {n}": found[n] for n in ("meets_truly", "served", "survives")}
        if name != "given voids":
            figures[f"{name}: extra binder"] = found["extra_binder"]
            statuses = designed(lab, model, hopeless, piles)["status"]
            figures[f"{name}: impossible that meet"] = (statuses == "meets").sum()
            asked, start = feasible_requests(lab, references(lab, 100, seed)), time.process_time()
            designed(lab, model, asked, piles)
            figures[f"{name}: seconds for 100"] = time.process_time() - start
    found = mix.predict(model, references(lab, 500, seed, True))
    figures["intervals that hold the truth"] = inside(found, model.schema.targets).mean()
    points = mix.evaluate(model, table).query("output in @model.schema.targets")
    figures["... the measured mean"] = points["measured"].between(points.low, points.high).mean()
    found = judge(lab, mix.train(table, recipe="paper", seed=lab.seed), REQUESTS, seed, True)
    return figures | {f"paper: {n}": found[n] for n in ("first_passes", "binder_r2")}


def real(table, unseen, **options):
    """Five times: train without a fifth of the `unseen` values, and check those mixes.

    Each mix gets nine pairs of targets, from the training rows and not from its own results.
    """
    names = np.random.default_rng(0).permutation(table[unseen].unique())
    predicted, verdicts, sources = [], [], set()
    for held_out in np.array_split(names, min(5, len(names))):
        seen, rows = table[~table[unseen].isin(held_out)], table[table[unseen].isin(held_out)]
        model = mix.train(seen, **MARSHALL, **options)
        sources |= set(model.schema.sources)
        if len(model.unpredictable) == len(TESTS):
            continue
        mixes = rows.groupby("mix_id")[[*model.schema.chosen, *model.schema.designed]].first()
        results = rows.groupby("mix_id")[TESTS].mean()
        predicted.append(mix.predict(model, mixes).join(results))
        limits = (
            seen["stability_kn"].quantile([0.1, 0.25, 0.5]),
            seen["flow_mm"].quantile([0.5, 0.75, 0.9]),
        )
        for least, most in product(*limits):
            status = mix.predict(model, mixes.assign(stability_kn=least, flow_mm=most))["status"]
            passed = (results["stability_kn"] >= least) & (results["flow_mm"] <= most)
            verdicts.append(
                pd.DataFrame({"meets": status == "meets", "passed": passed})[
                    results.notna().all(axis=1)
                ]
            )
    found, verdict = pd.concat(predicted), pd.concat(verdicts)
    return {
        "sources found": ", ".join(sorted(sources)),
        "intervals": len(inside(found, TESTS)),
        "that hold": inside(found, TESTS).mean(),
        "checks": len(verdict),
        "that pass": verdict["passed"].mean(),
        "meets": verdict["meets"].sum(),
        "that truly meet": verdict["passed"][verdict["meets"]].mean(),
    }


def real_tables(folder):
    one_lab, marshall = (pd.read_csv(folder / f"{n}_mixes.csv") for n in ("one_lab", "marshall"))
    one_lab = one_lab[one_lab["air_voids"] >= 0]  # one specimen's are impossible
    plastic = {"known": ["plastic_pct_of_binder"]}
    return {
        "one lab, mix": real(one_lab, "mix_id"),
        "one lab, gradation": real(one_lab, "gradation"),
        "Marshall, mix": real(marshall, "mix_id", **plastic),
        "Marshall, article": real(marshall, "article", **plastic),
    }


if __name__ == "__main__":
    if len(sys.argv) > 1:
        figures = pd.DataFrame(real_tables(Path(sys.argv[1]))).T.infer_objects()
        print(f"Real, by what is unseen\n{figures.round(3).to_string()}\n")
    runs = {
        name: pd.DataFrame(synthetic(lab(s), n) for s in SEEDS) for name, (lab, n) in LABS.items()
    }
    for title in "mean", "min", "max":
        figures = pd.DataFrame({name: run.agg(title) for name, run in runs.items()})
        print(f"Synthetic: the {title} of {len(SEEDS)} seeds\n{figures.round(3).to_string()}\n")
