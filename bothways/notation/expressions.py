"""The SymPy expressions that a formula becomes.

SymPy's own `+`, `*`, `**`, `exp`, `log`, `Abs`, `sign`, `floor`, `sin`, `cos` and `atan2` act entry
by entry, and broadcast as in NumPy. Everything else is one of the classes here. Hardly any
simplifies itself, so a formula stays as it was written and costs little to build. Numbers are
exact: 0.1 is 1/10. Γ(x) is `exp(LogGamma(x))`, and likewise B, the factorial and `choose`.
"""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar, Self

import sympy as sp
from sympy import Expr

type Shape = tuple[Expr, ...]
"""Each length is a `Size` or a whole number."""


class Size(sp.Symbol):
    """The length of an axis, such as the number of observations. It is named as in `len(x)`."""

    def __new__(cls, name: str, **assumptions: bool) -> Self:
        return super().__new__(cls, name, positive=True, integer=True)


class _Shaped(sp.Symbol):
    """A symbol that carries lengths with it. Two with other lengths are not equal."""

    lengths: Shape
    _content: tuple[Any, ...]

    def __new__(cls, name: str, lengths: Shape = ()) -> Self:
        return cls._only(name, tuple(map(sp.sympify, lengths)))

    @classmethod
    @lru_cache(maxsize=4096)
    def _only(cls, name: str, lengths: Shape) -> Self:
        """Equal symbols are then mostly one object, which is far quicker to compare."""
        symbol = sp.Symbol.__xnew__(cls, name, real=True)
        symbol.lengths = lengths
        symbol._content = (*sp.Symbol._hashable_content(symbol), sp.Tuple(*lengths))
        return symbol

    def _hashable_content(self) -> tuple[Any, ...]:
        return self._content

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.lengths), {}


class Name(_Shaped):
    """A variable or a constant as a whole: `Name("X", (rows, columns))`."""


class Index(_Shaped):
    """An index that runs from 1 to its size: `Index("i", (rows,))`."""

    @property
    def size(self) -> Expr:
        return self.lengths[0]


class Operation(sp.Function):
    """An operation with real values."""

    is_real = True

    def _eval_evalf(self, precision: int) -> None:
        """SymPy would otherwise look for a function of the same name in mpmath."""


class Entrywise(Operation):
    """An operation that acts entry by entry, and broadcasts."""


class Indicator(Entrywise):
    """1 where a comparison holds, and 0 elsewhere."""

    holds: ClassVar[Callable[[Expr, Expr], object]]

    @classmethod
    def eval(cls, a: Expr, b: Expr) -> Expr | None:
        return sp.Integer(bool(cls.holds(a, b))) if a.is_Number and b.is_Number else None


class Less(Indicator):
    holds = operator.lt


class AtMost(Indicator):
    holds = operator.le


class Equal(Indicator):
    holds = operator.eq


class If(Entrywise):
    """`If(c, a, b)` is a where c is not 0, and b elsewhere."""

    @classmethod
    def eval(cls, condition: Expr, then: Expr, otherwise: Expr) -> Expr | None:
        is_settled = condition.is_Number and rank(then) == rank(otherwise)
        return (otherwise if condition == 0 else then) if is_settled else None


class Greatest(Entrywise):
    """The greatest of its arguments."""


class Least(Entrywise):
    """The least of its arguments."""


class Logistic(Entrywise):
    """1/(1 + exp(−x)), which is written `invlogit`."""


class Phi(Entrywise):
    """The standard Normal CDF."""


class LogGamma(Entrywise):
    """log Γ(x)."""


class LogBeta(Entrywise):
    """log B(a, b)."""


class LogChoose(Entrywise):
    """The log of the binomial coefficient, n over k."""


class LogBessel(Entrywise):
    """log I₀(x), from the von Mises density."""


class At(Operation):
    """`At(x, i, j)` is x[i, j]. Positions are scalars from 1, and fill the leading axes."""


class Vector(Operation):
    """[a, b, c]. Its entries have one shape, so a matrix is a vector of rows."""


class MatrixProduct(Operation):
    """NumPy's `@` between two vectors or matrices. Between two vectors it is the inner product."""


class Outer(Operation):
    """The matrix uv' of two vectors."""


class Transposed(Operation):
    """A matrix, transposed. A vector has no orientation, and so is never transposed."""


class Inverted(Operation):
    """The inverse of a matrix."""


class Diagonal(Operation):
    """The matrix with this vector on its diagonal."""


class Det(Operation):
    """The determinant."""


class TraceOf(Operation):
    """The trace."""


class Binder(Operation):
    """`Binder(body, index)` runs through the index, which has no meaning outside it."""

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def index(self) -> Index:
        return self.args[1]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.body.free_symbols - {self.index}


