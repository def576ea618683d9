"""Times nn-pavement beside its peers, in one run, and prints the tables of docs/benchmarks.md.

    pip install -e ".[bench]" && python tests/benchmarks/speed.py [adnn] [networks] [predict] ...

Commands are timed as whole processes. Each figure is the best of a few repeats. POSIX only.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import nn
import pavement
from pavement import mix, rut
from pavement.mix.adnn import examples, split, with_every_test
from pavement.mix.lab import GROUP
from pavement.mix.training import prepare
from pavement.table import Table

HERE = Path(__file__).resolve().parent
PAVEMENT = Path(sys.executable).with_name("pavement")
ROAD = {"thickness_in": 6.0, "temperature_c": 18.0, "age_yr": 10.0, "esal_total": 2e6}


def best(call, repeat=5, number=1):
    return min(timeit.repeat(call, repeat=repeat, number=number)) / number


def process(*words, repeat=3):
    """The least wall time of a command, and what it printed."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode:
            raise SystemExit(f"{words} failed:\n{done.stderr}")
    return min(times), done.stdout


def peak_megabytes(*words):
    # Asked from a fresh parent: a child's peak counts the memory of the process that forked it.
    program = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(process(sys.executable, "-c", program, *words, repeat=1)[1])
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def report(work, ours, peer, theirs, remark=""):
    cells = work, duration(ours), f"{peer} {duration(theirs)}", f"{theirs / ours:.2f}x", remark
    print("|", " | ".join(cells), "|", flush=True)


def random_roads(rows):
    model = pavement.load("ltpp")
    x = np.random.default_rng(0).uniform(model.low + 0.01, model.high / 2, (rows, 4))
    return pd.DataFrame(x.round(2), columns=model.inputs)


def random_table(rows):
    x = np.random.default_rng(0).uniform(0, 1, (rows, 9))
    y = np.sin(3 * x[:, 0] * x[:, 1]) + x[:, 2] ** 2 + x[:, 8] / 5
    return pd.DataFrame(x[:, :8]).add_prefix("x").assign(y=y)


def adnn():
    pavement.write_table(mix.simulate(), "mixes.csv")
    train = PAVEMENT, "mix", "train", "mixes.csv", "-o", "mix.json"
    ours = process(*train, "--recipe", "paper")[0]
    model = pavement.load("mix.json")
    data = prepare(Table(pavement.read_table("mixes.csv")), "paper", None, None, None, None, 0)
    rows = with_every_test(data.schema, data.specimens, model.means)
    raw, _, known = examples(data.schema, "paper", rows)
    x, part = model.adnn.scale_inputs(raw), split(data.specimens[GROUP], "paper", 0)
    np.savez("adnn.npz", x=x[part == "train"], held_out=x[part == "validation"], known=known)
    work = f"The paper's ADNN recipe, {(part == 'train').sum():,} rows"
    for peer in "Keras", "PyTorch", "PyTorch, tuned", "JAX":
        script, repeat = HERE / "adnn_peers.py", 3 if peer == "JAX" else 1
        theirs, loss = process(sys.executable, script, peer, "adnn.npz", repeat=repeat)
        accuracy = f"validation MSE {model.record.history.validation[-1]:.4f} and {float(loss):.4f}"
        report(work, ours, peer, theirs, accuracy)


def restarts():
    from scipy.optimize import least_squares

    def hidden(w, x1):
        return np.tanh(w[:20].reshape(4, 5) @ x1)

    def residuals(w, x1, y):
        return w[20:24] @ hidden(w, x1) + w[24] - y

    def jacobian(w, x1, y):
        h = hidden(w, x1)
        inner = (w[20:24, None] * (1 - h * h))[:, None] * x1
        return np.vstack((inner.reshape(20, -1), h, x1[-1])).T

    def theirs(x, y):
        options = {"method": "lm", "max_nfev": 51, "args": (np.vstack((x.T, np.ones(len(x)))), y)}
        starts = network.random_weights(0, 100)
        fits = [least_squares(residuals, start, jacobian, **options) for start in starts]
        return 2 * min(fit.cost for fit in fits) / len(x)

    def ours(x, y):
        network.weights = network.random_weights(0)
        return nn.train_least_squares(network, x, y, restarts=100, steps=50).training[-1]

    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(4), 4)), 1))
    for rows in 49, 2000:
        random = np.random.default_rng(rows)
        x = random.uniform(-1, 1, (rows, 4))
        y = np.sin(2 * x[:, 0] + x[:, 1]) + x[:, 2] * x[:, 3] + random.normal(0, 0.1, rows)
        accuracy = f"best MSE {ours(x, y):.4f} and {theirs(x, y):.4f}"
        times = [best(partial(solve, x, y), 3) for solve in (ours, theirs)]
        work = f"100 Levenberg-Marquardt restarts, {rows:,} rows"
        report(work, times[0], "SciPy", times[1], accuracy)


