"""Values of a model's variables at which its density is not zero.

A conditional must be right at every such state, so they need not be likely. Small, round numbers
keep all their digits, and make a counterexample that can be worked by hand.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from bothways.closed_form.stated.density.points import blocks
from bothways.closed_form.symbolic.densities import Term, support
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.types import Array
from bothways.derivations.stated.varying import on_simplex, positive_definite
from bothways.notation.expressions import names_in
from bothways.notation.statement import Inputs, Statement, Variable

type State = Mapping[str, Array]
REPAIRS = 40


@dataclass(frozen=True, eq=False)
class Trial:
    """Data, constants and a value for each parameter."""

    inputs: Inputs
    state: State
    is_own: bool = False
    """Whether the data and the constants are the problem's own."""

    @cached_property
    def everything(self) -> Inputs:
        return replace(self.inputs, values={**self.inputs.values, **self.state})


def joined(terms: Iterable[Term]) -> list[Term]:
    """One term for each variable's density, which is quicker to work out."""
    bodies = defaultdict(list)
    for term in terms:
        bodies[term.indices, term.source].append(term.body)
    return [Term(sp.Add(*parts), *key) for key, parts in bodies.items()]


def log_density(
    terms: Iterable[Term], inputs: Inputs, point: Mapping[str, Array] = {}
) -> tuple[Array, Array]:
    """The sum of the terms at each point, and of their sizes, from which its rounding follows."""
    total, size = np.zeros(1), np.zeros(1)
    for term in terms:
        rows, sums = math.prod(inputs.shape(tuple(index.size for index in term.indices))), []
        for block in blocks(point, rows):
            values = evaluate(term.body, inputs, block, term.indices)
            values = values.reshape(len(values), -1)
            sums.append((values.sum(axis=1), np.abs(values).sum(axis=1)))
        more, sizes = np.concatenate(sums, axis=1)
        total, size = total + more, size + sizes
    return np.where(np.isnan(total), -np.inf, total), size


def bounds(variable: Variable, inputs: Inputs) -> tuple[Array, Array]:
    """The lowest and highest value of each entry, given the variable's parents."""
    shape, events = inputs.shape(variable.symbol.lengths), (1,) * variable.law.signature.rank

    def values(end: sp.Expr) -> Array:
        if end.is_Number:
            return np.full(shape, float(end))
        found = evaluate(end, inputs, {}, variable.indices)[0]
        return np.broadcast_to(found.reshape(found.shape + events), shape)

    low, high = map(values, support(variable.law))
    return low, high


def draw(
    variable: Variable,
    inputs: Inputs,
    rng: np.random.Generator,
    digits: int = 2,
    centre: float = 0,
    scale: float = 1,
) -> Array:
    """Any value within the variable's support."""
    law, shape = variable.law, inputs.shape(variable.symbol.lengths)
    if law.signature.rank == 2:
        return scale * positive_definite(rng, shape, digits)
    if law.name == "Dirichlet":
        return on_simplex(rng, shape, digits)
    low, high = bounds(variable, inputs)
    if law.name == "Multinomial":
        return rng.multinomial(high[..., 0].astype(int), on_simplex(rng, shape, 2)).astype(float)
    step = scale * np.round(rng.uniform(0.6, 4, shape), digits)
    share = np.round(rng.uniform(0.1, 0.9, shape), digits + 1)
    if law.signature.discrete:
        low, high = np.ceil(low), np.floor(high)
        step = np.floor(2 * step - 1).clip(0)
        between = np.floor(low + rng.random(shape) * (high - low + 1))
    else:
        between = low + share * (high - low)
    free = centre + scale * np.round(
        rng.uniform(-3, 3, shape), digits * (not law.signature.discrete)
    )
    free = np.where(free == 0, 1.0, free)  # zero hides a mistake in a product
    one_sided = np.where(
        np.isfinite(low), low + step, np.where(np.isfinite(high), high - step, free)
    )
    return np.where(np.isfinite(low) & np.isfinite(high), between, one_sided) + 0.0


def possible_trial(
    statement: Statement,
    terms: Collection[Term],
    inputs: Inputs,
    names: Collection[str],
    rng: np.random.Generator,
    digits: int,
) -> Trial | None:
    """Draw the variables in `names`, and draw again wherever the density is zero."""
    values = dict(inputs.values)
    current, variables = (
        replace(inputs, values=values),
        [v for v in statement.variables if v.name in names],
    )
    for variable in variables:
        values[variable.name] = draw(variable, current, rng, digits)
    for repair in range(REPAIRS):
        zeros = [(t, ~np.isfinite(evaluate(t.body, current, {}, t.indices)[0])) for t in terms]
        if not (zeros := [(term, where) for term, where in zeros if where.any()]):
            state = {variable.name: values.pop(variable.name) for variable in statement.parameters}
            return Trial(current, state)
        for term, where in zeros:
            blamed = [v for v in variables if v.symbol in names_in(term.body)]
            alike = [v for v in blamed if v.indices and values[v.name].shape == where.shape]
            for variable in alike if alike and repair % 8 != 7 else blamed:
                scale = 1.0 if variable.indices else 10.0 ** np.round(rng.normal(0, repair / 6))
                fresh = draw(variable, current, rng, digits, scale=scale)
                values[variable.name] = (
                    np.where(where, fresh, values[variable.name]) if variable in alike else fresh
                )
    return None


def with_an_empty_group(
    statement: Statement, trial: Trial, names: Collection[str]
) -> Iterator[Trial]:
    """The trial with the last label unused, and then the first. Long data seldom give these."""
    for variable in statement.parameters:
        is_label = variable.indices and variable.law.name in ("Categorical", "Bernoulli")
        if is_label and variable.name in names:
            low, high = bounds(variable, trial.everything)
            for ends in ((low, high - 1), (low + 1, high)) if np.all(low < high) else ():
                labels = np.clip(trial.state[variable.name], *ends)
                yield replace(trial, state={**trial.state, variable.name: labels})


def nearer_the_data(
    statement: Statement, terms: Collection[Term], trial: Trial, rng: np.random.Generator
) -> Trial:
    """A likelier state, at which a user's code neither underflows nor loses its digits."""
    data = np.concatenate([[], *(trial.inputs.values[v.name].ravel() for v in statement.observed)])
    centre, spread = (data.mean(), data.std() or 1.0) if data.size else (0.0, 1.0)
    best = log_density(terms, trial.everything)[0][0]
    for variable in statement.parameters * 2:
        for place, scale in ((centre, spread / 3), (0, spread**2), (0, spread**-2), (0, 0.1)):
            value = draw(variable, trial.everything, rng, 2, place, scale)
            other = replace(trial, state={**trial.state, variable.name: value})
            if np.inf > (height := log_density(terms, other.everything)[0][0]) > best + 10:
                trial, best = other, height
    return trial
