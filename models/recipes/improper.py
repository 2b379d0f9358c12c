"""The improper limits of the priors: each is a flat variable, times the prior's own formula.

PyMC refuses a prior such as Gamma(0, 0), whose normalising constant is infinite. The posterior does
not need that constant, so a Potential adds the rest of the log density.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Transform

from bothways.models.recipe import Arguments
from bothways.models.recipes.covariance import Regressions, log_det
from bothways.models.recipes.editing import above
from bothways.models.types import Array, Number, Numbers, Tensor


def unless_positive(*numbers: float | Array) -> Arguments:
    """The argument that marks a prior as improper, unless all these numbers are positive."""
    return {} if all(np.all(np.greater(n, 0)) for n in numbers) else {"proper": False}


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    """For a family whose prior is proper when all its fields are positive."""
    return prior | data | unless_positive(*prior.values())


def beta(name: str, a: Number, b: Number) -> None:
    """p(θ) ∝ θ^(a − 1) (1 − θ)^(b − 1)."""
    theta = pm.Beta(name, alpha=1, beta=1)
    pm.Potential(f"{name}_prior", _log_power(theta, a - 1) + _log_power(1 - theta, b - 1))


def beta_binomial(name: str, a: Number, b: Number, population: Number, start: Number) -> None:
    """P(k) ∝ Γ(k + a) Γ(n − k + b)/(k! (n − k)!), where n is the population.

    That is infinite at k = 0 if a = 0, and at k = n if b = 0. Data that make the posterior proper
    rule those values out, so they are left out here.
    """

    def logp(k: Tensor, a: Number, b: Number, n: Number, start: Number) -> Tensor:
        ways = pt.gammaln(k + 1.0) + pt.gammaln(n - k + 1.0)
        inside = (k >= 0) & (k <= n) & (k + a > 0) & (n - k + b > 0)
        return pt.switch(inside, pt.gammaln(k + a) + pt.gammaln(n - k + b) - ways, -np.inf)

    pm.CustomDist(
        name,
        *(a, b, population, start),
        logp=logp,
        support_point=lambda rv, size, *given: given[-1].astype("int64"),
        dtype="int64",
    )


def dirichlet(name: str, alpha: Numbers) -> None:
    """p(p) ∝ Π p_k^(α_k − 1)."""
    p = pm.Dirichlet(name, a=pt.ones_like(alpha))
    pm.Potential(f"{name}_prior", _log_power(p, alpha - 1).sum())


def gamma(name: str, shape: Number, rate: Number) -> None:
    """p(λ) ∝ λ^(shape − 1) e^(−rate·λ)."""
    lam = pm.HalfFlat(name)
    pm.Potential(f"{name}_prior", _log_power(lam, shape - 1) - rate * lam)


def pareto(name: str, shape: Number, minimum: Number, edge: Number) -> None:
    """p(θ) ∝ θ^(−shape − 1) from the minimum upwards. Samplers stay above `edge`."""
    pm.CustomDist(
        name,
        *(shape, minimum, edge),
        logp=lambda theta, shape, minimum, edge: pt.switch(
            theta >= minimum, -(shape + 1) * pt.log(theta), -np.inf
        ),
        support_point=lambda rv, size, shape, minimum, edge: 2 * edge,
        default_transform=above(edge),
    )


def inverse_gamma(name: str, alpha: Number, beta: Number) -> Tensor:
    """p(σ²) ∝ (σ²)^(−α − 1) e^(−β/σ²)."""
    var = pm.HalfFlat(name)
    pm.Potential(f"{name}_prior", -(alpha + 1) * pt.log(var) - beta / var)
    return var


def normal_inverse_gamma(mu0: Number, nu: Number, alpha: Number, beta: Number) -> None:
    """p(σ²) as above, and p(μ | σ²) ∝ exp(−ν(μ − μ₀)²/(2σ²))/σ. The 1/σ remains when ν = 0."""
    var, mu = inverse_gamma("var", alpha, beta), pm.Flat("mu")
    pm.Potential("mu_prior", -(nu * (mu - mu0) ** 2 / var + pt.log(var)) / 2)


def mv_normal_inverse_gamma(mu0: Numbers, precision: Numbers, alpha: Number, beta: Number) -> None:
    """The same for p coefficients, with a matrix for ν and a factor 1/σ for each."""
    var, coef = inverse_gamma("var", alpha, beta), pm.Flat("coef", shape=mu0.shape)
    squares = pt.dot(coef - mu0, pt.dot(precision, coef - mu0))
    pm.Potential("coef_prior", -(squares / var + mu0.shape[0] * pt.log(var)) / 2)


def inverse_wishart(df: Number, psi: Numbers) -> Tensor:
    """p(Σ) ∝ |Σ|^(−(df + d + 1)/2) exp(−tr(ΨΣ⁻¹)/2), for any df and a Ψ that may be singular."""

    def logp(cov: Tensor, df: Tensor, psi: Tensor) -> Tensor:
        lower, d = pt.linalg.cholesky(cov), psi.shape[-1]
        inverse = pt.linalg.solve_triangular(lower, pt.eye(d), lower=True)
        trace = (inverse @ psi * inverse).sum(axis=(-2, -1))
        return -((df + d + 1) * log_det(lower) + trace) / 2

    return pm.CustomDist(
        "cov",
        *(df, psi),
        logp=logp,
        support_point=lambda rv, size, df, psi: pt.eye(psi.shape[-1]),
        signature="(),(d,d)->(d,d)",
        default_transform=Regressions(),
        class_name="ImproperInverseWishart",
    )


def normal_inverse_wishart(x: Numbers, mu0: Numbers, nu: Number, df: Number, psi: Numbers) -> None:
    """p(Σ) as above, and p(μ | Σ) ∝ |Σ|^(−1/2) exp(−ν(μ − μ₀)ᵀΣ⁻¹(μ − μ₀)/2), even when ν = 0.

    Searches begin at the mean of x: from far away the data look like a line, and they stall.
    """
    lower = pt.linalg.cholesky(inverse_wishart(df, psi))
    mu = flat("mu", pt.as_tensor(x.mean(axis=0)))
    squares = pt.square(pt.linalg.solve_triangular(lower, mu - mu0, lower=True)).sum()
    pm.Potential("mu_prior", -(nu * squares + log_det(lower)) / 2)


def flat(name: str, start: Tensor, transform: Transform | None = None) -> Tensor:
    """Like pm.Flat, but with the type and shape of `start`, where samplers begin."""
    axes = f"({','.join('ij'[: start.ndim])})"
    return pm.CustomDist(
        name,
        start,
        logp=lambda value, start: pt.zeros_like(value, dtype="float64").sum(),
        support_point=lambda rv, size, start: start,
        signature=f"{axes}->{axes}",
        dtype=start.dtype,
        default_transform=transform,
        class_name="Flat",
    )


def _log_power(x: Tensor, power: Number) -> Tensor:
    """log x^power, which is 0 for a power of 0 even at x = 0."""
    return pt.switch(pt.eq(power, 0), 0, power * pt.log(x))
