"""A trained mix model, and its predictions for complete mixes. Needs only NumPy."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

import nn
from nn import Array, storage

from ..fitting.record import Record
from ..modelfile import opened
from ..table import PASSING_SLACK, Table, as_array
from ..table.cells import text
from ..table.notes import Notes
from .adnn import propose
from .checker import MEETS, Checker, inputs, reported
from .region import FAMILY, Region
from .schema import DESIGN_VOIDS, UNHEEDED, Columns, Schema, take

SYNTHETIC = "from synthetic data"
UNAGED = "the model knows only mixes that are not long-term aged"
UNUSUAL = "this blend is unlike every training mix of its kind"


@dataclass(eq=False)
class MixModel:
    kind: ClassVar[str] = "mix"

    schema: Schema
    adnn: nn.Model  # raw knowns and targets in, with any numbers for the unknowns
    checker: Checker | None
    region: Region
    means: dict[str, float]  # of each scored output in training: the plain baseline
    record: Record

    @property
    def adnn_ranges(self) -> dict[str, tuple[float, float]]:
        """The training range of each input that the ADNN reads; it ignores the unknowns."""
        ranges = dict.fromkeys(self.schema.encoded_names(self.schema.levels), (0.0, 1.0))
        ranges |= {n: r for n, r in self.schema.ranges.items() if n not in self.schema.designed}
        return {name: ranges[name] for name in self.adnn.input_names if name in ranges}

    @property
    def unpredictable(self) -> list[str]:
        """The tests that this model cannot check."""
        tests = list(self.schema.targets)
        return [t for i, t in enumerate(tests) if not (self.checker and self.checker.trusted[i])]

    @property
    def why_unchecked(self) -> str:
        """Why this model never says `meets`; empty if it can."""
        if not self.schema.targets:
            return "the training data has no performance test to check a mix against"
        if not self.checker:
            return "the paper's recipe has no checker"
        tests = " or ".join(self.unpredictable)
        return tests and f"the model cannot predict {tests} for mixes that it has not seen"

    def predict(self, *, unchecked: bool = False, **columns: Any) -> dict[str, Any]:
        """Each test's result for complete mixes, whose columns are scalars or arrays."""
        if not self.checker or (self.unpredictable and not unchecked):
            raise ValueError(f"No prediction: {self.why_unchecked}.")
        arrays = np.broadcast_arrays(*map(as_array, columns.values()))
        table = Table(dict(zip(columns, map(np.ravel, arrays), strict=True)), "the call")
        mixes = self.schema.read(table, inputs(self.schema))[0]
        self.schema.complete_gradation(mixes)
        if not unchecked:
            faults = self.faults(mixes, inputs(self.schema), len(table))
            for row in np.flatnonzero(~faults.empty)[:1]:
                raise ValueError(f"No prediction for row {row + 1}: {faults.texts[row]}.")
        results = self.checker.raw(self.checker.members(self.region.with_voids(mixes)).mean(axis=0))
        shape = np.broadcast_shapes(*map(np.shape, columns.values()))
        return {t: results[:, i].reshape(shape)[()] for i, t in enumerate(self.schema.targets)}

    def faults(self, columns: Columns, names: list[str], rows: int) -> Notes:
        """For each request or mix, why the model has nothing to say of it."""
        faults = self.schema.faults(columns, names, rows)
        kind = [name for name in FAMILY if name in self.schema.known]
        for row in np.flatnonzero(faults.empty & (self.region.family(columns, rows) < 0)):
            this = " with ".join(f"{name} {text(columns[name][row])}" for name in kind)
            faults.add(row, f"the training data has no mix of {this}")
        if "binder" in names and self.schema.sieves:
            rises = np.diff(self.schema.encode(columns, self.schema.sieves)) > PASSING_SLACK
            faults.add(rises.any(axis=1), "more passes a finer sieve than a coarser one")
        if "aging" in columns:
            faults.add(columns["aging"] == "long", UNAGED)
        for test in (test for test in self.schema.targets if test in columns):
            negative = (columns[test] < 0) & (self.schema.ranges[test][0] >= 0)
            faults.add(negative, f"the target {test} cannot be negative")
        if "binder" in names and self.schema.voids:
            usable = np.flatnonzero(faults.empty)
            implied = self.region.contradicting_binder(take(columns, usable))
            for row, binder in zip(usable, implied, strict=True):
                if not np.isnan(binder):
                    voids = " and ".join(self.schema.voids)
                    faults.add(row, f"{voids} imply about {binder:.1f}% binder, not this")
        mistaken: Array = ~faults.empty
        if "air_voids" in self.schema.known:  # a lone specimen at 4% does not make 4% usual
            spread = self.region.normal(0, take(columns, np.arange(0))).spread("air_voids")
            mistaken |= columns["air_voids"] < self.means["air_voids"] - 3.5 * spread
        faults.add(mistaken & self.has_design_voids(columns), DESIGN_VOIDS)
        return faults

    @property
    def has_specimen_voids(self) -> bool:
        return "air_voids" in self.schema.known and self.means["air_voids"] >= 6

    def has_design_voids(self, columns: Columns) -> Array:
        """Whether the voids look like a design's, while the training data holds specimens'."""
        found = np.array(False)
        if self.has_specimen_voids:
            found = columns["air_voids"] <= 4.5
            if "vma" in self.schema.known:
                found = found | (columns["vma"] < self.schema.ranges["vma"][0])
        return found

    def check(self, mixes: Columns, inferred_voids: Array) -> Columns:
        """The predicted columns, `pass_probability` and `status`, for mixes with their targets."""
        blank = np.full(len(inferred_voids), np.nan)
        result = {name: blank for test in self.schema.targets for name in reported(test)}
        chance = blank
        if self.checker:
            estimate = self.checker.estimate(mixes, inferred_voids)
            result = self.checker.report(estimate)
            if not self.unpredictable:
                with np.errstate(invalid="ignore"):  # a blank target gives a blank
                    chance = np.exp(self.checker.log_chances(estimate, mixes).sum(axis=-1))
                chance = np.minimum(np.floor(1000 * chance), 999) / 1000
                chance[self.is_unusual(mixes) | mixes.get(UNHEEDED, False)] = np.nan
        status = np.select([chance >= MEETS, chance < MEETS], ["meets", "unlikely"], "unchecked")
        return result | {"pass_probability": chance, "status": status.astype(object)}

    def is_unusual(self, mixes: Columns) -> Array:
        return self.region.distance(mixes) > 1.1 * self.region.furthest

    def marked(self, notes: Notes) -> Columns:
        """The last columns of a result: its notes, and its source if that is synthetic."""
        if not self.record.synthetic:
            return {"note": notes.texts}
        notes.add(np.arange(len(notes.texts)), SYNTHETIC)
        return {"note": notes.texts, "source": np.full(len(notes.texts), "synthetic", object)}

    def to_dict(self) -> dict[str, Any]:
        checker = self.checker and _arrays(self.checker) | {
            "ensemble": storage.to_dict(self.checker.ensemble)
        }
        return {
            "record": asdict(self.record),
            # Lists, since JSON does not promise to keep the order of an object's keys.
            "schema": asdict(self.schema) | {"targets": [*map(list, self.schema.targets.items())]},
            "means": self.means,
            "region": _arrays(self.region),
            "adnn": storage.to_dict(self.adnn),
            "checker": checker,
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> MixModel:
        schema = Schema(**content["schema"] | {"targets": dict(content["schema"]["targets"])})
        schema.ranges = {name: (float(a), float(b)) for name, (a, b) in schema.ranges.items()}
        schema.levels = {name: list(map(str, levels)) for name, levels in schema.levels.items()}
        region = Region(schema, **{k: np.array(v, float) for k, v in content["region"].items()})
        checker = None
        if saved := content["checker"]:
            arrays = (np.array(saved[name]) for name in ("trusted", "scatter", "best"))
            checker = Checker(schema, storage.from_dict(saved["ensemble"]), *arrays)
        names, (families, features) = len(region.names), region.families.shape
        box, context = (families, len(schema.designed)), len(schema.encoded_names(schema.chosen))
        shapes = [(families, features), (1 + context + families, names), (families, names, names)]
        if [np.shape(part) for part in _arrays(region).values()] != [*shapes, box, box, (), ()]:
            raise ValueError("its region does not fit its columns")
        adnn, record = storage.from_dict(content["adnn"]), Record.from_dict(content["record"])
        means = {name: float(value) for name, value in content["means"].items()}
        model = cls(schema, adnn, checker, region, means, record)
        model.try_out()
        return model

    @np.errstate(all="ignore")
    def try_out(self) -> None:
        """Put the average mix through every part, so that parts that do not fit fail on loading."""
        average: dict[str, Any] = {name: self.means[name] for name in self.schema.ranges}
        average |= {name: levels[0] for name, levels in self.schema.levels.items()}
        mix = {name: np.array([value]) for name, value in average.items()}
        self.faults(mix, [*inputs(self.schema), *self.schema.targets], 1)
        self.check(mix, np.ones(1, bool))
        propose(self.adnn, self.schema, self.record.recipe, mix)


def predict(model: MixModel, mixes: Any) -> Any:
    """Complete mixes with each test's prediction, its 90% interval and a `note`.

    A table that also holds the targets gets `pass_probability` and `status`.
    """
    model = opened(model, "mix")
    table, schema = Table(mixes), model.schema
    if len(model.unpredictable) == len(schema.targets):
        raise ValueError(f"No prediction: {model.why_unchecked}.")
    if not len(table):
        raise ValueError(f"{table.source} has no rows.")
    columns, notes = schema.read(table, inputs(schema))
    for test in schema.targets:
        columns[test] = table.numbers(test) if test in table else np.full(len(table), np.nan)
    schema.complete_gradation(columns)
    faults = model.faults(columns, inputs(schema), len(table))
    rows = np.flatnonzero(faults.empty)
    notes.texts[~faults.empty] = faults.texts[~faults.empty]

    inferred = schema.lacks_voids(columns, len(table))
    for name in schema.voids:
        notes.add(faults.empty & np.isnan(columns[name]), f"{name} is inferred from the mix")
    usable = model.region.with_voids(take(columns, rows))
    notes.add(rows[model.is_unusual(usable)], UNUSUAL)
    notes.add(faults.empty & model.has_design_voids(columns), DESIGN_VOIDS)
    notes.add(rows, model.why_unchecked)
    result = scattered(model.check(usable, inferred[rows]), rows, len(table))
    if not any(test in table for test in schema.targets):
        del result["pass_probability"], result["status"]
    return table.extended(result | model.marked(notes))


def scattered(columns: Columns, rows: Array, count: int) -> Columns:
    """Columns of `count` rows that hold these at `rows`; the others are blank, and refused."""
    full = {
        name: np.full(count, "refused", object) if name == "status" else np.full(count, np.nan)
        for name in columns
    }
    for name, values in columns.items():
        full[name][rows] = values
    return full


def _arrays(part: Region | Checker) -> dict[str, Any]:
    return {k: v.tolist() for k, v in vars(part).items() if isinstance(v, np.ndarray)}
