"""Linear regression with an unknown noise variance, and a Normal-inverse-Gamma prior.

Model: y ~ Normal(Xb, σ²I), with b | σ² ~ Normal(μ₀, σ²Λ⁻¹) and σ² ~ InverseGamma(α, β).

The exponent of likelihood times prior holds |y − Xb|² + (b − μ₀)ᵀΛ(b − μ₀). With Λ = R₀ᵀR₀ that is
one least-squares problem, in which the prior is p further rows, R₀b ≈ R₀μ₀. If μₙ solves it and
leaves the sum of squares S, the exponent is (b − μₙ)ᵀΛₙ(b − μₙ) + S: the prior's form again.

Update: Λₙ = Λ + XᵀX, μₙ = Λₙ⁻¹(Λμ₀ + Xᵀy), αₙ = α + N/2 and βₙ = β + S/2. All come from the QR
factors of the stacked rows, as solving with XᵀX would square the condition number.

MAP: b = μₙ and σ² = βₙ/(αₙ + 1 + p/2).

Predictive, at a row x: Student t with 2αₙ degrees of freedom, location xᵀμₙ and squared scale
(1 + xᵀΛₙ⁻¹x) βₙ/αₙ.
"""

import numpy as np

from bothways.closed_form.distributions import MvNormalInverseGamma, StudentT
from bothways.closed_form.numerics.special import LOG_2PI, quiet
from bothways.closed_form.numerics.stable import log_gamma_ratio, ordinary_least_squares
from bothways.closed_form.numerics.triangular import least_squares, log_det, squared_distance
from bothways.closed_form.types import Array, Real


def update(prior: MvNormalInverseGamma, n: int, root: Array) -> MvNormalInverseGamma:
    """`root` is the R of [X y] = QR: p + 1 rows with the same |y − Xb|² as the data, for any b."""
    if not n:
        return prior
    mu0, precision_root, squares = fit(prior, root)
    alpha, beta = prior.alpha + n / 2, prior.beta + squares / 2
    return MvNormalInverseGamma.from_root(precision_root, mu0=mu0, alpha=alpha, beta=beta)


def fit(prior: MvNormalInverseGamma, root: Array) -> tuple[Array, Array, float]:
    """μₙ, the root of Λₙ, and S: least squares on the data's rows and the prior's together."""
    return least_squares(
        np.vstack([root[:, :-1], prior.rows]),
        lambda coef: np.concatenate([residuals(coef, root), prior.rows @ (prior.mu0 - coef)]),
        start=np.asarray(prior.mu0),
    )


def residuals(coef: Array, root: Array) -> Array:
    return root[:, -1] - coef @ root[:, :-1].T  # y − Xb


def ml(n: int, root: Array) -> tuple[Array, float]:
    coef, squares = ordinary_least_squares(root, n)
    return coef, squares / n if n else np.nan


@quiet
def log_likelihood(coef: Array, var: Real, n: int, root: Array) -> Real:
    squares = np.square(residuals(coef, root)).sum(axis=-1)
    return -(squares / var + n * (np.log(var) + LOG_2PI)) / 2


def log_evidence(prior: MvNormalInverseGamma, n: int, root: Array) -> Real:
    """log[Γ(αₙ)/Γ(α) · β^α/βₙ^αₙ · √(|Λ|/|Λₙ|) · (2π)^(−N/2)]."""
    _, precision_root, squares = fit(prior, root)
    gammas = log_gamma_ratio(prior.alpha, prior.beta, n / 2, squares / 2)
    return gammas + (log_det(prior.root) - log_det(precision_root)) / 2 - n / 2 * LOG_2PI


def predictive(belief: MvNormalInverseGamma, future: Array) -> StudentT:
    """The response at the row of predictors x = `future`."""
    leverage = squared_distance(belief.root.T, future)  # xᵀΛ⁻¹x
    scale = np.sqrt(belief.beta / belief.alpha * (1 + leverage))
    return StudentT(2 * belief.alpha, future @ belief.mu0, scale)
