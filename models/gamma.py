"""Gamma-distributed measurements of known shape."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, alpha: Number, shape: Number, rate: Number) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Gamma(α, λ)."""
    with pm.Model() as gamma:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        pm.Gamma("x", alpha=alpha, beta=lam, observed=x)
    return gamma
