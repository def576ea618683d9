"""From a table of requests to a table of designs, each with its status and the reasons."""

from __future__ import annotations

from typing import Any

import numpy as np

import nn

from ..fitting.storage import opened
from ..table import Table
from ..table.notes import Notes
from .advice import advise
from .model import NOT_DESIGN_VALUES, MixModel
from .prediction import UNUSUAL, WINDOW, doubted, marked, scattered
from .requests import read
from .schema import Columns, take
from .search import STEP, Search
from .spec import Limits, describe, read_spec
from .stockpiles import read_stockpiles

MAX_REQUESTS, MAX_ALTERNATIVES = 50_000, 10
AT_ONCE = 100  # requests searched together: this bounds the memory
# Bookkeeping columns: each design's row among the requests, whether `meets` is withheld from it,
# and whether it still meets when its binder drifts by a step.
REQUEST, DOUBTED, STEADY = "Request", "Doubted", "Steady"


def design(
    model: MixModel,
    requests: Any,
    *,
    alternatives: int = 3,
    spec: Any = None,
    stockpiles: Any = None,
    progress: nn.Progress | None = None,
) -> Any:
    """Each request's row, repeated for each of its designs.

    `spec` is a table of `column,min,max`, and `stockpiles` one of `stockpile` and its sieves.
    """
    model, table = opened(model, MixModel), Table(requests)
    schema = model.schema
    if not 1 <= alternatives <= MAX_ALTERNATIVES:
        raise ValueError(f"Ask for 1 to {MAX_ALTERNATIVES} alternatives, not {alternatives}.")
    if not 1 <= len(table) <= MAX_REQUESTS:
        raise ValueError(f"Give 1 to {MAX_REQUESTS:,} requests at a time, not {len(table):,}.")
    limits = read_spec(spec, model)
    piles = None if stockpiles is None else read_stockpiles(stockpiles, schema)
    asked, notes = read(schema, table, [*schema.known, *schema.targets])
    faults, doubts = model.faults(asked), doubted(model, table, asked)
    _review(model, asked, limits, faults, notes)
    notes.add(np.arange(len(table)), doubts.texts)
    asked |= {REQUEST: np.arange(len(table)), DOUBTED: ~doubts.empty}

    found, wanted = [], np.flatnonzero(faults.empty)
    count = 1 if model.record.recipe == "paper" else alternatives
    for start in range(0, max(len(wanted), 1), AT_ONCE):
        search = Search(model, take(asked, wanted[start : start + AT_ONCE]), limits, piles)
        found += _designs(search, count, faults, notes)
        if progress:
            progress(min(start + AT_ONCE, len(wanted)), len(wanted))
    mixes = {name: np.concatenate([part[name] for part in found]) for name in found[0]}
    return _report(model, table, asked, mixes, faults, notes)


def _review(model: MixModel, asked: Columns, limits: Limits, faults: Notes, notes: Notes) -> None:
    """Hold the knowns to the spec, and tighten each target to it."""
    schema = model.schema
    for name in (name for name in schema.known if name in limits):
        low, high = limits[name]
        for row in np.flatnonzero((asked[name] < low) | (asked[name] > high)):
            faults.add(row, f"{name} {asked[name][row]:g} breaks the spec ({describe(low, high)})")
    for test, direction in schema.targets.items():
        faults.add(np.isnan(asked[test]), f"the target {test} is blank")
        tightened = asked[test].clip(*limits.get(test, (-np.inf, np.inf)))
        for row in np.flatnonzero(direction * tightened > direction * asked[test]):
            notes.add(row, f"the spec tightens the target {test} to {tightened[row]:g}")
        asked[test] = tightened
    if model.has_specimen_voids and "vma" in schema.known:
        notes.add(np.isnan(asked["air_voids"]) & ~np.isnan(asked["vma"]), NOT_DESIGN_VALUES)


