"""The failures before the rth success, with a Beta prior. With r = 1 it is the geometric.

Model: θ ~ Beta(a, b); a count k of failures has chance C(k + r − 1, k) θ^r (1 − θ)^k.

N counts are a run of coin flips with Nr successes and Σk failures. When to stop makes no difference
to the shape of the likelihood, so the coin's update holds: Beta(aₙ, bₙ) = Beta(a + Nr, b + Σk).

ML is Nr/(Nr + Σk), and MAP is (aₙ − 1)/(aₙ + bₙ − 2) if neither is below 1. The next count is
Beta-negative-binomial: C(k + r − 1, k) B(aₙ + r, bₙ + k)/B(aₙ, bₙ).
"""

from bothways.closed_form.distributions import Beta, BetaNegativeBinomial
from bothways.closed_form.numerics.stable import log_beta_binomial, log_binomial, ratio
from bothways.closed_form.types import Count, Real


def update(prior: Beta, successes: Real, total_failures: Count) -> Beta:
    return Beta(prior.a + successes, prior.b + total_failures)


def ml(successes: Real, total_failures: Count) -> Real:
    return ratio(successes, successes + total_failures)


def log_likelihood(theta: Real, successes: Real, total_failures: Count, log_split: Real) -> Real:
    """The Binomial of the totals, times a factor without θ for how they split into the counts."""
    return log_binomial(successes, total_failures, theta) + log_split


def log_evidence(prior: Beta, successes: Real, total_failures: Count, log_split: Real) -> Real:
    return log_beta_binomial(prior.a, prior.b, successes, total_failures) + log_split


def predictive(belief: Beta, r: float) -> BetaNegativeBinomial:
    return BetaNegativeBinomial(r, belief.a, belief.b)
