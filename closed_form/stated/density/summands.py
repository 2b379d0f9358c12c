"""A term of the log joint as a weighted sum over as few rows as possible.

Whatever only the data decide is worked out once. A factor of that kind becomes the row's weight,
and rows that agree in everything else are merged. So Σ xᵢ log λ shrinks to one row of weight Σ xᵢ:
a sufficient statistic. With none, what is left is the distinct rows and their counts.
"""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy as sp
from sympy import Expr

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.quadrature.axes import EPSILON
from bothways.closed_form.quadrature.rules import SIZE
from bothways.closed_form.stated.density.cells import Cells, shows_its_shape
from bothways.closed_form.stated.density.points import Evaluator, Points, count, mentioned, select
from bothways.closed_form.stated.density.rows import ROW, ROWS, distinct_rows
from bothways.closed_form.stated.density.squares import rotated
from bothways.closed_form.symbolic.densities import Term
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.types import Array
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, Name
from bothways.notation.statement import Inputs

MANY_ROWS, CELL_WIDTH = 1500, 300
"""From so many rows on, cells are quicker; and they need about so many values at each point."""


@dataclass(frozen=True, eq=False)
class Summand:
    """The sum of weights × body over the rows."""

    body: Expr
    weights: Array
    inputs: Inputs
    """With the columns that the body mentions."""
    source: str

    def by_row(self, formula: Expr) -> Evaluator:
        return Evaluator(formula, self.inputs, (ROW,))

    @cached_property
    def values(self) -> Evaluator:
        return self.by_row(self.body)

    @property
    def unknown(self) -> frozenset[str]:
        return self.values.unknown

    @property
    def inequality(self) -> tuple[Expr, Expr] | None:
        """(a, b), if all that the summand says is that the density is zero unless a ≤ b."""
        return _inequality(self.body) if (self.weights > 0).all() else None

    @cached_property
    @quiet
    def shortest(self) -> "Summand":
        """The same sum over fewer rows, if it is a sum of squares that can be rotated."""
        if len(self.weights) < MANY_ROWS or not _one_sign(self.weights):
            return self
        short = rotated(self.body, self.weights, self.inputs)
        return self if short is None else Summand(*short, self.source)

    def total(self, points: Points) -> Array:
        return self.values(points) @ self.weights

    @cached_property
    def _column(self) -> tuple[str, int] | None:
        """If the sum can be found by cells: the table that it reads, and the column that varies."""
        weights = self.weights
        if len(weights) < MANY_ROWS or self.body.count(ROW) != 1 or not _one_sign(weights):
            return None
        x = next((x for x in self.body.atoms(ex.At) if x.args[1:] == (ROW,)), None)
        if x is None or not shows_its_shape(self.body, x) or self.by_row(x).unknown:
            return None
        table = self.inputs.values[x.args[0].name].reshape(len(weights), -1)
        varying = np.flatnonzero((table != table[0]).any(axis=0))
        usable = len(varying) == 1 and np.isfinite(table).all()
        return (x.args[0].name, int(varying[0])) if usable else None

    @cached_property
    def cells(self) -> Cells | None:
        if self._column is None:
            return None
        name, k = self._column
        return Cells.of(self.inputs.values[name].reshape(len(self.weights), -1)[:, k], self.weights)

    @property
    def width(self) -> int:
        """About how many numbers `quick_total` works on at each point."""
        return len(self.shortest.weights) if self._column is None else CELL_WIDTH

    def quick_total(self, points: Points) -> tuple[Array, Array]:
        """The sum, and its error."""
        if self.cells is None or self._column is None:
            rows, weights = self.shortest.values(points), self.shortest.weights
            return np.dot(rows, weights), EPSILON * np.dot(abs(rows), abs(weights))
        (name, k), needed = self._column, {name: points[name] for name in self.unknown}
        inputs = Inputs(self.inputs.values, {**self.inputs.sizes, ROWS: SIZE})
        row = self.inputs.values[name][0]

        def f(which: Array, x: Array) -> Array:
            table = np.full(x.shape + row.shape, row)
            table.reshape(*x.shape, row.size)[..., k] = x
            return evaluate(self.body, inputs, {**select(needed, which), name: table}, (ROW,))

        value, size, error = self.cells.total(f, count(needed))
        return value, EPSILON * size + error


@quiet
def summands_of(term: Term, inputs: Inputs) -> Iterator[Summand]:
    table = _Columns(inputs, term.indices)
    factors = sp.Mul.make_args(term.body)
    known = [factor for factor in factors if table.is_known(factor)]
    weights = table.values(sp.Mul(*known))
    kept = np.flatnonzero(weights != 0)  # in a density, 0 log 0 is 0
    if not len(kept):
        return
    body = table.rewritten(sp.Mul(*(factor for factor in factors if factor not in known)))
    columns = table.columns
    if (endless := np.isinf(weights)).any() and len(known) < len(factors):
        # In [z = 1] log 0 the infinity must meet its factor, which may be 0, inside the body.
        name = Name("infinite factors", (ROWS,))
        body, columns[name.name] = body * ex.At(name, ROW), np.where(endless, weights, 1)
        weights = np.where(endless, 1, weights)
    if len(kept) < len(weights):
        weights, columns = weights[kept], {name: x[kept] for name, x in columns.items()}
    for formula, merged, rest in _merged(body, weights, columns):
        values = ChainMap(rest, dict(inputs.values))
        sizes = {**inputs.sizes, ROWS: len(merged)}
        yield Summand(formula, merged, Inputs(values, sizes), term.source)


