"""Exponential lifetimes with an unknown rate."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, censored: Numbers, shape: Number, rate: Number) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Exponential(λ). A censored lifetime exceeds its x."""
    with pm.Model() as exponential:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        lifetime = pm.Exponential.dist(lam=lam)
        watched_until = pm.math.switch(censored, x, float("inf"))
        pm.Censored("x", lifetime, lower=None, upper=watched_until, observed=x)
    return exponential
