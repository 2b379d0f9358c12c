"""A short cut for two inner variables: the trapezoid rule, in the coordinates of their one peak.

On a smooth density it needs a tenth of the points that nested lines do. Its own coarser grids show
where it fails, and nested lines take over there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from bothways.closed_form.quadrature.scan import DEEP
from bothways.closed_form.types import Array

type Across = Callable[[Array, Array], tuple[Array, Array]]
"""From planes' numbers and rows of u, the log density of u (−∞ if it is noise) and its error."""

REACH, BEND, STEP = 10.0, 3.0, 1.25
"""Nodes lie BEND × sinh(t/BEND) sds from the peak, for t up to REACH, at first STEP apart."""
HALVINGS = 3


def summits(f: Across, u: Array, widths: Array) -> tuple[Array, Array, Array, Array]:
    """Newton's method from each row of u: the peak, its axes, its height, and if it was found."""
    count, size = u.shape
    u, axes = u.copy(), widths[:, :, None] * np.eye(size)
    height, found, busy = np.full(count, -np.inf), np.zeros(count, bool), np.arange(count)
    stencil = np.array([s for s in product((0, -0.5, 0.5), repeat=size) if np.count_nonzero(s) < 3])
    squares = (stencil[:, :, None] * stencil[:, None, :]).reshape(len(stencil), -1)
    fit = np.linalg.pinv(np.c_[np.ones(len(stencil)), stencil, -squares / 2]).T

    def heights(rows: Array, steps: Array) -> Array:
        points = (u[rows, None] + steps).reshape(-1, size)
        return f(np.repeat(rows, steps.shape[1]), points)[0].reshape(steps.shape[:2])

    for _ in range(25):
        values = heights(busy, stencil @ axes[busy].mT)
        usable = np.isfinite(values).all(axis=1)
        busy, values = busy[usable], values[usable]
        height[busy], terms = values[:, 0], (values - values[:, :1]) @ fit
        curves, turn = np.linalg.eigh(terms[:, 1 + size :].reshape(-1, size, size))
        scale = turn / np.sqrt(np.clip(abs(curves), 1 / 16, 1e4))[:, None, :]
        step, axes[busy] = np.vecmat(terms[:, 1 : 1 + size], scale), axes[busy] @ scale
        done = (abs(step).max(axis=1) < 0.3) & (curves[:, 0] > 0.5) & (curves[:, -1] < 2)
        found[busy[done]] = True
        if not len(busy := busy[~done]):
            break
        step = np.matvec(axes[busy], step[~done])
        step *= np.minimum(1, 30 / abs(step).max(axis=1, keepdims=True))
        steps = step[:, None] * np.array([1, 4, 16, 0.25, 0.03])[:, None]
        tried = heights(busy, steps)
        better = tried.max(axis=1) > height[busy]
        u[busy[better]] += steps[np.arange(len(busy)), tried.argmax(axis=1)][better]
    return u, axes, height, found


@dataclass(frozen=True, eq=False)
class Planes:
    log_total: Array
    error: Array
    """Relative. It is `nan` where the rule failed."""
    gain: Array
    """The rule's error as a share of that of the rule with half as many points on each side."""
    plane: Array
    """From here on there is a row for each node."""
    u: Array
    weights: Array
    """Given the plane."""
    parity: Array
    """Which of the four coarser grids it belongs to."""


def integrate_planes(
    f: Across, start: Array, widths: Array, tolerance: Callable[[Array], Array], top: float
) -> Planes:
    """`tolerance` gives each plane's allowed error from a rough log integral."""
    centre, axes, height, found = summits(f, start, widths)
    log_area = np.linalg.slogdet(axes)[1]
    allowed = tolerance(np.where(found, height + log_area, -np.inf))
    deep = found & (height < top - DEEP)
    log_total, error, gain = height + log_area, np.where(deep, 0, np.nan), np.ones(len(start))
    busy = np.flatnonzero(found & ~deep)
    nodes = [(np.zeros(0, int), np.zeros((0, 2)), np.zeros(0), np.zeros(0, int))]
    side = round(2 * REACH / STEP) + 1
    wanted = np.ones((len(busy), side, side), bool)
    logs, noise = np.full(wanted.shape, -np.inf), np.zeros(len(busy))
    for halving in range(HALVINGS + 1 if len(busy) else 0):
        t = np.linspace(-REACH, REACH, logs.shape[1])
        z, log_slope = BEND * np.sinh(t / BEND), np.log(np.cosh(t / BEND))

        def located(row: Array, i: Array, j: Array, z: Array = z, busy: Array = busy) -> Array:
            counts, first, second = np.bincount(row, minlength=len(busy)), z[i], z[j]
            at, turn = (x[busy].T.repeat(counts, axis=-1) for x in (centre, axes))
            return (at + turn[0] * first + turn[1] * second).T

        row, i, j = np.nonzero(wanted)
        value, doubt = f(busy[row], located(row, i, j))
        logs[row, i, j] = value + log_slope[i] + log_slope[j]
        highest = np.nan_to_num(logs.max(axis=(1, 2)), neginf=0)
        shares = np.exp(logs - highest[:, None, None])
        total = highest + np.log(area := shares.sum(axis=(1, 2)))
        shares /= area[:, None, None]
        noise = noise / 4 + np.bincount(row, shares[row, i, j] * doubt, len(busy))
        change, before = _change(shares), _change(4 * shares[:, ::2, ::2])
        ratio = np.clip(2 * change / before, 0.02, 1)
        rim = shares[:, [0, -1]].sum(axis=(1, 2)) + shares[:, :, [0, -1]].sum(axis=(1, 2))
        rough = change * ratio + 2**halving * rim
        done = (rough < np.maximum(allowed[busy], noise)) & (halving > 0)
        log_total[busy[done]] = (total + log_area[busy] + 2 * np.log(t[1] - t[0]))[done]
        error[busy[done]], gain[busy[done]] = (rough + noise)[done], ratio[done]
        row, i, j = np.nonzero((shares > 1e-16) & done[:, None, None])
        nodes.append((busy[row], located(row, i, j), shares[row, i, j], 2 * (i % 2) + j % 2))
        on = ~done & (2**halving * rim < allowed[busy])
        if not on.any() or halving == HALVINGS:
            break
        busy, noise = busy[on], noise[on]
        logs, wanted = _halved(logs[on], shares[on] > 1e-5 * allowed[busy, None, None])
    return Planes(log_total, error, gain, *map(np.concatenate, zip(*nodes, strict=True)))


def _change(shares: Array) -> Array:
    """How far the four grids of every other point are from their mean, at most."""
    sums = [shares[:, i::2, j::2].sum(axis=(1, 2)) for i in (0, 1) for j in (0, 1)]
    return 4 * abs(sums - np.mean(sums, axis=0)).max(axis=0)


def _halved(logs: Array, heavy: Array) -> tuple[Array, Array]:
    """The finer grid with the known values in it, and which new points lie beside a heavy one."""
    side = 2 * logs.shape[1] - 1
    finer, wanted = (
        np.full((len(logs), side, side), -np.inf),
        np.zeros((len(logs), side, side), bool),
    )
    finer[:, ::2, ::2], wanted[:, ::2, ::2] = logs, heavy
    for view in (wanted, wanted.mT):
        view[:, 1::2] |= view[:, :-1:2] | view[:, 2::2]
    wanted[:, ::2, ::2] = False
    return finer, wanted
