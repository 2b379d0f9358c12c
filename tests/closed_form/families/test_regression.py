"""Regression, against the textbook formulas worked to 120 digits, and against SciPy."""

import json

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bothways as bw

PRIOR = {"mu0": [1.0, -2.0, 0.5], "precision": [[2, 0.3, 0], [0.3, 5, -1], [0, -1, 0.7]]}
PRIOR |= {"alpha": 2.3, "beta": 1.7}


def line(n, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.normal(3, 2, (n, 2))])
    return X, X @ [1, 2, -1] + rng.normal(size=n)


def polynomial():
    """Degree ten on (−9, −3), like NIST's Filip data: the normal equations keep no digit."""
    rng = np.random.default_rng(1)
    x = rng.uniform(-9, -3, 82)
    return np.vander(x, 11, increasing=True), np.tanh(x + 6) + rng.normal(0, 0.003, 82)


@mp.workdps(120)
def exact(problem, row):
    """By the normal equations, which are harmless at this precision."""
    prior, (n, p) = problem.prior, problem.data.X.shape
    X, y, mu0, precision, row = (
        mp.matrix(a.tolist())
        for a in (problem.data.X, problem.data.y, prior.mu0, prior.precision, row)
    )
    after = precision + X.T * X
    spread = after**-1
    mu = spread * (precision * mu0 + X.T * y)
    alpha = mp.mpf(prior.alpha) + mp.mpf(n) / 2
    beta = prior.beta + (y.T * y + mu0.T * precision * mu0 - mu.T * after * mu)[0] / 2
    evidence = np.nan
    if prior.proper:
        evidence = mp.loggamma(alpha) - mp.loggamma(prior.alpha) - n * mp.log(2 * mp.pi) / 2
        evidence += prior.alpha * mp.log(prior.beta) - alpha * mp.log(beta)
        evidence += (sum(map(mp.log, np.diag(mp.cholesky(precision, tol=0).tolist())))) - sum(
            map(mp.log, np.diag(mp.cholesky(after, tol=0).tolist()))
        )
    return {
        "mu": np.array(list(mu), dtype=float),
        "scale": np.array([mp.sqrt(spread[i, i] * beta / alpha) for i in range(p)], dtype=float),
        "beta": float(beta),
        "evidence": float(evidence),
        "predictive": float(mp.sqrt(beta / alpha * (1 + (row.T * spread * row)[0]))),
    }


def weak(precision, mu0=0, alpha=2, beta=3):
    return {"mu0": mu0, "precision": precision, "alpha": alpha, "beta": beta}


X9, Y9 = line(9)
TIMESTAMPS = X9 + np.array([0, 1.7e9, 0])
CASES = {
    "ordinary": (X9, Y9, PRIOR, 1e-12),
    "reference": (X9, Y9, None, 1e-12),
    "no intercept": (X9[:, 1:], Y9, None, 1e-12),
    "fewer rows than columns": (X9[:2], Y9[:2], PRIOR, 1e-12),
    "repeated column": (X9[:, [0, 1, 1]], Y9, PRIOR, 1e-12),
    "polynomial": (*polynomial(), None, 1e-5),
    "polynomial with a prior": (*polynomial(), weak(1e-12, beta=1e-5), 1e-5),
    "y far from zero": (X9, 1e9 + Y9 / 1000, None, 1e-10),
    "timestamps": (TIMESTAMPS, Y9, None, 1e-6),
    "one coefficient pinned": (X9, Y9, weak([1e-30, 1e30, 1]), 1e-11),
    "vague and far off": (X9, Y9, weak(1e-40, mu0=1e12), 1e-11),
    "vague with one row": (X9[:1], Y9[:1], weak(1e-30), 1e-11),
    "certain of the noise": (X9, Y9, weak(1, alpha=1e12, beta=2e12), 1e-11),
    "tiny units": (X9 * 1e-40, Y9 * 1e-60, None, 1e-12),
    "huge units": (X9 * 1e40, Y9 * 1e90, None, 1e-12),
}


