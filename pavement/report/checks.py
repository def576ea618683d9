"""A check's result, and the comparisons that checks of every kind of model share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nn import Array

from ..fitting.intervals import TAIL
from ..fitting.scores import Scores, group_mean, inside

NOT_CHECKED, BAD = "not checked", ("FAILED", "REFUTED", "UNDECIDED")
NO_TABLE, OTHER_TABLE = "no table was given", "the table is not the training data"
LUCK = 3  # standard errors: an honest file strays this far about once in 700 tables
LEAST_GROUPS = 10  # fewer say little of an error or a share


class Check(NamedTuple):
    check: str
    result: str
    detail: str


def judged(name: str, passed: Any, detail: str) -> Check:
    return Check(name, "passed" if passed else "FAILED", detail)


def skipped(why: str, *names: str) -> list[Check]:
    return [Check(name, NOT_CHECKED, why) for name in names]


def same_numbers(name: str, numbers: Mapping[str, Sequence[Any]], share: float = 1e-3) -> Check:
    """Each entry is (what the file ships, what the training data gives)."""
    differ = []
    for what, (shipped, fresh) in numbers.items():
        a, b = np.ravel(shipped).astype(float), np.ravel(fresh).astype(float)
        if a.shape != b.shape:
            differ.append(f"{what} has {a.size} numbers in the file, and {b.size} by the table")
            continue
        for k in np.flatnonzero(~np.isclose(a, b, rtol=share, atol=0, equal_nan=True))[:1]:
            differ.append(f"{what} has {a[k]:.4g} in the file, and {b[k]:.4g} by the table")
    return judged(name, not differ, "; ".join(differ[:3]) or f"as the table gives, to {share:.1%}")


def same_scores(recorded: Scores, fresh: Scores, share: float) -> Check:
    """Each line that was worked out again against the record's. Their text cells name a line."""

    def title(line: dict[str, Any]) -> str:
        return ", ".join(value for value in line.values() if isinstance(value, str))

    lines, differ = {title(line): line for line in recorded}, []
    for line in fresh:
        # What the shipped network scores on its own rows is plain arithmetic, on any processor.
        allowed = min(share, 1e-3) if line.get("part") == "training" else share
        for key in (key for key, value in line.items() if not isinstance(value, str)):
            old, new = np.array([lines.get(title(line), {}).get(key), line[key]], float)
            # What R² leaves unexplained is a square, and moves twice as far as the RMSE.
            size = 2 * abs(1 - new) if key.startswith("r2") else abs(new)
            if not (
                abs(old - new) <= allowed * size + 1e-9 * abs(new) or np.isnan([old, new]).all()
            ):
                differ.append(f"{key} of {title(line)} is recorded as {old:.4g}, and is {new:.4g}")
    agreed = f"all {len(fresh)} lines agree, to {share:.1%}"
    return judged("Recorded scores recomputed", not differ, "; ".join(differ[:3]) or agreed)


def interval_holds(
    name: str,
    measured: Array,
    bounds: Array,
    groups: Array,
    promised: float = 1 - 2 * TAIL,
    recorded_rows: float = np.inf,
) -> Check:
    """The file's own bounds, around its own predictions. Both samples have their luck."""
    count = len(np.unique(groups))
    if count < LEAST_GROUPS:
        return Check(name, NOT_CHECKED, f"the table has only {count} rows or groups for it")
    share, _ = group_mean(inside(measured, bounds), groups)
    luck = np.sqrt(promised * (1 - promised) * (1 / count + 1 / recorded_rows))
    least = promised - max(LUCK * luck, TAIL)
    return judged(name, share >= least, f"it holds {share:.1%} of this table; {least:.0%} would do")


def error_holds(
    name: str, errors: Array, groups: Array, recorded_rmse: float, recorded_rows: float = np.inf
) -> Check:
    """The shipped weights may do worse than their record only by luck, and by a tenth."""
    count = len(np.unique(groups))
    if count < LEAST_GROUPS:
        return Check(name, NOT_CHECKED, f"the table has only {count} rows or groups for it")
    square, luck = group_mean(errors**2, groups)
    luck *= np.sqrt(1 + count / recorded_rows)
    detail = f"RMSE {np.sqrt(square):.4g} on this table, against a recorded {recorded_rmse:.4g}"
    # Luck is taken as a ratio: as a difference it could reach 0, and excuse any record.
    least = square * np.exp(-LUCK * luck / square) if square else 0
    return judged(name, least <= (1.1 * recorded_rmse) ** 2, detail)
