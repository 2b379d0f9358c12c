"""Positive measurements whose logarithms are Normal, with a Normal-inverse-Gamma prior.

Model: σ² ~ InverseGamma(α, β); μ ~ Normal(μ₀, σ²/ν); x ~ LogNormal(μ, σ²).

The Normal's update holds for y = log x. With ȳ and S = Σ(y − ȳ)²: νₙ = ν + N, μₙ = (νμ₀ + Nȳ)/νₙ,
αₙ = α + N/2 and βₙ = β + S/2 + νN(ȳ − μ₀)²/(2νₙ). The likelihood and the evidence gain the
Jacobian, 1/Πx.

ML is (ȳ, S/N), and MAP is (μₙ, βₙ/(αₙ + 3/2)). The logarithm of the next observation is Student t,
so the observation itself has an infinite mean, however many came before it.
"""

from bothways.closed_form import normal
from bothways.closed_form.distributions import Exponentiated, NormalInverseGamma
from bothways.closed_form.types import Array, Count, Real


def update(prior: NormalInverseGamma, n: Count, mean: Real, squares: Real) -> NormalInverseGamma:
    """Throughout this file, `mean` and `squares` are ȳ and S: those of the logarithms."""
    return normal.update(prior, n, mean, squares)


def ml(n: Count, mean: Real, squares: Real) -> tuple[Array, Array]:
    return normal.ml(n, mean, squares)


def log_likelihood(mu: Real, var: Real, n: Count, mean: Real, squares: Real) -> Real:
    return normal.log_likelihood(mu, var, n, mean, squares) - n * mean  # Nȳ = log Πx


def log_evidence(prior: NormalInverseGamma, n: Count, mean: Real, squares: Real) -> Real:
    return normal.log_evidence(prior, n, mean, squares) - n * mean


def predictive(belief: NormalInverseGamma) -> Exponentiated:
    return Exponentiated(normal.predictive(belief))
