# %% [markdown]
# # Lesson 7: Honest scores, physics, and a forecast
#
# **What you will do.** Give a network an excellent score, and then show that the score is empty.
# Build physics into a second network, and use it to say when a road will need repair.
#
# **What you need.** Lessons 4 and 6, and about 20 minutes.
#
# **The data is synthetic**: a simulated road network, seeded so that you get the same roads.

# %%
import numpy as np
import pandas as pd
from course import check, show

import nn
import pavement
from pavement import rut
from pavement.fitting.baselines import linear_fit
from pavement.fitting.folds import folds
from pavement.fitting.scores import r_squared
from pavement.plots import panels
from pavement.plots.rut import forecast_figure

# %% [markdown]
# ## A road network
#
# There are 40 sites, each surveyed 8 times. As on real roads, each site also has a quality of its
# own (its drainage, the day it was compacted) that is in no column. The table is a pandas
# DataFrame: `roads["rut_mm"]` picks a column by its name.

# %%
roads = rut.simulate(sites=40, seed=0)
names = ["thickness_in", "temperature_c", "age_yr", "esal_total"]
x, y, site = roads[names].to_numpy(), roads["rut_mm"].to_numpy(), roads["site"].to_numpy()
print(roads[["site", *names, "rut_mm"]].head(10).to_string(index=False))

# %% [markdown]
# ## Two ways to hold data back
#
# The usual score is $R^2$. It compares the model's squared errors with those of always answering
# with the mean, $\bar y$. So 1 is perfect, 0 is no better than the mean, and below 0 is worse:
#
# $$R^2 = 1 - \frac{\sum (\hat y - y)^2}{\sum (\bar y - y)^2}$$
#
# A score counts only on data that the model was not fitted to. In **cross-validation** you deal
# the data into five folds, and predict each fold with a model fitted to the other four. But what
# do you deal out: single rows, as the rut paper did for its test, or whole sites?

# %%
splits = {
    "random rows": folds(np.arange(len(y)), 5, seed=0),
    "unseen sites": folds(site, 5, seed=0),
}

figure, axes = panels(2, size=(4.2, 2.7))
for ax, (name, fold) in zip(axes, splits.items(), strict=True):
    shown, held = np.arange(len(y)) < 80, fold == fold[0]  # ten sites, and one of the folds
    for label, rows in ("fitted", shown & ~held), ("held back", shown & held):
        ax.plot(roads["age_yr"][rows], np.flatnonzero(rows) // 8 + 1, "o", label=label)
    ax.set(title=name, xlabel="Age at the survey (years)", ylabel="Site", yticks=range(1, 11))
figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
show(figure, "A random split holds back a few surveys of a site; a split by site holds back all")

# %% [markdown]
# Try both, on a network of 10 $\tanh$ neurons, and on plain linear regression as a **baseline**.
# An `nn.Model` is a network together with its scalers. They too are fitted without the held-back
# rows. `decay` is a small penalty on large weights, which keeps the curves smooth.


# %%
def fit_network(x, y):
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(4), 10)), 1))
    model = nn.Model(network, [nn.MinMax.fit(x, (-1, 1))], [nn.MinMax.fit(y[:, None], (-1, 1))])
    z, target = model.scale_inputs(x), model.scale_outputs(y)
    nn.train_least_squares(network, z, target, steps=60, decay=0.003)  # Levenberg-Marquardt
    return lambda new: model.predict(new)[:, 0]  # a function that predicts


def fit_line(x, y):
    c = linear_fit(x, y)
    return lambda new: c[0] + new @ c[1:]


def cross_validate(fit, fold):
    predicted = np.empty(len(y))
    for k in range(5):
        predict = fit(x[fold != k], y[fold != k])
        predicted[fold == k] = predict(x[fold == k])
    return predicted


