import csv
import hashlib
import io
import random
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pavement.files import layout, read_table, reading, write_table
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
    "units above": "Units:,cm,°C,\n"
    + CLEAN.replace("_in,", ",").replace("6.5", "16.51").replace(",7,", ",17.78,"),
    "group names above": ",Structure,Climate,Traffic\n" + CLEAN,
    "footnotes": CLEAN + "\n* from cores\nSource: a survey, 2024\nchecked\n",
    "padded footnotes": CLEAN + ",,,\nMeasured with a straightedge,,,\n",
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
        (CLEAN + "Average,6.75,10,110533\n", "row 4 is an average"),
        (CLEAN + "\nC,4,22\n", "row 5 has 3 cells"),
    ],
)
def test_fault_is_named(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(content)


def numbers(frame, *names, plain=False):
    table = Table(frame, plain=plain)
    table.require(*names)
    return [table.numbers(name).tolist() for name in names]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x;y\n2,490;1,5\n", [2.49]),
        ("x;y\n2.490;1,5\n", [2490]),
        ("x\ty\n2.490\t1.5\n", [2.49]),
        ('x,y,unused\n2.490,1,"1,5"\n', [2.49]),
        ("x;y;unused\n2,490;1,5;1.5\n", [2.49]),
        ("x;y\n1 436.185;2\n", [1436.185]),
        ("x;y;unused\n2,490;1;1,5\n", None),
        ("x\ty\n2.490\t5\n", None),
        ("x;y\n2,490;1,5\n1;1.5\n", None),
        ('x,y\n2.490,"1,5"\n', None),
    ],
)
def test_only_columns_in_use_settle_the_decimal_mark(content, expected, read):
    frame = read(content)
    if expected:
        assert numbers(frame, "x", "y")[0] == expected
    else:
        with pytest.raises(ValueError, match="row 2, column 'x'.*thousands or decimals"):
            numbers(frame, "x", "y")


def test_three_decimals_on_traffic_are_doubted(read):
    with pytest.raises(ValueError, match="'218,056' may hold thousands or decimals"):
        numbers(read("age_yr;esal_total\n5,5;218,056\n"), "age_yr", "esal_total")
    in_millions = read("age_yr;esal_total_millions\n5,5;2,125\n")
    assert numbers(in_millions, "age_yr", "esal_total") == [[5.5], [2125000]]


