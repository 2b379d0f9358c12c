"""One page that holds a whole comparison, works offline, and says how to reproduce it."""

import base64
import html
import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from bothways.comparisons.plain import plain
from bothways.comparisons.report import Report
from bothways.display import mathml
from bothways.display.checks import CheckTables
from bothways.display.derivation import Derivation
from bothways.display.page import CSS, TONES, printable, to_html
from bothways.display.report import heading, resolution_note, sampler_line
from bothways.display.solution import notes
from bothways.plots.canvas import expect, png
from bothways.plots.chains import MAX_PANELS, can_rank, plot_ranks, plot_trace
from bothways.plots.report import plot_report, report_title, selection_note
from bothways.progress import waiting

PACKAGES = ("bothways", "pymc", "pytensor", "nutpie", "numba", "arviz", "numpy", "scipy")
MAX_SHOWN, MAX_ATTACHED = 4000, 5 * 10**6
"""The most characters of a problem file that are printed, and that are attached as a download."""

STYLE = """
:root { color-scheme: light dark; --ink: #22272e; --paper: #fff; --panel: #f6f7f9;
        --quiet: #5f6873; --rule: #e6e9ed; --link: #0072b2 }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ed; --paper: #16191d; --panel: #22272e;
          --quiet: #aab1ba; --rule: #363c45; --link: #56b4e9 }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 960px; margin: 2.5em auto; padding: 0 1.2em; overflow-wrap: anywhere }
h1 { font-size: 1.7em; margin: 0; line-height: 1.25 }
h2 { font-size: 1.15em; margin: 2em 0 .5em; padding-bottom: .25em;
     border-bottom: 1px solid var(--rule) }
article + article, nav + article { margin-top: 4em }
.quiet, figcaption { color: var(--quiet); font-size: .92em }
.verdict { margin: 1em 0; padding: .7em 1em; border-left: 5px solid; background: var(--panel) }
.verdict span { color: var(--ink); font-weight: 400 }
.bothways { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .22em .9em; border-bottom: 1px solid var(--rule) }
th { color: var(--quiet); font-weight: 600; border-color: var(--quiet) }
.bothways table { margin: 1.1em 0 !important }
summary { margin-top: 1em; cursor: pointer; color: var(--link) }
figure { margin: 1em 0; break-inside: avoid }
img { max-width: 100%; background: #fff }
pre { background: var(--panel); padding: .8em 1em; white-space: pre-wrap; font-size: .88em }
a { color: var(--link) }
/* On a phone, a check's name has a line to itself, above its numbers and its verdict. */
@media (max-width: 640px) {
  .bothways :is(table, thead, tbody) { display: block; font-size: 14px }
  .bothways tr { display: grid; grid-template-columns: 2fr 3fr 7.2em; column-gap: .6em;
                 padding: .3em 0; border-bottom: 1px solid var(--rule) }
  .bothways :is(th, td) { padding: 0; border: 0 }
  .bothways :is(th, td):first-child { grid-column: 1 / -1; overflow-wrap: anywhere }
  .bothways :is(th, td):last-child { text-align: right !important }
}
@media print { article + article { break-before: page } }
"""


@waiting("writing the HTML report")
def write_html_report(reports: Report | Sequence[Report], path: str | Path) -> None:
    """Write one self-contained page for a report, or for several."""
    several = list(reports) if isinstance(reports, Sequence) else [reports]
    if not several:
        raise ValueError("there is no report to write")
    for report in several:
        expect(report, Report, "the result of compare")
    title = report_title(several[0]) if len(several) == 1 else f"{len(several)} comparisons"
    articles = "".join(_article(report, i) for i, report in enumerate(several, 1))
    versions = ", ".join(f"{package}&nbsp;{version(package)}" for package in PACKAGES)
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>bothways: {_text(title)}</title>'
        f"<style>{STYLE}{mathml.STYLE}</style></head>\n<body>{_contents(several)}{articles}"
        f'<p class="quiet">Made with Python {platform.python_version()}, {versions}.</p>'
        "</body></html>\n"
    )
    Path(path).write_text(page, encoding="utf-8")


def _contents(reports: list[Report]) -> str:
    if len(reports) == 1:
        return ""
    items = "".join(
        f'<li><a href="#problem-{i}">{_text(report_title(report))}</a>: '
        f'<b style="{CSS[TONES[report.verdict]]}">{report.verdict}</b></li>'
        for i, report in enumerate(reports, 1)
    )
    return f"<nav><h1>{len(reports)} comparisons</h1><ol>{items}</ol></nav>"


