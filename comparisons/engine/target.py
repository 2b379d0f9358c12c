"""A compiled model together with one problem's numbers."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pymc as pm
import pytensor
from pymc.logprob.transforms import CircularTransform

from bothways.comparisons.engine.compiled import GOAL, Compiled, Goal
from bothways.comparisons.engine.coordinates import Coordinates
from bothways.comparisons.engine.flat import Bound
from bothways.comparisons.engine.functions import Inputs
from bothways.comparisons.engine.relevance import relevant
from bothways.comparisons.engine.symbolic import EPSILON as EPSILON
from bothways.comparisons.engine.symbolic import Symbolic
from bothways.comparisons.engine.tensors import Array, Tensor
from bothways.models.recipe import Arguments, Recipe, widened

type Point = list[Array]
"""Draws of the model's free variables, in the model's order, each along its first axis."""

type LogDensity = Callable[[Array], tuple[float, Array]]

_COMPILED: dict[Any, tuple[Compiled, dict[str, Tensor]]] = {}
"""By recipe and structure. Only code is reused: every problem supplies all of its own numbers."""


@dataclass(frozen=True, eq=False)
class Target:
    compiled: Compiled
    inputs: Inputs = field(default_factory=dict)
    offset: float = 0.0
    """The constant that compressing the data took out of the log likelihood."""
    offset_error: float = 0.0
    mismatch: float = 0.0
    """How far from constant the difference was found to be: rounding, which checks must allow."""

    @classmethod
    def of_model(
        cls,
        model: pm.Model,
        parameters: Mapping[str, Tensor],
        scaled_by: Mapping[str, str],
        only: Collection[Tensor],
        layout: type[Coordinates] = Coordinates,
    ) -> Self:
        return cls(Compiled(Symbolic.of(model, parameters, 1.0, only), scaled_by, layout))

    @classmethod
    def of_recipe(cls, recipe: Recipe, names: tuple[str, ...], arguments: Arguments) -> Self:
        structure = {k: v for k, v in arguments.items() if v is None or isinstance(v, bool | str)}
        numbers = {k: _as_array(v) for k, v in arguments.items() if k not in structure}
        weights = arguments.get("weights", np.ones(size(recipe, arguments)))
        numbers["weights"] = np.array(weights, dtype=float, order="C")
        types = frozenset((k, v.dtype, v.ndim) for k, v in numbers.items())
        key = recipe, frozenset(structure.items()), types
        if key not in _COMPILED:
            shared = {k: pytensor.shared(v, name=k) for k, v in numbers.items()}
            model = recipe.model_for(structure | shared)
            parameters = {name: model[name] for name in names}
            kept = relevant(model, parameters.values(), all_data=True)
            symbolic = Symbolic.of(model, parameters, shared["weights"], kept)
            _COMPILED[key] = Compiled(symbolic, recipe.scaled_by), shared
        compiled, shared = _COMPILED[key]
        return cls(compiled, {shared[name]: value for name, value in numbers.items()})

    @cached_property
    def pieces(self) -> list[Array]:
        """PyMC's starting point, in unconstrained coordinates."""
        pieces = self.compiled.start(self.inputs)
        return [np.nan_to_num(piece, posinf=0, neginf=0) for piece in pieces]

    def anchored(self, anchor: Array | list[float]) -> Self:
        """Ready to be evaluated in u; see `Coordinates.anchor`."""
        coordinates = self.compiled.coordinates
        layout: dict[Tensor, Array] = {coordinates.anchor: np.array(anchor, dtype=float)}
        layout[coordinates.is_anchored] = np.array(float(len(anchor) > 0))
        if not len(anchor):
            layout[coordinates.anchor] = np.zeros(sum(piece.size for piece in self.pieces))
        if coordinates.anchor not in self.inputs:
            shapes = [np.array(piece.shape) for piece in self.pieces if piece.ndim]
            layout |= dict(zip(coordinates.shapes, shapes, strict=True))
        return replace(self, inputs={**self.inputs, **layout})

    def relative(self, u: Array) -> Array:
        """A point from before the anchor was set, in the coordinates that hold now."""
        return self.compiled.relative(self.inputs, u[None])[0][0]

    def bound(self, goal: Goal, value_only: bool = False) -> Bound:
        """u → the log density, followed by its gradient if there is a formula for that."""
        width = self.compiled.coordinates.width(self.inputs)
        inputs = {**self.inputs, GOAL: np.array(float(goal.value))}
        return self.compiled.gradient.bound(width, inputs, value_only)

    @property
    def has_gradient(self) -> bool:
        return len(self.compiled.gradient.outputs) > 1

    def log_density(self, goal: Goal) -> LogDensity:
        f = self.bound(goal) if self.has_gradient else _by_differences(self.bound(goal))

        def evaluate(u: Array) -> tuple[float, Array]:
            try:
                found = f(u)
            except np.linalg.LinAlgError:  # far out, a matrix can be singular to rounding
                return -np.inf, np.full(len(u), np.nan)
            return found.item(0), found[1:]

        return evaluate

    def heights(self, u: Array, often: bool = False) -> Array:
        """The log density that is sampled, at each row of u, with all of its constants.

        If it is wanted `often`, a second tape that leaves out the gradient is worth recording.
        """
        try:
            return self.bound(Goal.SAMPLE, value_only=often).each_row(u, 1)[:, 0] + self.offset
        except np.linalg.LinAlgError:
            f = self.log_density(Goal.SAMPLE)
            return np.array([f(row)[0] for row in u]) + self.offset

    def point(self, u: Array, rng: np.random.Generator) -> Point:
        return list(self.compiled.free_values(self.inputs, u, rng.random(len(u))))

    def parameters(self, point: Point) -> dict[str, Array]:
        symbolic = self.compiled.symbolic
        if not symbolic.is_direct():
            values = self.compiled.parameters(self.inputs, *point)
            return dict(zip(symbolic.parameters, values, strict=True))
        by_placeholder = dict(zip(symbolic.values.values(), point, strict=True))
        return {name: by_placeholder[value] for name, value in symbolic.parameters.items()}

    def point_of(self, parameters: Mapping[str, Array]) -> Point:
        """The inverse of `parameters`, for a model whose free variables they are."""
        symbolic = self.compiled.symbolic
        by_placeholder = {value: parameters[name] for name, value in symbolic.parameters.items()}
        point = []
        for rv, placeholder in symbolic.values.items():
            values = np.asarray(by_placeholder[placeholder])
            if isinstance(symbolic.transforms[rv], CircularTransform):
                values = values - 2 * np.pi * np.round(values / (2 * np.pi))
            with np.errstate(invalid="ignore"):
                point.append(values.astype(placeholder.dtype))
        return point

    def terms(self, point: Point) -> tuple[Array, Array, Array]:
        """Log prior, log likelihood, and a bound on the rounding in their sum."""
        log_prior, log_likelihood, magnitude = self.compiled.density(self.inputs, *point)
        rounding = 4 * self.compiled.symbolic.precision * magnitude
        return log_prior, log_likelihood + self.offset, rounding

    def height(self, point: Point, goal: Goal = Goal.MAP) -> Array:
        """The joint log density or, for ML, the log likelihood."""
        log_prior, log_likelihood, _ = self.terms(point)
        with np.errstate(invalid="ignore"):
            return log_likelihood if goal is Goal.ML else log_prior + log_likelihood

    def joint(self, point: Point, goal: Goal = Goal.MAP) -> tuple[Array, Array]:
        """What `height` gives, and how far floating point alone could move it.

        That is the rounding of its sum, and the effect of the last bits of the point itself: on
        data at 1e9 ± 1e-3 those bits are what limit any comparison.
        """
        copies = [nudged(values, self.compiled.symbolic.precision) for values in point]
        log_prior, log_likelihood, rounding = (t.reshape(5, -1) for t in self.terms(copies))
        with np.errstate(invalid="ignore"):
            heights = log_likelihood if goal is Goal.ML else log_prior + log_likelihood
        in_sum = np.where(np.isneginf(heights[0]), 0, rounding[0])
        return heights[0], in_sum + 2 * largest_move(heights) + 4 * self.mismatch


