"""The integral of a model's density, to a few parts in a thousand where it has few dimensions.

It is what tests a quadrature's weights. This is the bridge sampling of `engine.bridge`, with many
more points, which are spread evenly (Sobol's sequence) and reach further out than a Normal's.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from bothways.comparisons.engine.adaptive.fit import AdaptedFit
from bothways.comparisons.engine.bridge import bridge
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import from_normal_rows

BATCHES = 32
SHARP = 1.5e-3
"""An error this small is not worth more points."""
HOPELESS = 0.02
MOST_DRAWS = 16_000

type Ratios = Callable[[Array], Array]


def integral_by_map(fit: Fit, z: Array, rng: np.random.Generator) -> tuple[float, float]:
    """From NUTS's draws `z`, with a proposal that is nearly N(0, I) in the same coordinates."""
    transport_map = fit.transport_map
    log_volume = np.linalg.slogdet(transport_map.basis)[1]

    def ratios(z: Array) -> Array:
        u, log_slopes = from_normal_rows(np.ascontiguousarray(z), *transport_map)
        return fit.target.heights(u, often=True) + log_slopes + log_volume - _log_proposal(z)

    return _refined(lambda cube: ratios(_proposed(cube)), z.shape[-1], ratios(_thinned(z)), rng)


def integral_by_regions(fit: AdaptedFit, u: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The proposal has each region equally often, and each integer as often as the pilot had."""
    regions = fit.regions
    n, integers = len(regions[0].centre), np.sort(fit.visited[:, len(regions[0].centre) :], axis=0)

    def ratios(u: Array) -> Array:
        each = [_log_proposal(r.to_z(u[:, :n])) - r.log_volume for r in regions]
        log_proposal = logsumexp(each, axis=0) - np.log(len(regions))
        for seen, values in zip(integers.T, u[:, n:].T, strict=True):
            times = np.searchsorted(seen, values, "right") - np.searchsorted(seen, values)
            log_proposal += np.log(times / len(seen))
        return fit.target.heights(u, often=True) - log_proposal

    def at_proposals(cube: Array) -> Array:
        z, which = _proposed(cube[:, 1 : n + 1]), (cube[:, 0] * len(regions)).astype(int)
        points = np.array([region.to_u(z) for region in regions])[which, np.arange(len(z))]
        rows = (cube[:, n + 1 :] * len(integers)).astype(int)
        return ratios(np.c_[points, np.take_along_axis(integers, rows, axis=0)])

    with np.errstate(divide="ignore"):
        return _refined(at_proposals, 1 + u.shape[-1], ratios(_thinned(u)), rng)


@np.errstate(all="ignore")
def _refined(
    at_proposals: Ratios, width: int, at_draws: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """`at_proposals` takes points of the unit cube. Each batch shifts the same ones at random."""

    @np.errstate(all="ignore")  # each thread has its own setting
    def shifted(even: Array, shift: Array) -> Array:
        cube = even + shift
        return at_proposals(cube - (cube >= 1))

    for size in (128, 1024 if len(at_draws) < MOST_DRAWS / 2 else 4096):
        even = qmc.Sobol(width, rng=rng).random(size)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            batches = list(threads.map(partial(shifted, even), rng.random((BATCHES, width))))
        estimate, error = bridge(np.concatenate(batches), at_draws, BATCHES)
        error += 2 / len(at_draws)  # for regions in which no point fell
        if not SHARP < error < HOPELESS * np.sqrt(8):
            break
    return estimate, error


def _thinned(draws: Array) -> Array:
    rows = np.concatenate(draws)
    return rows[:: max(len(rows) // MOST_DRAWS, 1)]


def _bend(n: int) -> float:
    """The proposal is sinh(bx)/b of a Normal x. With more dimensions, it must stray less."""
    return float(0.5 / max(n, 1) ** 0.25)


def _proposed(cube: Array) -> Array:
    bend = _bend(cube.shape[1])
    return np.sinh(bend * ndtri(cube.clip(1e-16, 1 - 1e-16))) / bend


def _log_proposal(z: Array) -> Array:
    bend = _bend(z.shape[1])
    x = np.arcsinh(bend * z) / bend
    return -(x**2 + np.log(2 * np.pi) + np.log1p((bend * z) ** 2)).sum(axis=1) / 2