def _article(report: Report, position: int) -> str:
    has_draws = report.sampler["draws"]
    shown = "The draws under the exact distributions" if has_draws else "The exact posterior"
    caption = f"{shown}, and each check's gap against its band."
    return (
        f'<article id="problem-{position}"><p class="quiet">Solved both ways</p>'
        f"<h1>{_text(report_title(report))}</h1>"
        f'<p class="verdict" style="{CSS[TONES[report.verdict]]}">'
        f"<b>Verdict: {report.verdict}.</b> <span>{_text(report.summary)}</span></p>"
        f"{_figure(plot_report(report, banner=False), caption)}"
        f"<h2>Estimates and checks</h2>{_checks(report)}"
        f"{_derivation(report)}"
        f"<h2>Diagnostics</h2>{_diagnostics(report)}"
        f"<h2>To reproduce</h2>{_reproduction(report)}</article>\n"
    )


def _checks(report: Report) -> str:
    tables = CheckTables(report)
    main = [
        *heading(report)[1:],  # this page has a title of its own
        *tables.failures(with_estimates=True),
        *tables.estimates(),
        *notes(report.notes, report.problem),
        *resolution_note(report),
    ]
    rest = f"<details><summary>Every check</summary>{to_html(tables.everything())}</details>"
    return to_html(main) + rest


def _derivation(report: Report) -> str:
    if report.problem is None:
        return ""
    try:
        return f"<h2>Derivation</h2>{Derivation.of_problem(report.problem).html()}"
    except ValueError:  # a family of the user's own has no statement to derive from
        return ""


def _diagnostics(report: Report) -> str:
    line = f"<p>{_text(sampler_line(report))}</p>"
    if not report.sampler["draws"]:
        return line
    caption = "Each chain's path. Chains that have mixed overlap. "
    figures = _figure(plot_trace(report), caption + selection_note(report, MAX_PANELS))
    if can_rank(report):
        caption = "Each chain's ranks among all draws. Chains that have mixed stay within the band."
        figures += _figure(plot_ranks(report), caption)
    return line + figures


def _reproduction(report: Report) -> str:
    if report.problem is None:
        return f"<p>Compare your own work again with <code>seed={report.seed}</code>.</p>"
    try:
        parts = report.problem.to_dict().items()
    except ValueError:  # a PyMC model that no file can state
        return f"<p>Compare your own model again with <code>seed={report.seed}</code>.</p>"
    lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in parts)
    problem = "{\n" + ",\n".join(lines) + "\n}"
    shown = problem if len(problem) <= MAX_SHOWN else f"{problem[:MAX_SHOWN]} …"
    name = "problem.json"
    if len(problem) <= MAX_ATTACHED:
        link = _inline("application/json", problem.encode())
        name = f'<a download="{name}" href="{link}">{name}</a>'
    else:
        name += ", which is too large to attach"
    blocks = "".join(f"<pre>{_text(code)}</pre>" for code in (shown, _call(report)))
    return f"<p>The problem file, {name}:</p>{blocks}"


def _call(report: Report) -> str:
    """The Python code that makes this report again."""
    problem = report.problem
    assert problem is not None
    options: dict[str, object] = {"seed": report.seed}
    if not report.own_draws:
        options["chains"], options["draws"] = map(int, report.asked)
        options |= {"sampler": report.sampler["name"]} if "name" in report.sampler else {}
    if report.future is not None and report.at is not None:
        labels = problem.outcome_labels(report.future, report.at)
        options |= {"at": plain(labels or report.at), "future": plain(report.future)}
    options |= {"quantities": report.formulas} if report.formulas else {}
    arguments = ", ".join(f"{key}={value!r}" for key, value in options.items())
    own, advice = "", "If you gave model= or parameters=, give them again."
    if report.own_draws:
        own, advice = ", samples=samples", f"`samples` is your draws. {advice}"
    return (
        'import bothways as bw\nproblem = bw.read_problem("problem.json")\n'
        f"report = bw.compare(problem, {arguments}{own})\n# {advice}"
    )


def _figure(figure: Figure, caption: str) -> str:
    source, width = _inline("image/png", png(figure, 190)), round(96 * figure.get_figwidth())
    image = f'<img src="{source}" width="{width}" alt="{_text(caption)}">'
    return f"<figure>{image}<figcaption>{_text(caption)}</figcaption></figure>"


def _inline(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _text(text: str) -> str:
    return html.escape(printable(text))
