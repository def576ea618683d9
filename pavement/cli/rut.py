"""`pavement rut ...`"""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import modelfile, rut
from ..rut.forecasting import LIMIT_MM, ROADS_DRAWN, Forecast
from ..rut.prediction import opened
from ..rut.regression import regression_tables
from ..rut.training import build, checked_options
from ..table.columns import OTHER, PLACES, QUANTITIES, quantity
from . import common, fit
from .common import Arguments, add_command, say, show
from .terminal import format_table, progress

ONE_ROAD = "rows that agree in these are surveys of one road (default: section)"


def add_commands(commands: Any) -> None:
    group = add_command(commands, "rut", "predict, forecast and model rut depth")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    fit.add_prediction(add_command(commands, "predict", "rut depth, with a 90% interval", predict))

    parser = add_command(commands, "forecast", "when each road reaches the limit", forecast)
    fit.add_prediction(parser)
    parser.add_argument("--years", type=int, required=True, metavar="N", help="years ahead")
    parser.add_argument(
        "--limit-mm", "--limit", default=LIMIT_MM, metavar="DEPTH", help="as 12.5 (mm) or 0.4in"
    )
    parser.add_argument(
        "--growth", type=percent, default=0.0, metavar="PCT", help="yearly traffic growth"
    )
    common.add_names(parser, "--id", ONE_ROAD)
    parser.add_argument("--summary", metavar="FILE.csv", help="a row a road, most urgent first")
    common.add_plot(parser)

    parser = add_command(commands, "sensitivity", "vary one input at a time", sensitivity)
    common.add_model(parser)
    common.add_output(parser)
    common.add_plot(parser)

    parser = add_command(commands, "train", "fit a model to your surveys", train)
    common.add_training(parser)
    common.add_names(parser, "--inputs", "numeric columns")
    common.add_names(parser, "--rising", "inputs besides age and ESALs that only deepen a rut")
    common.add_names(parser, "--id", ONE_ROAD)
    parser.add_argument("--separate-roads", action="store_true", help="each row is another road")
    parser.add_argument("--since", type=float, metavar="YEAR", help="model surfaces laid since")
    parser.add_argument("--credit", default="", metavar="TEXT", help="whose data it is")

    parser = add_command(commands, "simulate", "write synthetic surveys to try things on", simulate)
    parser.add_argument("-o", "--output", metavar="TABLE.csv", required=True, help="the table")
    parser.add_argument("--sites", type=int, default=60, metavar="N", help="how many (default 60)")
    common.add_seed(parser)


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def predict(arguments: Arguments) -> None:
    fit.show_prediction(opened(arguments.model), arguments)


def forecast(arguments: Arguments) -> None:
    model, table = opened(arguments.model), common.read_input(arguments)
    options = {name: getattr(arguments, name) for name in ("limit_mm", "growth", "unchecked", "id")}
    found = Forecast(model, table, arguments.years, **options)
    today = found.columns["predicted_rut_mm"][:, 0]
    order, names = found.ranking, road_names(found)
    if np.isnan(today).all():
        common.require_answer(today > 0, found.by_year(), arguments.output)
    if arguments.plot:
        from ..plots.rut import forecast_figure

        drawn = order[~np.isnan(today[order])][:ROADS_DRAWN]
        figure = forecast_figure(model, found.by_year(drawn), found.limit, names[drawn])
        common.save_plot(figure, arguments.plot)
    if arguments.output:
        show(found.by_year(), arguments.output)
    if arguments.summary:
        show(found.summary(), arguments.summary)
    elif arguments.output != "-":
        headline = found.headline()
        last = {f"year_{found.years}_mm": found.columns["predicted_rut_mm"][:, -1]}
        columns = {"road": names, "today_mm": headline["today_mm"], **last, **headline}
        rounded = columns | {"chance_over_limit": headline["chance_over_limit"].round(3)}
        show({name: values[order] for name, values in rounded.items()}, None)
    say(" ".join(forecast_remarks(found)))
    fit.caution(model)


def forecast_remarks(found: Forecast) -> list[str]:
    model, roads, remarks = found.model, len(found.rows), [f"Limit {found.limit:g} mm."]
    if roads < len(found.table):
        remarks.append(
            f"{len(found.table):,} surveys of {roads:,} roads: each starts from its latest."
        )
    elif not found.id and "survey_date" in found.table and roads > 1:
        remarks.append("Each row is taken as a road: if some are surveys of one, give --id.")
    if blank := np.isnan(found.columns["predicted_rut_mm"][:, -1]).sum():
        remarks.append(
            f"Year {found.years} has no depth for {blank:,} of {roads:,}: see the notes."
        )
    if held := [name for name in model.inputs if name not in QUANTITIES]:
        remarks.append(f"These stay as they are today: {', '.join(held)}.")
    if model.validated_years:
        return [*remarks, f"Forecasts are validated up to {model.validated_years} years ahead."]
    return [*remarks, "This model's forecasts have not been validated."]


def road_names(found: Forecast) -> Any:
    """What to call each road: its id, or else its site or first other label, and its row."""
    table = found.table
    if found.id:
        parts = [table.labels(name)[found.rows] for name in found.id]
        return np.array([" ".join(words) for words in zip(*parts, strict=True)], object)
    rows = np.array([f"row {table.row_number(i)}" for i in found.rows], object)
    text = (name for name in table.names if quantity(name) is OTHER and not table.is_numeric(name))
    name = next((name for name in ("site", *PLACES) if name in table), None) or next(text, None)
    if name is None:
        return rows
    labels = table.labels(name)
    return labels if len(set(labels) - {""}) == len(table) else labels + " (" + rows + ")"


def sensitivity(arguments: Arguments) -> None:
    model = opened(arguments.model)
    if arguments.plot:
        from ..plots.rut import sensitivity_figure

        common.save_plot(sensitivity_figure(model), arguments.plot)
    show(rut.sensitivity(model), arguments.output)
    held = zip(model.inputs, model.mean, strict=True)
    say("The other inputs are held at " + ", ".join(f"{name}={x:.7g}" for name, x in held))


def train(arguments: Arguments) -> None:
    table = common.read_file(arguments)
    given = "inputs", "recipe", "group", "id", "separate_roads", "rising", "since", "seed", "credit"
    options = checked_options(table, **{name: getattr(arguments, name) for name in given})
    model, _, data = build(table, options, progress("Training"))
    modelfile.save(model, arguments.output)
    print(fit.training_summary(model))
    if options.recipe == "paper":
        for title, frame in regression_tables(data).items():
            print(f"\n{title}\n{format_table(frame)}")
    say(f"Wrote {arguments.output}")


def simulate(arguments: Arguments) -> None:
    show(rut.simulate(arguments.sites, arguments.seed), arguments.output)
