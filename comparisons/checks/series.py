"""Statistics of autocorrelated draws. A series is shaped (chain, draw, column)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft
from scipy.special import ndtri, stdtr, xlogy
from scipy.stats import rankdata

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array


@dataclass(frozen=True)
class Average:
    """Each column's mean, and how many independent draws it is worth."""

    mean: Array
    var: Array
    size: Array
    dof: Array
    """The degrees of freedom in `size`, which is itself an estimate."""

    @classmethod
    def of(cls, series: Array, caution: float = 1.0) -> Self:
        """`caution` divides the size, to allow for dependence that this series does not show."""
        total = series.shape[0] * series.shape[1]
        step = max(2**21 // total, 1)  # a few columns at a time, to bound the memory
        parts = [
            _autocorrelation(series[..., i : i + step]) for i in range(0, series.shape[2], step)
        ]
        mean, var, time, lags = map(np.concatenate, zip(*parts, strict=True))
        return cls(mean, var, total / time / caution, total / (2 * lags + 1))

    def p_value(self, z: Array) -> Array:
        return 2 * stdtr(self.dof, -np.abs(z))


@quiet
def _autocorrelation(series: Array) -> tuple[Array, ...]:
    """Mean, variance, autocorrelation time and the lags summed, by Geyer's monotone sequence.

    Chains are split in half and compared, so that a drift or a stuck chain lengthens the time.
    """
    series = np.moveaxis(series, 2, 0).astype(float, order="C")
    mean, n = series.mean(axis=(1, 2)), series.shape[2] // 2
    halves = np.concatenate([series[..., :n], series[..., -n:]], axis=1)
    means = halves.mean(axis=2, keepdims=True)
    length = fft.next_fast_len(n + n // 2, real=True)
    spectrum = fft.rfft(halves - means, length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, length)[:, : max(n // 4 * 2, 2)] / n
    between = means.var(axis=1, ddof=1)
    var = covariance[:, :1] + between
    rho = np.nan_to_num((covariance + between) / var)
    pairs = np.minimum.accumulate(rho[:, ::2] + rho[:, 1::2], axis=1).clip(0)
    # NUTS can beat independent draws. Taking no credit for that errs on the safe side.
    time = np.maximum(2 * pairs.sum(axis=1) - 1, 1)
    return mean, var[:, 0], time, 2 * np.count_nonzero(pairs, axis=1)


def normal_scores(series: Array) -> Array:
    """Replace each draw by the Normal quantile of its rank."""
    flat = series.reshape(-1, series.shape[2])
    return ndtri((rankdata(flat, axis=0) - 0.375) / (len(flat) + 0.25)).reshape(series.shape)


@quiet
def r_hat(series: Array) -> Array:
    """Split R-hat: the spread of all the draws over that within half a chain."""
    n = series.shape[1] // 2
    halves = np.concatenate([series[:, :n], series[:, -n:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return np.sqrt((n - 1) / n + halves.mean(axis=1).var(axis=0, ddof=1) / within)


@quiet
def share_z(share: Array, expected: Array, size: Array) -> Array:
    """The likelihood-ratio z of a proportion, which stays Normal far into the tails."""
    divergence = xlogy(share, share / expected) + xlogy(1 - share, (1 - share) / (1 - expected))
    return np.sqrt(2 * size * np.maximum(divergence, 0))


@quiet
def variance_z(ratio: Array, dof: Array) -> Array:
    """The likelihood-ratio z of a χ² variable over its degrees of freedom."""
    return np.sqrt(dof * np.maximum(ratio - 1 - np.log(ratio), 0))


def smallest(*p_values: Array) -> float:
    """Bonferroni's p-value for several tests at once."""
    every = np.concatenate([np.ravel(p) for p in p_values])
    return float(min(every.min() * len(every), 1)) if every.size else 1.0
