"""Sample a model that has no conjugate form, and hold its draws against quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from bothways.applications.arguments import read_count
from bothways.applications.results import Result
from bothways.closed_form.validate import Values, choose_seed
from bothways.comparisons.chatter import no_chatter
from bothways.comparisons.checks.diagnostics import Diagnostics
from bothways.comparisons.plain import plain
from bothways.display.numbers import number, with_error
from bothways.display.page import TONES, Page, Table, Text
from bothways.display.solution import MAX_ROWS, notes

CHAINS = 4
FALSE_ALARM = 1e-3
"""For all the checks of one run together. A disagreement takes two runs."""


@dataclass(frozen=True)
class Check:
    name: str
    exact: float
    estimate: float
    error: float
    verdict: str

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(vars(self)))


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    title: str
    verdict: str
    checks: list[Check]
    seed: int
    notes: tuple[str, ...]
    idata: Any

    def to_dict(self) -> dict[str, Any]:
        return {key: plain(value) for key, value in vars(self).items() if key != "idata"}

    def page(self) -> Page:
        shown = sorted(self.checks, key=lambda check: check.verdict == "agree")[:MAX_ROWS]
        rows = [
            (c.name, number(c.exact, c.error), with_error(c.estimate, c.error), c.verdict)
            for c in shown
        ]
        page: Page = [
            Text(self.title, "heading"),
            Table(("quantity", "without PyMC", "PyMC", "verdict"), [*rows], words=(0, 3)),
        ]
        if len(shown) < len(self.checks):
            page.append(Text(f"{len(shown)} of {len(self.checks):,} checks are shown.", "quiet"))
        return [*page, verdict_line(self.verdict, self.seed), *notes(self.notes)]


def verdict_line(verdict: str, seed: int) -> Text:
    return Text(f"Verdict: {verdict} (seed {seed})", TONES[verdict])


def worst(verdicts: list[str]) -> str:
    return next((v for v in ("disagree", "inconclusive") if v in verdicts), "agree")


def read_run(seed: int | None, draws: int) -> tuple[int, int]:
    """The seed, made up if there is none so that the run can be repeated, and the draws."""
    fresh = int(np.random.default_rng(choose_seed(seed)).integers(2**31))
    return fresh if seed is None else int(seed), read_count("draws", draws, 20, 10**5)


def check_means(
    model: Any,
    quantities: Callable[[Any], Values],
    exact: list[tuple[str, float]],
    *,
    converged: bool,
    seed: int,
    draws: int,
) -> tuple[list[Check], list[str], Any]:
    """The checks, the notes and the DataTree. Anything but agreement earns a fresh, longer run.

    `quantities` turns the posterior group into an array shaped (chain, draw, quantity), each with
    a finite variance. `exact` has their names and means, and `converged` says if those are sure.
    Call this, and build the model, inside `using_pymc`.
    """
    import pymc as pm

    remarks = []
    for attempt, (length, accept) in enumerate([(draws, 0.9), (4 * draws, 0.99)]):
        with no_chatter():
            idata = pm.sample(
                length,
                chains=CHAINS,
                model=model,
                random_seed=np.random.default_rng([seed, attempt]),
                target_accept=accept,
                progressbar=False,
                compute_convergence_checks=False,
            )
            divergences = int(idata.sample_stats["diverging"].sum())
            checks, doubts = judge(quantities(idata.posterior), exact, divergences, converged)
        if attempt or not converged or all(check.verdict == "agree" for check in checks):
            break
        remarks.append("A first run did not settle it, so these are from a longer, slower one.")
    return checks, remarks + doubts, idata


def judge(
    values: Values, exact: list[tuple[str, float]], divergences: int = 0, converged: bool = True
) -> tuple[list[Check], list[str]]:
    """Compare the means of draws, shaped (chain, draw, quantity), with the exact ones."""
    import arviz as az

    errors = az.mcse(values, method="mean", chain_axis=0, draw_axis=1)
    troubles = [Diagnostics.of(values, divergences).trouble()]
    troubles += [] if converged else ["the quadrature did not converge"]
    doubts = [f"Inconclusive, because {why}." for why in troubles if why]
    limit = -ndtri(FALSE_ALARM / 2 / len(exact))
    checks = []
    for (name, mean), estimate, error in zip(exact, values.mean(axis=(0, 1)), errors, strict=True):
        close = abs(estimate - mean) <= limit * error
        verdict = "agree" if close else "disagree"
        if doubts or (divergences and not close):  # even a few divergences may bias the draws
            verdict = "inconclusive"
        checks.append(Check(name, float(mean), float(estimate), float(error), verdict))
    if divergences and not doubts:
        doubts.append(f"The sampler diverged in {divergences:,} of {values[..., 0].size:,} draws.")
    return checks, doubts
