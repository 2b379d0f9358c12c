"""Angles about an unknown direction, of known concentration κ, with a von Mises prior.

Model: μ ~ VonMises(μ₀, κ₀); x ~ VonMises(μ, κ), in radians.

The log posterior is κ₀ cos(μ − μ₀) + κΣcos(x − μ), plus a constant. Each term is the part along μ
of a vector in the plane, so the vectors add: κₙ e^(iμₙ) = κ₀ e^(iμ₀) + κΣe^(ix), and the posterior
is VonMises(μₙ, κₙ).

ML is the direction of Σe^(ix), and MAP is μₙ. The next angle has density
I₀(|κ e^(ix) + κₙ e^(iμₙ)|) / (2π I₀(κ) I₀(κₙ)).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bothways.closed_form.columns import constant
from bothways.closed_form.distributions import VonMises, VonMisesSum
from bothways.closed_form.distributions.von_mises import log_peak, nearest, radians, versine
from bothways.closed_form.family import ClosedForm, Data, Remarks, log_uniform, real_outcomes
from bothways.closed_form.numerics.special import pair
from bothways.closed_form.validate import Values, observations


@dataclass(frozen=True, eq=False)
class Angles(Data):
    known = ("kappa",)
    x: Values
    kappa: float

    @cached_property
    def resultant(self) -> tuple[Values, Values]:
        """The direction and the length of Σe^(ix)."""
        return add_vectors(self.x, np.ones(self.x.shape))

    @cached_property
    def at_peak(self) -> Values:
        """The log likelihood in that direction."""
        misfit = versine(self.x - self.resultant[0][..., None]).sum(axis=-1)
        return self.x.shape[-1] * log_peak(self.kappa) - self.kappa * misfit


def observe(x: Any, *, kappa: Any) -> Angles:
    """Angles in radians about an unknown direction `mu`, and a VonMises prior.

    `kappa` is their known concentration: about 1/variance, when it is large.
    """
    return Angles(radians("x", observations("x", x)), constant("kappa", kappa))


def add_vectors(angles: Values, lengths: Values) -> tuple[Values, Values]:
    """The direction, in −π … π, and length of a sum. What is only rounding error has length 0."""
    direction = np.zeros(np.broadcast_shapes(angles.shape, lengths.shape)[:-1])
    for _ in range(2):  # the second pass, about the first's direction, gains the last digits
        offsets = angles - direction[..., None]
        along, across = np.vecdot(lengths, np.cos(offsets)), np.vecdot(lengths, np.sin(offsets))
        direction = np.clip(nearest(direction + np.arctan2(across, along)), -np.pi, np.pi)
    length = np.hypot(along, across)
    cancels = length <= 2e-15 * lengths.sum(axis=-1)
    return np.where(cancels, 0.0, direction), np.where(cancels, 0.0, length)


def update(prior: VonMises, data: Angles) -> VonMises:
    direction, length = data.resultant
    mu0, kappa0 = add_vectors(pair(prior.mu0, direction), pair(prior.kappa0, data.kappa * length))
    return VonMises(
        np.where(length > 0, mu0, prior.mu0), np.where(length > 0, kappa0, prior.kappa0)
    )


def ml(data: Angles) -> Values:
    direction, length = data.resultant
    return np.where(length > 0, direction, np.nan)[()]


def log_likelihood(data: Angles, mu: Values) -> Values:
    direction, length = data.resultant
    return data.at_peak - data.kappa * length * versine(mu - direction)


def log_evidence(prior: VonMises, data: Angles) -> Values:
    """Likelihood × prior / posterior, which is the same at any μ, and mildest at the peak."""
    posterior = update(prior, data)
    mu = posterior.mu0
    log_prior = log_peak(prior.kappa0) - prior.kappa0 * versine(mu - prior.mu0)
    return log_likelihood(data, mu) + (log_prior - log_peak(posterior.kappa0))


def remarks(prior: VonMises, data: Angles) -> Remarks:
    posterior = update(prior, data)
    notes = [
        "Angles are in radians, taken within π of the posterior's centre. The densities are in "
        "closed form; the sd, CDFs and intervals come from quadrature."
    ]
    if posterior.kappa0 == 0:
        notes.append("The posterior is uniform, so its centre, mean and median are arbitrary.")
    return Remarks(notes=tuple(notes))


def random_prior(rng: np.random.Generator, scale: float) -> VonMises:
    return VonMises(rng.uniform(-np.pi, np.pi), log_uniform(rng, 0.1, 50))


def simulate(rng: np.random.Generator, n: int, mu: float) -> dict[str, Any]:
    kappa = log_uniform(rng, 0.3, 100)
    return {"x": rng.vonmises(mu, kappa, n), "kappa": kappa}


FAMILY = ClosedForm(
    name="von-mises",
    summary="Angles about an unknown direction, of known concentration",
    parameters=("mu",),
    prior_type=VonMises,
    observe=observe,
    default_prior=lambda data: VonMises(0, 0),
    default_name="uniform on the circle",
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    outcomes=lambda at, data, future: radians("at", real_outcomes(at, data, future)),
    outcome_name=lambda future: "next angle",
    predictive=lambda belief, data, future: VonMisesSum(belief.mu0, belief.kappa0, data.kappa),
    plug_in=lambda data, future, mu: VonMises(mu, data.kappa),
    as_data=lambda data, future, x: observe([nearest(x)], kappa=data.kappa),
    remarks=remarks,
    random_prior=random_prior,
    simulate=simulate,
)
