# %% [markdown]
# # Lesson 8: From a lab table to a checked design, and out of the library
#
# **What you will do.** Train the mix paper's network on a lab's table, and find that many of its
# designs miss their targets. Add a checker, and get designs worth a trial batch. Then export a
# model, and run it where neither this library nor NumPy exists.
#
# **What you need.** Lessons 5 and 7, and about 30 minutes.
#
# **The data is synthetic**, and so is every design here: none is a recipe for real asphalt. In
# return we know each mix's true results, which no real lab does.

# %%
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import draw
import numpy as np
import pandas as pd
from course import check, show, true_results

import pavement
from pavement import mix
from pavement.plots.mix import design_chart

# %% [markdown]
# ## The table
#
# Asphalt is stone glued with bitumen, the **binder**, which is the costly part. Too little binder
# and it cracks; too much and it ruts. A **balanced mix design** must pass a test for each:
#
# | Columns | Meaning | Role |
# |---|---|---|
# | `fi` | flexibility index, from a cracking test | target: at least |
# | `rut_mm` | depth after `passes` of a wheel, in the Hamburg test | target: at most |
# | `mix_type`, `layer`, `nmas`, `gyrations` | kind of mix, top stone size, compaction | known |
# | `pg_high`, `pg_low`, `polymer` | the binder's grade, hot and cold (°C); its additive | known |
# | `abr`, `rap`, `ras` | recycled binder, pavement and shingles (%) | known |
# | `air_voids`, `vma` | air, and all the space between the stones (%) | known, or proposed |
# | `binder`, `passing_...` | binder content; the stone passing each sieve (%) | to be designed |
#
# Each row is one specimen. Specimens of the same mix scatter widely.

# %%
lab = mix.simulate(mixes=400)
columns = ["mix_id", "nmas", "pg_high", "abr", "binder", "passing_4.75", "fi", "rut_mm"]
print(lab[columns].head(8).to_string(index=False))

# %% [markdown]
# ## The paper's recipe
#
# `mix.train` first prepares the table as the paper does:
#
# 1. It drops aged specimens, outliers among a mix's specimens, and mixes that scatter too much.
# 2. It turns percent passing into percent retained on each sieve: what passed the one above,
#    less what passes this one.
# 3. It makes a category into one column of 0 or 1 for each choice, which is called **one-hot**.
# 4. It evens out each skewed column with the Yeo-Johnson transform, which for positive $x$ is
#    $((1 + x)^p - 1) / p$. A power $p$ below 1 pulls in a long tail. Then it scales all to 0..1.
#
# Then it trains lesson 5's network, with both skips, for 300 epochs. Specimens of one mix leak just
# as surveys of one site do, so it holds back whole mixes.

# %%
paper = mix.train(lab, recipe="paper")
print(f"{len(lab)} rows, of which these were dropped:")
for step, rows in paper.record.dropped:
    print(f"{rows:5}  {step}")
scores = pd.DataFrame(paper.record.scores).set_index("output")
print(scores[["mae", "r2", "r2_of_linear"]].head(9).round(2))

# %% [markdown]
# On unseen mixes, binder content has an $R^2$ of 0.97. (`mae` is the mean size of the error, and
# the last column is linear regression's $R^2$.) But that says how well it guesses the recipe of an
# existing mix. The designer's question is different: *will the mix that it proposes pass?*
#
# ## Do its designs pass?
#
# Let us ask for 100 designs. We take mixes that the model has never seen, and set targets that each
# of them beats by 15%, so that every request can be met. The simulator then tells us the truth.

# %%
knowns = ["mix_type", "nmas", "layer", "gyrations", "pg_high", "pg_low", "polymer"]
knowns += ["abr", "rap", "ras", "passes", "air_voids", "vma"]
originals = mix.simulate(mixes=100, seed=10).drop_duplicates("mix_id", ignore_index=True)
targets = true_results(originals) * [1 / 1.15, 1 / 0.85]  # fi, rut_mm
requests = originals[knowns].join(targets)


def shares(designs):
    """Each design's true results, as shares of the targets."""
    return true_results(designs) / targets


def passes(designs):
    return (shares(designs)["fi"] >= 1) & (shares(designs)["rut_mm"] <= 1)


proposed = mix.design(paper, requests, alternatives=1)
print(f"{passes(proposed).sum()} of {len(requests)} designs truly meet both targets")
print(shares(proposed).quantile([0.1, 0.5, 0.9]).round(2))

