"""`bothways.approximate`."""

import math
from typing import TYPE_CHECKING, Any

from bothways.api.solving import require_problem
from bothways.closed_form.validate import choose_seed, unknown
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.methods import approximation
from bothways.comparisons.problem import Problem
from bothways.comparisons.process import using_pymc
from bothways.display.approximation import approximation_page
from bothways.display.page import Page, Shown
from bothways.progress import waiting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("laplace", "advi", "fullrank-advi")
SCALES = ("own", "unconstrained")
MAX_ENTRIES = 300


class Approximation(Shown, approximation.Approximation):
    """An approximation beside the exact posterior."""

    def page(self) -> Page:
        return approximation_page(self)

    def plot(self) -> "Figure":
        """Both distributions of each parameter, and both joint densities if there are two."""
        from bothways.plots import plot_approximation

        return plot_approximation(self)


@waiting("approximating the posterior")
def approximate(
    problem: Problem, method: Any = "laplace", *, scale: str | None = None, seed: int | None = None
) -> Approximation:
    """Approximate the posterior, and measure how far that lies from the exact one.

    method  "laplace", "advi" (mean-field) or "fullrank-advi". Or your own approximation: a SciPy
            or bothways distribution, a dict of independent ones by parameter, or text such as
            "theta ~ Normal(0.7, sd=0.17)".
    scale   Where Laplace's approximation is Normal: in the parameters' "own" scale, by default,
            or in PyMC's "unconstrained" one, such as the logit of a probability.
    seed    The same seed gives the same result. Without one, the result says which was used.
    """
    seed, name = choose_seed(seed), _name(method)
    if scale is not None and scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    usual = {"laplace": scale or "own", "own": None}.get(name, "unconstrained")
    if scale not in (None, usual):
        whose = "your own distribution" if name == "own" else f"{name}, which is unconstrained"
        raise ValueError(f"scale = {scale!r} is for laplace, and does not apply to {whose}")
    require_problem(problem).require_single("approximate")
    exact = Exact.of(problem)
    if name == "own":
        from bothways.comparisons.methods.given import read_candidate

        return Approximation.of(problem, read_candidate(exact, method), name, None, seed)
    if (entries := sum(map(math.prod, exact.shapes.values()))) > MAX_ENTRIES:
        raise ValueError(
            f"{name} takes at most {MAX_ENTRIES} parameter entries, and this has {entries:,}"
        )
    with using_pymc():
        from bothways.comparisons.engine.chatter import no_chatter
        from bothways.comparisons.methods.normals import fit_normal

        with no_chatter():
            candidate = fit_normal(problem, name, usual == "own", seed)
            return Approximation.of(problem, candidate, name, usual, seed)


def _name(method: Any) -> str:
    if not isinstance(method, str) or "~" in method:
        return "own"
    name = method.strip().lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", method, METHODS)
    return name
