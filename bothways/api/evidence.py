"""`bothways.bayes_factor`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bothways.api.solving import require_problem
from bothways.closed_form.distributions import Distribution
from bothways.closed_form.validate import choose_seed
from bothways.comparisons import evidence
from bothways.comparisons.problem import Problem
from bothways.comparisons.process import using_pymc
from bothways.display.numbers import MISSING, number, with_error
from bothways.display.page import Page, Shown, Table, Text
from bothways.display.solution import notes
from bothways.progress import announce, waiting

STRENGTHS = ((150, "very strong"), (20, "strong"), (3, "positive"), (0, "slight"))
"""Kass and Raftery's words (1995), each from this factor up."""


class BayesFactor(Shown, evidence.BayesFactor):
    """How much better the first hypothesis predicted the data than the second."""

    def page(self) -> Page:
        columns = ("", "hypothesis", "log evidence", "by SMC ± sd of runs")
        rows = [
            (
                order,
                h.name,
                number(h.log_evidence, 0.1),
                with_error(*h.smc) if h.smc_runs else MISSING,
            )
            for order, h in zip(("first", "second"), self.hypotheses, strict=True)
        ]
        shown = 3 if self.seed is None else 4
        return [
            Text(self.problem.title, "heading"),
            Table(columns[:shown], [row[:shown] for row in rows], words=(0, 1)),
            Text(self._sentence()),
            *notes(self.notes + (() if self.seed is None else (f"SMC's seed was {self.seed}.",))),
        ]

    def _sentence(self) -> str:
        size = abs(self.log_factor)
        factor = f"exp({number(self.log_factor)})" if 700 < size < np.inf else number(self.factor)
        if size < 1e-9:
            return "Bayes factor 1: the data favour neither."
        strength = next(word for least, word in STRENGTHS if math.exp(min(size, 700)) >= least)
        winner = "first" if self.log_factor > 0 else "second"
        return f"Bayes factor {factor}, first over second: {strength} evidence for the {winner}."


@waiting("finding the evidence")
def bayes_factor(
    problem: Problem,
    against: Any = None,
    *,
    point: Any = None,
    smc: bool = False,
    seed: int | None = None,
) -> BayesFactor:
    """The evidence for the problem's model, over that for another hypothesis about the same data.

    `against` is another prior, or any other problem with the same observations. Or `point` fixes
    the parameters, as in `point=0.5` or `point={"mu": 0}`. With `smc`, PyMC estimates each
    evidence as well.
    """
    if (against is None) == (point is None):
        raise ValueError("a Bayes factor needs either another prior to set against, or a point")
    if not isinstance(against, Distribution | Mapping | Problem | None):
        raise ValueError(f"{against!r} is not a prior. For a point hypothesis, use point=")
    require_problem(problem)
    if point is None:
        (first, second), remarks = evidence.against_rival(problem, against), tuple[str, ...]()
    else:
        first = evidence.under_prior(problem)
        second, remarks = evidence.at_point(problem, point)
    if not smc:
        return BayesFactor(problem, (first, second), None, remarks)
    seed = choose_seed(seed)
    rng = np.random.default_rng(seed)
    announce("estimating the evidence by SMC")
    with using_pymc():
        sampled = evidence.with_smc(first, rng), evidence.with_smc(second, rng)
    return BayesFactor(problem, sampled, seed, remarks)
