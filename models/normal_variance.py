"""The Normal with a known mean."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, mu: Number, alpha: Number, beta: Number) -> pm.Model:
    """σ² ~ InverseGamma(α, β); x ~ Normal(μ, σ²)."""
    with pm.Model() as normal_variance:
        var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return normal_variance
