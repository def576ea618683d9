"""The figures of docs/rut.md that are not in the model's record. It needs the bench extra.

python tests/benchmarks/rut_quality.py FOLDER OF REAL DATA
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

import pavement
from pavement import rut
from pavement.fitting.folds import cross_fit, equal_group_weights, folds
from pavement.fitting.scores import r_squared, rmse
from pavement.rut.chance import chance_over
from pavement.rut.surveys import repeat_pairs, years_laid
from pavement.rut.training import UNSEEN, build, checked_options
from pavement.table import Table


def one_split(table, seed):
    options = checked_options(table, since=1998, seed=seed)
    _, trials, data = build(table, options)
    recent = years_laid(table, data, 1998)[1]
    modern, fold = data.take(recent), folds(data.group, seed=seed)

    def boosting(seen, unseen):
        peer = HistGradientBoostingRegressor(max_depth=3, learning_rate=0.05, min_samples_leaf=50)
        rows = modern.take(seen)
        return peer.fit(rows.x, rows.y, rows.weight).predict(modern.x[unseen])

    unseen = {trial.predictor: trial.predicted for trial in trials if trial.part == UNSEEN}
    unseen["boosting"] = cross_fit(boosting, fold[recent])
    found = {f"R², {name}": r_squared(modern.y, p, modern.weight) for name, p in unseen.items()}
    found["predicted / measured"] = modern.weight @ unseen["network"] / (modern.weight @ modern.y)

    pairs = repeat_pairs(table, data, options.id)
    pairs = pairs.take((pairs.years >= 3) & (pairs.years <= 10))
    forecast = next(trial for trial in trials if trial.part.startswith("forecast"))
    for limit in 6.5, 9.5, 12.5:  # depths are whole millimetres
        found |= chances(
            pairs, chance_over(limit, forecast.predicted, forecast.bounds), limit, seed
        )
    return found


def chances(pairs, chance, limit, seed):
    x, over = np.column_stack((pairs.measured, pairs.years)), pairs.depth >= limit
    weight = equal_group_weights(pairs.site)

    def logistic(seen, unseen):
        peer = LogisticRegression(C=100).fit(x[seen], over[seen], weight[seen])
        return peer.predict_proba(x[unseen])[:, 1]

    peer = cross_fit(logistic, folds(pairs.site, seed=seed))
    return {
        f"{limit} mm: Brier / logistic's": (rmse(over, chance, weight) / rmse(over, peer, weight))
        ** 2,
        f"{limit} mm: mean chance": np.average(chance, weights=weight),
        f"{limit} mm: share over": np.average(over, weights=weight),
    }


def west_virginia(path):
    roads = pd.read_csv(path).sort_values(["route", "begin_mi"]).assign(temperature_c=12)
    roads["age_yr"] = roads["year"] - roads["year_last_improvement"]
    roads["esal_annual"] = (
        365 * 0.45 * (roads["aadt_combination"] + 0.4 * roads["aadt_single_unit"])
    )
    first, last = (roads[roads["year"] == year] for year in (2021, 2023))
    found = rut.forecast("ltpp", first, 2)[2::3]
    before, after = (25.4 * rows["rut_in"].to_numpy() for rows in (first, last))
    return {
        "forecast's RMSE": rmse(after, found["predicted_rut_mm"]),
        "no change's RMSE": rmse(after, before),
        "coverage": ((found["rut_low_mm"] <= after) & (after <= found["rut_high_mm"])).mean(),
        "mean from the inputs alone": rut.predict("ltpp", roads)["predicted_rut_mm"].mean(),
        "mean measured": 25.4 * roads["rut_in"].mean(),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    surveys = Table(pavement.read_table(folder / "ltpp_rut.csv"))
    results = pd.DataFrame([one_split(surveys, seed) for seed in range(5)])
    print(results.agg(["mean", "min", "max"]).T.round(3))
    print(pd.Series(west_virginia(folder / "wv_network.csv")).round(3))
