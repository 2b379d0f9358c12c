"""The prior of linear regression: σ² ~ InverseGamma(α, β) and b | σ² ~ Normal(μ₀, σ² Λ⁻¹)."""

from typing import Self

import numpy as np

from bothways.closed_form.distributions.base import Univariate, distribution, where
from bothways.closed_form.distributions.inverse_gamma import InverseGamma
from bothways.closed_form.distributions.multivariate import Multivariate, is_zero
from bothways.closed_form.distributions.student_t import StudentT
from bothways.closed_form.special import LOG_2PI, quiet
from bothways.closed_form.triangular import inverse, log_det, norm
from bothways.closed_form.validate import Values, positive, real, single


@distribution
class MvNormalInverseGamma(Multivariate):
    """Belief about a regression: var ~ InverseGamma(`alpha`, `beta`), and coef Normal about `mu0`.

    `precision` is that of coef in units of 1/var, so it adds to XᵀX, as ridge regression's penalty
    does. It may be one number, a diagonal or a matrix, and `mu0` one number or a list.
    """

    mu0: Values
    precision: Values
    alpha: float
    beta: float

    matrix_field = "precision"

    def __post_init__(self) -> None:
        self._store(**{k: single(k, real(k, getattr(self, k))) for k in ("alpha", "beta")})
        self._store_arrays()
        if self.proper:
            self._store(alpha=positive("alpha", self.alpha), beta=positive("beta", self.beta))
        elif self.dimension not in (None, -2 * self.alpha):
            raise ValueError(
                f"alpha = {self.alpha:g}, but the reference prior has {-self.dimension / 2:g}: "
                "minus half the number of coefficients"
            )

    @classmethod
    def reference(cls, columns: int) -> Self:
        """The improper prior 1/σ², which assumes no location and no scale."""
        return cls(mu0=np.zeros(columns), precision=0, alpha=-columns / 2, beta=0)

    @property
    def proper(self) -> bool:
        return not (self.alpha < 0 and is_zero(self.beta, self.precision))

    @quiet
    def logpdf(self, coef: Values, var: Values) -> Values:
        gap = self._shaped(coef) - self.mu0
        if not self.proper:
            return where(np.greater(var, 0), -np.log(var) + 0 * gap.sum(axis=-1), -np.inf)
        squares = np.square(gap @ self.root.T).sum(axis=-1) / var
        given_var = -(squares + len(self.root) * (np.log(var) + LOG_2PI) - log_det(self.root)) / 2
        joint = given_var + InverseGamma(self.alpha, self.beta).logpdf(var)
        return where(np.greater(var, 0), joint, -np.inf)

    def marginals(self) -> tuple[Univariate, ...]:
        scale = norm(inverse(self.root).T) * np.sqrt(self.beta / self.alpha)
        return StudentT(2 * self.alpha, self.mu0, scale), InverseGamma(self.alpha, self.beta)

    def mode(self) -> Values:
        """The joint mode. Its σ² lies below the marginal mode, β/(α + 1)."""
        if not self.proper:
            return self.mu0 * np.nan, np.nan
        return self.mu0, self.beta / (self.alpha + 1 + len(self.root) / 2)

    @quiet
    def _draw(self, rng: np.random.Generator, size: int) -> Values:
        var = InverseGamma(self.alpha, self.beta).sample(size, rng)
        noise = rng.standard_normal((size, len(self.root))) @ inverse(self.root).T
        return self.mu0 + np.sqrt(var)[:, None] * noise, var
