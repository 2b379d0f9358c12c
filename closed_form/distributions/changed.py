"""Distributions that are a change of variable away from another: roots and exponentials.

If y = g(x) rises with x, then F(x) = F_y(g(x)) and p(x) = p_y(g(x)) g′(x).
"""

from abc import abstractmethod

import numpy as np
from scipy.special import xlogy

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.distributions.beta_prime import BetaPrime
from bothways.closed_form.distributions.gamma import Gamma
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.special import quiet
from bothways.closed_form.validate import Values, positive


@distribution
class Changed(Univariate):
    """A positive x, such that g(x) has the distribution `of`."""

    of: Univariate

    @abstractmethod
    def _forward(self, x: Values) -> Values: ...

    @abstractmethod
    def _back(self, y: Values) -> Values: ...

    @abstractmethod
    def _log_slope(self, x: Values) -> Values: ...

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return np.shape(self.median())

    @quiet
    def logpdf(self, x: Values) -> Values:
        x = np.asarray(x, dtype=float)
        of_y = self.of.logpdf(self._forward(x))
        return where((x >= 0) & (of_y > -np.inf), of_y + self._log_slope(x), -np.inf)

    @quiet
    def cdf(self, x: Values) -> Values:
        return self.of.cdf(self._forward(np.maximum(x, 0.0)))

    @quiet
    def quantile(self, q: Values) -> Values:
        return self._back(self.of.quantile(q))

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        if self.of.batch_shape != self.batch_shape:
            return super()._draw(rng, size)
        return self._back(self.of.sample(size, rng))


@distribution
class Root(Changed):
    """x^`k` has the distribution `of`. An exponential gives the Weibull; a Lomax, the Burr."""

    of: Gamma | BetaPrime
    k: Values

    def __post_init__(self) -> None:
        self._store(k=positive("k", self.k))

    def _forward(self, x: Values) -> Values:
        return np.power(x, self.k)

    def _back(self, y: Values) -> Values:
        return np.power(y, 1 / self.k)

    def _log_slope(self, x: Values) -> Values:
        return np.log(self.k) + xlogy(self.k - 1, x)

    @quiet
    def mean(self) -> Values:
        return np.exp(self.of.log_moment(1 / self.k))

    @quiet
    def var(self) -> Values:
        first, second = self.of.log_moment(1 / self.k), self.of.log_moment(2 / self.k)
        return where(second < np.inf, -np.exp(second) * np.expm1(2 * first - second), np.inf)

    @quiet
    def mode(self) -> Values:
        of, k = self.of, self.k
        if isinstance(of, Gamma):
            peak = (of.shape - 1 / k) / of.rate
        else:
            peak = of.scale * (of.a - 1 / k) / (of.b + 1 / k)
        return where(peak >= 0, self._back(peak), np.nan)


@distribution
class Exponentiated(Changed):
    """log(x/`unit`) has the distribution `of`, whose tail is a power: x has no finite moment."""

    unit: Values = 1.0

    def __post_init__(self) -> None:
        self._store(unit=positive("unit", self.unit))

    def _forward(self, x: Values) -> Values:
        return log_ratio(x, self.unit)

    def _back(self, y: Values) -> Values:
        return self.unit * np.exp(y)

    def _log_slope(self, x: Values) -> Values:
        return -np.log(x)

    def mean(self) -> Values:
        return np.full(self.batch_shape, np.inf)[()]

    def var(self) -> Values:
        return np.full(self.batch_shape, np.inf)[()]

    def mode(self) -> Values:
        """`unit`, if that is where x starts. If x reaches down to 0, the density is unbounded."""
        starts = self.of.mode() == self.of.quantile(0.0)
        return where(starts, self.quantile(0.0), np.nan)

    def _one_peak(self) -> Values:
        return np.isfinite(self.mode())


@distribution
class LogNormal(Exponentiated):
    """log(x/`unit`) has the Normal distribution `of`."""

    @quiet
    def mean(self) -> Values:
        return self._back(self.of.mean() + self.of.var() / 2)

    @quiet
    def var(self) -> Values:
        return self.mean() ** 2 * np.expm1(self.of.var())

    @quiet
    def mode(self) -> Values:
        return self._back(self.of.mean() - self.of.var())
