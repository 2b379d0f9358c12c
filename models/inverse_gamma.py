"""Inverse-Gamma measurements of known shape."""

from typing import Any

import pymc as pm

from bothways.models.rate import arguments, averaged, gamma_prior
from bothways.models.recipe import Recipe


def model(x: Any, alpha: Any, shape: Any, rate: Any, proper: bool = True) -> pm.Model:
    """β ~ Gamma(shape, rate); x ~ InverseGamma(α, β)."""
    with pm.Model() as inverse_gamma:
        beta = gamma_prior("beta", shape, rate, proper)
        pm.InverseGamma("x", alpha=alpha, beta=beta, observed=x)
    return inverse_gamma


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=averaged(lambda x, known: 1 / (1 / x).mean()),
    unseen=lambda data, x, future: {"x": x},
)
