"""A model's functions, each compiled when first needed and then reused for any data and prior."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

import pytensor.tensor as pt
from pytensor.graph import vectorize_graph
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import random_generator_type

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.coordinates import Coordinates
from bothways.comparisons.engine.flat import Batched, Flat
from bothways.comparisons.engine.functions import (
    Function,
    batches_of,
    compile_function,
)
from bothways.comparisons.engine.symbolic import NO_GRADIENT, Symbolic, magnitude
from bothways.comparisons.engine.tensors import Tensor, substitute

GOAL = pt.dscalar("goal")
"""The input that holds a `Goal`'s value."""


class Goal(Enum):
    """What a log density is wanted for."""

    SAMPLE = 0
    """The density of the unconstrained vector u, so with the Jacobian."""
    MAP = 1
    """The density of the parameters, with no Jacobian."""
    ML = 2
    """The likelihood alone."""


@dataclass(frozen=True, eq=False)
class Compiled:
    symbolic: Symbolic
    scaled_by: Mapping[str, str]
    layout: type[Coordinates] = Coordinates
    samplers: dict[Any, Any] = field(default_factory=dict)
    """What samplers have compiled for themselves."""

    @cached_property
    def coordinates(self) -> Coordinates:
        return self.layout.of(self.symbolic, self.scaled_by)

    @cached_property
    def log_jacobian_of_parameters(self) -> Tensor | None:
        return self.symbolic.log_jacobian_of_parameters()

    @cached_property
    def gradient(self) -> Flat:
        """u → a log density and, if PyTensor knows it, its gradient, for any of the goals."""
        coordinates = self.coordinates
        if coordinates.discrete:
            logp = pt.logaddexp(*self._neighbours()[1]) + coordinates.log_jacobian
        else:
            sampling = pt.eq(GOAL, Goal.SAMPLE.value)
            log_prior = self.symbolic.log_prior() + sampling * coordinates.log_jacobian
            if self.log_jacobian_of_parameters is not None and not self.symbolic.is_direct():
                log_prior -= pt.switch(sampling, 0.0, self.log_jacobian_of_parameters)
            log_prior = pt.switch(pt.eq(GOAL, Goal.ML.value), 0.0, log_prior)
            logp = substitute(log_prior + self.symbolic.log_likelihood(), coordinates.values)
        # Differentiate after log(exp(u)) and its like are simplified, or the tails give NaN.
        logp = rewrites.stabilised(logp)
        try:
            slope = pt.grad(logp, coordinates.u, disconnected_inputs="ignore")
        except NO_GRADIENT:
            return Flat(coordinates.u, [logp])
        return Flat(coordinates.u, [logp, slope])

    @cached_property
    def start(self) -> Function:
        return compile_function([], self.coordinates.start)

    @cached_property
    def relative(self) -> Batched:
        pieces = [piece.ravel() for piece in self.coordinates.anchored]
        return Batched([self.coordinates.u], [pt.concatenate(pieces)])

    @cached_property
    def parts(self) -> Batched:
        """(draws of u) → draws of what tunable coordinates are tuned on."""
        return Batched([self.coordinates.u], self.coordinates.parts)

    @cached_property
    def free_values(self) -> Batched:
        """(draws of u, a uniform number for each) → draws of the free variables."""
        coordinates, chance = self.coordinates, pt.dscalar("chance")
        values = list(coordinates.values.values())
        if coordinates.discrete:
            below, (log_below, log_above) = self._neighbours()
            values = [below + (chance < pt.sigmoid(log_above - log_below))]
        return Batched([coordinates.u, chance], values, every_draw=True)

    @cached_property
    def parameters(self) -> Batched:
        """(draws of the free variables) → draws of the parameters."""
        return Batched(self._free, list(self.symbolic.parameters.values()))

    @cached_property
    def density(self) -> Batched:
        """(draws of the free variables) → the parameters' log prior, log likelihood, magnitude."""
        symbolic, log_jacobian = self.symbolic, self.log_jacobian_of_parameters
        log_prior = symbolic.log_prior() - (0.0 if log_jacobian is None else log_jacobian)
        outputs = [log_prior, symbolic.log_likelihood(), symbolic.magnitude()]
        return Batched(self._free, outputs)

    @cached_property
    def likelihood(self) -> Batched:
        """(draws of the free variables) → the log likelihood."""
        return Batched(self._free, [self.symbolic.log_likelihood()])

    @cached_property
    def weighted_likelihood(self) -> Batched:
        """(draws of the free variables) → the log likelihood of the first observed variable."""
        terms = self.symbolic.weights * self.symbolic.likelihood_terms[0]
        return Batched(self._free, [terms.sum()])

    @cached_property
    def pointwise(self) -> Batched:
        """(draws of the free variables) → each observation's log likelihood, and its magnitude."""
        term = self.symbolic.likelihood_terms[0]
        return Batched(self._free, [term, magnitude(term)], every_draw=True)

    @cached_property
    def simulate(self) -> Function:
        """(draws of the free variables, a random generator) → one new observation for each."""
        observed = self.symbolic.model.observed_RVs[0]
        op, rng = observed.owner.op, random_generator_type()
        given = [substitute(p, self.symbolic.values) for p in op.dist_params(observed.owner)]
        batches = batches_of(self._free)
        parameters = vectorize_graph(given, batches)
        new = (
            op(*parameters, rng=rng, return_next_rng=True)[1]
            if isinstance(op, RandomVariable)
            else op.rv_op(*parameters, rng=rng)
        )
        event = tuple(new.shape)[new.ndim - op.ndim_supp :]
        return compile_function([*batches.values(), rng], [new.reshape((-1, *event))])

    @property
    def _free(self) -> list[Tensor]:
        return list(self.symbolic.values.values())

    def _neighbours(self) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Relax a discrete θ exactly: sample x = θ + triangular noise on (−1, 1).

        The density of x joins the probabilities of the integers with straight lines, so NUTS can
        follow it. Given x, θ is the integer below or above, in proportion to the two terms here.
        """
        ((value, position),) = self.coordinates.values.items()
        steps = pt.floor(position)
        below = (self.coordinates.anchor[0] - 1 + steps).astype(value.dtype)
        joint = self.symbolic.log_prior() + self.symbolic.log_likelihood()
        log_below, log_above = (substitute(joint, {value: below + i}) for i in (0, 1))
        fraction = position - steps
        # A fraction of exactly 0, as all are beyond 2^52, would make the gradient 0 × ∞.
        return below, (log_below + pt.log1p(-fraction), log_above + pt.log(fraction + 1e-300))
