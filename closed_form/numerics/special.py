"""Log densities that keep their digits at any size.

log Γ(1e12) is 2.7e13, so a difference of two such terms has lost everything below 0.01. These
functions cancel the large parts on paper, by Stirling's formula, and compute only what is left.
"""

import numpy as np
from scipy.special import gammaln, xlogy

from bothways.closed_form.types import Array, Real

LOG_2PI = float(np.log(2 * np.pi))

quiet = np.errstate(divide="ignore", invalid="ignore", over="ignore")
"""Decorates formulas in which an infinity or NaN is a meaningful result, or a discarded branch."""


@quiet
def stirling_error(x: Real) -> Array:
    """log Γ(x) − [(x − ½) log x − x + ½ log 2π]."""
    x = np.asarray(x, dtype=float)
    s = 1 / x**2
    series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / x
    return np.where(x > 15, series, gammaln(x) - (x - 0.5) * np.log(x) + x - LOG_2PI / 2)


@quiet
def log1p_ratio(top: Real, bottom: Real) -> Array:
    """log(1 + top/bottom), even where the ratio overflows."""
    ratio = np.divide(top, bottom)
    if (ratio < 1e300).all():
        return np.log1p(ratio)
    return np.where(ratio < 1e300, np.log1p(ratio), np.log(top) - np.log(bottom))[()]


@quiet
def log_rising(x: Real, n: Real) -> Array:
    """log Γ(x + n) − log Γ(x)."""
    leading = (x - 0.5) * log1p_ratio(n, x) + n * np.log(x + n) - n
    return leading + stirling_error(x + n) - stirling_error(x)


@quiet
def log_gamma_kernel(a: Real, m: Real) -> Array:
    """log[m^a e^−m / Γ(a)], the core of the Gamma, Poisson and Dirichlet densities."""
    a = np.asarray(a, dtype=float)
    t = (m - a) / a
    deviance = np.where(abs(t) < 0.5, a * (t - np.log1p(t)), m - a - a * (np.log(m) - np.log(a)))
    kernel = (np.log(a) - LOG_2PI) / 2 - stirling_error(a) - deviance
    return np.where(np.equal(m, np.inf), -np.inf, kernel)


@quiet
def log_poisson(k: Real, mean: Real) -> Array:
    """log[mean^k e^−mean / k!]."""
    return np.where(k == 0, -mean, log_gamma_kernel(k, mean) - np.log(k))


@quiet
def log_multinomial(counts: Array, p: Array) -> Array:
    """log[n! Π p^k / k!] over the last axis: independent Poissons, given their total."""
    n = counts.sum(axis=-1)
    return log_poisson(counts, n[..., None] * p).sum(axis=-1) - log_poisson(n, n)


def log_dirichlet_kernel(alpha: Array, p: Array) -> Array:
    """log[Π p^α / B(α)] over the last axis: independent Gammas, given their total."""
    total = alpha.sum(axis=-1)
    gammas = log_gamma_kernel(alpha, total[..., None] * p).sum(axis=-1)
    return gammas - log_gamma_kernel(total, total)


@quiet
def log_dirichlet(alpha: Array, p: Array) -> Array:
    """The Dirichlet's log density over the last axis, the simplex's boundary included."""
    inside = log_dirichlet_kernel(alpha, p) - np.log(p).sum(axis=-1)
    if np.all(p > 0):
        return inside
    normaliser = gammaln(alpha.sum(axis=-1)) - gammaln(alpha).sum(axis=-1)
    edge = xlogy(alpha - 1, p).sum(axis=-1) + normaliser
    return np.where((p < 0).any(axis=-1), -np.inf, np.where((p > 0).all(axis=-1), inside, edge))


def log_polya(counts: Array, alpha: Array, *, ordered: bool = False) -> Array:
    """The log probability of counts, or of one sequence that has them, when p ~ Dirichlet(α).

    Bayes' rule gives P(counts) = P(counts | p) prior(p) / posterior(p) at any p. At the
    posterior mean none of the three factors is extreme.
    """
    updated = alpha + counts
    p = updated / updated.sum(axis=-1, keepdims=True)
    likelihood = xlogy(counts, p).sum(axis=-1) if ordered else log_multinomial(counts, p)
    return likelihood + (log_dirichlet_kernel(alpha, p) - log_dirichlet_kernel(updated, p))


def pair(first: Real, second: Real) -> Array:
    """Two outcomes along a new last axis, which makes a coin a die with two faces."""
    return np.stack(np.broadcast_arrays(first, second), axis=-1)
