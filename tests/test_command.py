"""What every command promises: exits, messages, safe outputs and light imports."""

import os
import subprocess
import sys

import pytest

ROW = "thickness_in=6", "temperature_c=18", "age_yr=10", "esal_total=2e6"
TABLE = "thickness_in,temperature_c,age_yr,esal_total\n" + "6,18,10,2e6\n" * 300
COMMAND = sys.executable, "-m", "pavement"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "required"),
        (["rut", "predict", "nowhere.json", *ROW], "no model file"),
        (["rut", "predict", "ltpp", "nowhere.csv"], "nowhere.csv"),
        (["rut", "predict", "ltpp", *ROW, "--wrong"], "unrecognized"),
        (["rut", "predict", "ltpp", *ROW, "-o", "no/such/folder.csv"], "folder does not exist"),
        (["rut", "predict", "ltpp", *ROW, "-o", "."], "is a folder"),
        (["rut", "sensitivity", "ltpp", "--plot", "plot.docx"], "--plot needs"),
        (["rut", "simulate", "-o", "a.csv", "--seed", "-1"], "whole number"),
        (["rut", "train", "a.csv", "-o", "-"], "needs a file name"),
        (["mix", "design", "ltpp", "fi=8"], "needs a mix model"),
    ],
)
def test_bad_input_exits_2_with_a_short_message(run, words, message):
    outcome = run(*words)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert outcome.err.count("\n") <= 2


@pytest.mark.parametrize(
    "command",
    ["", "demo", "fit", "predict", "equation", "audit", "rut", "mix"]
    + [f"rut {name}" for name in ("predict", "forecast", "sensitivity", "train", "simulate")]
    + [f"mix {name}" for name in ("predict", "design", "train", "simulate")],
)
def test_every_command_has_help(run, command):
    outcome = run(*command.split(), "--help")
    assert outcome.status == 0
    assert outcome.out.startswith("usage: pavement")
    assert "%%" not in outcome.out


def test_typed_values_may_follow_an_option(run):
    assert run("rut", "predict", "ltpp", *ROW[:2], "--unchecked", *ROW[2:]).status == 0


def test_no_command_overwrites_its_input(run, tmp_path):
    (tmp_path / "roads.csv").write_text(TABLE)
    os.link("roads.csv", "alias.csv")
    for output in "./roads.csv", "alias.csv":
        for command in ("predict", "ltpp"), ("train",):
            assert "already in use" in run("rut", *command, "roads.csv", "-o", output).err
    with open("roads.csv") as table:
        words = "rut", "predict", "ltpp", "-", "-o", "roads.csv"
        assert subprocess.run([*COMMAND, *words], stdin=table, capture_output=True).returncode == 2
    assert (tmp_path / "roads.csv").read_text() == TABLE


def test_an_interrupt_leaves_the_earlier_output(run, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    assert run("rut", "predict", "ltpp", *ROW, "-o", "out.csv").status == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_printing_to_a_pipe_loses_no_row(run, tmp_path):
    (tmp_path / "roads.csv").write_text(TABLE)
    assert run("rut", "predict", "ltpp", "roads.csv").out.count("\n") == 301


@pytest.mark.parametrize("options", [[], ["-o", "-"]])
def test_a_closed_pipe_prints_no_traceback(options):
    reader, writer = os.pipe()
    os.close(reader)
    words = "rut", "predict", "ltpp", *ROW, *options
    done = subprocess.run([*COMMAND, *words], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_prediction_needs_numpy_alone():
    program = f"""
import sys
sys.modules.update(pandas=None, matplotlib=None, openpyxl=None)
import nn, pavement, pavement.cli
model = pavement.load("ltpp")
print(model.predict(thickness_mm=152.4, temperature_c=18, age_yr=10, esal_total=2e6))
pavement.cli.main(["rut", "predict", "ltpp", *{ROW}])
"""
    depth, table = subprocess.check_output([sys.executable, "-c", program], text=True).split(
        "\n", 1
    )
    assert f"{float(depth):.5g}" in table


def test_the_demo_shows_both_jobs(run, tmp_path):
    outcome = run("demo", "-o", "my demo")
    assert outcome.status == 0
    for text in "dW", "tanh(", "PASSED", "predicted_rut_mm", "years_to_limit", "meets", "synthetic":
        assert text in outcome.out
    assert len(list((tmp_path / "my demo").glob("*.png"))) == 3


def test_a_run_with_no_result_saves_its_reasons_but_over_nothing(run, tmp_path):
    words = "rut", "predict", "ltpp", *ROW[1:], "thickness_in=90", "-o", "out.csv"
    assert run(*words).status == 2
    assert "above the training range" in (tmp_path / "out.csv").read_text()
    (tmp_path / "out.csv").write_text("earlier")
    assert run(*words).status == 2
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_writing_to_standard_output_by_name_keeps_the_log(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        words = "rut", "predict", "ltpp", *ROW, "-o", "/dev/stdout"
        subprocess.run([*COMMAND, *words], stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith("earlier\nthickness_in,")
