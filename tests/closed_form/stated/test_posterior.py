"""The exact posterior of stated models, against the cases, the catalog, mpmath and algebra."""

import json
import pickle
from fractions import Fraction
from functools import cache
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import bothways as bw
from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.parts import Part
from bothways.closed_form.stated.plan import Planner
from bothways.closed_form.stated.posterior import NoExactAnswer, solve_stated
from bothways.closed_form.stated.prediction.future import covariates
from bothways.closed_form.stated.simulate import simulate
from bothways.notation.reading import read_statement

CASES = json.loads((Path(__file__).parents[2] / "stated_cases.json").read_text())
CASES = {case["id"]: case for case in CASES}

RNG = np.random.default_rng(0)
Y, X = RNG.normal(3, 2, 12).round(2), np.linspace(-1, 2, 12)
COUNTS, TIMES = RNG.poisson(3, 12), RNG.gamma(3, 1, 12).round(2)
FLIPS, GROUPS = np.array([1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0]), np.tile([1, 2, 3], 4)
PAIRS, PSI = RNG.normal(size=(8, 2)), np.array([[2, 0.5], [0.5, 1]])


def read(text, **data):
    arrays = {
        k: np.array(v) if np.array(v).dtype.kind == "U" else np.array(v, float)
        for k, v in data.items()
    }
    return read_statement(text.replace("; ", "\n"), arrays)


def solve(text, **data):
    return solve_stated(*read(text, **data))


def marginal(posterior, name):
    return posterior.marginals()[posterior.names.index(name)]


@cache
def solved(case):
    problem = CASES[case]["problem"]
    return solve(problem["model"], **problem["data"])


@pytest.mark.parametrize("case", [key for key, case in CASES.items() if "expect" in case])
def test_case_gives_its_values(case):
    posterior = solved(case)
    assert posterior.method == CASES[case]["method"]
    for key, expected in CASES[case]["expect"].items():
        kind, *path = key.split(".")
        if kind == "quantities":
            continue
        found = getattr(marginal(posterior, path[0]), path[1])() if path else posterior.log_evidence
        value, tolerance = expected or (np.nan, 0)
        np.testing.assert_allclose(found, value, rtol=0, atol=tolerance, err_msg=key)


def test_a_model_beyond_reach_says_what_remains():
    with pytest.raises(NoExactAnswer, match=r"integrating out z, what remains is w \(3 entries\)"):
        solved("mixture")


def test_too_much_work_is_refused_before_it_starts():
    model = "m ~ Normal(0, sd=9); s ~ HalfNormal(sd=5); y[i] ~ StudentT(4, m*x[i], scale=s)"
    with pytest.raises(NoExactAnswer, match="limit on work"):
        solve(model, y=np.arange(300_000), x=np.sqrt(np.arange(300_000)))


def test_probit_is_the_integral_of_normal_cdfs():
    data = CASES["probit"]["problem"]["data"]
    signed = np.array(data["x"]) * (2 * np.array(data["y"]) - 1)

    def moment(k):
        return integrate.quad(
            lambda b: b**k * stats.norm.pdf(b, 0, 3) * special.ndtr(b * signed).prod(),
            -30,
            30,
            points=[0],
        )[0]

    assert solved("probit").log_evidence == pytest.approx(np.log(moment(0)), abs=1e-7)
    assert marginal(solved("probit"), "b").mean() == pytest.approx(moment(1) / moment(0), abs=1e-6)


