"""The multivariate Normal with a known mean."""

import pymc as pm

from bothways.models.recipes.covariance import InverseWishart
from bothways.models.types import Number, Numbers


def model(x: Numbers, mu: Numbers, df: Number, psi: Numbers) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); each row x ~ Normal(μ, Σ), with μ known."""
    with pm.Model() as mvnormal_covariance:
        cov = InverseWishart("cov", df=df, psi=psi)
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal_covariance
