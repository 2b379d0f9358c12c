"""Draws without replacement from a finite population."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe
from bothways.models.started import started_at


def model(
    successes: Any,
    draws: Any,
    found: Any,
    drawn: Any,
    population: Any,
    a: Any,
    b: Any,
    start: Any,
    proper: bool = True,
) -> pm.Model:
    """M ~ BetaBinomial(population, a, b); each sample is hypergeometric, from what is left.

    Before each sample, `drawn` items had been taken, and `found` of those were marked.
    """
    with pm.Model() as hypergeometric:
        if proper:
            marked = started_at(
                start, "marked", pm.BetaBinomial.dist, a, b, population, dtype="int64"
            )
        else:
            marked = improper.beta_binomial("marked", a, b, population, start)
        left, marked_left = population - drawn, marked - found
        pm.HyperGeometric("successes", N=left, k=marked_left, n=draws, observed=successes)
    return hypergeometric


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    successes, draws = data["successes"], data["draws"]
    return (
        data
        | improper.unless_positive(prior["a"], prior["b"])
        | {
            "found": successes.cumsum() - successes,
            "drawn": draws.cumsum() - draws,
            "a": prior["a"],
            "b": prior["b"],
            "start": successes.sum() + (data["population"] - draws.sum()) // 2,
        }
    )


def compress(arguments: Arguments) -> Arguments:
    """All the samples as one."""
    totals = {key: arguments[key].sum(keepdims=True) for key in ("successes", "draws")}
    return arguments | totals | {key: np.zeros(1, dtype=int) for key in ("found", "drawn")}


def unseen(data: Arguments, successes: Any, future: int) -> Arguments:
    same = {"draws": future, "found": data["successes"].sum(), "drawn": data["draws"].sum()}
    return {"successes": successes} | {key: np.full(len(successes), n) for key, n in same.items()}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("successes", "draws", "found", "drawn"),
    compress=compress,
    unseen=unseen,
)
