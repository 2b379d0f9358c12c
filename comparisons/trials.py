"""Get draws, from our sampler or from the user, and have them judged."""

from dataclasses import dataclass, replace

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check
from bothways.comparisons.checks.density import TOO_COARSE
from bothways.comparisons.checks.diagnostics import MIN_DRAWS, Diagnostics
from bothways.comparisons.checks.draws import posterior_checks
from bothways.comparisons.checks.exact import Draws, Exact, columns, pooled, representable
from bothways.comparisons.checks.predictive import Prediction
from bothways.comparisons.checks.series import normal_scores
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.samplers import Method
from bothways.comparisons.engine.search import LARGEST_INTEGER
from bothways.comparisons.judging import Judgement, Trial, judge_once, judge_sampler, overall
from bothways.comparisons.limits import MAX_NUMBERS
from bothways.comparisons.settings import Given, Settings

RESCALE = "Try rescaling the data, or a less extreme prior."


@dataclass(frozen=True, eq=False)
class Bench:
    """What any lot of draws is tested against."""

    exact: Exact
    prediction: Prediction | None
    rng: np.random.Generator

    def trial(
        self, method: str, draws: Draws, statistics: dict[str, Values], scores: Values
    ) -> Trial:
        diagnostics = Diagnostics.of(scores, int(np.sum(statistics.get("diverging", 0))))
        draws = self.exact.wrap(draws)
        if diagnostics.draws < MIN_DRAWS or not representable(pooled(draws)).all():
            unjudged = [Check("mean", name, m.mean()) for name, m in self.exact.marginals.items()]
            return Trial(method, draws, statistics, diagnostics, unjudged, None)
        checks = posterior_checks(self.exact, draws, self.rng)
        predicted, new = self.prediction.checks(draws, self.rng) if self.prediction else ([], None)
        return Trial(method, draws, statistics, diagnostics, checks + predicted, new)


def judge_ours(
    bench: Bench, fit: Fit, settings: Settings, formulas: list[Check], own_model: bool
) -> Judgement:
    def run(method: Method, draws: int) -> Trial:
        settings.progress(f"sampling {settings.chains} × {draws:,} draws ({method})")
        made = fit.sample(method, draws, settings.chains, bench.rng, settings.native)
        return bench.trial(method, made.draws, made.statistics, made.z)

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
    if "inconclusive" in verdicts:
        doubt = f"The optimiser missed the peak, so the sampler began in the wrong place. {RESCALE}"
    if doubt and "disagree" not in verdicts and overall(judgement.checks) != "agree":
        return replace(judgement, checks=judgement.trial.checks, doubt=doubt)
    return judgement


def no_draws(bench: Bench, settings: Settings, doubt: str) -> Judgement:
    shapes = {name: np.shape(m.mean()) for name, m in bench.exact.marginals.items()}
    empty = {name: np.empty((settings.chains, 0, *shape)) for name, shape in shapes.items()}
    trial = bench.trial("no sampler", empty, {}, np.empty((settings.chains, 0, 1)))
    return Judgement(trial, trial.checks, [], doubt)


def judge_given(bench: Bench, given: Given) -> Judgement:
    assert given.draws is not None
    exact = bench.exact
    flat = exact.wrap(pooled(given.draws))
    table = columns(flat)
    if exact.posterior.discrete:  # a posterior on one value is not a stuck chain
        table = table + bench.rng.random(table.shape)
    scores = normal_scores(table.reshape(*next(iter(given.draws.values())).shape[:2], -1))
    impossible = _impossible_share(exact, flat) if exact.joint else 0.0
    bench = replace(bench, prediction=None) if impossible else bench
    judgement = judge_once(bench.trial(str(given.source), given.draws, given.statistics, scores))
    if not impossible:
        return judgement
    detail = f"{impossible:.2%} of the draws are values that the posterior rules out."
    support = Check("distribution", "support", 0.0, impossible, 0.0, "disagree", 0.0, detail)
    return replace(judgement, checks=[support, *judgement.checks])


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


def _impossible_share(exact: Exact, draws: Draws) -> float:
    """Draws with no density, other than those that have only been rounded onto an edge."""
    table = columns(draws)
    rounded = ((table == 0) | (table == 1)).any(axis=1) & (not exact.posterior.discrete)
    inside = np.abs(np.clip(table, 0, 1) - table).max(axis=1) == 0
    return float(np.mean(np.isneginf(exact.logpdf(draws)) & ~(rounded & inside)))
