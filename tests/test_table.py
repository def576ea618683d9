import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavement.table import Table, typed_quantity
from pavement.table.columns import QUANTITIES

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


def test_a_comma_before_three_digits():
    assert Table({"x": ["6,5", "218,056"]}).numbers("x").tolist() == [6.5, 218.056]
    assert Table({"binder": ["5,250"]}).numbers("binder") == 5.25  # 5250% is impossible
    for cells in ["6,5", "6.5", "218,056"], ["6,5", 6.125]:
        with pytest.raises(ValueError, match="thousands or decimals"):
            Table({"x": cells}).numbers("x")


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
        ("thickness=152.4", 6),
        ("temperature=68", 20),
        ("modulus=15000", 15),
        ("nmas=0.5", 12.5),
        ("age=36", 36),
        ("esal_total=2.4", 2.4),
        ("esal_total=2.4 million", 2.4e6),
        ("Total ESALs=1000", 1000),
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
        "thickness=8", "thickness=50", "temperature=40", "modulus=100", "rut=0.25", "age=120",
        "Total ESALs=999", "binder=0.052", "passing_9.5=0.85", "Rut (cubits)=1", "temperature=9°",
    ],
)  # fmt: skip
def test_unit_is_never_guessed(pair):
    table = Table.typed([pair])
    with pytest.raises(ValueError, match="unit"):
        table.numbers(table.names[0])


def test_one_stray_value_does_not_choose_the_unit():
    for cells in [6, 8, 600], [100, 150, 6000]:
        with pytest.raises(ValueError, match="row 3.*no clear unit"):
            Table({"Thickness": cells}).numbers("thickness_in")


def test_a_typed_quantity():
    found = [typed_quantity(text, "rut_mm") for text in ("0.4in", '0,5"', "1 cm", "1.5", "12,500")]
    assert found == [10.16, 12.7, 10, 1.5, 12.5]
    for text in "", "deep", "inf", "3 psi":
        with pytest.raises(ValueError, match=f"'{text}' is"):
            typed_quantity(text, "rut_mm")


@pytest.mark.parametrize(
    ("headers", "sizes"),
    [
        ("P4, P8, P200", [4.75, 2.36, 0.075]),
        ("16, 8, 4, 2, 0.063", [16, 8, 4, 2, 0.063]),
        ("P10, P5, P0.08", [10, 5, 0.075]),
        ("passing_10, passing_4", [10, 4]),
        ("P38, P4, P200", None),
        ("P10, P200", None),
        ("P4, P0.063", None),
        ("Sieve 4, 0.075 mm", None),
        ("8, No. 200", None),
        ("passing_200, passing_9.5", None),
    ],
)
def test_a_whole_number_is_a_sieve_only_where_its_neighbours_say_which(headers, sizes):
    table = Table(dict.fromkeys(headers.split(", "), [50]))
    if sizes:
        assert [table.numbers(f"passing_{size}") for size in sizes] == [50] * len(sizes)
    else:
        with pytest.raises(ValueError, match="sieve's number or its size"):
            table.numbers(table.names[0])


def test_only_the_coarsest_sieve_shows_fractions():
    assert Table({"passing_9.5": [90], "passing_0.075": [0.8]}).numbers("passing_0.075") == 0.8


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
    assert table.names == ["pg_high", "pg_low", "pg_class", "binder"]
    assert table.categories("pg_class").tolist() == ["S", "S", "H", "SBS M", ""]
    assert_array_equal(table.numbers("pg_high"), [64, 76, 58, 70, NAN])
    assert_array_equal(table.numbers("pg_low"), [-22, -28, -34, -22, NAN])
    with pytest.raises(ValueError, match=r"row 2.*not a grade"):
        Table({header: ["PG 64-22", "AC-20"]}).numbers("pg_low")


def test_a_penetration_grade_is_no_pg_grade():
    assert Table({"Binder grade": ["60-70", "40-50", "80-100"]}).names == ["binder_grade"]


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
    slips = {"ESAL_totl": "esal_total", "rutt_mm": "rut_mm", "Rutt (in)": "rut_mm", "layr": "layer"}
    assert all(Table({slip: [1]}).near_miss(name) == slip for slip, name in slips.items())


def test_ordinary_names_are_no_misspellings():
    ordinary = (
        "size side suite sites vfa gmm rca rut_low_mm rut_min rut_max selection sector passed "
        "passing agent coarse later lanes country stage rate data cement water gradation ct1 "
        "year_built base_modulus_ksi base_thickness_in binder_type mix_date rut_limit_mm"
    )
    table = Table(dict.fromkeys(ordinary.split(), [1]))
    assert {name: table.near_miss(name) for name in QUANTITIES} == dict.fromkeys(QUANTITIES)


