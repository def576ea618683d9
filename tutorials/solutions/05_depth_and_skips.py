"""Solutions to lesson 5. Copy a function over the one of the same name in the lesson."""

import nn


def count_weights(widths):
    # Skips and activations have no weights of their own.
    return sum(widths[k] * (widths[k - 1] + 1) for k in range(1, len(widths)))


def rescuing_skip():
    # The outermost. It works by making the network shallow: the other layers hardly matter.
    return 28


def small_autoencoder(x):
    encoded = nn.relu(nn.dense(x, 4))
    latent = nn.relu(nn.dense(encoded, 1))
    decoded = nn.relu(nn.dense(latent, 4))
    return nn.sigmoid(nn.dense(decoded + encoded, 3))


if __name__ == "__main__":
    print("5.1:", count_weights([27, 25, 20, 15, 10, 5, 1, 5, 10, 15, 20, 25, 27]))
    print("5.2:", rescuing_skip())
    print("5.3:", nn.Network(small_autoencoder(nn.inputs(3))).size, "weights")
