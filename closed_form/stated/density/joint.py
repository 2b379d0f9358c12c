"""The log joint density of a statement's parameters and data, ready for numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.numerics.triangular import cholesky
from bothways.closed_form.stated.density.points import Points, in_blocks, per_point
from bothways.closed_form.stated.density.ranges import Ranges
from bothways.closed_form.stated.density.splitting import split
from bothways.closed_form.stated.density.summands import Summand, summands_of
from bothways.closed_form.symbolic.densities import Term, log_joint
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.types import Array
from bothways.notation import expressions as ex
from bothways.notation.statement import Inputs, Statement, Variable


@dataclass(frozen=True, eq=False)
class Joint:
    statement: Statement
    inputs: Inputs
    given: frozenset[str] = frozenset()
    """Variables whose own lines only state their ranges, and are no part of the density."""

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(self.statement, self.inputs)

    @cached_property
    def summands(self) -> tuple[Summand, ...]:
        further = (term for v in self.statement.variables for term in self._domain(v))
        parts = (p for t in (*log_joint(self.statement), *further) for p in split(t, self.ranges))
        own = (part for part in parts if part.source not in self.given)
        return tuple(summand for part in own for summand in summands_of(part, self.inputs))

    def shape(self, name: str) -> tuple[int, ...]:
        return self.inputs.shape(self.statement[name].symbol.lengths)

    def size(self, name: str) -> int:
        return int(np.prod(self.shape(name)))

    @quiet
    def log_density(self, points: Points) -> Array:
        """At values of every parameter, each with a leading axis for the points."""
        possible, safe = np.ones(1, bool), dict(points)
        for variable in self.statement.parameters:
            allowed, safe[variable.name] = self.checked(variable, points[variable.name])
            possible = possible & allowed
        return np.where(possible, total(self.summands, safe), -np.inf)

    @quiet
    def checked(self, variable: Variable, values: Array) -> tuple[Array, Array]:
        """Which values are of the variable's kind; and all of them, made safe to work with."""
        values, law = np.asarray(values, dtype=float), variable.law
        wrong = ~np.isfinite(values)
        if law.name in ("Dirichlet", "Multinomial"):
            n = law.arguments.get("n", sp.S.One)
            if self.ranges.is_known(n):
                wrong |= (
                    abs(values.sum(axis=-1) - evaluate(n, self.inputs, {}, variable.indices))[
                        ..., None
                    ]
                    > 1e-6
                )
            wrong |= values < 0
        if law.signature.discrete:  # an impossible value may be no index either
            low, high = self.ranges.of(variable.symbol)
            wrong |= (values % 1 != 0) | (values < low) | (values > high)
            values = np.where(wrong, np.ceil(np.clip(1, low, high)), values)
        elif law.signature.rank == 2:
            wrong = np.isnan(cholesky(values))
            values = np.where(wrong, np.eye(values.shape[-1]), values)
        return per_point(wrong) == 0, values

    def _domain(self, variable: Variable) -> Iterator[Term]:
        """Where a rate or a probability would be none, the density is zero."""
        law = variable.law
        key = "rate" if law.name == "Poisson" else "kappa" if law.name == "VonMises" else "p"
        if (value := law.arguments.get(key)) is None or self.ranges.is_known(value):
            return
        indices, (low, high) = variable.indices, self.ranges.of(value)
        if weights := ex.rank(value):
            index = ex.fresh_index(ex.shape(value)[0], value, *indices)
            value, indices = ex.entry(value, index), (*indices, index)
        if low < 0:
            yield Term(sp.log(ex.AtMost(0, value)), indices, variable.name)
        if high > 1 and key == "p" and not weights:
            yield Term(sp.log(ex.AtMost(value, 1)), indices, variable.name)


@quiet
def total(summands: Iterable[Summand], points: Points) -> Array:
    """Their sum at each point. Where a formula has no value, as log(−1), the density is zero."""
    result = np.zeros(1)
    for summand in (each.shortest for each in summands):
        needed = {name: points[name] for name in summand.unknown}
        result = result + in_blocks(summand.total, needed, len(summand.weights))
    return np.where(np.isnan(result), -np.inf, result)
