"""Solutions to lesson 9. Copy a function over the one of the same name in the lesson."""

import numpy as np


def mean_absolute_error(predicted, measured):
    return np.mean(abs(np.ravel(predicted) - np.ravel(measured)))


def standardised(training, new):
    # With the new rows' own mean, a cylinder's prediction would depend on its neighbours.
    return (new - training.mean(axis=0)) / training.std(axis=0)


def kept_epoch(losses, patience):
    best = 0
    for epoch, loss in enumerate(losses):
        if loss < losses[best]:
            best = epoch
        if epoch - best >= patience:
            break
    return best + 1


if __name__ == "__main__":
    print("9.1:", mean_absolute_error([[1], [2], [6]], [2, 2, 4]))
    print("9.2:", standardised(np.array([[1.0], [3.0]]), np.array([[2.0], [5.0]])).tolist())
    print("9.3:", kept_epoch([9, 7, 8, 5, 6, 6, 4], patience=2))
