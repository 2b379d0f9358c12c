"""The Poisson distribution: mu^k e^−mu / k!."""

import numpy as np
from scipy.special import gammaincc

from bothways.closed_form.distributions.base import Discrete, distribution, where
from bothways.closed_form.numerics.special import log_poisson, quiet
from bothways.closed_form.types import Array, Real, as_result
from bothways.closed_form.validate import non_negative

NEARLY_NORMAL = 1e11
"""From this mean on the skew is below 1e-5, while NumPy's Poisson sampler starts to lose digits."""


@distribution
class Poisson(Discrete):
    """A count of independent events, of which `mu` are expected."""

    mu: Real

    def __post_init__(self) -> None:
        self._store(mu=non_negative("mu", self.mu))

    def logpdf(self, k: Real) -> Array:
        k = np.asarray(k)
        return where(self._in_support(k) & (k < np.inf), log_poisson(k, self.mu), -np.inf)

    def cdf(self, k: Real) -> Array:
        return where(np.less(k, 0), 0.0, gammaincc(np.floor(np.maximum(k, 0)) + 1, self.mu))

    def mean(self) -> Array:
        return as_result(self.mu)

    def var(self) -> Array:
        return as_result(self.mu)

    def mode(self) -> Array:
        """The larger, where two neighbours tie."""
        return np.floor(self.mu)

    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        return draw_counts(rng, np.broadcast_to(self.mu, (size, *self.batch_shape)))


@quiet
def draw_counts(rng: np.random.Generator, mu: Real) -> Array:
    """A Poisson count for each mean. They are floats, as a heavy tail overflows any integer."""
    small = mu < NEARLY_NORMAL
    large = np.round(mu * (1 + rng.standard_normal(np.shape(mu)) / np.sqrt(mu)))
    return np.where(small, rng.poisson(np.where(small, mu, 0)), large)
