"""A model of one number: a network, the range it was trained on, and its interval."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

import nn
from nn import Array, storage
from nn.arrays import as_floats

from ..table import Table
from ..table.notes import Notes
from .intervals import Interval, Offsets, Ratios
from .ranges import note_range
from .record import Record
from .rows import Rows


@dataclass(eq=False)
class TableModel:
    kind: ClassVar[str] = "table"
    plain: ClassVar[bool] = True  # it reads a table's own names and units, not the vocabulary's
    recipes: ClassVar[tuple[str, ...]] = ("fit",)

    net: nn.Model
    low: Array  # low, high and mean have one value for each input
    high: Array
    mean: Array
    record: Record
    interval: Interval | None = None
    rising: list[str] = field(default_factory=list)  # the result never falls as these rise
    falling: list[str] = field(default_factory=list)
    never_negative: bool = False

    @property
    def inputs(self) -> list[str]:
        return list(self.net.input_names)

    @property
    def target(self) -> str:
        return self.net.output_names[0]

    @property
    def result_names(self) -> list[str]:
        return [f"predicted_{self.target}", f"{self.target}_low", f"{self.target}_high"]

    @staticmethod
    def range_of(data: Rows) -> tuple[Array, Array, Array]:
        """The low, high and mean of a model that is trained on these rows."""
        return data.x.min(axis=0), data.x.max(axis=0), data.x.mean(axis=0)

    def predict(self, /, *, unchecked: bool = False, **values: Any) -> Any:
        """The result for scalars or arrays, given by input name.

        Raises ValueError for a blank, a value outside the training range or an impossible
        result, unless `unchecked`.
        """
        if values.keys() != set(self.net.input_names):  # other units, or a mistake
            table = Table.keywords(values, self.plain)
            columns = self.read(table)[0].T.reshape(-1, *table.shape)
            table.require_all_read()
            values = dict(zip(self.inputs, columns, strict=True))
        x = np.array(np.broadcast_arrays(*(as_floats(values[name]) for name in self.inputs)))
        shape, x = x.shape[1:], x.reshape(len(x), -1).T
        y = self.unchecked(x)
        inside = ((self.low <= x) & (x <= self.high)).all()
        if not (unchecked or (inside and self.is_possible(y).all())):
            faults = self.faults(x, y).texts
            first = int(np.argmax(faults != ""))
            place = f"at index {first}, " if len(x) > 1 else ""
            raise ValueError(f"{place}{faults[first]}; unchecked=True gives the raw number")
        return y.reshape(shape) if shape else y.item()

    def read(self, table: Table) -> tuple[Array, Notes]:
        """The inputs as (rows, inputs), and a note on any that was not read as given."""
        table.require(*self.inputs)
        return np.array([table.numbers(name) for name in self.inputs]).T, Notes(len(table))

    @np.errstate(all="ignore")
    def unchecked(self, x: Array) -> Array:
        """(rows, inputs) -> the raw result of each row; NaN where the formula has no value."""
        return self.net.predict(x)[:, 0]

    def is_possible(self, y: Array) -> Array:
        return np.isfinite(y) & (y >= 0 if self.never_negative else True)

    def bounds(self, y: Array) -> Array:
        """The 90% interval, shaped (rows, 2)."""
        bounds = self.interval.around(y) if self.interval else np.full((len(y), 2), np.nan)
        return np.maximum(bounds, 0) if self.never_negative else bounds

    def faults(self, x: Array, y: Array) -> Notes:
        """For each row that gets no number, why."""
        faults = Notes(len(x))
        for name, values, low, high in zip(self.inputs, x.T, self.low, self.high, strict=True):
            note_range(faults, name, values, low, high)
        faults.add(faults.empty & ~self.is_possible(y), "the result is negative or infinite")
        return faults

    def to_dict(self) -> dict[str, Any]:
        return {
            "record": asdict(self.record),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "mean": self.mean.tolist(),
            "interval": self.interval,
            "multiplies": isinstance(self.interval, Ratios),
            "rising": self.rising,
            "falling": self.falling,
            "never_negative": self.never_negative,
            "net": storage.to_dict(self.net),
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any], **others: Any) -> Any:
        net = storage.from_dict(content["net"])
        if len(net.output_names) != 1 or net.network.weights.ndim != 1:
            raise ValueError(f"a {cls.kind} model is one network with one output")
        low, high, mean = (
            np.array(content[key], np.float64).reshape(len(net.input_names))
            for key in ("low", "high", "mean")
        )
        if not ((low <= mean) & (mean <= high)).all():
            raise ValueError("an input's low, mean and high are not in order")
        rising, falling = list(content.get("rising", [])), list(content.get("falling", []))
        if not {*rising, *falling} <= set(net.input_names):
            raise ValueError("what it calls rising or falling is not an input")
        form = Ratios if content.get("multiplies", cls.kind == "rut") else Offsets
        interval = content["interval"] and form(*map(float, content["interval"]))
        record, floor = Record.from_dict(content["record"]), bool(content.get("never_negative"))
        if record.recipe not in cls.recipes:
            raise ValueError(f"its recipe, {record.recipe!r}, is unknown")
        return cls(net, low, high, mean, record, interval or None, rising, falling, floor, **others)
