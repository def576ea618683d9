from fractions import Fraction

import numpy as np
import pytest
from test_export import random_model

import nn
import pavement
from nn.bounds import bounds
from nn.equation import Equation
from pavement.fitting import proof
from pavement.fitting.record import Record
from pavement.rut.model import RutModel
from pavement.rut.proof import prove


def one_input_model(units, bias, low=0.0, high=10.0):
    """rut = Σ v tanh(w age + b) + bias, from (w, b, v) for each unit."""
    w, b, v = np.transpose(units)
    graph = nn.dense(nn.tanh(nn.dense(nn.inputs(1), len(units))), 1)
    network = nn.Network(graph, [*np.column_stack((w, b)).flat, *v, bias])
    net = nn.Model(network, input_names=["age_yr"], output_names=["rut_mm"])
    low, high = np.array([low]), np.array([high])
    return RutModel(net, low, high, (low + high) / 2, Record("default"))


def predictions(model, rows):
    assert ((model.low <= rows) & (rows <= model.high)).all()
    return model.predict(**dict(zip(model.inputs, np.transpose(rows), strict=True)), unchecked=True)


def test_the_paper_goes_negative_and_falls_with_traffic():
    model = pavement.load("paper")
    negative, falling = prove(model), prove(model, "esal_annual")
    assert negative.verdict == falling.verdict == "refuted"
    assert predictions(model, negative.rows)[0] == pytest.approx(negative.predictions[0])
    assert negative.predictions[0] < -20
    before, after = predictions(model, falling.rows)
    assert after < before - 1
    assert np.sign(np.diff(falling.rows, axis=0)).tolist() == [[0, 1, 0, 0]]
    assert all(len(repr(value)) < 9 for row in falling.rows for value in row)
    assert negative.share == pytest.approx(0.05, abs=0.01)
    assert falling.share == pytest.approx(0.98, abs=0.01)


@pytest.mark.parametrize("rising", [None, "age_yr", "esal_total"])
def test_ltpp_is_proved_without_splitting_its_range(rising):
    finding = prove(pavement.load("ltpp"), rising)
    assert (finding.verdict, finding.pieces) == ("proved", 1)


def test_bounds_by_hand():
    model = one_input_model([(1, 0, 2), (1, 0, -1)], 3, high=1)
    t, s = np.tanh(1), np.cosh(1) ** -2
    assert prove(model).bounds[-1] == pytest.approx([3 - t, 3 + 2 * t])
    assert prove(model, "age_yr").bounds[-1] == pytest.approx([2 * s - 1, 2 - s])


def test_mixed_signs_are_proved_piece_by_piece():
    finding = prove(one_input_model([(1, 0, 2), (1, 0, -1)], 3), "age_yr")
    assert finding.verdict == "proved" and finding.pieces > 1


def test_a_dip_too_narrow_for_sampling_is_found():
    # Below 0 only from 3.141590 to 3.141594, and falling only at the start of that.
    model = one_input_model([(1e7, -3.141590e7, -1), (1e7, -3.141594e7, 1), (0.1, 0, 1)], 1)
    negative, falling = prove(model), prove(model, "age_yr")
    assert negative.verdict == falling.verdict == "refuted"
    assert predictions(model, negative.rows)[0] < 0
    assert np.diff(predictions(model, falling.rows)) < 0 < np.diff(np.ravel(falling.rows))


def test_a_claim_that_bounds_cannot_settle_is_undecided(monkeypatch):
    monkeypatch.setattr(proof, "MAX_WORK", 100_000)
    cancelling = one_input_model([(1, 0, 1), (1, 0, -1)], 0)
    assert prove(cancelling).verdict == prove(cancelling, "age_yr").verdict == "undecided"


@pytest.mark.parametrize("seed", range(25))
def test_bounds_hold_every_value_and_slope_of_random_graphs(seed):
    net, x = random_model(seed)
    equation, box = Equation.of(net), np.array([x.min(axis=0), x.max(axis=0)])
    points = np.random.default_rng(seed).uniform(*box, (300, 3))
    low, high = bounds(equation, box[..., None], None)[-1]
    assert (low <= net.predict(points)[:, -1]).all() and (net.predict(points)[:, -1] <= high).all()
    for along, step in enumerate(np.diag(np.ptp(box, axis=0)) * 1e-7):
        slope = (net.predict(points + step) - net.predict(points - step))[:, -1] / (2 * step.sum())
        slack = 1e-6 / np.ptp(box[:, along])
        low, high = bounds(equation, box[..., None], along)[-1]
        assert (low - slack <= slope).all() and (slope <= high + slack).all()
        at_points = bounds(equation, np.array([points.T, points.T]), along)[-1][0]
        assert at_points == pytest.approx(slope, rel=1e-4, abs=slack)


def test_rounding_is_allowed_for():
    # In float64, 0.1 · 3 - 0.30000000000000004 is 0. Exactly, it is below 0.
    w, b = 0.1, -0.30000000000000004
    assert w * 3 + b == 0 > Fraction(w) * 3 + Fraction(b)
    net = nn.from_layers([([[w]], [b], "linear")])
    model = RutModel(net, np.array([3.0]), np.array([4.0]), np.array([3.5]), Record("default"))
    assert prove(model).verdict != "proved"


def test_never_rising_is_a_claim_of_its_own():
    falling = one_input_model([(1, 0, -2), (1, 0, 1)], 3)
    assert prove(falling, "age_yr", -1).verdict == "proved"
    assert prove(falling, "age_yr").verdict == "refuted"
    assert prove(pavement.load("ltpp"), "age_yr", -1).verdict == "refuted"
