"""Asphalt mix design: a search among buildable mixes, judged by an ensemble of small networks.

Training reads lab, cleaning, sources, adnn, region, checker, evaluation and training, in order.
Designing reads requests, spec, blends, search, advice and designing.
"""

from .adnn import build_adnn
from .designing import design
from .evaluation import evaluate
from .model import MixModel
from .prediction import predict
from .simulation import simulate
from .training import train

__all__ = ["MixModel", "build_adnn", "design", "evaluate", "predict", "simulate", "train"]
