"""`compare` on stated models: right answers agree, planted errors do not, and blame is right."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytest

import bothways as bw
from bothways.comparisons import quantities

SQUARE = "theta ~ Normal(0, sd=2{}); y[i] ~ Normal(theta^2, sd=1)"


def with_posterior(problem, posterior, log_normaliser=None):
    """A copy of the problem whose exact side is this posterior."""
    planted, posterior = replace(problem), replace(posterior)
    if log_normaliser is not None:
        vars(posterior)["log_normaliser"] = log_normaliser
    vars(planted)["posterior"] = posterior
    return planted


def failed(report):
    return {check.name for check in report.checks if check.verdict == "disagree"}


@pytest.mark.parametrize("name", ["eight-schools", "coal-mines"])
def test_a_funnel_and_a_change_point_agree(name):
    report = bw.compare(bw.example(name), seed=1)
    assert report.verdict == "agree"
    agreeing = {check.name for check in report.checks if check.verdict == "agree"}
    assert {"log density", "log evidence", "total probability"} <= agreeing


def test_a_pymc_model_needs_nothing_else(tmp_path):
    with pm.Model() as model:
        p = pm.Beta("p", 2, 3)
        pm.Deterministic("odds", p / (1 - p))
        pm.Binomial("y", 9, p, observed=[4, 6])
    report = bw.compare(model=model, seed=1)
    assert report.verdict == "agree"
    (odds,) = (check for check in report.checks if check.name == "odds")
    assert odds.exact == pytest.approx(12 / 10)
    report.save_html(tmp_path / "report.html")
    assert "Binomial" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_weights_that_are_off_by_one_percent():
    linkage = bw.example("genetic-linkage")
    right = linkage.posterior
    planted = with_posterior(linkage, right, right.log_normaliser + np.log(1.01))
    report = bw.compare(planted, seed=1)
    assert (report.verdict, report.fault) == ("disagree", "derivation")
    assert "total probability" in failed(report)


def test_two_peaks_agree_and_a_missed_one_does_not():
    both, half = (bw.problem(SQUARE.format(bound), y=[4.2, 3.5, 5]) for bound in ("", ", lower=0"))
    assert bw.compare(both, seed=1).verdict == "agree"
    missed = replace(half.posterior, joint=both.posterior.joint)
    planted = with_posterior(both, missed, both.posterior.log_normaliser - np.log(2))
    report = bw.compare(planted, seed=1)
    assert (report.verdict, report.fault) == ("disagree", "derivation")


def test_chains_that_miss_swapped_labels_never_blame_the_exact_side():
    """The swapped peak holds 3% of the mass, and leaves no gap in any marginal."""
    y = [4.42, -4.27, 1.52, -3.16, -0.55, 2.66, 2.79, 3.29, -5.05, 1.93, -2.14, 0.57]
    s = [2.47, 1.03, 2.55, 2.44, 2.0, 2.69, 1.19, 1.91, 2.67, 2.6, 2.28, 0.84]
    text = """
        m[k] ~ Normal(-0.9, sd=w[k]); z[i] ~ Categorical([0.25, 0.75])
        y[i] ~ Normal(m[z[i]], sd=s[i])
    """
    problem = bw.problem(text, y=y, s=s, w=[2.11, 2.47])
    assert "disagree" not in {bw.compare(problem, seed=seed).verdict for seed in (1, 2)}


def test_a_wrong_derivation_and_a_wrong_quantity(monkeypatch):
    text = "lam ~ Gamma(shape=3, rate={}); x[i] ~ Poisson(lam); wait = {}/lam"
    right, wrong = (bw.problem(text.format(*n), x=[2, 0, 5]) for n in ((4, 1), (4.0001, 1.1)))
    report = bw.compare(with_posterior(right, wrong.posterior), seed=1)
    assert (report.verdict, report.fault) == ("disagree", "derivation")
    assert "log density" in failed(report)

    exact = quantities.quantity
    (line,) = wrong.statement.quantities
    monkeypatch.setattr(quantities, "quantity", lambda _, *rest: exact(line, *rest))
    report = bw.compare(right, seed=1)
    assert (report.verdict, report.fault) == ("disagree", "derivation")
    assert "the quantity wait" in report.summary


def midge_gibbs(shape, sweeps=3000):
    """Hoff's sampler, whose shape should be (1 + 9)/2."""
    y, rng = bw.example("midge-wings-independent").inputs.values["y"], np.random.default_rng(0)
    prec, rows = np.full(4, 50.0), []
    for _ in range(sweeps):
        weight = 1 / 0.9025 + 9 * prec
        theta = rng.normal((1.9 / 0.9025 + prec * y.sum()) / weight, weight**-0.5)
        prec = rng.gamma(shape, 2 / (0.01 + ((y[:, None] - theta) ** 2).sum(axis=0)))
        rows.append((theta, prec))
    return dict(zip(("theta", "prec"), np.moveaxis(rows[100:], 0, -1), strict=True))


def test_a_users_gibbs_sampler_is_judged_even_on_some_of_its_variables():
    midges, draws = bw.example("midge-wings-independent"), midge_gibbs(5)
    assert bw.compare(midges, samples=draws, seed=1).verdict == "agree"
    partial = bw.compare(midges, samples={"prec": draws["prec"]}, seed=1)
    assert partial.verdict == "agree"
    assert "no theta" in partial.summary
    report = bw.compare(midges, samples=midge_gibbs(4.5), seed=1)
    assert (report.verdict, report.fault) == ("disagree", "sampler")


def test_with_no_exact_answer_a_long_run_is_the_reference():
    """Only the sum is seen, and so vaguely that the posterior is the prior."""
    problem = bw.problem(
        "b[k] ~ Laplace(0, scale=1); y ~ Cauchy(sum(b), scale=1e6)", y=0, sizes={"k": 6}
    )
    with pytest.raises(ValueError, match="samples=draws"):
        bw.compare(problem)
    draws = np.random.default_rng(0).laplace(size=(4, 1500, 6))
    report = bw.compare(problem, samples={"b": draws}, seed=1)
    assert (report.verdict, report.to_dict()["method"]) == ("agree", "reference run")
    assert "long PyMC run" in report.notes[0]
    for seed in (1, 2, 3):
        report = bw.compare(problem, samples={"b": 0.9 * draws}, seed=seed)
        assert (report.verdict, report.fault) == ("disagree", "sampler")


def test_a_stated_model_is_calibrated():
    problem = bw.problem("lam ~ Gamma(3, 2); x[i] ~ Poisson(lam * t[i])", x=[1, 1], t=[2, 5])
    assert bw.calibrate(problem, fits=100, seed=1).verdict == "agree"
    with pytest.raises(ValueError, match="must be proper"):
        bw.calibrate(bw.example("bioassay"))


def test_hundreds_of_groups_agree():
    """The joint peak of their non-centred form lies where a sampler never finds the way back."""
    rng = np.random.default_rng(0)
    hours = rng.uniform(1, 30, 250)
    text = """
        alpha ~ Exponential(rate=1); beta ~ Gamma(0.1, 1)
        lam[i] ~ Gamma(alpha, beta); x[i] ~ Poisson(lam[i] * t[i])
    """
    problem = bw.problem(text, t=hours, x=rng.poisson(rng.gamma(2, 0.5, 250) * hours))
    assert bw.compare(problem, seed=1).verdict == "agree"
