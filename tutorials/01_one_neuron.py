# %% [markdown]
# # Lesson 1: One neuron, a loss, and a gradient by hand
#
# **What you will do.** Teach the smallest possible network to predict rut depth from traffic.
# You will work out its gradient on paper, and then let Python repeat your arithmetic until the
# fit is as good as it can be. Every later lesson is this one again, with more weights.
#
# **What you need.** The chain rule, a pencil, and about 20 minutes. In a notebook, Shift+Enter
# runs a cell and moves on. Run the cells in order, as each uses what came before. `draw` makes
# the figures and `check` marks the exercises; you need not read either.

# %%
import draw
import numpy as np
from course import check

import nn

# %% [markdown]
# ## Four roads
#
# Trucks press grooves, called ruts, into asphalt. Traffic is counted in ESALs (equivalent
# single-axle loads: passes of a standard 80 kN axle). These four roads are made up, so that the
# arithmetic stays easy.

# %%
x = np.array([1.0, 2.0, 3.0, 4.0])  # traffic so far, in millions of ESALs
y = np.array([3.0, 5.0, 6.0, 6.0])  # measured rut depth, in mm

# %% [markdown]
# ## A neuron
#
# A neuron multiplies its input by a **weight** $w$ and adds a **bias** $b$:
#
# $$\hat y = w x + b$$
#
# The hat marks a prediction. So far this is just a straight line. *Learning* means choosing $w$
# and $b$, and we start with a guess: both are 1.
#
# NumPy does arithmetic on every element of an array, so `w * x + b` predicts all four roads.

# %%
w, b = 1.0, 1.0
predicted = w * x + b
e = predicted - y
print("predicted:", predicted)
print("error:    ", e)
draw.ruts(x, y, {"w = 1, b = 1": lambda x: w * x + b})

# %% [markdown]
# ## A loss
#
# To improve the guess we need one number that says how bad it is. That number is the **loss**.
# The usual choice is the mean squared error (MSE) of the $n$ roads:
#
# $$L = \frac{1}{n} \sum_i e_i^2 \qquad \text{where} \qquad e_i = \hat y_i - y_i$$
#
# Squaring stops errors of opposite sign from cancelling. Here $L = (1 + 4 + 4 + 1) / 4 = 2.5$.


# %%
def loss(w, b):
    return np.mean((w * x + b - y) ** 2)


print(loss(1, 1))

# %% [markdown]
# ## The gradient, by hand
#
# Should $w$ go up or down? Ask for the slope $\partial L / \partial w$: the change in $L$ for
# each unit of change in $w$, with $b$ held still.
#
# The weight reaches the loss along a chain. It moves the prediction, which moves the error, which
# moves the squared error. The chain rule multiplies the slopes of the links:
#
# $$\frac{\partial e_i^2}{\partial w} = \frac{\partial e_i^2}{\partial e_i} \cdot
# \frac{\partial e_i}{\partial \hat y_i} \cdot \frac{\partial \hat y_i}{\partial w} =
# 2 e_i \cdot 1 \cdot x_i$$
#
# For the bias only the last link differs: it is 1 in place of $x_i$. Take the mean over the roads:
#
# $$\frac{\partial L}{\partial w} = \frac{1}{n} \sum_i 2 e_i x_i \qquad
# \frac{\partial L}{\partial b} = \frac{1}{n} \sum_i 2 e_i$$
#
# | Road | $x$ | $e$ | $2 e x$ | $2 e$ |
# |---|---|---|---|---|
# | 1 | 1 | -1 | -2 | -2 |
# | 2 | 2 | -2 | -8 | -4 |
# | 3 | 3 | -2 | -12 | -4 |
# | 4 | 4 | -1 | -8 | -2 |
# | **mean** | | | **-7.5** | **-3** |
#
# The list of slopes, one for each weight and bias, is the **gradient**. Both are negative, so
# raising either $w$ or $b$ lowers the loss. The picture agrees: the line is too low.
#
# You can always test a slope without calculus. Nudge $w$ a little and see how far $L$ moves.


# %%
def gradient(w, b):
    e = w * x + b - y
    return np.mean(2 * e * x), np.mean(2 * e)


dw, db = gradient(1, 1)  # dw is short for "the slope of the loss with respect to w"
print(f"by the chain rule: dw = {dw}, db = {db}")
print(f"by a nudge:        dw = {(loss(1.0001, 1) - loss(1, 1)) / 0.0001:.4f}")

# %% [markdown]
# ## Walking downhill
#
# Think of the loss as ground level on a site plan whose coordinates are $w$ and $b$. The gradient
# points straight uphill, so step the other way:
#
# $$w \leftarrow w - \eta \frac{\partial L}{\partial w} \qquad
# b \leftarrow b - \eta \frac{\partial L}{\partial b}$$
#
# The **learning rate** $\eta$ (eta) sets the length of the step. With $\eta = 0.05$, the first
# step takes $w$ to $1 + 0.05 \times 7.5 = 1.375$ and $b$ to $1 + 0.05 \times 3 = 1.15$.
# Repeating this is **gradient descent**.


