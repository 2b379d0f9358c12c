"""A variable whose entries each have a standard conditional, perhaps a truncated one."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.conjugates import kernels
from bothways.closed_form.stated.conjugates.collected import Of, Touch, fixed_bounds, touches_of
from bothways.closed_form.stated.conjugates.kernels import Kernel, Pair
from bothways.closed_form.stated.conjugates.pieces import NotStandard, Piece, Solved, improper
from bothways.closed_form.stated.conjugates.truncated import Truncated
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import Evaluator, Points, per_point
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.stated.marginals.batches import mapped
from bothways.closed_form.symbolic.densities import standard
from bothways.closed_form.types import Array
from bothways.notation.statement import Variable

_BOUNDS = {Of.LOWER, Of.UPPER}
_GAMMA_POWERS = {"Gamma": 1, "Exponential": 1, "InverseGamma": -1, "ScaledInvChi2": -1}


@dataclass(frozen=True, eq=False)
class Conjugate(Piece):
    joint: Joint
    variable: Variable
    touches: tuple[Touch, ...]
    family: type[Kernel]
    power: float = 1.0

    independent = True

    @classmethod
    def of(
        cls, joint: Joint, name: str, summands: tuple[Summand, ...], power: float | None = None
    ) -> Self | None:
        """`power` is that of further terms in the variable, which are not among the summands."""
        variable, touches = joint.statement[name], touches_of(summands, name, joint.shape(name))
        if touches is None or variable.law.signature.discrete or variable.law.signature.rank:
            return None
        functions = {touch.function for touch in touches} - _BOUNDS
        powers = {float(t.extra) for t in touches if t.function is Of.POWER} | ({power} - {None})
        low, high = fixed_bounds(joint, name)
        family: type[Kernel]
        if len(powers) == 1 and functions <= {Of.LOG, Of.POWER} and (low >= 0).all():
            return cls(joint, variable, touches, kernels.GammaKernel, powers.pop() or 1.0)
        if power is not None:
            return None
        if functions <= {Of.LOG, Of.LOG_COMPLEMENT} and (low >= 0).all() and (high <= 1).all():
            family = kernels.BetaKernel
        elif functions == {Of.LOG} and (low >= 0).all():
            family = kernels.ParetoKernel
        elif (
            functions <= {Of.SQUARE, Of.POWER}
            and powers <= {1, 2}
            and (Of.SQUARE in functions or 2 in powers)
        ):
            family = kernels.NormalKernel
        elif variable.law.name == "VonMises" and all(
            t.function in (Of.COS, Of.SIN) and (t.summand.unknown == {name} or joint.given)
            for t in touches
        ):
            family = kernels.VonMisesKernel
        else:
            return None
        return cls(joint, variable, touches, family)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.variable.name,)

    @cached_property
    def _prior(self) -> list[Evaluator]:
        """Its arguments, if it is of the conditional's family: their ratio keeps more digits."""
        law, arguments = self.variable.law, standard(self.variable.law)
        gamma = self.family is kernels.GammaKernel and _GAMMA_POWERS.get(law.name) == self.power
        if law.is_truncated or not (
            gamma or (law.name, self.family) == ("Beta", kernels.BetaKernel)
        ):
            return []
        if law.name == "Exponential":
            arguments = (arguments[0] ** 0, arguments[0])
        elif law.name == "ScaledInvChi2":
            arguments = (arguments[0] / 2, arguments[0] * arguments[1] / 2)
        indices = self.variable.indices
        return [
            Evaluator(x, self.joint.inputs, indices if x.free_symbols & set(indices) else ())
            for x in arguments
        ]

    @cached_property
    def owned(self) -> tuple[Summand, ...]:
        own = (s for s in self.joint.summands if self._prior and s.source == self.variable.name)
        return tuple(dict.fromkeys((*(touch.summand for touch in self.touches), *own)))

    @property
    def width(self) -> int:
        rows = (len(t.summand.weights) for t in self.touches if len(t.summand.unknown) > 1)
        return 4 * self.joint.size(self.variable.name) + sum(rows)

    @cached_property
    def is_truncated(self) -> bool:
        """Whether some bound may cut into the family's support."""
        natural = {
            kernels.GammaKernel: {(Of.LOWER, 0)},
            kernels.BetaKernel: {(Of.LOWER, 0), (Of.UPPER, 1)},
        }.get(self.family, set())
        bounds = {(t.function, t.extra) for t in self.touches if t.function in _BOUNDS}
        if self.family is kernels.ParetoKernel:
            return any(function is Of.UPPER for function, _ in bounds)
        return not bounds <= natural

    def _with(self, function: Of) -> list[Touch]:
        own = self.variable.name if self._prior else None
        return [t for t in self.touches if t.function is function and t.summand.source != own]

    def _sum(self, touches: list[Touch], points: Points) -> Array:
        start = np.zeros((1, self.joint.size(self.variable.name)))
        return sum((t.by_entry(t.coefficients(points), points) for t in touches), start)

    def _bound(self, side: Of, points: Points) -> Array:
        pick, start = (np.maximum, -np.inf) if side is Of.LOWER else (np.minimum, np.inf)
        bounds = (touch.bounds(points) for touch in self._with(side))
        return reduce(pick, bounds, np.full((1, 1), start))

    @quiet
    def at(
        self, points: Points, further: tuple[Array | float, Array | float] = (0, 0)
    ) -> "Standard":
        """`further` adds to a Gamma variable's shape and rate."""
        prior = [x.reshape(len(x), -1) for x in (argument(points) for argument in self._prior)]
        kernel = self._kernel(points, (prior[0], prior[1]) if prior else None, further)
        low, high = map(np.asarray, kernel.support)
        if self.is_truncated:
            low = np.maximum(low, self._bound(Of.LOWER, points))
            high = np.minimum(high, self._bound(Of.UPPER, points))
        possible = reduce(np.logical_and, (x > 0 for x in prior), low < high)
        return Standard(self, kernel, low, high, possible)

    def _kernel(
        self, points: Points, prior: Pair | None, further: tuple[Array | float, Array | float]
    ) -> Kernel:
        def coefficient(function: Of) -> Array:
            return self._sum(self._with(function), points)

        match self.family:
            case kernels.GammaKernel:
                shape, rate = coefficient(Of.LOG) / self.power, -coefficient(Of.POWER)
                return kernels.GammaKernel(
                    (shape + further[0], rate + further[1]), self.power, prior
                )
            case kernels.BetaKernel:
                return kernels.BetaKernel(
                    (coefficient(Of.LOG), coefficient(Of.LOG_COMPLEMENT)), prior
                )
            case kernels.ParetoKernel:
                return kernels.ParetoKernel(-coefficient(Of.LOG) - 1, self._bound(Of.LOWER, points))
            case kernels.VonMisesKernel:
                cos, sin = coefficient(Of.COS), coefficient(Of.SIN)
                return kernels.VonMisesKernel(np.arctan2(sin, cos), np.hypot(sin, cos))
        return self._square_completed(points)

    def _square_completed(self, points: Points) -> Kernel:
        linear, quadratic = (
            self._sum([t for t in self._with(Of.POWER) if float(t.extra) == power], points)
            for power in (1, 2)
        )
        squares = [
            (t, t.coefficients(points), t.slopes(points), t.extras(points))
            for t in self._with(Of.SQUARE)
        ]
        curve = sum((t.by_entry(w * b**2, points) for t, w, b, _ in squares), quadratic)
        mean = -sum((t.by_entry(w * b * c, points) for t, w, b, c in squares), linear / 2) / curve
        top = (linear + quadratic * mean) * mean
        for touch, w, b, c in squares:
            residuals = b * np.take_along_axis(mean, touch.places(points), axis=1) + c
            top = top + touch.by_entry(w * residuals**2, points)
        return kernels.NormalKernel(mean, -2 * curve, top)


