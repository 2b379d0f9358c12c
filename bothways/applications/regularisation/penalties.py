"""Regularisation is MAP: a loss is a negative log likelihood, and a penalty a negative log prior.

    Σ(y − Xw)² + λ‖w‖²          is 2σ² times that sum, for Normal noise and w ~ Normal(0, σ²/λ);
    cross-entropy + λ‖w‖²/2     is that sum, for Bernoulli labels and w ~ Normal(0, 1/λ).

The intercept has a flat prior, which is to say no penalty.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

import bothways as bw
from bothways.applications.arguments import read_features, read_labels, read_positive, read_sample
from bothways.applications.results import Result
from bothways.closed_form.data.alignment import Names, column_names, same_rows
from bothways.closed_form.types import Array
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.progress import waiting


@dataclass(frozen=True, eq=False, repr=False)
class Penalised(Result):
    """A MAP fit. `classes` is None for ridge; for logistic regression the second one is the 1."""

    penalty: float
    coef: Array
    intercept: float
    classes: Array | None = None
    names: Names = None
    """The features' names, if it was fitted to a table that has them."""

    def predict(self, X: ArrayLike) -> Array:
        """The expected y, or the probability of the second class."""
        linear = read_features(X, len(self.coef), self.names) @ self.coef + self.intercept
        return linear if self.classes is None else expit(linear)

    def page(self) -> Page:
        kind = "Ridge regression" if self.classes is None else "Logistic regression"
        rows = [(f"coef[{i + 1}]", number(value)) for i, value in enumerate(self.coef)]
        return [
            Text(f"{kind} with penalty {number(self.penalty)}", "heading"),
            Table(("estimate of", "MAP"), [("intercept", number(self.intercept)), *rows]),
        ]


def ridge_map(
    X: ArrayLike, y: ArrayLike, penalty: float = 1, *, intercept: bool = True
) -> Penalised:
    """The `regression` family's MAP, which is scikit-learn's `Ridge(alpha=penalty)`."""
    same_rows({"X": X, "y": y})
    names = column_names(X)
    X, y, penalty = read_features(X), read_sample("y", y), read_positive("penalty", penalty)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} rows, but y has {len(y):,} values")
    centre, level = X.mean(axis=0) * intercept, y.mean() * intercept
    # The prior of σ² does not move the coefficients' mode, so any will do.
    prior = {"mu0": 0, "precision": penalty, "alpha": 1, "beta": 1}
    coef = bw.regression(X - centre, y - level, prior=prior).map()[0]
    return Penalised(penalty, coef, float(level - centre @ coef), names=names)


@dataclass(frozen=True, eq=False)
class Logistic:
    """A logistic regression in centred and scaled features, which solvers find easier.

    The change is linear, so it keeps the mode. The weights are the intercept, if any, then coef.
    """

    features: Array
    y: Array
    classes: Array
    penalty: float
    intercept: bool
    centre: Array
    scale: Array

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, penalty: object, intercept: bool) -> "Logistic":
        same_rows({"X": X, "y": y})
        X, penalty = read_features(X), read_positive("penalty", penalty)
        classes, y = read_labels(y, len(X))
        if len(classes) != 2:
            raise ValueError(f"logistic regression needs 2 classes, but y has {len(classes)}")
        centre = X.mean(axis=0) * intercept
        scale = np.sqrt(np.mean((X - centre) ** 2, axis=0) + penalty / len(X))
        return cls((X - centre) / scale, y, classes, penalty, bool(intercept), centre, scale)

    @property
    def prior_sd(self) -> Array:
        return self.scale / np.sqrt(self.penalty)

    def in_own_units(self, weights: Array) -> Array:
        """The weights for the features as given, along the last axis."""
        coef = weights[..., self.intercept :] / self.scale
        offset = weights[..., : self.intercept] - (coef @ self.centre)[..., None]
        return np.concatenate([offset, coef], axis=-1)

    def log_posterior(self, weights: Array) -> Array:
        """Minus the penalised cross-entropy, for weights along the last axis."""
        margins = (weights @ self._design.T) * (2 * self.y - 1)
        return log_expit(margins).sum(axis=-1) - weights**2 @ self._precision / 2

    def mode(self) -> tuple[Array, Array]:
        """The mode and the curvature there, by Newton's method, halving a step that overshoots."""
        design, signs = self._design, 2 * self.y - 1
        weights = np.zeros(design.shape[1])
        for _ in range(200):
            p_wrong = expit(-signs * (design @ weights))
            slope = design.T @ (signs * p_wrong) - self._precision * weights
            curvature = (design.T * (p_wrong * (1 - p_wrong))) @ design + np.diag(self._precision)
            step, height = np.linalg.lstsq(curvature, slope)[0], self.log_posterior(weights)
            # step @ slope is twice the gain that Newton's method expects from this step.
            if step @ slope <= 1e-14 * abs(height):
                return weights + step, curvature
            while self.log_posterior(weights + step) < height:
                step /= 2
            weights = weights + step
        raise ValueError(f"no optimum was found with penalty = {self.penalty:g}: raise it")

    @property
    def _design(self) -> Array:
        return np.c_[np.ones((len(self.y), int(self.intercept))), self.features]

    @property
    def _precision(self) -> Array:
        return np.r_[np.zeros(int(self.intercept)), self.prior_sd**-2]


@waiting("finding the MAP weights")
def logistic_map(
    X: ArrayLike, y: ArrayLike, penalty: float = 1, *, intercept: bool = True
) -> Penalised:
    """The MAP if coef has prior variance 1/penalty. The penalty is scikit-learn's `alpha`."""
    problem = Logistic.of(X, y, penalty, intercept)
    weights = problem.in_own_units(problem.mode()[0])
    offset = float(weights[0]) if intercept else 0.0
    coef = weights[problem.intercept :]
    return Penalised(problem.penalty, coef, offset, problem.classes, column_names(X))
