"""The built-in rut models: predictions, forecasts and sensitivity."""

import io

import numpy as np
import pandas as pd
import pytest

import pavement
from pavement import rut
from pavement.rut.chance import chance_over
from pavement.rut.growth import advance

PAPER, LTPP = pavement.load("paper"), pavement.load("ltpp")
AVERAGES = dict(zip(PAPER.inputs, (6.59, 218056.5, 22.08, 14.93), strict=True))
ROAD = {"thickness_in": 6.0, "temperature_c": 18.0, "age_yr": 10.0, "esal_total": 2e6}


def typed(row):
    return [f"{name}={value}" for name, value in row.items()]


def in_box(model, rows=20_000):
    x = np.random.default_rng(0).uniform(model.low, model.high, (rows, len(model.low)))
    return dict(zip(model.inputs, x.T, strict=True))


def test_the_paper_at_its_averages(run):
    assert PAPER.predict(**AVERAGES) == pytest.approx(2.3647409, abs=1e-7)
    outcome = run("rut", "predict", "paper", *typed(AVERAGES))
    assert outcome.status == 0
    assert "2.3647" in outcome.out


def test_the_published_equation_goes_negative_and_falls_with_traffic():
    box = in_box(PAPER)
    depth = PAPER.predict(**box, unchecked=True)
    busier = PAPER.predict(**box | {"esal_annual": box["esal_annual"] + 100}, unchecked=True)
    assert (depth < 0).mean() == pytest.approx(0.05, abs=0.01)
    assert (busier < depth).mean() == pytest.approx(0.98, abs=0.01)
    with pytest.raises(ValueError, match="negative"):
        PAPER.predict(**box)
    checked = rut.predict(PAPER, pd.DataFrame(box))
    assert np.array_equal(checked["predicted_rut_mm"].isna(), depth < 0)


@pytest.mark.parametrize("name", ["age_yr", "esal_total"])
def test_ltpp_is_positive_and_never_falls(name):
    box = in_box(LTPP)
    earlier = LTPP.predict(**box | {name: 0.9 * box[name]})
    assert (earlier > 0).all()
    assert (LTPP.predict(**box) >= earlier).all()


def test_predict_broadcasts_converts_and_derives():
    depth = LTPP.predict(**ROAD)
    assert isinstance(depth, float)
    grid = LTPP.predict(**ROAD | {"thickness_in": [[4], [6]], "age_yr": [1, 5, 10]})
    assert grid.shape == (2, 3)
    assert grid[1, 2] == pytest.approx(depth, abs=1e-12)
    other = LTPP.predict(thickness_mm=152.4, temperature_f=64.4, age_yr=10, esal_annual=2e5)
    assert other == pytest.approx(depth, abs=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"thickness_in": 30}, r"thickness_in is above the training range \(1 to 24.2\)"),
        ({"age_yr": [1, -1]}, "index 1, age_yr is below"),
        ({"esal_total": np.nan}, "esal_total is blank"),
        ({"esal_total": np.inf}, "above"),
        ({"rut_mm": 20}, "'rut_mm', which nothing reads"),
        ({"unchekced": True}, "nothing reads"),
    ],
)
def test_predict_refuses_where_the_command_leaves_a_blank(change, message):
    with pytest.raises(ValueError, match=message):
        LTPP.predict(**ROAD | change)


def test_a_table_keeps_its_rows_and_columns_and_explains_its_blanks(run, tmp_path):
    (tmp_path / "roads.csv").write_text(
        "id,Thickness (mm),temperature_c,age_yr,esal_annual\n"
        "0124,152.4,18,10,200000\n0125,,18,10,200000\n0126,900,18,10,200000\n"
    )
    assert run("rut", "predict", "ltpp", "roads.csv", "-o", "out.csv").status == 0
    out = pd.read_csv("out.csv", dtype={"id": str})
    assert out["id"].tolist() == ["0124", "0125", "0126"]
    assert out["predicted_rut_mm"][0] == pytest.approx(LTPP.predict(**ROAD), abs=1e-12)
    assert out["rut_low_mm"][0] < out["predicted_rut_mm"][0] < out["rut_high_mm"][0]
    assert out["predicted_rut_mm"].isna().tolist() == [False, True, True]
    for note, cause in zip(out["note"], ["taken as", "blank", "above"], strict=True):
        assert cause in note
    raw = run("rut", "predict", "ltpp", "roads.csv", "--unchecked", "-o", "-").out
    assert pd.read_csv(io.StringIO(raw))["predicted_rut_mm"].isna().tolist() == [False, True, False]


def test_no_number_at_all_is_an_error(run):
    outcome = run("rut", "predict", "ltpp", *typed(ROAD | {"age_yr": 70}))
    assert outcome.status == 2
    assert "age_yr is above the training range" in outcome.err


def test_traffic_growth_by_hand():
    # Years 1 to 3 carry 100, 110 and 121 ESALs.
    x = advance(
        ["age_yr", "esal_total"], np.array([[2.0, 1000]]), np.array([100]), np.array([3]), 10
    )
    assert x[0] == pytest.approx([5, 1331])


