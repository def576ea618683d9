"""What a header means on its own, and in which unit."""

import re
from functools import lru_cache
from typing import NamedTuple

from .sieves import passing_mm
from .spelling import misspells, snake_case, squeezed, words
from .vocabulary import ALIASES, LEVEL_ENDINGS, LEVELS, PASSING, Quantity
from .vocabulary import CATEGORIES as CATEGORIES
from .vocabulary import IDENTIFIERS as IDENTIFIERS
from .vocabulary import OTHER as OTHER
from .vocabulary import PLACES as PLACES
from .vocabulary import QUANTITIES as QUANTITIES


class Meaning(NamedTuple):
    """What a header says."""

    name: str
    unit: str = ""  # squeezed; empty if the header names none
    fault: str = ""  # why a column under this header cannot be read


def _spellings() -> dict[str, Meaning]:
    bare, with_unit = {}, {}
    for name, known in QUANTITIES.items():
        for alias in (squeezed(name), squeezed(known.label), *ALIASES.get(name, "").split()):
            bare[alias] = Meaning(name)
            for spelling in known.units:
                with_unit[alias + spelling] = Meaning(name, spelling)
                if spelling in ("pct", "percent"):
                    with_unit[spelling + alias] = Meaning(name, spelling)
    return bare | with_unit


SPELLINGS = _spellings()  # by squeezed header
REPLICATE_NUMBER = re.compile(r"[(\[]\W*\d+\W*$|[)\]]\D*\d\d?\W*$")  # "CT (2)", "Rut (mm) #2"


@lru_cache(1024)
def meaning(header: str) -> Meaning:
    """Split a header into a canonical name and the unit that it names."""
    if squeezed(header) in SPELLINGS:
        return SPELLINGS[squeezed(header)]
    if mm := passing_mm(words(header)):
        return Meaning(f"passing_{mm:g}", "pct" if "pct" in words(header) else "")
    stem, *brackets = map(squeezed, re.split(r"[(\[]", header))
    found = SPELLINGS.get(stem)
    if not found or found.name in PLACES or REPLICATE_NUMBER.search(header):
        return Meaning(snake_case(header))
    # A bracket may repeat the name, as in "Air voids (AV)", list the levels, or give the unit.
    rest = "".join(each for each in brackets if SPELLINGS.get(each) != Meaning(found.name))
    units = QUANTITIES[found.name].units
    if not rest or found.name in (*LEVELS, *IDENTIFIERS):
        return found
    if rest in units and units.get(found.unit, units[rest]) == units[rest]:
        return Meaning(found.name, rest)
    return Meaning(found.name, fault="Its unit is not one we know.")


def canonical(header: str) -> str:
    """The vocabulary's name for a header, or else the header in lower snake_case."""
    return meaning(header).name


def name_in(name: str, spelling: str) -> str:
    """A name with another unit, or none: thickness_in in "cm" is thickness_cm."""
    stem, _, last = name.rpartition("_")
    return f"{stem if last in quantity(name).units else name}_{spelling}".rstrip("_")


def name_for(name: str, header: str) -> str:
    """What to call a header that holds `name`: "Thikness (mm)" is thickness_mm, not inches."""
    ending = snake_case(header).rpartition("_")[2]
    units = quantity(name).units
    return name_in(name, ending if ending in units and len(set(units.values())) > 1 else "")


def is_slip_for(header: str, name: str) -> bool:
    """Whether a header is a misspelling of any way to write `name`."""
    typed = squeezed(header)
    spellings = [(key, found.unit) for key, found in SPELLINGS.items() if found.name == name]
    return any(misspells(typed, key, each) for key, each in spellings or [(squeezed(name), "")])


def sieve_mm(name: str) -> float | None:
    """The opening of the sieve in a canonical `passing_*` name; None for any other name."""
    match = re.fullmatch(r"passing_([0-9]+(?:\.[0-9]+)?)", name)
    return float(match[1]) if match else None


def quantity(name: str) -> Quantity:
    """What is known about a canonical name; `OTHER` if it is outside the vocabulary."""
    return PASSING if sieve_mm(name) else QUANTITIES.get(name, OTHER)


def unit(name: str) -> str:
    """The canonical unit, or "" if there is none or it is unknown."""
    return quantity(name).unit


def label(name: str) -> str:
    """A title for a plot axis, with the unit."""
    text = f"Passing {sieve_mm(name):g} mm" if sieve_mm(name) else quantity(name).label or name
    return f"{text} ({unit(name)})" if unit(name) else text


def level(name: str, text: str) -> str | None:
    """The level of category `name` that `text` spells, or None."""
    key = squeezed(text).removesuffix(".0")
    for found, others in LEVELS.get(name, {}).items():
        spellings = "|".join([found.lower(), *others.split()])
        if re.fullmatch(f"({spellings}){LEVEL_ENDINGS.get(name, '')}", key):
            return found
    return None
