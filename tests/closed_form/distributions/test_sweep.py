"""Every summary of every distribution, against sums and quadrature of its own density."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

import bothways as bw
from bothways.closed_form import distributions
from bothways.closed_form.distributions import Distribution, Univariate
from bothways.closed_form.distributions.base import as_tuple

POSITIVE = [
    *(bw.Gamma(3, 4), bw.Gamma(0.5, 5), bw.Gamma(1, 7)),
    *(bw.BetaPrime(3, 14, 2), bw.BetaPrime(1, 16, 3), bw.BetaPrime(0.6, 15, 1)),
    *(bw.InverseGamma(12, 5), bw.Pareto(14, 0.7), bw.Uniform(1.7)),
    *(bw.Beta(3, 5), bw.Beta(0.7, 2), bw.Beta(4, 1), bw.Beta(1.5, 1), bw.Beta(1, 1)),
    *(bw.Beta(3, 0.8), bw.Beta(1.2, 0.8), bw.Beta(0.8, 0.9)),
    bw.LogNormal(bw.Normal(-0.5, 0.1), 1.3),
]
HEAVY = (bw.BetaPrime, bw.InverseGamma, bw.Pareto, bw.LogNormal)
CONTINUOUS = [
    *POSITIVE,
    *(bw.Root(of, k) for of in POSITIVE for k in (0.8, 2)),
    *(bw.Exponentiated(of, 2.5) for of in [*POSITIVE, bw.Normal(0.3, 0.5)]),
    *(bw.Normal(1, 4), bw.StudentT(7, -1, 2), bw.UniformPareto(7, 2)),
    *(bw.VonMises(1, 3), bw.VonMisesSum(-1, 3, 5)),
    bw.Mixture([bw.Beta(3, 5), bw.Beta(4, 4)], [1, 2]),
    bw.Mixture([bw.Root(bw.Gamma(3, 4), 2), bw.Root(bw.Gamma(4, 4), 2)]),
    bw.Mixture([bw.Exponentiated(bw.Normal(0, 0.2)), bw.Exponentiated(bw.Normal(0.2, 0.3))]),
]
DISCRETE = [
    *(bw.Binomial(20, 0.27), bw.Binomial(5, 0), bw.Binomial(5, 1), bw.Binomial(0, 0.3)),
    *(bw.BetaBinomial(20, 3, 4.5), bw.BetaBinomial(9, 0.5, 2), bw.BetaBinomial(9, 2, 0.4)),
    *(bw.Poisson(3.7), bw.Poisson(0.2), bw.NegativeBinomial(2.5, 6), bw.NegativeBinomial(0.4, 2)),
    *(bw.BetaNegativeBinomial(3, 12, 20), bw.BetaNegativeBinomial(0.5, 9, 2)),
    *(bw.Hypergeometric(10, 14, 40), bw.Hypergeometric(30, 25, 40)),
    *(bw.Urn(2.5, 4, 30, 5, 2), bw.Categorical([0.1, 0.5, 0.38, 0.02])),
    *(bw.PowerLaw(2, 5, 300), bw.PowerLaw(9, 4), bw.PowerLaw(-1.5, 14, None, 11)),
    bw.NextSerial(bw.PowerLaw(3, 1, 60)),
    bw.Mixture([bw.Poisson(3.2), bw.Poisson(4.5)]),
]
JOINT = [
    bw.Dirichlet([2, 3, 4]),
    bw.Multinomial(9, [0.2, 0.3, 0.5]),
    bw.DirichletMultinomial(9, [2, 3, 4]),
    bw.NormalInverseGamma(1, 2, 9, 4),
    bw.MvNormal([1, 2], [[2, 1], [1, 3]]),
    bw.MvStudentT(12, [1, 2], [[2, 1], [1, 3]]),
    bw.MvNormalInverseGamma([1, 2], [[2, 1], [1, 3]], 9, 4),
    bw.InverseWishart(20, [[2, 1], [1, 3]]),
    bw.NormalInverseWishart([1, 2], 2, 20, [[2, 1], [1, 3]]),
    bw.Mixture([bw.NormalInverseGamma(1, 2, 9, 4), bw.NormalInverseGamma(0, 3, 8, 4)]),
]
EVERY = CONTINUOUS + DISCRETE + JOINT


def test_no_distribution_is_left_out():
    for name in distributions.__all__:
        assert any(isinstance(each, getattr(distributions, name)) for each in EVERY), name


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
@pytest.mark.parametrize("d", CONTINUOUS, ids=repr)
def test_a_continuous_distribution(d):
    levels = np.array([0, 0.01, 0.2, 0.5, 0.8, 0.99, 1])
    edges = d.quantile(levels)

    def areas(g):
        pieces = pairwise(edges)
        return np.array([integrate.quad(lambda x: g(x) * d.pdf(x), *ends)[0] for ends in pieces])

    np.testing.assert_allclose(areas(lambda x: 1).cumsum(), levels[1:], rtol=1e-6)
    np.testing.assert_allclose(d.cdf(edges[1:-1]), levels[1:-1], rtol=1e-9)
    assert d.median() == pytest.approx(edges[3])
    if isinstance(d, bw.Exponentiated) and isinstance(d.of, HEAVY):
        assert d.mean() == d.var() == d.sd() == np.inf
    else:
        mean = areas(lambda x: x).sum()
        var = areas(lambda x: (x - mean) ** 2).sum()
        np.testing.assert_allclose([d.mean(), d.var(), d.sd()], [mean, var, var**0.5], rtol=1e-6)

    grid = d.quantile(np.linspace(1e-6, 1 - 1e-6, 2001))
    heights = d.logpdf(grid)
    if np.isnan(d.mode()):
        flat_top = np.sum(heights > heights.max() - 1e-9) > 100
        assert flat_top or np.max(d.logpdf(edges[[0, -1]])) > heights.max() + 0.5
    else:
        inside = d.mode() + 1e-13 * (d.median() - d.mode())
        assert d.logpdf(inside) >= heights.max() - 1e-7

    low, high = d.hdi(0.9)
    slopes = np.sign(np.diff(heights).round(11))
    if np.isnan(low):
        assert not slopes.any() or (slopes.min() < 0 < slopes[-1])
    else:
        assert d.cdf(high) - d.cdf(low) == pytest.approx(0.9, abs=1e-8)
        within, beyond = (
            heights[(grid > low) & (grid < high)],
            heights[(grid < low) | (grid > high)],
        )
        assert within.min() >= beyond.max() - 1e-7


@pytest.mark.parametrize("d", DISCRETE, ids=repr)
def test_a_discrete_distribution(d):
    k = np.arange(-1, 20_000)
    p = d.pmf(k)
    below, mean = p.cumsum(), p @ k
    var = p @ (k - mean) ** 2
    assert below[-1] == pytest.approx(1)
    np.testing.assert_allclose([d.mean(), d.var(), d.sd()], [mean, var, var**0.5], 1e-8, 1e-12)
    np.testing.assert_allclose(d.cdf(k[:400]), below[:400], atol=1e-10)
    levels = [0.013, 0.31, 0.5, 0.97]
    np.testing.assert_array_equal(d.quantile(levels), k[np.searchsorted(below + 1e-13, levels)])
    assert d.median() == d.quantile(0.5)
    assert d.pmf(d.mode()) == pytest.approx(p.max())
    low, high = d.hdi(0.9)
    assert p[(k >= low) & (k <= high)].sum() >= 0.9
    width = int(high - low)
    assert not width or (below[width:] - below[:-width]).max() < 0.9


@pytest.mark.parametrize("d", JOINT, ids=repr)
def test_a_joint_distribution_agrees_with_its_draws(d):
    n = 40_000
    for marginal, draws in zip(d.marginals(), as_tuple(d.sample(n, seed=0)), strict=True):
        assert np.all(abs(draws.mean(axis=0) - marginal.mean()) < 5 * marginal.sd() / n**0.5)
        squares = (draws - marginal.mean()) ** 2
        assert np.all(abs(squares.mean(axis=0) - marginal.var()) < 5 * squares.std(axis=0) / n**0.5)
        middle = marginal.median()
        miss = (draws <= middle).mean(axis=0) - marginal.cdf(middle)
        assert np.nanmax(abs(miss)) < 5 * 0.5 / n**0.5


@pytest.mark.parametrize("d", [*EVERY, bw.Beta([1, 2, 3], 4)], ids=repr)
def test_draws_come_in_any_shape(d: Distribution):
    flat = as_tuple(d.sample(12, seed=1))
    for shape in (3, 4), [2, 3, 2], (12,):
        for draws, plain in zip(as_tuple(d.sample(shape, seed=1)), flat, strict=True):
            np.testing.assert_array_equal(draws, plain.reshape(*shape, *plain.shape[1:]))
    for shape in (), (0, 2):
        assert np.shape(as_tuple(d.sample(shape))[0]) == (*shape, *flat[0].shape[1:])
    if isinstance(d, Univariate) and not d.batch_shape:
        draws, middle = d.sample((200, 13), seed=0), d.median()
        assert abs((draws <= middle).mean() - d.cdf(middle)) < 5 * 0.5 / draws.size**0.5


@pytest.mark.parametrize("size", [(3, -1), 2.5, (2, 0.5), "many", None, [[2, 3]]])
def test_a_bad_size_is_refused(size):
    with pytest.raises(ValueError, match="size"):
        bw.Beta(2, 3).sample(size)


def test_known_changes_of_variable():
    assert bw.Exponentiated(bw.Normal(0, 1)).mean() == pytest.approx(np.exp(0.5))
    assert bw.Root(bw.InverseGamma(2, 2), 2).mean() == pytest.approx(np.sqrt(np.pi / 2))
    assert bw.Root(bw.Gamma(0.5, 0.5), 2).pdf(0) == pytest.approx(stats.halfnorm.pdf(0))
    assert bw.Exponentiated(bw.Gamma(1, 1.5)).mean() == pytest.approx(stats.pareto(1.5).mean())


def test_moments_that_diverge_are_infinite():
    assert bw.Exponentiated(bw.Gamma(2, 1)).mean() == np.inf
    assert bw.Exponentiated(bw.Gamma(2, 2)).var() == np.inf
    assert bw.Exponentiated(bw.StudentT(30, 0, 1)).mean() == np.inf
    for of in bw.InverseGamma(1, 2), bw.Pareto(1, 2), bw.BetaPrime(2, 1, 2):
        assert bw.Root(of, 1).mean() == bw.Root(of, 2).var() == np.inf


@pytest.mark.parametrize(
    "make",
    [
        lambda: bw.Root(bw.Normal(0, 1), 2),
        lambda: bw.Root(bw.Gamma(1, 0), 2),
        lambda: bw.Exponentiated(bw.Poisson(3)),
        lambda: bw.Exponentiated(bw.VonMises(0, 1)),
        lambda: bw.LogNormal(bw.StudentT(3, 0, 1)),
        lambda: bw.LogNormal(0, 1),
    ],
)
def test_a_change_of_variable_without_formulas_is_refused(make):
    with pytest.raises(ValueError, match=r"has no formulas for|is improper"):
        make()
