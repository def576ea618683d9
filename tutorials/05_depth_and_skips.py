# %% [markdown]
# # Lesson 5: Depth, vanishing gradients and skips
#
# **What you will do.** Rerun the four studies by which Rivera-Pérez, Talebpour and Al-Qadi chose
# the network of *Asphalt Concrete Mix Design Optimization Using Autoencoder Deep Neural Networks*:
# depth, latent size, skips and masking. You will see a deep network fail, measure why, and cure it.
#
# **What you need.** Lessons 2 and 4, and about 20 minutes. The cells train over a hundred
# networks, which takes some seconds.
#
# **The data is synthetic.** The paper's database is not public, so we use a simulated lab. Compare
# our trends with the paper's, not our numbers.

# %%
import numpy as np
from course import check, show

import nn
from pavement import mix
from pavement.fitting.baselines import linear_fit
from pavement.mix import adnn, training
from pavement.plots import panels
from pavement.table import Table

# %% [markdown]
# ## The job
#
# An asphalt mix is described here by 27 numbers. The designer starts out knowing 18 of them: the
# kind of mix, the binder's grade, the test results wanted, and so on. The other 9 are the recipe:
# how much binder, and how much stone of each size. The network is given the row with 0 in place of
# the recipe, and must return the whole row.
#
# We scale every column to run from 0 to 1, train on 80% of the mixes, and test on the others.
# (Lesson 8 looks at the table itself.)

# %%
lab = training.prepare(Table(mix.simulate()), "paper")
raw, names, known = adnn.examples(lab.schema, "paper", lab.mixes)  # one row for each mix
cut = int(0.8 * len(raw))
unskew, scale = adnn.fit_scalers(raw[:cut])  # fitted without the test mixes
train, test = np.split(scale.transform(unskew.transform(raw)), [cut])
print(f"{len(train)} mixes to train on, {len(test)} to test on; {known.sum()} known columns")
print("to design:", *np.array(names)[~known], sep="\n  ")  # ~ means "not"

# %% [markdown]
# A score needs something to stand beside. Here are two ways to design with no network at all.

# %%
no_skill = np.mean((test - train.mean(axis=0))[:, ~known] ** 2)
line = linear_fit(train[:, known], train[:, ~known])
linear = np.mean((line[0] + test[:, known] @ line[1:] - test[:, ~known]) ** 2)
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


figure, (ax,) = panels(size=(7.5, 3.2))
widths = np.array([27, *hourglass(5), 27])
ax.bar(range(13), widths, 0.55, -widths / 2, color=["grey", *["#0072B2"] * 11, "grey"])
for first, last, top, label in (1, 11, 13, "skip 25"), (0, 12, 14, "input-output skip"):
    bend = 0.12 if first else 0.2
    arrow = {"arrowstyle": "->", "connectionstyle": f"arc3,rad={-bend}", "color": "#D55E00"}
    ax.annotate("", (last, top), (first, top), arrowprops=arrow)
    ax.text(6, 21 if first else 28.5, label, ha="center", color="#D55E00")
for place, width in enumerate(widths):
    ax.text(place, -width / 2 - 3, width, ha="center")
for place, label in (0, "input"), (3, "encoder"), (6, "latent"), (9, "decoder"), (12, "output"):
    ax.text(place, -21, label, ha="center")
ax.set_ylim(-22, 32)
ax.set_axis_off()
show(figure, "The ADNN narrows from 27 nodes to 1 and widens again, with two skips over the top")

# %% [markdown]
# One training run proves little, because it depends on the random starting weights. So each trial
# below trains 8 networks from different starts, side by side as the `members` of one `nn.Network`.
# To keep it quick, we train for 20 epochs at a higher rate, where the paper takes 300.


# %%
def build(widths, skips=(), pass_known=False, mask_unknown=True):
    one = mix.build_adnn(
        known, widths, skips=skips, pass_known=pass_known, mask_unknown=mask_unknown
    )
    return nn.Network(one.nodes[-1], members=8)  # the same graph, with 8 sets of weights


def trial(network):
    """Train the network, and return the MSE of each member's recipes for the test mixes."""
    # The rows are both input and target: the network sets the recipe to 0 as it comes in.
    nn.train(network, train, train, optimizer=nn.Adam(0.005), epochs=20, batch_size=48)
    errors = network.predict(test * known) - test  # (members, mixes, columns)
    return np.mean(errors[:, :, ~known] ** 2, axis=(1, 2))


