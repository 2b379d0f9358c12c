"""Cover the scanned lines with panels, and halve each panel until its integral is settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from bothways.closed_form.quadrature.rules import SIZE, Lobatto
from bothways.closed_form.quadrature.scan import Along, Scan, greatest, least_mass
from bothways.closed_form.types import Array

ONES = np.ones(SIZE)
"""A product with these sums short rows sooner than `sum` does."""

type Tilt = Callable[[Array], Array]
"""The log of a function of u, such as (x − c)², whose average is to be settled as well."""


@dataclass(frozen=True, eq=False)
class Panels:
    line: Array
    left: Array
    right: Array
    u: Array
    """From here on, each panel has a row of nodes."""
    log_mass: Array
    """The log of weight × density."""
    log_doubt: Array
    """The log of that mass's error."""

    @classmethod
    def on(cls, f: Along, rule: Lobatto, ends: Sequence[Array], best: Array) -> Self:
        line, left, right = rule.fit(*ends)
        u, weights = rule.nodes(left, right)
        if (used := weights > 0).all():
            value, error = (x.reshape(u.shape) for x in f(np.repeat(line, SIZE), u.ravel()))
        else:
            value, error = np.full(u.shape, -np.inf), np.zeros(u.shape)
            value[used], error[used] = f(np.repeat(line, SIZE)[used.ravel()], u[used])
        log_weights = np.log(weights)
        log_doubt = value + np.log(error)
        if (vague := ~(error < 0.1) | ~(value < np.inf)).any():
            # For all we know, the density at such a node is as high as at the peak.
            log_doubt = np.where(vague, np.fmin(value + error, best[line, None]), log_doubt)
            value[vague] = -np.inf
        return cls(line, left, right, u, value + log_weights, log_doubt + log_weights)

    @cached_property
    def highest(self) -> Array:
        return highest(self.log_mass)

    def __getitem__(self, rows: Array) -> "Panels":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Panels(*(getattr(self, field.name).take(rows, axis=0) for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence["Panels"]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True, eq=False)
class Measure:
    """Each panel's mass and its two errors, in units of exp(`log_unit`) for its line."""

    mass: Array
    rough: Array
    """The error that halving the panel would reduce."""
    noise: Array
    """The error that it would not."""

    @classmethod
    def of(cls, panels: Panels, rule: Lobatto, log_unit: Array, tilt: Tilt | None = None) -> Self:
        shift = (tilt(panels.u) if tilt else 0) - log_unit[panels.line, None]
        masses = np.exp(np.minimum(panels.log_mass + shift, 600))
        noise = np.exp(np.minimum(panels.log_doubt + shift, 600)) @ ONES
        return cls(masses @ ONES, rule.roughness(panels.left, panels.right, masses), noise)


def highest(logs: Array) -> Array:
    """Of each panel's nodes. NumPy's `max` is slow along short rows."""
    return np.ascontiguousarray(logs.T).max(axis=0)


def cover(scan: Scan, rule: Lobatto, tilts: Sequence[Tilt], slight: float) -> tuple[Array, ...]:
    """The first panels' lines and ends, and the log of the most mass that they leave out."""
    line, gap = scan.line[1:], np.log(abs(np.diff(scan.u)))

    def log_areas(value: Array) -> Array:
        return np.where(scan.joined, np.maximum(value[:-1], value[1:]) + gap, -np.inf)

    area = log_areas(scan.value)
    floor = np.maximum(least_mass(scan), greatest(line, area, scan.count) - 30)
    share = area - floor[line]
    for tilt in tilts:
        tilted = Scan(scan.count, scan.line, scan.u, scan.value + tilt(scan.u), scan.error)
        share = np.fmax(share, log_areas(tilted.value) - least_mass(tilted)[line])
    kind = (share > np.log(slight)).astype(int) + (share > np.log(3e-4))
    if not rule.coordinate.axis.integer:  # the scan has made the gap at an edge negligible
        kind[np.minimum(scan.value[:-1], scan.value[1:]) == -np.inf] = 0
    cut = np.diff(kind, prepend=0, append=0) != 0
    peaks = scan.peaks
    cut[peaks[2 * scan.value[peaks] - scan.value[peaks - 1] - scan.value[peaks + 1] > 1e-3]] = True
    cuts = np.flatnonzero(cut)
    used = kind[cuts[:-1]] > 0
    starts, ends = cuts[:-1][used], cuts[1:][used]
    left_out = greatest(line, np.where(kind == 0, area, -np.inf), scan.count) + 1
    return scan.line[starts], rule.position(scan.u[starts]), rule.position(scan.u[ends]), left_out


def refine(
    f: Along,
    rule: Lobatto,
    panels: Panels,
    best: Array,
    tolerance: Array,
    tilts: Sequence[Tilt],
    most: int,
) -> Panels:
    """Halve panels, the roughest first, but no more than `most` times on any line."""
    count, spent = len(best), np.zeros(len(best))
    finished: list[Panels] = []
    for _ in range(60):
        need = np.max([_need(panels, rule, tolerance, tilt) for tilt in (None, *tilts)], axis=0)
        split = (need > 1) & (need > greatest(panels.line, need, count)[panels.line] / 1e3)
        if not rule.coordinate.axis.integer:
            finest = rule.coordinate.resolution(panels.left)
            split &= panels.right - panels.left > 64 * finest
        split &= (spent < most)[panels.line]
        spent += (halved := np.bincount(panels.line[split], minlength=count))
        if not split.any():
            break
        busy = (halved > 0)[panels.line]
        finished.append(panels[~busy])
        line, left, right = panels.line[split], panels.left[split], panels.right[split]
        middle = rule.middle(left, right)
        halves = np.append(line, line), np.append(left, middle), np.append(middle, right)
        children = _with_noise(f, rule, Panels.on(f, rule, halves, best), panels[split])
        panels = Panels.join([panels[busy & ~split], children])
    return Panels.join([*finished, panels])


def _with_noise(f: Along, rule: Lobatto, halves: Panels, parents: Panels) -> Panels:
    """Where halving did not help, measure the rounding error, which may be understated."""
    if rule.coordinate.axis.integer:
        return halves

    def relative(panels: Panels) -> Array:
        masses = np.exp(panels.log_mass - panels.highest[:, None])
        return rule.roughness(panels.left, panels.right, masses) / (masses @ ONES)

    rough = relative(halves)
    stuck = rough.reshape(2, -1).min(axis=0) > 0.3 * relative(parents)
    if not len(at := np.flatnonzero(np.tile(stuck, 2) & (rough < 1e-3))):
        return halves
    # Over so short a span, a fourth difference sees noise, but no curve and hardly any kink.
    left, width = halves.left[at, None], (halves.right - halves.left)[at, None]
    u = left + width * (0.37 + 3e-4 * np.arange(5))
    values = f(np.repeat(halves.line[at], 5), u.ravel())[0].reshape(-1, 5)
    noisy = at[abs(np.diff(values, 4)[:, 0]) > rough[at] / 2]
    log_doubt = halves.log_doubt.copy()
    log_doubt[noisy] = np.fmax(log_doubt, halves.log_mass + np.log(2.5 * rough)[:, None])[noisy]
    return replace(halves, log_doubt=log_doubt)


def _need(panels: Panels, rule: Lobatto, tolerance: Array, tilt: Tilt | None) -> Array:
    """Each panel's error, as a multiple of what is allowed."""
    tops = highest(panels.log_mass + tilt(panels.u)) if tilt else panels.highest
    log_unit = greatest(panels.line, tops, len(tolerance))
    measure = Measure.of(panels, rule, log_unit, tilt)
    total = np.bincount(panels.line, measure.mass, len(tolerance))[panels.line]
    # Moments and tail probabilities lean on the light panels, so these are allowed less.
    allowed = tolerance[panels.line] * total * np.maximum(measure.mass / total, 1e-6) ** 0.2
    noise = np.where(measure.noise < 0.02 * measure.mass, measure.noise, 0)
    if not rule.coordinate.axis.integer:  # a node is off by up to the spacing of the floats
        blur = rule.coordinate.resolution(panels.left) / (panels.right - panels.left)
        noise = noise + np.minimum(4 * blur, 1e-2) * measure.mass
    return np.nan_to_num(measure.rough / np.maximum(allowed, 0.5 * noise))
