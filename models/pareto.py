"""A power-law tail above a known minimum."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.rate import arguments, averaged, gamma_prior
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, minimum: Any, shape: Any, rate: Any, proper: bool = True) -> pm.Model:
    """α ~ Gamma(shape, rate); x ~ Pareto(α, minimum)."""
    with pm.Model() as pareto:
        alpha = gamma_prior("alpha", shape, rate, proper)
        pm.Pareto("x", alpha=alpha, m=minimum, observed=x)
    return pareto


def geometric_mean(x: Any, known: Arguments) -> float:
    return float(known["minimum"] * np.exp(np.log(x / known["minimum"]).mean()))


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=averaged(geometric_mean),
    unseen=lambda data, x, future: {"x": x},
)
