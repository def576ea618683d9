"""What the lessons share: showing a figure or a piece of nn, and checking an exercise."""

import inspect
import io
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pavement.mix.simulation import truth

EXAMPLE_TABLE = Path(__file__).with_name("synthetic_cylinders.csv")

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # not every terminal can print ∂ or ²


def read(*names: str) -> None:
    """Print pieces of the library's source, each named as in "nn.tape.Tape.forward"."""
    print(*(inspect.getsource(pkgutil.resolve_name(name)) for name in names), sep="\n", end="")


def true_results(mixes: pd.DataFrame) -> pd.DataFrame:
    """The `fi` and `rut_mm` that the simulated lab would measure if it had no scatter."""
    return truth(mixes)


def show(figure: Figure, description: str) -> None:
    """Draw a figure under the cell, or in a window. With no screen, print its description."""
    if "ipykernel" in sys.modules:
        from IPython.display import Image, display

        display(Image(png(figure).getvalue(), alt=description))
        return
    import matplotlib.pyplot as plt

    print(f"[Figure: {description}]")
    window = plt.figure(figsize=figure.get_size_inches())
    if window.canvas.required_interactive_framework:
        window.add_axes((0, 0, 1, 1)).imshow(plt.imread(png(figure)))
        window.axes[0].set_axis_off()
        print("Close the figure's window to go on.", flush=True)
        plt.show()
    plt.close(window)


def png(figure: Figure) -> io.BytesIO:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    picture.seek(0)
    return picture


def check(number: str, attempt: Callable[[], Any], expected: Any) -> None:
    """Run `attempt`, which calls your answer, and compare its result with `expected`."""
    try:
        trouble = difference(attempt(), expected)
    except NotImplementedError:
        print(f"Exercise {number} is waiting for your answer.")
    except Exception as error:
        print(f"Exercise {number}: not yet. Python says: {type(error).__name__}: {error}")
        if "NoneType" in str(error):
            print("Is a `return` missing?")
        print(f"Hint: {HINTS[number]}")
    else:
        verdict = f"not yet. {trouble}\nHint: {HINTS[number]}" if trouble else "correct."
        print(f"Exercise {number}: {verdict}")


def difference(got: Any, expected: Any) -> str:
    """What is wrong with `got`, in a sentence, or "" if nothing is."""
    if got is None:
        return "Your function gave nothing back: is a `return` missing?"
    if expected is True:
        return "" if got else "It runs, but misses the goal."
    if isinstance(expected, tuple):
        if not isinstance(got, tuple | list | np.ndarray) or len(got) != len(expected):
            return f"Return {len(expected)} results, with commas between them."
        troubles = enumerate(map(difference, got, expected), 1)
        return next((f"Result {k}: {trouble}" for k, trouble in troubles if trouble), "")
    got, expected = np.asarray(got, float), np.asarray(expected, float)
    if got.shape != expected.shape:
        wanted = f"shape {expected.shape}" if expected.shape else "one number"
        return f"Yours has shape {got.shape}, where {wanted} is needed."
    if np.allclose(got, expected, rtol=1e-4, atol=1e-9):
        return ""
    factor = np.vdot(got, expected) / np.vdot(expected, expected) if expected.any() else 0
    if factor and np.allclose(got, factor * expected) and (got.size > 1 or factor < 0):
        return f"Yours is {factor:.4g} times the right answer."
    return f"Yours gives {got.round(4).tolist()}." if got.size <= 12 else "Its numbers differ."


# Kept here so that you see a hint only when you need one.
HINTS = {
    "1.1": "The errors are 0, 0, 1 and 3. Take means, not sums, and subtract 0.1 times each slope.",
    "1.2": "This chain has two links: 2e from the square, then the slope of v*h with respect to v.",
    "1.3": "A loss near 0.25 needs a larger rate. A huge loss means that every step overshot.",
    "2.1": "Entry (i, j) of dW is dZ[i] times X[j]. For dX, transpose W before you multiply.",
    "2.2": "Compute H, then dZ = dH * (1 - H**2), then the three rules. db needs keepdims=True.",
    "2.3": "Add two routes: dS itself, and dS passed through the gate (U @ X > 0) and then U.T.",
    "3.1": "The culprit follows the last layer that FAILED. Differentiate it by the quotient rule.",
    "3.2": "Epsilon is now about 1e-7. The best step is near its cube root.",
    "3.3": "Result 1 is forward, 2 is backward: [dy * slope]. The slope of ln(u) is u' / u.",
    "4.1": "Update m and v first, and use the new ones for w. In Python, a power is 0.9**t.",
    "4.2": "Add mu to the diagonal of J.T @ J only, and mind the minus sign on the right.",
    "4.3": "Under Huber the far core has yielded, and pulls with -3. The rest pull c - 5 each.",
    "5.1": "A layer of m neurons that reads n values has m * n weights and m biases.",
    "5.2": "Which skip leaves the fewest layers between the input and the output?",
    "5.3": "Give the first layer a name. Add it to the third after that layer's ReLU.",
    "6.1": "Compute h = np.tanh(A @ x + a), add up the formula's four terms, and scale by 100,000.",
    "6.2": "Look at the red part of the map, and remember which soil it was drawn for.",
    "6.3": "The number of mm is 25.4 times larger, so its column must be 25.4 times smaller.",
    "7.1": "The mean in the divisor is that of the measured values. Do not square a correlation.",
    "7.2": "Work out the fold from the site's number alone, never from the row's position.",
    "7.3": "Both inputs move on: the age by `years`, and the ESALs by `annual * years`.",
    "8.1": "A sieve retains what passed the one above, less what passes it. The first retains 2.",
    "8.2": "Use np.log. FI must be above its target and the rut below, so one z swaps its logs.",
    "8.3": 'Old binder is brittle. Try a colder pg_low (-28 or -34), and "polymer": "yes".',
    "9.1": "A column minus a flat array is a square table. Flatten both with np.ravel first.",
    "9.2": "Take the mean and deviation of the training rows alone, column by column: axis=0.",
    "9.3": "Keep the best epoch so far. Stop once `patience` epochs in a row have not beaten it.",
}
