"""Conditionals and posteriors of stated models. The answers are model-written."""

# ruff: noqa: E501

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bothways as bw

CASES = {
    c["id"]: c for c in json.loads((Path(__file__).parents[1] / "stated_cases.json").read_text())
}
COIN = "theta ~ Beta(a, b); y[i] ~ Bernoulli(theta)"
BLOCK = "k = nu + N; m = (nu mu0 + sum(x))/k; b = beta + sum((x - xbar)^2)/2 + nu N (xbar - mu0)^2/(2k)\n"

FAULTY = {
    "rate-with-exposure": ["rate"],
    "course-normal": ["shape"],
    "midge": ["rate", "var"],
    "pumps": ["shape", "scale"],
    "eight-schools": ["mean and precision"],
    "rat-tumours": ["b"],
    "coal-mines": ["shape"],
    "dyes": ["shape"],
    "semi-conjugate-regression": ["mean and cov"],
    "mixture": ["p", "shape"],
    "probit": [None],
    "semi-conjugate-mvnormal": ["scale"],
}


def problem(name):
    if name == "flips":
        return bw.problem(COIN, y=[1, 0, 1, 1, 0], a=2, b=3)
    return bw.Problem.from_dict(CASES[name]["problem"]) if name in CASES else name


def check(name, **works):
    report = bw.check_derivation(problem(name), **works)
    json.dumps(report.to_dict(), allow_nan=False)
    return report


@pytest.mark.parametrize("name", FAULTY)
def test_each_cases_right_and_wrong_conditionals(name):
    assert check(name, conditionals=CASES[name]["right"]).verdict == "correct"
    for text, faulty in zip(CASES[name]["wrong"], FAULTY[name], strict=True):
        (finding,) = check(name, conditionals=text).findings
        assert (finding.verdict, finding.outputs) == ("wrong", (text.split()[0].split("[")[0],))
        assert finding.cause == (f"wrong {faulty}" if faulty else "missing truncation")
        assert finding.yours != finding.right
        example = bw.Problem.from_dict(finding.counterexample)
        assert bw.check_derivation(example, conditionals=text).verdict == "wrong"


@pytest.mark.parametrize("name", CASES)
def test_whatever_derive_prints_is_correct(name):
    lines = [text for text in bw.derive(problem(name)).conditionals.values() if text]
    assert not lines or check(name, conditionals=lines).verdict == "correct"


def test_a_missing_term_is_shown_with_its_source_and_a_small_counterexample():
    report = check(
        "course-normal",
        conditionals="var ~ InverseGamma(alpha + (N + 1)/2, beta + sum((x - mu)^2)/2)",
    )
    (finding,) = report.findings
    assert "lacks nu*(mu - mu0)^2/2, which comes from the prior on mu" in finding.diagnosis
    assert finding.proved
    data, mu = finding.counterexample["data"], finding.state["mu"]
    assert len(data["x"]) <= 3
    assert finding.right["scale"] - finding.yours["scale"] == pytest.approx(
        data["nu"] * (mu - data["mu0"]) ** 2 / 2
    )
    assert report.to_dict()["quantities"]["conditionals"]["missing"] == ["mu"]


