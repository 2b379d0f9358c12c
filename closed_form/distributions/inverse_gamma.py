"""The inverse Gamma distribution: β^α x^(−α − 1) e^(−β/x) / Γ(α) for x > 0."""

import numpy as np
from scipy.special import gammaincc, gammainccinv

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.special import log_gamma_kernel, quiet
from bothways.closed_form.validate import Values, positive


@distribution
class InverseGamma(Univariate):
    """Belief about a variance, worth 2·`alpha` observations whose squares sum to 2·`beta`."""

    alpha: Values
    beta: Values

    def __post_init__(self) -> None:
        self._store(alpha=positive("alpha", self.alpha), beta=positive("beta", self.beta))

    @quiet
    def logpdf(self, x: Values) -> Values:
        inside = log_gamma_kernel(self.alpha, np.divide(self.beta, x)) - np.log(x)
        return where(np.greater(x, 0), inside, -np.inf)

    @quiet
    def cdf(self, x: Values) -> Values:
        return gammaincc(self.alpha, self.beta / np.maximum(x, 0))

    @quiet
    def quantile(self, q: Values) -> Values:
        return self.beta / gammainccinv(self.alpha, q)

    @quiet
    def mean(self) -> Values:
        return self.beta / np.maximum(self.alpha - 1, 0)

    def var(self) -> Values:
        return self.sd() ** 2

    @quiet
    def sd(self) -> Values:
        return self.mean() / np.sqrt(np.maximum(self.alpha - 2, 0))

    def mode(self) -> Values:
        return self.beta / (self.alpha + 1)

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        return self.beta / rng.gamma(self.alpha, size=(size, *self.shape))
