"""The vocabulary of rut and mix tables: what a header means, and in which unit."""

import re
import unicodedata
from collections.abc import Mapping
from math import inf
from types import MappingProxyType
from typing import NamedTuple

from .sieves import passing_mm

Units = Mapping[str, tuple[float, float]]  # spelling -> (scale, zero): canonical = (x - zero) scale


def _units(scales: dict[str, float], zero: float = 0) -> dict[str, tuple[float, float]]:
    return {word: (scale, zero) for words, scale in scales.items() for word in words.split()}


def _lengths(mm: float) -> Units:
    sizes = {
        "mm millimeters millimetres": 1,
        "cm": 10,
        "m": 1000,
        "in inch inches": 25.4,
    }
    return _units({words: size / mm for words, size in (sizes | {"ft": 304.8}).items()})


PSI_PER_MPA = 145.03773773020923
CELSIUS = _units({"c oc degc degreesc celsius": 1})
DEGREES = CELSIUS | _units({"f of degf degreesf fahrenheit": 5 / 9}, 32) | {"k": (1.0, 273.15)}
STRESS = _units({"ksi": 1, "psi": 1e-3, "mpa": PSI_PER_MPA / 1e3, "kpa": PSI_PER_MPA / 1e6})
YEARS = _units({"yr yrs y year years": 1, "mo month months": 1 / 12, "day days": 1 / 365.25})
LOADS = _units({"esal esals": 1, "k thousand thousands x1000 kesal": 1e3, "million millions": 1e6})
LOADS_A_YEAR = LOADS | _units({"yr year peryr peryear esalyr esalsyr esalyear esalsyear": 1})
PERCENT = _units({"pct percent pctofmix pctbymass pctbyweight pctbywt wtpct": 1})
PERCENT |= _units({"pctoftotalmix pctbywtofmix pctbyweightofmix pctbymassofmix": 1})


class Quantity(NamedTuple):
    """One column of the vocabulary."""

    label: str
    aliases: str  # other names, squeezed to letters and digits
    unit: str = ""
    units: Units = MappingProxyType({})
    possible: tuple[float, float] = (0, inf)
    # Without a unit, values are plainly canonical if their median lies between the
    # first two numbers and none is above the third.
    plain: tuple[float, float, float] = (-inf, inf, inf)


def _percent(label: str, aliases: str) -> Quantity:
    return Quantity(label, aliases, "%", PERCENT, (0, 100), (0.6, inf, inf))


# fmt: off
QUANTITIES = {
    "thickness_in": Quantity(
        "Asphalt thickness",
        "thickness thick asphaltthickness acthickness hmathickness pavementthickness",
        "in", _lengths(25.4), (0, 100), (0.75, 12, 30)),
    "esal_annual": Quantity(
        "Annual traffic",
        "annualesal annualesals esalsannual yearlyesal yearlyesals esalperyear esalsperyear "
        "esalyr esalsyr esalyear esalsyear annualtraffic trafficesalyr",
        "ESAL/yr", LOADS_A_YEAR),
    "esal_total": Quantity(
        "Cumulative traffic",
        "totalesal totalesals esalstotal cumulativeesal cumulativeesals esalcumulative "
        "esalscumulative cumesal cumesals cesal cumulativetraffic",
        "ESAL", LOADS),
    "temperature_c": Quantity(
        "Mean annual air temperature",
        "temperature temp airtemperature airtemp meantemperature meantemp annualtemperature "
        "meanannualtemperature averagetemperature avgtemp maat",
        "°C", DEGREES, (-60, 60), (-15, 30, 35)),
    "modulus_ksi": Quantity(
        "Subgrade resilient modulus", "modulus resilientmodulus subgrademodulus mr subgrademr",
        "ksi", STRESS, plain=(1, 30, 60)),
    "age_yr": Quantity("Age", "pavementage surfaceage", "yr", YEARS, (0, 200), (0, 30, 80)),
    "rut_mm": Quantity(
        "Rut depth",
        "rut rutting ruttingdepth rd measuredrut measuredrutdepth hamburgrut hamburgrutdepth "
        "hamburgrd hwttrut hwttrutdepth avgrut avgrutdepth averagerut averagerutdepth meanrut "
        "meanrutdepth currentrut currentrutdepth",
        "mm", _lengths(1), (0, 500), (2, 50, inf)),
    "site": Quantity("Site", "siteid sitename siteno"),
    "section": Quantity("Section", "sectionid sectionname sectionno"),
    "mix_id": Quantity("Mix ID", "mixtureid mixname mixcode mixdesignid jmf jmfno jmfid"),
    "mix_type": Quantity("Mix type", "mixturetype acsma acversussma acvssma"),
    "nmas": Quantity(
        "NMAS", "nominalmaximumaggregatesize", "mm", _lengths(1), (0, 100), (4, inf, inf)),
    "layer": Quantity("Layer", "pavementlayer course"),
    "gyrations": Quantity("Gyrations", "numberofgyrations designgyrations ndesign ndes"),
    "pg_high": Quantity(
        "PG high", "binderhigh highpg pgh highgrade bindergradehigh", "°C", CELSIUS, (20, 120)),
    "pg_low": Quantity(
        "PG low", "binderlow lowpg pgl lowgrade bindergradelow", "°C", CELSIUS, (-70, 10)),
    "polymer": Quantity("Polymer", "polymermodified binderpolymermodified"),
    "abr": _percent("Asphalt binder replacement", "binderreplacement"),
    "rap": _percent("RAP", "rapfrap rapcontent recycledasphaltpavement reclaimedasphaltpavement"),
    "ras": _percent("RAS", "rascontent recycledasphaltshingles"),
    "air_voids": _percent("Air voids", "av va vtm airvoid voids airvoidcontent"),
    "vma": _percent("VMA", "vmafield fieldvma voidsinmineralaggregate"),
    "passes": Quantity("Hamburg passes", "numberofpasses noofpasses wheelpasses hwttpasses"),
    "fi": Quantity("Flexibility index", "ifit ifitfi avgfi averagefi meanfi"),
    "binder": _percent(
        "Binder content",
        "accontent asphaltcontent bitumencontent asphaltbindercontent pb acpct pctac"),
    "aging": Quantity("Aging", "ageing conditioning agingcondition ageingcondition"),
    "source": Quantity("Source", ""),
}
PASSING = Quantity("Passing", "", "%", PERCENT, (0, 100))
OTHER = Quantity("", "", "", PERCENT, (-inf, inf))
IDENTIFIERS = ("site", "section", "mix_id")

