import csv
import hashlib
import io
import random
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pavement import files
from pavement.files import delimited, layout, read_table, workbook, write_table
from pavement.table import Table

CLEAN = "site,thickness_in,temperature_c,esal_annual\n0124,6.5,-1.25,218056\n1.10,7,22,3011\n"
VALUES = {"thickness_in": [6.5, 7], "temperature_c": [-1.25, 22], "esal_annual": [218056, 3011]}
EUROPEAN = "site;thickness_in;temperature_c;esal_annual\n0124;6,5;-1,25;218.056\n1.10;7;22;3.011\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "roads.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return read


def assert_clean(frame):
    table = Table(frame)
    assert table.names == ["site", *VALUES]
    assert table.labels("site").tolist() == ["0124", "1.10"]
    assert {name: table.numbers(name).tolist() for name in VALUES} == VALUES


FORMS = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "decimal commas with tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": CLEAN.replace("6.5,-1.25", '"6,5","-1,25"'),
    "semicolons with points": CLEAN.replace(",", ";").replace("218056", "218,056"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\r\n" + EUROPEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Windows degrees": CLEAN.replace("temperature_c", "Temperature (°C)").encode("cp1252"),
    "titles": "Survey; 2020,,,\nSite:,Texas\n\n" + CLEAN,
    "titles with commas": "Roads, 2020\nAustin, Texas\nby A, B\nv1, draft\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n, ,,\n,-,-,-\n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("6\n", "6,,\n"),
    "case and spaces": CLEAN.upper().replace(",", " , "),
    "row of units": CLEAN.replace("_in,", ",").replace("annual\n", "annual\n-,(in),°C,\n"),
    "thousands": CLEAN.replace("218056", ' "218,056"'),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_and_writes_like_the_clean_file(form, read, tmp_path):
    frame = read(FORMS[form])
    assert_clean(frame)
    write_table(frame, tmp_path / "out.csv")
    assert_clean(read_table(tmp_path / "out.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "roads.csv is empty"),
        ("site,rut_mm\n", "no rows"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04 cut short", "xlsx"),
        (CLEAN.replace("218056", "218,056"), "row 2 has 5 cells but the header has 4"),
        ("esal_annual,age_yr,remark\n218,056,5,\n", "row 2 has 4 cells.*'218,056'"),
        (CLEAN.replace("7,22", "22"), "row 3 has 3 cells"),
        ("age_yr,rut_mm,x\n1,2,3\n" + CLEAN, "row 2 holds data above the header in row 3"),
        ("id," + CLEAN, "row 2 has 4 cells but the header has 5"),
        (CLEAN + "Total,13.5,,221067\n", "row 4 is a total"),
        (CLEAN.replace("1.10", '"1.10'), "row 3: a quote"),
        ("age_yr;esal_total\n5;218,056\n", "row 2, column 'esal_total': '218,056'"),
        ("age_yr\tgmm\n5\t2.490\n", "row 2, column 'gmm': '2.490'"),
        ("age_yr;esal_total\n5,5;218,056\n", "thousands or decimals"),
        ("a;b;gmm\n1,5;1.5;2,490\n", "thousands or decimals"),
    ],
)
def test_fault_is_named(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_rows_are_numbered_as_in_the_file(read):
    content = "Title\n\n" + CLEAN.replace("\n1.10,7", "\n\n1.10,seven")
    frame = read(content)
    assert frame.attrs["sha256"] == hashlib.sha256(content.encode()).hexdigest()
    with pytest.raises(ValueError, match=r"roads\.csv, row 6, column 'thickness_in': 'seven'"):
        Table(frame).numbers("thickness_in")


def test_tables_outside_the_vocabulary(read):
    spec = read("Spec:;draft\ncolumn;min;max\nbinder;4,5;\nNo. 200;2,125;6\n")
    assert spec.to_numpy().tolist() == [["binder", "4.5", ""], ["No. 200", "2.125", "6"]]
    assert read("a,b,remark\n1,2\n3,4,x;y\n")["remark"].tolist() == ["", "x;y"]
    retained = Table(read(",,% retained,\nmix_id,binder,No. 4,No. 8\nA,5,30,20\n"))
    assert retained.names[2:] == ["retained_no_4", "retained_no_8"]


@pytest.mark.parametrize(
    ("module", "limit"),
    [(files, "MAX_BYTES"), (layout, "MAX_ROWS"), (layout, "MAX_COLUMNS"), (layout, "MAX_CELLS")],
)
def test_limits(module, limit, read, monkeypatch):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(ValueError, match="than 1 "):
        read(CLEAN)


def test_missing_file(tmp_path):
    with pytest.raises(ValueError, match=r"Cannot read .*absent\.csv"):
        read_table(tmp_path / "absent.csv")


def test_pipes_pass_other_bytes_through(monkeypatch, capsysbinary):
    content = b"r\xe9gion,rut_mm\nQu\xe9bec,5\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = Table(read_table("-"))
    write_table(table.extended({"note": table.labels(table.names[0])}), "-")
    assert capsysbinary.readouterr().out == b"r\xe9gion,rut_mm,note\nQu\xe9bec,5,Qu\xe9bec\n"


def test_written_text_stays_text_and_numbers_stay_exact(tmp_path):
    typed = ["=1+1", "@A1", "-2+3", " +A1", "-22", "-1.5e-3", "-", 'a "b",\nc']
    values = np.array([0.1 + 0.2, np.nan, 1e-300, 2, 3, 4, 5, 6])
    write_table({"=x": typed, "y": values}, tmp_path / "out.tsv")
    with open(tmp_path / "out.tsv", newline="") as file:
        text, numbers = zip(*csv.reader(file, delimiter="\t"), strict=True)
    assert text == ("'=x", *(f"'{cell}" for cell in typed[:4]), *typed[4:])
    assert numbers[:4] == ("y", "0.30000000000000004", "", "1e-300")


def test_interrupted_write_keeps_the_earlier_file(tmp_path, monkeypatch):
    def interrupted(*_):
        yield "x\n"
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(delimited, "lines", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_table({"x": [1]}, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_large_table_round_trip(tmp_path):
    values = np.random.default_rng(0).normal(size=(20_001, 3))
    write_table(pd.DataFrame(values, columns=list("abc")), tmp_path / "out.csv")
    table = Table(read_table(tmp_path / "out.csv"))
    assert_array_equal(np.column_stack([table.numbers(name) for name in "abc"]), values)


@pytest.fixture
def book():
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in [["Lab results"], [], ["mix_id", "binder", "rap", "fi"], [124, 0.052, 20, 0.999]]:
        sheet.append(row)
    for cell, style in {"A4": "0000", "B4": "0.0%", "C4": '0"%"'}.items():
        sheet[cell].number_format = style
    return book


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_workbook_reads_as_it_is_shown(book, read):
    frame = read(saved(book))
    assert frame.loc[4].tolist() == ["0124", "5.2%", "20", "0.999"]


def test_workbook_faults(book, read, monkeypatch):
    book["data"]["D4"] = "=1+1"
    with pytest.raises(ValueError, match="row 4, column D: the formula has no saved result"):
        read(saved(book))
    book.copy_worksheet(book["data"])
    with pytest.raises(ValueError, match=r"several tables \('data', 'data Copy'\)"):
        read(saved(book))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over 1,000 bytes"):
        read(saved(book))


def test_workbook_needs_openpyxl(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ValueError, match="pip install openpyxl"):
        read(b"PK\x03\x04")


def test_written_workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    table = {"=a": ["=1+1", "0124", "-22", "\x01"], "b": np.array([0.1 + 0.2, np.nan, 1e-5, 2])}
    write_table(table, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active
    assert list(sheet.values) == [
        ("=a", "b"), ("=1+1", 0.1 + 0.2), ("0124", None), (-22, 1e-5), ("\ufffd", 2),
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["ltpp_rut", "ltpp_texas", "ltpp_mixes", "marshall_mixes"])
def test_real_files(name, shared_data):
    with open(shared_data / f"{name}.csv", newline="") as file:
        headers, *rows = csv.reader(file)
    table = Table(read_table(shared_data / f"{name}.csv"))
    assert table.names == headers
    for header, typed in zip(headers, zip(*rows, strict=True), strict=True):
        if table.is_numeric(header):
            expected = [float(cell or "nan") for cell in typed]
            assert_array_equal(table.numbers(header), expected)
            assert np.allclose(table.measurements(header), expected, atol=0.5, equal_nan=True)
        else:
            assert tuple(table.labels(header)) == typed


def test_any_local_style_is_read_right_or_refused(read):
    rng, accepted = random.Random(0), 0
    for _ in range(300):
        truth = [
            [round(rng.uniform(1, 20), rng.randint(0, 4)), rng.randint(1, 10 ** rng.randint(2, 7))]
            for _ in range(rng.randint(1, 4))
        ]
        separator = rng.choice(",;\t")
        point = rng.choice("." if separator == "," else ".,")
        marks = str.maketrans({".": point, ",": rng.choice(["", "\xa0", ",."[point == ","]])})
        text = io.StringIO("Title\n" * rng.randint(0, 2))
        text.seek(0, io.SEEK_END)
        writer = csv.writer(text, delimiter=separator, quoting=rng.randint(0, 1))
        writer.writerow(["Age (yr)", "ESAL total"])
        writer.writerows([f"{value:,}".translate(marks) for value in row] for row in truth)
        try:
            table = Table(read(text.getvalue()))
            found = np.column_stack([table.numbers("age_yr"), table.numbers("esal_total")])
        except ValueError as error:
            assert "thousands or decimals" in str(error)
            continue
        assert found.tolist() == truth, text.getvalue()
        accepted += 1
    assert accepted > 270


def test_mangled_files_raise_only_value_errors_and_shift_nothing(read):
    rng, accepted = random.Random(1), 0
    pieces = [
        b"",
        b",",
        b";",
        b"\t",
        b'"',
        b"\n",
        b"\r",
        b"\xff",
        b"\0",
        b"e9999",
        b"(",
        b" ",
        b".",
    ]
    for _ in range(1000):
        data = bytearray(rng.choice([CLEAN, EUROPEAN]).encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randint(0, 2)] = rng.choice(pieces)
        try:
            table = Table(read(bytes(data)))
            found = np.array([table.numbers(name) for name in VALUES])
        except ValueError:
            continue
        accepted += 1
        # One slip may change the cell that it is in, but no other.
        wrong = [set(column[~np.isnan(column)]) - set(VALUES[name]) for name, column in
                 zip(VALUES, found, strict=True)]  # fmt: skip
        assert sum(map(len, wrong)) <= 1, data
    assert accepted > 100


def test_cells_merged_over_replicates_belong_to_each(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in ["mix_id", "binder", "fi"], ["A", 5.5, 8], [None, None, 9], ["B", None, 7]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "lab.xlsx")
    cells = read_table(tmp_path / "lab.xlsx").to_numpy().tolist()
    assert cells == [["A", "5.5", "8"], ["A", "5.5", "9"], ["B", "", "7"]]


def test_a_named_index_is_written(tmp_path):
    write_table(pd.DataFrame({"a": [1]}, pd.Index(["A1"], name="section")), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "section,a\nA1,1\n"
