"""Recipes for regression and the multivariate Normals."""

import numpy as np
import pymc as pm

from bothways.models import mvnormal, mvnormal_covariance, mvnormal_mean, regression
from bothways.models.recipe import Arguments, Recipe
from bothways.models.recipes import improper
from bothways.models.recipes.shared import recipe_for_x
from bothways.models.types import Array


def regression_arguments(prior: Arguments, data: Arguments) -> Arguments:
    least = least_eigenvalue(prior["precision"])
    flag = improper.unless_positive(least, prior["alpha"], prior["beta"])
    return prior | flag | {"X": data["X"], "y": data["y"]}


def covariance_arguments(prior: Arguments, data: Arguments) -> Arguments:
    """A proper prior has df > d − 1, a definite Ψ and, if the mean is unknown too, ν > 0."""
    spare, least = prior["df"] - (len(prior["psi"]) - 1), least_eigenvalue(prior["psi"])
    flag = improper.unless_positive(spare, least, prior.get("nu", 1))
    return prior | flag | {key: data[key] for key in ("x", "mu") if key in data}


def mean_arguments(prior: Arguments, data: Arguments) -> Arguments:
    if prior["cov0"] is None:  # the flat prior, whose variances are infinite
        prior = prior | {"cov0": np.diag(np.full(len(prior["mu0"]), np.inf)), "proper": False}
    return prior | {"x": data["x"], "cov": data["cov"]}


def least_eigenvalue(matrix: Array) -> float:
    """Of the matrix scaled to a unit diagonal, less rounding error: not positive if singular."""
    sd = np.sqrt(np.diag(matrix))
    unit = np.where(sd > 0, sd, 1)
    least = np.linalg.eigh(matrix / unit / unit[:, None]).eigenvalues[0]
    return float(least - 4 * len(matrix) * np.finfo(float).eps)


def centred_on_data(arguments: Arguments) -> list[Arguments]:
    """The prior moved to the data, so that under a proper prior too the search starts there."""
    x = arguments["x"]
    return [arguments | {"mu0": x.mean(axis=0)}] if len(x) and arguments.get("proper", True) else []


def rotated_rows(arguments: Arguments) -> Arguments:
    """Rotate the data so that X is triangular. The other N − p rows are then noise alone."""
    X, y = arguments["X"], arguments["y"]
    n, p = X.shape
    if n <= p + 1:
        return arguments
    # An intercept absorbs a shift of the other columns, which saves the digits of data far from 0.
    centre = np.r_[0, X.mean(axis=0)[1:], y.mean()] * np.all(X[:, 0] == 1)
    rows = triangular_factor(centre, X, y)
    rows[0] += rows[0, 0] * centre
    rows[p] /= np.sqrt(n - p)
    return arguments | {"X": rows[:, :p], "y": rows[:, p], "weights": np.r_[np.ones(p), n - p]}


def same_scatter(arguments: Arguments) -> Arguments:
    """2d points of equal weight, in pairs about the mean, with the sample's scatter matrix."""
    x = arguments["x"]
    n, d = x.shape
    if n <= 2 * d:
        return arguments
    mean = x.mean(axis=0)
    mean += (x - mean).mean(axis=0)  # summing down a column loses the last digits
    steps = triangular_factor(mean, x) * np.sqrt(d / n)
    points = np.vstack([mean - steps, mean + steps])
    return arguments | {"x": points, "weights": np.full(2 * d, n / (2 * d))}


def triangular_factor(centre: Array, *columns: Array) -> Array:
    """R of the QR factors of the centred columns, a block of rows at a time."""
    root, height = np.zeros((0, len(centre))), max(8000 // len(centre), 4 * len(centre))
    for start in range(0, len(columns[0]), height):
        block = np.column_stack([column[start : start + height] for column in columns]) - centre
        root = np.linalg.qr(np.vstack([root, block]), mode="r")
    return root


REGRESSION = Recipe(
    model=regression.model,
    arguments=regression_arguments,
    per_observation=("X", "y"),
    improper_prior=improper.mv_normal_inverse_gamma,
    compress=rotated_rows,
    unseen=lambda data, y, row: {"X": np.tile(row, (len(y), 1)), "y": y},
    scaled_by={"coef": "var"},
)
MVNORMAL = recipe_for_x(
    model=mvnormal.model,
    arguments=covariance_arguments,
    improper_prior=improper.normal_inverse_wishart,
    compress=same_scatter,
    scaled_by={"mu": "cov"},
    alternatives=centred_on_data,
)
MVNORMAL_MEAN = recipe_for_x(
    model=mvnormal_mean.model,
    arguments=mean_arguments,
    improper_prior=lambda mu0: pm.Flat("mu", shape=mu0.shape),
    compress=same_scatter,
)
MVNORMAL_COVARIANCE = recipe_for_x(
    model=mvnormal_covariance.model,
    arguments=covariance_arguments,
    improper_prior=improper.inverse_wishart,
    compress=same_scatter,
)
