"""From a model's graph and scalers to the steps of its equation.

Scaling, dense layers and skips are all sums, so they fold into one another. Each feature is
carried through the model as a sum, and a step is written only where a function is applied.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .model import Model
from .operations import Add, Array, Concatenate, Dense, Exp, Mask, ReLU, Sigmoid, Tanh
from .scalers import Log, Scaler, Straight, YeoJohnson
from .terms import Step

MAX_TERMS = 500  # Python cannot compile a sum of thousands of terms


def combine(parts: Iterable[tuple[Any, Step]], constant: Any = 0.0) -> Step:
    """Σ weight · part + constant, multiplied out into one sum."""
    terms: dict[int, float] = {}
    for weight, part in parts:
        constant += weight * part.constant
        for v, c in part.terms.items():
            terms[v] = terms.get(v, 0.0) + float(weight * c)
    if not np.isfinite([constant, *terms.values()]).all():
        raise ValueError("the model holds a weight or a scale that is not a finite number")
    return Step({v: c for v, c in terms.items() if c}, float(constant))


class Folder:
    """Writes the steps of an equation that has `inputs` inputs, and calls on `model`."""

    def __init__(self, model: Model, inputs: int) -> None:
        if model.network.weights.ndim > 1:
            raise ValueError("export one member at a time: Network(net.nodes[-1], net.weights[k])")
        self.model, self.inputs = model, [Step({v: 1.0}) for v in range(inputs)]
        self.steps: list[Step] = []
        # Multiplying out (x - origin) · gain cancels digits where origin · gain is far from 0,
        # as with years, and a steep network magnifies the loss. Past `far`, the bracket stays.
        gains = [abs(Wb).sum(axis=1).max() for Wb in model.network.layers().values()]
        gains += [s.unit.max() for s in model.output_scalers if isinstance(s, Straight)]
        self.far = np.clip(5000 / max(1, math.prod(map(float, gains))), 1.5, 16)

    def scaled(self, features: list[Step]) -> list[Step]:
        """Raw features, in the network's units."""
        for scaler in self.model.input_scalers:
            features = [self.scale(scaler, k, x) for k, x in enumerate(features)]
        return features

    def predicted(self, scaled: list[Step]) -> list[Step]:
        """The model's outputs in raw units."""
        network, nodes = self.model.network, [scaled]
        layers = network.layers()
        for index, node in enumerate(network.nodes[1:], 1):
            reads = [nodes[read] for read in network.reads[index]]
            nodes.append(self.operate(node.operation, reads, layers.get(index, ())))
        features = nodes[-1]
        for scaler in reversed(self.model.output_scalers):
            features = [self.unscale(scaler, k, y) for k, y in enumerate(features)]
        return features

    def assign(self, x: Step, function: str = "sum", power: Any = 1.0) -> Step:
        """Write function(x) as a step, and return its value."""
        self.steps.append(replace(self.shortened(x), function=function, power=float(power)))
        return Step({len(self.inputs) + len(self.steps) - 1: 1.0})

    def product(self, factor: Step, x: Step, function: str = "sum") -> Step:
        """factor · function(x)."""
        is_named = list(factor.terms.values()) == [1] and not factor.constant
        (times,) = (factor if is_named else self.assign(factor)).terms
        value = self.assign(x, function)
        self.steps[-1] = replace(self.steps[-1], times=times)
        return value

    def shortened(self, x: Step) -> Step:
        while len(x.terms) > MAX_TERMS:
            terms = list(x.terms.items())
            first = self.assign(Step(dict(terms[:MAX_TERMS])))
            x = Step(first.terms | dict(terms[MAX_TERMS:]), x.constant)
        return x

    def operate(self, operation: Any, reads: list[list[Step]], Wb: Any) -> list[Step]:
        kind, a, b = type(operation), reads[0], reads[-1]
        if kind is Dense:
            # A sum of several values is named first, or each unit would repeat all its terms.
            a[:] = [self.assign(x) if len(x.terms) > 1 else x for x in a]
            return [combine(zip(row[:-1], a, strict=True), row[-1]) for row in Wb]
        if kind in (Tanh, Sigmoid, ReLU, Exp):
            return [self.assign(x, kind.__name__.lower()) for x in a]
        if kind is Add:
            return [combine([(1, x), (1, y)]) for x, y in zip(a, b, strict=True)]
        if kind is Concatenate:
            return a + b
        if kind is Mask:
            return [x if keep else Step({}) for x, keep in zip(a, operation.keep, strict=True)]
        raise ValueError(f"no formula is known for {kind.__name__}: only nn's operations export")

    def scale(self, scaler: Scaler, column: int, x: Step) -> Step:
        if isinstance(scaler, Log):
            chosen, shift = settings(column, scaler.columns, scaler.shift)
            return self.assign(combine([(1, x)], shift), "log") if chosen else x
        if isinstance(scaler, YeoJohnson):
            (power,) = settings(column, scaler.lambdas)
            return x if power == 1 else self.assign(x, "yeo_johnson", power)
        origin, gain = settings(column, scaler.origin, scaler.gain)
        x = combine([(1, x)], -origin)
        if any(self.flattens(v) for v in x.terms):
            # Undoing such a transform magnifies the last bit, so repeat the scaler exactly.
            return self.assign(combine([(gain, self.assign(x))]))
        return combine([(gain, self.assign(x) if abs(origin * gain) > self.far else x)])

    def flattens(self, value: int) -> bool:
        """Whether a value comes of a Yeo-Johnson transform that levels off towards a limit."""
        step = value - len(self.inputs)
        return step >= 0 and not 0 <= self.steps[step].power <= 2

    def unscale(self, scaler: Scaler, column: int, y: Step) -> Step:
        if isinstance(scaler, Log):
            chosen, shift = settings(column, scaler.columns, scaler.shift)
            return combine([(1, self.assign(y, "exp"))], -shift) if chosen else y
        if isinstance(scaler, YeoJohnson):
            (power,) = settings(column, scaler.lambdas)
            return y if power == 1 else self.assign(y, "yeo_johnson_inverse", power)
        origin, unit = settings(column, scaler.origin, scaler.unit)
        return combine([(unit, y)], origin)

    def finished(self, outputs: Sequence[Step]) -> list[Step]:
        """The steps, outputs last, without any that no output reads, as those behind a mask."""
        outputs = [self.shortened(y) for y in outputs]
        numbered = dict(enumerate([*self.steps, *outputs], len(self.inputs)))
        used = {*range(len(self.inputs)), *list(numbered)[-len(outputs) :]}
        for number, step in reversed(numbered.items()):
            if number in used:
                used.update(step.reads)
        new: dict[Any, int] = {old: number for number, old in enumerate(sorted(used))}
        return [
            replace(
                step, terms={new[v]: c for v, c in step.terms.items()}, times=new.get(step.times)
            )
            for number, step in numbered.items()
            if number in used
        ]


def settings(column: int, *arrays: Array) -> list[float]:
    """A scaler's settings for one column. A single number stands for every column."""
    return [float(array[column] if np.ndim(array) else array) for array in arrays]
