"""Both rut recipes, their scores and intervals, on synthetic roads and on LTPP."""

import math

import numpy as np
import pandas as pd
import pytest

import pavement
from pavement import rut
from pavement.fitting import folds, intervals, scores
from pavement.fitting.evaluation import unseen_bounds
from pavement.fitting.rows import Rows
from pavement.rut import recipes, training
from pavement.rut.regression import regression_tables, two_sided_p
from pavement.rut.surveys import read_surveys, repeat_pairs
from pavement.table import Table

INPUTS = ["thickness_in", "temperature_c", "age_yr", "esal_total"]


@pytest.fixture(scope="module")
def model():
    return rut.train(rut.simulate(120))


def built(roads, **options):
    """The trials of a training by (part, predictor), and its rows."""
    table = Table(roads)
    _, trials, data = training.build(table, training.checked_options(table, **options))
    return {(trial.part.split()[0].strip(","), trial.predictor): trial for trial in trials}, data


def pairs_of(roads, **options):
    table = Table(roads)
    checked = training.checked_options(table, **options)
    return repeat_pairs(table, read_surveys(table, checked)[0], checked.id)


def line(model, part, predictor):
    scores = model.record.scores
    return next(s for s in scores if s["part"].startswith(part) and s["predictor"] == predictor)


def test_scores_by_hand():
    assert scores.r_squared([1, 2, 3], [3, 2, 1]) == pytest.approx(-3)
    weight = folds.equal_group_weights(np.array(["a", "a", "b"]))
    assert scores.rmse([0, 0, 0], [1, 1, 3], weight) == pytest.approx(math.sqrt(5))


@pytest.mark.parametrize("seed", range(5))
def test_splits_keep_groups_whole(seed):
    groups = np.random.default_rng(seed).integers(0, 20, 400)
    for split, sizes in (
        (folds.folds(groups, 5, seed), [4] * 5),
        (folds.parts(groups, (0.7, 0.15, 0.15), seed), [14, 3, 3]),
    ):
        assert [len(set(groups[split == k])) for k in range(len(sizes))] == sizes


def test_new_synthetic_roads_are_predicted_and_covered(model):
    roads = rut.simulate(500, seed=1)
    result = rut.predict(model, roads).dropna()
    assert scores.r_squared(result["rut_mm"], result["predicted_rut_mm"]) > 0.55
    assert (
        0.85 < result["rut_mm"].between(result["rut_low_mm"], result["rut_high_mm"]).mean() < 0.95
    )
    assert result["note"].str.contains("synthetic").all()


def test_new_synthetic_roads_are_forecast_and_covered(model):
    roads = rut.simulate(500, seed=1)
    today, later = roads[1::8].reset_index(), roads[5::8].reset_index()
    result = rut.forecast(model, today, 12)
    year = (later["age_yr"] - today["age_yr"]).round().astype(int)
    found = result.iloc[today.index * 13 + year].reset_index()
    ok = found["predicted_rut_mm"].notna()
    depth, found = later["rut_mm"][ok], found[ok]
    no_change = scores.rmse(depth, found["rut_mm"])
    assert scores.rmse(depth, found["predicted_rut_mm"]) < 0.6 * no_change
    assert 0.84 < depth.between(found["rut_low_mm"], found["rut_high_mm"]).mean() < 0.96


@pytest.mark.usefixtures("one_decay")
def test_the_net_never_falls_even_when_the_data_does():
    roads = rut.simulate(20).assign(rut_mm=lambda d: 30 / (1 + d["age_yr"]) + d["thickness_in"])
    model = rut.train(
        roads.assign(aadt=roads["esal_annual"]), inputs=[*INPUTS, "aadt"], rising=["aadt"]
    )
    x = np.random.default_rng(0).uniform(model.low, model.high, (2000, 5))
    assert (model.unchecked(x) > 0).all()
    for more in np.eye(5)[2:] * model.high / 10:
        assert (model.unchecked(x + more) >= model.unchecked(x)).all()


def test_a_site_surveyed_thirty_times_over_counts_once():
    roads = rut.simulate(15)
    depths = []
    for table in roads, pd.concat([roads, *[roads[:8]] * 30]):
        data = read_surveys(Table(table), training.checked_options(Table(table)))[0]
        net, _ = recipes.fit_monotone(data, INPUTS[2:], 0.1, 3, 0)
        depths.append(net.predict(roads[INPUTS]))
    assert np.allclose(*depths, rtol=0.03)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_site_has_no_say_in_its_own_unseen_prediction(recipe):
    roads = rut.simulate(8)
    deeper = roads.assign(rut_mm=roads["rut_mm"] + 9 * (roads["site"] == "S001"))
    (before, data), (after, _) = built(roads, recipe=recipe), built(deeper, recipe=recipe)
    for predictor in "network", "mean", "linear regression":
        same = before["unseen", predictor].predicted == after["unseen", predictor].predicted
        assert same[data.places < 8].all() and not same.all()


