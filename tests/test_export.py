import csv
import inspect
import re
import shutil
import subprocess
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
import pytest

import nn
import pavement
from nn.equation import spread_over
from nn.printers.excel import cell
from pavement.mix.adnn import build_adnn, fit_scalers

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
needs_soffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is absent")

AWKWARD = [
    *["lambda", "double", "tanh", "exp", "math", "relu", "h1", "h1_1", "outputs", "predict"],
    *["NAN", "M_PI", "linux", "__debug__", "9.5", "a b", "a_b", "a-b", "A_B", "y", "y", ""],
    *['q"""; raise SystemExit #', "*/ int x; /*", "end\\", "??/", "two\nlines", "tab\tbed"],
    *["厚度", "température", "\udcb0C", r"$\input{x}%&~^#", "coding: rot13", '")+1+N("' * 60],
]


def random_model(seed, nodes=8, features=3):
    """A random graph between every kind of scaler, and rows within its range."""
    random = np.random.default_rng(seed)
    made = [nn.inputs(features)]
    for _ in range(nodes):
        a, other = made[-1], made[random.integers(len(made))]
        layer = nn.dense(a, int(random.integers(1, 4)))
        choices = [nn.tanh(layer), nn.relu(layer), nn.sigmoid(layer), nn.exp(nn.tanh(a)), layer]
        choices += [nn.concatenate(a, other), nn.dense(other, a.width) + a, a + a]
        choices += [nn.mask(a, np.arange(a.width) != 1)]
        made.append(choices[random.integers(len(choices))])
    network = nn.Network(nn.sigmoid(nn.dense(made[-1], 2)))
    network.weights = random.normal(0, 0.8, network.size)
    x = random.uniform(-1, 1, (12, features)) * [3, 1e6, 4][:features] + [0, 1e6, 2000][:features]
    chain, scaled = [nn.Log([False, True, False][:features], 10.0)], x
    chain.append(nn.YeoJohnson([random.choice([0, 2, 1e-9, -0.7, 2.6]), 0.5, 1][:features]))
    for scaler in chain:
        scaled = scaler.transform(scaled)
    chain.append(nn.MinMax.fit(scaled, (-1, 1)))
    power = random.choice([0, 2, 1e-9, 0.4, 1.7])
    undone = [nn.Log([True, False], 2.0), nn.YeoJohnson([1, power]), nn.MinMax([0, -3], [2, 3])]
    return nn.Model(network, chain, undone), x


def awkward_model():
    network = nn.Network(
        nn.dense(nn.exp(nn.relu(nn.tanh(nn.dense(nn.inputs(len(AWKWARD)), 1)))), 1)
    )
    network.weights = abs(network.weights)
    x = np.random.default_rng(0).uniform(0, 0.2, (3, len(AWKWARD)))
    return nn.Model(network, input_names=AWKWARD, output_names=["y"]), x


def saturated_model():
    network = nn.Network(nn.sigmoid(nn.dense(nn.inputs(1), 1)), [-1.0, -0.5154823044132871])
    return nn.Model(network), np.array([[1662.7], [-3212.5], [0.3]])


def built_in(name):
    model = pavement.load(name)
    return model.net, np.array([model.low, model.high, *spread_over(model.low, model.high, 16)])


def assert_matches(values, expected):
    values = np.reshape(np.array(values, float), np.shape(expected))
    assert (abs(values - expected) <= 1e-12 * np.maximum(1, abs(expected))).all()


def run_python(source):
    assert re.findall(r"^\s*(?:import|from) (\w+)$", source, re.MULTILINE) == ["math"]
    namespace = {}
    exec(compile(source.encode("ascii"), "export", "exec"), namespace)
    return namespace


def run_c(folder, cases):
    """Compile each (source, rows, outputs) strictly; for each, predict and in_range of its rows.

    Source k was exported under the name mk.
    """
    lines, calls = ["#include <stdio.h>"], []
    for k, (source, x, outputs) in enumerate(cases):
        (folder / f"case{k}.c").write_text(source + "\n", encoding="ascii")
        types = ", ".join(["double"] * len(x[0]))
        lines.append(f"int m{k}_in_range({types});")
        many = outputs > 1
        lines.append(f"{'void' if many else 'double'} m{k}_predict({types}{', double *' * many});")
        for row in np.asarray(x).tolist():
            row = ", ".join(map(repr, row))
            calls.append(f"m{k}_predict({row}, y);" if many else f"y[0] = m{k}_predict({row});")
            calls += [f'printf("%.17g ", y[{i}]);' for i in range(outputs)]
            calls.append(f'printf("%d ", m{k}_in_range({row}));')
        calls.append('puts("");')
    (folder / "main.c").write_text(
        "\n".join([*lines, "int main(void) { double y[99];", *calls, "}"])
    )
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run(["gcc", *flags, *folder.glob("*.c"), "-lm", "-o", folder / "run"], check=True)
    printed = subprocess.run([folder / "run"], check=True, capture_output=True, text=True).stdout
    tables = zip(printed.splitlines(), cases, strict=True)
    return [np.array(line.split(), float).reshape(len(case[1]), -1) for line, case in tables]


