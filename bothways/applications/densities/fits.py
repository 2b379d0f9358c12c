"""The three Normal fits beside the Parzen baseline, scored on data that they have not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import bothways as bw
from bothways.applications.arguments import read_sample
from bothways.applications.densities.parzen import Parzen, parzen
from bothways.applications.results import Result, standard_error
from bothways.closed_form.distributions import Univariate
from bothways.closed_form.family import count
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed
from bothways.comparisons.problem import Prior
from bothways.display.numbers import with_error
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS, notes
from bothways.progress import waiting

FITS = METHODS | {"parzen": "Parzen"}
FOLDS = 5
MAX_HELD_OUT = 500
"""The most points that are scored in each fold."""


@dataclass(frozen=True, eq=False, repr=False)
class DensityFits(Result):
    """Each dict is by "ml", "map", "bayes" and "parzen", with `nan` where there is no fit."""

    x: Array
    at: Array
    density: dict[str, Array]
    held_out: dict[str, float]
    """The mean log density of observations that the fit did not see. Higher is better."""
    standard_error: dict[str, float]
    notes: tuple[str, ...]

    def page(self) -> Page:
        rows = [(FITS[k], with_error(self.held_out[k], self.standard_error[k])) for k in FITS]
        return [
            Text(f"Densities fitted to {count(len(self.x), 'observation')}", "heading"),
            Table(("fit", "held-out log density"), [*rows]),
            *notes(self.notes),
        ]


@quiet
@waiting("fitting the densities")
def fit_densities(
    x: ArrayLike,
    *,
    prior: Prior = None,
    at: ArrayLike | None = None,
    kernel: str = "gaussian",
    width: float | None = None,
    seed: int | None = 0,
) -> DensityFits:
    """The ML, MAP and Bayes Normal fits and a Parzen density, at `at` and in cross-validation.

    Each of the five folds chooses its own width, so that Parzen's score is not too high.
    """
    x = read_sample("x", x)
    parzen(x, 1 if width is None else width, kernel)  # bad settings are errors, not missing fits
    at = _grid(x, bw.normal(x, prior=prior).predictive()) if at is None else read_sample("at", at)

    def log_densities(train: Array, points: Array) -> dict[str, Array]:
        fits = {
            "ml": lambda: (p := bw.normal(train, prior=prior)).plug_in(p.ml()),
            "map": lambda: (p := bw.normal(train, prior=prior)).plug_in(p.map()),
            "bayes": lambda: bw.normal(train, prior=prior).predictive(),
            "parzen": lambda: parzen(train, width, kernel),
        }
        return {name: _log_density(fit, points) for name, fit in fits.items()}

    shuffled = np.random.default_rng(choose_seed(seed)).permutation(len(x))
    folds = np.array_split(shuffled, min(FOLDS, len(x)))
    scored = [log_densities(np.delete(x, fold), x[fold[:MAX_HELD_OUT]]) for fold in folds]
    scores = {name: np.concatenate([fold[name] for fold in scored]) for name in FITS}
    missing = ", ".join(FITS[name] for name in FITS if np.isnan(scores[name]).any())
    zero = ", ".join(FITS[name] for name in FITS if np.isneginf(scores[name]).any())
    remarks = {
        f"Too few observations that differ are left in a fold to fit: {missing}.": missing,
        f"A held-out observation has a density of 0 under: {zero}.": zero,
    }
    density = {name: np.exp(logs) for name, logs in log_densities(x, at).items()}
    held_out = {name: float(logs.mean()) for name, logs in scores.items()}
    error = {name: float(standard_error(v)) if len(x) > 1 else np.nan for name, v in scores.items()}
    return DensityFits(x, at, density, held_out, error, tuple(filter(remarks.get, remarks)))


def _grid(x: Array, predictive: Univariate) -> Array:
    span = np.r_[x, predictive.interval(0.9)]
    return np.linspace(span.min() - np.ptp(span) / 4, span.max() + np.ptp(span) / 4, 401)


def _log_density(fit: Callable[[], Univariate | Parzen], points: Array) -> Array:
    try:
        return fit().logpdf(points)
    except ValueError:  # too few observations, or a variance of 0
        return np.full(len(points), np.nan)
