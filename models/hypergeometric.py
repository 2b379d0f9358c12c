"""Draws without replacement from a population, of which an unknown number M are marked."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(
    successes: Numbers,
    draws: Numbers,
    found: Numbers,
    drawn: Numbers,
    population: Number,
    a: Number,
    b: Number,
) -> pm.Model:
    """M ~ BetaBinomial(population, a, b); each sample is hypergeometric, from what is left.

    Before each sample, `drawn` items had been taken, and `found` of those were marked.
    """
    with pm.Model() as hypergeometric:
        marked = pm.BetaBinomial("marked", n=population, alpha=a, beta=b)
        left, marked_left = population - drawn, marked - found
        pm.HyperGeometric("successes", N=left, k=marked_left, n=draws, observed=successes)
    return hypergeometric
