"""Designing and checking mixes, judged by the truth of a lab with other physics than ours."""

import subprocess
import sys
from importlib.resources import files
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from mix_judge import (
    KNOWN,
    PASSING,
    VOIDS,
    Second,
    feasible_requests,
    impossible_requests,
    judge,
    references,
)

import pavement
from pavement import mix
from pavement.mix.checker import Estimate
from pavement.plots.mix import design_chart

LAB = Second(0)
REQUEST = {
    "mix_type": "AC", "nmas": 9.5, "layer": "surface", "gyrations": 70, "pg_high": 64,
    "pg_low": -22, "polymer": "no", "abr": 20, "rap": 22, "ras": 0, "passes": 10000,
    "fi": 3, "rut_mm": 12,
}  # fmt: skip
TYPED = [f"{name}={value}" for name, value in REQUEST.items()]


@pytest.fixture(scope="module")
def table():
    return LAB.table(500)


@pytest.fixture(scope="module")
def model(table):
    return mix.train(table)


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("mix") / "model.json"
    pavement.save(model, path)
    return path


@pytest.fixture(scope="module")
def designs(model):
    return mix.design(model, feasible_requests(LAB, references(LAB, 20, 2)))


@pytest.fixture(scope="module")
def blend(model):
    """A complete mix that meets its targets."""
    return ask(model).loc[0, [*REQUEST, "binder", *PASSING]].to_dict()


def ask(model, spec=None, count=1, **changes):
    spec = spec and pd.DataFrame(spec, columns=["column", "min", "max"])
    return mix.design(model, pd.DataFrame([REQUEST | changes]), spec=spec, alternatives=count)


@pytest.mark.parametrize("voids", [False, True])
def test_designs_truly_meet_their_targets_and_survive_the_plant(model, voids):
    figures = judge(LAB, model, 40, voids=voids, alternatives=1)
    assert figures["meets_truly"] >= 0.95 and figures["served"] >= 0.9
    assert figures["survives"] >= 0.9 and figures["buildable"] == 1


def test_no_impossible_request_meets(model):
    found = mix.design(model, impossible_requests(LAB, 4, 1), alternatives=1)
    assert set(found["status"]) == {"unlikely"}


@pytest.mark.parametrize(
    ("target", "kept", "helps"),
    [
        ({"fi": 200}, "rut_mm", ("pg_low", "less recycled")),
        ({"rut_mm": 0.2}, "fi", ("pg_high 76",)),
    ],
)
def test_an_impossible_request_gets_the_nearest_result_and_advice(model, target, kept, helps):
    (missed,), easy, nearest = target, ask(model).iloc[0], ask(model, **target).iloc[0]
    assert nearest["status"] == "unlikely" and any(words in nearest["note"] for words in helps)
    assert f"{missed} {nearest[f'predicted_{missed}']:.3g}" in nearest["note"]
    way = model.schema.targets
    assert way[missed] * (nearest[f"predicted_{missed}"] - easy[f"predicted_{missed}"]) > 0
    assert way[kept] * (nearest[f"predicted_{kept}"] - REQUEST[kept]) > 0


def test_alternatives_differ_and_those_that_meet_lead(designs):
    assert designs["request"].is_monotonic_increasing
    assert ((designs["status"] == "meets") == (designs["pass_probability"] >= 0.9)).all()
    for _, rows in designs.groupby("request"):
        fewer = "no room for more alternatives" in rows["note"].iloc[0]
        assert rows["alternative"].tolist() == [1, 2, 3][: len(rows)] and fewer == (len(rows) < 3)
        assert (rows["status"] == "meets").is_monotonic_decreasing
        for a, b in combinations(rows[["binder", *PASSING]].to_numpy(), 2):
            assert abs(a - b)[0] >= 0.3 or abs(a - b)[1:].max() >= 4


