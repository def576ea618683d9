"""A model: a network together with the scalers that connect it to raw units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import as_floats, by_name, numbered, require_finite
from .chunks import in_chunks
from .network import Network
from .operations import Array, dense, inputs, relu, sigmoid, tanh
from .scalers import Scaler
from .tape import Tape

ACTIVATIONS = {"tanh": tanh, "relu": relu, "sigmoid": sigmoid, "linear": None}


@dataclass(eq=False)
class Model:
    """Raw inputs -> input scalers -> network -> output scalers, undone -> raw outputs.

    Both lists of scalers run from raw units towards the network. A DataFrame's columns are
    found by name, and an array's by position.
    """

    network: Network
    input_scalers: Sequence[Scaler] = ()
    output_scalers: Sequence[Scaler] = ()
    input_names: Sequence[str] = ()
    output_names: Sequence[str] = ()

    def __post_init__(self) -> None:
        features, outputs = self.network.nodes[0].width, self.network.nodes[-1].width
        self.input_names = list(self.input_names) or numbered("x", features)
        self.output_names = list(self.output_names) or numbered("y", outputs)
        for names, scalers, width in (
            (self.input_names, self.input_scalers, features),
            (self.output_names, self.output_scalers, outputs),
        ):
            if len(names) != width or not all(isinstance(name, str) for name in names):
                raise ValueError(f"the network needs {width} names, not {names}")
            settings = [v for s in scalers for v in vars(s).values() if isinstance(v, np.ndarray)]
            if any(values.shape not in ((), (width,)) for values in settings):
                raise ValueError(f"a scaler does not have the network's {width} columns")

    def scale_inputs(self, x: Any) -> Array:
        return transform(self.input_scalers, by_name(x, self.input_names, "x"))

    def scale_outputs(self, y: Any) -> Array:
        """Raw targets in the network's units, as training needs them."""
        return transform(self.output_scalers, by_name(y, self.output_names, "y"))

    def predict(self, x: Any) -> Array:
        """(rows, features) -> (rows, outputs), both in raw units."""
        tape = Tape(self.network)

        def run(rows: Array) -> Array:
            y = tape.forward(transform(self.input_scalers, rows).mT).mT
            return inverse(self.output_scalers, y)

        return in_chunks(run, by_name(x, self.input_names, "x"), self.network.units)

    def __repr__(self) -> str:
        return f"{', '.join(self.input_names)} -> {', '.join(self.output_names)}\n{self.network}"


def transform(scalers: Sequence[Scaler], values: Array) -> Array:
    for scaler in scalers:
        values = scaler.transform(values)
    return values


def inverse(scalers: Sequence[Scaler], values: Array) -> Array:
    for scaler in reversed(scalers):
        values = scaler.inverse(values)
    return values


def from_layers(
    layers: Sequence[tuple[Any, Any, str]],
    input_scalers: Sequence[Scaler] = (),
    output_scalers: Sequence[Scaler] = (),
    input_names: Sequence[str] = (),
    output_names: Sequence[str] = (),
) -> Model:
    """A network that was trained elsewhere. Each layer is (W, b, activation), W (units, inputs)."""
    if not len(layers):
        raise ValueError("a network needs at least one layer")
    node, blocks = inputs(np.atleast_2d(layers[0][0]).shape[1]), []
    for number, (weights, biases, activation) in enumerate(layers, 1):
        W, b = np.atleast_2d(as_floats(weights)), as_floats(biases).ravel()
        require_finite(W=W, b=b)
        if W.shape != (len(b), node.width):
            raise ValueError(
                f"layer {number} has W of shape {W.shape}, {len(b)} biases and {node.width} "
                "inputs. W must be (units, inputs): transpose scikit-learn's and Keras'"
            )
        if activation not in ACTIVATIONS:
            raise ValueError(f"{activation!r} is not one of {', '.join(ACTIVATIONS)}")
        node, function = dense(node, len(b)), ACTIVATIONS[activation]
        node = function(node) if function else node
        blocks.append(np.column_stack((W, b)))
    network = Network(node, np.concatenate(blocks, axis=None))
    return Model(network, input_scalers, output_scalers, input_names, output_names)
