"""Forward values, shapes, losses and scalers."""

import copy
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nn


def small_network(seed=0):
    return nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(3), 4)), 2), seed=seed)


def test_forward_matches_the_textbook_formula_across_chunks():
    network, x = small_network(), np.random.default_rng(0).normal(size=(20_001, 3))
    network.weights = np.random.default_rng(1).normal(size=network.size)
    first, second = network.layers().values()
    expected = np.tanh(x @ first[:, :3].T + first[:, 3]) @ second[:, :4].T + second[:, 4]
    assert np.allclose(network.predict(x), expected, rtol=0, atol=1e-13)


def test_results_survive_later_calls_copies_and_threads():
    network, x = small_network(), np.random.default_rng(0).normal(size=(40, 500, 3))
    expected = [network.predict(rows) for rows in x]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(network.predict, x)), expected)
    twin = copy.deepcopy(network)
    assert np.array_equal(twin.predict(x[0]), expected[0])
    twin.weights = 0
    assert not twin.predict(x[0]).any()
    assert np.array_equal(network.predict(x[0]), expected[0])


def test_glorot_weights_and_zero_biases():
    (Wb,) = nn.Network(nn.dense(nn.inputs(100), 50)).layers().values()
    assert 0.199 < abs(Wb[:, :-1]).max() <= 0.2  # √(6 / 150)
    assert not Wb[:, -1].any()


def test_sigmoid_saturates_without_a_warning():
    network = nn.Network(nn.sigmoid(nn.inputs(1)))
    assert network.predict([-1662.7, 3212.5]).tolist() == [[0], [1]]
    assert network.predict([1.0]).item() == pytest.approx(1 / (1 + math.exp(-1)), abs=1e-15)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nn.inputs(2) + nn.inputs(3), "equal widths"),
        (lambda: nn.Network(nn.inputs(2) + nn.inputs(2)), "exactly one"),
        (lambda: nn.dense(nn.inputs(2), 0), "whole number"),
        (lambda: small_network().predict(np.ones((3, 4))), r"shape \(rows, 3\)"),
        (lambda: nn.mse(np.ones(3), np.ones((3, 1))), "shapes differ"),
        (lambda: nn.MinMax.fit(np.eye(3)).transform(np.ones((4, 1))), "has 3 columns"),
        (lambda: nn.concatenate(*[nn.inputs(1)] * 3), "two nodes"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_losses_by_hand():
    assert nn.mse([3, 2, 1], [1, 2, 3]) == pytest.approx(8 / 3)
    assert nn.huber([[0.6, 0.4], [0.4, 0.6]], [[0, 1], [0, 0]]) == pytest.approx(0.155)
    assert nn.Huber(2)([5], [0]) == 8


def test_min_max_by_hand():
    scaler = nn.MinMax.fit([[2, 10], [4, 30], [6, 20]], to=(-1, 1))
    assert np.allclose(scaler.transform([[2, 30], [5, 20]]), [[-1, 1], [0.5, 0]])
    assert np.allclose(scaler.inverse(np.array([[0.5, -1]])), [[5, 10]])


@pytest.mark.parametrize("kind", [nn.MinMax, nn.YeoJohnson])
def test_a_constant_column_comes_back(kind):
    x = np.array([[7.3, 1], [7.3, 2], [7.3, 9]])
    scaler = kind.fit(x)
    assert np.isfinite(scaler.transform(x)).all()
    assert (scaler.inverse(scaler.transform(x))[:, 0] == 7.3).all()


def test_log_by_hand():
    scaler, x = nn.Log([True, False], [1, 5]), np.array([[math.e - 1, -4]])
    assert np.allclose(scaler.transform(x), [[1, -4]])
    assert np.allclose(scaler.inverse(scaler.transform(x)), x)


@pytest.mark.parametrize(
    ("lam", "x", "y"),
    [(2, -3, -math.log(4)), (0, 3, math.log(4)), (0.5, 3, 2), (0, -3, -7.5), (-1, 3, 0.75)],
)
def test_yeo_johnson_by_hand(lam, x, y):
    assert nn.YeoJohnson([lam]).transform([[x]]).item() == pytest.approx(y)
    assert nn.YeoJohnson([lam]).inverse([[y]]).item() == pytest.approx(x)


@pytest.mark.parametrize("mirror", [1, -1])
def test_yeo_johnson_stays_finite_and_ordered_when_the_optimum_overflows(mirror):
    years = np.array([2003, 1950, 1997, 2000, 2009, 2009, 1980, 1999, 2007, 1991.0])
    x = np.sort(2000 + mirror * (years - 2000))[:, None]
    scaler = nn.YeoJohnson.fit(x)
    y = scaler.transform(x)
    assert np.array_equal(np.sign(np.diff(y, axis=0)), np.sign(np.diff(x, axis=0)))
    assert np.allclose(scaler.inverse(y), x, rtol=1e-9)


def test_yeo_johnson_refuses_a_value_with_no_inverse():
    scaler = nn.YeoJohnson.fit([[1], [1], [1e10]])
    assert scaler.lambdas.item() == pytest.approx(-0.096232, abs=1e-6)
    with pytest.raises(ValueError, match=r"10\.3915"):
        scaler.inverse([[11]])


@pytest.mark.parametrize("lam", [0.2, 0.7, 1.5])
def test_maximum_likelihood_finds_the_lambda_that_made_the_data(lam):
    x = nn.YeoJohnson([lam]).inverse(np.random.default_rng(0).normal(1, 2, (5000, 1)))
    assert nn.YeoJohnson.fit(x).lambdas.item() == pytest.approx(lam, abs=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_yeo_johnson_round_trips_any_sign_and_size(seed):
    random = np.random.default_rng(seed)
    x = random.lognormal(size=(30, 3)) * random.choice([-1, 1], 3) + random.normal(size=3)
    x *= 10.0 ** random.integers(-3, 8, 3)
    scaler = nn.YeoJohnson.fit(x)
    assert np.allclose(scaler.inverse(scaler.transform(x)), x, rtol=1e-6, atol=0)


def test_the_folder_works_under_another_name(tmp_path):
    shutil.copytree(Path(nn.__file__).parent, tmp_path / "vendored")
    program = (
        "import sys; sys.modules['nn'] = sys.modules['pandas'] = None; import vendored as v;"
        "print(v.Network(v.dense(v.inputs(1), 1), [2, 1]).predict([3]).item())"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "7.0\n"


def test_a_network_prints_its_layers():
    lines = [line.split() for line in str(small_network()).splitlines()]
    assert lines[2] == ["1", "Dense(0)", "4", "4", "x", "3", "16"]
    assert lines[-1][0] == "26"


@pytest.mark.parametrize("kind", [nn.MinMax, nn.Standard])
def test_rounding_noise_is_not_stretched_but_a_small_true_spread_is(kind):
    x = [[0.3, 1e9], [0.1 + 0.2, 1e9 + 1]]
    assert np.ptp(kind.fit(x).transform(x), axis=0).round(6).clip(0, 1).tolist() == [0, 1]


def test_standard_by_hand_and_without_masked_values():
    scaler = nn.Standard.fit(np.ma.masked_equal([[1], [5], [-999]], -999))
    assert scaler.transform([[7]]) == 2 and scaler.inverse([[-1]]) == 1
