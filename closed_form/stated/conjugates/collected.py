"""The terms that mention a variable, collected by the function of it that they multiply."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self

import numpy as np
import sympy as sp
from sympy import Expr, S

from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import Evaluator, Points, add_up, flat_places
from bothways.closed_form.stated.density.rows import ROW
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.stated.normals.affine import only_entry
from bothways.closed_form.types import Array
from bothways.notation.expressions import At, Binder, rank

MAX_KINKS = 100
"""With more rows than this, each one's kink is slight."""


class Of(Enum):
    """A function of x."""

    LOG = auto()
    LOG_COMPLEMENT = auto()
    POWER = auto()
    SQUARE = auto()
    """(bx + c)², which is kept in one piece so that nothing cancels."""
    COS = auto()
    SIN = auto()
    LOWER = auto()
    """The log of 1 or 0, for a lower bound on x."""
    UPPER = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Touch:
    """A summand, each of whose rows mentions one entry x of a variable."""

    summand: Summand
    x: Expr
    shape: tuple[int, ...]
    function: Of
    coefficient: Expr
    extra: Expr = S.Zero
    """The exponent of a power, the c of a square, or a bound."""
    slope: Expr = S.One
    """The b of a square."""

    @classmethod
    def of(cls, summand: Summand, name: str, shape: tuple[int, ...]) -> Self | None:
        x = only_entry(summand.body, name, (ROW,))
        if x is None:
            return None
        if (sides := summand.inequality) and x in sides:
            other = sides[sides[0] == x]
            if not other.has(x):
                return cls(summand, x, shape, Of.UPPER if sides[0] == x else Of.LOWER, S.One, other)
        factors = sp.Mul.make_args(summand.body)
        function, extra, slope = _function(sp.Mul(*(f for f in factors if f.has(x))), x)
        coefficient = sp.Mul(*(f for f in factors if not f.has(x)))
        return cls(summand, x, shape, function, coefficient, extra, slope)

    @cached_property
    def _positions(self) -> list[Evaluator]:
        return [self.summand.by_row(p) for p in self.x.args[1:]] if isinstance(self.x, At) else []

    @cached_property
    def _coefficients(self) -> Evaluator:
        return self.summand.by_row(self.coefficient)

    @cached_property
    def extras(self) -> Evaluator:
        return self.summand.by_row(self.extra)

    @cached_property
    def slopes(self) -> Evaluator:
        return self.summand.by_row(self.slope)

    def places(self, points: Points) -> Array:
        return self._places(points) if any(p.unknown for p in self._positions) else self._fixed

    @cached_property
    def _fixed(self) -> Array:
        return self._places({})

    def _places(self, points: Points) -> Array:
        name = self.x.args[0].name if self._positions else ""
        places = flat_places(name, [position(points) for position in self._positions], self.shape)
        return np.broadcast_to(places, (len(places), len(self.summand.weights)))

    def coefficients(self, points: Points) -> Array:
        return self._coefficients(points) * self.summand.weights

    def by_entry(self, values: Array, points: Points) -> Array:
        """For each entry of the variable, the sum of the values in its rows."""
        return add_up(values, self.places(points), int(np.prod(self.shape)))

    def bounds(self, points: Points) -> Array:
        """The tightest bound on each entry."""
        sign = 1 if self.function is Of.LOWER else -1
        places, values = np.broadcast_arrays(self.places(points), sign * self.extras(points))
        tightest = np.full((len(values), int(np.prod(self.shape))), -np.inf)
        np.maximum.at(tightest, (np.arange(len(values))[:, None], places), values)
        return sign * tightest


def _function(f: Expr, x: Expr) -> tuple[Of, Expr, Expr]:
    """Which function it is, with its `extra` and its `slope`."""
    plain = {
        sp.log(x): Of.LOG,
        sp.log(1 - x): Of.LOG_COMPLEMENT,
        sp.cos(x): Of.COS,
        sp.sin(x): Of.SIN,
    }
    base, exponent = f.as_base_exp()
    if f in plain:
        return plain[f], S.Zero, S.One
    if base == x and exponent.is_number:
        return Of.POWER, exponent, S.One
    if exponent == 2 and base.is_Add:
        terms = [term for term in base.args if term.has(x)]
        slope = sp.Add(*(term / x for term in terms))
        if not slope.has(x):
            return Of.SQUARE, base - sp.Add(*terms), slope
    return Of.OTHER, S.Zero, S.One


def touches_of(
    summands: tuple[Summand, ...], name: str, shape: tuple[int, ...]
) -> tuple[Touch, ...] | None:
    """None if some term ties two of the variable's entries together."""
    found = [Touch.of(summand, name, shape) for summand in summands if name in summand.unknown]
    touches = tuple(touch for touch in found if touch is not None)
    return touches if len(touches) == len(found) else None


def fixed_bounds(joint: Joint, name: str) -> tuple[Array, Array]:
    """Each entry's lowest and highest value, whatever the other unknowns are."""
    ends = joint.ranges.of(joint.statement[name].symbol)
    low, high = (np.full(joint.size(name), end) for end in ends)
    for summand in joint.summands:
        if summand.unknown == {name} and (touch := Touch.of(summand, name, joint.shape(name))):
            if touch.function is Of.LOWER:
                low = np.maximum(low, touch.bounds({})[0])
            elif touch.function is Of.UPPER:
                high = np.minimum(high, touch.bounds({})[0])
    return low, high


def kinks(joint: Joint, name: str) -> list[tuple[float, ...]]:
    """For each entry x, the values c of the data in terms such as a Laplace density's |x − c|."""
    found: list[set[float]] = [set() for _ in range(joint.size(name))]
    for summand in (s for s in joint.summands if len(s.weights) <= MAX_KINKS * len(found)):
        for gap in (part.args[0] for part in summand.body.atoms(sp.Abs) if not rank(part)):
            squared = replace(summand, body=gap**2)
            touch = (
                Touch.of(squared, name, joint.shape(name)) if squared.unknown == {name} else None
            )
            if touch and touch.function is Of.SQUARE and not summand.body.has(Binder):
                roots = -touch.extras({})[0] / touch.slopes({})[0]
                for place, root in zip(touch.places({})[0], roots.tolist(), strict=True):
                    found[place] |= {root} if np.isfinite(root) else set()
    return [tuple(sorted(each)) for each in found]
