"""How far the checker can be trusted, from its errors on mixes and sources that it did not see."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nn import Array

from ..fitting.folds import codes, folds
from ..fitting.intervals import upper_quantile
from ..fitting.record import Record
from ..fitting.scores import group_mean, r_squared
from .checker import Z_90, Checker
from .cleaning import Cleaned
from .lab import GROUP
from .lines import line_by_fold
from .region import Region
from .schema import Columns

LEAST_R2, LEAST_RESULTS = 0.2, 15  # for an output to count as predictable
CLEAR_GAIN = 2  # standard errors
MOST_LUCK = 0.5  # the share of an error's variance that may be put down to its few specimens
ALIKE = 1.25  # sources are alike if their offsets raise the error by no more than this factor
MANY_SOURCES = 10  # it takes this many to learn what nine in ten of them do


def calibrated(checker: Checker, region: Region, data: Cleaned, record: Record) -> Checker:
    """The checker, with its trust and its scatter set by the data that it was trained on."""
    schema, mixes, seed = checker.schema, data.mixes, record.seed or 0
    groups, measured = mixes[GROUP], schema.encode(mixes, schema.targets)
    fold, y = folds(groups, seed=seed), checker.scaled(measured)
    luck = checker.scaled(measured + data.standard_errors) - y

    def judged(predicted: Array, baseline: Array, groups: Array) -> Array:
        """For each test: its scatter, whether it is predictable, and whether that carries over."""
        found, raw = [], checker.raw(predicted)
        for i, rows in enumerate(~np.isnan(y.T)):
            errors, group = np.nan_to_num(y - predicted)[rows, i], codes(groups[rows])
            skill = is_predictable(measured[rows, i], raw[rows, i], baseline[rows, i], group)
            carries = skill and (group.max() + 1 >= MANY_SOURCES or are_alike(errors, group))
            found.append((scatter(errors, luck[rows, i], group), skill, carries))
        return np.transpose(found)

    mean = line_by_fold(measured[:, :0], measured, fold)
    no_voids = region.with_voids(mixes | dict.fromkeys(schema.voids, np.full(len(y), np.nan)))
    given, skill, carries = judged(checker.unseen(mixes, fold), mean, groups)
    inferred = np.maximum(given, judged(checker.unseen(no_voids, fold), mean, groups)[0])
    bound_to, widest = [] if (carries == skill).all() else [record.group], np.zeros(len(given))
    for source in schema.sources:
        spread, _, carries = judged(*across_sources(checker, mixes, source, seed), mixes[source])
        widest = np.maximum(widest, spread)
        bound_to += [] if carries.all() else [source]
    return replace(
        checker,
        trusted=skill.astype(bool),
        scatter=np.array([given, inferred]),
        new_source_scatter=widest,
        bound_to=bound_to,
    )


def across_sources(checker: Checker, mixes: Columns, source: str, seed: int) -> tuple[Array, Array]:
    """Each mix's tests by a line (on the checker's scale), and by the mean, of other sources."""
    schema, fold = checker.schema, folds(mixes[source], seed=seed)
    x = schema.encode(mixes, [name for name in schema.inputs if name not in schema.sources])
    measured = schema.encode(mixes, schema.targets)
    return line_by_fold(x, checker.scaled(measured), fold), line_by_fold(x[:, :0], measured, fold)


def is_predictable(measured: Array, predicted: Array, baseline: Array, groups: Array) -> bool:
    """A few lucky groups must not pass for skill: the gain must hold across the groups."""
    gain, error = group_mean(abs(measured - baseline) - abs(measured - predicted), groups)
    enough = len(measured) >= LEAST_RESULTS
    return bool(enough and gain > CLEAR_GAIN * error and r_squared(measured, predicted) >= LEAST_R2)


def are_alike(errors: Array, groups: Array) -> bool:
    offsets = np.bincount(groups, errors) / np.bincount(groups)
    return bool(np.linalg.norm(errors) <= ALIKE * np.linalg.norm(errors - offsets[groups]))


def scatter(errors: Array, standard_errors: Array, groups: Array) -> float:
    """How a new batch's average scatters about the prediction.

    It starts from the deviation whose 90% interval holds 90% of the errors. Part of them is the
    luck of the few specimens behind each mean, and no property of the batch. That comes off.
    """
    if are_alike(errors, groups):  # then each mix is evidence, not only each group
        groups = np.arange(len(errors))
    variance = (upper_quantile(abs(errors), groups, tail=0.1) / Z_90) ** 2 + 1e-12
    luck = np.nansum(standard_errors**2) / max(np.isfinite(standard_errors).sum(), 1)
    return float(np.sqrt(variance - min(luck, MOST_LUCK * variance)))
