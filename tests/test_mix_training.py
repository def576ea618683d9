"""The ADNN, both recipes, and their scores."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import second_lab
from mix_judge import KNOWN, Second, judge

import nn
import pavement
from pavement import mix
from pavement.mix import adnn, training
from pavement.mix.lab import GROUP, ROW
from pavement.mix.simulation import SIEVES
from pavement.mix.training import prepare
from pavement.mix.trust import is_predictable, scatter
from pavement.table import Table

RELEASED = Path(__file__).parent / "released"
design = partial(mix.design, alternatives=1)


@pytest.fixture(scope="module")
def table():
    return second_lab.table(200)


@pytest.fixture(scope="module")
def paper(table):
    return mix.train(table, recipe="paper")


@pytest.fixture(scope="module")
def default(table):
    return mix.train(table)


def scores(model):
    return pd.DataFrame(model.record.scores).set_index("output")


def raw_rows(model, table):
    rows = training.prepare(Table(table), "paper", model.schema.known).specimens
    return adnn.examples(model.schema, model.record.recipe, rows)


def test_the_paper_recipe_is_the_papers(paper):
    network = paper.adnn.network
    widths = [units for units, _ in network.shapes.values()]
    assert [network.nodes[0].width, *widths] == [27, 25, 20, 15, 10, 5, 1, 5, 10, 15, 20, 25, 27]
    assert [n.width for n in network.nodes if isinstance(n.operation, nn.operations.Add)] == [
        25,
        27,
    ]
    assert len(paper.record.history.training) == paper.record.history.kept_epoch == 300
    assert [type(scaler) for scaler in paper.adnn.input_scalers] == [nn.YeoJohnson, nn.MinMax]
    assert len(scores(paper)[["mae", "mse", "huber", "r2"]].dropna()) == 27


def test_knowns_come_out_exact_and_unknowns_are_never_read(paper, table):
    x, _, known = raw_rows(paper, table)
    y = paper.adnn.predict(x)
    assert known.sum() == 18
    assert np.allclose(y[:, known], x[:, known], rtol=1e-11, atol=1e-11)
    assert np.array_equal(y, paper.adnn.predict(np.where(known, x, 0)))


def test_retained_is_equation_1(paper):
    passing = dict(zip(SIEVES, [96, 85, 60, 40, 28, 19, 12, 8, 5], strict=True))
    row = second_lab.references(1, 0).assign(**passing)
    x, names, _ = adnn.examples(paper.schema, "paper", {n: row[n].to_numpy() for n in row})
    assert (names[-8], names[-1]) == ("retained_12.5", "retained_0.15")
    assert x[0, -8:].tolist() == [4, 11, 25, 20, 12, 9, 7, 4]


def test_the_paper_recipe_designs_for_unseen_mixes_of_another_lab(paper):
    figures = judge(Second(0), paper, 50, voids=True)
    assert figures["designed"] > 0.9 and figures["binder_r2"] > 0.85 and figures["buildable"] == 1
    designs = design(paper, second_lab.references(9, 1)[[*KNOWN, "fi", "rut_mm"]])
    assert len(designs) == 9 and set(designs["status"]) == {"unchecked"}


@pytest.mark.parametrize("recipe", ["paper", "default"])
def test_no_mix_is_in_two_parts_and_the_scalers_saw_only_training(recipe, table, request):
    model = request.getfixturevalue(recipe)
    points = mix.evaluate(model, table)
    assert points.attrs["training_data"]
    binder = points[points["output"] == "binder"]
    assert binder.groupby(table["mix_id"].to_numpy()[binder["row"]])["part"].nunique().max() == 1
    shares = binder["part"].value_counts(normalize=True)
    assert shares["test"] == pytest.approx(0.2, abs=0.03)
    column = model.adnn.input_names.index("binder")
    ends = np.array([[0.0], [1.0]]) * np.ones(len(model.adnn.input_names))
    for scaler in reversed(model.adnn.input_scalers):
        ends = scaler.inverse(ends)
    seen = binder.loc[binder["part"] == "train", "measured"]
    assert np.allclose(ends[:, column], [seen.min(), seen.max()])
    assert set(mix.evaluate(model, second_lab.table(40, seed=9))["part"]) == {"new"}


@pytest.mark.parametrize("recipe", ["paper", "default"])
def test_every_recorded_score_can_be_recomputed_in_any_row_order(recipe, table, request):
    model = request.getfixturevalue(recipe)
    points = mix.evaluate(model, table.sample(frac=1, random_state=0))
    assert points.attrs["training_data"] and points.attrs["ranges"] == model.schema.ranges
    assert points.attrs["scores"] == model.record.scores
    for output, rows in points[points["part"] == "test"].groupby("output"):
        error = rows["predicted"] - rows["measured"]
        r2 = 1 - (error**2).mean() / rows["measured"].var(ddof=0)
        assert scores(model)["mae"][output] == pytest.approx(error.abs().mean(), abs=1e-9)
        assert scores(model)["r2"][output] == pytest.approx(r2)


@pytest.mark.parametrize("name", ["mix_default", "mix_paper_recipe", "mix_no_tests"])
def test_released_files_know_their_table_and_still_design(name):
    model, rows = (
        pavement.load(RELEASED / f"{name}.json"),
        pavement.read_table(RELEASED / "lab.csv"),
    )
    found, recorded = mix.evaluate(model, rows).attrs, {s["output"]: s for s in model.record.scores}
    assert found["training_data"] and found["ranges"] == model.schema.ranges
    assert (
        len(found["scores"]) == {"mix_default": 2, "mix_paper_recipe": 27, "mix_no_tests": 0}[name]
    )
    for line in found["scores"]:
        for key in "mae", "r2", "r2_of_mean", "r2_of_linear":
            assert line[key] == pytest.approx(recorded[line["output"]][key], abs=1e-8)
    requests = pd.read_csv(RELEASED / "mixes.csv")[[*KNOWN, "fi", "rut_mm"]][:1]
    status = "meets" if name == "mix_default" else "unchecked"
    assert set(design(model, requests.assign(fi=4, rut_mm=12))["status"]) == {status}


def test_the_intervals_in_an_evaluation_are_the_files_own(default, table):
    def coverage(model):
        points = mix.evaluate(model, table).dropna(subset="low")
        assert set(points["output"]) == {"fi", "rut_mm"}
        return points["measured"].between(points["low"], points["high"]).mean()

    forged = replace(default.checker, scatter=default.checker.scatter / 100)
    assert 0.7 < coverage(default) < 0.95 and coverage(replace(default, checker=forged)) < 0.5


def test_the_scatter_comes_from_mixes_that_a_member_never_saw():
    """With 20 columns of noise and 40 mixes, errors on seen mixes would be far too small."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(40, 20))).add_prefix("x")
    rows = rows.assign(binder=random.uniform(5, 6, 40), fi=random.lognormal(2, 0.2, 40))
    model = mix.train(rows, known=[f"x{k}" for k in range(20)])
    assert model.checker.scatter.min() > 0.2 and model.unpredictable == ["fi"]


