"""Text and LaTeX: rounded for reading, with the error that the rounding adds."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np

from ..equation import Equation, spread_over
from ..operations import Array
from .common import Listing, Syntax, harmless, identifiers, inlined, short

ONE_FORMULA = 1200  # characters, names aside: a longer equation prints as assignments
TOLERANCE = 1e-4  # of each output's largest value: rounding keeps the digits that this needs


def latex_number(number: float) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", short(number))


TEXT = Syntax(
    {
        "tanh": "tanh({x})",
        "sigmoid": "sigmoid({x})",
        "relu": "max(0, {x})",
        "exp": "exp({x})",
        "log": "ln({x})",
        "sqrt": "sqrt({x})",
        "clip": "clip({x})",
        "positive": "positive({x})",
        "yeo_johnson": "YJ({x}, {p})",
        "yeo_johnson_inverse": "invYJ({x}, {p})",
    },
    number=short,
    terms_a_line=5,
)
LATEX = Syntax(
    {name: re.sub(r"^\w+", r"\\operatorname{{\g<0>}}", f) for name, f in TEXT.functions.items()},
    number=latex_number,
    times=r"\,",
    terms_a_line=2,
)
YEO_JOHNSON = (
    "YJ(x, p) is the Yeo-Johnson transform: (exp(p ln(1 + x)) - 1) / p for x from 0 up "
    "(ln(1 + x) if p = 0), and -YJ(-x, 2 - p) below 0. invYJ is its inverse."
)
DEFINITIONS = {
    "sigmoid": "sigmoid(x) = 1 / (1 + exp(-x)).",
    "clip": "clip(x) is x, held within -1 and 1.",
    "positive": "positive(x) is 1 if x > 0, and otherwise 0.",
    "yeo_johnson": YEO_JOHNSON,
    "yeo_johnson_inverse": YEO_JOHNSON,
}


def text(listing: Listing) -> str:
    equation, notes = for_reading(listing)
    names, lines = text_names(equation), []
    for name, formula in assignments(equation, names, TEXT):
        lines.append(f"{name} = " + formula.replace("\n", "\n" + " " * (len(name) + 1)))
    wrapped = [line for note in notes for line in textwrap.wrap(note, 100)]
    for line in "", *listing.description(names), "", *wrapped:
        lines.append("".join(c if c.isprintable() else "?" for c in line))
    return "\n".join(lines)


def latex(listing: Listing) -> str:
    """A fragment for a document that loads amsmath. Short symbols keep it within the page."""
    equation, notes = for_reading(listing)
    inputs, outputs = len(equation.inputs), len(equation.outputs)
    counts = {"x": inputs, "h": len(equation.steps) - outputs, "y": outputs}
    names = [f"{letter}_{{{k + 1}}}" for letter, count in counts.items() for k in range(count)]
    rows = [
        f"{name} ={{}}& " + formula.replace("    ", r"\quad ").replace("\n", " \\\\\n  & ")
        for name, formula in assignments(equation, names, LATEX)
    ]
    lines = [r"{\allowdisplaybreaks", r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}}"]
    legend = [f"${name}$: {escaped(meaning)}" for name, meaning in listing.legend(names)]
    return "\n".join([*lines, ";\n".join(legend) + ".", "", *map(escaped, filter(None, notes))])


def escaped(words: str) -> str:
    return re.sub("[_%]", r"\\\g<0>", harmless(words))


def text_names(equation: Equation) -> list[str]:
    return identifiers(equation.names, [f.partition("(")[0] for f in TEXT.functions.values()])


def assignments(equation: Equation, names: Sequence[str], syntax: Syntax) -> list[tuple[str, str]]:
    """(name, formula) pairs: the outputs alone if they are short enough, else every step."""
    inputs, outputs = len(equation.inputs), len(equation.outputs)
    trial = inlined(equation, "x" * inputs, TEXT.write, ONE_FORMULA // outputs)
    if trial:
        formulas = inlined(equation, names[:inputs], syntax.write)
        return list(zip(names[-outputs:], formulas, strict=True))
    formulas = [syntax.write(step, names) for step in equation.steps]
    return list(zip(names[inputs:], formulas, strict=True))


def for_reading(listing: Listing) -> tuple[Equation, list[str]]:
    """The equation to print, and the sentences that go under it."""
    equation = listing.equation
    notes = list(dict.fromkeys(words for f, words in DEFINITIONS.items() if listing.uses(f)))
    if not listing.ranges:
        return equation, [*notes, "The constants are not rounded.", *listing.notes]
    x = spread_over(*np.transpose(listing.ranges))
    digits, errors = enough_digits(equation, x)
    worst = int(errors.argmax())
    size = f"{rounded_up(errors[worst]):g} {listing.units.get(equation.outputs[worst], '')}"
    where = f" in {equation.outputs[worst]}, the worst output" if len(errors) > 1 else ""
    notes.append(
        f"Rounding to {digits} significant digits adds an error of up to {size.strip()}{where} "
        f"(measured at {len(x):,} points across the input ranges)."
    )
    return equation.rounded(digits), [*notes, *listing.notes]


def enough_digits(equation: Equation, x: Array) -> tuple[int, Array]:
    """The fewest digits, from 5 up, that keep within TOLERANCE at x; and each output's error."""
    exact = equation.predict(x)
    defined = np.isfinite(exact)
    exact = np.where(defined, exact, 0)
    allowed = TOLERANCE * abs(exact).max(axis=0)
    for digits in range(5, 18):
        errors = abs(equation.rounded(digits).predict(x) - exact).max(0, where=defined, initial=0)
        if (errors <= allowed).all():
            break
    return digits, errors


def rounded_up(error: float) -> float:
    """To one digit, with a tenth to spare for the points that lie between those measured."""
    unit = 10 ** math.floor(math.log10(error)) if error else 1
    return math.ceil(1.1 * error / unit) * unit