def run_spreadsheet(folder, cases):
    """The cells that LibreOffice computes for each (formulas, inputs), one sheet row each."""
    rows = []
    for number, (formulas, inputs) in enumerate(cases, 1):
        cells = [
            f'<t:table-cell o:value-type="float" o:value="{value!r}"/>'
            if value == value
            else "<t:table-cell/>"
            for value in np.asarray(inputs).tolist()
        ]
        for formula in formulas.split("\t"):
            moved = re.sub(r"\b([A-Z]{1,2})2\b", rf"\g<1>{number}", formula)  # as filling down does
            as_text = f'msoxl:=TEXT({moved[1:]},"0.00000000000000E+000")'
            cells.append(f"<t:table-cell t:formula={quoteattr(as_text)}/>")
        rows.append(f"<t:table-row>{''.join(cells)}</t:table-row>")
    (folder / "sheet.fods").write_text(
        '<?xml version="1.0"?>\n'
        '<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
        'xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
        'xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" '
        'xmlns:msoxl="http://schemas.microsoft.com/office/excel/formula" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><o:body><o:spreadsheet>'
        f"<t:table>{''.join(rows)}</t:table></o:spreadsheet></o:body></office:document>"
    )
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "sheet.fods"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=120)
    computed = csv.reader((folder / "sheet.csv").read_text().splitlines())
    return [
        list(filter(None, row[len(inputs) :]))
        for row, (_, inputs) in zip(computed, cases, strict=True)
    ]


def test_equation_by_hand():
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(1), 1)), 1), [2, 1, -3, 0.5])
    model = nn.Model(network, [nn.MinMax([0], [4])], [nn.MinMax([10], [20])])
    assert nn.export(model).splitlines()[:2] == ["y1 = -30 * tanh(0.5 * x1 + 1) + 15", ""]


@pytest.mark.parametrize("seed", range(40))
def test_equation_and_python_match_random_graphs(seed):
    model, x = random_model(seed)
    assert_matches(nn.Equation.of(model).predict(x), model.predict(x))
    module = run_python(nn.export(model, "python", x))
    assert_matches([module["predict"](*row) for row in x.tolist()], model.predict(x))
    assert all(module["in_range"](*row) for row in x)
    assert not module["in_range"](*x.max(axis=0) + [0, 0, 1e-9])
    assert not module["in_range"](np.nan, *x[0, 1:])


@needs_gcc
def test_c_matches(tmp_path):
    models = [*map(random_model, range(12)), awkward_model(), saturated_model()]
    models += [built_in("paper"), built_in("ltpp"), skewed_adnn()]
    cases = [
        (nn.export(model, "c", x, name=f"m{k}"), [*x, x.max(0) + 1e-6], len(model.output_names))
        for k, (model, x) in enumerate(models)
    ]
    for (model, x), table in zip(models, run_c(tmp_path, cases), strict=True):
        assert_matches(table[:-1, :-1], model.predict(x))
        assert table[:, -1].tolist() == [1] * len(x) + [0]


@needs_soffice
def test_excel_matches_in_libreoffice(tmp_path):
    models = [random_model(seed, nodes=1) for seed in range(20)]
    models += [built_in("paper"), built_in("ltpp"), awkward_model(), saturated_model()]
    cases, expected = [], []
    for model, x in models:
        cases += [(nn.export(model, "excel", x), row) for row in x]
        expected += list(model.predict(x))
    formula = cases[-1][0]
    *computed, beyond, blank = run_spreadsheet(
        tmp_path, [*cases, (formula, [1663.0]), (formula, [np.nan])]
    )
    for cells, values in zip(computed, expected, strict=True):
        assert_matches(cells, values)
    assert beyond == blank == ["#N/A"]


def test_excel_refuses_what_cannot_fit():
    wide = deep = nn.inputs(1)
    for _ in range(12):
        wide = nn.relu(nn.dense(wide, 12))
    for _ in range(65):
        deep = nn.tanh(deep)
    for output in wide, deep:
        with pytest.raises(ValueError, match="8,192"):
            nn.export(nn.Network(output), "excel")
    assert [cell(k) for k in (0, 25, 26, 701, 702)] == ["A2", "Z2", "AA2", "ZZ2", "AAA2"]


