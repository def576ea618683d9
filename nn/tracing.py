"""One pass through a network, written out: every value and every gradient."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np

from .examples import examples
from .losses import Loss, mse
from .network import Network
from .operations import Array
from .tape import Tape


def one_pass(network: Network, x: Any, y: Any, loss: Loss = mse) -> tuple[Tape, Array]:
    """A tape that has gone forwards and backwards, and the loss."""
    data, tape = examples(network, x, y), Tape(network)
    prediction = tape.forward(data.x)
    tape.backward(loss.backward(prediction, data.y) / (data.y.shape[-2] * data.y.shape[-1]))
    return tape, data.mean_loss(prediction, loss)


def gradients(network: Network, x: Any, y: Any, loss: Loss = mse) -> tuple[Array, Array]:
    """By backprop: ∂L/∂weights, shaped like the weights, and ∂L/∂x, shaped like x."""
    tape, _ = one_pass(network, x, y, loss)
    return tape.weight_gradient(), tape.gradients[0].mT


def trace(network: Network, x: Any, y: Any, loss: Loss = mse) -> str:
    """Each node's value and gradient, with a column for each row of x, as in W x + b."""
    tape, value = one_pass(network, x, y, loss)
    weights, slopes = network.split(network.weights), network.split(tape.weight_gradient())
    lines = []
    for node, values in enumerate(tape.values):
        shown = {"value": values, "gradient": tape.gradients[node]}
        if node in weights:
            shown |= dict(zip(["W", "b", "dW", "db"], weights[node] + slopes[node], strict=True))
        lines.append(f"node {node}: {network.name(node)}, shape {values.shape}")
        lines += [labelled(label, array) for label, array in shown.items()]
    return "\n".join([*lines, f"loss {numbers(value)}"])


def labelled(label: str, array: Array) -> str:
    return f"  {label:<10}" + textwrap.indent(numbers(array), " " * 12).lstrip()


def numbers(array: Array) -> str:
    # Adding 0 turns -0 into 0. NumPy leaves out the middle of an array of over 1,000 numbers.
    return np.array2string(np.asarray(array + 0.0), 88, formatter={"float": "{:9.5g}".format})
