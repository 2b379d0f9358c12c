"""One model made ready to sample: its peaks, its MAP and its chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bothways.comparisons.engine.chart import Chart, survey, unfold_all
from bothways.comparisons.engine.compiled import Array
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.optimise import (
    Peak,
    find_peak,
    highest_integer,
    last_possible,
    polish,
)
from bothways.comparisons.engine.rewrites import settings
from bothways.comparisons.engine.samplers import Method, run_chains
from bothways.comparisons.engine.target import Point, Target, in_pieces, size
from bothways.models.recipe import Arguments, Recipe

LARGEST_INTEGER = 2.0**62


@dataclass(frozen=True, eq=False)
class Run:
    z: Array
    """The sampler's own coordinates, shaped (chain, draw, axis)."""
    draws: dict[str, Array]
    """Each parameter, shaped (chain, draw, ...)."""
    statistics: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Fit:
    target: Target
    chart: Chart
    peaks: list[Peak]
    """The distinct peaks that were found, highest first, in the coordinates with no anchor."""
    cliff: bool
    """Whether the density stops being computable where it still has mass."""

    @classmethod
    def of(cls, target: Target, alternatives: Sequence[Target] = ()) -> Self:
        anchor = _support(target) if target.compiled.coordinates.discrete else []
        target, *alternatives = (each.anchored(anchor) for each in (target, *alternatives))
        f = target.log_density(jacobian=True)
        with settings():  # Numba compiles at the first call
            starts = [find_peak(a.log_density(jacobian=True), _start(a)) for a in alternatives]
            positions = [start.position for start in starts] or [_start(target)]
            peaks = _distinct([find_peak(f, position) for position in positions])
        main, others = peaks[0], [peak.position for peak in peaks[1:]]
        if target.compiled.coordinates.anchored:
            target = target.anchored(main.position)
            f = target.log_density(jacobian=True)
            main, *rest = (find_peak(f, target.relative(peak.position)) for peak in peaks)
            others = [peak.position for peak in rest]
        chart, cliff = survey(f, main, others)
        return cls(target, chart, peaks, cliff)

    @classmethod
    def of_recipe(cls, recipe: Recipe, names: tuple[str, ...], arguments: Arguments) -> Self:
        """Fit to a few weighted observations, once the full data confirm that they will do."""

        def fit(arguments: Arguments) -> Self:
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
        return replace(quick, target=replace(quick.target, offset=offset, offset_error=allowed))

    def mode(self) -> Point:
        """The numerical MAP: the peak of the parameters' density, with no Jacobian."""
        target = self._unanchored
        if target.compiled.coordinates.discrete:
            low, count = target.inputs[target.compiled.coordinates.anchor]
            high = min(low + count - 1, LARGEST_INTEGER)
            return _integers([highest_integer(lambda k: _joint_at(target, k), low, high)])
        f = target.log_density(jacobian=False)
        best = max((polish(f, p.position, p.basis) for p in self.peaks), key=lambda u: f(u)[0])
        return target.point(best[None], np.random.default_rng(0))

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
        return Run(run.z, by_chain, run.statistics)

    @property
    def _unanchored(self) -> Target:
        """The target in the coordinates of `peaks`."""
        return (
            self.target.anchored([]) if self.target.compiled.coordinates.anchored else self.target
        )


def _start(target: Target) -> Array:
    """PyMC's starting point or, if the data rule that out, the nearest that they allow."""
    if target.compiled.coordinates.discrete:
        return np.zeros(1)
    start = np.concatenate([piece.ravel() for piece in target.pieces])
    f, rng = target.log_density(jacobian=True), np.random.default_rng(0)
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


def _support(target: Target) -> list[float]:
    """The lowest possible value of a discrete variable, and the number of possible values."""
    guesses = np.r_[target.pieces[0], np.arange(2048), np.geomspace(2048, 1e15, 2048).round()]
    possible = (
        guesses[:1]
        if _joint_at(target, guesses[:1])[0] > -np.inf
        else guesses[_joint_at(target, guesses) > -np.inf]
    )
    if not possible.size:
        raise Unsupported("no value of its discrete variable was found that the data allow")
    low, high = (
        last_possible(lambda k: _joint_at(target, k), possible[0], far)
        for far in (-LARGEST_INTEGER, LARGEST_INTEGER)
    )
    if low < -1e15:
        raise Unsupported("its discrete variable has no lower bound")
    return [low, high - low + 1]


def _joint_at(target: Target, values: Array) -> Array:
    log_prior, log_likelihood, _ = target.terms(_integers(values))
    return log_prior + log_likelihood


def _integers(values: Array) -> Point:
    return [np.asarray(values).astype(np.int64)]
