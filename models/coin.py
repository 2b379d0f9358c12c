"""The coin."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.recipe import Arguments, Recipe, distinct


def model(heads: Any, trials: Any, a: Any, b: Any) -> pm.Model:
    """θ ~ Beta(a, b); heads ~ Binomial(trials, θ). A single flip is one trial."""
    with pm.Model() as coin:
        theta = pm.Beta("theta", alpha=a, beta=b)
        pm.Binomial("heads", n=trials, p=theta, observed=heads)
    return coin


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    heads = np.atleast_1d(data["flips" if "flips" in data else "successes"])
    return prior | {"heads": heads, "trials": np.broadcast_to(data.get("trials", 1), heads.shape)}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("heads", "trials"),
    compress=distinct("heads", "trials"),
    unseen=lambda data, heads, future: {"heads": heads, "trials": np.full(len(heads), future)},
)