@pytest.mark.usefixtures("one_decay")
def test_a_site_has_no_say_in_its_own_forecast():
    # Its last survey is only ever the later one of a pair, so nothing it forecasts from moves.
    roads = rut.simulate(8)
    deeper = roads.assign(rut_mm=roads["rut_mm"] + 9 * (roads.index == 7))
    before, after = (built(r)[0]["forecast", "from the measured depth"] for r in (roads, deeper))
    site = before.group == before.group[before.measured != after.measured][0]
    assert np.array_equal(before.predicted[site], after.predicted[site])
    assert not np.array_equal(before.predicted, after.predicted)


def test_an_interval_is_not_calibrated_on_its_own_fold():
    fold = np.arange(100) % 5
    y = np.where(fold == 0, 50.0, np.linspace(-1, 1, 100))
    data = Rows([], "y", np.empty((100, 0)), y, np.arange(100), np.arange(100))
    bounds = unseen_bounds(intervals.Offsets, data, np.zeros(100), fold)
    assert bounds[fold == 0].max() <= 1 and (bounds[fold != 0, 1] == 50).all()


@pytest.mark.usefixtures("one_decay")
def test_the_recorded_coverage_can_fail():
    # One site of five is unlike the rest, in its level and in its growth.
    roads = rut.simulate(5)
    roads.loc[:7, "rut_mm"] = 40 + 8 * roads["age_yr"]
    trials, _ = built(roads)
    for trial in trials["unseen", "network"], trials["forecast", "from the measured depth"]:
        wild = trial.measured > 40
        assert not scores.inside(trial.measured, trial.bounds)[wild].any()


def test_noise_is_called_noise_and_blanks_are_named(run, tmp_path):
    roads = rut.simulate(30)
    roads["rut_mm"] = np.random.default_rng(1).uniform(2, 12, 30).repeat(8)
    roads.loc[[3, 5], "age_yr"] = np.nan
    roads.to_csv(tmp_path / "roads.csv", index=False)
    outcome = run("rut", "train", "roads.csv", "-o", "m.json")
    assert "do not plan with it" in outcome.out
    assert "left out 2: blank age_yr (row 5, 7)" in outcome.out
    run("rut", "train", "roads.csv", "-o", "again.json")
    assert (tmp_path / "m.json").read_bytes() == (tmp_path / "again.json").read_bytes()


def test_the_papers_inputs_are_chosen_when_there_is_no_age():
    roads = rut.simulate(8).drop(columns=["age_yr", "esal_total"])
    model = rut.train(roads.assign(modulus_ksi=np.arange(10.0, 18).repeat(8)))
    assert model.inputs == pavement.load("paper").inputs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d[:6], "6 complete rows"),
        (lambda d: d.assign(site="A"), "has 1 site"),
        (lambda d: d.assign(temperature_c=12), "temperature_c is constant"),
        (lambda d: d.assign(rut_mm=4), "rut_mm is constant"),
        (lambda d: d.assign(rut_mm=-d["rut_mm"]), "row 1, column 'rut_mm'.*impossible"),
        (lambda d: d.assign(esal_total=np.inf), "infinite"),
        (lambda d: d.assign(rut_mm=np.nan), "no row with all"),
        (lambda d: d.rename(columns={"thickness_in": "thicknes_in"}), "did you mean"),
    ],
)
def test_a_table_that_cannot_be_learnt_from_says_why(change, message):
    with pytest.raises(ValueError, match=message):
        rut.train(change(rut.simulate(6)))


@pytest.mark.parametrize(
    ("columns", "options", "years"),
    [
        ({"section": list("aabb")}, {}, [1, 4]),
        ({"construction_no": [1, 2, 2, 3]}, {}, [2]),
        ({"thickness_in": [4, 4, 6, 7]}, {}, [1]),
        ({"route": list("xyxz")}, {}, [3]),
        ({"state": list("xyxz"), "site": list("pqpr")}, {"id": ["section"]}, [3]),
        ({"year": [2000, 2001, 2012, 2016]}, {}, [1, 4]),  # resurfaced in 2008
        ({"year": [2010, 2011, 2001, 2005]}, {}, [1, 4]),
        ({"section": None, "mile": [1, 2, 3, 2]}, {"id": ["mile"]}, [6]),
        ({"section": None, "route": "x"}, {"group": "route"}, []),
        ({}, {"separate_roads": True}, []),
    ],
)
def test_only_surveys_of_one_surface_are_paired(columns, options, years):
    roads = rut.simulate(1)[:4].assign(age_yr=[1, 2, 4, 8], **columns).dropna(axis=1)
    assert sorted(pairs_of(roads, **options).years) == years


