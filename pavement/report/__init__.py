"""The audit: checks of every number that a model ships, and one page that shows them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import nn
from nn import storage

from .. import modelfile
from ..files import read_table
from ..fitting.record import is_synthetic
from ..fitting.rows import as_list
from ..fitting.storage import content_of
from ..table import Table
from .checks import BAD, NOT_CHECKED, Check, judged
from .findings import Findings, examine
from .page import printable
from .sections import report


@dataclass(frozen=True)
class Audit:
    passed: bool  # no check failed, was refuted or was left undecided
    checks: pd.DataFrame  # check, result, detail
    summary: str
    html: str = field(repr=False)


def audit(
    model: Any,
    table: Any = None,
    *,
    rising: Sequence[str] | None = None,
    falling: Sequence[str] | None = None,
) -> Audit:
    """Examine a model, or the file or built-in that it names, on a DataFrame or file if given.

    `rising` and `falling` name inputs with which the result is claimed never to fall, or to rise.
    """
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    model, sha256, checks = opened(model, name)
    if table is not None:
        table = Table(read_table(table) if isinstance(table, str | os.PathLike) else table)
    try:
        found = examine(model, table, as_list(rising), as_list(falling))
    except (TypeError, KeyError, ZeroDivisionError) as error:
        raise ValueError(f"{name or 'the model'} has a malformed record: {error!r}") from None
    checks += found.checks
    title = f"Audit of {os.path.basename(name) or 'a model'}"
    verdict, notes = headline(checks), remarks(model, table, found)
    lines = [f"  {result:<11}  {check}: {detail}" for check, result, detail in checks]
    html = report(title, verdict, checks, notes, sha256, name, model, found)
    summary = printable("\n".join([title, *lines, *notes, verdict]))
    return Audit(verdict.startswith("PASSED"), pd.DataFrame(checks, dtype=object), summary, html)


def opened(model: Any, name: str) -> tuple[Any, str, list[Check]]:
    """The model, the SHA-256 of its content, and the check of its file if it has one."""
    if name in ("", "paper"):
        model = modelfile.opened(model)
        plain = isinstance(model, nn.Model)
        content = storage.to_dict(model) if plain else content_of(model)
        return model, storage.checksum(content), []
    document = modelfile.document(name, verify=False)  # an edited file is examined like any other
    sha256 = storage.checksum(document["model"])
    intact = sha256 == document["sha256"]
    detail = "it matches the content" if intact else "the file was edited or damaged after saving"
    return modelfile.model_in(document, name), sha256, [judged("File checksum", intact, detail)]


def headline(checks: list[Check]) -> str:
    made = [check for check in checks if check.result != NOT_CHECKED]
    failed = sum(check.result in BAD for check in made)
    verdict = f"FAILED: {failed} of {len(made)} checks" if failed else f"PASSED: {len(made)} checks"
    left: dict[str, list[str]] = {}
    for check in checks:
        if check.result == NOT_CHECKED:
            left.setdefault(check.detail, []).append(check.check)
    return " ".join(
        [f"{verdict}.", *(f"Not checked, as {why}: {'; '.join(left[why])}." for why in left)]
    )


def remarks(model: Any, table: Table | None, found: Findings) -> list[str]:
    notes = []
    if not isinstance(model, nn.Model) and model.record.synthetic:
        notes.append("SYNTHETIC: the model was trained on simulated data.")
    if getattr(model, "why_unchecked", ""):
        notes.append(f"Its designs are unchecked: {model.why_unchecked}.")
    if isinstance(model, nn.Model) and not found.proofs:
        notes.append("No direction was claimed, so none was proved: see --rising and --falling.")
    if table is None:
        return notes
    if found.is_training_data:
        notes.append(f"{table.source} is the training data.")
    else:
        notes.append(
            f"{table.source} is not known to be the training data, but may share its rows."
        )
    if is_synthetic(table):
        notes.append(f"{table.source} is synthetic, and so is every score on it.")
    return notes
