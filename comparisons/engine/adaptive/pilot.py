"""Short runs, each of which tunes the coordinates and the step sizes for the next."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from bothways.comparisons.engine.adaptive.centring import Centring
from bothways.comparisons.engine.adaptive.gibbs import Gibbs
from bothways.comparisons.engine.adaptive.integers import Block, blocks_of
from bothways.comparisons.engine.adaptive.region import Region
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.optimise import find_peak
from bothways.comparisons.engine.steps import run_chains
from bothways.comparisons.engine.target import LogDensity, Target
from bothways.comparisons.engine.tensors import Array

DENSE = 120
"""With more continuous entries than this, correlations cost too much to find."""

MANY_CHILDREN = 30
"""With more, the joint peak of the non-centred form can lie too far out for a sampler to return."""

ROUNDS = 6
DRAWS = 100
CHAINS = 4


@dataclass(frozen=True, eq=False)
class Pilot:
    target: Target
    draws: Array
    """Of u, shaped (chain, draw, entry)."""
    blocks: list[Block]


def run_pilot(target: Target, centring: Centring, start: Array, rng: np.random.Generator) -> Pilot:
    """It ends once the chains agree with each other and with those of the round before."""
    n, draws = centring.continuous, np.empty((0, 0, 0))
    blocks = list(blocks_of(target, start, rng))
    starts = [_shaken(start, blocks, rng) for _ in range(CHAINS)]
    if centring.is_child.sum() > MANY_CHILDREN and not blocks:
        target, start = _with_laplace_sites(target, centring, start)
    region = climb(holding(target.log_density(Goal.SAMPLE), start[n:]), start[:n])
    if blocks:  # Each chain starts at the peak for its own discrete values.
        f = target.log_density(Goal.SAMPLE)
        starts = [np.r_[climb(holding(f, u[n:]), region.centre).centre, u[n:]] for u in starts]
        starts = [u if np.isfinite(f(u)[0]) else np.r_[region.centre, start[n:]] for u in starts]
    for count in range(ROUNDS):
        if blocks:
            gibbs = Gibbs(target.log_density(Goal.SAMPLE), [region], blocks, accept=0.7)
            draws = np.array([gibbs.chain(u, DRAWS // 2, DRAWS, rng)[0] for u in starts])
        else:
            seed = int(rng.integers(2**62))
            z = run_chains(target, region.transport_map, "pilot", DRAWS, CHAINS, seed).z
            draws = region.to_u(z)
        draws = _without_stragglers(target, draws)
        before = draws[..., :n].std(axis=(0, 1))
        target, draws = _retuned(target, centring, draws)
        region, starts = Region.of_draws(draws[..., :n]), list(draws[:, -1])
        blocks = [block.tuned(draws, n) for block in blocks_of(target, starts[0], rng)]
        spread, within = draws[..., :n].std(axis=(0, 1)), np.linalg.norm(region.basis, axis=0)
        if count and np.all(
            (spread < 1.2 * within) & (spread < 2 * before) & (before < 2 * spread)
        ):
            break
    return Pilot(target, draws, blocks)


def holding(f: LogDensity, discrete: Array) -> LogDensity:
    """The log density of the continuous entries, with the discrete ones fixed."""

    def of_continuous(u: Array) -> tuple[float, Array]:
        height, slope = f(np.concatenate([u, discrete]))
        return height, slope[: len(u)]

    return of_continuous if len(discrete) else f


@np.errstate(all="ignore")
def climb(f: LogDensity, u: Array) -> Region:
    """Roughly where the density is high, and how wide it is there."""
    if not len(u) or not np.isfinite(f(u)[0]):
        return Region(u, np.eye(len(u)))
    if len(u) <= DENSE:
        return Region.of_peak(f, find_peak(f, u, rounds=6))
    u = ascend(f, u, np.eye(len(u)))
    return Region(u, np.diag(_widths(f, u)))


def _widths(f: LogDensity, u: Array) -> Array:
    """The sd along each axis that the curvature suggests."""
    slope, steps = f(u)[1], 1e-4 * np.eye(len(u))
    curvature = np.array([slope[i] - f(u + step)[1][i] for i, step in enumerate(steps)]) / 1e-4
    return np.where(curvature > 0, curvature, 1e4).clip(1e-2, 1e20) ** -0.5


@np.errstate(all="ignore")
def _with_laplace_sites(target: Target, centring: Centring, u: Array) -> tuple[Target, Array]:
    """Fit the sites to the children's conditional peaks, move the parents, and repeat.

    Under such sites the parents' peak is about that of their marginal, which is where the mass is.
    """
    children = np.eye(len(u))[centring.is_child]
    for count in range(3):
        f = target.log_density(Goal.SAMPLE)
        u = ascend(f, ascend(f, u, np.eye(len(u))) if count else u, children)
        sds = _widths(f, u) * centring.is_child
        target, draws = _retuned(target, centring, np.array([[u - sds, u + sds]]))
        u = draws.mean(axis=(0, 1))
    return target, u


@np.errstate(all="ignore")
def ascend(f: LogDensity, u: Array, basis: Array) -> Array:
    """Towards the nearest peak, by a quasi-Newton method that measures its steps in `basis`."""

    def depth(z: Array) -> tuple[float, Array]:
        height, slope = f(u + z @ basis)
        return (-height, -basis @ slope) if np.isfinite(height + slope.sum()) else (1e100, 0 * z)

    limits = {"maxiter": 300, "ftol": 0, "gtol": 1e-8}
    found = minimize(depth, np.zeros(len(basis)), jac=True, method="L-BFGS-B", options=limits)
    return u + found.x @ basis


@np.errstate(all="ignore")
def possible_start(f: LogDensity, centring: Centring) -> Array:
    """PyMC's starting point or, if the data rule that out, one near it that they allow."""
    n, rng = centring.continuous, np.random.default_rng(0)
    for attempt, spread in enumerate((0, *np.geomspace(0.1, 1000, 900))):
        step = spread * rng.normal(size=len(centring.origin))
        step[n:] = np.round([0, step[n:], np.abs(step[n:].max(initial=0))][attempt % 3])
        step[:n] = step[:n] / (1 + spread) if attempt % 3 else step[:n]
        try:
            height, slope = f(centring.origin + step)
        except IndexError:
            continue
        if np.isfinite(height + slope.sum()):
            return centring.origin + step
    raise Unsupported("its density is zero or undefined at every starting point that was tried")


