# %% [markdown]
# # Lesson 9: Your own table, from a CSV file to a test score and an equation
#
# **What you will do.** Fit a network to a table by hand, and on the way fall into the three traps
# that catch most people: unscaled data, a broadcast error and overfitting. Then do it all in one
# call, with `nn.fit`.
#
# **What you need.** Lessons 1 to 4, and about 30 minutes. A table of your own is optional.
#
# **The example is synthetic**: 200 made-up concrete cylinders. Each strength is a smooth formula of
# the other columns, plus a random error with a standard deviation of 2.5 MPa. No model can predict
# that error, so on new cylinders none can expect to miss by less.

# %%
import warnings

import draw
import numpy as np
import pandas as pd
from course import EXAMPLE_TABLE, check

import nn

# %% [markdown]
# ## Read the table
#
# **To use your own table, change the two lines of the next cell**, and run everything again. It
# needs a header row, a row for each measurement, and about 50 rows or more. Read through with the
# example first, since the text quotes its figures.

# %%
path = EXAMPLE_TABLE  # or "my_table.csv", saved beside this notebook
target = "strength_mpa"  # the column to predict

# %%
whole = pd.read_csv(path)
print(whole.head().to_string())
table = whole.select_dtypes("number").dropna()  # numeric columns, and rows with no blank
inputs = list(table.columns.drop(target))
print(f"\n{len(table)} of {len(whole)} rows are complete\ninputs: {inputs}")
print("not numbers, so left out:", list(whole.columns.difference(table.columns)))
label = f"{target} (synthetic)" if path == EXAMPLE_TABLE else target  # for the figures

# %% [markdown]
# Read those lists. A column with one stray word in it counts as text. And take out of `inputs` any
# row number, and anything that you would not yet know when you need the prediction.
#
# ## Split it in three
#
# | Part | Share | Its job |
# |---|---|---|
# | training | 60% | sets the weights |
# | validation | 20% | settles our choices, such as when to stop |
# | test | 20% | gives the score, once every choice is made |
#
# Shuffle first. Tables are often sorted, as this one is by age, and its last rows would all be old
# cylinders. (If several of your rows come from one specimen, mix or site, keep them in the same
# part. Lesson 7 shows why.)

# %%
table = table.sample(frac=1, random_state=0)  # all the rows, in a random order
cuts = [int(0.6 * len(table)), int(0.8 * len(table))]
x_train, x_valid, x_test = np.split(table[inputs].to_numpy(float), cuts)  # (rows, inputs)
y_train, y_valid, y_test = np.split(table[[target]].to_numpy(float), cuts)  # (rows, 1)
print(len(x_train), "rows to train on,", len(x_valid), "to validate,", len(x_test), "to test")

# %% [markdown]
# Our score is the **RMSE**, the root of the mean squared error, which is in the target's own units:
#
# $$\text{RMSE} = \sqrt{\frac{1}{n} \sum_i (\hat y_i - y_i)^2}$$
#
# A network is worth having only if it beats two **baselines**: the mean, and a straight line.


# %%
def rmse(predicted, measured):
    return np.sqrt(nn.mse(predicted, measured))


def mean(x):
    return np.full((len(x), 1), y_train.mean())


slopes = np.linalg.lstsq(np.column_stack([np.ones(len(x_train)), x_train]), y_train)[0]


def line(x):
    return slopes[0] + x @ slopes[1:]


print(f"validation RMSE of the mean: {rmse(mean(x_valid), y_valid):.1f}")
print(f"validation RMSE of the line: {rmse(line(x_valid), y_valid):.1f}")

# %% [markdown]
# ## Trap 1: unscaled data
#
# Give the numbers to a small network just as they are.


# %%
def new_network(neurons):
    return nn.Network(nn.dense(nn.tanh(nn.dense(nn.inputs(len(inputs)), neurons)), 1))


def stuck_share(network, x):
    """How often a hidden neuron is so near -1 or 1 that its slope is under 0.01."""
    tape = nn.Tape(network)
    tape.forward(x.T)
    return np.mean(1 - tape.values[2] ** 2 < 0.01)  # node 2 is the tanh


raw = new_network(3)
with warnings.catch_warnings(record=True) as caught:  # so that we can print them plainly
    warnings.simplefilter("always")
    nn.train(raw, x_train, y_train, optimizer=nn.Adam(0.01), epochs=300)
for warning in caught:
    print("nn warns:", warning.message)
print(f"validation RMSE {rmse(raw.predict(x_valid), y_valid):.1f}")
print("first predictions:", raw.predict(x_valid)[:5, 0].round(1))
print(f"neurons stuck: {stuck_share(raw, x_train):.0%}")

