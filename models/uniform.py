"""The uniform with an unknown upper end."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, shape: Number, minimum: Number) -> pm.Model:
    """θ ~ Pareto(shape, minimum); x ~ Uniform(0, θ)."""
    with pm.Model() as uniform:
        theta = pm.Pareto("theta", alpha=shape, m=minimum)
        pm.Uniform("x", lower=0, upper=theta, observed=x)
    return uniform
