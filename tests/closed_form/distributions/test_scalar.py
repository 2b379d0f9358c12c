"""The distributions behind the one-parameter families, against SciPy, mpmath and quadrature."""

from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bothways as bw
from bothways.comparisons.plain import plain

LEVELS = np.array([0.001, 0.05, 0.3, 0.55, 0.9, 0.999])

AS_IN_SCIPY = [
    (bw.Gamma(3.5, 0.25), stats.gamma(3.5, scale=4)),
    (bw.Gamma(0.3, 7e20), stats.gamma(0.3, scale=1 / 7e20)),
    (bw.Pareto(4.5, 3), stats.pareto(4.5, scale=3)),
    (bw.Pareto(1.5, 3), stats.pareto(1.5, scale=3)),
    (bw.Uniform(7), stats.uniform(0, 7)),
    (bw.BetaPrime(2.5, 6, 3), stats.betaprime(2.5, 6, scale=3)),
    (bw.BetaPrime(1, 0.4, 3), stats.lomax(0.4, scale=3)),
    (bw.Root(bw.Gamma(1, 8), 3), stats.weibull_min(3, scale=0.5)),
    (bw.Root(bw.BetaPrime(1, 4, 9), 2), stats.burr12(2, 4, scale=3)),
    (bw.LogNormal(bw.Normal(1.5, 0.25)), stats.lognorm(0.5, scale=np.exp(1.5))),
    (bw.Poisson(6.3), stats.poisson(6.3)),
    (bw.NegativeBinomial(2.5, 7.5), stats.nbinom(2.5, 0.25)),
    (bw.BetaNegativeBinomial(3, 6.5, 8), stats.betanbinom(3, 6.5, 8)),
    (bw.Hypergeometric(12, 17, 25), stats.hypergeom(25, 17, 12)),
    (bw.Urn(2.5, 4, 30, drawn=10, found=3), stats.betabinom(20, 2.5, 4, loc=3)),
]
OTHERS = [
    bw.UniformPareto(5.5, 3),
    bw.VonMises(3, 2.5),
    bw.VonMises(-1, 400),
    bw.VonMises(1, 0),
    bw.VonMisesSum(3, 0.7, 12),
    bw.VonMisesSum(-2, 900, 300),
    bw.Exponentiated(bw.BetaPrime(1, 6, 2), 5),
    bw.Exponentiated(bw.StudentT(7, 1, 0.3)),
]
ALL = [ours for ours, _ in AS_IN_SCIPY] + OTHERS


@pytest.mark.parametrize(("ours", "theirs"), AS_IN_SCIPY, ids=lambda d: type(d).__name__)
def test_matches_scipy(ours, theirs):
    x = theirs.ppf(LEVELS)
    assert_allclose(ours.quantile(LEVELS), x, rtol=1e-9)
    x = np.append(x, -1)
    logpdf = theirs.logpmf if ours.discrete else theirs.logpdf
    assert_allclose(ours.logpdf(x), logpdf(x), rtol=1e-10, atol=1e-12)
    assert_allclose(ours.cdf(x), theirs.cdf(x), rtol=1e-10)
    assert_allclose([ours.mean(), ours.var()], theirs.stats(), rtol=1e-10)
    assert ours.cdf(np.inf) == 1


@pytest.mark.parametrize("d", OTHERS, ids=repr)
def test_cdf_and_moments_are_integrals_of_the_density(d):
    def area(f, *ends):
        return integrate.quad(lambda x: f(x) * d.pdf(x), *ends, epsabs=1e-12)[0]

    x = d.quantile(LEVELS)
    pieces = [area(np.ones_like, low, high) for low, high in pairwise(x)]
    assert_allclose(pieces, np.diff(LEVELS), rtol=1e-7)
    assert_allclose(d.cdf(x), LEVELS, rtol=1e-9)
    if np.isfinite(d.var()):
        ends = d.quantile(np.array([0, *LEVELS, 1]))
        spans = list(pairwise(ends))
        assert_allclose(sum(area(lambda x: x, *span) for span in spans), d.mean(), rtol=1e-7)
        spread = sum(area(lambda x: (x - d.mean()) ** 2, *span) for span in spans)
        assert_allclose(spread, d.var(), rtol=1e-7)


@pytest.mark.parametrize("d", ALL, ids=repr)
def test_draws_follow_the_cdf(d):
    draws, x = d.sample(20_000, seed=0), d.quantile(LEVELS)
    # The Dvoretzky–Kiefer–Wolfowitz bound at a level of one in a million.
    assert np.abs((draws[:, None] <= x).mean(axis=0) - d.cdf(x)).max() < 0.0191


@pytest.mark.parametrize("d", [d for d in ALL if np.isfinite(d.mode())], ids=repr)
def test_nothing_is_higher_than_the_mode(d):
    x = d.quantile(np.linspace(0.001, 0.999, 999))
    assert d.logpdf(x).max() <= d.logpdf(d.mode()) + 1e-12


