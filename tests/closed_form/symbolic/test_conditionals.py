"""Each derived conditional against the joint density, and each density against SciPy's."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

from bothways.closed_form.symbolic.conditionals import conditional
from bothways.closed_form.symbolic.densities import log_density, log_joint
from bothways.closed_form.symbolic.eliminate import integrate_out
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.notation.expressions import SumOver, over
from bothways.notation.reading import read_statement

V = [[2.0, 0.5], [0.5, 1.0]]
DATA = {
    "x": [0.8, 1.3, 0.6], "n": [2, 0, 5], "m": [6, 3, 5], "z": [1, 0, 1], "c": [1, 3, 3],
    "w": [0.5, 2.0, 1.5], "g": [1, 2, 1], "h": [2, 3, 3], "V": V, "X": [[1, 2], [1, -1], [1, 0.5]],
    "Y": [[1, 1], [2, 2.5], [3, 2]], "u": [0.3, -0.2], "p": [0.2, 0.5, 0.3],
}  # fmt: skip


def read(text, **more):
    data = {key: np.array(value, dtype=float) for key, value in (DATA | more).items()}
    return read_statement(text, data, columns=list(data))


def total(terms, inputs, point):
    return sum(evaluate(term.total, inputs, point) for term in terms)


@pytest.mark.parametrize(
    ("law", "scipy", "at"),
    [
        ("Normal(1, precision=4)", stats.norm(1, 0.5), 0.3),
        ("LogNormal(1, var=4)", stats.lognorm(2, scale=np.e), 0.3),
        ("HalfNormal(sd=2)", stats.halfnorm(scale=2), 0.3),
        ("Gamma(2.5, scale=3)", stats.gamma(2.5, scale=3), 0.3),
        ("Exponential(3)", stats.expon(scale=1 / 3), 0.3),
        ("InverseGamma(2.5, 3)", stats.invgamma(2.5, scale=3), 0.3),
        ("ScaledInvChi2(5, 3)", stats.invgamma(2.5, scale=7.5), 0.3),
        ("Beta(2.5, 3)", stats.beta(2.5, 3), 0.3),
        ("Uniform(-1, 3)", stats.uniform(-1, 4), 0.3),
        ("StudentT(3, 1, scale=2)", stats.t(3, 1, 2), 0.3),
        ("Cauchy(1, scale=2)", stats.cauchy(1, 2), 0.3),
        ("HalfCauchy(scale=2)", stats.halfcauchy(scale=2), 0.3),
        ("Laplace(1, scale=2)", stats.laplace(1, 2), 0.3),
        ("Weibull(2.5, scale=3)", stats.weibull_min(2.5, scale=3), 0.3),
        ("Pareto(2.5, 0.2)", stats.pareto(2.5, scale=0.2), 0.3),
        ("VonMises(1, 2)", stats.vonmises(2, 1), 0.3),
        ("Normal(1, sd=2, lower=21, upper=22)", stats.truncnorm(10, 10.5, 1, 2), 21.3),
        ("Bernoulli(0.3)", stats.bernoulli(0.3), 0),
        ("Binomial(7, 0.3)", stats.binom(7, 0.3), 2),
        ("Poisson(2.5)", stats.poisson(2.5), 2),
        ("Geometric(0.3)", stats.geom(0.3, -1), 2),
        ("NegativeBinomial(2.5, mean=5)", stats.nbinom(2.5, 1 / 3), 2),
        ("Hypergeometric(4, 5, 12)", stats.hypergeom(12, 5, 4), 2),
        ("DiscreteUniform(1, 6)", stats.randint(1, 7), 2),
        ("Categorical([2, 5, 3])", stats.rv_discrete(values=([1, 2, 3], DATA["p"])), 2),
        ("Poisson(2.5, lower=1, upper=2)", stats.bernoulli(1.25 / 2.25, 1), 2),
        ("Multinomial(7, p)", stats.multinomial(7, DATA["p"]), [2, 0, 5]),
        ("Dirichlet(w)", stats.dirichlet(DATA["w"]), DATA["p"]),
        (
            "MvNormal(u, precision=V)",
            stats.multivariate_normal(DATA["u"], np.linalg.inv(V)),
            [1, 2],
        ),
        ("Wishart(4.5, V)", stats.wishart(4.5, V), [[1, 0.2], [0.2, 3]]),
        ("InverseWishart(4.5, V)", stats.invwishart(4.5, V), [[1, 0.2], [0.2, 3]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_density_is_scipys(law, scipy, at):
    statement, inputs = read(f"t ~ {law}")
    expected = scipy.logpmf(at) if statement["t"].law.signature.discrete else scipy.logpdf(at)
    found = total(log_joint(statement), inputs, {"t": np.array([at])}).item()
    assert found == pytest.approx(expected, rel=1e-12)


BETA, GAMMA, INVERSE = "t ~ Beta(2, 3); ", "t ~ Gamma(2.5, 3); ", "t ~ InverseGamma(2.5, 3); "
FLAT, NORMAL = "t ~ Flat(lower=0); ", "t ~ Normal(1, sd=2); "
SCALARS = {
    BETA + "z[i] ~ Bernoulli(t)": "Beta",
    BETA + "n[i] ~ Binomial(m[i], 1 - t)": "Beta",
    BETA + "n[i] ~ NegativeBinomial(w[i], t)": "Beta",
    BETA + "n ~ Multinomial(7, [t^2, 2*t*(1 - t), (1 - t)^2])": "Beta",
    BETA + "c[i] ~ Categorical([t, (1 - t)*0.3, (1 - t)*0.7])": "Beta",
    "t ~ Uniform(0.2, 0.7); z[i] ~ Bernoulli(t)": "Beta",
    GAMMA + "n[i] ~ Poisson(if(z[i], t*w[i], 2))": "Gamma",
    GAMMA + "x[i] ~ Normal(1, precision=t*w[i])": "Gamma",
    GAMMA + "x[i] ~ LogNormal(1, precision=t)": "Gamma",
    GAMMA + "x[i] ~ Gamma(w[i], rate=t)": "Gamma",
    GAMMA + "x[i] ~ InverseGamma(2, scale=t)": "Gamma",
    GAMMA + "x[i] ~ Laplace(1, scale=1/t)": "Gamma",
    GAMMA + "x[i] ~ Weibull(1.5, rate=t)": "Gamma",
    GAMMA + "x[i] ~ Pareto(t, 0.5)": "Gamma",
    GAMMA + "x[i] ~ Exponential(t); Y[j] ~ MvNormal(u, precision=t*V)": "Gamma",
    "t ~ Gamma(2.5, 3, lower=0.4, upper=2); n[i] ~ Poisson(t)": "Gamma",
    INVERSE + "x[i] ~ Normal(1, sd=sqrt(t)*w[i])": "InverseGamma",
    INVERSE + "x[i] ~ Gamma(2, scale=t)": "InverseGamma",
    INVERSE + "x[i] ~ Laplace(1, scale=t)": "InverseGamma",
    FLAT + "x[i] ~ Normal(1, sd=t)": "InverseGamma",
    FLAT + "x[i] ~ Weibull(1.5, scale=t)": "InverseGamma",
    FLAT + "x[i] ~ Exponential(t^2)": "Gamma",
    "t ~ Uniform(0, 3); x[i] ~ Normal(1, sd=t)": "InverseGamma",
    NORMAL + "x[i] ~ Normal(2 - t*w[i], var=w[i])": "Normal",
    NORMAL + "Y[i] ~ MvNormal([t, 2*t + 1], cov=V)": "Normal",
    "t ~ Flat(); x[i] ~ LogNormal(t, sd=2)": "Normal",
    "t ~ HalfNormal(2); x[i] ~ Normal(t, sd=1)": "Normal",
    "t ~ LogNormal(0, sd=2); x[i] ~ LogNormal(log(t), sd=1)": "LogNormal",
    "t ~ Pareto(2, 1); x[i] ~ Uniform(0, 2*t)": "Pareto",
    "t ~ Pareto(2, 1); x[i] ~ Uniform(0, t*w[i])": "Pareto",
    "t ~ Uniform(0, 3); x[i] ~ Uniform(t - 1, t + 1)": "Uniform",
    "t ~ VonMises(1, 2); x[i] ~ VonMises(t, 3)": "VonMises",
}


@pytest.mark.parametrize("text", SCALARS)
def test_a_conditional_is_the_joint_density_divided_by_its_integral(text):
    statement, inputs = read(text)
    terms, t = log_joint(statement), statement["t"].symbol
    found = conditional(terms, statement["t"])
    assert found.law.name == SCALARS[text]
    low, high = (evaluate(bound, inputs).item() for bound in (found.lower, found.upper))
    low, high = (-np.pi, np.pi) if found.law.name == "VonMises" else (low, high)

    def joint(values):
        return total(terms, inputs, {"t": values.ravel()}).reshape(values.shape)

    log_integral = integrate.tanhsinh(joint, low, high, log=True).integral
    assert total(integrate_out(terms, found), inputs, {}) == pytest.approx(log_integral, abs=1e-7)
    points = np.linspace(max(low, -2), min(high, 3), 7)[1:-1]
    jacobian = sp.log(found.power) + (found.power - 1) * sp.log(t)
    derived = evaluate(log_density(found.law, t**found.power) + jacobian, inputs, {"t": points})
    assert derived == pytest.approx(joint(points) - log_integral, abs=1e-7)
    outside = [edge + step for edge, step in ((low, -0.01), (high, 0.01)) if np.isfinite(edge)]
    if outside and found.law.name != "VonMises":
        assert not (joint(np.array(outside)) > -np.inf).any()


@pytest.mark.parametrize(
    "text",
    [
        NORMAL + "x[i] ~ Normal(t^2, sd=1)",
        NORMAL + "x[i] ~ Normal(0, var=t^2)",
        NORMAL + "x[i] ~ Normal(t, sd=1, lower=0)",
        NORMAL + "z[i] ~ Bernoulli(invlogit(t))",
        "t ~ Flat(); x[i] ~ Normal(0, var=t^2)",
        "t ~ Flat(lower=0); x[i] ~ Normal(0, var=t*(1 - t)^2) ",
        "t ~ Density((1 - t)^2/t^5, lower=0.5)",
        GAMMA + "x[i] ~ Gamma(t, 1)",
        GAMMA + "n[i] ~ Poisson(t + 1)",
        GAMMA + "x[i] ~ Exponential(t^w[i])",
        GAMMA + "x[i] ~ Exponential(t, upper=3)",
        BETA + "z[i] ~ Bernoulli(t/2)",
        "t ~ Dirichlet(w); x[i] ~ Normal(t[i], sd=1)",
        "t[j] ~ Gamma(1, 1); n[i] ~ Poisson(t[g[i]] + t[h[i]])",
    ],
)
def test_what_is_not_conjugate_gets_no_law(text):
    statement, _ = read(text)
    assert conditional(log_joint(statement), statement["t"]).law is None


VECTOR = "t ~ MvNormal(u, cov=V); "
ARRAYS = {
    "t[j] ~ Gamma(2, 3); n[i] ~ Poisson(t[g[i]]*w[i])": "Gamma",
    "t[j] ~ Normal(0, sd=2); Y[i, j] ~ Normal(t[j], sd=w[i]); u[k] ~ Normal(t[1], sd=1)": "Normal",
    "t[j] ~ Normal(1, sd=2); x[i] ~ Normal(t[g[i]] - t[h[i]], sd=1)": "MvNormal",
    "t[k] ~ Normal(u[k], sd=2); x ~ Normal(1 + X @ t, sd=w)": "MvNormal",
    "t[j, k] ~ Normal(1, sd=2); x[i] ~ Normal(X[i] @ t[g[i]], sd=1)": "MvNormal",
    VECTOR + "x ~ MvNormal(X t, cov=diag(w))": "MvNormal",
    VECTOR + "Y[i] ~ MvNormal(u*t + t[1], precision=V)": "MvNormal",
    "t ~ MvNormal([1, 2], cov=100*eye(2)); x ~ Normal(X t, sd=1)": "MvNormal",
    "t[j] ~ MvNormal(u, cov=V); Y[i] ~ MvNormal(t[g[i]], cov=V/w[i])": "MvNormal",
    "t ~ Dirichlet(w); c[i] ~ Categorical(t); n ~ Multinomial(7, t)": "Dirichlet",
    "t[j] ~ Dirichlet(w); c[i] ~ Categorical(t[g[i]])": "Dirichlet",
    "t ~ Wishart(4, V); Y[i] ~ MvNormal(u, precision=t*w[i])": "Wishart",
    "t[j] ~ InverseWishart(4, 2*eye(2)); Y[i] ~ MvNormal(u, cov=t[g[i]])": "InverseWishart",
}


def random_values(law, shape, rng):
    values = rng.uniform(0.2, 2, (5, *shape))
    if law.signature.rank == 2:
        return values @ values.swapaxes(-1, -2) + np.eye(shape[-1])
    return values / values.sum(-1, keepdims=True) if law.name == "Dirichlet" else values


@pytest.mark.parametrize("text", ARRAYS)
def test_the_joint_density_less_an_arrays_conditional_is_what_integrating_out_leaves(text):
    statement, inputs = read(text)
    terms, variable = log_joint(statement), statement["t"]
    found = conditional(terms, variable)
    assert found.law.name == ARRAYS[text]
    shape = inputs.shape(variable.symbol.lengths)
    point = {"t": random_values(found.law, shape, np.random.default_rng(0))}
    derived = over(SumOver, log_density(found.law, found.left), found.indices)
    left_behind = total(integrate_out(terms, found), inputs, {}).item()
    assert total(terms, inputs, point) - evaluate(derived, inputs, point) == pytest.approx(
        left_behind
    )


@pytest.mark.parametrize(
    "text",
    [
        "t[i] ~ Bernoulli(0.3); x[i] ~ Normal(if(t[i], 1, 0), sd=w[i])",
        "t[i] ~ Categorical(p); x[i] ~ Normal(w[t[i]], sd=1)",
        "t[k] ~ Bernoulli(0.3); x ~ Normal(X @ (t*u), sd=1)",
    ],
)
def test_a_finite_variable_has_the_odds_of_the_joint_density(text):
    statement, inputs = read(text)
    terms, variable = log_joint(statement), statement["t"]
    found = conditional(terms, variable)
    state = np.ones((1, *inputs.shape(variable.symbol.lengths)))
    log_weights = evaluate(found.log_weights, inputs, {"t": state}, found.indices)[0, 1]
    states = np.repeat(state, len(log_weights), axis=0)
    states[:, 1] = int(found.lower) + np.arange(len(log_weights))
    expected = special.softmax(total(terms, inputs, {"t": states}))
    assert special.softmax(log_weights) == pytest.approx(expected)
    p = evaluate(found.law.arguments["p"], inputs, {"t": state}, found.indices)[0, 1]
    assert (p / p.sum() if p.ndim else [1 - p, p]) == pytest.approx(expected)
    assert found.can_be_integrated_out == ("@" not in text)


def test_integrating_out_a_normal_loses_no_digits_far_from_zero():
    text = "v ~ InverseGamma(2, 0.001); t ~ Normal(o, var=v); x[i] ~ Normal(t, var=v)"
    evidence = []
    for origin in (0, 2**20):
        statement, inputs = read(text, x=origin + np.array([1, -2, 4]) / 64, o=origin)
        terms = log_joint(statement)
        for name in "tv":
            terms = integrate_out(terms, conditional(terms, statement[name]))
        evidence.append(total(terms, inputs, {}).item())
    assert evidence[0] == pytest.approx(evidence[1], abs=1e-9)