def compare(results, title):
    figure, (ax,) = panels(size=(6.5, 3.2))
    for place, (name, scores) in enumerate(results.items()):
        failed = np.sum(scores > 0.95 * no_skill)
        print(f"{name:>12}: best {scores.min():.3f}, mean {scores.mean():.3f}, failed {failed}")
        ax.plot(place + np.linspace(-0.22, 0.22, 8), scores, "o", color="#0072B2", markersize=4)
    ax.axhline(no_skill, color="#D55E00", linewidth=1, label="the average recipe")
    ax.axhline(linear, color="#009E73", linewidth=1, linestyle="--", label="linear regression")
    ax.set_xticks(range(len(results)), results)
    ax.set(ylabel="Test MSE", title=f"{title} (synthetic)", xlim=(-0.5, len(results) - 0.5))
    ax.set_ylim(0, 1.2 * ax.get_ylim()[1])
    ax.legend(loc="upper left", ncols=2)
    show(figure, f"{title}: the test MSE of 8 networks for each choice")


# %% [markdown]
# ## Study 1: depth
#
# The paper tried five depths, with no skips. Its test MSE fell from 0.012 to 0.011 to 0.009 at 3,
# 5 and 11 hidden layers, and with 29 or 57 the network did not train at all. Below, a run has
# *failed* if it is not even 5% better than the average recipe.

# %%
networks = {f"{len(hourglass(s))} layers": build(hourglass(s)) for s in (15, 10, 5, 2, 1)}
depth = {name: trial(network) for name, network in networks.items()}
compare(depth, "Depth")

# %% [markdown]
# The far end agrees with the paper: most runs fail at 29 layers, and all or nearly all at 57.
# The best run at 11 layers also beats the best at 3. But some shallow runs fail too, so one run of
# each depth could have ranked the first three in any order. And none matches linear regression.
#
# ## Why depth hurts
#
# Lesson 2 showed what a ReLU layer does to the gradient on its way back: it passes through a gate,
# and is multiplied by $W^T$. The starting weights are drawn so that $W^T$ keeps its length about
# the same. But the gate sets about half of its entries to 0, which halves the sum of their
# squares. After $k$ layers,
#
# $$\Vert dX \Vert \approx \left( \frac{1}{\sqrt 2} \right)^k \Vert dY \Vert$$
#
# That is a factor of 0.02 for 11 layers, and 0.00004 for 29. This is the **vanishing gradient**.
# The signal fades in the same way going forwards, so the output hardly depends on the input.
#
# A skip changes the rule. If a layer's value $A$ is also added to a later one, $S = A + f(A)$, then
# $dA$ is $dS$ plus whatever survives the trip through $f$. The first part does not shrink at all.
# Let us measure it. A layer's $db$ is the sum of the gradient that reaches it.


# %%
def gradient_sizes(network):
    """The length of each layer's db before training, in the member that gets the most through."""
    slopes, _ = nn.gradients(network, train[:100], train[:100])
    layers = network.layers(slopes).values()  # each is (members, neurons, inputs + 1)
    sizes = np.array([np.linalg.norm(Wb[:, :, -1], axis=1) for Wb in layers])
    return sizes[:, sizes.min(axis=0).argmax()]


deep = hourglass(2)
sizes = {
    "11 layers": gradient_sizes(build(hourglass(5))),
    "29 layers": gradient_sizes(build(deep)),
    "29 layers, a skip at every width": gradient_sizes(build(deep, skips=deep[:14])),
}
figure, (ax,) = panels(size=(6.5, 3.6))
for name, size in sizes.items():
    print(f"{name}: the first layer gets {size[0] / size[-1]:.1g} of the last layer's gradient")
    ax.semilogy(size[::-1], ".-", label=name)
ax.set(xlabel="Layers back from the output", ylabel="Size of the gradient")
ax.legend(loc="lower left", fontsize=9)
show(figure, "The gradient shrinks layer after layer, unless skips carry it to the first layers")

# %% [markdown]
# Even in the luckiest of the 29-layer networks, the first layer gets less than a thousandth of
# the last layer's gradient. With skips it gets more than a tenth. Notice that the middle stays
# starved: a skip takes the gradient *around* those layers, not through them.
#
# ## Study 2: the latent size
#
# Why did shallow runs fail? Everything passes through one ReLU. If its sum is negative for every
# mix, it gives 0 and its gate is shut, so no gradient reaches the encoder to mend it. The node is
# **dead**, and all that the decoder can learn is the average. Look inside the eight 11-layer
# networks. A `Tape` holds every node's value after a forward pass.

