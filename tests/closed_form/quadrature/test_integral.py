"""The integrator against known distributions, and on densities that are meant to fool it."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from bothways.closed_form.quadrature.axes import Axis
from bothways.closed_form.quadrature.failures import Improper, Unsettled
from bothways.closed_form.quadrature.integral import integrate

X, Y, Z = map(Axis, "xyz")
POSITIVE_X, POSITIVE_Y, POSITIVE_Z = (Axis(name, 0) for name in "xyz")
LEVELS = np.array([0.025, 0.3, 0.5, 0.975])


def solved(f, *axes, **options):
    return integrate(lambda points: f(*points.T), axes, **options)


def where(condition, value):
    return np.where(condition, value, -np.inf)


def assert_matches(integral, column, law):
    marginal, sd = integral.marginals[column], law.std()
    assert integral.error < 1e-5
    allowed = (integral.error + 1e-9) * sd
    assert marginal.mean() == pytest.approx(law.mean(), abs=allowed)
    assert marginal.sd() == pytest.approx(sd, abs=allowed)
    assert marginal.quantile(LEVELS) == pytest.approx(law.ppf(LEVELS), abs=1e-5 * sd)


ON_A_LINE = {
    "narrow and far": (stats.norm(1e6, 0.02), X),
    "narrow, far and positive": (stats.norm(1e6, 0.02), POSITIVE_X),
    "tiny": (stats.norm(3e-20, 1e-21), X),
    "in a huge box": (stats.norm(0.3, 1e-3), Axis("x", -1e10, 1e10)),
    "singular at both bounds": (stats.beta(0.01, 0.01), Axis("x", 0, 1)),
    "singular at zero": (stats.gamma(0.001), POSITIVE_X),
    "piled at a bound": (stats.expon(5, 1e-4), Axis("x", 5)),
    "barely a variance": (stats.t(2.1), X),
    "kinked": (stats.laplace(0.7, 3), X),
    "smaller than its box": (stats.triang(0.2, 2, 5), X),
    "skewed": (stats.lognorm(4), POSITIVE_X),
}


@pytest.mark.parametrize("case", ON_A_LINE)
def test_one_variable(case):
    law, axis = ON_A_LINE[case]
    integral = solved(law.logpdf, axis)
    assert integral.log_normaliser == pytest.approx(0, abs=1e-6)
    assert_matches(integral, 0, law)
    x = law.ppf([0.3, 0.45]) + 1e-200
    assert integral.marginals[0].cdf(x) == pytest.approx(law.cdf(x), abs=1e-6)
    assert integral.marginals[0].logpdf(x) == pytest.approx(law.logpdf(x), abs=1e-4)


NESTED = {
    "ridge": (
        lambda x, y: -((x - 5) ** 2) / 2 - ((y - x) / 1e-4) ** 2 / 2,
        (X, Y),
        {0: stats.norm(5), 1: stats.norm(5, np.hypot(1, 1e-4))},
    ),
    "funnel": (
        lambda x, y: -(x**2) / 18 - x / 2 - y**2 * np.exp(-x) / 2,
        (X, Y),
        {0: stats.norm(0, 3)},
    ),
    "wedge": (
        lambda x, y: where(y < x, -x),
        (POSITIVE_X, POSITIVE_Y),
        {0: stats.gamma(2), 1: stats.expon()},
    ),
    "disc": (
        lambda x, y: where((x - 3) ** 2 + y**2 < 1, 0),
        (X, Y),
        {0: stats.semicircular(3), 1: stats.semicircular()},
    ),
    "thin band": (
        lambda x, y: where(abs(y - 3 * x - 1) < 0.05, -(x**2) / 2),
        (X, Y),
        {0: stats.norm()},
    ),
    "three": (
        lambda x, y, z: -((x - y) ** 2) / 2 - z * y**2 / 2 + 4.5 * np.log(z) - 5 * z,
        (X, Y, POSITIVE_Z),
        {1: stats.t(10), 2: stats.gamma(5, scale=0.2)},
    ),
}


@pytest.mark.parametrize("case", NESTED)
def test_several_variables_and_their_draws(case):
    f, axes, laws = NESTED[case]
    integral = solved(f, *axes)
    draws = integral.sample(3000, seed=0)
    assert np.isfinite(f(*draws.T)).all()
    for column, law in laws.items():
        assert_matches(integral, column, law)
        assert len(np.unique(draws[:, column])) == len(draws)
        assert stats.kstest(draws[:, column], law.cdf).pvalue > 1e-3


def test_draws_follow_a_curved_ridge():
    x, y = solved(lambda x, y: -(x**2) / 2 - ((y - x**2) / 0.01) ** 2 / 2, X, Y).sample(5000, 0).T
    assert stats.kstest((y - x**2) / 0.01, stats.norm.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("law", "lower"),
    [
        (stats.poisson(3), 0),
        (stats.poisson(1e5), 0),
        (stats.zipf(3.5), 1),
        (stats.dlaplace(0.01), -np.inf),
    ],
    ids=["few", "far", "heavy", "two-sided"],
)
def test_an_integer(law, lower):
    integral = solved(law.logpmf, Axis("k", lower, integer=True))
    assert_matches(integral, 0, law)
    k = law.ppf(LEVELS)
    assert integral.marginals[0].cdf(k) == pytest.approx(law.cdf(k), abs=1e-8)


def test_an_integer_that_splits_another_variable_into_peaks():
    count = Axis("k", 0, integer=True)
    x = solved(lambda x, k: stats.poisson.logpmf(k, 20) - 50 * (x - k) ** 2, X, count).marginals[0]
    assert (x.mean(), x.var()) == pytest.approx((20, 20.01), abs=1e-6)
    assert x.cdf(17.5) == pytest.approx(stats.poisson.cdf(17, 20), abs=1e-6)


def test_an_angle_whose_peak_straddles_the_ends():
    integral = solved(lambda x: 3 * np.cos(x - 3), Axis("x", -np.pi, np.pi, periodic=True))
    assert integral.log_normaliser == pytest.approx(np.log(2 * np.pi * special.i0(3)), abs=1e-9)
    assert integral.average(lambda x: np.cos(x[:, 0] - 3)).value == pytest.approx(
        special.i1(3) / special.i0(3), abs=1e-8
    )


def test_a_parameter_that_enters_as_its_square():
    marginal = solved(lambda x: -((x**2 - 1e4) ** 2) - x / 100, X).marginals[0]
    assert marginal.cdf(0) == pytest.approx(special.expit(2), abs=1e-6)
    assert np.isnan(marginal.hdi()).all()


def test_labels_that_can_switch():
    data = np.array([-30.5, -29.5, -30, 49, 50, 51])

    def f(x, y):
        each = (-((data - mean[:, None]) ** 2) / 0.02 for mean in (x, y))
        return np.logaddexp(*each).sum(axis=1) - (x**2 + y**2) / 2e10

    integral = solved(f, X, Y, starts=[-30, 50])
    assert [each.mean() for each in integral.marginals] == pytest.approx([10, 10], abs=1e-4)


def test_a_laplace_likelihood_against_mpmath():
    data = np.sort(np.random.default_rng(0).laplace(size=9))
    marginal = solved(lambda x: -abs(x[:, None] - data).sum(axis=1), X).marginals[0]
    edges = [-mpmath.inf, *data, mpmath.inf]
    total, first = (
        mpmath.quad(lambda x, k=k: x**k * mpmath.exp(-sum(abs(x - d) for d in data)), edges)
        for k in (0, 1)
    )
    assert marginal.mean() == pytest.approx(float(first / total), abs=1e-7)


def beta_binomial(a, b, power=2.5):
    """Past about 1e12, the differences of log Gammas are rounding noise."""
    y, n, a, b = np.array([0, 2, 4, 9, 15]), 20, a[:, None], b[:, None]
    terms = special.gammaln(np.broadcast_arrays(a + y, b + n - y, a + b, a + b + n, a, b))
    value = (terms[:3] - terms[3:]).sum(axis=(0, 2)) - power * np.log(a + b)[:, 0]
    return value, 2e-16 * abs(terms).sum(axis=(0, 2))


def test_a_mean_that_diverges_only_far_along_a_ridge():
    integral = solved(beta_binomial, Axis("a", 0), Axis("b", 0))
    assert integral.error < 1e-5
    assert integral.marginals[0].mean() == np.inf
    assert "a → ∞" in integral.marginals[0].reason
    found = integral.average(lambda p: np.c_[p[:, 0] / p.sum(axis=1), -p[:, 1]])
    assert 0.2 < found.value[0] < 0.5
    assert found.value[1] == -np.inf


def test_a_cauchy_along_a_ridge_has_quantiles_but_no_mean():
    for marginal in solved(lambda x, y: -np.log1p(x**2) - (y - 2 * x) ** 2 / 2, X, Y).marginals:
        assert np.isnan(marginal.mean())
        assert marginal.median() == pytest.approx(0, abs=1e-6)


def school(mu, tau):
    y, var = np.array([28, 8, -3, 7]), np.array([15, 10, 16, 11]) ** 2 + tau[:, None] ** 2
    return (-np.log(var) - (y - mu[:, None]) ** 2 / var).sum(axis=1) / 2 - np.log(tau)


@pytest.mark.parametrize(
    ("f", "axes", "direction"),
    [
        (lambda x: special.log_expit(x), [X], "x → ∞"),
        (lambda x: -np.log1p(-x), [Axis("x", 0, 1)], "x → 1"),
        (lambda k: -np.log(k), [Axis("k", 1, integer=True)], "k → ∞"),
        (lambda x: np.logaddexp(-(x**2), -500), [POSITIVE_X], "x → ∞"),
        (school, [Axis("mu"), Axis("tau", 0)], "tau → 0"),
        (lambda a, b: beta_binomial(a, b, 2), [Axis("a", 0), Axis("b", 0)], "a → ∞"),
        (lambda x, y: -((x + y) ** 2), [X, Y], "x → −∞"),
        (lambda x, y: -(x**2) + 0 * y, [X, Y], "y → −∞"),
    ],
    ids=["separation", "haldane", "harmonic", "shelf", "schools", "rats", "ridge", "unused"],
)
def test_an_improper_posterior_is_refused_with_its_direction(f, axes, direction):
    with pytest.raises(Improper, match=direction):
        solved(f, *axes)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: -(((x - 1e6) / 1e-12) ** 2),
        lambda x: -(x**2) + 0.3 * np.sin(1e7 * x),
        lambda x: np.full(len(x), -np.inf),
        lambda x: -(x**2) - np.log(abs(x - 0.3)),
    ],
    ids=["finer than floats", "noise", "nowhere", "a pole inside"],
)
def test_what_does_not_settle_is_refused(f):
    with pytest.raises(Unsettled, match="quadrature over x does not settle"):
        solved(f, X)


def test_the_work_is_bounded():
    with pytest.raises(Unsettled, match="over 5,000 values"):
        solved(lambda x, y: -(x**2) - y**2, X, Y, budget=5000)


def test_rounding_error_that_the_caller_did_not_report_is_measured():
    integral = solved(lambda x, y: (1e10 - x**2 / 2 - y**2 / 2) - 1e10, X, Y, budget=1e6)
    assert abs(integral.marginals[0].sd() - 1) < integral.error < 1e-4


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: np.exp(6 * x), np.exp(18)),
        (lambda x: x > 1.3, stats.norm.sf(1.3)),
        (lambda x: abs(x - 0.4), 2 * stats.norm.pdf(0.4) + 0.4 * (2 * stats.norm.cdf(0.4) - 1)),
        (lambda x: np.exp(x**2 / 2), np.inf),
        (lambda x: 1 / (x - 0.3), np.nan),
    ],
    ids=["far out", "jump", "kink", "diverges", "pole"],
)
def test_averages(f, expected):
    found = solved(stats.norm.logpdf, X).average(lambda points: f(points[:, 0]))
    assert found.value == pytest.approx(expected, rel=1e-6, nan_ok=True)
    assert bool(found.reason) != np.isfinite(expected)


def test_the_hdi_and_the_mode():
    marginal = solved(stats.gamma(3).logpdf, POSITIVE_X).marginals[0]
    low, high = marginal.hdi(0.9)
    assert stats.gamma(3).cdf(high) - stats.gamma(3).cdf(low) == pytest.approx(0.9, abs=1e-7)
    assert stats.gamma(3).pdf(low) == pytest.approx(stats.gamma(3).pdf(high), rel=1e-5)
    assert marginal.mode() == pytest.approx(2, abs=1e-5)
    assert solved(lambda x: -x, POSITIVE_X).marginals[0].hdi() == pytest.approx((0, np.log(20)))


def awkward(rng):
    """A mixture of up to three skewed, kinked, bounded or heavy peaks, at any place and scale."""
    shapes = [
        stats.norm(),
        stats.laplace(),
        stats.t(3.5),
        stats.gumbel_r(),
        stats.gamma(2),
        stats.uniform(),
    ]
    scale = 10 ** rng.uniform(-4, 4)
    centre, count = scale * rng.normal() * 10 ** rng.uniform(0, 4), rng.integers(1, 4)
    laws = [shapes[k] for k in rng.integers(len(shapes), size=count)]
    places = centre + 10 * scale * rng.normal(size=count)
    widths, weights = scale * 10 ** rng.uniform(-0.7, 0.7, count), rng.dirichlet(np.ones(count))
    means = places + widths * [law.mean() for law in laws]
    mean = weights @ means
    sd = np.sqrt(weights @ ((means - mean) ** 2 + widths**2 * [law.var() for law in laws]))

    def f(x):
        parts = zip(laws, places, widths, weights, strict=True)
        return np.logaddexp.reduce([d.logpdf((x - p) / s) + np.log(w / s) for d, p, s, w in parts])

    return f, mean, sd, places + widths / 2


@pytest.mark.parametrize("seed", range(40))
def test_the_reported_error_covers_the_true_one(seed):
    rng = np.random.default_rng(seed)
    f, mean, sd, starts = awkward(rng)
    if seed % 8:
        integral = solved(f, X, starts=starts)
    else:
        slope = rng.normal()
        both = np.c_[starts, slope * starts]
        integral = solved(lambda x, y: f(x) - ((y - slope * x) / sd) ** 2 / 2, X, Y, starts=both)
    marginal = integral.marginals[0]
    true_error = max(abs(marginal.mean() - mean), abs(marginal.sd() - sd)) / sd
    assert true_error <= integral.error + 1e-10
    assert integral.error < 1e-5


def test_known_kinks_save_work_and_change_no_result():
    def f(x, y):
        return -abs(x - 0.3) - abs(x + 1) - (y - x) ** 2 / 2

    found, told = solved(f, X, Y), solved(f, replace(X, kinks=(-1, 0.3)), Y)
    area = 2.3 * np.exp(-1.3) * np.sqrt(2 * np.pi)
    assert told.log_normaliser == pytest.approx(np.log(area), abs=1e-8)
    assert told.marginals[0].sd() == pytest.approx(found.marginals[0].sd(), abs=found.error)
    assert told.work < found.work / 2


def test_draws_find_a_small_second_peak():
    def f(x, y):
        return np.logaddexp(-(x**2 + y**2) / 2, -((x - 6) ** 2 + y**2) / 2 + np.log(0.01 / 0.99))

    x = solved(f, X, Y).sample(40_000, 0)[:, 0]
    share = 0.99 * stats.norm.sf(4) + 0.01 * stats.norm.sf(-2)
    assert stats.binomtest(int((x > 4).sum()), len(x), share).pvalue > 1e-3
