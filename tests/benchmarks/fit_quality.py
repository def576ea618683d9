"""Test RMSE of `nn.fit` beside two peers. It needs the bench extra.

python tests/benchmarks/fit_quality.py FOLDER OF REAL DATA
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, make_friedman1, make_friedman2
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nn


def scaled_mlp(x, y):
    peer = make_pipeline(StandardScaler(), MLPRegressor(random_state=0))
    peer.fit(x, (y - y.mean()) / y.std())
    return lambda new: peer.predict(new) * y.std() + y.mean()


FITS = {
    "`nn.fit`": lambda x, y: nn.fit(x, y).predict,
    "scikit-learn's MLP": scaled_mlp,
    "A line": lambda x, y: LinearRegression().fit(x, y).predict,
}


def tables(folder):
    for name, target in ("concrete", "strength_mpa"), ("asphalt_31", "rut_per_million_passes"):
        table = pd.read_csv(folder / f"{name}.csv")
        yield f"`{name}.csv`", table.drop(columns=target).to_numpy(), table[target].to_numpy()
    yield "scikit-learn's diabetes", *load_diabetes(return_X_y=True)
    yield "Friedman 1, synthetic, noise 1", *make_friedman1(2000, noise=1, random_state=7)
    yield "Friedman 2, synthetic, noise 1", *make_friedman2(300, noise=1, random_state=7)


def cell(fit, x, y):
    errors, start = [], time.perf_counter()
    for seen, unseen in KFold(10, shuffle=True, random_state=7).split(x):
        errors.append(nn.mse(fit(x[seen], y[seen])(x[unseen]).ravel(), y[unseen]) ** 0.5)
    return f"{np.mean(errors):.3g} in {(time.perf_counter() - start) / 10:.2f} s"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the default MLP often stops before it converges
    print("| Table | Rows |", " | ".join(FITS), "|\n|---|---|---|---|---|")
    for name, x, y in tables(Path(sys.argv[1])):
        print(f"| {name} | {len(y):,} |", " | ".join(cell(f, x, y) for f in FITS.values()), "|")
