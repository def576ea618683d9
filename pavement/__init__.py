"""Fit any table, predict rut depth and design asphalt mixes, on `nn`.

Importing this package, `load` and a model's `predict` need NumPy alone.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from . import mix as mix
    from . import rut as rut
    from .export import equation as equation
    from .files import read_table as read_table
    from .files import write_table as write_table
    from .general import fit as fit
    from .modelfile import load as load
    from .modelfile import predict as predict
    from .modelfile import save as save
    from .report import audit as audit
else:
    # Nothing loads until it is asked for, so that the command can set NumPy's threads first.
    MODULES = {
        "audit": "report",
        "equation": "export",
        "fit": "general",
        "mix": "mix",
        "rut": "rut",
    }
    MODULES |= dict.fromkeys(["load", "predict", "save"], "modelfile")
    MODULES |= dict.fromkeys(["read_table", "write_table"], "files")
    __all__ = sorted(MODULES)

    def __getattr__(name: str) -> object:
        if name not in MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}.{MODULES[name]}")
        return module if name == MODULES[name] else getattr(module, name)
