"""Every example in the README and the manual runs, and the quoted figures are the model's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace as Object

import numpy as np
import pytest
from conftest import SHARED_DATA

import nn
import pavement

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REAL_DATA = re.compile(r"concrete|wv_|ltpp_texas")
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(read(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for table in SHARED_DATA.glob("*.csv"):
        shutil.copy(table, tmp_path)
    names = {}
    for language, code in BLOCK.findall(read(page)):
        if REAL_DATA.search(code) and not SHARED_DATA.is_dir():
            continue
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


def brought_in(number, **given):
    """The exported `predict` of the model that one of the manual's three recipes builds."""
    code = re.findall(r"^```py\n(.*?)^```", read("docs/fit.md"), re.MULTILINE | re.DOTALL)[number]
    names = {"nn": nn, "np": np, "inputs": ["a", "b"], "outputs": ["y"], **given}
    exec(code, names)
    exec(pavement.equation(names["model"], "python"), names)
    return np.vectorize(names["predict"])


def test_the_lines_for_each_library_follow_its_layout():
    random = np.random.default_rng(0)
    x, W, b, V, c = (random.normal(size=s) for s in [(9, 2), (2, 3), 3, (3, 1), 1])
    expected = (np.tanh((x - [1, 2]) / [3, 4] @ W + b) @ V + c)[:, 0]
    mlp = Object(activation="tanh", coefs_=[W, V], intercepts_=[b, c])
    predict = brought_in(0, mlp=mlp, scaler=Object(mean_=[1, 2], scale_=[3, 4]))
    assert predict(*x.T) == pytest.approx(expected, abs=1e-12)
    hidden = Object(get_weights=lambda: [W, b], activation=Object(__name__="tanh"))
    output = Object(get_weights=lambda: [V, c], activation=Object(__name__="linear"))
    predict = brought_in(
        1, keras_model=Object(layers=[hidden, output]), mean=[1, 2], deviation=[3, 4]
    )
    assert predict(*x.T) == pytest.approx(expected, abs=1e-12)
    ranges = {"xmin": [[-2], [-2]], "xmax": [[4], [6]], "tmin": 0, "tmax": 20}
    predict = brought_in(2, IW=W.T, b1=b[:, None], LW=V.T, b2=c[0], **ranges)
    assert predict(*x.T) == pytest.approx(10 * (expected + 1), abs=1e-12)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_scikit_learns_own_network_exports_exactly(activation):
    pytest.importorskip("sklearn", reason="scikit-learn is in the bench extra")
    from sklearn.neural_network import MLPRegressor
    from sklearn.preprocessing import StandardScaler

    x = np.random.default_rng(0).normal([2000, 0], [5, 1e-3], (60, 2))
    scaler = StandardScaler().fit(x)
    mlp = MLPRegressor(hidden_layer_sizes=(9, 5), activation=activation, max_iter=20)
    expected = mlp.fit(scaler.transform(x), x[:, 0] - 2000).predict(scaler.transform(x))
    assert brought_in(0, mlp=mlp, scaler=scaler)(*x.T) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", read(page)):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*", read("README.md"), re.MULTILINE)
    assert command in read(".ci/run")


def test_the_quoted_scores_are_those_of_the_built_in_model():
    model, manual, readme = pavement.load("ltpp"), read("docs/rut.md"), read("README.md")
    scores = {s["predictor"]: s for s in model.record.scores if s["part"] != "training"}
    for name, score in scores.items():
        ratio = score["rmse_mm"] / scores["no change"]["rmse_mm"]
        cells = [f"{score['r2']:.3f}", f"{score['rmse_mm']:.2f}"]
        cells = cells if score["part"] == "unseen sites" else [cells[1], f"{ratio:.3f}"]
        coverage = f" {score['coverage']:.1%}" if score["coverage"] else ""
        assert f"| {name} | {' | '.join(cells)} |{coverage} |" in manual
    assert f"validated up to {model.growth.validated_years} years" in manual
    assert f"R² {scores['network']['r2']:.2f}" in readme
    assert f"{scores['from the measured depth']['rmse_mm']:.2f} mm" in readme
