"""Small neural networks from scratch, on NumPy alone.

The core, in the order to read it: operations, network, tape, losses, optimizers, training.
"""

from typing import TYPE_CHECKING

from .fitting import fit
from .gradient_check import GradientCheck, check_gradients
from .least_squares import levenberg_marquardt
from .losses import MSE, Huber, Loss, huber, mse
from .model import Model, from_layers
from .network import Network
from .operations import (
    Array,
    Node,
    Operation,
    concatenate,
    dense,
    exp,
    inputs,
    mask,
    relu,
    sigmoid,
    tanh,
)
from .optimizers import Adam, GradientDescent
from .restarts import train_least_squares
from .scalers import Log, MinMax, Standard, YeoJohnson
from .storage import load, save
from .tape import Tape
from .tracing import gradients, trace
from .training import History, Progress, train

__all__ = [
    "MSE",
    "Adam",
    "Array",
    "Equation",
    "GradientCheck",
    "GradientDescent",
    "History",
    "Huber",
    "Log",
    "Loss",
    "MinMax",
    "Model",
    "Network",
    "Node",
    "Operation",
    "Progress",
    "Standard",
    "Tape",
    "YeoJohnson",
    "check_gradients",
    "concatenate",
    "dense",
    "exp",
    "export",
    "fit",
    "from_layers",
    "gradients",
    "huber",
    "inputs",
    "levenberg_marquardt",
    "load",
    "mask",
    "mse",
    "relu",
    "save",
    "sigmoid",
    "tanh",
    "trace",
    "train",
    "train_least_squares",
]

if TYPE_CHECKING:
    from .printers import Equation, export
else:

    def __getattr__(name: str) -> object:
        """The printers load on first use: predicting has no need of them."""
        if name not in ("Equation", "export"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import printers

        return getattr(printers, name)
