"""Reads and checks the data for the formulas in closed_form/normal_mean.py."""

from dataclasses import dataclass

import numpy as np

from bothways.closed_form import normal_mean
from bothways.closed_form.columns import constant
from bothways.closed_form.distributions import Normal
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm, formulas_of, log_uniform
from bothways.closed_form.priors.improper import require_enough
from bothways.closed_form.validate import MAX_REAL


@dataclass(frozen=True, eq=False)
class Readings(normal.Sample):
    known = ("var",)
    var: float

    def as_given(self) -> dict[str, object]:
        seen = {"n": self.n, "mean": self.mean} if self.x is None else {"x": self.x}
        return {**seen, "var": self.var}


def observe(x: object = None, *, n: object = None, mean: object = None, var: object) -> Readings:
    """Measurements with an unknown mean `mu` and a known variance `var`, and a Normal prior.

    Give `x`, or `n` and `mean`. `var` is the variance of one measurement.
    """
    if (x is None) == (n is None and mean is None):
        raise ValueError("normal-mean needs either x, or n and mean")
    sample = normal.observe(n=n, mean=mean, sd=0) if x is None else normal.observe(x)
    return Readings(**vars(sample), var=constant("var", var, limit=MAX_REAL**1.5))


def conform(prior: Normal, data: Readings) -> tuple[Normal, Readings]:
    if not prior.proper:
        require_enough(prior, data.n, 1, "observation")
    return prior, data


def random_prior(rng: np.random.Generator, scale: float) -> Normal:
    return Normal(scale * rng.normal(0, 3), (scale * log_uniform(rng, 0.2, 5)) ** 2)


def simulate(rng: np.random.Generator, n: int, mu: float) -> dict[str, object]:
    var = log_uniform(rng, 0.01, 100)  # Scaled to μ, it would give information about μ.
    return {"x": rng.normal(mu, np.sqrt(var), n), "var": var}


FAMILY = ClosedForm(
    **formulas_of(normal_mean, parameters=("mu",)),
    summary="Measurements with an unknown mean and a known variance",
    observe=observe,
    default_prior=lambda data: Normal.flat(),
    default_name="flat",
    conform=conform,
    plug_in=lambda data, future, mu: Normal(mu, data.var),
    as_data=lambda data, future, x: observe([x], var=data.var),
    random_prior=random_prior,
    simulate=simulate,
)