# fmt: off
PROVED = [
    ("flips", "posterior", "theta ~ Beta(a + sum(y), b + N - sum(y))"),
    ("flips", "posterior", "theta^(a + sum(y) - 1) * (1 - theta)^(b + N - sum(y) - 1)"),
    ("flips", "posterior", r"p(\theta \mid y) \propto \theta^{a-1}(1-\theta)^{b-1}\prod_{i=1}^n \theta^{y_i}(1-\theta)^{1-y_i}"),
    ("flips", "posterior", r"$$\theta \mid y \sim \text{Beta}\left(a + n\bar{y},\; b + n - \sum_{i=1}^{n} y_i\right)$$"),
    ("flips", "posterior", "log p(theta|y) = (a + sum(y) - 1) log(theta) + (b + n - sum(y) - 1) log(1 - theta) + const"),
    ("flips", "posterior", "p(theta|y) = Beta(theta | a_n, b_n), where a_n = a + sum(y), b_n = b + n - sum(y)"),
    ("flips", "mean", r"E[\theta \mid y] = \frac{a + n\bar y}{a + b + n}"),
    ("flips", "variance", "A = a + sum(y); B = b + n - sum(y); A B/((A + B)^2 (A + B + 1))"),
    ("galenshore", "posterior", "theta^2 ~ Gamma(c + N a, d^2 + sum(y^2))"),
    ("galenshore", "posterior", "theta ∝ theta^(2(c + n a) - 1) exp(-theta^2 (d^2 + sum(y^2)))"),
    ("course-normal", "posterior", BLOCK + "var ~ InverseGamma(alpha + N/2, b); mu ~ Normal(m, var=var/k)"),
    ("course-normal", "conditionals", BLOCK + "var ~ ScaledInvChi2(2 alpha + N, b/(alpha + N/2)); mu ~ Normal(m, sd=sqrt(var/k))"),
    ("course-normal", "posterior", "p(mu, var | x) ∝ var^(-alpha - 1 - (N+1)/2) exp(-(2beta + nu (mu - mu0)^2 + sum((x - mu)^2))/(2var))"),
    ("midge", "conditionals", r"""\begin{align} \theta \mid y, prec &\sim \mathcal{N}(\mu_n, \tau_n^2) \\
        \tau_n^2 &= \left(\frac{1}{t2} + n\,prec\right)^{-1} \\ \mu_n &= \tau_n^2 (\mu_0/t2 + n \bar{y} \cdot prec) \end{align}"""),
    ("pumps", "conditionals", "lam ~ Gamma(alpha + x, scale=1/(beta + t)); alpha ∝ exp(-alpha) beta^(N alpha) prod(lam^alpha)/Gamma(alpha)^N"),
    ("coin", "posterior", "theta ~ Beta(a + h, b + t)"),
    ("die", "posterior", "p ~ Dirichlet(alpha + counts)"),
    ("uniform", "posterior", "theta ~ Pareto(shape + N, max(minimum, m))"),
    ("normal", "conditionals", "σ² ~ InverseGamma(α + (N+1)/2, β + (S + N(x̄ − μ)² + ν(μ − μ₀)²)/2)"),
]
TESTED = [
    ("flips", "posterior", "Beta(a + sum(y), b + 5 - sum(y))"),
    ("flips", "posterior", "Beta(5, 5)"),
    ("flips", "posterior", lambda y, a, b: stats.beta(a + y.sum(), b + len(y) - y.sum())),
    ("flips", "posterior", lambda data, a, b: (a + data.sum(), b + len(data) - data.sum())),
    ("flips", "posterior", lambda theta, y: stats.beta.logpdf(theta, 2, 3) + stats.bernoulli.logpmf(y, theta).sum()),
    ("flips", "posterior", lambda theta, y: stats.beta.pdf(theta, 2, 3) * stats.bernoulli.pmf(y, theta).prod()),
    ("flips", "mean", lambda y, a, b: (a + sum(y)) / (a + b + len(y))),
    ("flips", "log_evidence", "log(B(a + sum(y), b + n - sum(y))/B(a, b))"),
    ("flips", "predictive", "y_new ~ Bernoulli((a + sum(y))/(a + b + n))"),
    ("flips", "ml", "ybar"),
    ("flips", "posterior", "Beta(a + 3, b + 2)"),
    ("flips", "mean", "(a + 3)/(a + b + 5)"),
    ("rate-with-exposure", "mean", "1.47"),
    ("rate-with-exposure", "mean", r"\frac{11}{7.5} \approx 1.5"),
    ("rate-with-exposure", "posterior", "lam ~ Gamma(11, scale=0.13)"),
    ("flips", "posterior", r"\text{Beta}(2 + 3, 3 + 2) = \text{Beta}(5, 5)"),
    ("pumps", "conditionals", "lam[i] ~ Gamma(a_n, beta + t[i]); a_n = alpha + x[i]"),
    ("rate-with-exposure", "predictive", lambda x, t, a, b, t_new: stats.nbinom(a + x.sum(), 1 / (1 + t_new / (b + t.sum())))),
    ("course-normal", "posterior", BLOCK + "1/var ~ Gamma(alpha + N/2, b); mu ~ StudentT(2 alpha + N, m, sqrt(b/k/(alpha + N/2)))"),
    ("course-normal", "posterior", lambda x, mu0, nu, alpha, beta: bw.normal(x, prior=bw.NormalInverseGamma(mu0, nu, alpha, beta)).posterior),
    ("course-normal", "map", "mu = (nu mu0 + sum(x))/(nu + N); var = (2beta + nu (mu - mu0)^2 + sum((x - mu)^2))/(N + 3 + 2alpha)"),
    ("dyes", "conditionals", "theta_j ~ Normal((mu/between + n_j ybar_j/within)/(1/between + n_j/within), precision=1/between + n_j/within)"),
    ("eight-schools", "conditionals", "p(tau | rest) ∝ tau^(-J) exp(-sum((theta - mu)^2)/(2 tau^2))/(1 + tau^2/25)"),
    ("pumps", "conditionals", {"lam": lambda x, t, alpha, beta: stats.gamma(alpha + x, scale=1 / (beta + t)), "beta": lambda lam, alpha: bw.Gamma(0.1 + len(lam) * alpha, 1 + lam.sum())}),
    ("pumps", "conditionals", {"lam": lambda i, x, t, alpha, beta: stats.gamma(alpha + x[i], scale=1 / (beta + t[i]))}),
    ("mixture", "conditionals", {"z": lambda x, w, mu, var: w * stats.norm.pdf(x[:, None], mu, var**0.5), "w": lambda z: stats.dirichlet(np.bincount(z, minlength=3) + np.array([1, 2, 1]))}),
    ("mixture", "conditionals", r"P(z_i = k \mid x) \propto w_k \, \mathcal{N}(x_i \mid \mu_k, var_k)"),
    ("probit", "conditionals", {"z": lambda x, y, b: stats.truncnorm(np.where(y == 1, -b * x, -np.inf), np.where(y == 1, np.inf, -b * x), loc=b * x)}),
    ("coal-mines", "conditionals", "late ~ Gamma(2 + sum((i > k) x[i]), 1 + N - k); k ∝ early^(sum((i <= k) x[i])) late^(sum((i > k) x[i])) exp(k (late - early))"),
    ("semi-conjugate-regression", "conditionals", "r = y - X coef; P = inv(V0); q[j] = P[j,j] + sum(X[i,j]^2)/var; coef[j] ~ Normal(coef[j] + (sum(X[i,j] r[i])/var - (P (coef - m0))[j])/q[j], precision=q[j])"),
    ("semi-conjugate-mvnormal", "conditionals", {"Sigma": lambda y, theta, S0: stats.invwishart(4 + len(y), S0 + (y - theta).T @ (y - theta))}),
    ("semi-conjugate-mvnormal", "conditionals", "Sigma^-1 ~ Wishart(4 + N, inv(S0 + (y - theta)'(y - theta)))"),
    ("bioassay", "posterior", "p(alpha, beta | y) ∝ prod(invlogit(alpha + beta x)^y (1 - invlogit(alpha + beta x))^(m - y))"),
    ("linkage", "posterior", r"p(\theta|y) &\propto p(y \mid \theta) p(\theta) \\ &\propto (2 + \theta)^{y_1} (1 - \theta)^{y_2 + y_3} \\ &\times \theta^{y_4}"),
    ("rat-tumours", "posterior", "p(a, b | y) ∝ (a + b)^(-5/2) prod(B(a + y, b + m - y)/B(a, b))"),
    ("flips", "posterior", "theta ~ Beta(a', b') where a' = a + np.sum(y) and b' = b + n - np.sum(y)"),
    ("semi-conjugate-regression", "conditionals", r"var \sim \text{Inv-}\chi^2(4 + n, (3 + \|y - X\,coef\|^2)/(4 + n))"),
    ("flips", "posterior", r"\left[\theta \mid y\right] \propto \overbrace{\theta^{\textcolor{blue}{n\bar y}} (1-\theta)^{n - n\bar y}}^{\text{what the data say}} \underbrace{\theta^{a-1}(1-\theta)^{b-1}}_{\text{prior}}"),
    ("rate-with-exposure", "posterior", r"$\lambda \sim \mathrm{Ga}(A, \text{rate } b + \sum_i t_i)$, where: $A := a + \sum_i x_i$"),
    ("semi-conjugate-regression", "conditionals", {"coef": lambda X, y, var, m0, V0: ((V := np.linalg.inv(np.linalg.inv(V0) + X.T @ X / var)), V @ (np.linalg.solve(V0, m0) + X.T @ y / var))}),
    ("die", "posterior", r"p \sim \text{Dirichlet}(n_1 + \alpha_1, \ldots, n_K + \alpha_K)"),
    ("mixture", "conditionals", "w ~ Dirichlet(1 + sum(z == 1), 2 + sum(z == 2), 1 + sum(z == 3))"),
    ("mixture", "conditionals", r"\mu_k \sim N(v_k^2 \, n_k \bar x_k / var_k, v_k^2), \quad v_k^2 = (1/25 + n_k/var_k)^{-1}"),
    ("midge", "conditionals", r"prec \sim Gam((\nu_0 + N)/2, \nu_0 s2/2 + \frac12 \sum_{n=0}^{N-1} (y_n - \theta)^2)"),
    ("coin", "posterior", "theta^(a + h - 1) (1 - theta)^(b + t - 1)"),
    ("poisson", "posterior", "lam ~ Gamma(a + sum(y), b + n)"),
]
WRONG = [
    ("flips", "posterior", "Beta(2 + sum(y), b + n - sum(y))", "right for this problem's own numbers"),
    ("rate-with-exposure", "mean", "1.46", "wrong"),
    ("rate-with-exposure", "posterior", "lam ~ Gamma(11, 8)", "rate is wrong"),
    ("flips", "posterior", "Beta(5, 5.5)", "b is wrong"),
    ("flips", "posterior", "theta ∝ theta^(a + sum(y)) (1 - theta)^(b + N - sum(y) - 1)", "a is too large by 1"),
    ("flips", "posterior", "theta ~ Beta(a + sum(y), (b + N - sum(y))*1.000001)", "b is wrong"),
    ("flips", "posterior", lambda y, a, b: bw.Beta(a + y.sum(), b + len(y)), "b is wrong"),
    ("flips", "posterior", lambda y: y[99], "IndexError"),
    ("flips", "map", "(a + sum(y))/(a + b + n)", "posterior mean, not the mode"),
    ("flips", "log_evidence", "lbeta(a + sum(y), b + n - sum(y))", "wrong"),
    ("galenshore", "posterior", "theta ~ Gamma(c + N a, d^2 + sum(y^2))", "should be theta^2 ~ Gamma"),
    ("course-normal", "posterior", BLOCK + "σ² | x ~ InverseGamma(alpha + N, b)", "len(x) in place of len(x)/2"),
    ("course-normal", "conditionals", BLOCK + "var | mu, x ~ InverseGamma(alpha + N/2, b)", "shape"),
    ("midge", "posterior", "theta ~ Normal(ybar, var=s2/n)", "not proportional"),
    ("eight-schools", "conditionals", "tau ∝ tau^(-J) exp(-sum((theta - mu)^2)/(2 tau^2))", "not proportional"),
    ("pumps", "conditionals", {"lam": lambda x, t, alpha, beta: stats.gamma(alpha + x, scale=beta + t)}, "scale should be 1/(beta + t[i])"),
    ("probit", "conditionals", {"z": lambda x, b: stats.norm(b * x)}, "bound"),
    ("uniform", "posterior", "theta ~ Pareto(shape + N, m)", "minimum is wrong"),
    ("uniform", "posterior", "theta ∝ theta^(-shape - N - 1)", "minimum"),
]
# fmt: on


