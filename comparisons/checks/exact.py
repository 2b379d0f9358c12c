"""The closed-form side of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.validate import Values
from bothways.comparisons.problem import Problem

type Draws = dict[str, Values]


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
