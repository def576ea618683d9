"""Every lesson runs once. Its prose, exercises, solutions and notebook are checked by that run."""

import ast
import base64
import contextlib
import functools
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import nn

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "tutorials"
LESSONS = sorted(FOLDER.glob("[0-9][0-9]_*.py"))
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
OTHERS = "np", "draw", "warning"  # whose attributes are not ours to document
each_lesson = pytest.mark.parametrize("number", range(1, 10))


@pytest.fixture(scope="module")
def render():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        yield __import__("render")


def saved(number):
    return json.loads(LESSONS[number - 1].with_suffix(".ipynb").read_text("utf-8"))


def outputs(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", [])]


def printed(notebook):
    return "".join(line for output in outputs(notebook) for line in output.get("text", []))


def prose(notebook):
    cells = ["".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "markdown"]
    return " ".join(" ".join(cells).split())


@pytest.fixture(scope="module")
def lesson(render, tmp_path_factory):
    """lesson(n): that lesson's variables as attributes, with its `notebook` and its `prose`."""
    done = {}

    def get(number):
        if number not in done:
            folder = tmp_path_factory.mktemp("lesson")
            with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
                warnings.filterwarnings("error", "the network learnt")
                patch.chdir(folder)
                notebook, variables = render.run(LESSONS[number - 1], encode=lambda figure: "")
            assert not list(folder.iterdir()), "the lesson left files behind"
            done[number] = run = SimpleNamespace(**variables)
            run.variables, run.notebook, run.prose = variables, notebook, prose(notebook)
            run.rounds_as_saved = printed(notebook) == printed(saved(number))
        return done[number]

    return get


def says(run, template, *values, rel=0, abs=0):
    """The prose must hold this phrase, filled in with what the lesson computed.

    The slack is for a processor whose rounding makes the lesson print other figures.
    """
    if run.rounds_as_saved or not (rel or abs):
        assert template.format(*values) in run.prose
        return
    pattern = f"({NUMBER})".join(map(re.escape, re.split(r"\{.*?\}", template)))
    quoted = map(float, re.search(pattern, run.prose).groups())
    assert list(values) == approx(list(quoted), rel=rel, abs=abs)


def verdicts(lesson, number, answers):
    """What the checks print with these answers in place; only the exercises that they answer."""
    variables = lesson(number).variables
    unanswered = {name: variables[name] for name in answers}
    variables.update(answers)
    try:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            for statement in ast.parse(LESSONS[number - 1].read_text("utf-8")).body:
                if (code := ast.unparse(statement)).startswith("check("):
                    exec(code, variables)
    finally:
        variables.update(unanswered)
    return out.getvalue()


def solutions(number):
    path = FOLDER / "solutions" / LESSONS[number - 1].name
    found = runpy.run_path(str(path), run_name="__main__")
    definitions = ast.parse(path.read_text("utf-8")).body
    return {d.name: found[d.name] for d in definitions if hasattr(d, "name")}


@each_lesson
def test_a_lesson_opens_with_its_aims_and_ends_with_waiting_exercises(lesson, number):
    run = lesson(number)
    opening = "".join(run.notebook["cells"][0]["source"])
    assert "**What you will do.**" in opening and "**What you need.**" in opening
    found = re.findall(r"^Exercise (\S+) is waiting", printed(run.notebook), re.M)
    assert found == [f"{number}.{k}" for k in (1, 2, 3)]


@each_lesson
def test_the_solutions_pass(lesson, number):
    out = verdicts(lesson, number, solutions(number))
    assert re.findall(r"^Exercise \S+ (.*)", out, re.M) == ["correct."] * 3, out


class SoftplusWithReluSlope(nn.Operation):
    def forward(self, x):
        return np.log(1 + np.exp(x))

    def backward(self, dy, y, x):
        return [dy * (x > 0)]


# For each exercise, a slip that a student might really make.
SLIPS = {
    1: {
        "after_one_step": lambda: (2.75, 1.2),
        "stretch_slope": lambda x, y, w, b, v: np.mean(2 * (v * np.tanh(w * x + b) - y)),
        "faster_rate": lambda: 0.13,
    },
    2: {
        "pencil_gradients": lambda: ([[6, 2], [-3, -1]], [[0], [1]]),
        "tanh_layer_backward": lambda W, b, X, dH: (dH @ X.T, dH.sum(axis=1), W.T @ dH),
        "skip_backward": lambda U, X, dS: U.T @ (dS * (U @ X > 0)),
    },
    3: {
        "culprit": lambda: "Bell",
        "mended_backward": lambda dy, y, x: [dy * -2 * x * y],
        "float32_step": lambda: 1e-5,
        "Softplus": SoftplusWithReluSlope,
    },
    4: {
        "adam_step": lambda w, g, m, v, t, rate: (w - rate * np.sign(g), m, v),
        "damped_step": lambda J, e, mu: np.linalg.solve(J.T @ J + mu, -J.T @ e),
        "balance_points": lambda: (10, 5),
    },
    5: {
        "count_weights": lambda widths: np.dot(widths[1:], widths[:-1]),
        "rescuing_skip": lambda: 2,
        "small_autoencoder": lambda x: nn.sigmoid(
            nn.dense(nn.relu(nn.dense(nn.relu(nn.dense(nn.relu(nn.dense(x, 4)), 1)), 4)), 3)
        ),
    },
    6: {
        "traffic_slope": lambda x, A, a, v: 1e6 * v @ A[:, 1],
        "impossible_road": lambda: [5, 218_000, 17, 12],
        "metric": lambda A: A * [25.4, 1, 1, 6.895],
    },
    7: {
        "my_r_squared": lambda measured, predicted: np.corrcoef(measured, predicted)[0, 1] ** 2,
        "fold_by_site": lambda site: np.arange(len(site)) // 8 % 5,
        "shifted_forecast": lambda f, measured, age, esals, annual, years: (
            measured + f(age + years, esals) - f(age, esals)
        ),
    },
    8: {
        "retained": lambda passing: 100 - np.array(passing),
        "pass_chance": lambda **given: 0.934,
        "binder_changes": dict,
    },
    9: {
        "mean_absolute_error": lambda predicted, measured: np.mean(abs(predicted - measured)),
        "standardised": lambda training, new: (new - new.mean(axis=0)) / new.std(axis=0),
        "kept_epoch": lambda losses, patience: np.argmin(losses) + 1,
    },
}


@each_lesson
def test_wrong_answers_get_a_hint(lesson, number):
    out = verdicts(lesson, number, SLIPS[number])
    assert len(re.findall(r"^Exercise \S+ not yet\. .*\nHint: \w", out, re.M)) == 3, out
    assert "Python says" not in out


@pytest.mark.parametrize(
    ("attempt", "expected", "message"),
    [
        (lambda: None, 1.0, "is a `return` missing?"),
        (lambda: None < 1, True, "Is a `return` missing?"),
        (lambda: [[1, 2]], [1, 2], "shape (1, 2), where shape (2,) is needed"),
        (lambda: [-2, -4], [1, 2], "-2 times the right answer"),
        (lambda: 3, (1, 2), "Return 2 results"),
        (lambda: (1, np.nan), (1, 2), "Result 2: Yours gives nan"),
        (lambda: 1 / 0, 1, "ZeroDivisionError"),
    ],
)
def test_a_check_names_the_kind_of_mistake(render, capsys, attempt, expected, message):
    render.course.check("1.2", attempt, expected)
    out = capsys.readouterr().out
    assert "not yet" in out and message in out and render.course.HINTS["1.2"] in out


@each_lesson
def test_the_notebook_is_up_to_date(lesson, number):
    def outline(notebook):
        """All but the pixels, and the printed numbers, which vary with the processor."""
        notebook = json.loads(json.dumps(notebook))
        for output in outputs(notebook):
            output.get("data", {}).pop("image/png", None)
            output["text"] = re.sub(rf"{NUMBER}|[-+.\s]", "", "".join(output.get("text", [])))
        return notebook

    fresh, advice = lesson(number).notebook, "run python tutorials/render.py"
    assert outline(saved(number)) == outline(fresh), advice
    old, new = (np.array(re.findall(NUMBER, printed(n)), float) for n in (saved(number), fresh))
    if number <= 2:  # these print nothing that rounding could move
        assert lesson(number).rounds_as_saved, advice
    assert np.isclose(old, new, rtol=0.05, atol=1e-8).mean() > 0.8, advice


@each_lesson
def test_the_notebook_is_small_and_holds_its_figures_where_they_are_drawn(number):
    notebook, text = saved(number), json.dumps(saved(number))
    assert len(text) < 150_000 and str(ROOT) not in text and sys.prefix + os.sep not in text
    assert (notebook["nbformat"], notebook["metadata"]["kernelspec"]["name"]) == (4, "python3")
    assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])
    pictures = [output["data"]["image/png"] for output in outputs(notebook) if "data" in output]
    assert pictures and all(base64.b64decode(p).startswith(b"\x89PNG") for p in pictures)
    for cell in notebook["cells"]:
        if re.search(r"^(draw\.\w+|show)\(", "".join(cell["source"]), re.M):
            assert any("data" in output for output in cell["outputs"])


