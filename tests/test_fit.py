"""`nn.fit`, `nn.from_layers`, and models that know their columns by name."""

import math

import numpy as np
import pandas as pd
import pytest

import nn


def unseen_rmse(x, y, test_rows, **options):
    model = nn.fit(x[test_rows:], y[test_rows:], **options)
    return math.sqrt(nn.mse(model.predict(x[:test_rows])[:, 0], y[:test_rows]))


def test_a_nearly_noise_free_curve_in_wild_units():
    z = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    y = 1e10 * (5 + np.sin(3 * z[:, 0]) * z[:, 1])
    assert unseen_rmse(z * [1e10, 1e-6] + [3e10, 0], y, 200) < 0.01 * y.std()


@pytest.mark.parametrize(("rows", "inputs"), [(25, 3), (300, 8), (40, 30)])
def test_noise_is_not_learnt(rows, inputs):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(rows + 2000, inputs)), random.normal(size=rows + 2000)
    assert unseen_rmse(x, y, 2000) < 1.2


def test_the_layer_is_no_wider_than_the_rows_support():
    x = np.random.default_rng(0).normal(size=(90, 4))
    assert [nn.fit(x[:n], x[:n, 0]).network.size <= n + 1 for n in (8, 31, 90)] == [True] * 3
    noisy_line = x[:, 0] + np.random.default_rng(1).normal(0, 0.5, 90)
    assert nn.fit(x, noisy_line).network.nodes[1].width <= 3
    assert nn.fit(x, x[:, 0], units=7).network.nodes[1].width == 7


def test_directions_hold_even_against_the_data():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.uniform(0, 3, (120, 3)), columns=["a", "b", "c"])
    model = nn.fit(x, np.sin(2 * x["a"]) + np.cos(2 * x["b"]) - x["c"], rising=["a"], falling=["b"])
    at = random.uniform(-1, 4, (2000, 3))
    assert (model.predict(at + [0.1, -0.1, 0]) >= model.predict(at) - 1e-12).all()
    assert (model.predict(at + [0, 0, 1]) - model.predict(at)).mean() < -0.5


def test_columns_are_found_by_name():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["load", "span"])
    model = nn.fit(x, (x["load"] - 2 * x["span"]).rename("sag"))
    assert (model.input_names, model.output_names) == (["load", "span"], ["sag"])
    shuffled = x.assign(remark="text")[["remark", "span", "load"]]
    assert np.array_equal(model.predict(shuffled), model.predict(x.to_numpy()))
    assert np.array_equal(model.scale_inputs(shuffled), model.scale_inputs(x.to_numpy()))
    with pytest.raises(ValueError, match=r"named \['span'\]"):
        model.predict(x.rename(columns={"span": "length"}))


def test_several_outputs_a_constant_input_and_a_saved_file(tmp_path):
    x = np.column_stack((np.linspace(0, 1, 60), np.full(60, 7.0)))
    y = np.column_stack((x[:, 0] ** 2, 500 - 300 * x[:, 0], np.ones(60)))
    nn.save(nn.fit(x, y), tmp_path / "m.json")
    assert np.allclose(nn.load(tmp_path / "m.json").predict(x), y, rtol=0.001, atol=0.002)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, np.nan, 3], [1, 2, 3], {}, r"x holds a blank.*\[1\]"),
        ([1, 2, 3], [1, 2], {}, "same rows"),
        ([1, 2], [1, 2], {"rising": ["load"]}, "'load' must be one of"),
        ([1, 2], [1, 2], {"units": 5000}, "use nn.train"),
        (pd.DataFrame({"a": ["x", "y"]}), [1, 2], {}, "could not convert"),
    ],
)
def test_bad_input_is_named(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        nn.fit(x, y, **options)


def test_real_tables(shared_data):
    order = np.random.default_rng(0).permutation(1030)
    concrete = pd.read_csv(shared_data / "concrete.csv").to_numpy()[order]
    assert unseen_rmse(concrete[:, :-1], concrete[:, -1], 103) < 5.4
    asphalt = pd.read_csv(shared_data / "asphalt_31.csv")
    y, x = asphalt.pop("rut_per_million_passes").to_numpy(), asphalt.to_numpy()
    errors = [unseen_rmse(np.roll(x, k, axis=0), np.roll(y, k), 1) for k in range(31)]
    assert math.sqrt(np.mean(np.square(errors))) < 0.6 * y.std()


def test_layers_from_elsewhere_by_hand():
    # x is scaled to (1, -1); the ReLUs give 0 and 3; the output 7 is unscaled to 100 + 7 · 10.
    layers = [([[1, 2], [2, -1]], [0, 0], "relu"), ([[5, 2]], [1], "linear")]
    model = nn.from_layers(layers, [nn.Standard([1, 4], [2, 2])], [nn.Standard(100, 10)])
    assert model.predict([[3, 2]]) == nn.Equation.of(model).predict([[3, 2]]) == 170
    with pytest.raises(ValueError, match=r"\(units, inputs\)"):
        nn.from_layers([(np.ones((2, 3)), np.ones(3), "tanh")])
    with pytest.raises(ValueError, match="'softmax' is not one of"):
        nn.from_layers([([[1]], [1], "softmax")])


def test_a_long_tail_is_not_logged_where_the_result_is_straight_in_it():
    x = np.random.default_rng(0).lognormal(size=(400, 3))
    assert unseen_rmse(x, x.sum(axis=1), 100) < 0.02 * x.sum(axis=1).std()
