# %% [markdown]
# # Lesson 5: Depth, dead layers, vanishing gradients and skips
#
# **What you will do.** Rerun the four studies by which Rivera-Pérez, Talebpour and Al-Qadi chose
# the network of *Asphalt Concrete Mix Design Optimization Using Autoencoder Deep Neural Networks*:
# depth, latent size, skips and masking. You will see deep networks fail for two different reasons,
# tell them apart by experiment, and cure each.
#
# **What you need.** Lessons 2 and 4, and about 30 minutes. The cells train over a hundred
# networks, which takes some seconds.
#
# **The data is synthetic.** The paper's database is not public, so we use a simulated lab. Compare
# our trends with the paper's, not our numbers.

# %%
import draw
import numpy as np
import pandas as pd
from course import check

import nn
from pavement import mix

# %% [markdown]
# ## The job
#
# An asphalt mix is described here by 27 numbers. The designer starts out knowing 18 of them: the
# kind of mix, the binder's grade, the test results wanted, and so on. The other 9 are the recipe:
# how much binder, and how much stone of each size. The network is given the row with 0 in place of
# the recipe, and must return the whole row.
#
# We scale every column to run from 0 to 1, train on 80% of the mixes, and test on the others.
# Lesson 8 looks at the table itself, so you may take this cell on trust.

# %%
lab = mix.simulate(mixes=800).query("aging == 'short-term'").dropna()
lab = pd.get_dummies(lab, columns=["mix_type", "layer", "polymer"], dtype=float)  # 0 or 1 a choice
mixes = lab.groupby("mix_id").median(numeric_only=True)  # one row for each mix
mixes = mixes.sample(frac=1, random_state=0)  # shuffled, before we cut off a test set
passing = mixes.loc[:, "passing_12.5":"passing_0.15"]
recipe = np.column_stack([mixes["binder"], -np.diff(passing, prepend=100)])
given = mixes[["nmas", "pg_high", "pg_low", "gyrations", "abr", "rap", "ras", "air_voids", "vma"]]
given = given.join(mixes[["fi", "rut_mm"]]).join(mixes.filter(regex="mix_type|layer|polymer"))

raw = np.column_stack([given, recipe])
known = np.arange(raw.shape[1]) < given.shape[1]  # True for each known column
cut = int(0.8 * len(raw))
train, test = np.split(nn.MinMax.fit(raw[:cut]).transform(raw), [cut])
print(f"{len(train)} mixes to train on, {len(test)} to test on")
print(f"{known.sum()} columns known, {(~known).sum()} to design")  # ~ means "not"

# %% [markdown]
# A score needs something to stand beside. Here are two ways to design with no network at all.

# %%
no_skill = np.mean((test - train.mean(axis=0))[:, ~known] ** 2)
line = np.linalg.lstsq(train[:, known], train[:, ~known])[0]  # the 0-or-1 columns serve as a bias
linear = np.mean((test[:, known] @ line - test[:, ~known]) ** 2)
print(f"test MSE of always giving the average recipe: {no_skill:.3f}")
print(f"test MSE of linear regression:                {linear:.3f}")

# %% [markdown]
# ## An autoencoder
#
# The network is an hourglass. Its first half, the **encoder**, squeezes the row through narrower
# and narrower ReLU layers down to a single number, the **latent** node. The **decoder** widens it
# again, and a last layer ends in a sigmoid, an S-curve that runs from 0 to 1. The paper calls this
# an ADNN, for autoencoder deep neural network. We come to the two arches later.


# %%
def hourglass(step, latent=1):
    """Widths that count down from 30 by `step`, as the paper's depths imply, and back up."""
    encoder = list(range(30 - step, 1, -step))
    return [*encoder, latent, *encoder[::-1]]


def build(widths, skips=(), pass_known=False, mask=True):
    row = nn.inputs(27)
    masked = nn.mask(row, known)  # 0 in place of the recipe
    x, encoded = masked if mask else row, {}
    for width in widths:
        x = nn.relu(nn.dense(x, width))
        if width in skips and width in encoded:  # the decoder's layer of this width
            x = x + encoded[width]
        encoded[width] = x
    y = nn.sigmoid(nn.dense(x, 27))
    if pass_known:  # the input-output skip
        y = masked + nn.mask(y, ~known)
    return nn.Network(y, members=8)


draw.hourglass([27, *hourglass(5), 27])

# %% [markdown]
# One training run proves little, because it depends on the random starting weights. So each trial
# trains 8 networks from different starts, side by side as the `members` of one `nn.Network`. To
# keep it quick, we train for 20 epochs at a higher rate, where the paper takes 300. A run has
# *failed* if it is not even 5% better than the average recipe.
#
# We also look inside each run. If a ReLU layer's sums are negative for every mix, it gives only 0
# and all its gates are shut. Nothing passes forwards, and no gradient passes back to mend it. The
# layer is **dead**. A `Tape` holds every node's value after a forward pass, so we can check.


