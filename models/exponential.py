"""Exponential lifetimes, some perhaps censored."""

from typing import Any

import pymc as pm

from bothways.models.rate import arguments, averaged, gamma_prior, right_censored, uncensored
from bothways.models.recipe import Recipe


def model(
    x: Any, censored: Any, shape: Any, rate: Any, proper: bool = True, censoring: bool = True
) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Exponential(λ). A censored lifetime exceeds its x."""
    with pm.Model() as exponential:
        lam = gamma_prior("lam", shape, rate, proper)
        if censoring:
            right_censored(
                pm.Exponential.dist, lambda x, lam: -lam * x, lam, x=x, censored=censored
            )
        else:
            pm.Exponential("x", lam=lam, observed=x)
    return exponential


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x", "censored"),
    compress=averaged(lambda x, known: x.mean()),
    unseen=uncensored,
)
