"""The few rewritings that a derivation needs. Unlike SymPy's `simplify`, they always end soon."""

from functools import lru_cache

import sympy as sp
from sympy import Expr

from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, rank, shape, substitute


class LogSumExp(ex.Binder):
    """log Σ exp(body), which is kept in one piece so that it neither overflows nor underflows."""


def log_of(x: Expr) -> Expr:
    """The log of a positive formula, as a sum wherever that holds whatever the signs are."""
    parts, rest = [], []
    for factor in sp.Mul.make_args(x):
        base, exponent = factor.as_base_exp()
        if base is sp.E:
            parts.append(exponent)
        elif factor.is_positive or isinstance(factor, ex.Indicator):
            parts.append(exponent * sp.log(base))
        elif isinstance(factor, ex.ProductOver):
            parts.append(ex.SumOver(log_of(factor.body), factor.index))
        elif not exponent.is_Integer:
            parts.append(exponent * log_of(base))
        elif exponent.is_even:
            parts.append(exponent * sp.log(sp.Abs(base, evaluate=False)))
        else:
            rest.append(factor)
    if len(rest) == 1 and rest[0].is_Pow:
        return sp.Add(*parts, rest[0].exp * sp.log(rest[0].base))
    return sp.Add(*parts, sp.log(sp.Mul(*rest)))


def exp_of(x: Expr) -> Expr:
    """The exponential of a sum as a product, with c log u turned back into u^c."""
    powers, rest = [], []
    for term in sp.Add.make_args(x):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        if len(logs) == 1:
            powers.append(logs[0].args[0] ** (term / logs[0]))
        else:
            rest.append(term)
    return sp.Mul(*powers, sp.exp(sp.Add(*rest)))


def complement(p: Expr) -> Expr:
    """1 − p, in a form that keeps its digits when p is near 1."""
    match p:
        case ex.Logistic() | ex.Phi():
            return p.func(-p.args[0])
        case ex.Less():
            return ex.AtMost(*p.args[::-1])
        case ex.AtMost():
            return ex.Less(*p.args[::-1])
        case ex.If():
            return ex.If(p.args[0], *map(complement, p.args[1:]))
    return 1 - p


@lru_cache(maxsize=4096)
def is_indicator(x: Expr) -> bool:
    """Whether the formula is always 0 or 1."""
    return all(
        isinstance(factor, ex.Indicator) or isinstance(1 - factor, ex.Indicator)
        for factor in sp.Mul.make_args(x)
    )


def sum_over(body: Expr, *indices: Index) -> Expr:
    """A sum with its constant factors taken out, and with Σ c written as N c."""
    for index in reversed(indices):
        body = _sum_over(body, index)
    return body


def _sum_over(body: Expr, index: Index) -> Expr:
    if index not in body.free_symbols:
        return index.size * body
    if body.is_Add:
        return sp.Add(*(_sum_over(term, index) for term in body.args))
    factors = sp.Mul.make_args(body)
    inside = [factor for factor in factors if index in factor.free_symbols]
    outside = sp.Mul(*(factor for factor in factors if factor not in inside))
    if len(inside) == 1 and inside[0].is_Add:
        return outside * _sum_over(inside[0], index)
    for factor in inside:  # Σ [k = j] f(k) is f(j)
        if isinstance(factor, ex.Equal) and index in factor.args:
            (other,) = set(factor.args) - {index} or {index}
            if isinstance(other, Index) and other != index and other.size == index.size:
                return substitute(body / factor, {index: other})
    return outside * (_as_product(inside, index) or ex.SumOver(sp.Mul(*inside), index))


def _as_product(factors: list[Expr], index: Index) -> Expr | None:
    """A sum as a matrix product, where it is one: Σ xᵢxᵢ' is X'X, and Σ xᵢyᵢ is X'y."""

    def matrix_of(row: Expr) -> Expr | None:
        is_row = isinstance(row, ex.At) and row.args[1:] == (index,) and rank(row) == 1
        return row.args[0] if is_row else None

    first, *weights = sorted(factors, key=rank, reverse=True)
    if isinstance(first, ex.MatrixProduct) and rank(first.args[0]) == 2:
        if index not in first.args[0].free_symbols and not any(map(rank, weights)):
            return times(first.args[0], _sum_over(sp.Mul(first.args[1], *weights), index))
    elif isinstance(first, ex.Outer) and not weights and all(map(matrix_of, first.args)):
        return times(transposed(first.args[0].args[0]), first.args[1].args[0])
    elif (matrix := matrix_of(first)) and weights and not any(map(rank, weights)):
        whole = _whole(sp.Mul(*weights), index)
        return None if whole is None else times(transposed(matrix), whole)
    return None


