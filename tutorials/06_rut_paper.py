# %% [markdown]
# # Lesson 6: The rut paper, from weights to equation to audit
#
# **What you will do.** Take the weights that Khalifah, Souliman and Bajusair published in
# *Development of Prediction Model for Rutting Depth Using Artificial Neural Network*, run them by
# hand, and fold them into the paper's equation. Then question that equation as a checking engineer
# would, and find what is wrong.
#
# **What you need.** Lessons 1 and 2, and about 20 minutes. You do not need the paper.

# %%
import draw
import numpy as np
from course import check, show

import nn
import pavement
from pavement.plots.rut import sensitivity_figure

# %% [markdown]
# ## What the paper gives
#
# The paper fits 70 surveys of 5 road sections in Texas, from the Long-Term Pavement Performance
# program (LTPP). Its network is lesson 2's, with four inputs and four $\tanh$ neurons. The inputs
# are the asphalt's thickness (in), traffic (ESALs), temperature (°C) and the resilient modulus
# (ksi), which is the stiffness of the soil below.
#
# We read its traffic as ESALs a year and its depths as mm. It labels them inches, but LTPP reports
# mm, and its deepest rut would be 21 inches deep.

# %%
W = np.array(
    [
        [4.87638, -0.2371, 2.2001, 1.46476],  # a row for each neuron, a column for each input
        [1.21735, -0.6118, -2.221, 2.59833],
        [-0.8694, -0.4099, 1.4865, -1.4562],
        [2.52844, 0.13403, -0.2813, 1.84905],
    ]
)
b = np.array([-3.0090, -0.4077, -1.9926, 4.07327])
v = np.array([0.7805, 0.2082, 1.0594, 2.3152])  # the output layer's weights, and its bias
c = -1.3850

names = ["thickness_in", "esal_annual", "temperature_c", "modulus_ksi"]
low = np.array([2.99, 3011, 16.20, 13.35])  # from its Table 3; depths run from 1 to 21
high = np.array([10.90, 557000, 25.5, 17.77])
average = np.array([6.59, 218056.5, 22.08, 14.93])

# %% [markdown]
# ## One road, by hand
#
# Put 218,056 ESALs into a $\tanh$, and it is stuck at its limit, with no slope to learn from. So
# each input $x$ is first **scaled** to run from -1 to 1. The output $o$ is on such a scale too, and
# is turned back into a depth $D$ between 1 and 21:
#
# $$s = 2 \frac{x - x_{\min}}{x_{\max} - x_{\min}} - 1 \qquad h = \tanh(W s + b) \qquad
# o = v \cdot h + c \qquad D = 10 (o + 1) + 1$$
#
# **Weights mean nothing without their scaling.** Here is the average road, beside the library's
# copy of the same model.

# %%
s = 2 * (average - low) / (high - low) - 1
h = np.tanh(W @ s + b)
o = v @ h + c
depth = 10 * (o + 1) + 1
print(f"s = {s.round(4)}\nh = {h.round(4)}\no = {o:.4f}\nD = {depth:.4f} mm")

paper = pavement.load("paper")
library = paper.predict(
    thickness_in=6.59, esal_annual=218056.5, temperature_c=22.08, modulus_ksi=14.93
)
print(f"the library: {library:.4f} mm")

# %% [markdown]
# ## From matrices to an equation
#
# Scaling is a straight line, and so is the first layer, so the two fold into one. Write the
# scaling of input $j$ as $s_j = g_j (x_j - m_j)$, where $m_j$ is the middle of its range and
# $g_j = 2 / (x_{\max} - x_{\min})$. Then neuron $i$ has the sum
#
# $$\sum_j W_{ij} g_j (x_j - m_j) + b_i = \sum_j A_{ij} x_j + a_i$$
#
# with $A_{ij} = W_{ij} g_j$ and $a_i = b_i - \sum_j A_{ij} m_j$. These work on raw inputs. The
# output folds likewise, which leaves one line:
#
# $$D = \sum_i 10 v_i \tanh \left( \sum_j A_{ij} x_j + a_i \right) + 10 (c + 1) + 1$$

# %%
A = W * 2 / (high - low)
a = b - A @ (low + high) / 2
for i in range(4):
    print(f"{10 * v[i]:6.3f} tanh(", *(f"{number:11.4g}" for number in [*A[i], a[i]]), ")")

printed = np.array(  # the same coefficients, from the paper's equation
    [
        [7.805, 1.234, -8.56e-7, 0.473, 0.662, -31.52],
        [2.08, 0.308, -2.209e-6, -0.477, 1.17, -10.26],
        [10.5, -0.22, -1.47e-6, 0.319, -0.658, 3.53],
        [23.15, 0.64, 4.83e-7, -0.06, 0.836, -12.26],
    ]
)
gap = abs(np.column_stack([10 * v, A, a]) / printed - 1).max()
print(f"largest difference from the paper's coefficients: {gap:.1%}")

# %% [markdown]
# Each is within 1% of the paper's, so we have recovered its equation. A network is no black box:
# this one fits in a spreadsheet cell. The library does the same folding for any model.

# %%
print(pavement.equation(paper).split("\n\n")[0])  # the formula, without its notes

# %% [markdown]
# ## Sensitivity
#
# Does the equation behave like a road? The paper's test is to move one input across its range,
# with the others held at their averages.

