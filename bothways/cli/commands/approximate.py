"""`bothways approximate`."""

from typing import Annotated

import bothways
from bothways.cli import figures
from bothways.cli.options import Json, Plot, Seed, option
from bothways.cli.output import show
from bothways.cli.parsing import DataCommand
from bothways.cli.problems import read_jobs
from bothways.cli.request import Request, takes_request
from bothways.closed_form.validate import choose_seed
from bothways.progress import waiting

PARSER = DataCommand


@takes_request
def approximate(
    request: Request,
    method: Annotated[
        str, option("NAME", "laplace (the default), advi, fullrank-advi, or your own distribution.")
    ] = "laplace",
    scale: Annotated[
        str | None, option("NAME", "Where Laplace is Normal: own (the default) or unconstrained.")
    ] = None,
    as_json: Json = False,
    seed: Seed = None,
    plot: Plot = None,
) -> None:
    """Measure how far an approximation lies from the exact posterior.

    Examples:
      bothways approximate coin HHTHHTH
      bothways approximate coin HHTHHTH --scale unconstrained --plot laplace.png
      bothways approximate newcomb --method advi --seed 1
      bothways approximate coin HHTHHTH --method "theta ~ Normal(0.7, sd=0.17)"
    """
    request.refuse("at future", "to an approximation of the posterior")
    jobs, seed, results = read_jobs(request), choose_seed(seed), []
    paths = figures.plot_paths(plot, len(jobs))
    for job in jobs:
        with waiting("approximating", title=job.name):
            results.append(bothways.approximate(job.problem, method, scale=scale, seed=seed))
    show(results if len(results) > 1 else results[0], as_json)
    if paths:
        figures.save((result.plot() for result in results), paths)
