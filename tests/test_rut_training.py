"""Both rut recipes, their scores and intervals, on synthetic roads and on LTPP."""

import math

import numpy as np
import pandas as pd
import pytest

import pavement
from pavement import rut
from pavement.fitting import folds, scores
from pavement.rut import recipes, validation
from pavement.rut.regression import regression_tables, two_sided_p
from pavement.rut.surveys import read_surveys, repeat_pairs
from pavement.table import Table

INPUTS = ["thickness_in", "temperature_c", "age_yr", "esal_total"]


@pytest.fixture(scope="module")
def model():
    return rut.train(rut.simulate(120))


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


def test_the_net_never_falls_even_when_the_data_does():
    roads = rut.simulate(20).assign(rut_mm=lambda d: 30 / (1 + d["age_yr"]) + d["thickness_in"])
    model = rut.train(roads.assign(aadt=roads["esal_annual"]), inputs=[*INPUTS, "aadt"])
    x = np.random.default_rng(0).uniform(model.low, model.high, (2000, 5))
    assert (model.unchecked(x) > 0).all()
    for more in np.eye(5)[2:] * model.high / 10:
        assert (model.unchecked(x + more) >= model.unchecked(x)).all()


def test_a_site_surveyed_thirty_times_over_counts_once():
    roads = rut.simulate(15)
    depths = []
    for table in roads, pd.concat([roads, *[roads[:8]] * 30]):
        x, site = table[INPUTS].to_numpy(), pd.factorize(table["site"])[0]
        weight = folds.equal_group_weights(site)
        net, _ = recipes.fit_monotone(INPUTS, x, table["rut_mm"].to_numpy(), weight, 0.1, 3, 0)
        depths.append(net.predict(roads[INPUTS]))
    assert np.allclose(*depths, rtol=0.03)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_site_has_no_say_in_its_own_unseen_prediction(recipe):
    data = read_surveys(Table(rut.simulate(8)), INPUTS, None)
    before, _ = validation.cross_validate(data, recipe, False, 0, None)
    data.rut = np.where(data.site == 0, 50, data.rut)
    after, _ = validation.cross_validate(data, recipe, False, 0, None)
    assert np.array_equal(before[data.site == 0], after[data.site == 0])
    assert not np.array_equal(before, after)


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


def test_pairs_never_span_an_overlay_or_two_sections():
    roads = rut.simulate(1)[:6].assign(
        section=list("aaaabb"), construction_no=[1, 1, 2, 2, 1, 1], age_yr=[1, 4, 0, 2, 3, 8]
    )
    pairs = repeat_pairs(Table(roads), read_surveys(Table(roads), INPUTS, None))
    assert sorted(pairs.years) == [2, 3, 5]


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
    table = Table({"site": list("abcde"), "age_yr": [1, 2, 3, 4, 5], "rut_mm": [2, 4, 5, 4, 5]})
    statistics, terms, ranges = regression_tables(read_surveys(table, ["age_yr"], None)).values()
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
    fresh = rut.train(pavement.read_table(shared_data / "ltpp_rut.csv"))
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
    assert (
        network["r2"] > 1.05 * line(fresh, "unseen", "linear regression, log age and traffic")["r2"]
    )
    assert forecast["rmse_mm"] < 0.9 * line(fresh, "fore", "no change")["rmse_mm"]
    assert 0.85 < network["coverage"] < 0.95 and 0.85 < forecast["coverage"] < 0.95


def test_row_order_and_the_name_of_the_road_column_change_nothing():
    roads = rut.simulate(12)
    model = rut.train(roads, recipe="paper")
    other = rut.train(
        roads.sample(frac=1, random_state=0).rename(columns={"site": "Road ID"}), recipe="paper"
    )
    assert other.record.scores == model.record.scores
    assert other.record.data_fingerprint == model.record.data_fingerprint


def test_repeat_surveys_stay_together_without_any_site_column():
    roads = rut.simulate(40)
    roads["temperature_c"] += np.random.default_rng(1).normal(0, 0.5, len(roads))
    data = read_surveys(Table(roads.drop(columns="site")), INPUTS, None)
    assert pd.Series(data.site).groupby(roads["site"].to_numpy()[data.rows]).nunique().max() == 1


def test_calibration_counts_each_site_once():
    # One site with 1,000 surveys at 9 is 1% of 100 sites, though 91% of the rows.
    values = np.concatenate((np.linspace(1, 2, 99), np.full(1000, 9)))
    site = np.minimum(np.arange(1099), 99)
    assert validation.upper_quantile(values, site) == pytest.approx(1.97, abs=0.015)


def test_the_interval_comes_from_unseen_sites_and_baselines_from_other_sites():
    roads = rut.simulate(8)
    model, data = rut.train(roads), read_surveys(Table(roads), INPUTS, None)
    unseen, _ = validation.cross_validate(data, "default", False, 0, None)
    assert model.interval == validation.calibrate_interval(data.rut, unseen, data.site)
    fold, mean = validation.site_folds(data, 0), validation.baselines(data, 0)["mean"]
    assert mean[0] == pytest.approx(data.rut[fold != fold[0]].mean())
