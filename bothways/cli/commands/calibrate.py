"""`bothways calibrate`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

import bothways
from bothways.cli.options import Json, Prior, Seed, parse_prior
from bothways.cli.output import Status, exit_status, show


def calibrate(
    family: Annotated[str, typer.Argument(metavar="FAMILY", help="See `bothways families`.")],
    prior: Prior = None,
    fits: Annotated[int, typer.Option(metavar="N", help="Simulated data sets to fit.")] = 1000,
    observations: Annotated[int, typer.Option(metavar="N", help="The size of each.")] = 6,
    seed: Seed = None,
    as_json: Json = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the ECDF plot.")] = None,
) -> None:
    """Test a family's closed form and PyMC model on data simulated from the prior.

    If a posterior is right, the true parameters rank uniformly among its draws.

    Examples:
      bothways calibrate normal
      bothways calibrate coin --prior a=0.5,b=0.5 --observations 20 --plot ranks.png

    Exit status: 0 agree; 1 disagree; 2 bad input; 3 inconclusive; 130 stopped by Ctrl-C.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)  # so that the fits so far are shown
    result = bothways.calibrate(
        family, prior=parse_prior(prior), fits=fits, observations=observations, seed=seed
    )
    show(result, as_json)
    if plot and result.fits:
        result.plot().savefig(plot)
    raise typer.Exit(Status.INTERRUPTED if result.interrupted else exit_status(result.verdict))
