"""What all the families with a Gamma prior on a rate λ share.

Each has a likelihood proportional to λ^K e^(−λT), for some number of events K and total exposure T.
A prior λ^(shape − 1) e^(−rate·λ) has that form, so the posterior is Gamma(shape + K, rate + T).
The evidence is the likelihood's constant factor times
Γ(shape + K)/Γ(shape) · rate^shape/(rate + T)^(shape + K).

A family has only to say what its K and T are, and how likely each observation is.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bothways.closed_form.distributions import Gamma
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, log_uniform
from bothways.closed_form.numerics.special import log_gamma_kernel, quiet
from bothways.closed_form.numerics.stable import ratio
from bothways.closed_form.priors.improper import fewest, too_little
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import require

MAX_TOTAL = 1e200

K, T = property(lambda data: data.totals[0]), property(lambda data: data.totals[1])
"""With these, a subclass of `Events` gives K and T the names that its own formulas use."""


@dataclass(frozen=True, eq=False)
class Events(Data):
    """Data that amount to K events in a total exposure T."""

    event: ClassVar[str] = "observation"
    """What messages call one of the things that add to K."""
    exposed: ClassVar[str] = "at least 1 observation"
    """What messages call the least data that make T positive."""

    @property
    def per_event(self) -> float:
        """How much each of those things adds to K."""
        return 1.0

    @abstractmethod
    def tally(self) -> tuple[Real, Real]:
        """K and T."""

    @abstractmethod
    def log_densities(self, rate: Array, /) -> Array:
        """The log density of each observation, at this rate."""

    @cached_property
    def totals(self) -> tuple[Real, Real]:
        events, total = self.tally()
        require_in_range(total)
        return events, total

    @cached_property
    @quiet
    def pivot(self) -> tuple[Real, Real]:
        """A rate near the likelihood's peak, and the log likelihood there."""
        events, total = self.totals
        rate = np.where(total > 0, np.divide(np.where(events > 0, events, 1), total), 1.0)
        return rate, self.log_densities(rate[..., None]).sum(axis=-1)


def require_in_range(total: Real) -> None:
    in_range = (total == 0) | ((total >= 1 / MAX_TOTAL) & (total <= MAX_TOTAL))
    require("the data's total", total, in_range, "is out of range: use other units")


def conform[D: Events](prior: Gamma, data: D) -> tuple[Gamma, D]:
    """Both shape + K and rate + T must be positive."""
    events, total = data.totals
    if np.any(prior.shape + events <= 0):
        have = round(np.min(events) / data.per_event)
        need = count(max(fewest(prior.shape, data.per_event), have + 1), data.event)
        raise too_little(prior, f"at least {need}, and has {have:,}")
    if np.any(prior.rate + total == 0):
        raise too_little(prior, data.exposed)
    return prior, data


def update(prior: Gamma, data: Events) -> Gamma:
    events, total = data.totals
    return Gamma(prior.shape + events, prior.rate + total)


def ml(data: Events) -> Real:
    return ratio(*data.totals)


@quiet
def log_likelihood(data: Events, rate: Real) -> Real:
    """K log λ − λT, measured from near its peak, as each term may be far larger than its change."""
    (events, total), (pivot, at_pivot) = data.totals, data.pivot
    rise = np.where(events > 0, events * log_ratio(rate, pivot), 0)
    return np.where(rate >= 0, at_pivot + (rise - total * (rate - pivot)), -np.inf)[()]


def log_evidence(prior: Gamma, data: Events) -> Real:
    """Likelihood × prior / posterior is the same at any λ, and loses fewest digits at the mean."""
    events, total = data.totals
    shape, rate = prior.shape + events, prior.rate + total
    mean = shape / rate
    kernels = log_gamma_kernel(prior.shape, prior.rate * mean) - log_gamma_kernel(shape, shape)
    return log_likelihood(data, mean) + kernels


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
        "random_prior": lambda rng, scale: random_prior(rng, 1 / scale),
    }
    return ClosedForm(**shared | own)
