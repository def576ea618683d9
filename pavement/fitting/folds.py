"""Splits that keep each group of rows on one side, and the one cross-validation loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from nn import Array, Model, Progress

FOLDS = 5


def cross_fit(predict: Callable[[Array, Array], Array], fold: Array) -> Array:
    """A result for every row, from a fit that did not see the row's fold.

    `predict(seen, unseen)` gets two masks. It fits on the first, and returns (unseen rows, ...).
    """
    found = np.concatenate([predict(fold != k, fold == k) for k in np.unique(fold)])
    in_row_order = np.empty_like(found)
    in_row_order[np.argsort(fold, kind="stable")] = found
    return in_row_order


def cross_validate(
    fit: Callable[[Array], Model], x: Array, fold: Array, progress: Progress | None = None
) -> tuple[list[Model], Array]:
    """A network for each fold, from `fit(seen)`; and each row's result by the one blind to it."""
    nets: list[Model] = []

    def predict(seen: Array, unseen: Array) -> Array:
        nets.append(fit(seen))
        if progress:
            progress(len(nets), fold.max() + 1)
        return nets[-1].predict(x[unseen])[:, 0]

    return nets, cross_fit(predict, fold)


def folds(groups: Array, count: int = FOLDS, seed: int = 0) -> Array:
    """A fold number for each row: whole groups, shuffled and dealt out like cards."""
    return shuffled_ranks(groups, seed) % count


def parts(groups: Array, shares: Sequence[float], seed: int) -> Array:
    """A part number for each row: whole groups, about `shares` of them in each, none empty."""
    ranks = shuffled_ranks(groups, seed)
    total = int(ranks.max()) + 1
    if total < len(shares):
        raise ValueError(f"a split into {len(shares)} parts needs as many groups, not {total}")
    sizes = np.maximum(1, np.floor(np.multiply(shares, total) + 0.5))
    sizes[0] = total - sizes[1:].sum()
    return np.searchsorted(np.cumsum(sizes), ranks, side="right")


def shuffled_ranks(groups: Array, seed: int) -> Array:
    names, group = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(names))[group]


def codes(*columns: Array) -> Array:
    """A number for each distinct row, in order of appearance, so that spelling moves no split."""
    numbers: dict[object, int] = {}
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], int)


def equal_group_weights(groups: Array) -> Array:
    """A weight for each row, such that the rows of each group add up to 1."""
    _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / counts[group]


def joined(a: Array, b: Array) -> Array:
    """Groups in which rows that share a number in `a`, or in `b`, are together."""
    parent = list(range(a.max() + 1))

    def root(group: int) -> int:
        while parent[group] != group:
            parent[group] = parent[parent[group]]  # a short cut for the next search
            group = parent[group]
        return group

    first: dict[int, int] = {}
    for group, other in zip(a.tolist(), b.tolist(), strict=True):
        parent[root(group)] = root(first.setdefault(other, group))
    return codes(np.array([root(group) for group in a.tolist()]))
