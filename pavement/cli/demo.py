"""`pavement demo`: a tour made of real commands, each printed before it runs."""

from __future__ import annotations

import inspect
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import nn

from .common import Arguments, add_command

ROAD = "thickness_in=6 temperature_c=18 age_yr=8 esal_total=2.4e6"
REQUEST = (
    "mix_type=AC nmas=9.5 layer=surface gyrations=70 pg_high=64 pg_low=-22 polymer=no "
    "abr=20 rap=22 ras=0 passes=7500 fi=8 rut_mm=6"
)
TOUR = {
    "Any table, from a file to a checked equation (here, synthetic surveys)": [
        "rut simulate -o DIR/synthetic_roads.csv",
        "fit DIR/synthetic_roads.csv --target rut_mm --inputs thickness_in,esal_total"
        " --rising esal_total --group site -o DIR/fit.json --plot DIR/fit.png",
        "equation DIR/fit.json",
        "audit DIR/fit.json DIR/synthetic_roads.csv -o DIR/audit.html",
    ],
    "Rut depth from our model of real roads, with its 90% interval": [f"rut predict ltpp {ROAD}"],
    "That road measures 11 mm today: when does it reach 12.5?": [
        f"rut forecast ltpp {ROAD} esal_annual=3e5 rut_mm=11 --years 14 --plot DIR/forecast.png"
    ],
    "A mix model, trained on synthetic lab results": [
        "mix simulate -o DIR/synthetic_mixes.csv",
        "mix train DIR/synthetic_mixes.csv -o DIR/synthetic_model.json",
    ],
    "Mixes with a flexibility index of at least 8 and a Hamburg rut of at most 6 mm": [
        f"mix design DIR/synthetic_model.json {REQUEST} --plot DIR/mix_design.png"
    ],
}


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "demo", "take a tour, with pictures", partial(demo, commands))
    parser.add_argument(
        "-o", "--output", dest="folder", metavar="DIR", default="pavement-demo",
        help="where its files go (default pavement-demo)",
    )  # fmt: skip


def small_network() -> None:
    net = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(2), 2)), 1))
    x, y = [[1, 2], [0.5, -1]], [1, 0]
    print(net, nn.trace(net, x, y), nn.check_gradients(net, x, y), sep="\n\n")


def demo(commands: Any, arguments: Arguments) -> None:
    folder = Path(arguments.folder)
    folder.mkdir(parents=True, exist_ok=True)
    print("1. A network that you can read, with every number of one pass through it\n")
    print(inspect.getsource(small_network))
    small_network()
    for number, (title, lines) in enumerate(TOUR.items(), 2):
        print(f"\n{number}. {title}")
        for line in lines:
            name, *words = (word.replace("DIR", str(folder)) for word in line.split())
            print(f"\n$ pavement {name} {shlex.join(words)}\n", flush=True)
            step = commands.choices[name].parse_args(words)
            step.run(step)
    print(f"\nThe pictures, tables, models and audit are in {folder.resolve()}")
