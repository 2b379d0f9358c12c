"""The lognormal with unknown mean and variance of the logarithm."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, mu0: Number, nu: Number, alpha: Number, beta: Number) -> pm.Model:
    """σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ LogNormal(μ, σ²)."""
    with pm.Model() as lognormal:
        var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        mu = pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var / nu))
        pm.LogNormal("x", mu=mu, sigma=pm.math.sqrt(var), observed=x)
    return lognormal