def test_years_to_limit_is_the_first_year_at_the_limit():
    roads = pd.DataFrame([ROAD] * 4).assign(esal_annual=3e5, rut_mm=[2, 12, 13, 13])
    result = rut.forecast(LTPP, roads.assign(thickness_in=[6, 6, 6, 90]), 9)
    depths = result["predicted_rut_mm"].to_numpy().reshape(4, 10)
    never, soon, now, out_of_range = result["years_to_limit"][::10]
    assert (never, now, out_of_range) == (">9", "0", "0")
    assert depths[1, int(soon) - 1] < 12.5 <= depths[1, int(soon)]


def test_the_chance_by_hand():
    depth, bounds = np.array([10.0]), np.array([[8.0, 14]])
    chances = [chance_over(limit, depth, bounds)[0] for limit in (8, 10, 12, 14)]
    assert chances == pytest.approx([0.95, 0.5, 1 / (1 + 19**0.5), 0.05])
    assert [chance_over(limit, depth, np.array([[10.0, 10]])) for limit in (10, 10.1)] == [1, 0]
    assert np.isnan(chance_over(9, depth, np.full((1, 2), np.nan)))


@pytest.mark.parametrize("unchecked", [False, True])
def test_no_interval_is_given_outside_the_training_range(unchecked):
    roads = pd.DataFrame({"thickness_in": [6, 30], "temperature_c": 18, "age_yr": 8})
    result = rut.predict(LTPP, roads.assign(esal_total=2e6), unchecked=unchecked)
    assert result["predicted_rut_mm"].notna().tolist() == [True, unchecked]
    for bound in "rut_low_mm", "rut_high_mm":
        assert result[bound].notna().tolist() == [True, False]


def test_forecasts_start_at_the_measured_depth_never_fall_and_widen():
    random = np.random.default_rng(0)
    roads = pd.DataFrame(in_box(LTPP, 300))
    roads[["age_yr", "esal_total"]] *= 0.3
    roads = roads.assign(esal_annual=random.uniform(0, 5e5, 300), rut_mm=random.uniform(0, 20, 300))
    result = rut.forecast(LTPP, roads, 20, growth=3)
    depth, low, high = (
        result[name].to_numpy().reshape(300, 21)
        for name in ("predicted_rut_mm", "rut_low_mm", "rut_high_mm")
    )
    assert np.array_equal(depth[:, 0], roads["rut_mm"])
    assert (np.diff(depth) >= 0).all() and (np.diff(high - low) > 0).all()
    assert ((low >= 0) & (low <= depth) & (depth <= high)).all()
    beyond = result["note"].str.contains("years validated")
    assert beyond.equals(result["year"] > LTPP.growth.validated_years)


def test_without_a_measured_depth_the_forecast_is_the_prediction():
    result = rut.forecast(LTPP, pd.DataFrame([ROAD | {"esal_annual": 1e7}]), 5)
    later = LTPP.predict(**ROAD | {"age_yr": 13, "esal_total": 32e6})
    assert result["predicted_rut_mm"][3] == pytest.approx(later)
    assert result["predicted_rut_mm"].isna().tolist() == [False] * 4 + [True] * 2
    assert set(result["years_to_limit"]) == {">3"}


def test_the_terminal_lists_the_most_urgent_road_first(run, tmp_path):
    roads = pd.DataFrame([ROAD] * 3).assign(esal_annual=3e5, rut_mm=[3, 13, 12])
    roads.assign(road=["calm", r"$\bad{$", "soon"]).to_csv(tmp_path / "roads.csv", index=False)
    outcome = run("rut", "forecast", "ltpp", "roads.csv", "--years", 10, "--plot", "f.png")
    assert [line.split()[0] for line in outcome.out.splitlines()[1:]] == [
        r"$\bad{$",
        "soon",
        "calm",
    ]
    assert "validated up to" in outcome.err
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["paper", *typed(AVERAGES), "--years", 5], "cannot forecast"),
        (["ltpp", *typed(ROAD), "--years", 5], "no column esal_annual"),
        (["ltpp", *typed(ROAD), "esal_annual=1", "--years", 10**9], "0 to 100"),
        (["ltpp", *typed(ROAD), "esal_annual=1", "--years", 5, "--limit-mm", "0"], "limit"),
        (["ltpp", *typed(ROAD), "esal_annual=1", "rut_mm=-2", "--years", 5], "impossible"),
        (["ltpp", *typed(ROAD), "esal_annual=1", "rutt_mm=9", "--years", 5], "did you mean"),
        (["ltpp", *typed(ROAD), "esal_annual=1", "Rut LWP=9", "--years", 5], "If 'Rut LWP' is"),
    ],
)
def test_a_forecast_that_cannot_be_made_says_why(run, words, message):
    outcome = run("rut", "forecast", *words)
    assert outcome.status == 2
    assert message in outcome.err


