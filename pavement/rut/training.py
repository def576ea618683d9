"""Training a rut model: fit it, score it on unseen sites, and calibrate its intervals."""

from __future__ import annotations

from typing import Any

import numpy as np

import nn
from nn import Array

from ..fitting.evaluation import NETWORK, Trial, baselines, unseen_bounds, verdict
from ..fitting.folds import cross_validate, folds
from ..fitting.intervals import Ratios
from ..fitting.record import Record
from ..fitting.rows import LEAST_GROUPS, Names, Rows, require_enough, require_inputs, resolved
from ..table import Table
from .model import LTPP_INPUTS, PAPER_INPUTS, WEAR, RutModel
from .paper import PARTS, fit_paper, paper_parts
from .recipes import fit_default, fit_since
from .roads import id_columns
from .surveys import Options, read_surveys, years_laid
from .validation import learn_forecast

MAX_INPUTS = 20
FEW_SITES = 20
UNSEEN = "unseen sites"


def train(surveys: Any, *, progress: nn.Progress | None = None, **options: Any) -> RutModel:
    """Fit a model to a table of surveys. Its `record` holds the scores and remarks."""
    table = Table(surveys)
    return build(table, checked_options(table, **options), progress)[0]


def checked_options(
    table: Table,
    inputs: Names = None,
    recipe: str = "default",
    group: str | None = None,
    id: Names = None,
    separate_roads: bool = False,
    rising: Names = None,
    since: float | None = None,
    seed: int = 0,
    credit: str = "",
) -> Options:
    if recipe not in ("default", "paper"):
        raise ValueError(f"the recipe is default or paper, not {recipe!r}")
    if recipe == "paper" and (rising or since is not None):
        raise ValueError("the paper's recipe has no --rising and no --since")
    if separate_roads and id:
        raise ValueError("--id says which rows are one road, and --separate-roads that none are")
    names, told = choose_inputs(table, inputs), resolved(table, rising)
    require_inputs(told, names, "--rising")
    ids = [] if separate_roads else id_columns(table, id)
    split_by = site_columns(table, group, ids if id else [], separate_roads)
    held = [name for name in names if recipe == "default" and name in (*WEAR, *told)]
    grouped_parts = recipe == "paper" and bool(group)
    return Options(recipe, names, held, ids, split_by, grouped_parts, since, seed, credit)


def choose_inputs(table: Table, inputs: Names) -> list[str]:
    if inputs is None:
        has_ltpp = all(name in table or table.near_miss(name) for name in LTPP_INPUTS)
        has_paper = all(name in table for name in PAPER_INPUTS)
        if not has_ltpp and (has_paper or "age_yr" not in table and "modulus_ksi" in table):
            return list(PAPER_INPUTS)
        return list(LTPP_INPUTS)
    names = resolved(table, inputs)
    if not 1 <= len(names) <= MAX_INPUTS:
        raise ValueError(f"inputs must name 1 to {MAX_INPUTS} columns")
    if "rut_mm" in names:
        raise ValueError("rut_mm is what the model predicts, so it cannot be an input")
    return names


def site_columns(table: Table, group: str | None, ids: list[str], separate: bool) -> list[str]:
    """The columns whose rows stay on one side of every split."""
    if group:
        return [table.resolve(group)]
    if "site" in table or table.near_miss("site"):
        return ["site"]  # a misspelt one is refused later: passing over it would split its sites
    if ids or separate:
        return ids
    if "section" in table:
        return ["section"]
    raise ValueError(
        f"{table.source} has no site or section column, and scores mislead if one road is on both "
        "sides of a split. Say which rows belong together:\n"
        "  --id COLUMN,COLUMN   rows that agree in these are surveys of one road\n"
        "  --group COLUMN       rows that share this are neighbours, as on one route\n"
        "  --separate-roads     every row is a different road\n"
        f"Its columns are: {', '.join(table.names[:40])}"
    )


