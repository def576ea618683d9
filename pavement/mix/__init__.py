"""Asphalt mix design: a search among buildable mixes, judged by an ensemble of small networks.

`training.py` leads from a lab's table to a model, and `designing.py` from requests to designs.
"""

from .adnn import build_adnn
from .designing import design
from .evaluation import evaluate
from .model import MixModel
from .prediction import predict
from .simulation import simulate
from .training import train

__all__ = ["MixModel", "build_adnn", "design", "evaluate", "predict", "simulate", "train"]
