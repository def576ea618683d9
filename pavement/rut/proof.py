"""What must hold of any rut model, whoever trained it."""

from __future__ import annotations

from ..fitting.model import TableModel
from ..fitting.proof import Claim, prove
from ..table.columns import canonical
from .model import is_wear

__all__ = ["prove", "rut_claims"]


def rut_claims(model: TableModel) -> list[Claim]:
    """A rut is never negative, and never falls with age or traffic. Of other results, nothing."""
    if canonical(model.target) != "rut_mm":
        return []
    return [Claim(), *(Claim(name) for name in model.inputs if is_wear(name))]
