"""Get draws from our sampler, and have them judged."""

from dataclasses import dataclass, replace

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.density import TOO_COARSE, total_check
from bothways.comparisons.checks.diagnostics import MIN_DRAWS, Diagnostics
from bothways.comparisons.checks.draws import posterior_checks
from bothways.comparisons.checks.exact import Draws, Exact, pooled, representable
from bothways.comparisons.checks.predictive import Prediction
from bothways.comparisons.engine.bridge import log_integral
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.samplers import Method
from bothways.comparisons.engine.search import LARGEST_INTEGER
from bothways.comparisons.limits import MAX_NUMBERS
from bothways.comparisons.settings import Settings
from bothways.comparisons.verdict.rules import Judgement, Trial, judge_sampler, overall

RESCALE = "Try rescaling the data, or a less extreme prior."


@dataclass(frozen=True, eq=False)
class Bench:
    """What any lot of draws is tested against."""

    exact: Exact
    prediction: Prediction | None
    kurtosis: Draws
    rng: np.random.Generator

    def trial(
        self,
        method: str,
        draws: Draws,
        statistics: dict[str, Values],
        diagnostics: Diagnostics,
        caution: float = 1.0,
    ) -> Trial:
        """`caution` multiplies the variance of every estimate."""
        draws, rng = self.exact.wrap(draws), self.rng
        if diagnostics.draws < MIN_DRAWS or not representable(pooled(draws)).all():
            unjudged = [Check(Test.MEAN, *pair) for pair in self.exact.each("mean").items()]
            return Trial(method, draws, statistics, diagnostics, unjudged, None)
        checks, new = posterior_checks(self.exact, draws, self.kurtosis, rng, caution), None
        if self.prediction:
            predicted, new = self.prediction.checks(draws, rng, caution)
            checks += predicted
        return Trial(method, draws, statistics, diagnostics, checks, new)


def judge_ours(
    bench: Bench,
    fit: Fit,
    settings: Settings,
    formulas: list[Check],
    constant: float,
    own_model: bool,
) -> Judgement:
    """`constant` is the model's log density less the exact log posterior, if that is constant."""

    def run(method: Method, draws: int) -> Trial:
        settings.progress(f"sampling {settings.chains} × {draws:,} draws ({method})")
        made = fit.sample(method, draws, settings.chains, bench.rng, settings.native)
        diagnostics = Diagnostics.of(made.z, int(np.sum(made.statistics.get("diverging", 0))))
        trial = bench.trial(made.method, made.draws, made.statistics, diagnostics)
        # A user's own transforms may leave constants out of their Jacobians.
        if np.isnan(constant) or own_model or not any(c.sampled for c in trial.checks):
            return trial
        total = total_check(constant, *log_integral(fit, made.z, bench.rng))
        return replace(trial, checks=[total, *trial.checks])

    if formulas[0].verdict == "inconclusive" or not fit.steady:
        return no_draws(bench, settings, f"{TOO_COARSE.capitalize()}. {RESCALE}")
    if _beyond_floats(bench.exact):
        doubt = f"The posterior has mass beyond the largest number that a computer holds. {RESCALE}"
        return no_draws(bench, settings, doubt)
    longest = MAX_NUMBERS // (settings.chains * len(fit.chart.centre))
    judgement = judge_sampler(run, settings.draws, longest, fit.methods())

    # Unless the formulas are known to be wrong, wrong draws that we can explain are no verdict.
    verdicts = {check.verdict for check in formulas}
    doubt = _excuse(fit, own_model and formulas[0].verdict == "agree" and not judgement.doubt)
    if any(check.test is Test.MAP and check.verdict == "inconclusive" for check in formulas):
        doubt = f"The optimiser missed the peak, so the sampler began in the wrong place. {RESCALE}"
    if doubt and "disagree" not in verdicts and overall(judgement.checks) != "agree":
        return replace(judgement, checks=judgement.trial.checks, doubt=doubt)
    return judgement


def no_draws(bench: Bench, settings: Settings, doubt: str) -> Judgement:
    shapes = {name: np.shape(m.mean()) for name, m in bench.exact.marginals.items()}
    empty = {name: np.empty((settings.chains, 0, *shape)) for name, shape in shapes.items()}
    trial = bench.trial("no sampler", empty, {}, Diagnostics.of(np.empty((settings.chains, 0, 1))))
    return Judgement(trial, trial.checks, [], doubt)


def preparation(fit: Fit) -> list[str]:
    """What was done to the model before it was sampled."""
    steps = ["a change of variables, built from the model's density, that makes it nearly N(0, 1)"]
    if fit.target.compiled.coordinates.discrete:
        steps.insert(0, "noise added to the discrete variable to make it continuous")
    if fit.target.offset_error:
        steps.insert(0, "the data reduced to a few weighted observations")
    return steps


def _excuse(fit: Fit, unknown_model: bool) -> str:
    if fit.separate_peaks:
        return (
            "The posterior has separate peaks, and the chains do not visit them in proportion. "
            "Try comparing each component of the prior alone."
        )
    if fit.cliff:
        return f"Part of the model's density overflows floating point. {RESCALE}"
    if unknown_model:
        return (
            "The densities match, but the draws do not follow them, as when a sampler misses a "
            "separate peak. Try another sampler, and pass its draws as samples=."
        )
    return ""


@np.errstate(all="ignore")
def _beyond_floats(exact: Exact) -> bool:
    limit = LARGEST_INTEGER if exact.posterior.discrete else 1e300
    return any(np.any(m.cdf(-limit) + 1 - m.cdf(limit) > 1e-4) for m in exact.marginals.values())
