"""Training a mix model, by the paper's recipe or ours, and scoring it on unseen mixes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

import nn

from ..fitting.folds import folds
from ..fitting.record import Record
from ..fitting.rows import LEAST_GROUPS, Names, as_list
from ..fitting.scores import Scores
from ..table import Table
from ..table.cells import shown
from .adnn import examples, fit_adnn, split, with_every_test
from .checker import fit_checker
from .cleaning import Cleaned, clean
from .evaluation import compare, score_lines
from .lab import GROUP, choose_columns, stacked
from .model import MixModel
from .region import fit_region
from .schema import TARGETS
from .sources import with_sources
from .trust import calibrated

LEAST_MIXES = 20
MAX_ROWS = 1_000_000
MAX_SIZES = 30  # different values of NMAS


def train(
    table: Any,
    *,
    recipe: str = "default",
    known: Names = None,
    at_least: Names = None,
    at_most: Names = None,
    group: str | None = None,
    seed: int = 0,
    progress: nn.Progress | None = None,
) -> MixModel:
    """Fit a model to a lab's table. Its cleaning counts and scores are in `model.record`."""
    table = Table(table)
    known = None if known is None else as_list(known)  # None is the usual ones, and [] is none
    data = prepare(table, recipe, known, as_list(at_least), as_list(at_most), group, seed)
    schema, mixes = data.schema, data.mixes
    means = {name: float(np.nanmean(mixes[name])) for name in schema.ranges}
    rows = with_every_test(schema, data.specimens if recipe == "paper" else mixes, means)
    x, names, _ = examples(schema, recipe, rows)
    means = dict(zip(names, x.mean(axis=0).tolist(), strict=True)) | means
    adnn, history = fit_adnn(schema, recipe, rows, split(rows[GROUP], recipe, seed), seed, progress)
    record = Record.of(
        table,
        recipe,
        seed,
        data_fingerprint=data.fingerprint,
        dropped=data.dropped,
        group=table.resolve(group) if group else "mix",
        history=history,
    )
    region, checker = fit_region(schema, mixes), None
    if schema.targets and recipe != "paper":
        checker = fit_checker(schema, mixes, folds(mixes[GROUP], seed=seed), seed)
        checker = calibrated(checker, region, data, record)
    model = MixModel(schema, adnn, checker, region, means, record)
    scores = score_lines(compare(model, data, trained=True), recipe)
    remarks = [*data.remarks, *_remarks(model, scores)]
    return replace(model, record=replace(record, scores=scores, remarks=remarks))


def prepare(
    table: Table,
    recipe: str,
    known: Names = None,
    at_least: Names = None,
    at_most: Names = None,
    group: str | None = None,
    seed: int = 0,
) -> Cleaned:
    """Choose the columns, clean the rows, and make sure that enough are left."""
    if recipe not in ("default", "paper"):
        raise ValueError(f"The recipe is default or paper, not {recipe!r}.")
    if len(table) > MAX_ROWS:
        raise ValueError(f"Training takes at most {MAX_ROWS:,} rows, not {len(table):,}.")
    tests = [*(at_least or ()), *(at_most or ())]
    rows, (table, _) = len(table), stacked(table, tests or list(TARGETS))
    schema = choose_columns(table, known, at_least, at_most)
    if recipe == "paper" and known is None:
        schema = replace(schema, known=[name for name in schema.known if name != "passes"])
    optional = [*schema.sieves, *(schema.known if known is None else ())]
    data = clean(table, schema, recipe, group, [*optional, *(() if tests else schema.targets)])
    _require_enough(table, data, group)

    used = {*schema.inputs, *schema.targets, "mix_id", "aging", "pg_class"}
    unused = [name for name in table.names if name not in (*used, group and table.resolve(group))]
    if recipe == "default":
        schema = with_sources(data, table, unused, seed)
        again = (
            clean(table, schema, recipe, group) if schema.sources else replace(data, schema=schema)
        )
        data = replace(again, remarks=data.remarks)
    if unused := [shown(table.header(n)) for n in unused if n not in (*schema.sources, "source")]:
        data.remarks.append(
            f"Columns not used: {', '.join(unused[:30])}{', ...' if unused[30:] else ''}. If one "
            "is a known, a test, a sieve or the ageing, say so with --column or an option."
        )
    if len(table) > rows:
        data.remarks.append(f"Numbered columns are replicates, which makes {len(table):,} rows.")
    if not data.schema.sieves:
        data.remarks.append("There is no percent-passing column, so only the binder is designed.")
    if "passes" not in data.schema.known and len(set(data.specimens.get("passes", ()))) > 1:
        data.remarks.append("Rut depths at different numbers of passes are treated alike.")
    return data


def _require_enough(table: Table, data: Cleaned, group: str | None) -> None:
    mixes, groups = len(data.mixes[GROUP]), len(set(data.mixes[GROUP]))
    if mixes < LEAST_MIXES:
        lost = "; ".join(f"{step}: {rows:,}" for step, rows in data.dropped if rows)
        raise ValueError(
            f"Too few mixes in {table.source}: training needs {LEAST_MIXES}, and it has {mixes}"
            + (f" after cleaning.\nRows dropped: {lost}." if lost else ".")
        )
    if groups < LEAST_GROUPS:
        raise ValueError(
            f"{group or 'mix_id'} has too few different values ({groups}): it takes "
            f"{LEAST_GROUPS} to keep some unseen for scoring."
        )
    for test in data.schema.targets:
        if np.isnan(data.mixes[test]).all():
            raise ValueError(f"{table.source} has no usable result of {test}.")
    if "nmas" in data.schema.known and len(set(data.mixes["nmas"])) > MAX_SIZES:
        raise ValueError(f"nmas has over {MAX_SIZES} different values: give it as a sieve size.")


def _remarks(model: MixModel, scores: Scores) -> list[str]:
    schema, record, remarks = model.schema, model.record, []
    for source in schema.sources:
        verdict = "is unchecked" if source in model.bound_to else "is checked, with wider intervals"
        remarks.append(
            f"{source} explains the results, so it is a known: give it in each request. "
            f"A design for a new or unstated {source} {verdict}."
        )
    weak = [row["output"] for row in scores if row["r2"] is not None and not row["predictable"]]
    if weak := [name for name in weak if name in model.means]:  # not the scores by source
        remarks.append(
            f"It cannot predict, for an unseen {record.group}, or has too few to show it: "
            f"{', '.join(weak)}."
        )
    if model.why_unchecked:
        remarks.append(f"Its designs will be unchecked: {model.why_unchecked}.")
    if record.synthetic:
        remarks.append("The data is synthetic, and so are this model and its designs.")
    return remarks