def _shaken(u: Array, blocks: list[Block], rng: np.random.Generator) -> Array:
    """The same point, with any values that the discrete variables may take."""
    u = u.copy()
    for block in blocks:
        if block.high - block.low < np.inf:
            trial = u.copy()
            trial[block.span] = rng.integers(
                int(block.low), int(block.high) + 1, len(u[block.span])
            )
            with np.errstate(all="ignore"):
                allowed = np.isfinite(block.heights(trial))
            u[block.span] = np.where(allowed, trial[block.span], u[block.span])
    return u


def _without_stragglers(target: Target, draws: Array) -> Array:
    """A chain that is caught far below the best one is replaced by that one."""
    f = target.log_density(Goal.SAMPLE)
    heights = np.array([[f(u)[0] for u in chain[DRAWS // 2 :: 5]] for chain in draws])
    means = heights.mean(axis=1)
    caught = means < means.max() - 15 - 4 * np.median(heights.std(axis=1))
    return np.where(caught[:, None, None], draws[means.argmax()], draws)


def _retuned(target: Target, centring: Centring, draws: Array) -> tuple[Target, Array]:
    """The target with the sites that suit these draws, and the draws in its coordinates."""
    if not (centring.is_child | centring.is_angle).any():
        return target, draws
    rows = np.concatenate(draws)
    sites, u = centring.tuned(*target.compiled.parts(target.inputs, rows))
    if not np.isfinite(u).all():
        return target, draws
    rows[:, : centring.continuous] = u
    return with_sites(target, centring, sites), rows.reshape(draws.shape)


def with_sites(target: Target, centring: Centring, sites: Array) -> Target:
    return replace(target, inputs={**target.inputs, centring.sites: sites})
