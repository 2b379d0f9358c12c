"""A user's own model, sampler or family in place of one side."""

import secrets

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import signal, stats

import bothways as bw
from bothways.display.page import COMPILING

COIN, NORMAL = bw.example("course-coin"), bw.example("course-normal")
X = [2, 7, 3, 5, 1, 0]


def compare(*problem, **options):
    return bw.compare(*problem, seed=0, **options)


def verdicts(report, kind):
    return {check.verdict for check in report.checks if check.kind == kind}


def coin_model(a=5, heads=7):
    with pm.Model() as model:
        pm.Binomial("k", n=8, p=pm.Beta("bias", a, 5), observed=heads)
    return model


def test_a_right_model_that_differs_by_a_constant():
    report = compare(COIN, model=coin_model(), parameters={"theta": "bias"})
    assert report.verdict == "agree"
    assert verdicts(report, "evidence") == {"undefined"}
    assert any(f"{np.log(8):.6g}" in note for note in report.notes)


@pytest.mark.parametrize(
    ("change", "part"), [({"a": 5.001}, "prior"), ({"heads": 6}, "likelihood")]
)
def test_a_wrong_prior_is_told_from_a_wrong_likelihood(change, part):
    report = compare(COIN, model=coin_model(**change), parameters={"theta": "bias"})
    assert (report.verdict, report.fault) == ("disagree", part)


def test_a_model_that_must_be_compiled_says_so():
    model, phases = coin_model(), []
    with model:  # No tape can hold an index that depends on a variable, and no cache this number.
        constant = pm.math.as_tensor([secrets.randbits(40) / 2**40] * 2)
        pm.Potential("constant", constant[(model["bias"] > 0.5).astype("int64")])
    compare(COIN, model=model, parameters={"theta": "bias"}, progress=phases.append)
    assert phases.count(COMPILING) == 1


def test_a_precision_and_a_non_centred_mean():
    with pm.Model() as model:
        tau, z = pm.Gamma("tau", 1, 2.5), pm.Normal("z")
        pm.Normal("x", pm.Deterministic("mu", z / pm.math.sqrt(5 * tau)), tau=tau, observed=X)
    report = compare(NORMAL, model=model, parameters={"var": lambda tau: 1 / tau})
    assert {check.verdict for check in report.checks} == {"agree"}


def test_log_odds_whose_probability_rounds_towards_one():
    with pm.Model() as model:
        theta = pm.Deterministic("theta", pm.math.sigmoid(pm.Logistic("z")))
        pm.Bernoulli("y", theta, observed=[1, 1, 1])
    assert compare(bw.coin("HHH"), model=model).verdict == "agree"


def test_the_prior_for_the_variance_put_on_the_sd():
    with pm.Model() as model:
        sigma = pm.InverseGamma("sigma", 1, 2.5)
        pm.Normal("x", pm.Normal("mu", 0, sigma / 5**0.5), sigma, observed=X)
    report = compare(NORMAL, model=model)
    assert (report.verdict, report.fault) == ("disagree", "prior")
    assert "var is taken to be the square of your sigma." in report.notes


def test_a_model_with_more_variables_than_parameters_is_judged_by_its_draws():
    with pm.Model() as model:
        g = pm.Gamma("g", [5, 5], 1)
        pm.Binomial("k", 8, pm.Deterministic("theta", g[0] / g.sum()), observed=7)
    report = compare(COIN, model=model)
    assert (report.verdict, verdicts(report, "density")) == ("agree", {"undefined"})
    assert "Only its draws" in report.summary


@pytest.mark.parametrize(("beta", "verdict"), [(3, "agree"), (3.01, "disagree")])
def test_an_intercept_and_a_slope_as_separate_variables(beta, verdict):
    x, y = np.array([0.0, 1, 2, 4]), [0.5, 1.1, 2.9, 4.2]
    prior = {"mu0": 0, "precision": 0.25, "alpha": 2, "beta": 3}
    with pm.Model() as model:
        sd = pm.math.sqrt(pm.InverseGamma("var", 2, beta))
        pm.Normal("y", pm.Normal("a", 0, 2 * sd) + pm.Normal("b", 0, 2 * sd) * x, sd, observed=y)
    problem = bw.regression(np.c_[np.ones(4), x], y, prior=prior)
    report = compare(problem, model=model, parameters={"coef": ["a", "b"]})
    assert verdicts(report, "density") == {report.verdict} == {verdict}


def test_a_discrete_model_that_starts_below_the_largest_serial():
    with pm.Model() as model:
        pm.DiscreteUniform("serials", 1, pm.DiscreteUniform("theta", 1, 100), observed=[19, 60])
    assert compare(bw.tank([19, 60], prior={"upper": 100}), model=model).verdict == "agree"
    assert compare(bw.tank([19, 60], prior={"upper": 101}), model=model).fault == "prior"


def chain(distribution, rho, shape, seed=0, spread=1.0):
    """Autocorrelated draws with exactly this marginal, but for the spread."""
    noise = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 500))
    z = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)[:, 500:]
    return distribution.quantile(stats.norm.cdf(spread * z))


