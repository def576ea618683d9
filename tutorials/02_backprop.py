# %% [markdown]
# # Lesson 2: Backprop through a layer, with every shape and number
#
# **What you will do.** Push four roads through a network of 13 weights, and pull the gradient
# back through it, in numbers small enough to follow with a pencil. You will derive the three
# matrix rules that train every network in this course, and one more for skip connections.
# Then you will find each of them in the source of `nn`.
#
# **What you need.** Lesson 1, how to multiply two matrices, and about 30 minutes.

# %%
import draw
import numpy as np
from course import check, read

import nn

# %% [markdown]
# ## A layer is a matrix
#
# Give each road two inputs, say traffic and temperature, and set three neurons side by side.
# Neuron $i$ has a weight $W_{ij}$ for each input $j$, and a bias $b_i$. For road $r$ it computes
#
# $$Z_{ir} = \sum_j W_{ij} X_{jr} + b_i \qquad \text{or, all at once,} \qquad Z = W X + b$$
#
# So **each column of $X$ is a road, and each row of $W$ is a neuron**. It is the pattern of
# $F = K u$ in structural analysis, with one column for each load case.
#
# Our network has such a layer, then an activation, then a layer of one neuron for the output:
#
# $$Z = W X + b \qquad H = \max(Z, 0) \qquad \hat Y = V H + c$$
#
# This activation is called **ReLU**. It keeps positive numbers and turns the rest to 0, like a
# cable that carries tension but goes slack in compression. The middle layer is called **hidden**,
# because no measurement tells us what it should hold.

# %%
draw.small_network()

# %% [markdown]
# ## Forwards
#
# The numbers are made up. We use 2 inputs, 3 neurons and 4 roads, so that you can tell from any
# shape what it counts. In NumPy, `@` multiplies matrices, and `*` multiplies element by element.

# %%
X = np.array([[1, 2, 0, 3], [2, 1, 1, 1]])  # (2 inputs, 4 roads)
Y = np.array([[5, 4, 0, 17]])  # (1 output, 4 roads): the measured depths
W = np.array([[1, 1], [2, -1], [-1, 2]])  # (3 neurons, 2 inputs)
b = np.array([[0], [-1], [-1]])  # (3 neurons, 1): NumPy adds this column to every road
V = np.array([[1, 2, -1]])  # (1 output, 3 neurons)
c = np.array([[2]])

Z = W @ X + b  # (3, 2) @ (2, 4) -> (3, 4)
H = np.maximum(Z, 0)  # (3, 4)
Y_hat = V @ H + c  # (1, 3) @ (3, 4) -> (1, 4)
E = Y_hat - Y  # (1, 4)
L = np.mean(E**2)
print("L =", L)
draw.matrices(
    ("W @ X + b = Z", W, X, b, Z),
    ("Z ReLU→ H", Z, H),
    ("V @ H + c = Y_hat", V, H, c, Y_hat),
    ("Y_hat − Y = E", Y_hat, Y, E),
)

# %% [markdown]
# Follow road 1, the first column. Neuron 2 computes $2 \times 1 - 1 \times 2 - 1 = -1$, which ReLU
# turns to 0. The output is $1 \times 3 + 2 \times 0 - 1 \times 2 + 2 = 3$. The road measured 5, so
# its error is -2. Over the four roads, $L = (4 + 25 + 4 + 9) / 4 = 10.5$.
#
# ## The three rules of a layer
#
# Write $dZ$ for the table of slopes $\partial L / \partial Z_{ir}$, and likewise for any other
# matrix. **A gradient always has the shape of the thing that it belongs to.**
#
# Suppose that we already know $dZ$, and look again at $Z_{ir} = \sum_j W_{ij} X_{jr} + b_i$. The
# chain rule says: find every $Z_{ir}$ that a number touches, multiply the two slopes, and add up.
#
# **A weight** $W_{ij}$ touches neuron $i$ on every road $r$, with slope $X_{jr}$:
#
# $$dW_{ij} = \sum_r dZ_{ir} X_{jr} \qquad \text{that is,} \qquad dW = dZ \cdot X^T$$
#
# **A bias** $b_i$ touches the same entries, with slope 1:
#
# $$db_i = \sum_r dZ_{ir} \qquad \text{that is, add up each row of } dZ$$
#
# **An input** $X_{jr}$ touches every neuron $i$ on road $r$ alone, with slope $W_{ij}$:
#
# $$dX_{jr} = \sum_i W_{ij} dZ_{ir} \qquad \text{that is,} \qquad dX = W^T \cdot dZ$$
#
# The $T$ is the transpose, `.T` in NumPy, which swaps rows and columns. The first two rules tell
# a layer how to change. The third passes the message on, because this layer's input was the
# output of the one before.
#
# ## Backwards
#
# Start at the loss. As in lesson 1, each prediction has the slope $2 e / n$, and $n$ is 4. Then
# apply the three rules to the output layer, whose input was $H$.