def test_the_adnn_builder_takes_the_papers_variants():
    known = [True, True, False]
    x = np.array([[0.2, 0.4, 0.9], [0.2, 0.4, 0.1]])
    masked, plain = (
        mix.build_adnn(known, (8, 2, 8), skips=(8,), mask_unknown=flag, pass_known=flag).predict(x)
        for flag in (True, False)
    )
    assert masked[0, 2] == masked[1, 2] and np.array_equal(masked[:, :2], x[:, :2])
    assert plain[0, 2] != plain[1, 2] and plain[0, 0] != x[0, 0]
    with pytest.raises(ValueError, match="both encoder and decoder"):
        mix.build_adnn(known, (8, 2, 8))


def test_calibration_recovers_a_known_scatter():
    random = np.random.default_rng(0)
    for specimens, expected in (0, 0.1), (0.05, 0.1), (0.2, np.sqrt(0.05 / 2)):
        errors = random.normal(0, np.hypot(0.1, specimens), 40_000)
        found = scatter(errors, np.full(40_000, specimens**2), np.arange(40_000))
        assert found == pytest.approx(expected, rel=0.02)


def test_a_few_groups_that_differ_widen_the_scatter():
    groups = np.arange(60) % 4
    errors = np.array([0.1, -0.1, 0.3, -0.3])[groups]  # squares: 0.05 ± 0.04 / √3
    assert scatter(errors, np.zeros(60), groups) == pytest.approx(np.sqrt(0.05 + 0.04 / np.sqrt(3)))


def test_the_checker_bends_only_where_the_results_do():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(150, 8))).add_prefix("x")
    rows["binder"] = random.uniform(5, 7, 150)
    noise = random.lognormal(0, 0.1, (2, 150))
    rows["fi"], rows["rut_mm"] = np.exp([rows["binder"] - 4, 1 + (rows["binder"] - 6) ** 2]) * noise
    found = scores(mix.train(rows, known=[f"x{k}" for k in range(8)]))
    assert found["r2"]["fi"] > found["r2_of_linear"]["fi"] - 0.001
    assert found["r2"]["rut_mm"] > found["r2_of_linear"]["rut_mm"] + 0.1