@pytest.mark.parametrize(("name", "quantity", "work"), PROVED, ids=range(len(PROVED)))
def test_these_are_proved(name, quantity, work):
    report = check(name, **{quantity: work})
    assert (report.verdict, report.proved) == ("correct", True), report


@pytest.mark.parametrize(("name", "quantity", "work"), TESTED, ids=range(len(TESTED)))
def test_these_are_correct(name, quantity, work):
    report = check(name, **{quantity: work})
    assert report.verdict == "correct", report
    assert isinstance(work, str) or not report.proved


@pytest.mark.parametrize(("name", "quantity", "work", "words"), WRONG, ids=range(len(WRONG)))
def test_these_are_wrong(name, quantity, work, words):
    report = check(name, **{quantity: work})
    assert report.verdict == "wrong"
    assert words in report.findings[0].diagnosis


def test_one_length_for_another_is_wrong_even_where_they_are_equal():
    groups = bw.problem(
        "p ~ Gamma(2, 1); a[i] ~ Poisson(p); b[j] ~ Poisson(2p)", a=[1, 2], b=[3, 4]
    )
    rate = "p ~ Gamma(2 + sum(a) + sum(b), 1 + len(a) + 2 len({}))"
    assert bw.check_derivation(groups, posterior=rate.format("b")).proved
    assert bw.check_derivation(groups, posterior=rate.format("a")).verdict == "wrong"


