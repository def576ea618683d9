"""A network as a least-squares problem, solved from several starts."""

from __future__ import annotations

from typing import Any

import numpy as np

from .chunks import chunks
from .examples import Examples, examples
from .least_squares import descend
from .network import Network
from .operations import Array
from .tape import Tape
from .training import History, Progress, warn_if_stuck

JACOBIAN_NUMBERS = 2**17  # starts solved together share NumPy's overhead, until J outgrows this
# With a shrink of 0.1, every other trial fails.
NETWORK_STEPS: dict[str, Any] = {"any_units": False, "shrink": 0.3}


def train_least_squares(
    network: Network,
    x: Any,
    y: Any,
    weight: Any = None,
    *,
    restarts: int = 1,
    validation: tuple[Any, ...] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> History:
    """Fit a network by Levenberg-Marquardt from `restarts` starts, and keep the best.

    The first start is the network's own weights; the others are random. The best has the
    lowest validation MSE, or the lowest cost where there is no validation set. `weight` and
    `validation` are as in `train`, and `options` as in `levenberg_marquardt`. The history's
    training loss is the cost for each target, so it includes any `decay`.
    """
    if restarts < 1 or network.weights.ndim > 1:
        raise ValueError("this needs at least one start, and a network without members")
    data = examples(network, x, y, weight)
    problem, options = Residuals(network, data), NETWORK_STEPS | options
    if validation is not None:
        options["validation"] = Residuals(network, examples(network, *validation)).mean_square
    starts = network.random_weights(seed, restarts)
    starts[0] = network.weights
    together, found = max(1, JACOBIAN_NUMBERS // (data.y.size * network.size)), []
    for first in range(0, restarts, together):
        found.append(descend(problem, starts[first : first + together], **options))
        if progress:
            progress(min(first + together, restarts), restarts)
    best = min(found, key=lambda solution: solution.scores[solution.kept_step])
    network.weights = best.weights
    warn_if_stuck(network.predict(data.x.T).T, data)
    training = [cost / data.y.size for cost in best.costs[1:]]
    scores = [] if validation is None else best.scores[1:]
    return History(training, scores, best.kept_step, best.converged)


class Residuals:
    """r = √weight · (network(x) - y), as a function of stacked weights (starts, size)."""

    def __init__(self, network: Network, data: Examples) -> None:
        self.network, self.targets = network, data.y.size
        root = np.ones(data.y.shape) if data.weight is None else np.sqrt(data.weight)
        self.chunks = [
            (data.x[:, rows].copy(), data.y[:, rows].copy(), root[:, rows].copy())
            for rows in chunks(data.x.shape[1], network.size)
        ]

    def squares(self, w: Array) -> Array:
        tape, total = Tape(self.network, weights=w), np.zeros(len(w))
        for x, y, root in self.chunks:
            r = root * (tape.forward(x) - y)
            total += (r * r).sum(axis=(1, 2))
        return total

    def mean_square(self, w: Array) -> Array:
        return self.squares(w) / self.targets

    def normal_equations(self, w: Array) -> tuple[Array, Array]:
        """JᵀJ and Jᵀr are sums over the rows, so J is never held whole."""
        tape = Tape(self.network, weights=w)
        JtJ, Jtr = np.zeros((*w.shape, w.shape[1])), np.zeros(w.shape)
        for x, y, root in self.chunks:
            r = root * (tape.forward(x) - y)  # (starts, outputs, rows)
            for output in range(len(y)):  # one backward pass gives one output's rows of J
                dy = np.zeros(r.shape)
                dy[:, output] = root[output]
                tape.backward(dy, to_inputs=False)
                Jt = tape.row_gradients()  # (starts, size, rows)
                JtJ += Jt @ Jt.mT
                Jtr += (Jt @ r[:, output, :, None])[..., 0]
        return JtJ, Jtr
