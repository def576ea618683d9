"""Adam and the training loop."""

import numpy as np
import pytest

import nn


def line(members=None):
    return nn.Network(nn.dense(nn.inputs(1), 1), members=members)


def test_two_adam_steps_by_hand():
    # Step 1: m = 0.05, v = 0.00025, and the move is 0.001 · 0.316228 · 0.05 / 0.0158115.
    # Step 2: m = 0.025, v = 0.00028975, and the move is 0.001 · 0.235317 · 0.025 / 0.0170221.
    w, adam = np.array([1.0]), nn.Adam()
    adam.step(w, np.array([0.5]))
    assert 1 - w[0] == pytest.approx(9.99994e-4, rel=1e-6)
    adam.step(w, np.array([-0.2]))
    assert 1 - w[0] == pytest.approx(9.99994e-4 + 3.45604e-4, rel=1e-6)


def test_adam_has_keras_form_of_epsilon():
    w = np.zeros(1)
    nn.Adam().step(w, np.array([1e-6]))
    assert -w[0] == pytest.approx(2.4025e-4, rel=1e-4)


def test_adam_decay_shrinks_a_weight_with_no_gradient():
    w = np.ones(1)
    nn.Adam(rate=0.1, decay=0.5).step(w, np.zeros(1))
    assert w[0] == pytest.approx(0.95)


def test_one_epoch_by_hand():
    # Errors are -2 and -3, so the loss is 6.5, ∂L/∂w = -8 and ∂L/∂b = -5.
    network = nn.Network(nn.dense(nn.inputs(1), 1), [1, 0])
    history = nn.train(network, [1, 2], [3, 5], optimizer=nn.GradientDescent(0.1), epochs=1)
    assert history.training == [6.5]
    assert network.weights == pytest.approx([1.8, 0.5])


def test_a_skip_network_learns_and_the_seed_decides_the_result():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (210, 2))
    y, optimizer, results = np.sin(2 * x[:, 0]) * x[:, 1], nn.Adam(0.02), []
    for seed in 0, 0, 1:
        h = nn.tanh(nn.dense(nn.inputs(2), 8))
        network = nn.Network(nn.dense(h + nn.relu(nn.dense(h, 8)), 1))
        nn.train(network, x[:150], y[:150], optimizer=optimizer, epochs=80, anneal=True, seed=seed)
        assert nn.mse(network.predict(x[150:])[:, 0], y[150:]) < 0.05 * y.var()
        results.append(network.weights.tolist())
    assert results[0] == results[1] != results[2]


def test_early_stopping_keeps_the_best_epoch_and_reports_progress():
    # Training pulls the slope from 0 to 2, past the validation set's 1.
    x, calls = np.array([-1.0, 1.0]), []
    network = nn.Network(nn.dense(nn.inputs(1), 1), [0, 0])
    options = {"optimizer": nn.GradientDescent(0.05), "validation": (x, x), "patience": 3}
    history = nn.train(network, x, 2 * x, **options, progress=lambda *call: calls.append(call))
    assert history.kept_epoch == 7  # 2 (1 - 0.9⁷) = 1.043
    assert network.weights[0] == pytest.approx(2 * (1 - 0.9**7))
    assert len(history.validation) == 10
    assert calls[0] == (1, 100) and calls[-1] == (10, 10)


def test_each_member_learns_only_the_rows_it_has_weight_for():
    x, y = np.array([-1.0, 1, -1, 1]), np.array([-2.0, 2, 3, -3])
    ensemble, weight = line(members=2), np.array([[1, 1, 0, 0], [0, 0, 1, 1]])[..., None]
    nn.train(ensemble, x, y, weight, optimizer=nn.GradientDescent(0.2))
    assert np.allclose(ensemble.weights, [[2, 0], [-3, 0]], atol=1e-5)


def test_huber_resists_an_outlier():
    x = np.linspace(-1, 1, 21)
    y, slopes = np.where(x == 1, 30, x), {}
    for name, loss in ("mse", nn.mse), ("huber", nn.Huber(0.2)):
        network = line()
        nn.train(network, x, y, loss=loss, optimizer=nn.GradientDescent(0.3), epochs=200)
        slopes[name] = network.weights[0]
    assert slopes["mse"] == pytest.approx(np.polyfit(x, y, 1)[0], rel=1e-4)
    assert slopes["huber"] == pytest.approx(1, abs=0.05)


