"""The checks of a mix model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

import nn
from nn.equation import spread_over

from ..mix.model import MixModel
from ..table import Table
from .arithmetic import Gradients
from .checks import Check


def typical(model: MixModel) -> nn.Array:
    """The ADNN's inputs for an average request, with the first level of each category."""
    schema, known = model.schema, model.adnn_ranges
    values = {name: model.means[name] for name in known if name in schema.ranges}
    values |= {schema.encoded_names([name])[0]: 1.0 for name in schema.levels}
    return np.array([values.get(name, 0.0) for name in model.adnn.input_names])


def checker_gradients(model: MixModel) -> list[Gradients]:
    """Of the first member: all share one graph."""
    if not model.checker:
        return []
    ensemble = model.checker.ensemble
    first = nn.Network(ensemble.network.nodes[-1], ensemble.network.weights[0])
    box = [model.schema.ranges.get(name, (0, 1)) for name in ensemble.input_names]
    x = spread_over(*np.transpose(box))
    return [Gradients.of("Gradient check, checker", replace(ensemble, network=first), x)]


def checks(model: MixModel, x: nn.Array, table: Table | None) -> tuple[Any, list[Check]]:
    return None, []
