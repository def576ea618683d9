"""Read Excel workbooks, through the optional openpyxl."""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any
from xml.etree import ElementTree

from ..table import cells
from ..table.options import quoted
from .heading import TOP_ROWS, header_position
from .layout import Grid, extract, filled, require_size

MAX_UNPACKED_BYTES = 200_000_000
FORMAT_TEXT = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^]]*\]')  # what is not digits in a format
FORMAT_ENDING = re.compile(r'(?:[0#?]|General)((?:"[^"]*"|[\\_].|[ °])*)$')


def import_openpyxl() -> Any:
    try:
        import openpyxl
    except ImportError:
        raise ValueError("Excel files need openpyxl: pip install openpyxl, or use CSV.") from None
    return openpyxl


def read(data: bytes, source: str, sheet: str | None) -> tuple[Grid, dict[str, object]]:
    """The table on `sheet`, or on the one sheet that has one, and the `attrs` that describe it."""
    import_openpyxl()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            book = Workbook(data, source)
            title = book.choose(sheet)
            rows = list(book.rows(title))
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl, in many ways
        if isinstance(error, ValueError) and str(error).startswith(source):
            raise
        raise ValueError(f"{source} is not a readable xlsx file. Save it again as xlsx.") from error
    attrs = {"uncomputed": book.uncomputed, "format_units": sorted(book.format_units)}
    return extract(rows, book.place(title), may_shift=False), {"source": book.place(title), **attrs}


class Workbook:
    """The sheets of an xlsx file as text."""

    def __init__(self, data: bytes, source: str) -> None:
        self.data, self.source = data, source
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in self.archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"{source} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Use CSV.")
        self.index = ElementTree.fromstring(self.archive.read("xl/workbook.xml"))
        if "purl.oclc.org" in self.index.tag:
            raise ValueError(
                f"{source} is a Strict Open XML workbook, which cannot be read. In Excel's "
                'Save As, choose the type "Excel Workbook" or "CSV UTF-8".'
            )
        # Programs that write formulas without computing them save a 0, and ask for this.
        settings = self.index.iterfind("{*}calcPr")
        self.stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
        self.values = self._load(data_only=True)
        self.uncomputed = False
        self.format_units: set[str] = set()

    def place(self, title: str) -> str:
        return f"{self.source}, sheet {cells.shown(title)}"

    def choose(self, wanted: str | None) -> str:
        titles = [sheet.title for sheet in self.values.worksheets]
        if wanted is None:
            visible = [title for title in titles if self.values[title].sheet_state == "visible"]
            tops = {t: [row for _, row in islice(filled(self.rows(t)), TOP_ROWS)] for t in visible}
            used = [title for title in visible if tops[title]]
            titles = [title for title in used if _is_table(tops[title])] or used or visible[:1]
            found, cause = titles, "has several tables"
        else:
            found = [title for title in titles if title.casefold() == str(wanted).casefold()]
            cause = f"has no sheet {cells.shown(str(wanted))}"
        if len(found) != 1:
            choices = "".join(f"\n  --sheet {quoted(cells.printable(title))}" for title in titles)
            raise ValueError(f"{self.source} {cause}. Choose one of:{choices}")
        return found[0]

    def rows(self, title: str) -> Iterator[list[str]]:
        """A cell merged down over several rows, such as a mix's replicates, belongs to each."""
        xml = self._xml(title)
        merges: dict[int, list[tuple[int, int]]] = {}  # top row -> (column, bottom row)
        for merged in re.findall(rb'mergeCell ref="([A-Z0-9:]+)"', xml):
            left, top, _, bottom = import_openpyxl().utils.range_boundaries(merged.decode())
            merges.setdefault(top, []).append((left, bottom))
        has_formulas = re.search(rb"<(\w+:)?f[ >/]", xml)
        formulas = _cells(self._load(data_only=False)[title]) if has_formulas else ()
        carried: dict[int, tuple[int, list[str]]] = {}  # column -> (bottom row, [text])
        both = zip_longest(_cells(self.values[title]), formulas, fillvalue=())
        for number, (saved, typed) in enumerate(both, 1):
            texts = list(map(self._text, saved, typed or saved))
            for column, bottom in merges.get(number, ()):
                carried[column] = bottom, texts[column - 1 : column] or [""]
            for column, (bottom, text) in carried.items():
                if number <= bottom:
                    texts += [""] * (column - len(texts))
                    texts[column - 1 : column] = text
            while texts and not texts[-1]:
                texts.pop()
            require_size(self.place(title), number, len(texts))
            yield texts

    def _load(self, data_only: bool) -> Any:
        file = io.BytesIO(self.data)
        return import_openpyxl().load_workbook(file, read_only=True, data_only=data_only)

    def _xml(self, title: str) -> bytes:
        """openpyxl tells of merged cells only once it holds a whole workbook in memory."""
        (sheet,) = (s for s in self.index.iterfind("{*}sheets/*") if s.get("name") == title)
        (link,) = (value for key, value in sheet.items() if key.endswith("}id"))
        links = ElementTree.fromstring(self.archive.read("xl/_rels/workbook.xml.rels"))
        (target,) = (each.attrib["Target"] for each in links if each.get("Id") == link)
        return self.archive.read(posixpath.join("xl", target).lstrip("/"))

    def _text(self, cell: Any, typed: Any) -> str:
        """A cell as it is shown, but with every digit; its formula if it has no result."""
        value = cell.value
        if typed.data_type == "f" and (self.stale or value is None and cell.data_type == "n"):
            self.uncomputed = True
            return typed.value if isinstance(typed.value, str) else "={...}"  # an array formula
        if isinstance(value, datetime):
            return value.isoformat(" ").removesuffix(" 00:00:00")
        if type(value) not in (int, float) or cell.number_format in (None, "General"):
            return cells.text(value)
        style = cell.number_format.split(";")[0]
        digits = FORMAT_TEXT.sub("", style).strip()
        if "%" in digits:
            return f"{Decimal(repr(value)).scaleb(2):f}%"
        if re.fullmatch("00+", digits) and value == int(value):  # an identifier shown as 0124
            value = str(int(value)).zfill(len(digits))
        after = FORMAT_ENDING.search(style)
        ending = FORMAT_TEXT.sub(r"\1\2", after[1]).strip() if after else ""
        if re.fullmatch(cells.UNIT, ending) and ending not in ("", "%"):  # shown as 8.0 cm
            self.format_units.add(ending)
            return f"{cells.text(value)} {ending}"
        return cells.text(value)


def _cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    return sheet.iter_rows()


def _is_table(top: list[list[str]]) -> bool:
    """Unlike notes and lists, a table has two columns mostly of numbers, or one of nothing else."""
    mostly = 0
    for column in zip_longest(*top[header_position(top) + 1 :], fillvalue=""):
        found = [c.startswith("=") or cells.unit_of(c) is not None for c in column if cells.tidy(c)]
        if len(found) > 2 and all(found):
            return True
        mostly += 2 * sum(found) > len(found)
    return mostly > 1
