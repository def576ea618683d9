"""Python that needs only the standard library, and C99."""

from __future__ import annotations

import keyword
import textwrap
from collections.abc import Sequence

from .common import Listing, Syntax, harmless, identifiers

CALLS = {
    "relu": "relu({x})",
    "sigmoid": "sigmoid({x})",
    "clip": "clip({x})",
    "positive": "positive({x})",
    "yeo_johnson": "yeo_johnson({x}, {p})",
    "yeo_johnson_inverse": "yeo_johnson_inverse({x}, {p})",
}
LIBRARY = "tanh", "exp", "log", "sqrt"
PYTHON = Syntax(CALLS | {name: f"math.{name}({{x}})" for name in LIBRARY})
C = Syntax(CALLS | {name: f"{name}({{x}})" for name in LIBRARY})

PYTHON_HELPERS = {
    "relu": "def relu(x):\n    return 0.0 if x < 0 else x",
    "sigmoid": "def sigmoid(x):\n    return 0.5 + 0.5 * math.tanh(0.5 * x)",
    "clip": "def clip(x):\n    return -1.0 if x < -1 else 1.0 if x > 1 else x",
    "positive": "def positive(x):\n    return 1.0 if x > 0 else 0.0",
    "yeo_johnson": """def yeo_johnson(x, power):
    p, size = power if x >= 0 else 2 - power, math.log1p(abs(x))
    return math.copysign(math.expm1(p * size) / p if p else size, x)""",
    "yeo_johnson_inverse": """def yeo_johnson_inverse(y, power):
    p = power if y >= 0 else 2 - power
    return math.copysign(math.expm1(math.log1p(p * abs(y)) / p if p else abs(y)), y)""",
}
C_HELPERS = {
    "relu": "static double relu(double x) { return x < 0 ? 0 : x; }",
    "sigmoid": "static double sigmoid(double x) { return 0.5 + 0.5 * tanh(0.5 * x); }",
    "clip": "static double clip(double x) { return x < -1 ? -1 : x > 1 ? 1 : x; }",
    "positive": "static double positive(double x) { return x > 0 ? 1 : 0; }",
    "yeo_johnson": """static double yeo_johnson(double x, double power)
{
    const double p = x >= 0 ? power : 2 - power, size = log1p(fabs(x));
    return copysign(p != 0 ? expm1(p * size) / p : size, x);
}""",
    "yeo_johnson_inverse": """static double yeo_johnson_inverse(double y, double power)
{
    const double p = y >= 0 ? power : 2 - power;
    return copysign(expm1(p != 0 ? log1p(p * fabs(y)) / p : fabs(y)), y);
}""",
}
# Keywords up to C23, then the lower-case macros of compilers and common headers.
C_WORDS = """auto break case char const continue default do double else enum extern float for goto
if inline int long register restrict return short signed sizeof static struct switch typedef union
unsigned void volatile while alignas alignof asm bool constexpr false nullptr static_assert
thread_local true typeof typeof_unqual
complex errno i386 imaginary linux math_errhandling noreturn stderr stdin stdout unix"""


def python(listing: Listing) -> str:
    equation = listing.equation
    names = identifiers(equation.names, [*keyword.kwlist, *PYTHON.functions, "math"])
    inputs, outputs = names[: len(equation.inputs)], names[-len(equation.outputs) :]
    body = []
    for name, step in zip(names[len(inputs) :], equation.steps, strict=True):
        formula = PYTHON.write(step, names)
        bracket = step.function == "sum" and "\n" in formula
        body.append(f"{name} = ({formula})" if bracket else f"{name} = {formula}")
    body.append(f"return {outputs[0]}" if len(outputs) == 1 else f"return ({listed(outputs)})")
    usage = "It returns the outputs as a tuple, in this order." if len(outputs) > 1 else ""
    parts = ['"""' + "\n".join(heading(listing, names, usage)) + '\n"""\n\nimport math']
    parts += [helper for name, helper in PYTHON_HELPERS.items() if listing.uses(name)]
    parts.append(block([f"def {listing.prefix}predict({listed(inputs)}):", *body]))
    if listing.ranges:
        start = f"def {listing.prefix}in_range({listed(inputs)}):"
        test = "\nand ".join(listing.conditions(inputs, PYTHON))
        parts.append(block([start, f"return ({test})"]))
    return "\n\n\n".join(parts)


def c(listing: Listing) -> str:
    equation, count = listing.equation, len(listing.equation.outputs)
    # Lower case keeps clear of the macros of <math.h>, such as NAN and M_PI.
    wanted = [name.lower() for name in equation.names]
    names = identifiers(wanted, [*C_WORDS.split(), *C.functions, "outputs"])
    inputs = names[: len(equation.inputs)]
    read = {v for step in equation.steps for v in step.reads}
    body = [f"(void){name};" for v, name in enumerate(inputs) if v not in read]
    for name, step in zip(names[len(inputs) :], equation.steps, strict=True):
        body.append(f"const double {name} = {C.write(step, names)};")
    arguments, usage = [f"double {name}" for name in inputs], ""
    if count == 1:
        start, end = (
            f"double {listing.prefix}predict({listed(arguments)})",
            [f"return {names[-1]};"],
        )
    else:
        start = f"void {listing.prefix}predict({listed([*arguments, f'double outputs[{count}]'])})"
        end = [f"outputs[{k}] = {name};" for k, name in enumerate(names[-count:])]
        usage = "It fills its last argument with the outputs, in this order."
    comment = "\n".join(f" * {line}".rstrip() for line in heading(listing, names, usage))
    parts = [f"/*\n{comment}\n */\n#include <math.h>"]
    for name in filter(listing.uses, C_HELPERS):  # guarded, so that two exports can share a file
        guard = f"NN_{name.upper()}"
        parts.append(f"#ifndef {guard}\n#define {guard}\n{C_HELPERS[name]}\n#endif")
    parts.append(block([f"{start} {{", *body, *end]) + "\n}")
    if listing.ranges:
        start = f"int {listing.prefix}in_range({listed(arguments)}) {{"
        test = "\n&& ".join(listing.conditions(inputs, C))
        parts.append(block([start, f"return {test};"]) + "\n}")
    return "\n\n".join(parts)


def heading(listing: Listing, names: Sequence[str], usage: str) -> list[str]:
    check = f"{listing.prefix}predict does not check its inputs"
    check += f": call {listing.prefix}in_range first." if listing.ranges else "."
    notes = [*(listing.notes or ["A neural network, in raw units."]), check, usage]
    lines = [line for note in notes for line in textwrap.wrap(harmless(note), 92)]
    return [*lines, "", *map(harmless, listing.description(names))]


def listed(items: Sequence[str]) -> str:
    return ",\n".join(", ".join(items[k : k + 4]) for k in range(0, len(items), 4))


def block(statements: Sequence[str]) -> str:
    """The first statement, and the others indented under it."""
    return "\n    ".join(statement.replace("\n", "\n        ") for statement in statements)