def test_every_cell_is_written_back_as_typed(read, tmp_path):
    content = 'lanes,km,thickness_in,odd\n"1,2",12.345,6.125,1.218.056\n'
    table = Table(read(content))
    write_table(table.extended({"y": table.numbers("thickness_in")}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[
        1
    ] == '"1,2",12.345,6.125,1.218.056,6.125'


LAB = "Batch,Cement,Strength\nA,300,31.5\nB,350,40\n"


@pytest.mark.parametrize(
    "content",
    [
        "Cube tests\n\n" + LAB,
        "Cube tests, Austin, Texas, second series\n" + LAB,
        "State:,Texas,County:,Travis\nYear:,2024\nCubes,2\n" + LAB,
        ",Mix,Result\n" + LAB,
        ",kg/m3,MPa\n" + LAB,
        LAB.replace("\nA", "\n-,kg/m³,N/mm2\nA"),
        LAB.replace("\nA", "\n,(sacks),(blows)\nA"),
        LAB + "Note: cured in water, at room temperature, by the book, as usual\n",
        "Cubes, 1\nLab, A, B\nby, C, D\n" + LAB.replace(",", ";").replace(".", ","),
    ],
)
def test_a_header_is_found_with_no_vocabulary(content, read):
    table = Table(read(content), plain=True)
    assert [name.split("_")[0] for name in table.names] == ["batch", "cement", "strength"]
    assert [table.numbers(name).tolist() for name in table.names[1:]] == [[300, 350], [31.5, 40]]


def test_sieve_sizes_make_a_header(read):
    frame = read("Date:,2024-01-02,By:,the lab\nID,Pb,19,9.5,4.75\nA,5.5,100,80,50\n")
    assert numbers(frame, "binder", "passing_4.75") == [[5.5], [50]]


def test_rows_that_only_look_like_footnotes_or_averages_are_kept(read):
    assert len(read(CLEAN + "Main Street North,,,\n")) == len(read(CLEAN + "\nC,,,\n")) == 3
    assert len(read(CLEAN + "*C,4,,\n")) == 3
    assert len(read("rating,x\nAverage,1\nGood,2\nAverage,3\n")) == 3


def test_a_header_in_two_rows(read):
    frame = read("Road,Thickness,,Age\n,asphalt (in),base (in),(months)\nA,6,10,18\n")
    assert numbers(frame, "thickness_in", "age_yr") == [[6], [1.5]]


def test_only_the_whole_table_has_the_files_checksum(read):
    frame = read(CLEAN)
    assert Table(frame.copy()).sha256 == hashlib.sha256(CLEAN.encode()).hexdigest()
    edited = frame.copy()
    edited.iloc[0, 1] = "6.6"
    renamed = frame.rename(columns={"thickness_in": "thickness_cm"})
    for other in frame[:1], frame[::-1], frame[["site"]], frame.assign(x=1), edited, renamed:
        assert Table(other).sha256 == ""


def test_rows_are_numbered_as_in_the_file(read):
    content = "Title\n\n" + CLEAN.replace("\n1.10,7", "\n\n1.10,seven")
    frame = read(content)
    assert frame.attrs["sha256"] == hashlib.sha256(content.encode()).hexdigest()
    with pytest.raises(ValueError, match=r"roads\.csv, row 6, column 'thickness_in': 'seven'"):
        Table(frame).numbers("thickness_in")


def test_tables_outside_the_vocabulary(read):
    spec = read("Spec:;draft\ncolumn;min;max\nbinder;4,5;\nNo. 200;2,125;6\n")
    assert spec.to_numpy().tolist() == [["binder", "4,5", ""], ["No. 200", "2,125", "6"]]
    assert read("a,b,remark\n1,2\n3,4,x;y\n")["remark"].tolist() == ["", "x;y"]
    retained = Table(read(",,% retained,\nmix_id,binder,No. 4,No. 8\nA,5,30,20\n"))
    assert retained.names[2:] == ["retained_no_4", "retained_no_8"]


@pytest.mark.parametrize(
    ("module", "limit"),
    [(reading, "MAX_BYTES"), (layout, "MAX_ROWS"), (layout, "MAX_COLUMNS"), (layout, "MAX_CELLS")],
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


def test_a_cell_holding_any_separator_is_quoted(tmp_path):
    write_table({"x": ["a;=1+1", "b\rc"]}, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b'"x"\n"a;=1+1"\n"b\rc"\n'


def test_only_utf8_files_that_need_it_are_marked_for_excel(tmp_path, capsysbinary):
    written = {"Québec": b"\xef\xbb\xbfx\nQu\xc3\xa9bec\n", "a": b"x\na\n", "\udce9": b"x\n\xe9\n"}
    for text, expected in written.items():
        write_table({"x": [text]}, tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes() == expected
    write_table({"x": ["é"]}, "-")
    assert capsysbinary.readouterr().out == "x\né\n".encode()


def test_interrupted_write_keeps_the_earlier_file(tmp_path):
    class Interrupting:
        def __str__(self):
            raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table({"x": [Interrupting()]}, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_small_file_takes_little_memory(read):
    tracemalloc.start()
    read(CLEAN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_large_table_round_trip(tmp_path):
    values = np.random.default_rng(0).normal(size=(20_001, 3))
    write_table(pd.DataFrame(values, columns=list("abc")), tmp_path / "out.csv")
    table = Table(read_table(tmp_path / "out.csv"))
    assert_array_equal(np.column_stack([table.numbers(name) for name in "abc"]), values)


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
            found = np.column_stack(numbers(read(text.getvalue()), "age_yr", "esal_total"))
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


def test_a_named_index_is_written(tmp_path):
    write_table(pd.DataFrame({"a": [1]}, pd.Index(["A1"], name="section")), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "section,a\nA1,1\n"
