"""Logistic regression both ways: PyMC against Newton's method and quadrature."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from bothways.applications.regularisation.penalties import Logistic
from bothways.applications.sampled import Agreement, Check, check_means, read_run, worst
from bothways.closed_form.quadrature.grid import integrate
from bothways.closed_form.validate import Values
from bothways.comparisons.chatter import no_chatter
from bothways.comparisons.process import using_pymc

MAP_TOLERANCE = 1e-5
"""In posterior sds."""
MAX_EXAMPLES = 50_000


def compare_logistic(
    X: Any,
    y: Any,
    penalty: float = 1,
    *,
    intercept: bool = True,
    seed: int | None = None,
    draws: int = 1000,
) -> Agreement:
    """Check PyMC's MAP against `logistic_map`, and its draws against quadrature.

    Quadrature takes two weights at most, with the intercept. Past that, only the MAP is checked.
    """
    problem, (seed, draws) = Logistic.of(X, y, penalty, intercept), read_run(seed, draws)
    if len(problem.y) > MAX_EXAMPLES:
        raise ValueError(f"{len(problem.y):,} examples are past the limit of {MAX_EXAMPLES:,}")
    with using_pymc():
        return _compare(problem, seed, draws)


def _compare(problem: Logistic, seed: int, draws: int) -> Agreement:
    from bothways.models.logistic import model as logistic_model

    names = ["intercept"] * problem.intercept
    names += [f"coef[{i + 1}]" for i in range(len(problem.scale))]
    model = logistic_model(problem.features, problem.y, problem.prior_sd, problem.intercept)
    mode, curvature = problem.mode()
    cov = np.linalg.inv(curvature)
    checks, remarks = _check_map(problem, model, names, mode, cov)
    idata = None
    if len(names) > 2:
        remarks.append(f"Only the MAP is checked: quadrature takes 2 weights, not {len(names)}.")
    else:
        grid = integrate(problem.log_posterior, mode, cov)
        mean = grid.average(problem.in_own_units)
        pairs = list(combinations_with_replacement(range(len(names)), 2))

        def moments(weights: Values) -> Values:
            own = problem.in_own_units(weights)
            products = [(own - mean)[..., i] * (own - mean)[..., j] for i, j in pairs]
            return np.concatenate([own, np.stack(products, axis=-1)], axis=-1)

        titles = [f"mean of {name}" for name in names]
        titles += [f"variance of {names[i]}" if i == j else "covariance" for i, j in pairs]
        more, doubts, idata = check_means(
            model,
            lambda posterior: moments(_weights(posterior)),
            list(zip(titles, grid.average(moments), strict=True)),
            converged=grid.converged,
            seed=seed,
            draws=draws,
        )
        checks, remarks = checks + more, remarks + doubts
        _restore_units(idata, problem)
    title = f"Logistic regression with penalty {problem.penalty:g}"
    return Agreement(title, worst([c.verdict for c in checks]), checks, seed, tuple(remarks), idata)


def _check_map(
    problem: Logistic, model: Any, names: list[str], mode: Values, cov: Values
) -> tuple[list[Check], list[str]]:
    import pymc as pm

    with no_chatter():
        # BFGS stops on the gradient; the default stops on the density, whose last digits are noise.
        point, search = pm.find_MAP(
            model=model, method="BFGS", options={"gtol": 1e-10}, progressbar=False, return_raw=True
        )
    exact, estimates = problem.in_own_units(mode), problem.in_own_units(_weights(point))
    allowed = MAP_TOLERANCE * np.linalg.norm(
        problem.in_own_units(np.linalg.cholesky(cov).T), axis=0
    )
    arrived = search is not None and np.abs(search.jac) @ np.sqrt(np.diag(cov)) < MAP_TOLERANCE
    otherwise = "disagree" if arrived else "inconclusive"
    checks = [
        Check(
            f"MAP of {name}",
            float(a),
            float(b),
            np.nan,
            "agree" if abs(a - b) <= gap else otherwise,
        )
        for name, a, b, gap in zip(names, exact, estimates, allowed, strict=True)
    ]
    short = any(check.verdict == "inconclusive" for check in checks)
    return checks, ["Inconclusive, because PyMC's optimiser stopped short of its peak."] * short


def _weights(values: Any) -> Values:
    """The intercept, if there is one, and then the coefficients, along the last axis."""
    first = [np.asarray(values["intercept"])[..., None]] if "intercept" in values else []
    return np.concatenate([*first, np.asarray(values["coef"])], axis=-1)


def _restore_units(idata: Any, problem: Logistic) -> None:
    own = problem.in_own_units(_weights(idata.posterior))
    idata.posterior["coef"].values[...] = own[..., problem.intercept :]
    if problem.intercept:
        idata.posterior["intercept"].values[...] = own[..., 0]
