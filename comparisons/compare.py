"""The one engine behind every comparison: an exact side against a model, its sampler, or draws.

It first makes the checks that need no draws, then gets draws and has them judged, and then explains
the result. Which checks are made follows from what the exact side offers.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.checks.arrays import Draws
from bothways.comparisons.checks.check import Check, Test, find, in_order
from bothways.comparisons.checks.density import (
    Probes,
    density_checks,
    faulty_part,
    likelihood_check,
    with_true_total,
)
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.optimum import map_checks, ml_checks
from bothways.comparisons.checks.predictive import Further, NewData, Prediction
from bothways.comparisons.checks.sampled import kurtosis_of
from bothways.comparisons.checks.summaries import Summaries
from bothways.comparisons.engine.any_model import fit_any
from bothways.comparisons.engine.coordinates import Unsupported
from bothways.comparisons.engine.fit import Fit, map_by_bfgs, refuse_unsummarised
from bothways.comparisons.limits import MAX_UNCOMPRESSED
from bothways.comparisons.problem import Problem
from bothways.comparisons.report import Report
from bothways.comparisons.settings import Given, Settings
from bothways.comparisons.verdict import explanation
from bothways.comparisons.verdict.given_draws import judge_given
from bothways.comparisons.verdict.reference import Reference
from bothways.comparisons.verdict.rules import Judgement, overall
from bothways.comparisons.verdict.sampling import RESCALE, judge_fit, judge_samplers, preparation

if TYPE_CHECKING:
    from bothways.comparisons.checks.derived import Derived
    from bothways.comparisons.quantities import Quantities

MAX_EXACT_ERROR = 0.01
"""In posterior sds. An exact side that may be further off than this is no yardstick."""


@dataclass(frozen=True)
class Formulas:
    """The checks that use no draws, and what was learnt in making them."""

    checks: list[Check] = field(default_factory=list)
    rounding: float = np.nan
    """The smallest error in a log density that would have shown."""
    constant: float = np.nan
    """The model's log density less the exact log posterior, if that is the same everywhere."""
    faulty_part: str = "model"
    prediction: Prediction | None = None
    kurtosis: Draws = field(default_factory=dict)
    derived: "Derived | None" = None


def compare(exact: Exact, settings: Settings, given: Given) -> Report:
    rng = np.random.default_rng(settings.seed)
    settings.progress("preparing the model")
    fit, failure = _fit(exact, given, rng)

    settings.progress("comparing the densities")
    formulas = _against_model(exact, fit, given, rng)
    too_coarse = any(
        c.test is Test.DENSITY and c.verdict == "inconclusive" for c in formulas.checks
    )
    if exact.is_sampled:
        formulas = Formulas(kurtosis={k: kurtosis_of(m) for k, m in exact.marginals.items()})
    elif exact.problem and not (failure or too_coarse):
        formulas = _with_summaries(formulas, exact, exact.problem, settings, given.own_model, rng)

    reference = Reference(exact, formulas.prediction, formulas.kurtosis, rng, formulas.derived)
    steps = []
    if given.run:
        judgement = judge_given(reference, given.run, given.cells)
    elif fit:
        checks, constant = formulas.checks, formulas.constant
        judgement = judge_fit(reference, fit, settings, checks, constant, given.own_model)
        steps = preparation(fit) if judgement.attempts else []
    elif given.samplers and Offer.MOMENTS in exact.offers:
        judgement = judge_samplers(reference, given.samplers, settings)
    else:
        judgement = reference.without_draws(settings.chains, failure)
    if exact.error > MAX_EXACT_ERROR and not exact.is_sampled:
        judgement = judgement.doubted("The quadrature did not converge.")
    return _report(exact, settings, given, formulas, judgement, steps)


def _fit(exact: Exact, given: Given, rng: np.random.Generator) -> tuple[Fit | None, str]:
    """The model made ready for the engine's samplers, or the reason why it cannot be."""
    problem, model = exact.problem, given.model
    if given.samplers or (given.own_model and not model):
        return None, ""
    if model and (given.own_model or not problem):  # its caller knows what else to try
        return fit_any(model, rng), ""
    try:
        if not isinstance(problem, CatalogProblem):
            limit = partial(
                refuse_unsummarised, getattr(problem, "observations", 0), MAX_UNCOMPRESSED
            )
            return fit_any(model, rng, limit) if model else None, ""
        arguments = problem.model_arguments()
        if problem.prior.proper and not arguments.get("proper", True):
            raise Unsupported("the prior's matrix is singular to within rounding")
        return Fit.of_recipe(problem.family.recipe, exact.names, arguments, MAX_UNCOMPRESSED), ""
    except Unsupported as reason:
        return None, f"The model cannot be sampled, because {reason}. {RESCALE}"


