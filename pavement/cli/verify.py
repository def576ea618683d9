"""`pavement equation` and `pavement audit`."""

from __future__ import annotations

from typing import Any

from .common import Arguments, add_command, add_model, say


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "equation", "print a model as a formula or as code", equation)
    add_model(parser)
    parser.add_argument(
        "--format",
        choices=["text", "latex", "python", "c", "excel"],
        default="text",
        help="text and latex are rounded for reading; the others keep every digit",
    )

    parser = add_command(commands, "audit", "verify a model; exit 1 if a check fails", audit)
    add_model(parser)
    parser.add_argument("table", metavar="TABLE", nargs="?", help="measurements to score it on")
    parser.add_argument("-o", "--output", metavar="REPORT.html", required=True, help="the report")


def equation(arguments: Arguments) -> None:
    from .. import export, modelfile

    model = modelfile.load(arguments.model)
    print(export.equation(model, arguments.format))
    if arguments.format == "excel":
        from nn.printers.excel import cell

        inputs = export.network_and_box(model)[0].input_names
        places = ", ".join(f"{name!r} in {cell(k)}" for k, name in enumerate(inputs))
        say(f"Put {places}.\nThe formula gives #N/A if one is blank or out of range.")


def audit(arguments: Arguments) -> int:
    from nn.storage import replacing

    from ..report import audit

    result = audit(arguments.model, arguments.table)
    if arguments.output == "-":
        print(result.html, end="")
        say(result.summary)
    else:
        with replacing(arguments.output) as file:
            file.write(result.html.encode())
        print(result.summary)
        say(f"Wrote {arguments.output}")
    return 0 if result.passed else 1