def test_sensitivity_of_the_paper(run, tmp_path):
    assert run("rut", "sensitivity", "paper", "-o", "s.csv", "--plot", "s.png").status == 0
    depths = pd.read_csv("s.csv").groupby("input")["predicted_rut_mm"].agg(["first", "last"])
    assert depths.loc["esal_annual"].tolist() == pytest.approx([4.31, 0.79], abs=0.005)
    assert depths.loc["thickness_in", "last"] == pytest.approx(16.93, abs=0.005)
    assert (tmp_path / "s.png").stat().st_size > 10_000


def network(**columns):
    usual = {"thickness_in": 6, "temperature_c": 14, "age_yr": 8, "esal_annual": 2e5}
    return pd.DataFrame(usual | columns)


def test_a_road_with_no_forecast_is_marked_but_not_ranked_below_safer_ones():
    roads = network(
        name=["calm", "worn", "thick", "blank", "busy"],
        rut_mm=[3, 10, 11, 11.5, 12.3],
        thickness_in=[6, 6, 30, np.nan, 12],
        esal_annual=[2e5, 2e5, 2e5, 2e5, 4.7e6],
    ).set_index("name")
    ranked = rut.summary("ltpp", roads, 10)
    assert ranked.index[0] == "busy" and ranked.index[-2:].tolist() == ["worn", "calm"]
    assert "above the training range" in ranked["note"]["busy"]
    assert "blank" in ranked["note"]["blank"] and np.isnan(ranked["chance_over_limit"]["blank"])
    assert ranked["chance_over_limit"].dropna().is_monotonic_decreasing
    assert ranked["today_mm"].equals(ranked["rut_mm"].rename("today_mm"))


@pytest.mark.parametrize(
    ("columns", "options", "today"),
    [
        ({"section": list("aab"), "age_yr": [9, 4, 4]}, {}, [5, 7]),
        ({"section": list("aab"), "age_yr": [9, 1, 4], "Year": [2020, 2023, 2023]}, {}, [6, 7]),
        ({"section": "1", "route": ["x", "y", "y"], "age_yr": [9, 4, 3]}, {}, [5, 6]),
        ({"section": ["", "", "a"]}, {}, [5, 6, 7]),
        ({"route": "x", "mile": [1, 1, 2], "age_yr": [1, 2, 3]}, {}, [5, 6, 7]),
        ({"route": "x", "mile": [1, 1, 2], "age_yr": [1, 2, 3]}, {"id": ["route", "mile"]}, [6, 7]),
    ],
)
def test_today_is_each_roads_latest_survey(columns, options, today):
    result = rut.forecast("ltpp", network(rut_mm=[5, 6, 7], **columns), 0, **options)
    assert result["predicted_rut_mm"].tolist() == today


@pytest.mark.parametrize(
    "columns",
    [
        {"age_yr": [9, 1], "Visited": [2018, 2024]},
        {},
        {"age_yr": [9, 1], "thickness_in": [6, 8]},
        {"year": [2020, np.nan]},
    ],
)
def test_an_unclear_latest_survey_is_refused(columns):
    with pytest.raises(ValueError, match="rows 1 and 2 are one road.*--id section,"):
        rut.forecast("ltpp", network(section="a", rut_mm=[5, 6], **columns), 3)


def test_the_summary_keeps_the_users_columns_and_takes_a_limit_in_inches(run, tmp_path):
    network(job=["007", "008"], rut_in=[0.1, 0.45]).to_csv(tmp_path / "roads.csv", index=False)
    words = "ltpp", "roads.csv", "--years", 5, "--limit-mm", "0.4in", "--summary", "ranked.csv"
    assert "Limit 10.16 mm" in run("rut", "forecast", *words).err
    ranked = pd.read_csv("ranked.csv", dtype=str)
    added = ["today_mm", "years_to_limit", "earliest_years_to_limit", "chance_over_limit", "note"]
    assert list(ranked)[4:] == ["job", "rut_in", *added]
    assert ranked[["job", "today_mm", "years_to_limit"]].iloc[0].tolist() == ["008", "11.43", "0"]


def test_a_typed_name_that_nothing_reads_is_refused(run):
    for words in ["predict"], ["forecast", "--years", 3, "esal_annual=1e5"]:
        outcome = run("rut", words[0], "ltpp", *typed(ROAD), "growth=3", *words[1:])
        assert outcome.status == 2 and "'growth', which nothing reads" in outcome.err


@pytest.mark.parametrize(("ages", "start"), [([4, 8], 14), ([4, 1], np.nan)])
def test_a_blank_depth_loses_no_history_but_a_new_surface_does(ages, start):
    roads = network(section="a", year=[2020, 2024], age_yr=ages, rut_mm=[14, np.nan])
    (road,) = rut.summary("ltpp", roads, 2).itertuples()
    assert road.rut_mm == pytest.approx(start, nan_ok=True)
    assert ("years old" in road.note) == (start == 14)


def test_an_id_that_joins_two_carriageways_is_refused():
    roads = network(route="x", direction=["N", "S"], age_yr=[4, 5], rut_mm=5)
    with pytest.raises(ValueError, match="--id direction,route"):
        rut.summary("ltpp", roads, 2, id=["route"])
