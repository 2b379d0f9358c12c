"""Logistic regression both ways: PyMC against Newton's method and quadrature."""

import numpy as np
from numpy.typing import ArrayLike

from bothways.applications import agreement
from bothways.applications.regularisation.penalties import Logistic
from bothways.closed_form.quadrature.axes import Axis
from bothways.closed_form.quadrature.integral import integrate
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed
from bothways.comparisons.checks.check import Check, Index
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.moments import Moments
from bothways.comparisons.process import using_pymc
from bothways.progress import waiting

MAX_EXAMPLES = 50_000


@waiting("integrating over the weights")
def compare_logistic(
    X: ArrayLike,
    y: ArrayLike,
    penalty: float = 1,
    *,
    intercept: bool = True,
    seed: int | None = None,
    draws: int = 1000,
) -> agreement.Agreement:
    """Check PyMC's MAP against `logistic_map`, and its draws against quadrature.

    Quadrature takes two weights at most, with the intercept. Past that, only the MAP is checked.
    """
    problem = Logistic.of(X, y, penalty, intercept)
    seed, draws = choose_seed(seed), agreement.read_draws(draws)
    if len(problem.y) > MAX_EXAMPLES:
        raise ValueError(f"{len(problem.y):,} examples are past the limit of {MAX_EXAMPLES:,}")
    exact = _exact(problem)
    with using_pymc():
        from bothways.models import logistic

        model = logistic.model(problem.features, problem.y, problem.prior_sd, problem.intercept)
        # The model's features are centred and scaled, so put its weights back in the user's units.
        weights = {"coef": model["coef"] / problem.scale}
        if problem.intercept:
            weights["intercept"] = model["intercept"] - weights["coef"] @ problem.centre
        report = agreement.compare_model(exact, model, weights, seed, draws)

    def label(check: Check, index: Index) -> str:
        return check.test.title.format(exact.entry_name(check.subject, index))

    said, idata = agreement.remarks(report), report.idata if Offer.MOMENTS in exact.offers else None
    if idata is None:
        count = len(problem.scale) + problem.intercept
        said += (f"Only the MAP is checked: quadrature takes 2 weights, not {count}.",)
    title = f"Logistic regression with penalty {problem.penalty:g}"
    return agreement.Agreement(
        title, report.verdict, agreement.entry_checks(report, label), seed, said, idata
    )


def _exact(problem: Logistic) -> Exact:
    def by_parameter(weights: Array) -> tuple[Array, ...]:
        return (weights[0], weights[1:]) if problem.intercept else (weights,)

    names = ("intercept",) * problem.intercept + ("coef",)
    mode, curvature = problem.mode()
    cov, peak = np.linalg.inv(curvature), by_parameter(problem.in_own_units(mode))
    if len(mode) > 2:  # Laplace's variances only set the scale for comparing the two modes
        variances = np.square(problem.in_own_units(np.linalg.cholesky(cov).T)).sum(axis=0)
        return Exact(names, Moments(peak, by_parameter(variances), peak), Offer.MODE)

    def log_density(points: Array) -> Array:
        blocks = np.array_split(points, len(points) * len(problem.y) // 10**6 + 1)
        return np.concatenate([problem.log_posterior(block) for block in blocks])

    integral = integrate(log_density, [Axis("the weights")] * len(mode), mode)
    weights = problem.in_own_units(integral.points)
    mean = integral.weights @ weights
    cov = np.atleast_2d(np.cov(weights.T, aweights=integral.weights, ddof=0))
    moments = Moments(by_parameter(mean), by_parameter(np.diag(cov)), peak, cov)
    return Exact(names, moments, Offer.MOMENTS | Offer.MODE, integral.error)
