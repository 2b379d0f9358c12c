"""Each distribution of one variable in SciPy's terms, for its CDF, its quantiles and its draws."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from bothways.closed_form.types import Array

IN_SCIPY: dict[str, Callable[..., Any]] = {
    "Normal": lambda st, mean, sd: st.norm(mean, sd),
    "LogNormal": lambda st, mean, sd: st.lognorm(sd, scale=np.exp(mean)),
    "HalfNormal": lambda st, sd: st.halfnorm(scale=sd),
    "Gamma": lambda st, shape, rate: st.gamma(shape, scale=1 / rate),
    "Exponential": lambda st, rate: st.expon(scale=1 / rate),
    "InverseGamma": lambda st, shape, scale: st.invgamma(shape, scale=scale),
    "ScaledInvChi2": lambda st, df, s2: st.invgamma(df / 2, scale=df * s2 / 2),
    "Beta": lambda st, a, b: st.beta(a, b),
    "Uniform": lambda st, lower, upper: st.uniform(lower, upper - lower),
    "StudentT": lambda st, df, loc, scale: st.t(df, loc, scale),
    "Cauchy": lambda st, loc, scale: st.cauchy(loc, scale),
    "HalfCauchy": lambda st, scale: st.halfcauchy(scale=scale),
    "Laplace": lambda st, loc, scale: st.laplace(loc, scale),
    "Weibull": lambda st, shape, rate: st.weibull_min(shape, scale=rate ** (-1 / shape)),
    "Pareto": lambda st, shape, minimum: st.pareto(shape, scale=minimum),
    "VonMises": lambda st, mean, kappa: st.vonmises(kappa, mean),
    "Bernoulli": lambda st, p: st.bernoulli(p),
    "Binomial": lambda st, n, p: st.binom(n, p),
    "Poisson": lambda st, rate: st.poisson(rate),
    "Geometric": lambda st, p: st.nbinom(1, p),
    "NegativeBinomial": lambda st, r, p: st.nbinom(r, p),
    "Hypergeometric": lambda st, n, marked, population: st.hypergeom(population, marked, n),
    "DiscreteUniform": lambda st, lower, upper: st.randint(lower, upper + 1),
}


def frozen(name: str, *arguments: Array) -> Any:
    """The untruncated distribution, from the values of its `standard` arguments."""
    from scipy import stats  # It is slow to load, and most models never need it.

    if name not in IN_SCIPY:
        raise ValueError(f"a {name} has no CDF here, so it cannot take lower= or upper=")
    return IN_SCIPY[name](_Lightly(stats), *arguments)


@dataclass(frozen=True)
class _Lightly:
    """`scipy.stats`, but without the millisecond that it takes to freeze a distribution."""

    stats: ModuleType

    def __getattr__(self, name: str) -> Callable[..., "_Frozen"]:
        return lambda *given, **named: _Frozen(getattr(self.stats, name), given, named)


@dataclass(frozen=True)
class _Frozen:
    dist: Any
    given: tuple[Array, ...]
    named: dict[str, Array]

    def __getattr__(self, method: str) -> Callable[..., Array]:
        return lambda *x, **more: getattr(self.dist, method)(*x, *self.given, **self.named, **more)


def log_mass(name: str, lower: Array, upper: Array, *arguments: Array) -> Array:
    """log P(lower ≤ x ≤ upper), from whichever tail keeps more digits."""
    law = frozen(name, *arguments)
    below = np.ceil(lower) - 1 if hasattr(law.dist, "pmf") else lower
    if np.all(below == -np.inf):
        return law.logcdf(upper + np.zeros_like(below))
    if np.all(upper == np.inf):
        return law.logsf(below + np.zeros_like(upper))
    left, right = law.logcdf(upper), law.logsf(below)
    on_the_left = left < right
    most = np.where(on_the_left, left, right)
    less = np.where(on_the_left, law.logcdf(below), law.logsf(upper))
    return np.where(most == -np.inf, -np.inf, most + np.log(-np.expm1(less - most)))
