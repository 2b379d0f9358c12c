"""Reads and checks the data for the formulas in closed_form/lognormal.py."""

import numpy as np

from bothways.closed_form import lognormal
from bothways.closed_form.columns import sizes
from bothways.closed_form.distributions import LogNormal, Normal, NormalInverseGamma
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.families import normal
from bothways.closed_form.family import ClosedForm, formulas_of, log_uniform
from bothways.closed_form.types import Array


class Sizes(normal.Sample):
    """The sizes `x`, with the `n`, `mean` and `sd` of their logarithms."""

    @staticmethod
    def of(x: Array) -> "Sizes":
        if not x.shape[-1]:
            return Sizes(**vars(normal.Sample.of(x)))
        # Dividing by the first size keeps the spread of sizes that nearly agree.
        relative = normal.Sample.of(np.asarray(log_ratio(x, x[..., :1])))
        return Sizes(x, relative.n, relative.mean + np.log(x[..., 0]), relative.sd)


def observe(x: object) -> Sizes:
    """Positive measurements whose logs have mean `mu` and variance `var`, both unknown.

    The prior is a NormalInverseGamma, on the scale of the natural logarithms.
    """
    return Sizes.of(sizes("x", x))


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseGamma:
    """Light-tailed enough that no observation is too large for a float."""
    nu, alpha, spread = log_uniform(rng, [0.3, 2.5, 0.1], [50, 30, 1])
    return NormalInverseGamma(np.log(scale) + rng.normal(), nu, alpha, alpha * spread**2)


FAMILY = ClosedForm(
    **formulas_of(lognormal, parameters=("mu", "var")),
    summary="Positive measurements whose logarithms have an unknown mean and variance",
    observe=observe,
    default_prior=lambda data: NormalInverseGamma.reference(),
    default_name=normal.FAMILY.default_name,
    conform=normal.conform,
    plug_in=lambda data, future, mu, var: LogNormal(Normal(mu, var)),
    as_data=lambda data, future, x: observe([x]),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, var: {"x": rng.lognormal(mu, np.sqrt(var), n)},
)