def build(
    table: Table, options: Options, progress: nn.Progress | None = None, net: nn.Model | None = None
) -> tuple[RutModel, list[Trial], Rows]:
    """The model, the predictions behind its scores, and its rows. Given `net`, that is scored."""
    data, remarks = read_surveys(table, options)
    require_enough(data, table.source, LEAST_GROUPS + options.grouped_parts)
    fold = folds(data.group, seed=options.seed)
    laid, recent = years_laid(table, data, options.since)
    if len(set(fold[recent])) < LEAST_GROUPS:
        raise ValueError(f"{table.source} has too few sites laid since {options.since:g}")

    def fit(rows: Any) -> tuple[nn.Model, nn.History]:
        if options.recipe == "paper":
            return fit_paper(data.take(rows), options.grouped_parts, options.seed)
        if options.since is None:
            return fit_default(data.take(rows), options.rising, options.seed)
        return fit_since(data.take(rows), laid[rows], options.since, options.rising, options.seed)

    nets, unseen = cross_validate(lambda rows: fit(rows)[0], data.x, fold, progress)
    own, history = fit(slice(None))
    net = net or own
    scored, unseen = data.take(recent), unseen[recent]
    fitted = net.predict(scored.x)[:, 0]
    held_out = unseen_trials(scored, unseen, fold[recent], options)
    outcome, useful = verdict(held_out)
    forecast = learn_forecast(net, nets, table, data, fold, options)
    trials = [*training_trials(scored, fitted, options), *held_out, *forecast.trials]
    record = Record.of(
        table,
        options.recipe,
        options.seed,
        data_fingerprint=data.fingerprint(),
        dropped=data.dropped,
        group=", ".join(options.split_by),
        options={"id": options.id, "split_by": options.split_by, "since": options.since},
        credit=options.credit,
        history=history,
        scores=[trial.line("_mm") for trial in trials],
        remarks=[outcome, *remarks, *cautions(scored, fitted, options), *forecast.remarks],
        caution="" if useful else outcome,
    )
    model = RutModel(
        own,
        *RutModel.range_of(data),
        record,
        interval=Ratios.fit(scored.y, unseen, scored.group)
        if options.recipe == "default"
        else None,
        rising=options.rising,
        growth=forecast.growth,
        growing=forecast.growing,
        grouped_parts=options.grouped_parts,
    )
    return model, trials, data


def training_trials(data: Rows, fitted: Array, options: Options) -> list[Trial]:
    if options.recipe == "default":
        return [Trial.of("training", NETWORK, data, fitted)]
    part, row = paper_parts(data, options.grouped_parts, options.seed), np.arange(len(fitted))
    chosen = {name: part == k for k, name in enumerate(PARTS)} | {"all rows": part >= 0}
    # As in the paper, each row counts once here.
    return [Trial(name, NETWORK, data.y[k], fitted[k], row[k]) for name, k in chosen.items()]


def unseen_trials(data: Rows, unseen: Array, fold: Array, options: Options) -> list[Trial]:
    bounds = unseen_bounds(Ratios, data, unseen, fold) if options.recipe == "default" else None
    return [Trial.of(UNSEEN, NETWORK, data, unseen, bounds), *rut_baselines(UNSEEN, data, fold)]


def rut_baselines(part: str, data: Rows, fold: Array) -> list[Trial]:
    wear = np.isin(data.names, WEAR)
    logged = {"linear regression, log age and traffic": nn.Log(wear, 1).transform(data.x)}
    return baselines(part, data, fold, logged if wear.any() else {})


def cautions(data: Rows, fitted: Array, options: Options) -> list[str]:
    remarks = []
    if options.since is not None:
        remarks.append(
            f"It is a model of surfaces laid since {options.since:g}, and scored on them."
        )
    if options.recipe == "default":
        remarks.append(
            f"Inputs that can only deepen the rut: {', '.join(options.rising) or 'none'}."
        )
    if np.ptp(fitted) < 0.01 * data.y.std():
        remarks.append("No trend held from site to site: every road gets the mean depth.")
    if data.groups < FEW_SITES:
        remarks.append(f"With only {data.groups} sites, scores and intervals are rough.")
    return remarks
