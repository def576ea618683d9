"""Text to named columns, in canonical units. Needs only NumPy."""

from .frames import as_array
from .numeric import typed_quantity
from .view import PASSING_SLACK, Table

__all__ = ["PASSING_SLACK", "Table", "as_array", "typed_quantity"]
