"""Linear regression."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe


def model(
    X: Any, y: Any, mu0: Any, precision: Any, alpha: Any, beta: Any, proper: bool = True
) -> pm.Model:
    """σ² ~ InverseGamma(α, β); b ~ Normal(μ₀, σ² Λ⁻¹); y ~ Normal(Xb, σ²)."""
    with pm.Model() as regression:
        if proper:
            var = pm.InverseGamma("var", alpha=alpha, beta=beta)
            coef = pm.MvNormal("coef", mu=mu0, tau=precision / var)
        else:
            var = improper.inverse_gamma("var", alpha, beta)
            coef = improper.mv_normal("coef", mu0, precision, var)
        pm.Normal("y", mu=pm.math.dot(X, coef), sigma=pm.math.sqrt(var), observed=y)
    return regression


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    least = improper.least_eigenvalue(prior["precision"])
    flag = improper.unless_positive(least, prior["alpha"], prior["beta"])
    return prior | flag | {"X": data["X"], "y": data["y"]}


def compress(arguments: Arguments) -> Arguments:
    """Rotate the data so that X is triangular. The other N − p rows are then noise alone."""
    X, y = arguments["X"], arguments["y"]
    n, p = X.shape
    if n <= p + 1:
        return arguments
    # An intercept absorbs a shift of the other columns, which saves the digits of data far from 0.
    centre = np.r_[0, X.mean(axis=0)[1:], y.mean()] * np.all(X[:, 0] == 1)
    rows = triangle(centre, X, y)
    rows[0] += rows[0, 0] * centre
    rows[p] /= np.sqrt(n - p)
    return arguments | {"X": rows[:, :p], "y": rows[:, p], "weights": np.r_[np.ones(p), n - p]}


def triangle(centre: Any, *columns: Any) -> Any:
    """R of the QR factors of the centred columns, a block of rows at a time."""
    root, height = np.zeros((0, len(centre))), max(8000 // len(centre), 4 * len(centre))
    for start in range(0, len(columns[0]), height):
        block = np.column_stack([column[start : start + height] for column in columns]) - centre
        root = np.linalg.qr(np.vstack([root, block]), mode="r")
    return root


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("X", "y"),
    compress=compress,
    unseen=lambda data, y, row: {"X": np.tile(row, (len(y), 1)), "y": y},
    scaled_by={"coef": "var"},
)
