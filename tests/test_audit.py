import html
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import nn
import pavement
from nn.equation import spread_over
from pavement.fitting import proof
from pavement.report.arithmetic import Gradients, equation_check


def results(audit):
    return dict(zip(audit.checks["check"], audit.checks["result"], strict=True))


def words(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.replace("</td>", "|")))


def test_paper_fails_with_counterexamples_that_the_reader_can_run(run, tmp_path):
    outcome = run("audit", "paper", "-o", "report.html")
    assert outcome.status == 1 and outcome.out.count("REFUTED") == 2
    text = words((tmp_path / "report.html").read_text(encoding="utf-8"))
    trials = re.findall(r"pavement (rut predict paper .*)\n# (\S+)", text)
    assert len(trials) == 3
    for command, depth in trials:
        tried = run(*shlex.split(command))
        assert tried.status == 0 and depth in tried.out
    negative, light, heavy = (float(depth) for _, depth in trials)
    assert negative < 0 < heavy < light


def test_ltpp_is_proved_on_one_self_contained_page(run, tmp_path):
    outcome = run("audit", "ltpp", "-o", "report.html")
    assert outcome.status == 0 and outcome.out.count("proved") == 3
    assert (
        "Not checked, as no table was given: Beats the mean of rut_mm; 90% interval" in outcome.out
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pavement.load("ltpp").record.data_sha256 in page and "<svg" in page
    assert not re.search(r'<script|<link|href=|url\(|src="(?!data:)', page)

    # A pocket calculator gives each line of the worked prediction from the numbers shown.
    functions = {"ln": np.log, "tanh": np.tanh, "exp": np.exp, "sqrt": np.sqrt}
    functions |= {"clip": lambda x: np.clip(x, -1, 1), "positive": lambda x: x > 0}
    _, prediction, forecast = words(page).split("With numbers")
    for worked in prediction, forecast:
        table, exact = worked.split("With no rounding")
        lines = re.findall(r"\w+\|[^|]*\|([^|]*)\|([^|]*)\|", table)
        assert len(lines) > 4
        for numbers, result in lines:
            assert eval(numbers.strip(), functions) == pytest.approx(float(result), rel=1e-5)
        last = re.findall(r"= ([\d.]+\d)", exact.split("\n")[0])[-1]
        assert float(result) == pytest.approx(float(last), rel=1e-3)


@pytest.fixture(scope="module")
def trained():
    surveys = pavement.rut.simulate(12).rename(columns={"temperature_c": "<b>heat</b>"})
    inputs = ["<b>heat</b>", "esal_annual"]
    return pavement.rut.train(surveys, inputs=inputs, credit="<script>x</script>"), surveys


def test_training_data_is_recognised_and_its_scores_are_recomputed(trained):
    audit = pavement.audit(*trained)
    assert audit.passed and results(audit)["Recorded scores recomputed"] == "passed"
    assert "is the training data" in audit.summary and "SYNTHETIC" in audit.summary
    assert audit.html.count("<img") == 4 and "standard error" in audit.html
    assert "<script>" not in audit.html and "&lt;script&gt;" in audit.html


def test_other_data_is_told_from_the_training_data(trained):
    model, surveys = trained
    audit = pavement.audit(model, surveys[8:])
    assert "linear regression" in audit.html
    assert "Not checked, as the table is not the training data" in audit.summary.splitlines()[-1]


def test_an_edited_file_is_examined_and_fails(trained, tmp_path):
    model, surveys = trained
    path = tmp_path / "model.json"
    pavement.save(model, path)
    document = json.loads(path.read_text())
    assert document["sha256"] in pavement.audit(path).html
    output_layer = document["model"]["net"]["nodes"][3]
    output_layer["W"] = (-np.array(output_layer["W"])).tolist()
    path.write_text(json.dumps(document))
    found = results(pavement.audit(path, surveys))
    assert found["File checksum"] == found["Recorded scores recomputed"] == "FAILED"
    assert found["Never falls with esal_annual"] == "REFUTED"
    assert found["Never negative"] == "proved"


def test_undecided_is_not_a_pass(monkeypatch):
    monkeypatch.setattr(proof, "MAX_WORK", 10_000)
    model = pavement.load("paper")
    hidden, output = model.net.network.layers().values()
    hidden[1], output[0] = hidden[0], [1, -1, 0, 0, 1]
    audit = pavement.audit(model)
    assert results(audit)["Never falls with esal_annual"] == "UNDECIDED"
    assert results(audit)["Never negative"] == "proved" and not audit.passed


def gradient_result(network):
    edge = np.ones(network.nodes[0].width)
    return Gradients.of("", nn.Model(network), spread_over(-edge, edge)).check[1:]


def test_a_wrong_rule_fails_its_check(monkeypatch):
    net = pavement.load("paper").net
    monkeypatch.setattr(type(nn.tanh), "backward", lambda self, dy, y, x: (dy * (1.001 - y * y),))
    assert gradient_result(net.network)[0] == "FAILED"
    monkeypatch.setattr(type(nn.tanh), "forward", lambda self, x: np.tanh(x) + 1e-7)
    assert equation_check(net, np.array([[6, 1e5, 20, 15.0]])).result == "FAILED"


def test_a_dead_latent_is_named_and_does_not_hide_a_wrong_rule(monkeypatch):
    x = nn.inputs(3)
    network = nn.Network(nn.dense(nn.relu(nn.dense(nn.tanh(nn.dense(x, 2)), 1)), 3) + x)
    list(network.layers().values())[1][:, -1] = -50
    result, detail = gradient_result(network)
    assert result == "passed" and "2 of 4 layers had a gradient only with random" in detail
    monkeypatch.setattr(type(nn.tanh), "backward", lambda self, dy, y, x: (dy * (1 - y),))
    assert gradient_result(network)[0] == "FAILED"


@pytest.mark.parametrize("scale", [3, 10, 30, 100, 1000])
def test_saturated_units_do_not_fail_a_correct_model(scale):
    for seed in range(12):
        network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(4), 4)), 1))
        network.weights = np.random.default_rng(seed).normal(0, scale, network.size)
        next(iter(network.layers().values()))[:, -1] *= 1 + seed
        assert gradient_result(network)[0] == "passed"


