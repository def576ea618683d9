"""Levenberg-Marquardt against certified results and closed forms."""

import re

import numpy as np
import pytest
from numpy import exp

import nn
from nn.examples import examples
from nn.restarts import Residuals

NIST = {
    "Chwirut2": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1": lambda b, x: (
        b[0] * exp(-b[1] * x) + sum(b[i] * exp(-(((x - b[i + 1]) / b[i + 2]) ** 2)) for i in (2, 5))
    ),
    "Lanczos3": lambda b, x: sum(b[i] * exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Thurber": lambda b, x: np.polyval(b[3::-1], x) / np.polyval([*b[:3:-1], 1], x),
}


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_sums_of_squares_from_start_2(name, shared_data):
    text = (shared_data / "nist" / f"{name}.dat").read_text()
    start = [float(value) for value in re.findall(r"^ +b\d += +\S+ +(\S+)", text, re.MULTILINE)]
    certified = float(re.search(r"Residual Sum of Squares: +(\S+)", text)[1])
    y, x = np.loadtxt(text.splitlines()[60:], unpack=True)

    def jacobian(b):  # a complex step gives derivatives exact to rounding
        return np.array([NIST[name](b + 1e-30j * e, x).imag * 1e30 for e in np.eye(len(b))]).T

    found = nn.levenberg_marquardt(lambda b: NIST[name](b, x) - y, jacobian, start)
    assert found.cost == pytest.approx(certified, rel=1e-9, abs=0) and found.converged


def rosenbrock(**options):
    return nn.levenberg_marquardt(
        lambda w: [10 * (w[1] - w[0] ** 2), 1 - w[0]],
        lambda w: [[-20 * w[0], 10], [-1, 0]],
        [-1.2, 1],
        **options,
    )


def test_running_out_of_steps_is_not_converging():
    solved, cut_short = rosenbrock(), rosenbrock(steps=3)
    assert solved.converged and np.allclose(solved.weights, 1)
    assert not cut_short.converged and cut_short.cost > 0.1
    x = np.random.default_rng(0).normal(size=(30, 2))
    assert nn.train_least_squares(tanh_network(0), x, x[:, 0] ** 2, steps=2).converged is False


@pytest.mark.parametrize(("x_size", "y_size"), [(1, 1e10), (1e10, 1), (1e10, 1e10), (1, 1e-10)])
def test_a_line_is_found_at_any_scale(x_size, y_size):
    x, network = np.linspace(1, 2, 20), nn.Network(nn.dense(nn.inputs(1), 1))
    nn.train_least_squares(network, x * x_size, (3 * x + 1) * y_size)
    assert network.predict(x * x_size)[:, 0] == pytest.approx((3 * x + 1) * y_size, rel=1e-6)


@pytest.mark.filterwarnings("ignore:the network learnt little")
def test_targets_near_1e10_move_a_tanh_network():
    x = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    y, network = 1e10 * (2 + x[:, 0]), tanh_network(0)
    nn.train_least_squares(network, x, y, steps=200)
    assert nn.mse(network.predict(x)[:, 0], y) <= 1.001 * y.var()


def test_decay_gives_ridge_regression():
    random = np.random.default_rng(0)
    A, y, decay = random.normal(size=(20, 3)), random.normal(size=20), np.array([0, 2, 9.0])
    found = nn.levenberg_marquardt(lambda w: A @ w - y, lambda w: A, np.ones(3), decay=decay)
    assert np.allclose(found.weights, np.linalg.solve(A.T @ A + np.diag(decay), A.T @ y))


def test_a_bound_holds_and_the_other_weights_adjust():
    # The free optimum is (2, -1). With w₂ = 0, (w₁ - 1)² + (w₁ - 2)² is least at 1.5.
    A, y = np.array([[1.0, 1], [1, 0]]), np.array([1.0, 2])
    found = nn.levenberg_marquardt(lambda w: A @ w - y, lambda w: A, [0, 3], lower=0)
    assert found.weights == pytest.approx([1.5, 0])
    found = nn.levenberg_marquardt(lambda w: A @ w + y, lambda w: A, [0, -3], upper=0)
    assert found.weights == pytest.approx([-1.5, 0])


def test_the_network_jacobian_matches_finite_differences():
    random, h = np.random.default_rng(0), nn.tanh(nn.dense(nn.inputs(3), 4))
    network = nn.Network(nn.dense(h + nn.sigmoid(nn.dense(h, 4)), 2))
    x, y, weight = random.normal(size=(900, 3)), np.ones((900, 2)), random.random(900)

    def residuals(w):
        errors = nn.Network(network.nodes[-1], w).predict(x) - y
        return (np.sqrt(weight / weight.mean())[:, None] * errors).ravel()

    starts = random.normal(size=(2, network.size))
    problem = Residuals(network, examples(network, x, y, weight))
    for w, JtJ, Jtr in zip(starts, *problem.normal_equations(starts), strict=True):
        steps = 1e-6 * np.eye(network.size)
        J = np.transpose([(residuals(w + step) - residuals(w - step)) / 2e-6 for step in steps])
        assert np.allclose(JtJ, J.T @ J, atol=1e-5) and np.allclose(Jtr, J.T @ residuals(w))


def tanh_network(seed):
    return nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(2), 3)), 1), seed=seed)


def test_restarts_recover_a_teacher_network():
    x = np.random.default_rng(0).uniform(-2, 2, (90, 2))
    y, student = tanh_network(9).predict(x), tanh_network(0)
    nn.train_least_squares(student, x[:60], y[:60], restarts=8, steps=150)
    assert nn.mse(student.predict(x[60:]), y[60:]) < 1e-12


def test_validation_stops_six_steps_after_its_best_and_keeps_that():
    random, network = np.random.default_rng(0), tanh_network(0)
    x, y = random.normal(size=(24, 2)), random.normal(size=(24, 1))
    history = nn.train_least_squares(
        network, x[:12], y[:12], validation=(x[12:], y[12:]), restarts=5
    )
    assert len(history.training) == history.kept_epoch + 6
    assert nn.mse(network.predict(x[12:]), y[12:]) <= min(history.validation) + 1e-12
    assert np.all(np.diff(history.training) < 0)


@pytest.mark.parametrize(("truth", "start"), [([2e5, 0.3], [1e5, 0.1]), ([3e-9, 0.3], [1e-9, 0.1])])
def test_the_units_of_a_problem_do_not_matter(truth, start):
    x = np.linspace(0, 10, 30)
    y = truth[0] * exp(truth[1] * x)
    found = nn.levenberg_marquardt(
        lambda w: w[0] * exp(w[1] * x) - y,
        lambda w: np.column_stack((exp(w[1] * x), w[0] * x * exp(w[1] * x))),
        start,
    )
    assert found.weights == pytest.approx(truth, rel=1e-9, abs=0)


def test_a_jacobian_that_is_not_finite_is_an_error():
    with pytest.raises(ValueError, match="Jacobian"):
        nn.levenberg_marquardt(lambda w: np.sqrt(w) - 1, lambda w: 0.5 / np.sqrt([w]), [0])


def test_a_wrong_jacobian_does_not_converge():
    A, y = np.array([[1.0, 1], [1, 0], [0, 2]]), np.array([1.0, 2, 3])
    right, wrong = (
        nn.levenberg_marquardt(lambda w: A @ w - y, lambda w, J=J: J, [5, 5]) for J in (A, -A)
    )
    assert right.converged and not wrong.converged
