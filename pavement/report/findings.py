"""Everything that an audit finds out about a model. `sections` then shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import nn
from nn.equation import spread_over
from nn.printers.common import short

from .. import general, rut
from ..export import network_and_box
from ..fitting.evaluation import Evaluation
from ..fitting.model import TableModel
from ..fitting.proof import Claim, Finding, prove
from ..mix.model import MixModel
from ..rut.model import RutModel
from ..rut.proof import rut_claims
from ..table import Table
from ..table.columns import canonical
from ..table.spelling import snake_case
from . import mix
from .accuracy import accuracy_checks
from .arithmetic import Gradients, equation_check
from .checks import NO_TABLE, NOT_CHECKED, Check
from .imported import as_table_models


@dataclass
class Findings:
    net: nn.Model
    x: nn.Array  # points across the range
    example: nn.Array  # one row to work through by hand
    checks: list[Check]
    gradients: list[Gradients]
    proofs: list[tuple[TableModel, Finding]] = field(default_factory=list)
    evaluations: list[tuple[TableModel, Evaluation | None]] = field(default_factory=list)
    mixes: Any = None  # a mix model's evaluation

    @property
    def is_training_data(self) -> bool:
        if self.mixes is not None:
            return bool(self.mixes.attrs["training_data"])
        return any(found and found.is_training_data for _, found in self.evaluations)


@np.errstate(all="ignore")  # a model that overflows fails its checks; it needs no warning too
def examine(
    model: Any, table: Table | None, rising: Sequence[str], falling: Sequence[str]
) -> Findings:
    if isinstance(model, MixModel):
        if rising or falling:
            raise ValueError("a mix model takes no --rising or --falling")
        found = arithmetic(*network_and_box(model), mix.typical(model))
        found.gradients += mix.checker_gradients(model)
        found.mixes, checks = mix.checks(model, found.x, table)
    else:
        net = model if isinstance(model, nn.Model) else model.net
        outputs = as_table_models(net, table) if model is net else [model]
        found = arithmetic(net, np.array([outputs[0].low, outputs[0].high]), outputs[0].mean)
        claimed = [(name, 1) for name in rising] + [(name, -1) for name in falling]
        checks = [check for one in outputs for check in behaviour(found, one, table, claimed)]
    found.checks += [*(gradients.check for gradients in found.gradients), *checks]
    return found


def arithmetic(net: nn.Model, box: nn.Array, average: nn.Array) -> Findings:
    x, example = spread_over(*box), np.char.mod("%.3g", average).astype(float).clip(*box)
    return Findings(
        net, x, example, [equation_check(net, x)], [Gradients.of("Gradient check", net, x)]
    )


def behaviour(
    found: Findings, model: TableModel, table: Table | None, claimed: list[tuple[str, int]]
) -> list[Check]:
    """The proofs and the scores of one output, which are also added to `found`."""
    asked = [Claim(input_named(model, name), sign) for name, sign in claimed]
    prefix, checks = f"{model.target}: " if len(found.net.output_names) > 1 else "", []
    for claim in dict.fromkeys([*own_claims(model), *asked]):
        if model.record.recipe == "imported" and not model.record.data_name:
            if asked:
                raise ValueError("the file has no range to prove a claim over: give a TABLE")
            checks.append(Check(f"{prefix}{claim}", NOT_CHECKED, NO_TABLE))
            continue
        finding = prove(model, *claim)
        found.proofs.append((model, finding))
        verdict = finding.verdict if finding.verdict == "proved" else finding.verdict.upper()
        checks.append(Check(f"{prefix}{claim}", verdict, explained(model, finding)))
    evaluate = rut.evaluate if isinstance(model, RutModel) else general.evaluate
    evaluation = None if table is None else evaluate(model, table)
    found.evaluations.append((model, evaluation))
    return checks + accuracy_checks(model, evaluation)


def own_claims(model: TableModel) -> list[Claim]:
    """What the file promises and, unless it is a plain fit, what any model of a rut must."""
    claims = [Claim()] if model.never_negative else []
    claims += [] if model.record.recipe == "fit" else rut_claims(model)
    return claims + [Claim(n) for n in model.rising] + [Claim(n, -1) for n in model.falling]


def input_named(model: TableModel, name: str) -> str:
    for spelling in str, snake_case, *(() if model.plain else (canonical,)):
        found = [given for given in model.inputs if spelling(given) == spelling(name)]
        if len(found) == 1:
            return found[0]
    raise ValueError(f"{name} is not one of the model's inputs: {', '.join(model.inputs)}")


def explained(model: TableModel, finding: Finding) -> str:
    name, pieces = finding.claim.input, f"{finding.pieces:,} pieces of the range"
    if finding.verdict == "undecided":
        return f"neither a proof nor a counterexample in {pieces}"
    if finding.verdict == "proved":
        return f"by bounds on each of {pieces}" if finding.pieces > 1 else "by the weights' signs"
    row, y = dict(zip(model.inputs, map(short, finding.rows[0]), strict=True)), finding.predictions
    detail = f"gives {y[0]:.5g}"
    if name:
        later = short(finding.rows[1][model.inputs.index(name)])
        detail = (
            f"goes from {y[0]:.5g} to {y[1]:.5g} as {name} rises from {row.pop(name)} to {later}"
        )
    place = " at " + " ".join(f"{n}={value}" for n, value in row.items()) if row else ""
    share = f"{finding.share:.1%}" if finding.share >= 0.001 else "under 0.1%"
    return f"{detail}{place} ({share} of the range)"
