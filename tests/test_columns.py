import random

import pytest

from pavement.table.columns import CATEGORIES, QUANTITIES, canonical, label, level, sieve_mm, unit

SPELLINGS = {
    "thickness_in": ["Thickness (mm)", " THICKNESS_IN ", "AC thickness, cm", "Thickness [furlong]"],
    "modulus_ksi": ["modulus_mpa", "Resilient Modulus (ksi)", "MR (psi)"],
    "temperature_c": ["Temperature (°F)", "Temperature (\udcb0C)", "Temp ℃", "temperature ºC"],
    "rut_mm": ["rut_in", "Rut Depth (in)", "RutDepth"],
    "esal_total": ["Cumulative ESALs (millions)", "ESAL (total)"],
    "binder": ["Ac_content", "% Binder", "Binder (% of mix)"],
    "air_voids": ["av", "Air voids (AV) (%)"],
    "polymer": ["Polymer (Y/N)"],
    "passing_4.75": ["No. 4", "no.4", "#4", "P4", "4,75 mm", "passing_4_75", "No. 4 (4.75 mm)"],
    "passing_0.075": ["#200", "% Passing No. 200", "0.08", ".075", "75 µm", "75 \udcb5m", "P200"],
    "passing_9.5": ['3/8"', "3/8 in.", "⅜”", "9.5", "9.50mm", "Passing 3/8''", "passing_9.5 (%)"],
    "passing_12.5": ['1/2"', "12.7 mm", "0.5 in"],
    "passing_25": ['1"', "25.0"],
    "passing_37.5": ['1 1/2"', '1-1/2"', '1½"', "1.5 in"],
    "passing_10": ["passing_10", "10 mm"],
    "ct_index": ["CT Index", "CT", "CTindex", "IDEAL-CT"],
    "survey_date": ["Date", "Survey year", "Year", "Test date"],
    "route": ["Route ID", "route_no", "Route name"],
    "construction_no": ["CONSTRUCTION_NO"],
}


@pytest.mark.parametrize(("name", "headers"), SPELLINGS.items())
def test_spellings(name, headers):
    assert {header: canonical(header) for header in headers} == dict.fromkeys(headers, name)


def test_other_names_stay_themselves():
    others = "base_modulus_ksi stability_kn plastic_pct_of_binder predicted_rut_mm rut_low_mm"
    for name in [*others.split(), "input_binder", "input_passing_9.5", "aged", "2020", "толщина"]:
        assert canonical(name) == name
    distinct = ["厚度", "温度", "कल", "काल", "\udcf2\udcee", "\udcf2\udcef"]
    assert len(set(map(canonical, distinct))) == len(distinct)


@pytest.mark.parametrize(
    "header", ["% retained No. 4", "4.75 mm (retained)", "ret_9.5", "No. 4 (9.5 mm)", "No. 7"]
)
def test_not_passing(header):
    assert sieve_mm(canonical(header)) is None


def test_units_and_labels():
    assert [unit("thickness_in"), unit("temperature_c"), unit("ct_index")] == ["in", "°C", ""]
    assert label("passing_0.075") == "Passing 0.075 mm (%)"
    assert label("stability_kn") == "stability_kn"
    assert sieve_mm("passing_4.75") == 4.75
    assert all(canonical(name) == canonical(label(name)) == name for name in QUANTITIES)


def test_levels():
    assert CATEGORIES["layer"] == ("surface", "binder", "leveling")
    assert all(level(name, one) == one for name, levels in CATEGORIES.items() for one in levels)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("long", ["Long-term oven aged", "long term ageing", "LTOA", "Long-Term Conditioned"]),
        ("short", ["Short-term oven aging", "un-aged", "STA"]),
        (None, ["aged", "oven aged", "not long-term aged", "5 days at 85 C", "medium-term"]),
    ],
)
def test_ageing(expected, spellings):
    assert {level("aging", text) for text in spellings} == {expected}


def test_numbered_replicates_keep_names_of_their_own():
    headers = ["CT1", "CT 2", "CT index 1", "CT Index (2)", "IDEAL-CT 3"]
    names = ["ct1", "ct_2", "ct_index_1", "ct_index_2", "ideal_ct_3"]
    assert list(map(canonical, headers)) == names


def test_canonical_is_idempotent():
    rng = random.Random(0)
    pieces = 'rut|Thickness|passing|p|No|mm|in|3|8|4|.|75|200|0|/|"|#|%|(|)|_| |,|°|é|İ|½|\udcb0'
    for _ in range(3000):
        header = "".join(rng.choices(pieces.split("|"), k=rng.randint(0, 6)))
        assert canonical(canonical(header)) == canonical(header), header
