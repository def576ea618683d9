"""The arithmetic, checked: the equation against the network, and backprop against differences."""

from __future__ import annotations

import re

import numpy as np

import nn
from nn.equation import Equation, spread_over
from nn.gradient_check import LayerCheck
from nn.printers.common import short
from nn.printers.reading import TEXT, enough_digits, text_names

from .identity import LARGE
from .page import Page

AGREEMENT = 1e-9  # a share of max(1, |value|): far above rounding, far below any real fault
FAINT = 1e-6  # a gradient this small is lost in the rounding of finite differences


def equation_section(page: Page, net: nn.Model, text: str, x: nn.Array, example: nn.Array) -> None:
    """`x` holds the rows to compare at, and `example` the one to work through."""
    equation, large = Equation.of(net), net.network.size > LARGE
    expected = net.predict(x)
    gap = abs(equation.predict(x) - expected)
    share = float((gap / np.maximum(1, abs(expected))).max())
    detail = f"largest difference {gap.max():.1e}, and {share:.1e} of max(1, |value|)"
    page.check("Equation matches the network", share <= AGREEMENT, detail)
    page.say(
        "The equation is read off the graph and its scalers, in raw units. At full precision, as "
        f"the code exports hold it, it was compared with the network at {len(x):,} points in "
        f"range: {detail}. The check allows {AGREEMENT:.0e} of max(1, |value|)."
    )
    with page.folded("The equation", large):
        # Long lines break before a sign, never inside a term.
        page.add("pre", re.sub(r"(?m)^(?=.{111})(.{1,110}) (?=[+-] )", "\\1\n" + " " * 16, text))
    page.add("h3", "One prediction, line by line")
    digits, _ = enough_digits(equation, spread_over(x.min(axis=0), x.max(axis=0)))
    names = text_names(equation)
    page.say(f"For {pairs(names, example)}:")
    with page.folded("The steps", large):
        lines = worked(equation.rounded(digits), example, digits + 1)
        page.table(["Step", "Formula", "With numbers", "Result"], lines)
    exact = pairs(names[-len(equation.outputs) :], net.predict([example])[0])
    page.say(f"The network itself, with no rounding, gives {exact}.")


def pairs(names: list[str], values: nn.Array) -> str:
    return ", ".join(f"{name} = {x:.7g}" for name, x in zip(names, values, strict=False))


def worked(equation: Equation, example: nn.Array, digits: int) -> list[tuple[str, ...]]:
    """Each line uses only the digits shown above it, so that a calculator gives the same."""
    names, values = text_names(equation), example.tolist()
    lines: list[tuple[str, ...]] = []
    for name, step in zip(names[len(values) :], equation.steps, strict=True):
        numbers = [f"({short(x)})" if x < 0 else short(x) for x in values]
        values.append(float(f"{step.value(values)[0]:.{digits}g}"))
        lines.append((name, TEXT.write(step, names), TEXT.write(step, numbers), short(values[-1])))
    return lines


def gradient_section(page: Page, net: nn.Model, x: nn.Array, name: str = "Gradient check") -> None:
    random, network = np.random.default_rng(0), net.network
    z = np.nan_to_num(net.scale_inputs(x[random.choice(len(x), 8)]))
    target = random.uniform(-1, 1, (len(z), network.nodes[-1].width))
    own = nn.check_gradients(network, z, target).layers
    verdicts = judged(network, z, target, own)
    z = random.uniform(-1, 1, z.shape)
    live = nn.check_gradients(live_network(network, z, target), z, target).layers
    rows = [
        (a.name, a.error, a.checked, a.kinks, verdict, b.error, "passed" if b.passed else "FAILED")
        for a, verdict, b in zip(own, verdicts, live, strict=True)
    ]
    headers = ["Layer", "Error", "Checked", "Kinks skipped", "With the model's weights"]
    page.table([*headers, "Error", "With random weights"], rows, 2)
    passed = "FAILED" not in verdicts and all(layer.passed for layer in live)
    counted = [a for a, v in zip(own, verdicts, strict=True) if v in ("passed", "FAILED")]
    detail = f"largest error {np.max([a.error for a in counted + live]):.1e}, limit 1e-06"
    if unseen := len(own) - len(counted):
        detail += f"; {unseen} of {len(own)} layers could be checked only with random weights"
        page.say(
            "A layer has no gradient when every path through it meets a ReLU that is off, or a "
            "unit that is saturated, at the rows tried. It is not measurable when the finite "
            "differences themselves change with their step. Either way the model's weights show "
            "nothing about that layer's rule, and the last column is the evidence."
        )
    page.check(name, passed, detail)


def judged(network: nn.Network, z: nn.Array, y: nn.Array, own: list[LayerCheck]) -> list[str]:
    """A wrong rule gives the same error whatever the step. Rounding and curvature do not."""
    faint = gradient_sizes(network, z, y) < FAINT
    verdicts = ["passed" if a.passed else "no gradient" for a in own]
    if doubtful := [k for k, a in enumerate(own) if not (a.passed or faint[k])]:
        again = nn.check_gradients(network, z, y, step=1e-4).layers
        for k in doubtful:
            steady = abs(again[k].error - own[k].error) < 0.1 * own[k].error
            verdicts[k] = "FAILED" if steady else "not measurable"
    return verdicts


def gradient_sizes(network: nn.Network, z: nn.Array, y: nn.Array) -> nn.Array:
    dw, dz = nn.gradients(network, z, y)
    return np.array([np.linalg.norm(part) for part in (dz, *network.layers(dw).values())])


def live_network(network: nn.Network, z: nn.Array, y: nn.Array) -> nn.Network:
    """The same graph with random weights: of 20 draws, that whose faintest layer is strongest."""
    draws = [nn.Network(network.nodes[-1], seed=seed) for seed in range(20)]
    for seed, draw in enumerate(draws):
        for Wb in draw.layers().values():
            Wb[:, -1] = np.random.default_rng(seed).uniform(0.1, 0.5, len(Wb))
    return max(draws, key=lambda draw: gradient_sizes(draw, z, y).min())
