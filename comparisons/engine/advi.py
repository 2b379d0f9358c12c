"""PyMC's ADVI, run until it has converged.

Its steps have a fixed length, so on data at 170 ± 5 a plain `pm.fit` stops far from the optimum.
Here it works in rounds, each in units of the last round's result. That changes neither the family
of Normals nor the best of them, and so what is measured is the method's own error.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph import vectorize_graph

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.laplace import Gaussian, NoPeak, at_mode
from bothways.comparisons.engine.node import as_model
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.unconstrained import Unconstrained

MOST_DRAWS, FEWEST_DRAWS, NUMBERS = 256, 4, 50_000
"""For each step's estimate of the gradient: draws, and draws × observed values."""
ROUNDS, STEPS, RATE = 40, 150, 0.05
LAST_STEPS, LAST_RATE = 800, 0.01
SETTLED = 0.15
"""In sds: the most that a mean or a spread may move in a round, if it has converged."""
MAX_VALUES = 10**5


class _AllAtOnce:
    """PyMC loops over a step's draws, and compiling that loop takes longer than the whole fit.
    This hands them over all at once, with no compiler."""

    def symbolic_sample_over_posterior(self: Any, node: Any, more_replacements: Any = None) -> Any:
        draws = dict(zip(self.inputs, self.symbolic_randoms, strict=True))
        return vectorize_graph(self.to_flat_input(node), draws)


class _MeanField(_AllAtOnce, pm.MeanField): ...  # type: ignore[misc]


class _FullRank(_AllAtOnce, pm.FullRank): ...  # type: ignore[misc]


def advi(
    space: Unconstrained, full_rank: bool, starts: list[Array], rng: np.random.Generator
) -> tuple[Gaussian, bool]:
    """The Normal in u, and whether it has converged."""
    observed = map(space.symbolic.model.rvs_to_values.get, space.symbolic.model.observed_RVs)
    if (values := sum(int(data.size.eval(mode="FAST_COMPILE")) for data in observed)) > MAX_VALUES:
        raise ValueError(f"ADVI takes at most {MAX_VALUES:,} values, but the data have {values:,}")
    normal, n = _first(space, full_rank, starts), len(space.start)
    rate, bound = pytensor.shared(RATE), space.bound(jacobian=True)

    def density(z: Array) -> tuple[Array, Array]:
        """In the units of `normal`, which is always the latest round's result."""
        lengths = np.diag(normal.basis)
        u = normal.centre + (z @ normal.basis if full_rank else z * lengths)
        found = bound.each_row(u, 1 + n)
        return found[:, 0], found[:, 1:] @ normal.basis.T if full_rank else found[:, 1:] * lengths

    model = as_model(density, n)
    with rewrites.compiling():
        family = _FullRank if full_rank else _MeanField
        inference = pm.KLqp(family(model=model, random_seed=int(rng.integers(2**31))))
        step = inference.objective.step_function(
            obj_n_mc=int(np.clip(NUMBERS // (values + n), FEWEST_DRAWS, MOST_DRAWS)),
            obj_optimizer=pm.adam(learning_rate=rate, beta2=0.99),
            total_grad_norm_constraint=1000.0 * n,
            score=True,  # without it, PyMC would use the same random numbers at every step
            compile_kwargs={"mode": "FAST_COMPILE"},
        )
    fitted = inference.approx.groups[0].shared_params
    mean, spread = fitted["mu"], fitted["L_tril" if full_rank else "rho"]
    cells = np.tril_indices(n) if full_rank else np.diag_indices(n)
    on_diagonal = cells[0] == cells[1]  # PyMC keeps these positive with a softplus

    def one_round(steps: int) -> tuple[Gaussian, bool]:
        mean.set_value(np.zeros(n))
        spread.set_value(on_diagonal * np.log(np.e - 1))
        kept, total = range(steps // 4, steps), np.zeros(n + len(on_diagonal))
        for i in range(steps):  # the steps are noisy, so the result is their average
            step()
            if i in kept:
                total += np.concatenate([mean.get_value(), spread.get_value()])
        if not np.isfinite(total).all():
            raise ValueError(
                "ADVI failed on this model, because its draws reached points where the density "
                "or its gradient is not a number. Try a less extreme prior"
            )
        shift, raw = np.split(total / len(kept), [n])
        lower = np.zeros((n, n))
        lower[cells] = np.where(on_diagonal, np.logaddexp(0, raw), raw)
        settled = max(np.abs(shift).max(), np.abs(lower - np.eye(n)).max()) < SETTLED
        return Gaussian(normal.centre + shift @ normal.basis, lower.T @ normal.basis), settled

    for _ in range(ROUNDS):
        normal, settled = one_round(STEPS)
        if settled:
            break
    rate.set_value(LAST_RATE)
    return one_round(LAST_STEPS)


def _first(space: Unconstrained, full_rank: bool, starts: list[Array]) -> Gaussian:
    """The best Normal if the density were exactly its parabola; or else PyMC's starting point."""
    with suppress(NoPeak):
        normal = at_mode(space, jacobian=True, starts=starts)
        if full_rank:
            return normal
        precisions = (np.linalg.inv(normal.basis) ** 2).sum(axis=1)
        return Gaussian(normal.centre, np.diag(precisions**-0.5))
    return Gaussian(space.start, np.eye(len(space.start)) / 10)
