"""Sums over many rows by cells, against the sums themselves."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

import bothways as bw
from bothways.closed_form.stated.density.joint import Joint

ROWS = 5000
PRIORS = "a ~ Normal(0, sd=5); b ~ HalfNormal(sd=5); "
rng = np.random.default_rng(0)
X = rng.standard_t(3, ROWS)
COINS = rng.binomial(1, expit(X - 0.5))


def summands(line, **data):
    problem = bw.problem(PRIORS + line, **data)
    return Joint(problem.statement, problem.inputs).summands


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("y[i] ~ StudentT(4, a, scale=b)", {"y": X}),
        ("y[i] ~ Cauchy(a, scale=b)", {"y": 1e6 + X / 50}),
        ("y[i] ~ Laplace(a, scale=b)", {"y": X}),
        ("y[i] ~ Weibull(shape=b, rate=exp(a))", {"y": abs(X)}),
        ("y[i] ~ Bernoulli(invlogit(a + b*x[i]))", {"y": COINS, "x": X}),
        ("y[i] ~ Bernoulli(Phi(a + b*x[i]))", {"y": COINS, "x": 2000 + X}),
        ("y ~ Bernoulli(invlogit(D @ [a, b]))", {"y": COINS, "D": np.c_[np.ones(ROWS), X]}),
        ("y[i] ~ Poisson(exp(a + b*x[i]))", {"y": COINS, "x": X}),
    ],
)
def test_the_sum_is_within_its_stated_error_at_every_scale(line, data):
    rng = np.random.default_rng(1)
    b = np.exp(rng.normal(size=300) * np.repeat([1, 5, 40], 100))
    a = rng.choice(data.get("x", data["y"]), 300) * rng.choice([np.ones(300), -b]) + rng.choice(
        [0, 1e-3, 1], 300
    )
    by_cells = [each for each in summands(line, **data) if each.cells]
    assert by_cells
    for summand in by_cells:
        with np.errstate(all="ignore"):
            value, error = summand.quick_total({"a": a, "b": b})
            exact = np.sum(summand.values({"a": a, "b": b}) * summand.weights, axis=1)
        finite = abs(exact) < 1e290
        assert not (abs(value[~finite]) < 1e289).any()
        value, error, exact = value[finite], error[finite], exact[finite]
        assert (abs(value - exact) <= error + 1e-14 * abs(exact)).all()
        assert (error < 1e-7 + 1e-11 * abs(exact)).all()


def test_a_bump_that_could_hide_between_nodes_is_summed_row_by_row():
    line = "y[i] ~ Bernoulli(0.1 + 0.5*exp(-(x[i] - a)^2/b))"
    assert not any(each.cells for each in summands(line, y=COINS, x=X))


def test_a_location_from_many_rows_matches_a_plain_grid():
    solution = bw.solve(bw.problem("a ~ Normal(0, sd=5); y[i] ~ StudentT(4, a, scale=2)", y=X))
    grid = np.linspace(-0.4, 0.4, 201)
    logs = stats.t.logpdf(X[:, None], 4, grid, 2).sum(axis=0) + stats.norm.logpdf(grid, 0, 5)
    weights = np.exp(logs - logs.max())
    mean = np.average(grid, weights=weights)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=weights))
    ml = optimize.brentq(lambda a: np.sum((X - a) / (16 + (X - a) ** 2)), -1, 1)
    found = solution.parameters["a"]
    assert [found["mean"], found["sd"], found["ml"]] == pytest.approx([mean, sd, ml], abs=1e-6 * sd)
    evidence = logs.max() + np.log(weights.sum() * (grid[1] - grid[0]))
    assert solution.log_evidence == pytest.approx(evidence, abs=1e-7)
