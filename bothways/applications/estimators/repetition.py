"""Judge estimators by repeating the experiment: MSE = bias² + variance."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bothways.applications.arguments import read_choice, read_count, read_whole_numbers
from bothways.applications.estimators.experiments import EXPERIMENTS, Draw, Estimator, Experiment
from bothways.applications.results import Result, standard_error
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import choose_seed, real, single, unknown
from bothways.display.numbers import number, with_error
from bothways.display.page import Page, Table, Text
from bothways.display.solution import notes
from bothways.progress import waiting

MAX_DRAWS = 5 * 10**8
BLOCK = 2**20
"""The number of observations drawn at a time, which bounds the memory."""

QUANTITIES = {"bias": "bias", "variance": "variance", "mse": "MSE"}
type ByEstimator = dict[str, dict[str, float]]
"""Numbers by the estimator's name, and then by "bias", "variance" or "mse"."""


@dataclass(frozen=True, eq=False, repr=False)
class Repeated(Result):
    name: str
    truth: float
    n: int
    repeats: int
    simulated: ByEstimator
    standard_error: ByEstimator
    exact: ByEstimator
    """`nan` where it is not known."""
    estimates: dict[str, Array]
    """Every repeat's estimate, for a histogram. The JSON leaves them out."""
    notes: tuple[str, ...]
    not_in_json = "estimates"

    def page(self) -> Page:
        title = f"Estimating {self.name}, {number(self.truth)}, from N = {self.n:,}"
        return [
            Text(f"{title}; {self.repeats:,} repeats", "heading"),
            Table(("estimator", *_COLUMNS), [(k, *_cells(self, k)) for k in self.estimates]),
            *notes(self.notes),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Result):
    """The repeated experiment at each sample size. A consistent estimator's MSE tends to 0."""

    sizes: Array
    runs: list[Repeated]

    def curve(self, estimator: str, quantity: str = "mse", kind: str = "simulated") -> Array:
        """Over `sizes`. `kind` is "simulated", "standard_error" or "exact"."""
        if estimator not in self.runs[0].estimates:
            raise unknown("estimator", estimator, self.runs[0].estimates)
        kind = read_choice("kind", kind, ("simulated", "standard_error", "exact"))
        quantity = read_choice("quantity", quantity, QUANTITIES)
        return np.array([getattr(run, kind)[estimator][quantity] for run in self.runs])

    def page(self) -> Page:
        first = self.runs[0]
        rows = [(k, f"{run.n:,}", *_cells(run, k)) for k in first.estimates for run in self.runs]
        return [
            Text(f"Estimating {first.name}, {number(first.truth)}, as N grows", "heading"),
            Table(("estimator", "N", *_COLUMNS), rows),
            *notes(tuple(note for run in self.runs for note in run.notes)),
        ]


@waiting("repeating the experiment")
def repeat_experiment(
    experiment: str | Experiment,
    n: int = 5,
    *,
    estimators: object = None,
    repeats: int = 100_000,
    seed: int | None = None,
    **settings: Any,
) -> Repeated:
    """The bias, variance and MSE of estimators from samples of size `n`, simulated and exact.

    `experiment` is an Experiment of your own, or one of these, with its settings:
    "mean" (mu, var, prior), "variance" (mu, var), "frequency" (theta, prior),
    "tank" (theta, replacement) or "neyman-scott" (var).

    `estimators` adds yours: a function of one sample, or a dict of them by name. One that takes
    `axis`, as `np.median` does, is given many samples at a time.
    """
    experiment = _find(experiment, settings)
    n, repeats = read_count("n", n, 1, 10**7), read_count("repeats", repeats, 2, 10**7)
    _require_within_limit(n, repeats)
    truth = single("truth", real("truth", experiment.truth))
    if not (every := {**experiment.estimators, **_own(estimators)}):
        raise ValueError("there is no estimator to try: give some in `estimators`")
    rng = np.random.default_rng(choose_seed(seed))
    estimates = _simulate(experiment.draw, every, n, repeats, rng)
    terms = {name: _terms(values, truth) for name, values in estimates.items()}
    simulated, errors = (
        {name: {q: float(summary(t)) for q, t in each.items()} for name, each in terms.items()}
        for summary in (np.mean, standard_error)
    )
    exact = {name: _exact(*estimator.moments(n), truth) for name, estimator in every.items()}
    failed = tuple(
        f"With N = {n}, {name} is not finite in {times:,} repeats, so it has no moments."
        for name, values in estimates.items()
        if (times := np.sum(~np.isfinite(values)))
    )
    return Repeated(experiment.name, truth, n, repeats, simulated, errors, exact, estimates, failed)


