import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavement.table import Table

NAN = np.nan


def test_numbers_as_people_type_them():
    typed = {
        "0.999": float("0.999"), " 5 ": 5, "\xa05\u202f": 5, "−22": -22, "5.2%": 5.2, "5.2 %": 5.2,
        "218,056": 218056, "1,218,056.5": 1218056.5, "2,18,056": 218056, "218\xa0056": 218056,
        "218'056": 218056, "2E+06": 2e6, "": NAN, "NA": NAN, "n/a": NAN, "-": NAN, "#N/A": NAN,
    }  # fmt: skip
    assert_array_equal(Table({"x": list(typed)}).numbers("x"), list(typed.values()))
    assert Table({"x": ["6,5", "0,075", "1.234,5"]}).numbers("x").tolist() == [6.5, 0.075, 1234.5]


@pytest.mark.parametrize(
    "cell", ["six", "inf", "-Infinity", "1e999", "1_2", "5 6", "<5", "5-6", "#DIV/0!", "5%", "5 in"]
)
def test_unreadable_cell_is_named(cell):
    with pytest.raises(ValueError) as error:
        Table({"Thickness (mm)": ["150", cell]}, "roads.csv").numbers("thickness_in")
    assert f"roads.csv, row 2, column 'Thickness (mm)': '{cell}'" in str(error.value)


@pytest.mark.parametrize("columns", [{"x": ["6,5", "218,056"]}, {"binder": ["5,250"]}])
def test_ambiguous_comma(columns):
    with pytest.raises(ValueError, match="thousands or decimals"):
        Table(columns).numbers(*columns)


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("Thickness (mm)=152.4", 6),
        ("thickness=152.4 mm", 6),
        ('thickness=20"', 20),
        ("Temperature (°F)=68", 20),
        ("modulus_mpa=100", 14.5037737730),
        ("rut_in=0.5", 12.7),
        ("Age (months)=18", 1.5),
        ("Total ESALs (millions)=2.5", 2.5e6),
        ("NMAS (in)=0.5", 12.5),
        ("thickness=6.5", 6.5),
        ("temperature=-3", -3),
        ("rut=6", 6),
        ("ras=0.2%", 0.2),
        ("thickness_in=150", 150),
    ],
)
def test_units(pair, expected):
    table = Table.typed([pair])
    assert_allclose(table.numbers(table.names[0]), [expected], rtol=1e-11)


@pytest.mark.parametrize(
    "pair",
    [
        "thickness=150", "thickness=15", "temperature=65", "modulus=100", "modulus=15000",
        "rut=0.25", "age=120", "binder=0.052", "passing_9.5=0.85", "nmas=0.5", "Rut (cubits)=1",
    ],
)  # fmt: skip
def test_unit_is_never_guessed(pair):
    table = Table.typed([pair])
    with pytest.raises(ValueError, match="unit"):
        table.numbers(table.names[0])


def test_sieve_numbers_are_not_millimetres():
    table = Table({"passing_9.5": [90], "passing_0.075": [0.8], "passing_200": [5]})
    assert table.numbers("passing_0.075") == 0.8
    with pytest.raises(ValueError, match=r"No\. 200"):
        table.numbers("passing_200")


def test_measurements_refuse_the_impossible():
    assert Table({"#4": ["100.02", "50"]}).measurements("passing_4.75").tolist() == [100, 50]
    for name, value in [("thickness_in", -1), ("rut", -5), ("fi", -2), ("passing_19", 104)]:
        table = Table({name: [value]})
        assert table.numbers(name) == value
        with pytest.raises(ValueError, match=f"row 1, column '{name}': '{value}' is impossible"):
            table.measurements(name)


@pytest.mark.parametrize("header", ["PG", "Binder grade", "Binder"])
def test_grade_in_one_column(header):
    table = Table({header: ["PG 64-22", "pg76–28", "58H-34", "SBS PG 70-22M", ""], "AC %": [5] * 5})
    assert table.names == ["pg_high", "pg_low", "binder"]
    assert_array_equal(table.numbers("pg_high"), [64, 76, 58, 70, NAN])
    assert_array_equal(table.numbers("pg_low"), [-22, -28, -34, -22, NAN])
    with pytest.raises(ValueError, match=r"row 2.*not a grade"):
        Table({header: ["PG 64-22", "AC-20"]}).numbers("pg_low")


def test_labels_that_differ_between_labs():
    paper = Table({"acsma": ["AC"], "lta": ["SC"], "mix_number": [70], "modified": ["Y"], 9.5: [9]})
    assert paper.names == ["mix_type", "layer", "gyrations", "polymer", "passing_9.5"]
    assert paper.resolve("Mix Number") == "gyrations"
    other = Table({"Mix Number": [1, 2], "LTA": ["no", "Yes"], "Modified": ["2020-01-01"] * 2})
    assert other.names == ["mix_id", "aging", "modified"]
    assert other.categories("aging").tolist() == ["short", "long"]
    assert Table({"Mix Number": [50], "Ndesign": [70]}).names == ["mix_id", "gyrations"]


