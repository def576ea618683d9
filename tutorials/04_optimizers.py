# %% [markdown]
# # Lesson 4: Three ways downhill, and a loss that forgives an outlier
#
# **What you will do.** Fit one rutting curve by gradient descent, by Adam and by
# Levenberg-Marquardt, and see why each takes the path that it does. Write out the whole
# training loop of a network. Then spoil one reading, and compare the MSE with the Huber loss.
#
# **What you need.** Lessons 1 and 2, and about 30 minutes.

# %%
import draw
import numpy as np
from course import check, read

import nn

# %% [markdown]
# ## One problem
#
# In a wheel-tracking test, a loaded wheel rolls back and forth over an asphalt specimen. The rut
# often grows as a power of the number of passes $N$, here in thousands:
#
# $$\hat y = a N^b$$
#
# We simulate 20 readings with $a = 2$, $b = 0.4$ and a little scatter, and try to get $a$ and $b$
# back. This is not a network, but with only two weights we can draw the whole landscape.
#
# Gather the errors in a vector $e$, and the slope of every error with respect to every weight in
# a matrix $J$, the **Jacobian**. It has a row for each reading and a column for each weight:
#
# $$\frac{\partial e_i}{\partial a} = N_i^b \qquad
# \frac{\partial e_i}{\partial b} = a N_i^b \ln N_i$$
#
# Lesson 1's gradient, the mean of $2 e$ times the slope of $e$, is then $g = 2 J^T e / n$.

# %%
passes = np.arange(1.0, 21.0)
rut = 2 * passes**0.4 + np.random.default_rng(0).normal(0, 0.1, 20)  # synthetic


def errors(w):
    a, b = w
    return a * passes**b - rut


def jacobian(w):
    a, b = w
    return np.column_stack([passes**b, a * passes**b * np.log(passes)])


def loss(w):
    return np.mean(errors(w) ** 2)


start = np.array([0.5, 0.2])


def walk(optimizer, steps):
    w, path = start.copy(), [start]
    for _ in range(steps):
        optimizer.step(w, 2 * jacobian(w).T @ errors(w) / len(rut))  # changes w in place
        path.append(w.copy())
    return np.array(path)


# %% [markdown]
# ## Gradient descent has a speed limit
#
# Near its bottom, a valley's cross-section is a parabola, $L = k w^2 / 2$, like the energy in a
# spring of stiffness $k$. The gradient is $k w$, so a step with learning rate $\eta$ gives
#
# $$w \leftarrow w - \eta k w = (1 - \eta k) w$$
#
# This settles only if $1 - \eta k$ lies between -1 and 1, so $\eta$ must stay under $2 / k$. With
# two weights there are two stiffnesses, across the valley and along it. Like principal stresses,
# they are the eigenvalues of a matrix, here $2 J^T J / n$. The stiff direction caps the rate, and
# the soft one then crawls.

# %%
J = jacobian([2, 0.4])
soft, stiff = np.linalg.eigvalsh(2 * J.T @ J / len(rut))
print(f"stiffness along the valley {soft:.2f}, across it {stiff:.0f}; limit {2 / stiff:.4f}")
for rate in 0.001, 0.004, 0.006:
    end = walk(nn.GradientDescent(rate), 2000)[-1]
    print(f"rate {rate}: loss after 2000 steps {loss(end):.4f}")

