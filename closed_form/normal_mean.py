"""The Normal with an unknown mean and a known variance, and a Normal prior.

Model: μ ~ Normal(μ₀, σ₀²); x ~ Normal(μ, σ²).

The likelihood depends on μ only through exp(−N(x̄ − μ)²/(2σ²)). Multiply by the prior and complete
the square: precisions add, and the means are averaged with the precisions as weights,

    1/σₙ² = 1/σ₀² + N/σ²,    μₙ = σₙ² (μ₀/σ₀² + Nx̄/σ²).

ML is x̄, and MAP is μₙ. The next observation is Normal(μₙ, σₙ² + σ²).
"""

import numpy as np

from bothways.closed_form import normal
from bothways.closed_form.distributions import Normal
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.numerics.stable import add_precisions
from bothways.closed_form.types import Count, Real


@quiet
def update(prior: Normal, n: Count, mean: Real, var: float) -> Normal:
    return Normal(*add_precisions(prior.mu0, prior.var0, mean, np.divide(var, n)))


def ml(n: Count, mean: Real) -> Real:
    return np.where(n > 0, mean, np.nan)[()]


@quiet
def log_likelihood(
    mu: Real, n: Count, mean: Real, squares: Real, var: float, x_given: bool
) -> Real:
    """Of x, with `squares` = Σ(x − x̄)². If x is not given, then of x̄ ~ Normal(μ, σ²/N) alone."""
    if x_given:
        return normal.log_likelihood(mu, var, n, mean, squares)
    return np.where(n > 0, normal.log_likelihood(mu, np.divide(var, n), 1, mean, 0), 0.0)[()]


@quiet
def log_evidence(
    prior: Normal, n: Count, mean: Real, squares: Real, var: float, x_given: bool
) -> Real:
    """The likelihood at μ = x̄, times Normal(x̄ | μ₀, σ₀² + σ²/N)/Normal(x̄ | x̄, σ²/N)."""
    noise = np.divide(var, n)
    widening = np.logaddexp(0, np.log(prior.var0) - np.log(noise))  # log(1 + Nσ₀²/σ²)
    distance = (mean - prior.mu0) ** 2 / (prior.var0 + noise)
    return log_likelihood(mean, n, mean, squares, var, x_given) - (widening + distance) / 2


def predictive(belief: Normal, var: float) -> Normal:
    return Normal(belief.mu0, belief.var0 + var)
