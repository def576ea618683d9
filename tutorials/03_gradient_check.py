# %% [markdown]
# # Lesson 3: Gradient checking, and a planted bug
#
# **What you will do.** Test a gradient by nudging, and find out how large the nudge should be.
# Then track down a planted bug that training does not reveal, and add an operation of your own
# to `nn`.
#
# **What you need.** Lessons 1 and 2, Taylor series, and about 20 minutes.

# %%
import draw
import numpy as np
from course import check

import nn

# %% [markdown]
# ## A second opinion
#
# You would not sign a structural calculation that nobody had checked by another method. The other
# method for a gradient is the nudge of lesson 1, which needs the forward pass alone. How good is
# it? Expand the loss on both sides of $w$, for a small step $h$:
#
# $$L(w \pm h) = L \pm h L' + \frac{h^2}{2} L'' \pm \frac{h^3}{6} L''' + \dots$$
#
# Nudging to one side leaves an error in proportion to $h$:
#
# $$\frac{L(w + h) - L(w)}{h} = L' + \frac{h}{2} L'' + \dots$$
#
# Nudge to both sides and subtract, and the $L''$ terms cancel. This is the **central difference**:
#
# $$\frac{L(w + h) - L(w - h)}{2 h} = L' + \frac{h^2}{6} L''' + \dots$$
#
# A step ten times smaller is now a hundred times better. So the smaller the better? Try it on
# $\tanh$, whose slope we know.

# %%
w = 0.5
true_slope = 1 - np.tanh(w) ** 2
h = np.logspace(-17, -1, 161)  # steps from 1e-17 to 0.1
one_sided = abs((np.tanh(w + h) - np.tanh(w)) / h - true_slope)
central = abs((np.tanh(w + h) - np.tanh(w - h)) / (2 * h) - true_slope)
draw.step_sizes(h, one_sided, central)

# %% [markdown]
# ## Why the step size matters
#
# The right side of the V is Taylor's error. The left side is rounding. Python's numbers, called
# float64, keep about 16 digits, so each value of $L$ is off by about $\epsilon = 10^{-16}$ of
# itself. Subtracting two nearly equal values leaves little but that noise, and dividing by $h$
# magnifies it. It is like finding a road's grade from two levels taken a millimetre apart. At
# $h = 10^{-17}$, the computer cannot tell $w + h$ from $w$ at all, and the slope comes out as 0.
#
# Leaving out factors near 1, the total error is smallest where its own slope is 0:
#
# $$\text{error} \approx h^2 + \frac{\epsilon}{h} \qquad 2 h - \frac{\epsilon}{h^2} = 0 \qquad
# h \approx \sqrt[3]{\epsilon} \approx 10^{-5}$$
#
# ## Checking a whole network
#
# `nn.check_gradients` nudges every weight in turn, and then the inputs of the first 16 rows. (All
# rows follow the same rules.) Only dense layers hold weights, so its table has a line for each of
# those and one for the inputs. An activation is tested by the gradients that pass through it.
#
# Each line compares the slopes $a$ from backprop with the slopes $n$ from nudging. The double bars
# mean the length of a vector, and dividing by the lengths is fair to large and small gradients:
#
# $$\text{error} = \frac{\Vert a - n \Vert}{\Vert a \Vert + \Vert n \Vert}$$
#
# It runs from 0 (the same) to 1 (opposite). A layer passes at $10^{-6}$ or less.

# %%
random = np.random.default_rng(0)  # seeded: the same "random" numbers every time
x = random.uniform(-1, 1, (20, 2))
y = np.sin(3 * x[:, 0]) * x[:, 1]  # any target will do


def chain(*activations):
    """Two inputs, a dense layer of four neurons before each activation, and one output."""
    node = nn.inputs(2)
    for activation in activations:
        node = activation(nn.dense(node, 4))
    return nn.Network(nn.dense(node, 1))


healthy = nn.check_gradients(chain(nn.tanh, nn.tanh, nn.tanh), x, y)
print(healthy)

# %% [markdown]
# The 32 inputs checked are 2 from each of 16 rows, of the 20.
#
# ## A planted bug
#
# An operation in `nn` is a class with two functions. `forward` computes `y` from `x`. `backward`
# is given `dy`, the loss's slope with respect to `y`, and returns `dx`. It returns a list, with
# one gradient for each input, because some operations have two. (If classes are new to you: a
# class bundles functions, each of which takes `self` first, and `HomeMadeTanh()` makes one to use.)
#
# This one has a mistake in it. Would you notice from training? (`nn.train` walks downhill as
# we did in lesson 1. Lesson 4 explains its `Adam`.)


# %%
class HomeMadeTanh(nn.Operation):
    def forward(self, x):
        return np.tanh(x)

    def backward(self, dy, y, x):
        return [dy * (1 - y)]


losses = {}
for name, middle in ("right", nn.tanh), ("with the bug", HomeMadeTanh()):
    network = chain(nn.tanh, middle, nn.tanh)
    losses[name] = nn.train(network, x, y, optimizer=nn.Adam(0.01), epochs=300).training
    print(f"{name}: the loss falls from {losses[name][0]:.3f} to {losses[name][-1]:.4f}")
draw.losses(losses)

# %% [markdown]
# With the bug, the loss still falls from 0.107 to 0.0094. Without the right rule's 0.0008 beside
# it, you would blame the data or the size of the network. How can a wrong gradient train at all?
# Try a worse bug, one that lets no gradient through.


# %%
class BlockedTanh(HomeMadeTanh):
    def backward(self, dy, y, x):
        return [dy * 0]


