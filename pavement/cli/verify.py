"""`pavement equation` and `pavement audit`."""

from __future__ import annotations

from typing import Any

from nn.storage import replacing

from .. import export
from . import common, fit
from .common import Arguments, add_command, say


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "equation", "print a model as a formula or as code", equation)
    common.add_model(parser)
    parser.add_argument(
        "--format",
        choices=["text", "latex", "python", "c", "excel"],
        default="text",
        help="text and latex are rounded for reading; the others keep every digit",
    )
    parser.add_argument("--forecast", action="store_true", help="a rut model's forecast instead")
    parser.add_argument("--name", default="", metavar="PREFIX", help="as in PREFIX_predict")
    parser.add_argument("-o", "--output", metavar="FILE", default="-", help="write it to a file")

    parser = add_command(commands, "audit", "verify a model; exit 1 if a check fails", audit)
    common.add_model(parser)
    parser.add_argument("table", metavar="TABLE", nargs="?", help="measurements to score it on")
    common.add_table_options(parser)
    fit.add_directions(parser)
    parser.add_argument("-o", "--output", metavar="REPORT.html", required=True, help="the report")


def equation(arguments: Arguments) -> None:
    options = {"forecast": arguments.forecast, "name": arguments.name}
    write(export.equation(arguments.model, arguments.format, **options) + "\n", arguments.output)
    if arguments.format == "excel":
        say('Put the inputs in A2, B2, ... as the closing N("...") terms of the formula list them.')


def audit(arguments: Arguments) -> int:
    from ..report import audit

    if not arguments.table and (arguments.sheet or arguments.column):
        raise ValueError("--sheet and --column need a TABLE")
    table = common.read_file(arguments) if arguments.table else None
    result = audit(arguments.model, table, rising=arguments.rising, falling=arguments.falling)
    (say if arguments.output == "-" else print)(result.summary)
    write(result.html, arguments.output)
    return 0 if result.passed else 1


def write(text: str, path: str) -> None:
    if path == "-":
        print(text, end="")
        return
    with replacing(path) as file:
        file.write(text.encode())
    say(f"Wrote {path}")
