"""Linear regression with an unknown noise variance."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(
    X: Numbers, y: Numbers, mu0: Numbers, precision: Numbers, alpha: Number, beta: Number
) -> pm.Model:
    """σ² ~ InverseGamma(α, β); b ~ Normal(μ₀, σ² Λ⁻¹); y ~ Normal(Xb, σ²)."""
    with pm.Model() as regression:
        var = pm.InverseGamma("var", alpha=alpha, beta=beta)
        coef = pm.MvNormal("coef", mu=mu0, tau=precision / var)
        pm.Normal("y", mu=pm.math.dot(X, coef), sigma=pm.math.sqrt(var), observed=y)
    return regression
