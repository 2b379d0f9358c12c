"""The standard distributions, as the numbers that multiply each function of the variable.

Every array has an axis for the points and one for the variable's entries.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln, xlog1py, xlogy

from bothways.closed_form.distributions import (
    Beta,
    Gamma,
    InverseGamma,
    Normal,
    Pareto,
    Root,
    Univariate,
    VonMises,
)
from bothways.closed_form.distributions.von_mises import log_peak
from bothways.closed_form.numerics.special import LOG_2PI, log1p_ratio
from bothways.closed_form.stated.density.points import per_point
from bothways.closed_form.types import Array, Real

type Pair = tuple[Array, Array]


class Kernel(ABC):
    @property
    @abstractmethod
    def parameters(self) -> Pair: ...

    @property
    @abstractmethod
    def proper(self) -> Array:
        """Whether the integral over the distribution's whole support is finite."""

    @abstractmethod
    def log_integral(self) -> Array:
        """At each point, the sum over the entries."""

    @abstractmethod
    def log_height(self, x: Array) -> Array: ...

    @abstractmethod
    def summit(self) -> Array:
        """Where the slope is zero, or `nan`."""

    @abstractmethod
    def law(self) -> Univariate: ...

    @property
    def support(self) -> tuple[float | Array, float | Array]:
        return 0.0, np.inf


def quick_log_rising(x: Array, n: Array) -> Array:
    """log Γ(x + n) − log Γ(x)."""
    if not (large := x > 1e4).any():
        return gammaln(x + n) - gammaln(x)
    if x.shape[1:] == (1,) == n.shape[:1] and not large.all():  # each row needs one formula only
        result = np.empty((len(x), n.size))
        for rows in large[:, 0], ~large[:, 0]:
            result[rows] = quick_log_rising(x[rows], n)
        return result
    # Stirling's formula cancels the large parts on paper, and what it leaves out is below 1e-14.
    total = x + n
    result = (x - 0.5) * np.log1p(n / x) + n * (np.log(total) - 1 - 1 / (12 * x * total))
    return result if large.all() else np.where(large, result, gammaln(total) - gammaln(x))


def total_log_rising(x: Array, n: Array) -> Array:
    """Its sum over the entries. Many groups share a prior and a count."""
    if not (len(n) == x.shape[1] == 1 < len(x)):
        return quick_log_rising(x, n).sum(axis=1)
    counts, times = np.unique(n, return_counts=True)
    return quick_log_rising(x, counts[None]) @ times.astype(float)


def _both_positive(start: tuple[Real, Real], added: Pair) -> Array:
    def positive(x: Real, more: Array) -> Array:
        is_shared = np.shape(x)[1:] in ((), (1,))  # then the least entry decides
        return x > -(more.min(axis=1, keepdims=True, initial=np.inf) if is_shared else more)

    return positive(start[0], added[0]) & positive(start[1], added[1])


@dataclass(frozen=True, eq=False)
class GammaKernel(Kernel):
    """x^(shape × power − 1) exp(−rate × x^power), so that x^power is a Gamma variable."""

    added: Pair
    power: float
    prior: Pair | None = None
    """The shape and rate of a normalised prior, to which `added` adds."""

    @property
    def parameters(self) -> Pair:
        shape, rate = self.prior or (1 / self.power, 0.0)
        return shape + self.added[0], rate + self.added[1]

    @property
    def proper(self) -> Array:
        return _both_positive(self.prior or (1 / self.power, 0.0), self.added)

    def log_integral(self) -> Array:
        if self.prior is None:
            shape, rate = self.parameters
            return per_point(gammaln(shape) - shape * np.log(rate) - np.log(abs(self.power)))
        (a, b), (k, t) = self.prior, self.added
        return total_log_rising(a, k) - per_point(a * log1p_ratio(t, b) + k * np.log(b + t))

    def log_height(self, x: Array) -> Array:
        shape, rate = self.parameters
        fall = np.where(rate == 0, 0, rate * x**self.power)
        height = np.where(fall == np.inf, -np.inf, xlogy(shape * self.power - 1, x) - fall)
        if self.prior is None:
            return height
        return height + self.prior[0] * np.log(self.prior[1]) - gammaln(self.prior[0])

    def summit(self) -> Array:
        shape, rate = self.parameters
        top = (shape - 1 / self.power) / rate
        return np.where(top > 0, top, np.nan) ** (1 / self.power)

    def law(self) -> Univariate:
        shape, rate = np.broadcast_arrays(*self.parameters)
        law: Univariate = Gamma.unchecked(shape=shape, rate=rate)
        if self.power < 0:
            law = InverseGamma.unchecked(alpha=shape, beta=rate)
        return law if abs(self.power) == 1 else Root(law, abs(self.power))


