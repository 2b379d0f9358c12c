"""The multivariate Normal with a known covariance, and a Normal prior on its mean.

Model: each row x ~ Normal(μ, Σ), with μ ~ Normal(μ₀, Σ₀).

As a function of μ, the exponent of likelihood times prior holds
N(x̄ − μ)ᵀΣ⁻¹(x̄ − μ) + (μ − μ₀)ᵀΣ₀⁻¹(μ − μ₀). A sum of two quadratics is a quadratic, so the
posterior is Normal: the precisions add, and each weights its own mean.

Update: Σₙ = (Σ₀⁻¹ + NΣ⁻¹)⁻¹ and μₙ = Σₙ(Σ₀⁻¹μ₀ + NΣ⁻¹x̄).

MAP: μ = μₙ.

Predictive: Normal(μₙ, Σₙ + Σ).
"""

import numpy as np

from bothways.closed_form import mvnormal_covariance
from bothways.closed_form.distributions import MvNormal
from bothways.closed_form.numerics.stable import add_precision_matrices
from bothways.closed_form.numerics.triangular import cholesky, stacked_root
from bothways.closed_form.types import Array, Real


def update(prior: MvNormal, n: int, mean: Array, cov_root: Array) -> MvNormal:
    """A covariance is held as its root R, so that Σ = RᵀR. That of x̄ is Σ/N."""
    if not n:
        return prior
    mu0, root = mean, cov_root / np.sqrt(n)
    if prior.proper:  # A flat prior has no precision to add.
        mu0, root = add_precision_matrices(prior.mu0, prior.root, mu0, root)
    return MvNormal.from_root(root, mu0=mu0)


def ml(n: int, mean: Array) -> Array:
    return np.where(n > 0, mean, np.nan)


def log_likelihood(mu: Array, n: int, mean: Array, scatter_root: Array, cov: Array) -> Real:
    return mvnormal_covariance.log_likelihood(cov, n, mean, scatter_root, mu)


def log_evidence(prior: MvNormal, n: int, mean: Array, scatter_root: Array, cov: Array) -> Real:
    """The likelihood at μ = x̄, times Normal(x̄ | μ₀, Σ₀ + Σ/N)/Normal(x̄ | x̄, Σ/N)."""
    if not n:
        return 0.0
    given_mu = MvNormal.from_root(cholesky(cov).T / np.sqrt(n), mu0=mean)
    overall = MvNormal.from_root(stacked_root(prior.root, given_mu.root), mu0=prior.mu0)
    at_peak = log_likelihood(mean, n, mean, scatter_root, cov)
    return at_peak - given_mu.logpdf(mean) + overall.logpdf(mean)


def predictive(belief: MvNormal, cov_root: Array) -> MvNormal:
    return MvNormal.from_root(stacked_root(belief.root, cov_root), mu0=belief.mu0)  # Σₙ + Σ
