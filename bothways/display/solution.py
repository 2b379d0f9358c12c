"""The page for `solve`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bothways.closed_form.family import free_entries
from bothways.closed_form.types import Array
from bothways.comparisons.checks.check import entry_name
from bothways.comparisons.problem import Problem
from bothways.comparisons.solution import Solution
from bothways.display.numbers import MISSING, number, outcome
from bothways.display.page import Page, Table, Text

MAX_ROWS = 20
METHODS = {"ml": "ML", "map": "MAP", "bayes": "Bayes"}


def problem_heading(problem: Problem) -> Page:
    page: Page = [Text(f"{problem.family.name}: {problem.data.describe()}", "heading")]
    page += [Text(f"{'Read':11}{column}") for column in problem.source]
    written = problem.as_written()
    for name, belief in (("prior", problem.prior), ("posterior", problem.posterior)):
        page.append(Text(f"{name.capitalize():11}{belief}"))
        if written.get(name):
            page.append(Text(f"{'':11}{problem.notation}: {_symbols(written[name])}"))
    return page


def notes(sentences: tuple[str, ...]) -> Page:
    return [Text(f"Note: {sentence}", "quiet") for sentence in sentences]


def solution_page(solution: Solution) -> Page:
    entries = list(_entries(solution))
    estimates = {"ml": "ML", "map": "MAP", "mean": "Bayes (mean)"}
    standard = {*estimates, "sd", "median", "interval", "hdi"}
    estimates |= {key: key for _, entry in entries for key in entry if key not in standard}
    spreads = {"sd": "sd", "median": "median", "interval": "95% interval", "hdi": "95% HDI"}
    page = [
        *problem_heading(solution.problem),
        _parameter_table("estimate of", estimates, entries),
        _parameter_table("posterior of", spreads, entries),
        _predictive_table(solution),
    ]
    if len(entries) < sum(free_entries(p["mean"]).sum() for p in solution.parameters.values()):
        cut = f"Only the {MAX_ROWS} largest entries are shown; the JSON has all."
        page.append(Text(cut, "quiet"))
    if np.isfinite(solution.log_evidence):
        page.append(Text(f"Log evidence  {number(solution.log_evidence, 0.01)}"))
    return page + notes(solution.notes)


def _symbols(written: dict[str, Any]) -> str:
    if "components" in written:
        return " | ".join(map(_symbols, written["components"]))
    return ", ".join(f"{key}={value:.12g}" for key, value in written.items())


def _entries(solution: Solution) -> Iterator[tuple[str, dict[str, Array]]]:
    """The name and the summaries of each parameter, or of its largest entries."""
    for name, summary in solution.parameters.items():
        mean, labels = np.asarray(summary["mean"]), solution.problem.data.labels(name)
        free = np.flatnonzero(free_entries(mean))
        for flat in np.sort(free[np.argsort(-np.abs(mean.flat[free]), kind="stable")[:MAX_ROWS]]):
            index = tuple(map(int, np.unravel_index(flat, mean.shape)))
            entry = {key: np.asarray(value)[index] for key, value in summary.items()}
            yield entry_name(name, index, labels), entry


def _parameter_table(
    title: str, columns: dict[str, str], entries: list[tuple[str, dict[str, Array]]]
) -> Table:
    def cell(entry: dict[str, Array], key: str) -> str:
        value, (low, high) = entry.get(key, np.nan), entry["interval"]
        detail = high - low if np.isfinite(high) else np.inf
        if not np.ndim(value):
            return number(value, detail)
        ends = (number(end, detail, 4) for end in np.ravel(value))
        return MISSING if np.isnan(value).all() else " to ".join(ends)

    rows = [(name, *(cell(entry, key) for key in columns)) for name, entry in entries]
    return Table((title, *columns.values()), rows)


def _predictive_table(solution: Solution) -> Table:
    predictive, problem = solution.predictive, solution.problem
    quantity = "probability" if problem.predictive(predictive["future"]).discrete else "density"
    title = f"{quantity} of {problem.closed_form.outcome_name(predictive['future'])}"
    rows = [
        (outcome(at), *(number(predictive[key][i]) for key in ("ml", "map", "bayes")))
        for i, at in enumerate(predictive["at"])
    ]
    return Table((title, "ML", "MAP", "Bayes"), rows)