@dataclass(frozen=True, eq=False)
class BetaKernel(Kernel):
    """x^(a − 1) (1 − x)^(b − 1). Without a prior, a and b are `added` to those of Beta(1, 1)."""

    added: Pair
    prior: Pair | None = None

    @property
    def parameters(self) -> Pair:
        a, b = self.prior or (1.0, 1.0)
        return a + self.added[0], b + self.added[1]

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def proper(self) -> Array:
        return _both_positive(self.prior or (1.0, 1.0), self.added)

    def log_integral(self) -> Array:
        if self.prior is None:
            return per_point(betaln(*self.parameters))
        (a, b), (h, t) = self.prior, self.added
        many = self.has_many_trials
        rising = quick_log_rising if many.any() else total_log_rising
        from_prior = rising(a, h) + rising(b, t) - rising(a + b, h + t)
        if not many.any():
            return from_prior
        # The three terms above then cancel. From Beta(h + 1, t + 1) instead, the steps are short.
        steps = quick_log_rising(h + 1, a - 1) + quick_log_rising(t + 1, b - 1)
        steps -= quick_log_rising(h + t + 2, a + b - 2) + betaln(a, b)
        return per_point(np.where(many, betaln(h + 1, t + 1) + steps, from_prior))

    @property
    def has_many_trials(self) -> Array:
        trials = self.added[0] + self.added[1]
        if self.prior is None or not (trials > 1e5).any():
            return np.zeros((1, 1), bool)
        return trials > np.maximum(sum(self.prior), 1e5)

    def log_height(self, x: Array) -> Array:
        a, b = self.parameters
        return xlogy(a - 1, x) + xlog1py(b - 1, -x) - (betaln(*self.prior) if self.prior else 0)

    def summit(self) -> Array:
        a, b = self.parameters
        return (a - 1) / (a + b - 2)

    def law(self) -> Univariate:
        a, b = np.broadcast_arrays(*self.parameters)
        return Beta.unchecked(a=a, b=b)


@dataclass(frozen=True, eq=False)
class ParetoKernel(Kernel):
    """x^−(shape + 1), from the minimum upwards."""

    shape: Array
    minimum: Array

    @property
    def parameters(self) -> Pair:
        return self.shape, self.minimum

    @property
    def support(self) -> tuple[Array, float]:
        return self.minimum, np.inf

    @property
    def proper(self) -> Array:
        return (self.shape > 0) & (self.minimum > 0)

    def log_integral(self) -> Array:
        return per_point(-np.log(self.shape) - self.shape * np.log(self.minimum))

    def log_height(self, x: Array) -> Array:
        return xlogy(-self.shape - 1, x)

    def summit(self) -> Array:
        return np.full((1, 1), np.nan)

    def law(self) -> Univariate:
        shape, minimum = np.broadcast_arrays(self.shape, self.minimum)
        return Pareto.unchecked(shape=shape, minimum=minimum)


@dataclass(frozen=True, eq=False)
class NormalKernel(Kernel):
    """exp(top − precision × (x − mean)²/2)."""

    mean: Array
    precision: Array
    top: Array

    @property
    def parameters(self) -> Pair:
        return self.mean, self.precision

    @property
    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def proper(self) -> Array:
        return self.precision > 0

    def log_integral(self) -> Array:
        return per_point(self.top + (LOG_2PI - np.log(self.precision)) / 2)

    def log_height(self, x: Array) -> Array:
        return self.top - self.precision * (x - self.mean) ** 2 / 2

    def summit(self) -> Array:
        return self.mean

    def law(self) -> Univariate:
        mean, precision = np.broadcast_arrays(self.mean, self.precision)
        return Normal.unchecked(mu0=mean, var0=1 / precision)


@dataclass(frozen=True, eq=False)
class VonMisesKernel(Kernel):
    """exp(kappa × cos(x − mean)), over one turn of the circle."""

    mean: Array
    kappa: Array

    @property
    def parameters(self) -> Pair:
        return self.mean, self.kappa

    @property
    def support(self) -> Pair:
        return self.mean - np.pi, self.mean + np.pi

    @property
    def proper(self) -> Array:
        return self.kappa >= 0

    def log_integral(self) -> Array:
        return per_point(self.kappa - log_peak(self.kappa))

    def log_height(self, x: Array) -> Array:
        return self.kappa * np.cos(x - self.mean)

    def summit(self) -> Array:
        return self.mean

    def law(self) -> Univariate:
        return VonMises.unchecked(mu0=self.mean, kappa0=self.kappa)