@pytest.mark.parametrize(
    ("family", "prior", "data", "text"),
    [
        (
            "normal",
            {"mu0": 1, "nu": 2, "alpha": 3, "beta": 4},
            Y,
            "var ~ InverseGamma(3, 4); mu ~ Normal(1, var=var/2); y[i] ~ Normal(mu, var=var)",
        ),
        ("coin", {"a": 2, "b": 3}, FLIPS, "theta ~ Beta(2, 3); y[i] ~ Bernoulli(theta)"),
        (
            "uniform",
            {"shape": 2, "minimum": 1},
            TIMES,
            "theta ~ Pareto(2, 1); y[i] ~ Uniform(0, theta)",
        ),
        (
            "mvnormal",
            {"mu0": [0, 1], "nu": 2, "df": 5, "psi": PSI},
            PAIRS,
            "cov ~ InverseWishart(5, [[2, 0.5], [0.5, 1]]); mu ~ MvNormal([0, 1], cov=cov/2); "
            "y[i] ~ MvNormal(mu, cov=cov)",
        ),
    ],
    ids=["normal", "coin", "uniform", "mvnormal"],
)
def test_agrees_with_the_hand_written_closed_form(family, prior, data, text):
    catalog, posterior = getattr(bw, family)(data, prior=prior), solve(text, y=data)
    assert posterior.method == "closed form"
    assert posterior.log_evidence == pytest.approx(catalog.log_evidence(), abs=1e-10)
    for k, name in enumerate(catalog.parameters):
        mine, theirs = marginal(posterior, name), catalog.posterior.marginals()[k]
        for summary in "mean", "sd", "interval":
            np.testing.assert_allclose(getattr(mine, summary)(), getattr(theirs, summary)(), 1e-10)
        for found, expected in (posterior.mode(), catalog.map()), (posterior.ml(), catalog.ml()):
            found = as_tuple(found)[posterior.names.index(name)]
            np.testing.assert_allclose(found, as_tuple(expected)[k], 1e-10)
    expected = catalog.predictive(catalog.future(None)).logpdf(data[:3])
    np.testing.assert_allclose(posterior.predictive("y").logpdf(data[:3]), expected, 1e-10)


@pytest.mark.parametrize(
    ("text", "method", "density", "ends"),
    [
        (
            "t ~ Normal(0, sd=3, lower=3); y[i] ~ Normal(t, sd=2)",
            "closed form",
            lambda t: stats.truncnorm.pdf(t, 1, np.inf, 0, 3) * stats.norm.pdf(TIMES, t, 2).prod(),
            (3, 12),
        ),
        (
            "t ~ Uniform(0.4, 0.9); y[i] ~ Exponential(t)",
            "closed form",
            lambda t: 2 * stats.expon.pdf(TIMES, scale=1 / t).prod(),
            (0.4, 0.9),
        ),
        (
            "t ~ Uniform(0, 5); y[i] ~ Normal(1, sd=t)",
            "closed form",
            lambda t: stats.norm.pdf(TIMES, 1, t).prod() / 5,
            (0.1, 5),
        ),
        (
            "t ~ Gamma(2, 0.3); y[i] ~ Uniform(0, t)",
            "quadrature",
            lambda t: stats.gamma.pdf(t, 2, scale=1 / 0.3) / t**12,
            (TIMES.max(), 80),
        ),
        (
            "t ~ Normal(0, sd=9); y[i] ~ Normal(t, sd=2, lower=0)",
            "quadrature",
            lambda t: (
                stats.norm.pdf(t, 0, 9) * (stats.norm.pdf(TIMES, t, 2) / special.ndtr(t / 2)).prod()
            ),
            (-8, 10),
        ),
        (
            "t ~ Gamma(2, 1); y[i] ~ Weibull(shape=t, scale=3)",
            "quadrature",
            lambda t: stats.gamma.pdf(t, 2) * stats.weibull_min.pdf(TIMES, t, scale=3).prod(),
            (0.01, 9),
        ),
        (
            "t ~ Normal(0, sd=9); w[i] ~ Gamma(2, 2); y[i] ~ Normal(t, precision=w[i]/4)",
            "quadrature",
            lambda t: stats.norm.pdf(t, 0, 9) * stats.t.pdf(TIMES, 4, t, 2).prod(),
            (-9, 15),
        ),
        (
            "t ~ Beta(2, 3); z[i] ~ Bernoulli(t); y[i] ~ Exponential(if(z[i], 1, 0.2))",
            "quadrature",
            lambda t: (
                stats.beta.pdf(t, 2, 3)
                * (t * np.exp(-TIMES) + (1 - t) * 0.2 * np.exp(-0.2 * TIMES)).prod()
            ),
            (0, 1),
        ),
    ],
    ids=[
        "truncated prior",
        "truncated gamma",
        "truncated sd",
        "bound from data",
        "truncated data",
        "weibull",
        "scale mixture",
        "latent classes",
    ],
)
def test_one_parameter_against_scipy(text, method, density, ends):
    def area(f, upper=ends[1]):
        return integrate.quad(lambda t: f(t) * density(t), ends[0], upper, epsabs=0, epsrel=1e-9)[0]

    posterior, total = solve(text, y=TIMES), area(lambda t: 1)
    t, mean = marginal(posterior, "t"), area(lambda t: t) / total
    assert posterior.method == method
    assert posterior.log_evidence == pytest.approx(np.log(total), abs=1e-6)
    assert t.mean() == pytest.approx(mean, abs=1e-6 * t.sd())
    assert t.var() == pytest.approx(area(lambda t: (t - mean) ** 2) / total, rel=1e-6)
    assert area(lambda t: 1, t.quantile(0.3)) / total == pytest.approx(0.3, abs=1e-6)