@waiting("repeating the experiment at each size")
def consistency(
    experiment: str | Experiment,
    sizes: ArrayLike = (2, 5, 10, 20, 50),
    *,
    repeats: int = 20_000,
    **keys: Any,
) -> Consistency:
    """`repeat_experiment`, with the same keywords, for each of several sample sizes."""
    sizes = read_whole_numbers("sizes", sizes, minimum=1)
    _require_within_limit(int(sizes.sum()), read_count("repeats", repeats, 2, 10**7))
    runs = [repeat_experiment(experiment, n, repeats=repeats, **keys) for n in sizes]
    return Consistency(sizes, runs)


_COLUMNS = tuple(column for name in QUANTITIES.values() for column in (name, "exact"))


def _cells(run: Repeated, name: str) -> list[str]:
    simulated, error, exact = run.simulated[name], run.standard_error[name], run.exact[name]
    pairs = ((with_error(simulated[q], error[q]), number(exact[q], digits=4)) for q in QUANTITIES)
    return [cell for pair in pairs for cell in pair]


def _require_within_limit(n: int, repeats: int) -> None:
    if n * repeats > MAX_DRAWS:
        raise ValueError(
            f"{repeats:,} repeats of {n:,} observations are past the limit of {MAX_DRAWS:,} "
            "in all: lower `repeats`"
        )


def _find(experiment: str | Experiment, settings: dict[str, Any]) -> Experiment:
    if isinstance(experiment, Experiment):
        if settings:
            given = ", ".join(settings)
            raise ValueError(f"your own experiment takes no settings, but got {given}")
        return experiment
    build = EXPERIMENTS[read_choice("experiment", experiment, EXPERIMENTS)]
    for key in settings:
        if key not in (known := inspect.signature(build).parameters):
            raise unknown(f"setting of {experiment}:", key, known)
    return build(**settings)


def _own(functions: object) -> dict[str, Estimator]:
    if functions is None:
        return {}
    if not isinstance(functions, Mapping):
        functions = {getattr(functions, "__name__", "yours"): functions}
    return {str(name): _vectorised(name, function) for name, function in functions.items()}


def _vectorised(name: str, function: object) -> Estimator:
    if not callable(function):
        raise ValueError(f"the estimator {name!r} must be a function, not {function!r}")
    takes_axis = False
    with suppress(ValueError):  # built-ins such as `max` have no signature
        takes_axis = "axis" in inspect.signature(function).parameters

    def estimate(samples: Array) -> ArrayLike:
        samples = samples.copy()  # the next estimator must see them unchanged
        if takes_axis and samples.ndim == 2:
            return function(samples, axis=-1)
        return [function(sample) for sample in samples]

    return Estimator(estimate)


def _simulate(
    draw: Draw, estimators: dict[str, Estimator], n: int, repeats: int, rng: np.random.Generator
) -> dict[str, Array]:
    estimates, step = {name: np.empty(repeats) for name in estimators}, max(BLOCK // n, 1)
    for start in range(0, repeats, step):
        shape = (min(step, repeats - start), n)
        samples = np.asarray(draw(rng, shape))
        if samples.shape[:2] != shape:
            raise ValueError(f"draw was asked for shape {shape}, but returned {samples.shape}")
        for name, estimator in estimators.items():
            values = np.asarray(estimator.estimate(samples))
            if values.shape != shape[:1] or values.dtype.kind not in "biuf":
                raise ValueError(f"the estimator {name!r} must return one number for each sample")
            estimates[name][start : start + step] = values
    return estimates


@quiet
def _terms(estimates: Array, truth: float) -> dict[str, Array]:
    """For the bias, the variance and the MSE: the terms, one per repeat, whose mean it is."""
    errors = np.where(np.isfinite(estimates), estimates - truth, np.nan)
    spread = (errors - errors.mean()) ** 2 * len(errors) / (len(errors) - 1)
    return {"bias": errors, "variance": spread, "mse": errors**2}


def _exact(mean: Real, variance: Real, truth: float) -> dict[str, float]:
    bias = 0.0 if np.abs(mean - truth) <= 1e-13 * abs(truth) else float(mean - truth)  # rounding
    return {"bias": bias, "variance": float(variance), "mse": float(bias**2 + variance)}
