"""What to tell a request that no mix is likely to meet."""

from __future__ import annotations

import numpy as np

from nn import Array

from ..table.cells import text
from .model import MixModel
from .schema import FAMILY, RECYCLED, Columns, Schema, named

SETTLED = (*FAMILY, "layer", "gyrations", "passes")  # the road dictates these


def advise(model: MixModel, mixes: Columns) -> Array:
    """For each best mix found: its results, and the one known whose change would help most."""
    assert model.checker
    options: dict[str, Columns] = {"": {}} | _changes(model.schema, mixes)
    estimates = [model.estimate(mixes | change) for change in options.values()]
    risk = np.array([model.checker.risk(estimate, mixes) for estimate in estimates])
    results = model.checker.raw(np.array([estimate.mean for estimate in estimates]))

    def outcome(option: int, row: int) -> str:
        tests = named(list(model.schema.targets), results[option, row])
        return " and ".join(f"{test} {value:.3g}" for test, value in tests.items())

    notes = np.empty(len(mixes["binder"]), object)
    for row, option in enumerate(risk.argmin(axis=0)):
        notes[row] = f"no mix found is 90% likely to pass: the nearest gives {outcome(0, row)}; "
        if option:
            notes[row] += f"{list(options)[option]} would help most, giving {outcome(option, row)}"
        else:
            notes[row] += "no change of binder grade, recycled content or other known would help"
    return notes


def _changes(schema: Schema, mixes: Columns) -> dict[str, Columns]:
    """Each known at the ends of its range, and at each of its levels."""
    recycled = [name for name in RECYCLED if name in schema.known]
    changes = {
        f"{name} {text(value)}": {name: np.array([value])}
        for name in schema.chosen
        if name not in (*SETTLED, *recycled, *schema.sources)
        for value in schema.levels.get(name) or schema.ranges[name]
    }
    if recycled:  # these move together
        changes["less recycled content"] = {n: np.array(schema.ranges[n][:1]) for n in recycled}
        more = {name: np.minimum(1.5 * mixes[name], schema.ranges[name][1]) for name in recycled}
        changes["up to half as much recycled content again"] = more
    return changes