def test_a_mixture_over_the_nodes_has_the_right_quantiles_and_hdi():
    y = CASES["midge"]["problem"]["data"]["y"]

    def density(theta):  # here it is the precision that is integrated out
        squares = sum((each - theta) ** 2 for each in y)
        return mpmath.npdf(theta, 1.9, 0.95) * (0.01 + squares) ** -5

    def below(x):
        return mpmath.quad(density, [-6, 1, 1.6, x])

    theta, total = (
        marginal(solved("midge"), "theta"),
        below(1.8) + mpmath.quad(density, [1.8, 2, 3, 9]),
    )
    for q in 0.001, 0.5, 0.975:
        assert float(below(theta.quantile(q)) / total) == pytest.approx(q, abs=3e-7)
    low, high = theta.hdi(0.9)
    assert float((below(high) - below(low)) / total) == pytest.approx(0.9, abs=3e-7)
    assert float(density(low) / density(high)) == pytest.approx(1, abs=1e-4)


def test_a_conditional_narrower_than_the_nodes_still_has_a_smooth_cdf():
    posterior = solve("m ~ Laplace(0, scale=1); t ~ Normal(m, sd=0.01)")
    x = np.linspace(0.2, 3, 15)  # so far from 0, the noise only scales the Laplace's tail
    expected = 1 - np.exp(0.01**2 / 2 - x) / 2
    np.testing.assert_allclose(marginal(posterior, "t").cdf(x), expected, atol=1e-5)


def test_a_mixture_with_many_jumps_in_its_density():
    posterior = solve("k ~ DiscreteUniform(1, 60); u[j] ~ Uniform(0, k + c[j])", c=[0, 0.5])
    x = np.linspace(0.3, 59, 40)[:, None]
    expected = np.minimum(x[..., None] / np.add.outer([0, 0.5], np.arange(1, 61)), 1).mean(axis=-1)
    np.testing.assert_allclose(marginal(posterior, "u").cdf(x), expected, atol=1e-5)


def test_unknown_number_of_trials():
    posterior = solve("N ~ Poisson(30); p ~ Beta(2, 5); y[i] ~ Binomial(N, p)", y=COUNTS)
    n, total = np.arange(COUNTS.max(), 200), COUNTS.sum()
    weights = stats.poisson.pmf(n, 30) * special.comb(n[:, None], COUNTS).prod(axis=1)
    weights *= special.beta(2 + total, 5 + 12 * n - total) / special.beta(2, 5)
    means = np.array([n, (2 + total) / (7 + 12 * n)]) @ weights / weights.sum()
    assert posterior.by_quadrature == ("N",)
    assert posterior.log_evidence == pytest.approx(np.log(weights.sum()), abs=1e-8)
    np.testing.assert_allclose(posterior.mean(), means, 1e-8)


