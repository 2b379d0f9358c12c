"""Judge a user's draws. They cannot be drawn again, so any doubt makes the verdict inconclusive."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.checks.draws import float_cells
from bothways.comparisons.checks.exact import Draws, Exact, columns, ordinary, pooled
from bothways.comparisons.checks.series import normal_scores
from bothways.comparisons.own.dependence import (
    excess_of_batches,
    excess_of_repeats,
    slowness_in_tails,
    stride,
    unweave,
)
from bothways.comparisons.own.rounding import is_too_coarse, normalised, unrounded
from bothways.comparisons.settings import Given
from bothways.comparisons.verdict.rules import (
    SINGLE_RUN,
    Judgement,
    Trial,
    adjusted,
    judge_once,
    overall,
)
from bothways.comparisons.verdict.sampling import Bench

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
    "The draws look off, but many are copies of others far away, as after resampling or shuffling, "
    "so it is not known how many independent ones they are worth. Pass them in the order in which "
    "they were made, or use more particles."
)


def judge_given(bench: Bench, given: Given) -> Judgement:
    assert given.draws is not None
    exact, rng, draws = bench.exact, bench.rng, given.draws
    if (walkers := stride(_scores(exact, draws, rng))) > 1:
        given = _each_array(given, lambda values: unweave(values, walkers))
        draws = given.draws or {}
    scores, repeats = _scores(exact, draws, rng), _repeats(exact, draws, given)
    coarse = False
    if given.cells:
        draws, again = (unrounded(exact, draws, given.cells, rng) for _ in range(2))
        coarse = is_too_coarse(exact, draws, again)
    draws = exact.wrap({name: normalised(exact, name, values) for name, values in draws.items()})

    impossible = _impossible_share(exact, pooled(draws)) if exact.joint else 0.0
    bench = replace(bench, prediction=None) if impossible else bench
    hidden = repeats * excess_of_batches(scores)
    method = str(given.source) + f", read as {walkers} interleaved chains" * (walkers > 1)

    def trial(start: int = 0, most: float = np.inf) -> Trial:
        """The checks on each chain from `start` on, with the draws worth `most` at most."""
        diverged = int(np.sum(given.statistics.get("diverging", 0)))
        seen = Diagnostics.of(scores[:, start:], diverged)
        caution = max(hidden * _slow_tail(seen), seen.ess / most)
        kept = {name: values[:, start:] for name, values in draws.items()}
        # Trouble that the chains show by themselves has the more helpful explanation.
        diagnostics = seen if seen.trouble(min_ess=0) else replace(seen, ess=seen.ess / hidden)
        return bench.trial(method, kept, given.statistics, diagnostics, caution)

    whole = trial()
    if coarse:
        return Judgement(whole, whole.checks, [whole], _COARSE)
    judgement = judge_once(whole)
    if impossible:
        detail = f"{impossible:.2%} of the draws are values that the posterior rules out."
        support = Check(Test.SUPPORT, "", 0.0, impossible, 0.0, "disagree", 0.0, detail)
        return replace(judgement, checks=[support, *judgement.checks])
    if overall(judgement.checks) == "disagree":
        if repeats > 1 and not _fails(trial(most=min(whole.diagnostics.ess / 2, FEW)), SINGLE_RUN):
            return Judgement(whole, whole.checks, [whole], _SCATTERED)
        if (slow := slowness_in_tails(scores)) > 1.5 and not _fails(
            trial(most=whole.diagnostics.ess / slow), SINGLE_RUN
        ):
            return Judgement(whole, whole.checks, [whole], _SLOW_TAIL)
        if not _fails(trial(start=scores.shape[1] // 5), CONFIRMED):
            return Judgement(whole, whole.checks, [whole], _WARM_UP)
    return judgement


def _fails(trial: Trial, level: float) -> bool:
    return min(adjusted(trial.checks).values(), default=1) < level


def _slow_tail(seen: Diagnostics) -> float:
    """A factor for the variance: up to 1.5 for autocorrelated draws, and 1 for independent ones.

    A random walk that has yet to reach a long tail mixes more slowly than its draws can show.
    """
    return float(1 + np.clip((seen.chains * seen.draws / seen.ess - 1.3) / 4, 0, 0.5))


def _each_array(given: Given, change: Callable[[Values], Values]) -> Given:
    def each(arrays: Draws) -> Draws:
        return {name: change(values) for name, values in arrays.items()}

    cells = given.cells and (each(given.cells[0]), each(given.cells[1]))
    return replace(
        given, draws=each(given.draws or {}), cells=cells, statistics=each(given.statistics)
    )


def _scores(exact: Exact, draws: Draws, rng: np.random.Generator) -> Values:
    table = columns(exact.wrap(pooled(draws)))
    if exact.posterior.discrete:  # a posterior on one value is not a stuck chain
        table = table + rng.random(table.shape)
    return normal_scores(table.reshape(*next(iter(draws.values())).shape[:2], -1))


def _repeats(exact: Exact, draws: Draws, given: Given) -> float:
    """The largest excess among the parameters, since a sampler may resample only some."""
    excesses = []
    for name, marginal in exact.marginals.items():
        values = draws[name]
        low, high = (values - 1.0, values * 1.0) if marginal.discrete else float_cells(values)
        if given.cells:
            low, high = (
                np.minimum(low, given.cells[0][name]),
                np.maximum(high, given.cells[1][name]),
            )
        excesses.append(excess_of_repeats(marginal, low, high))
    return max(excesses)


@quiet
def _impossible_share(exact: Exact, draws: Draws) -> float:
    """Draws with no density, other than those that have only been rounded onto an edge."""
    impossible = np.isneginf(exact.logpdf(draws))
    if exact.posterior.discrete or not impossible.any():
        return float(impossible.mean())
    outside = {
        name: (draws[name] < marginal.quantile(0.0)) | (draws[name] > marginal.quantile(1.0))
        for name, marginal in exact.marginals.items()
    }
    excused = ~ordinary(draws, discrete=False) & ~columns(outside).any(axis=1)
    return float(np.mean(impossible & ~excused))
