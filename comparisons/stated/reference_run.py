"""Where there is no exact answer, judge a user's draws against a long run of PyMC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pymc as pm

from bothways.closed_form.types import Array
from bothways.comparisons.checks.arrays import Draws, columns, pooled
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.sampled import Sampled
from bothways.comparisons.compare import compare
from bothways.comparisons.engine.adaptive.fit import AdaptedFit, adaptive
from bothways.comparisons.engine.adaptive.samplers import adapted_samplers
from bothways.comparisons.engine.any_model import fit_any
from bothways.comparisons.engine.samplers import PlainSampler, Run, Sampler
from bothways.comparisons.engine.target import Target
from bothways.comparisons.engine.tensors import without_dims
from bothways.comparisons.limits import MAX_ENTRIES, MAX_NUMBERS, refuse_above
from bothways.comparisons.own.model import cause, require_fixed_density
from bothways.comparisons.own.subset import read_some
from bothways.comparisons.own.work import require_known
from bothways.comparisons.problem import Labels, Problem
from bothways.comparisons.report import Report
from bothways.comparisons.settings import Settings
from bothways.comparisons.stated.pymc_side import target_of
from bothways.comparisons.verdict.sampling import diagnose

CHAINS = 8
"""With so many, it is unlikely that all settle on one of several labellings of a mixture."""
DRAWS = 2000
MIN_ESS = 1500
MAX_R_HAT = 1.02
UNSEEN = 0.02
"""The share of a user's draws that may lie where the model has mass but the reference has none."""

_MISSED = (
    "Some of your draws lie where the model's density is high but PyMC's chains never went, as "
    "when a mixture's labels switch, so PyMC's run is no yardstick for them. Compare draws of a "
    "model with ordered or otherwise identified components."
)


@dataclass(frozen=True, eq=False)
class LongRun:
    run: Run
    diagnostics: Diagnostics

    @property
    def trouble(self) -> str:
        """Why it is no yardstick, if it is none."""
        seen = self.diagnostics
        if seen.r_hat > MAX_R_HAT:
            return (
                f"its chains have not mixed (R-hat is {seen.r_hat:.2f}), as when a mixture's "
                "labels switch or the posterior has separate peaks"
            )
        if trouble := seen.trouble(MIN_ESS):
            return trouble.reason[0].lower() + trouble.reason[1:]
        return ""

    def __str__(self) -> str:
        seen = self.diagnostics
        return (
            f"{seen.chains} × {seen.draws:,} draws by {self.run.method}, with an effective size "
            f"of {seen.ess:,.0f} and {seen.divergences} divergences"
        )


def compare_with_long_run(
    problem: Problem | None,
    model: pm.Model,
    why: str,
    settings: Settings,
    samples: Any,
    parameters: Mapping[str, Any],
) -> Report:
    """`why` says why there is no exact answer."""
    require_fixed_density({*model.basic_RVs, *model.potentials})
    names = problem.parameters if problem else tuple(rv.name for rv in model.free_RVs)
    target, rng = target_of(model, names), np.random.default_rng([settings.seed, 1])
    blank = _blank_draws(model, names)
    entries = sum(values[0].size for values in blank.values())
    refuse_above(MAX_ENTRIES, entries, "parameter entries")
    # Bad samples are refused before the user has waited for the long run.
    outline = Exact(names, Sampled(blank, lambda points: np.zeros(0)), problem=problem)
    require_known(outline, parameters)
    read_some(replace(outline, labels=_labels(problem)), samples, parameters)

    def judged(long_run: LongRun) -> Report:
        whole = _as_exact(long_run, problem, target)
        exact, given = read_some(whole, samples, parameters)
        note = (
            f"Your draws were compared with a long PyMC run ({long_run}), and every check allows "
            "for the error in both."
        )
        report = compare(
            exact,
            settings,
            replace(given, notes=(note, f"{why[0].upper()}{why[1:]}.", *given.notes)),
        )
        if long_run.trouble:
            return report.doubted(f"PyMC's own run is no yardstick: {long_run.trouble}.")
        assert given.run is not None
        if report.verdict == "disagree" and _has_unseen_mass(whole, exact, pooled(given.run.draws)):
            return report.doubted(_MISSED)
        return report

    longest = MAX_NUMBERS // (CHAINS * entries)
    report = judged(_long_run(target, settings, longest, rng, careful=False))
    if report.verdict != "disagree":
        return report
    # Before the user is blamed, a second run must say the same, from a fresh start.
    second = _long_run(target, settings, longest, rng, careful=True)
    report = judged(second)
    if report.verdict == "disagree" and second.diagnostics.divergences:
        return report.doubted(
            "Your draws and PyMC's differ, but PyMC's sampler diverged, so either may be at fault."
        )
    return report


