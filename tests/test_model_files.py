"""Saving and loading: exact round trips, damaged files, and failed writes."""

import json
import os
import random
from dataclasses import dataclass

import numpy as np
import pytest

import nn
import pavement
from nn import storage
from pavement.mix import MixModel

ROAD = {"thickness_in": 6.0, "temperature_c": 18.0, "age_yr": 10.0, "esal_total": 2e6}


@pytest.mark.parametrize("members", [None, 3])
def test_a_model_reloads_bit_for_bit(tmp_path, members):
    x, source = np.random.default_rng(0).lognormal(size=(30, 3)), nn.inputs(3)
    h = nn.relu(nn.dense(nn.mask(source, [1, 0, 1]), 4))
    h = nn.concatenate(h + nn.tanh(nn.dense(h, 4)), nn.exp(source))
    model = nn.Model(
        nn.Network(nn.sigmoid(nn.dense(h, 1)), members=members),
        [nn.Log([1, 0, 0], 1), nn.YeoJohnson.fit(x), nn.MinMax.fit(x, (-1, 1))],
        [nn.MinMax([0.1], [0.7])],
        ['a "b"', "°C", "[\n 1,2]"],
    )
    nn.save(model, tmp_path / "a.json")
    loaded = nn.load(tmp_path / "a.json")
    assert loaded.predict(x).tobytes() == model.predict(x).tobytes()
    assert loaded.input_names == model.input_names
    nn.save(loaded, tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_an_operation_of_ones_own_loads_only_when_named(tmp_path):
    @dataclass
    class Times(nn.Operation):
        factor: float

        def forward(self, x):
            return self.factor * x

    nn.save(nn.Network(Times(2.5)(nn.inputs(1))), tmp_path / "m.json")
    assert nn.load(tmp_path / "m.json", [Times]).predict([2]).item() == 5
    with pytest.raises(ValueError, match="'Times' is unknown"):
        nn.load(tmp_path / "m.json")


@pytest.fixture
def saved(tmp_path):
    pavement.save(pavement.load("ltpp"), tmp_path / "m.json")
    return tmp_path / "m.json"


def rewrite(path, document):
    """Save an edited document with a checksum that fits, to reach the checks behind it."""
    path.write_text(json.dumps(document | {"sha256": storage.checksum(document["model"])}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "not a model file"),
        (lambda text: "[" * 100_000, "not a usable model file"),
        (lambda text: '{"a": 1}', "lacks 'format'"),
        (lambda text: text.replace('"version": 1,', '"version": 2,'), "newer release"),
        (lambda text: text.replace("24.2", "99"), "edited or damaged"),
        (lambda text: text.replace("24.2", "NaN"), "not a usable model file"),
    ],
)
def test_a_damaged_file_is_explained(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(ValueError, match=message):
        pavement.load(saved)


def test_an_editor_may_reindent_and_add_a_byte_order_mark(saved):
    text = json.dumps(json.loads(saved.read_text()), indent=4).replace("\n", "\r\n")
    saved.write_bytes(text.encode("utf-8-sig"))
    assert pavement.load(saved).predict(**ROAD) == pavement.load("ltpp").predict(**ROAD)


def test_absurd_sizes_are_refused_before_anything_is_built(saved, monkeypatch):
    document = json.loads(saved.read_text())
    document["model"]["net"]["nodes"] = [{"type": "Input", "features": 10**12, "reads": []}]
    rewrite(saved, document)
    with pytest.raises(ValueError, match="100,000 units"):
        pavement.load(saved)
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="over the limit"):
        pavement.load(saved)


def test_mangled_bytes_give_an_error_or_the_same_model(saved):
    original, chance, refused = saved.read_bytes(), random.Random(0), 0
    expected = pavement.load("ltpp").to_dict()
    for _ in range(300):
        at = chance.randrange(len(original))
        patch = chance.choice([b"", b"7", b"-", b'"', b"\xff", b"e9", b"[", b" "])
        saved.write_bytes(original[:at] + patch + original[at + chance.randrange(3) :])
        try:
            assert pavement.load(saved).to_dict() == expected
        except ValueError:
            refused += 1
    assert 150 < refused < 300


def places(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 6)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_mangled_structure_never_gives_a_traceback(saved, run):
    original, chance, statuses = saved.read_text(), random.Random(0), set()
    row = [f"{name}={value}" for name, value in ROAD.items()] + ["esal_annual=1e5", "rut_mm=5"]
    for _ in range(250):
        document = json.loads(original)
        parent, key = chance.choice(list(places(document["model"])))
        parent[key] = chance.choice([None, "x", -1, 10**30, 0.5, [], {}, [[1]], [None], True])
        rewrite(saved, document)
        statuses.add(run("rut", "forecast", saved, *row, "--years", 2).status)
    assert statuses == {0, 2}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_earlier_file(saved, failure):
    before = saved.read_bytes()
    with pytest.raises(failure), storage.replacing(saved) as file:
        file.write(b"half")
        raise failure
    assert saved.read_bytes() == before
    assert os.listdir(saved.parent) == ["m.json"]


@pytest.mark.skipif(os.name != "posix", reason="links and modes are POSIX's")
def test_saving_keeps_a_link_and_the_permissions(saved):
    saved.chmod(0o600)
    link = saved.with_name("link.json")
    link.symlink_to(saved)
    pavement.save(pavement.load("paper"), link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert pavement.load(saved).record.recipe == "published"


def test_settings_that_would_be_lost_are_not_saved(tmp_path):
    class Leaky(nn.Operation):
        def __init__(self, slope=0.01):
            self.slope = slope

    with pytest.raises(ValueError, match="make Leaky a dataclass"):
        nn.save(nn.Network(Leaky(0.3)(nn.inputs(1))), tmp_path / "m.json")


def test_a_mangled_mix_model_gives_a_value_error_or_a_design(tmp_path):
    table, path = pavement.mix.simulate(40), tmp_path / "m.json"
    pavement.save(pavement.mix.train(table, seed=np.int64(1)), path)
    original, chance, refused = json.loads(path.read_text()), random.Random(0), 0
    model, request = original["model"], table.dropna()[:1].drop(columns=["air_voids", "vma"])
    spots = [spot for part in ("schema", "means") for spot in places(model[part])]
    spots += [(model["checker"], key) for key in model["checker"]]
    for parent, key in chance.sample(spots, 40):
        kept, parent[key] = parent[key], chance.choice([None, "x", -1, [], [[1]]])
        try:
            with storage.explaining(path):
                loaded = MixModel.from_dict(model)
        except ValueError:
            refused += 1
        else:
            assert len(pavement.mix.design(loaded, request, alternatives=1)) == 1
        parent[key] = kept
    assert refused > 25
