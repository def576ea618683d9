"""R² of the default rut model beside tree ensembles, on the same unseen sites, over five splits.

Run `python tests/benchmarks/rut_quality.py ../shared/data/ltpp_rut.csv` with the bench extra.
"""

import sys

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import pavement
from pavement.fitting.folds import equal_group_weights
from pavement.fitting.scores import r_squared
from pavement.rut.surveys import read_surveys
from pavement.rut.validation import UNSEEN, site_folds
from pavement.table import Table

PEERS = {
    "random forest": RandomForestRegressor(
        200, min_weight_fraction_leaf=0.01, max_features=2, random_state=0
    ),
    "gradient boosting": HistGradientBoostingRegressor(
        max_depth=3, learning_rate=0.05, min_samples_leaf=50, early_stopping=False
    ),
}


def scores(table, seed):
    model = pavement.rut.train(table, seed=seed)
    found = {s["predictor"]: s["r2"] for s in model.record.scores if s["part"] == UNSEEN}
    data = read_surveys(table, model.inputs, None)
    weight, split = equal_group_weights(data.site), PredefinedSplit(site_folds(data, seed))
    for name, peer in PEERS.items():
        options = {"cv": split, "params": {"sample_weight": weight}}
        found[name] = r_squared(
            data.rut, cross_val_predict(peer, data.x, data.rut, **options), weight
        )
    return found


if __name__ == "__main__":
    surveys = Table(pavement.read_table(sys.argv[1]))
    results = pd.DataFrame([scores(surveys, seed) for seed in range(5)])
    print(results.agg(["mean", "min", "max"]).T.round(3))
