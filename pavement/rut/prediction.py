"""A rut model by name or path, and its predictions for a table of roads."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..fitting import prediction, storage
from .model import RutModel
from .paper import published_model

LTPP = Path(__file__).parents[1] / "data" / "ltpp.json"


def opened(model: Any) -> RutModel:
    """A rut model: as given, built in as "paper" or "ltpp", or from a file."""
    if model == "paper":
        return published_model()
    return storage.opened(LTPP if model == "ltpp" else model, RutModel)


def predict(model: Any, roads: Any, *, unchecked: bool = False) -> Any:
    """`roads` plus predicted_rut_mm, its 90% interval, and a note on any row left blank."""
    return prediction.predict(opened(model), roads, unchecked)


def sensitivity(model: Any, points: int = 11) -> Any:
    """Move each input across its training range, with the others at their averages."""
    return prediction.sensitivity(opened(model), points)
