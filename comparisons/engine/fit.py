"""One model made ready to sample: its peaks, its MAP and its chart."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from bothways.comparisons.engine import search
from bothways.comparisons.engine.compiled import Array, Goal
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.optimise import Peak, find_peak, polish, polish_in_own_basis
from bothways.comparisons.engine.rewrites import compiling
from bothways.comparisons.engine.samplers import Method, run_chains
from bothways.comparisons.engine.target import Point, Target, in_pieces, size
from bothways.comparisons.engine.transport import Chart, survey, unfold_all
from bothways.models.recipe import Arguments, Recipe


@dataclass(frozen=True, eq=False)
class Run:
    z: Array
    """The sampler's own coordinates, shaped (chain, draw, axis)."""
    draws: dict[str, Array]
    """Each parameter, shaped (chain, draw, ...)."""
    statistics: dict[str, Array]
    method: str
    """The method that was really used."""


@dataclass(frozen=True, eq=False)
class Fit:
    target: Target
    chart: Chart
    peaks: list[Peak]
    """The distinct peaks that were found, highest first, in the coordinates with no anchor."""
    cliff: bool
    """Whether the density stops being computable where it still has mass."""
    stretches: list[tuple[float, float]]
    """For a discrete variable, the ends of each stretch of possible values that was found."""
    starts: list[Array]
    """For a mixture, each component's own peak. Without the Jacobian, any of them may be a peak."""

    @classmethod
    def of(cls, target: Target, alternatives: Sequence[Target] = ()) -> Self:
        stretches, anchor = [], []
        if target.compiled.coordinates.discrete:
            stretches = sorted({_support(target), *_each(_support, alternatives)})
            anchor = [stretches[0][0], max(high for _, high in stretches) - stretches[0][0] + 1]
        target, *alternatives = (each.anchored(anchor) for each in (target, *alternatives))
        f = target.log_density(Goal.SAMPLE)
        with compiling():  # Numba compiles at the first call
            starts = _each(_own_peak, alternatives)
            peaks = _distinct([find_peak(f, start) for start in starts or [_start(target)]])
        main, others = peaks[0], [peak.position for peak in peaks[1:]]
        # Measuring a location in sds from one peak would smear the others into ridges.
        if target.compiled.coordinates.anchored and not (others and target.compiled.scaled_by):
            target = target.anchored(main.position)
            f = target.log_density(Goal.SAMPLE)
            main, *rest = (find_peak(f, target.relative(peak.position)) for peak in peaks)
            others = [peak.position for peak in rest]
        chart, cliff = survey(f, main, others)
        return cls(target, chart, peaks, cliff, stretches, starts if len(starts) > 1 else [])

    @classmethod
    @np.errstate(all="ignore")
    def of_recipe(
        cls, recipe: Recipe, names: tuple[str, ...], arguments: Arguments, most: float = np.inf
    ) -> "Fit":
        """Fit to a few weighted observations, once the full data confirm that they will do."""

        def fit(arguments: Arguments) -> "Fit":
            if (count := size(recipe, arguments)) > most:
                raise ValueError(
                    f"these {count:,} observations cannot be summarised for the sampler, and the "
                    f"limit for such data is {most:,}. `solve` needs no sampling"
                )
            variants = arguments, *recipe.alternatives(arguments)
            target, *others = (Target.of_recipe(recipe, names, each) for each in variants)
            return cls.of(target, others)

        few = recipe.compress(arguments) if size(recipe, arguments) > 16 else arguments
        if few is arguments:
            return fit(arguments)
        quick = fit(few)
        point = quick.scatter(3, 1.5, np.random.default_rng(0))
        pieces = (Target.of_recipe(recipe, names, piece) for piece in in_pieces(recipe, arguments))
        full = np.sum([t.compiled.log_likelihood(t.inputs, *point)[0] for t in pieces], axis=0)
        gaps, rounding = full - quick.target.terms(point)[1], quick.target.joint(point)[1]
        allowed = 8 * (rounding.max() + np.spacing(np.abs(full).max()))
        if not np.ptp(gaps) <= allowed:
            return fit(arguments)
        offset = float(gaps.mean()) if abs(gaps.mean()) > allowed else 0.0
        return replace(
            quick,
            target=replace(
                quick.target, offset=offset, offset_error=allowed, mismatch=np.ptp(gaps)
            ),
        )

    @property
    def separate_peaks(self) -> bool:
        return len(self.peaks) > 1 or any(b[0] > a[1] + 1 for a, b in pairwise(self.stretches))

    @property
    def steady(self) -> bool:
        """Whether the log density is known well enough, in floating point, to be followed."""
        return bool(np.spacing(abs(self.peaks[0].height)) < 0.5)

    def methods(self) -> list[Method]:
        """The step methods that suit this density, best first."""
        if len(self.chart.centre) > 4:  # the slice sampler moves one coordinate at a time
            return ["NUTS", "NUTS with small steps"]
        # The chart jumps across a deep valley, which a gradient cannot follow.
        return ["slice"] if self.separate_peaks else ["NUTS", "slice"]

    def optimum(self, goal: Goal) -> Point:
        """The numerical MAP or ML estimate."""
        target = self._unanchored
        if target.compiled.coordinates.discrete:
            height, stretches = _along(target, goal), self.stretches
            if goal is Goal.ML:  # the likelihood reaches beyond the bounds of the prior
                stretches = [search.support(height, stretches[0][0])]
            found = np.array([search.highest_integer(height, *ends) for ends in stretches])
            return [found[[height(found).argmax()]].astype(np.int64)]
        rng = np.random.default_rng(0)
        if target.compiled.symbolic.is_one_bounded_variable():
            # The optimum may lie on the bound or beyond, so the transform must have no part in it.
            height = _along(target, goal)
            (starts,) = target.point(np.array([peak.position for peak in self.peaks]), rng)
            found = np.array([search.highest_real(height, start) for start in starts])
            return [found[[height(found).argmax()]]]
        f = target.log_density(goal)
        climb = polish_in_own_basis if goal is Goal.ML else polish
        starts = [(peak.position, peak.basis) for peak in self.peaks]
        starts += [(start, self.peaks[0].basis / 10) for start in self.starts if goal is Goal.MAP]
        best = max((climb(f, *start) for start in starts), key=lambda u: f(u)[0])
        return target.point(best[None], rng)

    def scatter(self, count: int, width: float, rng: np.random.Generator) -> Point:
        """Points spread about `width` times as widely as the posterior."""
        z = rng.normal(0, width, (count, len(self.chart.centre)))
        return self.target.point(unfold_all(z, *self.chart), rng)

    def nearby(self, count: int, rng: np.random.Generator) -> Point:
        """Points within about one unconstrained unit of the peak, or one sd if that is less."""
        lengths = np.abs(self.peaks[0].basis).max(axis=0).clip(max=1)
        steps = rng.normal(size=(count, len(lengths))) * lengths
        return self._unanchored.point(self.peaks[0].position + steps, rng)

    def sample(
        self, method: Method, draws: int, chains: int, rng: np.random.Generator, native: bool
    ) -> Run:
        seed = int(rng.integers(2**62))
        run = run_chains(self.target, self.chart, method, draws, chains, seed, native)
        z = np.ascontiguousarray(run.z).reshape(chains * draws, -1)
        point = self.target.point(unfold_all(z, *self.chart), rng)
        by_chain = {
            name: values.reshape(chains, draws, *values.shape[1:])
            for name, values in self.target.parameters(point).items()
        }
        used = f"pm.sample's {method}" if run.fell_back else method
        return Run(run.z, by_chain, run.statistics, used)

    @property
    def _unanchored(self) -> Target:
        """The target in the coordinates of `peaks`."""
        return (
            self.target.anchored([]) if self.target.compiled.coordinates.anchored else self.target
        )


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
