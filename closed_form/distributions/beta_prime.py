"""The Beta-prime distribution: z^(a − 1) (1 + z)^(−a − b) / B(a, b) for z = x/scale ≥ 0."""

import numpy as np
from scipy.special import betainc, betainccinv, betaincinv, xlogy

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.numerics.special import log_dirichlet_kernel, log_rising, pair, quiet
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import positive


@distribution
class BetaPrime(Univariate):
    """A Gamma of shape `a` whose rate is Gamma(`b`, `scale`). With a = 1 it is the Lomax."""

    a: Real
    b: Real
    scale: Real

    def __post_init__(self) -> None:
        self._store(**{name: positive(name, value) for name, value in self.to_dict().items()})

    @quiet
    def logpdf(self, x: Real) -> Array:
        x = np.asarray(x, dtype=float)
        shares = pair(1 / (1 + self.scale / x), 1 / (1 + x / self.scale))
        inside = log_dirichlet_kernel(pair(self.a, self.b), shares) - np.log(x)
        at_zero = xlogy(self.a - 1, 0) + np.log(self.b) - np.log(self.scale)
        return where(x > 0, inside, where(x == 0, at_zero, -np.inf))

    @quiet
    def cdf(self, x: Real) -> Array:
        return beta_cdf_at_odds(self.a, self.b, np.maximum(x, 0) / self.scale)

    @quiet
    def quantile(self, q: Real) -> Array:
        return self.scale * betaincinv(self.a, self.b, q) / betainccinv(self.b, self.a, q)

    @quiet
    def mean(self) -> Array:
        return self.scale * self.a / np.maximum(self.b - 1, 0)

    @quiet
    def var(self) -> Array:
        spread = (self.a + np.maximum(self.b - 1, 0)) / (self.a * np.maximum(self.b - 2, 0))
        return self.mean() ** 2 * spread

    def log_moment(self, power: Real) -> Array:
        """log E[x^power], for a positive power."""
        finite = log_rising(self.a, power) - log_rising(self.b - power, power)
        return where(self.b > power, finite + power * np.log(self.scale), np.inf)

    def mode(self) -> Array:
        return where(self.a >= 1, self.scale * (self.a - 1) / (self.b + 1), np.nan)

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        a, b = (log_gamma_draws(rng, n, (size, *self.batch_shape)) for n in (self.a, self.b))
        return self.scale * np.exp(a - b)


def log_gamma_draws(rng: np.random.Generator, shape: Real, size: tuple[int, ...]) -> Array:
    """Logs of Gamma(shape, 1) draws, which for a small shape would themselves round to 0."""
    return np.log(rng.gamma(shape + 1, size=size)) - rng.exponential(size=size) / shape


@quiet
def beta_cdf_at_odds(a: Real, b: Real, odds: Real) -> Array:
    """P(θ/(1 − θ) ≤ odds) for θ ~ Beta(a, b), by way of whichever of θ and 1 − θ has the digits."""
    flip = odds > 1e3
    share = 1 / (1 + where(flip, odds, np.divide(1, odds)))
    area = betainc(np.where(flip, b, a), np.where(flip, a, b), share)
    return where(flip, 1 - area, area)
