"""Inverse-Gamma measurements of known shape."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, alpha: Number, shape: Number, rate: Number) -> pm.Model:
    """β ~ Gamma(shape, rate); x ~ InverseGamma(α, β)."""
    with pm.Model() as inverse_gamma:
        beta = pm.Gamma("beta", alpha=shape, beta=rate)
        pm.InverseGamma("x", alpha=alpha, beta=beta, observed=x)
    return inverse_gamma
