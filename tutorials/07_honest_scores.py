# %% [markdown]
# # Lesson 7: Honest scores, physics, and a forecast
#
# **What you will do.** Give a network an excellent score, and then show that the score is empty.
# Build physics into a second network, find out what that does and does not buy, and use it to say
# when a road will need repair.
#
# **What you need.** Lessons 4 and 6, and about 30 minutes.
#
# **The data is synthetic**: a simulated road network, seeded so that you get the same roads.

# %%
import draw
import numpy as np
import pandas as pd
from course import check

import nn
import pavement
from pavement import rut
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
random = np.random.default_rng(0)
site_number = pd.factorize(site)[0]  # 0 to 39, for each row
splits = {  # each row's fold, from 0 to 4
    "random rows": random.permutation(len(y)) % 5,
    "unseen sites": random.permutation(40)[site_number] % 5,
}
draw.held_back(roads, splits)

# %% [markdown]
# Try both, on a network of 10 $\tanh$ neurons, and on plain linear regression as a **baseline**.
# The scalers too are fitted without the held-back rows. `decay` is a penalty on large weights,
# which keeps the curves smooth. We start with a slight one.


# %%
def r_squared(measured, predicted):
    return 1 - nn.mse(predicted, measured) / np.var(measured)


def fit_network(x, y, decay=0.003):
    network = nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(4), 10)), 1))
    model = nn.Model(network, [nn.MinMax.fit(x, (-1, 1))], [nn.MinMax.fit(y[:, None], (-1, 1))])
    z, target = model.scale_inputs(x), model.scale_outputs(y)
    nn.train_least_squares(network, z, target, steps=40, decay=decay)  # Levenberg-Marquardt
    return lambda new: model.predict(new)[:, 0]  # a function that predicts


def fit_line(x, y):
    c = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), y)[0]
    return lambda new: c[0] + new @ c[1:]


def cross_validate(fit, x, y, fold, **options):
    predicted = np.empty(len(y))
    for k in range(5):
        predict = fit(x[fold != k], y[fold != k], **options)
        predicted[fold == k] = predict(x[fold == k])
    return predicted


predicted, network_r2, line_r2 = {}, {}, {}
for name, fold in splits.items():
    predicted[name] = cross_validate(fit_network, x, y, fold)
    network_r2[name] = r_squared(y, predicted[name])
    line_r2[name] = r_squared(y, cross_validate(fit_line, x, y, fold))
    print(f"{name:12}  network R2 {network_r2[name]:5.2f}   linear R2 {line_r2[name]:5.2f}")
draw.against_measured(y, predicted, "rut (mm, synthetic)")

# %% [markdown]
# On random rows the network scores 0.89, and easily beats the line's 0.68. On unseen sites it
# scores
# -0.55, worse than the mean, while the line keeps 0.65. The same recipe, the same data.
#
# Here is a suspicion. Thickness and temperature together are a site's fingerprint. With random
# rows, the network has met the held-back survey's site in training, and only has to *recall* it.
# If so, it should score well even on a target that nobody could predict. Give each site a lottery
# number, and try. As a control, give each row its own, which leaves nothing to recall.

# %%
lotteries = {"site": random.normal(size=40)[site_number], "row": random.normal(size=len(y))}
lottery_r2 = {}
for name, numbers in lotteries.items():
    guesses = cross_validate(fit_network, x, numbers, splits["random rows"])
    lottery_r2[name] = r_squared(numbers, guesses)
    print(f"a lottery number for each {name}: R2 on random rows {lottery_r2[name]:5.2f}")

# %% [markdown]
# An $R^2$ of 0.63 for predicting a lottery, and -0.49 once there is nothing to recall. This is
# **leakage**. A new road offers nothing to recall either. **Hold back the thing that will be new
# when the model is used.**
#
# ## Tuning
#
# The leak also misleads you about settings. Try stronger weight decays under both splits.

# %%
decays = [0.003, 0.1, 1, 10]


def tuning(x, y, fold):
    scores = [r_squared(y, cross_validate(fit_network, x, y, fold, decay=d)) for d in decays]
    return pd.Series(scores, pd.Index(decays, name="decay"))


tuned = pd.DataFrame({name: tuning(x, y, fold) for name, fold in splits.items()})
print(tuned.round(2))

# %% [markdown]
# Random rows favour the weakest decay, which recalls best. Unseen sites choose a decay of 1, which
# lifts the score to 0.68. That score helped to make the choice, so it is now a little flattering.
# A final test needs roads that played no part.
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
fitted = {
    "free, decay 0.003": fit_network(x, y),
    "free, decay 1": fit_network(x, y, decay=1),
    "with physics": lambda new: model.net.predict(new)[:, 0],
}

esals = np.linspace(0, 8e6, 50)
sweeps = [  # nine roads, all 10 years old
    [[inches, degrees, 10, total] for total in esals]
    for inches in (4, 7, 10)
    for degrees in (8, 15, 22)
]
draw.traffic_sweeps(esals, {name: list(map(f, sweeps)) for name, f in fitted.items()})

