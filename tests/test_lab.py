"""The lab's 11 functions, on the course's values and on the inputs that break public solutions."""

import inspect

import numpy as np
import pytest
from scipy import stats

from bothways import lab

X, PRIOR = np.array([2, 7, 3, 5, 1, 0]), (0, 5, 1, 2.5)
COUNTS = np.array([5, 12, 23, 0, 2, 8])
CLASSIFY = "x_test x_train_A x_train_C mu0_A nu_A alpha_A beta_A mu0_C nu_C alpha_C beta_C"


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        "ml_estim_normal": "x",
        "ml_estim_categorical": "counts",
        "map_estim_normal": "x mu0 nu alpha beta",
        "map_estim_categorical": "counts alpha",
        "bayes_posterior_params_normal": "x prior_mu0 prior_nu prior_alpha prior_beta",
        "bayes_posterior_params_categorical": "counts alphas",
        "bayes_estim_pdf_normal": "x_test x mu0 nu alpha beta",
        "bayes_estim_categorical": "counts alphas",
        "mle_Bayes_classif": "x_test x_train_A x_train_C",
        "map_Bayes_classif": CLASSIFY,
        "bayes_Bayes_classif": CLASSIFY,
    }.items(),
)
def test_names(name, arguments):
    assert list(inspect.signature(getattr(lab, name)).parameters) == arguments.split()


def test_normal():
    assert lab.ml_estim_normal([1, 4, 6, 3, 4, 7]) == pytest.approx((4.166667, 3.805556))
    assert lab.ml_estim_normal([3]) == (3, 0)
    assert lab.map_estim_normal(X, *PRIOR) == pytest.approx((1.636364, 5.776860))
    posterior = lab.bayes_posterior_params_normal(X, *PRIOR)
    assert posterior == pytest.approx((18 / 11, 11, 4, 31.772727))
    t = stats.t(8, 18 / 11, np.sqrt(8.665289))
    assert lab.bayes_estim_pdf_normal([-1, 4], X, *PRIOR) == pytest.approx(t.pdf([-1, 4]))


def test_categorical():
    assert lab.ml_estim_categorical(COUNTS) == pytest.approx(COUNTS / 50)
    assert lab.map_estim_categorical(COUNTS, np.full(6, 2))[3] == pytest.approx(1 / 56)
    assert lab.bayes_estim_categorical(COUNTS, np.full(6, 2))[3] == pytest.approx(2 / 62)
    assert lab.bayes_posterior_params_categorical([1, 0], [2, 0.5]).tolist() == [3, 0.5]


def test_data_far_from_zero():
    x = 1e9 + np.array([1, 2, 3])
    assert lab.bayes_posterior_params_normal(x, 1e9 + 2, 1, 1, 1)[3] == 2


@pytest.mark.parametrize("scale", [1, 1e3, 1e6])
@pytest.mark.parametrize("n", [3, 1000])
def test_classifiers(scale, n):
    rng = np.random.default_rng(n)
    a, c = rng.normal(-2, 1, n) * scale, rng.normal(1, 2, 2 * n) * scale
    x, priors = np.linspace(-30, 30, 601) * scale, [(0, 1, 2, scale**2), (scale, 3, 1, scale**2)]
    ml = lab.mle_Bayes_classif(x, a, c)
    assert ml[2] == pytest.approx({"Mean": a.mean(), "Sigma": a.std(), "Prior": 1 / 3})
    mode = lab.map_Bayes_classif(x, a, c, *priors[0], *priors[1])
    assert (mode[3]["Mean"], mode[3]["Sigma"] ** 2) == pytest.approx(
        lab.map_estim_normal(c, *priors[1])
    )
    for q, labels, *classes in (ml, mode):
        joint = [np.log(d["Prior"]) + stats.norm.logpdf(x, d["Mean"], d["Sigma"]) for d in classes]
        assert np.array_equal(labels, np.argmax(joint, axis=0))
        assert np.array_equal(labels, q["decision"][(x > q["t1"]).astype(int) + (x > q["t2"])])
    pa, pc = (lab.bayes_estim_pdf_normal(x, s, *p) for s, p in zip((a, c), priors, strict=True))
    assert np.array_equal(lab.bayes_Bayes_classif(x, a, c, *priors[0], *priors[1]), 2 * pc > pa)


@pytest.mark.parametrize(
    ("a", "c", "t1", "t2", "decision"),
    [
        ([0, 2], [4, 6], 3, 3, [0, 1, 1]),
        ([-1, 1], [-1.1, 1.1] * 5, -np.inf, np.inf, [1, 1, 1]),
        ([5], [0, 2], 5, 5, [1, 0, 1]),
        ([5], [5, 5], -np.inf, np.inf, [1, 1, 1]),
    ],
)
def test_fewer_than_two_thresholds(a, c, t1, t2, decision):
    q = lab.mle_Bayes_classif([0], a, c)[0]
    assert (q["t1"], q["t2"], q["decision"].tolist()) == (t1, t2, decision)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lab.map_estim_categorical([3, 1, 0], [0.5] * 3), "no MAP"),
        (lambda: lab.ml_estim_categorical([0, 0]), "every count is 0"),
        (lambda: lab.ml_estim_normal([]), "x is empty"),
        (lambda: lab.mle_Bayes_classif([0], [], [1, 2]), "x_train_A is empty"),
        (lambda: lab.mle_Bayes_classif(np.eye(2), [0], [1, 2]), "x_test must be one list"),
    ],
)
def test_what_does_not_exist_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