# %%
dY_hat = 2 * E / 4  # (1, 4)
dV = dY_hat @ H.T  # (1, 4) @ (4, 3) -> (1, 3), the shape of V
dc = dY_hat.sum(axis=1, keepdims=True)  # (1, 1), the shape of c
dH = V.T @ dY_hat  # (3, 1) @ (1, 4) -> (3, 4), the shape of H
draw.matrices(
    ("dY_hat @ H.T = dV", dY_hat, H.T, dV),
    ("dY_hat sum→ dc", dY_hat, dc),
    ("V.T @ dY_hat = dH", V.T, dY_hat, dH),
)

# %% [markdown]
# Check the first entry of $dV$ with your pencil:
# $-1 \times 3 + 2.5 \times 3 + 1 \times 1 - 1.5 \times 4 = -0.5$.
#
# Next comes ReLU. Its slope is 1 where $Z$ was positive and 0 elsewhere, so it is a gate: a neuron
# that was slack for a road takes no blame for that road's error. After the gate, the same three
# rules serve for the first layer.

# %%
dZ = dH * (Z > 0)  # (3, 4)
dW = dZ @ X.T  # (3, 4) @ (4, 2) -> (3, 2), the shape of W
db = dZ.sum(axis=1, keepdims=True)  # (3, 1), the shape of b
dX = W.T @ dZ  # (2, 3) @ (3, 4) -> (2, 4), the shape of X
draw.matrices(
    ("dH * gate = dZ", dH, 1 * (Z > 0), dZ),
    ("dZ @ X.T = dW", dZ, X.T, dW),
    ("dZ sum→ db", dZ, db),
    ("W.T @ dZ = dX", W.T, dZ, dX),
)

# %% [markdown]
# That is all of backpropagation. One pass forwards and one backwards gave the slopes of all 13
# weights and biases. Nudging them one by one would have taken 13 more passes, and a million for a
# million weights.
#
# ## The same in `nn`
#
# Two habits of `nn` to know. You hand it tables with **one row for each road**, as in a
# spreadsheet, and it transposes them inside. And it keeps each bias as a last column of its weight
# matrix, so a layer is one block `[W b]`.

# %%
network = nn.Network(nn.dense(nn.relu(nn.dense(nn.inputs(2), 3)), 1))
first, second = network.layers().values()
first[:] = np.hstack([W, b])
second[:] = np.hstack([V, c])
print(network)

# %% [markdown]
# Each step is a numbered **node**, and `ReLU(1)` reads node 1. Only the dense nodes hold weights.
#
# `nn.trace` makes one pass, and writes out every node's value and gradient. You have seen each of
# these numbers above:
#
# | Node | value | gradient | W, b | dW, db |
# |---|---|---|---|---|
# | 0 | $X$ | $dX$ | | |
# | 1 | $Z$ | $dZ$ | $W$, $b$ | $dW$, $db$ |
# | 2 | $H$ | $dH$ | | |
# | 3 | $\hat Y$ | $d \hat Y$ | $V$, $c$ | $dV$, $dc$ |

# %%
print(nn.trace(network, X.T, Y.T))

