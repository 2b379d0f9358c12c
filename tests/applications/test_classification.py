"""The Bayes classifier, against SciPy's densities and scikit-learn's GaussianNB."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bothways as bw
from bothways import applications as app

METHODS = ["ml", "map", "bayes"]


def two_classes(first, second, *args, **keys):
    labels = ["a"] * len(first) + ["c"] * len(second)
    return app.bayes_rule(np.r_[first, second], labels, *args, **keys)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", METHODS)
def test_passes_scikit_learns_checks(method):
    check_estimator(app.BayesClassifier(method))


def test_ml_is_gaussian_naive_bayes():
    rng = np.random.default_rng(0)
    y = rng.choice(["x", "y", "z"], 90, p=[0.2, 0.3, 0.5])
    X = rng.normal(size=(90, 3)) * [1, 50, 1e4] + (y == "x")[:, None]
    ours, theirs = app.BayesClassifier("ml"), GaussianNB(var_smoothing=0)
    assert ours.fit(X, y).predict_proba(X) == pytest.approx(theirs.fit(X, y).predict_proba(X))
    assert cross_val_score(ours, X, y).tolist() == cross_val_score(theirs, X, y).tolist()


def test_bayes_weighs_the_student_t_of_each_class():
    priors = {
        "a": bw.NormalInverseGamma(0, 5, 1, 2.5),
        "c": bw.NormalInverseGamma(9, 2, 3, 4),
    }
    rule = two_classes([2, 7, 3, 5, 1, 0], [9], prior=priors)
    x = np.linspace(-5, 15, 9)
    a = 6 / 7 * stats.t.pdf(x, 8, 18 / 11, np.sqrt(8.665289))
    c = 1 / 7 * stats.t.pdf(x, 7, 9, np.sqrt(4 / 3.5 * 4 / 3))
    assert rule.predict_proba(x)[:, 0] == pytest.approx(a / (a + c), rel=1e-6)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.integers(0, 10**6),
    st.sampled_from(METHODS),
    st.sampled_from([1e-9, 1, 1e3, 1e6, 1e30]),
    st.sampled_from([0, 1e6]),
)
def test_thresholds_make_the_same_decisions_as_the_densities(seed, method, scale, offset):
    rng = np.random.default_rng(seed)
    sizes, sds = rng.choice([1, 2, 5, 40, 2000], 2), np.exp(rng.normal(0, 1.5, 2))
    a, c = (rng.normal(offset + rng.normal(), sd, n) for n, sd in zip(sizes, sds, strict=True))
    rule = two_classes(a * scale, c * scale, method)
    x = scale * (offset + np.sinh(rng.uniform(-14, 14, 2000)))
    assert np.array_equal(rule.thresholds().decide(x), rule.predict(x))
    json.dumps(rule.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("a", "c", "points", "labels"),
    [
        ([0, 2], [4, 6], [3], "ac"),  # equal variances
        ([4.1, 6.3], [0.1, 2.3], [3.2], "ca"),  # equal up to rounding
        ([0, 2, 0, 2], [4, 6], [3 + np.log(2) / 4], "ac"),
        ([-1, 1], [-2, 2], np.sqrt(8 / 3 * np.log(2)) * np.array([-1, 1]), "cac"),
        ([-1, 1], [-1.1, 1.1] * 5, [], "c"),  # no root
        ([0, 2], [0, 2, 0, 2], [], "c"),  # the same density
        ([5], [0, 2], [5, 5], "cac"),  # one sample: a spike
        ([5], [1], [3], "ca"),
        ([5], [5, 5], [], "c"),
    ],
)
def test_ml_thresholds(a, c, points, labels):
    rule = two_classes(a, c, "ml")
    assert rule.thresholds().points == pytest.approx(points)
    assert "".join(rule.thresholds().labels) == labels
    x = np.linspace(-20, 20, 100)
    assert np.array_equal(rule.thresholds().decide(x), rule.predict(x))
    assert rule.predict_proba(x).sum(axis=1) == pytest.approx(1)


def test_mirror_images_have_one_bayes_threshold():
    assert two_classes([0, 1, 2], [10, 11, 12]).thresholds().points == pytest.approx([6])


def test_the_heavier_tail_wins_again_far_out():
    priors = [bw.NormalInverseGamma(0, 1, 1, 0.01), bw.NormalInverseGamma(0, 1, 1, 1)]
    rule = two_classes([0.0] * 4, [-1, 1] * 10, prior=priors)
    assert "".join(rule.thresholds().labels) == "acaca"
    assert rule.predict_proba(rule.thresholds().points) == pytest.approx(0.5)


@pytest.mark.parametrize("method", METHODS)
def test_two_thousand_points_in_the_thousands(method):
    rng = np.random.default_rng(1)
    rule = two_classes(rng.normal(-2000, 1000, 1000), rng.normal(1000, 1000, 1000), method)
    wrong = rule.predict(rng.normal(-2000, 1000, 10**5)) == "c"
    assert wrong.mean() == pytest.approx(stats.norm.cdf(-1.5), abs=0.01)
    assert np.isfinite(rule.predict_proba([-1e9, 0, 1e9])).all()


@pytest.mark.parametrize("method", METHODS)
def test_default_prior_ignores_units_and_constant_features(method):
    x, labels, at = np.array([1, 2, 4, 3, 9, 6, 20]), [0, 0, 0, 1, 1, 1, 2], np.arange(0.5, 25)
    expected = app.bayes_rule(x, labels, method).predict_proba(at)
    moved = app.bayes_rule(np.c_[1e6 * x - 3e9, np.ones(7)], labels, method)
    assert moved.predict_proba(np.c_[1e6 * at - 3e9, np.ones(25)]) == pytest.approx(expected)


def test_default_prior_keeps_a_narrow_class_narrow():
    rng = np.random.default_rng(2)
    rule = two_classes(rng.normal(0, 1e-3, 100), rng.normal(0, 1e3, 100), "map")
    assert np.sqrt(rule.estimates()[1][:, 0]) == pytest.approx([1e-3, 1e3], rel=0.25)


def test_pixels_that_never_vary_do_not_overrule_the_rest():
    images, labels = app.digits(*range(10))
    # Standardised, as GaussianNB has one floor for the variances of all features.
    X = StandardScaler().fit_transform(images.reshape(-1, 64))
    theirs = GaussianNB().fit(X[:900], labels[:900]).predict(X[900:])
    ml, bayes = (app.bayes_rule(X[:900], labels[:900], m).predict(X[900:]) for m in ("ml", "bayes"))
    assert np.mean(ml == theirs) > 0.99
    assert np.mean(bayes == labels[900:]) > np.mean(ml == labels[900:])


def test_given_shares_move_the_threshold():
    rule = two_classes([0, 2], [4, 6], "ml", shares={"c": 0.2, "a": 0.8})
    assert rule.thresholds().points == pytest.approx([3 + np.log(4) / 4])
    assert "decide" in repr(rule)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: app.bayes_rule([1, 2], [0, 0]), "at least 2 classes"),
        (lambda: app.bayes_rule([], []), "no examples"),
        (lambda: app.bayes_rule([1, 2], [0, 1, 1]), "2 examples"),
        (lambda: app.bayes_rule([1, np.nan], [0, 1]), r"row 2\) = nan is missing"),
        (lambda: app.bayes_rule([1, 2], ["a", None]), r"row 2\) = 'None' is missing"),
        (lambda: two_classes([1], [2], "mle"), "Did you mean 'ml'"),
        (lambda: two_classes([1], [2], prior={"b": None}), "unknown key in prior: 'b'"),
        (lambda: two_classes([1], [2], prior=bw.Beta(1, 1)), "must be a NormalInverseGamma"),
        (lambda: two_classes([1], [2], shares=[0.5, 0.6]), "must be 1"),
        (lambda: two_classes([0, 2], [4, 6], "ml").predict([1, 1e20]), r"row 2.* too far"),
        (lambda: two_classes([1], [2]).predict([[1, 2]]), "2 features"),
        (lambda: app.bayes_rule([1, 2, 3], [0, 1, 2]).thresholds(), "3 classes"),
        (lambda: app.bayes_rule(np.zeros((2, 3, 3)), [0, 1]), "each image"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
