"""The Normal with a known mean and an unknown variance, and an inverse-Gamma prior.

Model: σ² ~ InverseGamma(α, β); x ~ Normal(μ, σ²).

With S = Σ(x − μ)², the likelihood is proportional to τ^(N/2) e^(−τS/2) in the precision τ = 1/σ²,
whose prior is Gamma(α, β). So the posterior is InverseGamma(αₙ, βₙ), with αₙ = α + N/2 and
βₙ = β + S/2.

ML is S/N, and MAP is βₙ/(αₙ + 1), which is not the reciprocal of the precision's mode. The next
observation is Student t about μ, with 2αₙ degrees of freedom and squared scale βₙ/αₙ.
"""

import numpy as np

from bothways.closed_form.distributions import InverseGamma, StudentT
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.numerics.stable import log_gamma_ratio, ratio
from bothways.closed_form.types import Count, Real


def update(prior: InverseGamma, n: Count, squares: Real) -> InverseGamma:
    return InverseGamma(prior.alpha + n / 2, prior.beta + squares / 2)


def ml(n: Count, squares: Real) -> Real:
    return ratio(squares, n)


@quiet
def log_likelihood(var: Real, n: Count, squares: Real) -> Real:
    inside = -(np.divide(squares, var) + n * (np.log(var) + LOG_2PI)) / 2
    return np.where(var > 0, inside, -np.inf)[()]


def log_evidence(prior: InverseGamma, n: Count, squares: Real) -> Real:
    """log[Γ(αₙ)/Γ(α) · β^α/βₙ^αₙ · (2π)^(−N/2)]."""
    return log_gamma_ratio(prior.alpha, prior.beta, n / 2, squares / 2) - n / 2 * LOG_2PI


def predictive(belief: InverseGamma, mu: float) -> StudentT:
    return StudentT(2 * belief.alpha, mu, np.sqrt(belief.beta / belief.alpha))