unseen = rut.simulate(sites=1000, seed=100)  # a luxury that only a simulator offers
new_x, new_y = unseen[names].to_numpy(), unseen["rut_mm"].to_numpy()
falls = {}
for name, predict in fitted.items():
    older, busier = predict(new_x + [0, 0, 1, 0]), predict(new_x + [0, 0, 0, 1e5])
    falls[name] = np.mean(np.minimum(older, busier) < predict(new_x))
    print(f"{name:18} falls with age or traffic at {falls[name]:3.0%} of 8,000 new surveys")

# %% [markdown]
# The first network has lesson 6's faults: an orange curve goes below 0, or falls as traffic rises.
# On new roads, a year more or 100,000 ESALs more makes its rut shallower 41% of the time. Tuning
# cuts that to 10%, and physics to 0%.
#
# Is the physical network more accurate too? `rut.train` tunes its own weight decay, so a fair rival
# must be tuned as well. And one set of 40 sites is one draw of luck, so we take three. Every model
# is scored on the 1,000 new sites.


# %%
def contest(roads, physical):
    x, y = roads[names].to_numpy(), roads["rut_mm"].to_numpy()
    best_decay = tuning(x, y, splits["unseen sites"]).idxmax()
    return {
        "line": r_squared(new_y, fit_line(x, y)(new_x)),
        "free": r_squared(new_y, fit_network(x, y)(new_x)),
        "free, tuned": r_squared(new_y, fit_network(x, y, best_decay)(new_x)),
        "with physics": r_squared(new_y, physical.net.predict(new_x)[:, 0]),
    }


others = [rut.simulate(sites=40, seed=seed) for seed in (1, 2)]
results = pd.DataFrame([contest(roads, model), *(contest(o, rut.train(o)) for o in others)])
print(results.round(2))

# %% [markdown]
# On our roads, row 0, physics scores 0.64 against the free network's 0.27. But tuning alone gets
# to 0.56, so most of that gain was not physics. In row 2 physics loses, with 0.32 against 0.53, and
# even the line beats it. With 40 sites, the luck of the draw can decide the winner. **What physics
# buys for certain is a rut that is never negative and never heals.**
#
# ## A forecast
#
# No model can see a site's hidden quality, but today's rut depth reveals it. The simplest forecast
# starts from that, and adds the rise that the network's curve $f$ expects over the next $t$ years:
#
# $$D(t) = D_{\text{today}} + f(t) - f(0)$$
#
# `rut.forecast` refines this, by learning from repeat surveys how much faster an already deep rut
# grows. Take a busy road that the model has never seen, at its second survey, and ask when it will
# reach a limit of 10 mm. The simulator's later surveys let us mark the answer. The bounds are a
# **90% interval**, set so that nine in ten surveys of held-back sites fell inside.

# %%
new_roads = rut.simulate(sites=20, seed=1)
surveys = new_roads[new_roads["site"] == "S012"]
today, later = surveys.iloc[[1]], surveys.iloc[2:]
forecast = rut.forecast(model, today, years=12, limit_mm=10)
columns = ["year", "predicted_rut_mm", "rut_low_mm", "rut_high_mm", "chance_over_limit"]
print(forecast[columns].iloc[::2].round(2).to_string(index=False))

years = later["age_yr"] - today["age_yr"].item()
print(f"first surveyed at or over the limit after {years[later['rut_mm'] >= 10].min():.1f} years")
draw.forecast(forecast_figure(model, forecast, limit_mm=10), years, later["rut_mm"])

# %% [markdown]
# The black dots are the later surveys. The central forecast stays under the limit for all 12 years,
# yet this road touched it after 8.8 years. The forecast did allow for that: it gives a survey in
# year 10 a chance of 0.21 of being over. Budget by the chance, not by the central line.
#
# One road is an anecdote, so here are the errors of forecasts 3 to 10 years ahead, for all the
# unseen sites. Beside them is `ltpp`, the library's built-in model, scored the same way on
# real roads of the Federal Highway Administration's LTPP program. (RMSE is the root of the MSE.)

# %%
scores = pd.DataFrame(model.record.scores).set_index(["part", "predictor"])
real = pd.DataFrame(pavement.load("ltpp").record.scores).set_index(["part", "predictor"])
part = "forecast, 3 to 10 years"
errors = pd.DataFrame({"synthetic": scores.loc[part, "rmse_mm"], "real": real.loc[part, "rmse_mm"]})
print("RMSE in mm", errors.round(2), sep="\n")
print(f"R2 of ltpp on unseen real sites: {real.loc[('unseen sites', 'network'), 'r2']:.2f}")

# %% [markdown]
# Real roads are much harder: for surfaces laid since 1998, the four inputs give an $R^2$ of only
# 0.11. There, assuming *no change* from a measured depth errs by 2.64 mm, far less than the 4.73 of
# the inputs alone. The forecast from the measured depth errs by 2.32. Go and measure the road.
#
# ## Exercises
#
# **7.1 Write the score.** Return $R^2$ from its formula, with sums and without `nn`.


# %%
def my_r_squared(measured, predicted):
    raise NotImplementedError


check(
    "7.1",
    lambda: (my_r_squared(y, y - 1), my_r_squared(np.array([1, 2, 3]), np.array([3, 2, 1]))),
    (r_squared(y, y - 1), -3),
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
