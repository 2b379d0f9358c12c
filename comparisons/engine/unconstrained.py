"""A model under PyMC's own transforms, as a function of one unconstrained vector u.

The engine's sampler has better coordinates. These are the ones in which PyMC approximates.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import CircularTransform, Transform
from pytensor.graph import ancestors

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.flat import Batched, Bound, Flat
from bothways.comparisons.engine.symbolic import NO_GRADIENT, Symbolic
from bothways.comparisons.engine.target import LogDensity
from bothways.comparisons.engine.tensors import Array, Tensor, ordinary, substitute, with_values

_JACOBIAN = pt.dscalar("jacobian")
_ENTRYWISE = ("log", "logodds", "interval", "log_exp_m1")


@dataclass(frozen=True, eq=False)
class Unconstrained:
    symbolic: Symbolic
    u: Tensor
    start: Array
    """PyMC's starting point."""
    places: dict[str, Array]
    """For each variable, where in u its numbers are, in the shape that its transform takes."""
    values: dict[Tensor, Tensor]
    """Each free variable as a function of u."""
    log_jacobian: Tensor

    @classmethod
    def of(cls, model: pm.Model) -> Self:
        everything = [*model.basic_RVs, *model.potentials]
        symbolic = Symbolic.of(model, {}, 1.0, everything)
        with rewrites.compiling():
            initial = pm.initial_point.make_initial_point_expression(
                free_rvs=model.free_RVs,
                rvs_to_transforms=model.rvs_to_transforms,
                initval_strategies=model.rvs_to_initial_values,
                return_transformed=True,
            )
            pieces = pm.draw(list(map(ordinary, initial)), random_seed=0, mode="FAST_COMPILE")
        start = np.concatenate([np.ravel(piece) for piece in pieces], dtype=float)
        u, used, log_jacobian = pt.dvector("u", shape=start.shape), 0, pt.constant(0.0)
        places: dict[str, Array] = {}
        values: dict[Tensor, Tensor] = {}
        for rv, shape in zip(model.free_RVs, map(np.shape, pieces), strict=True):
            places[rv.name] = used + np.arange(np.prod(shape, dtype=int)).reshape(shape)
            value = u[used : used + places[rv.name].size].reshape(shape) if shape else u[used]
            used += places[rv.name].size
            if transform := _transform(symbolic, rv):
                inputs = [with_values(given, values) for given in rv.owner.inputs]
                log_jacobian += transform.log_jac_det(value, *inputs).sum()
                value = transform.backward(value, *inputs)
            values[rv] = symbolic.values[rv].type.filter_variable(
                value.astype(symbolic.values[rv].dtype)
            )
        return cls(symbolic, u, np.nan_to_num(start), places, values, log_jacobian)

    def graph(self, jacobian: Tensor | float) -> Tensor:
        """The log density. `jacobian` is 1 for the density of u, and 0 for the parameters'."""
        joint = self.symbolic.log_prior() + self.symbolic.log_likelihood()
        values = {}
        for rv, value in self.values.items():
            if isinstance(transform := self.symbolic.transforms[rv], CircularTransform):
                value = transform.backward(value)
            values[self.symbolic.values[rv]] = value
        return rewrites.stabilised(substitute(joint, values) + jacobian * self.log_jacobian)

    def bound(self, jacobian: bool) -> Bound:
        """u → the log density, followed by its gradient."""
        return self._gradient.bound(len(self.start), {_JACOBIAN: np.array(float(jacobian))})

    def log_density(self, jacobian: bool) -> LogDensity:
        f = self.bound(jacobian)

        def evaluate(u: Array) -> tuple[float, Array]:
            found = f(u)
            return found.item(0), found[1:]

        return evaluate

    def backward(self, u: Array) -> tuple[dict[str, Array], Array]:
        """The variables at each row of u, and the log Jacobian there."""
        *values, log_jacobian = self._backward({}, u)
        return dict(zip(self.places, values, strict=True)), log_jacobian

    def forward(self, draws: Mapping[str, Array]) -> Array:
        """A row of u for each draw of the variables."""
        given = self.symbolic.values.items()
        pieces = self._forward({}, *(np.asarray(draws[str(rv.name)], v.dtype) for rv, v in given))
        return np.hstack([piece.reshape(len(piece), -1) for piece in pieces], dtype=float)

    def scale_of(self, name: str) -> str:
        """What PyMC calls this variable's transform; nothing if it has none."""
        transform = self.symbolic.transforms[self.symbolic.model[name]]
        return transform.name if transform else ""

    def is_entrywise(self, name: str) -> bool:
        """Whether each entry of the variable is a monotone function of one entry of u alone."""
        rv = self.symbolic.model[name]
        if not (transform := _transform(self.symbolic, rv)):
            return True
        value = transform.backward(self.symbolic.values[rv], *rv.owner.inputs)
        return transform.name in _ENTRYWISE and set(self.values).isdisjoint(ancestors([value]))

    @cached_property
    def _gradient(self) -> Flat:
        logp = self.graph(_JACOBIAN)
        try:
            slope = pt.grad(logp, self.u, disconnected_inputs="ignore")
        except NO_GRADIENT:
            raise ValueError("this model's density has no gradient that PyMC knows") from None
        return Flat(self.u, [logp, slope])

    @cached_property
    def _backward(self) -> Batched:
        outputs = [*self.values.values(), self.log_jacobian]
        return Batched([self.u], outputs, every_draw=True)

    @cached_property
    def _forward(self) -> Batched:
        given, pieces = self.symbolic.values, []
        for rv, value in given.items():
            if transform := _transform(self.symbolic, rv):
                value = transform.forward(value, *(with_values(v, given) for v in rv.owner.inputs))
            pieces.append(value)
        return Batched(list(given.values()), pieces, every_draw=True)


def _transform(symbolic: Symbolic, rv: Tensor) -> Transform | None:
    """An angle is wrapped, not transformed: it moves along the line, where its density repeats."""
    transform = symbolic.transforms[rv]
    return None if isinstance(transform, CircularTransform) else transform
