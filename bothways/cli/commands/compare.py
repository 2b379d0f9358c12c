"""`bothways compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import bothways
from bothways.api.comparing import FullReport, Report
from bothways.api.examples import COURSE
from bothways.api.sampling import SamplerComparison, read_samplers
from bothways.cli import figures
from bothways.cli.options import Json, Plot, Seed, option
from bothways.cli.output import exit_status, note_compiling, remark, show, show_page
from bothways.cli.parsing import DataCommand
from bothways.cli.problems import Job, read_jobs
from bothways.cli.request import Request, takes_request
from bothways.comparisons.verdict.worst import worst
from bothways.display.page import TONES, Shown, Text
from bothways.progress import waiting

PARSER = DataCommand


@takes_request
def compare(
    request: Request,
    as_json: Json = False,
    every_check: Annotated[
        bool, typer.Option("--all", help="Show every check, and not just the main and failed ones.")
    ] = False,
    seed: Seed = None,
    draws: Annotated[int, typer.Option(metavar="N", help="Draws in each chain.")] = 1000,
    chains: Annotated[int, typer.Option(metavar="N", help="Chains to run.")] = 4,
    sampler: Annotated[
        list[str] | None,
        option("NAME,...", "pymc (plain pm.sample), metropolis, slice, smc, default, or all."),
    ] = None,
    plot: Plot = None,
    report: Annotated[Path | None, option("FILE.html", "Save one page with everything.")] = None,
) -> None:
    """Solve by PyMC and in closed form, and say whether the two agree.

    With no problem named, it runs the course's four: the coin, the die, the Normal and the tank.

    Examples:
      bothways compare
      bothways compare coin HHTHHHHH --prior a=5,b=5 --seed 1
      bothways compare normal heights.csv --column cm --report report.html
      bothways compare first.toml second.json --json
      bothways compare model.txt data.csv
      bothways compare newcomb --all
      bothways compare newcomb --sampler pymc,metropolis --plot samplers.png

    Exit status: 0 agree; 1 disagree; 2 bad input; 3 inconclusive.
    """
    if not request.words:
        request.refuse("prior data at future quantity", "until a problem is named")
        request = replace(request, words=[entry.name for entry in COURSE])
    jobs = read_jobs(request)
    paths, page = figures.plot_paths(plot, len(jobs)), figures.report_path(report)
    names = " ".join(sampler or ["default"]).replace(",", " ").split()
    chosen = read_samplers(names[0] if len(names) == 1 else names)
    if page and not isinstance(chosen, str):
        raise ValueError("--report takes one sampler. For several side by side, use --plot")
    reports = []
    for job in jobs:
        with waiting("comparing", title=job.name):
            reports.append(
                bothways.compare(
                    job.problem,
                    seed=seed,
                    draws=draws,
                    chains=chains,
                    sampler=chosen,
                    at=job.at,
                    future=job.future,
                    quantities=request.quantity,
                    progress=note_compiling,
                )
            )
        seed = reports[0].seed  # so that one --seed repeats the whole run
        if not as_json:
            show(in_full(reports[-1]) if every_check else reports[-1])
            if len(jobs) > 1:
                print()
    if as_json:
        show(reports if len(jobs) > 1 else reports[0], as_json)
    elif len(jobs) > 1:
        show_page([overall(jobs, [each.verdict for each in reports])])
    if paths:
        figures.save((each.plot() for each in reports), paths)
    if page:
        from bothways.plots import write_html_report

        write_html_report(reports, page)
        remark(f"Saved {page}")
    raise typer.Exit(exit_status(each.verdict for each in reports))


def in_full(result: Report | SamplerComparison) -> list[Shown]:
    if isinstance(result, Report):
        return [result.all]
    return [result, *map(FullReport, result.reports.values())]


def overall(jobs: list[Job], verdicts: list[str]) -> Text:
    """The worst verdict, and the problems that had it."""
    if (verdict := worst(verdicts)) != "agree":
        names = [job.name for job, each in zip(jobs, verdicts, strict=True) if each == verdict]
        counted = f"{len(names)} of {len(jobs)} problems"
        return Text(f"Overall: {verdict}, on {counted} ({', '.join(names)}).", TONES[verdict])
    every = "both" if len(jobs) == 2 else f"all {len(jobs)}"
    return Text(f"Overall: PyMC and the closed form agree on {every} problems.", TONES["agree"])
