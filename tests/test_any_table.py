"""`pavement fit` and `predict`, and the audit of a network that was trained elsewhere."""

import numpy as np
import pandas as pd
import pytest

import nn
import pavement
from pavement.fitting.folds import joined


def beams(rows, seed=0):
    random = np.random.default_rng(seed)
    load, span = random.uniform(1, 10, rows), random.uniform(2, 6, rows)
    sag = load * span**2 / 20 + random.normal(0, 0.4, rows) + 2
    return pd.DataFrame({"Load (kN)": load, "Span": span, "Sag (mm)": sag})


def score(model, predictor):
    return next(s for s in model.record.scores[1:] if s["predictor"] == predictor)


def test_from_a_file_to_a_prediction_an_equation_and_an_audit(run, tmp_path):
    table = beams(150).assign(maker="Acme", age_days=28)
    table.loc[[3, 7], "Span"] = np.nan
    table.to_csv(tmp_path / "beams.csv", index=False)
    outcome = run("fit", "beams.csv", "--target", "Sag (mm)", "-o", "m.json", "--plot", "m.png")
    for text in "Inputs: load_kn, span\n", "left out 2: blank span (row 5, 9)", "--group maker":
        assert text in outcome.out
    assert "beats both" in outcome.out and "constant columns are not used: age_days" in outcome.out
    assert (tmp_path / "m.png").stat().st_size > 10_000
    (tmp_path / "new.csv").write_text("span,load_kn\n4,5\n9,5\n")
    assert run("predict", "m.json", "new.csv", "-o", "out.csv").status == 0
    found = pd.read_csv("out.csv")
    assert list(found)[2:] == ["predicted_sag_mm", "sag_mm_low", "sag_mm_high", "note"]
    assert found["predicted_sag_mm"][0] == pytest.approx(6, abs=0.3)
    assert np.isnan(found["predicted_sag_mm"][1]) and "span is above" in found["note"][1]
    module = {}
    exec(run("equation", "m.json", "--format", "python").out, module)
    assert module["predict"](5, 4) == pytest.approx(found["predicted_sag_mm"][0], rel=1e-12)
    assert run("audit", "m.json", "beams.csv", "-o", "report.html").status == 0


def test_the_interval_holds_about_nine_in_ten_new_rows():
    found = pavement.predict(pavement.fit(beams(300), "sag_mm"), beams(3000, 1)).dropna()
    assert 0.85 < found["Sag (mm)"].between(found["sag_mm_low"], found["sag_mm_high"]).mean() < 0.95


def test_replicates_of_noise_do_not_pass_for_skill():
    table = beams(40).assign(**{"Sag (mm)": np.random.default_rng(1).normal(size=40)})
    model = pavement.fit(pd.concat([table] * 4), "sag_mm")
    assert score(model, "network")["r2"] < 0.05 and "do not plan" in model.record.caution
    assert not pavement.audit(model).passed


def test_a_groups_own_level_does_not_pass_for_skill():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"lab": np.arange(12), "x": np.arange(12.0), "y": random.normal(size=12)})
    table = pd.concat([table] * 10).assign(x=lambda d: d["x"] + random.normal(0, 0.01, 120))
    assert score(pavement.fit(table, "y", inputs=["x"]), "network")["r2"] > 0.5
    assert score(pavement.fit(table, "y", group="lab"), "network")["r2"] < 0.1


def test_a_few_large_groups_still_teach_a_curve():
    model = pavement.fit(beams(120).assign(lab=np.arange(120) % 3), "sag_mm", group="lab")
    assert score(model, "network")["r2"] > 0.97 > score(model, "linear regression")["r2"]


def test_groups_that_share_inputs_are_joined():
    found = joined(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 2, 3]))
    assert found.tolist() == [0, 0, 0, 0, 0, 1]


