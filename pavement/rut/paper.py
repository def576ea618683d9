"""The rut paper: its published weights, the figures of its Table 3, and its way of training."""

import numpy as np

import nn

from ..fitting.folds import parts
from ..fitting.record import Record
from ..fitting.rows import Rows
from .model import PAPER_INPUTS, RutModel

# One row for each hidden unit; the columns are thickness, ESAL, temperature and modulus.
HIDDEN_WEIGHTS = (
    (4.87638, -0.2371, 2.2001, 1.46476),
    (1.21735, -0.6118, -2.221, 2.59833),
    (-0.8694, -0.4099, 1.4865, -1.4562),
    (2.52844, 0.13403, -0.2813, 1.84905),
)
HIDDEN_BIASES = -3.0090, -0.4077, -1.9926, 4.07327
OUTPUT_WEIGHTS = 0.7805, 0.2082, 1.0594, 2.3152
OUTPUT_BIAS = -1.3850
LOW = 2.99, 3011.0, 16.20, 13.35
HIGH = 10.90, 557000.0, 25.5, 17.77
MEAN = 6.59, 218056.5, 22.08, 14.93
RUT_LOW, RUT_HIGH = 1.0, 21.0
PARTS = {"training": 0.7, "validation": 0.15, "test": 0.15}
CAUTION = "The published equation predicts less rutting with more traffic: plan with ltpp."


def tanh_layers(inputs: int) -> nn.Node:
    """The paper's graph: four tanh units and a linear output."""
    return nn.dense(nn.tanh(nn.dense(nn.inputs(inputs), 4)), 1)


def published_model() -> RutModel:
    hidden = np.column_stack((HIDDEN_WEIGHTS, HIDDEN_BIASES))
    net = nn.Model(
        nn.Network(tanh_layers(4), [*hidden.flat, *OUTPUT_WEIGHTS, OUTPUT_BIAS]),
        [nn.MinMax(LOW, HIGH, to=(-1, 1))],
        [nn.MinMax([RUT_LOW], [RUT_HIGH], to=(-1, 1))],
        PAPER_INPUTS,
        ["rut_mm"],
    )
    record = Record(
        recipe="published",
        data_name="70 surveys of 5 LTPP sections in Texas, which the paper does not list",
        rows=70,
        credit="Weights: Khalifah, Souliman and Bajusair, CivilEng 4(1), 2023, 174-184.",
        caution=CAUTION,
        remarks=[
            CAUTION,
            "The paper labels its depths inches; they are almost surely mm, and are given as mm.",
        ],
    )
    return RutModel(net, np.array(LOW), np.array(HIGH), np.array(MEAN), record)


def paper_parts(data: Rows, grouped: bool, seed: int) -> nn.Array:
    """0, 1 or 2 for each row: the paper's split of rows or, if `grouped`, of sites."""
    return parts(data.group if grouped else np.arange(len(data.y)), list(PARTS.values()), seed)


def fit_paper(data: Rows, grouped: bool, seed: int) -> tuple[nn.Model, nn.History]:
    """Scale to [-1, 1], fit one part by Levenberg-Marquardt, and stop early on the next."""
    net = nn.Model(
        nn.Network(tanh_layers(len(data.names)), seed=seed),
        [nn.MinMax.fit(data.x, to=(-1, 1))],
        [nn.MinMax.fit(data.y[:, None], to=(-1, 1))],
        data.names,
        ["rut_mm"],
    )
    part = paper_parts(data, grouped, seed)
    z, target = net.scale_inputs(data.x), net.scale_outputs(data.y)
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
