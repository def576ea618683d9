"""A lab that pools four plants: finding the source, and blending each plant's stockpiles."""

import numpy as np
import pandas as pd
import pytest
from mix_judge import PASSING, feasible_requests, impossible_requests, judge, references
from plant_lab import Plants, shifted

import pavement
from pavement import mix
from pavement.mix.training import prepare
from pavement.table import Table

LAB = Plants(1)
PILES = LAB.stockpiles("North")
SHARES = [f"share_{name}" for name in PILES["stockpile"]]
REQUEST = {"plant": "North", "mix_type": "AC", "nmas": 9.5, "layer": "surface", "gyrations": 70}
REQUEST |= {"pg_high": 64, "pg_low": -22, "polymer": "no", "abr": 20, "rap": 22, "ras": 0}
REQUEST |= {"passes": 7500, "fi": 2, "rut_mm": 15}


@pytest.fixture(scope="module")
def table():
    return LAB.table()


@pytest.fixture(scope="module")
def model(table):
    return mix.train(table)


def ask(model, stockpiles=None, spec=None, **changes):
    request = {name: [value] for name, value in (REQUEST | changes).items() if value is not None}
    spec = spec and pd.DataFrame(spec, columns=["column", "min", "max"])
    return mix.design(
        model, pd.DataFrame(request), spec=spec, stockpiles=stockpiles, alternatives=1
    )


@pytest.mark.parametrize("stockpiles", [False, True])
def test_designs_truly_meet_at_their_own_plant(model, stockpiles):
    figures = judge(LAB, model, 40, stockpiles=stockpiles, alternatives=1)
    assert figures["meets_truly"] >= 0.95 and figures["served"] >= 0.7
    assert figures["survives"] >= 0.9


def test_no_impossible_request_meets(model):
    found = mix.design(model, impossible_requests(LAB, 2, 1), alternatives=1)
    assert "meets" not in set(found["status"])


@pytest.mark.parametrize("codes", [(2001, 2005, 2012, 2020), (2.61, 2.62, 2.63, 2.7)])
def test_a_source_is_found_by_what_it_explains_and_nothing_else_is(table, codes):
    code = table["plant"].map(dict(zip(LAB.names, codes, strict=True)))
    result = table.groupby("mix_id")["fi"].transform("mean")
    rows = table.drop(columns="plant").assign(
        engineer=table["plant"].str[0],
        outcome=np.where(result > result.median(), "Pass", "Fail"),
        strength=(10 * np.log(result)).round(),
        sheet=table["mix_id"].str[1:],
        shift=table["mix_id"].str[-1].astype(int) % 3,
        works=code,
        works_too=code * 10,
    )
    assert prepare(Table(rows), "default").schema.sources == ["works"]


