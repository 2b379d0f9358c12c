"""A problem from the catalog: a family, a prior and data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from bothways.closed_form.data.alignment import same_rows
from bothways.closed_form.distributions import Dirichlet, Distribution, Univariate
from bothways.closed_form.distributions.base import PerParameter, as_tuple, show
from bothways.closed_form.family import ClosedForm, Data, Remarks
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import Ambiguous, unknown
from bothways.comparisons.catalog import Family, find_family
from bothways.comparisons.conflict import in_conflict
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Labels, Prior, Problem
from bothways.comparisons.source import ColumnRead
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm

    from bothways.notation.statement import Inputs, Statement


@dataclass(frozen=True, eq=False, repr=False)
class CatalogProblem(Problem):
    """Made by a family's function, such as `bothways.coin`, or by `from_dict`."""

    family: Family
    prior: Any
    data: Data
    posterior: Any
    given_prior: Distribution | None
    """The prior before it was sized to the data; None if it is the family's default."""

    @classmethod
    def of(cls, family: Family, data: Data, prior: Prior = None) -> Self:
        family, given, notation = read_prior_of(family, prior)
        form = family.closed_form
        try:
            sized, data = form.conform(form.default_prior(data) if given is None else given, data)
            return cls(family, sized, data, form.update(sized, data), given, notation=notation)
        except ValueError:
            if given is not None and form.table == "column":
                _require_matching(
                    "the prior and the data", *_batch_shapes(given), data.batch_shape()
                )
            raise

    @classmethod
    def from_dict(cls, problem: Mapping[str, Any]) -> Self:
        """From the contents of a problem file: `family`, `data` and, optionally, `prior`."""
        for key in problem:
            if key not in ("family", "prior", "data"):
                raise unknown("problem key", key, ("family", "prior", "data", "model"))
        if "family" not in problem:
            raise ValueError("the problem does not name its family, and states no model")
        family, data = find_family(problem["family"]), problem.get("data")
        if not isinstance(data, Mapping):
            raise ValueError(
                f"the problem's data must be a table of: {', '.join(family.data_keys)}"
            )
        keys = {str(key): value for key, value in data.items()}
        try:
            return cls.of(family, read_data(family, **keys), problem.get("prior"))
        except Ambiguous as doubt:  # a stored file keeps the meaning that it had
            opened = cls.from_dict({**problem, "data": keys | doubt.version_1})
            reading = ", ".join(f"{key} = {show(value)}" for key, value in doubt.version_1.items())
            note = f"The problem file can be read in two ways, and was read as {reading}."
            return replace(opened, notes=(note,))

    def to_dict(self) -> dict[str, Any]:
        prior = {} if self.given_prior is None else {"prior": plain(self.given_prior)}
        return {"family": self.family.name, **prior, "data": plain(self.data.as_given())}

    def update(self, *args: Any, **keys: Any) -> Self:
        """The same problem with more data, given as to the family's function."""
        self.data.require_companions(keys)
        given = self.data.as_given()
        known = {key: given[key] for key in self.data.known if key in given}
        more = read_data(self.family, *args, **{**known, **keys})
        for key, value in known.items():
            if not np.array_equal(getattr(more, key), value):
                raise ValueError(f"{key} is {value} for the earlier data, and cannot change")
        try:
            data = self.data.followed_by(more)
        except ValueError:
            if self.closed_form.table == "column":
                shapes = self.data.batch_shape(), more.batch_shape()
                _require_matching("the earlier data and the new", *shapes)
            raise
        return replace(self.of(self.family, data, self.given_prior), notation=self.notation)

    def with_prior(self, prior: Prior) -> Self:
        return replace(self.of(self.family, self.data, prior), source=self.source)

    def in_notation(self, name: str | None) -> Self:
        """The same problem, shown also in a book's symbols, such as "gelman" or "bishop"."""
        if name is None:
            return self
        from bothways.closed_form.priors.notation import named

        kind = getattr(self.family, "base", self.family).closed_form.prior_type
        return replace(self, notation=named(kind, name)[0].names[0])

    def as_written(self) -> dict[str, Any]:
        """The prior and the posterior in the problem's notation; nothing if it has none."""
        if self.notation is None:
            return {}
        from bothways.closed_form.priors.notation import written

        beliefs = {"prior": self.prior, "posterior": self.posterior}
        return {"name": self.notation} | {k: written(b, self.notation) for k, b in beliefs.items()}

    @property
    def title(self) -> str:
        return f"{self.family.name}: {self.data.describe()}"

    @cached_property
    def _stated(self) -> "tuple[Statement, Inputs]":
        from bothways.closed_form.statements import statement_of

        self.require_single("a statement")
        return statement_of(self.family.name, self.prior, self.data)

    @property
    def statement(self) -> "Statement":
        return self._stated[0]

    @property
    def inputs(self) -> "Inputs":
        return self._stated[1]

    @property
    def closed_form(self) -> ClosedForm[Any, Any]:
        return self.family.closed_form

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.closed_form.parameters

    def described(self) -> dict[str, Any]:
        return {"family": self.family.name, **self.as_read()}

    def how_solved(self) -> dict[str, Any]:
        beliefs = {"prior": self.prior, "posterior": self.posterior}
        written = {"notation": self.as_written()} if self.notation else {}
        return beliefs | written | {"method": "closed form", "error": 0.0}

    def labels(self, name: str) -> Labels:
        return self.data.labels(name)

    @property
    def default_prior_note(self) -> str | None:
        if self.given_prior is not None:
            return None
        return f"No prior was given, so the default is used: {self.closed_form.default_name}."

    def remarks(self) -> Remarks:
        own, notes = self.closed_form.remarks(self.prior, self.data), list(self.notes)
        if self.default_prior_note:
            notes.append(self.default_prior_note)
        notes += own.notes
        if self.given_prior is not None and self.prior.proper and in_conflict(self):
            notes.append(
                "The prior is in strong conflict with the data. The answer is right for this "
                "prior, but check the prior's units and scale."
            )
        return replace(own, notes=tuple(notes))

    def why_none(self, quantity: Literal["ml", "evidence"]) -> str:
        if quantity == "ml":
            return "the likelihood has no single peak"
        return (
            ""
            if self.prior.proper
            else "the prior is improper, so the data have no probability under it"
        )

    def outcomes(self, at: Any, future: Any) -> Array:
        return self.closed_form.outcomes(at, self.data, future)

    def outcome_labels(self, future: Any, outcomes: Array) -> list[Any] | None:
        return self.closed_form.outcome_labels(self.data, future, outcomes)

    def outcome_name(self, future: Any) -> str:
        return self.closed_form.outcome_name(future)

    def prior_marginal(self, name: str) -> Univariate | None:
        with suppress(ValueError):  # one prior for every entry has no marginals until it meets data
            if self.prior.proper:
                marginal: Univariate = self.prior.marginals()[self.parameters.index(name)]
                return marginal
        return None

    def seen(self, future: Any) -> Array:
        given = self.data.as_given()
        return np.asarray(given.get("x", given.get("serials", np.empty(0))))

    def log_prior(self, *parameters: Array) -> Array:
        return self.prior.logpdf(*parameters)

    def ml(self) -> Array:
        return self.closed_form.ml(self.data)

    def log_likelihood(self, *parameters: Array) -> Array:
        return self.closed_form.log_likelihood(self.data, *map(np.asarray, parameters))

    def log_evidence(self) -> Real:
        return self.closed_form.log_evidence(self.prior, self.data) if self.prior.proper else np.nan

    def predictive(self, future: Any = None) -> Any:
        return self.closed_form.predictive(self.posterior, self.data, self.future(future))

    def prior_predictive(self, future: Any = None) -> Any:
        """The distribution of new data, averaged over the prior."""
        if not self.prior.proper:
            raise ValueError("an improper prior has no predictive distribution")
        return self.closed_form.predictive(self.prior, self.data, self.future(future))

    def plug_in(self, estimate: PerParameter[Array], future: Any = None) -> Any:
        return self.closed_form.plug_in(self.data, self.future(future), *as_tuple(estimate))

    def future(self, future: Any = None) -> Array:
        return self.closed_form.future(future, self.data)

    @waiting("building the PyMC model")
    def model(self) -> "pm.Model":
        self.require_single("a PyMC model")
        return self.family.recipe.build(self.prior.to_dict(), self.data.as_given())

    def model_arguments(self) -> dict[str, Any]:
        """The prior and the data, as the family's model takes them."""
        return self.family.recipe.arguments(self.prior.to_dict(), self.data.as_given())

    def require_single(self, purpose: str) -> None:
        marginals = self.posterior.marginals()
        if marginals[0] is self.posterior:
            shape = np.shape(self.posterior.mean())
        else:
            shape = np.shape(self.posterior.logpdf(*(m.median() for m in marginals)))
        if shape:
            raise ValueError(
                f"{purpose} takes one problem, but these arrays make {np.prod(shape):,} of them. "
                "Use posterior, ml(), map() or log_evidence(), which broadcast"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """A family holds lambdas, which cannot be pickled, so only its name is stored."""
        return _restore, (self.family.name, self.data, self.given_prior, self.notation, self.source)

    def _repr_latex_(self) -> str | None:
        from bothways.closed_form.distributions import writing

        prior, posterior = map(writing.in_latex, (self.prior, self.posterior))
        try:
            self.require_single("a description")
        except ValueError:
            return None
        if prior is None or posterior is None:
            return None
        unknowns = writing.parameter_letters(self.parameters)
        label = "Default prior" if self.given_prior is None else "Prior"
        return writing.aligned(
            [
                rf"&\text{{Data}} & &\text{{{self.title}}}",
                rf"&\text{{{label}}} & &{unknowns} \sim {prior}",
                rf"&\text{{Posterior}} & &{unknowns} \mid \text{{data}} \sim {posterior}",
            ]
        )

    def __repr__(self) -> str:
        try:
            self.require_single("a description")
        except ValueError:
            return f"<many {self.family.name} problems; posterior {self.posterior}>"
        return f"<{self.title}; prior {self.prior}; posterior {self.posterior}>"


def read_data(family: Family, /, *args: Any, **keys: Any) -> Data:
    """The family's data from a user's arguments."""
    by_position = [name for name, key in family.data_keys.items() if key.kind != key.KEYWORD_ONLY]
    if len(args) > len(by_position):
        by_name = [name for name in family.data_keys if name not in by_position]
        raise ValueError(
            f"{family.name} takes only {' and '.join(by_position)} by position, but got "
            f"{len(args)} arguments. Put the observations in one list, and name the rest: "
            f"{', '.join(f'{name}=' for name in (*by_name, 'prior'))}"
        )
    for key in keys:
        if is_prior_key(family, key):
            raise ValueError(
                f"{key} is a key of the prior, so it belongs in prior. "
                f"The data keys are: {', '.join(family.data_keys)}"
            )
    given = dict(zip(by_position, args, strict=False)) | keys
    family.closed_form.refuse_tallies(family.data_keys, given)
    same_rows(given)
    return family.observe(*args, **keys)


def is_prior_key(family: Family, key: str) -> bool:
    """Whether the key is the prior's alone."""
    if key in family.data_keys:
        return False
    return any(key == field.name for field in fields(family.closed_form.prior_type))


def _restore(
    name: str, data: Data, prior: Prior, notation: str | None, source: tuple[ColumnRead, ...] = ()
) -> Problem:
    return replace(
        CatalogProblem.of(find_family(name), data, prior).in_notation(notation), source=source
    )


def read_prior_of(family: Family, prior: Prior) -> tuple[Family, Distribution | None, str | None]:
    """The family that this prior calls for, the prior, and the notation that it came in."""
    family = getattr(family, "base", family)
    kind = family.closed_form.prior_type
    if prior is None or isinstance(prior, kind):
        return family, prior, None
    if isinstance(prior, Mapping) and not prior:
        return family, None, None
    # Imported here, as most problems need neither mixtures nor notations.
    from bothways.closed_form.priors.reading import read_prior
    from bothways.comparisons.mixture import mixture_family

    given, notation = read_prior(kind, prior)
    return family if isinstance(given, kind) else mixture_family(family), given, notation


def _batch_shapes(prior: Distribution) -> list[tuple[int, ...]]:
    """For each hyperparameter, the shape of the array of problems that it is given for."""
    return [
        np.shape(value)[:-1] if isinstance(part, Dirichlet) else np.shape(value)
        for part in getattr(prior, "components", [prior])
        for value in part.to_dict().values()
    ]


def _require_matching(things: str, *shapes: tuple[int, ...]) -> None:
    """Arrays of problems can be combined only if their shapes broadcast."""
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, dict.fromkeys(filter(None, shapes))))
        raise ValueError(f"{things} are arrays whose shapes do not match: {listed}") from None
