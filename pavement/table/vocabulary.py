"""The columns of rut and mix tables, as data. Spellings are squeezed to letters and digits."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

Units = Mapping[str, tuple[float, float]]  # spelling -> (scale, zero): canonical = (x - zero) scale


def _units(scales: dict[str, float], zero: float = 0) -> dict[str, tuple[float, float]]:
    return {word: (scale, zero) for words, scale in scales.items() for word in words.split()}


MM = _units({"mm millimeters millimetres": 1, "cm": 10, "m": 1000})
MM |= _units({"in inch inches": 25.4, "ft": 304.8})
INCHES = {word: (mm / 25.4, 0.0) for word, (mm, _) in MM.items()}
PSI_PER_MPA = 145.03773773020923
CELSIUS = _units({"c oc degc degreesc celsius": 1})
DEGREES = CELSIUS | _units({"f of degf degreesf fahrenheit": 5 / 9}, 32) | {"k": (1.0, 273.15)}
STRESS = _units({"ksi": 1, "psi": 1e-3, "mpa": PSI_PER_MPA / 1e3, "kpa": PSI_PER_MPA / 1e6})
YEARS = _units({"yr yrs y year years": 1, "mo month months": 1 / 12, "day days": 1 / 365.25})
LOADS = _units({"esal esals": 1, "k thousand thousands x1000 1000s 000s kesal": 1e3})
LOADS |= _units({"million millions": 1e6})
LOADS_A_YEAR = LOADS | _units({"yr year peryr peryear esalyr esalsyr esalyear esalsyear": 1})
PERCENT = _units({"pct percent pctofmix pctbymass pctbyweight pctbywt wtpct": 1})
PERCENT |= _units({"pctoftotalmix pctbywtofmix pctbyweightofmix pctbymassofmix": 1})


class Quantity(NamedTuple):
    """One column of the vocabulary."""

    label: str
    unit: str = ""
    units: Units = {}
    possible: tuple[float, float] = (0, inf)


IDENTIFIERS = ("site", "section", "mix_id")
PLACES = ("route", "road", "highway", "state", "county", "district", "direction", "lane")
LABELS = (*IDENTIFIERS, *PLACES, "construction_no")  # text, even where it looks like a number
TRAFFIC = ("esal_annual", "esal_total")
COUNTS = (*TRAFFIC, "passes")  # these run into thousands

OTHER = Quantity("", "", PERCENT, (-inf, inf))
PASSING = Quantity("Passing", "%", PERCENT, (0, 100))
QUANTITIES = {
    "thickness_in": Quantity("Asphalt thickness", "in", INCHES, (0, 100)),
    "esal_annual": Quantity("Annual traffic", "ESAL/yr", LOADS_A_YEAR),
    "esal_total": Quantity("Cumulative traffic", "ESAL", LOADS),
    "temperature_c": Quantity("Mean annual air temperature", "°C", DEGREES, (-60, 60)),
    "modulus_ksi": Quantity("Subgrade resilient modulus", "ksi", STRESS),
    "age_yr": Quantity("Age", "yr", YEARS, (0, 200)),
    "rut_mm": Quantity("Rut depth", "mm", MM, (0, 500)),
    "survey_date": Quantity("Survey date"),
    "construction_no": Quantity("Construction number"),
    **{name: Quantity(name.capitalize()) for name in ("site", "section", *PLACES)},
    "mix_id": Quantity("Mix ID"),
    "mix_type": Quantity("Mix type"),
    "nmas": Quantity("NMAS", "mm", MM, (0, 100)),
    "layer": Quantity("Layer"),
    "gyrations": Quantity("Gyrations"),
    "pg_high": Quantity("PG high", "°C", CELSIUS, (20, 120)),
    "pg_low": Quantity("PG low", "°C", CELSIUS, (-70, 10)),
    "pg_class": Quantity("PG class"),
    "polymer": Quantity("Polymer"),
    "abr": Quantity("Asphalt binder replacement", "%", PERCENT, (0, 100)),
    "rap": Quantity("RAP", "%", PERCENT, (0, 100)),
    "ras": Quantity("RAS", "%", PERCENT, (0, 100)),
    "air_voids": Quantity("Air voids", "%", PERCENT, (0, 100)),
    "vma": Quantity("VMA", "%", PERCENT, (0, 100)),
    "passes": Quantity("Hamburg passes"),
    "fi": Quantity("Flexibility index"),
    "ct_index": Quantity("CT index"),
    "binder": Quantity("Binder content", "%", PERCENT, (0, 100)),
    "aging": Quantity("Aging"),
    "source": Quantity("Source"),
}

# Each usual unit, and the span of a column's values in it. "" is the canonical unit.
USUAL_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "thickness_in": {"in": (0.5, 40), "cm": (2, 75), "mm": (15, 1000)},
    "temperature_c": {"c": (-30, 60), "f": (26, 140)},
    "modulus_ksi": {"ksi": (1, 200), "mpa": (20, 700), "psi": (2e3, 1e5), "kpa": (2e4, 7e5)},
    "age_yr": {"yr": (0, 100)},
    "rut_mm": {"mm": (0, 100), "in": (0, 2)},
    "nmas": {"mm": (4, 100), "in": (0.15, 2)},
    **{name: {"": (0, inf), "thousands": (0, 1000), "millions": (0, 1000)} for name in TRAFFIC},
    **{name: {"pct": (0.6, inf)} for name, known in QUANTITIES.items() if known.unit == "%"},
}

ALIASES = {  # besides the name and the label
    "thickness_in": "thickness thick acthickness hmathickness pavementthickness thicknessasphalt",
    "esal_annual": "annualesal annualesals esalsannual yearlyesal yearlyesals esalperyear "
    "esalsperyear esalyr esalsyr esalyear esalsyear trafficesalyr",
    "esal_total": "totalesal totalesals esalstotal cumulativeesal cumulativeesals esalcumulative "
    "esalscumulative cumesal cumesals cesal",
    "temperature_c": "temperature temp airtemperature airtemp meantemperature meantemp "
    "annualtemperature meanannualtemperature averagetemperature avgtemp maat",
    "modulus_ksi": "modulus resilientmodulus subgrademodulus mr subgrademr",
    "age_yr": "pavementage surfaceage",
    "rut_mm": "rut rutting ruttingdepth rd measuredrut measuredrutdepth hamburgrut hamburgrd "
    "hamburgrutdepth hwttrut hwttrutdepth avgrut avgrutdepth averagerut averagerutdepth meanrut "
    "meanrutdepth currentrut currentrutdepth",
    "survey_date": "date year surveyyear testdate testyear dateofsurvey yearofsurvey datesurveyed "
    "datetested inspectiondate measurementdate collectiondate visitdate datecollected "
    "collectionyear datayear yearrecord",
    **{name: f"{name}id {name}no {name}name" for name in ("site", "section")},
    **{name: f"{name}id {name}no {name}name {name}number {name}code" for name in PLACES},
    "mix_id": "mixtureid mixname mixcode mixdesignid jmf jmfno jmfid",
    "mix_type": "mixturetype acsma acversussma acvssma",
    "nmas": "nominalmaximumaggregatesize",
    "layer": "pavementlayer course",
    "gyrations": "numberofgyrations designgyrations ndesign ndes",
    "pg_high": "binderhigh highpg pgh highgrade bindergradehigh",
    "pg_low": "binderlow lowpg pgl lowgrade bindergradelow",
    "polymer": "polymermodified binderpolymermodified",
    "abr": "binderreplacement",
    "rap": "rapfrap rapcontent recycledasphaltpavement reclaimedasphaltpavement",
    "ras": "rascontent recycledasphaltshingles",
    "air_voids": "av va vtm airvoid voids airvoidcontent",
    "vma": "vmafield fieldvma voidsinmineralaggregate",
    "passes": "numberofpasses noofpasses wheelpasses hwttpasses",
    "fi": "ifit ifitfi avgfi averagefi meanfi",
    "ct_index": "ct idealct idealctindex crackingtoleranceindex avgctindex averagectindex",
    "binder": "accontent asphaltcontent bitumencontent asphaltbindercontent pb acpct pctac",
    "aging": "ageing conditioning agingcondition ageingcondition",
}

YES, NO = "yes y true t 1", "no n false f 0 none"
LEVELS = {  # each level with its other spellings
    "mix_type": {
        "AC": "hma dense densegraded asphaltconcrete",
        "SMA": "stonematrixasphalt stonemasticasphalt",
    },
    "layer": {
        "surface": "sc wearing",
        "binder": "bc intermediate",
        "leveling": "lb levelling levelingbinder levellingbinder",
    },
    "polymer": {"yes": f"{YES} modified polymermodified sbs pmb", "no": f"{NO} unmodified neat"},
    "aging": {"short": "sta stoa st unaged none", "long": "lta ltoa lt"},
}
# What may follow a level and leave it the same: "wearing course", "long-term oven aged".
LEVEL_ENDINGS = {"layer": "(course)?", "aging": "(term)?(oven)?(aged|age?ing|condition(ed|ing))?"}
CATEGORIES = {name: tuple(levels) for name, levels in LEVELS.items()}
