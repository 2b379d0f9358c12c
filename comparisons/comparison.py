"""One engine for every comparison: a closed form against a model, its sampler, or given draws."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from bothways.comparisons import blame
from bothways.comparisons.checks.check import KINDS, Check
from bothways.comparisons.checks.density import Probes, density_checks
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.checks.mode import map_checks
from bothways.comparisons.checks.predictive import NewData, Prediction
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.judging import Judgement, overall
from bothways.comparisons.limits import MAX_UNCOMPRESSED
from bothways.comparisons.report import Report
from bothways.comparisons.settings import OWN_SAMPLER, Given, Settings
from bothways.comparisons.solution import problem_notes
from bothways.comparisons.trials import RESCALE, Bench, judge_given, judge_ours, no_draws


@dataclass(frozen=True)
class Formulas:
    """The outcome of the checks that use no draws."""

    checks: list[Check] = field(default_factory=list)
    rounding: float = np.nan
    """The smallest error in a log density that would have shown."""
    faulty_part: str = "model"


def compare(exact: Exact, settings: Settings, given: Given) -> Report:
    rng, problem = np.random.default_rng(settings.seed), exact.problem
    settings.progress("preparing the model")
    fit = Fit.of(given.model) if given.model else None
    prediction, failure = None, ""
    if problem is not None:
        recipe = problem.family.recipe
        arguments = recipe.arguments(problem.prior.to_dict(), problem.data.as_given())
        try:
            if not given.own_model:
                fit = Fit.of_recipe(recipe, exact.names, arguments, MAX_UNCOMPRESSED)
        except Unsupported as reason:
            failure = f"The model cannot be sampled, because {reason}. {RESCALE}"

    settings.progress("comparing the densities")
    formulas = _formulas(exact, fit, given.own_model, rng) if fit else Formulas()
    checks = formulas.checks
    too_coarse = bool(checks) and checks[0].verdict == "inconclusive"
    if problem and settings.at is not None and len(settings.at) and not (failure or too_coarse):
        new_data = NewData(problem, arguments, settings.future)
        prediction = Prediction.of(new_data, settings.at, np.nan_to_num(formulas.rounding), rng)
        if not given.own_model:  # it would test the catalog's likelihood, not the user's
            checks = [*checks, prediction.identity_check()]

    bench = Bench(exact, prediction, rng)
    if given.draws is not None:
        judgement = judge_given(bench, given)
    elif fit is None:
        judgement = no_draws(bench, settings, failure)
    else:
        judgement = judge_ours(bench, fit, settings, checks, given.own_model)
    checks = sorted(checks + judgement.checks, key=lambda check: KINDS.index(check.kind))
    return _report(exact, settings, given, judgement, replace(formulas, checks=checks))


def _formulas(exact: Exact, fit: Fit, own_model: bool, rng: np.random.Generator) -> Formulas:
    if fit.target.compiled.log_stretch is None or not exact.joint:
        why = "the model's free variables do not map one to one onto the parameters"
        why = why if exact.joint else "marginals alone do not make a joint density"
        detail = f"The density, evidence and MAP were not compared: {why}."
        return Formulas([Check("density", "log density", verdict="undefined", detail=detail)])
    probes = Probes.of(exact, fit, rng)
    checks = density_checks(exact, probes, fit.target, own_model)
    if checks[0].verdict == "inconclusive":
        return Formulas(checks)
    at_fault = own_model and checks[0].verdict == "disagree"
    part = blame.faulty_part(exact, probes, fit.target) if at_fault else "model"
    rounding = 3 * np.median(probes.tolerance[probes.usable]) if probes.usable.any() else np.nan
    return Formulas(checks + map_checks(exact, fit), float(rounding), part)


def _report(
    exact: Exact, settings: Settings, given: Given, judgement: Judgement, found: Formulas
) -> Report:
    checks, trial, fault = found.checks, judgement.trial, None
    verdict, own_draws = overall(checks), given.source == OWN_SAMPLER
    if verdict == "agree":
        who = "Your draws" if own_draws else "Your model" if given.own_model else "PyMC"
        theirs = [c for c in checks if c.p_value is not None or given.own_model or not own_draws]
        summary = blame.agreement(theirs, who)
        if given.own_model and np.isnan(found.rounding):
            summary += " Only its draws could be compared, so a small error would not show."
    elif verdict == "disagree":
        own_part = found.faulty_part if given.own_model and exact.problem else None
        fault, summary = blame.disagreement(checks, own_part, own_draws, exact.problem is not None)
    else:
        details = (check.detail for check in checks if check.verdict == "inconclusive")
        summary = judgement.doubt or f"{next(filter(None, details), '')} {RESCALE}".strip()
    about_problem = problem_notes(exact.problem) if exact.problem else ()
    notes = (*about_problem, *given.notes, *(check.detail for check in checks))
    runs = [
        f"{t.diagnostics.chains} × {t.diagnostics.draws:,} ({t.method})" for t in judgement.trials
    ]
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
        sampler={"method": trial.method, **asdict(trial.diagnostics), "runs": runs},
        resolution=blame.resolution(checks, exact, found.rounding),
        notes=tuple(dict.fromkeys(note for note in notes if note and note not in summary)),
        draws=trial.draws,
        statistics=trial.statistics,
        new_data=trial.new_data,
        at=settings.at,
        future=settings.future,
    )