def test_the_window_is_where_predict_says_meets(model, designs):
    met = designs[designs["status"] == "meets"]
    assert np.array_equal(met["binder"], (met["binder"] * 10).round() / 10)
    mixes = met[[*KNOWN, "fi", "rut_mm", *PASSING]]
    for end, beyond in ("binder_min", -0.1), ("binder_max", 0.1):
        assert (mix.predict(model, mixes.assign(binder=met[end]))["status"] == "meets").all()
        past = mix.predict(model, mixes.assign(binder=(met[end] + beyond).round(1)))
        assert (past["status"] != "meets").all()
    clear = (met["binder_min"] < met["binder"]) & (met["binder"] < met["binder_max"])
    assert clear.mean() > 0.9 and (clear != met["note"].str.contains("drift")).all()
    assert ask(model, fi=200)[["binder_min", "binder_max"]].isna().all(axis=None)


def test_a_design_with_no_room_to_drift_says_so_and_has_no_such_alternatives(model):
    asked = pd.DataFrame([REQUEST | {"fi": fi, "rut_mm": 5.5} for fi in np.geomspace(5, 14, 20)])
    met = mix.design(model, asked).query("status == 'meets'")
    narrow = met[(met["binder"] == met["binder_min"]) | (met["binder"] == met["binder_max"])]
    assert 0 < len(narrow) < len(met) and set(narrow["alternative"]) == {1}
    assert narrow["note"].str.contains("drift").all()


def test_binder_is_usual_for_its_kind_unless_a_target_needs_less(model, table):
    sma = {"mix_type": "SMA", "nmas": 12.5, "pg_high": 70, "polymer": "yes", "gyrations": 80}
    usual = table.query("mix_type == 'SMA' and nmas == 12.5")["binder"].mean()
    easy = ask(model, count=3, **sma, fi=1, rut_mm=30)
    assert easy["binder"][0] == pytest.approx(usual, abs=0.2)
    assert easy["binder"].min() == easy["binder"][0]
    stiff = ask(model, **sma, fi=1, rut_mm=0.9 * easy["predicted_rut_mm"][0]).iloc[0]
    assert stiff["status"] == "meets" and stiff["binder"] < easy["binder"][0]


@pytest.mark.parametrize(
    "column",
    [{"ct_index": 99999}, {"Hamburg max": 2}, {"Flow number": 400}, {"aggregate": "slag"}]
    + [{"Quarry name": "Hill"}, {"source": "Hill"}]
    + [{"TSR request": 85}, {"Rejuvenator ID": "Evo"}, {"Plant ID": 2}, {"Site": "Hill"}],
)
def test_a_column_that_the_model_does_not_check_withholds_meets(model, blend, column):
    found = mix.predict(model, pd.DataFrame([blend | column, blend]))
    assert found["status"].tolist() == ["unchecked", "meets"]
    assert repr(*column) in found["note"][0] and np.isnan(found["pass_probability"][0])


def test_a_request_that_gives_what_is_designed_is_unchecked(model):
    found = ask(model, binder=5.0, binder_max=5.0).iloc[0]
    assert found["status"] == "unchecked" and "put its limits in the spec" in found["note"]
    assert "'binder_max'" in found["note"]


def test_labels_pass_through(model):
    labels = {"ID": 7, "Job name": "I-55", "Request no.": 3, "Remarks": "rush", "Tier note": 2}
    labels |= dict.fromkeys(["Tons", "Due", "PO #", "County", "Priority", "Requested by"], 1)
    labels |= dict.fromkeys(["request", "case", "name", "Paving date", "Notes 2"], 1)
    found = ask(model, **labels)
    assert set(found["status"]) == {"meets"} and found.loc[0, list(labels)].to_dict() == labels


def test_unclear_ageing_and_unread_keywords_are_errors(model, designs):
    with pytest.raises(ValueError, match="'5 days' is unclear"):
        ask(model, aging="5 days")
    with pytest.raises(ValueError, match="'fi', which nothing reads"):
        model.predict(**designs.loc[0, [*KNOWN, "binder", *PASSING, "fi"]])


