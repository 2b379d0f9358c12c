"""The multivariate Normal with a known mean."""

from typing import Any

import pymc as pm

from bothways.models.covariance import inverse_wishart, jeffreys
from bothways.models.mvnormal import compress
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, mu: Any, df: Any, psi: Any, reference: bool = False) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); each row x ~ Normal(μ, Σ), with μ known."""
    with pm.Model() as mvnormal_covariance:
        cov = jeffreys("cov", mu.shape[0]) if reference else inverse_wishart("cov", df=df, psi=psi)
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal_covariance


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | {"x": data["x"], "mu": data["mu"], "reference": bool(prior["df"] == 0)}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
)