def test_divergence_names_the_epoch():
    network = line()
    with pytest.raises(FloatingPointError, match=r"diverged in epoch \d+"):
        nn.train(network, [1, 2, 3], [2, 4, 7], optimizer=nn.GradientDescent(50))
    assert np.isfinite(network.weights).all()


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, np.nan], [1, 2], {}, "x holds a blank"),
        (np.ma.masked_equal([1, -999], -999), [1, 2], {}, "x holds a blank"),
        ([1, 2], np.ma.masked_equal([1, -999], -999), {}, "y holds a blank"),
        ([1, 2], [1, 2, 3], {}, "same rows"),
        ([], [], {}, "at least one"),
        ([1], [1], {"patience": 2}, "validation set"),
        ([1], [1], {"weight": [-1]}, "negative"),
    ],
)
def test_bad_input_is_named(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        nn.train(line(), x, y, **options)


def test_annealing_halves_the_second_of_two_steps():
    # The slope is 2 (w - 1), so w goes to 0.2, and then by 0.05 · 1.6 to 0.28.
    network = nn.Network(nn.dense(nn.inputs(1), 1), [0, 0])
    nn.train(network, [-1, 1], [-1, 1], optimizer=nn.GradientDescent(0.1), epochs=2, anneal=True)
    assert network.weights[0] == pytest.approx(0.28)


class Momentum:
    def __init__(self, momentum=0.0):
        self.momentum, self.velocity = momentum, 0

    def step(self, w, g):
        self.velocity = self.momentum * self.velocity + g
        w -= 0.1 * self.velocity


class Inherited(Momentum, nn.GradientDescent):
    pass


@pytest.mark.parametrize("kind", [Momentum, Inherited])
def test_an_optimizer_of_ones_own_keeps_its_settings(kind):
    # The slopes are -2 and then -1.6, so w goes to 0.2, and then by 0.1 (0.5 · 2 + 1.6).
    network, optimizer = nn.Network(nn.dense(nn.inputs(1), 1), [0, 0]), kind(0.5)
    nn.train(network, [-1, 1], [-1, 1], optimizer=optimizer, epochs=2)
    assert network.weights[0] == pytest.approx(0.46)
    assert optimizer.velocity == 0


class CrossEntropy(nn.Loss):
    def forward(self, p, target):
        return -target * np.log(p) - (1 - target) * np.log(1 - p)

    def backward(self, p, target):
        return (p - target) / (p * (1 - p))


def test_a_loss_may_need_prediction_and_target_apart():
    network = nn.Network(nn.sigmoid(nn.dense(nn.inputs(1), 1)))
    x, y = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1, 0]
    assert nn.check_gradients(network, x, y, CrossEntropy())
    nn.train(network, x, y, loss=CrossEntropy(), optimizer=nn.GradientDescent(2), epochs=200)
    assert network.weights == pytest.approx([np.log(9), np.log(1 / 3)], abs=1e-3)  # the log odds


@pytest.mark.parametrize("trainer", [nn.train, nn.train_least_squares])
@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("rule", [lambda dy: dy, lambda dy: [dy[:, :1]], lambda dy: [dy, dy]])
def test_a_misshapen_backward_rule_is_not_trained_on(trainer, width, rule):
    class Misshapen(nn.Operation):
        def forward(self, x):
            return x

        def backward(self, dy, y, x):
            return rule(dy)

    network = nn.Network(nn.dense(Misshapen()(nn.dense(nn.inputs(1), width)), 1))
    with pytest.raises(ValueError, match=r"Misshapen.backward must return a list, \[dx\]"):
        trainer(network, [1, 2, 3], [1, 2, 3])


def test_unscaled_data_is_blamed_only_when_it_is_unscaled():
    x = np.linspace(1, 2, 40)
    with pytest.raises(FloatingPointError, match=r"epoch 1: x reaches 2e\+10: scale it"):
        nn.train(line(), 1e10 * x, x)
    with pytest.raises(FloatingPointError, match="lower the learning rate"):
        nn.train(line(), x, x, optimizer=nn.GradientDescent(50))
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(1), 3)), 1))
    with pytest.warns(UserWarning, match="little more than a constant, and x reaches"):
        nn.train(network, 1000 * x, x)


def test_students_mistakes_are_named():
    class Averaged(nn.MSE):
        def penalty(self, e):
            return np.mean(e * e)

    class Rebinding:
        def step(self, w, g):
            w = w - 0.1 * g

    with pytest.raises(ValueError, match="a penalty for each prediction"):
        nn.train(line(), [1, 2], [1, 2], loss=Averaged())
    with pytest.raises(ValueError, match=r"nn\.Adam\(\)"):
        nn.train(line(), [1, 2], [1, 2], optimizer=nn.Adam)
    with pytest.warns(UserWarning, match="in place"):
        nn.train(line(), [1, 2], [1, 2], optimizer=Rebinding())
