"""The coin: Bernoulli trials with a Beta prior.

Model: θ ~ Beta(a, b); each flip is heads with probability θ.

With h heads and t tails in N flips the likelihood is θ^h (1 − θ)^t, and the prior has the same
form, θ^(a − 1) (1 − θ)^(b − 1). Their product is Beta(a + h, b + t). Its normaliser over the
prior's, B(a + h, b + t)/B(a, b), is the evidence. If only the counts are known, and not the order
of the flips, the likelihood and the evidence gain the number of possible orders, C(N, h).

ML is h/N, and MAP is (aₙ − 1)/(aₙ + bₙ − 2), with aₙ = a + h and bₙ = b + t, if neither is below 1.
The heads in m more flips are Beta-binomial: C(m, k) B(aₙ + k, bₙ + m − k)/B(aₙ, bₙ).
"""

import numpy as np
from scipy.special import xlog1py, xlogy

from bothways.closed_form.distributions import Beta, BetaBinomial
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.numerics.stable import log_beta_binomial, log_beta_ratio, log_binomial
from bothways.closed_form.types import Count, Real


def update(prior: Beta, heads: Count, tails: Count) -> Beta:
    # Valid counts give a valid Beta, and not checking it again keeps a million coins fast.
    return Beta.unchecked(a=prior.a + heads, b=prior.b + tails)


@quiet
def ml(heads: Count, trials: Count) -> Real:
    return np.divide(heads, trials)


@quiet
def log_likelihood(theta: Real, heads: Count, tails: Count, ordered: bool = True) -> Real:
    if ordered:
        return xlogy(heads, theta) + xlog1py(tails, -theta)  # h log θ + t log(1 − θ)
    return log_binomial(heads, tails, theta)


def log_evidence(prior: Beta, heads: Count, tails: Count, ordered: bool = True) -> Real:
    if ordered:
        return log_beta_ratio(prior.a, prior.b, heads, tails)  # log B(a + h, b + t) − log B(a, b)
    return log_beta_binomial(prior.a, prior.b, heads, tails)


def predictive(belief: Beta, future: int) -> BetaBinomial:
    """The number of heads in `future` more flips."""
    return BetaBinomial(future, belief.a, belief.b)
