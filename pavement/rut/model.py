"""A rut model: a small network, the range it was trained on, and its intervals."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

import nn
from nn import storage

from ..fitting.record import Record
from ..table.notes import Notes
from .growth import Growth

LTPP_INPUTS = "thickness_in", "temperature_c", "age_yr", "esal_total"
PAPER_INPUTS = "thickness_in", "esal_annual", "temperature_c", "modulus_ksi"
TIMED = "age_yr", "esal_total"  # these start at 0 on a new surface, and grow with time
AGE = re.compile(r"age|years")
TRAFFIC = re.compile(r"[ckm]?esals?|traffic|trucks?|axles?|aa?dtt?|msa")


def is_age(name: str) -> bool:
    return any(map(AGE.fullmatch, name.split("_")))


def is_age_or_traffic(name: str) -> bool:
    """Whether rut depth must never fall as this input rises."""
    return is_age(name) or any(map(TRAFFIC.fullmatch, name.split("_")))


@dataclass(eq=False)
class RutModel:
    kind: ClassVar[str] = "rut"

    net: nn.Model
    low: nn.Array  # low, high and mean have one value for each input
    high: nn.Array
    mean: nn.Array
    record: Record
    interval: tuple[float, float] | None = None  # the 90% bounds, as multiples of the prediction
    growth: Growth | None = None  # how a measured depth moves on; None without repeat surveys
    grouped_parts: bool = False  # the paper's recipe: its 70/15/15 split kept groups whole

    @property
    def inputs(self) -> list[str]:
        return list(self.net.input_names)

    def predict(self, *, unchecked: bool = False, **values: Any) -> Any:
        """Rut depth in mm, from scalars or arrays given by input name.

        Raises ValueError for a blank, a value outside the training range or an impossible
        result, unless `unchecked`.
        """
        try:
            columns = [values[name] for name in self.net.input_names]
        except KeyError:
            from .prediction import match_keywords

            columns = match_keywords(self, values)
        try:
            x = np.array(columns, np.float64)
        except ValueError:  # their shapes differ
            x = np.array(np.broadcast_arrays(*columns), np.float64)
        shape, x = x.shape[1:], x.reshape(len(columns), -1).T
        if unchecked:
            rut = self.unchecked(x)
        else:
            if np.count_nonzero((self.low <= x) & (x <= self.high)) < x.size:
                raise self.refusal(x)
            rut = self.net.predict(x)
            if np.count_nonzero(rut >= 0) < rut.size:
                raise self.refusal(x)
        return rut.reshape(shape) if shape else rut.item()

    def unchecked(self, x: nn.Array) -> nn.Array:
        """(rows, inputs) -> the raw depth of each row; NaN where the formula has no value."""
        with np.errstate(all="ignore"):
            return np.where(np.isfinite(x).all(axis=1), self.net.predict(x)[:, 0], np.nan)

    def faults(self, x: nn.Array, rut: nn.Array) -> Notes:
        """For each row that gets no number, why."""
        notes = Notes(len(x))
        for name, column, low, high in zip(self.inputs, x.T, self.low, self.high, strict=True):
            span = f"the training range ({low:.10g} to {high:.10g})"
            notes.add(np.isnan(column), f"{name} is blank")
            notes.add(column < low, f"{name} is below {span}")
            notes.add(column > high, f"{name} is above {span}")
        notes.add((rut < 0) | np.isinf(rut), "the result is negative, which is impossible")
        return notes

    def refusal(self, x: nn.Array) -> ValueError:
        notes = self.faults(x, self.unchecked(x)).texts
        first = int(np.argmax(notes != ""))
        place = f"at index {first}, " if len(x) > 1 else ""
        return ValueError(f"{place}{notes[first]}; unchecked=True gives the raw number")

    def to_dict(self) -> dict[str, Any]:
        return {
            "record": asdict(self.record),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "mean": self.mean.tolist(),
            "interval": self.interval,
            "growth": self.growth and storage.describe(self.growth),
            "grouped_parts": self.grouped_parts,
            "net": storage.to_dict(self.net),
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> RutModel:
        net = storage.from_dict(content["net"])
        if len(net.output_names) != 1 or net.network.weights.ndim != 1:
            raise ValueError("a rut model is one network with one output")
        low, high, mean = (
            np.array(content[key], np.float64).reshape(len(net.input_names))
            for key in ("low", "high", "mean")
        )
        if not ((low <= mean) & (mean <= high)).all():
            raise ValueError("an input's low, mean and high are not in order")
        interval = content["interval"]
        return cls(
            net,
            low,
            high,
            mean,
            Record.from_dict(content["record"]),
            None if interval is None else (float(interval[0]), float(interval[1])),
            None if content["growth"] is None else storage.rebuild(content["growth"], [Growth]),
            bool(content["grouped_parts"]),
        )