def _against_model(
    exact: Exact, fit: Fit | None, given: Given, rng: np.random.Generator
) -> Formulas:
    """The checks of the density, the evidence and the two optima."""
    if fit is None:
        if (model := given.model) and given.samplers and Offer.MODE in exact.offers:
            return Formulas(map_checks(exact, model, lambda: map_by_bfgs(model)))
        return Formulas()
    target, why_not = fit.target, ""
    if target.compiled.log_jacobian_of_parameters is None:
        why_not = "the model's free variables do not map one to one onto the parameters"
    if Offer.DENSITY not in exact.offers:
        why_not = "marginals alone do not make a joint density"
    if why_not:
        detail = f"The density, evidence and MAP were not compared: {why_not}."
        return Formulas([Check(Test.DENSITY, verdict="undefined", detail=detail)])
    probes = Probes.of(exact, fit, rng)
    checks = density_checks(exact, probes, target, given.own_model)
    if (verdict := checks[0].verdict) == "inconclusive":
        return Formulas(checks)
    checks += map_checks(exact, target, fit.map_estimate) if Offer.MODE in exact.offers else []
    if not probes.usable.any():
        return Formulas(checks)
    # In a user's model, a Potential may belong to the prior or to the likelihood.
    if exact.problem and not given.own_model:
        checks.append(likelihood_check(exact, exact.problem, probes, target))
        checks += ml_checks(exact, exact.problem, fit)
    found = Formulas(checks, 3 * float(np.median(probes.tolerance[probes.usable])))
    if verdict == "agree":
        return replace(found, constant=probes.constant[0])
    return (
        replace(found, faulty_part=faulty_part(exact, probes, target)) if given.own_model else found
    )


def _with_summaries(
    formulas: Formulas,
    exact: Exact,
    problem: Problem,
    settings: Settings,
    own_model: bool,
    rng: np.random.Generator,
) -> Formulas:
    """Add the checks of the other numbers that `solve` gives: the summaries and the predictive."""
    summaries = Summaries.of(exact, rng)
    checks, prediction = formulas.checks + summaries.checks, None
    if exact.names != problem.parameters:  # the rest needs draws of every parameter
        return replace(formulas, checks=checks, kurtosis=summaries.kurtosis)
    if settings.quantities and settings.quantities.lines:
        formulas = replace(formulas, derived=(derived := _derived(exact, settings.quantities, rng)))
        checks += derived.summaries.checks
    if settings.at is not None and len(settings.at):
        new_data = _further(exact, problem, settings.future)
        prediction = Prediction.of(new_data, settings.at, np.nan_to_num(formulas.rounding), rng)
        if not own_model:  # they would test the catalog's likelihood, and not the user's
            checks += prediction.formula_checks()
    return replace(formulas, checks=checks, prediction=prediction, kurtosis=summaries.kurtosis)


def _further(exact: Exact, problem: Any, future: Any) -> Further:
    if isinstance(problem, CatalogProblem):
        return NewData(problem, problem.model_arguments(), future)
    from bothways.comparisons.stated.pymc_side import NextRow  # this loads SymPy

    return NextRow(problem, future, exact)


def _derived(exact: Exact, quantities: "Quantities", rng: np.random.Generator) -> "Derived":
    from bothways.comparisons.checks.derived import Derived  # these load SymPy
    from bothways.comparisons.stated.pymc_side import quantities_in_pymc

    in_pymc = quantities_in_pymc(quantities, getattr(exact.problem, "own_model", None))
    return Derived.of(exact, quantities, in_pymc, rng)


def _report(
    exact: Exact,
    settings: Settings,
    given: Given,
    formulas: Formulas,
    judgement: Judgement,
    steps: list[str],
) -> Report:
    checks, shown, fault = in_order(formulas.checks + judgement.checks), judgement.shown, None
    if explanation.is_unnormalised(checks):  # the evidence check has divided by that posterior
        total = find(checks, Test.TOTAL)
        checks = [with_true_total(c, total) if c.test is Test.EVIDENCE else c for c in checks]
    verdict, resolution = overall(checks), explanation.resolution(checks, exact, formulas.rounding)
    if verdict == "agree":
        summary = (
            f"{explanation.agreement(checks, exact, given, resolution)} {given.caveat}".strip()
        )
    elif verdict == "disagree":
        own_part = formulas.faulty_part if given.own_model and exact.problem else None
        fault, summary = explanation.disagreement(checks, exact, own_part, given.own_draws)
    else:
        details = (check.detail for check in checks if check.verdict == "inconclusive")
        summary = judgement.doubt or f"{next(filter(None, details), '')} {RESCALE}".strip()
    about_problem = exact.problem.remarks().notes if exact.problem and not exact.is_sampled else ()
    quantities = settings.quantities
    notes = (
        *about_problem,
        *(quantities.notes if quantities else ()),
        *given.notes,
        given.caveat,
        *(check.detail for check in checks),
    )
    runs = [
        f"{each.diagnostics.chains} × {each.diagnostics.draws:,} ({each.run.method})"
        for each in judgement.attempts
    ]
    method = shown.run.method + " after a change of variables" * bool(steps)
    return Report(
        exact=replace(exact, labels={**exact.labels, **quantities.labels}) if quantities else exact,
        verdict=verdict,
        summary=summary,
        fault=fault,
        checks=checks,
        history=[each.checks for each in judgement.attempts],
        seed=settings.seed,
        asked=(settings.chains, settings.draws),
        own_draws=given.own_draws,
        judged_once=given.run is not None,
        sampler={"method": method, "steps": steps, **asdict(shown.diagnostics), "runs": runs},
        resolution=resolution,
        notes=tuple(dict.fromkeys(note for note in notes if note and note not in summary)),
        draws=shown.run.draws,
        statistics=shown.run.statistics,
        new_data=shown.new_data,
        at=settings.at,
        future=settings.future,
        derived=formulas.derived.shown(shown.run.draws) if formulas.derived else {},
        formulas=quantities.asked if quantities else "",
    )
