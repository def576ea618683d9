"""Where a model came from: kept in its file, printed after training, and shown in its audit."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import nn

from .. import __version__

NAME_OPTIONS = "id", "split_by"  # these list columns; the other options are numbers


@dataclass
class Record:
    recipe: str
    seed: int | None = None
    version: str = __version__
    data_name: str = ""
    data_sha256: str = ""  # of the file's bytes; empty for a table that came from no file
    data_fingerprint: str = ""  # of the values, whatever form the file was saved in
    rows: int = 0  # before cleaning
    dropped: list[tuple[str, int]] = field(default_factory=list)  # (cleaning step, rows)
    group: str = ""  # the column whose values stayed on one side of every split
    options: dict[str, Any] = field(default_factory=dict)  # what else a rerun must be told
    synthetic: bool = False
    credit: str = ""
    history: nn.History = field(default_factory=nn.History)
    scores: list[dict[str, Any]] = field(default_factory=list)  # table rows; None for no value
    remarks: list[str] = field(default_factory=list)  # what a user must know, in sentences
    caution: str = ""  # the remark that must go with every prediction, if any

    @classmethod
    def of(cls, table: Any, recipe: str, seed: int, **details: Any) -> Record:
        """The record of a training on this Table."""
        return cls(
            recipe,
            int(seed),
            data_name=table.source,
            data_sha256=table.sha256,
            rows=len(table),
            synthetic=is_synthetic(table),
            **details,
        )

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Record:
        blank = vars(cls("", seed=None if content["seed"] is None else 0))
        for name, value in content.items():
            if name != "history" and type(value) is not type(blank[name]):
                raise ValueError(f"its record's {name} is not a {type(blank[name]).__name__}")
        record, history = cls(**content), content["history"]
        curves = [list(map(float, history[part])) for part in ("training", "validation")]
        record.history = nn.History(curves[0], curves[1], int(history["kept_epoch"]))
        record.dropped = [(str(step), int(rows)) for step, rows in record.dropped]
        record.scores = [dict(line) for line in record.scores]
        for name, value in record.options.items():
            is_names = isinstance(value, list) and all(isinstance(item, str) for item in value)
            if not (is_names if name in NAME_OPTIONS else isinstance(value, int | float | None)):
                raise ValueError(f"its record's option {name} is malformed")
        record.remarks = [str(remark) for remark in record.remarks]
        return record


def is_synthetic(table: Any) -> bool:
    """Whether the `source` column marks any row of this Table as simulated."""
    return "source" in table and any("synthetic" in s.lower() for s in set(table.labels("source")))


def fingerprint(columns: Iterable[nn.Array]) -> str:
    """A SHA-256 by which a model knows its training data again, from the columns that it used."""
    digest = hashlib.sha256()
    for column in columns:
        numeric = column.dtype.kind == "f"
        # float32 forgives the last digits that a unit conversion moves.
        digest.update(
            np.nan_to_num(column, nan=np.inf).astype("<f4").tobytes()
            if numeric
            else "\n".join(map(str, column)).encode(errors="surrogateescape")
        )
    return digest.hexdigest()