# %%
def has_dead_layer(network):
    tape = nn.Tape(network)
    tape.forward(train.T)  # each value is (members, neurons, mixes)
    return np.any([(value == 0).all(axis=(1, 2)) for value in tape.values], axis=0)


def trial(network):
    """Train the network, and return a table with a row for each of its members."""
    dead_before = has_dead_layer(network)
    # The rows are both input and target: the network sets the recipe to 0 as it comes in.
    nn.train(network, train, train, optimizer=nn.Adam(0.003), epochs=20)
    errors = network.predict(test * known) - test  # (members, mixes, columns)
    mse = np.mean(errors[:, :, ~known] ** 2, axis=(1, 2))
    runs = {"mse": mse, "failed": mse > 0.95 * no_skill, "dead before": dead_before}
    return pd.DataFrame(runs | {"dead after": has_dead_layer(network)})  # | joins dictionaries


def compare(results):
    print(f"{'of 8 runs':26}  mean MSE  failed  dead before  dead after")
    for name, runs in results.items():
        failed, before, after = runs[["failed", "dead before", "dead after"]].sum()
        print(f"{name:26}{runs['mse'].mean():10.3f}{failed:8}{before:13}{after:12}")
    draw.runs(results, no_skill, linear)


# %% [markdown]
# ## Study 1: depth
#
# The paper tried five depths, with no skips. Its test MSE fell from 0.012 to 0.011 to 0.009 at 3,
# 5 and 11 hidden layers, and with 29 or 57 the network did not train at all.

# %%
depth = {f"{len(hourglass(s))} layers": trial(build(hourglass(s))) for s in (15, 10, 5, 2, 1)}
compare(depth)

# %% [markdown]
# The far end agrees with the paper: 7 of 8 runs fail at 29 layers, and 8 at 57. But some shallow
# runs fail too, so one run of each depth could have ranked the first three in any order. And none
# matches linear regression's 0.018.
#
# ## Two suspects
#
# **Dead layers.** Above, every run that ends with one has failed. At 29 layers, 6 of the 8 had one
# before training began. A narrow layer dies easily, as it has few neurons to lose, and the
# 29-layer hourglass has widths of 4, 2, 1, 2 and 4 in a row.
#
# **The vanishing gradient.** Lesson 2 showed what a ReLU layer does to the gradient on its way
# back: it passes through a gate, and is multiplied by $W^T$. `nn` draws the starting weights by
# **Glorot's rule**, so that $W^T$ keeps its length about the same. But the gate sets about half of
# its entries to 0, which halves the sum of their squares. After $k$ layers,
#
# $$\Vert dX \Vert \approx \left( \frac{1}{\sqrt 2} \right)^k \Vert dY \Vert$$
#
# That is a factor of 4e-05 (0.00004) for 29 layers, and 3e-09 for 57. The formula also gives the
# cure: start every weight $\sqrt 2$ times larger. For layers of equal width, that is
# **He's initialisation**.
#
# Let us measure it, in networks whose layers are all 16 wide, so that none starts dead. A layer's
# $db$ is the sum of the gradient that reaches it.


# %%
def he(network):
    network.weights *= np.sqrt(2)
    return network


def gradient_sizes(network):
    """The length of each layer's db before training: the median over the members."""
    slopes, _ = nn.gradients(network, train[:100], train[:100])
    layers = network.layers(slopes).values()  # each is (members, neurons, inputs + 1)
    return np.array([np.median(np.linalg.norm(Wb[:, :, -1], axis=1)) for Wb in layers])


wide = {
    "29 layers, wide, Glorot": build([16] * 29),
    "57 layers, wide, Glorot": build([16] * 57),
    "57 layers, wide, He": he(build([16] * 57)),
}
sizes = {name: gradient_sizes(network) for name, network in wide.items()}
for name, size in sizes.items():
    print(f"{name}: the first layer gets {size[0] / size[-1]:.0e} of the last layer's gradient")
draw.gradient_sizes(sizes)

# %% [markdown]
# The gradient does vanish, even faster than our estimate: to 4e-06 at 29 layers, and to 3e-11
# at 57. He's rule keeps 9e-03 of it. But does that make training fail? To find a cause, **remove
# one suspect at a time**. The wide networks have a faint gradient and no dead layer. The hourglass
# with He's rule has the larger weights, and keeps its narrow waist.

# %%
causes = {"29 layers, narrow, Glorot": depth["29 layers"]}
causes["29 layers, narrow, He"] = trial(he(build(hourglass(2))))
causes |= {name: trial(network) for name, network in wide.items()}
compare(causes)

# %% [markdown]
# - **At 29 layers, dead layers are to blame.** He's rule leaves 7 runs failing, since larger
#   weights do not change the sign of a sum. Widen the layers instead, and 0 of 8 fail, though their
#   gradient is faint.
# - **At 57 layers, the vanishing gradient is enough.** With no layer dead at the start, 8 runs
#   fail. He's rule alone brings that down to 1.
#
# ## Study 2: the latent size
#
# The narrowest layer of all is the latent one, which dies with a single neuron. With two or three,
# all of them would have to die. The paper found the same MSE, 0.008, for all three sizes.

