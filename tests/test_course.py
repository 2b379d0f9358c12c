"""Every value of the course's lab and lecture, through the public interface."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.special import expit
from sklearn.metrics import log_loss

import bothways as bw
from bothways import applications as app
from bothways import lab

COUNTS = [5, 12, 23, 0, 2, 8]
X, PRIOR = [2, 7, 3, 5, 1, 0], bw.NormalInverseGamma(mu0=0, nu=5, alpha=1, beta=2.5)
SERIALS, FLAT = [19, 40, 42, 60], {"lower": 1, "upper": 1000}


def to(places, value):
    """A value as the course prints it."""
    return pytest.approx(value, abs=0.5 * 10**-places)


def peak(f, start):
    options = {"xatol": 1e-9, "fatol": 1e-14}
    return optimize.minimize(lambda p: -f(*p), start, method="Nelder-Mead", options=options).x


def test_coin():
    coin = bw.coin("HHTHHHHH", prior=bw.Beta(5, 5))
    assert (coin.ml(), coin.map()) == pytest.approx((7 / 8, 11 / 16))
    assert coin.posterior == bw.Beta(12, 6)
    assert bw.solve(coin, at=[1]).predictive["bayes"] == pytest.approx([2 / 3])
    assert bw.solve(coin, at=[7], future=10).predictive["bayes"] == to(6, [0.211247])
    area = integrate.quad(lambda theta: np.exp(coin.log_likelihood(theta)), 0, 1)[0]
    assert area == pytest.approx(1 / 72)
    assert bw.coin("HHH").ml() == 1
    assert bw.coin(successes=2, trials=10).ml() == 0.2


@pytest.mark.parametrize(("alpha", "mode", "bayes"), [(2, 1 / 56, 2 / 62), (1, 0, 1 / 56)])
def test_die(alpha, mode, bayes):
    die = bw.die(counts=COUNTS, prior=bw.Dirichlet(alpha))
    assert die.ml() == pytest.approx(np.array(COUNTS) / 50)
    assert (die.map()[3], die.predictive().pmf(4)) == pytest.approx((mode, bayes))


def test_normal():
    normal = bw.normal(X, prior=PRIOR)
    assert normal.map() == to(6, (1.636364, 5.776860))
    assert list(normal.posterior.to_dict().values()) == to(6, [18 / 11, 11, 4, 31.772727])
    t = normal.predictive()
    assert (t.df, t.loc, t.scale**2) == to(6, (8, 18 / 11, 8.665289))
    assert bw.normal([1, 4, 6, 3, 4, 7]).ml() == to(6, (4.166667, 3.805556))


def test_joint_and_marginal_modes_differ():
    prior = bw.NormalInverseGamma.from_peak(mu=3, var=4, nu=2, alpha=2)
    assert prior.beta == 4 * 3.5
    assert peak(prior.logpdf, [2, 3]) == to(5, [3, 4])
    assert prior.marginals()[1].mode() == pytest.approx(14 / 3)


def test_tank():
    tank = bw.tank(SERIALS, prior=FLAT)
    assert (tank.ml(), tank.posterior.median(), tank.posterior.quantile(0.95)) == (60, 75, 161)
    assert tank.posterior.mean() == to(4, 88.9593)
    assert 1 - tank.predictive().cdf(60) == to(6, 0.243619)
    assert 1 - tank.plug_in(tank.ml()).cdf(60) == to(12, 0)
    assert "unbiased only without" in " ".join(bw.solve(tank).notes)


def test_tank_without_replacement():
    tank = bw.tank(SERIALS, replacement=False, prior=FLAT)
    assert bw.solve(tank).parameters["theta"]["unbiased"] == 74
    assert (tank.posterior.mean(), tank.posterior.quantile(0.95)) == to(4, (88.2238, 159))


@pytest.mark.parametrize(("replacement", "mean"), [(True, 73.62), (False, 74)])
def test_the_tank_estimate_is_unbiased_only_without_replacement(replacement, mean):
    exact = app.repeat_experiment("tank", 4, theta=74, replacement=replacement, repeats=2).exact
    assert 74 + exact["m + m/k − 1"]["bias"] == to(2, mean)


def test_one_ml_and_three_posteriors():
    cases = [(7, 10, bw.Beta(1, 1)), (7, 10, bw.Beta(50, 50)), (7000, 10_000, bw.Beta(50, 50))]
    coins = [bw.coin(successes=k, trials=n, prior=prior) for k, n, prior in cases]
    assert [coin.ml() for coin in coins] == [0.7] * 3
    assert [coin.posterior.mean() for coin in coins] == to(9, [8 / 12, 57 / 110, 7050 / 10_100])


def test_flips_are_dependent_until_theta_is_known():
    coin = bw.coin([], prior=bw.Beta(2, 3))
    for two, correlation in [(coin.predictive(2), 1 / 6), (coin.plug_in(0.4, 2), 0)]:
        assert (two.pmf(2) - 0.4**2) / (0.4 * 0.6) == to(12, correlation)


def test_the_graph_runs_from_theta_to_the_flips():
    import pymc as pm

    assert "theta --> heads" in pm.model_to_mermaid(bw.coin("HHT").model())


def test_pseudo_counts():
    assert bw.Beta(1, 1).pdf(np.array([0.1, 0.5])) == pytest.approx(1)
    assert [bw.Beta(a, a).mode() for a in (2, 5)] == [0.5, 0.5]
    assert [bw.Beta(a, a).var() for a in (1, 2, 5)] == pytest.approx([1 / 12, 1 / 20, 1 / 44])
    assert bw.Beta(4, 2).mode() == 0.75
    p = [0.2, 0.3, 0.5]
    assert bw.Dirichlet([2, 3, 4]).pdf(p) == pytest.approx(stats.dirichlet.pdf(p, [2, 3, 4]))
    first = bw.coin("HHT", prior=bw.Beta(5, 5))
    assert first.update(successes=5, trials=5).posterior == bw.Beta(12, 6)
    assert bw.coin("HHHHH", prior=first.posterior).posterior == bw.Beta(12, 6)


def test_the_lying_detector():
    answer = app.weigh_hypotheses({"event": 1, "none": 999_999}, [35 / 36, 1 / 36])
    assert (answer.ml, answer.map) == (["event"], ["none"])
    assert answer.posterior["event"] == pytest.approx(35 / (35 + 999_999))


def test_little_data():
    x, prior = np.random.default_rng(0).normal(size=50), bw.NormalInverseGamma(0, 1, 1, 1)
    at = np.linspace(-4, 4, 81)
    one, five, fifty = (app.fit_densities(x[:n], prior=prior, at=at).density for n in (1, 5, 50))
    assert bw.normal(x[:1], prior=prior).ml() == (x[0], 0)
    assert np.isnan(one["ml"]).all()
    assert one["bayes"][0] > one["map"][0] > 0
    gaps = [np.abs(density["ml"] - density["bayes"]).max() for density in (five, fifty)]
    assert gaps[1] < 0.02 < gaps[0]


def test_an_outlier_moves_all_three():
    clean = bw.normal([-1, -0.5, 0, 0.5, 1], prior=bw.NormalInverseGamma(0, 2, 2, 2))
    spoiled = clean.update([12])
    assert spoiled.ml() == pytest.approx((2, 122.5 / 6))
    assert spoiled.map() == pytest.approx((1.5, 66.25 / 6.5))
    assert spoiled.predictive().var() == pytest.approx(66.25 / 4 * 9 / 8)


def test_posterior_is_likelihood_times_prior():
    normal, (mu, var) = bw.normal(X, prior=PRIOR), np.meshgrid([-1, 2, 5], [0.5, 6, 30])
    product = normal.log_likelihood(mu, var) + PRIOR.logpdf(mu, var)
    assert product - normal.log_evidence() == pytest.approx(normal.posterior.logpdf(mu, var))


def test_bias_and_variance():
    run = app.repeat_experiment("variance", 5, seed=0)
    table = {
        "S/(N − 1)": [0, 0.5, 0.5],
        "S/N": [-0.2, 0.32, 0.36],
        "S/(N + 1)": [-0.33, 0.22, 0.33],
    }
    for name, values in table.items():
        assert list(run.exact[name].values()) == to(2, values)
        for key, exact in run.exact[name].items():
            error = run.standard_error[name][key]
            assert run.simulated[name][key] == pytest.approx(exact, abs=4 * error)


def test_means_and_frequencies():
    prior = bw.NormalInverseGamma(3, 1, 1, 1)
    means = app.repeat_experiment("mean", 5, prior=prior, repeats=2).exact
    assert means["ML"] == pytest.approx({"bias": 0, "variance": 0.2, "mse": 0.2})
    assert means["MAP"] == pytest.approx({"bias": 0.5, "variance": 5 / 36, "mse": 14 / 36})
    shares = app.repeat_experiment("frequency", 10, theta=0.2, repeats=2).exact
    assert shares["ML"] == pytest.approx({"bias": 0, "variance": 0.016, "mse": 0.016})


@pytest.mark.parametrize(
    ("experiment", "name", "limit"), [("variance", "S/N", 0), ("neyman-scott", "ML", 0.25)]
)
def test_consistency(experiment, name, limit):
    mse = app.consistency(experiment, [5, 2000], repeats=200, seed=0).curve(name)
    assert mse[1] == to(2, limit)
    assert mse[0] > limit + 0.03


def test_parzen_windows():
    x = [1.5, -1, 1.5, 3, 2, -0.5]
    assert app.parzen(x, 3, "box").pdf(2.5) == pytest.approx(4 / 18)
    assert app.parzen(x, 0.7).pdf(2.5) == pytest.approx(stats.norm.pdf(2.5, x, 0.7).mean())
    search = app.parzen(x).search
    assert np.all(np.diff(search["training"]) < 0)
    assert 0 < search["held_out"].argmax() < len(search["widths"]) - 1


def test_sellers():
    ranking = app.rank_sellers([10, 48, 186], [10, 50, 200])
    assert ranking.score == to(3, [0.917, 0.942, 0.926])
    assert ranking.rank.tolist() == [3, 1, 2]


def test_a_weighted_rating_is_the_normal_map():
    ratings, m, C = [9, 10, 8, 10], 25, 6.9
    mode = bw.normal(ratings, prior=bw.NormalInverseGamma(mu0=C, nu=m, alpha=2, beta=3)).map()[0]
    assert mode == pytest.approx((4 * 9.25 + m * C) / (4 + m))
    assert app.rank_films([9.25], [4], m=m, C=C).score == pytest.approx([mode])


def test_unseen_words():
    model = app.naive_bayes(["win cash win cash", "lunch win cash lunch lunch"], ["spam", "ham"])
    mail = "win cash " * 20 + "lunch"
    assert model.predict_proba(mail, "ml").tolist() == [[1, 0]]
    assert model.predict(mail).tolist() == ["spam"]
    assert model.word_probabilities()[1] == pytest.approx(np.array([2 + 1, 0 + 1, 2 + 1]) / 7)
    bigrams = app.ngram_model("to be or not to be")
    assert bigrams.probability("not", "to", "ml") == 0
    assert bigrams.probability("not", "to") == pytest.approx((0 + 1) / (2 + 5))


def test_losses_are_negative_log_likelihoods():
    x, y = np.array([0.0, 1, 2, 4]), np.array([1.0, 1, 4, 7])
    loss = np.sum((y - 1.5 * x) ** 2)
    regression = bw.regression(x[:, None], y)
    assert -regression.log_likelihood([1.5], 0.5) == pytest.approx(loss + 2 * np.log(np.pi))
    flips = [1, 0, 1, 1]
    entropy = log_loss(flips, [0.6] * 4, normalize=False)
    assert -bw.coin(flips).log_likelihood(0.6) == pytest.approx(entropy)


def test_penalties_are_gaussian_priors():
    x, y = np.array([-1.0, 1, 2, 4]), np.array([0, 1, 0, 1])
    prior = stats.norm(0, 1 / np.sqrt(3))
    linear = peak(lambda w: stats.norm.logpdf(y, w * x).sum() + prior.logpdf(w), [0.1])
    assert app.ridge_map(x, y, 3, intercept=False).coef == to(6, linear)
    logistic = peak(
        lambda w: stats.bernoulli.logpmf(y, expit(w * x)).sum() + prior.logpdf(w), [0.1]
    )
    assert app.logistic_map(x, y, 3, intercept=False).coef == to(6, logistic)


def test_maximum_at_an_edge():
    x = [1.2, 3.7, 2.5]
    for problem, edge in [(bw.uniform(x), 3.7), (bw.tank(SERIALS), 60)]:
        assert problem.ml() == edge
        below, at, above = problem.log_likelihood(np.array([edge - 1, edge, edge + 1]))
        assert -np.inf == below < above < at
    heights = [bw.pareto(x, minimum=low).log_likelihood(2.0) for low in (1, 1.1, 1.2)]
    assert heights == sorted(heights)
    with pytest.raises(ValueError, match="minimum"):
        bw.pareto(x, minimum=1.3)
    assert bw.exponential([2, 3, 7]).ml() == pytest.approx(1 / 4)


def test_digits_3_and_5_err_on_about_7_percent():
    curve = app.learning_curve(sizes=[20, 200], splits=50, seed=0)
    for errors in curve.error.values():
        assert errors == pytest.approx([0.075, 0.07], abs=0.01)


def test_a_prior_of_unit_scale_is_useless_in_the_thousands():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    x = rng.normal(3000 + 1500 * labels, 500)
    weak, unit = (
        app.learning_curve(x, labels, sizes=[10], splits=40, prior=prior, seed=0).error["map"][0]
        for prior in (None, bw.NormalInverseGamma(0, 2, 2, 1))
    )
    assert weak < 0.11 < unit


def test_the_faults_of_public_solutions():
    rng = np.random.default_rng(0)
    a, c = rng.normal(-1500, 1000, (2, 1000)), rng.normal(1500, 1000, 1000)
    labels = lab.bayes_Bayes_classif(a[0], a[1], c, -1500, 1, 2, 3.5e6, 1500, 1, 2, 3.5e6)
    assert labels.mean() == pytest.approx(0.07, abs=0.025)
    assert (
        bw.normal(
            1e9 + np.arange(1, 4), prior=bw.NormalInverseGamma(1e9 + 2, 1, 1, 1)
        ).posterior.beta
        == 2
    )
    sparse = bw.solve(bw.die(counts=[3, 1, 0], prior=bw.Dirichlet(0.5)))
    assert sparse.to_dict()["parameters"]["p"]["map"] is None


def test_the_normal_prior_in_other_books():
    """Each book's density, in its own letters, against the table of conversions."""
    mu, var = 0.7, 1.9

    def here(*fields):
        return pytest.approx(bw.NormalInverseGamma(*fields).pdf(mu, var))

    def mean_given(centre, variance):
        return stats.norm.pdf(mu, centre, np.sqrt(variance))

    alpha, beta, gamma, delta = 2.5, 3, 4, -1  # Prince
    variance = stats.invgamma.pdf(var, alpha, scale=beta)
    assert variance * mean_given(delta, var / gamma) == here(delta, gamma, alpha, beta)

    kappa0, nu0, var0 = 4, 5, 1.3  # Gelman et al., Hoff: ν₀σ₀²/σ² is χ² with ν₀ degrees of freedom
    scaled = stats.chi2.pdf(nu0 * var0 / var, nu0) * nu0 * var0 / var**2
    assert scaled * mean_given(-1, var / kappa0) == here(-1, kappa0, nu0 / 2, nu0 * var0 / 2)

    v0 = 0.3  # Murphy
    assert variance * mean_given(-1, var * v0) == here(-1, 1 / v0, alpha, beta)

    his_beta, a, b = 4, 2.5, 3  # Bishop, on the precision
    precision = stats.gamma.pdf(1 / var, a, scale=1 / b) / var**2
    assert precision * mean_given(-1, var / his_beta) == here(-1, his_beta, a, b)

    assert stats.normal_inverse_gamma(mu=-1, lmbda=4, a=2.5, b=3).pdf(mu, var) == here(
        -1, 4, 2.5, 3
    )
