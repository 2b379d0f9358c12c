"""One engine for every comparison: a closed form against a model, its sampler, or given draws."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons import blame
from bothways.comparisons.checks.check import KINDS, Check
from bothways.comparisons.checks.density import (
    TOO_COARSE,
    Probes,
    density_checks,
    map_checks,
)
from bothways.comparisons.checks.diagnostics import MIN_DRAWS, Diagnostics
from bothways.comparisons.checks.draws import posterior_checks
from bothways.comparisons.checks.exact import Draws, Exact, columns, pooled, representable
from bothways.comparisons.checks.predictive import NewData, Prediction
from bothways.comparisons.checks.series import normal_scores
from bothways.comparisons.engine.fit import LARGEST_INTEGER, Fit
from bothways.comparisons.engine.samplers import Method
from bothways.comparisons.engine.target import Target, size
from bothways.comparisons.judging import (
    MAX_NUMBERS,
    Judgement,
    Trial,
    judge_once,
    judge_sampler,
    overall,
)
from bothways.comparisons.limits import MAX_UNCOMPRESSED, refuse_above
from bothways.comparisons.report import Report
from bothways.comparisons.solution import problem_notes

OWN_SAMPLER = "your sampler"
GENERAL_SAMPLER = "pm.sample"


@dataclass(frozen=True)
class Settings:
    seed: int
    draws: int
    chains: int
    at: Values | None
    future: Values | None
    native: bool
    progress: Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Given:
    """What a user puts in place of the catalog's side."""

    model: Target | None = None
    draws: Draws | None = None
    statistics: dict[str, Values] | None = None
    source: str | None = None
    """Who made the draws."""
    notes: tuple[str, ...] = ()


def compare(exact: Exact, settings: Settings, given: Given) -> Report:
    rng, problem = np.random.default_rng(settings.seed), exact.problem
    settings.progress("compiling the model")
    fit, new_data = None, None
    if problem is not None:
        recipe = problem.family.recipe
        arguments = recipe.arguments(problem.prior.to_dict(), problem.data.as_given())
        new_data = NewData(problem, arguments, settings.future)
        if given.model is None and given.source != GENERAL_SAMPLER:
            few = (
                size(recipe, recipe.compress(arguments))
                if size(recipe, arguments) > MAX_UNCOMPRESSED
                else 0
            )
            refuse_above(MAX_UNCOMPRESSED, few, "observations of a kind that cannot be summarised")
            fit = Fit.of_recipe(recipe, exact.names, arguments)
    if given.model is not None:
        fit = Fit.of(given.model)

    settings.progress("comparing the densities")
    own_model = given.model is not None or given.source == GENERAL_SAMPLER
    formulas, rounding, own_part = _formula_checks(exact, fit, own_model, rng)
    prediction = None
    if new_data is not None and np.size(settings.at):
        prediction = Prediction.of(new_data, settings.at, np.nan_to_num(rounding), rng)
        formulas.append(prediction.identity_check())

    if given.draws is not None:
        judgement = _judge_given(exact, given, prediction, rng)
    else:
        assert fit is not None
        judgement = _judge_ours(exact, fit, prediction, settings, formulas, rng)
    checks = sorted(formulas + judgement.checks, key=lambda check: KINDS.index(check.kind))
    return _report(exact, settings, given, judgement, checks, rounding, own_part)


def _formula_checks(
    exact: Exact, fit: Fit | None, own_model: bool, rng: np.random.Generator
) -> tuple[list[Check], float, str | None]:
    """The checks; the typical rounding in a log density; the suspect part of a user's model."""
    own_part = "model" if own_model and exact.problem else None
    if fit is None:
        return [], np.nan, own_part
    if fit.target.compiled.log_stretch is None or not exact.joint:
        why = "the model's free variables do not map one to one onto the parameters"
        why = why if exact.joint else "marginals alone do not make a joint density"
        detail = f"The density, evidence and MAP were not compared: {why}."
        return (
            [Check("density", "log density", verdict="undefined", detail=detail)],
            np.nan,
            own_part,
        )
    probes = Probes.of(exact, fit, rng)
    checks = density_checks(exact, probes, fit.target, own_model)
    if own_part and checks[0].verdict == "disagree":
        own_part = blame.faulty_part(exact, probes, fit.target)
    rounding = 3 * np.median(probes.tolerance[probes.usable]) if probes.usable.any() else np.nan
    return checks + map_checks(exact, fit), float(rounding), own_part


def _trial(
    exact: Exact,
    prediction: Prediction | None,
    method: str,
    draws: Draws,
    statistics: dict[str, Values],
    scores: Values,
    rng: np.random.Generator,
) -> Trial:
    diagnostics = Diagnostics.of(scores, int(np.sum(statistics.get("diverging", 0))))
    draws = exact.wrap(draws)
    if diagnostics.draws < MIN_DRAWS or not representable(pooled(draws)).all():
        unjudged = [Check("mean", name, exact.marginals[name].mean()) for name in exact.names]
        return Trial(method, draws, statistics, diagnostics, unjudged, None)
    checks = posterior_checks(exact, draws, rng)
    predicted, new_data = prediction.checks(draws, rng) if prediction else ([], None)
    return Trial(method, draws, statistics, diagnostics, checks + predicted, new_data)