# %%
latent = {"1 node": depth["11 layers"]}
latent |= {f"{size} nodes": trial(build(hourglass(5, latent=size))) for size in (2, 3)}
compare(latent)

# %% [markdown]
# The runs that stay alive score much alike at every size, as in the paper. What the extra nodes buy
# here is fewer failures: 3 with one node, 1 with two and 1 with three. With only eight runs, take
# that as a hint.
#
# ## Study 3: skips
#
# A skip adds an encoder layer to the decoder layer of the same width. By lesson 2, values and
# gradients then have a way around the waist. Or use the **input-output skip**, which copies the
# known columns straight to the output, so that the network can spend all its effort on the recipe.
# The paper found the skip at width 25 best, and kept both of these.

# %%
skips = {"none": depth["11 layers"]}
skips |= {f"at {width}": trial(build(hourglass(5), skips=[width])) for width in (5, 15, 25)}
skips["in-out"] = trial(build(hourglass(5), pass_known=True))
skips["both"] = trial(build(hourglass(5), skips=[25], pass_known=True))
skips["in-out, no waist"] = trial(build([25], pass_known=True))
compare(skips)

# %% [markdown]
# With a skip between hidden layers no run fails, not even one with a dead layer. The input-output
# skip alone still loses 4 runs, since the recipe must still come through the latent node. Both
# together, the paper's choice, score 0.018, level with linear regression.
#
# If a dead waist does so little harm, what is it for? The last trial has none: it is one
# hidden layer of 25, and it scores nearly the same, 0.019. So the finished network works, but not
# because a mix can be squeezed into one number.
#
# ## Study 4: masking
#
# So far the recipe was set to 0, or **masked**, in training as well as in the test. What if the
# network trains on complete rows? The paper reports that masking cut the test MSE by 85%.

# %%
unmasked = build(hourglass(5), skips=[25], pass_known=True, mask=False)
masking = {"not masked": trial(unmasked), "masked": skips["both"]}
compare(masking)
saving = 1 - masking["masked"]["mse"].mean() / masking["not masked"]["mse"].mean()
with_answer = np.mean((unmasked.predict(test) - test)[:, :, ~known] ** 2)
print(f"masking cuts the test MSE by {saving:.0%}")
print(f"not masked, and shown the recipe in the test too: {with_answer:.3f}")

# %% [markdown]
# We find a cut of 64%. The unmasked network did learn: shown the recipe, it scores 0.004. But what
# it learnt was to copy, and given zeros it scores 0.049, about as the average recipe does.
# **Train on the inputs that the model will really be given.**
#
# ## Exercises
#
# **5.1 Count the weights.** Return the number of weights and biases in a chain of dense layers.
# `widths` runs from the input to the output: lesson 2's network is `[2, 3, 1]`, and has 13.


# %%
def count_weights(widths):
    raise NotImplementedError


check(
    "5.1",
    lambda: (count_weights([2, 3, 1]), count_weights([27, *hourglass(5), 27])),
    (13, build(hourglass(5)).size),
)

# %% [markdown]
# **5.2 Rescue the deep hourglass.** Return the one width at which you would put a skip in the
# 29-layer network. Its widths are 28, 26, ... 4, 2, 1, 2, 4, ... 28. You pass if the mean test MSE
# is under 0.023.


# %%
def rescuing_skip():
    raise NotImplementedError


def rescued_score(width):
    score = trial(build(hourglass(2), skips=[int(width)]))["mse"].mean()
    print(f"mean test MSE with a skip at {width}: {score:.3f}")
    return score


check("5.2", lambda: rescued_score(rescuing_skip()) < 0.023, True)

# %% [markdown]
# **5.3 Build it yourself.** From the node `x`, build a small hourglass: ReLU layers of widths 4, 1
# and 4, the first added to the third, and then a dense layer of 3 with `nn.sigmoid`. Return the
# last node. A ReLU layer is `nn.relu(nn.dense(x, 4))`, and a skip is a plain `+`.


# %%
def small_autoencoder(x):
    raise NotImplementedError


def matches_numpy(network):
    """Run your network's weights through the hourglass as lesson 2 would write it."""
    network.weights = np.random.default_rng(0).normal(size=network.size)
    (W1, b1), (W2, b2), (W3, b3), (W4, b4) = (
        np.hsplit(Wb, [-1]) for Wb in network.layers().values()
    )
    X = np.random.default_rng(1).normal(size=(3, 20))
    H1 = np.maximum(W1 @ X + b1, 0)
    H3 = np.maximum(W3 @ np.maximum(W2 @ H1 + b2, 0) + b3, 0)
    Y = 1 / (1 + np.exp(-(W4 @ (H3 + H1) + b4)))
    return network.size == 44 and np.allclose(network.predict(X.T), Y.T)


check("5.3", lambda: matches_numpy(nn.Network(small_autoencoder(nn.inputs(3)))), True)
