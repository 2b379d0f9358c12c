"""The multivariate Normal with unknown mean and covariance, and a Normal-inverse-Wishart prior.

Model: each row x ~ Normal(μ, Σ) in d dimensions, with μ | Σ ~ Normal(μ₀, Σ/ν) and
Σ ~ InverseWishart(df, Ψ).

With mean x̄ and S = Σ(x − x̄)(x − x̄)ᵀ, the likelihood is |Σ|^(−N/2) exp(−tr[(S + N(x̄ − μ)²)Σ⁻¹]/2),
where v² stands for vvᵀ. Multiply by the prior, and complete the square in μ as in one dimension:

    N(x̄ − μ)² + ν(μ − μ₀)² = (ν + N)(μ − μₙ)² + νN(x̄ − μ₀)²/(ν + N).

Update: μₙ = (νμ₀ + Nx̄)/νₙ, νₙ = ν + N, dfₙ = df + N and Ψₙ = Ψ + S + νN(x̄ − μ₀)²/νₙ.

MAP: μ = μₙ and Σ = Ψₙ/(dfₙ + d + 2).

Predictive: multivariate t with k = dfₙ − d + 1 degrees of freedom, location μₙ and scale matrix
(1 + 1/νₙ) Ψₙ/k.
"""

import numpy as np

from bothways.closed_form import mvnormal_covariance
from bothways.closed_form.distributions import MvStudentT, NormalInverseWishart
from bothways.closed_form.numerics.stable import ratio, weighted_mean
from bothways.closed_form.numerics.triangular import stacked_root
from bothways.closed_form.types import Array, Real


def update(
    prior: NormalInverseWishart, n: int, mean: Array, scatter_root: Array
) -> NormalInverseWishart:
    """A matrix is held as its root R, so that S = RᵀR. Stacking roots adds their matrices."""
    if not n:
        return prior
    return NormalInverseWishart.from_root(
        stacked_root(deviations(prior, n, mean, scatter_root), prior.rows),
        mu0=weighted_mean(prior.mu0, prior.nu, mean, n),
        nu=prior.nu + n,
        df=prior.df + n,
    )


def deviations(prior: NormalInverseWishart, n: int, mean: Array, scatter_root: Array) -> Array:
    """Rows A with AᵀA = Ψₙ − Ψ: the spread within the data, and that between data and prior."""
    return np.vstack([scatter_root, np.sqrt(prior.nu * n / (prior.nu + n)) * (mean - prior.mu0)])


def ml(n: int, mean: Array, scatter_root: Array) -> tuple[Array, Array]:
    return np.where(n > 0, mean, np.nan), ratio(scatter_root.T @ scatter_root, n)


def log_likelihood(mu: Array, cov: Array, n: int, mean: Array, scatter_root: Array) -> Real:
    return mvnormal_covariance.log_likelihood(cov, n, mean, scatter_root, mu)


def log_evidence(prior: NormalInverseWishart, n: int, mean: Array, scatter_root: Array) -> Real:
    """The evidence for a known mean, times (ν/νₙ)^(d/2)."""
    rows = deviations(prior, n, mean, scatter_root)
    known_mean = mvnormal_covariance.log_evidence(prior.of_cov, n, rows)
    return known_mean - len(mean) / 2 * np.log1p(n / prior.nu)


def predictive(belief: NormalInverseWishart) -> MvStudentT:
    df = belief.df - len(belief.root) + 1
    root = belief.root * np.sqrt((1 + 1 / belief.nu) / df)
    return MvStudentT.from_root(root, df=df, loc=belief.mu0)
