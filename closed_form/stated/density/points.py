"""Values of some variables at many points, and formulas worked out there in bounded memory."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sympy import Expr

from bothways.closed_form.symbolic.evaluate import evaluate, settled_parts
from bothways.closed_form.types import Array
from bothways.notation.expressions import Index, names_in
from bothways.notation.statement import Inputs

type Points = Mapping[str, Array]
"""Each array has a leading axis for the points. It has length 1 if all of them share the value."""

BLOCK = 400_000
"""About as many numbers as one array holds at a time."""


def count(points: Points) -> int:
    return max(map(len, points.values()), default=1)


def select(points: Points, which: slice | Array) -> dict[str, Array]:
    return {name: x if len(x) == 1 else x[which] for name, x in points.items()}


def blocks(points: Points, width: int) -> Iterator[dict[str, Array]]:
    """The points, a few at a time. `width` is how many numbers each of them needs."""
    step = max(BLOCK // max(width, 1), 1)
    for start in range(0, count(points), step):
        yield select(points, slice(start, start + step))


def in_blocks(f: Callable[[Points], Array], points: Points, width: int) -> Array:
    return np.concatenate([repeated(f(block), count(block)) for block in blocks(points, width)])


def once_per_run(
    f: Callable[[Points], tuple[Array, Array]], points: Points, names: Collection[str]
) -> tuple[Array, Array]:
    """f depends on these names alone, and along a line of quadrature most names stay the same."""
    if not names or len(names) == len(points) or (many := count(points)) < 200:
        return f(points)
    changed = np.zeros(many, bool)
    changed[0] = True
    for column in (x for name in names for x in repeated(points[name], many).reshape(many, -1).T):
        changed[1:] |= column[1:] != column[:-1]
    if len(starts := np.flatnonzero(changed)) > many / 2:
        return f(points)
    lengths = np.diff(starts, append=many)
    first, second = (repeated(x, len(starts)).repeat(lengths) for x in f(select(points, starts)))
    return first, second


def repeated(values: Array, times: int) -> Array:
    """With a value for each point, even if they all share one."""
    if np.shape(values)[:1] == (times,):
        return values
    return np.broadcast_to(values, (times, *np.shape(values)[1:]))


def per_point(values: Array) -> Array:
    """The sum over every axis but the first."""
    if values.ndim == 2 and values.dtype == float and 0 < values.shape[1] <= 64:
        return values @ np.ones(values.shape[1])  # NumPy's own sum is slow over short rows
    return values.sum(axis=tuple(range(1, values.ndim)))


def mentioned(*formulas: Expr) -> frozenset[str]:
    return frozenset(name.name for name in names_in(*formulas))


@dataclass(frozen=True, eq=False)
class Evaluator:
    """A formula that is needed again and again. If no point can change it, it is found once."""

    formula: Expr
    inputs: Inputs
    indices: tuple[Index, ...] = ()

    @cached_property
    def unknown(self) -> frozenset[str]:
        return frozenset(name for name in mentioned(self.formula) if name not in self.inputs.values)

    @cached_property
    def _fixed(self) -> Array:
        return evaluate(self.formula, self.inputs, {}, self.indices)

    @cached_property
    def _settled(self) -> dict[Expr, Array]:
        return settled_parts(self.formula, self.inputs, self.indices)

    def __call__(self, points: Points) -> Array:
        if not self.unknown:
            return self._fixed
        needed = {name: points[name] for name in self.unknown}
        return evaluate(self.formula, self.inputs, needed, self.indices, self._settled)


def add_up(values: Array, places: Array, size: int) -> Array:
    """For each point, the total of the values at each place. Both are shaped (points, rows)."""
    if places.shape == (1, size) and (places == np.arange(size)).all():
        return values
    if size == 1:
        return per_point(values)[:, None]
    points = max(len(values), len(places))
    values, places = np.broadcast_arrays(values, places + size * np.arange(points)[:, None])
    return np.bincount(places.ravel(), values.ravel(), points * size).reshape(points, size)


def flat_places(name: str, positions: list[Array], shape: tuple[int, ...]) -> Array:
    """Positions from 1 along each axis, as places from 0 in the flattened array."""
    places = np.zeros((1, 1), int) if not positions else np.zeros((), int)
    for position, length in zip(positions, shape, strict=True):
        if (bad := ~((position >= 1) & (position <= length) & (position % 1 == 0))).any():
            raise ValueError(
                f"{name} has no entry {position[bad][0]:g}: "
                f"its indices are the whole numbers from 1 to {length}"
            )
        places = places * length + position.astype(int) - 1
    return places
