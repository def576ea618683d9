"""Our way to fit a four-unit network to surveys: never negative, and never falling with wear."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

import nn
from nn import Array

from ..fitting.folds import cross_validate, folds
from ..fitting.rows import Rows
from ..fitting.scores import rmse
from .paper import tanh_layers

# Weight decays, tried from the strongest down. Errors on few sites are noisy, so a weak
# decay must win by a share of its error: the second number, divided by the sites.
DECAYS = {6: 0, 1: 0, 0.25: 0.2, 0.06: 1, 0.012: 2, 0.002: 3, 0.0002: 4}
# Each weight's part of the decay: least for the inputs that are known to matter.
OF_RISING, OF_THICKNESS, OF_OTHERS, OF_BIASES, OF_OUTPUT = 0.3, 1, 3, 0.01, 5
ERA_DECAY = 0.5  # firm: old surfaces would vote for detail that does not hold for new ones
STARTS = 6
SEARCH_ROWS = 20_000  # enough to choose a decay on, and to need no second start


def fit_default(data: Rows, rising: list[str], seed: int) -> tuple[nn.Model, nn.History]:
    """The monotone network, with the weight decay that does best on sites left out."""
    sample = data.take(np.sort(np.random.default_rng(seed).permutation(len(data.y))[:SEARCH_ROWS]))
    fold, errors = folds(sample.group, 4, seed), []

    def fit(decay: float, seen: Array) -> nn.Model:
        return fit_monotone(sample.take(seen), rising, decay, 1, seed)[0]

    for decay, doubt in DECAYS.items():
        _, predicted = cross_validate(partial(fit, decay), sample.x, fold)
        error = rmse(sample.y, predicted, sample.weight)
        errors.append(error * (1 + doubt / sample.groups))
        if len(errors) - np.argmin(errors) > 2 and errors[-1] > 1.002 * min(errors):
            break  # two weaker decays in a row have done worse
    return fit_monotone(data, rising, list(DECAYS)[np.argmin(errors)], STARTS, seed)


def fit_monotone(
    data: Rows, rising: list[str], decay: float, starts: int, seed: int
) -> tuple[nn.Model, nn.History]:
    """rut = mean · exp(v · tanh(W z + b) + c), with v ≥ 0, and W ≥ 0 for the rising inputs.

    exp is never negative, and a chain of rising functions never falls. The cost is
    Σ weight · (error / mean)² + decay · Σ part · w², where each site's weights add up to 1.
    """
    weight, rises = data.weight, np.isin(data.names, rising)
    # Ratios matter in these: 10,000 more ESALs are much to a lane and nothing to a motorway.
    logged = (rises | np.isin(data.names, "thickness_in")) & (data.x.min(axis=0) >= 0)
    log = nn.Log.fit(data.x, logged)
    z = log.transform(data.x)
    centre = np.average(z, axis=0, weights=weight)
    spread = np.sqrt(np.average((z - centre) ** 2, axis=0, weights=weight)) * (np.ptp(z, 0) > 0)
    network = nn.Network(nn.exp(tanh_layers(len(data.names))), seed=seed)
    mean = nn.Standard([0], [np.average(data.y, weights=weight)])
    net = nn.Model(network, [log, nn.Standard(centre, spread)], [mean], data.names, ["rut_mm"])

    lower, part = np.full(network.size, -np.inf), np.zeros(network.size)
    (W, _), (v, _) = network.split(lower).values()
    W[:, rises] = v[...] = 0
    (W, b), (v, _) = network.split(part).values()
    W[...] = np.select([rises, logged], [OF_RISING, OF_THICKNESS], OF_OTHERS)
    b[...], v[...] = OF_BIASES, OF_OUTPUT
    history = nn.train_least_squares(
        network,
        net.scale_inputs(data.x),
        net.scale_outputs(data.y),
        weight,
        restarts=starts if len(data.y) <= SEARCH_ROWS else 1,
        seed=seed,
        steps=60,
        decay=part * decay / weight.mean(),  # nn rescales the weights to average 1
        lower=lower,
        tolerance=1e-5,
    )
    return net, history


def fit_since(
    data: Rows, laid: Array, since: float, rising: list[str], seed: int
) -> tuple[nn.Model, nn.History]:
    """A model of recent surfaces that learns the shape of its curves from every era.

    The year laid is one more input, which is then fixed at the recent surfaces' average and
    so folds into the biases. Last, the level is set so that their mean depth comes out right.
    """
    dated, recent = ~np.isnan(laid), data.take(laid >= since)
    wide = replace(data, names=[*data.names, "Laid"], x=np.column_stack((data.x, laid)))
    net, history = fit_monotone(wide.take(dated), rising, ERA_DECAY, STARTS, seed)
    log, standard = net.input_scalers
    assert isinstance(log, nn.Log) and isinstance(standard, nn.Standard)
    year = np.average(laid[laid >= since], weights=recent.weight)
    hidden, output = net.network.layers().values()
    biases = hidden[:, -1] + hidden[:, -2] * (year - standard.mean[-1]) * standard.gain[-1]
    weights = np.concatenate((np.column_stack((hidden[:, :-2], biases)), output), axis=None)
    network = nn.Network(nn.exp(tanh_layers(len(data.names))), weights)
    scalers: list[nn.scalers.Scaler] = [
        nn.Log(log.columns[:-1], log.shift[:-1]),
        nn.Standard(standard.mean[:-1], standard.deviation[:-1]),
    ]
    shape = nn.Model(network, scalers).predict(recent.x)[:, 0]
    level = nn.Standard([0], [recent.weight @ recent.y / (recent.weight @ shape)])
    return nn.Model(network, scalers, [level], data.names, ["rut_mm"]), history
