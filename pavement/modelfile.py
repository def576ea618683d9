"""Opening and saving a model of any kind."""

from __future__ import annotations

import os
from typing import Any

import nn
from nn.storage import FilePath, explaining, from_dict

from .fitting import prediction, storage
from .fitting.model import TableModel
from .mix.model import MixModel
from .rut.model import RutModel
from .rut.paper import published_model
from .rut.prediction import LTPP


def load(name: FilePath, *, verify: bool = True) -> Any:
    """A model from a file, or the built-in "paper" or "ltpp". A file of `nn.save` is an nn.Model.

    `verify=False` opens a file whose checksum shows that it was edited.
    """
    if name == "paper":
        return published_model()
    return model_in(document(name, verify), name)


def document(name: FilePath, verify: bool) -> dict[str, Any]:
    return storage.document(LTPP if name == "ltpp" else name, verify)


def model_in(document: dict[str, Any], name: FilePath) -> Any:
    if document["format"] == "nn":
        with explaining(name):
            return from_dict(document["model"])
    return storage.model_in(document, name, [TableModel, RutModel, MixModel])


def opened(model: Any) -> Any:
    """A model as given, or the one that a name or path stands for."""
    if isinstance(model, str | os.PathLike):
        return load(model)
    return nn.Model(model) if isinstance(model, nn.Network) else model


def save(model: Any, path: FilePath) -> None:
    model = opened(model)
    if isinstance(model, nn.Model):
        nn.save(model, path)
    else:
        storage.write(model, path)


def predict(model: Any, rows: Any, *, unchecked: bool = False) -> Any:
    """`rows` plus the prediction, its 90% interval, and a note on any row left blank."""
    return prediction.predict(predictor(model), rows, unchecked)


def predictor(model: Any) -> TableModel:
    model = opened(model)
    if isinstance(model, nn.Model):
        raise ValueError("a file of nn.save has no range or interval: use nn.load(path).predict")
    if not isinstance(model, TableModel):
        raise ValueError("this is a mix model: use 'pavement mix predict'")
    return model