def test_each_group_with_its_own_variance_is_a_student_t():
    model = "m[k] ~ Flat(); v[k] ~ Density(1/v[k], lower=0); y[i] ~ Normal(m[g[i]], var=v[g[i]])"
    posterior, rows = solve(model, y=Y, g=GROUPS), Y.reshape(4, 3)
    expected = stats.t.interval(0.95, 3, rows.mean(axis=0), stats.sem(rows))
    assert posterior.method == "closed form"
    assert np.isnan(posterior.log_evidence)
    np.testing.assert_allclose(marginal(posterior, "m").interval(), expected, 1e-10)


def test_crossed_effects_against_one_large_normal():
    model = (
        "mu ~ Normal(1, sd=4); a[j] ~ Normal(mu, sd=2); b[k] ~ Normal(0, sd=0.5); "
        "c ~ Normal(0, sd=3); y[i] ~ Normal(a[g[i]] + b[h[i]] + c * x[i], sd=s[i])"
    )
    h = np.tile([1, 2, 3, 4], 3)
    posterior = solve(model, y=Y, x=X + 2000, g=GROUPS, h=h, s=TIMES)
    design = np.column_stack([np.eye(3)[GROUPS - 1], np.eye(4)[h - 1], X + 2000])
    prior = np.diag([4.0] * 3 + [0.25] * 4 + [9])
    prior[:3, :3] += 16
    mean = np.r_[np.ones(3), np.zeros(5)]
    cov = design @ prior @ design.T + np.diag(TIMES**2)
    gain = np.linalg.solve(cov, design @ prior).T
    mean, after = mean + gain @ (Y - 1), prior - gain @ design @ prior
    assert posterior.log_evidence == pytest.approx(
        stats.multivariate_normal.logpdf(
            Y - 1, cov=stats.Covariance.from_cholesky(np.linalg.cholesky(cov))
        ),
        abs=1e-6,
    )
    np.testing.assert_allclose(marginal(posterior, "b").mean(), mean[3:7], 1e-5)
    np.testing.assert_allclose(marginal(posterior, "a").var(), np.diag(after)[:3], 1e-5)


def test_centred_and_non_centred_forms_agree():
    model = (
        "mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); z[j] ~ Normal(0, sd=1); "
        "theta[j] = mu + tau * z[j]; y[j] ~ Normal(theta[j], sd=s[j])"
    )
    statement, inputs = read(model, **CASES["eight-schools"]["problem"]["data"])
    theta = solve_stated(statement, inputs).linear(statement.quantities[0].whole)
    expected = marginal(solved("eight-schools"), "theta")
    np.testing.assert_allclose(
        [theta.sd(), *theta.hdi()], [expected.sd(), *expected.hdi()], atol=1e-4
    )


@pytest.mark.parametrize("groups", [1, 3])
def test_data_far_from_zero_keep_their_digits(groups):
    y, g = 1e9 + Y / 1000, np.arange(12) % groups + 1
    posterior = solve(
        "m[k] ~ Flat(); v ~ Density(1/v, lower=0); y[i] ~ Normal(m[g[i]], var=v)", y=y, g=g
    )
    exact = np.array([Fraction(each) for each in y]).reshape(-1, groups)
    squares = ((exact - exact.sum(axis=0) / len(exact)) ** 2).sum()
    assert marginal(posterior, "v").mean() == pytest.approx(
        float(squares) / (10 - groups), rel=1e-7, abs=0
    )


def test_many_rows_shrink_to_sufficient_statistics():
    y, g = RNG.normal(3, 2, 100_000), np.arange(100_000) % 2 + 1
    posterior = solve(
        "m[k] ~ Flat(); s[k] ~ Density(1/s[k], lower=0, upper=50); "
        "y[i] ~ Normal(m[g[i]], sd=s[g[i]])",
        y=y,
        g=g,
    )
    assert posterior.parts[0].plan.width < 100
    expected = stats.sem(y.reshape(-1, 2)) * np.sqrt(49_999 / 49_997)
    np.testing.assert_allclose(marginal(posterior, "m").sd(), expected, 1e-6)


