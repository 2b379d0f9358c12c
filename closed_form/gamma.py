"""Gamma-distributed measurements of known shape α, with a Gamma prior on their rate.

Model: λ ~ Gamma(shape, rate); x ~ Gamma(α, λ), with mean α/λ.

Each x has density λ^α x^(α − 1) e^(−λx)/Γ(α), so the likelihood is proportional to λ^(Nα) e^(−λΣx).
The posterior is Gamma(a, b), with a = shape + Nα and b = rate + Σx.

ML is Nα/Σx, and MAP is (a − 1)/b if a ≥ 1. For the next observation, x/b is Beta-prime(α, a).

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import BetaPrime, Gamma
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, n: Count, total: Real, alpha: float) -> Gamma:
    return Gamma(prior.shape + n * alpha, prior.rate + total)


def ml(n: Count, total: Real, alpha: float) -> Real:
    return ratio(n * alpha, total)


def predictive(belief: Gamma, alpha: float) -> BetaPrime:
    return BetaPrime(alpha, belief.shape, belief.rate)
