"""The Normal with a known variance."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, var: Number, mu0: Number, var0: Number, n: Number = 1) -> pm.Model:
    """μ ~ Normal(μ₀, σ₀²); x ~ Normal(μ, σ²/n), where each x is the mean of n measurements."""
    with pm.Model() as normal_mean:
        mu = pm.Normal("mu", mu=mu0, sigma=pm.math.sqrt(var0))
        pm.Normal("x", mu=mu, sigma=pm.math.sqrt(var / n), observed=x)
    return normal_mean
