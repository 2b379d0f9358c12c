"""The inverse Gamma distribution: β^α x^(−α − 1) e^(−β/x) / Γ(α) for x > 0."""

from typing import Self

import numpy as np
from scipy.special import gammaincc, gammainccinv

from bothways.closed_form.distributions.base import distribution, where
from bothways.closed_form.distributions.limiting import Limiting
from bothways.closed_form.special import log_gamma_kernel, quiet
from bothways.closed_form.validate import Values


@distribution
class InverseGamma(Limiting):
    """Belief about a variance, worth 2·`alpha` observations whose squares sum to 2·`beta`."""

    limits = ((0, 0),)
    alpha: Values
    beta: Values

    @classmethod
    def reference(cls) -> Self:
        """The improper prior 1/σ², which assumes no scale."""
        return cls(0, 0)

    @quiet
    def logpdf(self, x: Values) -> Values:
        kernel = log_gamma_kernel(self.alpha, np.divide(self.beta, x)) if self.proper else 0
        return where(np.greater(x, 0), kernel - np.log(x), -np.inf)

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
        return self.beta / (self.alpha + 1) if self.proper else np.nan

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        return self.beta / rng.gamma(self.alpha, size=(size, *self.batch_shape))
