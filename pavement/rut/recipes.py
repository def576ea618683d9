"""The two ways to fit a four-unit network to surveys: ours, and the paper's."""

from __future__ import annotations

import numpy as np

import nn

from ..fitting.folds import equal_group_weights, folds, parts
from ..fitting.scores import rmse
from .model import is_age_or_traffic
from .paper import tanh_layers

# Weight decays, tried from the strongest down. Errors on few sites are noisy, so a weak
# decay must win by a share of its error: the second number, divided by the sites.
DECAYS = {6: 0, 1: 0, 0.25: 0.2, 0.06: 1, 0.012: 2, 0.002: 3, 0.0002: 4}
PARTS = "training", "validation", "test"


def fit_default(
    names: list[str], x: nn.Array, rut: nn.Array, site: nn.Array, seed: int
) -> tuple[nn.Model, nn.History]:
    """The monotone network, with the weight decay that does best on sites left out."""
    fold, weight = folds(site, 4, seed), equal_group_weights(site)
    errors: list[float] = []
    for decay, doubt in DECAYS.items():
        predicted = np.empty(len(rut))
        for k in np.unique(fold):
            rest = fold != k
            net, _ = fit_monotone(names, x[rest], rut[rest], weight[rest], decay, 1, seed)
            predicted[~rest] = net.predict(x[~rest])[:, 0]
        errors.append(rmse(rut, predicted, weight) * (1 + doubt / weight.sum()))
        if len(errors) - np.argmin(errors) > 2 and errors[-1] > 1.002 * min(errors):
            break
    return fit_monotone(names, x, rut, weight, list(DECAYS)[np.argmin(errors)], 6, seed)


def fit_monotone(
    names: list[str],
    x: nn.Array,
    rut: nn.Array,
    weight: nn.Array,
    decay: float,
    restarts: int,
    seed: int,
) -> tuple[nn.Model, nn.History]:
    """rut = mean · exp(v · tanh(W z + b) + c), with v ≥ 0 and W ≥ 0 for age and traffic.

    exp is never negative, and a chain of rising functions never falls. The cost is
    Σ weight · (error / mean)² + decay · (Σ k W² + 5 Σ v²), where each site's weights add up
    to 1, and k is lowest for the inputs known to matter: age and traffic, then thickness.
    """
    rising = np.array([is_age_or_traffic(name) for name in names])
    # Ratios matter in these: 10,000 more ESALs are much to a lane and nothing to a motorway.
    logged = (rising | (np.array(names) == "thickness_in")) & (x.max(axis=0) > 0)
    shifts = [
        float(f"{np.median(column[column > 0]) / 10:.1g}") if flag else 0.0
        for column, flag in zip(x.T, logged, strict=True)
    ]
    log = nn.Log(logged, shifts)
    z = log.transform(x)
    centre = np.average(z, axis=0, weights=weight)
    spread = np.sqrt(np.average((z - centre) ** 2, axis=0, weights=weight)) * (np.ptp(z, 0) > 0)
    network = nn.Network(nn.exp(tanh_layers(len(names))), seed=seed)
    net = nn.Model(
        network,
        [log, nn.MinMax(centre - spread, centre + spread, to=(-1, 1))],
        [nn.MinMax([0], [np.average(rut, weights=weight)])],
        names,
        ["rut_mm"],
    )

    lower, penalty = np.full(network.size, -np.inf), np.zeros(network.size)
    hidden, output = network.layers(lower).values()
    hidden[:, :-1][:, rising] = output[:, :-1] = 0
    hidden, output = network.layers(penalty).values()
    hidden[:, :-1] = np.select([rising, logged], [0.3, 1], 3)
    hidden[:, -1], output[:, :-1] = 0.01, 5
    history = nn.train_least_squares(
        network,
        net.scale_inputs(x),
        net.scale_outputs(rut),
        weight,
        restarts=restarts,
        seed=seed,
        steps=60,
        decay=penalty * decay / weight.mean(),  # nn rescales the weights to average 1
        lower=lower,
        tolerance=1e-5,
    )
    return net, history


def paper_parts(site: nn.Array, grouped: bool, seed: int) -> nn.Array:
    """0, 1 or 2 for each row: the paper's 70/15/15 split of rows or, if `grouped`, of sites."""
    return parts(site if grouped else np.arange(len(site)), (0.7, 0.15, 0.15), seed)


def fit_paper(
    names: list[str], x: nn.Array, rut: nn.Array, part: nn.Array, seed: int
) -> tuple[nn.Model, nn.History]:
    """Scale to [-1, 1], fit part 0 by Levenberg-Marquardt, and stop early on part 1."""
    net = nn.Model(
        nn.Network(tanh_layers(len(names)), seed=seed),
        [nn.MinMax.fit(x, to=(-1, 1))],
        [nn.MinMax.fit(rut[:, None], to=(-1, 1))],
        names,
        ["rut_mm"],
    )
    z, target = net.scale_inputs(x), net.scale_outputs(rut)
    history = nn.train_least_squares(
        net.network,
        z[part == 0],
        target[part == 0],
        validation=(z[part == 1], target[part == 1]),
        restarts=5,
        seed=seed,
        shrink=0.1,  # MATLAB's
        tolerance=1e-7,
    )
    return net, history
