"""The improper limits of the priors: each is a flat variable, times the prior's own formula.

PyMC refuses a prior such as Gamma(0, 0), whose normalising constant is infinite. The posterior does
not need that constant, so a Potential adds the rest of the log density.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bothways.models.recipe import Arguments


def unless_positive(*numbers: Any) -> Arguments:
    """The argument that tells a model builder of an improper prior, if any number makes it one."""
    return {} if all(np.all(np.greater(n, 0)) for n in numbers) else {"proper": False}


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    """For a family whose prior is proper when all its fields are positive."""
    return prior | data | unless_positive(*prior.values())


def least_eigenvalue(matrix: Any) -> float:
    """Of the matrix scaled to a unit diagonal, less rounding error: not positive if singular."""
    sd = np.sqrt(np.diag(matrix))
    unit = np.where(sd > 0, sd, 1)
    least = np.linalg.eigh(matrix / unit / unit[:, None]).eigenvalues[0]
    return float(least - 4 * len(matrix) * np.finfo(float).eps)


def times(flat: Any, log_density: Any) -> Any:
    pm.Potential(f"{flat.name}_prior", log_density)
    return flat


def beta(name: str, a: Any, b: Any) -> Any:
    """p(θ) ∝ θ^(a − 1) (1 − θ)^(b − 1)."""
    theta = pm.Beta(name, alpha=1, beta=1)
    return times(theta, _log_power(theta, a - 1) + _log_power(1 - theta, b - 1))


def beta_binomial(name: str, a: Any, b: Any, n: Any, start: Any) -> Any:
    """P(k) ∝ Γ(k + a) Γ(n − k + b)/(k! (n − k)!).

    That is infinite at k = 0 if a = 0, and at k = n if b = 0. Data that make the posterior proper
    rule those values out, so they are left out here.
    """

    def logp(k: Any, a: Any, b: Any, n: Any, start: Any) -> Any:
        ways = pt.gammaln(k + 1.0) + pt.gammaln(n - k + 1.0)
        inside = (k >= 0) & (k <= n) & (k + a > 0) & (n - k + b > 0)
        return pt.switch(inside, pt.gammaln(k + a) + pt.gammaln(n - k + b) - ways, -np.inf)

    return pm.CustomDist(
        name,
        *(a, b, n, start),
        logp=logp,
        support_point=lambda rv, size, *given: given[-1].astype("int64"),
        dtype="int64",
    )


def dirichlet(name: str, alpha: Any) -> Any:
    """p(p) ∝ Π p_k^(α_k − 1)."""
    p = pm.Dirichlet(name, a=pt.ones_like(alpha))
    return times(p, _log_power(p, alpha - 1).sum())


def gamma(name: str, shape: Any, rate: Any) -> Any:
    """p(λ) ∝ λ^(shape − 1) e^(−rate·λ)."""
    lam = pm.HalfFlat(name)
    return times(lam, _log_power(lam, shape - 1) - rate * lam)


def inverse_gamma(name: str, alpha: Any, beta: Any) -> Any:
    """p(σ²) ∝ (σ²)^(−α − 1) e^(−β/σ²)."""
    var = pm.HalfFlat(name)
    return times(var, -(alpha + 1) * pt.log(var) - beta / var)


def normal(name: str, mu0: Any, nu: Any, var: Any) -> Any:
    """p(μ | σ²) ∝ exp(−ν(μ − μ₀)²/(2σ²))/σ. The 1/σ remains when ν = 0."""
    mu = pm.Flat(name)
    return times(mu, -(nu * (mu - mu0) ** 2 / var + pt.log(var)) / 2)


def mv_normal(name: str, mu0: Any, precision: Any, var: Any) -> Any:
    """The same for p coefficients, with a matrix for ν and a factor 1/σ for each."""
    coef = pm.Flat(name, shape=mu0.shape)
    squares = pt.dot(coef - mu0, pt.dot(precision, coef - mu0))
    return times(coef, -(squares / var + mu0.shape[0] * pt.log(var)) / 2)


def _log_power(x: Any, power: Any) -> Any:
    """log x^power, which is 0 for a power of 0 even at x = 0."""
    return pt.switch(pt.eq(power, 0), 0, power * pt.log(x))
