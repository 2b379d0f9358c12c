"""`bothways.solve`."""

from typing import Any

from bothways.comparisons import solution
from bothways.comparisons.problem import Problem
from bothways.display.page import Page, Shown
from bothways.display.solution import solution_page
from bothways.progress import waiting


class Solution(Shown, solution.Solution):
    """ML, MAP and Bayes for one problem."""

    def page(self) -> Page:
        return solution_page(self)


@waiting("summarising the posterior")
def solve(
    problem: Problem,
    *,
    at: Any = None,
    future: Any = None,
    level: float = solution.LEVEL,
    quantities: Any = None,
    notation: str | None = None,
) -> Solution:
    """Solve a problem exactly: in closed form, or by quadrature. PyMC is not loaded.

    `at` lists the outcomes at which to give the predictive. `future` is what the predictive is
    for: the number of further trials of a coin or die, or the further exposure of a Poisson. For a
    stated model it holds the covariates, as in {"t": 10}, or names the observed variable.
    `level` is the probability in each interval. `quantities` are formulas of the parameters, as in
    "odds = theta/(1 - theta); low = theta < 0.2".
    `notation` shows the prior and posterior also in a book's symbols, such as "gelman".
    """
    problem = require_problem(problem).in_notation(notation)
    return Solution(**vars(solution.solve(problem, at, future, level, quantities)))


def require_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        if (isinstance(problem, str) and "~" in problem) or hasattr(problem, "free_RVs"):
            raise ValueError("expected a problem, but got a model. Make one with bothways.problem")
        raise ValueError(f'expected a problem, such as bothways.coin("HHT"), but got {problem!r}')
    return problem
