"""The multivariate Normal with unknown mean and covariance."""

from typing import Any

import numpy as np
import pymc as pm
from pytensor.tensor.linalg import cholesky

from bothways.models.covariance import inverse_wishart, jeffreys
from bothways.models.recipe import Arguments, Recipe
from bothways.models.regression import triangle


def model(x: Any, mu0: Any, nu: Any, df: Any, psi: Any, reference: bool = False) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); μ ~ Normal(μ₀, Σ/ν); each row x ~ Normal(μ, Σ)."""
    with pm.Model() as mvnormal:
        if reference:  # p(μ, Σ) ∝ |Σ|^(−(d + 1)/2)
            cov, mu = jeffreys("cov", mu0.shape[0]), flat("mu", start=x.mean(axis=0))
        else:
            cov = inverse_wishart("cov", df=df, psi=psi)
            mu = pm.MvNormal("mu", mu=mu0, chol=cholesky(cov) / pm.math.sqrt(nu))
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal


def flat(name: str, start: Any) -> Any:
    """`pm.Flat` with a starting point. From far away the data look like a line; searches stall."""
    return pm.CustomDist(
        name,
        start,
        logp=lambda value, start: pm.math.zeros_like(value).sum(axis=-1),
        support_point=lambda rv, size, start: start,
        signature="(d)->(d)",
        class_name="Flat",
    )


def alternatives(arguments: Arguments) -> list[Arguments]:
    """The prior moved to the data, so that under a proper prior too the search starts there."""
    x = arguments["x"]
    return [arguments | {"mu0": x.mean(axis=0)}] if len(x) and not arguments["reference"] else []


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | {"x": data["x"], "reference": bool(prior["nu"] == 0)}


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
