"""The page for `compare`."""

from collections.abc import Iterator

import numpy as np

from bothways.comparisons.checks.check import Check
from bothways.comparisons.report import Report
from bothways.comparisons.solution import solve
from bothways.display.numbers import MISSING, entry_name, number, with_error
from bothways.display.page import TONES, Page, Table, Text
from bothways.display.solution import notes, problem_heading, solution_page

MAX_ENTRIES = 8
LEGEND = "± is the Monte Carlo error. Rows without it use no draws, and must match to rounding."

_TITLES = {
    "log density": "log density, worst gap",
    "log evidence": "log evidence",
    "spread": "spread, sampled/exact",
    "dependence": "dependence, worst gap",
    "support": "share of impossible draws",
}


def report_page(report: Report) -> Page:
    page: Page = [Text("Your own family", "heading")]
    if report.problem is not None:
        solved = solution_page(solve(report.problem))
        estimates = next(block for block in solved if isinstance(block, Table))
        page = [*problem_heading(report.problem), estimates]
    rows = [row for check in report.checks for row in _rows(report, check)]
    return [
        *page,
        Table(("check", "exact", "sampled ± error", "verdict"), rows, words=(0, 3)),
        Text(LEGEND, "quiet"),
        *notes(report.notes),
        Text(sampler_line(report), "quiet"),
        *([Text(_resolution_line(report), "quiet")] if report.verdict == "agree" else []),
        Text(f"Verdict: {report.verdict}. {report.summary}", TONES[report.verdict]),
    ]


def title(check: Check, entry: str | None = None) -> str:
    """A check's name as a student would say it."""
    name = entry or check.name
    if check.kind in ("map", "mean"):
        return f"{'MAP' if check.kind == 'map' else 'mean'} of {name}"
    if (check.kind == "predictive" and not name.endswith(("new data", "]"))) or name.startswith(
        "at "
    ):
        return f"predictive {name}"
    return _TITLES.get(name, name)


def sampler_line(report: Report) -> str:
    s = report.sampler
    if not s["draws"]:
        return f"No draws were made; seed {report.seed}."
    line = (
        f"Draws: {s['chains']} × {s['draws']:,} by {s['method']}; effective size {s['ess']:,.0f}, "
        f"R-hat {number(round(s['r_hat'], 3))}, {s['divergences']} divergences; seed {report.seed}."
    )
    return line + (f" Runs made: {', '.join(s['runs'])}." if len(s["runs"]) > 1 else "")


def _resolution_line(report: Report) -> str:
    phrases = {
        "log_density": "{:.0e} in the log density",
        "map_in_sds": "{:.0e} sd in a MAP",
        "mean_in_sds": "{:.2f} sd in a mean",
        "spread": "{:.0%} in the spread",
    }
    seen = [
        phrases[key].format(size) for key, size in report.resolution.items() if np.isfinite(size)
    ]
    return f"This run could have seen an error of {', '.join(seen)}."


def _rows(report: Report, check: Check) -> Iterator[tuple[str, ...]]:
    """A row for each entry of a MAP or a mean; for the rest, and for long vectors, the worst."""
    exact, estimate, error = np.broadcast_arrays(check.exact, check.estimate, check.error)
    with np.errstate(all="ignore"):
        z = np.nan_to_num(np.abs(estimate - exact) / error)
    every = check.kind in ("map", "mean") and z.size <= MAX_ENTRIES
    parameter = check.name.split()[-1]
    labels = (
        report.problem.data.labels(parameter)
        if report.problem and parameter in report.draws
        else None
    )
    for flat in range(z.size) if every else [z.argmax()]:
        i = tuple(map(int, np.unravel_index(flat, z.shape)))
        name = title(check, entry_name(check.name, i, labels))
        if name.startswith("CDF of ") and np.isfinite(exact[i]):
            name = f"{name.removeprefix('CDF of ')} below its {exact[i]:.0%} quantile"
        name += f", worst of {z.size:,}" * (z.size > 1 and not every)
        if check.p_value is None:  # the error is a tolerance, far below the digits shown
            detail = max(1e3 * error[i], 1e-300) if check.kind == "map" else np.inf
            digits = 2 if check.kind == "density" else 6
            cells = number(exact[i], detail), number(estimate[i], detail, digits)
        else:
            cells = number(exact[i], error[i]), with_error(estimate[i], error[i])
        # One entry that fails should not make its right neighbours look wrong.
        innocent = (
            every
            and check.verdict == "disagree"
            and z[i] < min(z.max(), 3 if check.p_value is not None else 1)
        )
        yield name, *cells, MISSING if innocent else check.verdict
