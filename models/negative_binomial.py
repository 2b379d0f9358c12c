"""Failures before the rth success."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe


def model(failures: Any, r: Any, a: Any, b: Any, proper: bool = True) -> pm.Model:
    """θ ~ Beta(a, b); failures ~ NegativeBinomial(r, θ)."""
    with pm.Model() as negative_binomial:
        theta = pm.Beta("theta", alpha=a, beta=b) if proper else improper.beta("theta", a, b)
        pm.NegativeBinomial("failures", n=r, p=theta, observed=failures)
    return negative_binomial


def compress(arguments: Arguments) -> Arguments:
    """The same total, shared out as evenly as whole numbers allow."""
    n = len(arguments["failures"])
    if n <= 2:
        return arguments
    each, over = divmod(arguments["failures"].sum(), n)
    weights = np.array([n - over, over], dtype=float)
    return arguments | {
        "failures": (each + np.arange(2))[weights > 0],
        "weights": weights[weights > 0],
    }


RECIPE = Recipe(
    model=model,
    arguments=improper.arguments,
    per_observation=("failures",),
    compress=compress,
    unseen=lambda data, failures, future: {"failures": failures},
)
