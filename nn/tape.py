"""The forward pass and backpropagation: one loop each, over the network's steps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .operations import Array

if TYPE_CHECKING:
    from .network import Network


@dataclass(slots=True)
class Step:
    """Node number `node` is `operation` applied to the nodes that it `reads`."""

    node: int
    operation: Any
    reads: tuple[int, ...]
    weights: list[Array]  # [W, b] for a dense layer, and empty for any other
    arguments: list[Array]  # what the operation was given in the last forward pass


class Tape:
    """A batch's pass through a network. It keeps every node's value, since backprop needs it.

    Arrays are (features, rows). Given `rows`, it refuses a batch of another size. Given
    `weights`, it uses them in place of the network's.
    """

    def __init__(
        self, network: Network, rows: int | None = None, weights: Array | None = None
    ) -> None:
        self.network, self.rows = network, rows
        self.weights = network.weights if weights is None else weights
        dense = network.split(self.weights)
        self.steps = [
            Step(node, network.nodes[node].operation, network.reads[node], dense.get(node, []), [])
            for node in range(1, len(network.nodes))  # node 0 is the inputs
        ]
        self.first_dense = min(dense, default=0)
        self.values: list[Array] = []  # of each node
        self.gradients: dict[int, Array] = {}  # ∂L/∂value of each node

    def forward(self, x: Array) -> Array:
        """Apply each operation in turn, to values that are already known."""
        self.values = values = [self.checked(x)]
        for step in self.steps:
            step.arguments = []
            for read in step.reads:
                step.arguments.append(values[read])
            step.arguments += step.weights
            values.append(step.operation.forward(*step.arguments))
        return values[-1]

    def backward(self, d_output: Array, to_inputs: bool = True) -> Array:
        """The chain rule, from ∂L/∂output back to ∂L/∂inputs.

        A node that is read twice moves the loss by both routes, so its gradients add.
        Training has no use for `to_inputs`, and stops at the first dense layer.
        """
        stop = 0 if to_inputs else self.first_dense
        self.gradients = d = {len(self.steps): d_output}
        for step in reversed(self.steps[stop:]):
            dx = step.operation.backward(d[step.node], self.values[step.node], *step.arguments)
            for k, read in enumerate(step.reads):
                d[read] = d[read] + dx[k] if read in d else dx[k]
        return d[stop]

    def weight_gradient(self) -> Array:
        """After `backward`: every dW and db, in one flat vector laid out like the weights."""
        flat, places = self.gradient_layout
        for node, (dW, db) in places.items():
            step = self.steps[node - 1]
            dy, x = self.gradients[node], step.arguments[0]
            dW[...], db[...] = step.operation.weight_gradient(dy, x)
        return flat.copy()

    def checked(self, x: Array) -> Array:
        """x, if it has the rows that were asked for; for an ensemble, once for each member."""
        if self.rows not in (None, x.shape[-1]):
            raise ValueError(f"x must have shape (features, {self.rows}), not {x.shape}")
        members = self.weights.shape[:-1]
        return np.broadcast_to(x, members + x.shape[-2:]) if members else x

    @cached_property
    def gradient_layout(self) -> tuple[Array, dict[int, list[Array]]]:
        """A flat vector, and where each layer's dW and db go in it."""
        flat = np.empty_like(self.weights)
        return flat, self.network.split(flat)

    def row_gradients(self) -> Array:
        """After `backward`: each row's own share of ∂L/∂weights, shaped (..., size, rows).

        They are the terms that dW and db add up: dy[i, row] x[j, row], and dy[i, row].
        """
        shares, start = np.empty((*self.weights.shape, self.values[0].shape[-1])), 0
        for node, (units, columns) in self.network.shapes.items():
            dy, x = self.gradients[node], self.steps[node - 1].arguments[0]
            block = shares[..., start : start + units * columns, :]
            block = block.reshape(*dy.shape[:-1], columns, -1)  # [dW db], for each row
            np.multiply(dy[..., :, None, :], x[..., None, :, :], out=block[..., :-1, :])
            block[..., -1, :] = dy
            start += units * columns
        return shares
