"""Counts of events at an unknown rate."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(counts: Numbers, exposure: Numbers, shape: Number, rate: Number) -> pm.Model:
    """λ ~ Gamma(shape, rate); counts ~ Poisson(λ × exposure)."""
    with pm.Model() as poisson:
        lam = pm.Gamma("lam", alpha=shape, beta=rate)
        pm.Poisson("counts", mu=lam * exposure, observed=counts)
    return poisson
