"""The one writer of table files. Text stays text in a spreadsheet, and numbers keep every digit."""

import codecs
import csv
import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from nn.storage import replacing

from ..table import cells, marks
from ..table.columns import canonical, quantity
from ..table.frames import as_array, has_named_index
from ..table.vocabulary import LABELS, OTHER
from .workbook import import_openpyxl

BLOCK_ROWS = 10_000
EXCEL_ROWS = 1_048_576
EXCEL_CHARACTERS = 32_767
# Not 0124, and not a whole number longer than the 15 digits that Excel keeps.
EXCEL_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
STRAY_BYTE = re.compile("[\udc80-\udcff]")


def write_table(table: Any, path: str | os.PathLike[str]) -> None:
    """Write a DataFrame or dict as CSV, or TSV or xlsx by suffix; "-" is standard output.

    An earlier file is replaced only once the new one is whole.
    """
    if has_named_index(table):
        table = table.reset_index(allow_duplicates=True)
    headers = [str(header) for header in table]
    columns = [as_array(column) for _, column in table.items()]
    if len({column.shape for column in columns}) > 1:
        raise ValueError("The columns to write are not of one length.")
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods"):
        raise ValueError(f"Cannot write {suffix} files. End the name in .csv, .tsv or .xlsx.")
    sys.stdout.flush()  # what was printed comes first
    with nullcontext(sys.stdout.buffer) if str(path) == "-" else replacing(path) as file:
        if suffix == ".xlsx":
            _write_workbook(headers, columns, file)
        else:
            _write_text(headers, columns, file, suffix)
        file.flush()


def _write_text(
    headers: list[str], columns: list[NDArray[Any]], file: BinaryIO, suffix: str
) -> None:
    safe: list[Any] = []  # arrays of numbers, and lists of text
    characters: set[str] = set()
    for column in (np.array(headers, dtype=object), *columns):
        typed = cells.texts(column) if column.dtype == object else []
        own = set("".join(typed))
        if not own.isdisjoint("=+-@"):
            escaped = {cell: f"'{cell}" for cell in set(typed) if _would_run(cell)}
            typed = list(map(escaped.get, typed, typed))
        safe.append(typed or column)
        characters |= own
    # Excel takes a file for the Windows code page unless it is marked, which stray bytes are in.
    used = "".join(characters)
    if suffix and not used.isascii() and not STRAY_BYTE.search(used):
        file.write(codecs.BOM_UTF8)
    # A spreadsheet may split on any separator, but `csv` quotes only for the one in use.
    separator, others = ("\t", ",;\r") if suffix == ".tsv" else (",", "\t;\r")
    quoting: Any = csv.QUOTE_MINIMAL if characters.isdisjoint(others) else csv.QUOTE_NONNUMERIC

    def write(rows: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
        file.write(text.getvalue().encode("utf-8", "surrogateescape"))

    write([safe.pop(0)])
    for start in range(0, len(safe[0]) if safe else 0, BLOCK_ROWS):
        write(zip(*(_values(column[start : start + BLOCK_ROWS]) for column in safe), strict=True))


def _values(column: NDArray[Any] | list[str]) -> Any:
    """Text as it is, and numbers as Python's own, with a blank for NaN."""
    if isinstance(column, list):
        return column
    return np.where(np.isnan(column), "", column.astype(object)).tolist()


def _would_run(cell: str) -> bool:
    """Whether a spreadsheet would take the cell for a formula. -5 and a lone dash are safe."""
    starts = cell.lstrip().startswith(("=", "+", "-", "@"))
    return starts and not cells.is_number(cell) and bool(cells.tidy(cell))


def _write_workbook(headers: list[str], columns: list[NDArray[Any]], file: BinaryIO) -> None:
    openpyxl = import_openpyxl()
    typed = [cells.texts(column) for column in columns]
    if any(len(c) >= EXCEL_ROWS or max(map(len, c), default=0) > EXCEL_CHARACTERS for c in typed):
        raise ValueError("The table has more rows or a longer cell than Excel holds. Write CSV.")
    has_commas = "," in marks.shown_by(list(set().union(*typed)))
    as_text = [
        canonical(header) in LABELS
        or (column.dtype == object and _would_change(texts, canonical(header), has_commas))
        for header, column, texts in zip(headers, columns, typed, strict=True)
    ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")

    def cell(text: str, is_text: bool) -> Any:
        made = openpyxl.cell.WriteOnlyCell(sheet, NOT_XML.sub("\ufffd", text))
        # Typing the text keeps all 17 digits of a number, and keeps "=..." from being a formula.
        made.data_type = "s" if is_text or not EXCEL_NUMBER.fullmatch(text) else "n"
        return made if text else None

    sheet.append([cell(header, True) for header in headers])
    for row in zip(*typed, strict=True):
        sheet.append(list(map(cell, row, as_text)))
    book.save(file)


def _would_change(typed: list[str], name: str, has_commas: bool) -> bool:
    """Whether storing a column's cells as numbers might lose something: 1.10, 12E3, 218.056."""
    if has_commas and marks.in_doubt(typed):
        return True
    numbers = filter(EXCEL_NUMBER.fullmatch, set(typed) if quantity(name) is OTHER else ())
    return any(cells.text(float(cell)) != cell.removesuffix(".0") for cell in numbers)
