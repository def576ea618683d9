"""From a table of requests to a table of designs, each with its status and the reasons."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import nn
from nn import Array

from ..modelfile import opened
from ..table import Table
from ..table.notes import Notes
from .advice import advise
from .model import UNUSUAL, MixModel, scattered
from .schema import DESIGN_VOIDS, Columns, named, take
from .search import Search, bounds
from .spec import Limits, describe, read_spec

MAX_REQUESTS = 50_000
MAX_ALTERNATIVES = 10
AT_ONCE = 100  # requests searched together: this bounds the memory
REQUEST = "Request"  # each design's row among the requests


def design(
    model: MixModel,
    requests: Any,
    *,
    alternatives: int = 3,
    spec: Any = None,
    progress: nn.Progress | None = None,
) -> Any:
    """Each request's row, repeated for each of its designs; `spec` is a `column,min,max` table."""
    model = opened(model, "mix")
    table, schema = Table(requests), model.schema
    if not 1 <= alternatives <= MAX_ALTERNATIVES:
        raise ValueError(f"Ask for 1 to {MAX_ALTERNATIVES} alternatives, not {alternatives}.")
    if not 1 <= len(table) <= MAX_REQUESTS:
        raise ValueError(f"Give 1 to {MAX_REQUESTS:,} requests at a time, not {len(table):,}.")
    limits = read_spec(spec, schema)
    asked, notes = schema.read(table, [*schema.known, *schema.targets])
    asked[REQUEST] = np.arange(len(table))
    faults = _refusals(model, asked, limits)
    _review_targets(model, asked, limits, notes)
    notes.add(faults.empty & model.has_design_voids(asked), DESIGN_VOIDS)

    found = []
    for family, rows in _batches(model, asked, faults.empty):
        search = Search(model, family, take(asked, rows), limits)
        found.append(_designs(search, alternatives, faults, notes))
        if progress:
            progress(sum(len(np.unique(part[REQUEST])) for part in found), len(table))
    if progress:
        progress(1, 1)
    no_mixes = take(asked, asked[REQUEST] < 0) | dict.fromkeys(schema.designed, np.empty(0))
    mixes = {n: np.concatenate([part[n] for part in (no_mixes, *found)]) for n in no_mixes}
    return _report(model, table, asked, mixes, faults, notes)


def _refusals(model: MixModel, asked: Columns, limits: Limits) -> Notes:
    schema, count = model.schema, len(asked[REQUEST])
    faults = model.faults(asked, schema.known, count)
    for test in schema.targets:
        faults.add(np.isnan(asked[test]), f"the target {test} is blank")
    for name in (name for name in schema.known if name in limits):
        low, high = limits[name]
        for row in np.flatnonzero((asked[name] < low) | (asked[name] > high)):
            faults.add(row, f"{name} {asked[name][row]:g} breaks the spec ({describe(low, high)})")
    family = model.region.family(asked, count)
    for index in set(family[faults.empty].tolist()):
        if conflict := bounds(model, index, limits)[2]:
            faults.add(faults.empty & (family == index), f"the spec cannot be met: {conflict}")
    return faults


def _review_targets(model: MixModel, asked: Columns, limits: Limits, notes: Notes) -> None:
    """Tighten each target to the spec's, and note those that the data does not reach."""
    for test, direction in model.schema.targets.items():
        low, high = limits.get(test, (-np.inf, np.inf))
        limit = low if direction > 0 else high
        stricter = direction * limit > direction * asked[test]
        notes.add(stricter, f"the spec tightens the target {test} to {limit:g}")
        asked[test] = np.where(stricter, limit, asked[test])
        low, high = model.schema.ranges[test]
        beyond = asked[test] > high if direction > 0 else asked[test] < low
        notes.add(beyond, f"the target {test} is beyond the data's {describe(low, high)}")


