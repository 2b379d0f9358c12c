"""Judge a user's draws. They cannot be drawn again, so any doubt makes the verdict inconclusive."""

from dataclasses import replace

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.checks.arrays import (
    Cells,
    Draws,
    columns,
    jittered,
    ordinary,
    pooled,
    series,
)
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.checks.draws import float_cells, rank
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.hidden_dependence import (
    excess_of_batches,
    excess_of_clumps,
    excess_of_repeats,
    slowness_in_tails,
    stride,
    unweave,
)
from bothways.comparisons.checks.series import normal_scores
from bothways.comparisons.engine.samplers import Run
from bothways.comparisons.own.rounding import is_too_coarse, normalised, unrounded
from bothways.comparisons.verdict.reference import Reference
from bothways.comparisons.verdict.rules import FAILS_ONCE, Attempt, Judgement, judge_once, overall

FEW = 200
"""Draws in no useful order are at fault only if they still look wrong when counted as this many."""

CONFIRMED = 0.02
"""The p-value below which a second look at the same draws confirms a failure."""

_COARSE = "The draws have too few digits for a posterior this sharp. Save them with more."
_WARM_UP = "The draws look wrong only because of those at the start. Drop more of the warm-up."
_SLOW_TAIL = (
    "The draws look off, but the chains move so slowly in one tail that they may only need longer "
    "to explore it. Try more draws, or sample on another scale, such as the log or the logit."
)
_SCATTERED = (
    "The draws look off, but some are copies of others far away, as after resampling or shuffling, "
    "so it is not known how many independent ones they are worth. Pass them in the order in which "
    "they were made, or use more particles."
)


def judge_given(reference: Reference, run: Run, cells: Cells | None) -> Judgement:
    exact, rng = reference.exact, reference.rng
    if (walkers := stride(_scores(exact, run.draws, rng))) > 1:
        run, cells = _unwoven(run, cells, walkers)
    scores, repeats = _scores(exact, run.draws, rng), _repeats(exact, run.draws, cells)

    draws, coarse = run.draws, False
    if cells:
        draws, again = (unrounded(exact, run.draws, cells, rng) for _ in range(2))
        coarse = is_too_coarse(exact, draws, again)
    if real := [name for name in exact.names if name not in exact.discrete]:
        flat = exact.wrap(pooled(draws))
        # The steps of a reference run's CDF would look like clumps, and any smooth scale will do.
        ranks = {
            name: flat[name] if exact.is_sampled else rank(exact.marginals[name], flat[name], rng)
            for name in real
        }
        chains = series({name: run.draws[name] for name in real})
        repeats = max(repeats, excess_of_clumps(chains, columns(ranks)))
    hidden = repeats * excess_of_batches(scores)
    draws = exact.wrap({name: normalised(exact, name, values) for name, values in draws.items()})
    impossible = _impossible_share(exact, pooled(draws)) if Offer.DENSITY in exact.offers else 0.0
    if impossible:  # nothing can be predicted from such draws
        reference = replace(reference, prediction=None, derived=None)

    def attempt(start: int = 0, most: float = np.inf) -> Attempt:
        """The checks on each chain from `start` on, with the draws worth `most` at most."""
        seen = Diagnostics.of(scores[:, start:], run.divergences)
        caution = max(hidden * _slow_tail(seen), seen.ess / most)
        kept = replace(run, draws={name: values[:, start:] for name, values in draws.items()})
        # Trouble that the chains show by themselves has the more helpful explanation.
        diagnostics = seen if seen.trouble(min_ess=0) else replace(seen, ess=seen.ess / hidden)
        return reference.attempt(kept, diagnostics, caution)

    judgement = judge_once(attempt())
    if coarse:
        return judgement.doubted(_COARSE)
    if impossible:
        detail = f"{impossible:.2%} of the draws are values that the posterior rules out."
        support = Check(Test.SUPPORT, "", 0.0, impossible, 0.0, "disagree", 0.0, detail)
        return replace(judgement, checks=[support, *judgement.checks])
    if overall(judgement.checks) != "disagree":
        return judgement

    # Before the sampler is blamed, the failure must survive each innocent explanation.
    ess, slowness = judgement.shown.diagnostics.ess, slowness_in_tails(scores)
    if repeats > 1 and not attempt(most=min(ess / 2, FEW)).below(FAILS_ONCE):
        return judgement.doubted(_SCATTERED)
    if not attempt(start=scores.shape[1] // 5).below(CONFIRMED):
        return judgement.doubted(_WARM_UP)
    if slowness > 1.5 and not attempt(most=ess / slowness).below(FAILS_ONCE):
        return judgement.doubted(_SLOW_TAIL)
    return judgement


def _slow_tail(seen: Diagnostics) -> float:
    """A factor for the variance: up to 1.5 for autocorrelated draws, and 1 for independent ones.

    A random walk that has yet to reach a long tail mixes more slowly than its draws can show.
    """
    return float(1 + np.clip((seen.chains * seen.draws / seen.ess - 1.3) / 4, 0, 0.5))


def _unwoven(run: Run, cells: Cells | None, walkers: int) -> tuple[Run, Cells | None]:
    def each(arrays: Draws) -> Draws:
        return {name: unweave(values, walkers) for name, values in arrays.items()}

    method = f"{run.method}, read as {walkers} interleaved chains"
    return Run(method, each(run.draws), each(run.statistics)), cells and (
        each(cells[0]),
        each(cells[1]),
    )


def _scores(exact: Exact, draws: Draws, rng: np.random.Generator) -> Array:
    return normal_scores(series(jittered(exact.wrap(draws), exact.discrete, rng)))


def _repeats(exact: Exact, draws: Draws, cells: Cells | None) -> float:
    """The largest excess among the parameters, since a sampler may resample only some."""
    excesses = []
    for name, marginal in exact.marginals.items():
        values = draws[name]
        low, high = (values - 1.0, values * 1.0) if marginal.discrete else float_cells(values)
        if cells:
            low, high = np.minimum(low, cells[0][name]), np.maximum(high, cells[1][name])
        excesses.append(excess_of_repeats(marginal, low, high))
    return max(excesses)


@quiet
def _impossible_share(exact: Exact, draws: Draws) -> float:
    """Draws with no density, other than those that have only been rounded onto an edge."""
    impossible = np.isneginf(exact.logpdf(draws))
    if exact.discrete == set(exact.names) or not impossible.any():
        return float(impossible.mean())
    outside = {
        name: (draws[name] < marginal.quantile(0.0)) | (draws[name] > marginal.quantile(1.0))
        for name, marginal in exact.marginals.items()
    }
    excused = ~ordinary(draws, exact.discrete) & ~columns(outside).any(axis=1)
    return float(np.mean(impossible & ~excused))
