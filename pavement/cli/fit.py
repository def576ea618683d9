"""`pavement fit` and `pavement predict`, and what `pavement rut` shares with them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import general, modelfile
from ..fitting import prediction
from ..fitting.evaluation import points_of, score_table
from ..fitting.model import TableModel
from ..fitting.rows import listing
from ..fitting.scores import heading
from . import common
from .common import Arguments, add_command, say
from .terminal import format_table, progress


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "fit", "fit a small network to any table", fit)
    common.add_training(parser, recipes=False)
    parser.add_argument("--target", required=True, metavar="COLUMN", help="what to predict")
    common.add_names(parser, "--inputs", "numeric columns (default: all the others)")
    parser.add_argument("--units", type=int, metavar="N", help="tanh units (default: by the rows)")
    add_directions(parser)
    common.add_plot(parser)

    parser = add_command(commands, "predict", "a model's result, with a 90% interval", predict)
    add_prediction(parser)


def add_directions(parser: common.Parser) -> None:
    common.add_names(parser, "--rising", "the result never falls as these inputs rise")
    common.add_names(parser, "--falling", "the result never rises as these inputs rise")


def add_prediction(parser: common.Parser) -> None:
    common.add_model_and_input(parser)
    parser.add_argument("--unchecked", action="store_true", help="give a number even out of range")


def fit(arguments: Arguments) -> None:
    options = "target", "inputs", "units", "rising", "falling", "group", "seed"
    model, trials = general.build(
        common.read_file(arguments, plain=True),
        progress=progress("Fitting"),
        **{name: getattr(arguments, name) for name in options},
    )
    modelfile.save(model, arguments.output)
    print(f"Target: {model.target}")
    print(training_summary(model))
    say(f"Wrote {arguments.output}")
    if arguments.plot:
        from ..plots.fit import effects_figure

        common.save_plot(effects_figure(model, points_of(trials[1:])), arguments.plot)


def training_summary(model: TableModel) -> str:
    record = model.record
    used = record.rows - sum(rows for _, rows in record.dropped)
    split = f", split by {record.group}" if record.group else ""
    scores = score_table(record.scores).dropna(axis=1, how="all").round({"r2": 3, "coverage": 3})
    lines = [
        f"Inputs: {', '.join(model.inputs)}",
        f"Used {used:,} of {record.rows:,} rows{split}.{listing(record.dropped)}\n",
        format_table(scores.rename(columns=heading)) + "\n",
        *record.remarks,
    ]
    if model.interval:
        lines.append(f"The 90% interval is {model.interval}.")
    if record.synthetic:
        lines.append("The table is synthetic, and so are this model and its scores.")
    return "\n".join(lines)


def predict(arguments: Arguments) -> None:
    show_prediction(modelfile.predictor(arguments.model), arguments)


def show_prediction(model: TableModel, arguments: Arguments) -> None:
    table = common.read_input(arguments, model.plain)
    result = prediction.predict(model, table, arguments.unchecked)
    count_blanks(result[model.result_names[0]], result, arguments.output)
    common.show(result, arguments.output)
    caution(model)


def count_blanks(numbers: Any, result: Any, output: str | None) -> None:
    answered = ~np.isnan(numbers)
    common.require_answer(answered, result, output)
    if not answered.all():
        say(f"{(~answered).sum():,} of {len(answered):,} rows get no number: see their note.")


def caution(model: TableModel) -> None:
    if model.record.caution:
        say(model.record.caution)
