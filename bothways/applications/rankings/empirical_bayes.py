"""Empirical Bayes: the prior under which the table as a whole is most probable."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from bothways.closed_form.types import Real

PROFILE_DROP = 1.92
"""The fall in log likelihood at the ends of a 95% profile interval: half of χ²₁'s 3.84."""


def best_strength(profile: Callable[[float], Real], low: float, high: float) -> tuple[float, bool]:
    """The prior's most likely strength, in votes, and whether the data rule out `low` and `high`.

    The profile likelihood can have several peaks, so a coarse grid goes first.
    """
    grid = np.linspace(np.log(low), np.log(high), 16)
    scores = np.array([profile(np.exp(point)) for point in grid])
    best = int(scores.argmax())
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(lambda t: -profile(np.exp(t)), bounds=around, options={"xatol": 1e-7})
    return float(np.exp(found.x)), bool(-found.fun - scores[[0, -1]].max() > PROFILE_DROP)