def test_bad_input_writes_no_report(run, tmp_path):
    (tmp_path / "roads.csv").write_text("thickness_in,rut_mm\n5,3\n")
    (tmp_path / "cut.json").write_text('{"format": "nn-pav')
    for arguments in ["cut.json"], ["ltpp", "roads.csv"], ["ltpp", "absent.csv"]:
        assert run("audit", *arguments, "-o", "report.html").status == 2
    assert not (tmp_path / "report.html").exists()


@pytest.fixture(scope="module")
def lab():
    sieves = ["passing_4.75", "passing_0.075"]
    table = pavement.mix.simulate(120)
    table = table.drop(columns=[c for c in table if c.startswith("passing") and c not in sieves])
    return pavement.mix.train(table, known=["mix_type", "abr", "vma"]), table


def test_a_mix_model_is_audited_on_its_training_data(lab):
    audit = pavement.audit(*lab)
    assert audit.passed and "is the training data" in audit.summary and "SYNTHETIC" in audit.summary
    assert set(results(audit).values()) == {"passed"} and len(audit.checks) > 10
    assert audit.html.count("<img") == 2


def test_a_mix_export_explains_itself(lab):
    model, module = lab[0], {}
    exec(pavement.equation(model, "python"), module)
    assert "UNCHECKED" in module["__doc__"] and "SYNTHETIC" in module["__doc__"]
    assert "exactly one of mix_type_AC, mix_type_SMA" in module["__doc__"]
    request = [1, 0, 20, 18, 8, 5, 0, 0, 0]
    assert module["in_range"](*request)
    assert module["predict"](*request) == pytest.approx(model.adnn.predict([request])[0], rel=1e-12)


def test_loading_predicting_and_exporting_need_only_numpy(lab, tmp_path):
    pavement.save(lab[0], tmp_path / "mix.json")
    script = """
import sys
sys.modules.update(pandas=None, matplotlib=None)
import nn, pavement
from pavement.rut.proof import prove
rut, mix = pavement.load("ltpp"), pavement.load("mix.json")
assert rut.predict(thickness_in=6.0, temperature_c=18.0, age_yr=10.0, esal_total=2e6) > 0
blend = {"binder": 6, "passing_4.75": 55, "passing_0.075": 5}
assert mix.predict(mix_type="AC", abr=20, vma=18, unchecked=True, **blend)["fi"] > 0
assert "predict(" in pavement.equation(mix, "c") and prove(rut).verdict == "proved"
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
