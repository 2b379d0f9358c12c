"""Other values for a model's named constants, of the same form as the problem's own."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sympy import Expr

from bothways.closed_form.types import Array
from bothways.notation import expressions as ex
from bothways.notation.statement import Inputs, Statement, formulas_of

_COUNTS = ("n", "marked", "population")


@dataclass(frozen=True, eq=False)
class Roles:
    """What the way in which a model uses its names says about the values that they may take."""

    statement: Statement

    @cached_property
    def formulas(self) -> tuple[Expr, ...]:
        own = (formula for v in self.statement.variables for formula in formulas_of(v))
        return (*own, *self.statement.potentials)

    def _parts[T](self, *kinds: type[T]) -> Iterator[T]:
        return (part for formula in self.formulas for part in formula.atoms(*kinds))

    def _in_arguments(self, keys: Collection[str]) -> set[str]:
        laws = (variable.law for variable in self.statement.variables)
        return _names(*(law.arguments[key] for law in laws for key in keys if key in law.arguments))

    @cached_property
    def positions(self) -> set[str]:
        """The names that pick entries, as g does in theta[g[i]]."""
        return _names(*(position for at in self._parts(ex.At) for position in at.args[1:]))

    @cached_property
    def design(self) -> set[str]:
        """Labels, bounds and what is compared: they belong to the form of the data."""
        compared = _names(*self._parts(ex.Equal, ex.Less, ex.AtMost))
        constants = {symbol.name for symbol in self.statement.constants}
        fixed = compared | self._in_arguments(("lower", "upper", "first"))
        return self.positions | fixed & constants

    @cached_property
    def counts(self) -> set[str]:
        return self._in_arguments(_COUNTS) | _names(*self._parts(ex.LogChoose))

    @cached_property
    def degrees_of_freedom(self) -> set[str]:
        laws = (v.law for v in self.statement.variables if v.law.signature.rank == 2)
        return _names(*(law.arguments["df"] for law in laws))

    @cached_property
    def free_sizes(self) -> list[Expr]:
        """The numbers of rows that can change without changing what the model means."""
        if any(map(_uses_index_as_number, self.formulas)):  # a change point, say
            return []
        variables = self.statement.variables
        fixed = {size for v in variables for size in v.symbol.lengths[len(v.indices) :]}
        for at in self._parts(ex.At):
            pairs = zip(at.args[1:], ex.shape(at.args[0]), strict=False)
            fixed |= {size for position, size in pairs if not isinstance(position, ex.Index)}
        fixed |= {size for f in self._parts(ex.Inverted, ex.Det) for size in ex.shape(f.args[0])}
        plates = (index.size for v in self.statement.observed for index in v.indices)
        return [size for size in dict.fromkeys(plates) if size.is_Symbol and size not in fixed]


def _names(*formulas: Expr) -> set[str]:
    return {name.name for name in ex.names_in(*formulas)}


def _uses_index_as_number(formula: Expr) -> bool:
    if isinstance(formula, ex.At):
        rest = (part for part in formula.args if not isinstance(part, ex.Index))
        return any(map(_uses_index_as_number, rest))
    parts = formula.args[:1] if isinstance(formula, ex.Binder) else formula.args
    return isinstance(formula, ex.Index) or any(map(_uses_index_as_number, parts))


def resized(
    statement: Statement, inputs: Inputs, sizes: Mapping[Expr, int], rng: np.random.Generator
) -> Inputs:
    """With rows picked at random from the problem's own."""
    old = inputs.sizes
    rows = {size: np.resize(rng.permutation(old[size]), new) for size, new in sizes.items()}
    values = dict(inputs.values)
    for symbol in (*statement.constants, *(variable.symbol for variable in statement.observed)):
        for axis, size in enumerate(symbol.lengths):
            if size in rows:
                values[symbol.name] = np.take(values[symbol.name], rows[size], axis)
    labels = {size: words for size, words in inputs.labels.items() if size not in sizes}
    return Inputs(values, {**inputs.sizes, **sizes}, labels)


def with_other_constants(
    roles: Roles, inputs: Inputs, held: Collection[str], rng: np.random.Generator, digits: int
) -> Inputs:
    values = dict(inputs.values)
    for name in (symbol.name for symbol in roles.statement.constants):
        own = values[name]
        if name in held or name in roles.design or name[0] == '"' or not np.isfinite(own).all():
            continue
        if name in roles.counts and not np.any(own % 1):
            values[name] = np.minimum(own, 8) + rng.integers(1, 5, own.shape)
        elif name in roles.degrees_of_freedom:
            values[name] = own + rng.integers(1, 4)
        else:
            values[name] = _like(own, rng, digits)
    return replace(inputs, values=values)


def _like(own: Array, rng: np.random.Generator, digits: int) -> Array:
    """Fresh numbers with the properties that a model or a derivation may rely on."""
    if own.ndim == 2 and own.shape[0] == own.shape[1] and np.allclose(own, own.T):
        return positive_definite(rng, own.shape, digits)
    if own.size > 1 and own.min() >= 0 and np.allclose(own.sum(axis=-1), 1) and np.any(own % 1):
        return on_simplex(rng, own.shape, digits)
    if own.ndim == 2:  # a design matrix keeps its intercept
        columns = (x if np.all(x == 1) else _like(x, rng, digits) for x in own.T)
        return np.stack(list(columns), axis=-1)
    if np.isin(own, (0, 1)).all() and own.min() < own.max():
        return rng.permutation(own)
    if own.min() >= 0 and own.max() < 1:
        return np.round(rng.uniform(0.1, 0.9, own.shape), digits + 1)
    sizes = np.round(rng.uniform(1.6, 6, own.shape), digits)
    if own.min() >= 0 or own.max() < 0:
        return sizes * np.sign(own.sum())
    values = np.round(rng.uniform(-3, 3, own.shape), digits)
    return values - values.mean() if abs(own.sum()) < 1e-9 * np.abs(own).sum() else values


def positive_definite(rng: np.random.Generator, shape: tuple[int, ...], digits: int) -> Array:
    root = np.round(rng.normal(size=shape), min(digits, 1))
    return root @ np.swapaxes(root, -1, -2) + np.eye(shape[-1])


def on_simplex(rng: np.random.Generator, shape: tuple[int, ...], digits: int) -> Array:
    weights = np.round(rng.uniform(1, 4, shape), digits)
    return weights / weights.sum(axis=-1, keepdims=True)
