"""The Beta distribution: θ^(a − 1) (1 − θ)^(b − 1) / B(a, b) on [0, 1]."""

import numpy as np
from scipy.special import betainc, betaincinv

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.special import log_dirichlet, pair, quiet
from bothways.closed_form.validate import Values, positive


@distribution
class Beta(Univariate):
    """Belief about a probability, worth `a` successes and `b` failures."""

    a: Values
    b: Values

    def __post_init__(self) -> None:
        self._store(a=positive("a", self.a), b=positive("b", self.b))

    def logpdf(self, theta: Values) -> Values:
        return log_dirichlet(pair(self.a, self.b), pair(theta, 1 - np.asarray(theta)))[()]

    def cdf(self, theta: Values) -> Values:
        return betainc(self.a, self.b, np.clip(theta, 0, 1))

    def quantile(self, q: Values) -> Values:
        return betaincinv(self.a, self.b, q)

    def mean(self) -> Values:
        return self.a / (self.a + self.b)

    def var(self) -> Values:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    @quiet
    def mode(self) -> Values:
        """(a − 1)/(a + b − 2). Below a = 1 or b = 1 the density is unbounded, and has no mode."""
        peak = np.divide(self.a - 1, (self.a - 1) + (self.b - 1))
        return where(np.minimum(self.a, self.b) >= 1, peak, np.nan)

    def _one_peak(self) -> Values:
        return (np.maximum(self.a, self.b) > 1) | ((self.a == 1) != (self.b == 1))

    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        return rng.beta(self.a, self.b, (size, *self.shape))