# %%
def descend(gradient, w, b, rate, steps):
    path = [(w, b)]
    for _ in range(steps):
        dw, db = gradient(w, b)
        w, b = w - rate * dw, b - rate * db
        path.append((w, b))
    return np.array(path)


path = descend(gradient, 1.0, 1.0, rate=0.05, steps=500)
for step in 0, 1, 2, 10, 100, 500:
    w, b = path[step]
    print(f"step {step:3}:  w = {w:.3f}  b = {b:.3f}  loss = {loss(w, b):.3f}")
draw.descent(loss, path)

# %% [markdown]
# The walk ends at $w = 1$ and $b = 2.5$, where the loss is 0.25. That is the least-squares line,
# which a spreadsheet would also give you. But the spreadsheet's formula works only for lines, and
# walking downhill works for anything that has a slope.
#
# ## A bend
#
# Ruts grow fast at first and then slowly, which no straight line can follow. So a neuron passes
# its sum through a curve, the **activation**. We use $\tanh$, an S-shape that levels off at -1
# and 1, and stretch it to millimetres by a factor $v$:
#
# $$z = w x + b \qquad h = \tanh z \qquad \hat y = v h$$
#
# The chain is longer, but the method is the same. The slope of $\tanh z$ is $1 - \tanh^2 z$,
# which is $1 - h^2$. Going backwards from the loss, one link at a time:
#
# $$\frac{\partial L}{\partial w} = \frac{1}{n} \sum_i
# \underbrace{2 e_i}_{\text{square}} \cdot \underbrace{v}_{\text{stretch}} \cdot
# \underbrace{(1 - h_i^2)}_{\text{tanh}} \cdot \underbrace{x_i}_{\text{weight}}$$
#
# The first three links are the same for $b$, so compute them once. Working backwards and reusing
# what you already have is the whole idea of **backpropagation**.

# %%
v = 6.2  # held still for now


def bent_gradient(w, b):
    h = np.tanh(w * x + b)  # forwards, to the error
    e = v * h - y
    dz = 2 * e * v * (1 - h**2)  # backwards: the three shared links
    return np.mean(dz * x), np.mean(dz)


w, b = descend(bent_gradient, 0.3, 0.0, rate=0.02, steps=500)[-1]
bent_loss = np.mean((v * np.tanh(w * x + b) - y) ** 2)
print(f"w = {w:.3f}  b = {b:.3f}  loss = {bent_loss:.3f}")
draw.ruts(x, y, {"best line": lambda x: x + 2.5, "tanh neuron": lambda x: v * np.tanh(w * x + b)})

# %% [markdown]
# The loss falls from 0.25 to 0.009. One neuron gives one bend; a network adds up several.
#
# ## The same in `nn`
#
# In `nn` you describe the chain, and it does the calculus. `dense` is its name for "weights times
# inputs, plus a bias". Our stretch is a second `dense`, with weight $v$ and bias 0.

# %%
hidden = nn.tanh(nn.dense(nn.inputs(1), 1))  # one input, one neuron
network = nn.Network(nn.dense(hidden, 1), weights=[0.3, 0.0, v, 0.0])  # w, b, v and a bias
slopes, _ = nn.gradients(network, x, y)
print("nn:     ", slopes[:2])
print("by hand:", np.array(bent_gradient(0.3, 0.0)))

# %% [markdown]
# ## Exercises
#
# Replace the line `raise NotImplementedError` with your answer, and run the cell. The `check`
# below it tells you how you did. It gives a hint if you are wrong. Leave that part as it is.
#
# **1.1 With a pencil.** Start the *straight line* at $w = 2$, $b = 1$. Fill in the table of
# $e$, $2 e x$ and $2 e$ for the four roads, and take one step with $\eta = 0.1$. Return the new
# $w$ and $b$, as in `return 1.5, 0.3`.


# %%
def after_one_step():
    raise NotImplementedError


check("1.1", after_one_step, tuple(descend(gradient, 2.0, 1.0, rate=0.1, steps=1)[-1]))

# %% [markdown]
# **1.2 Learn the stretch too.** Derive $\partial L / \partial v$ for $\hat y = v \tanh(w x + b)$,
# and return it as one number.


# %%
def stretch_slope(x, y, w, b, v):
    raise NotImplementedError


check(
    "1.2",
    lambda: stretch_slope(x, y, 0.3, 0.1, 5.0),
    nn.gradients(nn.Network(nn.dense(hidden, 1), [0.3, 0.1, 5.0, 0.0]), x, y)[0][2],
)

# %% [markdown]
# **1.3 Hurry.** After 100 steps at a rate of 0.05, the line's loss was still 0.265. Return a
# rate that gets it below 0.251 in 100 steps. Try one that is far too large as well, and watch.


# %%
def faster_rate():
    raise NotImplementedError


def loss_after_100_steps(rate):
    final = loss(*descend(gradient, 1.0, 1.0, float(rate), steps=100)[-1])
    print(f"rate {rate}: loss {final:.4g}")
    return final


check("1.3", lambda: loss_after_100_steps(faster_rate()) < 0.251, True)
