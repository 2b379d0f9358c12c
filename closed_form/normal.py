"""The Normal with unknown mean and variance, and a Normal-inverse-Gamma prior.

Model: σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ Normal(μ, σ²).

With mean x̄ and the sum of squares S = Σ(x − x̄)², the likelihood is proportional to
σ^−N exp(−[S + N(x̄ − μ)²]/(2σ²)). Multiply by the prior, and complete the square in μ:

    N(x̄ − μ)² + ν(μ − μ₀)² = (ν + N)(μ − μₙ)² + νN(x̄ − μ₀)²/(ν + N),    μₙ = (νμ₀ + Nx̄)/(ν + N).

That is the prior's form again, with νₙ = ν + N, αₙ = α + N/2 and βₙ = β + S/2 + νN(x̄ − μ₀)²/(2νₙ).

ML is (x̄, S/N), and MAP is (μₙ, βₙ/(αₙ + 3/2)). Averaging a Normal over the posterior gives a
Student t with 2αₙ degrees of freedom, location μₙ and squared scale (1 + 1/νₙ) βₙ/αₙ.
"""

import numpy as np

from bothways.closed_form.distributions import NormalInverseGamma, StudentT
from bothways.closed_form.numerics.special import LOG_2PI, log1p_ratio, quiet
from bothways.closed_form.numerics.stable import log_gamma_ratio, ratio, weighted_mean
from bothways.closed_form.types import Array, Count, Real


def update(prior: NormalInverseGamma, n: Count, mean: Real, squares: Real) -> NormalInverseGamma:
    return NormalInverseGamma(
        mu0=weighted_mean(prior.mu0, prior.nu, mean, n),
        nu=prior.nu + n,
        alpha=prior.alpha + n / 2,
        beta=prior.beta + total_squares(prior, n, mean, squares) / 2,
    )


def total_squares(prior: NormalInverseGamma, n: Count, mean: Real, squares: Real) -> Real:
    """The sum of squares within the data, plus that between the data and the prior."""
    return squares + prior.nu / (prior.nu + n) * n * (mean - prior.mu0) ** 2


def ml(n: Count, mean: Real, squares: Real) -> tuple[Array, Array]:
    return np.where(n > 0, mean, np.nan)[()], ratio(squares, n)


@quiet
def log_likelihood(mu: Real, var: Real, n: Count, mean: Real, squares: Real) -> Real:
    return -(np.divide(squares + n * (mean - mu) ** 2, var) + n * (np.log(var) + LOG_2PI)) / 2


def log_evidence(prior: NormalInverseGamma, n: Count, mean: Real, squares: Real) -> Real:
    """log[Γ(αₙ)/Γ(α) · β^α/βₙ^αₙ · √(ν/νₙ) · (2π)^(−N/2)]."""
    total = total_squares(prior, n, mean, squares)
    gammas = log_gamma_ratio(prior.alpha, prior.beta, n / 2, total / 2)
    return gammas - log1p_ratio(n, prior.nu) / 2 - n / 2 * LOG_2PI


def predictive(belief: NormalInverseGamma) -> StudentT:
    scale = belief.beta**0.5 / belief.alpha**0.5 * (1 + 1 / belief.nu) ** 0.5
    return StudentT(2 * belief.alpha, belief.mu0, scale)
