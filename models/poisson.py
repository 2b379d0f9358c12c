"""Counts at an unknown rate."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.rate import arguments, gamma_prior
from bothways.models.recipe import Arguments, Recipe


def model(counts: Any, exposure: Any, shape: Any, rate: Any, proper: bool = True) -> pm.Model:
    """λ ~ Gamma(shape, rate); counts ~ Poisson(λ × exposure)."""
    with pm.Model() as poisson:
        lam = gamma_prior("lam", shape, rate, proper)
        pm.Poisson("counts", mu=lam * exposure, observed=counts)
    return poisson


def compress(arguments: Arguments) -> Arguments:
    """All the events, over all the exposure."""
    if len(arguments["counts"]) == 0:
        return arguments
    return arguments | {key: arguments[key].sum(keepdims=True) for key in ("counts", "exposure")}


def unseen(data: Arguments, counts: Any, future: float) -> Arguments:
    return {"counts": counts, "exposure": np.full(len(counts), float(future))}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("counts", "exposure"),
    compress=compress,
    unseen=unseen,
)
