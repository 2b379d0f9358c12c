"""Weibull lifetimes of known shape."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, censored: Numbers, k: Number, shape: Number, rate: Number) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Weibull(k, λ^(−1/k)). A censored lifetime exceeds its x."""
    with pm.Model() as weibull:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        lifetime = pm.Weibull.dist(alpha=k, beta=lam ** (-1 / k))
        watched_until = pm.math.switch(censored, x, float("inf"))
        pm.Censored("x", lifetime, lower=None, upper=watched_until, observed=x)
    return weibull
