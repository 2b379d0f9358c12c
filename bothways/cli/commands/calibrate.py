"""`bothways calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bothways
from bothways.api.examples import examples
from bothways.cli.options import Json, Prior, Seed, option, parse_prior
from bothways.cli.output import Status, exit_status, show
from bothways.cli.parsing import is_file, names_family
from bothways.cli.problems import read_jobs
from bothways.cli.request import Request
from bothways.cli.stated import is_typed_model


def calibrate(
    words: Annotated[
        list[str],
        typer.Argument(metavar="FAMILY", help="See `bothways families`. Or a stated problem."),
    ],
    prior: Prior = None,
    fits: Annotated[
        int | None, option("N", "Simulated data sets: 1,000, or 200 if stated.")
    ] = None,
    observations: Annotated[int | None, option("N", "The size of each, for a family: 6.")] = None,
    seed: Seed = None,
    as_json: Json = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the ECDF plot.")] = None,
) -> None:
    """Test a family's closed form and PyMC model on data simulated from the prior.

    If a posterior is right, the true parameters rank uniformly among its draws.

    Examples:
      bothways calibrate normal
      bothways calibrate problem.toml
      bothways calibrate coin --prior a=0.5,b=0.5 --observations 20 --plot ranks.png

    Exit status: 0 agree; 1 disagree; 2 bad input; 3 inconclusive; 130 stopped by Ctrl-C.
    """
    subject: Any = words[0]
    if (
        len(words) > 1
        or is_file(subject)
        or is_typed_model(subject)
        or subject in (e.name for e in examples())
    ):
        job, *others = [None] if names_family(subject) else read_jobs(Request(words))
        if job is None or others:
            raise ValueError("calibrate takes one family, which needs no data, or one problem")
        subject = job.problem
    result = bothways.calibrate(
        subject, prior=parse_prior(prior), fits=fits, observations=observations, seed=seed
    )
    show(result, as_json)
    if plot and result.fits:
        result.plot().savefig(plot)
    raise typer.Exit(Status.INTERRUPTED if result.interrupted else exit_status(result.verdict))
