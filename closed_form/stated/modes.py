"""The joint mode: each piece's peak is known, so only the remaining variables are searched."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from bothways.closed_form.numerics.peaks import TIE, climb
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.parts import NO_POINTS, Part
from bothways.closed_form.types import Array

FINEST = 0.02
"""In sds. Differences this wide are safe from rounding, and those of fourth order still exact."""


@quiet
def joint_mode(part: Part, points: Array, weights: Array) -> dict[str, Array]:
    """`nan` if the density is unbounded or tied. The search starts among the weighted points."""
    best = _search(part, points, weights) if part.left.axes else NO_POINTS[0]
    if best is not None:
        named = part.remaining(best[None])
        for piece in part.pieces:
            named |= piece.at(named).peak()[1]
        if all(np.isfinite(values).all() for values in named.values()):
            return {name: named[name][0] for name in part.names}
    return {name: np.full(part.joint.shape(name), np.nan)[()] for name in part.names}


def _profile(part: Part, points: Array) -> Array:
    """The greatest log joint density that each point allows."""
    heights = []
    for block in part.blocks(points):
        named = part.remaining(block)
        height = part.direct(named, len(block))[0]
        heights.append(sum((piece.at(named).peak()[0] for piece in part.pieces), height))
    return np.nan_to_num(np.concatenate(heights), nan=-np.inf, neginf=-np.inf, posinf=np.inf)


@dataclass(frozen=True, eq=False)
class _Terrain:
    height: Callable[[Array], Array]
    lower: Array
    upper: Array
    widths: Array
    whole: Array
    kinks: tuple[tuple[float, ...], ...]


def _search(part: Part, points: Array, weights: Array) -> Array | None:
    axes = part.left.axes
    typical = points[np.searchsorted(np.cumsum(weights), (np.arange(200) + 0.5) / 200)]
    widths = np.diff(np.quantile(typical, [0.16, 0.84], axis=0), axis=0)[0] / 2
    ends = np.array([(-np.inf, np.inf) if a.periodic else (a.lower, a.upper) for a in axes])
    whole = np.array([axis.integer for axis in axes])
    terrain = _Terrain(
        lambda x: _profile(part, x),
        ends[:, 0],
        ends[:, 1],
        widths,
        whole,
        tuple(axis.kinks for axis in axes),
    )
    extremes = points[np.r_[points.argmin(axis=0), points.argmax(axis=0)]]
    tried = np.vstack([typical, extremes, points[:: len(points) // 1000 + 1]])
    heights = terrain.height(tried)
    if not np.isfinite(heights.max()) or _is_unbounded(
        terrain, np.vstack([typical[::25], extremes, tried[[heights.argmax()]]])
    ):
        return None
    peaks = [_peak(terrain, start) for start in _summits(terrain, tried, heights)]
    if whole.any():
        peaks += _along_integer(terrain, max(peaks, key=lambda peak: peak[1]))
    best, top, single = max(peaks, key=lambda peak: peak[1])
    tolerance = np.where(whole, 0.5, 1e-2 * widths)
    rivals = (x for x, height, _ in peaks if height > top - TIE - 1e-14 * abs(top))
    if not single or any((abs(x - best) > tolerance).any() for x in rivals):
        return None
    # Far from where it started, a search may have stopped on the noise of a slope that never ends.
    far = abs(best - typical[100]) > 100 * np.maximum(widths, whole)
    beyond = np.where(far, 2 * best - typical[100], best)
    if far.any() and not terrain.height(beyond[None])[0] < top - 1e-3:
        return None
    return best


def _is_unbounded(terrain: _Terrain, bases: Array) -> bool:
    """Whether the density rises as a power of the distance to a bound, from any of these points."""
    probes = []
    for axis, side in product(np.flatnonzero(~terrain.whole), (1, -1)):
        if np.isfinite(end := (terrain.lower if side == 1 else terrain.upper)[axis]):
            gaps = (
                abs(end) * np.array([1e-9, 1e-11, 1e-13])
                if end
                else np.array([1e-40, 1e-50, 1e-60])
            )
            near = np.repeat(bases[:, None], 3, axis=1)
            near[..., axis] = end + side * gaps
            probes.append(near.reshape(-1, bases.shape[1]))
    if not probes:
        return False
    heights = terrain.height(np.vstack(probes)).reshape(-1, 3)
    first, second = np.diff(heights).T
    return bool(
        ((first > 1e-3) & (abs(second - first) < 0.1 * first)).any() or (heights == np.inf).any()
    )


def _summits(terrain: _Terrain, points: Array, heights: Array) -> list[Array]:
    """The highest point; and others that are nearly as high, with a valley between."""
    order = np.argsort(-heights)
    points, heights = (x[order][heights[order] > heights.max() - 3] for x in (points, heights))
    summits: list[Array] = []
    while len(points) and len(summits) < 6:
        summits.append(points[0])
        between = points[0] + np.multiply.outer([1 / 3, 2 / 3], points - points[0])
        between = np.where(terrain.whole, np.round(between), between)
        lowest = terrain.height(between.reshape(-1, points.shape[1])).reshape(2, -1).min(axis=0)
        apart = lowest < heights - 1e-3
        apart[0] = False
        points, heights = points[apart], heights[apart]
    return summits


type _Peak = tuple[Array, float, bool]
"""A place, its height, and whether the density falls away from it on every side."""


def _along_integer(terrain: _Terrain, start: _Peak) -> list[_Peak]:
    """The peaks at the best whole number near this one, and at its two neighbours."""
    axis = int(terrain.whole.argmax())
    found = {start[0][axis]: start}

    def at(value: float) -> _Peak:
        value = float(np.clip(value, terrain.lower[axis], terrain.upper[axis]))
        if value not in found:
            nearest = found[min(found, key=lambda known: abs(known - value))][0]
            found[value] = _peak(terrain, np.where(terrain.whole, value, nearest))
        return found[value]

    value, step = start[0][axis], max(np.round(terrain.widths[axis] / 4), 1)
    if terrain.whole.all():
        value = float(
            climb(
                lambda k: terrain.height(np.clip(k, terrain.lower, terrain.upper)[:, None]),
                value,
                64 * step,
                whole=True,
            )
        )
        step = 1
    for _ in range(60):
        here, better = at(value), max(at(value - step), at(value + step), key=lambda peak: peak[1])
        if better[1] > here[1]:
            value, step = better[0][axis], 2 * step
        elif step == 1:
            return list(found.values())
        else:
            step = max(step // 4, 1)
    return [(*at(value)[:2], False)]


@cache
def _stencil(dimension: int) -> tuple[Array, Array, Array]:
    """A grid; and what turns its heights into a slope of fourth order, and into a curvature."""
    grid = np.array(list(product(np.arange(-2, 3) / 2, repeat=dimension)))
    on_axis = ((grid != 0).sum(axis=1) == 1)[:, None]
    slope = (np.where(abs(grid) == 1, -1, 8) * np.sign(grid) * on_axis / 6).T
    squares = (grid[:, :, None] * grid[:, None, :]).reshape(len(grid), -1)
    fit = np.linalg.pinv(np.column_stack([squares / 2, grid, np.ones(len(grid))]))
    return grid, slope, fit[: dimension**2].reshape(dimension, dimension, -1)


def _frame(terrain: _Terrain, x: Array, usual: Array) -> Array:
    """A first step along each axis. It is shorter than usual at a spike beside a bound."""
    steps = np.multiply.outer(4.0 ** -np.arange(24), usual)
    wanted = x + np.multiply.outer([-1, 0, 1], steps)
    points = np.clip(wanted, terrain.lower, terrain.upper)
    below, here, above = terrain.height(points.reshape(-1, len(x))).reshape(wanted.shape[:-1])
    bend = 2 * here - below - above
    suits = (points == wanted).all(axis=(0, -1)) & (bend > 3e-3) & (bend < 0.3)
    return steps[suits.argmax(axis=0), np.arange(len(usual))]


def _peak(terrain: _Terrain, x: Array) -> _Peak:
    """Newton's method where the density is smooth, and a shrinking grid at an edge or a kink."""
    free = np.flatnonzero(~terrain.whole)
    if not len(free):
        return x, float(terrain.height(x[None])[0]), True
    grid, slope, curvature = _stencil(len(free))
    widths = np.maximum(terrain.widths, 1e-12 * abs(x) + 1e-300)
    frame, best, top, failures = _frame(terrain, x, np.diag(widths)[free] / 4), x, -np.inf, 0
    rng = np.random.default_rng(0)
    for _ in range(150):
        wanted = x + grid @ frame
        points = np.clip(wanted, terrain.lower, terrain.upper)
        heights = terrain.height(points)
        noise, middle, k = 1e-13 + 4e-16 * abs(heights.max()), len(grid) // 2, int(heights.argmax())
        if heights[k] == np.inf or (abs(x - best) > 1e12 * widths).any():
            return points[k], heights[k], False
        worse = heights[middle] < top - 1e3 * noise
        gained = heights[k] > top + noise
        if gained:
            best, top = points[k], float(heights[k])
        failures += bool(worse)
        if not worse and failures < 4 and (points == wanted).all() and np.isfinite(heights).all():
            gradient, hessian = slope @ heights, curvature @ (heights - heights[middle])
            values, vectors = np.linalg.eigh(-hessian)
            misfit = (
                heights - heights[middle] - grid @ gradient - np.vecdot(grid @ hessian, grid) / 2
            )
            if values[0] > 1e3 * noise and abs(misfit).max() < 0.05 * values[-1]:
                sds = (vectors / np.sqrt(values)).T
                step = sds @ gradient
                length = float(np.linalg.norm(step))
                x = np.clip(
                    x + step @ sds @ frame / max(length / 2, 1), terrain.lower, terrain.upper
                )
                if length < 1e-4 and values[-1] < 2 * FINEST**2:
                    return x, heights[middle] + length**2 / 2, True
                frame = sds @ frame * np.clip(length / 2, FINEST, 0.5)
                continue
        on_rim = gained and abs(grid[k]).max() == 1 and (points[k] == wanted[k]).all()
        x, frame = best, frame * (2 if on_rim and not worse else 0.4)
        # A ridge may run between the grid's directions, so they are turned each time.
        frame = np.linalg.qr(rng.standard_normal((len(free), len(free))))[0] @ frame
        if (abs(frame) <= 1e-9 * widths + 1e-16 * abs(x)).all():
            break
    else:
        return best, top, False
    for end in terrain.lower, terrain.upper:
        best = np.where(abs(best - end) < 1e-7 * widths, end, best)
    if on_kink := _on_kink(terrain, best, widths):
        return on_kink
    # A turning grid can stall on a sharp ridge, such as a Laplace likelihood has, or on the
    # slanted edge where one variable bounds another.
    inside = [k for k in free if terrain.lower[k] < best[k] < terrain.upper[k]]
    best, top, arrived = _along_ridge(terrain, best, top, np.diag(widths)[inside] / 2, noise)
    around = np.clip(best + grid @ np.diag(widths)[free] * 1e-2, terrain.lower, terrain.upper)
    elsewhere = (around != best).any(axis=1)
    is_single = not (terrain.height(around[elsewhere]) > top - 10 * noise).any()
    return best, top, arrived and is_single


