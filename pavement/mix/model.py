"""A trained mix model: its parts, its verdict on a mix, and its file. Needs only NumPy."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

import nn
from nn import Array, storage

from ..fitting.record import Record
from ..table import Table
from ..table.notes import Notes
from . import requests
from .adnn import propose
from .checker import MEETS, Checker, Estimate, reported
from .region import Region
from .schema import Columns, Schema

DESIGN_VOIDS = 5.0  # mixes are designed at about 4% air, and test specimens made at about 7%
SPECIMEN_VOIDS = 6.0
NOT_DESIGN_VALUES = (
    "air_voids and vma are those of the test specimens (about 7% voids), not design values at 4%"
)


@dataclass(eq=False)
class MixModel:
    kind: ClassVar[str] = "mix"

    schema: Schema
    adnn: nn.Model  # raw knowns and targets in, with any numbers for the unknowns
    checker: Checker | None
    region: Region
    means: dict[str, float]  # of each column in training
    record: Record
    first_release: bool = False  # trained by release 0.1.0, whose cleaning an audit must repeat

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
    def bound_to(self) -> list[str]:
        """The sources, or the group, to whose new values the model does not carry over."""
        return self.checker.bound_to if self.checker else []

    @property
    def has_specimen_voids(self) -> bool:
        return "air_voids" in self.schema.known and self.means["air_voids"] >= SPECIMEN_VOIDS

    @property
    def predictable_voids(self) -> list[str]:
        """VMA is air plus binder, so it is unknown where the air is, unless the lab sets that."""
        scored = [row["output"] for row in self.record.scores if row["predictable"]]
        found = [name for name in self.schema.voids if name in scored]
        sound = "air_voids" in found or self.has_specimen_voids
        return found if sound and self.record.recipe != "paper" else []

    @property
    def why_unchecked(self) -> str:
        """Why this model never says `meets`; empty if it can."""
        group = self.record.group
        if not self.schema.targets:
            return "the training data has no performance test to check a mix against"
        if not self.checker:
            return "the paper's recipe has no checker"
        unknown = " or ".join(self.unpredictable)
        why = unknown and f"the model cannot predict {unknown} for an unseen {group}"
        if not unknown and group in self.bound_to:
            why = f"results do not carry over from one {group} to another"
        if why and group != "mix":
            why += " (train without --group to design for those in the data)"
        return why

    def predict(self, *, unchecked: bool = False, **columns: Any) -> dict[str, Any]:
        """Each test's result for complete mixes, whose columns are scalars or arrays."""
        if not self.checker or (self.unpredictable and not unchecked):
            raise ValueError(f"No prediction: {self.why_unchecked}.")
        table = Table.keywords(columns)
        mixes = requests.read(self.schema, table, self.schema.inputs)[0]
        table.require_all_read()
        for reasons in () if unchecked else (self.faults(mixes), self.new_sources(mixes)):
            for row in np.flatnonzero(~reasons.empty):
                raise ValueError(f"No prediction for row {row + 1}: {reasons.texts[row]}.")
        results = self.checker.raw(self.estimate(mixes).mean).reshape(*table.shape, -1)
        return {test: results[..., i][()] for i, test in enumerate(self.schema.targets)}

    def faults(self, columns: Columns) -> Notes:
        """For each request or mix, why it is refused."""
        faults = requests.faults(self.region, columns)
        if self.has_specimen_voids:
            faults.add(columns["air_voids"] < DESIGN_VOIDS, NOT_DESIGN_VALUES)
        return faults

    def new_sources(self, columns: Columns) -> Notes:
        """For each request or mix, the sources for want of which it cannot be checked."""
        doubts = Notes(len(columns["aging"]))
        for source in (source for source in self.schema.sources if source in self.bound_to):
            levels = ", ".join(self.schema.levels[source])
            why = f"results do not carry over to a new or unstated {source}: give one of {levels}"
            doubts.add(self.schema.is_new(columns, source), why)
        return doubts

    def estimate(self, mixes: Columns) -> Estimate:
        """The checker's estimate for mixes whose voids may be blank."""
        assert self.checker
        inferred = np.isnan(self.schema.encode(mixes, self.schema.voids).sum(axis=-1))
        return self.checker.estimate(self.region.with_voids(mixes), inferred)

    def check(self, mixes: Columns, doubted: Array) -> Columns:
        """The predicted columns, `pass_probability` and `status`, for mixes with their targets."""
        withheld = doubted | self.region.is_unusual(mixes) | bool(self.why_unchecked)
        chance = np.full(withheld.shape, np.nan)
        result = {name: chance for test in self.schema.targets for name in reported(test)}
        if self.checker:
            estimate = self.estimate(mixes)
            result = self.checker.report(estimate)
            chance = np.exp(self.checker.log_chances(estimate, mixes).sum(axis=-1))
            chance = np.where(withheld, np.nan, np.minimum(np.floor(1000 * chance), 999) / 1000)
        status = np.select([chance >= MEETS, chance < MEETS], ["meets", "unlikely"], "unchecked")
        return result | {"pass_probability": chance, "status": status.astype(object)}

    def to_dict(self) -> dict[str, Any]:
        checker = self.checker and _arrays(self.checker) | {
            "ensemble": storage.to_dict(self.checker.ensemble),
            "bound_to": self.checker.bound_to,
        }
        return {
            "record": asdict(self.record),
            # Lists, since JSON does not promise to keep the order of an object's keys.
            "schema": asdict(self.schema) | {"targets": [*map(list, self.schema.targets.items())]},
            "means": self.means,
            "region": _arrays(self.region),
            "adnn": storage.to_dict(self.adnn),
            "checker": checker,
            "first_release": self.first_release,
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> MixModel:
        schema = Schema(**content["schema"] | {"targets": dict(content["schema"]["targets"])})
        schema.ranges = {name: (float(a), float(b)) for name, (a, b) in schema.ranges.items()}
        schema.levels = {name: list(map(str, levels)) for name, levels in schema.levels.items()}
        schema.labels = {name: list(map(str, levels)) for name, levels in schema.labels.items()}
        region = Region(schema, **{k: np.array(v, float) for k, v in content["region"].items()})
        checker = None
        if saved := content["checker"]:
            saved = {"new_source_scatter": [0.0] * len(schema.targets), "bound_to": []} | saved
            names = "trusted", "scatter", "best", "new_source_scatter"
            trusted, scatter, best, new = (np.array(saved[name]) for name in names)
            ensemble, bound_to = storage.from_dict(saved["ensemble"]), list(saved["bound_to"])
            checker = Checker(schema, ensemble, trusted, scatter, best, new, bound_to)
        families, box = len(region.families), (len(region.families), len(schema.designed))
        if (len(region.covariances), region.low.shape, region.high.shape) != (families, box, box):
            raise ValueError("its region does not fit its columns")
        adnn, record = storage.from_dict(content["adnn"]), Record.from_dict(content["record"])
        means = {name: float(value) for name, value in content["means"].items()}
        model = cls(
            schema, adnn, checker, region, means, record, content.get("first_release", True)
        )
        model.try_out()
        return model

    @np.errstate(all="ignore")
    def try_out(self) -> None:
        """Put the average mix through every part, so that parts that do not fit fail on loading."""
        average: dict[str, Any] = {"aging": False, "pg_class": "S"} | self.means
        average |= {name: levels[0] for name, levels in self.schema.levels.items()}
        mix = {name: np.array([value]) for name, value in average.items()}
        self.check(mix, self.faults(mix).empty)
        propose(self.adnn, self.schema, self.record.recipe, mix)


def _arrays(part: Region | Checker) -> dict[str, Any]:
    return {k: v.tolist() for k, v in vars(part).items() if isinstance(v, np.ndarray | np.number)}
