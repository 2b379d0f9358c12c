"""Integrals over one variable, along many lines at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from scipy.special import legendre_p_all

from bothways.closed_form.quadrature.panels import Measure, Panels, Tilt, cover, highest, refine
from bothways.closed_form.quadrature.rules import INTEGRAL, NODES, SIZE, Lobatto
from bothways.closed_form.quadrature.scan import Along, Scan, greatest
from bothways.closed_form.quadrature.tails import Tails
from bothways.closed_form.types import Array

AREAS = legendre.legvander(NODES, SIZE).T


@dataclass(frozen=True, eq=False)
class Lines:
    rule: Lobatto
    scan: Scan
    panels: Panels
    tails: Tails
    left_out: Array
    """The log of the most mass that lies between the panels and the tails."""

    def integral(self, tilt: Tilt | None = None) -> tuple[Array, Array]:
        """The log of each line's integral of density × exp(tilt), and its relative error."""
        panels, count, tails = self.panels, self.scan.count, self.tails
        logs = panels.log_mass
        if tilt:
            tails = Tails.of(self.scan, self.rule.coordinate, tilt(self.scan.u))
            logs = logs + tilt(panels.u)
        unit = greatest(panels.line, highest(logs), count)
        unit = np.maximum(unit, tails.log_mass.max(axis=1))
        unit[unit == -np.inf] = 0
        measure, beyond = Measure.of(panels, self.rule, unit, tilt), np.exp(tails.log_mass.T - unit)
        total = np.bincount(panels.line, measure.mass, count) + beyond.sum(axis=0)
        error = np.bincount(panels.line, measure.rough + measure.noise, count)
        error = error + (beyond * tails.doubt.T).sum(axis=0)
        if not tilt:
            error += np.exp(self.left_out - unit)
        return unit + np.log(total), np.where(error == 0, 0, error / total)

    @cached_property
    def log_total(self) -> Array:
        return self.integral()[0]

    @cached_property
    def ordered(self) -> Panels:
        return self.panels[np.lexsort((self.panels.left, self.panels.line))]

    @cached_property
    def masses(self) -> Array:
        """The probability of each node of the ordered panels, given its line."""
        return np.exp(self.ordered.log_mass - self.log_total[self.ordered.line, None])

    @cached_property
    def beyond(self) -> Array:
        """The probability of each tail."""
        return np.nan_to_num(np.exp(self.tails.log_mass - self.log_total[:, None]))

    @cached_property
    def before(self) -> Array:
        """The probability to the left of each ordered panel."""
        line, sums = (
            self.ordered.line,
            np.append(0, np.nan_to_num(self.masses.sum(axis=1)).cumsum()),
        )
        return sums[:-1] - sums[np.searchsorted(line, line)] + self.beyond[line, 0]

    @cached_property
    def _series(self) -> tuple[Array, Array, Array]:
        """For each ordered panel: its density and its CDF as series, and the CDF at its nodes."""
        density = self.rule.series(self.ordered.left, self.ordered.right, self.masses)
        return density.T, (density @ INTEGRAL).T, density @ INTEGRAL @ AREAS

    def quantile(self, line: Array, q: Array) -> Array:
        """The u with probability q below it, if u is continuous; `nan` on an empty line."""
        panels, tails, beyond = self.ordered, self.tails, self.beyond[line]
        if not len(panels.line):
            return np.full(len(q), np.nan)
        at = np.searchsorted(2 * panels.line + self.before, 2 * line + q) - 1
        at = np.minimum(np.maximum(at, np.searchsorted(panels.line, line)), len(panels.line) - 1)
        t = self._within(at, q - self.before[at])
        u = panels.left[at] + (panels.right - panels.left)[at] * (t + 1) / 2
        for side, (outside, sign) in enumerate([(q, -1), (1 - q, 1)]):
            past = np.log(beyond[:, side] / outside) / tails.decay[line, side]
            u = np.where(outside < beyond[:, side], tails.u[line, side] + sign * past, u)
        return np.where(panels.line[at] == line, u, np.nan)

    def _within(self, at: Array, mass: Array) -> Array:
        """Where on [−1, 1] each panel reaches this mass: Newton's method, between two nodes."""
        density, area, at_nodes = self._series
        node = np.clip((at_nodes[at] < mass[:, None]).sum(axis=1), 1, SIZE - 1)
        low, high, below = NODES[node - 1], NODES[node], at_nodes[at, node - 1]
        share = np.clip(np.nan_to_num((mass - below) / (at_nodes[at, node] - below)), 0, 1)
        t, density, area = low + (high - low) * share, density[:, at], area[:, at]
        for _ in range(4):
            basis = _basis(t)
            excess = np.einsum("np,np->p", basis, area) - mass
            low, high = np.where(excess < 0, t, low), np.where(excess < 0, high, t)
            t = t - excess / np.einsum("np,np->p", basis[:-1], density)
            t = np.where((t >= low) & (t <= high), t, (low + high) / 2)
        return t


def _basis(t: Array) -> Array:
    """The Legendre polynomials at t, a row for each. For a few values SciPy's is the quicker."""
    return legendre_p_all(SIZE, t)[0] if len(t) < 200 else legendre.legvander(t, SIZE).T


def integrate_lines(
    f: Along,
    rule: Lobatto,
    scan: Scan,
    tails: Tails,
    tolerance: Array,
    most: int,
    tilts: Sequence[Tilt] = (),
) -> Lines:
    """A line whose tolerance is `nan` gets no panels."""
    slight = 1e-4 * float(np.fmin.reduce(tolerance, initial=1e-6))
    *ends, left_out = cover(scan, rule, tilts, slight)
    wanted = ~np.isnan(tolerance[ends[0]])
    panels = Panels.on(f, rule, [end[wanted] for end in ends], scan.best)
    if len(panels.line):
        panels = refine(f, rule, panels, scan.best, tolerance, tilts, most)
    return Lines(rule, scan, panels, tails, left_out)
