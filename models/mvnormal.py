"""The multivariate Normal with unknown mean and covariance."""

import pymc as pm
from pytensor.tensor.linalg import cholesky

from bothways.models.recipes.covariance import InverseWishart
from bothways.models.types import Number, Numbers


def model(x: Numbers, mu0: Numbers, nu: Number, df: Number, psi: Numbers) -> pm.Model:
    """Σ ~ InverseWishart(df, Ψ); μ ~ Normal(μ₀, Σ/ν); each row x ~ Normal(μ, Σ)."""
    with pm.Model() as mvnormal:
        cov = InverseWishart("cov", df=df, psi=psi)
        mu = pm.MvNormal("mu", mu=mu0, chol=cholesky(cov) / pm.math.sqrt(nu))
        pm.MvNormal("x", mu=mu, cov=cov, observed=x)
    return mvnormal
