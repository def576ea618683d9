"""The words in a header, and whether they are a slip of the fingers away from a name."""

import re
import unicodedata
from difflib import SequenceMatcher

SIGNS = {"%": " pct ", "#": " no ", "''": '"', "”": '"', "′′": '"'}


def words(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation or bytes that were not UTF-8."""
    text = text.replace("½", " ½")  # or 1½ would become 11/2
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    for sign, word in SIGNS.items():
        text = text.replace(sign, word)
    text = re.sub(r'(?<=\d) ?"|(?<=\()"(?=\))', " in ", text)
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    text = re.sub(r"(?<!\d)\.|\.(?!\d)", " ", text)
    kept = (c if c == "." or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return "".join(kept).split()


def squeezed(text: str) -> str:
    """The words run together, so that AirVoids, air_voids and "Air voids" are one."""
    return "".join(words(text))


def snake_case(text: str) -> str:
    return "_".join(words(text)) or text.strip()


def misspells(typed: str, wanted: str, unit: str = "") -> bool:
    """Whether squeezed text is a slip for `wanted`, which may end in a unit."""
    if typed[:1] != wanted[:1] or re.findall(r"\d", typed) != re.findall(r"\d", wanted):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, typed, wanted).get_matching_blocks())
    slips, letters = max(len(typed), len(wanted)) - shared, len(wanted) - len(unit)
    if letters > 6:
        return slips <= (2 if letters > 10 else 1)
    # A short name is one letter from other real ones (vma, vfa), so that is no sign of a slip.
    is_swapped = slips <= 1 and sorted(typed) == sorted(wanted)
    is_doubled = typed in (wanted[: i + 1] + wanted[i:] for i in range(len(wanted)))
    lacks_one = letters > 4 and not unit and shared == len(typed) == letters - 1
    return is_swapped or is_doubled or lacks_one