def test_bare_esal_is_annual_only_where_it_cannot_be_the_total():
    assert Table({"ESAL": [9000]}).numbers("esal_annual") == 9000
    with pytest.raises(ValueError, match="esal_annual or esal_total"):
        Table({"ESAL": [9000], "age_yr": [5]}).numbers("esal_annual")


def test_two_headers_for_one_column():
    table = Table({"rut_mm": [5], "Rut (in)": [0.2], "age_yr": [3], "Age (overlay)": [1]})
    assert table.numbers("age_yr") == 3
    with pytest.raises(ValueError, match=r"'rut_mm' and 'Rut \(in\)' both mean rut_mm"):
        table.numbers("rut_mm")


def test_missing_and_misspelt_columns():
    table = Table({"Thikness (mm)": [1], "base_modulus_ksi": [2], "stie": [3]}, "a.csv")
    with pytest.raises(ValueError) as error:
        table.require("thickness_in", "modulus_ksi")
    assert "thickness_in (did you mean 'Thikness (mm)'?), modulus_ksi." in str(error.value)
    assert table.near_miss("site") == "stie"
    ordinary = "state size vfa gmm ras rut_low_mm esal_total selection passed agent coarse"
    table = Table({name: [1] for name in ordinary.split()})
    for name in ["site", "section", "vma", "rap", "rut_mm", "esal_annual", "passes", "aging"]:
        assert table.near_miss(name) is None


def test_categories_and_identifiers():
    table = Table(
        {
            "polymer": ["Y", False, 1.0, None],
            "layer": ["SC", "binder course", "Levelling", " base "],
            "aging": ["STA", "unaged", "long-term", "LTOA"],
            "site": ["0124", "I-55 North ", "i-55  north", NAN],
            "section": [124.0, 7, NAN, 1.5],
        }
    )
    assert table.categories("polymer").tolist() == ["yes", "no", "yes", ""]
    assert table.categories("layer").tolist() == ["surface", "binder", "leveling", "base"]
    assert table.categories("aging").tolist() == ["short", "short", "long", "long"]
    assert table.labels("site").tolist() == ["0124", "I-55 North", "I-55 North", ""]
    assert table.labels("section").tolist() == ["124", "7", "", "1.5"]
    assert table.is_numeric("section") and not table.is_numeric("layer")


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "string", "category", "float32", object])
def test_any_dataframe(dtype):
    frame = pd.DataFrame({"fi": pd.Series([8, None], dtype="Int64").astype(object), 3: [0, 1]})
    frame["fi"] = frame["fi"].astype("Int64").astype(dtype)
    frame.index = ["b", "b"]
    assert_array_equal(Table(frame).numbers("fi"), [8, NAN])
    assert Table(frame).row_number(1) == 2
    assert Table(frame).extended({"y": np.array([1, 2])}).index.tolist() == ["b", "b"]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_extended_loses_nothing(kind):
    given = kind({"AC content": [5, 6], "note": ["a", "b"], "input_note": ["c", "d"]})
    added = {"binder": np.array([7.0, 8, 9]), "note": np.array(["x", "y", "z"])}
    output = Table(given).extended(added, rows=np.array([0, 0, 1]))
    assert type(output) is kind and list(given) == ["AC content", "note", "input_note"]
    assert list(output) == ["input_AC content", "input_input_note", "input_note", "binder", "note"]
    assert list(output["input_input_note"]) == ["a", "a", "b"]
    assert Table(output).numbers("binder").tolist() == [7, 8, 9]


@pytest.mark.parametrize("pairs", [["a=1", "b"], ["a=1", "a=2"], ["=1"]])
def test_badly_typed_row(pairs):
    with pytest.raises(ValueError, match=r"name=value|twice"):
        Table.typed(pairs)


def test_table_of_a_table_keeps_its_source():
    assert Table(Table.typed(["FI=8"])).where(0, "fi") == "the command line, row 1, column 'FI'"


def test_typed_row_loads_no_pandas():
    code = (
        "import sys; from pavement import table; from pavement.cli import terminal;"
        "t = table.Table.typed(['fi=8']);"
        "terminal.format_table(t.extended({'y': t.numbers('fi')}));"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gyrations_and_nmas_as_the_trade_writes_them():
    table = Table({"Ndesign": ["N70", "90", ""], "NMAS": ['3/8"', "12.5", "3/4 in"]})
    assert table.numbers("gyrations")[:2].tolist() == [70, 90]
    assert table.numbers("nmas").tolist() == [9.5, 12.5, 19]