figure, axes = panels(2, size=(4, 3.6))
network_r2, line_r2 = {}, {}
for ax, (name, fold) in zip(axes, splits.items(), strict=True):
    predicted = cross_validate(fit_network, fold)
    network_r2[name] = r_squared(y, predicted)
    line_r2[name] = r_squared(y, cross_validate(fit_line, fold))
    print(f"{name:12}  network R2 {network_r2[name]:5.2f}   linear R2 {line_r2[name]:5.2f}")
    ax.plot(y, predicted, ".")
    ax.axline((0, 0), slope=1, color="grey")
    ax.set(title=f"{name} (synthetic)", xlabel="Measured (mm)", ylabel="Predicted (mm)")
    ax.set(xlim=(-2, 22), ylim=(-2, 22))
show(figure, "The network's predictions hug the diagonal on random rows, and scatter on new sites")

# %% [markdown]
# On random rows the network scores over 0.8 and easily beats the line. On unseen sites it scores
# under 0.4 and loses to it. The same recipe, the same data.
#
# Thickness and temperature together act as a site's fingerprint. With random rows, the network has
# met the held-back survey's own site in training, so it recognises the fingerprint and recalls the
# hidden quality. That is called **leakage**. A new road offers nothing to recall. **Hold back the
# thing that will be new when the model is used.**
#
# ## A model that obeys physics
#
# With few sites, tell the network what you know: a rut is never negative, and never gets shallower
# with age or traffic. The library's default model has four neurons and this form, where $s$ holds
# the inputs, scaled so that they keep their order, and $k$ is the mean depth:
#
# $$D = k \exp \left( \sum_i v_i h_i + c \right) \qquad h = \tanh(W s + b)$$
#
# An exponential is positive, so $D$ is. By the chain rule, its slope along input $j$ is
#
# $$\frac{\partial D}{\partial s_j} = D \sum_i v_i (1 - h_i^2) W_{ij}$$
#
# Training keeps every $v_i \ge 0$, and $W_{ij} \ge 0$ for age and traffic. No factor is then
# negative, so neither is the slope, for any road at all. That is a proof, and needs no test data.

# %%
model = rut.train(roads)
free = fit_network(x, y)

figure, axes = panels(2, size=(4.2, 3.3))
esals, impossible = np.linspace(0, 8e6, 50), {"free": 0, "with physics": 0}
for inches in 4, 7, 10:
    for degrees in 8, 15, 22:
        sweep = [[inches, degrees, 10, total] for total in esals]  # all 10 years old
        curves = {"free": free(sweep), "with physics": model.net.predict(sweep)[:, 0]}
        for ax, (name, curve) in zip(axes, curves.items(), strict=True):
            wrong = np.diff(curve).min() < 0 or curve.min() < 0
            impossible[name] += int(wrong)
            ax.plot(esals / 1e6, curve, color="#D55E00" if wrong else "#0072B2")
            ax.set(title=f"{name} (synthetic)", xlabel="Million ESALs", ylabel="Rut depth (mm)")
            ax.set(ylim=(-2, 22), yticks=range(0, 21, 5))
print("of 9 roads, those whose rut is negative or falls with traffic:", impossible)
show(figure, "Nine roads under more and more traffic; impossible curves are orange")

# %% [markdown]
# The free network has lesson 6's faults: an orange curve is one that falls as traffic rises, or
# goes below 0.
#
# `rut.train` scores itself on unseen sites, beside baselines, and tells you the outcome.

# %%
scores = pd.DataFrame(model.record.scores).set_index(["part", "predictor"]).astype(float)
print(scores.loc["unseen sites", ["r2", "rmse_mm"]].round(2))
print(*model.record.remarks, sep="\n")
print("90% interval: {:.2f} to {:.2f} times the prediction".format(*model.interval))

# %% [markdown]
# The physical network is far better than the free one, but a regression does better still.
# That is an honest result: 40 sites are few, and no model can see the hidden quality. What it has
# over a line is that it cannot give an impossible answer. (RMSE is the root of the MSE, in mm.)
#
# Its **90% interval** comes from the same cross-validation. Divide each measured depth by its
# prediction, sort the ratios, and cut off about 5% at each end.
#
# ## A forecast
#
# One measurement does reveal the hidden quality: today's rut depth. The simplest forecast starts
# from it, and adds the rise that the network's curve $f$ expects over the next $t$ years:
#
# $$D(t) = D_{\text{today}} + f(t) - f(0)$$
#
# `rut.forecast` refines this, by learning from repeat surveys how much faster an already deep rut
# grows. Take a busy road that the model has never seen, at its second survey, and ask when it will
# reach a limit of 10 mm. The simulator's later surveys let us mark the answer.

