"""The simulator, and the cleaning of a lab's table."""

import numpy as np
import pandas as pd
import pytest

from pavement import mix, read_table
from pavement.mix.cleaning import clean
from pavement.mix.lab import GROUP, choose_columns
from pavement.mix.simulation import SIEVES, truth
from pavement.mix.training import prepare
from pavement.table import Table


@pytest.fixture(scope="module")
def table():
    return mix.simulate()


def cleaned(frame, recipe="paper"):
    table = Table(frame)
    return clean(table, choose_columns(table, None, None, None), recipe)


def dropped(data):
    return {step.split(" (")[0]: rows for step, rows in data.dropped if rows}


def specimens(mix_id, fi, rut_mm=5.0, **columns):
    return pd.DataFrame({"mix_id": mix_id, "binder": 5.5, "fi": fi, "rut_mm": rut_mm} | columns)


def test_the_simulated_table_is_the_size_of_the_papers_once_cleaned(table):
    assert 5200 < len(cleaned(table).specimens["fi"]) < 5600
    assert set(table["source"]) == {"synthetic"}


def test_the_seed_fixes_the_table():
    assert mix.simulate(30, seed=4).equals(mix.simulate(30, seed=4))
    assert not mix.simulate(30, seed=4).equals(mix.simulate(30, seed=5))
    assert mix.simulate(1)["mix_id"].nunique() == 1


def test_simulated_volumetrics_add_up(table):
    assert np.allclose(100 * (1 - table.gmb / table.gmm), table.air_voids, atol=0.02)
    assert np.allclose(100 - table.gmb * (100 - table.binder) / table.gsb, table.vma, atol=0.02)
    assert np.allclose(table.vma - table.air_voids, table.vbe)


def test_simulated_values_keep_to_table_1_where_the_nmas_allows(table):
    ranges = {
        "binder": (4, 9), "abr": (0, 50), "rap": (0, 40), "ras": (0, 23), "air_voids": (4, 8.7),
        "vma": (14.5, 23), "vbe": (7.5, 17), "gmb": (2.175, 2.952), "gmm": (2.354, 3.12),
        "passing_9.5": (75, 100), "passing_2.36": (15, 53), "passing_1.18": (10, 40),
        "passing_0.6": (6, 60), "passing_0.3": (7, 16), "passing_0.15": (4.5, 12.5),
        "passing_0.075": (3, 10.5),
    }  # fmt: skip
    assert [name for name, ends in ranges.items() if not table[name].between(*ends).all()] == []
    assert table.loc[table.nmas < 19, "passing_12.5"].min() >= 95
    assert table.loc[table.nmas > 4.75, "passing_4.75"].between(40, 75).all()
    assert (np.diff(table[SIEVES]) <= 0).all()
    for nmas, finer in (19, 12.5), (12.5, 9.5), (9.5, 4.75):
        assert table.loc[table.nmas == nmas, f"passing_{finer}"].max() < 90


@pytest.mark.parametrize(
    ("column", "fi", "rut"),
    [("binder", 1, 1), ("air_voids", 1, 1), ("pg_high", 0, -1), ("pg_low", -1, 0)]
    + [(name, -1, -1) for name in ("abr", "rap", "ras", "nmas", "gyrations")],
)
def test_effects_have_the_directions_of_table_1(table, column, fi, rut):
    change = truth(table.assign(**{column: table[column] + 0.1})) - truth(table)
    assert (np.sign(change) == [fi, rut]).all(axis=None)


def test_each_step_counts_the_rows_that_it_drops():
    data = cleaned(
        pd.concat(
            [
                specimens("outlier", [8, 9, 10, 11, 30]),  # quartiles 9 and 11: the fence is 14
                specimens("aged", [10, 10, 3], aging=["STA", "", "LTA"]),
                specimens("fi at 57%", [3, 7]),
                specimens("fi at 47%", [4, 8]),
                specimens("rut at 47%", [9, 9], [4, 8]),
                specimens("no rut", [7, 8, 9], np.nan),
                specimens("no binder", [7], binder=np.nan),
            ]
        )
    )
    assert dropped(data) == {
        "long-term aged": 1,
        "incomplete mixes": 1,
        "replicate outliers": 1,
        "mixes over the coefficient-of-variation limit": 4,
        "mixes that lack one of the tests": 3,
    }
    assert sorted(data.mixes["fi"]) == [6, 9.5, 10]


def test_the_default_keeps_good_replicates_and_drops_a_blunder():
    rows = pd.concat([specimens("a", [8.0, 8.1, 8.1, 8.4]), specimens("b", [9, 10, 11, 100])])
    assert sorted(cleaned(rows, "default").mixes["fi"]) == pytest.approx([8.15, 10])
    assert min(cleaned(rows, "paper").mixes["fi"]) == pytest.approx(24.2 / 3)