# %% [markdown]
# Only 68 pass, and nothing warns you which. It is not for want of a margin: the median design has
# 9% more FI than it needs, and 15% less rut. The trouble is the scatter. A tenth of the designs
# have an FI under 0.92 of the target.
#
# Where does that come from? For each request we know one mix that passes, the original. Swap its
# parts into the design, one at a time. And try the obvious remedy, which is to ask for more.

# %%
sieves = [name for name in originals if name.startswith("passing")]
stricter = requests.assign(fi=1.3 * requests["fi"], rut_mm=0.7 * requests["rut_mm"])
variants = {
    "as proposed": proposed,
    "with the original's binder content": proposed.assign(binder=originals["binder"]),
    "with the original's gradation": proposed.assign(**originals[sieves]),
    "asked for 30% better results": mix.design(paper, stricter, alternatives=1),
}
for name, designs in variants.items():
    median = shares(designs)["fi"].median()
    print(f"{name:35}{passes(designs).sum():4} pass; median FI {median:.2f}")

# %% [markdown]
# The gradation is to blame: with the original's, 99 pass, and with its binder content only 74. And
# asking for more is a weak remedy: a target that is 30% higher moves the median FI only from 1.09
# to 1.11 of the first target, and 81 pass. Nothing in the paper's method tests a design.
#
# ## Propose, then check
#
# The other direction is easier: one mix has one true result. So the default recipe also trains a
# **checker**, several small networks that predict the tests from the mix. Its errors on unseen
# mixes give it a standard deviation $\sigma$. Take the log of a new batch's result to be the log
# of the prediction plus $\sigma z$, where $z$ is a standard normal error. The batch fails only if
# $\sigma z$ eats the whole gap down to the log of the target, so
#
# $$P(\text{pass}) = \Phi \left( \frac{\ln \text{predicted} - \ln \text{target}}{\sigma} \right)$$
#
# where $\Phi$ is the area under the normal curve up to that point. For an "at most" target, swap
# the two logs, and for both targets, multiply the chances. You will know this as a reliability
# index, from structural design.
#
# Only a mix with a chance of 0.9 or more gets the status `meets`. First let the checker judge the
# ADNN's designs, with `mix.predict`. Then let `mix.design` search for its own. It looks for the
# most usual mix that still `meets` if the plant's binder content drifts by 0.1%. It keeps to mixes
# like those in the table, since a search tends to find the checker's mistakes. The ADNN only
# supplies one of its starting mixes.

# %%
model = mix.train(lab)
judged = mix.predict(model, proposed[[*requests, "binder", *sieves]])
searched = mix.design(model, requests, alternatives=1)
for name, designs in ("The ADNN's designs", judged), ("The search's designs", searched):
    counts = passes(designs).groupby(designs["status"]).agg(designs="size", truly_pass="sum")
    print(name, counts, sep="\n", end="\n\n")
draw.margins({"ADNN alone": shares(proposed), "Searched and checked": shares(searched)})

# %% [markdown]
# The checker vouches for only 20 of the ADNN's designs, and 20 of those truly pass. It is cautious:
# `unlikely` means "under 0.9", and 47 such designs pass too. The search finds a mix that `meets`
# for 99 requests, and 99 of those truly pass. A request outside the table's ranges is `refused`.
#
# ## One job
#
# Here is a surface mix with 20% recycled binder, which needs an FI of at least 8 and a rut of at
# most 6 mm. We get three alternatives. Each has a binder content in steps of 0.1%, and a window,
# from `binder_min` to `binder_max`, in which its gradation still `meets`.

# %%
job = {"mix_type": "AC", "nmas": 9.5, "layer": "surface", "gyrations": 70}  # |= adds more
job |= {"pg_high": 64, "pg_low": -22, "polymer": "no", "abr": 20, "rap": 22, "ras": 0}
job |= {"passes": 7500, "fi": 8, "rut_mm": 6}
designs = mix.design(model, pd.DataFrame([job]))
columns = ["binder", "binder_min", "binder_max", "predicted_fi", "predicted_rut_mm", "status"]
print(designs[columns].round(1).to_string(index=False))
show(design_chart(model, designs), "Three gradations, their binder windows and predicted results")

# %% [markdown]
# A plant cannot make any curve that it likes: it blends the stockpiles that it has. Give their
# gradations, and the search is over whole percentages of each.