def test_a_table_takes_two_subscripts():
    table = bw.problem(
        "u ~ Normal(0, sd=1); r[i, s] ~ Normal(u, precision=w[i, s])",
        r=[[1, 2, 4], [0, 3, 1]],
        w=[[1, 2, 2], [3, 1, 5]],
    )
    text = r"u \sim N(V \sum_i \sum_s w_{is} r_{i,s}, V), \; V = 1/(1 + \sum_{i,s} w_{is})"
    assert bw.check_derivation(table, posterior=text).proved


def test_a_truncated_gamma_may_have_a_negative_shape():
    tail = bw.problem("r ~ Pareto(3, 1); y ~ Normal(0, precision=r)", y=2)
    assert bw.check_derivation(tail, posterior="r ~ Gamma(-2.5, y^2/2, lower=1)").proved


def test_raw_squares_cancel_in_code_but_not_on_paper():
    far = bw.problem(
        "mu ~ Flat(); v ~ InverseGamma(2, 0.001); y ~ Normal(mu, var=v)",
        y=1e8 + np.array([0.01, 0.02, 0.04]),
    )
    text = "v ~ InverseGamma(2 + n/2, 0.001 + (sum(y^2) - 2 mu sum(y) + n mu^2)/2)"
    assert bw.check_derivation(far, conditionals=text).proved

    def in_floats(y, mu):
        return bw.InverseGamma(3.5, 0.001 + abs(y @ y - 2 * mu * y.sum() + 3 * mu**2) / 2)

    assert bw.check_derivation(far, conditionals={"v": in_floats}).verdict == "fragile"


