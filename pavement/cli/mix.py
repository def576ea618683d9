"""`pavement mix ...`"""

from __future__ import annotations

from itertools import islice
from typing import Any

from .. import mix, modelfile
from ..files import read_table
from ..fitting import storage
from ..fitting.scores import heading
from ..mix import MixModel, simulation
from ..table import Table
from . import common
from .common import Arguments, add_command, say
from .terminal import format_table, progress


def add_commands(commands: Any) -> None:
    group = add_command(commands, "mix", "Design asphalt mixes, and check them.")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    parser = add_command(commands, "simulate", "Write a table of synthetic mixes.", simulate)
    parser.add_argument("-o", "--output", metavar="TABLE.csv", required=True, help="the table")
    parser.add_argument(
        "--mixes",
        type=int,
        default=simulation.DEFAULT_MIXES,
        metavar="N",
        help="how many (default: the size of the paper's data)",
    )
    common.add_seed(parser)

    parser = add_command(commands, "train", "Fit a model to a lab's table of mixes.", train)
    common.add_training(parser)
    common.add_names(parser, "--known", "the columns that a request gives (default: the usual)")
    common.add_names(parser, "--at-least", "tests where more is better (default: fi, ct_index)")
    common.add_names(parser, "--at-most", "tests where less is better (default: rut_mm)")

    parser = add_command(commands, "predict", "Predict the tests of complete mixes.", predict)
    common.add_model_and_input(parser)

    parser = add_command(commands, "design", "Design mixes that meet given targets.", design)
    common.add_model_and_input(parser)
    parser.add_argument(
        "--alternatives", type=int, default=3, metavar="N", help="designs a request (default 3)"
    )
    parser.add_argument("--spec", metavar="SPEC.csv", help="hard limits, as column,min,max")
    parser.add_argument(
        "--stockpiles", metavar="PILES.csv", help="blend these: stockpile, its sieves, min, max"
    )
    common.add_plot(parser)


def simulate(arguments: Arguments) -> None:
    table = mix.simulate(arguments.mixes, arguments.seed)
    say(f"{len(table):,} specimens of {arguments.mixes:,} synthetic mixes")
    common.show(table, arguments.output)


def train(arguments: Arguments) -> None:
    options = "recipe", "known", "at_least", "at_most", "group", "seed"
    model = mix.train(
        common.read_file(arguments),
        progress=progress("Training"),
        **{name: getattr(arguments, name) for name in options},
    )
    modelfile.save(model, arguments.output)
    print(training_summary(model))
    say(f"Wrote {arguments.output}")


def training_summary(model: MixModel) -> str:
    record, schema = model.record, model.schema
    steps, counts = zip(*record.dropped, strict=True)
    cleaning = {"cleaning step": steps, "rows dropped": counts}
    scores = {heading(key): [_brief(row[key]) for row in record.scores] for key in record.scores[0]}
    targets = [f"{n} (at {'least' if way > 0 else 'most'})" for n, way in schema.targets.items()]
    widths = "-".join(str(shape[0]) for shape in model.adnn.network.shapes.values())
    lines = [
        format_table(cleaning),
        f"The table has {record.rows:,} rows.\n",
        f"Known: {', '.join(schema.known) or 'none'}",
        f"Targets: {', '.join(targets) or 'none'}",
        f"ADNN: {len(model.adnn.input_names)}-{widths}, {len(record.history.training)} epochs\n",
        f"Scores where each {record.group} is unseen, beside two baselines:",
        format_table(scores, max_rows=len(record.scores)),
        *record.remarks,
    ]
    return "\n".join(lines)


def predict(arguments: Arguments) -> None:
    model = _model(arguments)
    mixes = common.read_input(arguments)
    result = mix.predict(model, mixes)
    test = next(test for test in model.schema.targets if test not in model.unpredictable)
    predicted = result[f"predicted_{test}"]
    common.require_answer(predicted == predicted, result, arguments.output)  # not NaN
    _show(model, mixes, result, arguments.output, [*model.schema.known, *model.schema.sieves])


def design(arguments: Arguments) -> None:
    model, requests = _model(arguments), common.read_input(arguments)
    spec, piles = _side_table(arguments.spec), _side_table(arguments.stockpiles)
    result = mix.design(
        model,
        requests,
        alternatives=arguments.alternatives,
        stockpiles=piles,
        spec=spec,
        progress=progress("Designing"),
    )
    common.require_answer(result["status"] != "refused", result, arguments.output)
    if arguments.plot:
        from ..plots.mix import design_chart  # it loads matplotlib

        common.save_plot(design_chart(model, result, spec), arguments.plot)
    _show(model, requests, result, arguments.output, model.schema.chosen)
    firsts = [s for s, n in zip(result["status"], result["alternative"], strict=True) if n == 1]
    if len(firsts) > 1:
        say("Requests: " + ", ".join(f"{firsts.count(s):,} {s}" for s in sorted(set(firsts))))


def _side_table(path: str | None) -> Any:
    """--column and --sheet are for INPUT, so no message about this file may offer them."""
    if not path:
        return None
    try:
        table = read_table(path)
    except ValueError as error:
        cause, sheets, _ = str(error).partition("Choose one of:")
        raise ValueError(cause + ("Save the one to use on its own." if sheets else "")) from None
    del table.attrs["sha256"]  # by which a Table knows that options can rename its columns
    return table


def _model(arguments: Arguments) -> MixModel:
    return storage.opened(modelfile.load(arguments.model), MixModel)


def _show(
    model: MixModel, table: Table, result: Any, output: str | None, hidden: list[str]
) -> None:
    """Write the whole result, or print it: upright for one row, else without `hidden` columns."""
    if output:
        common.show(result, output)
        if model.record.synthetic:
            say("The model was trained on synthetic data, so these results are synthetic.")
    elif len(table) == 1:
        print(upright(result))
    else:
        most = common.printed_rows()
        left_out = {table.header(name) for name in hidden if name in table}
        columns = {
            name.removeprefix("passing_"): [
                *map(_brief, islice(values, most)),
                *islice(values, most, None),
            ]
            for name, values in result.items()
            if name not in (*left_out, "source") and not name.startswith("input_")
        }
        print(format_table(columns, most))


def upright(result: Any) -> str:
    """The result for one request or mix: a column for each alternative, and the notes below."""
    columns = {str(name): list(values) for name, values in result.items()}
    notes = columns.pop("note")
    numbers = columns.pop("alternative", None)
    headers = [f"alternative {number}" for number in numbers] if numbers else ["mix"]
    table = {"": list(columns)} | {
        header: [_brief(values[index]) for values in columns.values()]
        for index, header in enumerate(headers)
    }
    remarks = dict.fromkeys(remark for note in notes for remark in note.split("; ") if remark)
    lines = (format_table({"": [f"Note: {remark}."]}).strip() for remark in remarks)
    return "\n".join([format_table(table, max_rows=len(columns)), *lines])


def _brief(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return float(f"{value:.3g}") if isinstance(value, float) and abs(value) < 100 else value