@dataclass(frozen=True, eq=False)
class Standard(Solved):
    piece: Conjugate
    kernel: Kernel
    lower: Array
    upper: Array
    possible: Array
    """False where the prior has invalid arguments, or the bounds leave no room."""

    @cached_property
    @quiet
    def _law(self) -> Univariate:
        law = self.kernel.law()
        if not self.piece.is_truncated:
            return law
        shape = np.broadcast_shapes(law.batch_shape, self.lower.shape, self.upper.shape)
        return mapped(lambda x: np.broadcast_to(x, shape), Truncated(law, self.lower, self.upper))

    @cached_property
    @quiet
    def log_integral(self) -> Array:
        proper = self.kernel.proper.all(axis=1)
        logs = np.where(proper, self.kernel.log_integral(), np.inf)
        if self.piece.is_truncated:  # its integral may be finite, but there is no formula
            assert isinstance(self._law, Truncated)
            mass = np.where(self._law.mass > 1e-290, self._law.mass, np.nan)
            logs = np.where(proper, logs + per_point(np.log(mass)), np.nan)
        return np.where(np.atleast_2d(self.possible).all(axis=1), logs, -np.inf)

    @property
    def magnitude(self) -> Array | float:
        if not isinstance(self.kernel, kernels.GammaKernel | kernels.BetaKernel):
            return 0.0
        counts = self.kernel.added[: 1 if isinstance(self.kernel, kernels.GammaKernel) else 2]
        if (
            isinstance(self.kernel, kernels.BetaKernel)
            and self.kernel.prior
            and self.kernel.has_many_trials.any()
        ):
            pairs = zip(self.kernel.prior, counts, strict=True)
            counts = tuple(np.where(self.kernel.has_many_trials, *pair) for pair in pairs)
        return sum(per_point(2 * abs(n) * np.log1p(abs(n))) for n in counts) + np.zeros(1)

    def require_proper(self) -> None:
        variable = self.piece.variable
        if self.piece.is_truncated and np.isnan(self.log_integral).all():
            raise NotStandard(variable.name)
        if np.isposinf(self.log_integral).any():
            which = "one of its entries" if variable.indices else "it"
            raise improper(variable, f"the density has an infinite integral over {which}")

    @quiet
    def peak(self) -> tuple[Array, dict[str, Array]]:
        summit = self.kernel.summit()
        inside = np.where((summit > self.lower) & (summit < self.upper), summit, np.nan)
        places = np.array(np.broadcast_arrays(inside, self.lower, self.upper))
        heights = np.nan_to_num(
            self.kernel.log_height(places), nan=-np.inf, posinf=np.inf, neginf=-np.inf
        )
        top = heights.max(axis=0)
        best = np.take_along_axis(places, heights.argmax(axis=0)[None], axis=0)[0]
        single = ((heights == top).sum(axis=0) == 1) & np.isfinite(best + top)
        mode = self._shaped(np.where(single, best, np.nan))
        return per_point(np.where(self.possible, top, -np.inf)), {self.piece.variable.name: mode}

    def _shaped(self, values: Array) -> Array:
        return values.reshape(len(values), *self.piece.joint.shape(self.piece.variable.name))

    def laws(self) -> dict[str, Univariate]:
        return {self.piece.variable.name: mapped(self._shaped, self._law)}
