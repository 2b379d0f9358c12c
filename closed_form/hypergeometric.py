"""Sampling without replacement from N items, of which an unknown number M are marked.

Model: M ~ BetaBinomial(N, a, b); a sample of n holds k ~ Hypergeometric(N, M, n) marked items.

The prior is what results if each item is marked by a flip of one Beta(a, b) coin. The sample shows
n of those flips, so the coin's update holds for the rest: M − k ~ BetaBinomial(N − n, a + k,
b + n − k). Later samples come from what is left, and k and n are the totals.

ML is ⌊k(N + 1)/n⌋, at most N, and MAP is k + ⌊(N − n + 1)(a + k − 1)/(a + b + n − 2)⌋, within
the possible range. The marked items in m further draws are BetaBinomial(m, a + k, b + n − k).
"""

import numpy as np

from bothways.closed_form.distributions import BetaBinomial, Urn
from bothways.closed_form.distributions.hypergeometric import log_hypergeometric
from bothways.closed_form.numerics.stable import log_beta_binomial
from bothways.closed_form.types import Count, Real


def update(prior: Urn, found: Count, drawn: Count, population: int) -> Urn:
    a, b = prior.a + found, prior.b + (drawn - found)
    return Urn(a, b, population, prior.drawn + drawn, prior.found + found)


def ml(found: Count, drawn: Count, population: int) -> Real:
    """Where two neighbouring values tie, this is the larger."""
    peak = np.minimum(found * (population + 1) // np.maximum(drawn, 1), population)
    return np.where(drawn > 0, peak, np.nan)[()]


def log_likelihood(
    marked: Real, found: Count, drawn: Count, population: int, log_split: Real
) -> Real:
    """That of the totals, times a factor without M for how they split among the samples."""
    return log_hypergeometric(found, drawn, marked, population) + log_split


def log_evidence(prior: Urn, found: Count, drawn: Count, log_split: Real) -> Real:
    return log_beta_binomial(prior.a, prior.b, found, drawn - found) + log_split


def predictive(belief: Urn, future: int) -> BetaBinomial:
    """The number of marked items in `future` more draws."""
    return BetaBinomial(future, belief.a, belief.b)
