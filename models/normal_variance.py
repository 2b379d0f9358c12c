"""The Normal with a known mean."""

from typing import Any

import pymc as pm

from bothways.models.normal import compress
from bothways.models.recipe import Recipe


def model(x: Any, mu: Any, alpha: Any, beta: Any, reference: bool = False) -> pm.Model:
    """σ² ~ InverseGamma(α, β); x ~ Normal(μ, σ²)."""
    with pm.Model() as normal_variance:
        if reference:  # p(σ²) ∝ 1/σ²
            var = pm.HalfFlat("var")
            pm.Potential("reference", -pm.math.log(var))
        else:
            var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return normal_variance


RECIPE = Recipe(
    model=model,
    arguments=lambda prior, data: prior | data | {"reference": bool(prior["beta"] == 0)},
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
)