def test_a_function_that_only_draws_is_not_called_wrong():
    report = check("flips", posterior=lambda y, a, b: np.random.default_rng(0).beta(a, b))
    assert report.verdict == "inconclusive"


def test_bishops_evidence_is_checked_against_its_own_model():
    from test_own_symbols import bishops_evidence

    model = "w[j] ~ Normal(0, precision=alpha); y ~ Normal(X @ w, precision=beta)"
    known = bw.problem(model, X=[[1, 0], [1, 1], [1, 3]], y=[1, 2, 2], alpha=2, beta=25)
    weights = r"w \sim N_p(\beta S X^T y, S), \quad S = (\alpha I + \beta X^T X)^{-1}"
    assert bw.check_derivation(known, posterior=weights).verdict == "correct"

    def mean_and_cov(X, y, alpha, beta):
        S = np.linalg.inv(alpha * np.eye(2) + beta * X.T @ X)
        return beta * S @ X.T @ y, S

    assert bw.check_derivation(known, posterior=mean_and_cov).verdict == "correct"
    assert bw.check_derivation(known, log_evidence=bishops_evidence(1)).verdict == "correct"
    assert bw.check_derivation(known, log_evidence=bishops_evidence(-1)).verdict == "wrong"


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_pymc_model(is_readable):
    import pymc as pm
    import pytensor.tensor as pt

    with pm.Model() as model:
        shape = pm.Exponential("shape", 1)
        lam = pm.Gamma("lam", shape if is_readable else pt.psi(shape + 2), 3, shape=2)
        pm.Poisson("x", lam * 2, observed=[4, 1])
    if not is_readable:
        with pytest.raises(ValueError, match="lam"):
            bw.problem(model)

    def right(shape, x):
        from scipy.special import psi

        return pm.Gamma.dist((shape if is_readable else psi(shape + 2)) + x, 5)

    assert bw.check_derivation(model, conditionals={"lam": right}).verdict == "correct"
    assert bw.check_derivation(model, conditionals="lam[i] ~ Gamma(shape + x[i], 5)").verdict == (
        "correct" if is_readable else "wrong"
    )
    other = bw.check_derivation(model, conditionals={"lam": lambda x: pm.LogNormal.dist(x, 1)})
    assert other.verdict == "wrong"


