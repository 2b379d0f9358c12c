"""The checks on draws: their means and sds, their marginal distributions and their dependence.

A correct draw, put through the exact CDF, is uniform, however heavy the tails are. So the tests
work on those ranks, or on their Normal scores, whose variances are known and finite.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from scipy.special import ndtri

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Condition, Real
from bothways.comparisons.checks.arrays import Draws, above_underflow, columns, pooled
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.exact import Exact, Offer
from bothways.comparisons.checks.series import Average, share_z, smallest, variance_z

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
"""Where the marginal CDFs are compared."""

MAX_KURTOSIS = 20
"""With heavier tails, a few rare draws decide the sd, and it has no usable error bar."""

CLIP = 1e-12
"""Ranks stay this far inside (0, 1), so that their Normal scores are finite."""


@dataclass(frozen=True, eq=False)
class Ranked:
    """The draws of one quantity, shaped (chain, draw, entry), and their exact ranks."""

    name: str
    marginal: Univariate
    shape: tuple[int, ...]
    values: Array
    ranks: Array
    noise: Array
    """1/n for an entry that has no CDF and is ranked among n exact draws; otherwise 0."""
    caution: float
    error: float
    """How far the exact side may be off, in sds."""

    @classmethod
    @quiet
    def of(
        cls,
        name: str,
        marginal: Univariate,
        values: Array,
        reference: Array | None,
        rng: np.random.Generator,
        caution: float,
        error: float = 0.0,
    ) -> Self:
        chains, draws, *shape = values.shape
        flat = values.reshape(-1, *shape)
        ranks = rank(marginal, flat, rng).reshape(len(flat), -1)
        flat, noise = flat.reshape(len(flat), -1), np.zeros(ranks.shape[1])
        if reference is not None:
            for j in np.flatnonzero(np.isnan(ranks).all(axis=0)):
                known = np.sort(reference.reshape(len(reference), -1)[:, j])
                below = np.searchsorted(known, flat[:, j]) + rng.random(len(flat))
                ranks[:, j], noise[j] = below / (len(known) + 1), 1 / len(known)
        shaped = chains, draws, -1
        ranks = ranks.clip(CLIP, 1 - CLIP).reshape(shaped)
        values = flat.astype(float).reshape(shaped)
        return cls(name, marginal, tuple(shape), values, ranks, noise, caution, error)

    @cached_property
    def scores(self) -> Array:
        return ndtri(self.ranks)

    @cached_property
    def centre(self) -> Average:
        return self.average(self.scores)

    @cached_property
    def squares(self) -> Array:
        """About the draws' own centre, so that a shift is not mistaken for a wider spread."""
        return (self.scores - self.centre.mean) ** 2 * (1 + 1 / self.centre.size)

    @cached_property
    def spread(self) -> Average:
        return self.average(self.squares)

    def average(self, series: Array) -> Average:
        return Average.of(series, self.caution)

    def size(self, average: Average, repeats: int = 1) -> Array:
        return 1 / (1 / average.size + np.repeat(self.noise, repeats) + self.error**2)

    def shaped(self, *arrays: Array) -> Iterator[Array]:
        return (np.reshape(array, self.shape)[()] for array in arrays)


def rank(marginal: Univariate, values: Array, rng: np.random.Generator) -> Array:
    """The exact CDF, with each step spread out at random so that the result is uniform.

    A continuous variable has steps too, where floats are coarse: Beta(3, 0.01) mostly gives 1.0.
    """
    if marginal.discrete:
        low, high = values - 1.0, values * 1.0
    else:
        sample = np.concatenate([values[:8], [values.min(axis=0), values.max(axis=0)]])
        if not np.any(np.subtract(*map(marginal.cdf, float_cells(sample)[::-1])) > 1e-5):
            return marginal.cdf(values.astype(float))
        low, high = float_cells(values)
    below = marginal.cdf(low)
    return below + rng.random(values.shape) * (marginal.cdf(high) - below)


def float_cells(values: Array) -> tuple[Array, Array]:
    """The ends of each value's cell, in a fixed grid whose cells are 256 floats wide.

    All that is near underflow is one cell, and so is all that is near overflow.
    """
    size, sign = np.abs(values).astype(float), np.sign(values).astype(float)
    least, most = np.finfo(float).smallest_normal * 2**20, np.finfo(float).max / 2**20
    centre = (size.view(np.int64) + 128) & -256
    inner = np.where(size > most, most, (centre - 128).view(float)) * sign
    outer = np.where(size > most, np.inf, (centre + 128).view(float)) * sign
    low, high = np.minimum(inner, outer), np.maximum(inner, outer)
    return np.where(size < least, -least, low), np.where(size < least, least, high)


