"""The posterior mean of a function, or the reason why it has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bothways.closed_form.quadrature.density import BLOCK
from bothways.closed_form.quadrature.failures import QuadratureFailure
from bothways.closed_form.quadrature.nodes import Nodes
from bothways.closed_form.quadrature.outskirts import Outskirts
from bothways.closed_form.types import Array

type Function = Callable[[Array], Array]
"""From rows of points to a value, or an array of values, for each."""

type Reweighted = Callable[[Function], tuple[Nodes, float]]

ACCURACY = 1e-5
"""What is aimed at, in posterior sds."""
MAX_RETRIES = 8
AT_ONCE = 200_000
"""So many values stay in the cache."""


@dataclass(frozen=True, eq=False)
class Average:
    value: Array
    """±∞ where it diverges, and `nan` where it does not exist or is not settled."""
    error: Array
    """Of each value, in its own units."""
    reason: str = ""
    """Why some value is not a number."""


def columns(f: Function, points: Array, width: int) -> Array:
    """A row of f's values for each point."""
    values = np.empty((len(points), width))
    step = int(np.clip(AT_ONCE // width, 64, BLOCK))
    for start in range(0, len(points), step):
        block = points[start : start + step]
        values[start : start + step] = np.reshape(f(block), (len(block), width))
    return values


def on_nodes(nodes: Nodes, values: Array) -> tuple[Array, Array, Array]:
    """Each column's mean, the error of that, and its mean distance from the mean."""
    weights, found = nodes.weights[:, None], []
    step = max(AT_ONCE // len(weights), 8)
    for start in range(0, values.shape[1], step):
        some = values[:, start : start + step]
        # A formula may overflow at a node of no weight. The tails are judged apart from this.
        some = np.where(np.isfinite(some) | (weights > 1e-13), some, 0)
        mean = nodes.weights @ some
        terms = weights * (some - mean)
        found.append((mean, nodes.roughness(terms), np.ones(len(terms)) @ abs(terms)))
    mean, error, spread = np.concatenate(found, axis=1)
    return mean, error, spread


def average(
    f: Function, nodes: Nodes, outskirts: Sequence[Outskirts], own_error: float, again: Reweighted
) -> Average:
    """On the posterior's own nodes, unless they turn out not to suit f."""
    shape = np.shape(f(nodes.points[:1]))[1:]
    rows = partial(columns, f, width=int(np.prod(shape)))
    value, error, spread = on_nodes(nodes, rows(nodes.points))
    signs, reason = np.zeros((len(value), 0)), ""
    for each in (each for each in outskirts if len(each.points)):
        missing, found = each.judge(rows(each.points))
        error, signs = error + missing, np.c_[signs, found]
        if len(sides := np.flatnonzero((abs(found) == 1).any(axis=0))) and not reason:
            directions = map(each.lines.rule.coordinate.direction, sides.tolist())
            reason = f"it diverges as {' and as '.join(directions)}"
    up, down = (signs == 1).any(axis=1), (signs == -1).any(axis=1)
    if (broken := ~np.isfinite(value) & ~up & ~down).any():
        reason = reason or "it is not finite on part of the posterior"
    size = np.maximum(spread, 1e-3 * abs(value))
    unsure = ~(error <= max(ACCURACY, 3 * own_error) * size) | np.isnan(signs).any(axis=1)
    groups, retries = [np.flatnonzero(unsure & ~(up | down | broken))], 0
    while groups and len(chosen := groups.pop()):
        try:
            value[chosen], error[chosen] = _tilted(rows, chosen, value[chosen], size[chosen], again)
        except QuadratureFailure as failure:
            if len(chosen) > 1 and (retries := retries + 2) <= MAX_RETRIES:
                groups += np.array_split(chosen, 2)  # one entry may be to blame
                continue
            value[chosen] = np.nan
            reason = reason or f"quadrature over {failure.name} does not settle on a value for it"
    value = np.select([broken | (up & down), up, down], [np.nan, np.inf, -np.inf], value)
    error = np.where(np.isfinite(value), error + own_error * spread, np.nan)
    return Average(value.reshape(shape)[()], error.reshape(shape)[()], reason)


def _tilted(
    rows: Function, chosen: Array, guess: Array, size: Array, again: Reweighted
) -> tuple[Array, Array]:
    """Integrate again, with the density scaled up wherever f is large or changes quickly."""
    size = np.where(size > 0, size, 1)
    mix = np.linspace(1, 0.5, len(guess)) / len(guess)  # unequal, so that no two jumps cancel

    def factor(values: Array) -> Array:
        z = (values - guess) / size
        return (2 * np.hypot(1, z) + z) @ mix

    nodes, error = again(lambda points: factor(rows(points)[:, chosen]))
    values = rows(nodes.points)[:, chosen]
    weights = np.nan_to_num(nodes.weights / factor(values))
    values, weights = np.where(weights[:, None] > 0, values, 0), weights / weights.sum()
    mean = weights @ values
    return mean, 3 * error * (weights @ abs(values - mean))
