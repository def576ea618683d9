"""Text to named columns, in canonical units. Needs only NumPy."""

from .numeric import typed_quantity
from .view import PASSING_SLACK, Table

__all__ = ["PASSING_SLACK", "Table", "typed_quantity"]
