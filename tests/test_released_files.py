"""Files written by release 0.1.0, from synthetic tables, give what that release gave."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nn
import pavement
from pavement import mix, rut

RELEASED = Path(__file__).parent / "released"
NN, RUT, MIX = (
    json.loads((RELEASED / f"{name}_results.json").read_text()) for name in ("nn", "rut", "mix")
)
DEPTHS = ["predicted_rut_mm", "rut_low_mm", "rut_high_mm"]


@pytest.mark.parametrize("name", ["nn_graph", "nn_ensemble"])
def test_networks(name):
    assert_allclose(nn.load(RELEASED / f"{name}.json").predict(NN["x"]), NN[name], rtol=1e-12)


@pytest.mark.parametrize("name", RUT)
def test_rut_predictions_intervals_and_forecasts(name):
    model, roads = pavement.load(RELEASED / f"{name}.json"), pd.read_csv(RELEASED / "roads.csv")
    assert_allclose(rut.predict(model, roads)[DEPTHS], RUT[name]["predict"], rtol=1e-12)
    if "forecast" in RUT[name]:
        forecast = rut.forecast(model, roads, 5, growth=2)
        assert_allclose(forecast[DEPTHS], RUT[name]["forecast"], rtol=1e-12)


def test_mix_predictions_and_intervals():
    found = mix.predict(RELEASED / "mix_default.json", pd.read_csv(RELEASED / "mixes.csv"))
    columns = ["predicted_fi", "fi_low", "fi_high", "predicted_rut_mm", "rut_mm_low", "rut_mm_high"]
    assert_allclose(found[columns], MIX["mix_default"], rtol=1e-10)


@pytest.mark.parametrize("name", ["mix_default", "mix_paper_recipe", "mix_no_tests"])
def test_autoencoders(name):
    expected = MIX[f"{name}_adnn"]
    found = pavement.load(RELEASED / f"{name}.json").adnn.predict(expected["x"])
    assert_allclose(found, expected["y"], rtol=1e-10)


def holds(whole, part):
    """Whether everything in one JSON value is also in another."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


@pytest.mark.parametrize("name", [*RUT, "mix_default", "mix_paper_recipe", "mix_no_tests"])
def test_saving_again_loses_nothing(name, tmp_path):
    pavement.save(pavement.load(RELEASED / f"{name}.json"), tmp_path / "again.json")
    before, after = RELEASED / f"{name}.json", tmp_path / "again.json"
    assert holds(json.loads(after.read_text())["model"], json.loads(before.read_text())["model"])