def test_awkward_names_stay_harmless():
    model, x = awkward_model()
    predict = run_python(nn.export(model, "python", x, notes=AWKWARD))["predict"]
    assert_matches([predict(*row) for row in x.tolist()], model.predict(x))
    assert {"a_b", "A_B", "h1", "h1_1", "NAN"} <= set(predict.__code__.co_varnames[: len(AWKWARD)])
    words = nn.export(model, "latex", x, notes=AWKWARD).split(r"\end{align*}}")[1]
    assert not re.search(r"[\\${}%&~^#_]", re.sub(r"\$[xy]_\{\d+\}\$|\\[_%]", "", words))
    assert nn.export(model, "text", x).replace("\n", "").isprintable()
    assert max(map(len, nn.export(model, "excel", x).split('"')[1::2])) <= 255


def test_constants_read_back_and_sigmoid_does_not_overflow():
    model, _ = saturated_model()
    for language in "python", "c", "excel":
        source = nn.export(model, language)
        assert "0.5154823044132871" in source and "float64" not in source
    predict = run_python(nn.export(model, "python"))["predict"]
    assert (predict(1662.7), predict(-3212.5)) == (0, 1)


def test_a_very_wide_layer_compiles():
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(1), 4000)), 1))
    assert_matches(run_python(nn.export(network, "python"))["predict"](2.0), network.predict([2.0]))


def run_text(text, names, x):
    """Evaluate the printed assignments as a reader would."""
    scope = {
        "tanh": np.tanh,
        "exp": np.exp,
        "ln": np.log,
        "max": np.maximum,
        "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
        "YJ": lambda z, p: nn.YeoJohnson(p).transform(z),
        "invYJ": lambda z, p: nn.YeoJohnson(p).inverse(z),
    } | dict(zip(names, x.T, strict=True))
    exec(text.split("\n\n")[0].replace("\n ", " "), scope)
    return scope


def stated_error(text):
    return float(re.search(r"error\s+of\s+up\s+to\s+(\S+)", text)[1])


@pytest.mark.parametrize("seed", range(8))
def test_text_keeps_within_the_error_that_it_states(seed):
    model, x = random_model(seed)
    text = nn.export(model, "text", x)
    scope = run_text(text, model.input_names, x)
    error = abs(np.transpose([scope["y1"], scope["y2"]]) - model.predict(x)).max()
    assert 0 < error <= stated_error(text) == stated_error(nn.export(model, "latex", x))


def test_what_cannot_be_exported_says_why():
    class Square(nn.Operation):
        def forward(self, x):
            return x * x

    with pytest.raises(ValueError, match="Square"):
        nn.export(nn.Network(Square()(nn.inputs(1))))
    with pytest.raises(ValueError, match="one member at a time"):
        nn.export(nn.Network(nn.dense(nn.inputs(1), 1), members=2))
    with pytest.raises(ValueError, match="latex"):
        nn.export(saturated_model()[0], "fortran")


@pytest.mark.parametrize("name", ["paper", "ltpp"])
def test_built_in_models_export_by_the_command(name, run):
    model = pavement.load(name)
    x = spread_over(model.low, model.high)
    module = run_python(run("equation", name, "--format", "python").out)
    for function in "predict", "in_range":
        assert list(inspect.signature(module[function]).parameters) == model.inputs
    assert_matches([module["predict"](*row) for row in x.tolist()], model.net.predict(x))
    assert module["in_range"](*model.low) and not module["in_range"](*model.high * 1.01)

    text = run("equation", name).out
    x = np.random.default_rng(1).uniform(model.low, model.high, (200_000, 4))
    error = abs(run_text(text, model.inputs, x)["rut_mm"] - model.net.predict(x)[:, 0]).max()
    assert error <= stated_error(text) < 0.005

    spreadsheet = run("equation", name, "--format", "excel")
    assert spreadsheet.out.startswith("=") and spreadsheet.out.count("\n") == 1
    assert "A2: input thickness_in" in spreadsheet.out