# %%
network = networks["11 layers"]
tape = nn.Tape(network, rows=len(test))
tape.forward(test.T)
latent_values = [value for value in tape.values if value.shape[1] == 1][-1]  # the 1-wide ReLU
active = np.mean(latent_values > 0, axis=(1, 2))
for share, score in zip(active, depth["11 layers"], strict=True):
    print(f"latent node above 0 for {share:4.0%} of the mixes: test MSE {score:.3f}")

# %% [markdown]
# Each run with a dead node has failed, though a live node is no guarantee. With two or three
# latent nodes, all of them would have to die. The paper found the same MSE, 0.008, for all
# three sizes.

# %%
latent = {"1 node": depth["11 layers"]}  # |= adds entries to a dictionary
latent |= {f"{size} nodes": trial(build(hourglass(5, latent=size))) for size in (2, 3)}
compare(latent, "Latent size")

# %% [markdown]
# The best runs are close, as in the paper. What the extra nodes buy here is fewer failures.
#
# ## Study 3: skips
#
# Now add one encoder layer to the decoder layer of the same width. Or use the **input-output
# skip**, which copies the known columns straight to the output, so that the network can spend all
# its effort on the recipe. The paper found the skip at width 25 best, and kept both of these.

# %%
skips = {"none": depth["11 layers"]}
skips |= {f"at {width}": trial(build(hourglass(5), skips=[width])) for width in (5, 10, 15, 20, 25)}
skips["in-out"] = trial(build(hourglass(5), pass_known=True))
skips["both"] = trial(build(hourglass(5), skips=[25], pass_known=True))
compare(skips, "Skips")

# %% [markdown]
# With a skip between hidden layers no run fails, and wide skips beat narrow ones. Our runs cannot
# separate 15, 20 and 25. The input-output skip alone still loses runs, since the recipe must still
# come through the latent node. Both together, the paper's choice, have the lowest mean, and
# only they clearly beat linear regression.
#
# So most of the information goes over the top of the hourglass. The finished network works, but
# not because a mix can be squeezed into one number.
#
# ## Study 4: masking
#
# So far the recipe was set to 0, or **masked**, in training as well as in the test. What if the
# network trains on complete rows? The paper reports that masking cut the test MSE by 85%.

# %%
masking = {
    "not masked": trial(build(hourglass(5), skips=[25], pass_known=True, mask_unknown=False)),
    "masked": skips["both"],
}
compare(masking, "Masking in training")
saving = 1 - masking["masked"].mean() / masking["not masked"].mean()
print(f"masking cuts the test MSE by {saving:.0%}")

# %% [markdown]
# We find a cut of over 70%. Shown the answer in training, the network learns to lean on it. Shown
# zeros in the test, it takes them for the recipe, and on average does worse than no network at all.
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
# **5.2 Rescue the deepest network.** Return a list with the one width at which you would put a
# skip in the 57-layer network, as in `return [3]`. Its widths are 29, 28, ... 2, 1, 2, ... 29. You
# pass if the mean test MSE is under 0.021.


# %%
def rescuing_skip():
    raise NotImplementedError


def rescued_score(chosen):
    score = trial(build(hourglass(1), skips=chosen[:1])).mean()
    print(f"mean test MSE with a skip at {chosen[0]}: {score:.3f}")
    return score


check("5.2", lambda: rescued_score(rescuing_skip()) < 0.021, True)

# %% [markdown]
# **5.3 Build it yourself.** From the node `x`, build a small hourglass: ReLU layers of widths 4, 1
# and 4, the first added to the third, and then a dense layer of 3 with `nn.sigmoid`. Return the
# last node. A ReLU layer is `nn.relu(nn.dense(x, 4))`, and a skip is a plain `+`.


# %%
def small_autoencoder(x):
    raise NotImplementedError


model = mix.build_adnn([True] * 3, [4, 1, 4], skips=[4], pass_known=False)
rows = np.random.default_rng(0).normal(size=(20, 3))
check(
    "5.3",
    lambda: nn.Network(small_autoencoder(nn.inputs(3))).predict(rows),
    model.predict(rows),  # the same graph and seed give the same numbers
)
