"""The page for `solve`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bothways.closed_form.distributions.writing import in_text
from bothways.closed_form.family import free_entries
from bothways.closed_form.types import Array
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.checks.check import entry_name
from bothways.comparisons.problem import Labels, Problem
from bothways.comparisons.solution import Solution, Summaries
from bothways.display.numbers import MISSING, number, outcome
from bothways.display.page import Page, Table, Text

MAX_ROWS = 20
METHODS = {"ml": "ML", "map": "MAP", "bayes": "Bayes"}


def problem_heading(problem: Problem, solved: bool = True) -> Page:
    page: Page = [Text(problem.title, "heading")]
    if problem.default_prior_note:
        page.append(Text(problem.default_prior_note))
    page += [labelled("Read", str(column)) for column in problem.source]
    if not isinstance(problem, CatalogProblem):
        observed = ", ".join(variable.name for variable in problem.statement.observed)
        page += [
            labelled("Model", str(problem.statement)),
            labelled("Observed", observed or "nothing"),
        ]
        return page + ([labelled("Method", _method(problem.how_solved()))] if solved else [])
    written = problem.as_written()
    for name, belief in (("prior", problem.prior), ("posterior", problem.posterior)):
        page.append(labelled(name.capitalize(), in_text(belief)))
        if written.get(name):
            page.append(labelled("", f"{problem.notation}: {_symbols(written[name])}"))
    return page


def labelled(label: str, lines: str) -> Text:
    return Text(f"{label:11}" + lines.replace("\n", "\n" + " " * 11), label_width=11)


def notes(sentences: tuple[str, ...], problem: Problem | None = None) -> Page:
    """Without the one that the problem's heading has given already."""
    said = problem.default_prior_note if problem else None
    return [Text(f"Note: {sentence}", "quiet") for sentence in sentences if sentence != said]


def prediction_label(name: str, discrete: bool, at: str) -> str:
    """Such as "P(heads in 10 more flips = 7)"."""
    return f"P({name} = {at})" if discrete else f"density of {name} at {at}"


def solution_page(solution: Solution) -> Page:
    summaries = solution.parameters | solution.quantities
    events = {name: summaries.pop(name) for name in solution.probabilities}
    entries = list(_entries(summaries, solution.labels))
    chances: list[tuple[str, ...]] = [
        (name, number(each["mean"])) for name, each in _entries(events, solution.labels)
    ]
    estimates = {"ml": "ML", "map": "MAP", "mean": "Bayes (mean)"}
    standard = {*estimates, "sd", "median", "interval", "hdi"}
    estimates |= {key: key for _, entry in entries for key in entry if key not in standard}
    level = f"{100 * solution.level:.10g}%"
    spreads = {
        "sd": "sd",
        "median": "median",
        "interval": f"{level} interval",
        "hdi": f"{level} HDI",
    }
    page = [
        *problem_heading(solution.problem),
        *[labelled("Quantities", solution.asked)] * bool(solution.asked),
        _parameter_table("estimate of", estimates, entries),
        _parameter_table("posterior of", spreads, entries),
        *[Table(("probability of", "Bayes"), chances)] * bool(chances),
        *_predictive(solution, level),
    ]
    if len(entries) < sum(free_entries(each["mean"]).sum() for each in summaries.values()):
        cut = f"Only the {MAX_ROWS} largest entries are shown; the JSON has all."
        page.append(Text(cut, "quiet"))
    page += [Text(sentence, "quiet") for sentence in _quantity_methods(solution)]
    if np.isfinite(solution.log_evidence):
        page.append(Text(f"Log evidence  {number(solution.log_evidence, 0.1)}"))
    return page + notes(solution.notes, solution.problem)


def _symbols(written: dict[str, Any]) -> str:
    if "components" in written:
        return " | ".join(map(_symbols, written["components"]))
    return ", ".join(f"{key}={number(value)}" for key, value in written.items())


def _method(solved: dict[str, Any]) -> str:
    if solved["method"] != "quadrature":
        return str(solved["method"])
    exact, rest = (", ".join(solved[key]) for key in ("integrated_out", "by_quadrature"))
    first = f"{exact} integrated out exactly, then " * bool(exact)
    return f"{first}quadrature over {rest}\nerror about {solved['error']:.0e} posterior sd"


def _quantity_methods(solution: Solution) -> Iterator[str]:
    """A quantity that comes from draws is far less precise than the digits that are shown."""
    for name, summary in solution.quantities.items():
        if (error := np.max(summary["error"])) > 1e-4:
            yield f"{name} comes from {summary['method']}, with an error of about {error:.1g} sd."


def _entries(
    summaries: Summaries, labels: dict[str, Labels]
) -> Iterator[tuple[str, dict[str, Array]]]:
    """The name and the summaries of each parameter, or of its largest entries."""
    for name, summary in summaries.items():
        mean = np.asarray(summary["mean"])
        free = np.flatnonzero(free_entries(mean))
        numbers = {key: v for key, v in summary.items() if key not in ("method", "error")}
        for flat in np.sort(free[np.argsort(-np.abs(mean.flat[free]), kind="stable")[:MAX_ROWS]]):
            index = tuple(map(int, np.unravel_index(flat, mean.shape)))
            entry = {key: np.asarray(value)[index] for key, value in numbers.items()}
            yield entry_name(name, index, labels.get(name)), entry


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


def _predictive(solution: Solution, level: str) -> Page:
    predictive, problem = solution.predictive, solution.problem
    if predictive["future"] is None:
        return []
    name = problem.outcome_name(predictive["future"])
    discrete = problem.predictive(predictive["future"]).discrete
    rows = [
        (
            prediction_label(name, discrete, outcome(at)),
            *(number(predictive[key][i]) for key in ("ml", "map", "bayes")),
        )
        for i, at in enumerate(predictive["at"])
    ]
    page: Page = [Table(("prediction", "ML", "MAP", "Bayes"), rows)]
    if (ends := predictive["interval"]).shape == (2,) and not np.isnan(ends).any():
        low, high = (number(end, ends[1] - ends[0], 4) for end in ends)
        page.append(Text(f"{level} interval of {name}  {low} to {high}"))
    return page
