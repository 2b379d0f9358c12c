"""Many observations may be replaced by a few only where that changes nothing."""

import numpy as np
import pymc as pm
import pytest

import bothways as bw
from bothways.comparisons.engine.coreset import coreset

REDUCED = "the data reduced to a few weighted observations"
N = 200_000  # past the limit for data that cannot be summarised
rng = np.random.default_rng(0)
X, GROUP = rng.uniform(1, 9, N), rng.integers(0, 5, N)

SUMMARISED = {
    "far from zero": (
        "m ~ Normal(1e6, sd=10); s ~ HalfNormal(sd=1); y[i] ~ Normal(m, sd=s)",
        {"y": rng.normal(1e6, 0.02, N)},
    ),
    "exposures": (
        "lam ~ LogNormal(0, sd=1); y[i] ~ Poisson(lam * x[i])",
        {"x": X, "y": rng.poisson(2 * X)},
    ),
    "logs": (
        "a ~ Exponential(rate=1); b ~ Gamma(1, 1); y[i] ~ Gamma(a, b)",
        {"y": rng.gamma(3, 2, N)},
    ),
    "a bound": ("t ~ LogNormal(0, sd=3); x[i] ~ Uniform(0, t)", {"x": X}),
    "few distinct values": (
        "p ~ Beta(2, 2); r ~ Gamma(2, 1); y[i] ~ NegativeBinomial(r, p)",
        {"y": rng.negative_binomial(3, 0.4, N)},
    ),
    "groups": (
        "s ~ HalfNormal(sd=2); m[j] ~ Normal(0, sd=3); y[i] ~ Normal(m[g[i]], sd=s)",
        {"g": GROUP, "y": rng.normal(GROUP)},
    ),
}


def test_a_coreset_keeps_each_groups_moments_and_extremes():
    table = np.c_[X, 1e6 + np.random.default_rng(1).standard_t(3, N)]
    rows, weights = coreset(table, GROUP, most=1000)
    assert len(rows) < 200
    assert weights.min() > 0
    for label in range(5):
        own, mine = label == GROUP, GROUP[rows] == label
        assert set(table[own].max(axis=0)) <= set(table[rows[mine]].ravel())
        for moment in (X**0, X**2, np.log(X), 1 / X, X * (table[:, 1] - 1e6)):
            scale = np.abs(moment[own]).sum()
            assert abs(weights[mine] @ moment[rows[mine]] - moment[own].sum()) < 1e-12 * scale


@pytest.mark.parametrize("name", SUMMARISED)
def test_a_stated_model_with_many_observations_agrees(name):
    text, data = SUMMARISED[name]
    report = bw.compare(bw.problem(text, **data), seed=1)
    assert report.verdict == "agree"
    assert REDUCED in report.sampler["steps"]
    assert next(check.verdict for check in report.checks if check.kind == "evidence") == "agree"


def test_a_likelihood_that_needs_every_observation_gets_them_all_or_is_refused():
    text = "m ~ Normal(0, sd=9); x[i] ~ StudentT(4, m, scale=1)"
    report = bw.compare(bw.problem(text, x=X[:1200]), seed=1)
    assert report.verdict == "agree"
    assert REDUCED not in report.sampler["steps"]
    with pytest.raises(ValueError, match="200,000 observations cannot be summarised"):
        bw.compare(bw.problem(text, x=X))


@pytest.mark.parametrize(("lost", "verdict"), [(0, "agree"), (1, "disagree")])
def test_one_observation_that_a_users_model_has_lost_still_shows(lost, verdict):
    with pm.Model() as model:
        var = pm.InverseGamma("var", 1, 2.5)
        pm.Normal("x", pm.Normal("mu", 0, (var / 5) ** 0.5), var**0.5, observed=X[lost:])
    report = bw.compare(
        bw.normal(X, prior=bw.NormalInverseGamma(0, 5, 1, 2.5)), model=model, seed=1
    )
    assert report.verdict == verdict
    assert REDUCED in report.sampler["steps"]
