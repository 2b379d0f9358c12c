"""One table of distributions, each held to SciPy, to quadrature and to its own draws."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bothways as bw

SEEDED = settings(derandomize=True, deadline=None, max_examples=40, database=None)
LEVELS = np.array([0.001, 0.025, 0.3, 0.6, 0.975, 0.999])


def table(weights, first=1):
    weights = np.asarray(weights, dtype=float)
    return stats.rv_discrete(values=(first + np.arange(len(weights)), weights / weights.sum()))


def next_serials(weights, first, taken=()):
    chances = np.zeros(first + len(weights) - 1)
    for theta, weight in enumerate(weights, start=first):
        chances[:theta] += weight / (theta - len(taken))
    chances[[serial - 1 for serial in taken]] = 0
    return table(chances)


THETA = np.arange(6.0, 41)
FALLING = THETA**-0.5 / (THETA * (THETA - 1))
CASES = [
    (bw.Beta(12, 6), stats.beta(12, 6)),
    (bw.Beta(0.7, 3.5), stats.beta(0.7, 3.5)),
    (bw.Beta(4, 1), stats.beta(4, 1)),
    (bw.Beta(1.05, 40), stats.beta(1.05, 40)),
    (bw.Normal(-3, 2.5), stats.norm(-3, 2.5**0.5)),
    (bw.StudentT(8, 1.6, 2.9), stats.t(8, 1.6, 2.9)),
    (bw.InverseGamma(6.5, 31), stats.invgamma(6.5, scale=31)),
    (bw.Binomial(17, 0.3), stats.binom(17, 0.3)),
    (bw.BetaBinomial(10, 12, 6), stats.betabinom(10, 12, 6)),
    (bw.BetaBinomial(25, 0.4, 2.5), stats.betabinom(25, 0.4, 2.5)),
    (bw.Categorical([0.02, 0.47, 0.31, 0.2]), table([0.02, 0.47, 0.31, 0.2])),
    (bw.PowerLaw(4, 60, 1000), table(np.arange(60.0, 1001) ** -4, 60)),
    (bw.PowerLaw(0.5, 6, 40, drawn=2), table(FALLING, 6)),
    (bw.NextSerial(bw.PowerLaw(3, 6, 40)), next_serials(THETA**-3, 6)),
    (bw.NextSerial(bw.PowerLaw(0.5, 6, 40, 2), [6, 2]), next_serials(FALLING, 6, [2, 6])),
]
every = pytest.mark.parametrize(("ours", "theirs"), CASES, ids=[str(c[0]) for c in CASES])


@every
def test_density_cdf_quantiles_and_moments(ours, theirs):
    x = theirs.ppf(LEVELS)
    assert_allclose(ours.quantile(LEVELS), x, rtol=1e-9)
    x = np.r_[x, x[0] - 100, x + 0.5]
    assert_allclose(ours.pdf(x), (theirs.pmf if ours.discrete else theirs.pdf)(x), rtol=1e-9)
    assert_allclose(ours.cdf(x), theirs.cdf(x), rtol=1e-9, atol=1e-14)
    assert_allclose([ours.mean(), ours.sd()], [theirs.mean(), theirs.std()], rtol=1e-9)
    assert np.isnan(ours.quantile(np.array([-0.1, 1.1, np.nan]))).all()


@every
def test_draws_follow_the_cdf(ours, theirs):
    draws, x = ours.sample(4000, seed=1), theirs.ppf(LEVELS)
    gaps = (draws[:, None] <= x).mean(axis=0) - theirs.cdf(x)
    assert np.abs(gaps).max() < 2 / np.sqrt(4000)  # Kolmogorov's bound at the 0.1% level


@every
def test_no_interval_is_shorter_than_the_hdi(ours, theirs):
    low, high = ours.hdi(0.9)
    if np.isnan(low):
        assert ours.taken.size  # only serials already taken leave gaps in an interval
        return
    below = np.linspace(0, 0.1, 400)[1:-1]
    assert theirs.cdf(high) - theirs.cdf(low - ours.discrete) >= 0.9 - 1e-10
    assert high - low <= np.min(theirs.ppf(below + 0.9) - theirs.ppf(below)) + 1e-10


@every
def test_no_point_is_higher_than_the_mode(ours, theirs):
    heights = (theirs.pmf if ours.discrete else theirs.pdf)(theirs.ppf(np.linspace(0, 1, 301)))
    if np.isnan(ours.mode()):
        assert np.isinf(heights).any() or isinstance(ours, bw.NextSerial)
    else:
        assert ours.pdf(ours.mode()) >= heights.max() * (1 - 1e-12)


def test_joint_densities():
    alpha, p, counts = np.array([0.4, 2.5, 7]), np.array([0.1, 0.3, 0.6]), [3, 0, 4]
    assert_allclose(bw.Dirichlet(alpha).pdf(p), stats.dirichlet(alpha).pdf(p))
    assert_allclose(bw.Dirichlet(alpha).var(), stats.dirichlet(alpha).var())
    assert_allclose(bw.Multinomial(7, p).pmf(counts), stats.multinomial(7, p).pmf(counts))
    polya = stats.dirichlet_multinomial(alpha, 7)
    assert_allclose(bw.DirichletMultinomial(7, alpha).pmf(counts), polya.pmf(counts))
    assert_allclose(bw.DirichletMultinomial(7, alpha).var(), polya.var())
    ours, theirs = bw.NormalInverseGamma(1, 3, 4, 2.5), stats.normal_inverse_gamma(1, 3, 4, 2.5)
    assert_allclose(ours.pdf(0.3, 1.7), theirs.pdf(0.3, 1.7))
    assert_allclose([ours.mean(), ours.var()], [theirs.mean(), theirs.var()])


@pytest.mark.parametrize(("a", "b"), [(1000, 9105), (1000, 1e9), (1e15, 3e15), (2e10, 1e18)])
def test_beta_quantiles_where_scipy_s_inverse_fails(a, b):
    beta = bw.Beta(a, b)
    with mp.workdps(50):
        a, b = mp.mpf(a), mp.mpf(b)
        log_beta = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
        mass = mp.quad(
            lambda x: mp.exp((a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta),
            beta.interval(),
        )
    assert float(mass) == pytest.approx(0.95, abs=1e-8)


@SEEDED
@given(st.floats(-6, 12), st.floats(-6, 12), st.floats(0.01, 0.999))
@example(11.0, 11.0, 0.5)
def test_beta_hdi_holds_its_mass_at_any_size(log_a, log_b, mass):
    beta = bw.Beta(1 + 10 ** min(log_a, log_b), 1 + 10 ** max(log_a, log_b))
    (low, high), (left, right) = beta.hdi(mass), beta.interval(mass)
    oracle = stats.beta(beta.a, beta.b)
    inside = np.diff(oracle.cdf([low, high]))
    if beta.a > 1e10:  # SciPy's CDF loses digits here, but its density does not
        inside = integrate.fixed_quad(oracle.pdf, low, high, n=40)[0]
    assert inside == pytest.approx(mass, abs=1e-7)
    assert high - low <= (right - left) * (1 + 1e-7)


def test_beta_hdis_of_every_shape_at_once():
    low, high = bw.Beta([1, 0.5, 1, 3, 2, 1], [1, 0.5, 3, 1, 2, 3]).hdi(0.875)
    assert_allclose(low[[0, 1, 2, 3, 5]], [np.nan, np.nan, 0, 0.5, 0])
    assert_allclose(high[[0, 1, 2, 3, 5]], [np.nan, np.nan, 0.5, 1, 0.5])
    assert low[4] == pytest.approx(1 - high[4])


def test_a_wide_discrete_hdi_is_the_shortest_to_the_last_integer():
    counts = bw.BetaBinomial(200_000, 3, 9)
    likeliest = np.argsort(-(pmf := stats.betabinom(200_000, 3, 9).pmf(np.arange(200_001))))
    chosen = likeliest[: np.searchsorted(pmf[likeliest].cumsum(), 0.95) + 1]
    assert counts.hdi() == (chosen.min(), chosen.max())


@pytest.mark.parametrize("a", [1e-8, 1e12, 1e15, 1e90])
def test_beta_binomial_keeps_its_digits(a):
    assert bw.BetaBinomial(2, a, a).pmf(1) == pytest.approx(a / (2 * a + 1), rel=1e-12, abs=0)


def test_student_t_beyond_the_range_of_a_square():
    t, x = bw.StudentT(0.002, 0, 1), -(mp.mpf(10) ** 200)
    tail = mp.betainc(0.001, 0.5, 0, 0.002 / (0.002 + x**2), regularized=True) / 2
    assert t.cdf(-1e200) == pytest.approx(float(tail), rel=1e-12)
    assert t.quantile(float(tail)) == pytest.approx(-1e200, rel=1e-9)
    assert t.interval() == (-np.inf, np.inf)
    assert bw.StudentT(1, 0, 1).logpdf(1e200) == pytest.approx(-np.log(np.pi) - 400 * np.log(10))


@SEEDED
@given(st.floats(1.01, 40), st.integers(1, 10**12), st.floats(0.01, 0.9))
def test_an_unbounded_power_law_is_hurwitz_s_zeta(power, lower, q):
    law = bw.PowerLaw(power, lower)
    median = law.quantile(q)
    with mp.workdps(150):
        zeta = [mp.zeta(power - k, lower) if power - k > 1 else mp.inf for k in range(2)]
        above = [float(mp.zeta(power, mp.mpf(median) + i) / zeta[0]) for i in (0, 1)]
        assert law.log_normaliser == pytest.approx(float(mp.log(zeta[0])), abs=1e-11)
        assert law.mean() == pytest.approx(float(zeta[1] / zeta[0]), rel=1e-10)
    assert above[0] + 1e-11 > 1 - q > above[1] - 1e-11


@pytest.mark.parametrize(("m", "k"), [(14, 4), (5000, 5), (10**12, 7), (10**6, 10**5), (50, 50)])
def test_without_replacement_and_without_bound(m, k):
    """With a flat prior the sums telescope, which gives the moments in closed form."""
    law = bw.PowerLaw(lower=m, drawn=k)
    assert law.mean() == pytest.approx((m - 1) * (k - 1) / (k - 2), rel=1e-10)
    var = (m - 1) * (k - 1) * (m - k + 1) / ((k - 3) * (k - 2) ** 2)
    assert law.var() == pytest.approx(var, rel=1e-7)


def test_the_next_serial_far_in_the_tail():
    serial = bw.NextSerial(bw.PowerLaw(4, 60))
    for y in (61, 5000, 10**9):
        with mp.workdps(80):
            exact = float(mp.zeta(5, y) / mp.zeta(4, 60))
        assert serial.pmf(y) == pytest.approx(exact, rel=1e-10, abs=0)


def test_the_normal_inverse_gamma_s_marginal_by_quadrature():
    prior = bw.NormalInverseGamma(1, 3, 4, 2.5)
    marginal = integrate.quad(lambda var: prior.pdf(2.2, var), 0, np.inf)[0]
    assert prior.marginals()[0].pdf(2.2) == pytest.approx(marginal)
