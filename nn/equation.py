"""A model as an ordered list of assignments, in raw units: the source of every export."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import by_name
from .folding import Folder
from .model import Model
from .operations import Array
from .terms import Step


@dataclass(frozen=True)
class Equation:
    """The last steps are the outputs, one each."""

    inputs: list[str]
    outputs: list[str]
    steps: list[Step]

    @classmethod
    def of(cls, model: Model) -> Equation:
        """Read the equation off a model's graph and scalers."""
        folder = Folder(model, len(model.input_names))
        outputs = folder.predicted(folder.scaled(folder.inputs))
        return cls(list(model.input_names), list(model.output_names), folder.finished(outputs))

    @property
    def names(self) -> list[str]:
        """A name for each value. An autoencoder's outputs are told from its inputs by _out."""
        hidden = (f"h{i + 1}" for i in range(len(self.steps) - len(self.outputs)))
        outputs = (f"{name}_out" if name in self.inputs else name for name in self.outputs)
        return [*self.inputs, *hidden, *outputs]

    def values(self, x: Any) -> Array:
        """(rows, inputs) -> (rows, inputs + steps). NaN where a function is undefined."""
        x = by_name(x, self.inputs, "x")
        values = np.concatenate((x.T, np.empty((len(self.steps), len(x)))))
        with np.errstate(all="ignore"):
            for number, step in enumerate(self.steps, len(self.inputs)):
                values[number] = step.value(values)
        return values.T

    def predict(self, x: Any) -> Array:
        return self.values(x)[:, -len(self.outputs) :]

    def rounded(self, digits: int) -> Equation:
        """With every constant cut to `digits` significant digits."""

        def cut(number: float) -> float:
            return float(f"{number:.{digits}g}")

        def cut_step(step: Step) -> Step:
            terms = {v: cut(c) for v, c in step.terms.items()}
            return replace(step, terms=terms, constant=cut(step.constant), power=cut(step.power))

        return replace(self, steps=list(map(cut_step, self.steps)))


def spread_over(low: Array, high: Array, count: int = 4096) -> Array:
    """Seeded points in a box: some corners, some crowding towards its faces, the rest uniform."""
    random, shape = np.random.default_rng(0), (count // 8, len(low))
    blocks = [random.integers(0, 2, shape), *random.beta(0.3, 0.3, (3, *shape))]
    share = np.concatenate([*blocks, *random.random((4, *shape))])
    return np.clip(low * (1 - share) + high * share, low, high)
