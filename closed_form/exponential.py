"""Lifetimes at an unknown rate of failure, some perhaps still running, with a Gamma prior.

Model: λ ~ Gamma(shape, rate); x ~ Exponential(λ), with mean 1/λ.

A failure at x has density λe^(−λx), and a unit still working at x has probability e^(−λx). With d
failures the likelihood is λ^d e^(−λΣx), where the sum takes in the survivors too. So the posterior
is Gamma(a, b), with a = shape + d and b = rate + Σx.

ML is d/Σx, and MAP is (a − 1)/b if a ≥ 1. The next lifetime is Lomax: a·b^a/(b + x)^(a + 1).

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import BetaPrime, Gamma
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, failures: Count, total_time: Real) -> Gamma:
    return Gamma(prior.shape + failures, prior.rate + total_time)


def ml(failures: Count, total_time: Real) -> Real:
    return ratio(failures, total_time)


def predictive(belief: Gamma) -> BetaPrime:
    return BetaPrime(1, belief.shape, belief.rate)  # This is the Lomax distribution.
