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
from .checker import result_scale
from .cleaning import MAX_LEVELS, Cleaned
from .lab import GROUP, ROW, is_free, read_levels
from .lines import line_by_fold
from .schema import Columns, Schema
from .trust import CLEAR_GAIN

FEW_CODES = 7  # so few codes may line up with their effects by chance
WHOLE = re.compile(r"-?\d+(\.0)?")
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
DATE_OR_VERDICT = re.compile(
    r".*\b(199|20[0-3])\d\b.*|\d+[-/.]\w+[-/.]\d+|(pass|fail|accept|reject)(ed)?", re.IGNORECASE
)


def candidates(table: Table, names: list[str]) -> Columns:
    """The columns that hold a few names or codes, and not measurements, dates or verdicts."""
    found, table = {}, Table(table.columns)  # a view apart: looking at a column is not using it
    for name in sorted(filter(is_free, names)):
        with suppress(ValueError):  # so a fault in one does not stop the training
            texts = read_levels(table, name)
            levels = set(texts) - {""}
            if len(levels) > MAX_LEVELS or any(map(FRACTION.fullmatch, levels)):
                continue
            if not all(map(DATE_OR_VERDICT.fullmatch, levels)):
                found[name] = texts
    return found


def with_sources(data: Cleaned, columns: Columns, seed: int) -> Schema:
    """The schema, with the columns that explain the results as knowns, and the rest as labels.

    The best is taken first, so that a second name for the same plants adds nothing. The sieves
    are left out of the comparison, since they would stand in for the plant.
    """
    schema, rows = data.schema, data.specimens
    texts = {name: column[rows[ROW]] for name, column in columns.items()}
    x, sources = schema.encode(rows, [*schema.known, "binder"]), []
    while texts and schema.targets:
        gains = {name: _gain(data, x, name, column, seed) for name, column in texts.items()}
        best = max(gains, key=lambda name: gains[name])
        if gains[best] < CLEAR_GAIN:
            break
        sources.append(best)
        x = np.column_stack((x, _one_hot(texts.pop(best))))
    return replace(
        schema,
        known=[*(name for name in schema.known if name not in sources), *sources],
        levels=schema.levels | {name: [] for name in sources},
        sources=sources,
        labels={
            name: sorted(set(columns[name]) - {""}) for name in texts if name not in schema.known
        },
    )


def _gain(data: Cleaned, x: Array, name: str, texts: Array, seed: int) -> float:
    """By how many standard errors a column cuts a line's error on unseen mixes, in some test."""
    levels, rows = set(texts) - {""}, data.specimens
    if len(levels) < 2:
        return 0.0
    if (len(levels) > FEW_CODES or name in data.schema.known) and all(map(WHOLE.fullmatch, levels)):
        # These may be amounts. They are codes only if they explain more than a curve through them.
        amounts = np.array([float(text or 0) for text in texts])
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