@pytest.mark.parametrize(
    ("ct", "rut"),
    [
        ("CT{}", "Rut {} (in)"),
        ("CT Index #{}", "Rut (in) #{}"),
        ("IDEAL-CT ({})", "RD (in) Rep {}"),
    ],
)
def test_numbered_columns_are_replicates(ct, rut):
    rows = pd.DataFrame({"Pb": np.linspace(5, 6, 24), rut.format(1): 0.1, rut.format(2): 0.11})
    rows = rows.assign(**{ct.format(k): 20 * rows["Pb"] + k * k for k in (1, 2, 3)})
    mixes = prepare(Table(rows), "default").mixes
    assert np.allclose(mixes["ct_index"], 20 * mixes["binder"] + 14 / 3)
    assert np.allclose(mixes["rut_mm"], 0.105 * 25.4)


def test_an_empty_slot_is_no_dropped_row_and_a_mix_keeps_its_position():
    rows = pd.DataFrame({"Pb": np.linspace(5, 6, 24), "CT1": 100.0, "CT2": "110", "CT3": "n/a"})
    rows.loc[:4, "CT1"] = np.nan
    rows.loc[4, "CT2"] = ""
    model = mix.train(rows)
    assert dropped(model.record) == {"no test result": 1}
    found = mix.evaluate(model, rows).query("output == 'ct_index'").set_index("row")["measured"]
    assert found.to_dict() == dict.fromkeys(range(4), 110) | dict.fromkeys(range(5, 24), 105)


def test_numbers_that_do_not_count_from_1_are_no_replicates():
    rows = pd.DataFrame({"Pb": np.linspace(5, 6, 24), "rut_10": 2.0, "rut_20": 3.0})
    assert prepare(Table(rows), "default").schema.targets == {}


@pytest.mark.parametrize("identified", [True, False])
def test_results_pair_up_by_mix_and_a_missing_one_takes_the_mean(identified):
    nan = np.nan
    rows = specimens(
        list("aaabb"), [8, 10, nan, 3, nan], [nan, nan, 4, nan, 2],
        binder=[6, 6, 6, 5, 5], passes=[nan, nan, 7500, nan, 7500], air_voids=[7, 6.8, 7.2, 7, nan],
    )  # fmt: skip
    data = cleaned(rows if identified else rows.drop(columns="mix_id"))
    pairs = sorted(zip(data.specimens["fi"], data.specimens["rut_mm"], strict=True))
    assert pairs == [(3, 2), (3, 2), (8, 4), (9, 4), (10, 4)]
    assert np.allclose(data.mixes["air_voids"], 7)


@pytest.mark.parametrize("varied", [{"binder": [5, 5, 6, 6]}, {"passes": [5e3, 5e3, 2e4, 2e4]}])
def test_one_name_over_two_recipes_is_two_mixes_on_one_side_of_a_split(varied):
    data = cleaned(specimens("a", [4, 4, 9, 9], **varied))
    assert data.mixes["fi"].tolist() == [4, 9]
    assert len(set(data.mixes[GROUP])) == 1


def test_the_papers_labels_in_a_european_file_give_the_same_data(table, tmp_path):
    labels = {"mix_type": "acsma", "layer": "lta", "gyrations": "mix_number", "polymer": "modified"}
    labels |= {
        "pg_high": "binder_high",
        "binder": "Ac_content",
        "vma": "vma_field",
        "rap": "rap_frap",
    }
    labels |= {sieve: sieve.removeprefix("passing_") for sieve in SIEVES}
    rows = table.head(300)
    rows.rename(columns=labels).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    assert cleaned(read_table(tmp_path / "t.csv")).fingerprint == cleaned(rows).fingerprint


def test_blemishes_in_a_gradation():
    rows = specimens(
        list("abc"), 5.0, passing_19=[100.02, np.nan, 80], **{"passing_9.5": [90, 100, 95]}
    )
    data = cleaned(rows)
    assert data.mixes["passing_19"].tolist() == [100, 100]
    assert dropped(data) == {"more passes a finer sieve": 1}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.head(30), {}, "Too few mixes"),
        (lambda t: t.drop(columns="binder"), {}, "no column binder"),
        (lambda t: t.assign(binder=-t.binder), {}, "row 1, column 'binder'"),
        (lambda t: t.assign(fi=np.inf), {}, "infinite"),
        (lambda t: t.assign(aging="5 days"), {}, "short-term or long-term"),
        (lambda t: t.rename(columns={"gyrations": "gyratoins"}), {}, "did you mean 'gyratoins'"),
        (lambda t: t.assign(plant="A"), {"group": "plant"}, "plant has too few"),
        (lambda t: t, {"known": ["fi"], "at_least": ["fi"]}, "two roles"),
        (lambda t: t, {"known": ["mix_id"]}, "a category may have 50"),
        (lambda t: t.assign(ct=np.nan), {"at_least": ["fi", "ct"]}, "no usable result of ct"),
    ],
)
def test_a_table_that_cannot_be_trained_on_says_why(table, change, options, message):
    with pytest.raises(ValueError, match=message):
        mix.train(change(table.head(400)), **options)
