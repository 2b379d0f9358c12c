"""The course's experiments: a true value, a way to draw data, and estimators of that value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

import bothways as bw
from bothways.applications.arguments import read_count
from bothways.closed_form.distributions import Beta, Binomial, Normal, NormalInverseGamma
from bothways.closed_form.families import normal, tank
from bothways.closed_form.numerics.special import log_rising, quiet
from bothways.closed_form.tank import unbiased
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import positive, probability, real, require, single
from bothways.comparisons.catalog import find_family
from bothways.comparisons.problem import Prior, Problem

type Moments = tuple[Real, Real]
"""A mean and a variance."""
type Draw = Callable[[np.random.Generator, tuple[int, int]], Array]


@dataclass(frozen=True)
class Estimator:
    estimate: Callable[[Array], ArrayLike]
    """Takes samples along the first axis, and returns an estimate for each."""
    moments: Callable[[int], Moments] = lambda n: (np.nan, np.nan)
    """Takes the sample size, and returns the estimate's exact mean and variance."""


@dataclass(frozen=True)
class Experiment:
    """For one of your own, `draw(rng, (repeats, n))` returns that many samples of that size."""

    truth: Real
    draw: Draw
    estimators: Mapping[str, Estimator] = field(default_factory=dict)
    name: str = "the parameter"


def mean(mu: float = 0, var: float = 1, prior: Prior = None) -> Experiment:
    """The mean of a Normal. The default prior is worth one observation at 1, so MAP is biased."""
    population, prior = _population(mu, var), prior or NormalInverseGamma(1, 1, 1, 1)

    def map_moments(n: int) -> Moments:
        # The MAP is linear in x̄, so its mean is its value at x̄ = μ.
        typical = bw.normal(n=n, mean=mu, sd=population.sd() * (n > 1), prior=prior)
        return typical.map()[0], (n / typical.posterior.nu) ** 2 * population.var0 / n

    estimators = {
        "ML": Estimator(
            lambda x: normal.FAMILY.ml(normal.Sample.of(x))[0],
            lambda n: (population.mu0, population.var0 / n),
        ),
        "MAP": Estimator(
            lambda x: bw.Problem.of(_NORMAL, normal.Sample.of(x), prior).map()[0], map_moments
        ),
    }
    return Experiment(population.mu0, _sampler(population), estimators, "a Normal's mean")


def variance(mu: float = 0, var: float = 1) -> Experiment:
    """The variance of a Normal: the sum of squares S over N − 1, N (which is ML) and N + 1."""
    population = _population(mu, var)

    def over(extra: int) -> Estimator:
        return Estimator(
            quiet(lambda x: normal.Sample.of(x).squares / (x.shape[1] + extra)),
            lambda n: _chi_square(population.var0, n - 1, n + extra),
        )

    estimators = {"S/(N − 1)": over(-1), "S/N": over(0), "S/(N + 1)": over(1)}
    return Experiment(population.var0, _sampler(population), estimators, "a Normal's variance")


def frequency(theta: float = 0.3, prior: Prior = None) -> Experiment:
    """The chance of heads, or of any one face of a die. The default prior is Beta(2, 2)."""
    theta, prior = single("theta", probability("theta", theta)), prior or Beta(2, 2)

    def estimator(estimate: Callable[[Problem], Array]) -> Estimator:
        def of(heads: Array, n: int) -> Array:
            return estimate(bw.coin(successes=heads, trials=n, prior=prior))

        def moments(n: int) -> Moments:
            heads = np.arange(n + 1)
            return _by_summing(of(heads, n), Binomial(n, theta).pmf(heads))

        return Estimator(lambda flips: of(flips.sum(axis=1), flips.shape[1]), moments)

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return (rng.random(shape) < theta).astype(int)

    estimators = {
        "ML": estimator(lambda coin: coin.ml()),
        "MAP": estimator(lambda coin: coin.map()),
        "Bayes": estimator(lambda coin: coin.posterior.mean()),
    }
    return Experiment(theta, draw, estimators, "the chance of heads")


def tanks(theta: int = 74, replacement: bool = True) -> Experiment:
    """The number of tanks, from the largest serial m of the k that were seen."""
    theta = read_count("theta", theta, 1, 10**7)
    replacement = tank.observe([], replacement=replacement).replacement

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        serials, k = rng.integers(1, theta, shape, endpoint=True), shape[1]
        if not replacement:
            require("n", k, k <= theta, f"is more than the {theta} tanks, without replacement")
            for row in np.flatnonzero((np.diff(np.sort(serials)) == 0).any(axis=1)):
                serials[row] = rng.choice(theta, k, replace=False) + 1
        return serials

    def estimator(estimate: Callable[[Array, int], Real]) -> Estimator:
        def moments(k: int) -> Moments:
            # P(largest ≤ m) is the number of ways to draw from 1 … m, over that from 1 … θ.
            m = np.arange(1.0 if replacement else k, theta + 1)
            log_ways = k * np.log(m) if replacement else log_rising(m - k + 1, k)
            return _by_summing(estimate(m, k), np.diff(np.exp(log_ways - log_ways[-1]), prepend=0))

        return Estimator(lambda serials: estimate(serials.max(axis=1), serials.shape[1]), moments)

    estimators = {
        "ML": estimator(lambda m, k: m),
        "m + m/k − 1": estimator(lambda m, k: unbiased(m, k, replacement=False)),
    }
    if replacement:
        estimators["unbiased"] = estimator(lambda m, k: unbiased(m, k, replacement=True))
    manner = "with" if replacement else "without"
    return Experiment(theta, draw, estimators, f"the number of tanks ({manner} replacement)")


def neyman_scott(var: float = 1) -> Experiment:
    """The common variance of N pairs, each with a mean of its own. ML tends to half the truth."""
    noise = _population(0, var)

    def draw(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return rng.normal(rng.normal(0, 10 * noise.sd(), (*shape, 1)), noise.sd(), (*shape, 2))

    def times(factor: int) -> Estimator:
        return Estimator(
            lambda pairs: factor * normal.FAMILY.ml(normal.Sample.of(pairs))[1].mean(axis=1),
            lambda n: _chi_square(noise.var0, n, 2 * n / factor),
        )

    estimators = {"ML": times(1), "2 × ML": times(2)}
    return Experiment(noise.var0, draw, estimators, "the variance within pairs (Neyman–Scott)")


EXPERIMENTS: dict[str, Callable[..., Experiment]] = {
    "mean": mean,
    "variance": variance,
    "frequency": frequency,
    "tank": tanks,
    "neyman-scott": neyman_scott,
}
_NORMAL = find_family("normal")


def _population(mu: object, var: object) -> Normal:
    var = positive("var", real("var", var, limit=1e50))  # its fourth power must stay finite
    return Normal(single("mu", real("mu", mu, limit=1e50)), single("var", var))


def _sampler(population: Normal) -> Draw:
    return lambda rng, shape: rng.normal(population.mu0, population.sd(), shape)


def _chi_square(var: Real, df: int, divisor: float) -> Moments:
    """The moments of S/divisor, where S/σ² is χ² with mean df and variance 2 df."""
    return (var * df / divisor, 2 * df * (var / divisor) ** 2) if divisor else (np.nan, np.nan)


def _by_summing(estimates: Real, probabilities: Array) -> Moments:
    centre = np.dot(estimates, probabilities)
    return centre, np.dot((estimates - centre) ** 2, probabilities)
