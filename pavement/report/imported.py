"""Someone else's network, from `nn.save`, as models that the audit can prove and score."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np

import nn
from nn.model import inverse

from ..fitting.model import TableModel
from ..fitting.record import Record
from ..table import Table


def as_table_models(net: nn.Model, table: Table | None) -> list[TableModel]:
    """One for each output. Their record's `data_name` says whose range they have, if anyone's."""
    first, width = next(iter(net.input_scalers), None), len(net.input_names)
    if table is not None:
        x, source = table_inputs(net, Table(table, plain=True)), table.source
    elif isinstance(first, nn.MinMax):  # as in MATLAB, these are the training extremes
        x, source = np.array([first.low, first.high]).reshape(2, -1) * np.ones(width), "its scaler"
    else:  # enough to check the arithmetic on: what scales to about ±1
        x, source = inverse(net.input_scalers, np.outer([-1, 1], np.ones(width))), ""
    box, record = (
        (x.min(axis=0), x.max(axis=0), x.mean(axis=0)),
        Record("imported", data_name=source),
    )
    return [TableModel(one_output(net, k), *box, record) for k in range(len(net.output_names))]


def table_inputs(net: nn.Model, table: Table) -> nn.Array:
    table.require(*net.input_names, *net.output_names)
    x = np.column_stack([table.numbers(name) for name in net.input_names])
    x = x[~np.isnan(x).any(axis=1)]
    if not len(x):
        raise ValueError(f"{table.source} has no row with all of {', '.join(net.input_names)}")
    return x


def one_output(net: nn.Model, k: int) -> nn.Model:
    """The same network, and a last layer that picks output k."""
    width = len(net.output_names)
    if width == 1:
        return net

    def column(scaler: Any) -> Any:
        settings = {field.name: getattr(scaler, field.name) for field in fields(scaler)}
        arrays = {name: v for name, v in settings.items() if isinstance(v, np.ndarray) and v.ndim}
        return replace(scaler, **{name: values[k : k + 1] for name, values in arrays.items()})

    weights = np.concatenate((net.network.weights, np.eye(width + 1)[k]))
    network = nn.Network(nn.dense(net.network.nodes[-1], 1), weights)
    scalers = [column(scaler) for scaler in net.output_scalers]
    return nn.Model(network, net.input_scalers, scalers, net.input_names, [net.output_names[k]])
