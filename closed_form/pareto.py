"""A power-law tail above a known minimum m, with a Gamma prior on its index α.

Model: α ~ Gamma(shape, rate); x ~ Pareto(α, m), which exceeds x with chance (m/x)^α.

So log(x/m) is Exponential(α), and that family's update holds: the posterior is Gamma(a, b), with
a = shape + N and b = rate + Σ log(x/m).

ML is N/Σ log(x/m), which is Hill's estimator, and MAP is (a − 1)/b if a ≥ 1. For the next
observation, log(x/m) is Lomax. Its mean is infinite, since α < 1 is never ruled out.

The likelihood and the evidence are computed in rate.py, as for every Gamma prior on a rate.
"""

from bothways.closed_form.distributions import BetaPrime, Exponentiated, Gamma
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.types import Count, Real


def update(prior: Gamma, n: Count, sum_of_logs: Real) -> Gamma:
    return Gamma(prior.shape + n, prior.rate + sum_of_logs)


def ml(n: Count, sum_of_logs: Real) -> Real:
    return ratio(n, sum_of_logs)


def predictive(belief: Gamma, minimum: float) -> Exponentiated:
    return Exponentiated(BetaPrime(1, belief.shape, belief.rate), minimum)
