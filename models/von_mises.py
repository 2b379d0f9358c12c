"""Angles with an unknown mean direction and a known concentration."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(x: Numbers, kappa: Number, mu0: Number, kappa0: Number) -> pm.Model:
    """μ ~ VonMises(μ₀, κ₀), or uniform on the circle if κ₀ = 0; x ~ VonMises(μ, κ)."""
    with pm.Model() as von_mises:
        mu = pm.VonMises("mu", mu=mu0, kappa=kappa0)
        pm.VonMises("x", mu=mu, kappa=kappa, observed=x)
    return von_mises
