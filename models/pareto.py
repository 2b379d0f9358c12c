"""A power-law tail above a known minimum."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, minimum: Number, shape: Number, rate: Number) -> pm.Model:
    """α ~ Gamma(shape, rate); x ~ Pareto(α, minimum)."""
    with pm.Model() as pareto:
        alpha = pm.Gamma("alpha", alpha=shape, beta=rate)
        pm.Pareto("x", alpha=alpha, m=minimum, observed=x)
    return pareto
