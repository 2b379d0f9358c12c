"""The German tank: serial numbers drawn from 1 … θ, with a power-law prior.

Model: P(θ) ∝ θ^−power for θ = lower … upper; the serials are drawn at random from 1 … θ.

With replacement, k serials with maximum m have likelihood θ^−k for θ ≥ m, and 0 below. So the prior
θ^−power keeps its form: the power rises by k, and the lower bound rises to m. Without replacement
the likelihood is 1/[θ(θ − 1)…(θ − k + 1)] instead.

Either way it falls with θ, so ML is m, and MAP is max(m, lower). Only the Bayesian predictive
allows for a larger serial: the next is s with probability Σ P(θ | data)/θ, summed over θ ≥ s.
Without replacement, divide by θ − k instead, and leave out the serials already seen.
"""

import numpy as np

from bothways.closed_form.distributions import NextSerial, PowerLaw
from bothways.closed_form.numerics.special import log_rising, quiet
from bothways.closed_form.types import Array, Count, Real


def update(prior: PowerLaw, k: int, largest: int, replacement: bool = True) -> PowerLaw:
    lower = max(prior.lower, largest)
    if replacement:
        return PowerLaw(prior.power + k, lower, prior.upper, prior.drawn)
    return PowerLaw(prior.power, lower, prior.upper, prior.drawn + k)


def ml(k: int, largest: int) -> float:
    return float(largest) if k else np.nan


@quiet
def unbiased(m: Count, k: Count, *, replacement: bool) -> Real:
    """The unbiased estimate of θ with the least variance, from the largest of k serials.

    Without replacement it is m + m/k − 1: the maximum plus the average gap. With replacement that
    is slightly low, and the estimate is (m^(k+1) − (m − 1)^(k+1)) / (m^k − (m − 1)^k).
    """
    if not replacement:
        return m + m / k - 1
    return m + 1 / np.expm1(-k * np.log1p(-1 / np.asarray(m, dtype=float)))


@quiet
def log_likelihood(theta: Real, k: int, largest: int, replacement: bool = True) -> Real:
    log_ways = k * np.log(theta) if replacement else log_rising(theta - k + 1.0, k)
    return np.where(theta >= largest, -log_ways, -np.inf)[()]


def log_evidence(prior: PowerLaw, k: int, largest: int, replacement: bool = True) -> float:
    """The sum of the posterior's weights over the sum of the prior's."""
    if largest > prior.support()[1]:
        return -np.inf
    return update(prior, k, largest, replacement).log_normaliser - prior.log_normaliser


def predictive(belief: PowerLaw, taken: Array) -> NextSerial:
    """The `taken` serials cannot come again. A posterior has seen them all, and a prior none."""
    return NextSerial(belief, taken=taken[: belief.drawn])
