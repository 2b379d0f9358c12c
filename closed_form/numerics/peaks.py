"""The highest point of a density that has no formula for it, from values of its logarithm alone.

Heights that agree to 1e-15 still leave a peak's place uncertain by 1e-7, and by far more once the
heights carry rounding error. So each search ends with Newton steps on widely spaced differences.
"""

from collections.abc import Callable

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real

type Height = Callable[[Array], Array]
"""Takes points along the first axis, and returns their log densities."""

TIE = 1e-9
"""Peaks whose log densities differ by less than this are equally high."""

_OFFSETS = np.linspace(-1, 1, 33)
_STENCIL = np.arange(-2, 3)
_SLOPE = np.array([1, -8, 0, 8, -1]) / 12
_CURVATURE = np.array([-1, 16, -30, 16, -1]) / 12


@quiet
def climb(height: Height, start: Real, radius: Real, *, whole: bool = False) -> Array:
    """The highest point within about `radius` of `start`, elementwise."""
    x, step = np.array(start, dtype=float), np.full(np.shape(start), np.nan)
    column = (-1, *(1,) * x.ndim)
    # Move to the highest of 33 points, then look again at an eighth of the radius.
    for _ in range(24):
        points = x + radius * _OFFSETS.reshape(column)
        points = np.round(points) if whole else points
        heights = np.nan_to_num(height(points), nan=-np.inf, neginf=-np.inf, posinf=np.inf)
        top, fall = heights.max(axis=0), np.ptp(heights, axis=0)
        best = np.take_along_axis(points, heights.argmax(axis=0)[None], axis=0)[0]
        x = np.where(top - heights[16] > 1e-15 * (1 + abs(top)), best, x)
        step = np.where(np.isnan(step) & (fall < 1e-3), radius / 4, step)
        radius = radius / 8
        if np.all(radius < 1 if whole else (fall < 1e-9) | np.isnan(x)):
            break
    if whole:
        return x
    for _ in range(2):
        heights = height(x + np.nan_to_num(step) * _STENCIL.reshape(column))
        move = -np.tensordot(_SLOPE, heights, 1) / np.tensordot(_CURVATURE, heights, 1)
        moved = np.where(abs(move) < 1, x + move * np.nan_to_num(step), x)
        x = np.where(height(moved[None])[0] >= heights[2] - TIE, moved, x)
    return x


@quiet
def ascend(height: Height, x: Array, directions: Callable[[Array], Array]) -> Array:
    """A peak uphill of the vector x, by climbing along each of `directions(x)` in turn.

    A further climb along the net move of two rounds cuts across any zigzag (parallel tangents).
    """

    def along(x: Array, direction: Array) -> Array:
        return x + climb(lambda t: height(x + t[:, None] * direction), 0.0, 1.0) * direction

    earlier, first = x, 0.0
    for _ in range(100):
        before = x
        for direction in directions(x):
            x = along(x, direction)
        if earlier is not before:
            x = along(x, 2 * (x - earlier))
        first = np.maximum(first, abs(x - before))
        gain = np.diff(height(np.array([before, x])))[0]
        if np.all(abs(x - before) <= 1e-8 * first) or not gain > 1e-14:
            break
        earlier = before
    return x


@quiet
def uphill(height: Height, x: Array, frame: Array) -> Array:
    """The gradient, as a weighted sum of the rows of `frame`, which are typical steps.

    A sum of such steps keeps a symmetric matrix symmetric, and needs no coordinates or units.
    """
    slopes = sum(
        w * height(x + k * frame / 100) for k, w in zip(_STENCIL, _SLOPE, strict=True) if w
    )
    slopes = np.where(np.isfinite(slopes), slopes, 0)
    length = np.linalg.norm(slopes) * np.sqrt(len(frame))
    return 2 * slopes @ frame / length if length else 0 * x


@quiet
def highest(height: Height, peaks: Array, *, whole: bool = False) -> Array:
    """The highest of several peaks along the first axis; `nan` if another is just as high."""
    heights = np.nan_to_num(height(peaks), nan=-np.inf)
    index = heights.argmax(axis=0)
    index = index.reshape(1, *index.shape, *(1,) * (peaks.ndim - heights.ndim))
    best, top = np.take_along_axis(peaks, index, axis=0)[0], heights.max(axis=0)
    # Two searches that end on one peak have no valley between them.
    apart = peaks != best if whole else height(peaks / 2 + best / 2) < top - 2 * TIE
    tied = ((heights > top - TIE) & apart).any(axis=0)
    return np.where(tied, np.nan, best)[()]
