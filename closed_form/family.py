"""The shape that every closed-form family has. Each family's file ends by filling one in."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from bothways.closed_form.data.value_counts import refuse_tally
from bothways.closed_form.distributions import Distribution
from bothways.closed_form.validate import Values, real, whole


@dataclass(frozen=True, eq=False)
class Data:
    """Validated data. A family's subclass has one field for each key of its problem file."""

    known: ClassVar[tuple[str, ...]] = ()
    """The fields that are settings, not observations: further data inherit them."""

    companions: ClassVar[Mapping[str, Any]] = {}
    """The optional fields that have an entry for each observation, with their defaults."""

    def require_companions(self, keys: Collection[str]) -> None:
        """Once the data have departed from a default, it is no safe guess for further data."""
        for name, default in self.companions.items():
            if name not in keys and np.any(getattr(self, name) != default):
                raise ValueError(
                    f"the earlier data came with {name}, so the new data need {name}= too. "
                    f"Without it, each new observation would have {name} = {default}"
                )

    def as_given(self) -> dict[str, Any]:
        """The `data` of a problem file. This, and nothing derived from it, goes to PyMC."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def followed_by(self, more: Self) -> Self:
        """Both lots of observations together."""
        joined = {
            name: join(value, getattr(more, name))
            for name, value in self.as_given().items()
            if name not in self.known
        }
        return replace(self, **joined)

    def describe(self) -> str:
        """A few words for a heading."""
        return count(np.shape(next(iter(self.as_given().values())))[-1], "observation")

    def labels(self, parameter: str) -> tuple[str, ...] | None:
        """Names for the entries of a vector parameter, if the data have any."""
        return None


@dataclass(frozen=True)
class Remarks:
    """What a family adds to a solution: further estimates, by parameter and name, and notes."""

    estimates: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def join(first: Values, second: Values) -> Values:
    """End to end along the last axis. One lot of observations may follow many problems."""
    problems = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
    lots = [np.broadcast_to(lot, (*problems, lot.shape[-1])) for lot in (first, second)]
    return np.concatenate(lots, axis=-1)


def free_entries(parameter: Values) -> Values:
    """True at each entry, except below the diagonal of a matrix: a covariance repeats itself."""
    entries = np.ones(np.shape(parameter), dtype=bool)
    return np.triu(entries) if entries.ndim == 2 else entries


def count(n: Values, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def too_little(prior: Distribution, needs: str) -> ValueError:
    """The error for an improper prior whose posterior is improper too."""
    return ValueError(
        f"the prior {prior} is improper, and so is the posterior: it needs {needs}. "
        f"Give more data, or a proper prior ({', '.join(prior.to_dict())})"
    )


def fewest(shape: Values, each: float = 1.0) -> int:
    """How many observations lift a shape above 0, if each adds this much to it."""
    return max(int(np.floor(-np.min(shape) / each)) + 1, 0)


def require_enough(prior: Distribution, have: Values, need: int, noun: str) -> None:
    if np.any(have < need):
        raise too_little(prior, f"at least {count(need, noun)}, and has {np.min(have):,}")


def only_the_next(future: Any, data: Data) -> int:
    if future is not None and not np.array_equal(future, 1):
        raise ValueError(f"future = {future}, but this family predicts one observation at a time")
    return 1


def real_outcomes(at: object, data: Data, future: Values) -> Values:
    points = np.atleast_1d(real("at", at))
    if points.ndim > 1:
        raise ValueError(f"at must be a list of numbers, but has shape {points.shape}")
    return points


def whole_outcomes(at: object, data: Data, future: Values) -> Values:
    return whole("at", real_outcomes(at, data, future))


def log_uniform(rng: np.random.Generator, low: Values, high: Values, size: Any = None) -> Values:
    """Spread evenly over the magnitudes: the usual choice for a random hyperparameter."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


@dataclass(frozen=True, kw_only=True)
class ClosedForm[P: Distribution, D: Data]:
    """A conjugate family, with prior type P and data type D.

    Parameters are passed in the order of `parameters`, and may be arrays of draws.
    """

    name: str
    summary: str
    parameters: tuple[str, ...]
    prior_type: type[P]

    observe: Callable[..., D]
    """The user's keyword arguments → validated data. Its docstring is the family function's."""
    table: Literal["column", "matrix", "design"] = "column"
    """A table of data holds one column, a vector in each row, or predictors and a response."""
    labels_ok: bool = False
    """Whether observations may be words."""
    default_prior: Callable[[D], P]
    default_name: str
    """What the output calls the default prior."""
    conform: Callable[[P, D], tuple[P, D]] = lambda prior, data: (prior, data)
    """Size the prior and the data to each other, or raise if they cannot belong together."""

    update: Callable[[P, D], P]
    ml: Callable[[D], Values]
    """`nan` where the likelihood has no single maximum."""
    log_likelihood: Callable[..., Values]
    """(data, *parameters)"""
    log_evidence: Callable[[P, D], Values]
    """Only called with a proper prior."""

    future: Callable[[Any, D], Values] = only_the_next
    """Validate what is known of the next observation: its trials, exposure or predictors."""
    outcomes: Callable[[Any, D, Values], Values] = real_outcomes
    """(at, data, future) → validated outcomes, along the first axis."""
    outcome_name: Callable[[Values], str] = lambda future: "next observation"
    """(future) → what the predictive is of."""
    outcome_labels: Callable[[D, Values, Values], list[Any] | None] = lambda data, future, at: None
    """(data, future, outcomes) → the user's own names for the outcomes, if they have any."""
    predictive: Callable[[P, D, Values], Distribution]
    """(belief, data, future), where the belief is the prior or the posterior."""
    plug_in: Callable[..., Distribution]
    """(data, future, *parameters): the next observation, if the parameters were known."""
    as_data: Callable[[D, Values, Values], D]
    """(data, future, outcome) → the data that would record this one further outcome."""

    remarks: Callable[[P, D], Remarks] = lambda prior, data: Remarks()

    random_prior: Callable[[np.random.Generator, float], P]
    """(rng, scale) → a proper prior, for observations of about that size where they have one."""
    simulate: Callable[..., dict[str, Any]]
    """(rng, n, *parameters) → keyword arguments for `observe`, with n observations."""

    def refuse_tallies(self, keys: Collection[str], given: Mapping[str, Any]) -> None:
        """The observations, which are the first of the data keys, must not be their frequencies."""
        name = "y" if self.table == "design" else next(iter(keys))
        instead = "that as counts=" if name == "rolls" else None
        refuse_tally(name, given.get(name), labels_ok=self.labels_ok, instead=instead)
