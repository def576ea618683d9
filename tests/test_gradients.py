"""Backprop against finite differences and hand-worked values, and the check itself."""

import numpy as np
import pytest

import nn
from nn.operations import Tanh
from pavement.mix import build_adnn


def live(output, seed=0):
    """A network with random biases: zero biases put ReLUs exactly on their kinks."""
    network = nn.Network(output, seed=seed)
    for Wb in network.layers().values():
        Wb[:, -1] = np.random.default_rng(seed).uniform(0.1, 0.6, len(Wb))
    return network


def check(network, loss=nn.mse, rows=6):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, network.nodes[0].width))
    y = random.normal(size=(rows, network.nodes[-1].width))
    return nn.check_gradients(network, x, y, loss)


def random_graph(seed):
    random = np.random.default_rng(seed)
    nodes = [nn.inputs(int(random.integers(1, 4)))]
    for _ in range(random.integers(2, 7)):
        a, b = (nodes[i] for i in random.integers(len(nodes), size=2))
        activation = [nn.relu, nn.tanh, nn.sigmoid][random.integers(3)]
        joined = a + nn.dense(b, a.width) if random.random() < 0.6 else nn.concatenate(a, b)
        nodes.append(activation(nn.dense(nn.concatenate(joined, nodes[-1]), 4)))
    return nn.dense(nodes[-1], 2)


OPERATIONS = {
    "dense": lambda h: h,
    "relu": nn.relu,
    "sigmoid": nn.sigmoid,
    "tanh": nn.tanh,
    "exp": nn.exp,
    "add": lambda h: h + nn.tanh(h),
    "concatenate": lambda h: nn.concatenate(h, nn.dense(h, 2)),
    "mask": lambda h: nn.mask(h, [1, 0, 1, 1]),
}


