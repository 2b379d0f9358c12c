"""A model as it was read: what both sides start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sympy import Expr

from bothways.notation.expressions import (
    Each,
    Index,
    Name,
    Shape,
    Size,
    entry,
    fresh_index,
    names_in,
    over,
    rank,
    substitute,
)
from bothways.notation.laws import Law


@dataclass(frozen=True, eq=False)
class Line:
    symbol: Name
    indices: tuple[Index, ...]
    """Those on the left. They take the symbol's leading axes."""
    number: int = field(default=0, kw_only=True)
    """The line of the text, from 1. A model that was read from PyMC has none."""

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def left(self) -> Expr:
        """Such as lam[i]."""
        return entry(self.symbol, *self.indices)

    def error(self, complaint: str) -> ValueError:
        where = f"line {self.number} ({self.name})" if self.number else self.name
        return ValueError(f"{where}: {complaint}")


@dataclass(frozen=True, eq=False)
class Variable(Line):
    """`lam[i] ~ Gamma(…)`. It is always in index notation, so the law is that of one draw."""

    law: Law
    observed: bool = False

    @classmethod
    def of(cls, symbol: Name, indices: tuple[Index, ...], law: Law, **rest: Any) -> Self:
        """Give every further axis of independent draws an index: y ~ N(X b) becomes y[i] ~ …."""
        ranks = law.signature.ranks
        while (spare := len(symbol.lengths) - len(indices) - law.signature.rank) > 0:
            size = symbol.lengths[len(indices)]
            index = fresh_index(size, symbol, *indices, *law.arguments.values())
            arguments = {
                key: entry(value, index) if rank(value) - ranks.get(key, 0) == spare else value
                for key, value in law.arguments.items()
            }
            indices, law = (*indices, index), Law(law.name, arguments)
        return cls(symbol, indices, law, **rest)


@dataclass(frozen=True, eq=False)
class Quantity(Line):
    """`odds = theta/(1 - theta)`: a helper, or a derived quantity. It may be a vector."""

    formula: Expr

    @property
    def whole(self) -> Expr:
        """The formula for all its entries at once."""
        return over(Each, self.formula, self.indices)


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    lines: tuple[Variable | Quantity, ...]
    """As they were written, but with each after those that it depends on."""
    potentials: tuple[Expr, ...] = ()
    """Further scalar terms of the log joint density. They mention no helper."""

    @cached_property
    def written_out(self) -> tuple[Variable | Quantity, ...]:
        """The lines with each helper replaced by its formula."""
        helpers: dict[Name, Expr] = {}
        lines: list[Variable | Quantity] = []
        for line in self.lines:
            start = line.symbol, line.indices
            if isinstance(line, Quantity):
                line = Quantity(*start, substitute(line.formula, helpers), number=line.number)
                helpers[line.symbol] = line.whole
            else:
                law = line.law.map(lambda argument: substitute(argument, helpers))
                line = Variable(*start, law, line.observed, number=line.number)
            lines.append(line)
        return tuple(lines)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """Every random variable, parents first. Their laws mention no helper."""
        return tuple(line for line in self.written_out if isinstance(line, Variable))

    @cached_property
    def parameters(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if not variable.observed)

    @cached_property
    def observed(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.observed)

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        """The helpers that depend on a parameter, and so have a posterior."""
        unknown = {variable.symbol for variable in self.parameters}
        helpers = (line for line in self.written_out if isinstance(line, Quantity))
        return tuple(line for line in helpers if names_in(line.formula) & unknown)

    @cached_property
    def constants(self) -> tuple[Name, ...]:
        """The names that no line defines: hyperparameters, covariates and group labels."""
        used = names_in(*self.potentials, *(f for line in self.lines for f in formulas_of(line)))
        return tuple(sorted(used - {line.symbol for line in self.lines}, key=str))

    @cached_property
    def _by_name(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.variables}

    def __getitem__(self, name: str) -> Variable:
        return self._by_name[name]

    def __repr__(self) -> str:
        from bothways.notation.writing import to_text

        return to_text(self)


def formulas_of(line: Variable | Quantity) -> tuple[Expr, ...]:
    """What stands on the right of a line."""
    return (line.formula,) if isinstance(line, Quantity) else tuple(line.law.arguments.values())


@dataclass(frozen=True, eq=False)
class Inputs:
    """The numbers that go with a statement."""

    values: Mapping[str, NDArray[np.float64]]
    """Each observed variable and constant. Group labels have become positions, from 1."""
    sizes: Mapping[Size, int]
    labels: Mapping[Size, tuple[str, ...]] = field(default_factory=dict)
    """For an axis that runs over groups, their labels in order."""

    def shape(self, lengths: Shape) -> tuple[int, ...]:
        return tuple(int(self.sizes.get(length, length)) for length in lengths)
