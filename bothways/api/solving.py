"""`bothways.solve`."""

from typing import Any

from bothways.comparisons import solution
from bothways.comparisons.problem import Problem
from bothways.display.page import Page, Shown
from bothways.display.solution import solution_page


class Solution(Shown, solution.Solution):
    """ML, MAP and Bayes for one problem."""

    def page(self) -> Page:
        return solution_page(self)


def solve(
    problem: Problem, *, at: Any = None, future: Any = None, notation: str | None = None
) -> Solution:
    """Solve a problem in closed form. PyMC is not loaded.

    `at` lists the outcomes at which to give the predictive. `future` is what the predictive is
    for: the number of further trials of a coin or die, or the further exposure of a Poisson.
    `notation` shows the prior and posterior also in a book's symbols, such as "gelman".
    """
    problem = require_problem(problem).in_notation(notation)
    return Solution(**vars(solution.solve(problem, at, future)))


def require_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise ValueError(f'expected a problem, such as bothways.coin("HHT"), but got {problem!r}')
    return problem