class Each(Binder):
    """The array whose entries along a new first axis are the body's values."""


class SumOver(Binder):
    """The sum of the body over the index."""


class ProductOver(Binder):
    """The product of the body over the index."""


class MaxOver(Binder):
    """The greatest value of the body."""


class MinOver(Binder):
    """The least value of the body."""


@lru_cache(maxsize=4096)
def shape(formula: Expr) -> Shape:
    """The axes that no index has taken: () for x[i], but (d,) if x is a matrix with d columns."""
    if isinstance(formula, Name):
        return formula.lengths
    if formula.is_Atom or isinstance(formula, Det | TraceOf):
        return ()
    first = shape(formula.args[0])
    match formula:
        case At():
            return first[len(formula.args) - 1 :]
        case Vector():
            return (sp.Integer(len(formula.args)), *first)
        case MatrixProduct():
            return first[:-1] + shape(formula.args[1])[1:]
        case Outer():
            return first + shape(formula.args[1])[-1:]
        case Transposed():
            return first[::-1]
        case Diagonal():
            return first * 2
        case Each():
            return (formula.index.size, *first)
        case Binder() | Inverted():
            return first
    return max(first, *map(shape, formula.args[1:]), (), key=len)


def rank(formula: Expr) -> int:
    """0 for a scalar, 1 for a vector and 2 for a matrix."""
    return len(shape(formula))


def is_entrywise(formula: Expr) -> bool:
    return not formula.is_Atom and (
        isinstance(formula, Entrywise) or not isinstance(formula, Operation)
    )


def entry(formula: Expr, *positions: Expr) -> Expr:
    """formula[positions], with the positions moved inwards: (a + X b)[i] is a + X[i] b."""
    for position in positions:
        formula = _entry(formula, position)
    return formula


def _entry(formula: Expr, position: Expr) -> Expr:
    axes = rank(formula)
    if is_entrywise(formula) or (isinstance(formula, Outer) and axes > 2):
        # An argument with fewer axes is broadcast, and so is the same at every position.
        most = max(map(rank, formula.args))
        return formula.func(*(_entry(a, position) if rank(a) == most else a for a in formula.args))
    match formula:
        case At():
            return At(*formula.args, position)
        case Vector() if position.is_Integer and 1 <= position <= len(formula.args):
            return formula.args[position - 1]
        case Each():
            return substitute(formula.body, {formula.index: position})
        case MatrixProduct() if rank(formula.args[0]) == 2:
            return MatrixProduct(_entry(formula.args[0], position), formula.args[1])
        case SumOver() if formula.index not in position.free_symbols:
            return SumOver(_entry(formula.body, position), formula.index)
    return At(formula, position)


def substitute(formula: Expr, values: dict[Any, Expr]) -> Expr:
    """Put formulas in place of names or indices. An index that a sum has bound is left alone.

    SymPy's own `subs` and `xreplace` would change it, or let the sum capture a new index.
    """
    if formula in values:
        return values[formula]
    if formula.is_Atom or free_in(formula).isdisjoint(values):
        return formula
    if isinstance(formula, Binder):
        index = formula.index
        inside = {old: new for old, new in values.items() if old in formula.free_symbols}
        if any(index in new.free_symbols for new in inside.values()):
            inside[index] = index = fresh_index(index.size, formula, *inside.values())
        return formula.func(substitute(formula.body, inside), index)
    parts = [substitute(part, values) for part in formula.args]
    return entry(*parts) if isinstance(formula, At) else formula.func(*parts)


def fresh_index(size: Expr, *beside: Expr, letters: str = "ijklm") -> Index:
    """An index whose letter none of these formulas uses."""
    taken = {symbol.name for formula in beside for symbol in formula.atoms(sp.Symbol)}
    numbered = (f"i{number}" for number in range(1, len(taken) + 2))
    return Index(next(name for name in (*letters, *numbered) if name not in taken), (size,))


def over(binder: type[Binder], body: Expr, indices: tuple[Index, ...]) -> Expr:
    """A sum, say, over several indices. The first is the outermost."""
    for index in reversed(indices):
        body = binder(body, index)
    return body


@lru_cache(maxsize=4096)
def free_in(formula: Expr) -> frozenset[sp.Symbol]:
    """SymPy's `free_symbols`, which it would work out afresh each time."""
    if formula.is_Atom:
        return frozenset(formula.free_symbols)
    if isinstance(formula, Binder):
        return free_in(formula.body) - {formula.index}
    return frozenset().union(*map(free_in, formula.args))


def names_in(*formulas: Expr) -> set[Name]:
    return set().union(*map(_names_in, formulas))


@lru_cache(maxsize=4096)
def _names_in(formula: Expr) -> frozenset[Name]:
    return frozenset([formula] if isinstance(formula, Name) else names_in(*formula.args))