def _designs(search: Search, count: int, faults: Notes, notes: Notes) -> list[Columns]:
    """Each alternative's checked mixes. A request that gets none is given the reason."""
    model, request = search.model, search.requests[REQUEST][:, 0]
    taken: list[Columns] = []
    found, going, served = [], np.ones(len(request), bool), np.zeros(len(request), bool)
    for _ in range(count):
        mixes, allowed = search.best(taken)
        if not taken:
            _explain(search, mixes, faults)
        taken.append(mixes)
        mixes = mixes | model.check(mixes, mixes[DOUBTED])
        mixes |= _window(search, mixes)
        # Once one design meets, another is worth offering only if it survives the plant.
        going &= allowed & (mixes[STEADY][:, 0] | ~served)
        served |= mixes["status"][:, 0] == "meets"
        found.append({name: values[going, 0] for name, values in mixes.items()})
    notes.add(request[~going], "the targets and limits leave no room for more alternatives")
    return found


def _explain(search: Search, nearest: Columns, faults: Notes) -> None:
    """Name each limit that even the nearest mix breaks."""
    for (by, name, *limit), breach in search.breaches(nearest):
        low, high = (np.broadcast_to(end, breach.shape)[:, 0].round(2) for end in limit)
        for i in np.flatnonzero(breach):
            faults.add(
                nearest[REQUEST][i, 0],
                f"{by} cannot be met: it needs {name} {describe(low[i], high[i])}, "
                f"which the nearest usable mix misses by {breach[i, 0]:.2g}",
            )


def _window(search: Search, mixes: Columns) -> Columns:
    """The unbroken run of binder contents, about each design's, at which it still meets."""
    low, high = search.model.schema.ranges["binder"]
    contents = (STEP * np.arange(low // STEP - 1, high // STEP + 3)).round(1)
    varied = mixes | {"binder": contents * np.ones_like(mixes["binder"])}
    fails = search.model.check(varied, mixes[DOUBTED])["status"] != "meets"
    fails |= (contents < low) | (contents > high)
    steady = ~(fails & (abs(contents - mixes["binder"]) < 1.5 * STEP)).any(axis=1, keepdims=True)
    fails |= sum(breach for _, breach in search.breaches(varied)) > 0
    below = np.where(fails & (contents < mixes["binder"]), contents, -np.inf).max(axis=1)
    above = np.where(fails & (contents > mixes["binder"]), contents, np.inf).min(axis=1)
    ends = np.where(mixes["status"] == "meets", np.c_[below + STEP, above - STEP].round(1), np.nan)
    return {"binder_min": ends[:, :1], "binder_max": ends[:, 1:], STEADY: steady}


def _report(
    model: MixModel, table: Table, asked: Columns, mixes: Columns, faults: Notes, notes: Notes
) -> Any:
    """The designs in their requests' order, among the refusals. Those that meet come first."""
    schema, refused = model.schema, np.flatnonzero(~faults.empty)
    everyone = np.concatenate((mixes[REQUEST], refused))
    order = np.lexsort((np.pad(mixes["status"] != "meets", (0, len(refused))), everyone))
    rows, place = everyone[order], np.argsort(order)[: len(mixes[REQUEST])]
    alternative = 1 + np.arange(len(rows)) - np.searchsorted(rows, rows)

    names = ["binder", *WINDOW]
    names += [name for name in mixes if name not in (*asked, *names, STEADY)]
    voids = {}
    for name in (name for name in schema.voids if np.isnan(asked[name]).any()):
        voids[name] = asked[name][rows]
        if name in model.predictable_voids:
            voids[name][place] = model.region.with_voids(mixes)[name]
    result = voids | scattered({name: mixes[name] for name in names}, place, len(rows))

    remarks = Notes(len(rows))
    hopeless = (mixes["status"] == "unlikely") & (alternative[place] == 1)
    if hopeless.any():
        remarks.add(place[hopeless], advise(model, take(mixes, hopeless)))
    remarks.add(place[model.region.is_unusual(mixes)], UNUSUAL)
    on_edge = (mixes["status"] == "meets") & ~mixes[STEADY]
    remarks.add(place[on_edge], "it leaves no room for the binder content to drift by 0.1%")
    remarks.add(np.arange(len(rows)), np.where(faults.empty, notes.texts, faults.texts)[rows])
    result = {"alternative": alternative} | result | marked(model, remarks.texts)
    return table.extended(result, rows)