blocked = nn.train(
    chain(nn.tanh, BlockedTanh(), nn.tanh), x, y, optimizer=nn.Adam(0.01), epochs=300
)
print(f"with no gradient for the first two layers: {blocked.training[-1]:.4f}")

# %% [markdown]
# Even that reaches 0.0122. The layers *after* a bug still get the right gradient, and they make up
# for much. So a falling loss proves little. The gradient check is not fooled.

# %%
buggy = nn.check_gradients(chain(nn.tanh, HomeMadeTanh(), nn.tanh), x, y)
print(buggy)

# %% [markdown]
# **Read the table from the bottom up**, the way that the gradient travels. It is right at dense 4
# and dense 3, and wrong from dense 2 on. So the fault lies between dense 3 and dense 2, and all
# that is there is our activation. Its slope should be `1 - y**2`.
#
# ## A false alarm: kinks
#
# ReLU has a corner at 0, with slope 0 to its left and 1 to its right. A nudge that straddles the
# corner measures a mixture of the two, which matches neither.

# %%
for at in 0.1, 2e-6, -0.1:
    nudged = (max(at + 1e-5, 0) - max(at - 1e-5, 0)) / 2e-5
    print(f"at {at:6}: backprop says {int(at > 0)}, the nudge says {nudged:.1f}")

# %% [markdown]
# Loosening the tolerance would let real bugs through. Instead, where backprop and the nudge
# disagree, `nn` tries a nudge 100 times smaller. On a smooth curve, that brings the slopes to the
# left and right together. On a corner they stay apart, so `nn` leaves that entry out, and counts it
# under `kinks`. It finds this from the numbers alone, so it works for an operation of your own.
#
# Here is a *leaky* ReLU, with a right and a wrong slope to the left of 0. The input 0 puts the
# first neuron exactly on its corner.


# %%
class Leaky(nn.Operation):
    def forward(self, x):
        return np.where(x > 0, x, 0.1 * x)

    def backward(self, dy, y, x):
        return [dy * np.where(x > 0, 1, 0.1)]


class WrongLeaky(Leaky):
    def backward(self, dy, y, x):
        return [dy * np.where(x > 0, 1, 0.2)]


at_kink = []
for leaky in Leaky(), WrongLeaky():
    kinked = nn.Network(leaky(nn.dense(nn.inputs(1), 2)), weights=[1, 0, 1, 5])
    at_kink.append(nn.check_gradients(kinked, x=[0, -1, 2], y=np.ones((3, 2))))
print(*at_kink, sep="\n\n")

# %% [markdown]
# The corner is excused in both, and the bug is still caught. If nothing at all is left to check in
# a layer, the layer fails.
#
# ## Exercises
#
# **3.1 Find the bug.** One of these three operations has a wrong backward rule. Use the table to
# tell which. Then, in the cell after it, make `culprit` return its name, as in `return "Bell"`,
# and write the right rule in `mended_backward`.


# %%
class Bell(nn.Operation):
    def forward(self, x):
        return np.exp(-(x**2))

    def backward(self, dy, y, x):
        return [dy * -2 * x * y]


class Arch(nn.Operation):
    def forward(self, x):
        return np.sqrt(1 + x**2)

    def backward(self, dy, y, x):
        return [dy * x / y]


class Squash(nn.Operation):
    def forward(self, x):
        return x / np.sqrt(1 + x**2)

    def backward(self, dy, y, x):
        return [dy / np.sqrt(1 + x**2)]


print(nn.check_gradients(chain(Bell(), Squash(), Arch()), x, y))


# %%
def culprit():
    raise NotImplementedError


def mended_backward(dy, y, x):
    raise NotImplementedError


def check_mended():
    operations = {"Bell": Bell(), "Squash": Squash(), "Arch": Arch()}
    operations[culprit()].backward = mended_backward
    return gradient_check(*operations.values())


def gradient_check(*operations):
    for operation in operations:
        if not isinstance(operation.backward(x, operation.forward(x), x), list | tuple):
            raise TypeError("backward must return a list, as in return [dx]")
    result = nn.check_gradients(chain(*operations), x, y)
    print(result)
    return result.passed


check("3.1", check_mended, True)

# %% [markdown]
# **3.2 Fewer digits.** Networks are often trained in float32, which keeps only 7 digits. Use the
# formula above to choose the step for a central difference in float32, and return it. It passes
# if the mean error is under 0.00003. The best case is far worse than in float64, which is why
# `nn` never checks in float32.


# %%
def float32_step():
    raise NotImplementedError


def float32_error(step):
    w, h = np.linspace(-1, 1, 200, dtype=np.float32), np.float32(step)
    error = np.mean(abs((np.tanh(w + h) - np.tanh(w - h)) / (2 * h) - (1 - np.tanh(w) ** 2)))
    print(f"step {step:g}: error {error:.6f}")
    return error


check("3.2", lambda: float32_error(float32_step()) < 0.00003, True)

# %% [markdown]
# **3.3 Add an operation to `nn`.** Softplus is a ReLU with its corner rounded off:
#
# $$y = \ln(1 + e^x)$$
#
# Derive its slope, and write both rules. (NumPy's $\ln$ is `np.log`.) Nothing needs registering:
# once it passes, `Softplus()(node)` goes into any network, and trains like the built-in ones.


# %%
class Softplus(nn.Operation):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, dy, y, x):
        raise NotImplementedError


check(
    "3.3",
    lambda: (Softplus().forward(x), gradient_check(Softplus(), Softplus())),
    (np.logaddexp(0, x), True),
)
