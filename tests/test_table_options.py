"""`--column` and `--sheet`, and the refusals that show them."""

import re
import shlex
from pathlib import Path

import pytest

from pavement.cli import common, paths
from pavement.files import read_table
from pavement.table import Table


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = common.Parser()
    common.add_model_and_input(parser)

    def read(content, *words, plain=False):
        Path("roads.csv").write_text(content, encoding="utf-8")
        given = ["roads.csv"] if content else []
        return common.read_input(parser.parse_command(["ltpp", *given, *words]), plain)

    return read


@pytest.mark.parametrize(
    ("content", "name", "readings"),
    [
        ("x,Thickness\n1,5.08\n", "thickness_in", [5.08, 2]),
        ("x,Total ESALs\n1,2.4\n", "esal_total", [2.4, 2400, 2.4e6]),
        ("x,Thikness (mm)\n1,25.4\n", "thickness_in", [1]),
        ("No. 4,Opt. AC (%)\n50,5.5\n", "binder", [5.5]),
        ("rut_mm,Rut (in)\n5,1\n", "rut_mm", [5, 25.4]),
        ("rut_mm,rut_mm\n5,6\n", "rut_mm", [5, 6]),
        ("Air voids (AV),VTM\n4,7\n", "air_voids", [4, 7]),
        ('x,"Rut ($1 ""bar""!)"\n1,0.5\n', "rut_mm", [0.5, 12.7]),
        ('x,"Rut\ndepth"\n1,0.5\n', "rut_mm", [0.5, 12.7]),
        ("x,ras\n1,0.2\n", "ras", [0.2]),
    ],
)
def test_each_option_that_a_refusal_shows_settles_it(content, name, readings, read):
    with pytest.raises(ValueError) as refusal:
        read(content).numbers(name)
    options = re.findall(r"^  (--column .*)$", str(refusal.value), re.M)
    assert not any(re.search(r"[$`!\\']", option) for option in options)  # special in some shell
    tables = [read(content, *shlex.split(option)) for option in options]
    assert [table.numbers(name)[0] for table in tables if name in table] == readings


def test_a_doubted_sieve_is_settled_either_way(read):
    content = "Sieve 4,P200\n50,5\n"
    with pytest.raises(ValueError, match='"passing_4.75=Sieve 4"\n  --column "passing_4=Sieve 4"'):
        read(content).numbers("passing_4")
    for name in "passing_4.75", "passing_4":
        assert read(content, "--column", f"{name}=Sieve 4").numbers(name) == 50


def test_a_told_column_outranks_others_and_keeps_its_header(read):
    table = read("rut_mm,year\n5,0.5\n", "--column", "rut_in=Year")
    assert table.numbers("rut_mm") == 12.7 and table.header("rut_mm") == "year"
    result = table.extended({"year": [0]})
    assert list(result) == ["rut_mm", "input_year", "year"]
    assert Table(result).numbers("rut_mm") == 12.7


def test_options_apply_to_plain_tables_and_typed_rows(read):
    assert read("A,B\n1,2\n", "--column", "Age (days)=B", plain=True).names == ["a", "age_days"]
    assert read("", "t=25.4", "--column", "thickness_mm=t").numbers("thickness_in") == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\n1,2\n", "--column x=c", "no header 'c'.\nIts columns are: 'a', 'b'"),
        ("a,a\n1,2\n", "--column x=a", "several headers 'a'.*\n  --column x=column_1"),
        ("a,b\n1,2\n", "--column x=a --column y=a", "both x and y"),
        ("a,b\n1,2\n", "--column x=a --column x=b", "'x' is given twice"),
        ("a,b\n1,2\n", "--column x", "Expected name=value"),
        ("a,b\n1,2\n", "--sheet one", "not a workbook"),
        ("", "a=1 --sheet one", "no sheets"),
        ("", "a=1 --column x=b", "no header 'b'"),
    ],
)
def test_no_option_is_ignored(content, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, *options.split())


def test_a_slice_keeps_what_it_was_told(tmp_path):
    (tmp_path / "t.csv").write_text("Thickness,x\n2.54,1\n5.08,2\n")
    frame = read_table(tmp_path / "t.csv", columns={"thickness_cm": "Thickness"})
    assert list(frame) == ["Thickness", "x"]
    assert Table(frame[1:]).numbers("thickness_in") == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"stockpiles": "a.csv", "output": "a.csv"}, "already in use"),
        ({"input": ["a.csv"], "summary": "a.csv"}, "already in use"),
        ({"output": "a.csv", "summary": "a.csv"}, "already in use"),
        ({"output": "-", "summary": "-"}, "only one output"),
        ({"output": "-", "writes_model": True}, "needs a file name"),
    ],
)
def test_outputs_replace_nothing_in_use(given, message):
    with pytest.raises(ValueError, match=message):
        paths.check_outputs(common.Arguments(**given))
