"""The arithmetic, checked: the equation against the network, and backprop against differences."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import nn
from nn.gradient_check import LayerCheck

from .checks import NOT_CHECKED, Check, judged

AGREEMENT = 1e-9  # a share of max(1, |value|): far above rounding, far below any real fault
ROWS = 8  # at which gradients are checked
MAX_NUDGED = 50_000  # weights; each takes two passes through the network


def equation_check(net: nn.Model, x: nn.Array) -> Check:
    expected = net.predict(x)
    gap = abs(nn.Equation.of(net).predict(x) - expected)
    share = (gap / np.maximum(1, abs(expected))).max()
    detail = f"they differ by {share:.1e} of max(1, |value|) at most, at {len(x):,} points"
    return judged("Equation matches the network", share <= AGREEMENT, detail)


@dataclass
class Gradients:
    """Each layer's check with the model's weights, and on the same graph with random ones.

    Behind a dead ReLU or a saturated unit the model's weights give nothing to measure, and the
    random ones decide.
    """

    name: str
    own: list[LayerCheck]
    random: list[LayerCheck]

    @classmethod
    def of(cls, name: str, net: nn.Model, x: nn.Array) -> Gradients:
        random, network = np.random.default_rng(0), net.network
        if network.size > MAX_NUDGED:
            return cls(name, [], [])
        z = np.nan_to_num(net.scale_inputs(x[random.choice(len(x), ROWS)]))
        target = random.uniform(-1, 1, (ROWS, network.nodes[-1].width))
        own = nn.check_gradients(network, z, target).layers
        z = random.uniform(-1, 1, z.shape)
        return cls(
            name, own, nn.check_gradients(live_network(network, z, target), z, target).layers
        )

    @property
    def check(self) -> Check:
        if not self.own:
            return Check(self.name, NOT_CHECKED, f"it takes at most {MAX_NUDGED:,} weights")
        counted = [layer for layer in self.own if layer.passed or not layer.faint]
        detail = (
            f"largest error {np.max([a.error for a in counted + self.random]):.1e}, limit 1e-06"
        )
        if unseen := len(self.own) - len(counted):
            detail += (
                f"; {unseen} of {len(self.own)} layers had a gradient only with random weights"
            )
        return judged(self.name, all(layer.passed for layer in counted + self.random), detail)


def live_network(network: nn.Network, z: nn.Array, y: nn.Array) -> nn.Network:
    """The same graph with random weights: of 20 draws, that whose faintest layer is strongest."""

    def faintest(draw: nn.Network) -> float:
        dw, dz = nn.gradients(draw, z, y)
        return min(float(np.linalg.norm(part)) for part in (dz, *draw.layers(dw).values()))

    draws = [nn.Network(network.nodes[-1], seed=seed) for seed in range(20)]
    for seed, draw in enumerate(draws):
        for _, b in draw.split(draw.weights).values():
            b[...] = np.random.default_rng(seed).uniform(0.1, 0.5, b.shape)
    return max(draws, key=faintest)