@pytest.mark.parametrize(
    ("change", "options", "status"),
    [
        (lambda t: t.drop(columns=["fi", "rut_mm", "nmas", "mix_id"]), {}, "unchecked"),
        (lambda t: t[["binder", "passing_4.75"]], {}, "unchecked"),
        (
            lambda t: t.assign(passing_19=100.0, gyrations=50, shrinkage=-t.fi, stone=t.layer),
            {"known": [*KNOWN, "stone", "vma"], "at_most": ["shrinkage"]},
            "meets",
        ),
    ],
)
def test_other_labs_tables(change, options, status):
    rows = change(mix.simulate(120, seed=2))
    model = mix.train(rows, **options)
    requests = rows[model.schema.chosen].iloc[::80].assign(job=1)
    designs = design(model, requests.assign(**dict.fromkeys(model.schema.targets, -2.0)))
    assert designs["status"].mode()[0] == status
    passing = designs[model.schema.sieves].dropna()
    assert (np.diff(passing, prepend=100, append=0) <= 0).all()


def design_voids(change):
    rows = mix.simulate(100, seed=3)
    air = change(rows) + np.random.default_rng(0).normal(0, 0.1, len(rows))
    model = mix.train(rows.assign(air_voids=air, vma=air + rows["vbe"]))
    return model, rows[model.schema.chosen][:1].assign(fi=2, rut_mm=15)


def limit(column, low, high):
    return pd.DataFrame({"column": [column], "min": [low], "max": [high]})


def test_job_mix_formulas_all_at_4_percent_say_nothing_of_voids():
    model, request = design_voids(lambda rows: 4)
    designs = design(model, request)
    assert set(designs["status"]) == {"meets"} and designs[["air_voids", "vma"]].isna().all(
        axis=None
    )
    for spec in limit("air_voids", 3.5, 4.5), limit("vma", 15, None):
        with pytest.raises(ValueError, match="cannot predict it"):
            design(model, request, spec=spec)


def test_voids_that_follow_the_binder_are_printed_and_can_be_limited():
    model, request = design_voids(lambda rows: 4 - 1.5 * (rows["binder"] - 5.7))
    designs = design(model, request, spec=limit("air_voids", 4.3, 4.8))
    assert designs["air_voids"].between(4.3, 4.8).all()
    assert np.allclose(designs["air_voids"], 4 - 1.5 * (designs["binder"] - 5.7), atol=0.15)


def test_real_ltpp_mixes_have_no_predictable_gradation(shared_data):
    rows = pavement.read_table(shared_data / "ltpp_mixes.csv")
    model = mix.train(rows, known=["gmm", "gmb", "air_voids"], group="state")
    assert not scores(model)["predictable"][model.schema.sieves].any()
    assert set(design(model, {"gmm": [2.48], "gmb": [2.35]})["status"]) == {"unchecked"}


@pytest.mark.parametrize("form", ["an id for each specimen", "no id, and a measured binder"])
def test_replicates_in_disguise_stay_on_one_side(form):
    table = mix.simulate(60)
    if "no id" in form:
        jitter = np.random.default_rng(0).normal(0, 0.05, len(table))
        disguised = table.drop(columns="mix_id").assign(binder=table["binder"] + jitter)
    else:
        disguised = table.assign(mix_id=np.arange(len(table)))
    rows = prepare(Table(disguised), "default").specimens
    assert (
        pd.Series(rows[GROUP]).groupby(table["mix_id"].to_numpy()[rows[ROW]]).nunique().max() == 1
    )


def test_a_target_that_the_model_lacks_is_never_met():
    header = "Depth after 20,000 passes"
    table = mix.simulate(60).rename(columns={"rut_mm": header})
    model = mix.train(table)
    assert repr(header) in model.record.remarks[0]
    request, names = table.dropna()[:1][model.schema.chosen].assign(fi=0.5), ["rut_mm", header]
    found = design(model, pd.concat([request, *(request.assign(**{n: 1}) for n in names)]))
    assert found["status"].tolist() == ["meets", "unchecked", "unchecked"]
    assert all(f"does not check {n!r}" in found["note"][k] for k, n in enumerate(names, 1))


def test_skill_in_one_group_alone_is_not_skill():
    measured, groups = np.r_[np.linspace(-9, 9, 20), np.tile([-1.0, 1], 20)], np.arange(60) // 20
    assert is_predictable(measured, measured / 2, np.zeros(60), np.arange(60) % 3)
    assert not is_predictable(measured, np.where(groups == 0, measured, 0), np.zeros(60), groups)
