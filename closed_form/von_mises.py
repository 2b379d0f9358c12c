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
from bothways.closed_form.distributions.von_mises import log_peak, nearest, versine
from bothways.closed_form.numerics.special import pair
from bothways.closed_form.types import Array, Real


def update(prior: VonMises, direction: Real, length: Real, kappa: float) -> VonMises:
    """`direction` and `length` are those of Σe^(ix). At length 0, the prior stands."""
    mu0, kappa0 = add_vectors(pair(prior.mu0, direction), pair(prior.kappa0, kappa * length))
    return VonMises(
        np.where(length > 0, mu0, prior.mu0), np.where(length > 0, kappa0, prior.kappa0)
    )


def ml(direction: Real, length: Real) -> Real:
    return np.where(length > 0, direction, np.nan)[()]


def log_likelihood(mu: Real, direction: Real, length: Real, kappa: float, at_peak: Real) -> Real:
    """`at_peak` is the log likelihood at the ML estimate. The versine is 1 − cos."""
    return at_peak - kappa * length * versine(mu - direction)


def log_evidence(
    prior: VonMises, direction: Real, length: Real, kappa: float, at_peak: Real
) -> Real:
    """Likelihood × prior / posterior is the same at any μ, and loses fewest digits at μₙ."""
    posterior = update(prior, direction, length, kappa)
    log_prior = log_peak(prior.kappa0) - prior.kappa0 * versine(posterior.mu0 - prior.mu0)
    likelihood = log_likelihood(posterior.mu0, direction, length, kappa, at_peak)
    return likelihood + (log_prior - log_peak(posterior.kappa0))


def predictive(belief: VonMises, kappa: float) -> VonMisesSum:
    return VonMisesSum(belief.mu0, belief.kappa0, kappa)


def add_vectors(angles: Array, lengths: Array) -> tuple[Array, Array]:
    """The direction, in −π … π, and length of a sum. What is only rounding error has length 0."""
    direction = np.zeros(np.broadcast_shapes(angles.shape, lengths.shape)[:-1])
    for _ in range(2):  # The second pass, about the direction of the first, gains the last digits.
        offsets = angles - direction[..., None]
        along, across = np.vecdot(lengths, np.cos(offsets)), np.vecdot(lengths, np.sin(offsets))
        direction = np.clip(nearest(direction + np.arctan2(across, along)), -np.pi, np.pi)
    length = np.hypot(along, across)
    cancels = length <= 2e-15 * lengths.sum(axis=-1)
    return np.where(cancels, 0.0, direction), np.where(cancels, 0.0, length)
