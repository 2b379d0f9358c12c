"""The free variables as functions of one unconstrained vector u, which samplers can move in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.logprob.transforms import CircularTransform, SimplexTransform, Transform
from pytensor.graph import ancestors
from pytensor.xtensor.type import as_xtensor

from bothways.comparisons.engine import tensors
from bothways.comparisons.engine.symbolic import Symbolic
from bothways.comparisons.engine.tensors import Array, Tensor, ordinary, with_values


class Unsupported(Exception):
    """The model has a structure that only PyMC's general samplers handle."""


@dataclass(frozen=True, eq=False)
class Coordinates:
    u: Tensor
    anchor: Tensor
    """The main peak, laid out like u, from which locations and angles are measured once it is
    known. For a discrete variable: its lowest value, and how many values there are."""
    is_anchored: Tensor
    shapes: list[Tensor]
    """The shape of each variable's piece of u, for those that are not scalars."""
    start: list[Tensor]
    """PyMC's starting point, piece by piece."""
    values: dict[Tensor, Tensor]
    """Each free variable as a function of u."""
    log_jacobian: Tensor
    anchored: list[Tensor]
    """What u becomes when the anchor is set, piece by piece. Empty if nothing changes."""
    discrete: bool
    parts: list[Tensor] = field(default_factory=list, kw_only=True)
    """Functions of u, on whose draws the coordinates can be tuned."""

    @classmethod
    def of(cls, symbolic: Symbolic, scaled_by: Mapping[str, str]) -> Self:
        u, anchor, is_set = pt.dvector("u"), pt.dvector("anchor"), pt.dscalar("is_anchored")
        if any(rv.dtype.startswith("int") for rv in symbolic.values):
            return cls(u, anchor, is_set, [], *_discrete(symbolic, u, anchor), [], True)

        starts, shapes, used = starts_of(symbolic), [], 0
        values: dict[Tensor, Tensor] = {}
        log_jacobian, before, after = pt.constant(0.0), [], []
        for rv, start in starts.items():
            # Cut this variable's piece out of u, and then map it on to the variable's support.
            if start.ndim:
                shapes.append(pt.tensor(dtype="int64", shape=(start.ndim,)))
                span = slice(used, used + shapes[-1].prod())
                piece, centre = (v[span].reshape(shapes[-1]) for v in (u, anchor))
                used = span.stop
            else:
                piece, centre, used = u[used], anchor[used], used + 1

            transform, var = transform_of(symbolic, rv), _scale(symbolic, rv, scaled_by, values)
            value, log_slope, moved = piece, pt.as_tensor(0.0), piece
            if isinstance(transform, CircularTransform):
                value, log_slope, moved = one_turn(piece, centre, is_set)
            elif transform is not None:
                inputs = [with_values(given, values) for given in rv.owner.inputs]
                value = ordinary(transform.backward(piece, *inputs))
                log_slope = ordinary(transform.log_jac_det(piece, *inputs)).sum()
            elif var is not None:
                value, log_slope, moved = _in_units_of(var, piece, centre, is_set)
            values[rv] = symbolic.values[rv].type.filter_variable(value)
            log_jacobian += log_slope
            before.append(piece)
            after.append(moved)

        values = {symbolic.values[rv]: value for rv, value in values.items()}
        anchored = [] if after == before else after
        pieces = list(starts.values())
        return cls(u, anchor, is_set, shapes, pieces, values, log_jacobian, anchored, False)

    def width(self, inputs: Mapping[Tensor, Array]) -> int:
        """The length of u."""
        return 1 if self.discrete else len(inputs[self.anchor])


def transform_of(symbolic: Symbolic, rv: Tensor) -> Transform | None:
    transform = symbolic.transforms[rv]
    if transform is not None and type(transform).__module__.startswith("pymc.dims"):
        if transform.name != "simplex":
            return _OnDims(transform, rv.type.dims)
        if rv.type.dims[-1] != transform.core_dim:
            raise Unsupported("its probabilities do not lie along their last dimension")
        return StickBreaking()
    return StickBreaking() if isinstance(transform, SimplexTransform) else transform