def networks():
    from sklearn.neural_network import MLPRegressor

    random = np.random.default_rng(0)
    for widths in (4, 4, 1), (20, 64, 64, 1), (784, 128, 10), (100, 512, 512, 1):
        x, y = random.normal(size=(4000, widths[0])), random.normal(size=(4000, widths[-1]))
        node, name = nn.inputs(widths[0]), "-".join(map(str, widths))
        for width in widths[1:-1]:
            node = nn.relu(nn.dense(node, width))
        network = nn.Network(nn.dense(node, widths[-1]))

        def pair(ours, theirs, repeat):
            """Taken in turn, so that both meet the same disturbances."""
            return np.min([(best(ours, 1), best(theirs, 1)) for _ in range(repeat)], axis=0)

        trainings = []
        for batch in 200, 32:
            peer = MLPRegressor(
                hidden_layer_sizes=widths[1:-1], batch_size=batch, max_iter=5, alpha=0
            )
            ours = partial(nn.train, network, x, y, epochs=5, batch_size=batch)
            trainings.append(pair(ours, partial(peer.fit, x, y.squeeze()), 5))
        many, one = (
            pair(partial(network.predict, r), partial(peer.predict, r), 30) for r in (x, x[:1])
        )
        for work, (ours, theirs), other, (a, b) in (
            (f"Train {name}", trainings[0], "at batch 32", trainings[1]),
            (f"Predict {name}", many, "for one row", one),
        ):
            report(work, ours, "scikit-learn", theirs, f"{b / a:.2f}x {other}")


def predict():
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    model, roads = pavement.load("ltpp"), random_roads(1_000_000)
    x, columns = roads.to_numpy().copy(), {name: roads[name].to_numpy() for name in roads}
    bare = MLPRegressor(hidden_layer_sizes=(4,), activation="tanh", max_iter=1)
    peer = make_pipeline(MinMaxScaler(), bare).fit(x[:100], x[:100, 0])
    one, many = best(lambda: model.predict(**ROAD), 9, 2000), best(lambda: model.predict(**columns))
    report("`ltpp`, one row", one, "scikit-learn", best(lambda: peer.predict(x[:1]), 9, 500))
    report("`ltpp`, a million rows", many, "scikit-learn", best(lambda: peer.predict(x)))


def commands():
    typed = [f"{name}={value}" for name, value in ROAD.items()]
    ours = process(PAVEMENT, "rut", "predict", "ltpp", *typed, repeat=20)[0]
    theirs = process(sys.executable, "-c", "import numpy", repeat=20)[0]
    report("`rut predict` with `name=value`", ours, "`import numpy`", theirs)

    random_roads(1_000_000).to_csv("roads.csv", index=False)
    command = PAVEMENT, "rut", "predict", "ltpp", "roads.csv", "-o", "out.csv"
    program = (
        "import pandas as pd; d = pd.read_csv('roads.csv'); r = d['age_yr'] ** 0.5;"
        "d.assign(rut=r, low=r / 3, high=r * 2.1, note='').to_csv('out.csv', index=False)"
    )
    theirs, peak = process(sys.executable, "-c", program)[0], f"{peak_megabytes(*command):.0f} MB"
    report("`rut predict`, a million-row CSV", process(*command)[0], "pandas", theirs, peak)


def scaling():
    print("\n| Work | Usual size | Command | Python | Ten times: command | Python |")
    print("|---|---|---|---|---|---|")
    results, ltpp = {}, pavement.load("ltpp")
    for factor in 1, 10:
        mixes, surveys = mix.simulate(1500 * factor), rut.simulate(125 * factor)
        roads = random_roads(1000 * factor).assign(esal_annual=2e5, rut_mm=6.0)
        blends = mixes.dropna().head(1000 * factor)
        wanted = blends.head(100 * factor).assign(
            fi=blends["fi"] / 1.2, rut_mm=blends["rut_mm"] * 1.2
        )
        wanted = wanted.loc[:, "mix_id":"passes"].join(wanted[["fi", "rut_mm"]])
        table = random_table(1000 * factor)
        tables = {
            "table": table,
            "mixes": mixes,
            "surveys": surveys,
            "roads": roads,
            "blends": blends,
        }
        for name, rows in (tables | {"wanted": wanted}).items():
            pavement.write_table(rows, f"{name}.csv")
        model, fitted = mix.train(mixes), rut.train(surveys)
        pavement.save(model, "mix.json")
        pavement.save(fitted, "rut.json")
        for work, size, words, call in (
            ("fit", "1,000 rows", "table.csv --target y", partial(pavement.fit, table, "y")),
            ("rut predict", "1,000 roads", "ltpp roads.csv", partial(rut.predict, ltpp, roads)),
            ("rut forecast", "1,000 roads, 20 years", "ltpp roads.csv --years 20",
             partial(rut.forecast, ltpp, roads, 20)),
            ("rut train", "1,000 surveys", "surveys.csv", partial(rut.train, surveys)),
            ("mix train", "1,500 mixes", "mixes.csv", partial(mix.train, mixes)),
            ("mix predict", "1,000 blends", "mix.json blends.csv",
             partial(mix.predict, model, blends)),
            ("mix design", "100 requests", "mix.json wanted.csv",
             partial(mix.design, model, wanted)),
            ("audit", "1,000 surveys", "rut.json surveys.csv",
             partial(pavement.audit, fitted, surveys)),
            ("audit", "1,500 mixes", "mix.json mixes.csv", partial(pavement.audit, model, mixes)),
        ):  # fmt: skip
            command = process(PAVEMENT, *work.split(), *words.split(), "-o", "out", repeat=1)[0]
            times = results.setdefault((work, size), [])
            times += [duration(command), duration(best(call, 1))]
    for (work, size), times in results.items():
        print(f"| `{work}` | {size} | {' | '.join(times)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn is stopped before it converges
    parts = {f.__name__: f for f in (adnn, networks, restarts, predict, commands, scaling)}
    print("| Work | Ours | Peer | Peer / ours | Also |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