@pytest.mark.parametrize(("X", "y", "prior", "tolerance"), CASES.values(), ids=CASES)
def test_matches_high_precision(X, y, prior, tolerance):
    problem = bw.regression(X, y, prior=prior)
    right, coef = exact(problem, X[0]), problem.posterior.marginals()[0]
    found = {
        "mu": coef.loc,
        "scale": coef.scale,
        "beta": problem.posterior.beta,
        "evidence": problem.log_evidence(),
        "predictive": problem.predictive(X[0]).scale,
    }
    for name, value in right.items():
        np.testing.assert_allclose(found[name], value, rtol=tolerance, err_msg=name)
    json.dumps(bw.solve(problem).to_dict(), allow_nan=False)


def test_densities_match_scipy():
    problem = bw.regression(X9, Y9, prior=PRIOR)
    coef, var = problem.prior.sample(4, seed=0)
    spread = np.linalg.inv(PRIOR["precision"])
    prior = stats.invgamma(2.3, scale=1.7).logpdf(var)
    prior += [
        stats.multivariate_normal(PRIOR["mu0"], v * spread).logpdf(b)
        for b, v in zip(coef, var, strict=True)
    ]
    likelihood = stats.norm(coef @ X9.T, np.sqrt(var)[:, None]).logpdf(Y9).sum(axis=1)
    marginal = stats.multivariate_t(
        X9 @ PRIOR["mu0"], 1.7 / 2.3 * (np.eye(9) + X9 @ spread @ X9.T), df=4.6
    )
    np.testing.assert_allclose(problem.prior.logpdf(coef, var), prior)
    np.testing.assert_allclose(problem.log_likelihood(coef, var), likelihood)
    np.testing.assert_allclose(problem.log_evidence(), marginal.logpdf(Y9))
    np.testing.assert_allclose(
        problem.posterior.logpdf(coef, var), prior + likelihood - marginal.logpdf(Y9)
    )
    assert problem.posterior.logpdf(coef[0], -1.0) == -np.inf


def test_reference_prior_gives_the_classical_interval():
    fit = stats.linregress(X9[:, 1], Y9)
    low, high = bw.regression(X9[:, :2], Y9).posterior.interval()[0]
    assert (low[1], high[1]) == pytest.approx(stats.t(7, fit.slope, fit.stderr).interval(0.95))


def test_mode_is_the_highest_point():
    posterior = bw.regression(X9, Y9, prior=PRIOR).posterior
    coef, var = posterior.mode()
    steps = 1e-3 * np.vstack([np.eye(4), -np.eye(4)])
    nearby = posterior.logpdf(coef + steps[:, :3], var + steps[:, 3])
    assert np.all(nearby < posterior.logpdf(coef, var))


def test_draws_of_a_polynomial_keep_their_dependence():
    X, y = polynomial()
    problem = bw.regression(X, y)
    coef, var = problem.posterior.sample(5000, seed=0)
    excess = np.square((coef - problem.ml()[0]) @ X.T).sum(axis=1) / var
    assert stats.kstest(excess, stats.chi2(11).cdf).pvalue > 1e-4


def test_a_posterior_keeps_its_digits_as_the_next_prior():
    X, y = polynomial()
    steps = bw.regression(X[41:], y[41:], prior=bw.regression(X[:41], y[:41]).posterior)
    np.testing.assert_allclose(steps.posterior.mu0, bw.regression(X, y).posterior.mu0, rtol=1e-5)


def test_many_rows_match_numpy():
    X, y = line(20_000)
    coef, squares, *_ = np.linalg.lstsq(X, y)
    np.testing.assert_allclose(np.hstack(bw.regression(X, y).ml()), [*coef, squares[0] / len(y)])


def test_ml_of_a_deficient_design_has_a_variance_but_no_coefficients():
    coef, var = bw.regression(X9[:, [0, 1, 1, 2, 0]], Y9, prior=weak(1)).ml()
    assert np.isnan(coef).all()
    assert var == pytest.approx(np.linalg.lstsq(X9, Y9)[1][0] / 9)
    assert bw.regression(X9[:2], Y9[:2], prior=PRIOR).ml()[1] == 0


