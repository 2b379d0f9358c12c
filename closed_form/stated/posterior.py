"""The exact posterior of a stated model: closed forms first, and quadrature for the rest."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr

from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import PerParameter, distribution, from_tuple
from bothways.closed_form.distributions.writing import aligned, summary_in_latex
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.choosing import solve_group
from bothways.closed_form.stated.conjugates.pieces import NoExactAnswer
from bothways.closed_form.stated.density.impossible import require_some_density
from bothways.closed_form.stated.density.joint import Joint, total
from bothways.closed_form.stated.density.normalisers import why_no_evidence
from bothways.closed_form.stated.density.validity import require_possible
from bothways.closed_form.stated.likelihood import maximum_likelihood
from bothways.closed_form.stated.modes import joint_mode
from bothways.closed_form.stated.normals.linear import linear_marginal
from bothways.closed_form.stated.parts import Part
from bothways.closed_form.stated.plan import Planner, unowned
from bothways.closed_form.stated.prediction.future import NextLines
from bothways.closed_form.stated.prediction.predictive import predict
from bothways.closed_form.types import Array, Real
from bothways.notation.expressions import Index
from bothways.notation.statement import Inputs, Statement
from bothways.notation.typeset.latex import Latex
from bothways.notation.typeset.letters import Letters
from bothways.progress import waiting

__all__ = ["NoExactAnswer", "StatedPosterior", "solve_stated"]


@quiet
@waiting("finding the exact posterior")
def solve_stated(statement: Statement, inputs: Inputs) -> "StatedPosterior":
    """Raises `NoExactAnswer` past the limits, and a plain ValueError if the model is at fault."""
    require_possible(statement, inputs)
    joint = Joint(statement, inputs)
    require_some_density(joint)
    reasons = tuple(why_no_evidence(joint))
    planner = Planner(joint)
    groups = planner.groups([variable.name for variable in statement.parameters])
    for names in groups:  # a refusal should not wait for the other groups' integrals
        planner.plan(names)
    return StatedPosterior(joint, tuple(solve_group(planner, names) for names in groups), reasons)


@distribution
class StatedPosterior(Distribution):
    joint: Joint
    parts: tuple[Part, ...]
    """The groups of parameters that are independent of each other."""
    no_evidence: tuple[str, ...]
    """Why there is no evidence, if there is none."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.joint.statement.parameters)

    @waiting("summarising the posterior")
    def _repr_latex_(self) -> str | None:
        """Each parameter's marginal distribution."""
        statement = self.joint.statement
        setter = Latex(Letters.of(statement))
        try:
            return aligned(
                rf"{setter(variable.symbol)} \mid \text{{data}} &{summary_in_latex(marginal)}"
                for variable, marginal in zip(statement.parameters, self.marginals(), strict=True)
            )
        except NoExactAnswer:
            return None

    @property
    def by_quadrature(self) -> tuple[str, ...]:
        return tuple(n for n in self.names if any(n in part.plan.left for part in self.parts))

    @property
    def integrated_out(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.by_quadrature)

    @property
    def method(self) -> str:
        return "quadrature" if self.by_quadrature else "closed form"

    @property
    def error(self) -> float:
        """How far a mean or an sd may be off, in posterior sds; and likewise a CDF."""
        errors = (
            [part.integral.error, *part.rough.values()] for part in self.parts if part.integral
        )
        return max(map(max, errors), default=0.0)

    @cached_property
    def log_normaliser(self) -> float:
        """The log of the integral of the joint density as it was stated, proper or not."""
        fixed = (summand for summand in self.joint.summands if not summand.unknown)
        rest = unowned(fixed, (piece for part in self.parts for piece in part.pieces))
        return float(total(rest, {})[0]) + sum(part.log_normaliser for part in self.parts)

    @property
    def log_evidence(self) -> float:
        return np.nan if self.no_evidence else self.log_normaliser

    @cached_property
    @waiting("summarising the posterior")
    def notes(self) -> tuple[str, ...]:
        """Why the evidence, a mean or an sd is missing, and what is less accurate than usual."""
        notes = [f"There is no evidence: {reason}." for reason in self.no_evidence[:1]]
        for name, marginal in zip(self.names, self.marginals(), strict=True):
            moments = {"mean": marginal.mean(), "sd": marginal.var()}
            if missing := [key for key, value in moments.items() if not np.isfinite(value).all()]:
                plain = f"{name} has no finite {' or '.join(missing)}: the tail is too heavy."
                notes.append(next((p.notes[name] for p in self.parts if name in p.notes), plain))
        for name, error in (pair for part in self.parts for pair in part.rough.items()):
            notes.append(
                f"The probabilities behind the quantiles of {name} may be off by {error:.1g}. "
                "Its mean and sd are not affected."
            )
        return tuple(notes)

    def _in_order[T](self, each: Iterable[dict[str, T]]) -> tuple[T, ...]:
        merged = {name: value for values in each for name, value in values.items()}
        return tuple(merged[name] for name in self.names)

    @waiting("summarising the posterior")
    def marginals(self) -> tuple[Univariate, ...]:
        return self._in_order(part.marginals for part in self.parts)

    def logpdf(self, *values: Real) -> Array:
        arrays = dict(zip(self.names, (np.asarray(x, dtype=float) for x in values), strict=True))
        shapes = {name: self.joint.shape(name) for name in arrays}
        batch = np.broadcast_shapes(
            *(x.shape[: x.ndim - len(shapes[n])] for n, x in arrays.items())
        )
        count = int(np.prod(batch))
        points = {
            n: np.broadcast_to(x, batch + shapes[n]).reshape(count, *shapes[n])
            for n, x in arrays.items()
        }
        logs = self.joint.log_density(points) if count else np.zeros(0)
        return (logs - self.log_normaliser).reshape(batch)[()]

    @cached_property
    @waiting("finding the posterior's mode")
    def _mode(self) -> tuple[Array, ...]:
        return self._wrapped(self._in_order(joint_mode(part, *part.nodes) for part in self.parts))

    def _wrapped(self, point: tuple[Array, ...]) -> tuple[Array, ...]:
        return tuple(marginal.wrap(x) for marginal, x in zip(self.marginals(), point, strict=True))

    def mode(self) -> PerParameter[Array]:
        return from_tuple(self._mode)

    @waiting("drawing from the exact posterior")
    def _draw(self, rng: np.random.Generator, size: int) -> PerParameter[Array]:
        return from_tuple(self._in_order(part.draw(rng, size) for part in self.parts))

    @cached_property
    @quiet
    @waiting("finding the maximum likelihood")
    def _ml(self) -> tuple[Array, ...]:
        return self._wrapped(self._in_order(map(maximum_likelihood, self.parts)))

    def ml(self) -> PerParameter[Array]:
        """The maximum likelihood estimate within the priors' ranges; `nan` if there is none."""
        return from_tuple(self._ml)

    def linear(self, formula: Expr, indices: tuple[Index, ...] = ()) -> Univariate | None:
        """The marginal of a formula that is linear in jointly Normal variables, or else None."""
        return linear_marginal(self.parts, formula, indices)

    def _next(self, name: str, future: Mapping[str, Real] | None) -> NextLines:
        return NextLines.of(self.joint.statement, self.joint.inputs, name, future or {})

    def predictive(self, name: str, future: Mapping[str, Real] | None = None) -> Distribution:
        """Of one more observation of this variable. `future` gives its covariates."""
        return predict(self.joint, self._next(name, future), self.parts, {})

    def plug_in(
        self, name: str, future: Mapping[str, Real] | None, point: Mapping[str, Real]
    ) -> Distribution:
        """The same, if the parameters were known to have these values."""
        fixed = {key: np.asarray(point[key], dtype=float)[None] for key in self.names}
        return predict(self.joint, self._next(name, future), (), fixed)

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("method", "integrated_out", "by_quadrature")}

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)
