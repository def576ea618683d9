"""Sieve names as labs write them: 4.75 mm, No. 4, #200, 3/8", 75 µm."""

import re

from .spelling import words

NUMBERED = {"4": 4.75, "8": 2.36, "10": 2.0, "16": 1.18, "20": 0.85, "30": 0.6, "40": 0.425}
NUMBERED |= {"50": 0.3, "60": 0.25, "80": 0.18, "100": 0.15, "200": 0.075}
FRACTIONS = {"1 1 2": 37.5, "3 4": 19.0, "5 8": 16.0, "1 2": 12.5, "3 8": 9.5, "1 4": 6.3}
# What a bare whole number means in America: No. 4, one inch, or 3/8 without its stroke.
SHORTHAND = NUMBERED | {"1": 25.0, "2": 50.0}
SHORTHAND |= {fraction.replace(" ", ""): mm for fraction, mm in FRACTIONS.items()}
AFTER_P = ("4", "8", "16", "30", "40", "50", "100", "200")  # P200 is the trade's name for No. 200
AMERICAN = tuple(SHORTHAND.values())
METRIC = (31.5, 26.5, 22.4, 20, 14, 13.2, 11.2, 10, 8, 6.7, 5.6, 5, 4)
METRIC_FINE = (2.5, 1.25, 1, 0.63, 0.5, 0.315, 0.16, 0.125, 0.063)
COARSEST_MM = 63
# A lone "m" is what is left of a µm saved in a Windows code page.
MM_PER_UNIT = {"mm": 1, "in": 25.4, "inch": 25.4}
MM_PER_UNIT |= dict.fromkeys(("μm", "um", "m", "micron", "microns"), 0.001)
PASSING_WORDS = {"passing", "pass", "p", "finer", "sieve", "gradation"}
FILLER_WORDS = {"pct", "percent", "the", "size"}
SIZE = re.compile(
    rf"no (\d{{1,3}}) |({'|'.join(FRACTIONS)}) (?:in |inch |$)"
    rf"|(\d{{0,4}}\.\d+|\d{{1,4}}(?: \d+)?) (?:({'|'.join(MM_PER_UNIT)}) )?"
)


def nominal(mm: float) -> float:
    """The standard size that `mm` is another way of writing (12.7 is 12.5), else `mm`."""
    if mm == 0.08:
        return 0.075
    return next((size for size in AMERICAN if abs(mm - size) <= 0.025 * size), mm)


def _split(header: list[str]) -> tuple[set[str], str]:
    """The words that say "passing", and those that give the size."""
    parts = re.findall(r"[0-9.]+|[^0-9. ]+", " ".join(header))
    size = " ".join(part for part in parts if part not in PASSING_WORDS | FILLER_WORDS)
    return PASSING_WORDS.intersection(parts), size


def passing_mm(header: list[str]) -> float | None:
    """The sieve whose percent passing a header's words name, or None if they name none."""
    style, text = _split(header)
    text = f"no {text} " if "p" in style and text in AFTER_P else f"{text} "
    if SIZE.sub("", text):
        return None
    sizes = set()  # "No. 4 (4.75 mm)" says it twice
    for number, fraction, size, unit in SIZE.findall(text):
        if size:
            sizes.add(nominal(float(size.replace(" ", ".")) * MM_PER_UNIT.get(unit, 1)))
        else:
            sizes.add(FRACTIONS.get(fraction) or NUMBERED.get(number, 0))
    mm = sizes.pop()
    # A bare 100 or 200 is kept so that reading it can ask for "No." rather than skip a sieve.
    is_sieve = style or mm in (*AMERICAN, *METRIC, *METRIC_FINE, 100, 200)
    return mm if is_sieve and not sizes and 0.001 <= mm < 10_000 else None


def rival_sizes(header: str, mm: float, beside: list[str]) -> list[float]:
    """The sizes that a header read as `mm` may mean, if the headers beside it leave a doubt."""
    style, size = _split(words(header))
    if mm > COARSEST_MM:
        return [SHORTHAND.get(size, mm / 1000)]
    if size not in SHORTHAND or header == f"passing_{mm:g}" or float(size) > COARSEST_MM:
        return []
    # "Sieve 4" is in millimetres only beside such as "Sieve 0.063", and P4 is No. 4 only if not.
    metric = any(_is_fine_in_mm(other, style) for other in beside)
    read_as_metric = mm != SHORTHAND[size]
    return [] if metric == read_as_metric else [SHORTHAND[size], nominal(float(size))]


def _is_fine_in_mm(header: str, style: set[str]) -> bool:
    own_style, size = _split(words(header))
    is_fine = 0 < (passing_mm(words(header)) or 0) <= NUMBERED["4"]
    return is_fine and own_style == style and size not in SHORTHAND and "no" not in size
