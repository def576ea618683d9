"""The rut paper's three tables, for any surveys: ordinary least squares, and the ranges."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..fitting.baselines import linear_fit
from ..fitting.rows import Rows
from ..fitting.scores import r_squared


@np.errstate(all="ignore")  # too few rows or a constant column leave blanks
def regression_tables(data: Rows) -> dict[str, Any]:
    """As in the paper, each row counts as independent: repeat surveys make p look too small."""
    import pandas as pd

    x, y = data.x, data.y
    rows, freedom = len(y), np.float64(max(len(y) - x.shape[1] - 1, 0)) or np.nan
    c = linear_fit(x, y)
    fitted = c[0] + x @ c[1:]
    r2, sigma = r_squared(y, fitted), np.sqrt(((fitted - y) ** 2).sum() / freedom)

    # Var(c) = σ² (XᵀX)⁻¹, with the columns of X scaled to length 1 while it is inverted.
    design = np.column_stack((np.ones(rows), x))
    length = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    errors = sigma * np.linalg.norm(np.linalg.pinv(design / length), axis=1) / length
    if np.linalg.matrix_rank(design / length) < len(c):
        errors[:] = np.nan
    t = c / errors

    statistics = {
        "Multiple R": np.sqrt(max(r2, 0)),
        "R²": r2,
        "Adjusted R²": 1 - (1 - r2) * (rows - 1) / freedom,
        "Standard error": sigma,
        "Observations": rows,
    }
    values = pd.DataFrame(np.column_stack((x, y)), columns=[*data.names, "rut_mm"])
    ranges = values.agg(["mean", "std", "min", "max"]).T
    return {
        "Regression statistics": pd.DataFrame(statistics.items(), columns=["statistic", "value"]),
        "Regression coefficients": pd.DataFrame(
            {
                "term": ["intercept", *data.names],
                "coefficient": c,
                "standard_error": errors,
                "t": t,
                "p": [two_sided_p(value, freedom) for value in t],
            }
        ),
        "Ranges": ranges.reset_index(names="column"),
    }


def two_sided_p(t: float, freedom: float) -> float:
    """P(|T| > |t|) for Student's T: the incomplete beta function I_x(ν/2, ½), x = ν / (ν + t²)."""
    x, a, b = freedom / (freedom + t * t), freedom / 2, 0.5
    if not 0 < x < 1:
        return float(x)
    if x < (a + 1) / (a + b + 2):
        return incomplete_beta(x, a, b)
    return 1 - incomplete_beta(1 - x, b, a)  # the series converges quickly on this side


def incomplete_beta(x: float, a: float, b: float) -> float:
    """I_x(a, b) = xᵃ (1 - x)ᵇ / (a B(a, b)) · Σₙ xⁿ (a + b)ₙ / (a + 1)ₙ."""
    n = np.arange(200 + int(-40 / math.log(x)))
    series = 1 + np.cumprod(x * (a + b + n) / (a + 1 + n)).sum()
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return float(math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / a * series)
