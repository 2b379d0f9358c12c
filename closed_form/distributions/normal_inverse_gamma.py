"""The Normal-inverse-Gamma: σ² ~ InverseGamma(α, β) and μ | σ² ~ Normal(μ₀, σ²/ν)."""

from typing import Self

import numpy as np

from bothways.closed_form.distributions.base import Distribution, Univariate, distribution, where
from bothways.closed_form.distributions.inverse_gamma import InverseGamma
from bothways.closed_form.distributions.student_t import StudentT
from bothways.closed_form.special import LOG_2PI, quiet
from bothways.closed_form.validate import MAX_REAL, Values, matching, positive, real


@distribution
class NormalInverseGamma(Distribution):
    """Belief about a Normal's (mu, var), worth `nu` observations for mu and 2·`alpha` for var."""

    mu0: Values
    nu: Values
    alpha: Values
    beta: Values

    def __post_init__(self) -> None:
        check = positive if self.proper else real
        self._store(
            mu0=real("mu0", self.mu0, limit=MAX_REAL),
            nu=check("nu", self.nu),
            alpha=check("alpha", self.alpha),
            beta=check("beta", self.beta),
        )
        matching(**self.to_dict())

    @classmethod
    def reference(cls) -> Self:
        """The improper prior 1/σ², which assumes no location and no scale."""
        return cls(mu0=0, nu=0, alpha=-0.5, beta=0)

    @classmethod
    def from_peak(cls, mu: Values, var: Values, nu: Values = 1, alpha: Values = 1) -> Self:
        """The prior whose joint mode is (mu, var)."""
        return cls(mu, nu, alpha, beta=positive("var", var) * (positive("alpha", alpha) + 1.5))

    @property
    def proper(self) -> bool:
        fields = (self.nu, self.alpha, self.beta)
        return not (
            all(isinstance(value, int | float) for value in fields) and fields == (0, -0.5, 0)
        )

    @quiet
    def logpdf(self, mu: Values, var: Values) -> Values:
        if not self.proper:
            return where(np.greater(var, 0), -np.log(var) + 0 * np.asarray(mu), -np.inf)
        squares = self.nu * (np.subtract(mu, self.mu0) / np.sqrt(var)) ** 2
        given_var = -(squares + np.log(var) - np.log(self.nu) + LOG_2PI) / 2
        joint = given_var + InverseGamma(self.alpha, self.beta).logpdf(var)
        return where(np.greater(var, 0), joint, -np.inf)

    def marginals(self) -> tuple[Univariate, ...]:
        if not self.proper:
            raise ValueError("the reference prior is improper, so it has no marginals")
        mu = StudentT(2 * self.alpha, self.mu0, self.beta**0.5 / self.alpha**0.5 / self.nu**0.5)
        return mu, InverseGamma(self.alpha, self.beta)

    def cdf(self, mu: Values, var: Values) -> Values:
        """The two marginal CDFs."""
        return tuple(m.cdf(x) for m, x in zip(self.marginals(), (mu, var), strict=True))

    def mode(self) -> Values:
        """The joint mode. Its σ² lies below the marginal mode, β/(α + 1)."""
        if not self.proper:
            return np.nan, np.nan
        zeros = 0 * (self.mu0 + self.nu + self.alpha + self.beta)  # one for each problem
        return self.mu0 + zeros, self.beta / (self.alpha + 1.5) + zeros

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        shape = (size, *self.marginals()[0].batch_shape)
        var = self.beta / rng.gamma(self.alpha, size=shape)
        return self.mu0 + np.sqrt(var / self.nu) * rng.standard_normal(shape), var
