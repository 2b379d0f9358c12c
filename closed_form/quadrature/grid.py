"""A posterior in one or two dimensions, by summing over a grid, with no sampler."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from bothways.closed_form.types import Array

MAX_SIDE = 400
ACCURACY = 1e-4
"""In posterior sds, which is far below any Monte Carlo error."""


@dataclass(frozen=True, eq=False)
class Quadrature:
    points: Array
    """Shape (point, dimension)."""
    weights: Array
    error: float
    """How far the last refinement moved the mean and the covariance, in sds."""

    def average(self, f: Callable[[Array], Array]) -> Array:
        """The posterior mean of a function of rows of points."""
        blocks = _blocks(np.flatnonzero(self.weights > 1e-16))
        return np.sum([self.weights[rows] @ f(self.points[rows]) for rows in blocks], axis=0)


def integrate(log_density: Callable[[Array], Array], centre: Array, cov: Array) -> Quadrature:
    """The trapezoid rule, on points that lie sinh(t) sds from the centre, for evenly spaced t.

    The points are therefore close together near the centre, yet reach far into the tails.
    Each pass takes its centre and covariance from the one before, and is finer, until two agree.
    """
    side = 24
    while True:
        t = np.stack(np.meshgrid(*[np.linspace(-4.5, 4.5, side)] * len(centre)), axis=-1)
        t = t.reshape(-1, len(centre))
        root = np.linalg.cholesky(cov)
        z = np.sinh(t)
        points = centre + z @ root.T
        logs = np.concatenate([log_density(block) for block in _blocks(points)])
        weights = softmax(logs + np.log(np.cosh(t)).sum(axis=1))
        shift, spread = weights @ z, np.atleast_2d(np.cov(z.T, aweights=weights, ddof=0))
        change = max(np.abs(shift).max(), np.abs(spread - np.eye(len(centre))).max())
        if change < ACCURACY or side > MAX_SIDE:
            return Quadrature(points, weights, float(change))
        # A peak that slipped between the points must not shrink the next grid to nothing.
        if np.linalg.eigvalsh(spread)[0] < 1e-2:
            spread += 1e-2 * np.eye(len(centre))
        centre, cov, side = centre + root @ shift, root @ spread @ root.T, int(side * 1.4)


def _blocks(rows: Array) -> list[Array]:
    return np.array_split(rows, len(rows) // 128 + 1)
