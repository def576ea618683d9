"""What the commands share: arguments, reading INPUT, and printing or writing the result.

A command's `run` returns the exit status, or None. Name its paths as `paths.py` expects.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from ..files import read_table, write_table
from ..table import Table, options
from .terminal import format_table

Arguments = argparse.Namespace


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def parse_command(self, argv: Sequence[str] | None) -> Arguments:
        """As `parse_args`, but name=value pairs, or the audit's TABLE, may follow an option."""
        arguments, extra = self.parse_known_args(argv)
        if hasattr(arguments, "input") and all("=" in w and w[0] != "-" for w in extra):
            arguments.input += extra
        elif getattr(arguments, "table", "") is None and len(extra) == 1 and extra[0][:2] != "--":
            arguments.table = extra[0]
        elif extra:
            self.error(f"unrecognized arguments: {' '.join(extra)}")
        return arguments


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[Arguments], int | None] | None = None
) -> Parser:
    parser: Parser = commands.add_parser(name, help=summary.replace("%", "%%"), description=summary)
    parser.set_defaults(run=run)
    return parser


def add_model(parser: Parser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a model file, or the built-in paper or ltpp"
    )


def add_model_and_input(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument(
        "input",
        metavar="INPUT",
        nargs="+",
        help="a table (CSV, TSV, xlsx; - for standard input), or one row as name=value ...",
    )
    add_table_options(parser)
    add_output(parser)


def add_table_options(parser: Parser) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="the sheet to read, in a workbook")
    parser.add_argument(
        "--column",
        metavar="NAME=HEADER",
        action="append",
        default=[],
        help="read HEADER as if it were NAME, as in thickness_cm=Thickness; may be repeated",
    )


def add_output(parser: Parser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT.csv", help="write the result at full precision"
    )


def add_plot(parser: Parser) -> None:
    parser.add_argument("--plot", metavar="FILE.png", help="draw the result (PNG, SVG or PDF)")


def add_training(parser: Parser, recipes: bool = True) -> None:
    parser.add_argument("table", metavar="TABLE", help="the training table")
    parser.add_argument("-o", "--output", metavar="MODEL.json", required=True, help="the model")
    parser.set_defaults(writes_model=True)
    add_table_options(parser)
    if recipes:
        parser.add_argument(
            "--recipe", choices=["default", "paper"], default="default", help="ours, or the paper's"
        )
    parser.add_argument(
        "--group", metavar="COLUMN", help="its values stay on one side of every split"
    )
    add_seed(parser)


def add_seed(parser: Parser) -> None:
    parser.add_argument("--seed", type=seed, default=0, help="the random seed (default 0)")


def seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"a seed is a whole number from 0 up, not {text!r}")
    return int(text)


def names(text: str) -> list[str]:
    """An option's comma-separated column names."""
    return [name.strip() for name in text.split(",") if name.strip()]


def add_names(parser: Parser, option: str, meaning: str) -> None:
    parser.add_argument(option, type=names, action="extend", metavar="a,b", help=meaning)


def read_input(arguments: Arguments, plain: bool = False) -> Table:
    """INPUT, which is a file or a typed row. A typed row loads no pandas."""
    words = arguments.input
    if len(words) == 1 and ("=" not in words[0] or os.path.exists(words[0])):
        return _read(words[0], arguments, plain)
    if arguments.sheet is not None:
        raise ValueError("a typed row has no sheets: leave out --sheet")
    return Table.typed(words, plain, options.pairs(arguments.column))


def read_file(arguments: Arguments, plain: bool = False) -> Table:
    """TABLE, which is a file."""
    return _read(arguments.table, arguments, plain)


def _read(path: str, arguments: Arguments, plain: bool) -> Table:
    return Table(read_table(path, arguments.sheet, options.pairs(arguments.column)), plain=plain)


def show(result: Any, output: str | None) -> None:
    """Write `result` to `output` if there is one, else print it."""
    if output:
        write_table(result, output)
        if output != "-":
            say(f"Wrote {output}")
    else:
        print(format_table(result, printed_rows()))


def printed_rows() -> int:
    """A screen gets the first rows; a pipe or a file must lose none."""
    return 200 if sys.stdout.isatty() else sys.maxsize


def require_answer(answered: Any, result: Any, output: str | None) -> None:
    """It is an error if no row is answered. The reasons are saved, but over no earlier result."""
    if not len(answered):
        raise ValueError("the table has no rows")
    if not any(answered):
        if output and not os.path.exists(output):
            show(result, output)
        which = "no row gets a result; in the first, " if len(answered) > 1 else "no result: "
        raise ValueError(which + next(iter(result["note"])))


def save_plot(figure: Any, path: str) -> None:
    from ..plots import save

    save(figure, path)
    say(f"Wrote {path}")


def say(message: str) -> None:
    print(message, file=sys.stderr)
