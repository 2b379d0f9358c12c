"""Get draws from samplers that can be run again, and have them judged."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bothways.comparisons.checks.arrays import jittered, series
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.density import TOO_COARSE, total_check
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.checks.series import normal_scores
from bothways.comparisons.engine.adaptive.fit import AdaptedFit
from bothways.comparisons.engine.adaptive.samplers import adapted_samplers
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.samplers import Run, Sampler, samplers_for
from bothways.comparisons.engine.search import LARGEST_INTEGER
from bothways.comparisons.limits import MAX_NUMBERS
from bothways.comparisons.settings import Settings
from bothways.comparisons.verdict.coverage import confirmed
from bothways.comparisons.verdict.reference import Reference
from bothways.comparisons.verdict.rules import Attempt, Judgement, judge_sampler, overall

RESCALE = "Try rescaling the data, or a less extreme prior."


def diagnose(run: Run, rng: np.random.Generator) -> Diagnostics:
    if run.z is not None:
        return Diagnostics.of(run.z, run.divergences)
    discrete = [name for name, values in run.draws.items() if values.dtype.kind != "f"]
    scores = normal_scores(series(jittered(run.draws, discrete, rng)))
    return Diagnostics.of(scores, run.divergences)


def judge_samplers(
    reference: Reference,
    samplers: Sequence[Sampler],
    settings: Settings,
    more_checks: Callable[[Run], list[Check]] = lambda run: [],
) -> Judgement:
    def attempt_with(sampler: Sampler, draws: int) -> Attempt:
        settings.progress(f"sampling {settings.chains} × {draws:,} draws ({sampler.name})")
        run = sampler(draws, settings.chains, reference.rng)
        attempt = reference.attempt(run, diagnose(run, reference.rng))
        can_be_judged = attempt.p_values and not attempt.diagnostics.trouble()
        more = more_checks(run) if can_be_judged else []
        return replace(attempt, checks=more + attempt.checks)

    entries = sum(int(np.prod(shape)) for shape in reference.exact.shapes.values())
    longest = MAX_NUMBERS // (settings.chains * entries)
    return judge_sampler(attempt_with, samplers, settings.draws, longest)


def judge_fit(
    reference: Reference,
    fit: Fit,
    settings: Settings,
    formulas: list[Check],
    constant: float,
    own_model: bool,
) -> Judgement:
    """`formulas` are the checks made without draws, with that of the density first.

    `constant` is the model's log density less the exact log posterior, if that is constant.
    """

    def total(run: Run) -> list[Check]:
        # A user's own transforms may leave constants out of their Jacobians.
        if np.isnan(constant) or own_model or run.log_integral is None:
            return []
        log_integral, error = run.log_integral(reference.rng)
        return [total_check(constant, log_integral, error + reference.exact.error)]

    if formulas[0].verdict == "inconclusive" or not fit.is_precise_enough:
        return reference.without_draws(settings.chains, f"{TOO_COARSE.capitalize()}. {RESCALE}")
    if _overflows(reference.exact):
        doubt = f"The posterior has mass beyond the largest number that a computer holds. {RESCALE}"
        return reference.without_draws(settings.chains, doubt)
    adapted = isinstance(fit, AdaptedFit)
    samplers = adapted_samplers(fit) if isinstance(fit, AdaptedFit) else samplers_for(fit)
    judgement = judge_samplers(reference, samplers, settings, total)
    if overall(judgement.checks) == "agree" or overall(formulas) == "disagree":
        return judgement
    if adapted and not own_model:
        return confirmed(
            reference, judgement, lambda: judge_samplers(reference, samplers[1:], settings, total)
        )
    # The draws look wrong though no formula does. If something else explains that, say so.
    unexplored = own_model and formulas[0].verdict == "agree" and not judgement.doubt
    doubt = _other_explanation(fit, formulas, unexplored)
    return judgement.doubted(doubt) if doubt else judgement


def preparation(fit: Fit) -> list[str]:
    """What was done to the model before it was sampled."""
    steps = ["a change of variables, built from the model's density, that makes it nearly N(0, 1)"]
    if isinstance(fit, AdaptedFit) and fit.is_decentred:
        steps.insert(0, "its hierarchy partly non-centred")
    if fit.target.compiled.coordinates.discrete:
        steps.insert(0, "noise added to the discrete variable to make it continuous")
    if fit.target.offset_error:
        steps.insert(0, "the data reduced to a few weighted observations")
    return steps


def _other_explanation(fit: Fit, formulas: list[Check], unexplored: bool) -> str:
    """`unexplored` is for a user's model, which may have peaks that the engine has not found."""
    if any(check.test is Test.MAP and check.verdict == "inconclusive" for check in formulas):
        return f"The optimiser missed the peak, so the sampler began in the wrong place. {RESCALE}"
    if fit.separate_peaks:
        return (
            "The posterior has separate peaks, and the chains do not visit them in proportion. "
            "Try comparing each component of the prior alone."
        )
    if fit.cliff:
        return f"Part of the model's density overflows floating point. {RESCALE}"
    if unexplored:
        return (
            "The densities match, but the draws do not follow them, as when a sampler misses a "
            "separate peak. Try another sampler, and pass its draws as samples=."
        )
    return ""


@np.errstate(all="ignore")
def _overflows(exact: Exact) -> bool:
    limits = ((m, LARGEST_INTEGER if m.discrete else 1e300) for m in exact.marginals.values())
    return any(np.any(m.cdf(-limit) + 1 - m.cdf(limit) > 1e-4) for m, limit in limits)