def test_designs_stay_within_the_range_of_their_nmas(designs, table):
    seen = table.groupby("nmas")[["binder", *PASSING]]
    values = designs[["binder", *PASSING]].to_numpy()
    assert (values >= seen.min().loc[designs["nmas"]].to_numpy()).all()
    assert (values <= seen.max().loc[designs["nmas"]].to_numpy()).all()


def test_a_design_does_not_depend_on_the_other_requests(model, designs):
    rows = designs[designs["request"] == 10]
    alone = mix.design(model, rows[:1][[*KNOWN, "fi", "rut_mm"]])
    assert np.array_equal(alone[["binder", *PASSING]], rows[["binder", *PASSING]])


def test_the_proposed_vma_is_the_specimens_and_their_air_is_left_blank(model):
    lean, rich = ask(model).iloc[0], ask(model, spec=[("binder", 6.6, None)]).iloc[0]
    gained = (rich["vma"] - lean["vma"]) / (rich["binder"] - lean["binder"])
    assert gained == pytest.approx(2.2, abs=0.5) and np.isnan(lean["air_voids"])  # Gmb / Gb


def test_given_voids_pin_the_binder(model):
    real = references(LAB, 15, 4, True)
    asked = feasible_requests(LAB, real, True).assign(fi=0.5, rut_mm=40)  # any mix would do
    found = mix.design(model, asked, alternatives=1)
    assert (found["binder"] - real["binder"]).abs().mean() < 0.2
    assert found[VOIDS].equals(real[VOIDS])


