"""Long tables are worked a chunk of rows at a time, so memory grows only with the result."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .operations import Array

CACHE_NUMBERS = 2**16  # about as many as stay in a processor's cache
LEAST_ROWS = 512  # with fewer, fetching a wide layer's weights costs more than using them


def chunks(rows: int, numbers_a_row: int) -> list[slice]:
    size = max(LEAST_ROWS, CACHE_NUMBERS // numbers_a_row)
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def in_chunks(function: Callable[[Array], Array], x: Array, numbers_a_row: int) -> Array:
    """function(x), where both are shaped (..., rows, columns)."""
    results = [function(x[..., rows, :]) for rows in chunks(x.shape[-2], numbers_a_row)]
    return np.concatenate(results, axis=-2)
