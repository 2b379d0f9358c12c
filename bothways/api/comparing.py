"""`bothways.compare` and `bothways.assert_agrees`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bothways.api import sampling
from bothways.api.solving import require_problem
from bothways.closed_form.validate import choose_seed, single, whole
from bothways.comparisons import report
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.limits import require_within_limits
from bothways.comparisons.problem import Problem
from bothways.comparisons.process import using_pymc
from bothways.comparisons.solution import choose_prediction, quantities_of
from bothways.display.page import COMPILING, Page, Shown
from bothways.display.report import full_page, report_page
from bothways.progress import announcer, waiting

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.figure import Figure

    from bothways.comparisons.stated.answers import Stated


@dataclass(frozen=True, eq=False, repr=False)
class FullReport(Shown):
    """A report, shown with a row for every check."""

    report: report.Report

    def page(self) -> Page:
        return full_page(self.report)


class Report(Shown, report.Report):
    """The verdict of a comparison, with its checks and its draws."""

    def page(self) -> Page:
        return report_page(self)

    @property
    def all(self) -> FullReport:
        """Every check, to print or to show in Jupyter. The report itself shows the main ones."""
        return FullReport(self)

    def plot(self) -> "Figure":
        """The draws under the exact posterior, the two predictives, and each check's error."""
        from bothways.plots import plot_report

        return plot_report(self)

    def save_html(self, path: str | Path) -> None:
        """Write one self-contained page, with the figures and what reproduces them."""
        from bothways.plots import write_html_report

        write_html_report(self, path)


@waiting("finding the exact answer")
def compare(
    problem: Problem | None = None,
    *,
    seed: int | None = None,
    draws: int = 1000,
    chains: int = 4,
    at: Any = None,
    future: Any = None,
    quantities: Any = None,
    sampler: str | Sequence[str] = "default",
    model: "pm.Model | None" = None,
    samples: Any = None,
    parameters: Mapping[str, Any] | None = None,
    posterior: Any = None,
    log_evidence: float | None = None,
    progress: Callable[[str], None] | None = None,
    once: bool = False,
) -> Any:
    """Solve a problem by PyMC and exactly, and judge whether the two agree.

    seed        The same seed gives the same report. Without one, the report says which was used.
    at, future, quantities  As in `solve`.
    sampler     "pymc" is plain pm.sample on the model as it stands; also "metropolis", "slice" and
                "smc". A list of them, or "all", gives them side by side in place of a Report.
    model       Your own PyMC model, in place of the problem's. With no problem, it is read as one.
    samples     Your own sampler's draws: {"theta": array shaped (chain, draw, ...)}, or ArviZ data.
                Where there is no exact answer, they are compared with a long run of PyMC.
    parameters  How your variables give the family's, each as a name, a function of them, or a
                list: {"mu": "m", "var": lambda sigma: sigma**2, "coef": ["a", "b"]}.
    posterior   Your own closed form, in place of the problem's: {"theta": scipy.stats.beta(3, 2)},
                or {("mu", "var"): a joint distribution}. `log_evidence` may go with it.
    progress    Called with a short phrase as each step begins. A long wait shows them anyway.
    once        Has no effect, and may be left out.
    """
    seed = choose_seed(seed)
    draws, chains = (
        single(k, whole(k, v, minimum=1)) for k, v in (("draws", draws), ("chains", chains))
    )
    if (chosen := sampling.read_samplers(sampler)) != "default":
        if samples is not None:
            raise ValueError("give either sampler= to make draws, or samples= with yours, not both")
        again = partial(compare, problem, seed=seed, draws=draws, chains=chains, model=model)
        again = partial(again, at=at, future=future, quantities=quantities, parameters=parameters)
        again = partial(again, posterior=posterior, log_evidence=log_evidence, progress=progress)
        return sampling.by_name(chosen, again)
    supplier = None
    if problem is not None and posterior is not None:  # the problem then supplies only its model
        names = require_problem(problem).parameters
        posterior = posterior if isinstance(posterior, Mapping) else {names: posterior}
        supplier, problem = problem, None
    stated = None
    if problem is None and posterior is None:
        if model is None:
            raise ValueError(
                "compare needs either a problem, a PyMC model as model=, or your own posterior= "
                "with model= or samples="
            )
        stated = _stated().of_model(model)
        problem = stated.problem
    elif problem is not None and not isinstance(require_problem(problem), CatalogProblem):
        stated = _stated().of(problem)
    nothing_to_compare = model is None and samples is None and supplier is None
    if nothing_to_compare and (posterior is not None or parameters is not None):
        raise ValueError("posterior= and parameters= need model= or samples= to go with them")
    derived, unanswered = None, stated.why_not if stated else ""
    if stated:
        stated.require_answerable(samples, at=at, future=future, quantities=quantities)
    if problem is not None and not unanswered:
        problem.require_single("compare")
        future, at, _ = choose_prediction(problem, at, future)
        require_within_limits(problem, draws * chains, len(at))
        derived = quantities_of(problem, quantities)
    elif quantities is not None:
        raise ValueError("quantities= needs a problem, and does not go with posterior=")

    # Only now, with the input known to be good, is the user made to wait for PyMC.
    say = announcer(progress)
    say("loading PyMC")
    with using_pymc():
        from bothways.comparisons.engine.announce import on_compiling
        from bothways.comparisons.own import work
        from bothways.comparisons.settings import Settings

        settings, rules = Settings(seed, draws, chains, at, future, say, derived), parameters or {}
        with on_compiling(lambda: say(COMPILING)):
            if stated:
                from bothways.comparisons.stated.comparing import compare_stated

                result = compare_stated(stated, settings, model, samples, rules)
            else:
                model = supplier.model() if model is None and supplier is not None else model
                exact = (
                    Exact.of(problem)
                    if problem
                    else work.read_posterior(posterior, log_evidence, model)
                )
                result = work.compare_own(exact, settings, model, samples, rules)
    return Report(**vars(result))


def _stated() -> "type[Stated]":
    from bothways.comparisons.stated.answers import Stated  # this loads SymPy

    return Stated


def assert_agrees(problem: Problem | None = None, **options: Any) -> Report:
    """For pytest: `compare`, which must agree. Otherwise the report is the failure message."""
    __tracebackhide__ = True
    result = compare(problem, **{"seed": 0, **options})
    if result.verdict != "agree":
        raise AssertionError(f"{result.verdict}: {result.summary}\n\n{result}")
    return result
