"""The multivariate Normal with a known covariance."""

from typing import Any

import pymc as pm

from bothways.models.mvnormal import compress
from bothways.models.recipe import Recipe


def model(x: Any, cov: Any, mu0: Any, cov0: Any) -> pm.Model:
    """μ ~ Normal(μ₀, Σ₀); each row x ~ Normal(μ, Σ), with Σ known."""
    with pm.Model() as mvnormal_mean:
        mu = pm.Flat("mu", shape=mu0.shape) if cov0 is None else pm.MvNormal("mu", mu=mu0, cov=cov0)
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal_mean


RECIPE = Recipe(
    model=model,
    arguments=lambda prior, data: prior | {"x": data["x"], "cov": data["cov"]},
    per_observation=("x",),
    compress=compress,
    unseen=lambda data, x, future: {"x": x},
)
