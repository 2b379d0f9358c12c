"""The coin."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe, distinct


def model(heads: Any, trials: Any, a: Any, b: Any, proper: bool = True) -> pm.Model:
    """θ ~ Beta(a, b); heads ~ Binomial(trials, θ). A single flip is one trial."""
    with pm.Model() as coin:
        theta = pm.Beta("theta", alpha=a, beta=b) if proper else improper.beta("theta", a, b)
        pm.Binomial("heads", n=trials, p=theta, observed=heads)
    return coin


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    heads = np.atleast_1d(data["flips" if "flips" in data else "successes"])
    trials = np.broadcast_to(data.get("trials", 1), heads.shape)
    return prior | improper.unless_positive(*prior.values()) | {"heads": heads, "trials": trials}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("heads", "trials"),
    compress=distinct("heads", "trials"),
    unseen=lambda data, heads, future: {"heads": heads, "trials": np.full(len(heads), future)},
)
