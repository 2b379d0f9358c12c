"""Find a density's peak, and a basis in which it looks round, with no idea of its scale.

General-purpose optimisers stop on a change in the function, which is lost in rounding when the log
density is 1e9. These follow the sign of the gradient, one direction at a time.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import brentq

from bothways.comparisons.engine.target import LogDensity
from bothways.comparisons.engine.tensors import Array


@dataclass(frozen=True, eq=False)
class Peak:
    position: Array
    height: float
    basis: Array
    """Rows along which the density falls off independently, each about one sd long."""


@np.errstate(all="ignore")
def find_peak(f: LogDensity, u: Array, basis: Array | None = None, rounds: int = 40) -> Peak:
    """Climb along each axis, rescale and decorrelate the axes there, and repeat until they fit."""
    basis = np.eye(len(u)) if basis is None else basis
    for _round in range(rounds):
        # The slope is zero at the bottom of a valley too, so step off one first.
        u = max(
            u, u + basis.sum(axis=0) / 10, key=lambda point: np.nan_to_num(f(point)[0], nan=-np.inf)
        )
        u, _ = _sweep(f, u, basis, precision=1e-6)
        height = f(u)[0]
        basis = np.array([row * _reach(f, u, row, height) for row in basis])
        basis, skew = _whiten(f, u, basis)
        if skew < 0.05 and (len(u) == 1 or np.abs(basis @ f(u)[1]).max() < 0.02):
            break
    return Peak(u, height, basis)


@np.errstate(all="ignore")
def polish(f: LogDensity, u: Array, basis: Array) -> Array:
    """The maximum of f to full precision, from a peak nearby. It may lie at infinity."""
    earlier = np.inf
    for _ in range(200):
        before = u
        u, moved = _sweep(f, u, basis, precision=1e-11, shortest=1e-12)
        # A sweep that gains nothing on the last has reached the noise in the gradient.
        if moved < 1e-9 or 1e-3 > moved >= earlier:
            break
        if moved < 10:  # a step along the whole sweep's move cuts across any zigzag
            u = u + _line_search(f, u, u - before, 1e-3) * (u - before)
        earlier = moved
    return u


@np.errstate(all="ignore")
def polish_in_own_basis(f: LogDensity, u: Array, basis: Array) -> Array:
    """The same for a density of another shape than `basis` was made for, such as the likelihood."""
    for _round in range(8):  # the curvature at the start may differ from that at the maximum
        before, (basis, _) = u, _whiten(f, u, basis)
        u = polish(f, u, basis)
        if not f(u)[0] - f(before)[0] > 1e-12:
            break
    return u


def _sweep(
    f: LogDensity, u: Array, basis: Array, precision: float, shortest: float = 1e-300
) -> tuple[Array, float]:
    longest = 0.0
    for direction in basis:
        step = _line_search(f, u, direction, precision, shortest)
        u, longest = u + step * direction, max(longest, abs(step))
    return u, longest


def _line_search(
    f: LogDensity, u: Array, direction: Array, precision: float, shortest: float = 1e-300
) -> float:
    """The step to the nearest point uphill at which the slope is zero.

    It is right to `precision` times its length, or to `shortest` if that is more.
    """
    initial = float(f(u)[1] @ direction)
    if not abs(initial) > 0:
        return 0.0
    sign = math.copysign(1, initial)

    @cache  # the root finder asks again for the ends of its bracket
    def slope(step: float) -> float:
        value, gradient = f(u + sign * step * direction)
        along = sign * float(gradient @ direction)
        return along if math.isfinite(value) and math.isfinite(along) else -1e300

    near, far = 0.0, min(2 * abs(initial), 1.0)
    while (beyond := slope(far)) > 0 and far < 1e300:
        near, far = far, far * (4 if far < 1e3 else 100)
    if beyond >= 0:
        return sign * far
    step = brentq(slope, near, far, xtol=shortest, rtol=precision, disp=False)
    return sign * (step if slope(step) > -1e300 else near)


def _reach(f: LogDensity, u: Array, direction: Array, height: float) -> float:
    """Roughly how far one can go, either way, before the density has fallen by a factor of e."""

    def fall(step: float) -> float:
        ends = f(u + step * direction)[0], f(u - step * direction)[0]
        return math.inf if any(map(math.isnan, ends)) else height - min(ends)

    step, fallen = 1.0, fall(1.0)
    # A density that rises again, as an angle's does, may never fall that far.
    while fallen - 1e-6 <= (further := fall(2 * step)) < 1 and step < 1e300:
        step, fallen = 2 * step, further
    while fallen >= 1 and step > 1e-300:
        step, fallen = step / 2, fall(step / 2)
    return step


def _whiten(f: LogDensity, u: Array, basis: Array) -> tuple[Array, float]:
    """Rescale and decorrelate by the curvature; also say how correlated the old basis was."""
    differences = np.array([f(u - row / 10)[1] - f(u + row / 10)[1] for row in basis])
    curvature = differences @ basis.T * 5
    scales = np.sqrt(np.diag(curvature))
    if not (np.isfinite(curvature).all() and (scales > 0).all()):
        return basis, 0.0
    correlation = (curvature + curvature.T) / 2 / scales / scales[:, None]
    skew = float(np.abs(correlation - np.eye(len(u))).max())
    if len(u) == 1 or skew < 1e-3:
        return basis, skew
    basis = basis / scales[:, None]
    try:
        # SciPy's triangular solver would leave threads spinning, which slows the sampler.
        return np.linalg.solve(np.linalg.cholesky(correlation), basis), skew
    except np.linalg.LinAlgError:  # not yet at the peak, or correlated beyond rounding
        values, vectors = np.linalg.eigh(correlation)
        return (vectors / np.sqrt(np.abs(values).clip(1e-12))).T @ basis, skew