# %%
piles = pd.DataFrame(
    [
        ["chips", 100, 92, 30, 6, 4, 3, 3, 2, 2],
        ["screenings", 100, 100, 98, 72, 46, 29, 19, 13, 9],
        ["sand", 100, 100, 98, 86, 68, 46, 18, 6, 3],
    ],
    columns=["stockpile", *sieves],
)
blend = mix.design(model, pd.DataFrame([job]), alternatives=1, stockpiles=piles)
print(blend.filter(regex="^binder|^share|status").to_string(index=False))

# %% [markdown]
# These are mixes to try in the lab, not to pave with. And a tool that you can trust must be able to
# say no. Ask for the impossible, and then for something outside the table. (`job | {...}` is a copy
# of the job with those entries changed.)

# %%
hard = mix.design(model, pd.DataFrame([job | {"fi": 20}, job | {"abr": 70}]), alternatives=1)
for status, note in zip(hard["status"], hard["note"], strict=True):
    print(status, *note.split("; "), sep="\n    ")

# %% [markdown]
# ## Out of the library
#
# A trained network is only arithmetic, as lesson 6 showed. `pavement.equation` writes it as
# `"python"`, `"c"`, `"latex"` or, if it is small, `"excel"`, with the scalers folded in. Here is
# the whole of the built-in rut model.

# %%
rut_code = pavement.equation(pavement.load("ltpp"), "python")
print(rut_code[rut_code.index("import math") :])

# %% [markdown]
# To show that it needs nothing else, run it in a second Python that is started with `-I -S`, which
# hides every installed package.


# %%
def run_alone(code, inputs):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "exported.py")
        program.write_text(f"{code}\nimport json\nprint(json.dumps(predict(*{inputs})))", "utf-8")
        return json.loads(subprocess.check_output([sys.executable, "-I", "-S", program]))


rut_alone = run_alone(rut_code, [6.0, 18.0, 10.0, 2e6])
rut_here = pavement.load("ltpp").predict(
    thickness_in=6, temperature_c=18, age_yr=10, esal_total=2e6
)
print(f"rut depth: {rut_alone:.10f} alone, {rut_here:.10f} in the library")

# %% [markdown]
# They agree to ten decimals. Call `in_range` before you trust `predict`. A mix model can be
# exported too, but as its ADNN alone, marked `UNCHECKED`, and you have seen what that is worth.
#
# You have now gone from one neuron to both papers. Lesson 9 turns to a table of your own.
#
# ## Exercises
#
# **8.1 Passing to retained.** `passing` lists the percent that passes each sieve, coarsest first.
# Return the percent that each sieve retains. The top one retains all that does not pass it.


# %%
def retained(passing):
    raise NotImplementedError


check(
    "8.1",
    lambda: 100 - np.cumsum(retained([98, 91, 60, 38, 25])),  # undoing it gives passing again
    [98, 91, 60, 38, 25],
)

# %% [markdown]
# **8.2 The chance of passing.** Return the chance that a batch meets both targets, by the formula
# above, with the same `sigma` for both tests. `NormalDist().cdf(z)` is $\Phi(z)$.


# %%
from statistics import NormalDist


def pass_chance(fi, fi_target, rut, rut_target, sigma):
    raise NotImplementedError


check(
    "8.2",
    lambda: pass_chance(fi=9.3, fi_target=8, rut=5.2, rut_target=6, sigma=0.1),
    (1 - NormalDist(np.log(9.3), 0.1).cdf(np.log(8))) * NormalDist(np.log(5.2), 0.1).cdf(np.log(6)),
)

# %% [markdown]
# **8.3 Recycle more.** The client wants 40% recycled binder in our job, and an FI of at least 14.
# Change the binder's grade or its polymer until a design `meets`. Return your changes, as in
# `return {"pg_high": 70}`. Start with `return {}`, and read the note.


# %%
def binder_changes():
    raise NotImplementedError


def meets_with(changes):
    if not set(changes) <= {"pg_high", "pg_low", "polymer"}:
        raise ValueError("only pg_high, pg_low and polymer may change")
    request = job | {"abr": 40, "rap": 38, "fi": 14} | changes
    best = mix.design(model, pd.DataFrame([request])).iloc[0]
    print(f"{best['status']}, with {best['binder']}% binder", *best["note"].split("; "), sep="\n")
    return best["status"] == "meets"


check("8.3", lambda: meets_with(binder_changes()), True)
