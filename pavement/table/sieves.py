"""Sieve names as labs write them: 4.75 mm, No. 4, #200, 3/8", 75 µm."""

import re

NUMBERED = {
    4: 4.75, 8: 2.36, 10: 2.0, 16: 1.18, 20: 0.85, 30: 0.6, 40: 0.425,
    50: 0.3, 60: 0.25, 80: 0.18, 100: 0.15, 200: 0.075,
}  # fmt: skip
FRACTIONS = {
    "1 1 2": 37.5,
    "3 4": 19.0,
    "5 8": 16.0,
    "1 2": 12.5,
    "3 8": 9.5,
    "1 4": 6.3,
}
AMERICAN = (50.0, 25.0, *FRACTIONS.values(), *NUMBERED.values())
METRIC = (
    31.5, 26.5, 22.4, 20, 14, 13.2, 11.2, 10, 8, 6.7, 5.6, 5, 4, 2.5,
    1.25, 1, 0.63, 0.5, 0.315, 0.16, 0.125, 0.063,
)  # fmt: skip
# A lone "m" is what is left of a µm saved in a Windows code page.
MM_PER_UNIT = {"mm": 1, "in": 25.4, "inch": 25.4} | dict.fromkeys(
    ("μm", "um", "m", "micron", "microns"), 0.001
)
PASSING_WORDS = {"passing", "pass", "p", "finer", "sieve", "gradation"}
FILLER_WORDS = {"pct", "percent", "the", "size"}


def nominal(mm: float) -> float:
    """The standard size that `mm` is another way of writing (12.7 is 12.5), else `mm`."""
    if mm == 0.08:
        return 0.075
    return next((size for size in AMERICAN if abs(mm - size) <= 0.025 * size), mm)


def passing_mm(words: list[str]) -> float | None:
    """The sieve whose percent passing a header's words name, or None if they name none."""
    parts = re.findall(r"[0-9.]+|[^0-9. ]+", " ".join(words))
    says_passing = not PASSING_WORDS.isdisjoint(parts)
    text = "".join(f"{part} " for part in parts if part not in PASSING_WORDS | FILLER_WORDS)
    if parts[:1] == ["p"] and re.fullmatch(r"(4|8|16|30|40|50|100|200) ", text):
        text = f"no {text}"  # P200 is the trade's name for passing No. 200
    spelling = re.compile(
        rf"no (\d{{1,3}}) |({'|'.join(FRACTIONS)}) (?:in |inch |$)"
        rf"|(\d{{0,4}}\.\d+|\d{{1,4}}(?: \d+)?) (?:({'|'.join(MM_PER_UNIT)}) )?"
    )
    if not text or spelling.sub("", text):
        return None
    sizes = {  # "No. 4 (4.75 mm)" says it twice
        NUMBERED.get(int(number), 0)
        if number
        else FRACTIONS.get(fraction)
        or nominal(float(size.replace(" ", ".")) * MM_PER_UNIT.get(unit, 1))
        for number, fraction, size, unit in spelling.findall(text)
    }
    mm = sizes.pop()
    # A bare 100 or 200 is kept so that reading it can ask for "No." rather than skip a sieve.
    is_sieve = says_passing or mm in (*AMERICAN, *METRIC, 100, 200)
    return mm if is_sieve and not sizes and 0.001 <= mm < 10_000 else None
