"""The die: categorical rolls with a Dirichlet prior.

Model: p ~ Dirichlet(α); each roll shows face k with probability p_k.

With c_k rolls of face k the likelihood is Π p_k^c_k, and the prior has the same form,
Π p_k^(α_k − 1). Their product is Dirichlet(α + c), and B(α + c)/B(α) is the evidence. If the order
of the rolls is not known, the likelihood and the evidence gain the factor N!/Π c_k!.

ML is c/N, and MAP is (α + c − 1)/Σ(α + c − 1) if no α_k + c_k is below 1. The next roll shows
face k with probability (α_k + c_k)/Σ(α + c): the posterior mean, not the mode.
"""

import numpy as np
from scipy.special import xlogy

from bothways.closed_form.distributions import Categorical, Dirichlet, DirichletMultinomial
from bothways.closed_form.numerics.special import log_multinomial, log_polya, quiet
from bothways.closed_form.types import Array, Real


def update(prior: Dirichlet, counts: Array) -> Dirichlet:
    return Dirichlet.unchecked(alpha=prior.alpha + counts)


@quiet
def ml(counts: Array) -> Array:
    return counts / counts.sum(axis=-1, keepdims=True)


@quiet
def log_likelihood(p: Array, counts: Array, ordered: bool = True) -> Real:
    return xlogy(counts, p).sum(axis=-1) if ordered else log_multinomial(counts, p)


def log_evidence(prior: Dirichlet, counts: Array, ordered: bool = True) -> Real:
    """log B(α + c) − log B(α), plus log[N!/Π c_k!] if the order is not known."""
    return log_polya(counts, np.asarray(prior.alpha), ordered=ordered)


def predictive(belief: Dirichlet, future: int) -> Categorical | DirichletMultinomial:
    """One more roll gives a face, numbered from 1. Several give a count for each face."""
    alpha = np.asarray(belief.alpha)
    if future == 1:
        return Categorical(alpha / alpha.sum(axis=-1, keepdims=True))
    return DirichletMultinomial(future, alpha)