def test_an_unused_column_passes_only_with_a_value_seen_at_that_plant(table):
    number, pit = table["mix_id"].str[1:].astype(int), table["plant"].str[0]
    rows = table.assign(quarry=pit, shift=np.where(number // 4 % 2, "day", "night"), bath=50)
    model = mix.train(rows.assign(TSR=80 + number % 11))
    assert any("plant explains the results" in remark for remark in model.record.remarks)
    blend = ask(model).loc[0, [*REQUEST, "binder", *PASSING]].to_dict()
    seen = {"quarry": "N", "shift": "Day", "bath": 50.0}
    others = [{"quarry": "E"}, {"shift": "late"}, {"bath": 60}, {"TSR": 99}, {"TSR": 85}]
    found = mix.predict(model, pd.DataFrame([blend | column for column in (seen, *others)]))
    assert found["status"].tolist() == ["meets", *["unchecked"] * 5]


def test_the_letters_of_a_grade_are_a_known(table):
    letter = np.where(table["mix_id"].str[1:].astype(int) // 4 % 2, "E", "S")
    rows = table.drop(columns=["pg_high", "pg_low"])
    rows["PG"] = table["pg_high"].astype(str) + letter + table["pg_low"].astype(str)
    model = mix.train(rows.assign(rut_mm=rows["rut_mm"] * np.where(letter == "E", 0.5, 1)))
    blend = ask(model, pg_class="S").loc[0, [*REQUEST, "binder", *PASSING]]
    blend = blend.drop(["pg_high", "pg_low"]).to_dict()
    grades = "PG 64S-22", "PG 64-22", "PG 64E-22", "PG 64V-22"
    found = mix.predict(model, pd.DataFrame([blend | {"PG": grade} for grade in grades]))
    standard, plain, extreme, _ = found["predicted_rut_mm"]
    assert standard == plain and extreme / standard == pytest.approx(0.5, rel=0.1)
    assert "pg_class 'V' is not in the data" in found["note"][3]


def test_a_table_of_means_is_taken_to_hold_scatter_only_in_the_usual_tests(table):
    recipe = ["mix_id", *LAB.known, "binder", *PASSING]
    means = table.groupby(recipe, as_index=False)[["air_voids", "fi", "rut_mm"]].median()
    means = means.assign(other=means["rut_mm"])
    rut, other = mix.train(means, at_most=["rut_mm", "other"]).checker.scatter[0]
    assert np.sqrt(0.5) * other < rut < 0.85 * other


def test_a_named_known_is_a_code_only_if_no_curve_fits_it(table):
    dose = table["mix_id"].str[1:].astype(int) // 4 % 5
    code = table["plant"].map({"North": 310, "East": 47, "South": 1205, "West": 88})
    rows = table.assign(plant=code, dose=dose, fi=table["fi"] * np.exp(-0.1 * (dose - 2) ** 2))
    assert prepare(Table(rows), "default", [*LAB.known, "dose"]).schema.sources == ["plant"]


@pytest.mark.parametrize("plant", ["Central", None])
def test_a_new_or_unstated_plant_gets_wider_intervals_and_no_meets(model, plant):
    known, new = ask(model).iloc[0], ask(model, plant=plant).iloc[0]
    assert known["status"] == "meets" and new["status"] == "unchecked"
    assert "give one of East, North, South, West" in new["note"]
    assert new["fi_high"] / new["fi_low"] > 1.2 * known["fi_high"] / known["fi_low"]
    blend = new[[*LAB.known[1:], "binder", *PASSING]].to_dict()
    with pytest.raises(ValueError, match="new or unstated plant"):
        model.predict(**blend)


@pytest.mark.parametrize(("effect", "status"), [(0.25, "unchecked"), (0.0, "meets")])
def test_a_grouped_model_meets_only_if_it_carries_over(effect, status):
    model = mix.train(Plants(1, effect).table(), group="plant")
    designs = ask(model, plant="Central")
    assert model.schema.sources == [] and set(designs["status"]) == {status}
    assert ("without --group" in designs["note"][0]) == (status == "unchecked")


def test_a_lone_plant_allows_for_its_piles_drifting_but_says_nothing_of_another(table):
    north = table[table["plant"] == "North"].assign(ras=0)
    model = mix.train(north.rename(columns={"plant": "Plant ID"}))
    drift, piles = np.random.default_rng(0).normal(0, 0.08, (6, 9)), PILES.copy()
    piles[PASSING] = shifted(PILES[PASSING].to_numpy(), drift)
    statuses = [ask(model, piles, plant=None, plant_id=p)["status"][0] for p in ("north", "East")]
    assert statuses == ["meets", "unchecked"]


def test_many_sources_carry_over_with_wider_intervals():
    random = np.random.default_rng(0)
    quarry, binder = np.arange(300) % 20, random.uniform(4.5, 6.5, 300)
    log_fi = binder - 3 + random.normal(0, 0.2, 20)[quarry] + random.normal(0, 0.05, 300)
    model = mix.train(pd.DataFrame({"pit": quarry, "binder": binder, "fi": np.exp(log_fi)}))
    found = mix.predict(model, pd.DataFrame({"pit": [3, 99], "binder": 5.5, "fi": 5}))
    assert set(found["status"]) == {"meets"}
    deviation = np.log(found["fi_high"] / found["fi_low"]) / 2 / 1.645
    assert deviation[0] == pytest.approx(0.05, rel=0.4) and 0.2 < deviation[1] < 0.3


def test_row_order_changes_nothing_and_the_file_keeps_everything(model, table, tmp_path):
    shuffled = table.sample(frac=1, random_state=0)
    assert mix.train(shuffled).to_dict() == model.to_dict()
    pavement.save(model, tmp_path / "m.json")
    again = pavement.load(tmp_path / "m.json")
    mixes = references(LAB, 4, 1).assign(plant=["North", "East", "Central", ""])
    assert mix.predict(again, mixes).equals(mix.predict(model, mixes))
    assert again.to_dict() == model.to_dict()
    found = mix.evaluate(again, shuffled).attrs
    assert found["scores"] == model.record.scores and found["rebuilt"].bound_to == ["plant"]


def test_real_marshall_mixes_depend_on_their_article(shared_data):
    rows = pavement.read_table(shared_data / "marshall_mixes.csv")
    tests = {"at_least": ["stability_kn"], "at_most": ["flow_mm"]}
    model = mix.train(rows, known=["plastic_pct_of_binder"], **tests)
    request = {"plastic_pct_of_binder": [5], "stability_kn": [8], "flow_mm": [6]}
    designs = mix.design(model, request)
    assert model.schema.sources == ["article"] and set(designs["status"]) == {"unchecked"}
    assert designs["binder"].min() > 4.5


def test_shares_are_whole_within_their_limits_and_make_the_gradation(model):
    piles = PILES.assign(min=[None, None, None, 10, 12.5, 1], **{"Cost ($/t)": 9, "Bin note": 1})
    piles["Max %"] = [None, None, 60, None, 15, 3]
    asked = feasible_requests(LAB, references(LAB, 20, 3)).assign(plant="North")
    designs = mix.design(model, asked, stockpiles=piles, alternatives=2).query(
        "status != 'refused'"
    )
    shares = designs[SHARES].to_numpy()
    assert len(designs) > 20 and (shares % 1 == 0).all() and (shares.sum(axis=1) == 100).all()
    assert (shares >= [0, 0, 0, 10, 13, 1]).all() and (shares <= [100, 100, 60, 100, 15, 3]).all()
    assert np.allclose(designs[PASSING], shares @ PILES[PASSING].to_numpy() / 100, atol=1e-8)
    assert (designs.query("nmas == 9.5")["passing_9.5"] >= 90).all()


def test_a_narrow_spec_is_found_and_an_impossible_one_names_its_sieve(model):
    blend = np.array([0, 2, 42, 45, 10, 1]) @ PILES[PASSING] / 100
    spec = [(sieve, blend[sieve] - 1, blend[sieve] + 1) for sieve in PASSING[1::2]]
    found = ask(model, PILES, spec)
    assert (found[PASSING[1::2]] - blend[PASSING[1::2]]).abs().max(axis=None) <= 1
    assert found["status"][0] == "meets"
    more = LAB.stockpiles("East").assign(stockpile=list("abcdef"), max=5)
    assert ask(model, pd.concat([PILES, more]), spec)["status"][0] == "meets"
    washed = PILES[:5].assign(**{"passing_0.075": 1.0})
    (row,) = ask(model, washed, [("#200", 4, None)]).to_dict("records")
    assert row["status"] == "refused" and "needs passing_0.075 at least 4" in row["note"]
    assert "nmas cannot be met" in ask(model, PILES[:2])["note"][0]


@pytest.mark.parametrize(
    ("piles", "message"),
    [
        (PILES.drop(columns="passing_0.6"), "no column passing_0.6"),
        (PILES.assign(stockpile="sand"), "a name of its own"),
        (PILES.assign(min=20), "allow 120% to 600%"),
        (PILES.assign(min=5.2, max=5.8), "a whole percent"),
        (PILES.assign(**{"passing_0.3": np.nan}), "blank sieve"),
        (PILES.assign(**{"passing_0.075": 50}), "more on a finer sieve"),
        (PILES.assign(limit=12), "nothing reads 'limit'"),
        (PILES.assign(max=50, maximum=60), "nothing reads 'max'"),
    ],
)
def test_faulty_stockpiles_are_errors(model, piles, message):
    with pytest.raises(ValueError, match=message):
        ask(model, piles)


def test_the_command_takes_stockpiles_and_never_writes_over_them(model, run):
    pavement.save(model, "m.json")
    PILES.to_csv("piles.csv", index=False)
    words = "mix", "design", "m.json", *(f"{name}={value}" for name, value in REQUEST.items())
    outcome = run(*words, "--stockpiles", "piles.csv", "--alternatives", 1)
    assert outcome.status == 0 and "share_sand" in outcome.out and "binder_min" in outcome.out
    assert run(*words, "--stockpiles", "piles.csv", "-o", "piles.csv").status == 2


def test_a_fault_in_a_spec_or_stockpiles_offers_no_option_of_the_input(model, run):
    pavement.save(model, "m.json")
    PILES.rename(columns={"stockpile": "Material"}).to_csv("material.csv", index=False)
    PILES.drop(columns="passing_0.6").to_csv("short.csv", index=False)
    with pd.ExcelWriter("two.xlsx") as book:
        for sheet in "AB":
            PILES.to_excel(book, sheet_name=sheet, index=False)
    words = "mix", "design", "m.json", *(f"{name}={value}" for name, value in REQUEST.items())
    for option, path, advice in (
        ("--spec", "material.csv", "headers column, min and max"),
        ("--stockpiles", "material.csv", "'Material'. Each pile is a row"),
        ("--stockpiles", "short.csv", "no column passing_0.6"),
        ("--stockpiles", "two.xlsx", "on its own"),
    ):
        outcome = run(*words, option, path)
        assert outcome.status == 2 and advice in outcome.err and "--" not in outcome.err