def posterior_checks(
    exact: Exact, draws: Draws, kurtosis: Draws, rng: np.random.Generator, caution: float
) -> list[Check]:
    entries = sum(values[0, 0].size for values in draws.values())
    flat = pooled(draws)
    count = len(flat[exact.names[0]])
    reference = exact.sample(count * (2 if entries < 100 else 1), rng) if entries > 1 else {}
    ranked = [
        Ranked.of(name, marginal, draws[name], reference.get(name), rng, caution, exact.error)
        for name, marginal in exact.marginals.items()
    ]
    if exact.is_sampled:  # draws always have a finite variance, even where the posterior has none
        checks = [mean_check(each, kurtosis[each.name] < MAX_KURTOSIS) for each in ranked]
    else:
        checks = [mean_check(each) for each in ranked]
    checks += [
        check for each in ranked for check in sd_checks(each, kurtosis.get(each.name, np.inf))
    ]
    checks += [cdf_check(each, Test.CDF) for each in ranked]
    if entries > 1:
        checks += [spread_check(each, Test.SPREAD) for each in ranked]
        checks += _dependence(exact, flat, reference, ranked[0])
    return [*checks, _overall_spread(ranked)]


@quiet
def mean_check(ranked: Ranked, light: Condition = True) -> Check:
    """Two tests in one: of the average rank and, where the variance is finite, of the average."""
    exact, sd = (
        np.ravel(m + np.zeros(ranked.shape)) for m in (ranked.marginal.mean(), ranked.marginal.sd())
    )
    scores = ranked.centre
    by_rank = scores.mean * np.sqrt(ranked.size(scores))
    finite = np.isfinite(sd)
    # Measure in sds from the exact mean, so that nothing overflows or cancels.
    unit, origin = np.where(finite & (sd > 0), sd, 1), np.where(np.isfinite(exact), exact, 0)
    raw = ranked.average((ranked.values - origin) / unit)
    # A skewed mean is too often low if divided by the draws' sd, and too often high if divided by
    # the exact one. The larger of the two is safe on both sides.
    spread = np.maximum(np.sqrt(raw.var) * unit, np.where(finite, sd, 0))
    error = spread / np.sqrt(np.minimum(raw.size, scores.size)) + 4 * np.spacing(np.abs(origin))
    error += ranked.error * unit
    by_value = raw.p_value(raw.mean * unit / error)[finite & np.ravel(light)]
    detail = ""
    if not np.isfinite(exact).all():
        detail = (
            f"The mean of {ranked.name} is infinite or undefined, so the draws' average settles "
            "nowhere. Their ranks are judged instead."
        )
    elif not finite.all():
        detail = (
            f"The variance of {ranked.name} is infinite, so its mean has no true error bar. "
            "The draws' average rank is judged instead."
        )
    p_value = smallest(scores.p_value(by_rank), by_value)
    exact, estimate, error, by_rank = ranked.shaped(exact, origin + raw.mean * unit, error, by_rank)
    return Check(
        Test.MEAN,
        ranked.name,
        exact,
        estimate,
        error,
        p_value=p_value,
        detail=detail,
        by_rank=by_rank,
    )


@quiet
def sd_checks(ranked: Ranked, kurtosis: Real) -> list[Check]:
    """The sd of each entry whose tails are light enough for draws to measure it."""
    exact, kurtosis = (
        np.ravel(v + np.zeros(ranked.shape)) for v in (ranked.marginal.sd(), kurtosis)
    )
    # A covariance has no CDF. Its tails are about as heavy as those of the variances beside it.
    kurtosis = np.where(ranked.noise > 0, 1.5 * np.fmax.reduce(kurtosis), kurtosis)
    size = np.abs(ranked.values).max(axis=(0, 1))
    light = (kurtosis < MAX_KURTOSIS) & (exact > 1e3 * np.spacing(size)) & (exact < np.inf)
    if not light.any():
        return []
    standard = np.where(light, (ranked.values - ranked.values[0, 0]) / exact, 0)
    squares = ranked.average((standard - standard.mean(axis=(0, 1))) ** 2)
    # As for a mean, the larger of the exact and the sampled variance is safe on both sides.
    relative_variance = np.fmax(np.maximum(kurtosis - 1, 1), squares.var / squares.mean**2)
    size = 1 / (1 / np.minimum(squares.size, ranked.spread.size) + ranked.error**2)
    dof = 2 * size / relative_variance
    p = squares.p_value(variance_z(squares.mean, dof))[light]
    estimate = np.where(light, exact * np.sqrt(squares.mean), np.nan)
    exact, estimate, error = ranked.shaped(exact, estimate, exact / np.sqrt(2 * dof))
    return [Check(Test.SD, ranked.name, exact, estimate, error, p_value=smallest(p))]


def cdf_check(ranked: Ranked, test: Test) -> Check:
    """The share of draws below each of five exact quantiles. The worst is shown."""
    below = (ranked.ranks[..., None] < LEVELS).reshape(*ranked.ranks.shape[:2], -1)
    average, expected = ranked.average(below), np.tile(LEVELS, len(ranked.noise))
    # A tail that the draws have barely entered cannot show how slowly they mix in it.
    size = np.minimum(ranked.size(average, len(LEVELS)), np.repeat(ranked.centre.size, len(LEVELS)))
    p = average.p_value(share_z(average.mean, expected, size))
    worst = p.reshape(-1, len(LEVELS)).argmin(axis=1) + np.arange(0, len(p), len(LEVELS))
    error = np.sqrt(expected * (1 - expected) / size)
    exact, estimate, error = ranked.shaped(expected[worst], average.mean[worst], error[worst])
    return Check(test, ranked.name, exact, estimate, error, p_value=smallest(p))


