"""What the printers share: writing one step, and making users' names harmless."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from ..equation import Equation
from ..terms import Step


@dataclass(frozen=True)
class Listing:
    """An equation and what is to be said about it."""

    equation: Equation
    ranges: Sequence[tuple[float, float]]  # of each input; empty if unknown
    units: Mapping[str, str]
    notes: Sequence[str]
    prefix: str  # of each function's name
    room: Equation | None  # in range, none of its outputs is negative

    def conditions(self, inputs: Sequence[str], syntax: Syntax) -> list[str]:
        """The comparisons that all hold in range."""
        pairs = []
        for name, (low, high) in zip(inputs, self.ranges, strict=True):
            pairs += [(syntax.number(low), name), (name, syntax.number(high))]
        if self.room:
            pairs += [("0", formula) for formula in inlined(self.room, inputs, syntax.write)]
        return [f"{less} <= {more}" for less, more in pairs]

    def legend(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """(name as printed, what it is) for each input, then each output."""
        inputs, outputs = self.equation.inputs, self.equation.outputs
        printed = [*names[: len(inputs)], *names[-len(outputs) :]]
        spans = [
            f"from {short(a)} to {short(b)}" if a < b else f"= {short(a)}" for a, b in self.ranges
        ]
        entries = []
        for k, (name, column) in enumerate(zip(printed, inputs + outputs, strict=True)):
            role = "input" if k < len(inputs) else "output"
            words = [role, column if column != name else "", *spans[k : k + 1]]
            unit = f"({self.units[column]})" if self.units.get(column) else ""
            entries.append((name, " ".join(filter(None, [*words, unit]))))
        return entries

    def description(self, names: Sequence[str]) -> list[str]:
        legend = self.legend(names)
        width = max(len(name) for name, _ in legend)
        return [f"{name:<{width}}  {meaning}" for name, meaning in legend]

    def uses(self, function: str) -> bool:
        return any(step.function == function for step in self.equation.steps)


def short(number: float) -> str:
    """The shortest literal that reads back as the same double."""
    return repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Syntax:
    """How one language writes a step. In `functions`, {x} is the argument and {p} is λ."""

    functions: Mapping[str, str]
    number: Callable[[float], str] = repr
    times: str = " * "
    terms_a_line: int = 2

    def write(self, step: Step, names: Sequence[str]) -> str:
        template = self.functions.get(step.function, "{x}" if step.times is None else "({x})")
        formula = template.format(x=self.sum(step, names), p=self.number(step.power))
        return formula if step.times is None else names[step.times] + self.times + formula

    def sum(self, step: Step, names: Sequence[str]) -> str:
        """Signs stand between the terms, so that no two operators ever meet."""
        terms = [
            (c, names[v] if abs(c) == 1 else self.number(abs(c)) + self.times + names[v])
            for v, c in step.terms.items()
        ]
        if step.constant or not terms:
            terms.append((step.constant, self.number(abs(step.constant))))
        # Terms that hold whole sums of their own get a line each.
        nested = any(name.count(" ") > 4 for name in map(names.__getitem__, step.terms))
        text = "\n" if nested and step.function != "sum" else ""
        text += ("-" if terms[0][0] < 0 else "") + terms[0][1]
        for k, (c, term) in enumerate(terms[1:], 1):
            full = nested or (k % self.terms_a_line == 0 and k < len(step.terms))
            text += ("\n" if full else " ") + ("- " if c < 0 else "+ ") + term
        return text


def inlined(
    equation: Equation,
    inputs: Sequence[str],
    write: Callable[[Step, Sequence[str]], str],
    limit: float = math.inf,
) -> list[str]:
    """One formula for each output, or none as soon as any passes `limit` characters."""
    formulas, hidden = list(inputs), len(equation.steps) - len(equation.outputs)
    for k, step in enumerate(equation.steps):
        formula = write(step, formulas)
        if len(formula) > limit:
            return []
        if k < hidden:
            formula = f"({formula})" if step.function == "sum" else formula
            formula = formula.replace("\n", "\n    ")
        formulas.append(formula)
    return formulas[-len(equation.outputs) :]


def identifiers(wanted: Sequence[str], reserved: Collection[str]) -> list[str]:
    """Distinct ASCII names, none of them reserved. A name that is already fit stays as it is."""
    taken, names = set(reserved), []
    fit = set(wanted) - taken
    for original in wanted:
        letters = unicodedata.normalize("NFKD", original).encode("ascii", "ignore").decode()
        name = stem = re.sub(r"\W+", "_", letters)
        if not stem[:1].isalpha():
            name = stem = f"x_{stem.strip('_')}"
        count = 0
        while name in taken or (name != original and name in fit):
            count += 1
            name = f"{stem}_{count}"
        taken.add(name)
        names.append(name)
    return names


def harmless(text: str) -> str:
    """ASCII that cannot end a comment or a string, or start a command, in any of the languages."""
    text = text.replace("°", "deg ").replace("²", "2").replace('"', "'")
    return re.sub(r"[^A-Za-z0-9 _.,:;()%+=/'-]", lambda c: f"(U+{ord(c[0]):04X})", text)