# %%
show(sensitivity_figure(paper), "The paper's depth against each input; it falls as traffic rises")
table = pavement.rut.sensitivity(paper)
ends = table.groupby("input", sort=False)["predicted_rut_mm"].agg(lowest="first", highest="last")
print("depth in mm, at each end of an input's range", ends.round(2), sep="\n")

# %% [markdown]
# The paper's text says that rutting rises with temperature and traffic, and falls with thickness
# and modulus. From end to end, temperature and modulus agree. But more traffic takes the depth
# *down*, from 4.31 to 0.79 mm. Thickness helps between about 4 and 7 in, but the thickest asphalt
# ruts most, at 16.93 mm.
#
# The chain rule shows where the trouble with traffic comes from. The slope along input $j$ is
#
# $$\frac{\partial D}{\partial x_j} = \sum_i 10 v_i (1 - h_i^2) A_{ij}$$
#
# Every $v_i$ is positive, and so is $1 - h_i^2$. The signs of $A_{ij}$ decide, and in the traffic
# column three of the four are negative.
#
# ## The whole range
#
# Moving one input at a time explores only four lines through a four-dimensional box. Here is a
# slice of it, on the softest soil.


# %%
def equation(x):
    """The depth for one road, or for an array with a road in each row."""
    return np.tanh(x @ A.T + a) @ (10 * v) + 10 * (c + 1) + 1


draw.depth_map(equation, low, high, esals=average[1])

# %% [markdown]
# ## What the audit finds
#
# `pavement.audit` does such checking for you. For each physical rule, it either proves it from the
# weights, or gives a road that breaks it, which you can try, or says that it could not decide.

# %%
report = pavement.audit("paper")
for name, result, detail in report.checks.itertuples(index=False):
    print(f"{name}: {result}\n    {detail}")

# %% [markdown]
# The arithmetic is sound, and the physics is not. The equation is negative over 5.4% of its own
# range, down to -22.7 mm, and it falls with traffic over 98.1%.
#
# ## Can five sections do this?
#
# If the busiest section happens to rut least, for a reason that is not among the inputs, then
# "traffic heals ruts" fits the data well. We do not have the paper's data, but we can test the
# idea on *synthetic* roads, where traffic always deepens a rut. Fit the same network to 5 sites and
# to 100, twenty times each. (An `nn.Model` is a network together with its scalers.)


# %%
def learns_that_traffic_heals(sites, seed):
    roads = pavement.rut.simulate(sites, seed)
    x = roads[["thickness_in", "esal_annual", "temperature_c", "age_yr"]].to_numpy()
    y = roads[["rut_mm"]].to_numpy()
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(4), 4)), 1))
    model = nn.Model(network, [nn.MinMax.fit(x, (-1, 1))], [nn.MinMax.fit(y, (-1, 1))])
    nn.train_least_squares(network, model.scale_inputs(x), model.scale_outputs(y), steps=20)
    quiet, busy = x.mean(axis=0), x.mean(axis=0)
    quiet[1], busy[1] = x[:, 1].min(), x[:, 1].max()
    return model.predict([busy]).item() < model.predict([quiet]).item()


heals = {}
for sites in 5, 100:
    heals[sites] = sum(learns_that_traffic_heals(sites, seed) for seed in range(20))
    print(f"{sites:3} sites: the rut falls with traffic in {heals[sites]} of 20 fits")

# %% [markdown]
# With 5 sites, 3 of 20 networks get the direction wrong, and with 100 sites, 0 of 20. So few sites
# *can* cause this fault, though we cannot show that they caused the paper's. Its score, an $R^2$ of
# 0.87, could not have revealed it, and lesson 7 shows why.
#
# For the full report as a page, run `pavement audit paper -o report.html` in a terminal.
#
# ## Exercises
#
# **6.1 A slope.** Return the slope of the depth with respect to traffic at the road `x`, in mm for
# each 100,000 ESALs a year. Traffic is column 1 of `A`, which is `A[:, 1]`.


# %%
def traffic_slope(x, A, a, v):
    raise NotImplementedError


check(
    "6.1",
    lambda: traffic_slope(average, A, a, v),
    (equation(average + [0, 1, 0, 0]) - equation(average - [0, 1, 0, 0])) / 2 * 100_000,
)

# %% [markdown]
# **6.2 Be the auditor.** Find a road of your own, inside the ranges, with at least 5 in of asphalt
# and a negative predicted depth. Return its four inputs as a list, in the order of `names`.


# %%
def impossible_road():
    raise NotImplementedError


def is_counterexample(road):
    road = np.array(road)
    inside = np.all((low <= road) & (road <= high))
    print(f"depth {equation(road):.1f} mm, {'inside' if inside else 'outside'} the ranges")
    return inside and road[0] >= 5 and equation(road) < 0


check("6.2", lambda: is_counterexample(impossible_road()), True)

# %% [markdown]
# **6.3 Go metric.** Fold in one more straight line. Return a copy of `A` that takes the thickness
# in mm and the modulus in MPa. (1 in is 25.4 mm, and 1 ksi is 6.895 MPa.)


# %%
def metric(A):
    raise NotImplementedError


check(
    "6.3",
    lambda: metric(A.copy()) @ [167.386, 218056.5, 22.08, 102.942],  # the average road
    A @ average,
)