def gibbs(count, seed, shape_error=0.0):
    rng, mu, rows = np.random.default_rng(seed), 0.0, []
    for _ in range(count):
        beta = 2.5 + (np.sum((np.array(X) - mu) ** 2) + 5 * mu**2) / 2
        var = beta / rng.gamma(1 + 7 / 2 + shape_error)
        mu = rng.normal(18 / 11, np.sqrt(var / 11))
        rows.append((mu, var))
    return dict(zip(("mu", "var"), np.array(rows).T, strict=True))


def test_a_hand_written_gibbs_sampler():
    assert compare(NORMAL, samples=gibbs(5000, 0)).verdict == "agree"
    report = compare(NORMAL, samples=gibbs(5000, 0, shape_error=-0.5))
    assert (report.verdict, report.fault) == ("disagree", "sampler")
    assert "var is too high" in report.summary


def test_autocorrelation_is_allowed_for():
    reports = [
        compare(COIN, samples=chain(COIN.posterior, 0.9, (4, 4000), seed)) for seed in range(30)
    ]
    assert "disagree" not in {report.verdict for report in reports}
    assert sum(report.verdict == "agree" for report in reports) >= 28
    narrow = chain(COIN.posterior, 0.9, (4, 4000), spread=0.85)
    assert compare(COIN, samples=narrow).verdict == "disagree"


@pytest.mark.parametrize(
    "draws",
    [
        chain(COIN.posterior, 0, (1, 100)),
        chain(COIN.posterior, 0.999, (4, 1000)),
        np.full(999, 0.6),
    ],
    ids=["few", "slow", "stuck"],
)
def test_poor_draws_are_inconclusive(draws):
    assert compare(COIN, samples={"theta": draws}).verdict == "inconclusive"


def test_chains_that_share_a_seed_are_inconclusive():
    report = compare(COIN, samples=np.tile(chain(COIN.posterior, 0, (1, 1000)), (16, 1)))
    assert (report.verdict, "same seed" in report.summary) == ("inconclusive", True)


def test_probabilities_saved_with_few_digits():
    die = bw.example("course-die")
    assert compare(die, samples=die.posterior.sample(4000, 0).round(4)).verdict == "agree"


def test_impossible_draws():
    draws = chain(COIN.posterior, 0, (4, 1000))
    draws[0, :3] = 1.2
    assert "impossible" in compare(COIN, samples=draws).summary


def test_one_peak_of_two_does_not_pass():
    problem = bw.coin("HHTT", prior=bw.Mixture([bw.Beta(90, 10), bw.Beta(10, 90)]))
    assert compare(problem, samples=chain(bw.Beta(92, 12), 0, (4, 1000))).verdict == "disagree"


def test_arviz_data_in_single_precision_and_another_parameterisation():
    mu, var = (v.reshape(4, -1).astype(np.float32) for v in NORMAL.posterior.sample(4000, 0))
    idata = az.from_dict({"posterior": {"m": mu, "sigma": np.sqrt(var)}})
    assert compare(NORMAL, samples=idata, parameters={"mu": "m"}).verdict == "agree"


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ({"p": np.ones(9), "q": np.ones(9)}, "no 'theta' in your samples"),
        ({"theta": [0.5, np.nan]}, "row 2"),
        ({"theta": np.ones((1000, 4))}, "transpose"),
        ({"theta": np.ones((2, 9, 3))}, r"yours has \(3,\)"),
        ({"theta": [[1, 2], [1]]}, "same length"),
    ],
)
def test_bad_samples(samples, message):
    with pytest.raises(ValueError, match=message):
        compare(COIN, samples=samples)


def test_a_family_of_ones_own():
    x = np.array([0.3, -1.2, 2.2])
    with pm.Model() as laplace:
        pm.Laplace("x", 0, pm.InverseGamma("b", 3, 2), observed=x)
    right, wrong = (stats.invgamma(alpha, scale=2 + np.abs(x).sum()) for alpha in (6, 6.001))
    report = compare(model=laplace, posterior={"b": right})
    assert (report.verdict, verdicts(report, "map")) == ("agree", {"agree"})
    assert compare(model=laplace, posterior={"b": wrong}).fault == "derivation"
    assert compare(model=laplace, posterior={"b": right}, log_evidence=-1).verdict == "disagree"


@pytest.mark.parametrize(
    ("posterior", "verdict"),
    [(stats.Normal(mu=1.0, sigma=0.5**0.5), "agree"), (stats.norm(1, 0.5), "disagree")],
)
def test_a_posterior_of_ones_own_for_a_family_in_the_catalog(posterior, verdict):
    problem = bw.normal_mean([2], var=1, prior=bw.Normal(0, 1))
    assert compare(problem, posterior=posterior).verdict == verdict


def test_marginals_alone_are_not_taken_to_be_independent():
    marginals = dict(zip(NORMAL.parameters, NORMAL.posterior.marginals(), strict=True))
    assert compare(samples=gibbs(5000, 1), posterior=marginals).verdict == "agree"


def test_with_no_model_to_decide_neither_side_is_blamed():
    draws = chain(bw.Beta(12, 6), 0, (4, 1000))
    assert compare(samples={"t": draws}, posterior={"t": stats.beta(12, 9)}).fault == "unknown"


def test_assert_agrees_fails_with_the_report():
    assert bw.assert_agrees(COIN).verdict == "agree"
    with pytest.raises(AssertionError, match=r"(?s)disagree.*mean of theta"):
        bw.assert_agrees(COIN, samples=chain(bw.Beta(12, 7), 0, (4, 1000)))
