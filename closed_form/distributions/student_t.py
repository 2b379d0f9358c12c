"""Student's t: a density proportional to (1 + ((x − loc)/scale)²/df)^(−(df + 1)/2)."""

import numpy as np
from scipy.special import stdtr, stdtrit

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.special import log_rising, quiet
from bothways.closed_form.validate import Values, positive, real


@distribution
class StudentT(Univariate):
    """A Normal whose variance is uncertain. `scale` is not squared, and is not the sd."""

    df: Values
    loc: Values
    scale: Values

    def __post_init__(self) -> None:
        df, scale = positive("df", self.df), positive("scale", self.scale)
        self._store(df=df, loc=real("loc", self.loc), scale=scale)

    @quiet
    def logpdf(self, x: Values) -> Values:
        z = np.subtract(x, self.loc) / self.scale
        peak = log_rising(self.df / 2, 0.5) - np.log(np.pi * self.df) / 2 - np.log(self.scale)
        return peak - (self.df + 1) / 2 * np.log1p(z**2 / self.df)

    @quiet
    def cdf(self, x: Values) -> Values:
        return stdtr(self.df, np.subtract(x, self.loc) / self.scale)

    @quiet
    def quantile(self, q: Values) -> Values:
        return self.loc + self.scale * where(np.equal(q, 0), -np.inf, stdtrit(self.df, q))

    def mean(self) -> Values:
        return where(self.df > 1, self.mode(), np.nan)

    @quiet
    def var(self) -> Values:
        finite = np.square(self.scale) * np.divide(self.df, self.df - 2) + 0 * self.loc
        return where(self.df > 2, finite, where(self.df > 1, np.inf, np.nan))

    def mode(self) -> Values:
        return self.loc + np.zeros(self.shape)[()]

    def hdi(self, mass: float = 0.95) -> Values:
        return self.interval(mass)

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        return self.loc + self.scale * rng.standard_t(self.df, (size, *self.shape))
