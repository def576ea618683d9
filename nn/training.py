"""The training loop: one epoch, and then `train`, which repeats it and watches the loss."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import scaling_advice
from .examples import Batch, Examples, examples
from .losses import Loss, mse
from .network import Network
from .operations import Array
from .optimizers import Adam, Optimizer
from .tape import Tape

Progress = Callable[[int, int], None]  # called with (done, total)


def run_epoch(tape: Tape, batches: Iterable[Batch], loss: Loss, optimizer: Optimizer) -> Array:
    """One step downhill for each batch. Returns the predictions made on the way."""
    predictions = []
    for x, y, share in batches:
        prediction = tape.forward(x)
        tape.backward(share * loss.backward(prediction, y), to_inputs=False)
        optimizer.step(tape.weights, tape.weight_gradient())
        predictions.append(prediction)
    return np.concatenate(predictions, axis=-1)


@dataclass
class History:
    """The loss of each epoch, and the epoch (from 1) whose weights were kept."""

    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    kept_epoch: int = 0
    converged: bool | None = None  # of Levenberg-Marquardt: False if it ran out of steps


def train(
    network: Network,
    x: Any,
    y: Any,
    weight: Any = None,
    *,
    loss: Loss = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int = 32,
    validation: tuple[Any, ...] | None = None,
    patience: int | None = None,
    anneal: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> History:
    """Fit the network's weights to x (rows, features) and y (rows, outputs), in float32.

    `weight` says how much each row (rows,) or cell (..., rows, outputs) counts.
    `validation` is (x, y) or (x, y, weight). With `patience`, training stops after that many
    epochs without a lower validation loss, and each member keeps its best weights.
    `anneal` lowers the learning rate in a straight line towards 0.
    """
    stepper: Any = copy.deepcopy(optimizer or Adam())  # yours stays new, and can be used again
    if isinstance(stepper, type) or not isinstance(loss, Loss):
        raise ValueError("give objects, as in optimizer=nn.Adam() and loss=nn.mse")
    if min(epochs, batch_size) < 1 or getattr(stepper, "rate", 1) <= 0:
        raise ValueError("epochs, batch_size and the learning rate must be above 0")
    if patience is not None and validation is None:
        raise ValueError("early stopping (patience) needs a validation set")
    if anneal and not hasattr(stepper, "rate"):
        raise ValueError("annealing needs an optimizer with a `rate`")
    data = examples(network, x, y, weight).map(lambda array: array.astype(np.float32))
    held_out = None if validation is None else examples(network, *validation)
    start = network.weights.astype(np.float32)
    tape = Tape(network, weights=start.copy())
    random, history = np.random.default_rng(seed), History()
    lowest = np.full(network.weights.shape[:-1], np.inf)  # each member's validation loss

    for epoch in range(1, epochs + 1):
        rows = data.shuffled(random)
        with np.errstate(all="ignore"):  # overflow is reported below, with its epoch
            predictions = run_epoch(tape, rows.batches(batch_size), loss, stepper)
            history.training.append(float(rows.mean_loss(predictions, loss).mean()))
        if not (np.isfinite(history.training[-1]) and np.isfinite(tape.weights).all()):
            advice = scaling_advice(data.x, data.y) or "lower the learning rate"
            raise FloatingPointError(f"training diverged in epoch {epoch}: {advice}")
        if anneal:
            stepper.rate *= (epochs - epoch) / (epochs - epoch + 1)

        keep = np.ones(lowest.shape, bool)
        if held_out is not None:
            latest = Network(network.nodes[-1], tape.weights)
            score = held_out.mean_loss(latest.predict(held_out.x.mT).mT, loss)
            history.validation.append(float(score.mean()))
            if patience is not None:
                keep, lowest = score < lowest, np.fmin(score, lowest)
        if keep.any():
            network.weights[keep], history.kept_epoch = tape.weights[keep], epoch
        stop = patience is not None and epoch - history.kept_epoch >= max(patience, 1)
        if progress:
            progress(epoch, epoch if stop else epochs)
        if stop:
            break
    if np.array_equal(tape.weights, start) and tape.weight_gradient().any():
        warnings.warn(
            "no weight moved: an optimizer changes w in place, as w -= does", stacklevel=2
        )
    warn_if_stuck(predictions, rows)
    return history


def warn_if_stuck(predictions: Array, data: Examples) -> None:
    """Unscaled data saturates the units, and what is left to learn is a constant."""
    errors, spread = abs(predictions - data.y), abs(data.y - data.y.mean(axis=-1, keepdims=True))
    if errors.mean() > 0.9 * spread.mean() and (advice := scaling_advice(data.x, data.y)):
        warnings.warn(f"the network learnt little more than a constant, and {advice}", stacklevel=3)
