"""The `note` column of a result."""

from typing import Any

import numpy as np

from nn import Array


class Notes:
    """Remarks, gathered row by row."""

    def __init__(self, rows: int) -> None:
        self.texts = np.full(rows, "", object)

    def add(self, rows: Any, text: str | Array) -> None:
        """Append one text, or one each, to the rows that an index or a mask picks."""
        before = self.texts[rows]
        joint = np.where((before != "") & (text != ""), "; ", "").astype(object)
        self.texts[rows] = before + joint + text

    @property
    def empty(self) -> Array:
        return self.texts == ""
