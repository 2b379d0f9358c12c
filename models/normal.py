"""The Normal with unknown mean and variance."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, mu0: Number, nu: Number, alpha: Number, beta: Number) -> pm.Model:
    """σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ Normal(μ, σ²)."""
    with pm.Model() as normal:
        var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        mu = pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var / nu))
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return normal
