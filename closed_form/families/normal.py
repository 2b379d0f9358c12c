"""The Normal with unknown mean and variance, and a Normal-inverse-Gamma prior.

With mean x̄ and S = Σ(x − x̄)², the likelihood is σ^−N exp(−[S + N(x̄ − μ)²]/(2σ²)). Multiply by the
prior, and complete the square in μ:

    N(x̄ − μ)² + ν(μ − μ₀)² = (ν + N)(μ − μₙ)² + νN(x̄ − μ₀)²/(ν + N),    μₙ = (νμ₀ + Nx̄)/(ν + N).

That is the prior's form again, with νₙ = ν + N, αₙ = α + N/2 and βₙ = β + S/2 + νN(x̄ − μ₀)²/(2νₙ).

ML is (x̄, S/N), and MAP is (μₙ, βₙ/(αₙ + 3/2)). Averaging a Normal over the posterior gives a
Student t with 2αₙ degrees of freedom, location μₙ and squared scale (1 + 1/νₙ) βₙ/αₙ.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bothways.closed_form.distributions import Normal, NormalInverseGamma, StudentT
from bothways.closed_form.family import (
    ClosedForm,
    Data,
    count,
    fewest,
    join,
    log_uniform,
    too_little,
)
from bothways.closed_form.numerics.special import LOG_2PI, log1p_ratio, log_rising, quiet
from bothways.closed_form.validate import (
    MAX_REAL,
    Values,
    matching,
    measurements,
    real,
    require,
    whole,
)

MIN_SPREAD = 1e-100


@dataclass(frozen=True, eq=False)
class Sample(Data):
    x: Values | None
    n: Values
    mean: Values
    sd: Values
    """With N − 1, and 0 for fewer than two observations."""

    @property
    def squares(self) -> Values:
        """S, taken about the mean: Σx² − Nx̄² would cancel to nothing on data far from zero."""
        return (self.n - 1) * self.sd**2

    def as_given(self) -> dict[str, Any]:
        return super().as_given() if self.x is None else {"x": self.x}

    def followed_by(self, more: Self) -> Self:
        if self.x is not None and more.x is not None:
            return type(self).of(join(self.x, more.x))
        n, gap = whole("n", self.n + more.n), more.mean - self.mean
        share = more.n / np.maximum(n, 1)
        squares = self.squares + more.squares + self.n * share * gap**2
        return type(self)(None, n, self.mean + share * gap, np.sqrt(squares / np.maximum(n - 1, 1)))

    def describe(self) -> str:
        return count(self.n, "observation")

    @classmethod
    def of(cls, x: Values) -> Self:
        n = x.shape[-1]
        rough = x.sum(axis=-1) / max(n, 1)
        # A second pass removes the rounding error of the first, so that equal values have sd 0.
        drift = squares = 0.0
        for start in range(0, n, 2**16):
            residuals = x[..., start : start + 2**16] - rough[..., None]
            drift += residuals.sum(axis=-1)
            squares += np.vecdot(residuals, residuals)
        squares = np.maximum(squares - drift**2 / max(n, 1), 0)
        return cls(x, n, rough + drift / max(n, 1), np.sqrt(squares / max(n - 1, 1)))


def observe(x: Any = None, *, n: Any = None, mean: Any = None, sd: Any = None) -> Sample:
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


def conform(prior: NormalInverseGamma, data: Sample) -> tuple[NormalInverseGamma, Sample]:
    """νₙ, αₙ and βₙ must all be positive. With β = 0, the last takes some spread."""
    if prior.proper:
        return prior, data
    no_mean, no_scale = np.equal(prior.nu, 0), np.equal(prior.beta, 0)
    enough = (prior.alpha + data.n / 2 > 0) & (data.n >= 1 * no_mean + no_scale)
    if not np.all(enough):
        need = max(fewest(prior.alpha, 0.5), int(np.max(1 * no_mean + no_scale)))
        differ = " that differ" if np.any(no_mean & no_scale) else ""
        have = np.min(data.n)
        raise too_little(prior, f"at least {count(need, 'observation')}{differ}, and has {have}")
    if np.any(prior.beta + _misfit(prior, data) == 0):
        if np.any(no_mean):
            raise too_little(prior, "at least 2 observations that differ, and these are all equal")
        raise too_little(prior, "at least 1 observation that differs from mu0")
    return prior, data


def update(prior: NormalInverseGamma, data: Sample) -> NormalInverseGamma:
    nu = prior.nu + data.n
    gap = data.mean - prior.mu0
    # Step from whichever of μ₀ and x̄ weighs more, so that the other cannot swamp its digits.
    mu0 = np.where(
        data.n > prior.nu, data.mean - prior.nu / nu * gap, prior.mu0 + data.n / nu * gap
    )
    return NormalInverseGamma(mu0, nu, prior.alpha + data.n / 2, prior.beta + _misfit(prior, data))


@quiet
def ml(data: Sample) -> Values:
    return np.where(data.n > 0, data.mean, np.nan)[()], np.divide(abs(data.squares), data.n)


@quiet
def log_likelihood(data: Sample, mu: Values, var: Values) -> Values:
    squares = data.squares + data.n * (data.mean - mu) ** 2
    return -(np.divide(squares, var) + data.n * (np.log(var) + LOG_2PI)) / 2


def log_evidence(prior: NormalInverseGamma, data: Sample) -> Values:
    """log[Γ(αₙ)/Γ(α) · β^α/βₙ^αₙ · √(ν/νₙ) · (2π)^(−N/2)]."""
    misfit = _misfit(prior, data)
    return (
        log_rising(prior.alpha, data.n / 2)
        - prior.alpha * log1p_ratio(misfit, prior.beta)
        - data.n / 2 * (np.log(prior.beta + misfit) + LOG_2PI)
        - log1p_ratio(data.n, prior.nu) / 2
    )


def predictive(belief: NormalInverseGamma, data: Data, future: int) -> StudentT:
    """The squared scale is β/α · (1 + 1/ν)."""
    scale = belief.beta**0.5 / belief.alpha**0.5 * (1 + 1 / belief.nu) ** 0.5
    return StudentT(2 * belief.alpha, belief.mu0, scale)


def random_prior(rng: np.random.Generator, scale: float) -> NormalInverseGamma:
    nu, alpha, spread = log_uniform(rng, [0.05, 0.6, 0.3], [50, 30, 3])
    return NormalInverseGamma(scale * rng.normal(0, 3), nu, alpha, alpha * (spread * scale) ** 2)


def _misfit(prior: NormalInverseGamma, data: Sample) -> Values:
    """βₙ − β: half the spread within the data, and half that between the data and the prior."""
    between = prior.nu / (prior.nu + data.n) * data.n * (data.mean - prior.mu0) ** 2
    return (data.squares + between) / 2


FAMILY = ClosedForm(
    name="normal",
    summary="Measurements with an unknown mean and variance",
    parameters=("mu", "var"),
    prior_type=NormalInverseGamma,
    observe=observe,
    default_prior=lambda data: NormalInverseGamma.reference(),
    default_name="the reference prior 1/σ²",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    predictive=predictive,
    plug_in=lambda data, future, mu, var: Normal(mu, var),
    as_data=lambda data, future, x: observe([x]),
    random_prior=random_prior,
    simulate=lambda rng, n, mu, var: {"x": rng.normal(mu, np.sqrt(var), n)},
)