@pytest.mark.usefixtures("one_decay")
def test_roads_surveyed_once_validate_no_forecast(run, tmp_path):
    roads = rut.simulate(10).drop(columns="section").rename(columns={"site": "route"})
    roads.to_csv(tmp_path / "roads.csv", index=False)
    refusal = run("rut", "train", "roads.csv", "-o", "m.json")
    assert refusal.status == 2
    assert all(option in refusal.err for option in ("--group", "--id", "--separate-roads"))
    for words in ["--group", "route"], ["--separate-roads"]:
        assert (
            "No forecast is validated"
            in run("rut", "train", "roads.csv", "-o", "m.json", *words).out
        )
    assert (
        "validated up to" in run("rut", "train", "roads.csv", "-o", "m.json", "--id", "route").out
    )


@pytest.mark.usefixtures("one_decay")
def test_a_forecast_no_better_than_no_change_is_not_validated():
    roads = rut.simulate(10)
    roads["rut_mm"] = roads.groupby("site")["rut_mm"].transform("first")
    assert rut.train(roads).growth.validated_years == 0


@pytest.mark.usefixtures("one_decay")
def test_an_input_that_grows_is_not_frozen(run, tmp_path):
    roads = rut.simulate(12).rename(columns={"esal_total": "cumulative_trucks"})
    roads.to_csv(tmp_path / "roads.csv", index=False)
    train = "rut", "train", "roads.csv", "-o", "m.json", "--inputs"
    assert run(*train, "age_yr,cumulative_trucks").status == 0
    outcome = run("rut", "forecast", "m.json", "roads.csv", "--years", 5)
    assert outcome.status == 2 and "--column esal_total=cumulative_trucks" in outcome.err
    mend = "--column", "esal_total=cumulative_trucks"
    assert run(*train, "age_yr,esal_total", *mend).status == 0
    assert run("rut", "forecast", "m.json", "roads.csv", "--years", 5, *mend).status == 0


def test_no_role_comes_from_a_word_in_a_name():
    roads = rut.simulate(20).assign(traffic_speed=np.linspace(20, 100, 20).repeat(8))
    model = rut.train(roads.assign(rut_mm=500 / roads["traffic_speed"]), inputs=["traffic_speed"])
    assert model.rising == [] and line(model, "unseen", "network")["r2"] > 0.8


def test_a_model_of_recent_surfaces_has_their_level():
    roads, laid = rut.simulate(60), np.linspace(1980, 2015, 60).repeat(8)
    roads = roads.assign(year=laid + roads["age_yr"], rut_mm=roads["rut_mm"] * (1 + (laid < 2000)))
    new = rut.simulate(100, seed=1)
    model = rut.train(roads, since=2000)
    depth = rut.predict(model, new)["predicted_rut_mm"]
    assert depth.mean() / new["rut_mm"][depth.notna()].mean() == pytest.approx(1, abs=0.15)
    assert (
        model.inputs == INPUTS and line(model, "unseen", "network")["rows"] == (laid >= 2000).sum()
    )


def test_the_chance_over_a_limit_is_calibrated_on_new_roads(model):
    roads = rut.simulate(1500, seed=2)
    today, later = roads[1::8].reset_index(), roads[5::8].reset_index()
    year = (later["age_yr"] - today["age_yr"]).round().astype(int)
    chance = rut.forecast(model, today, 12, limit_mm=8)["chance_over_limit"].to_numpy()
    chance, crossed = chance[today.index * 13 + year], later["rut_mm"] >= 8
    for rows in chance < 0.2, (chance >= 0.2) & (chance < 0.8), chance >= 0.8:
        assert crossed[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.08)


def test_part_of_a_file_does_not_claim_its_checksum(tmp_path):
    pavement.write_table(rut.simulate(5), tmp_path / "roads.csv")
    roads = pavement.read_table(tmp_path / "roads.csv")
    whole, part = (rut.train(table, recipe="paper").record for table in (roads, roads[8:]))
    assert len(whole.data_sha256) == 64 and part.data_sha256 == ""


