"""A problem whose model the user has stated, as text or as a PyMC model."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.distributions.base import PerParameter, as_tuple
from bothways.closed_form.distributions.writing import aligned
from bothways.closed_form.family import Remarks, count
from bothways.closed_form.quadrature.failures import Unsettled
from bothways.closed_form.stated.density.joint import Joint, total
from bothways.closed_form.stated.posterior import NoExactAnswer, solve_stated
from bothways.closed_form.types import Array
from bothways.closed_form.validate import single, unknown, whole
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Labels, NoPredictive, Problem
from bothways.comparisons.process import using_pymc
from bothways.comparisons.stated.data import (
    EntryNames,
    as_typed,
    labels_in,
    labels_of,
    read_model,
    split_table,
    with_labels,
)
from bothways.notation.expressions import names_in
from bothways.notation.groups import Column
from bothways.notation.statement import Inputs, Statement
from bothways.notation.typeset.lines import model_rows
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm

    from bothways.comparisons.stated.future import Future

FILE_KEYS = ("model", "data", "sizes", "notation", "labels", "ask")


@dataclass(frozen=True, eq=False, repr=False)
class StatedProblem(Problem):
    """Made by `bothways.problem`, or by `from_dict`."""

    read: tuple[Statement, Inputs]
    text: str | None = None
    """As it was typed; None if the model was read from PyMC."""
    data: Mapping[str, Column] = field(default_factory=dict)
    """As given, with groups under their own labels."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    entry_labels: EntryNames = field(default_factory=dict)
    own_model: "pm.Model | None" = None

    @classmethod
    @waiting("reading the model and its data")
    def of_text(
        cls,
        text: str,
        named: Mapping[str, Any],
        table: Mapping[str, Any] = {},
        sizes: Any = None,
        notation: str | None = None,
        labels: Mapping[str, tuple[str, ...]] = {},
    ) -> Self:
        """The model must use all of `named`, and may use any of the columns in `table`."""
        sizes = read_sizes(sizes)
        if not isinstance(notation, str | None):
            raise ValueError(f"notation must name a book, but is {notation!r}. {_RESERVED}")
        statement, inputs, data = read_model(text, named, table, sizes, notation)
        labels = {**labels_in({**table, **named}, statement, inputs), **labels}
        _require_parameter(statement)
        if table and not statement.observed:
            raise ValueError(
                "no random variable of the model is a column of the table, so nothing is observed. "
                f"The columns are: {', '.join(list(table)[:20])}"
            )
        read = statement, with_labels(inputs, statement, labels)
        return cls(read, text, data, sizes, labels, notation=notation)

    @classmethod
    @waiting("reading the PyMC model")
    def of_model(cls, model: "pm.Model") -> Self:
        with using_pymc():
            from bothways.models.stated.read import read

            statement, inputs = read(model)
        _require_parameter(statement)
        return cls((statement, inputs), data=inputs.values, own_model=model)

    @classmethod
    def from_dict(cls, problem: Mapping[str, Any], table: Mapping[str, Any] = {}) -> Self:
        """From the contents of a problem file, and the columns of a table that goes with it."""
        for key in problem:
            if key in ("family", "prior"):
                raise ValueError(f"a problem that states its model has no {key}: leave one out")
            if key not in FILE_KEYS:
                raise unknown("problem key", key, FILE_KEYS)
        text, labels = model_text(problem["model"]), problem.get("labels") or {}
        if not isinstance(labels, Mapping) or not all(isinstance(v, list) for v in labels.values()):
            raise ValueError('labels must list the entries of variables: {"coef": ["a", "b"]}')
        if isinstance(data := problem.get("data"), str):
            raise ValueError(f"data names the file {data!r}. Use read_problem, which reads it too")
        named, columns = split_table(data)
        labels = {name: tuple(map(str, words)) for name, words in labels.items()}
        options = problem.get("sizes"), problem.get("notation"), labels
        return cls.of_text(text, named, {**columns, **table}, *options)

    def to_dict(self) -> dict[str, Any]:
        text, sizes, labels = self.text, self.sizes, self.entry_labels
        if text is None:
            if self.statement.potentials:
                raise ValueError(
                    "this PyMC model has a Potential or a transform that restricts it, which a "
                    "problem file cannot state"
                )
            text = str(self.statement)
            vectors = {v.name: v.symbol.lengths for v in self.statement.parameters}
            sizes = {name: self.inputs.shape(axes)[0] for name, axes in vectors.items() if axes}
            known = self.inputs.labels
            labels = {name: known[vectors[name][0]] for name in sizes if vectors[name][0] in known}
        data = {key: as_typed(values) for key, values in self.data.items()}
        extras = {"sizes": sizes, "notation": self.notation, "labels": labels}
        return {"model": text, "data": data} | {k: plain(v) for k, v in extras.items() if v}

    @property
    def title(self) -> str:
        return f"stated model: {count(self.observations, 'observation')}"

    @property
    def observations(self) -> int:
        plates = (tuple(index.size for index in v.indices) for v in self.statement.observed)
        return sum(math.prod(self.inputs.shape(sizes)) for sizes in plates)

    @property
    def statement(self) -> Statement:
        return self.read[0]

    @property
    def inputs(self) -> Inputs:
        return self.read[1]

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.statement.parameters)

    @cached_property
    @waiting("finding the exact posterior")
    def posterior(self) -> Any:
        """Derived when it is first needed, as a model may have no exact answer."""
        return solve_stated(*self.read)

    @property
    def has_quantities(self) -> bool:
        return bool(self.statement.quantities)

    @property
    def explains_moments(self) -> bool:
        return True

    def described(self) -> dict[str, Any]:
        return {"family": None, "model": str(self.statement), **self.as_read()}

    def how_solved(self) -> dict[str, Any]:
        keys = "method", "error", "integrated_out", "by_quadrature"
        return {key: getattr(self.posterior, key) for key in keys}

    def labels(self, name: str) -> Labels:
        return labels_of(self.statement[name].symbol, self.inputs)

    @waiting("summarising the posterior")
    def remarks(self) -> Remarks:
        unseen = "The data have no value for any random variable, so the posterior is the prior."
        notes = (*self.notes, *[unseen] * (not self.statement.observed), *self.posterior.notes)
        return Remarks(notes=notes)

    def in_notation(self, name: str | None) -> Self:
        if name is not None and name != self.notation:
            raise ValueError(
                "a stated model's notation says how to read it, so it goes with the model: in "
                "problem(), or in the problem file"
            )
        return self

    def ml(self) -> Array:
        return self.posterior.ml()

    def prior_marginal(self, name: str) -> Univariate | None:
        """For a parameter with no parents. Its prior is the posterior of its own line alone."""
        variable, others = self.statement[name], self.statement.variables
        if names_in(*variable.law.arguments.values()) & {
            v.symbol for v in others if v is not variable
        }:
            return None
        with suppress(ValueError):  # it is improper
            return solve_stated(Statement((variable,)), self.inputs).marginals()[0]
        return None

    def seen(self, future: "Future") -> Array:
        values = self.inputs.values[future.name]
        alike = not future.given and future.variable.indices and not future.labels(self.inputs)
        return (
            values.reshape(-1, *values.shape[len(future.variable.indices) :])
            if alike
            else np.empty(0)
        )

    def log_prior(self, *parameters: Array) -> Array:
        return self._log_terms(parameters, of_data=False)

    def log_likelihood(self, *parameters: Array) -> Array:
        return self._log_terms(parameters, of_data=True)

    def _log_terms(self, parameters: tuple[Array, ...], of_data: bool) -> Array:
        """At one value of each parameter, or at draws along a first axis."""
        point, first = (
            dict(zip(self.parameters, parameters, strict=True)),
            self.statement.parameters[0],
        )
        is_single = np.ndim(parameters[0]) == len(first.symbol.lengths)
        point = {k: np.array(v, dtype=float)[None if is_single else ...] for k, v in point.items()}
        observed = {variable.name for variable in self.statement.observed}
        logs = total((s for s in self._joint.summands if (s.source in observed) == of_data), point)
        return logs[0] if is_single else np.broadcast_to(logs, len(point[first.name]))

    @cached_property
    def _joint(self) -> Joint:
        return Joint(*self.read)

    def log_evidence(self) -> float:
        return float(self.posterior.log_evidence)

    def why_none(self, quantity: Literal["ml", "evidence"]) -> str:
        if quantity == "ml":
            return "it is not sought in a hierarchy, and other likelihoods may have no single peak"
        return next(iter(self.posterior.no_evidence), "")

    def future(self, future: Any = None) -> "Future":
        from bothways.comparisons.stated.future import Future

        return future if isinstance(future, Future) else Future.of(future, *self.read, self.data)

    @waiting("finding the predictive")
    def predictive(self, future: Any = None) -> Any:
        future = self.future(future)
        key = repr(future.to_dict())
        if key not in self._predictives:
            posterior = self.posterior
            try:
                self._predictives[key] = found = posterior.predictive(future.name, future.values)
                if isinstance(found, Univariate):
                    found.median()  # its own quadrature may fail, and is made only now
            except (NoExactAnswer, Unsettled) as reason:
                self._predictives.pop(key, None)
                raise NoPredictive(str(reason).rstrip(".")) from None
        return self._predictives[key]

    @cached_property
    def _predictives(self) -> dict[str, Any]:
        return {}

    def plug_in(self, estimate: PerParameter[Array], future: Any = None) -> Any:
        future, point = self.future(future), as_tuple(estimate)
        if any(np.isnan(value).any() for value in point):
            raise ValueError("there is no such estimate")
        named = dict(zip(self.parameters, point, strict=True))
        return self.posterior.plug_in(future.name, future.values, named)

    def outcomes(self, at: Any, future: "Future") -> Array:
        return future.outcomes(at, self.inputs)

    def outcome_labels(self, future: "Future", outcomes: Array) -> list[Any] | None:
        labels = future.labels(self.inputs)
        return [labels[int(outcome) - 1] for outcome in outcomes] if labels else None

    def outcome_name(self, future: "Future") -> str:
        return str(future)

    @waiting("building the PyMC model")
    def model(self) -> "pm.Model":
        if self.own_model is not None:
            return self.own_model
        with using_pymc():
            from bothways.models.stated.build import build

            return build(*self.read)

    def update(self, *args: Any, **keys: Any) -> Self:
        """The same problem with more rows, by name or as one table: `update(x=[3], t=[9.4])`."""
        from bothways.comparisons.stated.updating import with_more_rows

        more = type(self).from_dict(with_more_rows(self, *args, **keys))
        return replace(more, notes=self.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only what was given is stored. A PyMC model holds functions that pickle cannot take."""
        if self.own_model is None:
            return _restore, (self.to_dict(), {"source": self.source, "notes": self.notes})
        import cloudpickle

        return _restore_model, (cloudpickle.dumps(self.own_model),)

    def _repr_latex_(self) -> str:
        return aligned(model_rows(self.statement))

    def __repr__(self) -> str:
        return f"<{self.title}; parameters {', '.join(self.parameters)}>"


def model_text(model: Any) -> str:
    lines = model if isinstance(model, list) else [model]  # JSON has no strings of several lines
    if not all(isinstance(line, str) for line in lines):
        raise ValueError(f'model must be text, such as "theta ~ Beta(2, 2)", but is {model!r}')
    return "\n".join(lines)


_RESERVED = 'If that is a name in the model, give its value inside data, as in data={"sizes": …}'


def read_sizes(sizes: Any) -> dict[str, int]:
    if not isinstance(sizes, Mapping | None):
        raise ValueError(f'sizes must be like {{"k": 3}}, but is {sizes!r}. {_RESERVED}')
    named = {str(key): (f"sizes[{key!r}]", size) for key, size in (sizes or {}).items()}
    return {key: int(single(n, whole(n, size, minimum=1))) for key, (n, size) in named.items()}


def _require_parameter(statement: Statement) -> None:
    if not statement.parameters:
        names = ", ".join(variable.name for variable in statement.observed)
        raise ValueError(
            f"the data have a value for every random variable ({names}), so nothing is unknown"
        )


def _restore(file: Mapping[str, Any], extras: Mapping[str, Any]) -> StatedProblem:
    return replace(StatedProblem.from_dict(file), **extras)


def _restore_model(pickled: bytes) -> StatedProblem:
    import cloudpickle

    return StatedProblem.of_model(cloudpickle.loads(pickled))
