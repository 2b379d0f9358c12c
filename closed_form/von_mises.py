"""Angles about an unknown direction, of known concentration κ, with a von Mises prior.

Model: μ ~ VonMises(μ₀, κ₀); x ~ VonMises(μ, κ), in radians.

The log posterior is κ₀ cos(μ − μ₀) + κΣcos(x − μ), plus a constant. Each term is the part along μ
of a vector in the plane, so the vectors add: κₙ e^(iμₙ) = κ₀ e^(iμ₀) + κΣe^(ix), and the posterior
is VonMises(μₙ, κₙ).

ML is the direction of Σe^(ix), and MAP is μₙ. The next angle has density
I₀(|κ e^(ix) + κₙ e^(iμₙ)|) / (2π I₀(κ) I₀(κₙ)).
"""

import numpy as np

from bothways.closed_form.distributions import VonMises, VonMisesSum
from bothways.closed_form.distributions.von_mises import log_peak
from bothways.closed_form.numerics.special import pair
from bothways.closed_form.numerics.stable import add_vectors, versine
from bothways.closed_form.types import Real


def update(prior: VonMises, resultant: tuple[Real, Real], kappa: float) -> VonMises:
    """The resultant is Σe^(ix), as a direction and a length. If that is 0, the prior stands."""
    direction, length = resultant
    mu0, kappa0 = add_vectors(pair(prior.mu0, direction), pair(prior.kappa0, kappa * length))
    moved = length > 0
    return VonMises(np.where(moved, mu0, prior.mu0), np.where(moved, kappa0, prior.kappa0))


def ml(resultant: tuple[Real, Real]) -> Real:
    direction, length = resultant
    return np.where(length > 0, direction, np.nan)[()]


def log_likelihood(mu: Real, resultant: tuple[Real, Real], kappa: float, at_ml: Real) -> Real:
    """`at_ml` is the log likelihood at the ML estimate. The versine is 1 − cos."""
    direction, length = resultant
    return at_ml - kappa * length * versine(mu - direction)


def log_evidence(prior: VonMises, resultant: tuple[Real, Real], kappa: float, at_ml: Real) -> Real:
    """Likelihood × prior / posterior is the same at any μ, and loses fewest digits at μₙ."""
    posterior = update(prior, resultant, kappa)
    log_prior = log_peak(prior.kappa0) - prior.kappa0 * versine(posterior.mu0 - prior.mu0)
    likelihood = log_likelihood(posterior.mu0, resultant, kappa, at_ml)
    return likelihood + (log_prior - log_peak(posterior.kappa0))


def predictive(belief: VonMises, kappa: float) -> VonMisesSum:
    return VonMisesSum(belief.mu0, belief.kappa0, kappa)
