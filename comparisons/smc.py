"""PyMC's sequential Monte Carlo: its particles, and its own estimate of the evidence."""

import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pymc as pm
from pymc.logprob.transforms import IntervalTransform
from pymc.model.transform.conditioning import change_value_transforms
from scipy.special import logsumexp, softmax

from bothways.closed_form.distributions.mixture import Mixture
from bothways.closed_form.types import Array
from bothways.closed_form.validate import RuledOut
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.checks.arrays import Draws
from bothways.comparisons.engine.chatter import no_chatter
from bothways.comparisons.engine.observed import data_terms
from bothways.comparisons.engine.unconstrained import Unconstrained
from bothways.comparisons.methods.replicates import prior_draws
from bothways.comparisons.methods.side_by_side import Unsuitable
from bothways.comparisons.problem import Problem

PARTICLES = 1000
MAX_LOST = 0.01
MAX_VALUES = 10**4
"""The most data allowed, since every step works out the full likelihood for every particle."""


class BadStart(Unsuitable):
    """The draws from the prior give SMC nothing to work with."""


@dataclass(frozen=True, eq=False)
class Particles:
    draws: Draws
    """Shaped (run, particle, ...)."""
    log_evidences: Array
    """One estimate from each run."""
    seconds: float


def log_evidences(problem: Problem, runs: int, rng: np.random.Generator) -> Array:
    """One estimate from each run; `nan` if the data rule out all of its first particles."""
    try:
        return run_smc(problem, PARTICLES, runs, rng).log_evidences
    except BadStart:
        return np.full(runs, np.nan)


def run_smc(problem: Problem, count: int, runs: int, rng: np.random.Generator) -> Particles:
    data = problem.data.as_given() if isinstance(problem, CatalogProblem) else problem.inputs.values
    if (size := max(map(np.size, data.values()), default=0)) > MAX_VALUES:
        raise Unsuitable(f"smc takes at most {MAX_VALUES:,} values, but the data have {size:,}")
    if not (isinstance(problem, CatalogProblem) and isinstance(problem.prior, Mixture)):
        return _sample(problem, count, runs, rng)
    # SMC would temper a mixture's Potential as if it were data, so take the components in turn.
    parts, terms = [], []
    for component, log_weight in zip(
        problem.prior.components, problem.prior.log_weights, strict=True
    ):
        with suppress(RuledOut):
            parts.append(_sample(problem.with_prior(component), count, runs, rng))
            terms.append(log_weight + parts[-1].log_evidences)
    chosen = [rng.choice(len(parts), count, p=shares) for shares in softmax(terms, axis=0).T]
    places = np.array(chosen), *np.indices((runs, count))
    draws = {
        name: np.array([part.draws[name] for part in parts])[places] for name in parts[0].draws
    }
    return Particles(draws, logsumexp(terms, axis=0), sum(part.seconds for part in parts))


def _sample(problem: Problem, count: int, runs: int, rng: np.random.Generator) -> Particles:
    # Not every model can draw from its prior, so the first particles are supplied.
    firsts = [prior_draws(problem, count, rng) for _ in range(runs)]
    model = problem.model()
    # SMC starts from the whole prior, so drop any transform that keeps to what the data allow.
    bounded = [rv for rv, t in model.rvs_to_transforms.items() if isinstance(t, IntervalTransform)]
    model = change_value_transforms(model, dict.fromkeys(bounded)) if bounded else model
    marks: list[float] = []

    class Kernel(pm.smc.MH):  # type: ignore[misc]
        """The default kernel, IMH, can be tens of nats off when prior and data conflict."""

        def update_beta_and_weights(self) -> None:
            marks.append(time.perf_counter())  # by the first stage, all has been compiled
            super().update_beta_and_weights()

    with no_chatter():
        starts = _transformed(model, firsts)
        if not _usable(model, starts, count):
            raise BadStart(
                "smc starts from draws of the prior, and here they overflow or the data rule out "
                "nearly all of them. Try a narrower prior, or another sampler"
            )
        quietly = {"progressbar": False, "compute_convergence_checks": False}
        trace = pm.sample_smc(
            count,
            Kernel,
            start=starts,
            model=model,
            chains=runs,
            cores=1,
            random_seed=rng,
            **quietly,
        )
    seconds = time.perf_counter() - marks[0]
    stages = trace.sample_stats["log_marginal_likelihood"].to_numpy().reshape(runs, -1)
    evidences = np.array([np.hstack(run).astype(float)[-1] for run in stages])
    draws = {name: trace.posterior[name].to_numpy() for name in problem.parameters}
    return Particles(draws, evidences, seconds)


def _transformed(model: pm.Model, firsts: list[Draws]) -> list[Draws]:
    space = Unconstrained.of(model)
    names = {model.rvs_to_values[model[name]].name: at for name, at in space.places.items()}
    starts = (_without_overflow(space.forward(draws)) for draws in firsts)
    return [{name: u[:, at] for name, at in names.items()} for u in starts]


def _without_overflow(u: Array) -> Array:
    """A probability that rounds to 1 has no logit. Other particles stand in for a few such."""
    lost = ~np.isfinite(u).all(axis=1)
    if lost.mean() <= MAX_LOST:
        u[lost] = u[~lost][: lost.sum()]
    return u


def _usable(model: pm.Model, starts: list[Draws], count: int) -> bool:
    """A very vague prior's draws overflow, and SMC never ends if none of them fits the data."""
    if not all(np.isfinite(values).all() for start in starts for values in start.values()):
        return False
    total = model.logp(data_terms(model))
    log_likelihood = model.compile_fn(
        total, inputs=model.value_vars, mode="FAST_COMPILE", on_unused_input="ignore"
    )

    def has_enough(start: Draws) -> bool:
        points = (
            {v.name: np.asarray(start[v.name][i], dtype=v.dtype) for v in model.value_vars}
            for i in range(count)
        )
        possible = (point for point in points if np.isfinite(log_likelihood(point)))
        return len(list(islice(possible, 10))) == 10

    return all(map(has_enough, starts))
