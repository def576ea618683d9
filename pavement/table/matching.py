"""Give each column of a table its name, from its header and those beside it."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import cells
from .columns import level, meaning, name_in, quantity, sieve_mm
from .options import numbered
from .sieves import rival_sizes
from .spelling import snake_case, squeezed
from .vocabulary import OTHER, PLACES, TRAFFIC, USUAL_UNITS

GRADE_LABELS = (
    "pg pggrade grade bindergrade binderpg pgbinder performancegrade asphaltgrade bindertype "
    "binder inputbinder"
)
LTA_LABELS = ("lta", "ltoa", "longtermaged", "longtermaging", "longtermageing")
GYRATIONS = {str(n) for n in (*range(25, 130, 5), 68, 76, 86, 96, 109)}


class Column(NamedTuple):
    """One reading of a column."""

    position: int
    name: str
    unit: str = ""  # or "grade" for PG 64-22, or "yes is long" for ageing
    fault: str = ""  # why it cannot be read
    choices: tuple[str, ...] = ()  # the names that would mend that


def match(
    headers: list[str], columns: list[NDArray[Any]], told: Collection[int], plain: bool
) -> dict[str, list[Column]]:
    """Name -> the columns with the best claim to it (more than one is a clash)."""
    own = [snake_case(header) or numbered(i) for i, header in enumerate(headers)]

    def claim(column: Column) -> tuple[bool, ...]:
        """Told, then a header that says what it is, then one such as "Rut (left)" or "Year"."""
        header = headers[column.position]
        says_so = meaning(header).name == column.name and not meaning(header).fault
        is_year = column.name == "survey_date" and "year" in header.lower()
        return column.position in told, plain or says_so, not is_year

    rivals: dict[str, list[Column]] = {}
    for i, column in enumerate(columns):
        for found in [Column(i, own[i])] if plain else _read(i, headers, column):
            rivals.setdefault(found.name, []).append(found)
    matched = {}
    for name, claimants in rivals.items():
        strongest = max(map(claim, claimants))
        best = [found for found in claimants if claim(found) == strongest]
        if name in PLACES and len(best) > 1:  # State and State code are two columns, not a clash
            best = [found for found in best if own[found.position] == name] or best[:1]
        matched[name] = best
    named = {found.position for best in matched.values() for found in best}
    for i in (i for i in range(len(headers)) if i not in named):
        name = own[i] if own[i] not in matched and quantity(own[i]) is OTHER else numbered(i)
        matched[name] = [Column(i, name)]
    return dict(sorted(matched.items(), key=lambda item: item[1][0].position))


def _read(position: int, headers: list[str], given: NDArray[Any]) -> list[Column]:
    """What one column may be. A grade is three things."""
    header, column = headers[position], partial(Column, position)
    key, (name, unit, fault) = squeezed(header), meaning(header)

    def values() -> set[str]:
        return set(map(cells.tidy, set(cells.texts(given)))) - {""}

    def holds(category: str) -> bool:
        return any(level(category, value) for value in values())

    def only(fits: Callable[[str], object]) -> bool:
        return bool(values()) and all(fits(value.removesuffix(".0")) for value in values())

    def has(wanted: str) -> bool:
        return any(meaning(other).name == wanted for other in headers)

    if fault:
        choices = [name_in(name, each) for each in USUAL_UNITS.get(name, [""])]
        return [column(name, "", fault, (*choices, f"other_{name}"))]
    if (mm := sieve_mm(name)) and (sizes := rival_sizes(header, mm, headers)):
        choices = [f"passing_{size:g}" for size in sizes]
        return [column(name, "", "It may be a sieve's number or its size in mm.", tuple(choices))]
    if key in ("esal", "esals"):  # the rut paper's label, whose table has no age
        if has("age_yr") and not has("esal_total"):
            fault = "It may be a year's traffic or the total."
        return [column("esal_annual", "", fault, TRAFFIC)]

    # Labels that differ from lab to lab, and that the cells under them explain.
    if key in GRADE_LABELS.split() and any(map(cells.grade, values())):
        return [column(part, "grade") for part in ("pg_high", "pg_low", "pg_class")]
    if key == "lta" and holds("layer"):
        name = "layer"
    elif key in LTA_LABELS and (holds("aging") or holds("polymer")):
        name, unit = "aging", "yes is long"
    elif key == "modified" and holds("polymer"):
        name = "polymer"
    elif key == "mixnumber" and not has("gyrations") and only(GYRATIONS.__contains__):
        name = "gyrations"
    elif key in ("mix", "mixture", "type") and only(partial(level, "mix_type")):
        name = "mix_type"
    elif key in ("mixnumber", "mixno", "mix", "mixture"):
        name = "mix_id"
    elif key == "ac" and not holds("polymer"):
        name = "binder"
    return [column(name or numbered(position), unit)]
