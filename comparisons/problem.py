"""A problem: a family, a prior and data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bothways.closed_form.distributions import Distribution
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.family import ClosedForm, Data
from bothways.closed_form.validate import Values, unknown
from bothways.comparisons.catalog import Family, find_family
from bothways.comparisons.plain import plain

if TYPE_CHECKING:
    import pymc as pm

type Prior = Distribution | Mapping[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Made by a family's function, such as `bothways.coin`, or by `from_dict`."""

    family: Family
    prior: Any
    data: Data
    posterior: Any
    given_prior: Distribution | None
    """The prior before it was sized to the data; None if it is the family's default."""

    @classmethod
    def of(cls, family: Family, data: Data, prior: Prior = None) -> Self:
        form = family.closed_form
        given = _read_prior(form, prior)
        sized, data = form.conform(form.default_prior(data) if given is None else given, data)
        return cls(family, sized, data, form.update(sized, data), given)

    @classmethod
    def from_dict(cls, problem: Mapping[str, Any]) -> Self:
        """From the contents of a problem file: `family`, `data` and, optionally, `prior`."""
        if not isinstance(problem, Mapping):
            raise ValueError("a problem must be a table with the keys family, prior and data")
        for key in problem:
            if key not in ("family", "prior", "data"):
                raise unknown("problem key", key, ("family", "prior", "data"))
        if "family" not in problem:
            raise ValueError("the problem does not name its family")
        family, data = find_family(problem["family"]), problem.get("data")
        if not isinstance(data, Mapping):
            raise ValueError(
                f"the problem's data must be a table of: {', '.join(family.data_keys)}"
            )
        return cls.of(family, family.observe(**data), problem.get("prior"))

    def to_dict(self) -> dict[str, Any]:
        """The problem file."""
        prior = {} if self.given_prior is None else {"prior": plain(self.given_prior)}
        return {"family": self.family.name, **prior, "data": plain(self.data.as_given())}

    def update(self, *args: Any, **keys: Any) -> Self:
        """The same problem with more data, given as to the family's function."""
        given = self.data.as_given()
        known = {key: given[key] for key in self.data.known if key in given}
        more = self.family.observe(*args, **{**known, **keys})
        for key, value in known.items():
            if not np.array_equal(getattr(more, key), value):
                raise ValueError(f"{key} is {value} for the earlier data, and cannot change")
        return self.of(self.family, self.data.followed_by(more), self.given_prior)

    def with_prior(self, prior: Prior) -> Self:
        return self.of(self.family, self.data, prior)

    @property
    def closed_form(self) -> ClosedForm[Any, Any]:
        return self.family.closed_form

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.closed_form.parameters

    def ml(self) -> Values:
        """The maximum-likelihood estimate; a tuple if there are several parameters."""
        return self.closed_form.ml(self.data)

    def map(self) -> Values:
        """The joint mode of the posterior."""
        return self.posterior.mode()

    def log_likelihood(self, *parameters: Values) -> Values:
        return self.closed_form.log_likelihood(self.data, *map(np.asarray, parameters))

    def log_evidence(self) -> Values:
        """The log probability of the data as given; `nan` under an improper prior."""
        return self.closed_form.log_evidence(self.prior, self.data) if self.prior.proper else np.nan

    def predictive(self, future: Any = None) -> Any:
        """The distribution of new data, averaged over the posterior."""
        return self.closed_form.predictive(self.posterior, self.data, self.future(future))

    def prior_predictive(self, future: Any = None) -> Any:
        """The distribution of new data, averaged over the prior."""
        if not self.prior.proper:
            raise ValueError("an improper prior has no predictive distribution")
        return self.closed_form.predictive(self.prior, self.data, self.future(future))

    def plug_in(self, estimate: Values, future: Any = None) -> Any:
        """The distribution of new data if the parameters were `estimate`, such as `self.ml()`."""
        return self.closed_form.plug_in(self.data, self.future(future), *as_tuple(estimate))

    def future(self, future: Any = None) -> Values:
        """`future` as this family understands it, with its default filled in."""
        return self.closed_form.future(future, self.data)

    def model(self) -> "pm.Model":
        """The PyMC model, ready for `pm.sample`."""
        self.require_single("a PyMC model")
        return self.family.recipe.build(self.prior.to_dict(), self.data.as_given())

    def require_single(self, purpose: str) -> None:
        """Closed forms broadcast over many problems; tables and samplers take one."""
        point = (marginal.median() for marginal in self.posterior.marginals())
        if shape := np.shape(self.posterior.logpdf(*point)):
            raise ValueError(
                f"{purpose} takes one problem, but these arrays make {np.prod(shape):,} of them. "
                "Use posterior, ml(), map() or log_evidence(), which broadcast"
            )

    def __repr__(self) -> str:
        try:
            self.require_single("a description")
        except ValueError:
            return f"<many {self.family.name} problems; posterior {self.posterior}>"
        return (
            f"<{self.family.name}: {self.data.describe()}; "
            f"prior {self.prior}; posterior {self.posterior}>"
        )


def _read_prior(form: ClosedForm[Any, Any], prior: Prior) -> Distribution | None:
    if prior is None or isinstance(prior, form.prior_type):
        return prior
    if isinstance(prior, Mapping):
        return form.prior_type.from_dict(prior) if prior else None
    expected = form.prior_type.__name__
    raise ValueError(f"the prior for {form.name} must be a {expected} or a dict, not {prior!r}")
