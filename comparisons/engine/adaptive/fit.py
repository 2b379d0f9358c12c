"""A model made ready to sample, with no recipe that says where its peaks and funnels are."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bothways.comparisons.engine.adaptive.centring import Centring
from bothways.comparisons.engine.adaptive.integers import Block
from bothways.comparisons.engine.adaptive.pilot import (
    DENSE,
    ascend,
    holding,
    possible_start,
    run_pilot,
    with_sites,
)
from bothways.comparisons.engine.adaptive.region import Region
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.optimise import Peak, find_peak, polish_in_own_basis
from bothways.comparisons.engine.rewrites import compiling
from bothways.comparisons.engine.target import LogDensity, Point, Target
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import fit_map

SLIGHT = 12
"""A peak whose mass is less than the main one's by this much, in logs, is left out."""


def adaptive(target: Target) -> Target:
    """The same model, in coordinates that the engine tunes for itself."""
    return replace(target, compiled=replace(target.compiled, layout=Centring))


@dataclass(frozen=True, eq=False)
class AdaptedFit(Fit):
    regions: list[Region]
    """One for each separate peak."""
    blocks: list[Block]
    visited: Array
    """Points of u where the posterior has mass."""

    @classmethod
    @np.errstate(all="ignore")
    def adapted_to(cls, target: Target, rng: np.random.Generator) -> Self:
        """The target must come from `adaptive`."""
        centring = target.compiled.coordinates
        assert isinstance(centring, Centring)
        n = centring.continuous
        target = with_sites(target, centring, np.zeros((2, n)))
        with compiling():  # Numba compiles at the first call
            start = possible_start(target.log_density(Goal.SAMPLE), centring)
        visited, starts, region = np.empty((0, n)), [start], None
        if centring.spans or n > DENSE or (centring.is_child | centring.is_angle).any():
            pilot = run_pilot(target, centring, start, rng)
            target, region = pilot.target, Region.of_draws(pilot.draws[..., :n])
            visited, starts = np.concatenate(pilot.draws), list(pilot.draws[:, -1])
            if centring.spans or n > DENSE:
                height = target.log_density(Goal.SAMPLE)(starts[0])[0]
                peak, linear = Peak(region.centre, height, region.basis), region.transport_map
                return cls(target, linear, [peak], False, [], [], [region], pilot.blocks, visited)

        f = target.log_density(Goal.SAMPLE)
        peaks, regions = zip(*_separate_peaks(f, starts, region, rng), strict=True)
        transport_map, cliff = fit_map(f, peaks[0])
        regions = (region,) if region and len(regions) == 1 else regions
        around = [each.to_u(rng.normal(size=(50, n)) / 3) for each in regions]
        visited = np.concatenate([[peak.position for peak in peaks], visited, *around])
        return cls(target, transport_map, [*peaks], cliff, [], [], [*regions], [], visited)

    @property
    def is_decentred(self) -> bool:
        centring = self.target.compiled.coordinates
        return isinstance(centring, Centring) and bool(centring.is_child.any())

    def scatter(self, count: int, width: float, rng: np.random.Generator) -> Point:
        u, basis = rng.choice(self.visited, count), self.regions[0].basis
        u[:, : len(basis)] += rng.normal(0, 0.8 * width, (count, len(basis))) @ basis
        return self.target.point(u, rng)

    def nearby(self, count: int, rng: np.random.Generator) -> Point:
        return self.scatter(count, 0.01, rng)

    @np.errstate(all="ignore")
    def optimum(self, goal: Goal) -> Point:
        """The best of several climbs. That of a hierarchy may lie far from all of its mass."""
        f, basis = self.target.log_density(goal), self.regions[0].basis
        n, rng = len(basis), np.random.default_rng(0)
        ranked = self.visited[np.argsort([-f(u)[0] for u in self.visited])]
        _, firsts = np.unique(ranked[:, n:], axis=0, return_index=True)
        starts = [*ranked[np.sort(firsts)[:6]], *self.visited[: len(self.peaks)]]
        if not n:
            return self.target.point(ranked[:1], rng)
        ends = [np.r_[ascend(holding(f, u[n:]), u[:n], basis), u[n:]] for u in starts]
        best = max(ends, key=lambda u: f(u)[0])
        if n <= DENSE:
            best[:n] = polish_in_own_basis(holding(f, best[n:]), best[:n], basis)
        return self.target.point(best[None], rng)


def _separate_peaks(
    f: LogDensity, starts: list[Array], region: Region | None, rng: np.random.Generator
) -> list[tuple[Peak, Region]]:
    """Those found from `starts` and from points far around them, the one with most mass first."""
    n = len(starts[0])
    peaks = [find_peak(f, starts[0], basis=region.basis if region else None)]
    spreads = np.geomspace(1, 100, 12 if n <= 4 else 4 if n <= 16 else 0)
    steps = [spread * rng.normal(size=n) for spread in spreads]
    far = [starts[0] + step for step in steps] + [-peaks[0].position] * (n <= 16)
    far += [peaks[0].position - 3 * step @ peaks[0].basis for step in steps]
    first = Region.of_peak(f, peaks[0])
    for u in (*starts[1:], *far):
        if np.isfinite(f(u)[0]):
            u = ascend(f, u, first.basis)
            known = (np.linalg.solve(peak.basis.T, u - peak.position) for peak in peaks)
            if min(map(np.linalg.norm, known)) > 1 and f(u)[0] > peaks[0].height - 100:
                peaks.append(find_peak(f, u, basis=first.basis, rounds=12))

    def mass(pair: tuple[Peak, Region]) -> float:
        return float(np.nan_to_num(pair[0].height + pair[1].log_volume, nan=-np.inf))

    kept: list[tuple[Peak, Region]] = []
    for pair in sorted(((p, Region.of_peak(f, p)) for p in peaks), key=mass, reverse=True):
        if not kept or (
            mass(pair) > mass(kept[0]) - SLIGHT
            and _is_peak(f, pair[0])
            and all(_has_valley(f, pair[0], other) for other, _ in kept)
        ):
            kept.append(pair)
    return kept


def _is_peak(f: LogDensity, peak: Peak) -> bool:
    return bool(np.abs(peak.basis @ f(peak.position)[1]).max() < 0.3)


def _has_valley(f: LogDensity, peak: Peak, other: Peak) -> bool:
    between = np.linspace(peak.position, other.position, 21)
    return not all(f(u)[0] > min(peak.height, other.height) - 1 for u in between)
