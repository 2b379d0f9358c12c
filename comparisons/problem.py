"""What every problem offers, whether it comes from the catalog or was stated by its user."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import PerParameter
from bothways.closed_form.family import Data, Remarks
from bothways.closed_form.types import Array, Real
from bothways.comparisons.catalog import Family
from bothways.comparisons.plain import plain
from bothways.comparisons.source import ColumnRead
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm

    from bothways.comparisons.catalog_problem import CatalogProblem
    from bothways.notation.statement import Inputs, Statement

type Prior = Distribution | Mapping[str, Any] | None

type Labels = tuple[str, ...] | tuple[tuple[str, ...], ...] | None
"""Names for a variable's entries: one list for all its axes, or else a list for each axis."""


class NoPredictive(ValueError):
    """Too little is known of the next observation to predict it."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Problem(ABC):
    """Made by `bothways.problem`, by a function such as `bothways.coin`, or by `from_dict`."""

    notation: str | None = None
    """The book whose symbols or conventions the problem follows."""
    source: tuple[ColumnRead, ...] = ()
    """The columns that the data came from, if they were read from a table in a file."""
    notes: tuple[str, ...] = ()
    """What a reader should know about how the problem was read."""

    @property
    def has_quantities(self) -> bool:
        """Whether the statement has quantities of the user's own, which every result shows."""
        return False

    @property
    def explains_moments(self) -> bool:
        """Whether its remarks say why a mean or an sd is missing."""
        return False

    @property
    def default_prior_note(self) -> str | None:
        """Which prior was used, if its user gave none."""
        return None

    @staticmethod
    def of(family: Family, data: Data, prior: Prior = None) -> "CatalogProblem":
        from bothways.comparisons.catalog_problem import CatalogProblem

        return CatalogProblem.of(family, data, prior)

    @staticmethod
    def from_dict(problem: Mapping[str, Any]) -> "Problem":
        """From the contents of a problem file: `data`, and `model` or else `family` and `prior`."""
        if not isinstance(problem, Mapping):
            raise ValueError(
                "a problem must be a table with the keys family, prior and data, or model and data"
            )
        problem = {k: v for k, v in problem.items() if k != "ask"}  # only `bothways check` reads it
        if "model" in problem:
            with waiting("loading SymPy"):
                from bothways.comparisons.stated.problem import StatedProblem

            return StatedProblem.from_dict(problem)
        from bothways.comparisons.catalog_problem import CatalogProblem

        return CatalogProblem.from_dict(problem)

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The problem file."""

    @property
    @abstractmethod
    def title(self) -> str:
        """A few words for a heading, such as "coin: 6 heads, 2 tails"."""

    @property
    @abstractmethod
    def statement(self) -> "Statement":
        """The model as it was read."""

    @property
    @abstractmethod
    def inputs(self) -> "Inputs":
        """The numbers that go with the statement."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[str, ...]: ...

    if TYPE_CHECKING:  # one kind of problem has it as a field, which a property would hide

        @property
        def posterior(self) -> Any:
            """The exact distribution of the parameters."""

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """What every result's JSON says of the problem."""

    @abstractmethod
    def how_solved(self) -> dict[str, Any]:
        """What the JSON of a solution adds: its `method`, its `error` in sds, and the like."""

    @abstractmethod
    def labels(self, name: str) -> Labels: ...

    @abstractmethod
    def remarks(self) -> Remarks:
        """What a reader should know about the problem, whichever way it is solved."""

    @abstractmethod
    def update(self, *args: Any, **keys: Any) -> Self:
        """The same problem with more data."""

    @abstractmethod
    def in_notation(self, name: str | None) -> Self: ...

    @abstractmethod
    def model(self) -> "pm.Model":
        """The PyMC model, ready for `pm.sample`."""

    @abstractmethod
    def ml(self) -> Array:
        """The maximum-likelihood estimate; a tuple if there are several parameters."""

    def map(self) -> Array:
        """The joint mode of the posterior."""
        return self.posterior.mode()

    @abstractmethod
    def prior_marginal(self, name: str) -> Univariate | None:
        """One parameter's own prior, if that is proper and has a formula."""

    @abstractmethod
    def seen(self, future: Any) -> Array:
        """The observations, along the first axis, where they are of the same kind as the next."""

    @abstractmethod
    def log_prior(self, *parameters: Array) -> Array: ...

    @abstractmethod
    def log_likelihood(self, *parameters: Array) -> Array: ...

    @abstractmethod
    def log_evidence(self) -> Real:
        """The log probability of the data as given; `nan` under an improper prior."""

    @abstractmethod
    def why_none(self, quantity: Literal["ml", "evidence"]) -> str:
        """The reason, if the ML estimate or the evidence turns out to be `nan`."""

    @abstractmethod
    def future(self, future: Any = None) -> Any:
        """What is known of the next observation, with the defaults filled in."""

    @abstractmethod
    def predictive(self, future: Any = None) -> Any:
        """The distribution of new data, averaged over the posterior."""

    @abstractmethod
    def plug_in(self, estimate: PerParameter[Array], future: Any = None) -> Any:
        """The distribution of new data if the parameters were `estimate`, such as `self.ml()`."""

    @abstractmethod
    def outcomes(self, at: Any, future: Any) -> Array:
        """A user's outcomes of the next observation, validated, along the first axis."""

    @abstractmethod
    def outcome_labels(self, future: Any, outcomes: Array) -> list[Any] | None:
        """The user's own names for the outcomes, if they have any."""

    @abstractmethod
    def outcome_name(self, future: Any) -> str:
        """What the predictive is of."""

    def require_single(self, purpose: str) -> None:  # noqa: B027  (most problems are single)
        """Closed forms broadcast over many problems; tables and samplers take one."""

    @waiting("replicating the data")
    def replicate(self, size: int, seed: Any = None, *, prior: bool = False) -> Any:
        """Whole data sets, each from one draw of the posterior, or else of the prior.

        They are shaped (size, *the data's shape), in a dict if several variables are observed.
        """
        from bothways.comparisons.methods.replicates import replicate

        return replicate(self, size, seed, prior)

    def as_read(self) -> dict[str, Any]:
        """What a result's JSON says about the file; nothing if there was none."""
        return {"read": plain(self.source)} if self.source else {}


def axis_labels(labels: Labels, axis: int) -> tuple[str, ...]:
    each: Any = labels or ()
    return tuple(each if not each or isinstance(each[0], str) else each[axis])
