"""Finding the columns that say where a mix came from, by what they explain.

Each plant has its own gradations and its own results. A model that is not told the plant credits
the gradation, and a search then borrows one plant's gradation to claim its results for another.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nn import Array

from ..fitting.folds import folds
from ..fitting.scores import group_mean
from ..table import Table
from ..table.cells import number, unit_of
from .checker import result_scale
from .cleaning import MAX_LEVELS, Cleaned
from .lab import GROUP, ROW, at_source, is_free, read_levels
from .lines import line_by_fold
from .requests import is_label
from .schema import KNOWN, TARGETS, Columns, Schema
from .trust import CLEAR_GAIN

FEW_CODES = 7  # so few codes may line up with their effects by chance
VERDICT = re.compile("(pass|fail|accept|reject)(ed)?", re.IGNORECASE)  # a result, not a cause


def with_sources(data: Cleaned, table: Table, unused: list[str], seed: int) -> Schema:
    """The schema, with the unused columns that explain the results as knowns.

    The best is taken first, so that a second name for the same plants adds nothing. The sieves
    are left out of the comparison, since they would stand in for the plant.
    """
    schema, rows = data.schema, data.specimens
    # A known that the user named may be a code too, such as plant 310.
    coded = [n for n in schema.known if is_free(n) and n in schema.ranges and not any(rows[n] % 1)]
    names = [name for name in unused if name not in (*KNOWN, *TARGETS)]
    texts = _candidates(table, [*names, *coded], rows[ROW])
    x, sources = schema.encode(rows, [*schema.known, "binder"]), {}
    while texts and schema.targets:
        gains = {name: _gain(data, x, name, column, seed) for name, column in texts.items()}
        best = max(gains, key=lambda name: (round(gains[name], 6), not is_label(name)))
        if gains[best] < CLEAR_GAIN:
            break
        sources[best] = texts.pop(best)
        x = np.column_stack((x, _one_hot(sources[best])))
    schema = replace(
        schema,
        known=[*(name for name in schema.known if name not in sources), *sources],
        levels=schema.levels | {name: [] for name in sources},
        sources=list(sources),
    )
    # A request may repeat what the other columns held. But a number that varies at one source
    # may be a test, and in a request a limit.
    labels, places = {}, len(set(zip(*sources.values(), strict=True))) or 1
    for name in (name for name in texts if name not in schema.known):
        seen = sorted(set(at_source(schema, sources, texts[name])))
        if len(seen) == places or _amounts(texts[name]) is None:
            labels[name] = seen
    return replace(schema, labels=labels)


def _candidates(table: Table, names: list[str], rows: Array) -> Columns:
    """These rows of each column that has few values."""
    found, table = {}, Table(table.columns)  # a view apart: looking at a column is not using it
    for name in sorted(names):
        with suppress(ValueError):  # so a fault in one does not stop the training
            texts = read_levels(table, name)[rows]
            levels = set(texts) - {""}
            if len(levels) <= MAX_LEVELS and not all(map(VERDICT.fullmatch, levels)):
                found[name] = texts
    return found


def _amounts(texts: Array) -> Array | None:
    """The column as numbers, with 0 for a blank; None if it holds words."""
    if any(unit_of(text) is None for text in set(texts) - {""}):
        return None
    return np.nan_to_num([found[0] for found in map(number, texts) if found])


def _gain(data: Cleaned, x: Array, name: str, texts: Array, seed: int) -> float:
    """By how many standard errors a column cuts a line's error on unseen mixes, in some test."""
    levels, rows, amounts = set(texts) - {""}, data.specimens, _amounts(texts)
    if len(levels) < 2:
        return 0.0
    if amounts is not None and (len(levels) > FEW_CODES or name in data.schema.known):
        # Numbers are codes only if they explain more than a curve through them.
        x = np.column_stack((x, amounts, (amounts - amounts.mean()) ** 2))
    results = data.schema.encode(rows, data.schema.targets)
    y, fold = result_scale(results).transform(results), folds(rows[GROUP], seed=seed)
    before, after = (
        abs(y - line_by_fold(inputs, y, fold))
        for inputs in (x, np.column_stack((x, _one_hot(texts))))
    )
    gains = [0.0]
    for gain in (before - after).T:
        if (tested := ~np.isnan(gain)).any():
            mean, error = group_mean(gain[tested], rows[GROUP][tested])
            gains.append(mean / (error + 1e-9))
    return max(gains)


def _one_hot(texts: Array) -> Array:
    return texts[:, None] == np.unique(texts)
