"""One engine for every comparison: a closed form against a model, its sampler, or given draws."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from bothways.comparisons.checks.check import Check, Test, find, in_order
from bothways.comparisons.checks.density import (
    Probes,
    density_checks,
    likelihood_check,
    with_true_total,
)
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.checks.optimum import map_checks, ml_checks
from bothways.comparisons.checks.predictive import NewData, Prediction
from bothways.comparisons.checks.summaries import Summaries
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.limits import MAX_UNCOMPRESSED
from bothways.comparisons.report import Report
from bothways.comparisons.settings import OWN_SAMPLER, Given, Settings
from bothways.comparisons.solution import problem_notes
from bothways.comparisons.verdict import explanation as blame
from bothways.comparisons.verdict.given_draws import judge_given
from bothways.comparisons.verdict.rules import Judgement, overall
from bothways.comparisons.verdict.sampling import RESCALE, Bench, judge_ours, no_draws, preparation


@dataclass(frozen=True)
class Formulas:
    """The outcome of the checks that use no draws."""

    checks: list[Check] = field(default_factory=list)
    rounding: float = np.nan
    """The smallest error in a log density that would have shown."""
    faulty_part: str = "model"
    constant: float = np.nan
    """The model's log density less the exact log posterior, if that is the same everywhere."""


def compare(exact: Exact, settings: Settings, given: Given) -> Report:
    rng, problem = np.random.default_rng(settings.seed), exact.problem
    settings.progress("preparing the model")
    fit = Fit.of(given.model) if given.model else None
    prediction, failure = None, ""
    if problem is not None:
        recipe = problem.family.recipe
        arguments = recipe.arguments(problem.prior.to_dict(), problem.data.as_given())
        try:
            if problem.prior.proper and not arguments.get("proper", True):
                raise Unsupported("the prior's matrix is singular to within rounding")
            if not given.own_model:
                fit = Fit.of_recipe(recipe, exact.names, arguments, MAX_UNCOMPRESSED)
        except Unsupported as reason:
            failure = f"The model cannot be sampled, because {reason}. {RESCALE}"

    settings.progress("comparing the densities")
    formulas = _formulas(exact, fit, given.own_model, rng) if fit else Formulas()
    checks = formulas.checks
    too_coarse = bool(checks) and checks[0].verdict == "inconclusive"
    kurtosis = {}
    if problem and not (failure or too_coarse):
        summaries = Summaries.of(exact, rng)
        checks, kurtosis = checks + summaries.checks, summaries.kurtosis
        if settings.at is not None and len(settings.at):
            new_data = NewData(problem, arguments, settings.future)
            prediction = Prediction.of(new_data, settings.at, np.nan_to_num(formulas.rounding), rng)
            if not given.own_model:  # they would test the catalog's likelihood, not the user's
                checks += prediction.formula_checks()

    bench, steps = Bench(exact, prediction, kurtosis, rng), []
    if given.draws is not None:
        judgement = judge_given(bench, given)
    elif fit is None:
        judgement = no_draws(bench, settings, failure)
    else:
        judgement = judge_ours(bench, fit, settings, checks, formulas.constant, given.own_model)
        steps = preparation(fit) if judgement.trials else []
    checks = in_order(_with_true_evidence(checks + judgement.checks))
    return _report(exact, settings, given, judgement, replace(formulas, checks=checks), steps)


def _formulas(exact: Exact, fit: Fit, own_model: bool, rng: np.random.Generator) -> Formulas:
    if fit.target.compiled.log_stretch is None or not exact.joint:
        why = "the model's free variables do not map one to one onto the parameters"
        why = why if exact.joint else "marginals alone do not make a joint density"
        detail = f"The density, evidence and MAP were not compared: {why}."
        return Formulas([Check(Test.DENSITY, verdict="undefined", detail=detail)])
    probes = Probes.of(exact, fit, rng)
    checks = density_checks(exact, probes, fit.target, own_model)
    verdict = checks[0].verdict
    if verdict == "inconclusive":
        return Formulas(checks)
    checks += map_checks(exact, fit)
    # In a user's model, a Potential may belong to the prior or to the likelihood.
    if exact.problem and not own_model and probes.usable.any():
        checks += [likelihood_check(exact.problem, probes, fit.target)]
        checks += ml_checks(exact, exact.problem, fit)
    at_fault = own_model and verdict == "disagree"
    part = blame.faulty_part(exact, probes, fit.target) if at_fault else "model"
    rounding = 3 * np.median(probes.tolerance[probes.usable]) if probes.usable.any() else np.nan
    return Formulas(
        checks, float(rounding), part, probes.constant[0] if verdict == "agree" else np.nan
    )


def _with_true_evidence(checks: list[Check]) -> list[Check]:
    """The evidence check divides by the exact posterior, so it relies on that being normalised."""
    if not blame.is_unnormalised(checks):
        return checks
    total = find(checks, Test.TOTAL)
    return [with_true_total(c, total) if c.test is Test.EVIDENCE else c for c in checks]


def _report(
    exact: Exact,
    settings: Settings,
    given: Given,
    judgement: Judgement,
    found: Formulas,
    steps: list[str],
) -> Report:
    checks, trial, fault = found.checks, judgement.trial, None
    verdict, own_draws = overall(checks), given.source == OWN_SAMPLER
    resolution = blame.resolution(checks, exact, found.rounding)
    if verdict == "agree":
        who = "Your draws" if own_draws else "Your model" if given.own_model else "PyMC"
        summary = blame.agreement(checks, who)
        if own_draws or np.isnan(found.rounding):
            summary += blame.what_could_be_missed(resolution, only_draws=not own_draws)
    elif verdict == "disagree":
        own_part = found.faulty_part if given.own_model and exact.problem else None
        fault, summary = blame.disagreement(checks, exact, own_part, own_draws)
    else:
        details = (check.detail for check in checks if check.verdict == "inconclusive")
        summary = judgement.doubt or f"{next(filter(None, details), '')} {RESCALE}".strip()
    about_problem = problem_notes(exact.problem) if exact.problem else ()
    notes = (*about_problem, *given.notes, *(check.detail for check in checks))
    runs = [
        f"{t.diagnostics.chains} × {t.diagnostics.draws:,} ({t.method})" for t in judgement.trials
    ]
    method = trial.method + " after a change of variables" * bool(steps)
    return Report(
        exact=exact,
        verdict=verdict,
        summary=summary,
        fault=fault,
        checks=checks,
        history=[each.checks for each in judgement.trials],
        seed=settings.seed,
        asked=(settings.chains, settings.draws),
        own_draws=own_draws,
        sampler={"method": method, "steps": steps, **asdict(trial.diagnostics), "runs": runs},
        resolution=resolution,
        notes=tuple(dict.fromkeys(note for note in notes if note and note not in summary)),
        draws=trial.draws,
        statistics=trial.statistics,
        new_data=trial.new_data,
        at=settings.at,
        future=settings.future,
    )