def test_many_groups_share_a_thinned_table():
    g = np.repeat(np.arange(1, 301), 2)
    y = RNG.normal(size=300)[g - 1] + RNG.normal(size=600)
    model = (
        "s ~ HalfNormal(sd=3); t ~ HalfNormal(sd=3); "
        "a[j] ~ Normal(0, sd=t); y[i] ~ Normal(a[g[i]], sd=s)"
    )
    posterior = solve(model, y=y, g=g)
    points, weights = posterior.parts[0].nodes
    s, t = points.T[..., None]
    var = 1 / (2 / s**2 + 1 / t**2)
    at = marginal(posterior, "a").quantile(0.1)
    below = special.ndtr((at - var * y.reshape(-1, 2).sum(axis=1) / s**2) / np.sqrt(var))
    np.testing.assert_allclose(weights @ below, 0.1, atol=1e-6)


def test_a_moment_that_diverges_far_out_is_infinite_with_a_reason():
    model = "mu ~ Flat(); tau ~ Flat(lower=0); t[j] ~ Normal(mu, sd=tau); y[j] ~ Normal(t[j], sd=1)"
    posterior = solve(model, y=Y[:4])  # p(τ | y) falls as τ⁻³, and Var(μ | τ) grows as τ²
    assert marginal(posterior, "mu").mean() == pytest.approx(Y[:4].mean())
    assert not np.isfinite(marginal(posterior, "mu").sd())
    assert np.isfinite(marginal(posterior, "t").sd()).all()
    assert any(note.startswith("mu has no finite sd") for note in posterior.notes)
    assert np.isposinf(marginal(solved("rat-tumours"), "a").mean())


def test_no_data_leave_the_prior():
    posterior = solve(
        "t ~ HalfCauchy(1); m ~ Normal(0, sd=t); k ~ Poisson(3.5); c ~ Cauchy(1, scale=2)"
    )
    assert posterior.log_evidence == pytest.approx(0, abs=1e-8)
    assert np.isnan(marginal(posterior, "m").mean())
    assert marginal(posterior, "k").mode() == 3
    assert marginal(posterior, "c").quantile(0.75) == pytest.approx(3)


@pytest.mark.parametrize("case", ["midge", "bioassay", "semi-conjugate-regression"])
def test_the_mode_is_the_peak_of_the_density(case):
    posterior = solved(case)
    mode, sd = (np.hstack(x) for x in (posterior.mode(), posterior.sd()))
    split = np.size(posterior.mode()[0])

    def slope(z):
        steps = mode + sd * (z + 1e-4 * np.array([np.eye(len(z)), -np.eye(len(z))]))
        heights = posterior.logpdf(np.squeeze(steps[..., :split]), steps[..., -1])
        return (heights[0] - heights[1]) / 2e-4

    assert (
        abs(optimize.fsolve(slope, np.full(len(mode), 0.01), xtol=1e-3, epsfcn=1e-2)).max() < 1e-5
    )


@pytest.mark.parametrize("case", ["eight-schools", "pumps", "rat-tumours"])
def test_an_unbounded_density_has_no_mode(case):
    assert np.isnan(np.hstack(solved(case).mode())).all()


def test_modes_at_an_edge_and_in_a_tie():
    assert solve("t ~ Gamma(2, 0.3); y[i] ~ Uniform(0, t)", y=TIMES).mode() == TIMES.max()
    assert np.isnan(solve("m ~ Normal(0, sd=3); y[i] ~ Normal(m^2, sd=2)", y=Y).mode())
    assert (
        solve("N ~ DiscreteUniform(1, 2000); y ~ Hypergeometric(40, 50, N)", y=9).mode()
        == 40 * 50 // 9
    )


