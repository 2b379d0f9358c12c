"""Weibull lifetimes of known shape k, with a Gamma prior on the rate λ = scale^−k.

Model: λ ~ Gamma(shape, rate); x ~ Weibull(k, scale), which survives to x with chance exp(−λx^k).

So x^k is Exponential(λ), and that family's update holds: with d lifetimes not censored, the
posterior is Gamma(a, b), with a = shape + d and b = rate + Σx^k.

ML is d/Σx^k, and MAP is (a − 1)/b if a ≥ 1. The next lifetime is Burr: its kth power is Lomax, so
it survives to x with chance (1 + x^k/b)^−a. An InverseGamma(α, β) prior on scale^k is Gamma(α, β).

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import BetaPrime, Gamma, Root
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, failures: Count, sum_of_powers: Real) -> Gamma:
    return Gamma(prior.shape + failures, prior.rate + sum_of_powers)


def ml(failures: Count, sum_of_powers: Real) -> Real:
    return ratio(failures, sum_of_powers)


def predictive(belief: Gamma, k: float) -> Root:
    return Root(BetaPrime(1, belief.shape, belief.rate), k)
