"""The posterior of one independent group of parameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.quadrature.axes import EPSILON
from bothways.closed_form.quadrature.failures import QuadratureFailure
from bothways.closed_form.quadrature.integral import Integral, integrate
from bothways.closed_form.stated.conjugates.pieces import NoExactAnswer, Piece
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import BLOCK, Points, once_per_run, repeated
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.stated.marginals.batches import joined, mapped, taken
from bothways.closed_form.stated.marginals.mixtures import mixed
from bothways.closed_form.stated.marginals.moments import moments_about
from bothways.closed_form.stated.marginals.stacked import stacked
from bothways.closed_form.stated.plan import Plan
from bothways.closed_form.stated.remaining import Remaining
from bothways.closed_form.types import Array

MAX_WORK = 3e9
"""Numbers worked on, over all the points of an integral. That takes about a minute."""

MAX_POINTS = 3e7

USUAL_POINTS = (1, 1000, 6e4, 1e6, 1e7)
"""About how many points an integral over so many axes needs."""

MAX_COMPONENTS = 4e7
"""Nodes times entries, for the mixtures."""

NO_POINTS = np.zeros((1, 0))

type Laws = Callable[[Points], dict[str, Univariate]]


@dataclass(frozen=True, eq=False)
class Part:
    joint: Joint
    names: tuple[str, ...]
    plan: Plan
    first_face: int = 0
    notes: dict[str, str] = field(default_factory=dict)
    """Why a variable's mean or sd is missing."""
    rough: dict[str, float] = field(default_factory=dict)
    """How far a variable's CDF may be off, where that is more than usual."""

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.plan.pieces

    @cached_property
    def left(self) -> Remaining:
        return Remaining(self.joint, self.plan.left, self.first_face)

    def remaining(self, points: Array) -> dict[str, Array]:
        return self.left.named(points)

    @cached_property
    def _step(self) -> int:
        return max(BLOCK // max(self.plan.width, 1), 1)

    @cached_property
    def _density_step(self) -> int:
        saved = sum(piece.width - piece.integral_width for piece in self.pieces)
        return max(BLOCK // max(self.plan.width - saved, 1), 1)

    def blocks(self, points: Array, step: int | None = None) -> Iterator[Array]:
        step = step or self._step
        return (points[k : k + step] for k in range(0, len(points), step))

    @quiet
    def log_density(self, points: Array) -> tuple[Array, Array]:
        """With the pieces integrated out; and its rounding error."""
        blocks = self.blocks(points, self._density_step)
        values, rounding = np.concatenate([self._log_density(x) for x in blocks], 1)
        return values + self.left.log_jacobian(points), rounding

    def _log_density(self, points: Array) -> Array:
        named = self.remaining(points)
        value, error = self.direct(named, len(points))
        for piece, given in zip(self.pieces, self._given, strict=True):
            logs, doubt = once_per_run(partial(_log_integral, piece), named, given)
            possible = value > -np.inf
            if (infinite := possible & (logs == np.inf)).any():
                piece.at(self.remaining(points[infinite][: self._step])).require_proper()
            value = np.where(possible, value + np.where(logs < np.inf, logs, np.nan), -np.inf)
            error = error + doubt
        return np.array([value, np.where(np.isfinite(value), error, 0)])

    @cached_property
    def _given(self) -> list[frozenset[str]]:
        """For each piece, the remaining variables that it depends on."""
        left = frozenset(self.plan.left)
        return [left & {name for s in p.owned for name in s.unknown} for p in self.pieces]

    @cached_property
    def _direct(self) -> dict[frozenset[str], list[Summand]]:
        direct = self.plan.direct
        keys = dict.fromkeys(summand.unknown for summand in direct)
        return {key: [summand for summand in direct if summand.unknown == key] for key in keys}

    def direct(self, named: Points, count: int) -> tuple[Array, Array]:
        """The sum of the terms that no piece accounts for, and its rounding error."""
        value, error = np.zeros((2, count))
        for given, summands in self._direct.items():
            more, doubt = once_per_run(partial(_total, summands), named, given)
            value, error = value + more, error + doubt
        return np.where(np.isnan(value), -np.inf, value), error

    @cached_property
    @quiet
    def integral(self) -> Integral | None:
        axes = self.left.axes
        if self.plan.width * USUAL_POINTS[len(axes)] > MAX_WORK:
            raise self.too_much_work()
        starts = self.left.guesses() if axes else NO_POINTS
        allowed = starts[self.direct(self.remaining(starts), len(starts))[0] > -np.inf]
        if len(allowed):
            for piece in self.pieces:
                piece.at(self.remaining(allowed[: self._step])).require_proper()
        if not axes:
            return None
        counted = _Counted(self)
        try:
            integral = integrate(counted, axes, starts)
        except QuadratureFailure as failure:
            name = next(
                n
                for n, at in self.left.columns.items()
                if failure.name in [a.name for a in axes[at]]
            )
            raise type(failure)(name, str(self.joint.statement[name].error(str(failure)))) from None
        counted.limited = (
            False  # draws and averages come back for more, and have limits of their own
        )
        return integral

    def too_much_work(self) -> NoExactAnswer:
        return NoExactAnswer(
            "this model has no exact answer within the limit on work: the quadrature over "
            f"{', '.join(self.plan.left)} needs too many points of {self.plan.width:,} numbers"
        )

    @cached_property
    def log_normaliser(self) -> float:
        if self.integral:
            return self.integral.log_normaliser
        return float(self.log_density(NO_POINTS)[0][0])

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """The points and weights over which the conditionals are mixed."""
        if self.integral is None:
            return NO_POINTS, np.ones(1)
        return self.integral.pruned(1e-8 if len(self.integral.points) < 50_000 else 5e-7)

    def all_laws(self, named: Points) -> dict[str, Univariate]:
        return {name: law for p in self.pieces for name, law in p.at(named).laws().items()}

    @quiet
    def laws(self, points: Array, of: Laws | None = None) -> dict[str, Univariate]:
        """Each eliminated entry's distribution at each of the points."""
        found = []
        for block in self.blocks(points):
            laws = (of or self.all_laws)(self.remaining(block)).items()
            found.append({n: mapped(lambda x: repeated(x, len(block)), law) for n, law in laws})  # noqa: B023
        return {name: joined([each[name] for each in found]) for name in found[0]}

    def require_room(self, entries: int) -> None:
        if self.integral and len(self.integral.points) * entries > MAX_COMPONENTS:
            raise NoExactAnswer(
                f"this model has no exact answer within the limit on memory: {entries:,} entries "
                f"would each be mixed over {len(self.integral.points):,} points of quadrature"
            )

    @quiet
    def mixtures(self, of: Laws | None = None) -> dict[str, Univariate]:
        """The marginals of whatever has these laws at each node."""
        points, weights = self.nodes
        heaviest = self.laws(points[[weights.argmax()]], of)
        if self.integral is None or not heaviest:
            return {name: taken(law, 0) for name, law in heaviest.items()}
        shapes = {name: law.batch_shape[1:] for name, law in heaviest.items()}
        ends = np.cumsum([int(np.prod(shape)) for shape in shapes.values()])
        self.require_room(int(ends[-1]))
        centres = np.concatenate([law.mean().ravel() for law in heaviest.values()])
        centres = np.where(np.isfinite(centres), centres, 0)
        # An average is held to a share of its own size, and a mean need only be good beside its sd.
        lift = 100 * np.concatenate([law.sd().ravel() for law in heaviest.values()])
        lift = np.where(np.isfinite(lift), lift, 100 * abs(centres) + 1)

        def moments(points: Array) -> Array:
            laws = self.laws(points, of).values()
            gap = np.hstack([law.mean().reshape(len(points), -1) for law in laws]) - centres
            var = np.hstack([law.var().reshape(len(points), -1) for law in laws])
            return np.stack([gap + lift, np.where(np.isinf(gap), np.inf, var + gap**2)], axis=1)

        means, variances, reason = moments_about(self.integral, moments, lift)
        result = {}
        for (name, law), mean, var in zip(
            self.laws(points, of).items(),
            np.split(centres + means, ends),
            np.split(variances, ends),
            strict=False,
        ):
            result[name] = mixed(
                weights, law, mean.reshape(shapes[name]), var.reshape(shapes[name])
            )
            if reason and not np.isfinite(var).all():
                missing = "sd" if np.isfinite(mean).all() else "mean"
                self.notes[name] = f"{name} has no finite {missing}: {reason}."
        return result

    @cached_property
    def marginals(self) -> dict[str, Univariate]:
        return {name: self._on_axes(name) for name in self.plan.left} | self.mixtures()

    def _on_axes(self, name: str) -> Univariate:
        assert self.integral
        shape, columns = self.joint.shape(name), self.left.columns[name]
        entries = self.integral.marginals[columns]
        if self.left.is_simplex(name):  # each entry is an axis when the stick is broken there first
            turned = [self, *(replace(self, first_face=k) for k in range(1, shape[-1]))]
            firsts = [
                part.integral.marginals[columns][:: shape[-1] - 1]
                for part in turned
                if part.integral
            ]
            entries = tuple(entry for row in zip(*firsts, strict=True) for entry in row)
        if reason := next((entry.reason for entry in entries if entry.reason), ""):
            self.notes[name] = reason
        return stacked(entries, shape)

    @quiet
    def draw(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        if self.integral is None:
            return {n: x for p in self.pieces for n, x in p.at({}).draw(rng, size).items()}
        found = []
        for block in self.blocks(self.integral.sample(size, rng)):
            named = self.remaining(block)
            draws = (piece.at(named).draw(rng, len(block)) for piece in self.pieces)
            found.append(named | {name: x for each in draws for name, x in each.items()})
        return {name: np.concatenate([each[name] for each in found]) for name in self.names}


def _total(summands: list[Summand], named: Points) -> tuple[Array, Array]:
    values, errors = zip(*(summand.quick_total(named) for summand in summands), strict=True)
    return sum(values[1:], values[0]), sum(errors[1:], errors[0])


def _log_integral(piece: Piece, named: Points) -> tuple[Array, Array]:
    logs, magnitude = piece.log_integral(named)
    return logs, EPSILON * (abs(logs) + magnitude)


@dataclass(eq=False)
class _Counted:
    """A part's log density, within the limit on work."""

    part: Part
    limited: bool = True
    points: int = 0

    def __call__(self, points: Array) -> tuple[Array, Array]:
        self.points += len(points)
        plan = self.part.plan
        work = max(self.points * plan.width, sum(s.cells.work for s in plan.direct if s.cells))
        if self.limited and (work > MAX_WORK or self.points > MAX_POINTS):
            raise self.part.too_much_work()
        return self.part.log_density(points)
