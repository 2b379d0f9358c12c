"""Reads and checks the data for the formulas in closed_form/normal.py."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bothways.closed_form import normal
from bothways.closed_form.distributions import Normal, NormalInverseGamma
from bothways.closed_form.family import ClosedForm, Data, count, formulas_of, join, log_uniform
from bothways.closed_form.priors.improper import fewest, too_little
from bothways.closed_form.types import Array, Count, Real
from bothways.closed_form.validate import MAX_REAL, matching, measurements, real, require, whole

MIN_SPREAD = 1e-100


@dataclass(frozen=True, eq=False)
class Sample(Data):
    x: Array | None
    n: Count
    mean: Real
    sd: Real
    """With N − 1, and 0 for fewer than two observations."""

    @property
    def squares(self) -> Real:
        """S, taken about the mean: Σx² − Nx̄² would cancel to nothing on data far from zero."""
        return np.abs(self.n - 1) * self.sd**2

    @property
    def x_given(self) -> bool:
        return self.x is not None

    def batch_shape(self) -> tuple[int, ...]:
        return np.shape(self.mean + self.squares)

    def as_given(self) -> dict[str, object]:
        return super().as_given() if self.x is None else {"x": self.x}

    def followed_by(self, more: Self) -> Self:
        if self.x is not None and more.x is not None:
            return replace(self, **vars(self.of(join(self.x, more.x))))
        n, gap = whole("n", self.n + more.n), more.mean - self.mean
        share = more.n / np.maximum(n, 1)
        squares = self.squares + more.squares + self.n * share * gap**2
        sd = np.sqrt(squares / np.maximum(n - 1, 1))
        return replace(self, x=None, n=n, mean=self.mean + share * gap, sd=sd)

    def describe(self) -> str:
        return count(self.n, "observation")

    @staticmethod
    def of(x: Array) -> "Sample":
        n = x.shape[-1]
        rough = x.sum(axis=-1) / max(n, 1)
        # A second pass removes the rounding error of the first, so that equal values have sd 0.
        drift = squares = 0.0
        for start in range(0, n, 2**16):
            residuals = x[..., start : start + 2**16] - rough[..., None]
            drift += residuals.sum(axis=-1)
            squares += np.vecdot(residuals, residuals)
        squares = np.maximum(squares - drift**2 / max(n, 1), 0)
        return Sample(x, n, rough + drift / max(n, 1), np.sqrt(squares / max(n - 1, 1)))


def observe(
    x: object = None, *, n: object = None, mean: object = None, sd: object = None
) -> Sample:
    """Measurements with an unknown mean `mu` and variance `var`, and a NormalInverseGamma prior.

    Give `x`, or `n`, `mean` and `sd` (computed with N − 1).
    """
    if (x is None) == (n is None and mean is None and sd is None):
        raise ValueError("a Normal needs either x, or n, mean and sd")
    if x is not None:
        data = Sample.of(measurements("x", x))
    else:
        n, sd = whole("n", n), real("sd", sd, limit=MAX_REAL)
        mean = real("mean", mean, limit=MAX_REAL)
        matching(n=n, mean=mean, sd=sd)
        require("sd", sd, sd >= 0, "cannot be negative")
        require("sd", sd, (n > 1) | (sd == 0), "must be 0 when n is below 2")
        data = Sample(None, n, mean, sd)
    spread = data.sd
    if data.x is not None and np.any(spread == 0) and data.n:
        spread = np.where(spread == 0, np.ptp(data.x, axis=-1), spread)  # squares can underflow
    in_range = (spread == 0) | (spread >= MIN_SPREAD)
    require("the data's spread", spread, in_range, f"is below the limit of {MIN_SPREAD:g}")
    return data


def conform[D: Sample](prior: NormalInverseGamma, data: D) -> tuple[NormalInverseGamma, D]:
    """νₙ, αₙ and βₙ must all be positive. If β = 0, the last needs data with some spread."""
    if prior.proper:
        return prior, data
    no_mean, no_scale = np.equal(prior.nu, 0), np.equal(prior.beta, 0)
    enough = (prior.alpha + data.n / 2 > 0) & (data.n >= 1 * no_mean + no_scale)
    if not np.all(enough):
        need = max(fewest(prior.alpha, 0.5), int(np.max(1 * no_mean + no_scale)))
        differ = " that differ" if np.any(no_mean & no_scale) else ""
        have = np.min(data.n)
        raise too_little(prior, f"at least {count(need, 'observation')}{differ}, and has {have}")
    if np.any(prior.beta + normal.total_squares(prior, data.n, data.mean, data.squares) / 2 == 0):
        if np.any(no_mean):
            raise too_little(prior, "at least 2 observations that differ, and these are all equal")
        raise too_little(prior, "at least 1 observation that differs from mu0")
    return prior, data


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseGamma:
    nu, alpha, spread = log_uniform(rng, [0.05, 0.6, 0.3], [50, 30, 3])
    return NormalInverseGamma(scale * rng.normal(0, 3), nu, alpha, alpha * (spread * scale) ** 2)


FAMILY = ClosedForm(
    **formulas_of(normal, parameters=("mu", "var")),
    summary="Measurements with an unknown mean and variance",
    observe=observe,
    default_prior=lambda data: NormalInverseGamma.reference(),
    default_name="the reference prior 1/σ²",
    conform=conform,
    plug_in=lambda data, future, mu, var: Normal(mu, var),
    as_data=lambda data, future, x: observe([x]),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, var: {"x": rng.normal(mu, np.sqrt(var), n)},
)
