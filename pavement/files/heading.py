"""Find the header among a file's first rows, with any units above or under it."""

import re
from itertools import zip_longest
from statistics import median

from ..table.cells import is_number, tidy, unit_of
from ..table.columns import canonical, sieve_mm
from ..table.spelling import squeezed, words
from ..table.vocabulary import LABELS, QUANTITIES

TOP_ROWS = 40  # the header lies within this many rows that are not empty
LONGEST_NAME = 100
MEASURED = QUANTITIES.keys() - {*LABELS, "survey_date", "source"}  # titles often give the others
LAB_UNITS = "g kg mg t lb lbs n kn lbf kip kips pa gpa pcf l ml s sec min h hr hrs d hz ppm μm km"
UNIT_WORDS = {*LAB_UNITS.split(), *(unit for known in QUANTITIES.values() for unit in known.units)}

Row = tuple[int, list[str]]  # a row's number in the file, and its cells


def known_headers(row: list[str]) -> int:
    """How many measurements of the vocabulary a row names. One alone may be chance."""
    worded = (cell for cell in set(row) if len(cell) < LONGEST_NAME and not is_number(cell))
    count = len(MEASURED.intersection(map(canonical, worded)))
    return count if count > 1 else 0


def header_position(rows: list[list[str]]) -> int:
    """The header is as wide as the data, and has most names. A title has no numbers under it."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    numbers = list(map(_measurements, rows))
    data = [cells for cells, found in zip(filled, numbers, strict=True) if found] or filled
    width, in_data = median(map(len, data)), set().union(*data)

    def rank(i: int) -> tuple[int, ...]:
        names = {tidy(rows[i][k]) for k in filled[i] & in_data if rows[i][k] not in numbers[i]}
        names.discard("")
        is_units = 2 * sum(map(_is_unit, names)) > len(names)
        under = 0 if numbers[i] else sum(map(len, numbers[i + 1 : i + 3]))
        return 2 * len(filled[i]) > width, known_headers(rows[i]), len(names), not is_units, under

    return max(range(len(rows)), key=rank)


def _measurements(row: list[str]) -> list[str]:
    """The numbers in a row, unless they are the names of sieves: 19, 9.5, 4.75."""
    numbers = list(filter(is_number, row))
    not_whole = {cell for cell in numbers if not cell.strip().isdigit()}
    return [] if len(not_whole) > 1 and all(sieve_mm(canonical(n)) for n in numbers) else numbers


def split_header(top: list[Row], source: str) -> tuple[list[str], list[Row]]:
    """The headers, and the rows of data that follow them."""
    start = header_position([row for _, row in top])
    titles, (header_row, headers), body = top[:start], top[start], top[start + 1 :]
    for number, row in titles:
        if sum(map(is_number, row)) > max(len(headers) / 2, 1):
            raise ValueError(
                f"{source}, row {number} holds data above the header in row {header_row}. "
                "Keep one table in a file or sheet."
            )
    numeric = {i for _, row in body for i, cell in enumerate(row) if unit_of(cell) is not None}
    above = titles[-1][1] if titles else []
    if "retained" in " ".join(above).lower():
        headers = list(map(_retained, headers))
    if _holds_units(above, numeric):
        headers = _with_units(headers, above)
    if body and _holds_units(body[0][1], numeric):
        headers = _with_units(headers, body.pop(0)[1])
    return headers, body


def _retained(header: str) -> str:
    """Under a title of "% retained", a sieve that does not say "passing" is not passing."""
    bare = sieve_mm(canonical(header)) and "pass" not in header.lower()
    return f"retained {header}" if bare else header


def _is_unit(cell: str) -> bool:
    """Such as mm, (°C), kg/m³ or % by weight."""
    parts = {word.rstrip("23") for word in words(tidy(cell))}
    return bool(parts) and (parts <= UNIT_WORDS or squeezed(cell) in UNIT_WORDS)


def _holds_units(row: list[str], numeric: set[int]) -> bool:
    """Whether a row has no number, and gives units for columns of numbers."""
    cells = [tidy(cell) for i, cell in enumerate(row) if i in numeric]
    bracketed = [cell for cell in cells if re.fullmatch(r"[(\[].+[)\]]", cell)]
    return not any(map(is_number, row)) and (any(map(_is_unit, cells)) or len(bracketed) > 1)


def _with_units(headers: list[str], units: list[str]) -> list[str]:
    joined = []
    for header, unit in zip_longest(headers, map(tidy, units[: len(headers)]), fillvalue=""):
        added = words(unit)
        if added in ([], ["unit"], ["units"], words(header)[-len(added) :]):
            joined.append(header)
        else:
            bracketed = unit if re.search(r"[(\[]", unit) else f"({unit})"
            joined.append(f"{header.strip()} {bracketed}".strip())
    return joined
