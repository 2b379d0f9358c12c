"""The variables of an integral, and the coordinate u in which each is integrated.

u is 0 at the centre. It grows as the log of x towards an infinite end, and as the log of the gap
towards a bound. A power-law tail and a singularity at a bound therefore both become exponential
tails in u, whose rate of decay says whether they have a finite integral.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bothways.closed_form.types import Array, Real

EPSILON = float(np.finfo(float).eps)
FARTHEST = 1e100
"""Squares and products of such numbers are still floats."""
LARGEST_INTEGER = 1e12


@dataclass(frozen=True)
class Axis:
    name: str
    lower: float = -np.inf
    upper: float = np.inf
    integer: bool = False
    periodic: bool = False
    """If so, the bounds are one turn apart, and the density must accept any angle."""
    kinks: tuple[float, ...] = ()
    """Where the density's slope is known to jump, in order. Any others are found by halving."""


@dataclass(frozen=True)
class Coordinate:
    """x = centre + scale × sinh(u). It serves the real line, angles and integers."""

    axis: Axis
    centre: float
    scale: float

    def to_x(self, u: Array) -> Array:
        x = self.centre + self.scale * np.sinh(u)
        return np.round(x) if self.axis.integer else x

    def to_u(self, x: Real) -> Array:
        return np.arcsinh((x - self.centre) / self.scale)

    def slope(self, x: Array) -> Array:
        """dx/du."""
        return np.sqrt((x - self.centre) ** 2 + self.scale**2)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest x at which the density is ever asked for."""
        lower, upper = self.axis.lower, self.axis.upper
        if self.axis.periodic:
            return self.centre - (upper - lower) / 2, self.centre + (upper - lower) / 2
        if self.axis.integer:  # one step past each bound, where the probability is 0
            return max(lower - 1, -LARGEST_INTEGER), min(upper + 1, LARGEST_INTEGER)
        return -FARTHEST, FARTHEST

    @cached_property
    def limits(self) -> Array:
        return self.to_u(np.array(self.ends))

    def snap(self, u: Array) -> Array:
        """The nearest u at which the density can be asked for."""
        u = np.minimum(np.maximum(u, self.limits[0]), self.limits[1])
        return self.to_u(self.to_x(u)) if self.axis.integer else u

    def resolution(self, u: Array) -> Array:
        """The least step in u that changes x."""
        x = self.to_x(u)
        if self.axis.integer:
            return 1 / self.slope(x)
        return EPSILON * (abs(u) + abs(x) / self.slope(x)) + 1e-100

    def is_remote(self, x: Array) -> Array:
        """Whether a density of 0 at x is more likely an overflow than the end of the support."""
        return abs(x) > 1e30

    def direction(self, side: int) -> str:
        """Such as "tau → 0", for the lower side (0) or the upper side (1)."""
        end = (self.axis.lower, self.axis.upper)[side]
        return f"{self.axis.name} → " + (f"{end:.12g}" if np.isfinite(end) else ("−∞", "∞")[side])


class Bounded(Coordinate):
    """u is the log of the gap to one bound, or the log odds between two, less its central value."""

    @cached_property
    def gaps(self) -> tuple[float, float]:
        return self.centre - self.axis.lower, self.axis.upper - self.centre

    def to_x(self, u: Array) -> Array:
        (a, b), grown = self.gaps, np.exp(u)
        share = 1 / (1 / a + grown / b)
        # Measure from the centre or from a bound, whichever is nearer, so as to lose no digits.
        step = np.expm1(u) * share
        x = self.centre + step
        if a < np.inf:
            x = np.where(step < -a / 2, self.axis.lower + (1 + a / b) * grown * share, x)
        if b < np.inf:
            x = np.where(step > b / 2, self.axis.upper - (1 + b / a) * share, x)
        return x

    def to_u(self, x: Real) -> Array:
        def log_ratio(gap: Real, step: Real, central: float) -> Real:
            if central == np.inf:
                return 0.0
            return np.where(step < -central / 2, np.log(gap / central), np.log1p(step / central))

        lower, upper = self.axis.lower, self.axis.upper
        (a, b), x = self.gaps, np.clip(x, lower, upper)
        step = x - self.centre
        return np.subtract(log_ratio(x - lower, step, a), log_ratio(upper - x, -step, b))

    def slope(self, x: Array) -> Array:
        return 1 / (1 / (x - self.axis.lower) + 1 / (self.axis.upper - x))

    @cached_property
    def ends(self) -> tuple[float, float]:
        lower, upper = self.axis.lower, self.axis.upper

        def margin(bound: float) -> float:
            return min(max(1 / FARTHEST, 1e-12 * abs(bound)), 1e-3 * (upper - lower))

        return (
            lower + margin(lower) if lower > -np.inf else -FARTHEST,
            upper - margin(upper) if upper < np.inf else FARTHEST,
        )

    def is_remote(self, x: Array) -> Array:
        return (abs(x) > 1e30) | (self.slope(x) < 1e-30)


def coordinate(axis: Axis, centre: float | None = None, width: float = 1.0) -> Coordinate:
    """A coordinate that suits a peak of this width at this centre."""
    lower, upper = axis.lower, axis.upper
    bounded = not (axis.integer or axis.periodic) and (lower > -np.inf or upper < np.inf)
    if centre is None:
        inset = min(max(1.0, 1e-3 * min(abs(lower), abs(upper))), (upper - lower) / 2)
        inset = 1.0 if inset == np.inf else inset
        centre = float(np.clip(0, lower + inset, upper - inset))
    if bounded:
        return Bounded(axis, centre, 1.0)
    if axis.integer:
        return Coordinate(axis, float(np.round(centre)), max(4 * width, 4.0))
    # A funnel narrows towards 0 as a rule, and only a centre of 0 can follow it there.
    near_zero = abs(centre) < 2 * width and not axis.periodic
    return Coordinate(axis, 0.0 if near_zero else centre, 4 * width)
