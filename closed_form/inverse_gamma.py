"""Inverse-Gamma measurements of known shape α, with a Gamma prior on their scale β.

Model: β ~ Gamma(shape, rate); x ~ InverseGamma(α, β).

So 1/x is Gamma with shape α and rate β, and that family's update holds: the posterior is
Gamma(a, b), with a = shape + Nα and b = rate + Σ1/x.

ML is Nα/Σ(1/x), and MAP is (a − 1)/b if a ≥ 1. For the next observation, bx is Beta-prime(a, α).

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import BetaPrime, Gamma
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, n: Count, sum_of_reciprocals: Real, alpha: float) -> Gamma:
    return Gamma(prior.shape + n * alpha, prior.rate + sum_of_reciprocals)


def ml(n: Count, sum_of_reciprocals: Real, alpha: float) -> Real:
    return ratio(n * alpha, sum_of_reciprocals)


def predictive(belief: Gamma, alpha: float) -> BetaPrime:
    return BetaPrime(belief.shape, alpha, 1 / belief.rate)
