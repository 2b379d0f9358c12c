"""Set a model that has no conjugate form against quadrature, with the library's one engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.applications.arguments import read_count
from bothways.applications.results import Result
from bothways.comparisons.checks.check import Check, Index, Verdict
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.report import Report
from bothways.display.numbers import number, with_error
from bothways.display.page import TONES, Page, Table, Text
from bothways.display.solution import MAX_ROWS, notes
from bothways.progress import announce

if TYPE_CHECKING:
    import pymc as pm

    from bothways.comparisons.engine.tensors import Tensor


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    title: str
    verdict: Verdict
    checks: list[Check]
    """One for each entry of each quantity."""
    seed: int
    notes: tuple[str, ...]
    idata: Any
    not_in_json = "idata"

    def page(self) -> Page:
        shown = sorted(self.checks, key=lambda check: check.verdict == "agree")[:MAX_ROWS]
        rows = [(check.name, *both_values(check), check.verdict) for check in shown]
        page: Page = [
            Text(self.title, "heading"),
            Table(("quantity", "without PyMC", "PyMC", "verdict"), [*rows], words=(0, 3)),
        ]
        if len(shown) < len(self.checks):
            page.append(Text(f"{len(shown)} of {len(self.checks):,} checks are shown.", "quiet"))
        return [*page, verdict_line(self.verdict, self.seed), *notes(self.notes)]


def both_values(check: Check) -> tuple[str, str]:
    error = float(check.error) if check.sampled else np.nan
    return number(float(check.exact), error), with_error(float(check.estimate), error)


def verdict_line(verdict: str, seed: int) -> Text:
    return Text(f"Verdict: {verdict} (seed {seed})", TONES[verdict])


def read_draws(draws: int) -> int:
    return read_count("draws", draws, 20, 10**5)


def compare_model(
    exact: Exact, model: "pm.Model", parameters: "Mapping[str, Tensor]", seed: int, draws: int
) -> Report:
    """By plain `pm.sample`, with smaller steps if it diverges. Call it inside `using_pymc`."""
    from bothways.comparisons.compare import compare
    from bothways.comparisons.engine.samplers import PlainSampler
    from bothways.comparisons.engine.target import Target
    from bothways.comparisons.settings import Given, Settings

    target = Target.of_model(model, parameters, {}, {*model.basic_RVs, *model.potentials})
    samplers = [
        PlainSampler(target, 0.9),
        PlainSampler(target, 0.99, name="pm.sample, small steps"),
    ]
    return compare(
        exact, Settings(seed, draws, progress=announce), Given(target, samplers=samplers)
    )


def entry_checks(report: Report, label: Callable[[Check, Index], str]) -> list[Check]:
    """The report's checks, with one for each entry of a vector."""
    entries = []
    for check in report.checks:
        exact, estimate, error = np.broadcast_arrays(check.exact, check.estimate, check.error)
        for i in np.ndindex(exact.shape):
            entry = replace(check, exact=exact[i], estimate=estimate[i], error=error[i])
            verdict = "agree" if check.is_innocent(i) else check.verdict
            entries.append(replace(entry, label=label(check, i), verdict=verdict))
    return entries


def remarks(report: Report) -> tuple[str, ...]:
    """What a reader should know about the run, beyond its verdict."""
    said = [report.summary] * (report.verdict == "inconclusive")
    if len(runs := report.sampler["runs"]) > 1:
        said.append(f"A first run did not settle it. The runs made were: {'; '.join(runs)}.")
    if divergences := report.sampler["divergences"]:
        total = report.sampler["chains"] * report.sampler["draws"]
        said.append(f"The sampler diverged in {divergences:,} of {total:,} draws.")
    return (*said, *report.notes)
