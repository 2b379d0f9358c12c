"""Log densities that keep their digits at any size, and a root finder for arrays.

log Γ(1e12) is 2.7e13, so a difference of two such terms has lost everything below 0.01. These
functions cancel the large parts on paper, by Stirling's formula, and compute only what is left.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, gammaln, xlogy

from bothways.closed_form.validate import Values

LOG_2PI = float(np.log(2 * np.pi))

quiet = np.errstate(divide="ignore", invalid="ignore", over="ignore")
"""Decorates formulas in which an infinity or NaN is a meaningful result, or a discarded branch."""


@quiet
def stirling_error(x: Values) -> Values:
    """log Γ(x) − [(x − ½) log x − x + ½ log 2π]."""
    x = np.asarray(x, dtype=float)
    s = 1 / x**2
    series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / x
    return np.where(x > 15, series, gammaln(x) - (x - 0.5) * np.log(x) + x - LOG_2PI / 2)


@quiet
def log_rising(x: Values, n: Values) -> Values:
    """log Γ(x + n) − log Γ(x)."""
    leading = (x - 0.5) * np.log1p(np.divide(n, x)) + n * np.log(x + n) - n
    return leading + stirling_error(x + n) - stirling_error(x)


@quiet
def log_gamma_kernel(a: Values, m: Values) -> Values:
    """log[m^a e^−m / Γ(a)], the core of the Gamma, Poisson and Dirichlet densities."""
    a = np.asarray(a, dtype=float)
    t = (m - a) / a
    deviance = a * (t - np.where(t > -0.5, np.log1p(t), np.log(m) - np.log(a)))
    kernel = (np.log(a) - LOG_2PI) / 2 - stirling_error(a) - deviance
    return np.where(np.isposinf(m), -np.inf, kernel)


@quiet
def log_poisson(k: Values, mean: Values) -> Values:
    """log[mean^k e^−mean / k!]."""
    return np.where(k == 0, -mean, log_gamma_kernel(k, mean) - np.log(k))


def log_multinomial(counts: Values, p: Values) -> Values:
    """log[n! Π p^k / k!] over the last axis: independent Poissons, given their total."""
    n = counts.sum(axis=-1)
    return log_poisson(counts, n[..., None] * p).sum(axis=-1) - log_poisson(n, n)


def log_dirichlet_kernel(alpha: Values, p: Values) -> Values:
    """log[Π p^α / B(α)] over the last axis: independent Gammas, given their total."""
    total = alpha.sum(axis=-1)
    gammas = log_gamma_kernel(alpha, total[..., None] * p).sum(axis=-1)
    return gammas - log_gamma_kernel(total, total)


@quiet
def log_dirichlet(alpha: Values, p: Values) -> Values:
    """The Dirichlet's log density over the last axis, the simplex's boundary included."""
    inside = log_dirichlet_kernel(alpha, p) - np.log(p).sum(axis=-1)
    if np.all(p > 0):
        return inside
    normaliser = gammaln(alpha.sum(axis=-1)) - gammaln(alpha).sum(axis=-1)
    edge = xlogy(alpha - 1, p).sum(axis=-1) + normaliser
    return np.where((p < 0).any(axis=-1), -np.inf, np.where((p > 0).all(axis=-1), inside, edge))


def log_polya(counts: Values, alpha: Values, *, ordered: bool = False) -> Values:
    """The log probability of counts, or of one sequence that has them, when p ~ Dirichlet(α).

    Bayes' rule gives P(counts) = P(counts | p) prior(p) / posterior(p) at any p. At the
    posterior mean none of the three factors is extreme.
    """
    updated = alpha + counts
    p = updated / updated.sum(axis=-1, keepdims=True)
    likelihood = xlogy(counts, p).sum(axis=-1) if ordered else log_multinomial(counts, p)
    return likelihood + (log_dirichlet_kernel(alpha, p) - log_dirichlet_kernel(updated, p))


def pair(first: Values, second: Values) -> Values:
    """Two outcomes along a new last axis, which makes a coin a die with two faces."""
    return np.stack(np.broadcast_arrays(first, second), axis=-1)


@quiet
def find_root(rising: Callable[[Values], Values], low: Values, high: Values) -> Values:
    """Where an increasing function crosses zero, elementwise; an end, if it never does.

    Bisection narrows the bracket until the function is nearly straight, and false position
    then gains several digits a step. (Importing scipy.optimize takes longer than all of `solve`.)
    """
    f_low, f_high = rising(low), rising(high)
    ends = np.where(f_low >= 0, low, np.where(f_high <= 0, high, np.nan))
    for step in range(18):
        share = np.nan_to_num(f_low / (f_low - f_high), nan=0.5).clip(0, 1) if step >= 12 else 0.5
        middle = low + share * (high - low)
        f = rising(middle)
        low, f_low = np.where(f < 0, middle, low), np.where(f < 0, f, f_low)
        high, f_high = np.where(f < 0, high, middle), np.where(f < 0, f_high, f)
    return np.where(np.isnan(ends), middle, ends)


def find_share(rising: Callable[[Values], Values]) -> Values:
    """The root of an increasing function on [0, 1], which may lie very near either end."""
    logit = find_root(lambda t: rising(expit(t)), -30.0, 30.0)
    return np.where(np.abs(logit) >= 30, logit > 0, expit(logit))
