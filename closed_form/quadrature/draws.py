"""Independent draws, each variable by its inverse CDF given those before it."""

import numpy as np

from bothways.closed_form.quadrature.marginal import LineMarginal
from bothways.closed_form.quadrature.nested import Nested
from bothways.closed_form.types import Array


def draw(nested: Nested, first: LineMarginal, size: int, rng: np.random.Generator) -> Array:
    order = nested.order
    levels, points = rng.random((len(order), size)), np.repeat(nested.peaks.points[:1], size, 0)
    points[:, order[0]] = first.quantile(levels[0])
    for depth in range(1, len(order)):
        u = _quantiles(nested, depth, points, levels[depth])
        points[:, order[depth]] = nested.coordinate(depth).to_x(np.clip(u, -700, 700))
    return points


def _quantiles(nested: Nested, depth: int, points: Array, levels: Array) -> Array:
    """The next variable's quantile at each point, in u. Equal points share one integral."""
    points = points.copy()
    for column in nested.order[:depth]:  # a draw from a tail may lie past the last usable float
        points[:, column] = np.clip(points[:, column], *nested.coordinates[column].ends)
    distinct, which = np.unique(points, axis=0, return_inverse=True)
    u = np.full(len(points), np.nan)
    for start, lines, _ in nested.inner(distinct, depth):
        rows = np.flatnonzero((which >= start) & (which < start + lines.scan.count))
        u[rows] = lines.quantile(which[rows] - start, levels[rows])
    return u
