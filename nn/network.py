"""A network: nodes in the order of their use, and one flat vector of weights."""

from __future__ import annotations

import math
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from .arrays import as_floats, as_rows
from .chunks import in_chunks
from .operations import Array, Dense, Input, Node
from .tape import Tape


class Network:
    """The graph that ends in `output`, with `weights` or else random ones from `seed`.

    With `members=k` the weights are (k, size): an ensemble, trained and run as one.
    """

    def __init__(
        self, output: Node, weights: Any = None, *, seed: int = 0, members: int | None = None
    ) -> None:
        self.nodes = in_order(output)
        if sum(isinstance(node.operation, Input) for node in self.nodes) != 1:
            raise ValueError("a network must start from exactly one nn.inputs(...) node")
        position = {node: index for index, node in enumerate(self.nodes)}
        self.reads = [tuple(position[read] for read in node.reads) for node in self.nodes]
        self.shapes = {  # of each dense node's [W b]: its biases are a last column
            index: (node.width, node.reads[0].width + 1)
            for index, node in enumerate(self.nodes)
            if isinstance(node.operation, Dense)
        }
        self.size = sum(units * columns for units, columns in self.shapes.values())
        if weights is None:
            weights = self.random_weights(seed, members)
        self._weights = as_floats(weights).copy()
        if self._weights.shape[-1:] != (self.size,):
            raise ValueError(f"the network has {self.size} weights, not {self._weights.shape}")
        self.units = sum(node.width for node in self.nodes) * math.prod(self._weights.shape[:-1])

    @property
    def weights(self) -> Array:
        """Every weight and bias, shaped (..., size). Assigning to it copies in place."""
        return self._weights

    @weights.setter
    def weights(self, values: Array) -> None:
        self._weights[...] = values

    def layers(self, flat: Array | None = None) -> dict[int, Array]:
        """Each dense node's [W b], shaped (..., units, features + 1), as a view into `flat`."""
        flat = self._weights if flat is None else flat
        views, start = {}, 0
        for index, shape in self.shapes.items():
            stop = start + math.prod(shape)
            views[index] = flat[..., start:stop].reshape(flat.shape[:-1] + shape)
            start = stop
        return views

    def split(self, flat: Array) -> dict[int, list[Array]]:
        """As `layers`, with W and b apart."""
        return {index: [Wb[..., :-1], Wb[..., -1:]] for index, Wb in self.layers(flat).items()}

    def random_weights(self, seed: int, members: int | None = None) -> Array:
        """Glorot's rule: W uniform within ±√(6 / (features + units)), and b = 0."""
        random = np.random.default_rng(seed)
        flat = np.zeros(self.size if members is None else (members, self.size))
        for W, _ in self.split(flat).values():
            W[...] = random.uniform(-1, 1, W.shape) * np.sqrt(6 / sum(W.shape[-2:]))
        return flat

    def predict(self, x: Any) -> Array:
        """(rows, features) -> (rows, outputs), or (members, rows, outputs)."""
        x, tape = as_rows(x, self.nodes[0].width, "x"), Tape(self)
        return in_chunks(lambda rows: tape.forward(rows.mT).mT, x, self.units)

    def name(self, index: int) -> str:
        """A node in words: its operation, and the numbers of the nodes that it reads."""
        kind, reads = type(self.nodes[index].operation).__name__, self.reads[index]
        return f"{kind}({', '.join(map(str, reads))})" if reads else kind

    def __repr__(self) -> str:
        lines = [f"node  {'operation':<20}{'width':>6}{'W':>14}{'weights':>9}"]
        for index, node in enumerate(self.nodes):
            lines.append(f"{index:4}  {self.name(index):<20}{node.width:6}")
            if index in self.shapes:
                units, columns = self.shapes[index]
                lines[-1] += f"{f'{units} x {columns - 1}':>14}{units * columns:9,}"
        members = f", in each of {len(self._weights)} members" if self._weights.ndim > 1 else ""
        return "\n".join([*lines, f"{self.size:,} weights and biases{members}"])


def in_order(output: Node) -> list[Node]:
    """The nodes that `output` depends on, each after the nodes that it reads."""
    graph: dict[Node, tuple[Node, ...]] = {}
    waiting = [output]
    while waiting:
        node = waiting.pop()
        if node not in graph:
            graph[node] = node.reads
            waiting += node.reads
    return list(TopologicalSorter(graph).static_order())
