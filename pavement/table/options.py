"""`--column NAME=HEADER`: which column it picks, and how to show it in a message."""

import re
import shlex
from collections.abc import Iterable, Mapping

from .cells import shown
from .spelling import snake_case

NOT_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`\\!]')  # for bash or for PowerShell
HEADERS_LISTED = 40


def pairs(typed: Iterable[str]) -> dict[str, str]:
    """Arguments of the form name=value."""
    found = {}
    for pair in typed:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise ValueError(f"Expected name=value, not {shown(pair)}.")
        if name in found:
            raise ValueError(f"{shown(name)} is given twice.")
        found[name] = value
    return found


def numbered(position: int) -> str:
    """The name of a column that has no other."""
    return f"column_{position + 1}"


def positions(headers: list[str], wanted: str) -> list[int]:
    """The columns with this header: as typed, or else but for case and signs, or by number."""
    exact = [i for i, header in enumerate(headers) if header == wanted]
    alike = (i for i, header in enumerate(headers) if snake_case(header) == snake_case(wanted))
    return exact or list(alike) or [i for i in range(len(headers)) if numbered(i) == wanted]


def require_headers(headers: list[str], columns: Mapping[str, str], source: str) -> None:
    """Refuse a `--column` that does not pick one column of its own."""
    taken: dict[int, str] = {}
    for name, header in columns.items():
        found = positions(headers, header)
        if not found:
            raise ValueError(f"{source} has no header {shown(header)}.\n{listed(headers)}")
        if len(found) > 1:
            choices = "".join(option(name, numbered(i)) for i in found)
            raise ValueError(f"{source} has several headers {shown(header)}. Choose:{choices}")
        if taken.setdefault(found[0], name) != name:
            raise ValueError(f"{shown(header)} cannot be both {taken[found[0]]} and {name}.")


def reference(headers: list[str], position: int) -> str:
    """What to call a column in an option: its header, if that picks it and any shell passes it."""
    header = headers[position]
    for text in header.strip(), snake_case(header):
        is_safe = text.isprintable() and not NOT_IN_DOUBLE_QUOTES.search(text)
        if text and is_safe and positions(headers, text) == [position]:
            return text
    return numbered(position)


def option(name: str, header: str) -> str:
    return f"\n  --column {quoted(f'{name}={header}')}"


def quoted(text: str) -> str:
    """One argument, ready to paste in bash or PowerShell."""
    if re.fullmatch(r"[\w.=]+", text):
        return text
    return shlex.quote(text) if NOT_IN_DOUBLE_QUOTES.search(text) else f'"{text}"'


def listed(headers: list[str]) -> str:
    more = ", ..." if len(headers) > HEADERS_LISTED else ""
    return f"Its columns are: {', '.join(map(shown, headers[:HEADERS_LISTED])) or 'none'}{more}"
