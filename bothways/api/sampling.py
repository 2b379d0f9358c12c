"""`compare(…, sampler=…)`: PyMC's plain samplers, one at a time or side by side."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.api.solving import require_problem
from bothways.closed_form.validate import unknown
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.limits import MAX_DRAWS, MAX_NUMBERS, refuse_above, require_within_limits
from bothways.comparisons.methods import side_by_side
from bothways.comparisons.problem import Problem
from bothways.comparisons.process import using_pymc
from bothways.comparisons.report import Report
from bothways.display.page import Page, Shown
from bothways.display.samplers import samplers_page
from bothways.progress import announcer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLERS = ("default", "pymc", "metropolis", "slice", "smc")
MAX_DATA = 10**6
"""A plain sampler visits every observation at every step."""


class SamplerComparison(Shown, side_by_side.SamplerComparison):
    """Several samplers on one problem."""

    def page(self) -> Page:
        return samplers_page(self)

    def plot(self) -> "Figure":
        """A row for each sampler, with its draws under the exact posterior."""
        from bothways.plots import plot_samplers

        return plot_samplers(self)


def read_samplers(sampler: Any) -> str | list[str]:
    """One name, or a list of them to show side by side."""
    if isinstance(sampler, str):
        name = sampler.strip().lower()
        if name not in (*SAMPLERS, "all"):
            raise unknown("sampler", sampler, (*SAMPLERS, "all"))
        return list(SAMPLERS) if name == "all" else name
    if not (isinstance(sampler, Sequence) and sampler and all(isinstance(s, str) for s in sampler)):
        raise ValueError(
            f"sampler must be one of {', '.join(SAMPLERS)}, or a list of them, but is {sampler!r}. "
            "The draws of a sampler of your own go in samples="
        )
    each = (read_samplers(name) for name in sampler)
    return list(
        dict.fromkeys(n for names in each for n in ([names] if isinstance(names, str) else names))
    )


def by_name(chosen: str | list[str], compare: "partial[Any]") -> Report | SamplerComparison:
    """`compare` has been given all of the user's other arguments.

    Of several samplers, one that does not suit the problem is left out, with the reason.
    """
    if isinstance(chosen, str):
        return _with_plain_sampler(chosen, compare)
    reports, refusals = {}, {}
    for name in chosen:
        try:
            reports[name] = compare(sampler=name)
        except side_by_side.Unsuitable as reason:
            refusals[name] = str(reason)
    if not reports:
        raise ValueError(". Also, ".join(refusals.values()))
    return SamplerComparison(reports, refusals)


def _with_plain_sampler(name: str, compare: "partial[Any]") -> Report:
    """Sample the user's model, or else the problem's, and then compare the draws."""
    (problem,), options = compare.args, compare.keywords
    model, draws, chains = options["model"], options["draws"], options["chains"]
    if model is None or problem is not None:
        _require_suitable(name, require_problem(problem), draws * chains)
    say = announcer(options["progress"])
    say("loading PyMC")
    with using_pymc():
        from bothways.comparisons.methods.by_sampler import judge_plain
        from bothways.comparisons.methods.samplers import Sampled, sample
        from bothways.comparisons.own.model import require_model

        if model is None:
            model = problem.model()
        elif model is not getattr(problem, "own_model", None):
            problem = None
        require_model(model)

        def run(length: int, seed: int) -> Sampled:
            say(f"sampling {chains} × {length:,} draws ({name})")
            return sample(problem, model, name, length, chains, seed)

        entries = sum(math.prod(rv.shape.eval(mode="FAST_COMPILE")) for rv in model.free_RVs)
        longest = min(MAX_DRAWS, MAX_NUMBERS // entries) // chains
        refuse_above(longest, draws, "draws in each chain of this model")
        return judge_plain(name, run, lambda x: compare(samples=x), options["seed"], draws, longest)


def _require_suitable(name: str, problem: Problem, draws: int) -> None:
    """Bad input is refused before any sampling."""
    problem.require_single("compare")
    if not isinstance(problem, CatalogProblem):
        from bothways.comparisons.stated.answers import Stated

        Stated.of(problem)  # an improper posterior raises
        return
    require_within_limits(problem, draws, 0)
    if (values := max(map(np.size, problem.data.as_given().values()))) > MAX_DATA:
        raise side_by_side.Unsuitable(
            f"the sampler {name} takes at most {MAX_DATA:,} values, but the data have "
            f"{values:,}. The default sampler summarises them"
        )
