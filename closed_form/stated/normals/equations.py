"""A Normal line of a statement as linear equations with unit noise, reduced to as few as possible.

The line y[i] ~ Normal(a + theta[g[i]], sd=s) says that (y[i] − a − theta[g[i]])/s is a standard
Normal. Rotating such equations into each other changes no density. So all the observations of a
group become one equation in its theta, and a few for the whole line that mention no theta.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp
from sympy import Expr, S

from bothways.closed_form.numerics.special import LOG_2PI
from bothways.closed_form.numerics.triangular import cholesky, diagonal, solve_lower
from bothways.closed_form.stated.conjugates.pieces import NoExactAnswer
from bothways.closed_form.stated.density.points import (
    Evaluator,
    Points,
    add_up,
    mentioned,
    per_point,
)
from bothways.closed_form.stated.density.summands import kinds_of_rows
from bothways.closed_form.stated.normals.affine import Slope
from bothways.closed_form.stated.normals.forms import Form
from bothways.closed_form.stated.normals.rotations import fewer, roots_by_group
from bothways.closed_form.types import Array
from bothways.notation.expressions import Index, rank, substitute

MAX_SD = 1e140
"""Beyond this the squares of the equations underflow, as if the data said nothing at all."""

MAX_STRATA = 8
MAX_TABLE, MAX_DENSE = 6e7, 2000


@dataclass(frozen=True, eq=False)
class Reduced:
    """`norms`[j] θⱼ + `heads`[j]·v for each group j, and `rest`·v, are standard Normals."""

    norms: Array
    heads: Array
    rest: Array
    log_constant: Array


@dataclass(frozen=True, eq=False)
class Equations:
    form: Form
    """The residuals."""
    spread: Expr
    """Their sd; or their covariance, which is over the last index."""
    by_group: bool = False
    """Whether `rest` must keep the groups apart, with an axis for them."""

    def _factored(self, formula: Expr) -> tuple[Expr, Expr]:
        """A factor that is the same in every row, and the rest, which is often only data."""
        same = [
            factor
            for factor in sp.Mul.make_args(formula)
            if not rank(factor) and not any(isinstance(x, Index) for x in factor.free_symbols)
        ]
        return sp.Mul(*same), sp.Mul(*(f for f in sp.Mul.make_args(formula) if f not in same))

    @cached_property
    def _sets(self) -> dict[tuple[str | None, Expr], list[Slope]]:
        """The slopes, by their variable and by the unknown factor that they share."""
        known, sets = self.form.inputs.values.keys(), defaultdict(list)
        for slope in self.form.slopes:
            factors = sp.Mul.make_args(self._factored(slope.coefficient)[0])
            factor = sp.Mul(*(f for f in factors if not mentioned(f) <= known))
            sets[slope.name, factor].append(slope.times(1 / factor))
        plate = self.form.layout.plate
        if plate and len(on_plate := [key for key in sets if key[0] == plate]) > 1:
            sets[plate, S.One] = [s.times(key[1]) for key in on_plate for s in sets.pop(key)]
        sets.setdefault((None, S.One), [Slope(S.Zero)])
        return dict(sets)

    @cached_property
    def _dense(self) -> list[tuple[str | None, Expr]]:
        return [key for key in self._sets if key[0] in self.form.layout.columns]

    @cached_property
    def _on_plate(self) -> tuple[str | None, Expr] | None:
        return next((key for key in self._sets if key not in self._dense), None)

    def _is_known(self, *formulas: Expr) -> bool:
        return mentioned(*formulas) <= self.form.inputs.values.keys()

    @cached_property
    def _has_fixed_slopes(self) -> bool:
        slopes = (slope for each in self._sets.values() for slope in each)
        return self._is_known(*(f for s in slopes for f in (s.coefficient, *s.positions)))

    @cached_property
    def is_fixed(self) -> bool:
        """Whether one reduction serves at every point."""
        return self._has_fixed_slopes and self._is_known(self._factored(self.spread)[1])

    def in_strata(self) -> list["Equations"]:
        """With sd=s[g[i]], the rows of each group apart, so that each set is reduced only once."""
        form = self.form
        if self.is_fixed or rank(self.spread) or not self._has_fixed_slopes or form.rows < 64:
            return [self]
        unknown = sp.Mul(*(f for f in sp.Mul.make_args(self.spread) if not self._is_known(f)))
        first, kinds = kinds_of_rows(unknown, form.indices, form.inputs)
        if len(first) > MAX_STRATA:
            return [self]
        sides, strata = form.inputs.shape(tuple(index.size for index in form.indices)), []
        for kind, row in enumerate(first):
            place = (sp.Integer(k + 1) for k in np.unravel_index(row, sides))
            same = substitute(unknown, dict(zip(form.indices, place, strict=True)))
            rows = replace(form, kept=np.flatnonzero(kinds == kind))
            strata.append(Equations(rows, self.spread / unknown * same))
        return strata

    @cached_property
    def columns(self) -> int:
        return sum(self.form.layout.size(name) for name, _ in self._dense)

    @property
    def width(self) -> int:
        kept = min(self.form.rows, self.columns) if self.is_fixed else self.form.rows
        return (kept + self.form.layout.groups) * max(self.columns, self.form.layout.dense + 1)

    @cached_property
    def _fixed(self) -> Reduced:
        return self._reduced({})

    @cached_property
    def _factors(self) -> list[Evaluator]:
        common = self._factored(self.spread)[0] ** (S.Half if rank(self.spread) else 1)
        keys = [*self._dense, self._on_plate or (None, S.One)]
        return [Evaluator(f, self.form.inputs) for f in (common, *(key[1] for key in keys))]

    def at(self, points: Points) -> Reduced:
        """With a column for each dense entry, and one for the offset."""
        reduced = self._fixed if self.is_fixed else self._reduced(points)
        factors = (factor(points) for factor in self._factors)
        return self._scaled(reduced, *factors)

    def common_sd(self, points: Points) -> Array:
        return _usable(self._factors[0](points))

    def unscaled(self) -> Reduced | None:
        """The equations when the common sd is 1, if nothing else changes from point to point."""
        if not self.is_fixed or any(factor != 1 for _, factor in self._sets):
            return None
        return self._scaled(self._fixed, *np.ones((len(self._factors), 1)))

    def _scaled(self, reduced: Reduced, *multipliers: Array) -> Reduced:
        layout = self.form.layout
        sd, *factors, slope = np.broadcast_arrays(*multipliers)

        def scaled(table: Array) -> Array:
            # The points run fastest in memory, since they are many and the columns are few.
            columns, start = table.T, 0
            result = np.zeros((layout.dense + 1, *columns.shape[1:-1], max(len(sd), len(table))))
            for (name, _), factor in zip(self._dense, factors, strict=True):
                end = start + layout.size(name)
                result[layout.columns[name]] += columns[start:end] * (factor / sd)
                start = end
            return result.T

        return Reduced(
            (reduced.norms.T * (slope / sd)).T,
            scaled(reduced.heads),
            scaled(reduced.rest),
            reduced.log_constant - self.form.rows * np.log(_usable(sd)),
        )

    def groups_of_rows(self, points: Points) -> Array:
        assert self._on_plate
        places = self.form.places(self._sets[self._on_plate][0], points)
        return np.broadcast_to(places.reshape(len(places), -1), (len(places), self.form.rows))

    def _reduced(self, points: Points) -> Reduced:
        form = self.form
        if form.rows * self.columns > MAX_TABLE or form.layout.dense > MAX_DENSE:
            raise NoExactAnswer(
                f"this model has no exact answer within the limit on memory: {form.rows:,} Normal "
                f"terms tie {form.layout.dense:,} unknowns together"
            )
        tables = [form.table(self._sets[key], points) for key in self._dense]
        if self._on_plate:
            tables.append(
                form.by_row(sp.Add(*(s.coefficient for s in self._sets[self._on_plate])), points)
            )
        many = max(map(len, tables))
        table = np.concatenate([np.broadcast_to(x, (many, *x.shape[1:])) for x in tables], axis=-1)
        table, log_constant = self._whitened(table, points)
        sizes = [form.layout.size(name) for name, _ in self._dense]
        offset = sum(sizes[: self._dense.index((None, S.One))])
        if not self._on_plate:
            nothing = np.zeros((1, 0, self.columns))
            return Reduced(nothing[..., 0], nothing, fewer(table, offset), log_constant)
        slopes, table, size = table[..., -1], table[..., :-1], form.layout.groups
        groups = self.groups_of_rows(points)
        norms = np.sqrt(add_up(slopes**2, groups, size))
        unit = np.nan_to_num(slopes / np.take_along_axis(norms, groups, axis=1))
        heads, rest = np.zeros((1, size, self.columns)), table
        for _ in range(1 + self.is_fixed):  # a second pass removes the rounding of a large mean
            more = np.stack([add_up(unit * x, groups, size) for x in np.moveaxis(rest, -1, 0)], -1)
            heads = heads + more
            rest = rest - unit[..., None] * np.take_along_axis(more, groups[..., None], axis=1)
        if self.by_group:
            return Reduced(norms, heads, roots_by_group(rest, groups, size), log_constant)
        return Reduced(norms, heads, fewer(rest[:, rest.any(axis=(0, 2))], offset), log_constant)

    def _whitened(self, table: Array, points: Points) -> tuple[Array, Array]:
        form, spread = self.form, self._factored(self.spread)[1]
        constant = -form.rows * LOG_2PI / 2
        if not rank(spread):
            sd = form.by_row(spread, points)
            return table / sd, constant - per_point(np.log(sd))
        varying = form.indices[:-1] if spread.free_symbols & set(form.indices) else ()
        lower = cholesky(Evaluator(spread, form.inputs, varying)(points))
        side = lower.shape[-1]
        lower = lower.reshape(len(lower), -1, side, side)
        white = solve_lower(lower, table.reshape(len(table), -1, side, table.shape[-1]))
        repeats = form.rows // side // max(lower.shape[1], 1)
        log_det = repeats * per_point(np.log(diagonal(lower)))
        return white.reshape(len(white), form.rows, -1), constant - log_det


def _usable(sd: Array) -> Array:
    return np.where(sd < MAX_SD, sd, np.nan)