def common_factor(total: Expr) -> tuple[Expr, Expr]:
    """(c, rest), where c is what every term has apart from numbers: 1/σ² in ν/σ² + N/σ²."""
    terms = sp.Add.make_args(total)
    shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in terms))
    factor = sp.Mul(*(each for each in shared if not each.is_number))
    return factor, sp.Add(*(term / factor for term in terms))


def each(body: Expr, index: Index) -> Expr:
    """The array of the body's values, written with whole arrays where it can be: a + b."""
    if index in body.free_symbols and (whole := _whole(body, index)) is not None:
        return whole
    if body.is_Add and not rank(body):
        plain = [term for term in body.args if _whole(term, index) is not None]
        if plain and len(plain) < len(body.args):
            return _whole(sp.Add(*plain), index) + ex.Each(body - sp.Add(*plain), index)
    return ex.Each(body, index)


def _whole(body: Expr, index: Index) -> Expr | None:
    if index not in body.free_symbols:
        return None if rank(body) else body
    if isinstance(body, ex.At) and body.args[-1] == index:
        whole = ex.entry(*body.args[:-1])
        return None if index in whole.free_symbols else whole
    if isinstance(body, ex.MatrixProduct) and not rank(body):  # xᵢ'b is an entry of X b
        row, vector = body.args
        is_row = isinstance(row, ex.At) and row.args[1:] == (index,)
        if is_row and index not in vector.free_symbols:
            return ex.MatrixProduct(row.args[0], vector)
    if not ex.is_entrywise(body):
        return None
    parts = [_whole(part, index) for part in body.args]
    return None if any(part is None for part in parts) else body.func(*parts)


def scalar_factor(x: Expr) -> tuple[Expr, Expr]:
    """(c, A), where x = c A and c is a scalar."""
    scalars = [factor for factor in sp.Mul.make_args(x) if not rank(factor)]
    return sp.Mul(*scalars), sp.Mul(*(f for f in sp.Mul.make_args(x) if f not in scalars))


def times(left: Expr, right: Expr) -> Expr:
    """The matrix product, with scalars in front. A scalar stands for a multiple of the identity."""
    if not (rank(left) and rank(right)):
        return left * right
    (a, left), (b, right) = scalar_factor(left), scalar_factor(right)
    if _is_identity(left) or _is_identity(right):
        return a * b * (right if _is_identity(left) else left)
    if rank(left) == rank(right) == 2 and inverse(left) == right:
        return a * b * identity(shape(left)[0])
    if isinstance(right, ex.MatrixProduct) and rank(left) == 2 and inverse(left) == right.args[0]:
        return a * b * right.args[1]
    return a * b * ex.MatrixProduct(left, right)


def outer(left: Expr, right: Expr) -> Expr:
    (a, left), (b, right) = scalar_factor(left), scalar_factor(right)
    return a * b * ex.Outer(left, right)


def transposed(matrix: Expr) -> Expr:
    factor, rest = scalar_factor(matrix)
    if rank(matrix) < 2 or isinstance(rest, ex.Diagonal):
        return matrix
    return factor * (rest.args[0] if isinstance(rest, ex.Transposed) else ex.Transposed(rest))


def inverse(matrix: Expr) -> Expr:
    factor, rest = scalar_factor(matrix)
    if not rank(matrix) or _is_identity(rest):
        return rest / factor
    if isinstance(rest, ex.Diagonal):
        return ex.Diagonal(1 / rest.args[0]) / factor
    return (rest.args[0] if isinstance(rest, ex.Inverted) else ex.Inverted(rest)) / factor


def log_det(matrix: Expr) -> Expr:
    """Of a positive definite matrix."""
    (factor, rest), side = scalar_factor(matrix), shape(matrix)[0]
    if isinstance(rest, ex.Inverted):
        return side * log_of(factor) - log_det(rest.args[0])
    if isinstance(rest, ex.Diagonal):
        k = ex.fresh_index(side, matrix, letters="klm")
        return side * log_of(factor) + sum_over(log_of(ex.entry(rest.args[0], k)), k)
    return side * log_of(factor) + sp.log(ex.Det(rest))


def trace(left: Expr, right: Expr) -> Expr:
    """tr(AB)."""
    factor, product = scalar_factor(times(left, right))
    return factor * (shape(product)[0] if _is_identity(product) else ex.TraceOf(product))


def identity(side: Expr) -> Expr:
    return ex.Diagonal(ex.Each(sp.Integer(1), Index("k", (side,))))


def spread(x: Expr, lengths: ex.Shape) -> Expr:
    """x, repeated along leading axes until it has this shape."""
    for size in reversed(lengths[: len(lengths) - rank(x)]):
        x = ex.Each(x, ex.fresh_index(size, x, letters="klm"))
    return x


def _is_identity(matrix: Expr) -> bool:
    diagonal = matrix.args[0] if isinstance(matrix, ex.Diagonal) else None
    return isinstance(diagonal, ex.Each) and diagonal.body == 1
