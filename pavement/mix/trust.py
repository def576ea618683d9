"""How far the checker can be trusted, from its errors on mixes and sources that it did not see."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nn import Array

from ..fitting.folds import codes, folds
from ..fitting.record import Record
from ..fitting.scores import group_mean, r_squared
from .checker import Checker
from .cleaning import Cleaned
from .lab import GROUP
from .lines import line_by_fold
from .region import Region
from .schema import TARGETS, Columns

LEAST_R2, LEAST_RESULTS = 0.2, 15  # for an output to count as predictable
CLEAR_GAIN = 2  # standard errors
MOST_LUCK = 0.5  # the share of an error's variance that may be put down to luck
LONE_RESULT = 0.07  # the error assumed of one with no replicates: four specimens that vary by 14%
ALIKE = 1.25  # sources are alike if their offsets raise the error by no more than this factor
FEW_GROUPS = 50  # with fewer, the size of the errors is itself in doubt
MANY_SOURCES = 10  # it takes this many to learn what nine in ten of them do


def calibrated(checker: Checker, region: Region, data: Cleaned, record: Record) -> Checker:
    """The checker, with its trust and its scatter set by the data that it was trained on."""
    schema, mixes, seed = checker.schema, data.mixes, record.seed or 0
    groups, measured = mixes[GROUP], schema.encode(mixes, schema.targets)
    fold, y = folds(groups, seed=seed), checker.scaled(measured)
    luck = _luck(checker, mixes, data.standard_errors)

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


def _luck(checker: Checker, mixes: Columns, standard_errors: Array) -> Array:
    """The variance in each mix's error, (mixes, tests), that a new batch's average will not have.

    One part is the scatter of its few specimens. The other is the members' variance, twice: one
    member errs by that much more than their mean, and `Checker.estimate` adds it for each mix.
    """
    tests = checker.schema.targets
    measured = checker.schema.encode(mixes, tests)
    assumed = measured * [LONE_RESULT if test in TARGETS else 0 for test in tests]
    error = np.where(np.isnan(standard_errors), assumed, standard_errors)
    specimens = (checker.scaled(measured + error) - checker.scaled(measured - error)) / 2
    return specimens**2 + 2 * checker.members(mixes).var(axis=0)


def scatter(errors: Array, luck: Array, groups: Array) -> float:
    """How a new batch's average scatters about the prediction: √(mean error² - mean luck).

    A few groups may happen to err less than most, so their mean is raised by its standard error.
    """
    if are_alike(errors, groups):  # then each mix is evidence, not only each group
        groups = np.arange(len(errors))
    variance, error = group_mean(errors**2 + 1e-12, groups)
    if groups.max() < FEW_GROUPS:
        variance += min(error, variance)
    return float(np.sqrt(variance - min(luck.mean(), MOST_LUCK * variance)))