# %% [markdown]
# ## A value that is used twice
#
# A **skip connection** lets a value bypass a layer and rejoin further on:
#
# $$S = A + f(A)$$
#
# Now $A$ reaches the loss by two routes. Nudge it, and the loss feels both effects, so the two
# slopes **add**. It is superposition:
#
# $$dA = \underbrace{dS}_{\text{by the skip}} + \underbrace{dS \cdot f'(A)}_{\text{through } f}$$
#
# Even where $f'$ is 0, the gradient still gets through by the skip. Lesson 5 depends on that.
#
# Try it with $f$ = ReLU, targets of 0, and two roads. At $A = 3$ we get $S = 6$ and
# $dS = 2 \times 6 / 2 = 6$. Both routes are open, so $dA = 12$. At $A = -3$ we get $S = -3$ and
# $dS = -3$. Only the skip is open, so $dA = -3$.

# %%
a = nn.inputs(1)
skip = nn.Network(a + nn.relu(a))
print(nn.trace(skip, [3, -3], [0, 0]))

# %% [markdown]
# ## Reading the source
#
# You can now read the heart of `nn`. First, the two operations of our network. Each calls its own
# input `x` and its output `y`, so for node 1, `dy` is our $dZ$. `product(a, b)` is `a @ b`, and
# `.mT` is the transpose. Find the three rules, and the gate.

# %%
read("nn.operations.Dense", "nn.operations.ReLU")

# %% [markdown]
# A `Tape` runs the operations, and has one `step` for each node after the inputs. `forward` fills
# in the trace's values from top to bottom. (Pass over its two `if`s, which check the batch's size
# and serve several networks at once.) `backward` fills in the gradients, `d`, from bottom to top.
# Its last assignment is the rule for a value that is used twice.

# %%
read("nn.Tape.forward", "nn.Tape.backward")

# %% [markdown]
# Follow that loop through the skip's trace. It starts with `d = {2: [6, -3]}`. Node 2, the sum,
# hands that to both of the nodes that it read, 0 and 1. Node 1, the ReLU, turns it into `[6, 0]`
# for node 0. But node 0 is in `d` already, so the two add up to `[12, -3]`.

# %% [markdown]
# ## Exercises
#
# **2.1 With a pencil.** A layer has the weights and the one road below, and $dZ$ has arrived from
# the layer after it. Return $dW$ and $dX$ as lists of rows, as in
# `return [[1, 2], [3, 4]], [[5], [6]]`.
#
# $$W = \begin{bmatrix} 1 & 2 \cr 0 & -1 \end{bmatrix} \qquad
# X = \begin{bmatrix} 3 \cr 1 \end{bmatrix} \qquad dZ = \begin{bmatrix} 2 \cr -1 \end{bmatrix}$$


# %%
def pencil_gradients():
    raise NotImplementedError


check("2.1", pencil_gradients, (np.outer([2, -1], [3, 1]), np.dot([[2, -1]], [[1, 2], [0, -1]]).T))

# %% [markdown]
# **2.2 A tanh layer.** For $H = \tanh(W X + b)$, you are given $dH$. Return $dW$, $db$ and $dX$,
# each in the shape of its owner.


# %%
def tanh_layer_backward(W, b, X, dH):
    raise NotImplementedError


layer = nn.Network(nn.tanh(nn.dense(nn.inputs(2), 3)), np.hstack([W, b]).ravel())
# nn is the judge. With targets of 0, the 12 outputs have the slopes dH = 2 H / 12.
slopes, to_inputs = nn.gradients(layer, X.T, np.zeros((4, 3)))
check(
    "2.2",
    lambda: tanh_layer_backward(W, b, X, 2 * layer.predict(X.T).T / 12),
    (slopes.reshape(3, 3)[:, :2], slopes.reshape(3, 3)[:, 2:], to_inputs.T),
)

# %% [markdown]
# **2.3 A skip around a layer.** For $S = X + \max(U X, 0)$, where $U$ is a square matrix of
# weights, you are given $dS$. Return $dX$.


# %%
def skip_backward(U, X, dS):
    raise NotImplementedError


U, start = np.array([[1, -3], [2, 1]]), nn.inputs(2)
block = nn.Network(start + nn.relu(nn.dense(start, 2)), [1, -3, 0, 2, 1, 0])
check(
    "2.3",
    lambda: skip_backward(U, X, 2 * block.predict(X.T).T / 8),
    nn.gradients(block, X.T, np.zeros((4, 2)))[1].T,
)
