"""Excel workbooks, through the optional openpyxl."""

import io
import re
import warnings
import zipfile
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from numpy.typing import NDArray

from ..table import cells
from ..table.columns import IDENTIFIERS, canonical
from .layout import TOP_ROWS, Row, filled, known_headers, require_size

MAX_UNPACKED_BYTES = 200_000_000
EXCEL_ROWS = 1_048_576
EXCEL_CHARACTERS = 32_767


def _openpyxl() -> Any:
    try:
        import openpyxl
    except ImportError:
        raise ValueError("Excel files need openpyxl: pip install openpyxl, or use CSV.") from None
    return openpyxl


def rows(data: bytes, source: str) -> list[Row]:
    """The numbered rows, as text, of the one sheet that holds a table."""
    openpyxl = _openpyxl()

    def load(values: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"{source} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Use CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            sheet = _table_sheet(load(values=True), source)
            valueless: list[tuple[int, int]] = []
            texts = list(_texts(sheet, source, valueless))
            _fill_merged(texts, sheet)
            found = list(filled(texts))
            if valueless:
                _require_values(load(values=False)[sheet.title], set(valueless), source)
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl, in many ways
        if isinstance(error, ValueError) and str(error).startswith(source):
            raise
        raise ValueError(f"{source} is not a readable xlsx file. Save it again as xlsx.") from error
    return found


def _table_sheet(book: Any, source: str) -> Any:
    tops = {
        sheet: [row for _, row in islice(filled(_texts(sheet, source, [])), TOP_ROWS)]
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    used = [sheet for sheet, top in tops.items() if top]
    tables = [sheet for sheet in used if max(map(known_headers, tops[sheet])) > 1] or used
    if len(tables) > 1:
        titles = ", ".join(cells.shown(sheet.title) for sheet in tables[:10])
        raise ValueError(f"{source} has several tables ({titles}). Save one sheet on its own.")
    return tables[0] if tables else book.worksheets[0]


def _texts(sheet: Any, source: str, valueless: list[tuple[int, int]]) -> Any:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, row in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell) for cell in row]
        while texts and not texts[-1]:
            texts.pop()
        require_size(source, number, len(texts))
        valueless += [
            (cell.row, cell.column)
            for cell in row
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
        ]
        yield texts


def _fill_merged(texts: list[list[str]], sheet: Any) -> None:
    """A cell merged down over several rows, such as a mix's replicates, belongs to each."""
    with sheet._get_source() as xml:  # a read-only sheet has no other way to its merges
        ranges = re.findall(rb'mergeCell ref="([A-Z0-9:]+)"', xml.read())
    for merged in ranges:
        left, top, _, bottom = _openpyxl().utils.range_boundaries(merged.decode())
        for row in texts[top:bottom]:
            if value := texts[top - 1][left - 1 : left]:
                row += [""] * (left - len(row))
                row[left - 1 : left] = value


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) in (int, float):
        style = re.sub(r'"[^"]*"|[\\_*].', "", cell.number_format or "")  # a quoted % is only text
        if "%" in style:
            return f"{Decimal(repr(value)).scaleb(2):f}%"
        if re.fullmatch("00+", style) and value == int(value):  # an identifier shown as 0124
            return str(int(value)).zfill(len(style))
    return cells.text(value)


def _require_values(formulas: Any, valueless: set[tuple[int, int]], source: str) -> None:
    formulas.reset_dimensions()
    for row in formulas.iter_rows():
        for cell in row:
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise ValueError(
                    f"{source}, row {cell.row}, column {cell.column_letter}: the formula has no "
                    "saved result. Open the file in a spreadsheet program and save it again."
                )


def write(headers: list[str], columns: list[NDArray[Any]], path: Any) -> None:
    """Write one sheet in which numbers are numbers and everything else is text."""
    openpyxl = _openpyxl()
    typed = [cells.texts(column) for column in columns]
    if any(len(c) >= EXCEL_ROWS or max(map(len, c), default=0) > EXCEL_CHARACTERS for c in typed):
        raise ValueError("The table has more rows or a longer cell than Excel holds. Write CSV.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("results")
    # Not 0124, and not a whole number longer than the 15 digits that Excel keeps.
    number = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
    not_xml = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

    def cell(text: str, is_text: bool) -> Any:
        made = openpyxl.cell.WriteOnlyCell(sheet, not_xml.sub("\ufffd", text))
        # Typing the text keeps all 17 digits of a number, and keeps "=..." from being a formula.
        made.data_type = "s" if is_text or not number.fullmatch(text) else "n"
        return made if text else None

    identifiers = [canonical(header) in IDENTIFIERS for header in headers]
    sheet.append([cell(header, True) for header in headers])
    for row in zip(*typed, strict=True):
        sheet.append(list(map(cell, row, identifiers)))
    book.save(path)
