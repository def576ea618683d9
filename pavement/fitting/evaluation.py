"""A model's scores on rows that it has not seen, beside the baselines, and what they amount to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from nn import Array

from ..table import Table
from .baselines import unseen_line
from .folds import cross_fit, equal_group_weights
from .model import TableModel
from .rows import Rows
from .scores import Scores, group_mean, r_squared, score

if TYPE_CHECKING:
    import pandas as pd

NETWORK, MEAN, LINE = "network", "mean", "linear regression"


@dataclass
class Trial:
    """What one predictor gave for some rows: one line of the score table."""

    part: str
    predictor: str
    measured: Array
    predicted: Array
    group: Array  # each counts once
    bounds: Array | None = None  # (rows, 2)

    @classmethod
    def of(cls, part: str, name: str, data: Rows, predicted: Array, bounds: Any = None) -> Trial:
        return cls(part, name, data.y, predicted, data.group, bounds)

    def line(self, unit: str = "") -> dict[str, Any]:
        found = score(self.measured, self.predicted, equal_group_weights(self.group), self.bounds)
        named = {key + unit if key == "rmse" else key: value for key, value in found.items()}
        return {"part": self.part, "predictor": self.predictor, **named}


@dataclass
class Evaluation:
    """A model, examined afresh on a table."""

    trials: list[Trial]
    data: Rows
    shipped: list[Trial]  # the model's own predictions and bounds, on the rows in its range
    training: Rows | None = None  # all the rows, if they are those that it was trained on
    rebuilt: Any = None  # then, what its recipe gives now, with the scores of the shipped network
    unit: str = ""  # the suffix of the RMSE's name
    regression: dict[str, pd.DataFrame] = field(default_factory=dict)  # the rut paper's tables

    @property
    def is_training_data(self) -> bool:
        return self.training is not None

    @property
    def dropped(self) -> list[tuple[str, int]]:
        return self.data.dropped

    @property
    def scores(self) -> pd.DataFrame:
        return score_table([trial.line(self.unit) for trial in self.trials])

    @property
    def points(self) -> pd.DataFrame:
        return points_of(self.trials)


def score_table(scores: Scores) -> pd.DataFrame:
    import pandas as pd

    table = pd.DataFrame(scores)
    return table.astype(dict.fromkeys(table.columns.drop(["part", "predictor", "rows"]), float))


def points_of(trials: list[Trial]) -> pd.DataFrame:
    """The network's part, measured and predicted, a line for each row."""
    import pandas as pd

    frames = [
        pd.DataFrame({"part": trial.part, "measured": trial.measured, "predicted": trial.predicted})
        for trial in trials
        if trial.predictor == NETWORK
    ]
    return pd.concat(frames, ignore_index=True)


def unseen_bounds(interval_type: Any, data: Rows, predicted: Array, fold: Array) -> Array:
    """Each fold's interval is calibrated on the other folds, so that its coverage can fail."""

    def bounds(seen: Array, unseen: Array) -> Array:
        interval = interval_type.fit(data.y[seen], predicted[seen], data.group[seen])
        return interval.around(predicted[unseen])

    return cross_fit(bounds, fold)


def baselines(part: str, data: Rows, fold: Array, designs: dict[str, Array]) -> list[Trial]:
    """The mean, a line, and a line on each of `designs`: all fitted without the row's fold."""
    designs = {MEAN: data.x[:, :0], LINE: data.x} | designs
    return [
        Trial.of(part, name, data, unseen_line(x, data.y, fold, data.weight))
        for name, x in designs.items()
        if np.ptp(fold)
    ]


def on_table(model: TableModel, data: Rows, source: str) -> tuple[Rows, Trial]:
    """The rows within the model's range, and its own predictions for them."""
    predicted = model.unchecked(data.x)
    usable = model.faults(data.x, predicted).empty
    if not usable.any():
        raise ValueError(f"no row of {source} is within the model's training range")
    data, predicted = data.take(usable), predicted[usable]
    if not usable.all():
        data.dropped = [*data.dropped, ("outside the training range", int((~usable).sum()))]
    bounds = model.bounds(predicted) if model.interval else None
    return data, Trial.of("this table", NETWORK, data, predicted, bounds)


def was_trained_on(model: TableModel, table: Table, data: Rows) -> bool:
    """By any of three signs, so that altering one does not switch the audit's checks off."""
    record = model.record
    same_name = table.source == record.data_name
    same_file = same_name and bool(record.data_sha256) and table.sha256 == record.data_sha256
    same_inputs = np.allclose(data.x.mean(axis=0), model.mean, rtol=1e-9, atol=0)
    return data.fingerprint() == record.data_fingerprint or same_file or same_inputs


def verdict(trials: list[Trial]) -> tuple[str, bool]:
    """The network's trial and its baselines' in a sentence, and whether it is of any use."""
    network, mean, *lines = trials
    weight = equal_group_weights(network.group)
    r2, *line_r2 = (r_squared(t.measured, t.predicted, weight) for t in (network, *lines))
    # With few groups the mean of the others scores below 0, and beating that shows nothing.
    errors = [(trial.predicted - trial.measured) ** 2 for trial in (mean, network)]
    gain, luck = group_mean(errors[0] - errors[1], network.group)
    useful, beats_line = r2 > 0 and gain > luck, r2 > max(line_r2)
    outcome = {
        (True, True): "beats both the mean and linear regression.",
        (True, False): "beats the mean, but not linear regression.",
        (False, True): "does not beat the mean, nor does linear regression: do not plan with it.",
        (False, False): "beats neither the mean nor linear regression: do not plan with it.",
    }[useful, beats_line]
    return f"On {network.part} the network {outcome}", useful
