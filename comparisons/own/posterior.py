"""A user's own posterior, given as SciPy distributions, behind our distributions' interface."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import minimize_scalar

from bothways.closed_form import distributions
from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple, distribution
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.comparisons.checks.exact import Offer

_EXAMPLE = '{"theta": scipy.stats.beta(3, 2)}'


def adapt(posterior: Any) -> tuple[tuple[str, ...], Distribution, Offer]:
    """The parameters' names, their distribution, and what it offers."""
    if not isinstance(posterior, Mapping) or not posterior:
        raise ValueError(f"posterior must name its parameters, as in {_EXAMPLE}")
    parts = {
        (key,) if isinstance(key, str) else tuple(key): _ours(d) for key, d in posterior.items()
    }
    for names, part in parts.items():
        if len(part.marginals()) != len(names):
            raise ValueError(
                f"posterior gives {names} a distribution over {len(part.marginals())} parameters"
            )
    names = tuple(name for key in parts for name in key)
    if len(parts) == 1:
        return names, next(iter(parts.values())), Offer.ALL
    return names, Marginals(tuple(parts.values())), Offer.MOMENTS | Offer.CDFS


def _ours(given: Any) -> Distribution:
    if isinstance(given, Distribution):
        if not given.proper:
            raise ValueError(f"{given} is improper, so it cannot be a posterior")
        if not np.ndim(given.logpdf(*_one_draw(given))):
            return given
        if not isinstance(given, Univariate):
            raise ValueError(
                f"the arrays in your {type(given).__name__} make it several distributions, "
                "but a posterior must be one. Compare them one at a time"
            )
        return (IndependentDiscrete if given.discrete else Independent)(given)
    kind = type(given).__name__
    if kind == "dirichlet_frozen":
        return distributions.Dirichlet(given.alpha)
    if kind == "multivariate_normal_frozen":
        return distributions.MvNormal(given.mean, given.cov)
    if hasattr(given, "icdf"):  # SciPy's newer kind, such as scipy.stats.Normal(mu=0, sigma=2)
        older = SimpleNamespace(
            **{
                name: getattr(given, name)
                for name in ("logpdf", "logpmf", "cdf", "mean", "median", "support")
            },
            ppf=given.icdf,
            var=given.variance,
            rvs=lambda shape, random_state: given.icdf(random_state.random(shape)),
        )
        return (SciPyDiscrete if np.any(given.pmf(given.median()) > 0) else SciPyContinuous)(older)
    if isinstance(getattr(given, "dist", None), stats.rv_continuous | stats.rv_discrete):
        if np.isnan(given.median()).any():
            raise ValueError(
                f"SciPy finds the parameters of your {given.dist.name} posterior invalid"
            )
        return (SciPyDiscrete if hasattr(given, "pmf") else SciPyContinuous)(given)
    raise ValueError(
        f"a {kind} cannot serve as a posterior. Give a frozen SciPy distribution of one variable, "
        f"as in {_EXAMPLE}; a SciPy dirichlet or multivariate_normal; or a bothways distribution"
    )


def _one_draw(given: Distribution) -> tuple[Array, ...]:
    return tuple(draws[0] for draws in as_tuple(given.sample(1, 0)))


@distribution
class Independent(Univariate):
    """An array of our distributions, as the joint distribution of one array's entries."""

    each: Univariate

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.each.batch_shape

    def logpdf(self, x: Array) -> Array:
        return self.each.logpdf(x).sum(axis=tuple(range(-len(self.batch_shape), 0)))

    def cdf(self, x: Real) -> Array:
        return self.each.cdf(x)

    def quantile(self, q: Real) -> Array:
        return self.each.quantile(q)

    def mean(self) -> Array:
        return np.broadcast_to(self.each.mean(), self.batch_shape)

    def var(self) -> Array:
        return np.broadcast_to(self.each.var(), self.batch_shape)

    def mode(self) -> Array:
        return np.broadcast_to(self.each.mode(), self.batch_shape)

    def wrap(self, values: Array) -> Array:
        return self.each.wrap(values)


class IndependentDiscrete(Independent):
    discrete = True


@distribution
class SciPyContinuous(Univariate):
    frozen: Any

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.frozen.median()))

    def logpdf(self, x: Array) -> Array:
        """Joint, if the entries of a vector are given as independent."""
        each = self.frozen.logpmf(x) if self.discrete else self.frozen.logpdf(x)
        return each.sum(axis=tuple(range(-len(self.batch_shape), 0)))

    def cdf(self, x: Real) -> Array:
        return self.frozen.cdf(x)

    def quantile(self, q: Real) -> Array:
        return np.maximum(self.frozen.ppf(q), self.frozen.support()[0])

    def mean(self) -> Array:
        return self.frozen.mean()

    def var(self) -> Array:
        return self.frozen.var()

    @quiet
    def mode(self) -> Array:
        """SciPy gives none, so search among the quantiles; only a clear, inner peak counts."""
        if self.batch_shape:
            return np.full(self.batch_shape, np.nan)
        grid = np.unique(self.quantile(np.linspace(1e-4, 1 - 1e-4, 999)))
        heights = self.logpdf(grid)
        best = int(heights.argmax())
        if not 0 < best < len(grid) - 1 or heights[best] - max(heights[[0, -1]]) < 1e-3:
            return np.array(np.nan)
        low, high = grid[best - 1], grid[best + 1]
        share = minimize_scalar(
            lambda t: (
                -self.logpdf(
                    np.round(low + t * (high - low)) if self.discrete else low + t * (high - low)
                )
            ),
            bounds=(0, 1),
            options={"xatol": 1e-9},
        ).x
        peak = low + share * (high - low)
        return np.round(peak) if self.discrete else peak

    def _draw(self, rng: np.random.Generator, size: int) -> Array:
        return self.frozen.rvs((size, *self.batch_shape), random_state=rng)


class SciPyDiscrete(SciPyContinuous):
    discrete = True


@distribution
class Marginals(Distribution):
    """Several parameters, with nothing said about how they depend on each other."""

    parts: tuple[Distribution, ...]

    def marginals(self) -> tuple[Univariate, ...]:
        return tuple(marginal for part in self.parts for marginal in part.marginals())

    def logpdf(self, *values: Array) -> Array:
        raise ValueError("marginals alone do not make a joint density")

    def mode(self) -> Array:
        raise ValueError("marginals alone do not make a joint mode")

    def _draw(self, rng: np.random.Generator, size: int) -> tuple[Array, ...]:
        return tuple(draws for part in self.parts for draws in as_tuple(part.sample(size, rng)))