def test_a_pymc_model_that_cannot_be_read_may_have_no_observed_vectors():
    import pymc as pm
    from pytensor.tensor import sort

    with pm.Model() as model:
        a = pm.Normal("a", 0, 1)
        pm.Potential("tilt", sort(a * np.ones(2))[0])
        pm.MvNormal("y", a * np.ones(2), np.eye(2) + 0.3, observed=np.empty((0, 2)))
    assert bw.check_derivation(model, conditionals="a ~ Normal(mean=1, var=1)").verdict == "correct"
    assert bw.check_derivation(model, conditionals="a ~ Normal(mean=0, var=1)").verdict == "wrong"


@pytest.mark.parametrize(
    ("works", "words"),
    [
        ({"posterior": "theta ~ Beta(a + summ(y), b)"}, "Did you mean 'sum'"),
        ({"posterior": "theta ~ Beta(a + y, b)"}, "sum or an index missing"),
        ({"posterior": "theta ~ Normal(a, b)"}, "books disagree"),
        ({"posterior": "theta ~ Beta(a', b')"}, "what is a'"),
        ({"posterior": "y ~ Beta(a, b)"}, "unknowns: theta"),
        ({"posterior": r"\theta \sim \Beat(a, b)"}, "not known"),
        ({"posterior": "p = q; q = p; theta ~ Beta(p, q)"}, "by itself"),
        ({"conditionals": {"thta": lambda y: 0}}, "Did you mean 'theta'"),
        ({"conditionals": {"theta": lambda y, alpha, gamma: 0}}, "'alpha'"),
        ({"mean": "a", "prior": bw.Beta(1, 1)}, "catalog family"),
    ],
)
def test_a_typo_gives_one_short_message(works, words):
    with pytest.raises(ValueError, match=words) as error:
        check("flips", **works)
    assert error.value._render_traceback_() == [f"ValueError: {error.value}"]
    assert len(error.traceback) <= 3
