"""The multivariate Normal with a known covariance."""

import pymc as pm

from bothways.models.types import Numbers


def model(x: Numbers, cov: Numbers, mu0: Numbers, cov0: Numbers) -> pm.Model:
    """μ ~ Normal(μ₀, Σ₀); each row x ~ Normal(μ, Σ), with Σ known."""
    with pm.Model() as mvnormal_mean:
        mu = pm.MvNormal("mu", mu=mu0, cov=cov0)
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal_mean
