"""Recipes for the families that count successes, or faces."""

from functools import partial

import numpy as np
import pymc as pm

from bothways.models import coin, die, hypergeometric, negative_binomial
from bothways.models.recipe import Arguments, Recipe
from bothways.models.recipes import improper
from bothways.models.recipes.editing import started_at, with_prior
from bothways.models.types import Array, Number


def distinct(arguments: Arguments, key: str) -> Arguments:
    """Each distinct value of this argument, weighted by how often it occurs."""
    values, counts = np.unique(arguments[key], return_counts=True)
    return arguments | {key: values, "weights": counts}


def coin_arguments(prior: Arguments, data: Arguments) -> Arguments:
    heads = np.atleast_1d(data["flips" if "flips" in data else "successes"])
    trials = np.broadcast_to(data.get("trials", 1), heads.shape)
    return improper.arguments(prior, {"heads": heads, "trials": trials})


def distinct_flips(arguments: Arguments) -> Arguments:
    few = distinct(arguments, "heads")
    return few | {"trials": few["trials"][: len(few["heads"])]}


COIN = Recipe(
    model=coin.model,
    arguments=coin_arguments,
    per_observation=("heads", "trials"),
    improper_prior=partial(improper.beta, "theta"),
    compress=distinct_flips,
    unseen=lambda data, heads, future: {"heads": heads, "trials": np.full(len(heads), future)},
)


def die_arguments(prior: Arguments, data: Arguments) -> Arguments:
    """PyMC numbers the faces from 0."""
    if "counts" in data:
        return improper.arguments(prior, {"rolls": None, "counts": data["counts"][None]})
    order = np.argsort(data["faces"])
    rolls = order[np.searchsorted(data["faces"], data["rolls"], sorter=order)]
    return improper.arguments(prior, {"rolls": rolls, "counts": None})


def unseen_rolls(data: Arguments, outcomes: Array, future: int) -> Arguments:
    if future == 1:  # a face, numbered from 1, is a count of 1 among zeros
        faces = len(data["counts" if "counts" in data else "faces"])
        outcomes = (outcomes[:, None] == np.arange(1, faces + 1)).astype(int)
    return {"rolls": None, "counts": outcomes}


DIE = Recipe(
    model=die.model,
    arguments=die_arguments,
    per_observation=("rolls", "counts"),
    improper_prior=partial(improper.dirichlet, "p"),
    compress=lambda given: given if given["rolls"] is None else distinct(given, "rolls"),
    unseen=unseen_rolls,
    outcome=lambda data, counts: counts.argmax(axis=-1) + 1 if counts[0].sum() == 1 else counts,
)


def even_failures(arguments: Arguments) -> Arguments:
    """The same total, shared out as evenly as whole numbers allow."""
    n = len(arguments["failures"])
    if n <= 2:
        return arguments
    each, over = divmod(arguments["failures"].sum(), n)
    failures, weights = each + np.arange(2), np.array([n - over, over], dtype=float)
    return arguments | {"failures": failures[weights > 0], "weights": weights[weights > 0]}


NEGATIVE_BINOMIAL = Recipe(
    model=negative_binomial.model,
    arguments=improper.arguments,
    per_observation=("failures",),
    improper_prior=partial(improper.beta, "theta"),
    compress=even_failures,
    unseen=lambda data, failures, future: {"failures": failures},
)


def urn_arguments(prior: Arguments, data: Arguments) -> Arguments:
    """Samplers start as if half of the items that were never drawn were marked."""
    successes, draws = data["successes"], data["draws"]
    before = {"found": successes.cumsum() - successes, "drawn": draws.cumsum() - draws}
    start = successes.sum() + (data["population"] - draws.sum()) // 2
    return improper.arguments({"a": prior["a"], "b": prior["b"]}, data | before | {"start": start})


def with_start(model: pm.Model, start: Number) -> pm.Model:
    return with_prior(model, lambda: started_at(start, model["marked"]))


def one_sample(arguments: Arguments) -> Arguments:
    totals = {key: arguments[key].sum(keepdims=True) for key in ("successes", "draws")}
    return arguments | totals | {key: np.zeros(1, dtype=int) for key in ("found", "drawn")}


def unseen_samples(data: Arguments, successes: Array, future: int) -> Arguments:
    same = {"draws": future, "found": data["successes"].sum(), "drawn": data["draws"].sum()}
    return {"successes": successes} | {key: np.full(len(successes), n) for key, n in same.items()}


HYPERGEOMETRIC = Recipe(
    model=hypergeometric.model,
    arguments=urn_arguments,
    per_observation=("successes", "draws", "found", "drawn"),
    adjust=with_start,
    improper_prior=partial(improper.beta_binomial, "marked"),
    compress=one_sample,
    unseen=unseen_samples,
)
