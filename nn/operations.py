"""The operations that a network is made of, each with its forward and backward rule.

Arrays here are (features, rows): one column for each example, as in W x + b. `.mT` is the
transpose. An ensemble adds an axis in front, which NumPy carries through the same rules.
`dy` is short for ∂L/∂y, the slope of the loss L with respect to y, and has y's shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
# NumPy would make such an array of a plain number on every call.
ZERO, HALF, ONE = (np.array(number, np.float32) for number in (0, 0.5, 1))


@dataclass(frozen=True, eq=False)
class Node:
    """One step of a network: an operation and the nodes that it reads."""

    operation: Operation
    reads: tuple[Node, ...] = field(repr=False)
    width: int

    def __add__(self, other: Node) -> Node:
        return Add()(self, other)


class Operation:
    """A rule y = f(x, ...) and its derivative. Calling it on nodes makes a new node."""

    def forward(self, *x: Any, **_: Any) -> Array:
        raise NotImplementedError

    def backward(self, *dy_y_x: Any, **_: Any) -> Sequence[Array]:
        """Given (dy, y, x, ...), return [dx, ...]: one gradient for each node read."""
        raise NotImplementedError

    def width(self, *widths: int) -> int:
        if len(set(widths)) != 1:
            raise ValueError(f"{type(self).__name__} needs equal widths, not {widths}")
        return widths[0]

    def __call__(self, *reads: Node) -> Node:
        width = self.width(*(node.width for node in reads))
        if not isinstance(width, int | np.integer) or width < 1:
            raise ValueError(f"a width must be a whole number from 1 up, not {width!r}")
        return Node(self, reads, int(width))


@dataclass
class Input(Operation):
    """Where the data enters."""

    features: int

    def width(self, *widths: int) -> int:
        return self.features


@dataclass
class Dense(Operation):
    """y = W x + b,  dx = Wᵀ dy,  dW = dy xᵀ,  db = dy summed over the rows.

    W is (units, features) and b is (units, 1). No other operation has weights.
    """

    units: int

    def forward(self, x: Array, W: Array, b: Array) -> Array:
        y = W @ x
        y += b
        return y

    def backward(self, dy: Array, y: Array, x: Array, W: Array, b: Array) -> list[Array]:
        dx = product(W.mT, dy)
        return [dx]

    def weight_gradient(self, dy: Array, x: Array) -> list[Array]:
        dW = product(dy, x.mT)
        db = product(dy, ones(dy.shape[-1]))  # dy.sum(axis=-1, keepdims=True), but quicker
        return [dW, db]

    def width(self, *widths: int) -> int:
        return self.units


class ReLU(Operation):
    """y = max(x, 0),  dx = dy where x > 0 and 0 elsewhere."""

    def forward(self, x: Array) -> Array:
        return np.maximum(x, ZERO)

    def backward(self, dy: Array, y: Array, x: Array) -> list[Array]:
        return [dy * np.sign(y)]  # y is never negative, so its sign is 1 or 0


class Sigmoid(Operation):
    """y = 1 / (1 + e⁻ˣ) = (1 + tanh(x / 2)) / 2,  dx = dy y (1 - y)."""

    def forward(self, x: Array) -> Array:
        return HALF + HALF * np.tanh(HALF * x)  # this form cannot overflow

    def backward(self, dy: Array, y: Array, x: Array) -> list[Array]:
        return [dy * y * (ONE - y)]


class Tanh(Operation):
    """y = tanh x,  dx = dy (1 - y²)."""

    def forward(self, x: Array) -> Array:
        return np.tanh(x)

    def backward(self, dy: Array, y: Array, x: Array) -> list[Array]:
        return [dy * (ONE - y * y)]


class Exp(Operation):
    """y = eˣ,  dx = dy y."""

    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def backward(self, dy: Array, y: Array, x: Array) -> list[Array]:
        return [dy * y]


class Add(Operation):
    """y = a + b,  da = db = dy. This is a skip connection: write `a + b` on nodes."""

    def forward(self, a: Array, b: Array) -> Array:
        return a + b

    def backward(self, dy: Array, y: Array, a: Array, b: Array) -> list[Array]:
        return [dy, dy]


class Concatenate(Operation):
    """y = the features of a, then those of b. Each gets back its own part of dy."""

    def forward(self, a: Array, b: Array) -> Array:
        return np.concatenate((a, b), axis=-2)

    def backward(self, dy: Array, y: Array, a: Array, b: Array) -> list[Array]:
        return np.split(dy, [a.shape[-2]], axis=-2)

    def width(self, *widths: int) -> int:
        if len(widths) != 2:
            raise ValueError(f"concatenate joins two nodes, not {len(widths)}")
        return sum(widths)


@dataclass
class Mask(Operation):
    """y = m x,  dx = m dy, where m is 1 for the features to keep and 0 for the others."""

    keep: list[bool]

    def __post_init__(self) -> None:
        self.m = np.array(self.keep, np.float32)[:, None]

    def forward(self, x: Array) -> Array:
        return self.m * x

    def backward(self, dy: Array, y: Array, x: Array) -> list[Array]:
        return [self.m * dy]

    def width(self, *widths: int) -> int:
        return super().width(len(self.keep), *widths)


def product(a: Array, b: Array) -> Array:
    """a @ b. For plain matrices `dot` is the same, and a third cheaper to call."""
    return a.dot(b) if a.ndim == 2 else a @ b


@lru_cache(maxsize=8)
def ones(rows: int) -> Array:
    return np.ones((rows, 1), np.float32)


relu, sigmoid, tanh, exp, concatenate = ReLU(), Sigmoid(), Tanh(), Exp(), Concatenate()


def inputs(features: int) -> Node:
    return Input(features)()


def dense(x: Node, units: int) -> Node:
    return Dense(units)(x)


def mask(x: Node, keep: Sequence[bool] | Array) -> Node:
    return Mask([bool(flag) for flag in keep])(x)
