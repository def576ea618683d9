"""`pavement rut ...`"""

from __future__ import annotations

from typing import Any

from . import common
from .common import Arguments, add_command, load_model, read_input, say, show


def add_commands(commands: Any) -> None:
    group = add_command(commands, "rut", "predict, forecast and model rut depth")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    predicting = add_command(commands, "predict", "rut depth, with a 90% interval", predict)
    forecasting = add_command(commands, "forecast", "when each road reaches the limit", forecast)
    for parser in predicting, forecasting:
        common.add_model_and_input(parser)
        parser.add_argument(
            "--unchecked", action="store_true", help="give the raw number even out of range"
        )
    forecasting.add_argument("--years", type=int, required=True, metavar="N", help="years ahead")
    forecasting.add_argument(
        "--limit-mm", type=float, default=12.5, metavar="MM", help="the limit (default 12.5)"
    )
    forecasting.add_argument(
        "--growth", type=percent, default=0.0, metavar="PCT", help="yearly traffic growth"
    )
    common.add_plot(forecasting)

    parser = add_command(commands, "sensitivity", "vary one input at a time", sensitivity)
    common.add_model(parser)
    common.add_output(parser)
    common.add_plot(parser)

    parser = add_command(commands, "train", "fit a model to your surveys", train)
    common.add_training(parser)
    parser.add_argument("--inputs", type=common.names, metavar="a,b,c", help="numeric columns")
    parser.add_argument("--credit", default="", metavar="TEXT", help="whose data it is")

    parser = add_command(commands, "simulate", "write synthetic surveys to try things on", simulate)
    parser.add_argument("-o", "--output", metavar="TABLE.csv", required=True, help="the table")
    parser.add_argument("--sites", type=int, default=60, metavar="N", help="how many (default 60)")
    common.add_seed(parser)


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def predict(arguments: Arguments) -> None:
    from ..rut.prediction import predict

    model, table = load_model(arguments.model, "rut"), read_input(arguments.input)
    result = predict(model, table, unchecked=arguments.unchecked)
    count_blanks(result["predicted_rut_mm"], result, arguments.output)
    show(result, arguments.output)
    caution(model)


def forecast(arguments: Arguments) -> None:
    import pandas as pd

    from ..rut.forecasting import by_urgency, forecast
    from .terminal import format_table

    model, table = load_model(arguments.model, "rut"), read_input(arguments.input)
    years, limit = arguments.years, arguments.limit_mm
    options = {"limit_mm": limit, "growth": arguments.growth, "unchecked": arguments.unchecked}
    result = pd.DataFrame(forecast(model, table, years, **options))
    today = result[result["year"] == 0]
    count_blanks(today["predicted_rut_mm"], result, arguments.output)
    roads, names = by_urgency(result), road_names(table)
    if arguments.plot:
        from ..plots.rut import forecast_figure

        common.save_plot(forecast_figure(model, result, limit, names), arguments.plot)
    shown = "today_mm", f"year_{years}_mm", "years_to_limit", "earliest_years_to_limit", "note"
    summary = {"road": names[roads.index], **{name: roads[name] for name in shown}}
    show(result, arguments.output, summary)
    if arguments.output not in (None, "-"):
        print(format_table(summary))
    if model.growth:
        horizon = model.growth.validated_years
        say(f"Limit {limit:g} mm. Forecasts are validated up to {horizon} years ahead.")
    else:
        say(f"Limit {limit:g} mm. This model's forecasts have not been validated.")
    caution(model)


def sensitivity(arguments: Arguments) -> None:
    from ..rut.prediction import sensitivity

    model = load_model(arguments.model, "rut")
    if arguments.plot:
        from ..plots.rut import sensitivity_figure

        common.save_plot(sensitivity_figure(model), arguments.plot)
    show(sensitivity(model), arguments.output)
    held = zip(model.inputs, model.mean, strict=True)
    say("The other inputs are held at " + ", ".join(f"{name}={x:.7g}" for name, x in held))


def train(arguments: Arguments) -> None:
    from ..files import read_table
    from ..fitting.scores import heading
    from ..modelfile import save
    from ..rut.evaluation import score_table
    from ..rut.regression import regression_tables
    from ..rut.surveys import read_surveys
    from ..rut.training import train
    from ..table import Table
    from .terminal import format_table, progress

    table = Table(read_table(arguments.table))
    options = {name: vars(arguments)[name] for name in ("inputs", "recipe", "group", "seed")}
    model = train(table, **options, credit=arguments.credit, progress=progress("Training"))
    save(model, arguments.output)
    record = model.record
    data = read_surveys(table, model.inputs, arguments.group)
    print(f"Inputs: {', '.join(model.inputs)}")
    print(f"Used {len(data.rut):,} of {record.rows:,} rows, from {data.sites:,} sites", end="")
    print(f" (column {record.group})" if record.group else "")
    for step, rows in record.dropped:
        print(f"  left out {rows:,}: {step}")
    if record.recipe == "paper":
        for title, frame in regression_tables(data).items():
            print(f"\n{title}\n{format_table(frame)}")
    scores = score_table(record.scores).dropna(axis=1, how="all").round(3)
    scores = scores.rename(columns=heading)
    print(f"\n{format_table(scores)}\n", *record.remarks, sep="\n")
    say(f"Wrote {arguments.output}")


def simulate(arguments: Arguments) -> None:
    from ..rut.simulator import simulate

    show(simulate(arguments.sites, arguments.seed), arguments.output)


def count_blanks(depths: Any, result: Any, output: str | None) -> None:
    answered = depths == depths  # not NaN
    common.require_answer(answered, result, output)
    if blank := len(depths) - answered.sum():
        say(f"{blank:,} of {len(depths):,} rows get no number: see their note.")


def caution(model: Any) -> None:
    if model.record.caution:
        say(model.record.caution)


def road_names(table: Any) -> Any:
    """What to call each road: its section, site or first other label, and its row if need be."""
    import numpy as np

    from ..table.columns import OTHER, quantity

    others = [name for name in table.names if quantity(name) is OTHER]
    naming = [n for n in others if n.endswith(("id", "road", "no")) or not table.is_numeric(n)]
    rows = np.array([f"row {table.row_number(i)}" for i in range(len(table))], object)
    for name in "section", "site", *naming:
        if name in table:
            labels = table.labels(name)
            return labels if len(set(labels) - {""}) == len(table) else labels + " (" + rows + ")"
    return rows
