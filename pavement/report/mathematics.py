"""The page's mathematics, in a form that can be followed with a calculator."""

from __future__ import annotations

import re
import shlex
from typing import Any

import numpy as np

import nn
from nn.equation import Equation
from nn.printers.common import short
from nn.printers.reading import TEXT, enough_digits, text_names

from .. import export
from ..fitting.model import TableModel
from ..fitting.proof import Finding
from ..rut.equation import forecast_equation, forecast_ranges
from ..rut.forecasting import Forecast
from ..rut.model import RutModel
from .arithmetic import ROWS, Gradients
from .findings import Findings, explained
from .page import Page

LARGE = 200  # weights; the long listings of a larger network start folded


def show(page: Page, name: str, model: Any, found: Findings) -> None:
    net, large = found.net, found.net.network.size > LARGE
    equation = Equation.of(net)
    page.add("h2", "The equation")
    with page.folded("The equation, and one prediction line by line", large):
        formula(page, export.equation(model))
        worked(page, equation, found.example, enough_digits(equation, found.x)[0])
    exact = pairs(text_names(equation)[-len(equation.outputs) :], net.predict([found.example])[0])
    page.say(f"With no rounding, the network itself gives {exact}.")
    if isinstance(model, RutModel) and model.growth:
        forecast(page, model, found.example)
    page.add("h2", "Gradient check")
    page.say(
        "Backpropagation's gradient a is compared with central finite differences n, for every "
        f"input, weight and bias, at {ROWS} rows. The error is ‖a − n‖ / (‖a‖ + ‖n‖). Where a dead "
        "or saturated unit leaves the model's weights no gradient, random weights decide."
    )
    for gradients in found.gradients:
        gradient_table(page, gradients)
    if found.proofs:
        ranged = found.proofs[0][0]
        page.add("h2", "Proof or counterexample")
        page.say(
            "Each claim is about the network's prediction, for every input within these ranges. "
            "Bounds are computed with a margin for floating-point error, and shown rounded."
        )
        ranges = zip(ranged.inputs, ranged.low, ranged.high, ranged.mean, strict=True)
        page.table(["Input", "From", "To", "Average"], ranges, 6)
    for output, finding in found.proofs:
        page.add("h3", f"{finding.claim}: {finding.verdict}")
        page.say(f"{output.target}: {explained(output, finding)}.")
        if finding.verdict != "refuted":
            with page.folded("The bounds of each step, over the whole range", large):
                argument(page, Equation.of(output.net), finding)
        elif name and output is model:
            commands(page, name, output, finding)


def formula(page: Page, text: str) -> None:
    # Long lines break before a sign, never inside a term.
    page.add("pre", re.sub(r"(?m)^(?=.{111})(.{1,110}) (?=[+-] )", "\\1\n" + " " * 16, text))


def pairs(names: list[str], values: Any) -> str:
    return ", ".join(f"{name} = {x:.7g}" for name, x in zip(names, values, strict=False))


def worked(page: Page, equation: Equation, example: nn.Array, digits: int) -> None:
    """Each line uses only the digits shown above it, so that a calculator gives the same."""
    names, values, lines = text_names(equation), example.tolist(), []
    page.say(f"For {pairs(names, example)}:")
    for name, step in zip(names[len(values) :], equation.rounded(digits).steps, strict=True):
        numbers = [f"({short(x)})" if x < 0 else short(x) for x in values]
        values.append(float(f"{step.value(values)[0]:.{digits + 1}g}"))
        lines.append((name, TEXT.write(step, names), TEXT.write(step, numbers), short(values[-1])))
    page.table(["Step", "Formula", "With numbers", "Result"], lines)


def forecast(page: Page, model: RutModel, example: nn.Array) -> None:
    road = dict(zip(model.inputs, example.tolist(), strict=True))
    road.setdefault("esal_annual", float(f"{road.get('esal_total', 0) / 10:.2g}"))
    road["rut_mm"], years = float(f"{model.unchecked(example[None])[0] + 2:.0f}"), 5
    page.add("h2", "The forecast from a measured depth")
    page.say(
        "depth = measured + (f(h) − f(0)) · exp(c · z) + h · exp(d · z), where f is the "
        "network, h the years ahead, and z the road today. Each bound lies "
        "k₀ + k₁ √h + k₂ · measured from it."
    )
    formula(page, export.equation(model, forecast=True))
    row = np.array([{**road, "years": years}[name] for name in forecast_ranges(model)])
    worked(page, forecast_equation(model), row, 7)
    roads = {name: [value] for name, value in road.items()}
    own = Forecast(model, roads, years, unchecked=True).columns
    exact = pairs(model.result_names, [own[name][0, -1] for name in model.result_names])
    page.say(f"With no rounding, the forecast itself gives {exact}.")


def gradient_table(page: Page, gradients: Gradients) -> None:
    rows = []
    for own, random in zip(gradients.own, gradients.random, strict=True):
        verdict = "no gradient" if own.faint and not own.passed else own.verdict
        rows.append(
            (own.name, own.error, own.checked, own.kinks, verdict, random.error, random.verdict)
        )
    headers = "Error", "Checked", "Kinks", "With its weights", "Error", "With random weights"
    page.table([gradients.name, *headers], rows, 2)


def commands(page: Page, name: str, model: TableModel, finding: Finding) -> None:
    start = ["pavement", *(["rut"] if isinstance(model, RutModel) else []), "predict", name]
    lines = []
    for row, y in zip(finding.rows, finding.predictions, strict=True):
        typed = [f"{column}={short(x)}" for column, x in zip(model.inputs, row, strict=True)]
        lines += [shlex.join([*start, *typed, "--unchecked"]), f"# {y:.5g}"]
    page.add("pre", "\n".join(lines))


def argument(page: Page, equation: Equation, finding: Finding) -> None:
    names, rows = text_names(equation), []
    for v, step in enumerate(equation.rounded(4).steps, len(equation.inputs)):
        if not finding.claim.input:
            rows.append((names[v], TEXT.write(step, names), *finding.bounds[v]))
        elif moved := {u: c for u, c in step.terms.items() if finding.bounds[u].any()}:
            reads = ", ".join(f"{names[u]} ({c:+g})" for u, c in moved.items())
            rows.append((names[v], step.function, reads, *finding.bounds[v]))
    if finding.claim.input:
        page.say(
            f"Let {finding.claim.input} rise, and hold the other inputs. No function in the "
            "equation ever falls, so the weights' signs and the chain rule bound each slope."
        )
        page.table(["Step", "Function", "Moved by (weight)", "Least slope", "Most slope"], rows, 3)
    else:
        page.say(
            "A sum is least when each term with a positive weight is least, and each with a "
            "negative weight is most. No function in the equation ever falls."
        )
        page.table(["Step", "Formula", "At least", "At most"], rows, 4)