# %% [markdown]
# The limit is 0.0059. Under it, at 0.004, the walk reaches the lowest loss, 0.0069. A rate of
# 0.001 has not arrived after 2,000 steps, and 0.006 never will: it bounces from wall to wall.
#
# ## Adam: momentum, and a step size for each weight
#
# Adam keeps two running averages for each weight: $m$ of its gradient, and $v$ of its square.
#
# $$m \leftarrow 0.9 m + 0.1 g \qquad v \leftarrow 0.999 v + 0.001 g^2$$
#
# In $m$, the bounces across the valley cancel, and the steady pull along it survives. The root of
# $v$ is the gradient's usual size. Dividing by it gives each weight a step of the order of
# $\eta$, be its slope steep or gentle.
#
# Both averages start at 0, so at first they are too small. If $g$ were constant, $t$ steps would
# give $m = (1 - 0.9^t) g$ and $v = (1 - 0.999^t) g^2$. Adam divides those factors out, and adds a
# tiny $\epsilon = 10^{-7}$ so that it never divides by 0:
#
# $$w \leftarrow w - \eta \cdot \frac{\sqrt{1 - 0.999^t}}{1 - 0.9^t} \cdot
# \frac{m}{\sqrt{v} + \epsilon}$$
#
# ## Levenberg-Marquardt: solve for the step
#
# The Jacobian says more than which way is down. It predicts every error after a small step
# $\delta$: they become $e + J \delta$. So ask for the step that makes those smallest, with a
# penalty $\mu$ on long steps, for which the prediction is poor:
#
# $$\text{minimise} \quad \Vert e + J \delta \Vert^2 + \mu \Vert \delta \Vert^2$$
#
# Its gradient with respect to $\delta$ is $2 J^T (e + J \delta) + 2 \mu \delta$. Setting that to
# 0 leaves a set of linear equations, with $I$ the identity matrix:
#
# $$(J^T J + \mu I) \delta = -J^T e$$
#
# With a small **damping** $\mu$, this leaps to the predicted bottom. With a large one it becomes
# $\delta = -J^T e / \mu$, a short step of gradient descent. If a step lowers the loss, take it and
# divide $\mu$ by 10. If not, stay put, multiply $\mu$ by 10, and solve again.

# %%
paths = {
    "gradient descent": walk(nn.GradientDescent(0.004), 2000),
    "Adam": walk(nn.Adam(0.1), 2000),
    "Levenberg-Marquardt": np.array(
        [  # any_units=False gives the plain damping, μ I, derived above
            nn.levenberg_marquardt(errors, jacobian, start, steps=k, any_units=False).weights
            for k in range(15)
        ]
    ),
}
best = paths["Levenberg-Marquardt"][-1]
print(f"best fit: a = {best[0]:.3f}, b = {best[1]:.3f}, loss = {loss(best):.4f}")

for name, path in paths.items():
    steps = np.argmax([loss(w) < 1.01 * loss(best) for w in path])  # the first that is True
    print(f"{name:20} is within 1% of the lowest loss after {steps} steps")
    paths[name] = path[: steps + 1]
draw.race(loss, paths)

# %% [markdown]
# Gradient descent needs 1773 steps, Adam 304, and Levenberg-Marquardt 6, not counting those that
# it refused.
#
# Why use anything else? Because each of its steps needs the whole Jacobian and solves one equation
# for every weight, and that work grows with the cube of their number. It suits the rut network of
# lesson 6, with 25 weights. The mix network of lesson 5 has thousands, and uses Adam.
#
# ## The training loop, in full
#
# Now fit a network to the same readings. With a large table, a gradient from every row is slow to
# compute. So shuffle the rows, and take a step on each **batch** of them: a rough gradient, but a
# cheap one. One pass through all the rows is an **epoch**. Every line below is from lesson 2, but
# for the optimizer's step.

# %%
x = passes / 10 - 1  # inputs of about -1 to 1 suit tanh; lesson 9 shows why


def new_network():
    return nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(1), 3)), 1))


by_hand = new_network()  # only to hold the weights
Wb, Vc = by_hand.layers().values()
W, b, V, c = Wb[:, :-1], Wb[:, -1:], Vc[:, :-1], Vc[:, -1:]  # views: they follow by_hand.weights
optimizer, random = nn.Adam(0.03), np.random.default_rng(0)

for _ in range(100):  # epochs
    for batch in np.split(random.permutation(20), 2):  # two batches, of 10 row numbers each
        X, Y = x[None, batch], rut[None, batch]  # (1, 10): a column for each reading

        H = np.tanh(W @ X + b)  # forwards
        Y_hat = V @ H + c

        dY_hat = 2 * (Y_hat - Y) / Y.size  # backwards
        dV, dc = dY_hat @ H.T, dY_hat.sum(axis=1, keepdims=True)
        dZ = V.T @ dY_hat * (1 - H**2)
        dW, db = dZ @ X.T, dZ.sum(axis=1, keepdims=True)

        g = np.concatenate([np.hstack([dW, db]), np.hstack([dV, dc])], axis=None)  # flat
        optimizer.step(by_hand.weights, g)  # downhill