def test_directions_are_proved_and_the_result_keeps_above_zero():
    table = beams(60).assign(**{"Sag (mm)": lambda d: np.maximum(d["Sag (mm)"] - 6, 0)})
    model = pavement.fit(table, "sag_mm", rising=["Load (kN)"], falling=["span"])
    results = pavement.audit(model).checks.set_index("check")["result"]
    claims = ["Never negative", "Never falls with load_kn", "Never rises with span"]
    assert results[claims].tolist() == ["proved"] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sagg_mm"}, "did you mean"),
        ({"inputs": ["span", "sag_mm"]}, "cannot be an input"),
        ({"rising": ["sag_mm"]}, "not one of the inputs"),
        ({"rising": ["span"], "falling": ["span"]}, "span.* both"),
        ({"units": 0}, "whole number"),
        ({"group": "lab"}, "no column lab"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        pavement.fit(beams(20), **{"target": "sag_mm"} | options)


def test_concrete(run, shared_data):
    table = shared_data / "concrete.csv"
    assert run("fit", table, "--target", "strength_mpa", "-o", "m.json").status == 0
    network = score(pavement.load("m.json"), "network")
    assert network["rmse"] < 5.5 and 0.85 < network["coverage"] < 0.95
    assert run("equation", "m.json", "--format", "excel").status == 0


@pytest.fixture
def foreign(tmp_path):
    """u = tanh a - tanh b, and v = 10 + 2 tanh a, with a table that they fit."""
    layers = [(np.eye(2), [0, 0], "tanh"), ([[1, -1], [1, 0]], [0, 0], "linear")]
    model = nn.from_layers(layers, [], [nn.Standard([0, 10], [1, 2])], ["A", "B"], ["u", "v"])
    nn.save(model, tmp_path / "m.json")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    table[["u", "v"]] = model.predict(table.to_numpy())
    table.to_csv(tmp_path / "t.csv", index=False)
    table.assign(v=-table["v"]).to_csv(tmp_path / "other.csv", index=False)


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["t.csv", "--rising", "a", "--falling", "B"], 0, "proved       v: Never falls with A"),
        (["t.csv", "--rising", "b"], 1, "REFUTED      u: Never falls with B"),
        (["other.csv"], 1, "FAILED       Beats the mean of v"),
        ([], 0, "Not checked, as no table was given"),
        (["--rising", "a"], 2, "give a TABLE"),
        (["t.csv", "--rising", "c"], 2, "not one of the model's inputs"),
    ],
)
def test_anyones_network_is_audited(foreign, run, words, status, text):
    outcome = run("audit", "m.json", *words, "-o", "report.html")
    assert outcome.status == status and text in outcome.out + outcome.err


@pytest.mark.parametrize("change", [lambda y: 1e10 * y, lambda y: 10 ** (y / 3 - 9), lambda y: -y])
def test_an_honest_fit_passes_at_any_size_of_target(change):
    table = beams(80).assign(**{"Sag (mm)": lambda d: change(d["Sag (mm)"])})
    audit = pavement.audit(pavement.fit(table, "sag_mm"), table)
    assert audit.passed and "Not checked" not in audit.summary


def test_a_target_that_spans_decades_is_right_at_both_ends():
    table = pd.DataFrame({"x": np.linspace(0, 6, 100)}).assign(y=lambda d: 10 ** d["x"])
    assert pavement.fit(table, "y").predict(x=[1, 5]) == pytest.approx([10, 1e5], rel=0.02)


def test_a_saved_index_is_no_input_and_a_row_of_totals_is_refused(run, tmp_path):
    table = beams(20)
    table.to_csv(tmp_path / "t.csv")
    assert "Inputs: load_kn, span\n" in run("fit", "t.csv", "--target", "sag_mm", "-o", "m").out
    assert '--column "sag=Sag (mm)"' in run("fit", "t.csv", "--target", "sag", "-o", "m").err
    with pytest.raises(ValueError, match="row 21 is the total"):
        pavement.fit(pd.concat([table, table.sum().to_frame().T]), "sag_mm")
