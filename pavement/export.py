"""Any model as an equation to read, or as code that needs no library."""

from __future__ import annotations

from typing import Any

import numpy as np

import nn

from .fitting.model import TableModel
from .mix.model import MixModel
from .modelfile import opened
from .rut.equation import forecast_equation, forecast_ranges, forecast_room
from .rut.model import RutModel
from .table.columns import unit


def equation(model: Any, format: str = "text", *, forecast: bool = False, name: str = "") -> str:
    """The model's network, or its `forecast`, in raw units: as text, latex, python, c or excel.

    With `name="a"` the functions are a_predict and a_in_range.
    """
    model, room = opened(model), None
    if forecast and not isinstance(model, RutModel):
        raise ValueError("only a rut model has a forecast")
    if isinstance(model, nn.Model):
        return nn.export(model, format, name=name)
    if forecast:
        found, room = forecast_equation(model), forecast_room(model)
        box, notes = np.transpose(list(forecast_ranges(model).values())), forecast_notes(model)
    else:
        net, box = network_and_box(model)
        found = nn.Equation.of(net)
        notes = mix_notes(model) if isinstance(model, MixModel) else table_notes(model, format)
    if model.record.synthetic:
        notes.insert(0, "SYNTHETIC: trained on simulated data, not on measurements.")
    units = {} if model.kind == "table" else {n: unit_of(n) for n in found.inputs + found.outputs}
    notes.append(model.record.credit)
    return nn.export(found, format, box, units=units, notes=notes, name=name, room=room)


def unit_of(name: str) -> str:
    return "mm" if name.endswith("_mm") else unit(name.replace("retained_", "passing_"))


def network_and_box(model: Any) -> tuple[nn.Model, nn.Array]:
    """The network that is exported, and the lowest and highest value of each of its inputs."""
    if isinstance(model, TableModel):
        return model.net, np.array([model.low, model.high])
    ranges = model.adnn_ranges  # what is to be designed goes in as 0
    return model.adnn, np.array([ranges.get(name, (0.0, 0.0)) for name in model.adnn.input_names]).T


def origin(model: Any, what: str) -> str:
    return f"{what} (nn-pavement {model.record.version}), fitted to {model.record.data_name}."


def table_notes(model: TableModel, format: str) -> list[str]:
    record = model.record
    notes = [origin(model, f"A model of {model.target}")]
    if record.options.get("since"):
        notes.append(f"It is for surfaces laid since {record.options['since']:g}.")
    if model.interval:
        floor = ", and not below 0" if model.never_negative and model.interval.low < 0 else ""
        notes.append(f"Its 90% interval is {model.interval}{floor}.")
    if record.recipe != "published":
        return [*notes, record.caution]
    return [*([as_published(model.net)] if format == "text" else []), *notes, *record.remarks]


def forecast_notes(model: Any) -> list[str]:
    years = model.validated_years
    return [
        origin(model, "A forecast of rut depth"),
        "Give the road as it is today, with its measured rut_mm. The results are the depth after "
        "that many years with no treatment and no growth in traffic, and its 90% interval.",
        "The range also requires that age and traffic stay within theirs in that year.",
        f"It is validated up to {years} years ahead." if years else "It is not validated.",
    ]


def mix_notes(model: Any) -> list[str]:
    record, schema = model.record, model.schema
    notes = [
        "UNCHECKED: this is the ADNN alone. Nothing here checks that its mix meets the targets "
        "or can be built; 'pavement mix design' and a trial batch do more.",
        origin(model, "A mix design network"),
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
