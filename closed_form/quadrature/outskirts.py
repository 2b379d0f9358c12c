"""Whether the mean of a function depends on the far tails, where a rule has no nodes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bothways.closed_form.quadrature.lines import Lines
from bothways.closed_form.quadrature.nested import Nested
from bothways.closed_form.quadrature.nodes import patches, sums
from bothways.closed_form.quadrature.scan import DEEP, Scan
from bothways.closed_form.quadrature.tails import Tails, last_points
from bothways.closed_form.types import Array


@dataclass(frozen=True, eq=False)
class Outskirts:
    """Nodes at each point of one variable's scan, which reaches far past the mass."""

    lines: Lines
    scan: Scan
    points: Array
    weights: Array
    """Given the point of the scan."""
    source: Array
    """Which point that is."""

    @classmethod
    def of(cls, nested: Nested, lines: Lines) -> Self:
        scan, panels = lines.scan, lines.ordered
        ends = lines.rule.position(scan.u)
        wanted = (ends <= panels.left[0]) | (ends >= panels.right[-1])
        tail = last_points(scan)[2, 0]
        wanted[: tail[0] + 1] = wanted[tail[1] :] = True
        scan = scan[wanted & (scan.value > scan.best[0] - DEEP / 2)]
        points = np.repeat(nested.peaks.points[:1], len(scan.u), axis=0)
        points[:, nested.order[0]] = lines.rule.coordinate.to_x(scan.u)
        if not len(points):
            return cls(lines, scan, points, np.ones(0), np.zeros(0, int))
        found = patches(nested, points, np.ones(len(points)), slight=1e-10)
        parts = zip(*((patch.points, patch.weights, patch.source) for patch in found), strict=True)
        return cls(lines, scan, *map(np.concatenate, parts))

    def judge(self, values: Array) -> tuple[Array, Array]:
        """From a function's values at the points: what each column's mean may be missing, and the
        sign of its divergence on each side."""
        lines, width, count = self.lines, values.shape[1], len(self.scan.u)
        terms = self.weights[:, None] * values
        size, signed = (sums(self.source, each, count).T for each in (abs(terms), terms))
        known = np.isfinite(size) & (np.bincount(self.source, minlength=count) > 0)
        missing, signs = np.zeros(width), np.zeros((width, 2))
        if not known.any():
            return missing, signs
        # Each column is a line of its own, through the points at which it is known.
        (column, point), size, signed = np.nonzero(known), size[known], signed[known]
        scan, logs = replace(self.scan[point], count=width, line=column), np.log(size)
        tails = Tails.of(scan, lines.rule.coordinate, logs)
        mass = np.exp(scan.value + logs - lines.log_total[0])
        strips = np.diff(scan.u) * (mass[1:] + mass[:-1]) / 2
        ends, bounds = lines.rule.position(scan.u), np.searchsorted(column, np.arange(width + 1))
        sides = ends <= lines.ordered.left[0], ends >= lines.ordered.right[-1]
        for side, outside in enumerate(sides):
            counted = scan.joined & outside[1:] & outside[:-1]
            missing += np.bincount(column[1:][counted], strips[counted], width)
            if not self._reaches(side):
                continue
            steps = np.arange(3)
            rows = bounds[1:, None] - 1 - steps if side else bounds[:-1, None] + steps
            rows = np.clip(rows, 0, len(column) - 1)
            last = rows[:, 0]
            judged = (scan.u[last] == lines.scan.u[-side]) | outside[rows].all(axis=1)
            judged &= np.diff(bounds) >= 3
            endless = judged & tails.endless[:, side] & (logs[rows].min(axis=1) > -np.inf)
            clear = tails.steady[:, side] & (abs(signed[last]) > size[last] / 2)
            signs[endless, side] = np.where(clear, np.sign(signed[last]), np.nan)[endless]
            if lines.beyond[0, side] > 0:  # the nodes take f to be constant along the tail
                change = abs(1 - tails.decay[:, side] / lines.tails.decay[0, side])
                beyond = np.exp(tails.log_mass[:, side] - lines.log_total[0])
                missing += np.where(judged & ~endless, np.nan_to_num(beyond * change), 0)
        return missing, signs

    def _reaches(self, side: int) -> bool:
        """Whether the density goes on past this end of the scan."""
        value = self.lines.scan.value
        return not self.lines.rule.coordinate.axis.periodic and value[-side] > -np.inf
