import io
import sys
import zipfile

import numpy as np
import pytest

from pavement.files import read_table, workbook, write_table
from pavement.table import Table

openpyxl = pytest.importorskip("openpyxl")

MIXES = [["Lab results"], [], ["mix_id", "binder", "rap", "fi"], [124, 0.052, 20, 0.999]]
NOT_STALE = {b' fullCalcOnLoad="1"': b""}  # as a spreadsheet program saves a workbook


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(book, edits=None, **options):
        book.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "lab.xlsx", "w") as new:
            for name in old.namelist():
                part = old.read(name)
                for before, after in (edits or {}).items():
                    part = part.replace(before, after)
                new.writestr(name, part)
        return read_table(tmp_path / "lab.xlsx", **options)

    return read


def test_cells_read_as_they_are_shown(read):
    book = book_of(data=MIXES)
    for cell, style in {"A4": "0000", "B4": "0.0%", "C4": '0"%"', "D4": '0.0,,"M"'}.items():
        book["data"][cell].number_format = style
    assert read(book).loc[4].tolist() == ["0124", "5.2%", "20", "0.999"]


@pytest.mark.parametrize("style", ['0.00 "cm"', r"0\ \c\m", 'General"cm";[Red]-0'])
def test_a_unit_in_the_cell_format_counts(style, read):
    book = book_of(data=[["Thickness", "flow", "rut_in"], [5.08, 3, 1]])
    for cell in book["data"][2]:
        cell.number_format = style
    table = Table(read(book))
    assert table.numbers("thickness_in") == 2 and table.numbers("flow") == 3
    assert Table(table, plain=True).numbers("thickness") == 5.08
    with pytest.raises(ValueError, match="'1 cm' is not a number in this column's unit"):
        table.numbers("rut_mm")


@pytest.mark.parametrize(
    "notes",
    [
        [["Read me first"]],
        [["Project", "I-55"], ["Year", 2024], ["By", "the lab"], ["Version", 2]],
        [["Recycling", "Property"], ["RAP", "AV"], ["RAS", "VMA"]],
    ],
)
def test_one_table_is_read_beside_notes(notes, read):
    frame = read(book_of(notes=notes, cubes=[["cement", "strength"], [300, 31]], empty=[]))
    assert frame.attrs["source"] == "lab.xlsx, sheet 'cubes'"


def test_of_several_tables_the_user_chooses(read):
    book = book_of(old=MIXES, **{"new (2)": [["x"], [1], [2], [3]]})
    with pytest.raises(
        ValueError, match='several tables.*\n  --sheet old\n  --sheet "new \\(2\\)"'
    ):
        read(book)
    with pytest.raises(ValueError, match="no sheet 'older'.*\n  --sheet old"):
        read(book, sheet="older")
    with pytest.raises(ValueError, match=r"lab.xlsx, sheet 'new \(2\)' has no column fi"):
        Table(read(book, sheet="NEW (2)")).numbers("fi")
    book["new (2)"].sheet_state = "hidden"
    assert len(read(book)) == 1


@pytest.mark.parametrize(
    "edits", [NOT_STALE, {b"</f><v />": b"</f><v>0</v>", b"<v></v>": b"<v>0</v>"}]
)
def test_an_uncomputed_formula_stops_only_what_reads_it(edits, read):
    table = Table(read(book_of(data=[["age_yr", "esal_total"], [5, "=A2*9000"]]), edits))
    assert table.numbers("age_yr") == 5
    for method in table.numbers, table.labels:
        with pytest.raises(ValueError, match="sheet 'data', row 2.*asks to be recalculated"):
            method("esal_total")


def test_a_computed_formula_is_read(read):
    edits = NOT_STALE | {b"<v />": b"<v>45000</v>", b"<v></v>": b"<v>45000</v>"}
    frame = read(book_of(data=[["age_yr", "esal_total"], [5, "=A2*9000"]]), edits)
    assert Table(frame).numbers("esal_total") == 45000


def test_cells_merged_over_replicates_belong_to_each(read):
    rows = [["mix_id", "binder", "fi"], ["A", 5.5, 8], [None, None, 9], ["B", None, 7]]
    book = book_of(notes=[["none"]], data=rows)
    book["data"].merge_cells("A2:A3")
    book["data"].merge_cells("B2:B3")
    assert read(book).to_numpy().tolist() == [["A", "5.5", "8"], ["A", "5.5", "9"], ["B", "", "7"]]


def test_a_remark_beside_a_late_row_is_a_column(read):
    frame = read(book_of(data=[["x", "y"], *[[1, 2]] * 50, [3, 4, None, "check"]]))
    assert Table(frame).names == ["x", "y", "column_3"]


def test_workbooks_that_cannot_be_read(read, monkeypatch):
    book = book_of(data=MIXES)
    strict = {
        b"schemas.openxmlformats.org/spreadsheetml/2006": b"purl.oclc.org/ooxml/spreadsheetml"
    }
    with pytest.raises(ValueError, match='Strict Open XML.*"Excel Workbook"'):
        read(book, strict)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over 1,000 bytes"):
        read(book)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ValueError, match="pip install openpyxl"):
        read(book)


def written(table, folder):
    write_table(table, folder / "out.xlsx")
    sheet = openpyxl.load_workbook(folder / "out.xlsx", data_only=True).active
    return list(sheet.iter_cols(values_only=True))


def test_written_text_stays_text_and_numbers_stay_exact(tmp_path):
    table = {"=a": ["=1+1", "0124", "-22", "\x01"], "b": np.array([0.1 + 0.2, np.nan, 1e-5, 2])}
    assert written(table, tmp_path) == [
        ("=a", "=1+1", "0124", -22, "\ufffd"),
        ("b", 0.1 + 0.2, None, 1e-5, 2),
    ]


def test_a_cell_is_written_as_a_number_only_if_that_loses_nothing(tmp_path):
    table = {"Route": ["1", "2"], "code": ["1.10", "1.1"], "id": ["12E3", "5"]}
    table |= {"rut_mm": ["6.50", "2e1"], "km": ["12.345", "6.0"]}
    cells = [column[1:] for column in written(table, tmp_path)]
    assert cells == [("1", "2"), ("1.10", "1.1"), ("12E3", "5"), (6.5, 20), (12.345, 6)]
    european = {"age_yr": ["6,5"], "esal_total": ["218.056"]}
    assert written(european, tmp_path) == [("age_yr", "6,5"), ("esal_total", "218.056")]