def _blank_draws(model: pm.Model, names: tuple[str, ...]) -> Draws:
    """Two draws of each parameter, which have only the right shape and type."""
    variables = {name: without_dims(model[name]) for name in names}
    return {
        name: np.zeros((2, *rv.shape.eval(mode="FAST_COMPILE")), dtype=rv.dtype)
        for name, rv in variables.items()
    }


def _labels(problem: Problem | None) -> dict[str, Labels]:
    return {name: problem.labels(name) for name in problem.parameters} if problem else {}


def _long_run(
    target: Target, settings: Settings, longest: int, rng: np.random.Generator, careful: bool
) -> LongRun:
    """The first run that is good enough, or else the last. If `careful`, none may diverge."""
    for sampler in _samplers(target, settings, rng):
        for draws in (DRAWS, 5 * DRAWS):
            draws = min(max(draws, settings.draws), longest)
            settings.progress(
                f"sampling {CHAINS} × {draws:,} draws as a reference ({sampler.name})"
            )
            try:
                run = sampler(draws, CHAINS, rng)
            except Exception as error:  # a model may hold any code
                raise ValueError(f"PyMC cannot sample this model: {cause(error)}") from error
            long_run = LongRun(run, diagnose(replace(run, z=None), rng))
            seen = long_run.diagnostics
            if seen.r_hat > 1.3:  # neither more draws nor smaller steps would join such chains
                return long_run
            if seen.divergences and (careful or long_run.trouble):
                break
            if not long_run.trouble:
                return long_run
    return long_run


def _samplers(target: Target, settings: Settings, rng: np.random.Generator) -> list[Sampler]:
    settings.progress("preparing the model")
    try:
        return adapted_samplers(cast("AdaptedFit", fit_any(adaptive(target), rng)))[:2]
    except Exception:  # PyMC's own samplers ask less of a model
        return [PlainSampler(target, cores=1)]


def _as_exact(long_run: LongRun, problem: Problem | None, target: Target) -> Exact:
    draws = pooled(long_run.run.draws)

    def height(points: Draws) -> Array:
        return np.concatenate([_heights(target, piece) for piece in _pieces(points)])

    return Exact(
        tuple(draws),
        Sampled(draws, height),
        Offer.MOMENTS | Offer.CDFS | Offer.DENSITY | Offer.DRAWS,
        error=float(max(long_run.diagnostics.ess, 1) ** -0.5),
        problem=problem,
        labels=_labels(problem),
        method="reference run",
    )


def _pieces(points: Draws) -> Iterator[Draws]:
    for start in range(0, len(next(iter(points.values()))), 1000):
        yield {name: values[start : start + 1000] for name, values in points.items()}


def _heights(target: Target, points: Draws) -> Array:
    try:
        return np.nan_to_num(target.height(target.point_of(points)), nan=-np.inf, neginf=-np.inf)
    except IndexError:  # a discrete value picks an entry that does not exist
        return np.full(len(next(iter(points.values()))), -np.inf)


def _has_unseen_mass(whole: Exact, exact: Exact, draws: Draws) -> bool:
    """Whether the draws show a region, as high as the reference's, that it never reached."""
    rng = np.random.default_rng(0)
    ours = whole.sample(4000, rng)
    table, theirs = columns({name: ours[name] for name in exact.names}), columns(draws)
    low, high = table.min(axis=0), table.max(axis=0)
    outside = ((theirs < low) | (theirs > high)).any(axis=1)
    if exact is not whole:  # With no density to go by, look for entries that changed places.
        return any(_look_swapped(ours[name], values) for name, values in draws.items())
    as_high = whole.logpdf(draws) > np.median(whole.logpdf(ours))
    return bool(np.mean(outside & as_high) > UNSEEN + len(low) / 4000)


def _look_swapped(ours: Array, theirs: Array) -> bool:
    if ours.ndim < 2:
        return False
    orders = (np.mean(np.argsort(each, axis=1), axis=0) for each in (ours, theirs))
    gap = np.sort(ours, axis=1).mean(axis=0) - np.sort(theirs, axis=1).mean(axis=0)
    alike = np.all(np.abs(gap) < 0.5 * np.sort(ours, axis=1).std(axis=0))
    return bool(alike and np.abs(np.subtract(*orders)).max() > 0.2)