by_nn = new_network()
nn.train(by_nn, x, rut, optimizer=nn.Adam(0.03), epochs=100, batch_size=10, seed=0)
print("by hand: ", by_hand.weights.round(3))
print("nn.train:", by_nn.weights.round(3))

# %% [markdown]
# The ten weights agree, so that is all there is to `nn.train`. Here is its own epoch, with the
# `Tape` of lesson 2 for the forward and backward lines. `share` is our `1 / Y.size`, and the
# `backward` of the MSE is our `2 * (Y_hat - Y)`.

# %%
read("nn.training.run_epoch")

# %% [markdown]
# ## One bad reading
#
# Suppose that a stone gets under the gauge, and one reading is 8 mm too deep. Each reading pulls
# on the fit with the slope of its penalty. Under the MSE that is $2 e$, a spring that never
# yields, so one large error outpulls many small ones.
#
# The **Huber loss** is an elastic-plastic spring. Its pull is $e$ up to a yield point $\delta$ (no
# relation to the step above), and stays at $\delta$ beyond it. Integrating the pull gives the
# penalty:
#
# $$\frac{e^2}{2} \quad \text{while } |e| \le \delta, \qquad \text{then} \quad
# \frac{\delta^2}{2} + \delta (|e| - \delta) = \delta \left( |e| - \frac{\delta}{2} \right)$$
#
# Set $\delta$ a little above the ordinary scatter. To be sure that any difference comes from the
# bad reading, fit the clean readings too.

# %%
spoiled = rut.copy()
spoiled[13] += 8

kinds, fits, miss = {"MSE": nn.mse, "Huber": nn.Huber(delta=0.3)}, {}, {}
for label, y in ("clean", rut), ("spoiled", spoiled):
    for name, kind in kinds.items():
        network = new_network()
        nn.train(network, x, y, loss=kind, optimizer=nn.Adam(0.03), epochs=400, batch_size=10)
        fits[name] = network.predict(x)[:, 0]
        miss[label, name] = abs(fits[name] - 2 * passes**0.4).max()
        print(f"{label:7} {name:5}: at worst {miss[label, name]:.2f} mm from the true curve")
draw.outlier(passes, spoiled, kinds, fits)

# %% [markdown]
# On clean readings both miss by 0.30 mm at worst. One bad reading drags the MSE fit 0.76 mm off
# the true curve, while the Huber fit stays within 0.24 mm. But look before you forgive: a sudden
# deep reading can also be a specimen that is failing.
#
# ## Exercises
#
# **4.1 Write Adam.** Take step number `t` from the formulas above. Return the new `w`, `m` and `v`.


# %%
def adam_step(w, g, m, v, t, rate):
    raise NotImplementedError


def walk_with_yours(steps):
    w, m, v = start.copy(), np.zeros(2), np.zeros(2)
    for t in range(1, steps + 1):
        w, m, v = adam_step(w, 2 * jacobian(w).T @ errors(w) / len(rut), m, v, t, rate=0.1)
    return w


check("4.1", lambda: walk_with_yours(5), paths["Adam"][5])

# %% [markdown]
# **4.2 Write Levenberg-Marquardt's step.** Return $\delta$. You will want `np.eye(k)`, the
# identity matrix of size `k`, and `np.linalg.solve(A, y)`, which solves $A \delta = y$.


# %%
def damped_step(J, e, mu):
    raise NotImplementedError


check(
    "4.2",
    lambda: damped_step(jacobian(start), errors(start), mu=4.0),
    # The same minimum by another method: the penalty as two more rows of a least-squares fit.
    np.linalg.lstsq(np.vstack([jacobian(start), 2 * np.eye(2)]), [*-errors(start), 0, 0])[0],
)

# %% [markdown]
# **4.3 Where do the pulls balance?** Four cores measure 5, 5, 5 and 25 mm. You must describe them
# with one number $c$, so the errors are $c - 5$ (three times) and $c - 25$. With a pencil, find
# the $c$ at which the pulls add up to 0 under the MSE, and under Huber with $\delta = 3$. Return
# both, the MSE's first.


# %%
def balance_points():
    raise NotImplementedError


cores, trials = np.array([[5], [5], [5], [25]]), np.linspace(0, 25, 251)
check(
    "4.3",
    balance_points,
    tuple(trials[k.penalty(trials - cores).sum(axis=0).argmin()] for k in (nn.mse, nn.Huber(3))),
)