@dataclass(frozen=True, eq=False)
class _Columns:
    """Gathers what the data decide in a formula, as columns with a row for each term of a sum."""

    inputs: Inputs
    indices: tuple[Index, ...]
    columns: dict[str, Array] = field(default_factory=dict)
    entries: dict[Expr, Expr] = field(default_factory=dict)

    def is_known(self, formula: Expr) -> bool:
        free = {index for index in formula.free_symbols if isinstance(index, Index)}
        return free <= set(self.indices) and mentioned(formula) <= self.inputs.values.keys()

    def values(self, formula: Expr) -> Array:
        values = evaluate(formula, self.inputs, {}, self.indices)[0]
        rows = int(np.prod(values.shape[: len(self.indices)]))
        return values.reshape((rows, *values.shape[len(self.indices) :]))

    def rewritten(self, formula: Expr) -> Expr:
        if self.is_known(formula):
            return self._known(formula)
        if formula.is_Atom:
            return formula
        if isinstance(formula, ex.Binder):
            index = ex.fresh_index(formula.index.size, formula, *self.indices)
            body = ex.substitute(formula.body, {formula.index: index})
            return formula.func(self.rewritten(body), index)
        parts = list(formula.args)
        if formula.is_Add or formula.is_Mul:
            known = [part for part in parts if self.is_known(part)]
            parts = [formula.func(*known), *(part for part in parts if part not in known)]
        return formula.func(*map(self.rewritten, parts))

    def _known(self, formula: Expr) -> Expr:
        if formula.is_Number or (
            ex.rank(formula) and formula.free_symbols.isdisjoint(self.indices)
        ):
            return formula
        if formula not in self.entries:
            values = self.values(formula)
            first = float(values.flat[0]) if values.size else 0.0
            if values.ndim == 1 and 0 < abs(first) < 1e15 and (values == first).all():
                self.entries[formula] = (
                    sp.Integer(int(first)) if first % 1 == 0 else sp.Float(first)
                )
            else:
                name = Name(f"column {len(self.columns)}", (ROWS, *ex.shape(formula)))
                self.columns[name.name], self.entries[formula] = values, ex.At(name, ROW)
        return self.entries[formula]


type _Merged = tuple[Expr, Array, dict[str, Array]]


def _merged(body: Expr, weights: Array, columns: dict[str, Array]) -> Iterator[_Merged]:
    """Formulas with their weights and columns, which together have the same sum."""
    columns = {name: x for name, x in columns.items() if name in mentioned(body)}
    special, square = _summarised(body, weights)
    first, group = distinct_rows(
        [x for name, x in columns.items() if name != special], len(weights)
    )
    if len(first) == len(weights):
        yield body, weights, columns
        return
    keys = {name: x[first] for name, x in columns.items()}
    totals = _sums(group, weights)
    if special is not None and square is None:  # only the tightest of many bounds matters
        sign = 1 if special in mentioned(body.args[0].args[0]) else -1
        tightest = np.full(len(first), -np.inf)
        np.maximum.at(tightest, group, sign * columns[special])
        keys[special] = sign * tightest
    elif special is not None:  # Σ w(x − μ)² = W(x̄ − μ)² + Σ w(x − x̄)²
        gaps = columns[special] - keys[special][group]
        shift = _sums(group, weights * gaps) / totals
        keys[special] = keys[special] + shift
        spread = _sums(group, weights * (gaps - shift[group]) ** 2)
        if spread.any():
            rest = {name: x[spread != 0] for name, x in keys.items()}
            yield from _merged(body / square, spread[spread != 0], rest)
    yield body, totals, keys


def _summarised(body: Expr, weights: Array) -> tuple[str | None, Expr | None]:
    """A column that a mean or an extreme can stand for; and for a mean, the square it is in."""
    if not _one_sign(weights):
        return None, None
    places = [(side, None) for side in _inequality(body) or ()]
    for factor in sp.Mul.make_args(body):
        if factor.is_Pow and factor.exp == 2 and factor.base.is_Add:
            places += [(term, factor) for term in factor.base.args]
    for place, square in places:
        if isinstance(place, ex.At) and place.args[1:] == (ROW,) and body.count(place) == 1:
            return place.args[0].name, square
    return None, None


def _one_sign(weights: Array) -> bool:
    return bool((weights > 0).all() or (weights < 0).all())


def _inequality(body: Expr) -> tuple[Expr, Expr] | None:
    if isinstance(body, sp.log) and isinstance(body.args[0], ex.AtMost | ex.Less):
        return body.args[0].args[0], body.args[0].args[1]
    return None


def _sums(group: Array, values: Array) -> Array:
    # NumPy's own sum is pairwise, and keeps more digits over a million rows.
    return np.bincount(group, values) if group.any() else values.sum(keepdims=True)


def kinds_of_rows(formula: Expr, indices: tuple[Index, ...], inputs: Inputs) -> tuple[Array, Array]:
    """`distinct_rows` of all that the data decide in a formula."""
    table = _Columns(inputs, indices)
    table.rewritten(formula)
    return distinct_rows(list(table.columns.values()), len(table.values(sp.S.One)))
