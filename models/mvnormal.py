"""The multivariate Normal with unknown mean and covariance."""

from typing import Any

import numpy as np
import pymc as pm
from pytensor.tensor.linalg import cholesky

from bothways.models.covariance import (
    flag,
    improper_inverse_wishart,
    improper_normal,
    inverse_wishart,
)
from bothways.models.recipe import Arguments, Recipe
from bothways.models.regression import triangle


def model(x: Any, mu0: Any, nu: Any, df: Any, psi: Any, proper: bool = True) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); μ ~ Normal(μ₀, Σ/ν); each row x ~ Normal(μ, Σ)."""
    with pm.Model() as mvnormal:
        if proper:
            cov = inverse_wishart("cov", df=df, psi=psi)
            mu = pm.MvNormal("mu", mu=mu0, chol=cholesky(cov) / pm.math.sqrt(nu))
        else:
            cov = improper_inverse_wishart("cov", df, psi)
            mu = improper_normal("mu", mu0, nu, cov, start=x.mean(axis=0))
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal


def alternatives(arguments: Arguments) -> list[Arguments]:
    """The prior moved to the data, so that under a proper prior too the search starts there."""
    x = arguments["x"]
    return [arguments | {"mu0": x.mean(axis=0)}] if len(x) and arguments.get("proper", True) else []


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | flag(prior) | {"x": data["x"]}


def compress(arguments: Arguments) -> Arguments:
    """2d points of equal weight, in pairs about the mean, with the sample's scatter matrix."""
    x = arguments["x"]
    n, d = x.shape
    if n <= 2 * d:
        return arguments
    mean = x.mean(axis=0)
    mean += (x - mean).mean(axis=0)  # summing down a column loses the last digits
    steps = triangle(mean, x) * np.sqrt(d / n)
    points = np.vstack([mean - steps, mean + steps])
    return arguments | {"x": points, "weights": np.full(2 * d, n / (2 * d))}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
    scaled_by={"mu": "cov"},
    alternatives=alternatives,
)
