"""`bothways.calibrate`."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from bothways.api.examples import COURSE
from bothways.closed_form.distributions import Distribution
from bothways.closed_form.priors.reading import read_prior
from bothways.closed_form.validate import choose_seed, require, single, whole
from bothways.comparisons import calibration
from bothways.comparisons.catalog import Family, find_family
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.problem import Prior, Problem
from bothways.comparisons.process import using_pymc
from bothways.display.calibration import calibration_page
from bothways.display.page import Page, Shown
from bothways.progress import announce, counted, waiting

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.figure import Figure

    from bothways.comparisons.stated.problem import StatedProblem

MAX_FITS = 20_000
"""With more, the test would begin to see the little autocorrelation that thinning leaves."""
MAX_OBSERVATIONS = 10**5

_IMPROPER = "calibration draws the truth from the prior, so the prior must be proper"


class Calibration(Shown, calibration.Calibration):
    """Whether each side's posteriors are as often right as they claim to be."""

    def page(self) -> Page:
        return calibration_page(self)

    def plot(self) -> "Figure":
        """Each quantity's ECDF of ranks, less the uniform's, inside a simultaneous band."""
        from bothways.plots import plot_calibration

        return plot_calibration(self)


def calibrate(
    family: str | Family | Problem,
    *,
    prior: Prior = None,
    fits: int | None = None,
    observations: int | None = None,
    seed: int | None = None,
    model: "Callable[..., pm.Model] | None" = None,
    progress: bool | None = None,
) -> Calibration:
    """Simulation-based calibration of a family's closed form and of its PyMC model.

    A stated problem may take the family's place. Its covariates and sizes stay as they are.

    fits      The number of simulated data sets: 1,000, or 200 for a stated model.
    observations  The size of each, for a family: 6.
    prior     A proper prior to draw the true parameters from; the result shows the default.
    model     Your own model in place of the family's: a function with the same arguments as the one
              in `bothways.models`, which may be given tensors in place of numbers.
    progress  Show a progress bar, in a terminal or in Jupyter. False hides it.

    Ctrl-C stops the run, and returns what there is so far as `inconclusive`.
    """
    seed, stated = choose_seed(seed), None
    if isinstance(family, CatalogProblem):
        prior, family = prior or family.prior, getattr(family.family, "base", family.family)
    elif isinstance(family, Problem):
        stated = _require_calibrable(family, prior=prior, observations=observations, model=model)
    fits = (200 if stated else 1000) if fits is None else fits
    observations = stated.observations if stated else 6 if observations is None else observations
    fits = single("fits", whole("fits", fits, minimum=1))
    observations = single("observations", whole("observations", observations))
    for name, value, limit in (
        ("fits", fits, MAX_FITS),
        ("observations", observations, MAX_OBSERVATIONS),
    ):
        require(name, value, value <= limit, f"is past the limit of {limit:,}")
    if not isinstance(family, Problem):
        family = find_family(family)
        belief = (
            read_prior(family.closed_form.prior_type, prior)[0] if prior else _usual_prior(family)
        )
        if not belief.proper:
            raise ValueError(_IMPROPER)

    finished = count()

    def advance() -> None:
        run, earlier = divmod(next(finished), fits)
        announce(counted("confirming" if run else "fitting", earlier + 1, fits))

    with waiting("preparing the first fit", shown=progress is None or progress), using_pymc():
        from bothways.comparisons.own.builder import with_builder

        if stated:
            from bothways.comparisons.stated.calibrating import Rounds

            about = None, str(stated.statement), fits, observations, seed, advance
            return Calibration(**vars(calibration.calibrate(Rounds(stated), *about)))
        assert isinstance(family, Family)
        with with_builder(family, model) as tested:
            rounds = partial(calibration.family_round, tested, belief, observations)
            result = calibration.calibrate(
                rounds, family.name, belief, fits, observations, seed, advance
            )
    return Calibration(**vars(result))


def _require_calibrable(problem: Any, **options: Any) -> "StatedProblem":
    if given := [key for key, value in options.items() if value is not None]:
        raise ValueError(
            f"{given[0]} does not apply to a stated model, whose lines and data say it"
        )
    if why := problem.why_none("evidence"):
        raise ValueError(f"{_IMPROPER}, but {why}")
    if problem.statement.potentials or not problem.statement.observed:
        raise ValueError(
            "calibration simulates data, so it needs an observed variable and no Potential"
        )
    stated: StatedProblem = problem
    return stated


def _usual_prior(family: Family) -> Distribution:
    """The course's, or else a fixed one of the family's random priors."""
    course = (entry.problem for entry in COURSE)
    priors = [
        problem.prior
        for problem in course
        if isinstance(problem, CatalogProblem) and problem.family.name == family.name
    ]
    prior: Distribution = (
        priors or [family.closed_form.random_prior(np.random.default_rng(0), 1)]
    )[0]
    return prior