@pytest.mark.parametrize(("scale", "ratio"), [(1.2, 1.08), (30, 0.2), (400, 7), (0.3, 40)])
def test_the_mode_on_a_slanted_edge(scale, ratio):
    """The density falls with q, so the peak is on the edge q = ratio × v, where it is a Gamma's."""
    text = f"q ~ Exponential(scale={scale}); v ~ Uniform(0, q/{ratio}); y[i] ~ Poisson(v)"
    counts = np.tile(COUNTS, 8)
    v = (counts.sum() - 1) / (len(counts) + ratio / scale)
    assert solve(text, y=counts).mode() == pytest.approx((ratio * v, v), rel=1e-6)


NEXT = {
    "regression": (
        "a ~ Normal(0, sd=9); b ~ Normal(0, sd=9); "
        "s ~ HalfNormal(sd=5); y[i] ~ Normal(a + b * x[i], sd=s)",
        {"y": Y, "x": X},
    ),
    "new school": (
        "mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); "
        "t[j] ~ Normal(mu, sd=tau); y[j] ~ Normal(t[j], sd=s[j])",
        {"y": Y, "s": TIMES},
    ),
    "new pump": (
        "a ~ Exponential(1); b ~ Gamma(3, 1); l[i] ~ Gamma(a, b); y[i] ~ Poisson(l[i] * t[i])",
        {"y": COUNTS, "t": TIMES},
    ),
    "old group": (
        "b ~ Gamma(3, 1); l[j] ~ Gamma(2, b); y[i] ~ Poisson(l[g[i]])",
        {"y": COUNTS, "g": GROUPS},
    ),
    "change point": (
        "k ~ DiscreteUniform(1, 11); a ~ Gamma(2, 1); "
        "b ~ Gamma(2, 1); y[i] ~ Poisson(if(i <= k, a, b))",
        {"y": COUNTS},
    ),
    "zero inflation": (
        "p ~ Beta(2, 1); l ~ Gamma(2, 1); z[i] ~ Bernoulli(p); y[i] ~ Poisson(z[i] * l)",
        {"y": COUNTS * FLIPS},
    ),
    "markov": (
        "P[j] ~ Dirichlet([1, 1, 2]); y[i] ~ Categorical(P[x[i]])",
        {"y": GROUPS, "x": np.sort(GROUPS)},
    ),
    "von mises": ("m ~ VonMises(0, 0.5); y[i] ~ VonMises(m, 2)", {"y": Y / 2}),
    "gamma shape": ("a ~ Exponential(0.5); b ~ Gamma(1, 1); y[i] ~ Gamma(a, b)", {"y": TIMES}),
    "wishart": (
        "S ~ Wishart(5, [[2, 0.5], [0.5, 1]]); m ~ MvNormal([0, 1], precision=2 * S); "
        "y[i] ~ MvNormal(m, precision=S)",
        {"y": PAIRS},
    ),
}


@pytest.mark.parametrize("key", NEXT)
def test_the_predictive_is_a_ratio_of_evidences_and_matches_simulation(key):
    text, data = NEXT[key]
    statement, inputs = read(text, **{name: x[:-1] for name, x in data.items()})
    before, (full, more) = solve_stated(statement, inputs), read(text, **data)
    predictive = before.predictive(
        "y", {name: data[name][-1] for name in covariates(statement, "y")}
    )
    expected = solve_stated(full, more).log_evidence - before.log_evidence
    assert predictive.logpdf(data["y"][-1]) == pytest.approx(expected, abs=1e-6)

    rng = np.random.default_rng(1)
    draws = dict(zip(before.names, as_tuple(before.sample(3000, rng)), strict=True))
    for name, each in zip(before.names, before.marginals(), strict=True):
        assert np.all(
            abs(each.wrap(draws[name]).mean(axis=0) - each.mean())
            <= 4.5 * each.sd() / 3000**0.5 + 1e-12
        )
    if key != "wishart":
        shared = {
            n: x for n, x in draws.items() if x.shape[1:] == more.shape(full[n].symbol.lengths)
        }
        new = predictive.wrap(simulate(full, more, 3000, rng, shared)["y"][:, -1])
        for x in predictive.quantile(np.array([0.1, 0.5, 0.9])):
            assert (new <= x).mean() == pytest.approx(predictive.cdf(x), abs=0.04)


