"""The caller's log density, evaluated in blocks and within a budget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bothways.closed_form.quadrature.axes import EPSILON, Axis, Coordinate
from bothways.closed_form.quadrature.failures import unsettled
from bothways.closed_form.quadrature.planes import Across
from bothways.closed_form.quadrature.scan import Along, trusted
from bothways.closed_form.types import Array

type LogDensity = Callable[[Array], Array | tuple[Array, Array]]
"""From rows of points to their log densities, with each one's rounding error if that is known.

−∞ says that the density is 0, and `nan` that it could not be computed.
"""

BLOCK = 16_384
MAX_EVALUATIONS = 60_000_000


@dataclass(eq=False)
class Integrand:
    log_density: LogDensity
    axes: tuple[Axis, ...]
    budget: float = MAX_EVALUATIONS
    evaluations: int = 0

    def __call__(self, points: Array) -> tuple[Array, Array]:
        self.evaluations += len(points)
        if self.evaluations > self.budget:
            names = ", ".join(axis.name for axis in self.axes)
            failure = unsettled(names, f"it needs over {self.budget:,.0f} values of the density")
            failure.name = self.axes[0].name
            raise failure
        value, error = np.empty(len(points)), np.zeros(len(points))
        for start in range(0, len(points), BLOCK):
            rows = slice(start, start + BLOCK)
            found = self.log_density(points[rows])
            value[rows], error[rows] = found if isinstance(found, tuple) else (found, 0)
        return value, np.where(value == -np.inf, 0, error + EPSILON * abs(value))


def along(
    f: Callable[[Array], tuple[Array, Array]], fixed: Array, column: int, coordinate: Coordinate
) -> Along:
    """f as a density of u, on the lines through the `fixed` points on which one column varies."""
    axis = coordinate.axis

    def density(line: Array, u: Array) -> tuple[Array, Array]:
        points, x = fixed.take(line, axis=0), coordinate.to_x(u)
        points[:, column] = x
        if axis.integer:
            value, error = np.full(len(x), -np.inf), np.zeros(len(x))
            inside = (x >= axis.lower) & (x <= axis.upper)
            value[inside], error[inside] = f(points[inside])
        else:
            value, error = f(points)
        if (zero := value == -np.inf).any():
            error = np.where(zero & coordinate.is_remote(x), np.inf, error)
        return value + np.log(coordinate.slope(x)), error

    return density


def across(integrand: Integrand, fixed: Array, coordinates: dict[int, Coordinate]) -> Across:
    """The density of u, where these columns vary and the others are those of the `fixed` points."""

    def density(plane: Array, u: Array) -> tuple[Array, Array]:
        points, log_slope, inside = (
            fixed.take(plane, axis=0),
            np.zeros(len(u)),
            np.ones(len(u), bool),
        )
        for (column, each), values in zip(coordinates.items(), u.T, strict=True):
            inside &= (values >= each.limits[0]) & (values <= each.limits[1])
            points[:, column] = x = each.to_x(np.clip(np.nan_to_num(values), *each.limits))
            log_slope += np.log(each.slope(x))
        value, error = integrand(points)
        inside &= trusted(value, error)
        return np.where(inside, value + log_slope, -np.inf), np.where(inside, error, 0)

    return density
