"""Textbook expressions, under their textbook names, arranged so that they keep their digits."""

import numpy as np

from bothways.closed_form.numerics import special, triangular
from bothways.closed_form.numerics.special import pair, quiet
from bothways.closed_form.types import Array, Real


@quiet
def ratio(top: Real, bottom: Real) -> Array:
    """top/bottom, or `nan` where the bottom is 0."""
    return np.where(bottom > 0, np.divide(top, bottom), np.nan)[()]


def log_beta_ratio(a: Real, b: Real, h: Real, t: Real) -> Real:
    """log B(a + h, b + t) − log B(a, b)."""
    return special.log_polya(pair(h, t), pair(a, b), ordered=True)


def log_beta_binomial(a: Real, b: Real, h: Real, t: Real) -> Real:
    """log C(h + t, h) + log B(a + h, b + t) − log B(a, b)."""
    return special.log_polya(pair(h, t), pair(a, b))


def log_binomial(h: Real, t: Real, theta: Real) -> Real:
    """log[C(h + t, h) θ^h (1 − θ)^t]."""
    return special.log_multinomial(pair(h, t), pair(theta, 1 - theta))


def log_gamma_ratio(a: Real, b: Real, k: Real, t: Real) -> Real:
    """log[Γ(a + k)/(b + t)^(a + k)] − log[Γ(a)/b^a]."""
    return special.log_rising(a, k) - a * special.log1p_ratio(t, b) - k * np.log(b + t)


def weighted_mean(x: Real, v: Real, y: Real, w: Real) -> Array:
    """(vx + wy)/(v + w), as a step from the heavier value, whose digits the other cannot swamp."""
    return np.where(w > v, y - v / (v + w) * (y - x), x + w / (v + w) * (y - x))


@quiet
def add_precisions(x: Real, x_var: Real, y: Real, y_var: Real) -> tuple[Array, Array]:
    """The mean v(x/x_var + y/y_var), and v = 1/(1/x_var + 1/y_var). A variance may be infinite."""
    to_x, to_y = 1 / (1 + x_var / y_var), 1 / (1 + y_var / x_var)
    mean = np.where(y_var < x_var, y - to_x * (y - x), x + to_y * (y - x))
    return mean, np.where(y_var < x_var, y_var * to_y, x_var * to_x) + np.zeros_like(mean)


def add_precision_matrices(x: Real, x_root: Array, y: Array, y_root: Array) -> tuple[Array, Array]:
    """`add_precisions` for vectors, with each covariance given and returned as its root R."""
    # Each of the two vectors gives d equations with unit noise, such as R⁻ᵀμ ≈ R⁻ᵀx.
    from_y, from_x = triangular.inverse(y_root).T, triangular.inverse(x_root).T
    mean, precision_root, _ = triangular.least_squares(
        np.vstack([from_y, from_x]),
        lambda mu: np.concatenate([from_y @ (y - mu), from_x @ (x - mu)]),
        start=np.asarray(x),
    )
    return mean, triangular.stacked_root(triangular.inverse(precision_root).T)


def log_det_ratio(after: Array, before: Array, added: Array) -> Real:
    """log |Ψₙ| − log |Ψ|, from their roots and the rows A for which Ψₙ = Ψ + AᵀA."""
    growth = triangular.log_det(after) - triangular.log_det(before)
    if growth < 1:  # Ψ has barely moved, so that difference has lost its digits.
        return np.log1p(np.linalg.svdvals(triangular.solve_lower(before.T, added.T)) ** 2).sum()
    return growth


def ordinary_least_squares(root: Array, n: int) -> tuple[Array, float]:
    """(XᵀX)⁻¹Xᵀy and the sum of squared residuals, from the root of the n rows of [X y]."""
    p, dependence = len(root) - 1, triangular.first_dependence(root)
    coef = np.full(p, np.nan)
    if not dependence or dependence[0] == p:  # No column of X is redundant.
        coef = triangular.solve_upper(root[:p, :p], root[:p, p:])[:, 0]
    # If many coefficients fit equally well, they all leave the same residuals. Drop redundant
    # columns until only y is left to judge, or until n columns are seen to fit any y.
    while dependence and dependence[0] < min(n, len(root) - 1):
        root = triangular.table_root(np.delete(root, dependence[0], axis=1))
        dependence = triangular.first_dependence(root)
    return coef, 0.0 if dependence else root[-1, -1] ** 2


def nearest(angle: Real, centre: Real = 0.0) -> Array:
    """The same angle, written within π of `centre`."""
    return angle - 2 * np.pi * np.round(np.subtract(angle, centre) / (2 * np.pi))


def versine(angle: Real) -> Array:
    """1 − cos, with all its digits near 0."""
    return 2 * np.sin(angle / 2) ** 2


def add_vectors(angles: Array, lengths: Array) -> tuple[Array, Array]:
    """The direction, in −π … π, and length of a sum. What is only rounding error has length 0."""
    direction = np.zeros(np.broadcast_shapes(angles.shape, lengths.shape)[:-1])
    for _ in range(2):  # The second pass, about the direction of the first, gains the last digits.
        offsets = angles - direction[..., None]
        along, across = np.vecdot(lengths, np.cos(offsets)), np.vecdot(lengths, np.sin(offsets))
        direction = np.clip(nearest(direction + np.arctan2(across, along)), -np.pi, np.pi)
    length = np.hypot(along, across)
    cancels = length <= 2e-15 * lengths.sum(axis=-1)
    return np.where(cancels, 0.0, direction), np.where(cancels, 0.0, length)
