"""PASSED is withheld from a file whose numbers were changed, though its checksum is made good."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nn
import pavement
from nn.storage import checksum
from pavement import mix, rut

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(autouse=True)
def no_pages(monkeypatch):
    monkeypatch.setattr("pavement.report.report", lambda *_: "")  # drawing takes most of the time


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("honest"), np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 3, (80, 2)), columns=["a", "b"])
    table["y"] = table["a"] ** 2 - table["b"] + random.normal(0, 0.5, 80)
    lab = mix.simulate(100).drop(columns=[f"passing_{mm}" for mm in (12.5, 1.18, 0.6, 0.3, 0.15)])
    for kind, rows, train in (
        ("rut", rut.simulate(16), rut.train),
        ("fit", table, lambda rows: pavement.fit(rows, "y", rising=["a"])),
        ("mix", lab, mix.train),
    ):
        pavement.write_table(rows, folder / f"{kind}.csv")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("pavement.rut.recipes.DECAYS", {0.25: 0})  # as `one_decay` does
            model = train(pavement.read_table(folder / f"{kind}.csv"))
        pavement.save(model, folder / f"{kind}.json")
    return folder


def scale(*path, by):
    def forge(model):
        for key in path[:-1]:
            model = model[key]
        model[path[-1]] = (np.array(model[path[-1]]) * by).tolist()

    return forge


def narrow_interval(model):
    model["interval"] = [0.99, 1.01]


def better_r2(model):
    model["record"]["data_fingerprint"] = model["record"]["data_sha256"] = "0" * 64
    for line in model["record"]["scores"]:
        if line.get("predictor", "network") == "network":
            line["r2"] = 0.999


def better_everything(model):
    """Scores that agree with each other, and no sign left of which table they came from."""
    better_r2(model)
    model["mean"] = (np.array(model["mean"]) * 1.01).tolist()
    network, mean = model["record"]["scores"][1:3]
    key = "rmse" if "rmse" in mean else "rmse_mm"
    network[key] = mean[key] * (0.001 / (1 - mean["r2"])) ** 0.5


def random_weights(net):
    def forge(model):
        random = np.random.default_rng(0)
        for node in model[net]["nodes"]:
            if "W" in node:
                node["W"] = random.uniform(0, 0.4, np.shape(node["W"])).tolist()

    return forge


def wider_mix_ranges(model):
    low, high = model["schema"]["ranges"]["abr"]
    model["schema"]["ranges"]["abr"] = [low, 3 * high]


FORGERIES = {
    "rut interval": ("rut", narrow_interval, "90% interval"),
    "rut interval, too wide": ("rut", scale("interval", by=[0.2, 3]), "Interval recomputed"),
    "rut margins": ("rut", scale("growth", "margins", by=0), "Forecast's 90% interval"),
    "rut rates": ("rut", scale("growth", "rates", by=0.5), "Forecast recomputed"),
    "rut years": ("rut", scale("growth", "validated_years", by=2), "Forecast recomputed"),
    "rut ranges": ("rut", scale("high", by=3), "Training range"),
    "rut R²": ("rut", better_r2, "Recorded scores recomputed"),
    "rut scores and origin": ("rut", better_everything, "Recorded error holds"),
    "rut weights": ("rut", random_weights("net"), "Beats the mean of rut_mm"),
    "fit interval": ("fit", scale("interval", by=0.01), "90% interval"),
    "fit ranges": ("fit", scale("high", by=3), "Training range"),
    "fit R²": ("fit", better_r2, "Record agrees with itself"),
    "fit scores and origin": ("fit", better_everything, "Recorded error holds"),
    "fit weights": ("fit", random_weights("net"), "Recorded error holds"),
    "fit weights, slightly": (
        "fit",
        scale("net", "nodes", 3, "W", by=1.05),
        "Recorded scores recomputed",
    ),
    "fit interval, slightly": ("fit", scale("interval", by=0.9), "Interval recomputed"),
    "fit with no scores": (
        "fit",
        lambda m: m["record"].update(scores=[]),
        "Recorded scores recomputed",
    ),
    "mix scatter": ("mix", scale("checker", "scatter", by=0.01), "Checker's calibration"),
    "mix ranges": ("mix", wider_mix_ranges, "Training range"),
    "mix R²": ("mix", better_r2, "Recorded scores recomputed"),
    "mix ADNN": ("mix", random_weights("adnn"), "ADNN is trained"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_fails(name, folder, run, one_decay):
    kind, forge, check = FORGERIES[name]
    document = json.loads((folder / f"{kind}.json").read_text())
    forge(document["model"])
    Path("forged.json").write_text(json.dumps(document | {"sha256": checksum(document["model"])}))
    outcome = run("audit", "forged.json", folder / f"{kind}.csv", "-o", "report.html")
    assert outcome.status == 1 and f"FAILED       {check}:" in outcome.out
    assert "passed       File checksum" in outcome.out


@pytest.mark.parametrize("kind", ["rut", "fit", "mix"])
def test_the_honest_file_passes_with_nothing_left_unchecked(kind, folder, run, one_decay):
    outcome = run("audit", folder / f"{kind}.json", folder / f"{kind}.csv", "-o", "report.html")
    assert outcome.status == 0 and "not checked" not in outcome.out.lower()


def test_an_honest_model_passes_on_new_rows(folder):
    assert pavement.audit(folder / "rut.json", rut.simulate(40, seed=5)).passed


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("rut_default", "surveys.csv"),
        ("mix_default", "lab.csv"),
        ("mix_paper_recipe", "lab.csv"),
        ("mix_no_tests", "lab.csv"),
    ],
)
def test_a_released_file_passes(name, table):
    audit = pavement.audit(RELEASED / f"{name}.json", RELEASED / table)
    assert audit.passed, audit.summary


def test_a_model_no_better_than_the_mean_fails_even_without_a_table():
    roads = rut.simulate(20).assign(rut_mm=np.random.default_rng(1).uniform(2, 12, 20).repeat(8))
    audit = pavement.audit(rut.train(roads))
    assert not audit.passed and "do not plan with it" in audit.summary


@pytest.mark.parametrize("name", ["ESAL", "Total ESALs", "Age"])
def test_falling_with_wear_fails_however_the_input_is_spelt(name, run):
    model = pavement.load("paper")
    model.net.input_names[1] = name
    pavement.save(model, "rut.json")
    nn.save(model.net, "plain.json")
    for path in "rut.json", "plain.json":
        outcome = run("audit", path, "-o", "report.html")
        assert outcome.status == 1 and f"REFUTED      Never falls with {name}" in outcome.out


def test_weights_that_differ_only_where_no_row_lies_are_not_called_checked():
    a = np.linspace(0, 1, 40)
    table = pd.DataFrame({"a": a, "b": a + np.tile([0.01, -0.01], 20), "y": np.sin(3 * a)})
    model = pavement.fit(table, "y", units=2)
    hidden, output = model.net.network.layers().values()
    hidden, output = np.vstack((hidden, [40, -40, -40])), np.insert(output, 2, 1, axis=1)
    output[0, -1] += 1
    layers = [(hidden[:, :-1], hidden[:, -1], "tanh"), (output[:, :-1], output[:, -1], "relu")]
    model.net.network = nn.from_layers(layers).network
    assert "altered weights): Weights recomputed." in pavement.audit(model, table).summary