YES, NO = "yes y true t 1", "no n false f 0 none"
LEVELS = {  # each level with its other spellings, squeezed
    "mix_type": {
        "AC": "hma dense densegraded asphaltconcrete",
        "SMA": "stonematrixasphalt stonemasticasphalt"},
    "layer": {
        "surface": "sc surfacecourse wearing wearingcourse",
        "binder": "bc bindercourse intermediate intermediatecourse",
        "leveling": "lb levelling levelingbinder levellingbinder levelingcourse levellingcourse"},
    "polymer": {"yes": f"{YES} modified polymermodified sbs pmb", "no": f"{NO} unmodified neat"},
    "aging": {
        "short": "sta stoa st shortterm shorttermaged shorttermaging unaged none",
        "long": "lta ltoa lt longterm longtermaged longtermaging"},
}
# fmt: on
CATEGORIES: dict[str, tuple[str, ...]] = {name: tuple(levels) for name, levels in LEVELS.items()}


def words(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation or bytes that were not UTF-8."""
    text = text.replace("½", " ½")  # or 1½ would become 11/2
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    for sign, word in (
        ("%", " pct "),
        ("#", " no "),
        ("''", '"'),
        ("”", '"'),
        ("′′", '"'),
    ):
        text = text.replace(sign, word)
    text = re.sub(r'(?<=\d) ?"|(?<=\()"(?=\))', " in ", text)
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    text = re.sub(r"(?<!\d)\.|\.(?!\d)", " ", text)
    kept = (c if c == "." or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return "".join(kept).split()


def squeezed(text: str) -> str:
    """The words run together, so that AirVoids, air_voids and "Air voids" are one."""
    return "".join(words(text))


def _spellings() -> dict[str, tuple[str, str]]:
    found = {}
    for name, known in QUANTITIES.items():
        label = known.label.lower().replace(" ", "")
        for alias in (name.replace("_", ""), label, *known.aliases.split()):
            found[alias] = (name, "")
    for alias, (name, _) in list(found.items()):
        for spelling in QUANTITIES[name].units:
            found[alias + spelling] = (name, spelling)
            if spelling in ("pct", "percent"):
                found[spelling + alias] = (name, spelling)
    return found


SPELLINGS = _spellings()  # squeezed header -> (name, unit)


class Meaning(NamedTuple):
    """What a header says."""

    name: str
    unit: str = ""  # squeezed; empty if the header names none
    fault: str = ""  # why a column under this header cannot be read


def meaning(header: str) -> Meaning:
    """Split a header into a canonical name and the unit that it names."""
    parts = words(header)
    if "".join(parts) in SPELLINGS:
        return Meaning(*SPELLINGS["".join(parts)])
    if mm := passing_mm(parts):
        fault = f"Write the sieve as No. {mm:g}, or give its size in mm." if mm > 63 else ""
        return Meaning(f"passing_{mm:g}", "pct" if "pct" in parts else "", fault)
    stem, *brackets = re.split(r"[(\[]", header)
    if brackets and squeezed(stem) in SPELLINGS:
        name, named_unit = SPELLINGS[squeezed(stem)]
        known = QUANTITIES[name]
        # A bracket may only repeat the name, as in "Air voids (AV)", or list the levels.
        rest = "".join(b for b in map(squeezed, brackets) if SPELLINGS.get(b) != (name, ""))
        if not rest or name in (*LEVELS, *IDENTIFIERS):
            return Meaning(name, named_unit)
        if rest in known.units and known.units.get(named_unit) in (
            None,
            known.units[rest],
        ):
            return Meaning(name, rest)
        fault = f"Its unit is not one we know. Give it as {label(name)!r} or {name!r}."
        return Meaning(name, fault=fault)
    return Meaning("_".join(parts) or header.strip())


def canonical(header: str) -> str:
    """The vocabulary's name for a header, or else the header in lower snake_case."""
    return meaning(header).name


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
        if key in (found.lower(), *others.split()):
            return found
    return None
