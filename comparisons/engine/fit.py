"""One model made ready to sample: its peaks, its optima and its transport map."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy.optimize import minimize

from bothways.comparisons.engine import search
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.optimise import Peak, find_peak, polish, polish_in_own_basis
from bothways.comparisons.engine.rewrites import compiling
from bothways.comparisons.engine.target import Point, Target, in_pieces, size
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import TransportMap, fit_map, from_normal_rows
from bothways.models.recipe import Arguments, Recipe


@dataclass(frozen=True, eq=False)
class Fit:
    target: Target
    transport_map: TransportMap
    peaks: list[Peak]
    """The distinct peaks that were found, highest first, in the coordinates with no anchor."""
    cliff: bool
    """Whether the density stops being computable where it still has mass."""
    supports: list[tuple[float, float]]
    """For a discrete variable, the ends of each range of possible values that was found."""
    starts: list[Array]
    """For a mixture, each component's own peak. Without the Jacobian, any of them may be a peak."""

    @classmethod
    def of(cls, target: Target, alternatives: Sequence[Target] = ()) -> Self:
        """Find the peaks, and then the map. `alternatives` lead to a mixture's other peaks."""
        # A discrete variable's coordinates run between the ends of its support, so find those.
        supports, anchor = [], []
        if target.compiled.coordinates.discrete:
            supports = sorted({_support(target), *_each(_support, alternatives)})
            anchor = [supports[0][0], max(high for _, high in supports) - supports[0][0] + 1]
        target, *alternatives = (each.anchored(anchor) for each in (target, *alternatives))

        # Climb from each alternative's own peak or, if there are none, from PyMC's starting point.
        f = target.log_density(Goal.SAMPLE)
        with compiling():  # Numba compiles at the first call
            starts = _each(_own_peak, alternatives)
            peaks = _distinct([find_peak(f, start) for start in starts or [_start(target)]])
        main, others = peaks[0], [peak.position for peak in peaks[1:]]

        # Now that the main peak is known, a location can be measured from it in sds, and an angle
        # from it in half turns. That moves the peaks, so they are found again. With several peaks
        # it is not done for a location, as it would smear the others into ridges.
        if target.compiled.coordinates.anchored and not (others and target.compiled.scaled_by):
            target = target.anchored(main.position)
            f = target.log_density(Goal.SAMPLE)
            main, *rest = (find_peak(f, target.relative(peak.position)) for peak in peaks)
            others = [peak.position for peak in rest]
        transport_map, cliff = fit_map(f, main, others)
        return cls(target, transport_map, peaks, cliff, supports, starts if len(starts) > 1 else [])

    @classmethod
    @np.errstate(all="ignore")
    def of_recipe(
        cls, recipe: Recipe, names: tuple[str, ...], arguments: Arguments, most: float = np.inf
    ) -> "Fit":
        """Fit to a few weighted observations, once the full data confirm that they will do."""

        def fit(arguments: Arguments) -> "Fit":
            refuse_unsummarised(size(recipe, arguments), most)
            variants = arguments, *recipe.alternatives(arguments)
            target, *others = (Target.of_recipe(recipe, names, each) for each in variants)
            return cls.of(target, others)

        few = recipe.compress(arguments) if size(recipe, arguments) > 16 else arguments
        if few is arguments:
            return fit(arguments)
        quick = fit(few)
        point = quick.scatter(3, 1.5, np.random.default_rng(0))
        pieces = (Target.of_recipe(recipe, names, piece) for piece in in_pieces(recipe, arguments))
        reduced, *parts = (
            each.compiled.weighted_likelihood(each.inputs, *point)[0]
            for each in chain([quick.target], pieces)
        )
        return quick.confirmed(point, np.sum(parts, axis=0), reduced) or fit(arguments)

    def confirmed(self, point: Point, full: Array, reduced: Array) -> Self | None:
        """This fit to a few observations, if its log likelihood is the full one plus a constant."""
        gaps = full - reduced
        allowed = 8 * (self.target.joint(point)[1].max() + np.spacing(np.abs(full).max()))
        if not np.ptp(gaps) <= allowed < np.inf:
            return None
        offset = float(gaps.mean()) if abs(gaps.mean()) > allowed else 0.0
        target = replace(self.target, offset=offset, offset_error=allowed, mismatch=np.ptp(gaps))
        return replace(self, target=target)

    @property
    def separate_peaks(self) -> bool:
        return len(self.peaks) > 1 or any(b[0] > a[1] + 1 for a, b in pairwise(self.supports))

    @property
    def is_precise_enough(self) -> bool:
        """Whether the log density is known well enough, in floating point, to be followed."""
        return bool(np.spacing(abs(self.peaks[0].height)) < 0.5)

    def map_estimate(self) -> Point:
        return self.optimum(Goal.MAP)

    def optimum(self, goal: Goal) -> Point:
        """The numerical MAP or ML estimate."""
        target = self._unanchored
        if target.compiled.coordinates.discrete:
            height, supports = _along(target, goal), self.supports
            if goal is Goal.ML:  # the likelihood reaches beyond the bounds of the prior
                supports = [search.support(height, supports[0][0])]
            found = np.array([search.highest_integer(height, *ends) for ends in supports])
            return [found[[height(found).argmax()]].astype(np.int64)]
        rng = np.random.default_rng(0)
        if target.compiled.symbolic.is_one_bounded_variable():
            # The optimum may lie on the bound or beyond, so the transform must have no part in it.
            height = _along(target, goal)
            (at_peaks,) = target.point(np.array([peak.position for peak in self.peaks]), rng)
            found = np.array([search.highest_real(height, start) for start in at_peaks])
            return [found[[height(found).argmax()]]]
        f = target.log_density(goal)
        climb = polish_in_own_basis if goal is Goal.ML else polish
        starts = [(peak.position, peak.basis) for peak in self.peaks]
        starts += [(start, self.peaks[0].basis / 10) for start in self.starts if goal is Goal.MAP]
        best = max((climb(f, *start) for start in starts), key=lambda u: f(u)[0])
        return target.point(best[None], rng)

    def scatter(self, count: int, width: float, rng: np.random.Generator) -> Point:
        """Points spread about `width` times as widely as the posterior."""
        z = rng.normal(0, width, (count, len(self.transport_map.centre)))
        return self.target.point(from_normal_rows(z, *self.transport_map)[0], rng)

    def nearby(self, count: int, rng: np.random.Generator) -> Point:
        """Points within about one unconstrained unit of the peak, or one sd if that is less."""
        lengths = np.abs(self.peaks[0].basis).max(axis=0).clip(max=1)
        steps = rng.normal(size=(count, len(lengths))) * lengths
        return self._unanchored.point(self.peaks[0].position + steps, rng)

    @property
    def _unanchored(self) -> Target:
        """The target in the coordinates of `peaks`."""
        target = self.target
        return target.anchored([]) if target.compiled.coordinates.anchored else target


