"""Priors in other books' notations, and from plain beliefs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import bothways as bw
from bothways.closed_form.priors.notation import NOTATIONS, written
from bothways.closed_form.priors.reading import read_prior

NIG = bw.NormalInverseGamma


def prior(kind, **keys):
    return read_prior(kind, keys)[0]


@pytest.mark.parametrize(
    "keys",
    [
        {"notation": "Prince", "alpha": 3, "beta": 6, "gamma": 4, "delta": -1},
        {"mu0": -1, "kappa0": 4, "nu0": 6, "sigma0_sq": 2},
        {"notation": "hoff", "mu0": -1, "kappa0": 4, "nu0": 6, "sigma0_sq": 2},
        {"m0": -1, "V0": 0.25, "a0": 3, "b0": 6},
        {"notation": "bishop", "mu0": -1, "beta": 4, "a": 3, "b": 6},
        {"mu": -1, "lmbda": 4, "a": 3, "b": 6},
    ],
)
def test_every_book_s_normal_prior(keys):
    problem = bw.normal([2, 7], prior=keys).update([3])
    assert problem.prior == NIG(-1, 4, 3, 6)
    shown = bw.solve(problem).to_dict()["notation"]
    assert shown["prior"] == {key: value for key, value in keys.items() if key != "notation"}


def test_the_posterior_in_gelman_s_symbols_follows_his_own_formulas():
    x = np.array([2.0, 7, 3])
    solution = bw.solve(bw.normal(x, prior=NIG(-1, 4, 3, 6)), notation="gelman")
    total = 6 * 2 + 2 * x.var(ddof=1) + 4 * 3 / 7 * (x.mean() + 1) ** 2
    expected = {"mu0": 8 / 7, "kappa0": 7, "nu0": 9, "sigma0_sq": total / 9}
    assert solution.to_dict()["notation"]["posterior"] == pytest.approx(expected)
    assert "gelman: mu0=-1, kappa0=4, nu0=6, sigma0_sq=2" in repr(solution)
    assert bw.solve(bw.normal(x), notation="murphy").to_dict()["notation"]["prior"] is None


@pytest.mark.parametrize("kind", NOTATIONS)
def test_reading_undoes_writing(kind):
    original = kind(*[1.5, 2.25, 7, 0.3][: 4 if kind is NIG else 2])
    for name in (name for notation in NOTATIONS[kind] for name in notation.names):
        again = prior(kind, notation=name, **written(original, name))
        assert again.to_dict() == pytest.approx(original.to_dict())


def test_a_gamma_by_rate_or_by_scale():
    assert prior(bw.Gamma, shape=3, scale=4).mean() == stats.gamma(3, scale=4).mean()
    assert prior(bw.Gamma, alpha=3, beta=4, notation="scale") == bw.Gamma(3, 0.25)
    assert prior(bw.Gamma, alpha=3, beta=4, notation="rate") == bw.Gamma(3, 4)


def test_beliefs():
    assert prior(bw.Beta, mean=0.25, strength=8) == bw.Beta(2, 6)
    assert prior(bw.Dirichlet, mean=[0.5, 0.25, 0.25], strength=8) == bw.Dirichlet([4, 2, 2])
    assert (
        prior(bw.Gamma, mean=2, events=6) == prior(bw.Gamma, mean=2, exposure=3) == bw.Gamma(6, 3)
    )
    assert prior(NIG, mean=1, var=2, strength=6) == NIG(1, 6, 3, 6)
    assert prior(NIG, peak_mu=170, peak_var=50, alpha=2).mode() == (170, 50)
    for kind in (bw.Beta, bw.Gamma, bw.Normal):
        belief = prior(kind, mean=0.3, sd=0.1)
        assert (belief.mean(), belief.sd()) == pytest.approx((0.3, 0.1))


@settings(derandomize=True, deadline=None, max_examples=10, database=None)
@given(st.floats(-8, -0.4), st.floats(1.001, 2.4), st.floats(0.01, 0.4), st.floats(0.5, 0.99))
def test_a_prior_passes_through_its_two_quantiles(exponent, ratio, first, second):
    x = 10**exponent * np.array([1, ratio])
    for kind, scipy in [
        (bw.Beta, stats.beta),
        (bw.Gamma, lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
        (bw.InverseGamma, lambda alpha, beta: stats.invgamma(alpha, scale=beta)),
        (bw.Normal, lambda mean, var: stats.norm(mean, var**0.5)),
        (bw.Pareto, lambda shape, minimum: stats.pareto(shape, scale=minimum)),
    ]:
        found = prior(kind, quantiles={str(second): x[1], first: x[0]})
        assert_allclose(scipy(*found.to_dict().values()).cdf(x), [first, second], rtol=1e-6)


@pytest.mark.parametrize("kind", [bw.Beta, bw.Gamma, bw.InverseGamma, bw.Pareto])
@pytest.mark.parametrize(("low", "high"), [(0.2, 0.6), (1e-9, 0.999)])
def test_a_prior_from_an_interval(kind, low, high):
    assert_allclose(prior(kind, low=low, high=high, mass=0.8).interval(0.8), (low, high), rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        (NIG, {"mu0": 0, "beta": 1, "a": 1, "b": 1}, "add notation=bishop"),
        (NIG, {"alpha": 1, "beta": 1, "gamma": 1, "delta": 0}, "add notation=prince"),
        (bw.Gamma, {"alpha": 2, "beta": 3}, "notation=scale or notation=rate"),
        (NIG, {"notation": "bishop", "mu0": 0, "nu": 1, "alpha": 1, "beta": 1}, "mu0, beta, a, b"),
        (NIG, {"notation": "gellman"}, "Did you mean 'gelman'"),
        (NIG, {"m0": 0, "V0": 0, "a0": 1, "b0": 1}, "V0 = 0 must be positive"),
        (bw.Gamma, {"mean": 2, "strength": 5}, r"\(mean, events\), \(mean, exposure\)"),
        (bw.Beta, {"mean": 0.15, "low": 0.05, "high": 0.3}, "mean, low, high mix different ways"),
        (bw.Beta, {"a": 2, "b": 3, "mean": 0.4}, "mix different ways"),
        (bw.Beta, {"mean": 0.2, "sd": 0.1, "strength": 4}, "mix different ways"),
        (bw.Gamma, {"shape": 2, "rate": 1, "scale": 1}, "mix different ways"),
        (NIG, {"mu0": 0, "kappa0": 1, "alpha": 1, "beta": 1}, "mix different ways"),
        (NIG, {"mu0": 0, "kappa0": 1, "nu0": 1}, "also needs sigma0_sq"),
        (bw.Beta, {"mean": 0.2}, "also needs strength, or else sd"),
        (bw.Beta, {"low": 0.2, "mass": 0.9}, "also needs high"),
        (bw.Beta, {"mean": 0.2, "strenght": 4}, "'strenght'. Did you mean 'strength'"),
        (bw.Beta, {"weights": [1, 2]}, "also needs: components"),
        (bw.Beta, {"mean": 30, "strength": 5}, "between 0 and 1"),
        (bw.Beta, {"mean": 0.5, "sd": 0.6}, "too large"),
        (bw.Beta, {"low": 0.6, "high": 0.2}, "must lie below"),
        (bw.Beta, {"quantiles": [0.1, 0.5]}, "two pairs"),
        (bw.Dirichlet, {"notation": "gelman"}, "only its own"),
    ],
)
def test_nothing_is_guessed(kind, keys, message):
    with pytest.raises(ValueError, match=message):
        prior(kind, **keys)