def test_a_category_that_cannot_happen():
    posterior = solve("p ~ Beta(1, 1); y[i] ~ Categorical([0, p, 1 - p])", y=[2, 2, 3])
    np.testing.assert_allclose(posterior.predictive("y").pdf([1, 2, 3]), [0, 0.6, 0.4])
    posterior = solve("z ~ Categorical([0, 1, 3]); y ~ Poisson(z)", y=2)
    chances = np.array([0, 1, 3]) * stats.poisson.pmf(2, [1, 2, 3])
    np.testing.assert_allclose(posterior.marginals()[0].pdf([1, 2, 3]), chances / chances.sum())


def test_the_plug_in_predictive_is_the_likelihood():
    posterior = solve("l ~ Gamma(2, 1); y[i] ~ Poisson(l * t[i])", y=COUNTS, t=TIMES)
    assert posterior.plug_in("y", {"t": 2}, {"l": 1.5}).pdf(4) == pytest.approx(
        stats.poisson.pmf(4, 3)
    )
    with pytest.raises(ValueError, match="next y depends on its t"):
        posterior.predictive("y")
    with pytest.raises(ValueError, match="rate of Poisson is negative"):
        posterior.predictive("y", {"t": -1})


def test_censored_values_keep_their_posterior_but_predict_nothing():
    posterior = solve(
        "l ~ Gamma(2, 1); t[i] ~ Density(l^d[i] * exp(-l * t[i]), lower=0)", t=TIMES, d=FLIPS
    )
    assert posterior.mean() == pytest.approx((2 + FLIPS.sum()) / (1 + TIMES.sum()))
    assert "censored" in posterior.notes[0]
    with pytest.raises(NoExactAnswer, match="no next t"):
        posterior.predictive("t", {"d": 0})


def test_a_density_that_is_off_by_a_constant_has_no_evidence():
    posterior = solve("l ~ Density(exp(-2 * l), lower=0); y[i] ~ Exponential(l)", y=TIMES)
    assert np.isnan(posterior.log_evidence)
    assert "integrates to 0.5" in posterior.notes[0]


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("x ~ Density(x^2 * exp(-x/1000), lower=0)", stats.gamma(3, scale=1000)),
        ("x ~ Density(1/(1 + (x - 500)^2))", stats.cauchy(500)),
        ("r ~ Gamma(3, 2); x ~ Density(r * exp(-r * x), lower=0)", stats.lomax(3, scale=2)),
        ("x ~ Normal(0, sd=1, lower=9)", stats.truncnorm(9, np.inf)),
        ("v ~ InverseGamma(2, 2); x ~ Normal(1, var=v)", stats.t(4, 1)),
    ],
    ids=["density", "heavy tails", "with a parent", "far tail", "chain"],
)
def test_simulation_follows_the_statement(text, law):
    draws = simulate(*read(text), 3000, np.random.default_rng(2))
    assert stats.kstest(draws["x"], law.cdf).pvalue > 1e-4


