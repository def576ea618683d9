"""A model's file: its `kind`, and whatever its class writes with `to_dict`."""

from __future__ import annotations

import os
from typing import Any, TypeVar

from nn import storage

FORMAT = "nn-pavement"

Model = TypeVar("Model")


def document(path: storage.FilePath, verify: bool = True) -> dict[str, Any]:
    if not os.path.exists(path):
        raise FileNotFoundError(f"no model file {path}; the built-in rut models are paper and ltpp")
    return storage.read_document(path, [FORMAT, "nn"], verify)


def model_in(document: dict[str, Any], path: storage.FilePath, classes: list[Any]) -> Any:
    """The model in a file's document, which must be of the kind of one of `classes`."""
    with storage.explaining(path):
        kind = document["model"]["kind"] if document["format"] == FORMAT else "plain nn"
        for cls in classes:
            if cls.kind == kind:
                return cls.from_dict(document["model"])
    raise wrong_kind(classes, kind)


def opened(model: Any, cls: type[Model]) -> Model:
    """A model of this class: as given, or from the file at that path."""
    if isinstance(model, str | os.PathLike):
        return model_in(document(model), model, [cls])
    if not isinstance(model, cls):
        raise wrong_kind([cls], getattr(model, "kind", type(model).__name__))
    return model


def wrong_kind(classes: list[Any], kind: object) -> ValueError:
    wanted = " or ".join(cls.kind for cls in classes)
    return ValueError(f"this needs a {wanted} model, and was given a {kind} model")


def content_of(model: Any) -> dict[str, Any]:
    return {"kind": model.kind, **model.to_dict()}


def write(model: Any, path: storage.FilePath) -> None:
    storage.write_document(path, FORMAT, content_of(model))
