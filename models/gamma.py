"""Gamma-distributed measurements of known shape."""

from typing import Any

import pymc as pm

from bothways.models.rate import arguments, averaged, gamma_prior
from bothways.models.recipe import Recipe


def model(x: Any, alpha: Any, shape: Any, rate: Any, proper: bool = True) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Gamma(α, λ)."""
    with pm.Model() as gamma:
        lam = gamma_prior("lam", shape, rate, proper)
        pm.Gamma("x", alpha=alpha, beta=lam, observed=x)
    return gamma


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=averaged(lambda x, known: x.mean()),
    unseen=lambda data, x, future: {"x": x},
)