@pytest.mark.parametrize(
    "make",
    [
        lambda v: bw.Gamma(v, 2),
        lambda v: bw.Pareto(v, 2),
        lambda v: bw.UniformPareto(v, 2),
        lambda v: bw.Root(bw.BetaPrime(1, v, 2), 1.5),
        lambda v: bw.BetaNegativeBinomial(2, v, 5),
        lambda v: bw.Hypergeometric(5, v, 12),
        lambda v: bw.Urn(v, 2, 12),
        lambda v: bw.VonMisesSum(1, v, 2),
    ],
)
def test_an_array_of_distributions_answers_as_each_would(make):
    many, each = make(np.array([3, 8])), [make(3), make(8)]
    for method, args in [("cdf", [2]), ("quantile", [0.7]), ("logpdf", [2]), ("var", [])]:
        assert_allclose(getattr(many, method)(*args), [getattr(d, method)(*args) for d in each])
    assert many.sample(5, seed=0).shape == (5, 2)


@pytest.mark.parametrize(("a", "b"), [(0.01, 3), (0.7, 5e4), (40, 1e9), (1e9, 1e13), (3, 0.2)])
def test_the_geometric_predictive_tail_is_a_ratio_of_beta_functions(a, b):
    k = np.array([0, 4095, 4096, 1e4, 1e6, 3e7, 1e12, 1e15, 1e40])
    with mp.workdps(80):
        tail = [float(mp.beta(a, b + mp.mpf(n) + 1) / mp.beta(a, b)) for n in k]
    assert_allclose(1 - bw.BetaNegativeBinomial(1, a, b).cdf(k), tail, atol=1e-10, rtol=0)


@pytest.mark.parametrize("fields", [(2.5, 3, 9000), (5000, 1e6, 1e6), (4100, 1e12, 1e12)])
def test_quadrature_beyond_the_first_terms_equals_their_sum(fields):
    d, k = bw.BetaNegativeBinomial(*fields), np.arange(30_000)
    assert_allclose(d.cdf(k), d.pmf(k).cumsum(), atol=1e-9, rtol=0)


def test_draws_with_tiny_shapes_are_never_zero_over_zero():
    draws = bw.BetaPrime(0.001, 0.003, 1).sample(20_000, seed=0)
    assert not np.isnan(draws).any()
    assert abs(np.mean(draws < 1) - stats.betaprime.cdf(1, 0.001, 0.003)) < 0.0191


def test_a_sharp_von_mises_is_normal():
    d, z = bw.VonMises(0, 1e40), np.array([-3, 0.5, 2])
    assert_allclose(d.cdf(z * 1e-20), stats.norm.cdf(z), rtol=1e-10)
    assert_allclose(d.sd(), 1e-20, rtol=1e-10)
    assert_allclose(d.sample(20_000, seed=0).std(), 1e-20, rtol=0.03)


def test_an_angle_is_wrapped_to_within_half_a_turn_of_the_peak():
    d = bw.VonMises(3, 2)
    assert_allclose(d.wrap(np.array([-3, 3, 20])), [2 * np.pi - 3, 3, 20 - 6 * np.pi])
    assert_allclose(d.logpdf(-3), stats.vonmises(2, loc=3).logpdf(-3))


def test_a_strong_prior_gives_the_plug_in_predictive():
    k = np.arange(12)
    assert_allclose(bw.NegativeBinomial(1e14, 4).cdf(k), stats.poisson.cdf(k, 4), rtol=1e-10)
    assert_allclose(bw.NegativeBinomial(1e14, 4).pmf(k), stats.poisson.pmf(k, 4), rtol=1e-10)
    assert_allclose(bw.BetaPrime(3, 1e14, 1e14).pdf(k), stats.gamma.pdf(k, 3), rtol=1e-10)
    assert_allclose(bw.BetaPrime(3, 1e14, 1e14).quantile(LEVELS), stats.gamma.ppf(LEVELS, 3))


@pytest.mark.parametrize(
    "prior",
    [
        bw.Gamma.reference(),
        bw.Gamma.jeffreys(),
        bw.Pareto.reference(),
        bw.InverseGamma.reference(),
        bw.Normal.flat(),
    ],
    ids=repr,
)
def test_an_improper_limit_survives_json(prior):
    assert not prior.proper
    assert type(prior).from_dict(plain(prior)) == prior


@pytest.mark.parametrize("kind", [bw.Gamma, bw.Pareto, bw.InverseGamma, bw.Normal])
@pytest.mark.parametrize("fields", [(2, -0.5), (-1, -1), (0, -1), (np.zeros(2), -np.ones(2))])
def test_a_negative_scale_is_refused(kind, fields):
    with pytest.raises(ValueError, match="must be positive"):
        kind(*fields)
