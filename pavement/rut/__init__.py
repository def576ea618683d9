"""Rut depth: prediction, forecasts and training. Tables go in and out as DataFrames."""

from .evaluation import evaluate
from .forecasting import forecast, summary
from .prediction import predict, sensitivity
from .simulator import simulate
from .training import train

__all__ = ["evaluate", "forecast", "predict", "sensitivity", "simulate", "summary", "train"]