def _judge_ours(
    exact: Exact,
    fit: Fit,
    prediction: Prediction | None,
    settings: Settings,
    formulas: list[Check],
    rng: np.random.Generator,
) -> Judgement:
    def run(method: Method, draws: int) -> Trial:
        settings.progress(f"sampling {settings.chains} × {draws:,} draws ({method})")
        made = fit.sample(method, draws, settings.chains, rng, settings.native)
        return _trial(exact, prediction, method, made.draws, made.statistics, made.z, rng)

    if hopeless := _beyond_floats(exact, formulas):
        trial = run("NUTS", settings.draws)
        return Judgement(trial, trial.checks, [trial], hopeless)
    dimensions = len(fit.chart.centre)
    methods: list[Method] = ["NUTS", "NUTS with small steps"]
    if dimensions <= 2 and (fit.cliff or fit.target.compiled.coordinates.discrete):
        methods = ["NUTS", "slice"]
    longest = MAX_NUMBERS // (settings.chains * dimensions)
    judgement = judge_sampler(run, settings.draws, longest, methods)

    # Where the model is known to be right, a fault that the sampler can be seen to have is no verdict.
    if overall(formulas) == "agree" and overall(judgement.checks) == "disagree":
        doubt = "part of the model's density overflows floating point" if fit.cliff else ""
        if len(fit.peaks) > 1:
            doubt = (
                "the posterior has separate peaks, and the chains do not visit them in proportion"
            )
        if doubt:
            return replace(judgement, checks=judgement.trial.checks, doubt=doubt)
    return judgement


def _beyond_floats(exact: Exact, formulas: list[Check]) -> str:
    """Why no sampler could follow this posterior in floating point; empty if one could."""
    if any(check.kind == "density" and check.verdict == "inconclusive" for check in formulas):
        return TOO_COARSE
    limit = LARGEST_INTEGER if exact.posterior.discrete else 1e300
    with np.errstate(all="ignore"):
        beyond = (m.cdf(-limit) + 1 - m.cdf(limit) for m in exact.marginals.values())
        if any(np.any(share > 1e-4) for share in beyond):
            return "the posterior has mass beyond the largest number that a computer holds"
    return ""


def _judge_given(
    exact: Exact, given: Given, prediction: Prediction | None, rng: np.random.Generator
) -> Judgement:
    assert given.draws is not None
    flat = exact.wrap(pooled(given.draws))
    table = columns(flat)
    if exact.posterior.discrete:  # a posterior on one value is not a stuck chain
        table = table + rng.random(table.shape)
    scores = normal_scores(table.reshape(*next(iter(given.draws.values())).shape[:2], -1))
    impossible = _impossible_share(exact, flat) if exact.joint else 0.0
    predict = None if impossible else prediction
    trial = _trial(
        exact, predict, str(given.source), given.draws, given.statistics or {}, scores, rng
    )
    judgement = judge_once(trial)
    if not impossible:
        return judgement
    detail = f"{impossible:.2%} of the draws are values that the posterior rules out."
    support = Check("distribution", "support", 0.0, impossible, 0.0, "disagree", 0.0, detail)
    return replace(judgement, checks=[support, *judgement.checks])


def _impossible_share(exact: Exact, draws: Draws) -> float:
    """Draws with no density, other than those that have only been rounded onto an edge."""
    table = columns(draws)
    rounded = ((table == 0) | (table == 1)).any(axis=1) & (not exact.posterior.discrete)
    return float(np.mean(np.isneginf(exact.logpdf(draws)) & ~rounded))


def _report(
    exact: Exact,
    settings: Settings,
    given: Given,
    judgement: Judgement,
    checks: list[Check],
    rounding: float,
    own_part: str | None,
) -> Report:
    verdict, trial, fault = overall(checks), judgement.trial, None
    own_draws = given.source == OWN_SAMPLER
    if verdict == "agree":
        who = "Your draws" if own_draws else "Your model" if given.model or given.source else "PyMC"
        summary = blame.agreement(checks, who)
    elif verdict == "disagree":
        fault, summary = blame.disagreement(checks, own_part, own_draws)
    else:
        reasons = (check.detail for check in checks if check.verdict == "inconclusive")
        reason = judgement.doubt or next(filter(None, reasons), "no check could be made")
        advice = (
            "Rescale the data or narrow the prior"
            if "floating" in reason or "computer" in reason
            else "Try more draws"
        )
        summary = f"{reason[0].upper()}{reason[1:].rstrip('.')}. {advice}."
    notes = [
        *(problem_notes(exact.problem) if exact.problem else ()),
        *given.notes,
        *(c.detail for c in checks),
    ]
    runs = [
        f"{t.diagnostics.chains} × {t.diagnostics.draws:,} ({t.method})" for t in judgement.trials
    ]
    return Report(
        exact=exact,
        verdict=verdict,
        summary=summary,
        fault=fault,
        checks=checks,
        seed=settings.seed,
        sampler={"method": trial.method, **asdict(trial.diagnostics), "runs": runs},
        resolution=blame.resolution(checks, exact, rounding),
        notes=tuple(dict.fromkeys(filter(None, notes))),
        draws=trial.draws,
        statistics=trial.statistics,
        new_data=trial.new_data,
        at=settings.at,
        future=settings.future,
    )
