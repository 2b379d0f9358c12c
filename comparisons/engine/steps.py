"""Run NUTS, or PyMC's slice sampler, in the coordinates of a model's transport map."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pymc as pm

from bothways.comparisons.engine import nuts
from bothways.comparisons.engine.chatter import no_chatter
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.node import as_model
from bothways.comparisons.engine.target import Target
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import TransportMap, from_normal, to_normal

type Step = Literal["NUTS", "NUTS with small steps", "NUTS with long paths", "pilot", "slice"]

TUNE = 150
"""Few tuning steps are needed, as the transport map has already found the scale."""

THREADS = 2 * (os.cpu_count() or 1)
"""With one thread for each core, a short run often leaves a core idle."""


class _Tuning(NamedTuple):
    steps: int
    accept: float
    depth: int


_TUNINGS = {
    "NUTS": _Tuning(TUNE, 0.8, 6),
    "NUTS with small steps": _Tuning(4 * TUNE, 0.97, 7),
    "NUTS with long paths": _Tuning(3 * TUNE, 0.95, 8),
    "pilot": _Tuning(100, 0.85, 6),
}


@dataclass(frozen=True, eq=False)
class Chains:
    z: Array
    """Shaped (chain, draw, axis)."""
    statistics: dict[str, Array]
    fell_back: bool = False
    """Whether `pm.sample` stood in for nutpie."""


def run_chains(
    target: Target,
    transport_map: TransportMap,
    step: Step,
    draws: int,
    chains: int,
    seed: int,
) -> Chains:
    n, f = len(transport_map.centre), target.log_density(Goal.SAMPLE)

    def density(z: Array) -> tuple[float, Array]:
        u, slopes, bends = from_normal(z, *transport_map)
        return to_normal(*f(u), slopes, bends, transport_map.basis)

    def start(seed: int) -> Array:
        return np.random.default_rng(seed).uniform(-2, 2, n)

    if step == "slice":
        return _slice(as_model(density, n), draws, chains, seed)
    tuning = _TUNINGS[step]
    try:
        # A gradient by differences, or one that calls the user's own Python, is no machine code.
        bound = target.bound(Goal.SAMPLE)
        is_python = target.compiled.symbolic.has_black_box or not target.has_gradient
        address = None if is_python else bound.address(transport_map.centre)
        arrays = *transport_map, bound.reals, bound.integers
        z, statistics = nuts.sample(
            nuts.from_native(address, arrays, n, start)
            if address
            else nuts.from_python(density, n, start),
            draws,
            tune=tuning.steps,
            chains=chains,
            cores=min(chains, THREADS) if address else 1,
            seed=seed,
            target_accept=tuning.accept,
            maxdepth=tuning.depth,
        )
    except nuts.CHANGED:
        return _pymc_nuts(as_model(density, n), draws, chains, seed, tuning)
    return Chains(z, statistics)


def _pymc_nuts(model: pm.Model, draws: int, chains: int, seed: int, tuning: _Tuning) -> Chains:
    with no_chatter():
        idata = pm.sample(
            draws,
            tune=tuning.steps,
            chains=chains,
            cores=1,
            random_seed=seed,
            nuts_sampler="pymc",
            nuts={"target_accept": tuning.accept, "max_treedepth": tuning.depth},
            compile_kwargs={"mode": "FAST_COMPILE"},
            progressbar=False,
            compute_convergence_checks=False,
            model=model,
        )
    names = "diverging", "energy", "tree_depth", "step_size", "n_steps"
    statistics = {name: idata.sample_stats[name].values for name in names}
    return Chains(idata.posterior["z"].values, statistics, fell_back=True)


def _slice(model: pm.Model, draws: int, chains: int, seed: int) -> Chains:
    rng = np.random.default_rng(seed)
    (width,) = model["z"].type.shape
    z = np.empty((chains, TUNE + draws, width))
    point = {"z": np.zeros(width)}
    sampler = pm.Slice(
        model=model,
        w=2.0,
        tune=False,
        rng=rng,
        initial_point=point,
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    for chain in z:
        point = {"z": rng.uniform(-2, 2, width)}
        for row in chain:
            point, _ = sampler.step(point)
            row[:] = point["z"]
    return Chains(z[:, TUNE:], {})
