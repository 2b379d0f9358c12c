"""The ways of getting draws from a model, behind one protocol."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import pymc as pm
import pytensor

from bothways.comparisons.engine.bridge import log_integral
from bothways.comparisons.engine.chatter import no_chatter
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.steps import Step, run_chains
from bothways.comparisons.engine.target import Point, Target
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import from_normal_rows


@dataclass(frozen=True, eq=False)
class Run:
    method: str
    """The method that was really used, which may be a fallback."""
    draws: dict[str, Array]
    """Each parameter, shaped (chain, draw, ...)."""
    statistics: dict[str, Array]
    z: Array | None = None
    """The draws in the coordinates of a transport map, if there was one."""
    log_integral: Callable[[np.random.Generator], tuple[float, float]] | None = None
    """Estimates the integral of the model's density from these draws, with a standard error."""

    @property
    def divergences(self) -> int:
        return int(np.sum(self.statistics.get("diverging", 0)))


class Sampler(Protocol):
    @property
    def name(self) -> str: ...

    def __call__(self, draws: int, chains: int, rng: np.random.Generator) -> Run:
        """Fresh draws, independent of any earlier call's."""


@dataclass(frozen=True)
class TransportedSampler:
    """A step method, run in the coordinates that make the posterior nearly a standard Normal."""

    fit: Fit
    name: Step

    def __call__(self, draws: int, chains: int, rng: np.random.Generator) -> Run:
        target, transport_map = self.fit.target, self.fit.transport_map
        seed = int(rng.integers(2**62))
        made = run_chains(target, transport_map, self.name, draws, chains, seed)
        z = np.ascontiguousarray(made.z).reshape(chains * draws, -1)
        point = target.point(from_normal_rows(z, *transport_map)[0], rng)
        method = f"pm.sample's {self.name}" if made.fell_back else self.name
        integral = partial(log_integral, self.fit, made.z)
        return Run(method, by_chain(target, point, chains), made.statistics, made.z, integral)


@dataclass(frozen=True)
class PlainSampler:
    """`pm.sample` on the model as it was written, with whichever step methods PyMC chooses."""

    target: Target
    target_accept: float | None = None
    cores: int | None = None
    name: str = "pm.sample"

    def __call__(self, draws: int, chains: int, rng: np.random.Generator) -> Run:
        symbolic = self.target.compiled.symbolic
        single = any(rv.dtype == "float32" for rv in symbolic.model.free_RVs)
        with no_chatter(), pytensor.config.change_flags(floatX="float32" if single else "float64"):
            idata = pm.sample(
                draws,
                chains=chains,
                cores=self.cores,
                random_seed=rng,
                progressbar=False,
                compute_convergence_checks=False,
                model=symbolic.model,
                **({"target_accept": self.target_accept} if self.target_accept else {}),
            )
        point = [
            np.concatenate(idata.posterior[rv.name].values, dtype=value.dtype)
            for rv, value in symbolic.values.items()
        ]
        stats = idata.sample_stats
        statistics = {"diverging": stats["diverging"].values} if "diverging" in stats else {}
        return Run(self.name, by_chain(self.target, point, chains), statistics)


def samplers_for(fit: Fit) -> list[Sampler]:
    """The samplers that suit this density, best first."""
    steps: list[Step] = ["NUTS", "slice"]
    if len(fit.transport_map.centre) > 4:  # the slice sampler moves one coordinate at a time
        steps = ["NUTS", "NUTS with small steps"]
    elif fit.separate_peaks:  # the map jumps across a deep valley, which a gradient cannot follow
        steps = ["slice"]
    return [TransportedSampler(fit, step) for step in steps]


def by_chain(target: Target, point: Point, chains: int) -> dict[str, Array]:
    parameters = target.parameters(point).items()
    return {name: values.reshape(chains, -1, *values.shape[1:]) for name, values in parameters}
