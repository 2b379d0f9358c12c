"""Counts of events at an unknown rate, with a Gamma prior.

Model: λ ~ Gamma(shape, rate), and a count over an exposure t is k ~ Poisson(λt).

The likelihood is proportional to λ^Σk e^(−λΣt), and the prior, λ^(shape − 1) e^(−rate·λ), has the
same form. Their product is Gamma(a, b), with a = shape + Σk and b = rate + Σt.

ML is Σk/Σt, and MAP is (a − 1)/b if a ≥ 1. The count over a further exposure t is negative
binomial, with r = a and mean at/b.

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import Gamma, NegativeBinomial
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, events: Count, total_exposure: Real) -> Gamma:
    return Gamma(prior.shape + events, prior.rate + total_exposure)


def ml(events: Count, total_exposure: Real) -> Real:
    return ratio(events, total_exposure)


def predictive(belief: Gamma, future: float) -> NegativeBinomial:
    """The number of events in a further exposure of `future`."""
    return NegativeBinomial(belief.shape, belief.mean() * future)