def undocumented(source):
    """The names of nn and pavement that this code uses, and the manual's code does not show."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    manual = "\n".join(page.read_text("utf-8") for page in pages if page.name != "papers.md")
    code = " ".join(re.findall(r"```.*?```|`.*?`", manual, re.S))
    documented = set(re.findall(r"\w+", re.sub(r"[\w/]+\.py\b", "", code)))
    imported, reached = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                imported |= set(path) if path[0] in ("nn", "pavement") else set()
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in OTHERS:
            reached.add(node.attr)
        elif isinstance(node, ast.Call) and f"def {ast.unparse(node.func)}(" not in source:
            reached |= {keyword.arg for keyword in node.keywords}
    return (imported | reached & our_names()) - documented


@functools.cache
def our_names():
    """Every name that the two packages define, but for those that other libraries have too."""
    sources = [
        p.read_text("utf-8") for top in ("nn", "pavement") for p in (ROOT / top).rglob("*.py")
    ]
    defined = re.findall(r"(?:def|class) (\w+)|self\.(\w+)|(\w+): \w", "\n".join(sources))
    theirs = {
        "axis",
        *dir(str),
        *dir(np.ndarray),
        *dir(pd),
        *dir(pd.DataFrame),
        *dir(np.random.Generator),
    }
    return {"".join(groups) for groups in defined} - theirs


@each_lesson
def test_a_lesson_uses_documented_names_and_does_no_drawing(number):
    for path in LESSONS[number - 1], FOLDER / "solutions" / LESSONS[number - 1].name:
        source = path.read_text("utf-8")
        assert undocumented(source) == set()
        assert not re.search(r"matplotlib|\.plot\(|\.axes\b", source)


def test_an_undocumented_name_is_noticed():
    code = "from pavement.mix.adnn import examples\nnn.Tape(net).gradient_layout\nf(to_inputs=1)"
    assert undocumented(code) >= {"examples", "gradient_layout", "to_inputs"}


@each_lesson
def test_the_math_survives_markdown(lesson, number):
    # A code host reads \, and \\ and * as Markdown before it typesets the formula.
    formulas = re.findall(r"\$+([^$]+)\$+", lesson(number).prose)
    assert formulas and not [f for f in formulas if re.search(r"\\[^A-Za-z]|[*<>]", f)]


def test_links_lead_somewhere():
    text = (FOLDER / "README.md").read_text("utf-8")
    assert len(LESSONS) == 9 and all(f"({path.stem}.ipynb)" in text for path in LESSONS)
    text += " ".join(prose(saved(number)) for number in range(1, 10))
    assert [link for link in re.findall(r"\]\((.+?)\)", text) if not (FOLDER / link).exists()] == []


def test_a_copy_runs_as_a_script_from_elsewhere_with_no_screen(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "my copy")
    done = subprocess.run(
        [sys.executable, copy / LESSONS[0].name],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "Agg"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.count("is waiting")) == (0, 3), done.stderr
    assert "Warning" not in done.stderr and list(tmp_path.iterdir()) == [copy]


def test_the_numbers_of_lesson_1(lesson):
    run = lesson(1)
    says(run, "/ 4 = {:g}$", run.loss(1, 1))
    for road, (x, e) in enumerate(zip(run.x, run.e, strict=True), 1):
        says(run, "| {} | {:g} | {:g} | {:g} | {:g} |", road, x, e, 2 * e * x, 2 * e)
    says(run, "**{:g}** | **{:g}**", *run.gradient(1, 1))
    says(run, r"7.5 = {:g}$ and $b$ to $1 + 0.05 \times 3 = {:g}$", *run.path[1])
    says(run, "ends at $w = {:.2g}$ and $b = {:.2g}$", *run.path[-1])
    assert run.path[-1] == approx(np.polyfit(run.x, run.y, 1), abs=1e-3)
    says(run, "falls from {:.2f} to {:.3f}.", run.loss(*run.path[-1]), run.bent_loss)
    assert run.slopes[:2] == approx(run.bent_gradient(0.3, 0.0))
    says(run, "was still {:.3f}.", run.loss(*run.path[100]))


def test_the_numbers_of_lesson_2(lesson):
    run = lesson(2)
    says(run, "network of {} weights", run.network.size)
    says(run, r"\times 2 - 1 = {}$", run.Z[1, 0])
    says(run, "+ 2 = {}$. The road measured {}, so", run.Y_hat[0, 0], run.Y[0, 0])
    says(run, "$L = ({} + {} + {} + {}) / 4 = {}$", *run.E[0] ** 2, run.L)
    says(run, r"\times 4 = {}$", run.dV[0, 0])
    ours = [run.X, run.dX, run.Z, run.dZ, run.W, run.b, run.dW, run.db, run.H, run.dH]
    ours += [run.Y_hat, run.dY_hat, run.V, run.c, run.dV, run.dc, run.L]
    trace = re.sub(r"node .*", "", nn.trace(run.network, run.X.T, run.Y.T))
    assert list(map(float, re.findall(NUMBER, trace))) == list(np.concatenate(ours, axis=None))

    tape = nn.Tape(run.skip)
    tape.forward(np.array([[3.0, -3.0]]))
    dA = tape.backward(tape.values[-1])[0]  # with two targets of 0, dS = 2 S / 2
    says(run, "open, so $dA = {:g}$. At", dA[0])
    says(run, "skip is open, so $dA = {:g}$", dA[1])
    says(run, "`d = {{2: [{:g}, {:g}]}}`", *tape.gradients[2][0])
    says(run, "add up to `[{:g}, {:g}]`", *dA)


def test_the_findings_of_lesson_3(lesson):
    run = lesson(3)
    assert run.central[-1] / run.central[-11] == approx(100, rel=0.02)
    assert run.one_sided[-11] / run.one_sided[-21] == approx(10, rel=0.02)
    assert 1e-7 < run.h[run.central.argmin()] < 1e-4
    assert run.central[0] == run.true_slope  # the smallest step gave a slope of 0
    checked = [layer.checked for layer in run.healthy.layers]
    assert run.healthy.passed and sum(checked[1:]) == run.network.size
    counts = checked[0], checked[0] // 2, len(run.x)
    says(run, "The {} inputs checked are 2 from each of {} rows, of the {}.", *counts)
    assert [layer.passed for layer in run.buggy.layers] == [False, False, False, True, True]

    right, buggy = run.losses.values()
    says(run, "still falls from {:.3f} to {:.4f}.", buggy[0], buggy[-1], rel=0.5)
    says(run, "the right rule's {:.4f} beside", right[-1], rel=0.3)
    says(run, "Even that reaches {:.4f}.", run.blocked.training[-1], rel=0.2)
    assert 3 * right[-1] < buggy[-1] and run.blocked.training[-1] < buggy[0] / 3
    assert [result.passed for result in run.at_kink] == [True, False]
    assert [layer.kinks for result in run.at_kink for layer in result.layers] == [1] * 4


def test_the_findings_of_lesson_4(lesson):
    run = lesson(4)
    assert run.best == approx([2, 0.4], rel=0.02)
    says(run, "The limit is {:.4f}.", 2 / run.stiff)
    slow, good, fast = (run.walk(nn.GradientDescent(r), 2000) for r in (0.001, 0.004, 0.006))
    says(run, "reaches the lowest loss, {:.4f}.", run.loss(good[-1]))
    assert min(run.loss(slow[-1]), run.loss(fast[-1])) > 2 * run.loss(run.best)
    turns = [np.prod(np.diff(path[-3:, 1])) < 0 for path in (slow, good, fast)]
    assert turns == [False, False, True]  # only the rate over the limit bounces
    steps = [len(path) - 1 for path in run.paths.values()]
    says(run, "needs {} steps, Adam {}, and Levenberg-Marquardt {},", *steps, rel=0.01)

    assert run.by_hand.weights == approx(run.by_nn.weights, abs=1e-3)
    assert run.by_hand.weights != approx(run.new_network().weights, abs=0.1)
    for kind in "MSE", "Huber":
        says(run, "both miss by {:.2f} mm", run.miss["clean", kind], abs=0.05)
    says(run, "drags the MSE fit {:.2f} mm", run.miss["spoiled", "MSE"], abs=0.1)
    says(run, "stays within {:.2f} mm", run.miss["spoiled", "Huber"], abs=0.05)


def failed(*trials):
    return [runs["failed"].sum() for runs in trials]


def test_lesson_5_tells_dead_layers_from_vanishing_gradients(lesson):
    run = lesson(5)
    says(run, "here by {} numbers", len(run.known))
    says(run, "knowing {} of them", run.known.sum())
    assert list(run.depth) == [f"{layers} layers" for layers in (3, 5, 11, 29, 57)]
    *shallow, deep, deepest = run.depth.values()
    says(run, "{} of 8 runs fail at 29 layers, and {} at 57", *failed(deep, deepest), abs=1)
    says(run, "linear regression's {:.3f}", run.linear)
    assert all(0 < count < 8 for count in failed(*shallow))
    every = pd.concat(run.depth.values())
    assert every["mse"].min() > run.linear and every["failed"][every["dead after"]].all()
    says(run, "At 29 layers, {} of the 8 had one before", deep["dead before"].sum())

    says(run, "of {:.0e} (0.00004) for 29 layers, and {:.0e} for 57", 0.5**14.5, 0.5**28.5)
    shares = [size[0] / size[-1] for size in run.sizes.values()]
    says(run, "to {:.0e} at 29 layers, and to {:.0e} at 57. He's rule keeps {:.0e}", *shares)

    _, narrow_he, wide, faint, cured = run.causes.values()
    assert (narrow_he["dead before"] == deep["dead before"]).all()
    assert not pd.concat([wide, faint, cured])["dead before"].any()
    says(run, "He's rule leaves {} runs failing", *failed(narrow_he), abs=1)
    says(run, "instead, and {} of 8 fail", *failed(wide), abs=2)
    says(run, "at the start, {} runs fail", *failed(faint))
    says(run, "brings that down to {}.", *failed(cured), abs=2)


def test_the_other_studies_of_lesson_5(lesson):
    run = lesson(5)
    says(
        run, "{} with one node, {} with two and {} with three", *failed(*run.latent.values()), abs=1
    )
    alive = [runs["mse"][~runs["dead after"]].median() for runs in run.latent.values()]
    assert max(alive) < 1.2 * min(alive)

    mean = {name: runs["mse"].mean() for name, runs in run.skips.items()}
    bypassed = pd.concat([run.skips[name] for name in ("at 5", "at 15", "at 25", "both")])
    assert bypassed["dead after"].any() and not bypassed["failed"].any()
    says(run, "still loses {} runs", *failed(run.skips["in-out"]), abs=1)
    says(run, "choice, score {:.3f}, level with linear", mean["both"], abs=0.0015)
    says(run, "nearly the same, {:.3f}.", mean["in-out, no waist"], abs=0.0015)
    assert [mean["in-out, no waist"], run.linear] == approx([mean["both"]] * 2, rel=0.1)

    unmasked = run.masking["not masked"]["mse"].mean()
    says(run, "a cut of {:.0f}%", 100 * run.saving, abs=4)
    says(run, "shown the recipe, it scores {:.3f}.", run.with_answer, abs=0.0015)
    says(run, "given zeros it scores {:.3f},", unmasked, rel=0.1)
    assert unmasked == approx(run.no_skill, rel=0.1)

    ours = nn.Network(run.build(run.hourglass(5), [25], pass_known=True).nodes[-1])
    assert ours.predict(run.test) == approx(run.mix.build_adnn(run.known).predict(run.test))


def test_the_findings_of_lesson_6(lesson):
    run = lesson(6)
    assert [run.depth, run.library, run.equation(run.average)] == approx([2.3647409] * 3)
    assert run.gap < 0.01 and (run.v > 0).all() and np.sum(run.A[:, 1] < 0) == 3
    says(run, "from {:.2f} to {:.2f} mm", *run.ends.loc["esal_annual"])
    says(run, "ruts most, at {:.2f} mm", run.ends.loc["thickness_in", "highest"])
    assert list(run.ends["highest"] > run.ends["lowest"]) == [True, False, True, False]
    thicker = [[inches, *run.average[1:]] for inches in (4.5, 5, 6, 7)]
    assert (np.diff(run.equation(np.array(thicker))) < 0).all()

    negative, falling = map(float, re.findall(r"([\d.]+)% of the range", printed(run.notebook)))
    says(run, "negative over {}% of", negative)
    says(run, "falls with traffic over {}%", falling)
    roads = np.random.default_rng(0).uniform(run.low, run.high, (50_000, 4))
    depth, busier = run.equation(roads), run.equation(roads + [0, 1, 0, 0])
    assert [negative, falling] == approx(100 * np.mean([depth < 0, busier < depth], 1), abs=0.5)
    says(run, "down to {:.1f} mm", run.equation(np.array([3, *run.low[1:]])))
    results = list(run.report.checks["result"])
    assert results.count("REFUTED") == 2 and "FAILED" not in results

    says(run, "With 5 sites, {} of 20", run.heals[5], abs=2)
    says(run, "with 100 sites, {} of 20", run.heals[100])


def test_lesson_7_shows_a_leak_and_its_cause(lesson):
    run = lesson(7)
    says(run, "are {} sites, each surveyed {} times", len(set(run.site)), len(run.y) // 40)
    assert (pd.Series(run.splits["unseen sites"]).groupby(run.site).nunique() == 1).all()
    (leaky, honest), (line_rows, line_sites) = run.network_r2.values(), run.line_r2.values()
    says(run, "scores {:.2f}, and easily beats the line's {:.2f}", leaky, line_rows, abs=0.02)
    says(
        run, "{:.2f}, worse than the mean, while the line keeps {:.2f}", honest, line_sites, abs=0.1
    )
    says(run, "of {:.2f} for predicting a lottery, and {:.2f}", *run.lottery_r2.values(), abs=0.1)
    assert run.tuned.idxmax().tolist() == [0.003, 1]
    says(run, "lifts the score to {:.2f}.", run.tuned.loc[1, "unseen sites"], abs=0.02)


def test_lesson_7_gives_physics_a_tuned_rival(lesson):
    run = lesson(7)
    free, tuned, physical = (100 * share for share in run.falls.values())
    says(run, "shallower {:.0f}% of the time. Tuning cuts that to {:.0f}%", free, tuned, abs=3)
    assert physical == 0
    (_, free, tuned, physical), _, (line, _, rival, loser) = run.results.to_numpy()
    says(run, "scores {:.2f} against the free network's {:.2f}.", physical, free, abs=0.05)
    says(run, "tuning alone gets to {:.2f},", tuned, abs=0.02)
    says(run, "physics loses, with {:.2f} against {:.2f},", loser, rival, abs=0.05)
    assert tuned - free > physical - tuned and loser < line


def test_the_forecast_of_lesson_7(lesson):
    run = lesson(7)
    assert (run.forecast["predicted_rut_mm"] < 10).all() and len(run.forecast) == 13
    says(run, "touched it after {:.1f} years", run.years[run.later["rut_mm"] >= 10].min())
    says(run, "year 10 a chance of {:.2f}", run.forecast["chance_over_limit"].iloc[10], abs=0.02)
    says(run, "of only {:.2f}.", run.real.loc[("unseen sites", "network"), "r2"])
    real = run.errors["real"]
    says(run, "by {:.2f} mm, far less than the {:.2f}", real["no change"], real["inputs alone"])
    says(run, "measured depth errs by {:.2f}.", real["from the measured depth"])
    assert (real > run.errors["synthetic"]).all()


def test_lesson_8_finds_why_the_papers_designs_fail(lesson):
    run = lesson(8)
    says(run, "has an $R^2$ of {:.2f}.", run.scores.loc["binder", "r2"], abs=0.02)
    says(run, "ask for {} designs", len(run.requests))
    assert run.passes(run.originals).all()
    plain, binder, gradation, stricter = (run.passes(d).sum() for d in run.variants.values())
    shares = run.shares(run.proposed)
    fi, rut = shares.median()
    says(run, "Only {} pass,", plain, abs=12)
    says(
        run,
        "{:.0f}% more FI than it needs, and {:.0f}% less",
        100 * fi - 100,
        100 - 100 * rut,
        abs=6,
    )
    says(run, "an FI under {:.2f} of", shares["fi"].quantile(0.1), abs=0.06)
    says(run, "original's, {} pass,", gradation, abs=3)
    says(run, "binder content only {}.", binder, abs=12)
    moved = run.shares(run.variants["asked for 30% better results"])["fi"].median()
    says(run, "only from {:.2f} to {:.2f} of", fi, moved, abs=0.06)
    says(run, "first target, and {} pass.", stricter, abs=12)
    assert gradation > max(plain, binder, stricter) + 8 and moved < 1.1 * fi


def test_the_checked_designs_of_lesson_8(lesson):
    run = lesson(8)

    def tally(designs, status):
        chosen = designs["status"] == status
        return chosen.sum(), run.passes(designs)[chosen].sum()

    vouched, found = tally(run.judged, "meets"), tally(run.searched, "meets")
    says(run, "only {} of the ADNN's designs, and {} of those", *vouched, abs=12)
    says(run, "and {} such designs pass too", tally(run.judged, "unlikely")[1], abs=12)
    says(run, "`meets` for {} requests, and {} of those", *found, abs=3)
    assert vouched[1] >= 0.9 * vouched[0] and "refused" in set(run.searched["status"])
    assert list(run.designs["status"]) == ["meets"] * 3 and list(run.blend["status"]) == ["meets"]
    assert list(run.hard["status"]) == ["unlikely", "refused"]
    assert run.rut_alone == approx(run.rut_here, abs=1e-11, rel=0)
    assert "UNCHECKED" in run.pavement.equation(run.model, "python")
    with pytest.raises(subprocess.CalledProcessError):
        run.run_alone("import numpy\npredict = abs", [1])


def true_strength(x):
    """The formula behind synthetic_cylinders.csv."""
    cement, water, age, air = x.T[:, :, None]
    return 140 / 10 ** (water / cement) * age / (4 + 0.85 * age) * (1 - 0.05 * air)


def test_the_traps_of_lesson_9(lesson):
    run = lesson(9)

    def error(predict):
        return run.rmse(predict(run.x_valid), run.y_valid)

    says(run, "synthetic**: {} made-up", (run.whole["source"] == "synthetic").sum())
    noise = run.table[[run.target]].to_numpy() - true_strength(run.table[run.inputs].to_numpy())
    assert noise.std() == approx(2.5, rel=0.1) and run.whole["age_days"].is_monotonic_increasing

    raw, mean, small, line = map(error, (run.raw.predict, run.mean, run.small.predict, run.line))
    says(run, "errs by {:.1f}, no better than the mean's {:.1f}.", raw, mean, abs=0.2)
    says(run, "the error to {:.1f}, well under the line's {:.1f}.", small, line, abs=0.2)
    stuck = [run.stuck_share(run.raw, run.x_train)]
    stuck += [run.stuck_share(run.small_network, run.small.scale_inputs(run.x_train))]
    says(run, "falls from {:.0f}% to {:.0f}%", *(100 * share for share in stuck), abs=2)
    assert "constant" in str(run.caught[0].message)
    inputs_only, target_only = (error(half.predict) for half in run.halves.values())
    says(run, "only the inputs scaled it errs by {:.1f},", inputs_only, abs=0.5)
    says(run, "with only the target by {:.1f}.", target_only, abs=4)  # it creeps out of a plateau
    assert min(inputs_only, target_only) > line

    wrong, perfect = np.sqrt(np.mean(run.errors**2)), np.sqrt(2) * run.y_valid.std()
    says(run, "result, {:.1f}, looks like", wrong, abs=0.2)
    says(run, "perfect predictions would score {:.1f}.", perfect)

    says(
        run, "errs by only {:.1f}.", run.rmse(run.large.predict(run.x_train), run.y_train), abs=0.3
    )
    says(run, "validation rows it errs by {:.1f}.", error(run.large.predict), abs=0.8)
    says(run, "now errs by {:.1f}.", error(run.stopped.predict), abs=0.2)
    assert run.short_history.validation == run.history.validation[: run.best_epoch + 100]
    # What the large network adds to the true formula is the noise of its training rows.
    added = run.large.predict(run.x_train) - true_strength(run.x_train)
    assert np.corrcoef(added.ravel(), noise[: len(added)].ravel())[0, 1] > 0.85


def test_the_scores_and_equation_of_lesson_9(lesson):
    run = lesson(9)
    scores = [run.scores[name] for name in ("a line", "by hand", "nn.fit")]
    says(run, "errs by {:.1f} MPa, our network by {:.1f} and `nn.fit` by {:.1f}", *scores, abs=0.2)
    says(run, "which is {:.0%} for these {}.", (2 * len(run.x_test)) ** -0.5, len(run.x_test))
    assert run.chosen is run.small and len(run.seen) + len(run.x_test) == len(run.table)
    assert not set(map(tuple, run.x_test)) & set(map(tuple, run.seen[run.inputs].to_numpy()))
    exported = [run.exported["predict"](*row) for row in run.x_test]
    assert exported == approx(run.fitted.predict(run.x_test)[:, 0], rel=1e-12)


@pytest.mark.filterwarnings("ignore:the network learnt")  # one of the traps
def test_lesson_9_takes_another_table_when_its_two_lines_are_changed(render, tmp_path, monkeypatch):
    load, span = np.random.default_rng(0).uniform([1e3, 2], [9e3, 9], (50, 2)).T
    table = pd.DataFrame({"Beam": "oak", "Sag (mm)": load * span**3 / 1e5, "Load, N": load})
    table.assign(span=span).to_csv(tmp_path / "beams.csv", index=False)
    source = LESSONS[8].read_text("utf-8").replace("path = EXAMPLE_TABLE", "path = 'beams.csv'")
    (tmp_path / "mine.py").write_text(source.replace('"strength_mpa"', '"Sag (mm)"'), "utf-8")
    monkeypatch.chdir(tmp_path)
    notebook, variables = render.run(tmp_path / "mine.py", encode=lambda figure: "")
    assert variables["scores"]["nn.fit"] < variables["scores"]["a line"] / 5
    assert "synthetic" not in printed(notebook)