def _batches(model: MixModel, asked: Columns, wanted: Array) -> Iterator[tuple[int, Array]]:
    """Rows that can share a search: one family, and the same voids left out."""
    kinds = np.column_stack(
        [model.region.family(asked, len(wanted)), *(np.isnan(asked[n]) for n in model.schema.voids)]
    )
    for kind in np.unique(kinds[wanted], axis=0):
        rows = np.flatnonzero(wanted & (kinds == kind).all(axis=1))
        for start in range(0, len(rows), AT_ONCE):
            yield int(kind[0]), rows[start : start + AT_ONCE]


def _designs(search: Search, count: int, faults: Notes, notes: Notes) -> Columns:
    """The mixes that a search finds. A request that gets none is given the reason."""
    mixes, kept = search.alternatives(count)
    rows, implied = search.requests[REQUEST][:, 0], search.implied_binder(mixes)[:, 0]
    misfit = search.misfit(mixes)[:, 0]
    for i in np.flatnonzero(~kept.any(axis=1)):
        if misfit[i]:
            allowed = describe(search.low[0], search.high[0])
            faults.add(
                rows[i],
                f"the given {' and '.join(search.given)} imply about {implied[i]:.1f}% binder, "
                f"where the training data and any spec allow {allowed}",
            )
            too_dense = implied[i] < search.low[0]
        else:
            limits = (f"{n} {describe(*limit)}" for n, limit in search.voids_limits.items())
            faults.add(rows[i], f"the spec cannot be met: no such mix has {' and '.join(limits)}")
            too_dense = any(high < np.inf for _, high in search.voids_limits.values())
        if too_dense and search.model.has_specimen_voids:
            faults.add(rows[i], DESIGN_VOIDS)
    if search.given == ["vma"] and search.model.has_specimen_voids:
        vma, usual = search.requests["vma"][:, 0], search.before_voids.of(["vma"])
        notes.add(rows[vma < usual.mean[:, 0, 0] - 2 * usual.spread("vma")], DESIGN_VOIDS)
    notes.add(rows[~kept.all(axis=1)], "the limits leave no more mixes that differ noticeably")
    columns = search.completed(mixes) | named(search.schema.designed, mixes)
    return {name: np.broadcast_to(values, kept.shape)[kept] for name, values in columns.items()}


def _report(
    model: MixModel, table: Table, asked: Columns, mixes: Columns, faults: Notes, notes: Notes
) -> Any:
    """Check the mixes, rank each request's, and put them in order among the refusals."""
    schema, request = model.schema, mixes[REQUEST]
    left_out = [name for name in schema.voids if np.isnan(asked[name]).any()]
    inferred = schema.lacks_voids(asked, len(table))
    result = {name: mixes[name] for name in (*left_out, *schema.designed)}
    result |= model.check(mixes, inferred[request])

    # Those that meet come first, the leanest leading; then the likeliest; then as found.
    meets = result["status"] == "meets"
    merit = np.where(meets, mixes["binder"], -np.nan_to_num(result["pass_probability"]))
    refused = np.flatnonzero(~faults.empty)
    everyone = np.concatenate((request, refused))
    order = np.lexsort(
        (np.pad(merit, (0, len(refused))), np.pad(~meets, (0, len(refused))), everyone)
    )
    rows, place = everyone[order], np.argsort(order)[: len(request)]
    result = scattered(result, place, len(rows))
    alternative = 1 + np.arange(len(rows)) - np.searchsorted(rows, rows)

    remarks = Notes(len(rows))
    if model.checker:
        hopeless = (result["status"] == "unlikely")[place] & (alternative[place] == 1)
        remarks.add(place[hopeless], advise(model.checker, take(mixes, hopeless)))
    remarks.add(place, model.why_unchecked)
    remarks.add(place[model.is_unusual(mixes)], UNUSUAL)
    remarks.add(np.arange(len(rows)), np.where(faults.empty, notes.texts, faults.texts)[rows])
    for name in left_out:  # a refused row keeps what it was given
        result[name] = np.where(faults.empty[rows], result[name], asked[name][rows])
    return table.extended({"alternative": alternative} | result | model.marked(remarks), rows)
