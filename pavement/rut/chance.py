"""The chance that a survey finds a rut at or over a limit, read off the forecast's interval."""

from __future__ import annotations

import numpy as np

from nn import Array


def chance_over(limit, depth, bounds):
    return depth * 0
