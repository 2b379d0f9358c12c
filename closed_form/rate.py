"""What all the families with a Gamma prior on a rate λ share.

Each has a likelihood proportional to λ^K e^(−λT), for some number of events K and total exposure T.
A prior λ^(shape − 1) e^(−rate·λ) has that form, so the posterior is Gamma(shape + K, rate + T).
A family has only to say what its K and T are, and how likely each observation is.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bothways.closed_form.distributions import Distribution, Gamma
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.family import (
    ClosedForm,
    Data,
    Remarks,
    count,
    fewest,
    log_uniform,
    too_little,
)
from bothways.closed_form.numerics.special import log_gamma_kernel, quiet
from bothways.closed_form.validate import Values, require

MAX_TOTAL = 1e200


@dataclass(frozen=True, eq=False)
class Events(Data):
    event: ClassVar[str] = "observation"
    """What adds to K."""
    exposed: ClassVar[str] = "at least 1 observation"
    """The least data that make T positive."""

    @property
    def per_event(self) -> float:
        """How much each adds to K."""
        return 1.0

    @abstractmethod
    def tally(self) -> tuple[Values, Values]:
        """K and T."""

    @abstractmethod
    def log_densities(self, rate: Values, /) -> Values:
        """Of each observation."""

    @cached_property
    def totals(self) -> tuple[Values, Values]:
        events, total = self.tally()
        in_range = (total == 0) | ((total >= 1 / MAX_TOTAL) & (total <= MAX_TOTAL))
        require("the data's total", total, in_range, "is out of range: use other units")
        return events, total

    @cached_property
    @quiet
    def pivot(self) -> tuple[Values, Values]:
        """A rate near the likelihood's peak, and the log likelihood there."""
        events, total = self.totals
        rate = np.where(total > 0, np.divide(np.where(events > 0, events, 1), total), 1.0)
        return rate, self.log_densities(rate[..., None]).sum(axis=-1)


def conform[D: Events](prior: Gamma, data: D) -> tuple[Gamma, D]:
    require_proper(prior, prior.shape, prior.rate, data)
    return prior, data


def require_proper(prior: Distribution, shape: Values, rate: Values, data: Events) -> None:
    """Both shape + K and rate + T must be positive."""
    events, total = data.totals
    if np.any(shape + events <= 0):
        have = round(np.min(events) / data.per_event)
        need = count(max(fewest(shape, data.per_event), have + 1), data.event)
        raise too_little(prior, f"at least {need}, and has {have:,}")
    if np.any(rate + total == 0):
        raise too_little(prior, data.exposed)


def update(prior: Gamma, data: Events) -> Gamma:
    events, total = data.totals
    return Gamma(prior.shape + events, prior.rate + total)


@quiet
def ml(data: Events) -> Values:
    events, total = data.totals
    return np.where(total > 0, np.divide(events, total), np.nan)[()]


@quiet
def log_likelihood(data: Events, rate: Values) -> Values:
    """Measured from near its peak: K log λ and λT may each be vast, while their change is not."""
    (events, total), (pivot, at_pivot) = data.totals, data.pivot
    rise = np.where(events > 0, events * log_ratio(rate, pivot), 0)
    return np.where(rate >= 0, at_pivot + (rise - total * (rate - pivot)), -np.inf)[()]


def log_evidence(prior: Gamma, data: Events) -> Values:
    """Likelihood × prior / posterior, which is the same at any λ, and mildest at the mean."""
    events, total = data.totals
    shape, rate = prior.shape + events, prior.rate + total
    mean = shape / rate
    ratio = log_gamma_kernel(prior.shape, prior.rate * mean) - log_gamma_kernel(shape, shape)
    return log_likelihood(data, mean) + ratio


def remarks(prior: Gamma, data: Events) -> Remarks:
    if ml(data) != 0:
        return Remarks()
    return Remarks(notes=("There were no events, so the ML estimate of 0 expects none, ever.",))


def random_prior(rng: np.random.Generator, typical: float, least_shape: float = 0.6) -> Gamma:
    """A prior for a rate of about this size."""
    shape, mean = log_uniform(rng, [least_shape, 0.3 * typical], [30, 3 * typical])
    return Gamma(shape, shape / mean)


def family(**own: Any) -> ClosedForm[Gamma, Any]:
    """A family with all of the above, and its `own` data, predictive and random problems."""
    shared: dict[str, Any] = {
        "parameters": ("lam",),
        "prior_type": Gamma,
        "default_prior": lambda data: Gamma.reference(),
        "default_name": "the reference prior 1/λ",
        "conform": conform,
        "update": update,
        "ml": ml,
        "log_likelihood": log_likelihood,
        "log_evidence": log_evidence,
        "remarks": remarks,
    }
    return ClosedForm(**shared | own)
