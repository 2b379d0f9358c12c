"""The Normal with a known mean."""

from typing import Any

import pymc as pm

from bothways.models import improper
from bothways.models.normal import compress
from bothways.models.recipe import Recipe


def model(x: Any, mu: Any, alpha: Any, beta: Any, proper: bool = True) -> pm.Model:
    """σ² ~ InverseGamma(α, β); x ~ Normal(μ, σ²)."""
    with pm.Model() as normal_variance:
        if proper:
            var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        else:
            var = improper.inverse_gamma("var", alpha, beta)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return normal_variance


RECIPE = Recipe(
    model=model,
    arguments=improper.arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
)