# %% [markdown]
# It gives every cylinder the same strength, and errs by 14.9, no better than the mean's 14.2. A few
# hundred kg of cement times a starting weight near 1 drives every $\tanh$ to -1 or 1. There its
# slope, $1 - h^2$, is 0, so no gradient reaches the first layer. `nn` warns you; not all libraries
# do.
#
# The cure is to **standardise** each column: subtract its mean, and divide by its standard
# deviation. Take both from the training rows alone. An `nn.Model` keeps the scalers with the
# network, so that its `predict` works in the table's own units. We change nothing else.

# %%
x_scalers, y_scalers = [nn.Standard.fit(x_train)], [nn.Standard.fit(y_train)]


def fit_by_hand(network, epochs, patience=None, scalers=(x_scalers, y_scalers)):
    model = nn.Model(network, *scalers, inputs, [target])
    history = nn.train(
        network,
        model.scale_inputs(x_train),
        model.scale_outputs(y_train),
        validation=(model.scale_inputs(x_valid), model.scale_outputs(y_valid)),  # only watched
        optimizer=nn.Adam(0.01),
        epochs=epochs,
        patience=patience,
    )
    return model, history


small_network = new_network(3)
small, _ = fit_by_hand(small_network, epochs=300)
print(f"validation RMSE {rmse(small.predict(x_valid), y_valid):.1f}")
print(f"neurons stuck: {stuck_share(small_network, small.scale_inputs(x_train)):.0%}")

# %% [markdown]
# The stuck share falls from 100% to 11%, and the error to 3.0, well under the line's 6.8. Did we
# need to scale both sides? An empty list of scalers leaves a side as it is.

# %%
halves = {}
for name, scalers in {"inputs": (x_scalers, []), "target": ([], y_scalers)}.items():
    halves[name], _ = fit_by_hand(new_network(3), epochs=300, scalers=scalers)
    error = rmse(halves[name].predict(x_valid), y_valid)
    print(f"only the {name} scaled: validation RMSE {error:.1f}")

# %% [markdown]
# We did. With only the inputs scaled it errs by 10.9, and with only the target by 10.6. Both lose
# to the line. And since neither is stuck at a constant, nothing warned us but the baseline.
#
# ## Trap 2: a broadcast error
#
# `predict` gives a column, of shape (rows, 1). But `table[target]`, with single brackets, gives a
# flat array, of shape (rows,). Subtract one from the other, and NumPy does not complain.

# %%
predicted, flat = small.predict(x_valid), y_valid.ravel()
errors = predicted - flat
print(f"{predicted.shape} minus {flat.shape} has shape {errors.shape}")
print(f"wrong RMSE {np.sqrt(np.mean(errors**2)):.1f}, right RMSE {rmse(predicted, y_valid):.1f}")
print(f"wrong RMSE of perfect predictions: {np.sqrt(np.mean((y_valid - flat) ** 2)):.1f}")
try:
    nn.mse(predicted, flat)
except ValueError as refusal:
    print("nn.mse refuses:", refusal)

# %% [markdown]
# NumPy **broadcast** the two into a square table: every prediction minus every measurement. The
# result, 19.8, looks like a poor model, but even perfect predictions would score 19.9. Print shapes
# when in doubt, and use a loss that refuses unequal ones, as our `rmse` does through `nn.mse`.
#
# ## Trap 3: overfitting
#
# If 3 neurons for 300 epochs are good, are 40 neurons for 2,000 better? The history holds each
# epoch's MSE in scaled units, so its root times the target's standard deviation is the RMSE.


# %%
def report(name, model):
    on_training = rmse(model.predict(x_train), y_train)
    on_validation = rmse(model.predict(x_valid), y_valid)
    print(f"{name:26} training RMSE {on_training:.1f}, validation RMSE {on_validation:.1f}")


large, history = fit_by_hand(new_network(40), epochs=2000)
report("3 neurons", small)
report("40 neurons", large)
curves = np.sqrt([history.training, history.validation]) * y_train.std()
draw.overfitting(*curves, label)

# %% [markdown]
# On its training rows the large network errs by only 0.9. That is less than the 2.5 of pure noise,
# so it must have learnt the noise of those very cylinders, which is no use for others. On the
# validation rows it errs by 5.1. This is **overfitting**, and the training error cannot show it.
#
# The validation curve can: it falls, and then climbs. **Early stopping** gives up once that curve
# has not improved for `patience` epochs, and goes back to the best weights.

# %%
stopped, short_history = fit_by_hand(new_network(40), epochs=2000, patience=100)
report("40 neurons, stopped early", stopped)
best_epoch = np.argmin(short_history.validation) + 1
print(f"it ran {len(short_history.validation)} epochs, and kept epoch {best_epoch}")