# %%
new_roads = rut.simulate(sites=20, seed=1)
surveys = new_roads[new_roads["site"] == "S012"]
today, later = surveys.iloc[[1]], surveys.iloc[2:]
forecast = rut.forecast(model, today, years=12, limit_mm=10)
columns = ["year", "predicted_rut_mm", "rut_low_mm", "rut_high_mm"]
print(forecast[columns].iloc[::2].round(1).to_string(index=False))

figure = forecast_figure(model, forecast, limit_mm=10)
figure.axes[0].plot(later["age_yr"] - today["age_yr"].item(), later["rut_mm"], "ko")
show(figure, "A forecast with its 90% interval; black dots are the road's later surveys")

# %% [markdown]
# The black dots are the later surveys. This road touched the limit before the central forecast
# did, but not before the *earliest* year, when the top of the interval reaches it. Budget for that.
#
# One road is an anecdote, so here are the errors of forecasts 3 to 10 years ahead, for all the
# unseen sites. Beside them is `ltpp`, the library's built-in model, scored the same way on
# real roads of the Federal Highway Administration's LTPP program.

# %%
real = pd.DataFrame(pavement.load("ltpp").record.scores).set_index(["part", "predictor"])
part = "forecast, 3 to 10 years"
errors = pd.DataFrame({"synthetic": scores.loc[part, "rmse_mm"], "real": real.loc[part, "rmse_mm"]})
print("RMSE in mm", errors.round(2), sep="\n")
print(f"R2 of ltpp on unseen real sites: {real.loc[('unseen sites', 'network'), 'r2']:.2f}")

# %% [markdown]
# Real roads are much harder: the four inputs explain only about a fifth of their variation. And in
# both columns, assuming *no change* from a measured depth beats the network on its inputs alone.
# Go and measure the road.
#
# ## Exercises
#
# **7.1 Write the score.** Return $R^2$ from its formula.


# %%
def my_r_squared(measured, predicted):
    raise NotImplementedError


check(
    "7.1",
    lambda: (my_r_squared(y, predicted), my_r_squared(np.array([1, 2, 3]), np.array([3, 2, 1]))),
    (r_squared(y, predicted), -3),
)

# %% [markdown]
# **7.2 Split without a leak.** Return an array with a fold number from 0 to 4 for every row, such
# that all five folds are used and no site is in two. `np.unique(site, return_inverse=True)[1]`
# gives each row its site's number, and `%` gives a remainder.


# %%
def fold_by_site(site):
    raise NotImplementedError


def is_watertight(site):
    fold = np.asarray(fold_by_site(site))
    leaking = sum(len(set(fold[site == name])) > 1 for name in set(site))
    print(f"folds used: {np.unique(fold)}; sites in more than one: {leaking}")
    return set(fold) == {0, 1, 2, 3, 4} and leaking == 0


check(
    "7.2",
    lambda: is_watertight(np.random.default_rng(0).permutation(site)),  # rows in any order
    True,
)

# %% [markdown]
# **7.3 Forecast by hand.** Write the simple forecast above. `f(age, esals)` gives the network's
# depth for this road. Today the road has the age `age` and has carried `esals`, and it carries
# `annual` more each year.


# %%
def shifted_forecast(f, measured, age, esals, annual, years):
    raise NotImplementedError


def f(age, esals):
    return model.predict(thickness_in=6, temperature_c=18, age_yr=age, esal_total=esals)


check(
    "7.3",
    lambda: shifted_forecast(f, measured=7.0, age=5, esals=1e6, annual=2e5, years=10),
    7.0 + np.ptp(f([5, 15], [1e6, 3e6])),
)
