"""A rut model: what any model has, plus the vocabulary of roads and a forecast."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from nn import Array, storage

from ..fitting.model import TableModel
from ..fitting.rows import Rows
from ..table import Table
from ..table.columns import canonical
from ..table.notes import Notes
from ..table.options import option
from .growth import Growth

LTPP_INPUTS = "thickness_in", "temperature_c", "age_yr", "esal_total"
PAPER_INPUTS = "thickness_in", "esal_annual", "temperature_c", "modulus_ksi"
TIMED = "age_yr", "esal_total"  # these start at 0 on a new surface, and grow with time
WEAR = *TIMED, "esal_annual"  # a rut never gets shallower with more of these
DERIVED = "esal_total taken as esal_annual x age_yr"


@dataclass(eq=False)
class RutModel(TableModel):
    kind: ClassVar[str] = "rut"
    plain: ClassVar[bool] = False
    recipes: ClassVar[tuple[str, ...]] = ("default", "paper", "published")

    growth: Growth | None = None  # how a measured depth moves on; None without repeat surveys
    growing: list[str] = field(default_factory=list)  # inputs that a forecast would wrongly freeze
    grouped_parts: bool = False  # the paper's recipe: its 70/15/15 split kept groups whole

    def __post_init__(self) -> None:
        self.never_negative = True

    @property
    def result_names(self) -> list[str]:
        return ["predicted_rut_mm", "rut_low_mm", "rut_high_mm"]

    @property
    def wear(self) -> list[str]:
        """The inputs with which the rut must never fall: the vocabulary's, and any named."""
        return [name for name in self.inputs if name in self.rising or is_wear(name)]

    @property
    def validated_years(self) -> int:
        """How far ahead its forecasts are validated; 0 if they are not."""
        return self.growth.validated_years if self.growth else 0

    def require_nothing_frozen(self) -> None:
        if self.growing:
            raise ValueError(f"this model cannot forecast: {cannot_advance(self.growing[0])}")

    @staticmethod
    def range_of(data: Rows) -> tuple[Array, Array, Array]:
        low, high, mean = TableModel.range_of(data)
        return np.where(np.isin(data.names, TIMED), 0.0, low), high, mean

    def read(self, table: Table) -> tuple[Array, Notes]:
        return read_inputs(table, self.inputs, table.numbers)

    def to_dict(self) -> dict[str, Any]:
        growth = self.growth and storage.describe(self.growth)
        own = {"growth": growth, "growing": self.growing, "grouped_parts": self.grouped_parts}
        return super().to_dict() | own

    @classmethod
    def from_dict(cls, content: dict[str, Any], **others: Any) -> RutModel:
        growth = None if content["growth"] is None else storage.rebuild(content["growth"], [Growth])
        growing, grouped = (
            list(map(str, content.get("growing", []))),
            bool(content["grouped_parts"]),
        )
        model = super().from_dict(content, growth=growth, growing=growing, grouped_parts=grouped)
        if growth and growth.rates.shape != (2, len(model.inputs) + 2):
            raise ValueError("its forecast does not fit its inputs")
        return model


def is_wear(name: str) -> bool:
    """Whether the vocabulary knows a name, however it is spelt, as age or traffic."""
    return canonical(name) in (*WEAR, "esal", "esals")


def cannot_advance(name: str) -> str:
    return (
        f"{name} may grow from year to year, and a forecast can advance only age_yr and "
        "esal_total. Train with it as one of those, in --inputs too:"
        + option("esal_total", name)
        + option("age_yr", name)
    )


def read_inputs(
    table: Table, names: Sequence[str], read: Callable[[str], Array]
) -> tuple[Array, Notes]:
    """The inputs as (rows, inputs), and a note on each row whose esal_total was derived."""
    derivable = "esal_annual" in table and "age_yr" in table and not table.near_miss("esal_total")
    table.require(
        *(name for name in names if name in table or name != "esal_total" or not derivable)
    )
    x = np.array([read(name) if name in table else np.full(len(table), np.nan) for name in names])
    notes = Notes(len(table))
    if derivable and "esal_total" in names:
        total = x[names.index("esal_total")]
        if np.isnan(total).any():
            product = read("esal_annual") * read("age_yr")
            derived = np.isnan(total) & ~np.isnan(product)
            total[derived] = product[derived]
            notes.add(derived, DERIVED)
    return x.T, notes
