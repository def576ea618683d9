"""A synthetic road network, for lessons and trials. It is not a model of real roads."""

from typing import Any

import numpy as np

SURVEYS = 8  # of each site
MAX_SITES = 50_000


def simulate(sites: int = 60, seed: int = 0) -> Any:
    """Repeat surveys of made-up roads. Each site has a quality that no input reveals."""
    import pandas as pd

    if not 1 <= sites <= MAX_SITES:
        raise ValueError(f"sites must be from 1 to {MAX_SITES:,}, not {sites}")
    random, per_site = np.random.default_rng(seed), (sites, 1)
    thickness = random.uniform(3, 12, per_site).round(1)
    temperature = random.uniform(5, 25, per_site).round(1)
    annual = (10 ** random.uniform(4, 6, per_site)).round(-2)
    quality = random.lognormal(0, 0.25, per_site)
    age = random.uniform(0.5, 3, (sites, SURVEYS)).cumsum(axis=1).round(1)
    total = (annual * age).round()
    rut = 5 * (total / 1e6) ** 0.3 * (6 / thickness) ** 0.4 * np.exp(0.025 * (temperature - 15))
    rut = (1 + rut) * quality + random.normal(0, 0.5, age.shape)
    columns = {
        "site": np.array([[f"S{number + 1:03}"] for number in range(sites)]),
        "section": np.array([[f"S{number + 1:03}-1"] for number in range(sites)]),
        "thickness_in": thickness,
        "temperature_c": temperature,
        "age_yr": age,
        "esal_annual": annual,
        "esal_total": total,
        "rut_mm": np.maximum(rut, 0).round(1),
        "source": np.array("synthetic"),
    }
    return pd.DataFrame({k: np.broadcast_to(v, age.shape).ravel() for k, v in columns.items()})