@pytest.mark.parametrize("loss", [nn.mse, nn.Huber(0.7)], ids=["mse", "huber"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_and_loss(name, loss):
    report = check(live(nn.dense(OPERATIONS[name](nn.dense(nn.inputs(3), 4)), 2)), loss)
    assert report.passed
    assert all(layer.error < 1e-8 for layer in report.layers)


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs(seed):
    report = check(live(random_graph(seed), seed), nn.huber if seed % 2 else nn.mse)
    assert report.passed, str(report)


def test_a_wrong_backward_rule_is_caught_in_the_layers_before_it():
    class SlightlyWrong(Tanh):
        def backward(self, dy, y, x):
            return (dy * (1.0001 - y * y),)

    report = check(live(nn.dense(SlightlyWrong()(nn.dense(nn.inputs(3), 4)), 1)))
    assert [layer.passed for layer in report.layers] == [False, False, True]
    assert not report
    assert "FAILED\n" in str(report)


def test_a_backward_rule_that_forgets_its_brackets_is_told_so():
    class Bare(Tanh):
        def backward(self, dy, y, x):
            return dy * (1 - y * y)

    with pytest.raises(ValueError, match=r"\[dx\]"):
        check(live(nn.dense(Bare()(nn.dense(nn.inputs(3), 4)), 1)))


def test_a_node_read_twice_sums_its_gradients():
    a = nn.inputs(1)
    b = a + a
    tape = nn.Tape(nn.Network(b + b), rows=1)
    assert tape.forward(np.array([[3.0]])) == 12
    assert tape.backward(np.ones((1, 1))) == 4


def test_one_neuron_by_hand():
    # y = 2·1 - 1·3 + 0.5 = -0.5, so e = -1.5 and ∂L/∂y = -3.
    network = nn.Network(nn.dense(nn.inputs(2), 1), [2, -1, 0.5])
    dw, dx = nn.gradients(network, [[1, 3]], [1])
    assert dw.tolist() == [-3, -9, -3]
    assert dx.tolist() == [[-6, 3]]


def test_a_kink_is_skipped_and_counted_at_the_usual_tolerance():
    # The first unit sits at exactly 0 for the first row.
    network = nn.Network(nn.relu(nn.dense(nn.inputs(1), 2)), [1, -1, 0.5, 0.2])
    inputs, dense = nn.check_gradients(network, [1, 2], [[3, 3], [3, 3]]).layers
    assert (inputs.kinks, inputs.checked, dense.kinks, dense.checked) == (1, 1, 2, 2)
    assert dense.error < 1e-9


@pytest.mark.parametrize("bias", [-1, -5], ids=["all on a kink", "dead"])
def test_a_layer_with_nothing_checked_fails(bias):
    report = nn.check_gradients(nn.Network(nn.relu(nn.dense(nn.inputs(1), 1)), [1, bias]), [1], [3])
    assert not report.passed
    assert report.layers[1].checked == 0


def test_the_check_leaves_network_and_data_as_they_were():
    network, x = live(random_graph(3)), np.ones((2, 3))
    weights = network.weights.copy()
    nn.check_gradients(network, x, np.zeros((2, 2)))
    assert np.array_equal(network.weights, weights)
    assert (x == 1).all()


def test_members_get_the_gradients_that_each_would_get_alone():
    output = random_graph(5)
    ensemble, random = nn.Network(output, members=3), np.random.default_rng(0)
    x, y = random.normal(size=(5, ensemble.nodes[0].width)), random.normal(size=(5, 2))
    dw, dx = nn.gradients(ensemble, x, y)
    for k, weights in enumerate(ensemble.weights):
        alone = nn.gradients(nn.Network(output, weights), x, y)
        assert np.allclose(dw[k], alone[0], atol=1e-14)
        assert np.allclose(dx[k], alone[1], atol=1e-14)


@pytest.mark.parametrize("loss", [nn.mse, nn.Huber(0.2)], ids=["mse", "huber"])
def test_the_whole_adnn_with_random_biases_and_a_live_latent_node(loss):
    random, network = np.random.default_rng(1), build_adnn(np.arange(27) < 18, seed=1)
    for Wb in network.layers().values():
        Wb[:, -1] = random.uniform(0.1, 0.6, len(Wb))
    x = random.random((4, 27))
    report = nn.check_gradients(network, x, x, loss)
    assert report.passed, str(report)
    assert sum(layer.checked + layer.kinks for layer in report.layers) == network.size + x.size


def test_a_gradient_lost_in_rounding_is_told_from_a_wrong_one():
    h = nn.inputs(2)
    for _ in range(12):
        h = nn.sigmoid(nn.dense(h, 4))
    verdicts = [layer.verdict for layer in check(live(h)).layers]
    assert (verdicts[1], verdicts[-1]) == ("FAILED: too small to measure", "ok")


class Leaky(nn.Operation):
    slope = 0.1

    def forward(self, x):
        return np.where(x > 0, x, 0.1 * x)

    def backward(self, dy, y, x):
        return [np.where(x > 0, dy, self.slope * dy)]


def test_the_kink_of_ones_own_operation_is_noticed_and_hides_no_wrong_rule():
    leaky, x = Leaky(), np.array([[0, 0], [1, -2], [-1, 0.5]])
    network = nn.Network(nn.dense(leaky(nn.dense(nn.inputs(2), 3)), 1))
    report = nn.check_gradients(network, x, [1, 2, 3])
    assert report.passed and report.layers[1].kinks == 3  # the biases, for the row of zeros
    leaky.slope = 0.11
    assert not nn.check_gradients(network, x, [1, 2, 3])


@pytest.mark.parametrize("size", [30, 300, 1e4, 1e7])
def test_on_unscaled_data_a_right_rule_passes_or_is_told_to_scale(size):
    x = np.random.default_rng(0).uniform(1, 2, (8, 2)) * size
    report = nn.check_gradients(live(nn.dense(nn.tanh(nn.dense(nn.inputs(2), 4)), 1)), x, x[:, 0])
    assert report.passed or "scale it with nn.Standard" in str(report)


def test_a_trace_shows_a_neuron_worked_by_hand():
    network = nn.Network(nn.dense(nn.inputs(2), 1), [2, -1, 0.5])
    expected = (
        "node 0: Input, shape (2, 1) value 1 3 gradient -6 3 "
        "node 1: Dense(0), shape (1, 1) value -0.5 gradient -3 W 2 -1 b 0.5 dW -3 -9 db -3 "
        "loss 2.25"
    )
    traced = nn.trace(network, [[1, 3]], [1]).replace("[", " ").replace("]", " ")
    assert traced.split() == expected.split()