def test_the_papers_equation_is_within_one_percent_of_the_printed_one():
    printed = [  # times the paper's outer 10; then thickness, ESAL, temperature, modulus, constant
        [10 * 0.7805, 1.234, -8.56e-7, 0.473, 0.662, -31.52],
        [10 * 0.208, 0.308, -2.209e-6, -0.477, 1.17, -10.26],
        [10 * 1.05, -0.22, -1.47e-6, 0.319, -0.658, 3.53],
        [10 * 2.315, 0.64, 4.83e-7, -0.06, 0.836, -12.26],
    ]
    formula, _, notes = pavement.equation(pavement.load("paper")).replace(" ", "").split("\n\n")
    ours = [float(number) for number in re.findall(r"-?[\d.]+(?:e-\d+)?", formula)]
    assert ours == pytest.approx([*np.ravel(printed), 10 * (-1.385 + 1) + 1], rel=0.01)
    assert "10(0.7805t1+0.2082t2+1.0594t3+2.3152t4-1.385+1)+1" in notes.replace("\n", "")


def skewed_adnn():
    """Shingles are rare, so their transform flattens, and undoing it magnifies every last bit."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 23, (400, 27))
    x[12:, 0] = 0
    scalers = fit_scalers(x)
    network = build_adnn(np.arange(27) < 18)
    network.weights += 0.05
    return nn.Model(network, scalers, scalers), x[:20]


def test_the_adnn_exports_to_python():
    model, x = skewed_adnn()
    assert model.input_scalers[0].lambdas[0] < -5
    predict = run_python(nn.export(model, "python", x))["predict"]
    assert_matches([predict(*row) for row in x.tolist()], model.predict(x))


def test_a_steep_network_keeps_its_digits():
    # Two steep units that nearly cancel, on an input far from 0.
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(1), 2)), 1), [9, 0, 9.1, 0, 9, -9, 0])
    model = nn.Model(network, [nn.MinMax([14], [16], (-1, 1))], [nn.MinMax([0], [30])])
    x = np.linspace(14.9, 15.1, 500)
    assert_matches(nn.Equation.of(model).predict(x), model.predict(x))


def forecast_cases():
    """Roads and years, the library's forecasts for them, and whether each is in range."""
    model, random = pavement.load("ltpp"), np.random.default_rng(0)
    x = random.uniform(model.low, model.high * [1, 1, 0.8, 0.8], (24, 4))
    x = np.column_stack((x, random.uniform(0, 2e6, 24), random.uniform(0, 20, 24), np.arange(24)))
    x[1, 5], x[2, 5] = 0, 90  # the lower bound meets 0, and the excess its limit
    roads = pd.DataFrame(x[:, :6], columns=[*model.inputs, "esal_annual", "rut_mm"])
    found = pavement.rut.forecast(model, roads, 23)[model.result_names].to_numpy()[::25]
    inside = ~np.isnan(found[:, 0])
    assert 10 < inside.sum() < 24
    return x, found, inside


def test_the_forecast_exports_to_python(run, tmp_path):
    x, expected, inside = forecast_cases()
    words = "--forecast", "--format", "python", "--name", "a", "-o", "f.py"
    assert run("equation", "ltpp", *words).status == 0
    module = run_python((tmp_path / "f.py").read_text())
    assert [module["a_in_range"](*row) for row in x.tolist()] == inside.tolist()
    assert_matches([module["a_predict"](*row) for row in x[inside].tolist()], expected[inside])


@needs_gcc
def test_two_named_forecasts_link_into_one_c_program(tmp_path):
    x, expected, inside = forecast_cases()
    sources = [pavement.equation("ltpp", "c", forecast=True, name=f"m{k}") for k in range(2)]
    for found in run_c(tmp_path, [(source, x, 3) for source in sources]):
        assert_matches(found[inside, :3], expected[inside])
        assert np.array_equal(found[:, 3], inside)
    both = "\n".join(sources)
    subprocess.run(["gcc", "-fsyntax-only", "-xc", "-"], input=both, text=True, check=True)


@needs_soffice
def test_the_forecast_exports_to_a_spreadsheet(tmp_path):
    x, expected, inside = forecast_cases()
    formulas = pavement.equation("ltpp", "excel", forecast=True)
    found = np.array(run_spreadsheet(tmp_path, [(formulas, row) for row in x]))
    assert_matches(found[inside], expected[inside])
    assert (found[~inside] == "#N/A").all()


def test_a_heading_gives_the_interval():
    low, high = pavement.load("ltpp").interval
    assert f"90% interval is {low:.4g} to {high:.4g} times" in pavement.equation("ltpp", "c")
    assert "rut\\_high\\_mm" in pavement.equation("ltpp", "latex", forecast=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["paper", "--forecast"], "no forecast to export"),
        (["ltpp", "--name", "a"], "for python or c"),
        (["ltpp", "--format", "c", "--name", "a(); b"], "letters, digits"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(run, words, message):
    outcome = run("equation", *words)
    assert outcome.status == 2 and message in outcome.err
