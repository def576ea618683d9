"""A rut or mix model as an equation to read, or as code that needs no library."""

from __future__ import annotations

from typing import Any

import numpy as np

import nn

from .modelfile import opened
from .table.columns import unit


def equation(model: Any, format: str = "text") -> str:
    """The model's network in raw units, as text, latex, python, c or excel."""
    model = opened(model)
    net, box = network_and_box(model)
    names = *net.input_names, *net.output_names
    units = {name: unit(name.replace("retained_", "passing_")) for name in names}
    notes = rut_notes(model) if model.kind == "rut" else mix_notes(model)
    if model.record.recipe == "published" and format == "text":
        notes.insert(0, as_published(net))
    if model.record.synthetic:
        notes.insert(0, "SYNTHETIC: trained on simulated data, not on measurements.")
    return nn.export(net, format, box, units=units, notes=[*notes, model.record.credit])


def network_and_box(model: Any) -> tuple[nn.Model, nn.Array]:
    """The network that is exported, and the lowest and highest value of each of its inputs."""
    if model.kind == "rut":
        return model.net, np.array([model.low, model.high])
    ranges = model.adnn_ranges  # what is to be designed goes in as 0
    return model.adnn, np.array([ranges.get(name, (0.0, 0.0)) for name in model.adnn.input_names]).T


def rut_notes(model: Any) -> list[str]:
    record = model.record
    cautions = [r for r in record.remarks if r == record.caution or record.recipe == "published"]
    origin = f"Rut depth model (nn-pavement {record.version}), fitted to {record.data_name}."
    return [origin, *cautions]


def mix_notes(model: Any) -> list[str]:
    record, schema = model.record, model.schema
    notes = [
        "UNCHECKED: this is the ADNN alone. Nothing here checks that its mix meets the targets "
        "or can be built; 'pavement mix design' and a trial batch do more.",
        f"Mix design network (nn-pavement {record.version}), fitted to {record.data_name}.",
        *(remark for remark in record.remarks if remark.startswith("It cannot predict")),
        "Give the known values and the wanted test results, and 0 for binder and the sieves. "
        "The design is the last outputs, from binder (% of the mix) on. "
        "The other outputs repeat the inputs.",
    ]
    for name in schema.levels:
        flags = ", ".join(schema.encoded_names([name]))
        notes.append(f"Set exactly one of {flags} to 1, and any other to 0.")
    if schema.voids:
        voids = " and ".join(schema.voids)
        notes.append(f"Give {voids} of the test specimens, as in training: not design values.")
    if any(name.startswith("retained_") for name in model.adnn.output_names):
        notes.append("Percent passing a sieve is 100 less the retained on it and all coarser ones.")
    return notes


def as_published(net: nn.Model) -> str:
    """The paper leaves its output scaling outside the sum; this links the two forms."""
    *weights, bias = list(net.network.layers().values())[-1][0]
    low, middle = net.output_scalers[0].inverse(np.array([[-1.0], [0.0]]))[:, 0]
    terms = " + ".join(f"{weight:g} t{k}" for k, weight in enumerate(weights, 1))
    return (
        "With t1 to t4 for the four units, the paper writes the same sum before multiplying out: "
        f"{middle - low:g} "
        f"({terms} {'-' if bias < 0 else '+'} {abs(bias):g} + 1) + {low:g}."
    )