BAD = [
    (
        "m ~ Normal(0, sd=s); y ~ Normal(m, sd=1)",
        {"y": 1, "s": -1},
        r"line 1 \(m\): the sd of Normal is -1",
    ),
    (
        "p ~ Beta(1, 1); y[i] ~ Binomial(5, p)",
        {"y": [1, 7]},
        r"line 2 \(y\): y\[2\] = 7 .* above 5",
    ),
    ("l ~ Gamma(1, 1); y[i] ~ Poisson(l)", {"y": [1, 2.5]}, r"line 2 .* 2.5 .* whole numbers"),
    ("l ~ Gamma(1, 1); y[i] ~ LogNormal(l, sd=1)", {"y": [1, 0]}, r"line 2 .* strictly above 0"),
    ("p ~ Dirichlet([1, 1]); y ~ Multinomial(5, p)", {"y": [1, 2]}, "line 2 .* add up to 3"),
    ("m ~ MvNormal([0, 0], cov=S)", {"S": [[1, 2], [2, 1]]}, "line 1 .* positive definite"),
    ("k ~ DiscreteUniform(1, 3); y ~ Poisson(r[k])", {"y": 1, "r": [1, 2]}, "line 2.* no entry 3"),
    (
        "l ~ Gamma(1, 1); y[i] ~ Poisson(l * t[i])",
        {"y": [1, 2], "t": [1, 0]},
        r"line 2 .* y\[2\] is zero",
    ),
    ("t ~ Uniform(0, 2); y[i] ~ Uniform(0, t)", {"y": [1, 3]}, "line 2 .* above 2"),
    (
        "l ~ Gamma(1, 1); y[i] ~ Density(exp(-l * y[i]), lower=0)",
        {"y": [1]},
        "line 2 .* normaliser is missing",
    ),
    (
        "m ~ Flat(); s ~ Density(1/s, lower=0); y[i] ~ Normal(m, sd=s)",
        {"y": [0.1] * 3},
        "line 2 .* improper",
    ),
    (
        "a ~ Flat(); b ~ Flat(); y[i] ~ Normal(a + b * x[i], sd=1)",
        {"y": Y, "x": [0.3] * 12},
        "improper",
    ),
    ("a ~ Flat(); y ~ Normal(0, sd=1)", {"y": 1}, "line 1 .* improper"),
    (
        "p ~ Density(1/(p * (1 - p)), lower=0, upper=1); y ~ Binomial(5, p)",
        {"y": 0},
        "line 1 .* improper",
    ),
    (
        "tau ~ Density(1/tau, lower=0); t[j] ~ Normal(0, sd=tau); y[j] ~ Normal(t[j], sd=1)",
        {"y": Y[:2]},
        "line 1 .* improper: as tau → 0",
    ),
]


@pytest.mark.parametrize(("text", "data", "message"), BAD, ids=range(len(BAD)))
def test_bad_input_names_the_line_and_the_cause(text, data, message):
    with pytest.raises(ValueError, match=message) as caught:
        solve(text, **data)
    assert not isinstance(caught.value, NoExactAnswer)


def test_the_mode_of_a_laplace_location_is_at_a_datum():
    posterior = solve("m ~ Flat(); b ~ Flat(lower=0); y[i] ~ Laplace(m, scale=b)", y=Y[:11])
    middle = np.median(Y[:11])
    assert posterior.mode() == pytest.approx((middle, abs(Y[:11] - middle).mean()), abs=1e-7)


@pytest.mark.parametrize("case", ["pumps", "rat-tumours", "dyes"])
def test_a_mixture_has_the_density_of_its_components(case):
    mixture = solved(case).marginals()[-1]
    for q in (1e-6, 0.4, 0.99):
        x = mixture.quantile(q)
        assert mixture.pdf(x) == pytest.approx(
            mixture.weights @ mixture.components.pdf(x), rel=1e-9
        )


def test_a_posterior_by_quadrature_can_be_pickled():
    posterior = solved("pumps")
    draws = posterior.sample(5, 0)
    again = pickle.loads(pickle.dumps(posterior))
    assert all(map(np.array_equal, again.sample(5, 0), draws))


def test_a_summed_label_counts_the_rounding_of_terms_that_cancel():
    model = (
        "r ~ Normal(0, sd=2); v[k] ~ InverseGamma(3, 2); z[i] ~ Categorical([0.25, 0.75]); "
        "y[i] ~ Normal(r, var=v[z[i]], upper=1)"
    )
    joint = Joint(*read(model, y=[0.9, -0.9, 0.2]))
    part = Part(joint, ("r", "v", "z"), Planner(joint).plan(("r", "v", "z")))
    assert part.plan.left == ("r", "v")
    near, far = part.log_density(np.array([[0.5, 1, 2], [1e17, 1, 2]]))[1]
    assert near < 1e-12
    assert far > 1e17  # the true terms are about 1e17, and are the differences of terms of 1e34