def starts_of(symbolic: Symbolic) -> dict[Tensor, Tensor]:
    """Each variable's starting point, unconstrained."""
    points: dict[Tensor, Tensor] = {}
    starts = {}
    for rv, value in symbolic.values.items():
        point = ordinary(support_point(tensors.lowered(tensors.put_in(rv, points))))
        given = symbolic.model.rvs_to_initial_values.get(rv)
        if isinstance(given, int | float | list | np.ndarray | np.number):
            point = pt.full_like(point, pt.constant(np.asarray(given, dtype=float)))
        points[rv] = starts[rv] = point.astype(value.dtype)
        if (transform := transform_of(symbolic, rv)) is not None:
            inputs = [with_values(given, points) for given in rv.owner.inputs]
            starts[rv] = ordinary(transform.forward(points[rv], *inputs))
    return starts


def _scale(
    symbolic: Symbolic, rv: Tensor, scaled_by: Mapping[str, str], earlier: dict[Tensor, Tensor]
) -> Tensor | None:
    """The variance that sets this variable's spread, if the earlier variables determine it."""
    for location, scale in scaled_by.items():
        if symbolic.parameters[location] is symbolic.values[rv]:
            known = {symbolic.values[parent]: value for parent, value in earlier.items()}
            var = tensors.substitute(symbolic.parameters[scale], known)
            return var if set(symbolic.values.values()).isdisjoint(ancestors([var])) else None
    return None


class _OnDims(Transform):  # type: ignore[misc]
    """A transform of `pymc.dims`, made to take ordinary tensors."""

    def __init__(self, transform: Transform, dims: tuple[str, ...]) -> None:
        self.transform, self.dims = transform, dims

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.transform.forward(as_xtensor(value, self.dims)).transpose(*self.dims)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.transform.backward(as_xtensor(value, self.dims)).transpose(*self.dims)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.transform.log_jac_det(as_xtensor(value, self.dims))


class StickBreaking(Transform):  # type: ignore[misc]
    """Each probability as the logit of its share of what the earlier ones left.

    Under a Dirichlet prior these are independent, and the work stays in logs, so that it lasts
    where a probability underflows.
    """

    name = "stick_breaking"

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        rest = value[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return pt.log(value[..., :-1]) - pt.log(rest[..., 1:])

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.exp(self._log_probabilities(value))

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self._log_probabilities(value).sum(axis=-1)

    def _log_probabilities(self, value: Tensor) -> Tensor:
        zero = pt.zeros((*tuple(value.shape)[:-1], 1))
        share = pt.concatenate([-pt.softplus(-value), zero], axis=-1)
        left = pt.concatenate([zero, -pt.softplus(value).cumsum(axis=-1)], axis=-1)
        return share + left


def _in_units_of(var: Tensor, piece: Tensor, centre: Tensor, is_set: Tensor) -> tuple[Tensor, ...]:
    """centre + √var · piece, the non-centred form; its log Jacobian; and its inverse."""
    if var.ndim == 0:
        log_sd = is_set * pt.log(var) / 2
        sd = pt.exp(log_sd)
        return centre + sd * piece, log_sd * piece.size, (piece - centre) / sd
    factor = pt.switch(is_set, pt.linalg.cholesky(var), pt.eye(var.shape[0]))
    inverse = pt.linalg.solve_triangular(factor, piece - centre, lower=True)
    return centre + factor @ piece, pt.log(pt.diagonal(factor)).sum(), inverse


def one_turn(piece: Tensor, centre: Tensor, is_set: Tensor) -> tuple[Tensor, ...]:
    """An angle within half a turn of the centre; its log Jacobian; and its inverse."""

    def principal(angle: Tensor) -> Tensor:
        return pt.arctan2(pt.sin(angle), pt.cos(angle))

    angle = principal(pt.switch(is_set, centre + np.pi * pt.tanh(piece / 2), piece))
    log_slope = pt.log(2 * np.pi) - pt.softplus(piece) - pt.softplus(-piece)
    inverse = 2 * pt.arctanh(0.999 * principal(piece - centre) / np.pi)
    return angle, (is_set * log_slope).sum(), inverse


def _discrete(
    symbolic: Symbolic, u: Tensor, anchor: Tensor
) -> tuple[list[Tensor], dict[Tensor, Tensor], Tensor]:
    """A real position between the two impossible values on either side of the support.

    It is measured from the lower of them, which keeps its fraction exact where the mass is.
    """
    (rv, value), *others = symbolic.values.items()
    if others or rv.ndim:
        raise Unsupported("it has discrete variables among others")
    squeeze = pt.softplus(u[0] - pt.log(anchor[1] + 1))
    start = ordinary(support_point(tensors.lowered(rv)))
    return [start], {value: pt.exp(u[0] - squeeze)}, u[0] - 2 * squeeze