@pytest.mark.parametrize(
    ("t", "freedom", "p"),
    # Closed forms for 1 and 2 degrees of freedom, two textbook critical values, and the paper's.
    [(1, 1, 0.5), (2, 2, 1 - 2 / 6**0.5), (2.228139, 10, 0.05), (1.959964, 5e5, 0.05), (0, 9, 1)],
)
def test_p_values(t, freedom, p):
    assert two_sided_p(t, freedom) == pytest.approx(p, rel=1e-4)
    assert two_sided_p(-7.90, 65) == pytest.approx(4.45e-11, rel=0.03)


def test_regression_by_hand():
    # Sxx = 10, Sxy = 6, Syy = 6: slope 0.6, intercept 2.2, residual variance 2.4 / 3.
    x, y = np.array([[1.0], [2], [3], [4], [5]]), np.array([2.0, 4, 5, 4, 5])
    data = Rows(["age_yr"], "rut_mm", x, y, np.arange(5), np.arange(5))
    statistics, terms, ranges = regression_tables(data).values()
    assert statistics["value"].tolist() == pytest.approx([0.6**0.5, 0.6, 7 / 15, 0.8**0.5, 5])
    assert terms["coefficient"].tolist() == pytest.approx([2.2, 0.6])
    assert terms["standard_error"].tolist() == pytest.approx([0.88**0.5, 0.08**0.5])
    assert ranges.iloc[0].tolist()[1:] == pytest.approx([3, 2.5**0.5, 1, 5])


def test_evaluate_knows_the_training_data_and_repeats_its_scores():
    roads = rut.simulate(12)
    model = rut.train(roads, recipe="paper")
    again = rut.evaluate(model, roads.astype(str))
    assert again.is_training_data
    assert again.scores["r2"].tolist() == pytest.approx([s["r2"] for s in model.record.scores])
    assert not rut.evaluate(model, rut.simulate(12, seed=1)).is_training_data


@pytest.mark.parametrize("name", ["ltpp_texas.csv", "ltpp_rut.csv"])
def test_the_paper_recipe_runs_on_real_surveys(run, shared_data, name):
    outcome = run("rut", "train", shared_data / name, "--recipe", "paper", "-o", "m.json")
    assert outcome.status == 0
    for text in "Multiple R", "standard_error", "Ranges", "validation", "unseen sites":
        assert text in outcome.out
    model = pavement.load("m.json")
    assert line(model, "all rows", "network")["r2"] > line(model, "unseen", "network")["r2"]


def test_the_built_in_model_is_what_its_command_gives(shared_data):
    fresh = rut.train(pavement.read_table(shared_data / "ltpp_rut.csv"), since=1998)
    shipped = pavement.load("ltpp")
    assert shipped.record.data_sha256 == fresh.record.data_sha256
    x = np.random.default_rng(0).uniform(shipped.low, shipped.high, (500, 4))
    assert np.allclose(fresh.unchecked(x), shipped.unchecked(x), rtol=0.01)
    assert fresh.interval == pytest.approx(shipped.interval, abs=0.01)
    assert np.allclose(fresh.growth.margins, shipped.growth.margins, atol=0.03)
    for ours, stored in zip(fresh.record.scores, shipped.record.scores, strict=True):
        assert ours["r2"] == pytest.approx(stored["r2"], abs=0.003)
    network, forecast = (
        line(fresh, "unseen", "network"),
        line(fresh, "fore", "from the measured depth"),
    )
    assert network["r2"] > line(fresh, "unseen", "linear regression")["r2"] > 0
    assert forecast["rmse_mm"] < 0.9 * line(fresh, "fore", "no change")["rmse_mm"]
    assert 0.85 < network["coverage"] < 0.95 and 0.85 < forecast["coverage"] < 0.95


def test_row_order_and_the_name_of_the_road_column_change_nothing():
    roads = rut.simulate(12)
    model = rut.train(roads, recipe="paper")
    other = rut.train(
        roads.sample(frac=1, random_state=0).rename(columns={"site": "Site ID"}), recipe="paper"
    )
    assert other.record.scores == model.record.scores
    assert other.record.data_fingerprint == model.record.data_fingerprint


def test_calibration_counts_each_site_once():
    # One site with 1,000 surveys at 9 is 1% of 100 sites, though 91% of the rows.
    values = np.concatenate((np.linspace(1, 2, 99), np.full(1000, 9)))
    site = np.minimum(np.arange(1099), 99)
    assert intervals.upper_quantile(values, site) == pytest.approx(1.97, abs=0.015)


@pytest.mark.usefixtures("one_decay")
def test_the_interval_comes_from_unseen_sites():
    roads = rut.simulate(8)
    unseen = built(roads)[0]["unseen", "network"]
    ratio = np.sort(unseen.measured / unseen.predicted)
    assert rut.train(roads).interval == pytest.approx(ratio[[0, -1]])  # 8 sites show no more tail
