"""The lognormal with unknown mean and variance of the logarithm."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper, normal
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, mu0: Any, nu: Any, alpha: Any, beta: Any, proper: bool = True) -> pm.Model:
    """σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ LogNormal(μ, σ²)."""
    with pm.Model() as lognormal:
        if proper:
            var = pm.InverseGamma("var", alpha=alpha, beta=beta)
            mu = pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var / nu))
        else:
            var = improper.inverse_gamma("var", alpha, beta)
            mu = improper.normal("mu", mu0, nu, var)
        pm.LogNormal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return lognormal


def compress(arguments: Arguments) -> Arguments:
    logs = normal.compress(arguments | {"x": np.log(arguments["x"])})
    return logs | {"x": np.exp(logs["x"])} if "weights" in logs else arguments


RECIPE = Recipe(
    model=model,
    arguments=normal.arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
    scaled_by={"mu": "var"},
)
