"""A transport map: coordinates z in which the model's posterior is close to a standard Normal.

NUTS fails on a density with a long tail on one side and a wall on the other, such as a sparse
Dirichlet's. In one dimension the cure is known: if t has the CDF F, then z = Φ⁻¹(F(t)) is exactly
Normal. So do that along each axis through the model's own peak:

1. Walk outwards along the axis, recording the model's log density and its slope (`_walk`).
2. Integrate those to get F, and so z, at each step. These are the knots (`_knots`).
3. Join the knots by a smooth increasing curve t(z) (`from_normal`).

The sampler then works on p(t(z)) · dt/dz (`to_normal`). That is an exact change of variables, so
the quality of the map decides only how fast the chains mix, and never what they converge to.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
from scipy.special import ndtri

from bothways.comparisons.engine.optimise import Peak
from bothways.comparisons.engine.target import LogDensity
from bothways.comparisons.engine.tensors import Array

DEEP = 7.0
"""A walk ends where the density has fallen as far as a Normal's has at this many sd."""

_GAUSS = np.polynomial.legendre.leggauss(4)


class TransportMap(NamedTuple):
    knots: Array
    """Rows of z, the distance t along the axis, and dt/dz; one axis after another."""
    starts: Array
    """Where each axis's knots begin, and where the last one's end."""
    centre: Array
    basis: Array
    """Empty if the axes are those of u."""


@np.errstate(all="ignore")
def fit_map(
    f: LogDensity, peak: Peak, other_peaks: Sequence[Array] = ()
) -> tuple[TransportMap, bool]:
    """The map, and whether a walk fell off a cliff where the density was still high."""
    basis, stops = _aim(peak, other_peaks)
    tables, cliff = [], False
    for i, axis in enumerate(basis):
        ahead, behind = ([sign * s for s in stops if i == 0 and sign * s > 0] for sign in (1, -1))
        right, left = _walk(f, peak, axis, ahead), _walk(f, peak, -axis, behind)
        cliff |= max(right[-1, 1], left[-1, 1]) > -12
        tables.append(_knots(np.concatenate([left[:0:-1] * [-1, 1, -1], right])))
    # If the axes are those of u, put their lengths into the knots, and save a matrix product.
    scales = np.diag(basis)
    if np.count_nonzero(basis) == len(basis) and (scales > 0).all():
        tables = [table * [1, scale, scale] for table, scale in zip(tables, scales, strict=True)]
        basis = np.empty((0, 0))
    knots, starts = np.concatenate(tables), np.cumsum([0, *map(len, tables)])
    return TransportMap(knots, starts, peak.position, np.ascontiguousarray(basis)), cliff


def _aim(peak: Peak, other_peaks: Sequence[Array]) -> tuple[Array, list[float]]:
    """Turn the first axis towards the next peak, and find how far along it each peak lies."""
    if not other_peaks:
        return peak.basis, []
    offsets = np.linalg.solve(peak.basis.T, (np.array(other_peaks) - peak.position).T)
    turn = np.linalg.qr(offsets[:, :1], mode="complete")[0].T
    return turn @ peak.basis, list(turn[0] @ offsets)


def _walk(f: LogDensity, peak: Peak, axis: Array, stops: list[float]) -> Array:
    """Rows of distance, log density and slope, in steps that change the density moderately.

    Depth is how many sds out a Normal would be at the same density. A step is halved until it
    adds at most 1 to that, and doubled if it adds little. The walk also lands on each of `stops`.
    """
    rows, depth, step = [(0.0, 0.0, float(f(peak.position)[1] @ axis))], 0.0, 0.6
    stops = sorted(stops)
    for _ in range(120 * (1 + len(stops))):
        distance = min([rows[-1][0] + step, *stops[:1]])
        value, gradient = f(peak.position + distance * axis)
        drop, slope = peak.height - value, float(gradient @ axis)
        new_depth = min(math.sqrt(2 * max(drop, 0.0)), DEEP + 1)
        if not (math.isfinite(drop + slope) and abs(new_depth - depth) <= 1):
            step = (distance - rows[-1][0]) / 2
            continue
        if distance > rows[-1][0]:
            rows.append((distance, -drop, slope))
        step *= 2 if abs(new_depth - depth) < 0.4 else 1
        depth, stops = new_depth, [stop for stop in stops if stop > distance]
        if depth >= DEEP and not stops:
            break
    return np.array(rows)


