"""Failures before the rth success."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(failures: Numbers, r: Number, a: Number, b: Number) -> pm.Model:
    """θ ~ Beta(a, b); failures ~ NegativeBinomial(r, θ)."""
    with pm.Model() as negative_binomial:
        theta = pm.Beta("theta", alpha=a, beta=b)
        pm.NegativeBinomial("failures", n=r, p=theta, observed=failures)
    return negative_binomial
