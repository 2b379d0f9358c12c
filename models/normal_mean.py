"""The Normal with a known variance."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.normal import compress
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, var: Any, mu0: Any, var0: Any, n: Any = 1, flat: bool = False) -> pm.Model:
    """μ ~ Normal(μ₀, σ₀²); x ~ Normal(μ, σ²/n), where each x is the mean of n measurements."""
    with pm.Model() as normal_mean:
        mu = pm.Flat("mu") if flat else pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var0))
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var / n), observed=x)
    return normal_mean


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    x = data["x"] if "x" in data else np.full(min(data["n"], 1), data["mean"])
    n, flat = float(max(data.get("n", 1), 1)), bool(prior["var0"] == np.inf)
    return prior | {"x": x, "var": data["var"], "n": n, "flat": flat}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x, "n": 1.0},
)
