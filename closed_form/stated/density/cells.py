"""A sum over many rows with no sufficient statistic, as a sum over a few.

The rows are sorted by their one column x, and gathered into cells, and those into larger cells.
Where the formula is a polynomial in x across a cell, to rounding error, its values at 17 nodes give
the cell's sum. Elsewhere the smaller cells are tried, down to the rows themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import sympy as sp
from numpy.polynomial import legendre
from sympy import Expr

from bothways.closed_form.quadrature.rules import NODES, SIZE, TO_SERIES
from bothways.closed_form.types import Array
from bothways.notation import expressions as ex

FAN = 4
"""So many cells make a larger one."""
AT_ONCE = 2048
ABSOLUTE, RELATIVE = 1e-10, 2e-15
"""A cell's error may be this, and this share of the size of the whole sum."""

type Formula = Callable[[Array, Array], Array]
"""From the numbers of some points and a row of x for each, the values."""


def shows_its_shape(formula: Expr, x: Expr) -> bool:
    """Whether no narrow bump can hide between two values of x, as one of exp(−x²) can."""
    if formula.count(x) != 1:
        return False
    turns = fades = False
    while formula != x:
        inner = next(part for part in formula.args if part.has(x))
        if isinstance(formula, sp.Abs) or (formula.is_Pow and formula.exp.is_Number):
            turns = True
            fades |= formula.is_Pow and formula.exp.is_negative
        elif isinstance(formula, sp.exp | sp.Pow | ex.Logistic | ex.Phi):
            fades = True
            turns |= formula.is_Pow and inner == formula.base != x
        elif not isinstance(formula, sp.Add | sp.Mul | sp.log | ex.MatrixProduct):
            return False
        formula = inner
    return not (turns and fades)


@dataclass(eq=False)
class Cells:
    levels: list[tuple[Array, Array]]
    """The nodes and the weights, with a row for each cell. Those of level 0 are the data."""
    work: int = 0
    """How many values of the formula have been needed so far."""

    @classmethod
    def of(cls, x: Array, weights: Array) -> Self:
        """The weights must have one sign."""
        order = np.argsort(x)
        x, weights, levels = x[order], weights[order], []
        while True:
            spare = -x.size % (FAN * SIZE)
            x = np.pad(x.ravel(), (0, spare), "edge").reshape(-1, SIZE)
            weights = np.pad(weights.ravel(), (0, spare)).reshape(-1, SIZE)
            levels.append((x, weights))
            if len(x) == FAN:
                return cls(levels)
            x, weights = _gathered(x.reshape(-1, FAN * SIZE), weights.reshape(-1, FAN * SIZE))

    def total(self, f: Formula, count: int) -> tuple[Array, Array, Array]:
        """At each point the sum, the sum of its terms' sizes, and the error of interpolation."""
        found, allowed = np.zeros((3, count)), np.full(count, ABSOLUTE)

        def add(level: int, points: Array, cells: Array) -> None:
            """Add the cells inside these."""
            points, cells = np.repeat(points, FAN), (FAN * cells[:, None] + np.arange(FAN)).ravel()
            x, weights = self.levels[level]
            used = weights[cells].any(axis=1)
            points, x, weights = points[used], x[cells[used]], weights[cells[used]]
            values, weight = f(points, x), weights.sum(axis=1)
            self.work += values.size
            sums, sizes = np.vecdot(values, weights), np.vecdot(abs(values), abs(weights))
            errors = abs(values @ TO_SERIES[:, -3:]).max(axis=1) * abs(weight)
            if level == len(self.levels) - 1:
                allowed[:] += RELATIVE * np.bincount(
                    points, np.where(sizes < np.inf, sizes, 0), count
                )
            # A cell's ends are rows of the data, so if either has no finite value, nor has the sum.
            ends = (values[:, 0] + values[:, -1]) * weight
            lost = ~np.isfinite(values[:, [0, -1]]).all(axis=1)
            done = lost | (errors <= allowed[points]) | (level == 0)
            parts = np.where(lost, ends, sums), sizes, np.where(lost | (level == 0), 0, errors)
            found[:] += [np.bincount(points[done], part[done], count) for part in parts]
            rest = np.flatnonzero(~done & np.isfinite(found[0, points]))
            for start in range(0, len(rest), AT_ONCE // FAN):
                some = rest[start : start + AT_ONCE // FAN]
                add(level - 1, points[some], cells[used][some])

        add(len(self.levels) - 1, np.arange(count), np.zeros(count, int))
        return found[0], found[1], found[2]


def _gathered(x: Array, weights: Array) -> tuple[Array, Array]:
    """For each row, nodes and weights that give every polynomial of degree 16 the same sum."""
    low, high = x[:, :1], x[:, -1:]
    nodes = low + (high - low) * (1 + NODES) / 2
    nodes[:, -1:] = high
    t = 2 * (x - low) / np.where(high > low, high - low, 1) - 1
    blocks = (slice(start, start + 64) for start in range(0, len(x), 64))
    moments = [np.vecmat(weights[rows], legendre.legvander(t[rows], SIZE - 1)) for rows in blocks]
    return nodes, np.concatenate(moments) @ TO_SERIES.T
