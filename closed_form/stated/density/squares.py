"""Σ w (y − a − bx)² over many rows, as the same sum over a few rotated ones.

The residual is linear in its columns: y, 1 and x. So the rows of their QR triangle can stand for
the data. Rows are rotated together only if they agree in all else, such as a group's label.
"""

from collections import ChainMap
from contextlib import suppress

import numpy as np
import sympy as sp
from sympy import Expr

from bothways.closed_form.stated.density.points import mentioned
from bothways.closed_form.stated.density.rows import ROW, ROWS, distinct_rows
from bothways.closed_form.stated.normals.affine import NotLinear, slopes_of
from bothways.closed_form.stated.normals.rotations import stand_ins
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.types import Array
from bothways.notation import expressions as ex
from bothways.notation.statement import Inputs

LEAST_GAIN = 5
"""The rotation is worth its cost if it leaves at most one row in so many."""


def rotated(body: Expr, weights: Array, inputs: Inputs) -> tuple[Expr, Array, Inputs] | None:
    """A body, weights and columns with the same sum. The weights must all have one sign."""
    squares = (f for f in sp.Mul.make_args(body) if f.is_Pow and f.exp == 2 and f.has(ROW))
    if (square := next(squares, None)) is None:
        return None
    residual, formulas = _by_columns(square.base, inputs)
    body = body / square * residual**2
    read = {x.name for x in ex.names_in(body) if x.lengths[:1] == (ROWS,)}
    labels = {name: inputs.values[name] for name in sorted(read) if name in inputs.values}
    first, kinds = distinct_rows(list(labels.values()), len(weights))
    shapes = [inputs.shape(name.lengths[1:]) for name in formulas]
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
    if LEAST_GAIN * 2 * len(first) * ends[-1] > len(weights):
        return None
    columns = (evaluate(f, inputs, {}, (ROW, *inner))[0] for f, inner in formulas.values())
    table = np.hstack([column.reshape(len(weights), -1) for column in columns], dtype=float)
    table *= np.sqrt(weights / weights[0])[:, None]
    if not np.isfinite(table).all():
        return None
    groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
    roots = [stand_ins(table[rows]) for rows in groups]
    like = np.repeat(first, [len(root) for root in roots])
    values = {name: x[like] for name, x in labels.items()}
    for name, shape, x in zip(formulas, shapes, np.hsplit(np.vstack(roots), ends), strict=False):
        values[name.name] = x.reshape(len(like), *shape)
    short = Inputs(ChainMap(values, dict(inputs.values)), {**inputs.sizes, ROWS: len(like)})
    return body, np.full(len(like), weights[0]), short


def _by_columns(
    residual: Expr, inputs: Inputs
) -> tuple[Expr, dict[ex.Name, tuple[Expr, tuple[ex.Index, ...]]]]:
    """The residual with a new column in each term, and those columns' formulas."""
    unknown = {x.name: x for x in ex.names_in(residual) if x.name not in inputs.values}
    linear: list[str] = []
    slopes = slopes_of(residual, linear, (ROW,))
    for name in sorted(unknown, key=lambda name: (-ex.rank(unknown[name]), name)):
        with suppress(NotLinear):  # of tau * z[j], one factor is left in the coefficient
            slopes = slopes_of(residual, [*linear, name], (ROW,))
            linear.append(name)
    terms, formulas = list[Expr](), {}
    for slope in slopes:
        factors = sp.Mul.make_args(slope.coefficient)
        known = [factor for factor in factors if mentioned(factor).isdisjoint(unknown)]
        column = ex.Name(f"rotated {len(terms)}", (ROWS, *(index.size for index in slope.inner)))
        formulas[column] = sp.Mul(*known), slope.inner
        term = sp.Mul(ex.At(column, ROW, *slope.inner), *(f for f in factors if f not in known))
        if slope.name:
            whole = unknown[slope.name]
            term *= ex.At(whole, *slope.positions) if slope.positions else whole
        for index in slope.inner:
            term = ex.SumOver(term, index)
        terms.append(term)
    return sp.Add(*terms), formulas
