"""The closed-form side of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Index, entry_name
from bothways.comparisons.problem import Problem

type Draws = dict[str, Values]
type Cells = tuple[Draws, Draws]


@dataclass(frozen=True, eq=False)
class Exact:
    names: tuple[str, ...]
    posterior: Distribution
    log_evidence: float = np.nan
    problem: Problem | None = None
    """None for a user's own family, which has no predictive."""
    joint: bool = True
    """False if only the marginals are known."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(problem.parameters, problem.posterior, float(problem.log_evidence()), problem)

    @cached_property
    def marginals(self) -> dict[str, Univariate]:
        return dict(zip(self.names, self.posterior.marginals(), strict=True))

    def named(self, values: Values) -> Draws:
        return dict(zip(self.names, as_tuple(values), strict=True))

    def each(self, method: str, *arguments: Values) -> Draws:
        """One of the posterior's summaries, such as its sd or its interval, by parameter."""
        result = getattr(self.posterior, method)(*arguments)
        return dict(zip(self.names, result if len(self.names) > 1 else [result], strict=True))

    def entry_name(self, name: str, index: Index) -> str:
        labels = self.problem.data.labels(name) if self.problem and name in self.names else None
        return entry_name(name, index, labels)

    def sample(self, size: int, rng: np.random.Generator) -> Draws:
        return self.named(self.posterior.sample(size, rng))

    def logpdf(self, draws: Draws) -> Values:
        with np.errstate(all="ignore"):
            return self.posterior.logpdf(*(draws[name] for name in self.names))

    def wrap(self, draws: Draws) -> Draws:
        return {name: self.marginals[name].wrap(draws[name]) for name in self.names}


def pooled(draws: Draws) -> Draws:
    """(chain, draw, ...) → (chain × draw, ...)"""
    return {name: np.concatenate(values) for name, values in draws.items()}


def columns(draws: Draws) -> Values:
    """Pooled draws as one table, with a column for each entry of each parameter."""
    return np.hstack([values.reshape(len(values), -1).astype(float) for values in draws.values()])


def representable(draws: Draws) -> Values:
    """Which pooled draws lie within the range where floats still work."""
    return (np.abs(columns(draws)) < 1e300).all(axis=1)


def ordinary(draws: Draws, discrete: bool) -> Values:
    """Which pooled draws have not been rounded onto the edge of that range, or of (0, 1)."""
    table = np.abs(columns(draws))
    if discrete:
        return (table < 2**53).all(axis=1)
    return ((table > 1e-250) & (table < 1e250) & (np.abs(table - 1) > 1e-14)).all(axis=1)


def above_underflow(draws: Draws) -> Draws:
    """Samplers differ in what they give for a number too small to hold: 0, or 1e-322."""
    return {
        name: np.where(np.abs(values) < 1e-250, 1e-250, values)
        if values.dtype.kind == "f"
        else values
        for name, values in draws.items()
    }