def _on_kink(terrain: _Terrain, x: Array, widths: Array) -> _Peak | None:
    """The peak along the known kinks that x is at, if the density falls on both sides of them."""
    pairs = zip(x, terrain.kinks, strict=True)
    nearest = np.array([min(own, key=lambda c: abs(c - at), default=np.inf) for at, own in pairs])
    held = (
        (abs(nearest - x) < 1e-5 * widths) & (nearest > terrain.lower) & (nearest < terrain.upper)
    )
    if not (held := held & ~terrain.whole).any():
        return None
    best, top, single = _peak(
        replace(terrain, whole=terrain.whole | held), np.where(held, nearest, x)
    )
    steps = 1e-6 * np.diag(widths)[held]
    beside = terrain.height(np.clip(best + np.r_[steps, -steps], terrain.lower, terrain.upper))
    return (best, top, True) if single and (beside < top - 1e-10 - 1e-14 * abs(top)).all() else None


def _along_ridge(terrain: _Terrain, x: Array, top: float, axes: Array, noise: float) -> _Peak:
    """One search reaches only as far as `axes`, so travel by rough ones and end with a fine one."""
    is_near = False
    for _ in range(200):
        (along,), (height,) = _nested_search(terrain, x[None], axes, 24 if is_near else 7)
        has_gained = height > top + noise
        has_stayed = not has_gained or (abs(along - x) <= abs(axes).sum(axis=0) / 10).all()
        x, top = (along, height) if has_gained else (x, top)
        if is_near and has_stayed:
            return x, top, True
        is_near = has_stayed
    return x, top, False


def _nested_search(
    terrain: _Terrain, starts: Array, axes: Array, rounds: int
) -> tuple[Array, Array]:
    """The highest point near each start, by one search along a line inside another.

    That needs no slope, and follows a ridge in any direction. Each bracket shrinks to a third.
    """
    if not len(axes):
        return starts, terrain.height(starts)
    steps, rows = np.array([0, -1, 1, -2, 2]) / 3, np.arange(len(starts))
    centres = starts
    for reach in 3.0 ** -np.arange(rounds):
        tried = centres[:, None] + np.outer(steps * reach, axes[0])
        tried = np.clip(tried, terrain.lower, terrain.upper)
        inner = tried.reshape(-1, starts.shape[1])
        points, heights = _nested_search(terrain, inner, axes[1:], rounds)
        best = heights.reshape(len(starts), -1).argmax(axis=1)
        centres, spans = tried[rows, best], np.ptp(heights.reshape(len(starts), -1), axis=1)
        if (spans <= 4e-16 * abs(heights[:: len(steps)])).all() and np.isfinite(heights).all():
            break  # only rounding error is left to choose by
    return points[rows * len(steps) + best], heights[rows * len(steps) + best]