def test_spec_limits_are_hard(model):
    spec = [("binder", 5.805, 6.2), ("No. 4", 60.05, 60.08), ("#200", None, 5)]
    found = ask(model, spec, 3)
    assert found["binder"].between(5.805, 6.2).all() and found["passing_0.075"].max() <= 5
    assert found["passing_4.75"].between(60.05, 60.08).all() and found["binder_min"].min() == 5.9
    assert set(ask(model, spec=[("fi", 100, None)])["status"]) == {"unlikely"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pg_high": 94}, "pg_high is above the training range"),
        ({"rap": -5}, "rap is below the training range (0 to "),
        ({"rap": None}, "rap is blank"),
        ({"mix_type": "OGFC"}, "mix_type 'OGFC' is not in the data (AC, SMA)"),
        ({"nmas": 11}, "no mix of mix_type AC with nmas 11"),
        ({"fi": None}, "the target fi is blank"),
        ({"rut_mm": -1}, "cannot be negative"),
        ({"aging": "LTA"}, "long-term aged"),
        ({"air_voids": 4, "vma": 15}, "not design values at 4%"),
        ({"spec": [("binder", 9.5, None)]}, "spec cannot be met: it needs binder at least 9.5"),
        ({"aging": "Long-term oven aged"}, "long-term aged"),
        ({"abr": 0, "rap": 40}, "abr contradicts rap"),
        ({"abr": 30, "rap": 0}, "abr contradicts rap"),
        ({"spec": [("passing_9.5", None, 80)]}, "it needs passing_9.5 at most 80"),
        ({"spec": [("binder", 5.82, 5.88)]}, "it needs binder 5.82 to 5.88"),
        ({"spec": [("rap", None, 15)]}, "rap 22 breaks the spec (at most 15)"),
        ({"spec": [("binder", 6.6, None)], "air_voids": 7, "vma": 17}, "given voids cannot be met"),
        ({"pg_class": "E"}, "no grade with letters"),
    ],
)
def test_a_refusal_is_one_row_with_its_reason(model, changes, words):
    (row,) = ask(model, **changes).to_dict("records")
    assert row["status"] == "refused" and words in row["note"] and np.isnan(row["binder"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [([("binder", 6, 5)], "min above"), ([("dust", 1, 2)], "cannot be kept")]
    + [([("rut (in)", None, 0.5)], "another unit"), ([("fi", 5, 9)], "its max cannot be kept")]
    + [([("vma", 15, None)], "not design values at 4%")],
)
def test_a_faulty_spec_is_an_error(model, spec, message):
    with pytest.raises(ValueError, match=message):
        ask(model, spec=spec)


def test_a_spec_with_a_column_that_nothing_reads_is_an_error(model):
    spec = pd.DataFrame({"column": "No. 8", "min": [32, 28], "max": [67, 38]})
    for header in "nmas", "Mix":
        with pytest.raises(ValueError, match=f"nothing reads '{header}'.*binds every request"):
            mix.design(model, pd.DataFrame([REQUEST]), spec=spec.assign(**{header: [9.5, 12.5]}))


def test_a_sieve_above_the_models_is_kept_only_if_its_top_sieve_settles_it(model):
    above = ('1"', 100, 100)
    assert ask(model, [above, ('1/2"', 100, 100)])["status"][0] == "meets"
    for spec in [above], [('1"', 90, 99), ('1/2"', 95, None)]:
        with pytest.raises(ValueError, match="cannot be kept"):
            ask(model, spec)


def test_the_pass_probability_is_the_normal_one(model):
    targets = {"fi": np.linspace(2, 8, 9), "rut_mm": np.array([6.0])}
    estimate = Estimate(np.log([[5.0, 5.0]]), np.array([0.2, 0.1]))
    normal = NormalDist().cdf
    expected = [normal(np.log(5 / fi) / 0.2) * normal(np.log(6 / 5) / 0.1) for fi in targets["fi"]]
    chances = np.exp(model.checker.log_chances(estimate, targets).sum(axis=-1))
    assert chances == pytest.approx(expected, abs=3e-4)


def test_predict_agrees_with_design_and_covers_new_batches(model, designs):
    again = mix.predict(model, designs[[*KNOWN, "binder", *PASSING]])
    assert np.allclose(again["predicted_fi"], designs["predicted_fi"]) and "status" not in again
    mixes = references(LAB, 500, 5, True)
    found = mix.predict(model, mixes).dropna(subset="predicted_fi")
    assert len(found) > 450
    for test in "fi", "rut_mm":
        batch = found[test] * np.random.default_rng(0).lognormal(0, 0.04, len(found))
        assert batch.between(found[f"{test}_low"], found[f"{test}_high"]).mean() > 0.88


def test_predict_gives_no_number_for_an_impossible_blend(model):
    first = ask(model).iloc[0]
    row = first[[*KNOWN, "binder", *PASSING]].to_dict()
    assert model.predict(**row)["fi"] == pytest.approx(first["predicted_fi"])
    for change, words in (
        ({"binder": 12}, "binder is above"),
        ({"passing_0.6": 40}, "passing_0.6"),
        ({"nmas": 19}, "contradicts the nmas"),
    ):
        found = mix.predict(model, pd.DataFrame([row, row | change]))
        assert found["predicted_fi"].isna().tolist() == [False, True] and words in found["note"][1]
        with pytest.raises(ValueError, match=words):
            model.predict(**row | change)
    assert model.predict(**row | {"binder": [5, 12]}, unchecked=True)["fi"].shape == (2,)


def test_a_typed_request_needs_only_numpy(path):
    code = (
        "import sys; sys.modules['pandas'] = sys.modules['matplotlib'] = None\n"
        "from pavement.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", code, "mix", "design", path, *TYPED]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "meets" in result.stdout and "synthetic" in result.stdout


def test_the_commands_from_table_to_plot(run, tmp_path):
    assert run("mix", "simulate", "-o", "lab.csv", "--mixes", 100).status == 0
    trained = run("mix", "train", "lab.csv", "-o", "m.json")
    assert all(words in trained.out for words in ("long-term aged", "R² of mean", "synthetic"))
    pd.DataFrame([REQUEST | {"job": "0124"}, REQUEST | {"rap": 99}]).to_csv("r.csv", index=False)
    spec = files("pavement") / "data" / "example_spec.csv"
    options = "--spec", spec, "--alternatives", 2, "-o", "d.csv", "--plot", "d.png"
    assert run("mix", "design", "m.json", "r.csv", *options).status == 0
    found = pd.read_csv("d.csv", dtype={"job": str})
    assert found["status"].tolist() == ["meets", "meets", "refused"] and found["job"][0] == "0124"
    assert set(found["source"]) == {"synthetic"} and (tmp_path / "d.png").stat().st_size > 10_000
    assert run("mix", "predict", "m.json", "d.csv", "-o", "p.csv").status == 0
    assert pd.read_csv("p.csv")["status"].tolist() == ["meets", "meets", "refused"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["design", *TYPED[:-1]], "no column rut_mm"),
        (["design", *TYPED, "air_voids=4"], "not design values at 4%"),
        (["design", *TYPED, "air_viods=7"], "did you mean 'air_viods'"),
        (["design", *TYPED, "--alternatives", 0], "1 to 10 alternatives"),
        (["design", *TYPED, "hamburg_max=3"], "nothing reads"),
        (["predict", *TYPED], "no column binder"),
    ],
)
def test_bad_input_exits_2(run, path, words, message):
    outcome = run("mix", words[0], path, *words[1:])
    assert outcome.status == 2 and message in outcome.err


