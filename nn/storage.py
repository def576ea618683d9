"""Model files: versioned, readable JSON that reloads bit for bit and runs no code."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .model import Model
from .network import Network
from .operations import Add, Concatenate, Dense, Exp, Input, Mask, Node, ReLU, Sigmoid, Tanh
from .scalers import Log, MinMax, Standard, YeoJohnson

VERSION = 1
MAX_BYTES = 50_000_000
MAX_NODES = 10_000
MAX_UNITS = 100_000  # summed over all nodes and members
OPERATIONS = Input, Dense, ReLU, Sigmoid, Tanh, Exp, Add, Concatenate, Mask
SCALERS = MinMax, Standard, Log, YeoJohnson
OPEN_STREAM = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")

FilePath = str | os.PathLike[str]


def save(model: Model | Network, path: FilePath) -> None:
    write_document(path, "nn", to_dict(model if isinstance(model, Model) else Model(model)))


def load(path: FilePath, operations: Sequence[type] = ()) -> Model:
    """Open a saved model. `operations` lists the classes of any operations of your own."""
    content = read_document(path, ["nn"])["model"]
    with explaining(path):
        return from_dict(content, operations)


def to_dict(model: Model) -> dict[str, Any]:
    network = model.network
    check_size(network.nodes, network.weights.shape[:-1])
    nodes = [
        {**describe(node.operation), "reads": list(reads)}
        for node, reads in zip(network.nodes, network.reads, strict=True)
    ]
    for index, Wb in network.layers().items():
        nodes[index] |= {"W": Wb[..., :-1].tolist(), "b": Wb[..., -1].tolist()}
    return {
        "input_names": list(model.input_names),
        "output_names": list(model.output_names),
        "input_scalers": [describe(scaler) for scaler in model.input_scalers],
        "output_scalers": [describe(scaler) for scaler in model.output_scalers],
        "nodes": nodes,
    }


def from_dict(content: dict[str, Any], operations: Sequence[type] = ()) -> Model:
    nodes: list[Node] = []
    layers = {}
    for entry in content["nodes"][: MAX_NODES + 1]:
        if not all(0 <= read < len(nodes) for read in entry["reads"]):
            raise ValueError("a node reads one that does not come before it")
        operation = rebuild(entry, (*OPERATIONS, *operations))
        node = operation(*(nodes[read] for read in entry["reads"]))
        if isinstance(operation, Dense):
            W, b = np.array(entry["W"], np.float64), np.array(entry["b"], np.float64)
            if W.shape[-2:] != (node.width, node.reads[0].width):
                raise ValueError(f"the weights of node {len(nodes)} do not fit its width")
            layers[node] = np.concatenate((W, b[..., None]), axis=-1)
        nodes.append(node)
    members = next((Wb.shape[:-2] for Wb in layers.values()), ())
    check_size(nodes, members)
    size = sum(Wb.shape[-2] * Wb.shape[-1] for Wb in layers.values())
    network = Network(nodes[-1], np.empty((*members, size)))
    for index, Wb in network.layers().items():
        Wb[...] = layers[network.nodes[index]].reshape(Wb.shape)
    if not np.isfinite(network.weights).all():
        raise ValueError("a weight is not a finite number")
    model = Model(
        network,
        [rebuild(entry, SCALERS) for entry in content["input_scalers"]],
        [rebuild(entry, SCALERS) for entry in content["output_scalers"]],
        content["input_names"],
        content["output_names"],
    )
    network.predict(np.empty((0, nodes[0].width)))  # does each node read as many as it needs?
    return model


def describe(part: Any) -> dict[str, Any]:
    """An operation or scaler as its class name and its dataclass fields."""
    names = [field.name for field in fields(part)] if is_dataclass(part) else []
    if vars(part) and not names:
        raise ValueError(f"make {type(part).__name__} a dataclass, so that its settings are saved")
    settings = {name: np.asarray(getattr(part, name)).tolist() for name in names}
    return {"type": type(part).__name__, **settings}


def rebuild(entry: dict[str, Any], classes: Sequence[type]) -> Any:
    for kind in classes:
        if kind.__name__ == entry["type"]:
            return kind(*(entry[f.name] for f in (fields(kind) if is_dataclass(kind) else ())))
    raise ValueError(f"the type {entry['type']!r} is unknown")


def check_size(nodes: Sequence[Node], members: tuple[int, ...]) -> None:
    units = sum(node.width for node in nodes) * int(np.prod(members))
    if len(nodes) > MAX_NODES or units > MAX_UNITS:
        raise ValueError(f"a model file holds at most {MAX_NODES:,} nodes and {MAX_UNITS:,} units")


def write_document(path: FilePath, name: str, content: dict[str, Any]) -> None:
    """Write `content` under a format name, a version and its own checksum."""
    document = {"format": name, "version": VERSION, "sha256": checksum(content), "model": content}
    text = json.dumps(document, indent=1, allow_nan=False)
    text = re.sub(r'\[\n[^][{}"]*\]', lambda row: "".join(row[0].split()).replace(",", ", "), text)
    if len(text) >= MAX_BYTES:
        raise ValueError(f"a model file holds at most {MAX_BYTES:,} bytes")
    with replacing(path) as file:
        file.write(f"{text}\n".encode())


def read_document(path: FilePath, formats: list[str], verify: bool = True) -> dict[str, Any]:
    """What `write_document` wrote. `verify=False` lets an edited file through."""
    with open(path, "rb") as file:
        data = read_up_to(file, MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a model")
    with explaining(path):
        document = json.loads(data)
        if document["format"] not in formats:
            raise ValueError(f"its format is {document['format']!r}, not {formats[0]!r}")
        if document["version"] != VERSION:
            raise ValueError(
                f"it has format version {document['version']!r} and this release reads "
                f"{VERSION}; a newer file needs a newer release"
            )
        if checksum(document["model"]) != document["sha256"] and verify:
            raise ValueError("it was edited or damaged after it was saved (the checksum differs)")
        return dict(document)


def read_up_to(file: BinaryIO, limit: int) -> bytes:
    """All of a file or pipe, or a little over `limit` bytes. read(limit) would reserve them all."""
    data = io.BytesIO()
    while data.tell() <= limit and (block := file.read(2**20)):
        data.write(block)
    return data.getvalue()


def checksum(content: dict[str, Any]) -> str:
    """SHA-256 of the content as compact JSON with sorted keys: re-indenting does not move it."""
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def explaining(path: FilePath) -> Iterator[None]:
    """Turn whatever a malformed file trips over into one ValueError that names the file."""
    try:
        yield
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"{path} is cut short, or is not a model file: {error}") from None
    except KeyError as error:
        raise ValueError(f"{path} is not a usable model file: it lacks {error}") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise ValueError(f"{path} is not a usable model file: {str(error)[:200]}") from None


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block succeeds."""
    is_device = os.path.exists(path) and not os.path.isfile(path)
    if is_device or OPEN_STREAM.fullmatch(os.path.abspath(path)):
        with open(path, "ab") as file:  # it is not ours to empty: `>> log` must keep the log
            yield file
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            yield file
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
