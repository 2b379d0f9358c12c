"""Empirical Bayes: the prior under which the table as a whole is most probable."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

CLEAR = 1.92
"""The fall in log likelihood at the ends of a 95% profile interval: half of χ²₁'s 3.84."""


def best_strength(profile: Callable[[float], float], low: float, high: float) -> tuple[float, bool]:
    """The prior's best weight, in votes, and whether the table rules out both ends of the range.

    The profile likelihood can have several peaks, so a coarse grid goes first.
    """
    grid = np.linspace(np.log(low), np.log(high), 16)
    scores = np.array([profile(np.exp(point)) for point in grid])
    best = int(scores.argmax())
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(lambda t: -profile(np.exp(t)), bounds=around, options={"xatol": 1e-7})
    return float(np.exp(found.x)), bool(-found.fun - scores[[0, -1]].max() > CLEAR)