def test_the_chart_shows_the_designs_and_the_targets(model):
    spec = [("passing_4.75", 50, 70), ("passing_0.075", None, 6)]
    found = ask(model, spec, 3)
    figure = design_chart(model, found, pd.DataFrame(spec, columns=["column", "min", "max"]))
    gradation, windows, balance = figure.axes
    x, y = gradation.lines[0].get_data()
    assert x[0] == pytest.approx(12.5**0.45) and np.array_equal(y, found.loc[0, PASSING])
    assert gradation.lines[3].get_ydata().tolist() == [50, 70, 6] and not gradation.collections
    assert list(windows.lines[0].get_xdata()) == found.loc[0, ["binder_min", "binder_max"]].tolist()
    assert balance.lines[0].get_xydata().tolist() == [
        found.loc[0, ["predicted_rut_mm", "predicted_fi"]].tolist()
    ]
    assert (balance.lines[-2].get_xdata()[0], balance.lines[-1].get_ydata()[0]) == (12, 3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"binder": 5.0, "air_voids": 7, "vma": 21}, "imply about"),
        ({"aging": "LTA"}, "aged"),
        ({"fi": -5}, "negative"),
    ],
)
def test_predict_refuses_what_design_would(model, blend, change, words):
    row = mix.predict(model, pd.DataFrame([blend | change])).iloc[0]
    assert row["status"] == "refused" and np.isnan(row["predicted_fi"])
    assert words in row["note"]


def test_an_unusual_blend_never_meets(model, blend):
    blend = pd.DataFrame([blend])
    blend[PASSING[2:6]] = blend[PASSING[3]][0]  # nothing retained on three sieves running
    blend[PASSING[4:6]] = np.minimum(blend[PASSING[4:6]], 25)
    row = mix.predict(model, blend.assign(fi=0.1, rut_mm=50)).iloc[0]
    assert row["status"] == "unchecked" and "unlike every" in row["note"]


def test_a_vma_alone_is_said_to_be_the_specimens(model):
    assert "not design values" in ask(model, vma=17)["note"][0]


def test_no_mix_is_credited_with_beating_the_best_ever_measured(model):
    checker = model.checker
    targets = {"fi": 2 * checker.raw(checker.best)[:1], "rut_mm": np.array([1e6])}
    estimate = Estimate(np.log([[1e4, 5]]), np.full(2, 0.1))
    assert np.exp(checker.log_chances(estimate, targets)).prod() < 0.01
