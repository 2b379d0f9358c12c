"""Search the values of a discrete variable, of which there may be 1e15, by zooming in on grids."""

import numpy as np

from bothways.comparisons.engine.compiled import Array
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.target import Target

LARGEST_INTEGER = 2.0**62


def support(target: Target) -> tuple[float, float]:
    """The ends of the stretch of possible values in which the model starts."""
    possible = np.atleast_1d(target.pieces[0]).astype(float)
    if not _log_density(target, possible)[0] > -np.inf:
        guesses = np.r_[np.arange(2048), np.geomspace(2048, 1e15, 2048).round()]
        possible = guesses[_log_density(target, guesses) > -np.inf]
    if not possible.size:
        raise Unsupported("no value of its discrete variable was found that the data allow")
    low, high = (_last_possible(target, possible[0], sign * LARGEST_INTEGER) for sign in (-1, 1))
    if low < -1e15:
        raise Unsupported("its discrete variable has no lower bound")
    return low, high


def highest(target: Target, stretches: list[tuple[float, float]]) -> float:
    best = np.array([_highest_within(target, *ends) for ends in stretches])
    return float(best[_log_density(target, best).argmax()])


def _highest_within(target: Target, low: float, high: float) -> float:
    while True:
        offsets = _offsets(high - low)
        grid = np.unique(np.r_[low + offsets, high - offsets])
        best = int(np.argmax(np.nan_to_num(_log_density(target, grid), nan=-np.inf)))
        narrower = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        if len(grid) > high - low or narrower == (low, high):
            return float(grid[best])
        low, high = narrower


def _last_possible(target: Target, inside: float, outside: float) -> float:
    """The integer nearest to `outside` at which the density is still positive."""
    while True:
        span = abs(outside - inside)
        grid = inside + np.sign(outside - inside) * _offsets(span)
        last = np.flatnonzero(_log_density(target, grid) > -np.inf)[-1]
        if last == len(grid) - 1 or not 1 < abs(grid[last + 1] - grid[last]) < span:
            return float(grid[last])
        inside, outside = grid[last], grid[last + 1]


def _offsets(span: float) -> Array:
    """Whole numbers from 0 to span, dense near 0 as well as evenly spread."""
    offsets = np.r_[np.geomspace(1, max(span, 1), 64), np.linspace(0, span, 128)]
    return np.unique(np.round(offsets).clip(0, span))


def _log_density(target: Target, values: Array) -> Array:
    log_prior, log_likelihood, _ = target.terms([values.astype(np.int64)])
    return log_prior + log_likelihood
