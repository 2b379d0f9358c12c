"""The model that work is checked against, and the trials that are made of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr

from bothways.closed_form.symbolic.conditionals import Conditional, conditional
from bothways.closed_form.symbolic.densities import Term, log_joint
from bothways.closed_form.symbolic.eliminate import integrate_out
from bothways.closed_form.symbolic.pieces import mentions
from bothways.closed_form.types import Array
from bothways.comparisons.plain import plain
from bothways.derivations.stated import states
from bothways.derivations.stated.states import Trial
from bothways.derivations.stated.varying import Roles, resized, with_other_constants
from bothways.notation.expressions import names_in
from bothways.notation.statement import Inputs, Statement, Variable

DIGITS = (0, 2, 2, 2)
"""The decimals in the numbers of each trial, apart from the problem's own."""


@dataclass(frozen=True, eq=False)
class Target:
    """One variable's correct density: the terms of the log joint density that mention it."""

    variable: Variable
    terms: tuple[Term, ...]
    integrated_out: tuple[str, ...] = ()

    @cached_property
    def _joined(self) -> list[Term]:
        return states.joined(self.terms)

    def log_density(self, trial: Trial, values: Array) -> tuple[Array, Array]:
        """Up to a constant, at several values of the whole variable; and the size of its terms."""
        return states.log_density(self._joined, trial.everything, {self.variable.name: values})

    @cached_property
    def derived(self) -> Conditional | None:
        return conditional(self.terms, self.variable)

    def depends_on(self, other: Variable) -> bool:
        return any(mentions(term.body, other.symbol) for term in self.terms)


