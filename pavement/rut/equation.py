"""The forecast from a measured depth as an equation: `growth.py`, step by step."""

from __future__ import annotations

import numpy as np

from nn import Array
from nn.equation import Equation
from nn.folding import Folder, combine
from nn.terms import Step

from .forecasting import MAX_YEARS
from .growth import EXCESS_GAIN, EXCESS_LIMIT, Growth
from .model import RutModel

DEEPEST_MM = 500


def forecast_ranges(model: RutModel) -> dict[str, tuple[float, float]]:
    """The equation's inputs: the model's, then esal_annual, rut_mm and years."""
    ranges = dict(zip(model.inputs, zip(model.low, model.high, strict=True), strict=True))
    ranges.setdefault("esal_annual", (0, ranges.get("esal_total", (0, 1e9))[1]))
    return ranges | {
        "rut_mm": (0, DEEPEST_MM),
        "years": (0, ranges.get("age_yr", (0, MAX_YEARS))[1]),
    }


def forecast_equation(model: RutModel) -> Equation:
    """Depth, low and high, with no growth in traffic."""
    growth, names = required_growth(model), list(forecast_ranges(model))
    folder = Folder(model.net, len(names))
    *_, measured, years = folder.inputs
    scaled = folder.scaled(folder.inputs[: len(model.inputs)])
    (now,) = folder.predicted(scaled)
    (then,) = folder.predicted(folder.scaled(advanced(folder, names, model.inputs)))

    deep, usual = (folder.assign(combine([(1, depth)], 1), "log") for depth in (measured, now))
    excess = folder.assign(combine([(EXCESS_GAIN, deep), (-EXCESS_GAIN, usual)]), "clip")
    z = [Step({}, 1.0), *scaled, combine([(EXCESS_LIMIT, excess)])]
    factors = combine([(1, then), (-1, now)]), years
    terms = [
        folder.product(factor, weighted(rates, z), "exp")
        for factor, rates in zip(factors, growth.rates, strict=True)
    ]
    depth = folder.assign(weighted(np.ones(3), [measured, *terms]))

    ahead, root = folder.assign(years, "positive"), folder.assign(years, "sqrt")
    below, above = (
        folder.product(ahead, weighted(k, [Step({}, 1.0), root, measured]), "relu")
        for k in growth.margins
    )
    low = folder.assign(combine([(1, depth), (-1, below)]), "relu")
    return Equation(
        names, model.result_names, folder.finished([depth, low, combine([(1, depth), (1, above)])])
    )


def forecast_room(model: RutModel) -> Equation:
    """How far each input that grows will still be under the top of its training range."""
    names = list(forecast_ranges(model))
    folder = Folder(model.net, len(names))
    later = advanced(folder, names, model.inputs)
    room = {
        name: combine([(-1, value)], high)
        for name, value, high in zip(model.inputs, later, model.high, strict=True)
        if value not in folder.inputs
    }
    return Equation(names, list(room), folder.finished(list(room.values())))


def advanced(folder: Folder, names: list[str], inputs: list[str]) -> list[Step]:
    given = dict(zip(names, folder.inputs, strict=True))
    gains = {
        "age_yr": given["years"],
        "esal_total": folder.product(given["years"], given["esal_annual"]),
    }
    return [combine([(1, given[n]), (1, gains[n])]) if n in gains else given[n] for n in inputs]


def weighted(weights: Array, values: list[Step]) -> Step:
    return combine(zip(weights, values, strict=True))


def required_growth(model: RutModel) -> Growth:
    model.require_nothing_frozen()
    if not model.growth:
        raise ValueError("this model has no forecast to export: it learnt from no repeat surveys")
    return model.growth
