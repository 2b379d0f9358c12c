"""Weibull lifetimes of known shape, some perhaps censored."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.rate import arguments, averaged, gamma_prior, right_censored, uncensored
from bothways.models.recipe import Arguments, Recipe


def model(
    x: Any,
    censored: Any,
    k: Any,
    shape: Any,
    rate: Any,
    proper: bool = True,
    censoring: bool = True,
) -> pm.Model:
    """λ ~ Gamma(shape, rate); x ~ Weibull(k, λ^(−1/k)). A censored lifetime exceeds its x."""
    with pm.Model() as weibull:
        scale = gamma_prior("lam", shape, rate, proper) ** (-1 / k)
        if censoring:
            right_censored(pm.Weibull.dist, log_survival, k, scale, x=x, censored=censored)
        else:
            pm.Weibull("x", alpha=k, beta=scale, observed=x)
    return weibull


def log_survival(x: Any, k: Any, scale: Any) -> Any:
    return -((x / scale) ** k)


def power_mean(x: Any, known: Arguments) -> float:
    return float(x.max() * np.mean((x / x.max()) ** known["k"]) ** (1 / known["k"]))


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x", "censored"),
    compress=averaged(power_mean),
    unseen=uncensored,
)
