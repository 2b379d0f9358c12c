"""Search the values of a single variable by zooming in on grids.

This needs no gradient and no transform, so it suits a discrete variable, which may have 1e15
values, and a density whose peak is at the edge of a cliff, as the uniform's is.
"""

from collections.abc import Callable

import numpy as np

from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.tensors import Array

LARGEST_INTEGER = 2.0**62

type Height = Callable[[Array], Array]
"""Array of the variable → their log densities."""


def support(height: Height, start: float) -> tuple[float, float]:
    """The ends of the range of possible integers that holds `start`, or else of any such range."""
    possible = np.array([start], dtype=float)
    if not height(possible)[0] > -np.inf:
        guesses = np.r_[np.arange(2048), np.geomspace(2048, 1e15, 2048).round()]
        possible = guesses[height(guesses) > -np.inf]
    if not possible.size:
        raise Unsupported("no value of its discrete variable was found that the data allow")
    low, high = (_last_possible(height, possible[0], sign * LARGEST_INTEGER) for sign in (-1, 1))
    if low < -1e15:
        raise Unsupported("its discrete variable has no lower bound")
    return low, high


def highest_integer(height: Height, low: float, high: float) -> float:
    def grid(low: float, high: float) -> Array:
        return np.r_[low + _offsets(high - low), high - _offsets(high - low)]

    return _zoom(height, grid(low, high), grid)


def highest_real(height: Height, start: float) -> float:
    """The first grid reaches out from `start` over every order of magnitude."""
    steps = np.geomspace(np.spacing(abs(start)), 1e250, 400)
    first = start + np.r_[-steps, 0, steps]
    return _zoom(height, first, lambda low, high: np.linspace(low, high, 513))


def _zoom(height: Height, points: Array, grid: Callable[[float, float], Array]) -> float:
    """Lay a finer grid between the neighbours of the best point, until that adds no point."""
    points = np.unique(points)
    while True:
        best = int(np.argmax(np.nan_to_num(height(points), nan=-np.inf, neginf=-np.inf)))
        around = points[max(best - 1, 0) : best + 2]
        finer = np.union1d(grid(around[0], around[-1]), around)
        if len(finer) == len(around):
            return float(points[best])
        points = finer


def _last_possible(height: Height, inside: float, outside: float) -> float:
    """The integer nearest to `outside` at which the density is still positive."""
    while True:
        span = abs(outside - inside)
        grid = inside + np.sign(outside - inside) * _offsets(span)
        last = np.flatnonzero(height(grid) > -np.inf)[-1]
        if last == len(grid) - 1 or not 1 < abs(grid[last + 1] - grid[last]) < span:
            return float(grid[last])
        inside, outside = grid[last], grid[last + 1]


def _offsets(span: float) -> Array:
    """Whole numbers from 0 to span, dense near 0 as well as evenly spread."""
    offsets = np.r_[np.geomspace(1, max(span, 1), 64), np.linspace(0, span, 128)]
    return np.unique(np.round(offsets).clip(0, span))
