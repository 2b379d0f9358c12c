"""The multivariate Normal with a known mean."""

from typing import Any

import pymc as pm

from bothways.models.covariance import flag, improper_inverse_wishart, inverse_wishart
from bothways.models.mvnormal import compress
from bothways.models.recipe import Arguments, Recipe


def model(x: Any, mu: Any, df: Any, psi: Any, proper: bool = True) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); each row x ~ Normal(μ, Σ), with μ known."""
    with pm.Model() as mvnormal_covariance:
        cov = (
            inverse_wishart("cov", df, psi) if proper else improper_inverse_wishart("cov", df, psi)
        )
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal_covariance


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    return prior | flag(prior) | {"x": data["x"], "mu": data["mu"]}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
)
