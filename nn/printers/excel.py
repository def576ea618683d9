"""A spreadsheet formula for each output, over inputs that stand in A2, B2, C2, ..."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate

from ..terms import Step
from .common import Listing, Syntax, harmless, inlined, short

MAX_CHARACTERS, MAX_NESTING, MAX_STRING = 8192, 64, 255  # Excel's limits
EXCEL = Syntax(
    {
        "tanh": "TANH({x})",
        "sigmoid": "(0.5+0.5*TANH(0.5*({x})))",
        "relu": "MAX({x},0)",
        "exp": "EXP({x})",
        "log": "LN({x})",
        "sqrt": "SQRT({x})",
        "clip": "MAX(-1,MIN({x},1))",
        "positive": "IF({x}>0,1,0)",
    },
    number=lambda number: short(number).upper(),
    times="*",
)


def excel(listing: Listing) -> str:
    """Tabs part the outputs, so that a paste fills one row."""
    equation = listing.equation
    cells = [cell(k) for k in range(len(equation.inputs))]
    formulas = inlined(equation, cells, write, MAX_CHARACTERS)
    if listing.ranges:
        # An empty cell would otherwise count as 0.
        tests = [f"COUNT({','.join(cells)})={len(cells)}"]
        tests += [re.sub(r"\s", "", test) for test in listing.conditions(cells, EXCEL)]
        formulas = [f"IF(AND({','.join(tests)}),{formula},NA())" for formula in formulas]
    legend = listing.legend([*cells, *["result"] * len(equation.outputs)])
    # N("text") is 0: a comment that travels with the formula.
    remarks = [f'+N("{harmless(f"{name}: {meaning}")[:MAX_STRING]}")' for name, meaning in legend]
    shared = "".join(remarks[: len(cells)])
    formulas = [f"={f}{shared}{remarks[k]}" for k, f in enumerate(formulas, len(cells))]
    if not formulas or any(len(f) > MAX_CHARACTERS or nesting(f) > MAX_NESTING for f in formulas):
        raise ValueError(
            f"this network does not fit an Excel formula ({MAX_CHARACTERS:,} characters, "
            f"{MAX_NESTING} levels of brackets): export it as python or c"
        )
    return "\t".join(formulas)


def cell(column: int) -> str:
    """0 -> A2, 26 -> AA2."""
    return (cell(column // 26 - 1)[:-1] if column > 25 else "") + chr(65 + column % 26) + "2"


def nesting(formula: str) -> int:
    return max(accumulate((c == "(") - (c == ")") for c in formula))


def write(step: Step, names: Sequence[str]) -> str:
    x = re.sub(r"\s", "", EXCEL.write(step, names))
    if not step.function.startswith("yeo_johnson"):
        return x
    side = stretched if step.function == "yeo_johnson" else restored
    return f"IF({x}>=0,{side(f'({x})', step.power)},-{side(f'ABS({x})', 2 - step.power)})"


# Excel has no expm1 or log1p, and near p = 0 the plain power would lose its digits. There,
# eᶻ - 1 = tanh(z / 2) (eᶻ + 1) and ln(1 + u) = 2 atanh(u / (2 + u)) keep them.
# Powers are written POWER(a,b), because Excel reads -2^2 as 4.


def stretched(x: str, p: float) -> str:
    """((1 + x)ᵖ - 1) / p."""
    power = f"({EXCEL.number(p)})"
    if abs(p) > 0.05:
        return f"(POWER(1+{x},{power})-1)/{power}"
    return f"TANH({power}*LN(1+{x})/2)*(POWER(1+{x},{power})+1)/{power}" if p else f"LN(1+{x})"


def restored(y: str, p: float) -> str:
    """(1 + p y)^(1 / p) - 1."""
    power = f"({EXCEL.number(p)})"
    if abs(p) > 0.05:
        return f"(EXP(LN(1+{power}*{y})/{power})-1)"
    return f"(EXP(2*ATANH({power}*{y}/(2+{power}*{y}))/{power})-1)" if p else f"(EXP({y})-1)"