def _knots(rows: Array) -> Array:
    """Rows of z, t and dt/dz, from a walk's rows of t, log density and slope."""
    t, log_density, slope = rows.T
    # Integrate each panel over the cubic that matches the log density and its slope at both ends.
    x, width = (_GAUSS[0][:, None] + 1) / 2, np.diff(t)
    rise = np.diff(log_density)
    bulge = (1 - x) * (slope[:-1] * width - rise) - x * (slope[1:] * width - rise)
    cubic = log_density[:-1] + x * rise + (x * (1 - x) * bulge).clip(-1, 1)
    mass = width / 2 * (_GAUSS[1] @ np.exp(cubic))
    # Beyond each end, take the density to fall off exponentially at its last slope.
    tails = np.exp(log_density[[0, -1]]) / np.abs(slope[[0, -1]]).clip(1 / (t[-1] - t[0] + 1e-300))
    below = np.cumsum([tails[0], *mass])
    above = np.cumsum([tails[1], *mass[::-1]])[::-1]
    total = below[0] + above[0]
    # Work from the nearer end, where a small probability keeps its digits. dt/dz is φ(z)/p(t).
    z = np.where(below < above, ndtri(below / total), -ndtri(above / total))
    dt_dz = np.exp(-(z**2) / 2 - log_density) * total / math.sqrt(2 * math.pi)
    knots = np.column_stack([z, t, dt_dz])
    knots = knots[np.isfinite(knots).all(axis=1) & (dt_dz > 0)]
    knots = knots[np.diff(knots[:, 0], prepend=-np.inf) > 1e-9]
    return knots if len(knots) > 2 else np.array([[-1.0, -1.0, 1.0], [1.0, 1.0, 1.0]])


@numba.njit(cache=True, fastmath=False)  # type: ignore[untyped-decorator]
def from_normal(
    z: Array, knots: Array, starts: Array, centre: Array, basis: Array
) -> tuple[Array, ...]:
    """u, and for each axis dt/dz and its logarithmic derivative.

    Between knots, t(z) is a ratio of two quadratics, which is always increasing. Beyond the last
    knot it is a straight line. Plain loops compile several times faster than NumPy's functions.
    """
    n = len(centre)
    t, slopes, bends = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        k, end = starts[i], starts[i + 1] - 1
        while k < end and knots[k + 1, 0] < z[i]:
            k += 1
        z0, t0, d0 = knots[k, 0], knots[k, 1], knots[k, 2]
        if k == end or z[i] <= z0:
            t[i], slopes[i], bends[i] = t0 + d0 * (z[i] - z0), d0, 0.0
            continue
        z1, t1, d1 = knots[k + 1, 0], knots[k + 1, 1], knots[k + 1, 2]
        x, mean = (z[i] - z0) / (z1 - z0), (t1 - t0) / (z1 - z0)
        d0, d1 = d0 / mean, d1 / mean
        lower = 1 + (d0 + d1 - 2) * x * (1 - x)
        upper = d1 * x * x + 2 * x * (1 - x) + d0 * (1 - x) * (1 - x)
        t[i] = t0 + (t1 - t0) * (x * x + d0 * x * (1 - x)) / lower
        slopes[i] = mean * upper / (lower * lower)
        upper_slope = 2 * (d1 * x + 1 - 2 * x - d0 * (1 - x))
        bends[i] = (upper_slope / upper - 2 * (d0 + d1 - 2) * (1 - 2 * x) / lower) / (z1 - z0)
    u = np.empty(n)
    for j in range(n):
        u[j] = 0.0 if basis.size else t[j]
    for i in range(len(basis)):
        for j in range(n):
            u[j] += t[i] * basis[i, j]
    for j in range(n):
        u[j] += centre[j]
    return u, slopes, bends


@numba.njit(cache=True, fastmath=False)  # type: ignore[untyped-decorator]
def to_normal(
    logp: float, gradient: Array, slopes: Array, bends: Array, basis: Array
) -> tuple[float, Array]:
    """The log density of z and its gradient, from those of u."""
    result = np.empty(len(slopes))
    for i in range(len(slopes)):
        along = 0.0 if basis.size else gradient[i]
        for j in range(len(basis)):
            along += basis[i, j] * gradient[j]
        logp += math.log(slopes[i])
        result[i] = along * slopes[i] + bends[i]
    return logp, result


@numba.njit(cache=True, fastmath=False, nogil=True)  # type: ignore[untyped-decorator]
def from_normal_rows(
    z: Array, knots: Array, starts: Array, centre: Array, basis: Array
) -> tuple[Array, Array]:
    """u and log |dt/dz| for each row of z."""
    rows, logs = np.empty(z.shape), np.empty(len(z))
    for i in range(len(z)):
        u, slopes, _ = from_normal(z[i], knots, starts, centre, basis)
        logs[i] = 0.0
        for j in range(len(u)):
            rows[i, j] = u[j]
            logs[i] += math.log(slopes[j])
    return rows, logs