def refuse_unsummarised(count: int, most: float) -> None:
    if count > most:
        raise ValueError(
            f"these {count:,} observations cannot be summarised for the sampler, and the "
            f"limit for such data is {most:,}. `solve` needs no sampling"
        )


def map_by_bfgs(target: Target) -> Point | None:
    """The MAP of a smooth, well-scaled model, with no `Fit`. None if the search stops short.

    With hundreds of parameters this is far quicker than searching along one axis at a time.
    """
    target = target.anchored([])
    f = target.log_density(Goal.MAP)
    with compiling():
        start, limits = _start(target), {"gtol": 1e-10}
        found = minimize(lambda u: tuple(-each for each in f(u)), start, jac=True, options=limits)
    # The slope times the sd is the distance that is left, in sds.
    arrived = np.abs(found.jac) @ np.sqrt(np.diag(found.hess_inv)) < 1e-5
    return target.point(found.x[None], np.random.default_rng(0)) if arrived else None


def _each[T](attempt: Callable[[Target], T], alternatives: Sequence[Target]) -> list[T]:
    results = []
    for alternative in alternatives:
        with suppress(Unsupported):  # the data rule this one out
            results.append(attempt(alternative))
    return results


def _along(target: Target, goal: Goal) -> search.Height:
    """The log density of a model that has one scalar variable."""
    (variable,) = target.compiled.symbolic.values
    return lambda values: target.height([values.astype(variable.dtype)], goal)


def _support(target: Target) -> tuple[float, float]:
    return search.support(_along(target, Goal.MAP), float(target.pieces[0]))


def _own_peak(target: Target) -> Array:
    return find_peak(target.log_density(Goal.SAMPLE), _start(target)).position


def _start(target: Target) -> Array:
    """PyMC's starting point or, if the data rule that out, the nearest that they allow."""
    start = np.concatenate([piece.ravel() for piece in target.pieces])
    if target.compiled.coordinates.discrete:
        low, count = target.inputs[target.compiled.coordinates.anchor]
        position = np.clip(start - low + 1, 1, count)
        start = np.log(position) + np.log((count + 1) / np.maximum(count + 1 - position, 1))
    f, rng = target.log_density(Goal.SAMPLE), np.random.default_rng(0)
    for spread in (0, *np.geomspace(0.1, 300, 400)):
        u = start + spread * rng.normal(size=len(start))
        value, gradient = f(u)
        if np.isfinite(value) and np.isfinite(gradient).all():
            return u
    raise Unsupported("its density is zero or undefined at every starting point that was tried")


def _distinct(peaks: list[Peak]) -> list[Peak]:
    """Leave out repeats, and peaks too low to hold any mass."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.height):
        gaps = (np.linalg.solve(k.basis.T, peak.position - k.position) for k in kept)
        if not kept or (peak.height > kept[0].height - 30 and min(map(np.linalg.norm, gaps)) > 0.5):
            kept.append(peak)
    return kept