gain = 1 - rmse(stopped.predict(x_valid), y_valid) / rmse(small.predict(x_valid), y_valid)
chosen = stopped if gain > 0.1 else small  # a longer equation must earn its place

# %% [markdown]
# The same network from the same start now errs by 3.1. That is no real gain on the small one, so we
# choose the small one, for its shorter equation. On your table the choice may go the other way.
#
# ## All of it in one call
#
# `nn.fit` scales the columns, chooses the size, and trains by Levenberg-Marquardt. It holds off
# overfitting with a penalty on large weights, whose strength it works out from the training rows.
# So it needs no validation rows, and can learn from those too. Given DataFrames, it keeps their
# column names.

# %%
seen = table.iloc[: cuts[1]]  # all but the test rows
fitted = nn.fit(seen[inputs], seen[target])
print(fitted)

# %% [markdown]
# ## The test
#
# Every choice is made, so now we may look at the test rows. If you went back and changed something
# because of this score, they would have become validation rows.

# %%
rivals = {
    "the mean": mean,
    "a line": line,
    "overfitted": large.predict,
    "by hand": chosen.predict,
    "nn.fit": fitted.predict,
}
scores = {name: rmse(predict(x_test), y_test) for name, predict in rivals.items()}
for name, score in scores.items():
    print(f"{name:10}  test RMSE {score:.1f}")
shown = {name: rivals[name](x_test) for name in ("a line", "by hand", "nn.fit")}
draw.against_measured(y_test, shown, label)

# %% [markdown]
# The line errs by 5.4 MPa, our network by 2.9 and `nn.fit` by 2.6, which is near the noise's 2.5.
# A score from $n$ rows is itself uncertain, by about $1 / \sqrt{2 n}$ of its size, which is 11% for
# these 40. So the test separates both networks from the line, but not from each other.
#
# ## The equation
#
# `nn.export` folds the scalers into the weights, which leaves a formula in the table's own units.
# The rows that we pass give it the range in which it may be used.

# %%
print(nn.export(chosen, "text", x_train, notes=[f"Fitted to {label}."]))

# %% [markdown]
# The same call takes `fitted`, and writes `"python"`, `"c"`, `"latex"` or `"excel"`. (For a short
# equation from `nn.fit`, give it `units=3`.) Run the exported code, to see that it is the model.

# %%
exported = {}
exec(nn.export(fitted, "python", seen[inputs]), exported)  # or save the text as a .py file
print(f"the exported code: {exported['predict'](*x_test[0]):.6f}")
print(f"the model:         {fitted.predict(x_test[:1]).item():.6f}")

# %% [markdown]
# For work that others will rely on, go one step further in a terminal. `pavement fit` scores by
# cross-validation, which tests on every row in turn, and adds a 90% interval. `pavement audit`
# checks the result and writes a report.
#
# ```sh
# pavement fit synthetic_cylinders.csv --target strength_mpa -o cylinders.json
# pavement audit cylinders.json synthetic_cylinders.csv -o cylinders.html
# ```
#
# ## Exercises
#
# **9.1 A score that cannot broadcast.** Return the mean absolute error. Either argument may be a
# column or a flat array.


# %%
def mean_absolute_error(predicted, measured):
    raise NotImplementedError


column, row = np.array([[1.0], [2.0], [6.0]]), np.array([2.0, 2.0, 4.0])
check("9.1", lambda: (mean_absolute_error(column, row), mean_absolute_error(row, column)), (1, 1))

# %% [markdown]
# **9.2 Scale without peeking.** Return the rows `new`, standardised as a model that was trained on
# the rows `training` would need them. Use NumPy alone.


# %%
def standardised(training, new):
    raise NotImplementedError


old_rows, new_rows = np.array([[300.0, 7], [400, 28], [350, 90]]), np.array([[500.0, 3], [250, 7]])
check(
    "9.2", lambda: standardised(old_rows, new_rows), nn.Standard.fit(old_rows).transform(new_rows)
)

# %% [markdown]
# **9.3 Write early stopping.** Given the validation loss of each epoch, return the epoch whose
# weights are kept, counting from 1. Training stops once `patience` epochs in a row have failed to
# beat the lowest loss so far, so it may never see a later, lower one.


# %%
def kept_epoch(losses, patience):
    raise NotImplementedError


bumpy = [9, 7, 8, 5, 6, 6, 4, 5, 6, 7, 3]
check("9.3", lambda: [kept_epoch(bumpy, patience) for patience in (1, 2, 3, 4)], [2, 4, 7, 11])