def test_what_is_typed_must_be_read():
    table = Table.typed(["site=A", "age_yr=5", "rut_mm=20", "ESAL_totl=9"])
    Table(table).numbers("age_yr")  # as a call does with the table that a command gives it
    assert table.is_numeric("rut_mm") and table.header("rut_mm")  # which reads nothing
    with pytest.raises(ValueError, match=r"gives 'rut_mm', 'ESAL_totl' \(did you mean esal_total"):
        table.require_all_read()
    table.numbers("rut_mm"), table.labels("esal_totl")
    table.require_all_read()
    Table({"unread": [1]}).require_all_read()


def test_keywords_broadcast():
    table = Table.keywords(
        {"thickness_mm": [[25.4], [50.8]], "age_yr": np.arange(3), "layer": "SC"}
    )
    assert table.shape == (2, 3)
    assert table.numbers("thickness_in").tolist() == [1, 1, 1, 2, 2, 2]
    assert table.numbers("age_yr").tolist() == [0, 1, 2, 0, 1, 2]
    with pytest.raises(ValueError, match="the call gives 'layer'"):
        table.require_all_read()
    assert Table.keywords({"age_days": 28}, plain=True).shape == ()
    with pytest.raises(ValueError, match="do not fit"):
        Table.keywords({"a": [1, 2], "b": [1, 2, 3]})


def test_a_plain_table_has_no_vocabulary():
    given = {"age_days": ["28"], "Thickness (mm)": ["-8"], "No. 4": ["0.5%"], "": ["5 kg"]}
    table = Table(Table(given | {"Layer": ["SC"]}), plain=True)
    assert table.names == ["age_days", "thickness_mm", "no_4", "column_4", "layer"]
    assert [table.measurements(name)[0] for name in list(given)[:3]] == [28, -8, 0.5]
    assert table.categories("layer") == "SC" and "age_yr" not in table
    with pytest.raises(ValueError, match="column 'column_4': '5 kg' is not a number"):
        table.numbers("column_4")


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-01-01", "2020-07-02", ""],
        ["2021", "2020.5", "n/a"],
        ["2021-01-01T08:30:00", "20200702", None],
        ["1 Jan 2021", "July 2, 2020", NAN],
        [datetime(2021, 1, 1), date(2020, 7, 2), pd.NaT],
        np.array(["2021-01-01", "2020-07-02", "NaT"], "datetime64[ns]"),
        pd.Series(pd.to_datetime(["2021-01-01", "2020-07-02", None])),
    ],
)
def test_dates_as_years(cells):
    assert_array_equal(Table({"Date": cells}).years("survey_date"), [2021, 2020.5, NAN])


def test_day_and_month_are_ordered_by_the_column_or_not_at_all():
    def years(*cells):
        return Table({"Test date": cells}).years("survey_date").tolist()

    assert years("02.07.2020", "31.01.2021") == [2020.5, 2021 + 30 / 365]
    assert years("7/2/2020", "1/31/2021") == years("7/2/20", "1/31/21") == [2020.5, 2021 + 30 / 365]
    for cells in ("1/1/2020", "7/2/2020"), ("31/1/2020", "1/31/2020"), ("2020", "44197"):
        with pytest.raises(ValueError, match=f"row 2, column 'Test date': '{cells[1]}'"):
            years(*cells)


def test_columns_that_say_the_same_place_or_time_do_not_clash():
    table = Table(
        dict.fromkeys(["Year", "Date", "State code", "State", "Road ID", "Road name"], [1])
    )
    assert table.names == ["year", "survey_date", "state_code", "state", "road", "road_name"]
    assert table.resolve("State code") == "state_code" and table.resolve("road_id") == "road"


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
        "import sys; from pavement import files, table; from pavement.cli import terminal;"
        "t = table.Table.typed(['fi=8']);"
        "terminal.format_table(t.extended({'y': t.numbers('fi')}));"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gyrations_and_nmas_as_the_trade_writes_them():
    table = Table({"Ndesign": ["N70", "90", ""], "NMAS": ['3/8"', "12.5", "3/4 in"]})
    assert table.numbers("gyrations")[:2].tolist() == [70, 90]
    assert table.numbers("nmas").tolist() == [9.5, 12.5, 19]


def test_a_fraction_among_percentages_is_doubted():
    assert Table({"x": ["5.2%", "5.4"]}, plain=True).numbers("x").tolist() == [5.2, 5.4]
    with pytest.raises(ValueError, match="row 2.*may be a fraction"):
        Table({"x": ["5.2%", "0.054"]}, plain=True).numbers("x")
