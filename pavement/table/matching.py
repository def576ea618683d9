"""Match a table's headers to canonical names, looking at the values where a label is unclear."""

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial

from . import cells
from .columns import (
    NO,
    OTHER,
    SPELLINGS,
    YES,
    Meaning,
    level,
    meaning,
    quantity,
    squeezed,
    words,
)

GRADE_LABELS = (
    "pg pggrade grade bindergrade binderpg pgbinder performancegrade asphaltgrade bindertype "
    "binder inputbinder"
)
LTA_LABELS = ("lta", "ltoa", "longtermaged", "longtermaging", "longtermageing")
GYRATIONS = {str(n) for n in (*range(25, 130, 5), 68, 76, 86, 96, 109)}


def match(headers: list[str], values: Callable[[int], set[str]]) -> dict[str, dict[int, Meaning]]:
    """Canonical name -> the positions of the columns that mean it (more than one is a clash).

    `values(position)` gives the distinct cells of a column that are not blank.
    """
    meanings = [meaning(header) for header in headers]
    for position, found in enumerate(meanings):
        if found == Meaning("binder") and any(map(cells.grade, values(position))):
            meanings[position] = Meaning("binder_grade")
    named = {found.name for found in meanings if not found.fault}
    matched: dict[str, dict[int, Meaning]] = {}
    for position, (header, found) in enumerate(zip(headers, meanings, strict=True)):
        # A header that says what it is outranks a guess, and one such as "Rut (left)".
        if found.fault and found.name in named:
            found = Meaning("_".join(words(header)))
        guesses = _by_values(squeezed(header), partial(values, position), named)
        for each in [guess for guess in guesses if guess.name not in named] or [found]:
            if each.name:
                matched.setdefault(each.name, {})[position] = each
    return matched


def _by_values(key: str, values: Callable[[], set[str]], named: set[str]) -> list[Meaning]:
    """What a label that differs from lab to lab means in this table."""

    def holds(category: str) -> bool:
        return any(level(category, value) for value in values())

    def only(fits: Callable[[str], object]) -> bool:
        return bool(values()) and all(fits(value.removesuffix(".0")) for value in values())

    if key in GRADE_LABELS.split() and any(map(cells.grade, values())):
        return [Meaning("pg_high", "grade"), Meaning("pg_low", "grade")]
    if key == "lta" and holds("layer"):
        return [Meaning("layer")]
    if key in LTA_LABELS and (holds("aging") or any(map(yes_or_no, values()))):
        return [Meaning("aging", "yes is long")]
    if key == "modified" and holds("polymer"):
        return [Meaning("polymer")]
    if key == "mixnumber" and "gyrations" not in named and only(GYRATIONS.__contains__):
        return [Meaning("gyrations")]
    if key in ("mix", "mixture", "type") and only(lambda value: level("mix_type", value)):
        return [Meaning("mix_type")]
    if key in ("mixnumber", "mixno", "mix", "mixture"):
        return [Meaning("mix_id")]
    if key == "ac" and not holds("polymer"):
        return [Meaning("binder")]
    if key in ("esal", "esals"):  # the rut paper's label, whose table has no age
        unclear = "age_yr" in named and "esal_total" not in named
        fault = "It may be a year's traffic or the total. Name it esal_annual or esal_total."
        return [Meaning("esal_annual", fault=fault if unclear else "")]
    return []


def yes_or_no(text: str) -> str | None:
    key = squeezed(text).removesuffix(".0")
    return "yes" if key in YES.split() else "no" if key in NO.split() else None


def misspells(header: str, name: str) -> bool:
    """Whether a header outside the vocabulary is a slip of the fingers away from `name`."""
    typed = squeezed(header)
    if quantity(meaning(header).name) is not OTHER or typed in ("passed", "passing"):
        return False
    spellings = [key for key, (found, _) in SPELLINGS.items() if found == name and len(key) > 6]
    for wanted in (squeezed(name), *spellings):
        if typed[:1] != wanted[:1] or _digits(typed) != _digits(wanted):
            continue
        shared = sum(b.size for b in SequenceMatcher(None, typed, wanted).get_matching_blocks())
        slips = max(len(typed), len(wanted)) - shared
        # Short names are one letter from other real ones (vma, vfa), so only a swap counts.
        if slips <= (len(wanted) > 4) + (len(wanted) > 10) or sorted(typed) == sorted(wanted):
            return True
    return False


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
