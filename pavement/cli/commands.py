"""Every command, in one parser."""

from __future__ import annotations

from collections.abc import Sequence

from .. import __version__
from . import demo, fit, mix, rut, verify
from .common import Parser
from .paths import check_outputs


def run(argv: Sequence[str] | None) -> int:
    summary = "Fit a table to a checked equation, predict rut depth, and design asphalt mixes."
    parser = Parser(prog="pavement", description=summary)
    parser.add_argument("--version", action="version", version=f"nn-pavement {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in demo, fit, verify, rut, mix:
        module.add_commands(commands)
    arguments = parser.parse_command(argv)
    check_outputs(arguments)
    return arguments.run(arguments) or 0