@dataclass(frozen=True, eq=False)
class Subject:
    statement: Statement
    inputs: Inputs
    notation: str | None = None
    name: str = "stated model"
    held: frozenset[str] = frozenset()
    """The constants that the problem fixes, although they have names."""
    shorthand: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Further names. Each means the first of its formulas that can be read."""
    keeps_sizes: bool = False
    """Whether the rows depend on each other, so that none can be added or left out."""
    _trials: dict[Any, Trial | None] = field(default_factory=dict, init=False)

    _posteriors: dict[Inputs, Any] = field(default_factory=dict, init=False)

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.statement)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return log_joint(self.statement)

    @cached_property
    def _joined(self) -> list[Term]:
        return states.joined(self.terms)

    @cached_property
    def beside(self) -> dict[str, set[str]]:
        """For each name, the names that share a term of the log joint density with it."""
        found: dict[str, set[str]] = defaultdict(set)
        for term in self.terms:
            names = {symbol.name for symbol in names_in(term.body)}
            for name in names:
                found[name] |= names
        return found

    @property
    def given_names(self) -> set[str]:
        """The data and the constants."""
        return set(self.inputs.values)

    @property
    def free_sizes(self) -> list[Expr]:
        return [] if self.keeps_sizes else list(self.roles.free_sizes)

    def target(self, variable: Variable, without: Collection[Variable] = ()) -> Target:
        """With as many of `without` integrated out as can be."""
        terms, left, done = self.terms, [*without][::-1], list[str]()
        while ready := next(
            (c for v in left if (c := conditional(terms, v)).can_be_integrated_out), None
        ):
            terms = integrate_out(terms, ready)
            left.remove(ready.variable)
            done.append(ready.variable.name)
        own = tuple(term for term in terms if mentions(term.body, variable.symbol))
        return Target(variable, own, tuple(done))

    def trials(self, varied: Collection[str], *, likely: bool = False) -> Iterator[Trial]:
        """Trials with the problem's own sizes, and other values for the inputs in `varied`."""
        for seed, digits in (*enumerate(DIGITS), (len(DIGITS), None)):
            names = frozenset(() if digits is None else varied)
            if trial := self._trial(
                seed, names, 2 if digits is None or not names else digits, (), likely
            ):
                yield trial

    def other_sizes(self, varied: Collection[str]) -> Iterator[tuple[Expr, Trial]]:
        """A trial for each number of rows that can change, with a few more rows or far fewer."""
        for size in self.free_sizes:
            rows = self.inputs.sizes[size]
            if trial := self._trial(
                0, frozenset(varied), 2, ((size, rows + 3 if rows < 12 else 7),)
            ):
                yield size, trial

    def small_trials(self, varied: Collection[str]) -> Iterator[Trial]:
        for seed, rows in enumerate((2, 2, 3, 3)):
            sizes = tuple((size, rows) for size in self.free_sizes)
            if sizes and (trial := self._trial(seed, frozenset(varied), 0, sizes)):
                yield trial

    def _trial(
        self,
        seed: int,
        varied: frozenset[str],
        digits: int,
        sizes: tuple[tuple[Expr, int], ...],
        likely: bool = False,
    ) -> Trial | None:
        key = seed, varied, digits, sizes, likely
        if key not in self._trials:
            self._trials[key] = None
            for attempt in range(3):
                with suppress(ValueError):  # the new constants may not suit each other
                    rng = np.random.default_rng([seed, attempt])
                    self._trials[key] = self.draw_trial(rng, varied, digits, dict(sizes), likely)
                if self._trials[key]:
                    break
        return self._trials[key]

    def draw_trial(
        self,
        rng: np.random.Generator,
        varied: frozenset[str],
        digits: int,
        sizes: Mapping[Expr, int],
        likely: bool,
    ) -> Trial | None:
        statement, held = self.statement, self.held | (self.given_names - varied)
        inputs = resized(statement, self.inputs, sizes, rng)
        inputs = with_other_constants(self.roles, inputs, held, rng, digits)
        drawn = (
            {v.name for v in statement.variables} - held - (self.roles.design & self.given_names)
        )
        trial = states.possible_trial(statement, self._joined, inputs, drawn, rng, digits)
        if trial and likely and any(variable.name in held for variable in statement.observed):
            trial = states.nearer_the_data(statement, self._joined, trial, rng)
        return trial and replace(trial, is_own=not varied and not sizes)

    def solved(self, inputs: Inputs, *, strict: bool = False) -> Any:
        """The exact posterior for these inputs; None if there is none, unless `strict`."""
        from bothways.closed_form.stated.posterior import solve_stated

        if inputs not in self._posteriors:
            try:
                self._posteriors[inputs] = solve_stated(self.statement, inputs)
            except ValueError:
                if strict:
                    raise
                return None
        return self._posteriors[inputs]

    @property
    def predicted(self) -> str:
        """The variable that a predictive is for."""
        observed = self.statement.observed
        if len(observed) != 1 or observed[0].law.signature.rank:
            raise ValueError(
                "a predictive is checked only for a model with one observed number a row"
            )
        return observed[0].name

    def future(self, inputs: Inputs) -> dict[str, Array]:
        """Covariates for one more observation, which are the last row's."""
        from bothways.closed_form.stated.prediction.future import covariates

        values = {key: inputs.values[key] for key in covariates(self.statement, self.predicted)}
        return {key: value[-1] if value.ndim else value for key, value in values.items()}

    def problem_file(self, inputs: Inputs) -> dict[str, Any]:
        statement = self.statement
        data = {name: value for name, value in inputs.values.items() if name[0] != '"'}
        for name in self.roles.design & set(data):  # groups under their own labels again
            for labels in inputs.labels.values():
                if set(np.unique(inputs.values[name])) == set(range(1, len(labels) + 1)):
                    data[name] = np.array(labels)[inputs.values[name].astype(int) - 1]
        vectors = [v for v in statement.parameters if v.symbol.lengths]
        sizes = {v.name: inputs.shape(v.symbol.lengths)[0] for v in vectors}
        return {"model": str(statement), "data": plain(data), **({"sizes": sizes} if sizes else {})}