def _by_differences(logp: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """A log density with a numerical gradient. NUTS stays exact however rough that is."""

    @np.errstate(all="ignore")
    def with_gradient(u: Array) -> Array:
        steps = np.diag(1e-5 + 1e-9 * np.abs(u))
        rises = [logp(u + step)[0] - logp(u - step)[0] for step in steps]
        return np.concatenate([logp(u), np.array(rises) / (2 * np.diag(steps))])

    return with_gradient


def size(recipe: Recipe, arguments: Arguments) -> int:
    return next(len(arguments[k]) for k in recipe.per_observation if arguments.get(k) is not None)


def in_pieces(recipe: Recipe, arguments: Arguments) -> Iterator[Arguments]:
    """The same arguments with a slice of the observations at a time, small enough for the cache."""
    names = [k for k in (*recipe.per_observation, "weights") if arguments.get(k) is not None]
    step = max(2**15 // max(np.size(arguments[k][:1]) for k in names), 1)
    for start in range(0, size(recipe, arguments), step):
        yield arguments | {k: arguments[k][start : start + step] for k in names}


def _as_array(value: Any) -> Array:
    """One layout for every array, so that Numba compiles one version."""
    array = np.asarray(widened(value))
    return np.array(array, dtype=float if array.dtype.kind == "f" else np.int64, order="C")


def nudged(values: Array, precision: float = EPSILON) -> Array:
    """The values, followed by four copies that differ from them in the last two bits."""
    signs = _signs(values.shape[1:])
    step = 4 * precision if values.dtype.kind == "f" else 0
    with np.errstate(over="ignore"):
        return np.concatenate([values, *(values * (1 + step * s) for s in (*signs, *-signs))])


@lru_cache(maxsize=32)
def _signs(shape: tuple[int, ...]) -> Array:
    signs = np.random.default_rng(1 + len(shape)).choice([-1, 1], (2, *shape))
    if len(shape) == 2 and shape[0] == shape[1]:  # a covariance stays symmetric
        signs = np.triu(signs) + np.triu(signs, 1).mT
        signs[0] = 2 * np.eye(shape[0]) - 1  # which always moves its smallest eigenvalue
    return signs


@np.errstate(invalid="ignore")
def largest_move(results: Array) -> Array:
    """How far the results for `nudged` copies, in rows 1 to 4, lie from those in row 0."""
    return np.where(results[1:] == results[0], 0, np.abs(results[1:] - results[0])).max(axis=0)