@pytest.mark.parametrize("n", [12, 200_000])
def test_a_dummy_trap_names_its_columns(n):
    group = np.arange(n) % 3 == 0
    X = pd.DataFrame({"one": 1.0, "age": line(n)[0][:, 1], "a": group, "b": ~group})
    with pytest.raises(ValueError, match=r"'b' is a linear combination of columns 'one' and 'a',"):
        bw.regression(X, line(n)[1])


BIG = 1e6 * X9[:, 1]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X9[:3], Y9[:3], "at least 4 observations for 3 coefficients, and there are 3"),
        (X9 * [1, 0, 1], Y9, "column 2 is all zeros"),
        (np.c_[X9, X9[:, 1] * 2.54], Y9, "column 4 is a multiple of column 2,"),
        (np.c_[BIG, BIG + X9[:, 2], X9[:, 2]], Y9, "column 3 is a .* of columns 1 and 2,"),
        (X9, X9 @ [0.1, 0.2, 0.3], "fits y exactly"),
        (X9, np.zeros(9), "fits y exactly"),
        (X9, Y9[:8], "X has 9 rows, but y has 8 values"),
        ([[1, 2], [1]], [1, 2], "rows of different lengths"),
        ([[1, 2], [1, np.nan]], [1, 2], r"X \(row 2, entry 2\) = nan is missing"),
        (np.ones((2, 501)), [1, 2], "past the limit of 500"),
        (X9, Y9 * 1e-200, "below the limit"),
        ([], [], "at least 2 observations"),
    ],
)
def test_bad_data_are_explained(X, y, message):
    with pytest.raises(ValueError, match=message):
        bw.regression(X, y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"precision": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "positive definite"),
        ({"precision": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, "symmetric"),
        ({"precision": [-1, 1, 1]}, "must be positive"),
        ({"precision": [1, 1]}, "a diagonal of 3"),
        ({"mu0": [0, 0], "precision": 1}, "has dimension 2, but the data have 3 columns"),
        ({"alpha": [1, 2]}, "one number"),
        ({"beta": -1}, "must be positive"),
    ],
)
def test_bad_priors_are_explained(change, message):
    with pytest.raises(ValueError, match=message):
        bw.regression(X9, Y9, prior=PRIOR | change)


def test_a_prior_may_be_a_number_a_diagonal_or_a_matrix():
    full = bw.regression(X9, Y9, prior=weak(4 * np.eye(3), mu0=[1, 1, 1])).posterior
    assert bw.regression(X9, Y9, prior=weak(4, mu0=1)).posterior == full
    assert bw.regression(X9, Y9, prior=weak([4, 4, 4], mu0=1)).posterior == full


def test_the_reference_prior_reads_back():
    problem = bw.regression(X9, Y9)
    assert problem.with_prior(bw.solve(problem).to_dict()["prior"]).posterior == problem.posterior


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(X9, columns=["one", "a", "b"])
    problem = bw.regression(frame[:5], Y9[:5]).update(frame[5:][["b", "one", "a"]], Y9[5:])
    assert problem.posterior == bw.regression(X9, Y9).posterior
    assert bw.Problem.from_dict(problem.to_dict()).data.labels("coef") == ("one", "a", "b")
    assert problem.update(frame.iloc[0][::-1], Y9[0]).data.X[-1].tolist() == X9[0].tolist()
    for future in (
        {"b": 3, "a": 2, "one": 1},
        pd.Series({"b": 3, "a": 2, "one": 1}),
        pd.DataFrame({"b": [3], "a": [2], "one": [1]}),
    ):
        assert problem.future(future).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="has the columns one, a, c, but the data have one, a, b"):
        problem.update(frame.rename(columns={"b": "c"}), Y9)
    with pytest.raises(ValueError, match=r"each of the 3 columns \(one, a, b\)"):
        problem.future([2, 3])
    np.testing.assert_allclose(problem.future(), X9.mean(axis=0))


def test_an_empty_problem_grows():
    empty = bw.regression([], [], prior=PRIOR)
    assert (empty.posterior, empty.log_evidence()) == (empty.prior, 0)
    assert empty.update(X9[0], Y9[0]).update(X9[1:], Y9[1:]).posterior == (
        bw.regression(X9, Y9, prior=PRIOR).posterior
    )