@quiet
def spread_check(ranked: Ranked, test: Test) -> Check:
    """The sd of the draws' Normal scores, which should be 1."""
    variance, dof = ranked.spread.mean, ranked.size(ranked.spread)
    if (beyond := _beyond_the_scores(ranked)).any():
        # Compare the distances between the quartiles instead, which takes more draws to do as well.
        exact = np.ravel(np.subtract(*ranked.marginal.interval(0.5)) + np.zeros(ranked.shape))
        sampled = np.subtract(*np.quantile(ranked.values, [0.25, 0.75], axis=(0, 1)))
        variance = np.where(beyond, np.nan_to_num(sampled / exact, nan=1) ** 2, variance)
        dof = np.where(beyond, dof / 10, dof)
    p = ranked.spread.p_value(variance_z(variance, dof))
    exact, estimate, error = ranked.shaped(np.ones(len(p)), np.sqrt(variance), (2 * dof) ** -0.5)
    return Check(test, ranked.name, exact, estimate, error, p_value=smallest(p))


def _beyond_the_scores(ranked: Ranked) -> Array:
    """The entries whose draws lie so far to one side that their ranks have been clipped."""
    return np.abs(ranked.centre.mean) > -ndtri(CLIP) - 3


def _overall_spread(ranked: list[Ranked]) -> Check:
    """All entries together: a sampler that is too narrow tends to be so in every direction."""
    if len(ranked) == len(ranked[0].noise) == 1:
        return replace(spread_check(ranked[0], Test.OVERALL_SPREAD), subject="")
    squares = np.concatenate([each.squares[..., each.noise == 0] for each in ranked], axis=2)
    average = ranked[0].average(squares.mean(axis=2, keepdims=True))
    # Entries that move together, as a two-faced die's do, count as fewer.
    entries = np.clip(2 * average.mean**2 / np.maximum(average.var, 1e-300), 1, squares.shape[2])
    dof = entries / (1 / average.size + ranked[0].error ** 2)
    p = average.p_value(variance_z(average.mean, dof))
    estimate, error = np.sqrt(average.mean[0]), (2 * dof[0]) ** -0.5
    return Check(Test.OVERALL_SPREAD, "", 1.0, estimate, error, p_value=float(p[0]))


@quiet
def _dependence(exact: Exact, draws: Draws, reference: Draws, like: Ranked) -> list[Check]:
    """Bounded functions of pairs of entries, and of the joint density, against exact draws."""
    if Offer.DRAWS not in exact.offers or not (
        Offer.DENSITY in exact.offers or exact.is_derived or exact.is_sampled
    ):
        return []
    width = columns({name: values[:1] for name, values in draws.items()}).shape[1]
    if width <= 6:
        first, second = np.array(list(combinations(range(width), 2))).T
    else:  # neighbours, and each against the last, which is the variance where there is one
        some = np.unique(np.linspace(0, width - 2, 24).astype(int))
        first, second = np.r_[some, some], np.r_[some + 1, np.full(len(some), width - 1)]
    used = np.r_[first, second]
    tables = [
        np.c_[columns(d)[:, used], exact.logpdf(above_underflow(d, exact.discrete))]
        for d in (draws, reference)
    ]
    low, centre, high = np.quantile(np.nan_to_num(tables[1][:1000]), [0.25, 0.5, 0.75], axis=0)
    # The floor keeps a column that is constant but for rounding, such as a flat density, at 0.
    unit = np.maximum(high - low, 1e-9 * np.abs(centre) + np.r_[np.full(len(used), 1e-250), 1e-6])

    def features(table: Array) -> Array:
        """Products of pairs and of their squares, which show a funnel as well as a tilt."""
        squashed = np.nan_to_num(np.tanh((table - centre) / unit))
        a, b, height = squashed[:, : len(first)], squashed[:, len(first) : -1], squashed[:, -1:]
        a2, b2 = a**2 - 0.3, b**2 - 0.3
        return np.hstack([a * b, a2 * b, a * b2, a2 * b2, height, height**2])

    known = features(tables[1])
    average = like.average(features(tables[0]).reshape(*like.values.shape[:2], -1))
    variance = np.maximum(average.var, known.var(axis=0))
    error = np.sqrt(variance * (1 / average.size + 1 / len(known) + exact.error**2)) + 1e-4
    p = average.p_value((average.mean - known.mean(axis=0)) / error)
    worst = p.argmin()
    gap = average.mean[worst] - known[:, worst].mean()
    return [Check(Test.DEPENDENCE, "", 0.0, gap, error[worst], p_value=smallest(p))]
