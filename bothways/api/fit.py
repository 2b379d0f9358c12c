"""`bothways.check_fit`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.api.comparing import compare
from bothways.api.solving import require_problem
from bothways.closed_form.validate import choose_seed, single, whole
from bothways.comparisons.checks.arrays import Draws
from bothways.comparisons.methods import fit, replicates
from bothways.comparisons.methods.experiments import experiment_of, observed_data
from bothways.comparisons.methods.statistic import Statistic
from bothways.comparisons.problem import Problem
from bothways.comparisons.process import using_pymc
from bothways.comparisons.report import Report
from bothways.comparisons.stated.answers import Stated
from bothways.comparisons.stated.problem import StatedProblem
from bothways.display.fit import fit_page
from bothways.display.page import Page, Shown
from bothways.progress import announce, waiting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHAINS = 4
MAX_NUMBERS = 10**9

type Side = tuple[Draws | None, list[str]]
"""PyMC's draws of the parameters, shaped (chain, draw, ...), if it has any; and notes on them."""


class FitCheck(Shown, fit.FitCheck):
    """Where a statistic of the data lies among those of replicated data sets."""

    def page(self) -> Page:
        return fit_page(self)

    def plot(self) -> "Figure":
        """The statistic's histogram, both ways, and where the data lie."""
        from bothways.plots import plot_fit

        return plot_fit(self)


@waiting("replicating the data from exact draws")
def check_fit(
    problem: Problem | Report,
    statistic: Callable[..., Any],
    *,
    seed: int | None = None,
    size: int = 4000,
    prior: bool = False,
) -> FitCheck:
    """Check a model against its data, by replicates from exact draws and from PyMC's.

    problem    A problem; or the report of a comparison, whose draws are then used again.
    statistic  A function from a data set to a number, such as `np.min`. With several observed
               variables it takes them by name. It may take parameters by name too.
    size       The number of replicates, each way.
    prior      Draw the parameters from the prior, and not from the posterior.
    """
    report = problem if isinstance(problem, Report) else None
    problem = require_problem(report.problem if report else problem)
    problem.require_single("check_fit")
    seed, size = choose_seed(seed), single("size", whole("size", size, minimum=100))
    experiment, data = experiment_of(problem), observed_data(problem)
    if not (count := replicates.data_size(experiment)):
        raise ValueError("the problem has no observations to check the model against")
    if size * count > MAX_NUMBERS:
        raise ValueError(
            f"{size:,} replicates of {count:,} values are more than the {MAX_NUMBERS:,} numbers "
            "that check_fit takes. Give a smaller size"
        )
    function = Statistic.of(statistic, data, problem.parameters)
    ours, theirs = np.random.default_rng(seed).spawn(2)

    why_not = Stated.of(problem).why_not if isinstance(problem, StatedProblem) and not prior else ""
    exact, notes = None, [f"Only PyMC's draws were used, because {why_not}."] * bool(why_not)
    if not why_not:
        drawn = (replicates.prior_draws if prior else replicates.posterior_draws)(
            problem, size, ours
        )
        one_chain = {name: values[None] for name, values in drawn.items()}
        exact = fit.Replicated.of(
            function, data, experiment, one_chain, replicates.by_our_own, ours
        )

    announce("replicating the data with PyMC")
    with using_pymc():
        if prior:
            draws, remarks = _from_prior(problem, size, theirs)
        elif why_not and report is None:
            draws, remarks = _with_no_yardstick(problem, size, theirs)
        else:
            draws, remarks = _from_comparison(problem, report, size, seed)
        simulator = replicates.by_pymc
        if draws and not replicates.can_be_drawn_by_pymc(experiment.statement):
            simulator = replicates.by_our_own
            remarks.append("PyMC cannot draw from a Density, so it supplied only the parameters.")
        pymc = (
            fit.Replicated.of(function, data, experiment, draws, simulator, theirs)
            if draws
            else None
        )
    if not (exact or pymc):
        raise ValueError(f"{why_not}. {remarks[0]}")
    return FitCheck(problem, function.name, prior, exact, pymc, seed, (*notes, *remarks))


def _from_comparison(problem: Problem, report: Report | None, size: int, seed: int) -> Side:
    if report is None:
        try:
            draws = max(-(-size // CHAINS), 1000)
            report = compare(problem, seed=seed, draws=draws, chains=CHAINS)
        except ValueError as reason:  # the problem is beyond the sampler's limits
            return None, [f"PyMC was not used: {reason}."]
    if not report.sampler["draws"] or not report.draws.keys() >= set(problem.parameters):
        return None, [f"PyMC has no draws of every parameter. {report.summary}"]
    doubt = f"The verdict on PyMC's draws was {report.verdict}. {report.summary}"
    length = -(-size // report.sampler["chains"])
    step = max(report.sampler["draws"] // length, 1)
    kept = {name: report.draws[name][:, ::step][:, :length] for name in problem.parameters}
    return kept, [doubt] * (report.verdict != "agree")


def _with_no_yardstick(problem: Problem, size: int, rng: np.random.Generator) -> Side:
    from bothways.comparisons.engine.samplers import Run
    from bothways.comparisons.methods.samplers import sample
    from bothways.comparisons.verdict.sampling import diagnose

    own_seed = int(rng.integers(2**31))
    sampled = sample(problem, problem.model(), "pymc", -(-size // CHAINS), CHAINS, own_seed)
    draws = {name: sampled.draws[name] for name in problem.parameters}
    trouble = diagnose(Run(sampled.method, draws, sampled.statistics), rng).trouble()
    return draws, [f"{trouble.reason}, so the p-value is in doubt."] if trouble else []


def _from_prior(problem: Problem, size: int, rng: np.random.Generator) -> Side:
    from bothways.models.stated.further import CannotDraw

    try:
        draws = replicates.prior_by_pymc(problem, size, rng)
    except CannotDraw as reason:
        return None, [f"{reason}, so only exact draws were used."]
    return {name: values[None] for name, values in draws.items()}, []
